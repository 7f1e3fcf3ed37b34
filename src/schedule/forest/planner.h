/* Chooses where to cut a network that has digits, and builds the schedule. */
#ifndef TAKT_SCHEDULE_FOREST_PLANNER_H
#define TAKT_SCHEDULE_FOREST_PLANNER_H

#include "schedule/schedule.h"

struct draft;

/* Which constructions the planner may use. Each value includes those before it. */
enum freedom { ONE_SIDED, TWO_SIDED, ANY_SPLIT, DETOURS };

/* Fails unless this process can have `bytes` more. `remedy` may be empty. */
bool planner_check_memory(const takt_network *network, double bytes, const char *remedy,
                          takt_error *error);

/* The size of the two trees: about twice the root of the nodes, unless a side is very long. */
double planner_branches(const takt_network *network);

/* The caller sets the schedule's `method`. */
struct schedule *planner_build(const takt_network *network, enum freedom freedom,
                               takt_error *error);

/* The two trees of the two-sided schedule. Released with draft_free(), also on failure. */
bool planner_draft_two_sided(struct draft *draft, const takt_network *network, takt_error *error);

#endif
