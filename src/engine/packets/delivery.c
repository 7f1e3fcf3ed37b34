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

VECTORISED void packets_deliver(struct packet_model *self, struct batch batch, takt_port port) {
    struct simulation *simulation = self->model.simulation;
    takt_node ends[BATCH];
    traffic_destinations(self->traffic, batch.ids, batch.count, ends);
    const bool any_misrouted = memcmp(ends, batch.nodes, batch.count * sizeof *ends) != 0;
    for (size_t i = batch.count; any_misrouted && i-- > 0;)
        if (batch.nodes[i] != ends[i])
            lose_misrouted(self, batch_remove(&batch, i), port);

    const uint64_t first_number = packet_number(self, 0);
    uint64_t numbers[BATCH];
    for (size_t i = 0; i < batch.count; i++)
        numbers[i] = first_number + batch.ids[i];
    observe_deliveries(simulation, batch.nodes, numbers, batch.count, port != TAKT_NO_PORT);

    const size_t bytes = batch.count * sizeof(struct outcome);
    if (!self->keeps_outcomes || bytes == 0 ||
        !list_reserve(&self->outcomes, bytes, simulation->error))
        return;
    struct outcome *outcomes = (void *)(self->outcomes.items + self->outcomes.count);
    self->outcomes.count += bytes;
    const int32_t cycle = port == TAKT_NO_PORT ? 0 : (int32_t)simulation->cycle;
    traffic_sources(self->traffic, batch.ids, batch.count, ends);
    for (size_t i = 0; i < batch.count; i++)
        outcomes[i] = (struct outcome){ends[i],      batch.nodes[i], self->round,
                                       batch.ids[i], batch.hops[i],  cycle};
}
