#include "engine/packets/occupancy.h"

#define ARRIVAL 0x80000000U

enum {
    LINK_TAKEN = 0x80,
    LINK_COLLIDED = 0x40,
    HELD_MASK = 0x3F /* the count stops here, and the rest goes to `excess` */
};

enum {
    CACHE_BYTES = 8 << 20, /* what a run can count on, of a processor's last cache */
    LEAST_RANGE_BITS = 18,
    SLACK = 1 << 13,   /* entries between two looks at the logs' room */
    AHEAD = 2 * BATCH, /* entries that are fetched before they are applied */
    LINE = 64,
    LINE_ENTRIES = LINE / sizeof(uint32_t)
};

/* The bytes are accessed at random, so a large array is rounded up to whole huge pages. */
static size_t node_bytes(uint32_t nodes) {
    return nodes < HUGE_PAGE / 4 ? nodes : ceil_div(nodes, HUGE_PAGE) * HUGE_PAGE;
}

/* The odd lines keep the logs' ends out of each other's cache sets. */
static size_t log_room(const struct occupancy *self) {
    return ((size_t)1 << self->range_bits) / 4 * 3 + (size_t)5 * LINE_ENTRIES;
}

static uint32_t log_start(const struct occupancy *self, size_t range) {
    return (uint32_t)(range * log_room(self));
}

static size_t log_bytes(const struct occupancy *self) {
    return self->range_count * log_room(self) * sizeof *self->entries;
}

static struct occupancy laid_out(const struct simulation *simulation, uint32_t nodes) {
    const unsigned bits = MAX(bits_for(ceil_div(nodes, MOST_RANGES)), LEAST_RANGE_BITS);
    const uint64_t sharers = ranks_per_cache(simulation, nodes);
    const bool fits = sharers * nodes * (simulation->recorder ? 2 : 1) <= CACHE_BYTES;
    return (struct occupancy){.range_bits = bits,
                              .range_count = fits ? 0 : ((nodes - 1) >> bits) + 1};
}

double occupancy_memory(const struct simulation *simulation, uint32_t local_nodes) {
    const struct occupancy layout = laid_out(simulation, local_nodes);
    return (double)(node_bytes(local_nodes) + log_bytes(&layout));
}

bool occupancy_init(struct occupancy *self, const struct simulation *simulation) {
    takt_error *error = simulation->error;
    *self = laid_out(simulation, simulation->range.count);
    self->nodes = simulation->range;
    self->wanted = (const char *)self;
    self->recorder = simulation->recorder;
    self->bytes = allocate_pages(node_bytes(self->nodes.count), error);
    self->excess = allocate(self->nodes.count, sizeof *self->excess, error);
    if (self->range_count == 0)
        return error_free(error);
    self->entries = allocate_pages(log_bytes(self), error);
    self->stamps = allocate((size_t)1 << self->range_bits, sizeof *self->stamps, error);
    for (size_t range = 0; range < self->range_count; range++)
        self->ends[range] = log_start(self, range);
    return error_free(error);
}

void occupancy_free(struct occupancy *self) {
    release_pages(self->bytes, node_bytes(self->nodes.count));
    release_pages(self->entries, log_bytes(self));
    free(self->excess);
    free(self->stamps);
}

/* For a node that may set a peak, whose byte is full, or whose link is taken. */
static void count_slowly(struct occupancy *self, uint32_t local, int change) {
    uint8_t *byte = &self->bytes[local];
    const uint32_t low = *byte & HELD_MASK;
    const uint32_t held = low + (low == HELD_MASK ? self->excess[local] : 0) + (uint32_t)change;
    *byte = (uint8_t)(*byte - low + MIN(held, HELD_MASK));
    if (held >= HELD_MASK)
        self->excess[local] = held - HELD_MASK;
    self->peak = MAX(self->peak, held);
    if (self->recorder && held > UINT8_MAX)
        self->recorder->peaks[local] = MAX(self->recorder->peaks[local], held);
    else if (self->recorder)
        self->recorder->small_peaks[local] = (uint8_t)MAX(self->recorder->small_peaks[local], held);
}

/* Node `items[i] - first` gains `changes[i]` packets, or one if there are no `changes`. */
ALWAYS_INLINE void count_each(struct occupancy *self, const uint32_t *items, uint32_t first,
                              const uint32_t *changes, size_t count, uint8_t *own_peaks) {
    uint8_t *bytes = self->bytes;
    uint32_t usual = MIN(self->peak, HELD_MASK - 2);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const uint32_t local = items[i] - first;
        const uint32_t held = bytes[local] + (changes ? changes[i] : 1);
        if (UNLIKELY(held > usual)) {
            count_slowly(self, local, changes ? (int)changes[i] : 1);
            usual = MIN(self->peak, HELD_MASK - 2);
            continue;
        }
        bytes[local] = (uint8_t)held;
        if (own_peaks)
            own_peaks[local] = (uint8_t)MAX(own_peaks[local], held);
    }
}

ALWAYS_INLINE void count_all(struct occupancy *self, const uint32_t *items, uint32_t first,
                             const uint32_t *changes, size_t count) {
    uint8_t *own_peaks = self->recorder ? self->recorder->small_peaks : NULL;
    if (own_peaks)
        count_each(self, items, first, changes, count, own_peaks);
    else
        count_each(self, items, first, changes, count, NULL);
}

VECTORISED static void apply_entries(struct occupancy *self, const uint32_t *entries,
                                     size_t count) {
    uint32_t locals[BATCH];
    uint32_t changes[BATCH];
    for (size_t i = 0; i < count; i++) {
        locals[i] = entries[i] & ~ARRIVAL;
        changes[i] = entries[i] / ARRIVAL * 2 - 1;
    }
    count_all(self, locals, 0, changes, count);
}

/* Applies the entries before `end`, and keeps the others. */
static void apply_log(struct occupancy *self, size_t range, uint32_t end) {
    uint32_t *start = self->entries + log_start(self, range);
    const size_t count = end - log_start(self, range);
    const size_t first = range << self->range_bits;
    const size_t size = MIN((size_t)1 << self->range_bits, self->nodes.count - first);
    /* Reading the range in order brings it into the cache quicker than misses at random would. */
    for (size_t at = first; count > size / LINE && at < first + size; at += LINE) {
        (void)*(volatile uint8_t *)&self->bytes[at];
        if (self->recorder)
            (void)*(volatile uint8_t *)&self->recorder->small_peaks[at];
    }
    for (size_t done = 0; done < count; done += BATCH) {
        for (size_t at = done + AHEAD; at < MIN(done + AHEAD + BATCH, count); at += LINE_ENTRIES)
            __builtin_prefetch(start + at);
        apply_entries(self, start + done, MIN(BATCH, count - done));
    }
    memmove(start, start + count, (self->ends[range] - end) * sizeof *start);
    self->ends[range] -= (uint32_t)count;
    self->slot_starts[range] = log_start(self, range);
}

/* The current slot's departures stay for the search for repeats, unless they fill the log. */
static void make_room(struct occupancy *self, bool arrivals) {
    const size_t most = log_room(self) - SLACK;
    for (size_t range = 0; range < self->range_count; range++) {
        if (self->ends[range] - log_start(self, range) <= most)
            continue;
        const bool keeps = !arrivals && self->ends[range] - self->slot_starts[range] <= most;
        self->may_collide |= !keeps;
        apply_log(self, range, keeps ? self->slot_starts[range] : self->ends[range]);
    }
    self->unchecked = 0;
}

void occupancy_settle(struct occupancy *self) {
    for (size_t range = 0; self->logging && range < self->range_count; range++)
        apply_log(self, range, self->ends[range]);
    self->logging = false;
}

void occupancy_expect(struct occupancy *self, bool scattered) {
    if (scattered && self->range_count > 0)
        self->logging = true;
    else
        occupancy_settle(self);
}

VECTORISED static void log_each(struct occupancy *self, const takt_node *nodes, size_t count,
                                bool arrivals) {
    if (self->unchecked + count > SLACK)
        make_room(self, arrivals);
    self->unchecked += count;
    const takt_node first = self->nodes.first;
    const unsigned range_bits = self->range_bits;
    uint32_t fresh[BATCH];
    uint32_t ranges[BATCH];
    for (size_t i = 0; i < count; i++) {
        fresh[i] = nodes[i] - first + (arrivals ? ARRIVAL : 0);
        ranges[i] = (nodes[i] - first) >> range_bits;
    }
    enum { GROUP = 4 };
    uint32_t *entries = self->entries;
    uint32_t *ends = self->ends;
    const char *wanted = self->wanted;
    const size_t wanted_bytes = self->wanted_bytes;
    self->wanted_bytes = 0;
    size_t i = 0;
    for (; i + GROUP <= count; i += GROUP) {
        __builtin_prefetch(wanted + MIN(i / GROUP * LINE, wanted_bytes));
#pragma GCC unroll 4
        for (size_t k = i; k < i + GROUP; k++) {
            uint32_t *entry = entries + ends[ranges[k]]++;
            *entry = fresh[k];
            if (k == i) /* a line has many entries, so a few of them will do */
                __builtin_prefetch(entry + 2 * LINE_ENTRIES, 1);
        }
    }
    for (; i < count; i++)
        entries[ends[ranges[i]]++] = fresh[i];
}

void occupancy_enter(struct occupancy *self, const takt_node *nodes, size_t count) {
    if (self->logging)
        log_each(self, nodes, count, true);
    else
        count_all(self, nodes, self->nodes.first, NULL, count);
}

void occupancy_begin_slot(struct occupancy *self) {
    self->may_collide = false;
    if (self->logging)
        memcpy(self->slot_starts, self->ends, sizeof self->ends);
}

void occupancy_leave(struct occupancy *self, const takt_node *nodes, size_t count) {
    if (self->logging) {
        log_each(self, nodes, count, false);
        return;
    }
    uint8_t *bytes = self->bytes;
    const takt_node first = self->nodes.first;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const uint32_t local = nodes[i] - first;
        const uint8_t before = bytes[local];
        if (UNLIKELY(before >= HELD_MASK)) {
            self->may_collide |= before >= LINK_TAKEN;
            count_slowly(self, local, -1);
            bytes[local] |= LINK_TAKEN;
        } else {
            bytes[local] = (uint8_t)(before - 1 + LINK_TAKEN);
        }
    }
}

static bool repeats_a_node(struct occupancy *self, const uint32_t *entries, size_t count) {
    uint8_t *stamps = self->stamps;
    const uint32_t mask = (1U << self->range_bits) - 1;
    if (count > 1 && ++self->stamp == 0) {
        memset(stamps, 0, mask + 1);
        self->stamp = 1;
    }
    const uint8_t stamp = self->stamp;
#pragma GCC unroll 4
    for (size_t i = 0; count > 1 && i < count; i++) {
        uint8_t *last = &stamps[entries[i] & mask];
        if (UNLIKELY(*last == stamp))
            return true;
        *last = stamp;
    }
    return false;
}

bool occupancy_end_slot(struct occupancy *self) {
    for (size_t range = 0; self->logging && range < self->range_count; range++)
        self->may_collide |= repeats_a_node(self, self->entries + self->slot_starts[range],
                                            self->ends[range] - self->slot_starts[range]);
    return self->may_collide;
}

uint64_t occupancy_take_links(const struct occupancy *self, const takt_node *nodes, size_t count) {
    uint8_t *bytes = self->bytes;
    const takt_node first = self->nodes.first;
    uint64_t collisions = 0;
    for (size_t i = 0; i < count; i++) {
        uint8_t *byte = &bytes[nodes[i] - first];
        collisions += (*byte & ~HELD_MASK) == LINK_TAKEN;
        *byte |= LINK_TAKEN | (*byte & LINK_TAKEN ? LINK_COLLIDED : 0);
    }
    return collisions;
}

bool occupancy_collided(const struct occupancy *self, takt_node node) {
    return self->bytes[node - self->nodes.first] & LINK_COLLIDED;
}

void occupancy_free_links(const struct occupancy *self, const takt_node *nodes, size_t count) {
    uint8_t *bytes = self->bytes;
    const takt_node first = self->nodes.first;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        bytes[nodes[i] - first] &= HELD_MASK;
}

VECTORISED void occupancy_free_all_links(const struct occupancy *self) {
    uint8_t *bytes = self->bytes;
    for (size_t local = 0, count = self->nodes.count; local < count; local++)
        bytes[local] &= HELD_MASK;
}
