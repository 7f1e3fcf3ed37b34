/* The routing of a command that has routers. */
#ifndef TAKT_JOB_SESSION_ROUTING_H
#define TAKT_JOB_SESSION_ROUTING_H

#include "job/session.h"
#include "routing/routing.h"

/* Collective, and agrees on the error; routing_free() is then collective too. It goes by --routing
 * and --vcs where they are given. */
takt_routing *session_open_routing(struct session *session);

#endif
