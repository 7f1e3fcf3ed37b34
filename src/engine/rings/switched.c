/* Nodes that empty every slot, and queue its packet for the ring of its next hop. A node makes a
 * packet whenever one ends at it.
 *
 * A queue sends a packet in every cycle, so each is filed under the cycle in which it will board.
 * Nodes are served a block at a time, which stays in the cache meanwhile. Each block has a timing
 * wheel of buckets, and a queue is only a number. */
#include "core/buckets.h"
#include "engine/rings/state.h"

/* The first field of a filed packet is its ticket: the laps of the wheel that it must still wait,
 * its ring, and its node's place in the block. The last two are its `queue`. */
struct wheels {
    unsigned block_bits, queue_bits, cycle_bits;
    size_t blocks;
    uint32_t now;      /* how often the nodes have been served */
    uint32_t *free_at; /* by block, then queue: when a further packet could board */
    struct buckets buckets;
    takt_port *only_ring; /* by offset: of its next hop; TAKT_NO_PORT where it has a choice */
};

static size_t population(const struct ring_model *self, uint32_t nodes) {
    return (size_t)nodes * self->rings * self->setup.depth;
}

/* Few packets go round more than once, and no queue is too long for a ticket. */
static struct wheels laid_out(const struct ring_model *self, uint32_t local_nodes) {
    enum { CACHED_QUEUES = 1 << 15 };
    const takt_node nodes = self->model.simulation->network->nodes;
    const uint32_t cached = MIN(CACHED_QUEUES / MAX(self->rings, 1U), MOST_GROUPS * GROUP);
    const unsigned block_bits = bits_for(MIN(MAX(cached, BATCH), MAX(nodes, GROUP)));
    const unsigned queue_bits = block_bits + bits_for(self->rings);
    const uint64_t longest = MIN(population(self, nodes), UINT32_MAX);
    const uint64_t cycles = MAX(4 * self->setup.depth, (longest >> (32 - queue_bits)) + 1);
    return (struct wheels){.block_bits = block_bits,
                           .queue_bits = queue_bits,
                           .cycle_bits = bits_for(cycles),
                           .blocks = ceil_div(local_nodes, 1U << block_bits)};
}

static size_t block_queues(const struct ring_model *self, const struct wheels *wheels) {
    return (size_t)self->rings << wheels->block_bits;
}

static uint32_t block_nodes(const struct ring_model *self, uint32_t first) {
    const struct wheels *wheels = self->queues;
    return MIN(1U << wheels->block_bits, self->model.simulation->range.count - first);
}

static struct bucket_shape bucket_shape(const struct ring_model *self, const struct wheels *wheels,
                                        uint32_t local_nodes) {
    return (struct bucket_shape){wheels->blocks << wheels->cycle_bits, self->words + 1,
                                 .items = population(self, local_nodes)};
}

static double memory(const struct ring_model *self, uint32_t local_nodes) {
    const struct wheels wheels = laid_out(self, local_nodes);
    return buckets_memory(bucket_shape(self, &wheels, local_nodes)) +
           (double)(wheels.blocks * block_queues(self, &wheels) * sizeof *wheels.free_at);
}

static bool create(struct ring_model *self) {
    const struct simulation *simulation = self->model.simulation;
    const size_t nodes = simulation->network->nodes;
    takt_error *error = simulation->error;
    struct wheels *wheels = self->queues = allocate(1, sizeof *wheels, error);
    if (!wheels)
        return false;
    *wheels = laid_out(self, simulation->range.count);
    const size_t blocks = wheels->blocks;
    if (MAX(population(self, simulation->range.count), blocks << wheels->cycle_bits) > UINT32_MAX)
        return refuse(error,
                      "one rank's queues hold over 2^32 packets; choose a smaller queue depth");
    wheels->free_at =
        allocate_huge(blocks * block_queues(self, wheels) * sizeof *wheels->free_at, error);
    wheels->only_ring = allocate(nodes, sizeof *wheels->only_ring, error);
    for (size_t offset = 0; wheels->only_ring && offset < nodes; offset++) {
        wheels->only_ring[offset] = TAKT_NO_PORT;
        for (takt_port ring = 0; ring < self->rings; ring++)
            if (self->setup.shares[offset * self->rings + ring] == 1)
                wheels->only_ring[offset] = ring;
    }
    return buckets_init(&wheels->buckets, bucket_shape(self, wheels, simulation->range.count),
                        error);
}

static void release(struct ring_model *self) {
    struct wheels *wheels = self->queues;
    buckets_free(&wheels->buckets);
    free(wheels->free_at);
    free(wheels->only_ring);
    free(wheels);
}

ALWAYS_INLINE uint32_t bucket_of(unsigned cycle_bits, uint32_t block, uint32_t cycle) {
    return block << cycle_bits | (cycle & ((1U << cycle_bits) - 1));
}

/* A node sees its rings in the order of their ports, so those before `open_ring` have sent their
 * packet of this cycle. */
VECTORISED static void enqueue(struct ring_model *self, const struct local_batch *locals,
                               const struct packet_batch *batch, takt_port open_ring) {
    struct wheels *wheels = self->queues;
    const size_t count = locals->count;
    const unsigned block_bits = wheels->block_bits;
    const unsigned queue_bits = wheels->queue_bits;
    const unsigned cycle_bits = wheels->cycle_bits;
    const uint32_t block = locals->items[0] >> block_bits;
    const uint32_t now = wheels->now;
    uint32_t *free_at = wheels->free_at + block * block_queues(self, wheels);
    uint32_t tickets[BATCH];
    uint32_t cycles[BATCH];
    for (size_t i = 0; i < count; i++) {
        tickets[i] = ((batch->rings[i] - block) << block_bits) + locals->items[i];
        cycles[i] = now + (batch->rings[i] < open_ring);
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        cycles[i] = MAX(cycles[i], free_at[tickets[i]]);
        free_at[tickets[i]] = cycles[i] + 1;
    }
    for (size_t i = 0; i < count; i++) {
        tickets[i] |= (cycles[i] - now) >> cycle_bits << queue_bits;
        cycles[i] = bucket_of(cycle_bits, block, cycles[i]);
    }
    const uint32_t *const fields[] = {tickets, batch->words[DESTINATION], batch->words[SOURCE],
                                      batch->words[SERIAL], batch->words[HOPS]};
    buckets_insert(&wheels->buckets, fields, count, cycles);
}

static void make_packets(struct ring_model *self, const struct local_batch *locals,
                         takt_port open_ring) {
    struct packet_batch made;
    rings_draw(self, locals, &made);
    for (size_t i = 0; self->words > 1 && i < locals->count; i++) {
        made.words[SOURCE][i] = self->model.simulation->range.first + locals->items[i];
        made.words[HOPS][i] = 0;
    }
    enqueue(self, locals, &made, open_ring);
}

static void fill(struct ring_model *self, struct local_batch *locals) {
    for (size_t i = 0; i < population(self, 1); i++)
        make_packets(self, locals, 0);
}

static void replace(struct ring_model *self, const struct local_batch *locals) {
    struct local_batch one;
    one.count = 1; /* since they may be of several blocks */
    for (size_t i = 0; i < locals->count; i++) {
        one.items[0] = locals->items[i];
        make_packets(self, &one, 0);
    }
}

static takt_port draw_ring(const struct ring_model *self, takt_node node, takt_port ring,
                           uint32_t offset) {
    const double *shares = self->setup.shares + (size_t)offset * self->rings;
    const uint64_t random =
        hash_pair(self->turn_key, (uint64_t)node << 32 | ring, self->model.simulation->cycle);
    double left = (double)(random >> 11) * 0x1p-53;
    takt_port chosen = 0;
    for (takt_port next = 0; next < self->rings && left >= 0; next++) {
        chosen = shares[next] > 0 ? next : chosen;
        left -= shares[next];
    }
    return chosen;
}

static void change_rings(struct ring_model *self, const struct local_batch *locals,
                         takt_port ring) {
    const struct simulation *simulation = self->model.simulation;
    const takt_node nodes = simulation->network->nodes;
    const takt_node first = simulation->range.first;
    const takt_port *only_ring = ((const struct wheels *)self->queues)->only_ring;
    const uint32_t *destinations = slots_of(self, ring, DESTINATION);
    const size_t count = locals->count;
    struct packet_batch batch;
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        const takt_node node = first + locals->items[i];
        const uint32_t ahead =
            (batch.words[DESTINATION][i] = destinations[locals->items[i]]) - node;
        const uint32_t offset = MIN(ahead, ahead + nodes);
        batch.rings[i] = only_ring[offset];
        if (UNLIKELY(batch.rings[i] == TAKT_NO_PORT))
            batch.rings[i] = draw_ring(self, node, ring, offset);
    }
    for (uint32_t word = DESTINATION + 1; word < self->words; word++) {
        const uint32_t *slots = slots_of(self, ring, word);
        const uint32_t then = word == HOPS ? simulation->cycle : 0;
        for (size_t i = 0; i < count; i++)
            batch.words[word][i] = slots[locals->items[i]] + then;
    }
    self->counts[ring].left += count;
    rings_count_held(self, locals, 1);
    enqueue(self, locals, &batch, ring);
}

/* Files the packets again that have laps to wait, and takes them out of the chunk. */
static void send_round_again(struct wheels *wheels, struct chunk *chunk, uint32_t bucket) {
    struct buckets *buckets = &wheels->buckets;
    for (size_t i = chunk->count; i-- > 0;) {
        if (chunk->fields[i] >> wheels->queue_bits == 0)
            continue;
        const uint32_t *fields[MOST_FIELDS];
        for (size_t field = 0; field < buckets->fields; field++)
            fields[field] = chunk_field(buckets, chunk, field) + i;
        chunk->fields[i] -= 1U << wheels->queue_bits;
        buckets_insert(buckets, fields, 1, &bucket);
        chunk->count--;
        for (size_t field = 0; field < buckets->fields; field++)
            chunk_field(buckets, chunk, field)[i] =
                chunk_field(buckets, chunk, field)[chunk->count];
    }
}

ALWAYS_INLINE void board(struct ring_model *self, struct chunk *chunk, uint32_t first) {
    const struct wheels *wheels = self->queues;
    const struct buckets *buckets = &wheels->buckets;
    const size_t count = chunk->count;
    const uint32_t mask = (1U << wheels->block_bits) - 1;
    size_t places[BATCH];
    for (size_t i = 0; i < count; i++)
        places[i] = (uint64_t)(chunk->fields[i] >> wheels->block_bits) * (uint32_t)self->stride +
                    (chunk->fields[i] & mask);
    for (uint32_t word = 0; word < self->words; word++) {
        uint32_t *slots = slots_of(self, 0, word) + first;
        const uint32_t *words = chunk_field(buckets, chunk, word + 1);
        const uint32_t now = word == HOPS ? self->model.simulation->cycle : 0;
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            slots[places[i]] = words[i] - now;
    }
    for (size_t i = 0; self->held && i < count; i++)
        self->held[first + (chunk->fields[i] & mask)]--;
}

VECTORISED static void board_block(struct ring_model *self, uint32_t first) {
    struct wheels *wheels = self->queues;
    struct buckets *buckets = &wheels->buckets;
    const uint32_t block = first >> wheels->block_bits;
    const uint32_t bucket = bucket_of(wheels->cycle_bits, block, wheels->now);
    for (struct chunk *chunk = buckets_take(buckets, bucket); chunk;
         chunk = buckets_recycle(buckets, chunk)) {
        span_prefetch(chunk_coming(buckets, chunk, 0, buckets->fields));
        uint32_t any = 0;
        for (size_t i = 0; i < chunk->count; i++)
            any |= chunk->fields[i];
        if (any >> wheels->queue_bits)
            send_round_again(wheels, chunk, bucket);
        board(self, chunk, first);
    }
    for (takt_port ring = 0; ring < self->rings; ring++) {
        const uint32_t *slots = slots_of(self, ring, DESTINATION) + first;
        uint32_t full = 0;
        for (size_t i = 0, count = block_nodes(self, first); i < count; i++)
            full += slots[i] != EMPTY;
        self->counts[ring].boarded += full;
    }
}

static void serve_block(struct ring_model *self, uint32_t first) {
    const struct ring_kernels *kernels = &self->kernels;
    const size_t groups = ceil_div(block_nodes(self, first), GROUP);
    for (takt_port ring = 0; ring < self->rings; ring++) {
        uint32_t *slots = slots_of(self, ring, DESTINATION) + first;
        uint64_t bits[MOST_GROUPS];
        uint64_t vacant[MOST_GROUPS];
        const struct bit_span block = {bits, bits + groups, first};
        struct local_batch locals;
        kernels->unload(slots, self->model.simulation->range.first + first, groups, bits, vacant);
        for (struct bit_span span = block; kernels->list(&span, &locals);) {
            rings_deliver(self, &locals, ring);
            make_packets(self, &locals, ring);
        }
        for (size_t i = 0; i < groups; i++)
            bits[i] = ~vacant[i];
        for (struct bit_span span = block; kernels->list(&span, &locals);)
            change_rings(self, &locals, ring);
        memset(slots, 0xFF, groups * GROUP * sizeof *slots);
    }
    board_block(self, first);
}

static void serve_all(struct ring_model *self) {
    struct wheels *wheels = self->queues;
    for (uint32_t first = 0; first < self->model.simulation->range.count;
         first += 1U << wheels->block_bits)
        serve_block(self, first);
    wheels->now++;
}

VECTORISED static void measure(const struct ring_model *self, struct ring_totals *rings) {
    const struct wheels *wheels = self->queues;
    const uint32_t *free_at = wheels->free_at;
    for (size_t block = 0; block < wheels->blocks; block++)
        for (takt_port ring = 0; ring < self->rings; ring++) {
            const uint32_t now = wheels->now;
            uint64_t sum = 0;
            uint32_t latest = now;
            for (size_t i = 0; i < 1U << wheels->block_bits; i++) {
                sum += MAX(free_at[i], now) - now;
                latest = MAX(latest, free_at[i]);
            }
            ring_totals_add_queues(&rings[ring], sum, latest - now);
            free_at += 1U << wheels->block_bits;
        }
}

static void list_chunk(const struct ring_model *self, struct chunk *chunk, uint32_t block,
                       uint32_t wait, byte_list *records) {
    const struct simulation *simulation = self->model.simulation;
    const struct wheels *wheels = self->queues;
    for (size_t i = 0; i < chunk->count; i++) {
        const uint32_t laps = chunk->fields[i] >> wheels->queue_bits;
        const uint32_t queue = chunk->fields[i] - (laps << wheels->queue_bits);
        const uint32_t ring = queue >> wheels->block_bits;
        struct queued_packet packet = {.node = simulation->range.first +
                                               ((block - ring) << wheels->block_bits) + queue,
                                       .ring = ring,
                                       .position = (laps << wheels->cycle_bits) + wait};
        for (uint32_t word = 0; word < self->words; word++)
            packet.words[word] = chunk_field(&wheels->buckets, chunk, word + 1)[i];
        bytes_append(records, &packet, queued_bytes(self), simulation->error);
    }
}

static void list(const struct ring_model *self, byte_list *records) {
    const struct wheels *wheels = self->queues;
    for (uint32_t block = 0; block < wheels->blocks; block++)
        for (uint32_t wait = 0; wait < 1U << wheels->cycle_bits; wait++) {
            const uint32_t bucket = bucket_of(wheels->cycle_bits, block, wheels->now + wait);
            for (struct chunk *chunk = buckets_peek(&wheels->buckets, bucket); chunk;
                 chunk = chunk->next)
                list_chunk(self, chunk, block, wait, records);
        }
}

static bool restore(struct ring_model *self, const struct queued_packet *packet) {
    struct local_batch locals;
    struct packet_batch batch;
    locals.count = 1;
    locals.items[0] = packet->node - self->model.simulation->range.first;
    batch.rings[0] = packet->ring;
    for (uint32_t word = 0; word < self->words; word++)
        batch.words[word][0] = packet->words[word];
    enqueue(self, &locals, &batch, 0);
    return true;
}

const struct node_ops switched_nodes = {.memory = memory,
                                        .create = create,
                                        .release = release,
                                        .fill = fill,
                                        .serve_all = serve_all,
                                        .replace = replace,
                                        .measure = measure,
                                        .list = list,
                                        .restore = restore};
