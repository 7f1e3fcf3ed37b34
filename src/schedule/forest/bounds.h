/* Lower bounds for static schedules. Networks with digits have closed forms for their distances.
 * Others are searched if that takes only milliseconds, and get a weaker bound if not. */
#ifndef TAKT_SCHEDULE_FOREST_BOUNDS_H
#define TAKT_SCHEDULE_FOREST_BOUNDS_H

#include "network/network.h"

/* The limit for networks without digits, whose search keeps per-node tables on every rank. */
#define MAX_SEARCHED_NODES (1U << 26)

/* The fewest cycles that have enough slots to give each offset a path. Takes no search. */
uint32_t slot_bound(const takt_network *network);

/* No conflict-free static schedule is shorter: the larger of slot_bound() and the diameter. */
uint32_t schedule_lower_bound(const takt_network *network);

/* The mean distance over all offsets, offset 0 included. */
double least_mean_hops(const takt_network *network);

#endif
