/* The hop of one slot's packets, in two passes while they are in the cache: all take their links,
 * and then each frees its link and arrives. */
#include "engine/packets/state.h"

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
    const size_t count = chunk->count;
    uint32_t places[BATCH];
    for (size_t i = 0; i < count; i++) {
        places[i] = chunk->packets[i].node - first;
        __builtin_prefetch(occupancy.bytes + places[i], 1);
    }
    chunk_prefetch(chunk->next);
    uint64_t collisions = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t place = places[i];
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

/* Keeps the packets that stay on this rank, and their `nodes`, and posts the others. */
ALWAYS_INLINE void post_leavers(struct simulation *simulation, slot_id slot, struct chunk *chunk,
                                node_id *nodes) {
    const struct block block = simulation->block;
    const size_t count = chunk->count;
    uint32_t outside = 0;
    for (size_t i = 0; i < count; i++)
        outside += !block_holds(block, nodes[i]);
    if (outside == 0)
        return;
    struct packet leavers[BATCH];
    size_t leaving = 0;
    for (size_t i = 0; i < count; i++) {
        const node_id node = nodes[i];
        chunk->packets[i - leaving] = leavers[leaving] = chunk->packets[i];
        nodes[i - leaving] = leavers[leaving].node = node;
        leaving += !block_holds(block, node);
    }
    chunk->count = count - leaving;
    post(simulation, slot, leavers, leaving);
}

/* Other packets may yet leave these nodes in this cycle, so their peaks wait until it ends. */
static void note_rising(struct packet_model *self, const node_id *nodes, size_t count) {
    const struct simulation *simulation = self->model.simulation;
    const uint32_t *peaks = simulation->recorder ? simulation->recorder->peaks : NULL;
    if (!list_reserve(&self->rising, count, simulation->error))
        return;
    size_t rising = self->rising.count;
    for (size_t i = 0; i < count; i++) {
        const uint32_t place = nodes[i] - simulation->block.first;
        self->rising.items[rising] = place;
        rising += occupancy_held(self->occupancy, place) > (peaks ? peaks[place] : self->peak);
    }
    self->rising.count = rising;
}

/* The packets have hopped in `slot`, to `nodes`. */
static void arrive(struct packet_model *self, slot_id slot, const struct packet *packets,
                   const node_id *nodes, size_t count) {
    const struct simulation *simulation = self->model.simulation;
    const struct occupancy occupancy = self->occupancy;
    const node_id first = simulation->block.first;
    plan_cursor cursors[BATCH];
    slot_id next[BATCH];
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(occupancy.bytes + (nodes[i] - first), 1);
        cursors[i] = packets[i].cursor;
    }
    self->plan->kind->advance(self->plan, slot, cursors, count, next);

    const slot_id later_slots = self->end_slot;
    struct bucket *by_slot = self->buckets.by_slot;
    struct packet done[BATCH];
    size_t done_count = 0;
    uint32_t most = 0;
    for (size_t i = 0; i < count; i++) {
        const struct packet packet = {nodes[i], packets[i].id, cursors[i], packets[i].hops + 1};
        if (next[i] == NO_SLOT) {
            done[done_count++] = packet;
        } else if (UNLIKELY(next[i] < later_slots)) {
            packets_lose(self, packet, FAILURE_DOUBLE_HOP, simulation->cycle, packet.node,
                         self->plan->slots[next[i]].port);
        } else {
            const uint32_t held = occupancy_enter(occupancy, packet.node - first);
            most = MAX(most, held);
            bucket_add(&self->buckets, &by_slot[next[i]], packet);
        }
    }
    if (most > self->peak || simulation->recorder)
        note_rising(self, nodes, count);
    packets_deliver(self, done, done_count, self->plan->slots[slot].port);
}

VECTORISED static void cross_links(struct packet_model *self, slot_id slot, struct chunk *chunk) {
    struct simulation *simulation = self->model.simulation;
    const port_id port = self->plan->slots[slot].port;
    const node_id first = simulation->block.first;
    const size_t count = chunk->count;
    uint8_t *bytes = self->occupancy.bytes;
    node_id nodes[BATCH];
    for (size_t i = 0; i < count; i++) {
        nodes[i] = chunk->packets[i].node;
        __builtin_prefetch(bytes + (nodes[i] - first), 1);
    }
    chunk_prefetch(chunk->next);
    for (size_t i = 0; i < count; i++)
        bytes[nodes[i] - first] &= HELD_MASK;
    network_step(simulation->network, port, nodes, count, nodes);
    if (self->mail[port].outgoing.count > 0)
        post_leavers(simulation, slot, chunk, nodes);
    arrive(self, slot, chunk->packets, nodes, chunk->count);
}

void packets_hop(struct packet_model *self, slot_id slot) {
    struct simulation *simulation = self->model.simulation;
    const port_id port = self->plan->slots[slot].port;
    struct chunk *chunks = buckets_take(&self->buckets, slot);
    uint64_t collisions = 0;
    for (struct chunk *chunk = chunks; chunk; chunk = chunk->next) {
        lose_on_dead_links(self, chunk, port);
        collisions += take_links(self, chunk);
        simulation->tally.hops += chunk->count;
        if (simulation->recorder)
            record_hops(self, chunk, port);
    }
    simulation->failures.counts[FAILURE_CONFLICT] += collisions;
    for (struct chunk *chunk = chunks; collisions > 0 && chunk; chunk = chunk->next)
        report_collisions(self, chunk, port);
    for (struct chunk *chunk = chunks; chunk; chunk = buckets_recycle(&self->buckets, chunk))
        cross_links(self, slot, chunk);
}

void packets_receive(struct packet_model *self, const byte_list *message) {
    const struct packet *packets = (const void *)message->items;
    for (size_t at = 0; at < message->count / sizeof *packets;) {
        const struct packet header = packets[at++];
        for (const size_t end = at + header.hops; at < end; at += MIN(BATCH, end - at)) {
            node_id nodes[BATCH];
            const size_t count = MIN(BATCH, end - at);
            for (size_t i = 0; i < count; i++)
                nodes[i] = packets[at + i].node;
            arrive(self, header.id, packets + at, nodes, count);
        }
    }
}
