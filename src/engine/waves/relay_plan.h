/* How the relays' losses are to be found, and what that takes. It goes by sizes alone. */
#ifndef TAKT_ENGINE_WAVES_RELAY_PLAN_H
#define TAKT_ENGINE_WAVES_RELAY_PLAN_H

#include "schedule/alltoall/alltoall.h"
#include "simulation/simulation.h"

/* The cost of finding a block, in units of following it for one hop. */
enum { FINDING_COST = 8 };

struct relay_plan {
    bool by_bitmaps;
    uint32_t columns;
    uint32_t rows;            /* of a bit for each relay, which the group has room for */
    uint32_t window;          /* the waves that are covered at once */
    uint32_t replayed_window; /* the same without bitmaps */
    double visits;            /* of dead links, or as much work: on each rank, for each window */
    double bytes;             /* on each rank */
};

/* For a group of `ranks` that moves `convoy` waves together, each of so many `columns`: nodes, or
 * slots. Or for a `pool` of several lone ranks. */
struct relay_plan relay_plan_for(const struct simulation *simulation,
                                 const struct alltoall_size *size, int ranks, int pool,
                                 uint32_t convoy, uint32_t columns);

#endif
