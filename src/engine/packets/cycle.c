/* One cycle of the packet model: what starts, and in which order the slots are served. */
#include "engine/packets/state.h"

void packets_make(const struct packet_model *self, const uint32_t *ids, size_t count,
                  struct packet *packets, slot_id *slots) {
    node_id sources[BATCH];
    node_id destinations[BATCH];
    plan_cursor cursors[BATCH];
    traffic_sources(self->traffic, ids, count, sources);
    traffic_destinations(self->traffic, ids, count, destinations);
    self->plan->kind->start(self->plan, &(struct departures){count, ids, sources, destinations},
                            cursors, slots);
    for (size_t i = 0; i < count; i++)
        packets[i] = (struct packet){sources[i], ids[i], cursors[i], 0};
}

void packets_enter_round(struct packet_model *self, uint32_t round) {
    self->round = round;
    self->end_slot = 0;
    traffic_reseed(self->traffic, self->seed + round);
}

static void inject(struct packet_model *self) {
    const struct block block = self->model.simulation->block;
    const struct occupancy occupancy = self->occupancy;
    const uint32_t end = traffic_packets_before(self->traffic, block.first + block.count);
    for (uint32_t id = traffic_packets_before(self->traffic, block.first); id < end; id += BATCH) {
        uint32_t ids[BATCH];
        struct packet packets[BATCH];
        slot_id slots[BATCH];
        const size_t count = MIN(BATCH, end - id);
        number_nodes(id, count, ids);
        packets_make(self, ids, count, packets, slots);
        size_t staying = 0;
        for (size_t i = 0; i < count; i++) {
            if (UNLIKELY(slots[i] == NO_SLOT)) {
                packets[staying++] = packets[i];
                continue;
            }
            occupancy_enter(occupancy, packets[i].node - block.first);
            buckets_add(&self->buckets, slots[i], packets[i]);
        }
        packets_deliver(self, packets, staying, NO_PORT);
    }
}

static uint32_t cycle_in_round(const struct packet_model *self) {
    return (self->model.simulation->cycle - 1) % self->period + 1;
}

static const struct port_mail *mail_of(const struct packet_model *self, slot_id slot) {
    return &self->mail[self->plan->slots[slot].port];
}

void packets_emit(struct model *model) {
    struct packet_model *self = (struct packet_model *)model;
    const uint32_t cycle = cycle_in_round(self);
    if (cycle == 1) {
        packets_enter_round(self, (model->simulation->cycle - 1) / self->period);
        inject(self);
    }
    self->first_slot = self->end_slot;
    while (self->end_slot < self->plan->slot_count &&
           self->plan->slots[self->end_slot].cycle == cycle)
        self->end_slot++;
    for (slot_id slot = self->first_slot; slot < self->end_slot; slot++) {
        const struct port_mail *mail = mail_of(self, slot);
        for (size_t i = 0; i < mail->outgoing.count; i++)
            mail->outgoing.items[i]->due = true;
        for (size_t i = 0; i < mail->incoming.count; i++)
            mail->incoming.items[i]->due = true;
        if (mail->outgoing.count > 0)
            packets_hop(self, slot);
    }
}

void packets_interior(struct model *model) {
    struct packet_model *self = (struct packet_model *)model;
    for (slot_id slot = self->first_slot; slot < self->end_slot; slot++)
        if (mail_of(self, slot)->outgoing.count == 0)
            packets_hop(self, slot);
}

/* After a round's first cycle any node may be at its peak, with a packet that has yet to start. */
VECTORISED static void note_all_peaks(struct packet_model *self) {
    const struct simulation *simulation = self->model.simulation;
    const struct occupancy occupancy = self->occupancy;
    const uint32_t count = simulation->block.count;
    uint8_t most = 0;
    for (uint32_t place = 0; place < count; place++)
        most = MAX(most, occupancy.bytes[place]);
    self->peak = MAX(self->peak, most);
    for (uint32_t place = 0; most == HELD_MASK && place < count; place++)
        self->peak = MAX(self->peak, occupancy_held(occupancy, place));
    uint32_t *peaks = simulation->recorder ? simulation->recorder->peaks : NULL;
    for (uint32_t place = 0; peaks && place < count; place++)
        peaks[place] = MAX(peaks[place], occupancy_held(occupancy, place));
}

static void note_rising_peaks(struct packet_model *self) {
    struct recorder *recorder = self->model.simulation->recorder;
    for (size_t i = 0; i < self->rising.count; i++) {
        const uint32_t place = self->rising.items[i];
        const uint32_t held = occupancy_held(self->occupancy, place);
        self->peak = MAX(self->peak, held);
        if (recorder)
            recorder->peaks[place] = MAX(recorder->peaks[place], held);
    }
    self->rising.count = 0;
}

void packets_absorb(struct model *model) {
    struct packet_model *self = (struct packet_model *)model;
    const struct mailboxes *incoming = &model->simulation->exchange.incoming;
    for (size_t box = 0; box < incoming->list.count && error_free(model->simulation->error); box++)
        packets_receive(self, &incoming->list.items[box].bytes);
    note_rising_peaks(self);
    if (cycle_in_round(self) == 1)
        note_all_peaks(self);
}
