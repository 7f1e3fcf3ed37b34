#include "engine/routers/statistics.h"

#include <math.h>

#define STUDENT_95 2.131 /* for BATCHES - 1 degrees of freedom */

/* The least latency that `percent` of the packets in `count` batches do not exceed. */
static double percentile(const struct batch *batches, size_t count, uint64_t percent) {
    uint64_t packets = 0;
    for (size_t i = 0; i < count; i++)
        packets += batches[i].packets;
    const uint64_t wanted = ceil_div(packets * percent, 100);
    uint64_t seen = 0;
    for (uint32_t bucket = 0; wanted > 0 && bucket < BUCKETS; bucket++) {
        for (size_t i = 0; i < count; i++)
            seen += batches[i].buckets[bucket];
        const uint32_t shift = MAX(bucket / STEPS, 1) - 1;
        if (seen >= wanted)
            return (bucket - shift * STEPS) << shift;
    }
    return NAN;
}

/* Half the width of the 95% interval; not a number if a batch is empty. */
static double half_width(const double values[BATCHES]) {
    double mean = 0;
    double squares = 0;
    for (size_t i = 0; i < BATCHES; i++)
        mean += values[i] / BATCHES;
    for (size_t i = 0; i < BATCHES; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    return STUDENT_95 * sqrt(squares / (BATCHES - 1) / BATCHES);
}

static void set(json_t *results, const char *key, double value) {
    json_object_set_new(results, key, isfinite(value) ? json_real(value) : json_null());
}

void statistics_report(const struct statistics *statistics, double node_cycles, bool intervals,
                       json_t *results) {
    const struct batch *batches = statistics->batches;
    double means[BATCHES];
    double tails[BATCHES];
    double rates[BATCHES];
    double packets = 0;
    double latency = 0;
    double hops = 0;
    double flits = 0;
    for (size_t i = 0; i < BATCHES; i++) {
        packets += (double)batches[i].packets;
        latency += (double)batches[i].latency;
        hops += (double)batches[i].hops;
        flits += (double)batches[i].flits;
        means[i] = (double)batches[i].latency / (double)batches[i].packets;
        tails[i] = percentile(&batches[i], 1, 99);
        rates[i] = (double)batches[i].flits * BATCHES / node_cycles;
    }
    set(results, "accepted", flits / node_cycles);
    if (intervals)
        set(results, "accepted_ci", half_width(rates));
    set(results, "latency_mean", latency / packets);
    if (intervals)
        set(results, "latency_mean_ci", half_width(means));
    set(results, "latency_p50", percentile(batches, BATCHES, 50));
    set(results, "latency_p99", percentile(batches, BATCHES, 99));
    if (intervals)
        set(results, "latency_p99_ci", half_width(tails));
    set(results, "hops_mean", hops / packets);
}
