/* How packets end, and their rows of /packets. */
#include "core/random.h"
#include "engine/routers/internal.h"
#include "parallel/redistribute.h"

void routers_keep_outcome(struct router_model *self, const struct packet *packet,
                          int32_t delivered) {
    if (!self->keeps_outcomes)
        return;
    const struct header *header = &packet->header;
    const struct outcome outcome = {node_of(self, header->source),
                                    (uint32_t)header->id,
                                    packet->head.hops,
                                    delivered,
                                    header->source,
                                    header->departed};
    bytes_append(&self->outcomes, &outcome, sizeof outcome, self->model.simulation->error);
}

static void count_loss(struct router_model *self, const struct packet *packet,
                       enum failure_kind kind) {
    observe_failure_count(self->model.simulation, kind, 1);
    routers_keep_outcome(self, packet, OUTCOME_LOST);
}

void routers_lose(struct router_model *self, uint32_t handle) {
    const struct packet packet = packet_take(self, handle);
    count_loss(self, &packet, FAILURE_DEAD_LINK);
    self->sums[SUM_ENDED]++;
}

static struct batch *batch_of(const struct router_model *self, uint32_t cycle) {
    const struct router_run *run = &self->run;
    return &self->batches[run->load > 0
                              ? (cycle - run->warmup - UINT64_C(1)) * BATCHES / run->window
                              : 0];
}

static void count_delivery(struct router_model *self, const struct packet *packet) {
    struct simulation *simulation = self->model.simulation;
    const struct header *header = &packet->header;
    const uint32_t cycle = simulation->cycle;
    observe_delivery_count(simulation, 1, digest_of(header->id, cycle, header->destination));
    const uint32_t latency = cycle - header->created;
    self->latency_sum += latency;
    self->maxima[LONGEST_IN_SLICE] = MAX(self->maxima[LONGEST_IN_SLICE], latency);
    if (is_measured(&self->run, cycle))
        batch_of(self, cycle)->flits += packet->head.flits;
    if (is_measured(&self->run, header->created)) {
        struct batch *batch = batch_of(self, header->created);
        const uint32_t in_network = cycle + 1 - header->departed;
        batch_add(batch, latency, packet->head.hops);
        batch->timed += header->departed > 0;
        batch->network_latency += in_network;
        self->maxima[LONGEST_IN_NETWORK] = MAX(self->maxima[LONGEST_IN_NETWORK], in_network);
        self->maxima[LONGEST_LATENCY] = MAX(self->maxima[LONGEST_LATENCY], latency);
    }
    routers_keep_outcome(self, packet, (int32_t)cycle);
}

static int compare_outputs(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

void routers_deliver(struct router_model *self) {
    struct simulation *simulation = self->model.simulation;
    word_list *tails = delay_slot(&self->lines[LINE_DELIVERED], simulation->cycle);
    /* A terminal hears of its ports' packets in the order of the ports, in any partition. */
    if (self->ejecting && tails->count > 0)
        qsort(tails->items, tails->count / 2, 2 * sizeof *tails->items, compare_outputs);
    for (size_t i = 0; i < tails->count; i += 2) {
        const uint32_t later = tails->items[MIN(i + 2 * PREFETCH_AHEAD, tails->count - 2) + 1];
        __builtin_prefetch(&self->heads[later]);
        __builtin_prefetch(&self->headers[later].id);
        __builtin_prefetch(&self->headers[later].destination);
        const takt_node node = simulation->range.first + router_of(self, tails->items[i]);
        const struct packet packet = packet_take(self, tails->items[i + 1]);
        if (packet.head.flags & HEAD_CUT) {
            count_loss(self, &packet, FAILURE_DEAD_LINK);
        } else if (node != packet.head.route_state.destination) {
            count_loss(self, &packet, FAILURE_WRONG_DESTINATION);
            observe_failure_site(simulation, FAILURE_WRONG_DESTINATION, node, TAKT_NO_PORT,
                                 packet.header.id);
        } else {
            count_delivery(self, &packet);
            if (self->has_envelopes)
                routers_reassemble(self, &packet, &self->envelopes[tails->items[i + 1]]);
        }
    }
    self->sums[SUM_ENDED] += tails->count / 2;
    tails->count = 0;
}

static void keep_stranded(struct router_model *self, uint32_t handle, bool holds_output) {
    struct packet packet = {self->heads[handle], self->headers[handle]};
    packet.head.hops -= packet.head.run + holds_output;
    routers_keep_outcome(self, &packet, OUTCOME_STRANDED);
}

/* After a deadlock, nothing is on a link. */
static void keep_all_stranded(struct router_model *self) {
    for (uint32_t channel = 0; channel < self->channels; channel++) {
        const struct input input = self->inputs[channel];
        bool holds_output = holds_output_for_head(self, channel);
        for (uint32_t handle = NO_PACKET; (handle = queue_after(input.last, self->heads, handle));
             holds_output = false)
            keep_stranded(self, handle, holds_output);
        if (is_head(self->worms[channel].flit))
            keep_stranded(self, self->worms[channel].flit, true);
    }
}

struct packet_rows {
    takt_node *sources, *destinations;
    uint64_t *hops;
    int32_t *delivered;
    uint32_t *created, *flits;
    int32_t *injected;
};

/* Returns the row after the message's packets. */
static size_t fill_message(const takt_workload *workload, const takt_message *message, size_t row,
                           const struct packet_rows *rows) {
    for (uint64_t left = message->flits; left > 0; row++) {
        rows->sources[row] = message->source;
        rows->destinations[row] = message->destination;
        rows->created[row] = message->created;
        rows->flits[row] = workload_packet_flits(workload, left);
        rows->delivered[row] = OUTCOME_STRANDED;
        rows->injected[row] = -1;
        left -= rows->flits[row] - workload->header_flits;
    }
    return row;
}

static void fill_rows(const struct router_model *self, const struct packet_rows *rows) {
    takt_workload *workload = self->run.workload;
    size_t row = 0;
    for (takt_terminal at = workload->first_terminal;
         workload->open_loop && at < workload->end_terminal; at++) {
        takt_message message = {.source = at};
        for (uint32_t sequence = 0; workload_poll(workload, sequence, 0, &message); sequence++)
            row = fill_message(workload, &message, row, rows);
    }
    for (size_t i = 0; i < self->log.count; i++) {
        const struct logged_message *logged = &self->log.items[i];
        row = self->first_rows[source_of(self, logged->message.source)] - self->first_rows[0];
        fill_message(workload, &logged->message, row + logged->first_packet, rows);
    }
    const struct outcome *outcomes = (const void *)self->outcomes.items;
    for (size_t i = 0; i < self->outcomes.count / sizeof *outcomes; i++) {
        const uint32_t source = source_of(self, outcomes[i].source);
        const uint32_t index = outcomes[i].id - (uint32_t)self->sources[source].first_id;
        row = self->first_rows[source] - self->first_rows[0] + index;
        rows->hops[row] = outcomes[i].hops;
        rows->delivered[row] = outcomes[i].delivered;
        rows->injected[row] = (int32_t)outcomes[i].departed - 1;
    }
}

void routers_write_packets(struct router_model *self) {
    struct simulation *simulation = self->model.simulation;
    takt_error *error = simulation->error;
    if (self->status == STATUS_DEADLOCK)
        keep_all_stranded(self);
    if (!redistribute(simulation->comm, &simulation->partition, &self->outcomes,
                      sizeof(struct outcome), error))
        return;
    const uint64_t count = self->first_rows[self->source_count] - self->first_rows[0];
    uint32_t *words = allocate(count, 6 * sizeof *words, error);
    uint64_t *hops = allocate(count, sizeof *hops, error);
    if (comm_agree(simulation->comm, error) && words && hops) {
        const struct packet_rows rows = {words,
                                         words + count,
                                         hops,
                                         (int32_t *)words + 2 * count,
                                         words + 3 * count,
                                         words + 4 * count,
                                         (int32_t *)words + 5 * count};
        fill_rows(self, &rows);
        series_append(&simulation->recorder->packets, &count, 1,
                      (const void *const[]){rows.sources, rows.destinations, rows.hops,
                                            rows.delivered, rows.created, rows.flits,
                                            rows.injected});
    }
    free(words);
    free(hops);
}
