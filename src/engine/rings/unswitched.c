/* Nodes that put each packet on one ring. A node makes packets until one finds its queue full. That
 * one joins the queue all the same, and stalls the node until a packet of that queue boards. */
#include "engine/rings/state.h"

/* A circular buffer, which is full only if it stalls its node. */
struct queue {
    uint32_t tail, length;
};

/* One ring's queues, by local node. Their buffers grow together, since many rings carry little. */
struct ring_queues {
    struct queue *all;
    uint8_t *waiting; /* 1 if not empty */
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

ALWAYS_INLINE uint64_t cell_get(const void *cell, size_t size) {
    return size == sizeof(uint16_t)   ? *(const uint16_t *)cell
           : size == sizeof(uint32_t) ? *(const uint32_t *)cell
                                      : *(const uint64_t *)cell;
}

ALWAYS_INLINE void cell_put(void *cell, size_t size, uint64_t value) {
    if (size == sizeof(uint16_t))
        *(uint16_t *)cell = (uint16_t)value;
    else if (size == sizeof(uint32_t))
        *(uint32_t *)cell = (uint32_t)value;
    else
        *(uint64_t *)cell = value;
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

/* The cell of the packet that has `ahead` others before it. */
ALWAYS_INLINE void *queued_cell(const struct ring_queues *queues, uint32_t local, uint32_t ahead,
                                size_t size) {
    const uint32_t position = queues->all[local].tail - queues->all[local].length + ahead;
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
    return ((sizeof(struct queue) + 1.0) * self->rings + cells * (double)cell_size(self)) *
           local_nodes;
}

static bool grow(struct ring_model *self, struct ring_queues *queues) {
    enum { GROWTH = 4 };
    const struct simulation *simulation = self->model.simulation;
    const size_t size = cell_size(self);
    struct ring_queues grown = *queues;
    grown.room = MIN(GROWTH * MAX(queues->room, 1), self->setup.depth + 1);
    grown.outgrown_at = grown.room > self->setup.depth ? 0 : grown.room;
    grown.outgrown = false;
    grown.cells = allocate_pages(buffer_bytes(self, grown.room), simulation->error);
    if (!grown.cells)
        return false;
    for (uint32_t local = 0; queues->cells && local < simulation->range.count; local++) {
        for (uint32_t i = 0; i < queues->all[local].length; i++)
            cell_put(cell_at(&grown, local, i, size), size,
                     cell_get(queued_cell(queues, local, i, size), size));
        queues->all[local].tail = queues->all[local].length;
    }
    release_pages(queues->cells, buffer_bytes(self, queues->room));
    *queues = grown;
    return true;
}

static bool create(struct ring_model *self) {
    takt_error *error = self->model.simulation->error;
    const size_t count = self->stride * self->rings;
    self->queues = allocate(self->rings, sizeof(struct ring_queues), error);
    struct queue *all = self->queues ? allocate_huge(count * (sizeof *all + 1), error) : NULL;
    if (all)
        queues_of(self, 0)->all = all; /* for release(), even if there is no ring */
    for (size_t ring = 0; all && ring < self->rings; ring++) {
        queues_of(self, ring)->all = all + ring * self->stride;
        queues_of(self, ring)->waiting = (uint8_t *)(all + count) + ring * self->stride;
        if (!grow(self, queues_of(self, ring)))
            return false;
    }
    return error_free(error);
}

static void release(struct ring_model *self) {
    for (takt_port ring = 0; ring < self->rings; ring++)
        release_pages(queues_of(self, ring)->cells,
                      buffer_bytes(self, queues_of(self, ring)->room));
    free(queues_of(self, 0)->all);
    free(self->queues);
}

/* All cells are found and prefetched before any is written, so that the cache misses overlap. */
ALWAYS_INLINE void enqueue(struct ring_model *self, struct local_batch *locals,
                           const struct packet_batch *made, size_t size) {
    struct ring_queues *by_ring = self->queues;
    const size_t count = locals->count;
    const uint32_t depth = self->setup.depth;
    const size_t stride = self->stride;
    void *cells[BATCH];
    size_t kept = 0;
    bool outgrown = false;
    struct queue *all = by_ring->all;
    uint8_t *waiting = by_ring->waiting;
    size_t places[BATCH];
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        places[i] = made->rings[i] * stride + locals->items[i];
        __builtin_prefetch(all + places[i], 1);
    }
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        const struct ring_queues *queues = &by_ring[made->rings[i]];
        const struct queue was = all[places[i]];
        __builtin_prefetch(cells[i] = cell_at(queues, locals->items[i], was.tail, size), 1);
        all[places[i]].tail = was.tail + 1 == queues->room ? 0 : was.tail + 1;
        all[places[i]].length = was.length + 1;
        waiting[places[i]] = 1;
        if (UNLIKELY(was.length + 1 == queues->outgrown_at))
            outgrown = by_ring[made->rings[i]].outgrown = true;
        locals->items[kept] = locals->items[i];
        kept += was.length < depth;
    }
    locals->count = kept;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        cell_put(cells[i], size,
                 (uint64_t)made->words[SERIAL][i] << 32 | made->words[DESTINATION][i]);
    for (takt_port ring = 0; outgrown && ring < self->rings; ring++)
        if (by_ring[ring].outgrown)
            grow(self, &by_ring[ring]);
}

/* Each node makes one packet, and those that it stalls leave the batch. */
static void make_one_each(struct ring_model *self, struct local_batch *makers) {
    struct packet_batch made;
    rings_draw(self, makers, &made);
    if (!error_free(self->model.simulation->error))
        makers->count = 0;
    else if (cell_size(self) == sizeof(uint16_t))
        enqueue(self, makers, &made, sizeof(uint16_t));
    else if (cell_size(self) == sizeof(uint32_t))
        enqueue(self, makers, &made, sizeof(uint32_t));
    else
        enqueue(self, makers, &made, sizeof(uint64_t));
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
static void dequeue(struct ring_model *self, const struct local_batch *locals, takt_port ring,
                    const void **cells, struct local_batch *freed) {
    const struct ring_queues queues = *queues_of(self, ring);
    const size_t count = locals->count;
    const size_t size = cell_size(self);
    const uint32_t depth = self->setup.depth;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&queues.all[locals->items[i]], 1);
    size_t freed_count = 0;
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        const uint32_t local = freed->items[freed_count] = locals->items[i];
        __builtin_prefetch(cells[i] = queued_cell(&queues, local, 0, size));
        const uint32_t length = --queues.all[local].length;
        queues.waiting[local] = length > 0;
        freed_count += length == depth;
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
        destinations[locals->items[i]] = (uint32_t)cell_get(cells[i], size);
    for (size_t i = 0; self->words > 1 && i < count; i++) {
        const uint32_t local = locals->items[i];
        slots_of(self, ring, SOURCE)[local] = self->model.simulation->range.first + local;
        slots_of(self, ring, SERIAL)[local] = (uint32_t)(cell_get(cells[i], size) >> 32);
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
            dequeue(self, &locals, ring, cells, &freed);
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
        const struct queue *all = queues_of(self, ring)->all;
        uint64_t sum = 0;
        uint32_t longest = 0;
        for (size_t local = 0; local < self->model.simulation->range.count; local++) {
            sum += all[local].length;
            longest = MAX(longest, all[local].length);
        }
        ring_totals_add_queues(&rings[ring], sum, longest);
    }
}

static void list(const struct ring_model *self, byte_list *records) {
    const struct simulation *simulation = self->model.simulation;
    const size_t size = cell_size(self);
    for (takt_port ring = 0; ring < self->rings; ring++)
        for (uint32_t local = 0; local < simulation->range.count; local++)
            for (uint32_t i = 0; i < queues_of(self, ring)->all[local].length; i++) {
                const takt_node node = simulation->range.first + local;
                const uint64_t cell =
                    cell_get(queued_cell(queues_of(self, ring), local, i, size), size);
                const struct queued_packet packet = {
                    node, ring, i, {(uint32_t)cell, node, (uint32_t)(cell >> 32), 0}};
                if (!bytes_append(records, &packet, queued_bytes(self), simulation->error))
                    return;
            }
}

/* A node goes on making packets once a full queue has room, so it must not have two. */
static bool restore(struct ring_model *self, const struct queued_packet *packet) {
    const uint32_t local = packet->node - self->model.simulation->range.first;
    const uint32_t length = queues_of(self, packet->ring)->all[local].length;
    for (takt_port ring = 0; length >= self->setup.depth && ring < self->rings; ring++)
        if (queues_of(self, ring)->all[local].length > self->setup.depth)
            return false;
    struct local_batch one;
    struct packet_batch made;
    one.count = 1;
    one.items[0] = local;
    made.rings[0] = packet->ring;
    made.words[DESTINATION][0] = packet->words[DESTINATION];
    made.words[SERIAL][0] = self->words > 1 ? packet->words[SERIAL] : 0;
    enqueue(self, &one, &made, cell_size(self));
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
