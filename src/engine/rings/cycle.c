/* One cycle of the slotted rings. A node sees its rings in the order of their ports, and nothing
 * that it does touches another node, so the order of the nodes does not matter. */
#include "engine/rings/state.h"
#include "engine/vector.h"

/* `words` is passed as a constant, so that the usual packet of one word pays for no more. */

ALWAYS_INLINE struct queue *queue_at(const struct ring_model *self, uint32_t place, uint32_t ring) {
    return &self->queues[(size_t)place * self->rings + ring];
}

static bool grow_pool(struct ring_model *self) {
    struct error *error = self->model.simulation->error;
    const size_t cell = self->pool.count / (self->words + 1);
    if (cell == NO_NODE)
        return refuse(error, "one rank's queues hold over 2^32 packets; lower --queue-depth");
    if (!list_reserve(&self->pool, self->words + 1, error))
        return false;
    self->pool.items[self->pool.count] = NO_NODE;
    self->pool.count += self->words + 1;
    self->spare = (uint32_t)cell;
    return true;
}

/* Returns the queue's length. Without memory, it claims that the queue is full. */
ALWAYS_INLINE uint32_t enqueue(struct ring_model *self, uint32_t place, uint32_t ring,
                               const uint32_t *packet, size_t words) {
    if (UNLIKELY(self->spare == NO_NODE) && !grow_pool(self))
        return UINT32_MAX;
    struct queue *queue = queue_at(self, place, ring);
    const uint32_t fresh = self->spare;
    uint32_t *cell = self->pool.items + fresh * (words + 1);
    self->spare = cell[0];
    for (size_t word = 0; word < words; word++)
        cell[word + 1] = packet[word];
    *(queue->length ? self->pool.items + queue->tail * (words + 1) : &queue->head) = fresh;
    queue->tail = fresh;
    waiting_on(self, ring)[place / GROUP] |= 1U << place % GROUP;
    self->counts[ring].queued++;
    if (self->held)
        self->held[place]++;
    return ++queue->length;
}

void rings_enqueue(struct ring_model *self, uint32_t place, uint32_t ring, const uint32_t *packet) {
    enqueue(self, place, ring, packet, self->words);
}

ALWAYS_INLINE uint32_t make_packet(struct ring_model *self, uint32_t place, size_t words) {
    const struct simulation *simulation = self->model.simulation;
    const node_id nodes = simulation->network->nodes;
    const node_id node = simulation->block.first + place;
    const uint32_t serial = self->made[place]++;
    port_id ring = 0;
    const uint32_t beyond = node + sampler_draw(&self->samplers[self->kind_of[place]],
                                                hash_pair(self->draw_key, node, serial), &ring);
    const uint32_t packet[PACKET_WORDS] = {beyond >= nodes ? beyond - nodes : beyond, node, serial};
    self->packets_made++;
    return enqueue(self, place, ring, packet, words);
}

/* The packet that stalls the generator waits as one too many in its queue. */
ALWAYS_INLINE void generate(struct ring_model *self, uint32_t place, size_t words) {
    while (make_packet(self, place, words) <= self->setup.depth)
        continue;
}

ALWAYS_INLINE void board(struct ring_model *self, uint32_t place, uint32_t ring, size_t words,
                         bool switched) {
    struct queue *queue = queue_at(self, place, ring);
    const uint32_t first = queue->head;
    uint32_t *cell = self->pool.items + first * (words + 1);
    for (uint32_t word = 0; word < words; word++)
        slots_of(self, ring, word)[place] =
            cell[word + 1] - (word == HOPS ? self->model.simulation->cycle : 0);
    queue->head = cell[0];
    cell[0] = self->spare;
    self->spare = first;
    const uint32_t length = --queue->length;
    waiting_on(self, ring)[place / GROUP] &= ~((uint32_t)(length == 0) << place % GROUP);
    self->counts[ring].boarded++;
    if (self->held)
        self->held[place]--;
    if (!switched && length == self->setup.depth)
        generate(self, place, words);
}

/* `last_hop` is the cycle in which the packet came here. */
ALWAYS_INLINE void take_off(struct ring_model *self, uint32_t place, uint32_t ring,
                            uint32_t last_hop, uint32_t *packet, size_t words) {
    for (uint32_t word = 0; word < words; word++)
        packet[word] = slots_of(self, ring, word)[place] + (word == HOPS ? last_hop : 0);
    slots_of(self, ring, DESTINATION)[place] = EMPTY;
    self->counts[ring].left++;
}

static void note_ending(struct ring_model *self, node_id node, const uint32_t *packet,
                        int32_t delivered) {
    const struct simulation *simulation = self->model.simulation;
    const struct ending ending = {node, {packet[0], packet[1], packet[2], packet[3]}, delivered};
    if (simulation->recorder && simulation->recorder->detail >= DETAIL_PACKETS)
        list_push(&self->endings, ending, simulation->error);
}

static uint32_t next_ring(const struct ring_model *self, node_id node, uint32_t ring,
                          node_id destination) {
    const struct simulation *simulation = self->model.simulation;
    const uint32_t route =
        destination - node + (destination < node ? simulation->network->nodes : 0);
    if (self->only_ring[route] != NO_PORT)
        return self->only_ring[route];
    const double *shares = self->setup.shares + (size_t)route * self->rings;
    const uint64_t random =
        hash_pair(self->turn_key, (uint64_t)node << 32 | ring, simulation->cycle);
    double left = (double)(random >> 11) * 0x1p-53;
    uint32_t chosen = 0;
    for (uint32_t next = 0; next < self->rings && left >= 0; next++) {
        chosen = shares[next] > 0 ? next : chosen;
        left -= shares[next];
    }
    return chosen;
}

ALWAYS_INLINE void unload(struct ring_model *self, uint32_t place, uint32_t ring, size_t words,
                          bool switched) {
    struct simulation *simulation = self->model.simulation;
    const node_id node = simulation->block.first + place;
    uint32_t packet[PACKET_WORDS] = {0};
    take_off(self, place, ring, simulation->cycle, packet, words);
    if (switched && packet[DESTINATION] != node) {
        enqueue(self, place, next_ring(self, node, ring, packet[DESTINATION]), packet, words);
        return;
    }
    const uint64_t hash =
        hash_pair(self->digest_key, (uint64_t)node << 32 | ring, simulation->cycle);
    simulation->tally.delivered++;
    simulation->tally.digest[0] += hash;
    simulation->tally.digest[1] += hash >> 32;
    if (words > 1)
        note_ending(self, node, packet, (int32_t)simulation->cycle);
    if (switched)
        make_packet(self, place, words);
}

/* A bit for each slot of a group that its node must empty, or can fill. */
ALWAYS_INLINE uint32_t find_work(const uint32_t *slots, node_id first_node, uint32_t waiting,
                                 bool switched) {
    const vector places = {0, 1, 2, 3, 4, 5, 6, 7};
    const vector bits = {1, 2, 4, 8, 16, 32, 64, 128};
    vector work = {0};
#pragma GCC unroll 4
    for (uint32_t i = 0; i < GROUP; i += WIDTH) {
        const vector destinations = VECTOR_FROM(slots + i);
        const vector empty = (vector)(destinations == EMPTY);
        const vector arrived =
            switched ? ~empty : (vector)(destinations == places + i + first_node);
        work |= (arrived | (empty & waiting)) & (bits << i);
    }
    work |= VECTOR_PERMUTE(work, places ^ 4);
    work |= VECTOR_PERMUTE(work, places ^ 2);
    work |= VECTOR_PERMUTE(work, places ^ 1);
    return work[0];
}

/* Slots are first only listed, so that their queues can be on their way from memory together. */
ALWAYS_INLINE void serve(struct ring_model *self, uint32_t ring, size_t words, bool switched) {
    const struct block block = self->model.simulation->block;
    const uint32_t *slots = slots_of(self, ring, DESTINATION);
    const uint32_t *waiting = waiting_on(self, ring);
    for (uint32_t first = 0; first < block.count;) {
        uint32_t places[BATCH + GROUP];
        size_t count = 0;
        for (; first < block.count && count < BATCH; first += GROUP)
            for (uint32_t work = find_work(slots + first, block.first + first,
                                           waiting[first / GROUP], switched);
                 UNLIKELY(work); work &= work - 1)
                places[count++] = first + (uint32_t)__builtin_ctz(work);
        for (size_t i = 0; i < count; i++)
            __builtin_prefetch(self->pool.items +
                               queue_at(self, places[i], ring)->head * (words + 1));
        for (size_t i = 0; i < count; i++) {
            if (slots[places[i]] != EMPTY)
                unload(self, places[i], ring, words, switched);
            if (queue_at(self, places[i], ring)->length > 0)
                board(self, places[i], ring, words, switched);
        }
    }
}

VECTORISED static void serve_ring(struct ring_model *self, uint32_t ring) {
    if (self->words > 1)
        serve(self, ring, PACKET_WORDS, self->setup.switched);
    else if (self->setup.switched)
        serve(self, ring, 1, true);
    else
        serve(self, ring, 1, false);
}

void rings_fill(struct ring_model *self) {
    const struct simulation *simulation = self->model.simulation;
    const uint64_t population = (uint64_t)self->setup.depth * self->rings;
    for (uint32_t place = 0; place < simulation->block.count; place++) {
        if (!self->setup.switched)
            generate(self, place, self->words);
        for (uint64_t i = 0; self->setup.switched && i < population; i++)
            make_packet(self, place, self->words);
        if (!error_free(simulation->error))
            return;
    }
    for (uint32_t ring = 0; ring < self->rings; ring++)
        serve_ring(self, ring);
}

static void lose(struct ring_model *self, uint32_t place, port_id ring) {
    struct simulation *simulation = self->model.simulation;
    const node_id node = simulation->block.first + place;
    uint32_t packet[PACKET_WORDS];
    take_off(self, place, ring, simulation->cycle - 1, packet, PACKET_WORDS);
    simulation->failures.counts[FAILURE_DEAD_LINK]++;
    failure_place(&simulation->failures, FAILURE_DEAD_LINK, simulation->cycle, node, ring,
                  packet_id(self, packet[SOURCE], packet[SERIAL]));
    note_ending(self, node, packet, -1);
    if (self->setup.switched)
        make_packet(self, place, PACKET_WORDS);
}

void rings_emit(struct model *model) {
    struct ring_model *self = (struct ring_model *)model;
    struct simulation *simulation = model->simulation;
    for (port_id ring = 0; ring < self->rings; ring++) {
        const struct port_faults *faults = faults_on_port(&simulation->faults, ring);
        for (size_t i = 0; faults && i < faults->dead_count; i++)
            if (slots_of(self, ring, DESTINATION)[fault_place(faults->links.items[i])] != EMPTY)
                lose(self, fault_place(faults->links.items[i]), ring);
        struct ring_counts *counts = &self->counts[ring];
        counts->hops += counts->boarded - counts->left;
        simulation->tally.hops += counts->boarded - counts->left;
        if (simulation->recorder)
            rings_record_hops(self, ring);
        for (uint32_t word = 0; word < self->words; word++)
            mover_send(&self->mover, ring, slots_of(self, ring, word));
    }
}

/* Messages are short, and a ring is best served while its move has left it in the cache. */
void rings_interior(struct model *model) {
    (void)model;
}

void rings_absorb(struct model *model) {
    struct ring_model *self = (struct ring_model *)model;
    for (port_id ring = 0; ring < self->rings; ring++) {
        for (uint32_t word = 0; word < self->words; word++) {
            mover_shift(&self->mover, ring, slots_of(self, ring, word));
            mover_receive(&self->mover, ring, slots_of(self, ring, word));
        }
        serve_ring(self, ring);
    }
    if (model->simulation->recorder)
        rings_record_cycle(self);
}
