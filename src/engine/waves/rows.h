/* Where each row of a part comes from, and in which order: in a hop, or in reading a table at
 * node * offset. */
#ifndef TAKT_ENGINE_WAVES_ROWS_H
#define TAKT_ENGINE_WAVES_ROWS_H

#include "engine/waves/kernels.h"
#include "engine/waves/packet_index.h"

struct rows {
    const struct row_layout *layout;
    const takt_network *network;
    const struct packet_index *index;
    uint32_t count;      /* in the longest part */
    uint32_t *picks;     /* a pitch, or one turn, for each offset within a row */
    uint32_t *sources;   /* `count` for rows in their order, for `read`, and for each port */
    unsigned plane_axes; /* of the lattice, that lie within a plane */
    struct view in_order;
    struct view read;                /* what the chosen offset does within planes */
    uint64_t chosen;                 /* that offset, doubled, and 1 more for its inverse */
    uint32_t plane_step;             /* the rest of it, as a slot */
    uint32_t amounts[TAKT_MAX_AXES]; /* of that, by the lattice's axis */
};

/* For parts of up to `longest` slots. Starts zeroed. */
bool rows_init(struct rows *rows, const struct row_layout *layout, const takt_network *network,
               const struct packet_index *index, uint32_t longest, takt_error *error);
void rows_free(struct rows *rows);

/* What the port does within planes, but for the values. */
struct view rows_hop(const struct rows *rows, takt_port port);

static inline struct view *rows_in_order(struct rows *rows, const takt_node *values) {
    rows->in_order.values = values;
    return &rows->in_order;
}

/* The table at node * offset, or with the offset's inverse. Shortens `slots`, which are whole
 * planes, to those whose values lie together. */
struct view *rows_read(struct rows *rows, const takt_node *table, takt_node offset, bool inverse,
                       struct node_range *slots);

#endif
