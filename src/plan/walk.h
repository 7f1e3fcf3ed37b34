/* Follows every route of any plan from node 0, many at a time, in bounded memory. */
#ifndef TAKT_PLAN_WALK_H
#define TAKT_PLAN_WALK_H

#include "plan/plan.h"

/* At most BATCH routes that take `slot` as their hop number `index`, from 0. With NO_SLOT, routes
 * that have no hop at all. */
struct stride {
    slot_id slot;
    uint32_t index;
    size_t count;
    const node_id *routes;
    const node_id *from, *to;
    slot_id *next_slots; /* a visitor ends a route early by storing NO_SLOT */
};

struct walk_visitor {
    void (*stride)(void *context, const struct stride *stride);
    /* Optional. Called after each range of routes; false ends the walk. */
    bool (*range_done)(void *context, node_id first_route, size_t count);
};

/* Ranges come in rising order and, inside one, strides by rising index.
 * False only if memory runs out. */
bool plan_walk(struct plan *plan, const struct walk_visitor *visitor, void *context,
               struct error *error);

#endif
