/* How waves are cut into parts, and their nodes into stripes for the ranks of a group. */
#ifndef TAKT_ENGINE_WAVES_PART_SHAPE_H
#define TAKT_ENGINE_WAVES_PART_SHAPE_H

#include "engine/waves/row_layout.h"
#include "network/network.h"
#include "parallel/partition.h"
#include "schedule/alltoall/itinerary.h"

enum { MOST_STRIPINGS = 8, MOST_SHARED_PORTS = 512 };

/* Parts in rows go back and forth between two buffers, which lie an odd number of half pages apart
 * so that no load seems to depend on a store. */
enum { PART_BUFFER = LONGEST_PART_IN_ROWS + 512 };

/* On one ring, nodes that lie so far apart share a place, which keeps all places in the second
 * cache. It is a prime number of vectors, so that no likely hop ends where it began. */
enum { RING_PLACES = 4093 * WIDEST };

struct part_shape {
    /* Ports with a period up to `plane` keep a part on its nodes. Parts are whole planes. */
    uint32_t plane, pitch; /* the latter in slots: a part of one plane is aligned */
    uint32_t nodes;        /* of the network; in rows, slots count as nodes here */
    uint32_t longest;      /* part */
    size_t slots;          /* for a rank's tags */

    /* The ranks take turns at stripes of nodes, of one of these widths. */
    bool shared; /* among several ranks; the tables are empty otherwise */
    unsigned stripings;
    uint32_t stripes[MOST_STRIPINGS];
    float crossing[MOST_SHARED_PORTS][MOST_STRIPINGS]; /* the share of the tags, in one hop */
    float costs[MOST_SHARED_PORTS][MOST_STRIPINGS];    /* likewise, with the cutting of parts */
};

/* For a group of `ranks`. False if the network's waves are better moved whole, which they never are
 * if it has `rows`. */
bool part_shape_find(struct part_shape *shape, const takt_network *network,
                     const struct alltoall_size *size, const struct row_layout *rows, int ranks);

/* What a port does to the nodes of parts. */
static inline bool part_shape_rotation(const takt_network *network, const struct row_layout *rows,
                                       takt_port port, takt_rotation *rotation) {
    return rows->plane ? row_layout_rotation(rows, network, port, rotation)
                       : network_rotation(network, port, rotation);
}

/* The striping under which these steps cost least, and whether any tag then `crosses`. */
unsigned part_shape_choose(const struct part_shape *shape, const struct step *steps, size_t count,
                           bool *crosses);

/* Roughly how often a tag crosses between ranks on its whole way. */
double part_shape_crossings(const struct part_shape *shape, const takt_network *network,
                            const struct alltoall_size *size);

/* Where a hop takes the first of `nodes`, and as many more as stay beside it in one stripe. */
static inline struct node_range part_shape_follow(takt_rotation rotation, uint32_t stripe,
                                                  struct node_range nodes) {
    const uint32_t place = nodes.first % rotation.period;
    const uint32_t straight = rotation.period - rotation.shift;
    const takt_node first =
        place < straight ? nodes.first + rotation.shift : nodes.first - straight;
    const uint32_t together = (place < straight ? straight : rotation.period) - place;
    return (struct node_range){
        first, MIN(MIN(nodes.count, together), stripe - (first < stripe ? first : first % stripe))};
}

#endif
