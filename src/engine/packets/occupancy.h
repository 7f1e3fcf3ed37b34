/* How many packets each node holds, the peaks of those counts, and whether two packets of a slot
 * leave the same node. In each cycle, all departures must come before the first arrival.
 *
 * A node takes one byte. Where the bytes outgrow the cache, scattered updates are logged by node
 * range, and applied a range at a time. */
#ifndef TAKT_ENGINE_PACKETS_OCCUPANCY_H
#define TAKT_ENGINE_PACKETS_OCCUPANCY_H

#include "core/buckets.h"
#include "simulation/recorder.h"

enum { MOST_RANGES = 256 }; /* the ends of all logs stay in the first cache */

struct occupancy {
    struct node_range nodes;
    uint8_t *bytes;
    uint32_t *excess;          /* its pages stay untouched unless traffic piles up */
    uint32_t peak;             /* after occupancy_settle() */
    struct recorder *recorder; /* optional; keeps each node's own peak */
    bool may_collide;          /* in the current slot */
    size_t departed;           /* in the current cycle, without logging */
    bool sweeps; /* they are so many that the cycle's end finds the nodes' own peaks in one pass */

    /* Memory that the caller needs next, and that the next call which logs prefetches. Spread over
     * that work, the misses cost far less than all at once. */
    struct span wanted;

    bool logging;
    unsigned range_bits;
    uint32_t range_count;       /* 0 where the bytes fit the cache */
    uint32_t *entries;          /* each is a local index, with the top bit set for an arrival */
    uint32_t ends[MOST_RANGES]; /* of each range's log, in `entries` */
    uint32_t slot_starts[MOST_RANGES]; /* the first departure of the current slot */
    size_t unchecked;                  /* entries since the logs were seen to have room */
    size_t fetched;  /* the local node up to which the latest range has been prefetched */
    uint8_t *stamps; /* by node of a range: the last search for repeats that met it */
    uint8_t stamp;
};

/* A guess at how many ranks with so many nodes each share a processor's last cache. */
static inline size_t ranks_per_cache(const struct simulation *simulation, uint32_t local_nodes) {
    return MIN(ceil_div(simulation->network->nodes, MAX(local_nodes, 1)), 4);
}

bool occupancy_init(struct occupancy *self, const struct simulation *simulation);
void occupancy_free(struct occupancy *self);
double occupancy_memory(const struct simulation *simulation, uint32_t local_nodes);

/* Applies all logged updates, and makes further ones at once. */
void occupancy_settle(struct occupancy *self);

/* Between slots: says whether the coming updates are scattered, and so worth logging. */
void occupancy_expect(struct occupancy *self, bool scattered);

/* This and occupancy_leave() take at most BATCH nodes. */
void occupancy_enter(struct occupancy *self, const takt_node *nodes, size_t count);

/* A slot's packets leave between these two, and may take their links unless `logging` is set. If
 * they were to, the end returns false only if their nodes all differ. */
void occupancy_begin_slot(struct occupancy *self);
void occupancy_leave(struct occupancy *self, const takt_node *nodes, size_t count,
                     bool takes_links);
bool occupancy_end_slot(struct occupancy *self);

/* After the cycle's last arrival. */
void occupancy_end_cycle(struct occupancy *self);

/* The exact search for collisions, which changes no count. Taking returns how many links it newly
 * found in collision. Links must be freed before the next slot or arrival. */
uint64_t occupancy_take_links(const struct occupancy *self, const takt_node *nodes, size_t count);
bool occupancy_collided(const struct occupancy *self, takt_node node);
void occupancy_free_links(const struct occupancy *self, const takt_node *nodes, size_t count);
void occupancy_free_all_links(const struct occupancy *self);

#endif
