/* Delivers packets, or counts them as lost. */
#include "engine/packets/state.h"

enum { LOST = -1 };

void packets_lose(struct packet_model *self, struct packet packet, enum failure_kind kind,
                  takt_node node, takt_port port) {
    observe_loss(self->model.simulation, kind, node, port, packet_number(self, packet.id));
    const takt_dead_links *known = self->model.simulation->faults.known;
    const bool foreseen = kind == FAILURE_DEAD_LINK && link_is_dead(known, node, port);
    if (!self->keeps_outcomes && !foreseen)
        return;
    takt_node source = TAKT_NO_NODE;
    takt_node destination = TAKT_NO_NODE;
    traffic_sources(self->traffic, &packet.id, 1, &source);
    traffic_destinations(self->traffic, &packet.id, 1, &destination);
    self->unavoided +=
        foreseen && !node_is_dead(known, source) && !node_is_dead(known, destination);
    const struct outcome outcome = {source, destination, self->round, packet.id, packet.hops, LOST};
    if (self->keeps_outcomes)
        bytes_append(&self->outcomes, &outcome, sizeof outcome, self->model.simulation->error);
}

static void lose_misrouted(struct packet_model *self, struct packet packet, takt_port port) {
    const struct simulation *simulation = self->model.simulation;
    takt_node left = packet.node;
    if (port != TAKT_NO_PORT)
        network_step_back(simulation->network, port, &left, 1, &left);
    packets_lose(self, packet,
                 port == TAKT_NO_PORT ? FAILURE_MISSING_ROUTE : FAILURE_WRONG_DESTINATION, left,
                 port);
}

void packets_deliver(struct packet_model *self, const struct batch *batch, takt_port port) {
    struct simulation *simulation = self->model.simulation;
    const size_t count = batch->count;
    const uint32_t *ids = batch->ids;
    takt_node sources[BATCH];
    takt_node destinations[BATCH];
    traffic_destinations(self->traffic, ids, count, destinations);
    if (self->keeps_outcomes)
        traffic_sources(self->traffic, ids, count, sources);

    const uint32_t cycle = port == TAKT_NO_PORT ? 0 : simulation->cycle;
    const uint64_t first_number = packet_number(self, 0);
    uint64_t numbers[BATCH];
    struct outcome outcomes[BATCH];
    size_t delivered = 0;
    for (size_t i = 0; i < count; i++) {
        if (UNLIKELY(batch->nodes[i] != destinations[i])) {
            lose_misrouted(self, batch_get(batch, i), port);
            continue;
        }
        if (self->keeps_outcomes)
            outcomes[delivered] = (struct outcome){sources[i], destinations[i], self->round,
                                                   ids[i],     batch->hops[i],  (int32_t)cycle};
        destinations[delivered] = destinations[i];
        numbers[delivered++] = first_number + ids[i];
    }
    if (self->keeps_outcomes)
        bytes_append(&self->outcomes, outcomes, delivered * sizeof *outcomes, simulation->error);
    observe_deliveries(simulation, destinations, numbers, delivered, port != TAKT_NO_PORT);
}
