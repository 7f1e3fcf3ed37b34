/* The inner loops that move and check tags, built for each set of instructions. */
#ifndef TAKT_ENGINE_WAVES_KERNELS_H
#define TAKT_ENGINE_WAVES_KERNELS_H

#include "core/instructions.h"
#include "engine/waves/bitmap_kernels.h"

struct lookup;
struct rotator;

enum { WIDEST = 16 };

/* A row of nodes that fills most of two vectors may be *padded*: one vector has its first nodes,
 * and the other its last. Only the first counts for the nodes that they share. */
static inline size_t padded_slot(uint32_t local, uint32_t row, uint32_t width) {
    const uint32_t place = local % row;
    return (size_t)(local / row) * 2 * width + (place < width ? place : place + 2 * width - row);
}

/* Values where they lie. With `rows`, the i-th row begins at values + rows[i], and its vectors take
 * from it in these `orders`. Rows are padded, or else of one vector and in whole groups of four. */
struct view {
    const takt_node *values, *rows;
    const uint32_t *orders[2];
    uint32_t padded_row; /* its nodes, or 0 */
};

struct kernels {
    uint32_t width; /* tags in a vector */
    void (*move)(uint32_t *to, const uint32_t *from, size_t count);
    /* `count` is a whole number of periods, or a part of one. */
    void (*rotate)(const struct rotator *rotator, takt_node *tags, size_t count,
                   takt_node *scratch);
    void (*shuffle_rows)(const struct lookup *lookup, const takt_node *table,
                         const takt_node *sources, size_t rows, takt_node *out);
    void (*pad_rows)(const struct view *from, size_t rows, takt_node *out);
    /* If all tags are as expected, adds each times a key of its node to `sum`. That is linear, so
     * ranks can add theirs. It may read a vector past the end of both arrays. */
    bool (*check_full)(const takt_node *tags, const struct view *expected, takt_node first,
                       size_t count, uint32_t *sum);
    /* Always adds to `sum` and `holes`, and returns whether all tags are holes or as expected. */
    bool (*check)(const takt_node *tags, const struct view *expected, takt_node first, size_t count,
                  uint32_t *sum, uint32_t *holes);
    /* Where a bit is set, from bit `first` on. Returns how many. */
    uint32_t (*make_holes)(takt_node *tags, const uint64_t *bits, size_t first, size_t count);
    struct bitmap_kernels bitmaps;
};

extern const struct kernels portable_kernels, avx2_kernels, avx512_kernels;

static inline const struct kernels *kernels_best(void) {
#ifdef __x86_64__
    if (usable_instructions >= AVX2)
        return usable_instructions >= AVX512 ? &avx512_kernels : &avx2_kernels;
#endif
    return &portable_kernels;
}

/* memmove() for words. The C library's takes a string instruction that is several times slower on
 * some processors when the two ends lie a multiple of 4 KiB apart, as waves often do. */
static inline void move_words(uint32_t *to, const uint32_t *from, size_t count) {
    kernels_best()->move(to, from, count);
}

#endif
