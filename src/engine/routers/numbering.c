/* Inside the engine a packet's id is its source and its index there. Users see its row in /packets,
 * which takes the number of packets of all earlier sources. All calls are collective. */
#include "engine/routers/internal.h"

enum { PACKETS, MESSAGES, OFFERED, TOTALS };

/* An open loop is asked again from the start, since it may have been cut off before its end. */
static void count_open_loop(const struct router_model *self, takt_terminal terminal,
                            uint64_t totals[TOTALS]) {
    takt_workload *workload = self->run.workload;
    takt_message message = {.source = terminal};
    for (uint32_t sequence = 0; workload_poll(workload, sequence, 0, &message); sequence++) {
        const uint64_t packets = workload_packets(workload, message.flits);
        totals[PACKETS] += packets;
        totals[MESSAGES]++;
        if (is_measured(&self->run, message.created))
            totals[OFFERED] += message.flits + packets * workload->header_flits;
    }
}

static uint32_t packets_so_far(const struct router_model *self, const struct source *source) {
    return source->packets +
           (!source->idle ? (uint32_t)workload_packets(self->run.workload, source->message.flits)
                          : 0);
}

uint32_t *routers_packet_counts(const struct model *model) {
    const struct router_model *self = (const struct router_model *)model;
    uint32_t *counts = allocate(self->source_count, sizeof *counts, model->simulation->error);
    for (uint32_t index = 0; counts && index < self->source_count; index++)
        counts[index] = packets_so_far(self, &self->sources[index]);
    return counts;
}

/* If every message has arrived, as one packet of the usual length, the statistics have them all. */
static bool all_have_arrived(const struct router_model *self) {
    const struct simulation *simulation = self->model.simulation;
    uint64_t missing = self->open_sources + self->sums[SUM_UNREACHABLE] + self->sums[SUM_BEGUN] -
                       simulation->tally.delivered;
    comm_sum(simulation->comm, &missing, 1);
    return missing == 0 && !self->has_envelopes && self->run.workload->same_flits;
}

void routers_count_packets(struct router_model *self) {
    const struct simulation *simulation = self->model.simulation;
    uint64_t totals[TOTALS] = {0};
    const bool complete = all_have_arrived(self);
    for (size_t i = 0; complete && i < BATCHES; i++)
        totals[OFFERED] += self->batches[i].packets * self->run.workload->flits;
    const bool needs_rows = !complete || simulation->recorder;
    for (uint32_t index = 0; index < self->source_count; index++) {
        const struct source *source = &self->sources[index];
        if (needs_rows)
            self->first_rows[index] = totals[PACKETS];
        if (complete || !self->run.workload->open_loop) {
            totals[PACKETS] += self->run.packet_counts ? self->run.packet_counts[index]
                                                       : packets_so_far(self, source);
            totals[MESSAGES] += source->messages + !source->idle;
            if (simulation->cycle == self->model.cycles && self->run.packet_counts &&
                self->run.packet_counts[index] != packets_so_far(self, source))
                takt_fail(simulation->error, TAKT_BAD_INPUT,
                          "traffic '%s' ran differently the second time, so its hops cannot be "
                          "traced; let its `open` reset all its state",
                          self->run.workload->ops->name);
        } else if (source->message.source != TAKT_NO_NODE) {
            count_open_loop(self, source->message.source, totals);
        }
    }
    self->first_rows[self->source_count] = totals[PACKETS];
    uint64_t before = 0;
    comm_sum_before(simulation->comm, &totals[PACKETS], 1, &before);
    for (uint32_t index = 0; needs_rows && index <= self->source_count; index++)
        self->first_rows[index] += before;
    comm_sum(simulation->comm, totals, TOTALS);
    self->packets = totals[PACKETS];
    self->messages = totals[MESSAGES];
    self->offered_flits = totals[OFFERED];
}

/* A piece at a time, so that only a host holds them all. */
void routers_share_rows(struct router_model *self) {
    enum { PIECE = 1 << 13 };
    const struct simulation *simulation = self->model.simulation;
    const struct host_memory *table = &self->rows_less_ids;
    if (!table->bytes)
        return;
    routers_count_packets(self);
    uint32_t index = 0;
    for (size_t first = 0; first < simulation->network->terminals; first += PIECE) {
        const size_t count = MIN(PIECE, simulation->network->terminals - first);
        uint64_t piece[PIECE] = {0};
        for (; index < self->source_count; index++) {
            const struct source *source = &self->sources[index];
            if (source->message.source == TAKT_NO_NODE)
                continue;
            if (source->message.source - first >= count)
                break;
            piece[source->message.source - first] = self->first_rows[index] - source->first_id;
        }
        comm_sum(simulation->comm, piece, count);
        if (table->fills)
            memcpy((uint64_t *)table->bytes + first, piece, count * sizeof *piece);
    }
    host_memory_publish(table);
}

void routers_number_failures(struct router_model *self) {
    struct simulation *simulation = self->model.simulation;
    failures_find_first(&simulation->failures, simulation->comm);
    for (size_t kind = 0; kind < FAILURE_KINDS; kind++) {
        uint64_t *packet = &simulation->failures.first[kind][FAILURE_WORDS - 1];
        if (*packet == UINT64_MAX)
            continue;
        uint64_t row = 0;
        for (uint32_t source = 0; source < self->source_count; source++) {
            const uint64_t index = *packet - self->sources[source].first_id;
            if (index < self->first_rows[source + 1] - self->first_rows[source])
                row = self->first_rows[source] + index;
        }
        comm_sum(simulation->comm, &row, 1);
        *packet = row;
    }
}
