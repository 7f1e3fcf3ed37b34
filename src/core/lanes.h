/* For loops over arrays that the compiler is to vectorise. */
#ifndef TAKT_CORE_LANES_H
#define TAKT_CORE_LANES_H

#include "core/basics.h"

/* Passes over batches gain from AVX-512, for which GCC picks a clone from version 12 on. */
#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ >= 12
#define IN_PASSES __attribute__((target_clones("arch=x86-64-v4", "avx2", "default")))
#else
#define IN_PASSES VECTORISED
#endif

/* Whole vectors make the quickest loops. What they compute past the end is never read. Code that is
 * compiled for a single item has no loops. */
enum { SPARE_LANES = 7, LEAST_FOR_VECTORS = 8 };
#ifdef __clang_analyzer__
#define IS_LONE(count) ((count) == 1)
#else
#define IS_LONE(count) (__builtin_constant_p(count) && (count) == 1)
#endif
#define EACH_LANE(i, count)                                                                        \
    for (size_t i = 0; (i) < (IS_LONE(count) ? 1 : ((count) + SPARE_LANES) / 8 * 8); (i)++)

/* For a loop that reads memory at random, which GCC would vectorise at a loss. */
#define SCALAR_LOOP(i, count)                                                                      \
    for (size_t i = 0; (i) < (count); (i)++, __extension__({ __asm__(""); }))

/* For a condition, 0 or 1, where a branch would be mispredicted or keep a loop from vectorising. */
static inline uint32_t either(uint32_t condition, uint32_t yes, uint32_t no) {
    return ((yes ^ no) & -condition) ^ no;
}

#endif
