/* Nodes that put each packet on one ring. A node makes packets until one finds its queue full. That
 * one joins the queue all the same, and stalls the node until a packet of that queue boards. */
#include "engine/rings/state.h"

/* One ring's queues, by local node. Each is a circular buffer, which is full only if it stalls its
 * node. The buffers grow together, since many rings carry little. */
struct ring_queues {
    char *tails, *lengths;
    uint8_t *waiting; /* 0 if empty; lengths of one byte serve as these */
    char *cells;      /* by position */
    uint32_t room;
    uint32_t outgrown_at; /* `room`, or 0 once that is enough to stall a node */
    bool outgrown;
};

/* A cell has a destination and, if packets have ids, a serial number in its upper half. It is as
 * short as it can be, since most accesses miss the cache. */
static size_t cell_size(const struct ring_model *self) {
    const bool few_nodes = self->model.simulation->network->nodes <= UINT16_MAX + 1;
    return self->words > 1 ? sizeof(uint64_t) : few_nodes ? sizeof(uint16_t) : sizeof(uint32_t);
}

/* From one queue's tail or length to the next one's. Where they do not fit bytes, they are words
 * that lie in pairs. A queue that stalls its node holds one more than the depth. */
enum { WORD_PAIR = 2 * sizeof(uint32_t) };

static size_t count_step(const struct ring_model *self) {
    return self->setup.depth < UINT8_MAX ? 1 : WORD_PAIR;
}

static size_t queue_bytes(const struct ring_model *self) {
    return count_step(self) + 1;
}

ALWAYS_INLINE uint64_t number_at(const void *place, size_t size) {
    return size == sizeof(uint8_t)    ? *(const uint8_t *)place
           : size == sizeof(uint16_t) ? *(const uint16_t *)place
           : size == sizeof(uint32_t) ? *(const uint32_t *)place
                                      : *(const uint64_t *)place;
}

ALWAYS_INLINE void put_number(void *place, size_t size, uint64_t value) {
    if (size == sizeof(uint8_t))
        *(uint8_t *)place = (uint8_t)value;
    else if (size == sizeof(uint16_t))
        *(uint16_t *)place = (uint16_t)value;
    else if (size == sizeof(uint32_t))
        *(uint32_t *)place = (uint32_t)value;
    else
        *(uint64_t *)place = value;
}

ALWAYS_INLINE uint32_t count_at(const char *counts, size_t index, size_t step) {
    return (uint32_t)number_at(counts + index * step, MIN(step, sizeof(uint32_t)));
}

ALWAYS_INLINE void put_count(char *counts, size_t index, size_t step, uint32_t count) {
    put_number(counts + index * step, MIN(step, sizeof(uint32_t)), count);
}

ALWAYS_INLINE void set_length(const struct ring_queues *queues, size_t index, uint32_t length,
                              size_t step) {
    put_count(queues->lengths, index, step, length);
    if (step > 1)
        queues->waiting[index] = length > 0;
}

static size_t buffer_bytes(const struct ring_model *self, uint32_t room) {
    return cell_size(self) * room * self->model.simulation->range.count;
}

static struct ring_queues *queues_of(const struct ring_model *self, size_t ring) {
    return (struct ring_queues *)self->queues + ring;
}

ALWAYS_INLINE void *cell_at(const struct ring_queues *queues, uint32_t local, uint32_t position,
                            size_t size) {
    return queues->cells + ((size_t)local * queues->room + position) * size;
}

static uint32_t length_of(const struct ring_model *self, size_t ring, uint32_t local) {
    return count_at(queues_of(self, ring)->lengths, local, count_step(self));
}

/* The cell of the packet that is `place` from the end; 1 is the last. */
ALWAYS_INLINE void *queued_cell(const struct ring_queues *queues, uint32_t local, uint32_t place,
                                size_t size, size_t step) {
    const uint32_t position = count_at(queues->tails, local, step) - place;
    return cell_at(queues, local, MIN(position, position + queues->room), size);
}

/* A queue's usual peak grows as its ring's spare slots dwindle. */
static double memory(const struct ring_model *self, uint32_t local_nodes) {
    const double *loads = self->setup.loads;
    double busiest = 0;
    for (takt_port ring = 0; ring < self->rings; ring++)
        busiest = MAX(busiest, loads[ring]);
    double cells = 0;
    for (takt_port ring = 0; ring < self->rings; ring++)
        cells += MIN(self->setup.depth + 1, 16 / MAX(1 - loads[ring] / busiest, 1e-9));
    return ((double)queue_bytes(self) * self->rings + cells * (double)cell_size(self)) *
           local_nodes;
}

static bool grow(struct ring_model *self, struct ring_queues *queues) {
    enum { GROWTH = 4 };
    const struct simulation *simulation = self->model.simulation;
    const size_t size = cell_size(self);
    const size_t step = count_step(self);
    struct ring_queues grown = *queues;
    grown.room = MIN(GROWTH * MAX(queues->room, 1), self->setup.depth + 1);
    grown.outgrown_at = grown.room > self->setup.depth ? 0 : grown.room;
    grown.outgrown = false;
    grown.cells = allocate_pages(buffer_bytes(self, grown.room), simulation->error);
    if (!grown.cells)
        return false;
    for (uint32_t local = 0; queues->cells && local < simulation->range.count; local++) {
        const uint32_t length = count_at(queues->lengths, local, step);
        for (uint32_t i = 0; i < length; i++)
            put_number(cell_at(&grown, local, i, size), size,
                       number_at(queued_cell(queues, local, length - i, size, step), size));
        put_count(queues->tails, local, step, length);
    }
    release_pages(queues->cells, buffer_bytes(self, queues->room));
    *queues = grown;
    return true;
}

static bool create(struct ring_model *self) {
    takt_error *error = self->model.simulation->error;
    const size_t count = self->stride * self->rings;
    self->queues = allocate(self->rings, sizeof(struct ring_queues), error);
    const size_t step = count_step(self);
    char *all = self->queues ? allocate_huge(count * queue_bytes(self), error) : NULL;
    if (all)
        queues_of(self, 0)->tails = all; /* for release(), even if there is no ring */
    for (size_t ring = 0; all && ring < self->rings; ring++) {
        const size_t first = ring * self->stride;
        queues_of(self, ring)->tails = all + first * step;
        queues_of(self, ring)->lengths = all + first * step + (step > 1 ? sizeof(uint32_t) : count);
        queues_of(self, ring)->waiting = (uint8_t *)all + count * step + first;
        if (!grow(self, queues_of(self, ring)))
            return false;
    }
    return error_free(error);
}

static void release(struct ring_model *self) {
    for (takt_port ring = 0; ring < self->rings; ring++)
        release_pages(queues_of(self, ring)->cells,
                      buffer_bytes(self, queues_of(self, ring)->room));
    free(queues_of(self, 0)->tails);
    free(self->queues);
}

/* All cells are found and prefetched before any is written, so that the cache misses overlap. */
ALWAYS_INLINE void enqueue(struct ring_model *self, struct local_batch *locals,
                           const struct packet_batch *made, size_t size, size_t step) {
    struct ring_queues *by_ring = self->queues;
    const size_t count = locals->count;
    const uint32_t depth = self->setup.depth;
    const size_t stride = self->stride;
    void *cells[BATCH];
    size_t kept = 0;
    bool outgrown = false;
    const struct ring_queues all = *by_ring; /* the other rings' counts follow the first's */
    for (size_t i = 0; step > 1 && i < count; i++)
        __builtin_prefetch(all.tails + (made->rings[i] * stride + locals->items[i]) * step, 1);
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        struct ring_queues *queues = &by_ring[made->rings[i]];
        const uint32_t local = locals->items[kept] = locals->items[i];
        const size_t index = made->rings[i] * stride + local;
        const uint32_t tail = count_at(all.tails, index, step);
        const uint32_t length = count_at(all.lengths, index, step) + 1;
        __builtin_prefetch(cells[i] = cell_at(queues, local, tail, size), 1);
        put_count(all.tails, index, step, tail + 1 == queues->room ? 0 : tail + 1);
        set_length(&all, index, length, step);
        if (UNLIKELY(length == queues->outgrown_at))
            outgrown = queues->outgrown = true;
        kept += length <= depth;
    }
    locals->count = kept;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        put_number(cells[i], size,
                   (uint64_t)made->words[SERIAL][i] << 32 | made->words[DESTINATION][i]);
    for (takt_port ring = 0; outgrown && ring < self->rings; ring++)
        if (by_ring[ring].outgrown)
            grow(self, &by_ring[ring]);
}

ALWAYS_INLINE void enqueue_cells(struct ring_model *self, struct local_batch *locals,
                                 const struct packet_batch *made, size_t size) {
    if (count_step(self) == 1)
        enqueue(self, locals, made, size, 1);
    else
        enqueue(self, locals, made, size, WORD_PAIR);
}

/* Each node makes one packet, and those that it stalls leave the batch. */
static void make_one_each(struct ring_model *self, struct local_batch *makers) {
    struct packet_batch made;
    rings_draw(self, makers, &made);
    if (!error_free(self->model.simulation->error))
        makers->count = 0;
    else if (cell_size(self) == sizeof(uint16_t))
        enqueue_cells(self, makers, &made, sizeof(uint16_t));
    else if (cell_size(self) == sizeof(uint32_t))
        enqueue_cells(self, makers, &made, sizeof(uint32_t));
    else
        enqueue_cells(self, makers, &made, sizeof(uint64_t));
}

static void make_until_stalled(struct ring_model *self, struct local_batch *makers) {
    while (makers->count > 0)
        make_one_each(self, makers);
}

/* A full batch is far cheaper for each packet than one that dwindles. */
static void add_makers(struct ring_model *self, struct local_batch *makers,
                       struct local_batch *freed) {
    while (freed->count > 0) {
        if (makers->count == BATCH)
            make_one_each(self, makers);
        const size_t count = MIN(freed->count, BATCH - makers->count);
        freed->count -= count;
        memcpy(makers->items + makers->count, freed->items + freed->count,
               count * sizeof *freed->items);
        makers->count += count;
    }
}

/* Takes the first packet of each node's queue, and prefetches its cell. Lists the nodes that this
 * frees from their stall. */
ALWAYS_INLINE void dequeue(struct ring_model *self, const struct local_batch *locals,
                           takt_port ring, const void **cells, struct local_batch *freed,
                           size_t step) {
    const struct ring_queues queues = *queues_of(self, ring);
    const size_t count = locals->count;
    const size_t size = cell_size(self);
    const uint32_t depth = self->setup.depth;
    for (size_t i = 0; step > 1 && i < count; i++)
        __builtin_prefetch(queues.tails + locals->items[i] * step, 1);
    size_t freed_count = 0;
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        const uint32_t local = freed->items[freed_count] = locals->items[i];
        const uint32_t length = count_at(queues.lengths, local, step);
        __builtin_prefetch(cells[i] = queued_cell(&queues, local, length, size, step));
        set_length(&queues, local, length - 1, step);
        freed_count += length > depth;
    }
    freed->count = freed_count;
}

static void board(struct ring_model *self, const struct local_batch *locals, takt_port ring,
                  const void *const *cells) {
    const size_t count = locals->count;
    const size_t size = cell_size(self);
    uint32_t *destinations = slots_of(self, ring, DESTINATION);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        destinations[locals->items[i]] = (uint32_t)number_at(cells[i], size);
    for (size_t i = 0; self->words > 1 && i < count; i++) {
        const uint32_t local = locals->items[i];
        slots_of(self, ring, SOURCE)[local] = self->model.simulation->range.first + local;
        slots_of(self, ring, SERIAL)[local] = (uint32_t)(number_at(cells[i], size) >> 32);
        slots_of(self, ring, HOPS)[local] = -self->model.simulation->cycle;
    }
    rings_count_held(self, locals, -1);
    self->counts[ring].boarded += count;
}

static void deliver_span(struct ring_model *self, struct bit_span *arrivals, takt_port ring) {
    for (struct local_batch locals;
         arrivals->words < arrivals->end && self->kernels.list(arrivals, &locals);)
        rings_deliver(self, &locals, ring);
}

/* Packets are delivered while the cells of those that take their slots are being fetched. */
static void serve_ring(struct ring_model *self, takt_port ring, uint32_t begin, uint32_t end) {
    const struct ring_kernels *kernels = &self->kernels;
    const struct node_range range = self->model.simulation->range;
    struct local_batch makers;
    makers.count = 0;
    for (uint32_t first = begin; first < end; first += MOST_GROUPS * GROUP) {
        const size_t groups = MIN(ceil_div(end - first, GROUP), MOST_GROUPS);
        uint64_t arrived[MOST_GROUPS];
        uint64_t vacant[MOST_GROUPS];
        struct local_batch locals;
        struct local_batch freed;
        kernels->unload(slots_of(self, ring, DESTINATION) + first, range.first + first, groups,
                        arrived, vacant);
        kernels->keep_flagged(queues_of(self, ring)->waiting + first, groups, vacant);
        struct bit_span arrivals = {arrived, arrived, first};
        for (struct bit_span span = {vacant, vacant + groups, first};
             span.words < span.end && kernels->list(&span, &locals);) {
            const void *cells[BATCH];
            if (count_step(self) == 1)
                dequeue(self, &locals, ring, cells, &freed, 1);
            else
                dequeue(self, &locals, ring, cells, &freed, WORD_PAIR);
            arrivals.end = arrived + (span.words - vacant);
            deliver_span(self, &arrivals, ring);
            board(self, &locals, ring, cells);
            add_makers(self, &makers, &freed);
        }
        arrivals.end = arrived + groups;
        deliver_span(self, &arrivals, ring);
    }
    make_until_stalled(self, &makers);
}

VECTORISED static void measure(const struct ring_model *self, struct ring_totals *rings) {
    for (takt_port ring = 0; ring < self->rings; ring++) {
        uint64_t sum = 0;
        uint32_t longest = 0;
        for (uint32_t local = 0; local < self->model.simulation->range.count; local++) {
            sum += length_of(self, ring, local);
            longest = MAX(longest, length_of(self, ring, local));
        }
        ring_totals_add_queues(&rings[ring], sum, longest);
    }
}

static void list(const struct ring_model *self, byte_list *records) {
    const struct simulation *simulation = self->model.simulation;
    const size_t size = cell_size(self);
    for (takt_port ring = 0; ring < self->rings; ring++)
        for (uint32_t local = 0; local < simulation->range.count; local++)
            for (uint32_t i = 0, length = length_of(self, ring, local); i < length; i++) {
                const takt_node node = simulation->range.first + local;
                const uint64_t cell = number_at(
                    queued_cell(queues_of(self, ring), local, length - i, size, count_step(self)),
                    size);
                const struct queued_packet packet = {
                    node, ring, i, {(uint32_t)cell, node, (uint32_t)(cell >> 32), 0}};
                if (!bytes_append(records, &packet, queued_bytes(self), simulation->error))
                    return;
            }
}

/* A node goes on making packets once a full queue has room, so it must not have two. */
static bool restore(struct ring_model *self, const struct queued_packet *packet) {
    const uint32_t local = packet->node - self->model.simulation->range.first;
    const uint32_t length = length_of(self, packet->ring, local);
    for (takt_port ring = 0; length >= self->setup.depth && ring < self->rings; ring++)
        if (length_of(self, ring, local) > self->setup.depth)
            return false;
    struct local_batch one;
    struct packet_batch made;
    one.count = 1;
    one.items[0] = local;
    made.rings[0] = packet->ring;
    made.words[DESTINATION][0] = packet->words[DESTINATION];
    made.words[SERIAL][0] = self->words > 1 ? packet->words[SERIAL] : 0;
    enqueue(self, &one, &made, cell_size(self), count_step(self));
    return error_free(self->model.simulation->error);
}

const struct node_ops unswitched_nodes = {.memory = memory,
                                          .create = create,
                                          .release = release,
                                          .fill = make_until_stalled,
                                          .serve_ring = serve_ring,
                                          .measure = measure,
                                          .list = list,
                                          .restore = restore};
