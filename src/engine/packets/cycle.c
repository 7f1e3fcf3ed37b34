/* One cycle of the packet model. All packets leave before any arrives, so a node's count only
 * rises while packets arrive, and its peak is that at the end of the cycle. */
#include "engine/packets/state.h"

#include <string.h>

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

/* A packet that leaves its source in a round's first cycle was never held at the end of one. */
VECTORISED static void note_waiting_packets(struct packet_model *self) {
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

/* An absent port, which only a network that is no Cayley graph has, is a dead link too. */
static void lose_on_dead_links(struct packet_model *self, struct chunk *chunk, port_id port) {
    const struct simulation *simulation = self->model.simulation;
    const struct port_faults *faults = faults_on_port(&simulation->faults, port);
    const bool may_be_absent = !network_is_cayley(simulation->network);
    if (!faults && !may_be_absent)
        return;
    node_id beyond[BATCH];
    for (size_t i = 0; i < chunk->count; i++)
        beyond[i] = chunk->packets[i].node;
    if (may_be_absent)
        network_step(simulation->network, port, beyond, chunk->count, beyond);
    for (size_t i = chunk->count; i-- > 0;) {
        const struct packet packet = chunk->packets[i];
        const uint32_t place = packet.node - simulation->block.first;
        if (UNLIKELY(beyond[i] == NO_NODE || (faults && bit_test(faults->dead, place)))) {
            occupancy_leave(self->occupancy, place);
            packets_lose(self, packet, FAILURE_DEAD_LINK, simulation->cycle, packet.node, port);
            chunk->packets[i] = chunk->packets[--chunk->count];
        }
    }
}

/* Returns how many links were newly found in collision. */
static uint64_t take_links(const struct packet_model *self, const struct chunk *chunk) {
    const struct occupancy occupancy = self->occupancy;
    const node_id first = self->model.simulation->block.first;
    uint64_t collisions = 0;
    for (size_t i = 0, count = chunk->count; i < count; i++) {
        const uint32_t place = chunk->packets[i].node - first;
        const uint8_t before = occupancy.bytes[place];
        if (UNLIKELY(before >= HELD_MASK)) {
            occupancy_leave(occupancy, place);
            collisions += (before & (LINK_TAKEN | LINK_COLLIDED)) == LINK_TAKEN;
            occupancy.bytes[place] |= before & LINK_TAKEN ? LINK_COLLIDED : LINK_TAKEN;
        } else {
            occupancy.bytes[place] = (uint8_t)(before - 1 + LINK_TAKEN);
        }
    }
    return collisions;
}

static void report_collisions(struct packet_model *self, const struct chunk *chunk, port_id port) {
    struct simulation *simulation = self->model.simulation;
    for (size_t i = 0; i < chunk->count; i++) {
        const node_id node = chunk->packets[i].node;
        if (!(self->occupancy.bytes[node - simulation->block.first] & LINK_COLLIDED))
            continue;
        const uint64_t number = packet_number(self, chunk->packets[i].id);
        failure_place(&simulation->failures, FAILURE_CONFLICT, simulation->cycle, node, port,
                      number);
        if (simulation->recorder)
            link_log_add(&simulation->recorder->conflicts, port, &node, &number, 1);
    }
}

static void record_hops(const struct packet_model *self, const struct chunk *chunk, port_id port) {
    const struct simulation *simulation = self->model.simulation;
    struct recorder *recorder = simulation->recorder;
    uint32_t *loads = recorder->loads + (size_t)port * simulation->block.count;
    const node_id first = simulation->block.first;
    for (size_t i = 0; i < chunk->count; i++)
        loads[chunk->packets[i].node - first]++;
    if (!recorder->logs_hops)
        return;
    node_id nodes[BATCH];
    uint64_t numbers[BATCH];
    const uint64_t first_number = packet_number(self, 0);
    for (size_t i = 0; i < chunk->count; i++) {
        nodes[i] = chunk->packets[i].node;
        numbers[i] = first_number + chunk->packets[i].id;
    }
    recorder_log_hops(recorder, port, nodes, numbers, chunk->count);
}

/* Frees the links again, and moves the packets to their far ends. */
static void cross_links(const struct packet_model *self, struct chunk *chunk, port_id port) {
    const struct simulation *simulation = self->model.simulation;
    uint8_t *bytes = self->occupancy.bytes;
    const node_id first = simulation->block.first;
    const size_t count = chunk->count;
    node_id nodes[BATCH];
    for (size_t i = 0; i < count; i++) {
        nodes[i] = chunk->packets[i].node;
        bytes[nodes[i] - first] &= HELD_MASK;
    }
    network_step(simulation->network, port, nodes, count, nodes);
    for (size_t i = 0; i < count; i++)
        chunk->packets[i].node = nodes[i];
}

/* A message is a series of runs: a header in the shape of a packet, with the slot as its id and
 * the run's length as its hops, and then the packets. Packets for one rank mostly come together. */
static void post(struct simulation *simulation, slot_id slot, const struct packet *packets,
                 size_t count) {
    for (size_t first = 0, end = 0; first < count; first = end) {
        const int peer = partition_owner(&simulation->partition, packets[first].node);
        const struct block theirs = partition_block(&simulation->partition, peer);
        while (end < count && block_holds(theirs, packets[end].node))
            end++;
        struct mailbox *box = mailbox_of(&simulation->exchange.outgoing, peer);
        if (!list_reserve(&box->bytes, (end - first + 1) * sizeof *packets, simulation->error))
            return;
        /* In an outbox, `taken` marks the open run's header. */
        struct packet *header = (void *)(box->bytes.items + box->taken);
        if (box->bytes.count == 0 || header->id != slot) {
            box->taken = box->bytes.count;
            header = (void *)(box->bytes.items + box->taken);
            *header = (struct packet){.node = NO_NODE, .id = slot};
            box->bytes.count += sizeof *header;
        }
        header->hops += (uint32_t)(end - first);
        bytes_append(&box->bytes, packets + first, (end - first) * sizeof *packets,
                     simulation->error);
    }
}

static void post_leavers(struct simulation *simulation, struct chunk *chunk, slot_id slot) {
    const struct block block = simulation->block;
    struct packet leavers[BATCH];
    size_t leaving = 0;
    size_t staying = 0;
    for (size_t i = 0, count = chunk->count; i < count; i++) {
        const struct packet packet = chunk->packets[i];
        const bool stays = block_holds(block, packet.node);
        chunk->packets[staying] = leavers[leaving] = packet;
        staying += stays;
        leaving += !stays;
    }
    chunk->count = staying;
    post(simulation, slot, leavers, leaving);
}

static void depart(struct packet_model *self, slot_id slot) {
    struct simulation *simulation = self->model.simulation;
    const port_id port = self->plan->slots[slot].port;
    const struct port_mail *mail = &self->mail[port];
    for (size_t i = 0; i < mail->outgoing.count; i++)
        mail->outgoing.items[i]->due = true;
    for (size_t i = 0; i < mail->incoming.count; i++)
        mail->incoming.items[i]->due = true;

    struct chunk *chunks = buckets_peek(&self->buckets, slot);
    uint64_t collisions = 0;
    for (struct chunk *chunk = chunks; chunk; chunk = chunk->next) {
        lose_on_dead_links(self, chunk, port);
        collisions += take_links(self, chunk);
        simulation->tally.hops += chunk->count;
    }
    simulation->failures.counts[FAILURE_CONFLICT] += collisions;
    for (struct chunk *chunk = chunks; collisions > 0 && chunk; chunk = chunk->next)
        report_collisions(self, chunk, port);
    for (struct chunk *chunk = chunks; chunk; chunk = chunk->next) {
        if (simulation->recorder)
            record_hops(self, chunk, port);
        cross_links(self, chunk, port);
        if (mail->outgoing.count > 0)
            post_leavers(simulation, chunk, slot);
    }
    if (chunks) /* its count may have fallen */
        self->buckets.by_slot[slot].end = chunks->packets + chunks->count;
}

void packets_emit(struct model *model) {
    struct packet_model *self = (struct packet_model *)model;
    const uint32_t cycle_in_round = (model->simulation->cycle - 1) % self->period + 1;
    if (cycle_in_round == 1) {
        packets_enter_round(self, (model->simulation->cycle - 1) / self->period);
        inject(self);
    }
    self->first_slot = self->end_slot;
    while (self->end_slot < self->plan->slot_count &&
           self->plan->slots[self->end_slot].cycle == cycle_in_round)
        depart(self, self->end_slot++);
    if (cycle_in_round == 1)
        note_waiting_packets(self);
}

static void note_peaks(const struct packet_model *self, const struct packet *packets,
                       size_t count) {
    const struct simulation *simulation = self->model.simulation;
    uint32_t *peaks = simulation->recorder->peaks;
    for (size_t i = 0; i < count; i++) {
        const uint32_t place = packets[i].node - simulation->block.first;
        peaks[place] = MAX(peaks[place], occupancy_held(self->occupancy, place));
    }
}

static void arrive(struct packet_model *self, slot_id slot, struct packet *packets, size_t count) {
    const struct simulation *simulation = self->model.simulation;
    const struct occupancy occupancy = self->occupancy;
    const node_id first = simulation->block.first;
    const slot_id later_slots = self->end_slot;
    slot_id next[BATCH];
    struct packet done[BATCH];
    size_t done_count = 0;
    uint32_t peak = self->peak;
    packets_advance(self->plan, slot, packets, count, next);
    for (size_t i = 0; i < count; i++) {
        if (next[i] == NO_SLOT) {
            done[done_count++] = packets[i];
        } else if (UNLIKELY(next[i] < later_slots)) {
            packets_lose(self, packets[i], FAILURE_DOUBLE_HOP, simulation->cycle, packets[i].node,
                         self->plan->slots[next[i]].port);
        } else {
            const uint32_t held = occupancy_enter(occupancy, packets[i].node - first);
            peak = MAX(peak, held);
            buckets_add(&self->buckets, next[i], packets[i]);
        }
    }
    self->peak = peak;
    if (simulation->recorder)
        note_peaks(self, packets, count);
    packets_deliver(self, done, done_count, self->plan->slots[slot].port);
}

void packets_interior(struct model *model) {
    struct packet_model *self = (struct packet_model *)model;
    for (slot_id slot = self->first_slot; slot < self->end_slot; slot++)
        for (struct chunk *chunk = buckets_take(&self->buckets, slot); chunk;
             chunk = buckets_recycle(&self->buckets, chunk))
            arrive(self, slot, chunk->packets, chunk->count);
}

void packets_absorb(struct model *model) {
    struct packet_model *self = (struct packet_model *)model;
    const struct mailboxes *incoming = &model->simulation->exchange.incoming;
    for (size_t box = 0; box < incoming->list.count && error_free(model->simulation->error);
         box++) {
        const byte_list *bytes = &incoming->list.items[box].bytes;
        struct packet *packets = (void *)bytes->items;
        for (size_t at = 0; at < bytes->count / sizeof *packets;) {
            const struct packet header = packets[at++];
            for (size_t done = 0; done < header.hops; done += BATCH)
                arrive(self, header.id, packets + at + done, MIN(BATCH, header.hops - done));
            at += header.hops;
        }
    }
}
