/* What the two allocators share. Each takes its active inputs in chunks of whole routers. Most
 * requests have no rival in their router and win at once; only the rest go through iSLIP.
 *
 * Where speculative store bypass is off, as on most shared hosts, a load waits for the addresses
 * of all stores before it. So passes that miss the cache only gather, and passes that scatter read
 * their next item early. Lists have room for that one item more. */
#ifndef TAKT_ENGINE_ROUTERS_ALLOCATOR_H
#define TAKT_ENGINE_ROUTERS_ALLOCATOR_H

#include "engine/routers/state.h"

enum { CHUNK_CHANNELS = 2 * MAX_ROUTER_CHANNELS };

struct request {
    uint32_t input, output;
    uint32_t flit;
    uint32_t claim; /* 0 if it cannot be met in this cycle */
};

struct chunk {
    const uint32_t *inputs;
    size_t count;
    uint32_t base; /* its first router's first channel */
};

/* The nearer after the arbiter's turn a candidate lies, the higher its claim, from 1 up. */
static inline uint16_t claim_for(uint32_t places_after_turn) {
    return (uint16_t)(2 * MAX_ROUTER_CHANNELS - places_after_turn % (2 * MAX_ROUTER_CHANNELS));
}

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
    *chunk = (struct chunk){inputs, count, base};
    return true;
}

struct sifted {
    size_t unrivalled, contested;
};

/* Moves the requests of each router in which two may share an output port, or an input port if
 * `inputs_clash`, to `contested`, and drops those without a claim. */
ALWAYS_INLINE struct sifted sift_requests(struct router_model *self, size_t count,
                                          bool inputs_clash) {
    struct request *requests = self->requests;
    struct request *contested = self->contested;
    const struct divider by_channels = self->by_channels;
    const unsigned shift = self->shift;
    size_t kept = 0;
    uint32_t router = UINT32_MAX;
    uint32_t last_port = UINT32_MAX;
    uint64_t taken = 0;
    for (size_t i = 0; i < count; i++) {
        const struct request request = requests[i];
        if (request.claim == 0)
            continue;
        const uint32_t own = divide(request.input, by_channels);
        const uint64_t bit = UINT64_C(1) << (request.output >> shift) % 64;
        taken &= -(uint64_t)(own == router);
        router = own;
        if (UNLIKELY((taken & bit) || (inputs_clash && request.input >> shift == last_port))) {
            const uint32_t first = own * self->router_channels;
            while (kept > 0 && requests[kept - 1].input >= first)
                *contested++ = requests[--kept];
            for (; i < count && requests[i].input - first < self->router_channels; i++) {
                *contested = requests[i];
                contested += requests[i].claim != 0;
            }
            i--;
            continue;
        }
        taken |= bit;
        last_port = request.input >> shift;
        requests[kept++] = request;
    }
    return (struct sifted){kept, (size_t)(contested - self->contested)};
}

#endif
