#include "engine/routers/latencies.h"

#include <math.h>
#include <string.h>

/* The share of packets above the 99th percentile, 1%, must be known this well for its interval.
 * Otherwise a few bursts make up the whole tail, and say little about the next. */
#define TAIL_PRECISION 0.007

static size_t used_words(uint64_t longest) {
    return offsetof(struct batch, buckets) / sizeof(uint64_t) + bucket_for((uint32_t)longest) + 1;
}

static uint64_t *words_of(struct batch *batch) {
    return (uint64_t *)batch;
}

void batches_clear(struct batch *batches, size_t count, uint64_t longest) {
    for (size_t i = 0; i < count; i++)
        memset(&batches[i], 0, used_words(longest) * sizeof(uint64_t));
}

void batches_merge(struct batch batches[BATCHES], uint64_t longest) {
    for (size_t i = 0; i < BATCHES / 2; i++)
        for (size_t word = 0; word < used_words(longest); word++)
            words_of(&batches[i])[word] =
                words_of(&batches[2 * i])[word] + words_of(&batches[2 * i + 1])[word];
    batches_clear(batches + BATCHES / 2, BATCHES / 2, longest);
}

void batches_add_up(const struct communicator *comm, struct batch batches[BATCHES],
                    uint64_t *longest) {
    enum { PIECE = 384 }; /* words of each batch in one reduction */
    uint64_t packed[BATCHES * PIECE];
    comm_max_counts(comm, longest, 1);
    for (size_t done = 0; comm->ranks > 1 && done < used_words(*longest); done += PIECE) {
        const size_t count = MIN(PIECE, used_words(*longest) - done);
        for (size_t i = 0; i < BATCHES; i++)
            memcpy(packed + i * count, words_of(&batches[i]) + done, count * sizeof *packed);
        comm_sum(comm, packed, BATCHES * count);
        for (size_t i = 0; i < BATCHES; i++)
            memcpy(words_of(&batches[i]) + done, packed + i * count, count * sizeof *packed);
    }
}

/* The bucket of the `rank`th fastest packet. `faster` counts each batch's packets up to its end. */
static uint32_t bucket_of(const struct batch *batches, double rank, double faster[BATCHES]) {
    double seen = 0;
    memset(faster, 0, BATCHES * sizeof *faster);
    for (uint32_t bucket = 0;; bucket++) {
        for (size_t i = 0; i < BATCHES; i++) {
            faster[i] += (double)batches[i].buckets[bucket];
            seen += (double)batches[i].buckets[bucket];
        }
        if (seen >= rank || bucket == BUCKETS - 1)
            return bucket;
    }
}

static double least_latency(uint32_t bucket) {
    const uint32_t shift = MAX(bucket / STEPS, 1) - 1;
    return (double)((uint64_t)(bucket - shift * STEPS) << shift);
}

static double ratio_half_width(const double *sums, const double *counts) {
    double values[BATCHES];
    series_of_ratios(sums, counts, BATCHES, values);
    return series_half_width(values, BATCHES);
}

/* Woodruff's interval: one for the share of packets below the percentile, read back through the
 * distribution. */
static takt_estimate tail_of(const struct batch *batches, const double *counts, double packets) {
    double faster[BATCHES];
    const double rank = packets * 99 / 100;
    const double value = least_latency(bucket_of(batches, rank, faster));
    const double margin = MAX(ratio_half_width(faster, counts), 1.96 * sqrt(0.99 * 0.01 / packets));
    if (packets < LEAST_PACKETS_FOR_TAIL || margin > TAIL_PRECISION)
        return (takt_estimate){value, NAN};
    const double low = least_latency(bucket_of(batches, rank - margin * packets, faster));
    const double high = least_latency(bucket_of(batches, rank + margin * packets, faster) + 1) - 1;
    return (takt_estimate){value, MAX(high - value, value - low)};
}

struct latencies batches_summarise(const struct batch batches[BATCHES]) {
    double counts[BATCHES];
    double sums[BATCHES];
    double flits[BATCHES];
    double network_sums[BATCHES];
    double hops = 0;
    for (size_t i = 0; i < BATCHES; i++) {
        counts[i] = (double)batches[i].packets;
        sums[i] = (double)batches[i].latency;
        flits[i] = (double)batches[i].flits * BATCHES;
        network_sums[i] =
            batches[i].timed == batches[i].packets ? (double)batches[i].network_latency : NAN;
        hops += (double)batches[i].hops;
    }
    const takt_estimate arrived = {series_mean(flits, BATCHES), series_half_width(flits, BATCHES)};
    const double packets = series_mean(counts, BATCHES) * BATCHES;
    if (packets == 0)
        return (struct latencies){arrived, {NAN, NAN}, {NAN, NAN}, {NAN, NAN}, NAN, NAN};
    double faster[BATCHES];
    return (struct latencies){
        arrived,
        {series_mean(sums, BATCHES) * BATCHES / packets, ratio_half_width(sums, counts)},
        tail_of(batches, counts, packets),
        {series_mean(network_sums, BATCHES) * BATCHES / packets,
         ratio_half_width(network_sums, counts)},
        least_latency(bucket_of(batches, packets / 2, faster)),
        hops / packets};
}
