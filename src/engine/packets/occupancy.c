#include "engine/packets/occupancy.h"

#include <endian.h>
#include <limits.h>

#define ARRIVAL 0x80000000U

enum {
    LINK_TAKEN = 0x80,
    LINK_COLLIDED = 0x40,
    HELD_MASK = 0x3F /* the count stops here, and the rest goes to `excess` */
};

enum {
    CACHE_BYTES = 8 << 20, /* what a run can count on, of a processor's last cache */
    LEAST_RANGE_BITS = 18,
    SLACK = 1 << 13,             /* entries between two looks at the logs' room */
    AHEAD = 4 * BATCH,           /* entries that are fetched before they are applied */
    NODES_PER_LOOKUP = 96,       /* a sweep raises so many own peaks in the time of one */
    RUN_STEP = sizeof(uint64_t), /* ranges that are compared at once */
    LINE = 64,
    LINE_ENTRIES = LINE / sizeof(uint32_t)
};

/* The bytes are accessed at random, so a large array is rounded up to whole huge pages. */
static size_t node_bytes(uint32_t nodes) {
    return nodes < HUGE_PAGE / 4 ? nodes : ceil_div(nodes, HUGE_PAGE) * HUGE_PAGE;
}

/* The odd lines keep the logs' ends out of each other's cache sets. */
static size_t log_room(const struct occupancy *self) {
    return ((size_t)1 << self->range_bits) / 8 * 3 + (size_t)5 * LINE_ENTRIES;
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
    self->wanted.start = (const char *)self;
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

/* Node `items[i] - first` gains a packet. */
ALWAYS_INLINE void count_each(struct occupancy *self, const uint32_t *items, uint32_t first,
                              size_t count, uint8_t *own_peaks) {
    uint8_t *bytes = self->bytes;
    uint32_t usual = MIN(self->peak, HELD_MASK - 2);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const uint32_t local = items[i] - first;
        const uint32_t held = bytes[local] + 1U;
        if (UNLIKELY(held > usual)) {
            count_slowly(self, local, 1);
            usual = MIN(self->peak, HELD_MASK - 2);
            continue;
        }
        bytes[local] = (uint8_t)held;
        if (own_peaks)
            own_peaks[local] = (uint8_t)MAX(own_peaks[local], held);
    }
}

static void count_up(struct occupancy *self, const uint32_t *items, uint32_t first, size_t count) {
    uint8_t *own_peaks = self->recorder ? self->recorder->small_peaks : NULL;
    if (own_peaks)
        count_each(self, items, first, count, own_peaks);
    else
        count_each(self, items, first, count, NULL);
}

/* A bare decrement is much quicker than one whose byte is looked at. */
static void count_down(struct occupancy *self, const uint32_t *items, uint32_t first,
                       size_t count) {
    uint8_t *bytes = self->bytes;
    if (self->peak < HELD_MASK)
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            bytes[items[i] - first]--;
    else
        for (size_t i = 0; i < count; i++)
            if (bytes[items[i] - first] < HELD_MASK)
                bytes[items[i] - first]--;
            else
                count_slowly(self, items[i] - first, -1);
}

/* Departures and arrivals come in long runs, one of each in a cycle. */
VECTORISED static void apply_entries(struct occupancy *self, const uint32_t *entries,
                                     size_t count) {
    uint32_t differing = 0;
    for (size_t i = 0; i < count; i++)
        differing |= entries[i] ^ entries[0];
    for (size_t first = 0, end = differing & ARRIVAL ? 1 : count; first < count; first = end++) {
        while (end < count && (entries[end] ^ entries[first]) < ARRIVAL)
            end++;
        if (entries[first] & ARRIVAL)
            count_up(self, entries + first, ARRIVAL, end - first);
        else
            count_down(self, entries + first, 0, end - first);
    }
}

static size_t log_length(const struct occupancy *self, size_t range) {
    return self->ends[range] - log_start(self, range);
}

/* Brings some lines of the nodes' bytes into the cache, as far as `end`. */
static void fetch_nodes(struct occupancy *self, size_t lines, size_t end) {
    for (; lines > 0 && self->fetched < end; lines--, self->fetched += LINE) {
        __builtin_prefetch(&self->bytes[self->fetched], 0, 2);
        if (self->recorder)
            __builtin_prefetch(&self->recorder->small_peaks[self->fetched], 0, 2);
    }
}

/* Applies the entries before `end`, and keeps the others. Fetching a range in order is quicker than
 * misses at random, and costs nothing if it is done while the range before is being applied. */
static void apply_log(struct occupancy *self, size_t range, uint32_t end, bool next_follows) {
    enum { STEP = BATCH / 2, LINES_PER_STEP = 7 };
    uint32_t *start = self->entries + log_start(self, range);
    const size_t count = end - log_start(self, range);
    const size_t size = (size_t)1 << self->range_bits;
    const size_t first = range * size;
    if (self->fetched < first || self->fetched > first + size)
        self->fetched = first;
    if (count > size / LINE)
        fetch_nodes(self, size, MIN(first + size, self->nodes.count));
    self->fetched = first + size;
    const size_t coming_end = next_follows ? MIN(first + 2 * size, self->nodes.count) : 0;
    for (size_t done = 0; done < count; done += STEP) {
        for (size_t at = done + AHEAD; at < MIN(done + AHEAD + STEP, count); at += LINE_ENTRIES)
            __builtin_prefetch(start + at, 0, 2);
        fetch_nodes(self, LINES_PER_STEP, coming_end);
        apply_entries(self, start + done, MIN(STEP, count - done));
    }
    memmove(start, start + count, (self->ends[range] - end) * sizeof *start);
    self->ends[range] -= (uint32_t)count;
    self->slot_starts[range] = log_start(self, range);
}

/* Once a log is full, all that are nearly so are applied, in order. The current slot's departures
 * stay for the search for repeats, unless they fill the log. */
static void make_room(struct occupancy *self, bool arrivals) {
    const size_t most = log_room(self) - SLACK - RUN_STEP;
    const size_t nearly = most / 4 * 3;
    size_t longest = 0;
    for (size_t range = 0; range < self->range_count; range++)
        longest = MAX(longest, log_length(self, range));
    for (size_t range = 0; longest > most && range < self->range_count; range++) {
        if (log_length(self, range) <= nearly)
            continue;
        const bool keeps = !arrivals && self->ends[range] - self->slot_starts[range] <= most;
        self->may_collide |= !keeps;
        apply_log(self, range, keeps ? self->slot_starts[range] : self->ends[range],
                  range + 1 < self->range_count && log_length(self, range + 1) > nearly);
    }
    self->unchecked = 0;
}

void occupancy_settle(struct occupancy *self) {
    for (size_t range = 0; self->logging && range < self->range_count; range++)
        apply_log(self, range, self->ends[range], true);
    self->logging = false;
}

void occupancy_expect(struct occupancy *self, bool scattered) {
    if (scattered && self->range_count > 0)
        self->logging = true;
    else
        occupancy_settle(self);
}

/* Copies entries while they share the first one's range, in whole vectors, and returns how many
 * those are. The logs have room for what is too much. */
ALWAYS_INLINE size_t copy_run(uint32_t *restrict log, const uint32_t *fresh,
                              const uint8_t *ranges) {
    for (size_t done = 0;; done += RUN_STEP) {
        __builtin_prefetch(log + done + 4 * LINE_ENTRIES, 0, 2);
        memcpy(log + done, fresh + done, RUN_STEP * sizeof *log);
        uint64_t others = 0;
        memcpy(&others, ranges + done, RUN_STEP);
        others = le64toh(others) ^ UINT64_MAX / UINT8_MAX * ranges[0];
        if (others)
            return done + (size_t)__builtin_ctzll(others) / CHAR_BIT;
    }
}

VECTORISED static void log_each(struct occupancy *self, const takt_node *nodes, size_t count,
                                bool arrivals) {
    if (self->unchecked + count > SLACK)
        make_room(self, arrivals);
    self->unchecked += count;
    const takt_node first = self->nodes.first;
    const unsigned range_bits = self->range_bits;
    uint32_t fresh[BATCH + RUN_STEP];
    uint8_t ranges[BATCH + RUN_STEP];
    for (size_t i = 0; i < count; i++) {
        fresh[i] = nodes[i] - first + (arrivals ? ARRIVAL : 0);
        ranges[i] = (uint8_t)((nodes[i] - first) >> range_bits);
    }
    uint8_t breaks = 0;
    for (size_t i = 1; i < count; i++)
        breaks = (uint8_t)(breaks + (ranges[i] != ranges[i - 1]));
    enum { GROUP = 4, SHORTEST_RUN = 6 };
    uint32_t *entries = self->entries;
    uint32_t *ends = self->ends;
    const struct span wanted = self->wanted;
    self->wanted.bytes = 0;
    size_t i = 0;
    if (breaks < count / SHORTEST_RUN) { /* packets keep their sources' order for many hops */
        memset(ranges + count, ~ranges[count - 1], RUN_STEP);
        for (size_t run = 0; i < count; i += run) {
            run = copy_run(entries + ends[ranges[i]], fresh + i, ranges + i);
            ends[ranges[i]] += (uint32_t)run;
        }
        span_prefetch(wanted);
    }
    for (; i + GROUP <= count; i += GROUP) {
        __builtin_prefetch(wanted.start + MIN(i / GROUP * LINE, wanted.bytes), 0, 2);
#pragma GCC unroll 4
        for (size_t k = i; k < i + GROUP; k++) {
            uint32_t *entry = entries + ends[ranges[k]]++;
            *entry = fresh[k];
            if (k == i) /* a line has many entries, so a few of them will do */
                __builtin_prefetch(entry + 2 * LINE_ENTRIES, 0, 2);
        }
    }
    for (; i < count; i++)
        entries[ends[ranges[i]]++] = fresh[i];
}

/* For a byte that has counted past its mask, to `count`. */
static void fold(struct occupancy *self, uint32_t local, int count) {
    self->bytes[local] = HELD_MASK;
    count_slowly(self, local, count - HELD_MASK);
}

void occupancy_enter(struct occupancy *self, const takt_node *nodes, size_t count) {
    uint8_t *bytes = self->bytes;
    const takt_node first = self->nodes.first;
    if (self->logging)
        log_each(self, nodes, count, true);
    else if (!self->sweeps)
        count_up(self, nodes, first, count);
    else
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) {
            const uint32_t local = nodes[i] - first;
            if (UNLIKELY(++bytes[local] == 0))
                fold(self, local, UINT8_MAX + 1);
        }
}

VECTORISED void occupancy_end_cycle(struct occupancy *self) {
    const uint8_t *bytes = self->bytes;
    const size_t count = self->sweeps ? self->nodes.count : 0;
    uint8_t *own_peaks = self->sweeps ? self->recorder->small_peaks : NULL;
    uint8_t highest = 0;
    for (size_t local = 0; local < count; local++) {
        highest = MAX(highest, bytes[local]);
        own_peaks[local] = MAX(own_peaks[local], bytes[local]);
    }
    self->peak = MAX(self->peak, highest);
    for (uint32_t local = 0; highest > HELD_MASK && local < count; local++)
        if (bytes[local] > HELD_MASK)
            fold(self, local, bytes[local]);
    self->departed = 0;
    self->sweeps = false;
}

void occupancy_begin_slot(struct occupancy *self) {
    self->may_collide = false;
    if (self->logging)
        memcpy(self->slot_starts, self->ends, sizeof self->ends);
}

void occupancy_leave(struct occupancy *self, const takt_node *nodes, size_t count,
                     bool takes_links) {
    if (self->logging) {
        log_each(self, nodes, count, false);
        return;
    }
    self->departed += count;
    self->sweeps = self->recorder && self->departed > self->nodes.count / NODES_PER_LOOKUP &&
                   self->peak < HELD_MASK;
    uint8_t *bytes = self->bytes;
    const takt_node first = self->nodes.first;
    if (!takes_links) {
        count_down(self, nodes, first, count);
        return;
    }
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
    if (count < 2)
        return false;
    if (++self->stamp == 0) {
        memset(stamps, 0, mask + 1);
        self->stamp = 1;
    }
    const uint8_t stamp = self->stamp;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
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
