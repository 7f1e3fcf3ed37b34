/* What the allocators share. Each takes the inputs that are due in chunks of whole routers, and
 * lists those that must ask again for the next cycle. It goes through a chunk in short passes. A
 * pass either reads or writes memory at random, with many misses of the cache under way at once, or
 * does arithmetic, which is vectorised. Between passes it prefetches for later chunks. */
#ifndef TAKT_ENGINE_ROUTERS_ALLOCATOR_H
#define TAKT_ENGINE_ROUTERS_ALLOCATOR_H

#include "engine/routers/internal.h"
#include "engine/routers/scratch.h"

/* Short chunks spread a large network's prefetches evenly over the work. */
enum { CHUNK_INPUTS = LOOKAHEAD / 4 };

/* So few inputs are one chunk, in any order, if the scratch has an arbiter for each channel that
 * heads may want, or each port that flits may. With more, sorting pays for itself in the cache. */
enum { MOST_UNSORTED_HEADS = 512, MOST_UNSORTED_FLITS = 4096 };

struct chunk {
    const uint32_t *inputs; /* in a large network, LOOKAHEAD more may be read */
    size_t count;
    bool sorted;
    uint32_t base; /* unless sorted: the first channel that has an arbiter in the scratch */
    struct prefetcher *prefetcher; /* only in a large network */
};

/* Empties the line's slot of this cycle, whose inputs stay in place until the next. Several
 * ejection ports are given out in the order of the inputs, so that needs them sorted too. */
ALWAYS_INLINE struct chunk take_due(struct router_model *self, enum line line) {
    takt_error *error = self->model.simulation->error;
    word_list *due = delay_slot(&self->lines[line], self->model.simulation->cycle);
    const bool for_flits = line == LINE_GRANTED;
    const bool sorts = due->count > (for_flits ? MOST_UNSORTED_FLITS : MOST_UNSORTED_HEADS) ||
                       (for_flits ? port_count(self) : self->channels) > CHUNK_CHANNELS ||
                       self->ejecting;
    if (sorts && due->count > 0)
        sort_indices(&self->sorter, due, error);
    const struct chunk all = {due->items, error_free(error) ? due->count : 0, .sorted = sorts};
    due->count = 0;
    /* No earlier chunk prefetches for the first ones. */
    for (size_t i = 0; sorts && leaves_cache(self) && i < MIN(all.count, LOOKAHEAD); i++) {
        __builtin_prefetch(&self->inputs[all.inputs[i]]);
        __builtin_prefetch(&self->outputs[all.inputs[i]]);
    }
    return all;
}

/* Cuts the next chunk off the `rest`. An empty rest gives an empty chunk. */
static inline struct chunk next_chunk(const struct router_model *self, struct chunk *rest) {
    struct chunk chunk = *rest;
    if (rest->sorted && rest->count > 0) {
        const size_t most = MIN(CHUNK_INPUTS, (size_t)CHUNK_CHANNELS >> self->channel_bits);
        chunk.count = MIN(rest->count, most);
        const uint32_t end =
            (router_of(self, chunk.inputs[chunk.count - 1]) + 1) * self->router_channels;
        while (chunk.count < rest->count && chunk.inputs[chunk.count] < end)
            chunk.count++;
    }
    rest->inputs += chunk.count;
    rest->count -= chunk.count;
    return chunk;
}

/* A channel less its base is its place among the arbiters of the scratch. Idle routers take no
 * place, so a sorted chunk may span any number of them. */
ALWAYS_INLINE void find_bases(const struct router_model *self, struct chunk chunk,
                              uint32_t *restrict bases) {
    const takt_divider by_channels = self->by_channels;
    const uint32_t channels = self->router_channels;
    uint32_t router = divide(chunk.inputs[0], by_channels);
    const uint32_t first = chunk.sorted ? router * channels : chunk.base;
    if (!chunk.sorted || chunk.inputs[chunk.count - 1] - first < MAX_ROUTER_CHANNELS) {
        EACH_LANE(i, chunk.count)
            bases[i] = first;
        return;
    }
    uint32_t busy = 0;
    for (size_t i = 0; i < chunk.count; i++) {
        const uint32_t next = divide(chunk.inputs[i], by_channels);
        busy += next != router;
        router = next;
        bases[i] = (router - busy) * channels;
    }
}

/* Where most requests of a chunk cannot be met, those are parked until their router gets a credit
 * or frees an output. */
static inline bool is_jammed(const struct router_model *self, size_t blocked, size_t count) {
    return 4 * blocked > 3 * count && should_park(self->model.simulation->cycle);
}

#define EACH_HEAD(i, count) _Pragma("GCC unroll 2") SCALAR_LOOP(i, count)

/* Gives outputs to the chunk's waiting heads. Returns how many have won, which are then in the
 * scratch's `winners`. For the bit-sliced kernel. */
size_t routers_match_channels(struct router_model *self, struct chunk chunk);

/* Requests that have won. The next cycle's slot of LINE_GRANTED must have room for them. */
struct winners {
    const uint32_t *inputs, *outputs;
    size_t count;
    struct prefetcher *prefetcher; /* as in a chunk */
};

void routers_traverse(struct router_model *self, struct winners won);

#endif
