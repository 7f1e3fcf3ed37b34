/* The results of the commands that run the packet model. */
#ifndef TAKT_JOB_PERMUTATION_H
#define TAKT_JOB_PERMUTATION_H

#include "engine/packets/packets.h"
#include "job/session.h"

/* Finishes the packet model, and adds the results that need no watcher. */
struct packet_results session_finish_packets(struct session *session, struct model *model);

#endif
