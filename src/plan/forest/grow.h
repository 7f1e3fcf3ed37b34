/* Grows a tree cycle by cycle, so that each of its hops has a slot of its own. */
#ifndef TAKT_PLAN_FOREST_GROW_H
#define TAKT_PLAN_FOREST_GROW_H

#include "plan/forest/forest.h"

struct arc {
    uint32_t element;
    port_id port;
};

/* Elements numbered from 0, the root, and the hops that a tree may take between them. */
struct element_set {
    uint32_t count;
    port_id ports; /* arcs have ports below this */
    /* Lists the arcs that leave an element, at most one per port. */
    size_t (*arcs)(const void *context, uint32_t element, struct arc *arcs);
    const void *context;
};

/* Adds a tree over all that the root can reach, and stores each element's row, or NO_ROW, in
 * `rows`. The last row added has the tree's last cycle, counted from the root. */
bool forest_grow(struct forest *forest, const struct element_set *set, bool suffix, uint32_t *rows,
                 struct error *error);

#endif
