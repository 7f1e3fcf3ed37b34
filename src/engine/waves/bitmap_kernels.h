/* The inner loops on bitmaps, which have a bit for each node. */
#ifndef TAKT_ENGINE_WAVES_BITMAP_KERNELS_H
#define TAKT_ENGINE_WAVES_BITMAP_KERNELS_H

#include "core/basics.h"

/* Kernels take whole blocks of words, and the bits after the last node may hold anything. */
enum { BITMAP_BLOCK = 8, HELD_WORDS = 8 * BITMAP_BLOCK, MOST_PATHS = 16 };

enum { LONGEST_HELD_LINE = 16, LONGEST_FOLLOWED = 33 };

/* The links of a port lead only a few different distances: two where it is a rotation. */
enum { MOST_DISTANCES = 5 };

struct bitmap_distance {
    int32_t distance;
    size_t first, end; /* the blocks of words in which some node goes so far */
    uint64_t *nodes;   /* those that do; NULL for the first distance, which all others go */
};

/* One or several hops along a port, with the nodes from which those meet a dead link. */
struct bitmap_hop {
    const uint64_t *dead, *folded; /* the latter only for a folded ring */
    takt_node offset;
    bool within_words; /* there are two distances, and no node leaves its word */
    uint32_t distance_count;
    struct bitmap_distance distances[MOST_DISTANCES];
};

/* A ring whose nodes fill whole vectors of so many `words` may be *folded*: successive nodes lie in
 * successive vectors, then words, then bits. A hop then turns whole vectors and words. */
static inline size_t folded_bit(size_t vector, size_t place, size_t words) {
    return (vector * words + place % words) * 64 + place / words;
}

/* Where a bit of `nodes` is set, each of a line of bitmaps takes the bit of the one that is
 * `amount` further on. The line closes to a ring. */
struct bitmap_turn {
    const uint64_t *nodes;
    uint32_t amount;
};

struct bitmap_path {
    const uint8_t *hops; /* indices */
    size_t length;
    uint64_t *out; /* the nodes from which it meets a dead link */
};

struct word_range {
    size_t first, count;
};

struct bitmap_kernels {
    /* out[v] = dead[v] | after[v's neighbour]. Reads up to a bitmap's length around `after`. */
    void (*step_back)(const struct bitmap_hop *hop, const uint64_t *dead, const uint64_t *after,
                      size_t words, uint64_t *out);
    /* Whole paths of up to LONGEST_FOLLOWED hops, for at least HELD_WORDS from a multiple of those
     * on, with which each `out` begins. Either each hop flips a bit of the node's number, and
     * `ring` is 0. Or all turn a ring of so many nodes, whose bits repeat for another HELD_WORDS
     * and two blocks. */
    void (*follow)(const struct bitmap_hop *hops, const struct bitmap_path *paths, size_t count,
                   struct word_range words, uint32_t ring, bool folded);
    /* One hop on the same networks: out[v] |= dead[v * offset]. */
    void (*add_hop)(const uint64_t *dead, takt_node offset, size_t words, uint32_t ring,
                    uint64_t *out);
    /* With `flips`, an amount is a bit to flip in a bitmap's index. The last turns are by 1, 2, 4,
     * ..., up to the side, and one by 1 may come first. Only the `wanted` bitmaps change.
     * `scratch` holds two blocks for each bitmap. */
    void (*turn)(uint64_t *const *line, const bool *wanted, size_t side, bool flips,
                 const struct bitmap_turn *turns, size_t count, size_t words, uint64_t *scratch);
    /* out |= bits & mask */
    void (*add_masked)(const uint64_t *bits, const uint64_t *mask, size_t words, uint64_t *out);
    /* The nodes whose number, with one bit in each of the `planes`, is above `limit`, which
     * is not the largest. The result is a plane, or `out`. */
    const uint64_t *(*find_above)(const struct bitmap_turn *planes, size_t count, uint64_t limit,
                                  size_t words, uint64_t *out);
    uint32_t (*count)(const uint64_t *bits, size_t words); /* of any length */
    /* Of 64 bitmaps, word by word: bit i of bitmap j changes places with bit j of bitmap i. */
    void (*transpose)(uint64_t *const *bitmaps, size_t words);
};

#endif
