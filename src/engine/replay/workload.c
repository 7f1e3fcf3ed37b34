/* The ranks as the routers see them: callbacks in cycles. */
#include "engine/replay/state.h"

#include <math.h>

static double cycle_ps(const takt_workload *workload) {
    return replay_cycle_ns(workload->context) * PS_PER_NS;
}

static uint64_t time_of(const takt_workload *workload, uint32_t cycle) {
    return (uint64_t)(int64_t)MIN(cycle * cycle_ps(workload) + 0.5, 0x1p62);
}

/* A rank is taken to have a peer, and a message that waits, for each send of its widest round. */
double replay_state_bytes(const struct replay *replay) {
    enum { LIST_BYTES = 600 };
    const struct application *application = replay->application;
    const struct survey *survey = &replay->survey;
    const double peers = MIN(MAX(survey->load / survey->depth, 8), application->ranks);
    const double per_rank = LIST_BYTES + 2 * peers * sizeof(struct peer);
    const double per_operation = (double)sizeof(struct operation_state) / application->iterations +
                                 (double)(replay->keeps_timeline * sizeof(struct record));
    return (double)application->network->terminals * sizeof(struct rank) +
           application->ranks * per_rank + (double)survey->operations * per_operation;
}

/* Beside its full packets, a message may have a short one and an answer, and rounding adds one. A
 * rank gets at most an iteration ahead of those that it sends to, since it also waits for them. */
double replay_most_packets(const struct replay *replay) {
    const struct survey *survey = &replay->survey;
    const double iterations = replay->application->iterations;
    const double packets =
        3.0 * (double)survey->messages + (double)survey->bytes / (double)replay->packet_bytes;
    return 1 + packets * MIN(iterations, 2) / iterations;
}

double replay_least_cycles(const struct replay *replay, double message_cycles) {
    const struct survey *survey = &replay->survey;
    const double bytes = MIN(MAX(survey->volume, survey->intake), (double)survey->bytes);
    const double flits = MAX(bytes / (double)replay->flit_bytes, survey->load);
    return MAX(flits / replay->injection_ports, survey->depth * message_cycles);
}

double replay_work(const struct replay *replay) {
    enum { PER_OPERATION = 1200, PER_PACKET = 1200, PER_FLIT = 50 };
    const struct survey *survey = &replay->survey;
    const double bytes = (double)survey->bytes;
    return PER_OPERATION * (double)survey->operations +
           PER_PACKET * MAX((double)survey->messages, bytes / (double)replay->packet_bytes) +
           PER_FLIT * bytes / (double)replay->flit_bytes;
}

static bool open_rank(struct executor *self, struct rank *rank) {
    const struct program *program = rank->program;
    const size_t records = (size_t)program->count * self->replay->application->iterations;
    if (program->count == 0)
        return true;
    rank->cpus = arena_allocate(&self->arena,
                                program->cpus * (sizeof *rank->cpus + sizeof *rank->receiving) +
                                    program->count * sizeof *rank->states,
                                self->error);
    if (self->replay->keeps_timeline)
        rank->records = arena_allocate(&self->arena, records * sizeof *rank->records, self->error);
    if (!error_free(self->error))
        return false;
    rank->receiving = (struct queue *)(rank->cpus + program->cpus);
    rank->states = (struct operation_state *)(rank->receiving + program->cpus);
    if (rank->records)
        memset(rank->records, 0xFF, records * sizeof *rank->records);
    rank_begin_iteration(self, rank, NO_CAUSE);
    return error_free(self->error);
}

static bool open(takt_workload *workload, const char *argument, takt_error *error) {
    (void)argument;
    const struct replay *replay = workload->context;
    const uint32_t count = replay->dry ? 0 : workload->end_terminal - workload->first_terminal;
    struct executor *self = workload->data =
        allocate(sizeof *self + count * sizeof *self->ranks, 1, error);
    if (!self)
        return false;
    *self = (struct executor){replay, error, (uint64_t)llround(replay->overhead_ns * PS_PER_NS),
                              .count = count};
    workload->messages = (double)replay->survey.messages;
    workload->fingerprint = replay->survey.fingerprint;
    for (uint32_t i = 0; i < count; i++) {
        self->ranks[i].program = &replay->application->programs[i];
        if (!open_rank(self, &self->ranks[i]))
            return false;
    }
    return true;
}

/* Nothing is handed over before a port is free for it, so that answers can go first. */
static bool poll(takt_workload *workload, takt_message *message) {
    struct rank *rank = rank_on(workload, message->source);
    if (all_ports_are_busy(workload->data, rank))
        return false;
    rank_advance(workload->data, rank, time_of(workload, message->created));
    return rank_next_chunk(workload->data, rank, workload->packet_flits, message);
}

static uint32_t next_event(takt_workload *workload, takt_terminal terminal) {
    const struct rank *rank = rank_on(workload, terminal);
    if (rank->timers.count == 0 || all_ports_are_busy(workload->data, rank))
        return TAKT_NEVER;
    const double cycle = ceil(((double)rank->timers.items[0].time - 0.5) / cycle_ps(workload));
    if (cycle < MAX_CYCLES)
        return (uint32_t)cycle;
    takt_fail(workload->error, TAKT_BAD_INPUT,
              "rank %u runs past the limit of %u cycles; use larger flits", rank->program->rank,
              MAX_CYCLES);
    return TAKT_NEVER;
}

static void sent(takt_workload *workload, const takt_message *message, uint32_t cycle) {
    struct rank *rank = rank_on(workload, message->source);
    executor_take_deferred(workload->data);
    rank_advance(workload->data, rank, time_of(workload, cycle));
    rank_chunk_left(workload->data, rank, message->sequence);
}

static void delivered(takt_workload *workload, const takt_message *message, uint32_t cycle) {
    executor_add_arrival(workload->data,
                         (struct arrival){rank_on(workload, message->destination),
                                          time_of(workload, cycle),
                                          {message->tag, message->source, message->sequence}});
}

static bool done(takt_workload *workload, takt_terminal terminal) {
    return rank_on(workload, terminal)->is.unfinished == 0;
}

static bool sample(const takt_workload *workload, uint64_t bits, takt_message *message) {
    const struct replay *replay = workload->context;
    const struct sampled_send *send = &replay->survey.samples[bits % SAMPLES];
    message->source = (takt_terminal)send->source;
    message->destination = (takt_terminal)send->destination;
    message->flits = ceil_div(replay_wire_bytes(replay, send->bytes), replay->flit_bytes);
    return replay->survey.messages > 0;
}

static void release(takt_workload *workload) {
    struct executor *self = workload->data;
    arena_free(&self->arena);
    for (struct rank *rank = self->ranks; rank < self->ranks + self->count; rank++) {
        free(rank->timers.items);
        free(rank->transfers.items);
        free(rank->inbound.items);
        free(rank->early.items);
        free(rank->answers.items);
    }
}

const takt_workload_ops replay_workload = {.name = "replay",
                                           .open = open,
                                           .poll = poll,
                                           .next_event = next_event,
                                           .sent = sent,
                                           .delivered = delivered,
                                           .done = done,
                                           .save = replay_save,
                                           .restore = replay_restore,
                                           .sample = sample,
                                           .release = release};
