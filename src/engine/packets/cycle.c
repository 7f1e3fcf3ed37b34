/* One cycle of the packet model: what starts, and in which order the slots are served. */
#include "engine/packets/state.h"

#include <string.h>

void packets_make(const struct packet_model *self, const struct batch *batch, slot_id *slots) {
    takt_node destinations[BATCH];
    traffic_sources(self->traffic, batch->ids, batch->count, batch->nodes);
    traffic_destinations(self->traffic, batch->ids, batch->count, destinations);
    const struct departures departures = {batch->count, batch->ids, batch->nodes, destinations};
    self->schedule->ops->start(self->schedule, &departures, batch->cursors, slots);
    memset(batch->hops, 0, batch->count * sizeof *batch->hops);
    struct reach *reach = self->model.simulation->faults.reach;
    for (size_t i = 0; reach && reach->count > 1 && i < batch->count; i++)
        if (!reach_has_path(reach, batch->nodes[i], destinations[i]))
            slots[i] = NO_SLOT;
}

void packets_enter_round(struct packet_model *self, uint32_t round) {
    self->round = self->schedule->round = round;
    self->end_slot = 0;
    traffic_reseed(self->traffic, self->seed + round);
    if (self->schedule->enter_round)
        self->schedule->enter_round(self->schedule, self->model.simulation->error);
    if (self->timeline)
        packets_time_round(self);
}

static void remove_unreachable(struct packet_model *self, struct batch *batch, slot_id *slots) {
    struct simulation *simulation = self->model.simulation;
    for (size_t i = batch->count; i-- > 0;) {
        if (slots[i] != NO_SLOT)
            continue;
        struct outcome outcome = {batch->nodes[i], .round = self->round, .id = batch->ids[i],
                                  .delivered = PACKET_UNREACHABLE};
        traffic_destinations(self->traffic, &outcome.id, 1, &outcome.destination);
        if (reach_has_path(simulation->faults.reach, outcome.source, outcome.destination))
            continue;
        batch_remove(batch, i);
        slots[i] = slots[batch->count];
        simulation->unreachable++;
        if (self->keeps_outcomes)
            bytes_append(&self->outcomes, &outcome, sizeof outcome, simulation->error);
    }
}

static void inject(struct packet_model *self) {
    const struct node_range range = self->model.simulation->range;
    occupancy_settle(&self->occupancy);
    const uint32_t end = traffic_packets_before(self->traffic, range.first + range.count);
    for (uint32_t id = traffic_packets_before(self->traffic, range.first); id < end; id += BATCH) {
        struct batch_room room;
        slot_id slots[BATCH];
        struct batch batch = batch_in(&room, MIN(BATCH, end - id));
        number_nodes(id, batch.count, batch.ids);
        packets_make(self, &batch, slots);
        if (self->model.simulation->faults.reach)
            remove_unreachable(self, &batch, slots);
        packets_arrive(self, batch, slots, NO_SLOT);
    }
}

static uint32_t cycle_in_round(const struct packet_model *self) {
    return (self->model.simulation->cycle - 1) % self->period + 1;
}

static const struct port_buffers *buffers_of(const struct packet_model *self, slot_id slot) {
    return &self->buffers[self->schedule->slots[slot].port];
}

/* Judges the cycle by a chunk of each slot: regular traffic goes through the nodes in order. */
static bool hops_are_scattered(struct packet_model *self) {
    enum { NEAR = 64 };
    size_t steps = 0;
    size_t near = 0;
    for (slot_id slot = self->first_slot; slot < self->end_slot; slot++) {
        const struct chunk *chunk = buckets_peek(&self->buckets, slot);
        for (size_t i = 1; chunk && i < chunk->count; i++, steps++)
            near += (chunk->fields[i] ^ chunk->fields[i - 1]) < NEAR;
    }
    return 4 * near <= 3 * steps;
}

void packets_emit(struct model *model) {
    struct packet_model *self = (struct packet_model *)model;
    const uint32_t cycle = cycle_in_round(self);
    if (cycle == 1)
        packets_enter_round(self, (model->simulation->cycle - 1) / self->period);
    self->first_slot = self->end_slot;
    while (self->end_slot < self->schedule->slot_count &&
           self->schedule->slots[self->end_slot].cycle == cycle)
        self->end_slot++;
    buckets_open(&self->buckets, self->first_slot, self->end_slot);
    if (cycle == 1)
        inject(self);
    if (self->occupancy.range_count > 0)
        occupancy_expect(&self->occupancy, hops_are_scattered(self));
    packets_depart(self);
    for (slot_id slot = self->first_slot; slot < self->end_slot; slot++) {
        const struct port_buffers *buffers = buffers_of(self, slot);
        for (size_t i = 0; i < buffers->outgoing.count; i++)
            buffers->outgoing.items[i]->due = true;
        for (size_t i = 0; i < buffers->incoming.count; i++)
            buffers->incoming.items[i]->due = true;
        if (buffers->outgoing.count > 0)
            packets_hop(self, slot);
    }
}

void packets_interior(struct model *model) {
    struct packet_model *self = (struct packet_model *)model;
    for (slot_id slot = self->first_slot; slot < self->end_slot; slot++)
        if (buffers_of(self, slot)->outgoing.count == 0)
            packets_hop(self, slot);
}

void packets_absorb(struct model *model) {
    struct packet_model *self = (struct packet_model *)model;
    packets_receive(self);
    occupancy_end_cycle(&self->occupancy);
    if (self->timeline)
        packets_time_cycle(self);
}
