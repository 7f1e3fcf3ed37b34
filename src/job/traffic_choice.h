/* The options that choose the packets of a static schedule or of circuits. */
#ifndef TAKT_JOB_TRAFFIC_CHOICE_H
#define TAKT_JOB_TRAFFIC_CHOICE_H

#include "job/job.h"
#include "workload/traffic.h"

extern const struct option group_options[]; /* --per-node, --guest, --map */

/* Opens --traffic or --guest, and adds it to the results. Without --per-node, a named pattern is
 * sent `layers` times. Collective: one rank of each host reads or lists the packets, unless a
 * formula gives them. */
struct traffic *job_open_traffic(struct takt_job *job, const takt_network *network,
                                 uint32_t layers);

/* Opens --traffic as one permutation, and adds no result. Collective likewise. */
struct traffic *job_open_permutation(struct takt_job *job, const takt_network *network);

#endif
