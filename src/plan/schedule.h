/* Builds conflict-free static schedules. Every rank that asks gets the same one. */
#ifndef TAKT_PLAN_SCHEDULE_H
#define TAKT_PLAN_SCHEDULE_H

#include "plan/plan.h"

/* `method` is "best", "two-sided", "one-sided" or "detours", which is "best" with leave to take
 * longer paths. `network` must outlive the plan. */
struct plan *schedule_build(const struct network *network, const char *method, struct error *error);
bool schedule_check_method(const char *method, struct error *error);

/* No conflict-free static schedule is shorter. */
uint32_t schedule_lower_bound(const struct network *network);

/* Whether every route is known to take a shortest path. It may search the whole network. */
bool schedule_has_shortest_paths(const struct plan *plan);

#endif
