/* How packets end, delivered or lost, and their rows of /packets. */
#include "core/random.h"
#include "engine/packets/state.h"
#include "parallel/redistribute.h"

enum { LOST = -1 };

static void keep_outcome(struct packet_model *self, struct packet packet, node_id source,
                         node_id destination, int32_t delivered) {
    const struct outcome outcome = {source,    destination, self->round,
                                    packet.id, packet.hops, delivered};
    bytes_append(&self->outcomes, &outcome, sizeof outcome, self->model.simulation->error);
}

void packets_lose(struct packet_model *self, struct packet packet, enum failure_kind kind,
                  uint32_t cycle, node_id node, port_id port) {
    struct failures *failures = &self->model.simulation->failures;
    failures->counts[kind]++;
    failure_place(failures, kind, cycle, node, port, packet_number(self, packet.id));
    const struct known_faults *known = &self->model.simulation->faults.known;
    const bool foreseen = kind == FAILURE_DEAD_LINK && known_dead_link(known, node, port);
    if (!self->keeps_outcomes && !foreseen)
        return;
    node_id source = NO_NODE;
    node_id destination = NO_NODE;
    traffic_sources(self->traffic, &packet.id, 1, &source);
    traffic_destinations(self->traffic, &packet.id, 1, &destination);
    self->unavoided +=
        foreseen && !known_dead_node(known, source) && !known_dead_node(known, destination);
    if (self->keeps_outcomes)
        keep_outcome(self, packet, source, destination, LOST);
}

static void lose_astray(struct packet_model *self, struct packet packet, port_id port) {
    const struct simulation *simulation = self->model.simulation;
    node_id left = packet.node;
    if (port != NO_PORT)
        network_step_back(simulation->network, port, &left, 1, &left);
    packets_lose(self, packet, port == NO_PORT ? FAILURE_MISSING_ROUTE : FAILURE_WRONG_DESTINATION,
                 simulation->cycle, left, port);
}

void packets_deliver(struct packet_model *self, const struct batch *batch, port_id port) {
    struct simulation *simulation = self->model.simulation;
    const size_t count = batch->count;
    const uint32_t *ids = batch->ids;
    node_id sources[BATCH];
    node_id destinations[BATCH];
    traffic_destinations(self->traffic, ids, count, destinations);
    if (self->keeps_outcomes)
        traffic_sources(self->traffic, ids, count, sources);

    const uint32_t cycle = port == NO_PORT ? 0 : simulation->cycle;
    const uint64_t first_number = packet_number(self, 0);
    struct tally tally = simulation->tally;
    uint64_t delivered = 0;
    for (size_t i = 0; i < count; i++) {
        if (UNLIKELY(batch->nodes[i] != destinations[i])) {
            lose_astray(self, batch_get(batch, i), port);
            continue;
        }
        const uint64_t hash = hash_pair(STREAM_DIGEST, first_number + ids[i],
                                        (uint64_t)cycle << 32 | batch->nodes[i]);
        tally.digest[0] += hash;
        tally.digest[1] += hash >> 32;
        delivered++;
        if (self->keeps_outcomes)
            keep_outcome(self, batch_get(batch, i), sources[i], destinations[i], (int32_t)cycle);
    }
    *(port == NO_PORT ? &tally.delivered_in_place : &tally.delivered) += delivered;
    simulation->tally = tally;
}

/* Writes the rounds before `end_round`, and keeps the outcomes of the next. */
static void write_rounds(struct packet_model *self, uint32_t end_round) {
    struct simulation *simulation = self->model.simulation;
    const struct block block = simulation->block;
    const uint32_t first_id = traffic_packets_before(self->traffic, block.first);
    const size_t local =
        traffic_packets_before(self->traffic, block.first + block.count) - first_id;
    const size_t rounds = end_round - self->recorded_rounds;
    uint64_t *counts = allocate(rounds, sizeof *counts, simulation->error);
    node_id *sources = allocate(rounds * local, sizeof *sources, simulation->error);
    node_id *destinations = allocate(rounds * local, sizeof *destinations, simulation->error);
    uint64_t *hops = allocate(rounds * local, sizeof *hops, simulation->error);
    int32_t *delivered = allocate(rounds * local, sizeof *delivered, simulation->error);
    if (error_free(simulation->error)) {
        struct outcome *outcomes = (void *)self->outcomes.items;
        size_t kept = 0;
        for (size_t i = 0; i < self->outcomes.count / sizeof *outcomes; i++) {
            const struct outcome outcome = outcomes[i];
            if (outcome.round >= end_round) {
                outcomes[kept++] = outcome;
                continue;
            }
            const size_t row =
                (outcome.round - self->recorded_rounds) * local + outcome.id - first_id;
            sources[row] = outcome.source;
            destinations[row] = outcome.destination;
            hops[row] = outcome.hops;
            delivered[row] = outcome.delivered;
            counts[outcome.round - self->recorded_rounds]++;
        }
        self->outcomes.count = kept * sizeof *outcomes;
    }
    series_append(&simulation->recorder->packets, counts, rounds,
                  (const void *const[]){sources, destinations, hops, delivered});
    free(counts);
    free(sources);
    free(destinations);
    free(hops);
    free(delivered);
}

void packets_record(struct model *model) {
    struct packet_model *self = (struct packet_model *)model;
    struct simulation *simulation = model->simulation;
    const uint32_t finished_rounds = simulation->cycle / self->period;
    if (self->keeps_outcomes && finished_rounds > self->recorded_rounds &&
        redistribute(simulation->team, &simulation->partition, &self->outcomes,
                     sizeof(struct outcome), simulation->error))
        write_rounds(self, finished_rounds);
    self->recorded_rounds = finished_rounds;
}
