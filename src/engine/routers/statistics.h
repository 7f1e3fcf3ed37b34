/* Latency and throughput. The measured cycles are cut into batches, whose spread gives the
 * confidence intervals. Everything is a sum of integers, so the ranks' shares just add up. */
#ifndef TAKT_ENGINE_ROUTERS_STATISTICS_H
#define TAKT_ENGINE_ROUTERS_STATISTICS_H

#include "core/basics.h"

#include <jansson.h>

/* Latencies below 2 * STEPS have a bucket each; above, each doubling has STEPS of them. */
enum { BATCHES = 16, STEP_BITS = 9, STEPS = 1 << STEP_BITS, BUCKETS = (32 - STEP_BITS) * STEPS };

struct batch {
    uint64_t packets, latency, hops; /* of the packets created in it */
    uint64_t flits;                  /* that arrived in it */
    uint64_t buckets[BUCKETS];
};

struct statistics {
    struct batch batches[BATCHES];
};

enum { STATISTICS_WORDS = sizeof(struct statistics) / sizeof(uint64_t) };

static inline void batch_add(struct batch *batch, uint32_t latency, uint32_t hops) {
    const unsigned shift = bits_for((latency | STEPS) + UINT64_C(1)) - STEP_BITS - 1;
    batch->packets++;
    batch->latency += latency;
    batch->hops += hops;
    batch->buckets[shift * STEPS + (latency >> shift)]++;
}

/* `node_cycles` are those over which flits were counted. Without `intervals`, as in a batch of
 * packets, the figures are exact and have none. */
void statistics_report(const struct statistics *statistics, double node_cycles, bool intervals,
                       json_t *results);

#endif
