/* The inner loops over slots and batches of nodes, for each set of instructions. */
#ifndef TAKT_ENGINE_RINGS_KERNELS_H
#define TAKT_ENGINE_RINGS_KERNELS_H

#include "engine/rings/sampler.h"
#include "simulation/observer.h"

#define EMPTY TAKT_NO_NODE /* the destination in a slot without a packet */

/* A packet is only its DESTINATION, unless a trace or a fault needs its id. In a slot,
 * HOPS holds the hops minus the cycle of boarding, so that a move need not update it. */
enum { DESTINATION, SOURCE, SERIAL, HOPS, PACKET_WORDS };

enum { GROUP = 64 }; /* slots to a word of bits */

/* Distinct local nodes. */
struct local_batch {
    size_t count;
    uint32_t items[BATCH];
};

/* One packet for each of them. */
struct packet_batch {
    uint32_t rings[BATCH];
    uint32_t words[PACKET_WORDS][BATCH];
};

/* Nodes that draw their packets alike. */
struct sources {
    const sampler *choices;
    uint64_t key;
    takt_node first_node, nodes;
    uint32_t *made; /* by local node: packets so far */
};

/* At most 2^16 bits that are yet to be listed. The first stands for local node `first`. */
struct bit_span {
    const uint64_t *words, *end;
    uint32_t first;
};

struct ring_kernels {
    /* Empties the slots whose packets have `arrived`, which are then `vacant` too. */
    void (*unload)(uint32_t *slots, takt_node first_node, size_t groups, uint64_t *arrived,
                   uint64_t *vacant);
    /* Clears the bits whose flags are 0. */
    void (*keep_flagged)(const uint8_t *flags, size_t groups, uint64_t *bits);
    /* Takes a batch of set bits from the span. False if there was none. */
    bool (*list)(struct bit_span *span, struct local_batch *locals);
    /* Sets the rings, destinations and serial numbers of the nodes' next packets. */
    void (*draw)(const struct sources *sources, const struct local_batch *locals,
                 struct packet_batch *batch);
    /* Of deliveries at these nodes. */
    struct digest (*digest)(uint64_t key, takt_node first_node, const struct local_batch *locals,
                            takt_port ring, uint32_t cycle);
};

static inline void draw_packet(const struct sources *sources, uint32_t local,
                               struct packet_batch *batch, size_t index) {
    const takt_node source = sources->first_node + local;
    const uint32_t serial = batch->words[SERIAL][index] = sources->made[local]++;
    const uint32_t beyond =
        source + sampler_draw(sources->choices, hash_pair(sources->key, source, serial),
                              &batch->rings[index]);
    batch->words[DESTINATION][index] = MIN(beyond, beyond - sources->nodes);
}

void draw_packets(const struct sources *sources, const struct local_batch *locals,
                  struct packet_batch *batch);

/* The quickest kernels within `usable_instructions`. */
struct ring_kernels ring_kernels_best(void);
void ring_kernels_upgrade(struct ring_kernels *kernels);

#endif
