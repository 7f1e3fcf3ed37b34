/* The inner loops on bitmaps, which have a bit for each node. */
#ifndef TAKT_ENGINE_WAVES_BITMAP_KERNELS_H
#define TAKT_ENGINE_WAVES_BITMAP_KERNELS_H

#include "core/basics.h"

/* Kernels take whole blocks of words, and the bits after the last node may hold anything. */
enum { BITMAP_BLOCK = 8, SWAPPED_WORDS = 8 * BITMAP_BLOCK, MOST_PATHS = 16 };

/* A hop along a port, with the nodes whose link on it is dead by then. */
struct bitmap_hop {
    takt_rotation rotation;
    const uint64_t *wrapping; /* the nodes whose link leads from the end of a period to its start */
    const uint64_t *dead;
};

/* Where a bit of `nodes` is set, each of a line of bitmaps takes the bit of the one that is
 * `amount` further on. The line closes to a ring. */
struct bitmap_turn {
    const uint64_t *nodes;
    uint32_t amount;
};

/* A way back from the bitmap `after` to `out`. */
struct bitmap_path {
    const uint8_t *hops; /* indices */
    size_t length;
    const uint64_t *after;
    uint64_t *out;
};

struct bitmap_kernels {
    /* out[v] = dead[v] | after[v's neighbour]. Reads up to a bitmap's length around `after`. */
    void (*step_back)(const struct bitmap_hop *hop, const uint64_t *after, size_t words,
                      uint64_t *out);
    /* The same along paths, whose hops each flip a bit of the node's number. `words` is a multiple
     * of SWAPPED_WORDS. */
    void (*swap_back)(const struct bitmap_hop *hops, const struct bitmap_path *paths, size_t count,
                      size_t words);
    /* `scratch` holds two blocks for each bitmap. A pair takes two turns at most. */
    void (*turn)(uint64_t *const *line, size_t side, const struct bitmap_turn *turns, size_t count,
                 size_t words, uint64_t *scratch);
    /* out |= bits & mask */
    void (*add_masked)(const uint64_t *bits, const uint64_t *mask, size_t words, uint64_t *out);
    /* The nodes whose number, with one bit in each of the `planes`, is above `limit`, which
     * is not the largest. The result is a plane, or `out`. */
    const uint64_t *(*find_above)(const struct bitmap_turn *planes, size_t count, uint64_t limit,
                                  size_t words, uint64_t *out);
    /* Of 64 bitmaps, word by word: bit i of bitmap j changes places with bit j of bitmap i. */
    void (*transpose)(uint64_t *const *bitmaps, size_t words);
};

#endif
