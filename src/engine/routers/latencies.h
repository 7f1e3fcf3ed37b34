/* Latency and throughput in BATCHES equal parts of the measured cycles. Everything is a sum of
 * integers, so the ranks' shares just add up. */
#ifndef TAKT_ENGINE_ROUTERS_LATENCIES_H
#define TAKT_ENGINE_ROUTERS_LATENCIES_H

#include "parallel/communicator.h"
#include "simulation/statistics.h"

#include <takt/simulation.h>

/* Latencies below 2 * STEPS have a bucket each; above, each doubling has STEPS of them. */
enum { STEP_BITS = 9, STEPS = 1 << STEP_BITS, BUCKETS = (32 - STEP_BITS) * STEPS };

struct batch {
    uint64_t packets, latency, hops; /* of the packets created in it */
    uint64_t flits;                  /* that arrived in it */
    uint64_t timed, network_latency; /* of those whose injection is known */
    uint64_t buckets[BUCKETS];
};

static inline uint32_t bucket_for(uint32_t latency) {
    const unsigned shift = bits_for((latency | STEPS) + UINT64_C(1)) - STEP_BITS - 1;
    return shift * STEPS + (latency >> shift);
}

static inline void batch_add(struct batch *batch, uint32_t latency, uint32_t hops) {
    batch->packets++;
    batch->latency += latency;
    batch->hops += hops;
    batch->buckets[bucket_for(latency)]++;
}

/* These three go only as far as the `longest` latency, since most buckets are never used. The first
 * merges neighbours, which leaves the second half empty. */
void batches_merge(struct batch batches[BATCHES], uint64_t longest);
void batches_clear(struct batch *batches, size_t count, uint64_t longest);
/* Collective. Every rank gets the sums, and the longest latency of all. */
void batches_add_up(const struct communicator *comm, struct batch batches[BATCHES],
                    uint64_t *longest);

/* For the 99th percentile's interval. Fewer can miss every burst, and look all the more precise. */
enum { LEAST_PACKETS_FOR_TAIL = 12000 };

struct latencies {
    takt_estimate flits; /* that arrived, in all */
    takt_estimate mean, p99, network_mean;
    double p50, hops_mean;
};

struct latencies batches_summarise(const struct batch batches[BATCHES]);

#endif
