/* The inner loops that move and check tags, built for each set of instructions. */
#ifndef TAKT_ENGINE_WAVES_KERNELS_H
#define TAKT_ENGINE_WAVES_KERNELS_H

#include "core/instructions.h"
#include "engine/waves/bitmap_kernels.h"

struct lookup;
struct rotator;

enum { WIDEST = 16 };

/* Values where they lie. Without `rows` that is side by side, and only `lost` may be set too. */
struct view {
    const takt_node *values;
    const uint32_t *rows;   /* where each begins among the values */
    const uint32_t *picks;  /* by slot of a row: the slot that it takes; NULL if its own */
    uint32_t row, pitch;    /* see row_layout.h */
    const takt_node *nodes; /* for a check: those of the tags, unless they simply rise */
    uint32_t gap;           /* likewise, without `rows` or `lost`: the nodes between two tags' */
    /* NULL, or bits for the tags that turn into holes. In a copy they go with the values, and in a
     * check with the tags, from `first_bit` on. A check compares those tags too, and takes them for
     * holes only in its sum. */
    const uint64_t *lost;
    size_t first_bit;
    bool turns; /* as in row_layout.h; only the first pick counts, and nothing is `lost` */
};

struct kernels {
    uint32_t width, longest_row; /* tags in a vector, and slots in a row that registers can order */
    void (*move)(uint32_t *to, const uint32_t *from, size_t count);
    /* `count` is a whole number of periods, or a part of one. */
    void (*rotate)(const struct rotator *rotator, takt_node *tags, size_t count,
                   takt_node *scratch);
    void (*shuffle_rows)(const struct lookup *lookup, const takt_node *table,
                         const takt_node *sources, size_t rows, takt_node *out);
    void (*copy_rows[2])(const struct view *from, size_t count, takt_node *out); /* by `turns` */
    /* If all tags are as expected, adds each times a key of its node to `sum`. That is linear, so
     * ranks can add theirs. It may read a vector past the end of both arrays. */
    bool (*check_full)(const takt_node *tags, const struct view *expected, takt_node first,
                       size_t count, uint32_t *sum);
    /* Always adds to `sum` and `holes`, and returns whether all tags are holes or as expected. */
    bool (*check)(const takt_node *tags, const struct view *expected, takt_node first, size_t count,
                  uint32_t *sum, uint32_t *holes);
    /* Copies tags, with a hole where a bit is set, from bit `first` on. Returns how many are. */
    uint32_t (*make_holes)(takt_node *to, const takt_node *from, const uint64_t *bits, size_t first,
                           size_t count);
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

/* Copies a ring of words, each to `turn` places further on, which is at most `count`. */
static inline void turn_words(uint32_t *to, const uint32_t *from, size_t count, size_t turn) {
    move_words(to, from + count - turn, turn);
    move_words(to + turn, from, count - turn);
}

#endif
