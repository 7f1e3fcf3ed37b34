/* Builds conflict-free static schedules. Every rank that asks gets the same one. */
#ifndef TAKT_SCHEDULE_BUILD_H
#define TAKT_SCHEDULE_BUILD_H

#include "core/dry_run.h"
#include "schedule/forest/bounds.h"
#include "schedule/schedule.h"

/* `method` is "best", "two-sided", "one-sided" or "detours", which is "best" but may take longer
 * paths. `network` must outlive the schedule. */
struct schedule *schedule_build(const takt_network *network, const char *method, takt_error *error);
struct footprint schedule_footprint(const takt_network *network, const char *method);
bool schedule_check_method(const char *method, takt_error *error);

/* Whether every offset is known to take a shortest path. It may search the whole network. */
bool schedule_has_shortest_paths(const struct schedule *schedule);

/* Collective: schedule_build(), by one rank of each host if the schedule is large. */
struct schedule *schedule_build_shared(const takt_network *network, const char *method,
                                       takt_error *error);

#endif
