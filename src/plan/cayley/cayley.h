/* Static schedules for any Cayley graph, on the ports that have not failed. */
#ifndef TAKT_PLAN_CAYLEY_CAYLEY_H
#define TAKT_PLAN_CAYLEY_CAYLEY_H

#include "plan/forest/planner.h"

/* The network must be connected. The caller sets the plan's `method`. */
struct plan *cayley_schedule(const struct network *network, enum freedom freedom,
                             struct error *error);

#endif
