/* Lays out a lattice's tags in *rows* of whole vectors. A row has the nodes of one or a few
 * axes, or of a factor of each, as 4 x 4 of 20 x 20. It is padded with holes. Any offset then takes
 * rows to rows, and orders all of them alike, which is what vectors are quick at. A tag's place in
 * this layout is its *slot*. */
#ifndef TAKT_ENGINE_WAVES_ROW_LAYOUT_H
#define TAKT_ENGINE_WAVES_ROW_LAYOUT_H

#include "engine/waves/kernels.h"
#include "schedule/alltoall/alltoall.h"

enum { LONGEST_PART_IN_ROWS = 4096 }; /* the first cache holds it twice */

struct row_layout {
    uint32_t row, pitch; /* its nodes and its slots; 0 if there are no rows */
    uint32_t plane;      /* the slots of the first axes, as many as fit into a part */
    uint32_t part;       /* the most slots in a part of several planes */
    bool wraps;          /* parts may reach round the end of the slots, so that no hop cuts them */
    bool reordered;      /* slots do not rise with the nodes */
    bool turns;          /* a row is the first axis, and too long to be ordered in registers */
    /* By the network's axis. Its side is the product of two coprime ones, within a row and across
     * rows, along which a node lies at its coordinate's remainders. Mostly one of them is 1. */
    struct factor {
        uint32_t side, stride; /* in slots */
    } within[TAKT_MAX_AXES], across[TAKT_MAX_AXES];
    bool splits;               /* some axis has both */
    takt_network lattice;      /* of the slots. Its first axis is a whole row. */
    double cost, cost_without; /* of a block, in copies of a tag within the first cache */
    /* In place of rows, one ring may lie as a plane for each residue of the nodes modulo this. A
     * hop then turns a plane, and never cuts it. */
    uint32_t residues;
};

/* The quickest layout for these kernels, if it beats the order of the nodes. Parts `may_wrap` if
 * one rank has all nodes. */
struct row_layout row_layout_for(const takt_network *network, const struct alltoall_size *size,
                                 const struct kernels *kernels, bool may_wrap);

/* By residues, for a ring that a group is to share. Zeroed if the network does not suit. */
struct row_layout row_layout_of_ring(const takt_network *network);

/* Whether rows have slots that differ from their nodes. */
static inline bool row_layout_renumbers(const struct row_layout *layout) {
    return layout->reordered || layout->pitch > layout->row;
}

uint32_t row_layout_slot(const struct row_layout *layout, const takt_network *network,
                         takt_node node);

/* What the port does to whole planes. False if it moves them along several axes. */
bool row_layout_rotation(const struct row_layout *layout, const takt_network *network,
                         takt_port port, takt_rotation *rotation);

#endif
