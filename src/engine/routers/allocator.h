/* What the stages of a cycle share. Each takes its active inputs in chunks of whole routers, and
 * goes through a chunk in short passes. A pass either reads or writes memory at random, with many
 * misses of the cache under way at once, or does arithmetic, which is vectorised. That does not pay
 * for a few inputs, so each stage is compiled once more for a lone one. */
#ifndef TAKT_ENGINE_ROUTERS_ALLOCATOR_H
#define TAKT_ENGINE_ROUTERS_ALLOCATOR_H

#include "engine/routers/internal.h"
#include "engine/routers/scratch.h"

enum { LEAST_FOR_PASSES = 8 };

struct chunk {
    const uint32_t *inputs;
    size_t count;
    size_t last; /* the index of the last member of all chunks */
};

/* Whether the `members` are few, and each is alone at its router. */
static inline bool members_are_lone(const struct router_model *self) {
    const word_list *members = &self->members;
    if (members->count >= LEAST_FOR_PASSES)
        return false;
    bool shared = false;
    uint32_t before = UINT32_MAX;
    for (size_t i = 0; i < members->count; i++) {
        shared |= router_of(self, members->items[i]) == before;
        before = router_of(self, members->items[i]);
    }
    return !shared;
}

/* Moves on to the next chunk of `members`; start with a zeroed one. */
static inline bool chunk_advance(const struct router_model *self, struct chunk *chunk) {
    const uint32_t *inputs = chunk->inputs ? chunk->inputs + chunk->count : self->members.items;
    const size_t left =
        self->members.count - (chunk->inputs ? (size_t)(inputs - self->members.items) : 0);
    if (left == 0)
        return false;
    const size_t most = MIN(BATCH - BATCH / 8U, (size_t)CHUNK_CHANNELS >> self->channel_bits);
    size_t count = MIN(left, most);
    const uint32_t end = (router_of(self, inputs[count - 1]) + 1) * self->router_channels;
    while (count < left && inputs[count] < end)
        count++;
    *chunk = (struct chunk){inputs, count, left - 1};
    return true;
}

/* For prefetching. It looks past the chunk's end. */
static inline uint32_t chunk_later(struct chunk chunk, size_t index) {
    return chunk.inputs[MIN(index + 2 * PREFETCH_AHEAD, chunk.last)];
}

/* Where most requests of a chunk cannot be met, those sleep until their router gets a credit or
 * frees an output. */
static inline void park_if_jammed(const struct router_model *self, struct chunk chunk,
                                  const uint32_t *can_be_met, struct active_set *set) {
    if (!should_park(self->model.simulation->cycle))
        return;
    size_t blocked = 0;
    for (size_t i = 0; i < chunk.count; i++)
        blocked += !can_be_met[i];
    for (size_t i = 0; 4 * blocked > 3 * chunk.count && i < chunk.count; i++)
        if (!can_be_met[i])
            active_put_to_sleep(set, chunk.inputs[i]);
}

#define EACH_HEAD(i, count) _Pragma("GCC unroll 2") for (size_t i = 0; (i) < (count); (i)++)

/* Goes through the first `listed` of `indices`, which are some of `count`. */
#define EACH_LISTED(i, indices, listed, count)                                                     \
    for (size_t at_##i = 0, (i) = 0; at_##i < (IS_LONE(count) ? (listed) > 0 : (listed)) &&        \
                                     ((i) = IS_LONE(count) ? 0 : (indices)[at_##i], true);         \
         at_##i++)

/* For a chunk in rising order. Idle routers take no scratch, so a chunk may span any number. */
ALWAYS_INLINE void find_bases(const struct router_model *self, struct contest *restrict at,
                              struct chunk chunk) {
    const takt_divider by_channels = self->by_channels;
    const uint32_t channels = self->router_channels;
    const uint32_t first = divide(chunk.inputs[0], by_channels) * channels;
    if (chunk.inputs[chunk.count - 1] - first < MAX_ROUTER_CHANNELS) {
        EACH_LANE(i, chunk.count)
            at->bases[i] = first;
        return;
    }
    uint32_t router = divide(first, by_channels);
    uint32_t busy = 0;
    for (size_t i = 0; i < chunk.count; i++) {
        const uint32_t next = divide(chunk.inputs[i], by_channels);
        busy += next != router;
        router = next;
        at->bases[i] = (router - busy) * channels;
    }
}

/* Gives outputs to waiting heads, which may come in any order but rise within a router. Their
 * `bases` must be set. Returns how many have won. winners_of() lists them, each with its input,
 * handle and output. */
size_t routers_match_channels(struct router_model *self, struct chunk chunk);

static inline struct contest *winners_of(const struct router_model *self) {
    return &self->scratch->second;
}

/* The first `count` winners of the switch send their flits. */
void routers_traverse(struct router_model *self, size_t count);

#endif
