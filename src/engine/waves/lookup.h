/* Reads a table at node * offset for a range of nodes, nearly as fast as a plain copy. Arrivals
 * are checked, and the relays' waves made, this way. */
#ifndef TAKT_ENGINE_WAVES_LOOKUP_H
#define TAKT_ENGINE_WAVES_LOOKUP_H

#include "engine/waves/kernels.h"
#include "network/network.h"

/* Part of one vector of a row: the positions in `mask` take from the two vectors at `from`. */
struct row_piece {
    uint32_t indices[WIDEST], mask[WIDEST];
    uint32_t from[2], to;
};

enum { SHEETS_AT_ONCE = 64 };

/* Consecutive sheets, worked out together since the network's arithmetic is slow on one node. */
struct known_sheets {
    uint32_t first, count;
    takt_node sources[SHEETS_AT_ONCE]; /* where the values of each begin */
    uint8_t odd[SHEETS_AT_ONCE];       /* whether the axes above it add a twist */
};

/* Where hops commute, an offset takes aligned rows of nodes to rows, each in the same order. The
 * same holds for sheets of several rows. A twisted torus is read as a plain one twice, with and
 * without the twist, and each node takes one of the two values. */
struct lookup {
    const takt_network *network;
    const struct kernels *kernels;
    uint32_t row, sheet; /* their lengths; 0 if nodes must be looked up one by one */
    bool one_axis;       /* so that a row's order is a rotation */

    takt_node offset, inverse; /* the latter where it was asked for */
    takt_node carry;           /* the network's, which is a torus's twist */
    takt_node *order;          /* within a row */
    takt_node *row_sources;    /* within a sheet */
    struct known_sheets *sheets;
    struct row_piece *pieces;
    size_t piece_count;

    struct lookup *twisted; /* the second reading, or NULL */
    takt_node *twisted_values;
    uint8_t *odd; /* within a sheet: whether the node wraps an odd number of its short axes */
};

bool lookup_init(struct lookup *lookup, const struct kernels *kernels, const takt_network *network,
                 takt_error *error);
void lookup_free(struct lookup *lookup);

void lookup_choose(struct lookup *lookup, takt_node offset);
void lookup_choose_inverse(struct lookup *lookup, takt_node offset);

/* out[i] = table[(first + i) * offset]. Quickest on whole rows. */
void lookup_read(const struct lookup *lookup, const takt_node *table, takt_node first, size_t count,
                 takt_node *out);

/* The same values: in the table itself if they lie side by side there, and else in `out`. */
const takt_node *lookup_view(const struct lookup *lookup, const takt_node *table, takt_node first,
                             size_t count, takt_node *out);

/* Likewise, but rows of one vector may also stay in the table. */
struct view lookup_view_rows(const struct lookup *lookup, const takt_node *table, takt_node first,
                             size_t count, takt_node *out);

#endif
