/* A schedule as prefix and suffix trees, and the products that pair their rows into paths. */
#ifndef TAKT_SCHEDULE_FOREST_FOREST_H
#define TAKT_SCHEDULE_FOREST_FOREST_H

#include "schedule/schedule.h"

#define NO_ROW UINT32_MAX

/* A node of a tree, with the hop from its parent or, in a suffix tree, to it. */
struct forest_row {
    uint32_t parent; /* an earlier row; NO_ROW for a root */
    uint32_t cycle;  /* 0 for a root */
    takt_port port;
    bool suffix;
};

/* A range of `listed` that belongs to a product. Products may share ranges. */
struct members {
    uint32_t product, first, count;
};

/* Starts zeroed. Each prefix row of a product, followed by each of its suffix rows, is a path. */
struct forest {
    uint32_t cycles;
    takt_node stripe; /* as in in_even_stripe(): the other offsets have no path */
    LIST(struct forest_row) rows;
    LIST(uint32_t) listed;        /* row numbers */
    LIST(struct members) members; /* by rising product */
};

/* Whether the offset is in an even one of the runs of `stripe` offsets. All are, if that is 0. */
static inline bool in_even_stripe(takt_node offset, takt_node stripe) {
    return stripe == 0 || offset / stripe % 2 == 0;
}

void forest_free(struct forest *forest);

/* Adds a row to the latest product or to a later one. */
bool forest_add_member(struct forest *forest, uint32_t product, uint32_t row, takt_error *error);

/* Where each row's path leads from node 0. Released with free(). */
takt_node *forest_offsets(const struct forest *forest, const takt_network *network,
                          takt_error *error);

#endif
