/* What the two allocators share. Each takes its active inputs in chunks of whole routers.
 *
 * Where speculative store bypass is off, as on most shared hosts, a load waits for the addresses
 * of all stores before it. So passes that miss the cache only gather, and passes that scatter read
 * their next item early. Lists have room for that one item more. */
#ifndef TAKT_ENGINE_ROUTERS_ALLOCATOR_H
#define TAKT_ENGINE_ROUTERS_ALLOCATOR_H

#include "engine/routers/internal.h"

enum { CHUNK_CHANNELS = 4 * MAX_ROUTER_CHANNELS }; /* also enough for a block of planes.h */

struct request {
    uint32_t input, output;
    uint32_t flit;
    uint32_t priority; /* 0 if it cannot be met in this cycle; of a winner, whether it is a tail */
};

struct chunk {
    const uint32_t *inputs;
    size_t count;
    size_t last;   /* the index of the last member of all chunks */
    uint32_t base; /* its first router's first channel */
};

/* Moves on to the next chunk of `members`; start with a zeroed one. */
static inline bool chunk_advance(const struct router_model *self, struct chunk *chunk) {
    const uint32_t *inputs = chunk->inputs ? chunk->inputs + chunk->count : self->members.items;
    const size_t left =
        self->members.count - (chunk->inputs ? (size_t)(inputs - self->members.items) : 0);
    if (left == 0)
        return false;
    const uint32_t base = router_of(self, inputs[0]) * self->router_channels;
    size_t count = MIN(left, BATCH);
    while (inputs[count - 1] - base >= MAX_ROUTER_CHANNELS)
        count /= 2;
    const uint32_t end = (router_of(self, inputs[count - 1]) + 1) * self->router_channels;
    while (count < left && inputs[count] < end)
        count++;
    *chunk = (struct chunk){inputs, count, left - 1, base};
    return true;
}

/* For prefetching. In a large, quiet network chunks are short, so it looks past their ends. */
static inline uint32_t chunk_later(struct chunk chunk, size_t index) {
    return chunk.inputs[MIN(index + 2 * PREFETCH_AHEAD, chunk.last)];
}

/* Where most requests of a chunk cannot be met, those sleep until their router gets a credit or
 * frees an output. */
static inline void park_if_jammed(const struct router_model *self, struct chunk chunk,
                                  struct active_set *set) {
    if (!should_park(self->model.simulation->cycle))
        return;
    size_t blocked = 0;
    for (size_t i = 0; i < chunk.count; i++)
        blocked += self->requests[i].priority == 0;
    for (size_t i = 0; 4 * blocked > 3 * chunk.count && i < chunk.count; i++)
        if (self->requests[i].priority == 0)
            active_put_to_sleep(set, chunk.inputs[i]);
}

/* Heads that ask for outputs. With an array for each field, their arithmetic is vectorised. The
 * odd size keeps the arrays in different sets of the cache. */
enum { CONTEST_SIZE = CHUNK_CHANNELS + 80 };

struct contest {
    uint32_t inputs[CONTEST_SIZE], handles[CONTEST_SIZE];
    uint32_t outputs[CONTEST_SIZE]; /* the first that it may take */
    uint32_t aims[CONTEST_SIZE];    /* its head's `output`, and above that its `choices` */
    uint32_t turns[CONTEST_SIZE];   /* the choice that its round-robin pointer is at */
    uint32_t indices[CONTEST_SIZE];
    struct output pairs[CONTEST_SIZE][2];
    uint32_t ranks[CONTEST_SIZE], verdicts[CONTEST_SIZE];
};

/* A short loop has many misses of the cache under way at once, so each follows just one pointer. */
#define EACH_HEAD(i, count) _Pragma("GCC unroll 2") for (size_t i = 0; (i) < (count); (i)++)

/* Gives outputs to waiting heads, which may come in any order but rise within a router. Returns how
 * many have won. winners_of() lists them, each with its input, handle and output. */
size_t routers_match_channels(struct router_model *self, struct chunk chunk);

static inline struct contest *winners_of(const struct router_model *self) {
    return &self->contests[1];
}

struct port_askers {
    uint16_t first, last;
};

#endif
