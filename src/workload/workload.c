#include "workload/workload.h"

#include "core/float_bits.h"
#include "core/random.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum draw { DRAW_GAP = 1, DRAW_SAMPLE }; /* the patterns use the key itself */

bool workload_open(takt_workload *workload, const char *argument) {
    const takt_workload_ops *ops = workload->ops;
    takt_error *error = workload->error;
    workload->argument = argument;
    workload->key = random_key(workload->seed, STREAM_WORKLOAD);
    workload->messages = workload->network->terminals;
    if (!ops->poll)
        return refuse(error, "a workload needs `poll`");
    if (ops->open && !ops->open(workload, argument, error))
        return refuse(error, "traffic '%s' does not suit %s", ops->name, workload->network->name);
    if (workload->steady && !workload->open_loop)
        return refuse(error, "traffic '%s' is a closed loop, which sets its own pace; give no load",
                      ops->name);
    return (uint64_t)workload->packet_flits + workload->header_flits <= TAKT_MAX_FLITS ||
           refuse(error, "traffic '%s' has packets past the limit of 2^30 flits", ops->name);
}

void workload_close(takt_workload *workload) {
    if (workload->data && workload->ops->release)
        workload->ops->release(workload);
    free(workload->data);
    workload->data = NULL;
}

/* 2 atanh(z), which is log((1 + z) / (1 - z)), to 13 digits for |z| < 0.2. Unlike the C library's
 * logarithm, these sums and products round alike on every machine. */
static inline double log_of_ratio(double z) {
    const double square = z * z;
    const double fourth = square * square;
    const double low = 1 + square * (1 / 3.0) + fourth * (1 / 5.0 + square * (1 / 7.0));
    const double high = 1 / 9.0 + square * (1 / 11.0) + fourth * (1 / 13.0 + square * (1 / 15.0));
    return 2 * z * (low + fourth * fourth * high);
}

/* For x in (0, 1], which is split into a power of two and a factor within sqrt(2) of 1. */
static inline double logarithm(double x) {
    const double scaled = x * M_SQRT2;
    const uint64_t bits = double_bits(scaled) & UINT64_C(0x7FF) << 52;
    double power = 0;
    memcpy(&power, &bits, sizeof power);
    return ((int)(bits >> 52) - 1023) * M_LN2 + log_of_ratio((x - power) / (x + power));
}

static double gap_scale(double chance) {
    if (!(chance > 0 && chance < 1))
        return 0;
    return 1 / (chance < 0.25 ? log_of_ratio(chance / (chance - 2)) : logarithm(1 - chance));
}

void workload_set_load(takt_workload *workload, double load, uint32_t last_cycle) {
    workload->load = load;
    workload->last_cycle = last_cycle;
    workload->gap_scale = gap_scale(load / workload->flits);
}

bool workload_check_load(const takt_workload *workload, double load) {
    const double messages = load * workload->top_share / workload->flits;
    return messages <= 1 + 1e-9 ||
           refuse(
               workload->error,
               "at a mean load of %g, the busiest terminal of '%s' would create %.3g messages in "
               "each cycle, past the limit of 1; give a load below %.3g",
               load, workload->argument, messages, load / messages);
}

/* In (0, 1]. */
static inline double draw_chance(const takt_workload *workload, takt_terminal source,
                                 uint32_t sequence) {
    const uint64_t bits = hash_pair(workload->key + DRAW_GAP, source, sequence);
    return (double)(int64_t)((bits >> 11) + 1) * 0x1p-53;
}

static inline double scale_of(const takt_workload *workload, takt_terminal source) {
    return workload->shares ? gap_scale(workload->load / workload->flits * workload->shares[source])
                            : workload->gap_scale;
}

/* The idle cycles before a Bernoulli source's next packet are geometrically distributed. */
static inline double gap_for(double chance, double scale) {
    return logarithm(chance) * scale;
}

static bool is_valid(const takt_workload *workload, const takt_message *message) {
    const uint64_t most_flits = (uint64_t)TAKT_MAX_FLITS * MAX(workload->packet_flits, 1);
    if (message->destination < workload->network->terminals && message->flits - 1 < most_flits &&
        message->created < MAX_CYCLES)
        return true;
    return refuse(workload->error,
                  "traffic '%s' gives terminal %u a message of %" PRIu64 " flits for terminal %u "
                  "at cycle %u; it needs 1 to %" PRIu64 " flits, a terminal below %u and a cycle "
                  "below %u",
                  workload->ops->name, message->source, message->flits, message->destination,
                  message->created, most_flits, workload->network->terminals, MAX_CYCLES);
}

ALWAYS_INLINE bool poll_after(takt_workload *workload, double gap, uint32_t sequence,
                              uint32_t cycle, takt_message *message) {
    const takt_terminal source = message->source;
    uint32_t created = workload->open_loop ? message->created : cycle;
    if (workload->load > 0) {
        created += 1 + (uint32_t)MIN(gap, MAX_CYCLES);
        if (created > workload->last_cycle)
            return false;
    }
    *message = (takt_message){source, TAKT_NO_NODE, sequence, created, .flits = workload->flits};
    const bool has_one = workload->ops->poll(workload, message);
    message->source = source;
    message->sequence = sequence;
    return has_one && (workload->exact || is_valid(workload, message));
}

bool workload_poll(takt_workload *workload, uint32_t sequence, uint32_t cycle,
                   takt_message *message) {
    const double gap = workload->load > 0
                           ? gap_for(draw_chance(workload, message->source, sequence),
                                     scale_of(workload, message->source))
                           : 0;
    return poll_after(workload, gap, sequence, cycle, message);
}

VECTORISED static void find_gaps(double *restrict chances, const double *restrict scales,
                                 size_t count) {
    for (size_t i = 0; i < count; i++)
        chances[i] = gap_for(chances[i], scales[i]);
}

void workload_poll_batch(takt_workload *workload, const uint32_t *sequences,
                         takt_message *const *messages, size_t count, bool *has_one) {
    double gaps[BATCH];
    double scales[BATCH];
    const size_t drawn = workload->load > 0 ? count : 0;
    for (size_t i = 0; i < drawn; i++) {
        gaps[i] = draw_chance(workload, messages[i]->source, sequences[i]);
        scales[i] = scale_of(workload, messages[i]->source);
    }
    find_gaps(gaps, scales, drawn);
    for (size_t i = 0; i < count; i++)
        has_one[i] = poll_after(workload, i < drawn ? gaps[i] : 0, sequences[i], 0, messages[i]);
}

bool workload_sample(const takt_workload *workload, uint32_t draw, takt_message *message) {
    const uint64_t bits = hash_pair(STREAM_WORKLOAD, DRAW_SAMPLE, draw);
    const takt_terminal terminals = workload->network->terminals;
    *message = (takt_message){(uint32_t)bits % terminals, (uint32_t)(bits >> 32) % terminals,
                              .flits = workload->flits};
    return (!workload->ops->sample || workload->ops->sample(workload, bits, message)) &&
           MAX(message->source, message->destination) < terminals && message->flits > 0;
}

double workload_size(const takt_workload *workload) {
    const double sources = workload->shares ? workload->messages : workload->network->terminals;
    return workload->load > 0 ? sources * (workload->load / workload->flits * workload->last_cycle)
                              : workload->messages;
}
