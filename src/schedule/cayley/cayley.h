/* Static schedules for any Cayley graph, on the ports that have not failed. */
#ifndef TAKT_SCHEDULE_CAYLEY_CAYLEY_H
#define TAKT_SCHEDULE_CAYLEY_CAYLEY_H

#include "schedule/forest/planner.h"

/* The network must be connected. The caller sets the schedule's `method`. */
struct schedule *cayley_schedule(const takt_network *network, enum freedom freedom,
                                 takt_error *error);

/* The same search, for a forest with this `stripe`. */
struct schedule *cayley_striped_schedule(const takt_network *network, takt_node stripe,
                                         takt_error *error);

#endif
