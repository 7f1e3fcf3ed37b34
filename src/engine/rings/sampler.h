/* Draws a packet's offset and first ring in constant time, by Walker's alias method. */
#ifndef TAKT_ENGINE_RINGS_SAMPLER_H
#define TAKT_ENGINE_RINGS_SAMPLER_H

#include "core/memory.h"

struct choice {
    uint32_t threshold; /* draws below it take the first of the two */
    uint32_t offsets[2];
    takt_port rings[2];
};

/* Where a few outcomes take most draws, long runs of choices share their second. So the `count`
 * choices are followed by a summary of each block of them. Draws above a summary's threshold take
 * its second outcome, and need not fetch their own choice. */
typedef LIST(struct choice) sampler;

enum { SUMMARISED = 128 };

static inline size_t sampler_entries(const sampler *choices) {
    return choices->count + ceil_div(choices->count, SUMMARISED);
}

/* `shares` is by offset, then ring. */
bool sampler_build(sampler *choices, const double *traffic, const double *shares, uint32_t nodes,
                   takt_port rings, takt_error *error);

/* Returns the offset. */
static inline uint32_t sampler_draw(const sampler *choices, uint64_t random, uint32_t *ring) {
    const unsigned __int128 scaled = (unsigned __int128)random * choices->count;
    const struct choice *choice = &choices->items[(size_t)(scaled >> 64)];
    const bool second = (uint64_t)scaled >> 32 >= choice->threshold;
    *ring = choice->rings[second];
    return choice->offsets[second];
}

#endif
