/* A schedule as prefix and suffix trees, and the products that pair their rows into paths. */
#ifndef TAKT_PLAN_FOREST_FOREST_H
#define TAKT_PLAN_FOREST_FOREST_H

#include "plan/plan.h"

#define NO_ROW UINT32_MAX

/* A node of a tree, with the hop from its parent or, in a suffix tree, to it. */
struct forest_row {
    uint32_t parent; /* an earlier row; NO_ROW for a root */
    uint32_t cycle;  /* 0 for a root */
    port_id port;
    bool suffix;
};

/* Consecutive rows that belong to one product. */
struct members {
    uint32_t product, first_row, count;
};

/* Starts zeroed. Each prefix row of a product, followed by each of its suffix rows, is a path. */
struct forest {
    LIST(struct forest_row) rows;
    LIST(struct members) members; /* by rising product */
};

void forest_free(struct forest *forest);

bool forest_add_member(struct forest *forest, uint32_t product, uint32_t row, struct error *error);

/* Suffix trees grow from the root, so their cycles count back from the end of the schedule.
 * Once its length is known, this makes them count from the start. */
void forest_set_length(struct forest *forest, uint32_t cycles);

/* Where each row's path leads from node 0. Released with free(). */
node_id *forest_routes(const struct forest *forest, const struct network *network,
                       struct error *error);

#endif
