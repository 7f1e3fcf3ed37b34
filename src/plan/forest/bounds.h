/* What no static schedule can beat. Digits give the distances at once; where they do not, a search
 * is made only if it takes a few milliseconds, and the answers err on the safe side without it. */
#ifndef TAKT_PLAN_FOREST_BOUNDS_H
#define TAKT_PLAN_FOREST_BOUNDS_H

#include "network/network.h"

/* Outside the digits, a schedule is searched for in tables with a row per node, on every rank. */
#define MAX_SEARCHED_NODES (1U << 26)

uint32_t cycle_bound(const struct network *network);

/* Whether paths for all routes, with `hops` in all, are known to be shortest. */
bool paths_are_shortest(const struct network *network, uint64_t hops);

#endif
