/* Eight tags at a time, unless a file asks for another WIDTH. */
#ifndef TAKT_ENGINE_WAVES_VECTOR_H
#define TAKT_ENGINE_WAVES_VECTOR_H

#include "core/basics.h"

#ifndef WIDTH
#define WIDTH 8
#endif

typedef uint32_t vector __attribute__((vector_size(4 * WIDTH), aligned(4), may_alias));

typedef int32_t signed_vector __attribute__((vector_size(4 * WIDTH)));

static const uint32_t lane_numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

/* Macros, since passing vectors by value would tie functions to one instruction set. */
#define VECTOR_AT(words) (*(vector *)(words))
#define VECTOR_FROM(words) (*(const vector *)(words))
#define VECTOR_CHOOSE(mask, yes, no) ((((yes) ^ (no)) & (mask)) ^ (no))
/* All ones in the lanes whose top bit is set. */
#define VECTOR_TOP_BITS(values) ((vector)((signed_vector)(values) >> 31))
#ifdef __clang__
#define VECTOR_PERMUTE(values, indices) __builtin_shufflevector(values, indices)
#define VECTOR_PERMUTE_TWO(first, second, indices)                                                 \
    VECTOR_CHOOSE((vector)(((indices)&WIDTH) == 0), VECTOR_PERMUTE(first, indices),                \
                  VECTOR_PERMUTE(second, indices))
#else
#define VECTOR_PERMUTE_TWO(first, second, indices)                                                 \
    __builtin_shuffle((vector)(first), (vector)(second), indices)
#define VECTOR_PERMUTE(values, indices) __builtin_shuffle(values, indices)
#endif

#if WIDTH == 16 && defined(__x86_64__)
#include <immintrin.h>
/* Sets all bits of the lanes whose bit is set, among the lowest of `bits`. */
#define VECTOR_FILL(values, bits)                                                                  \
    ((vector)_mm512_mask_mov_epi32((__m512i)(values), (__mmask16)(bits), _mm512_set1_epi32(-1)))
#else
#define VECTOR_FILL(values, bits)                                                                  \
    ((values) | (vector)(((uint32_t)(bits)&1 << VECTOR_FROM(lane_numbers)) != 0))
#endif

/* Leaves the result of `op` over all lanes in each. */
#define VECTOR_REDUCE(values, op)                                                                  \
    _Pragma("GCC unroll 4") for (uint32_t half = WIDTH / 2; half > 0; half /= 2)(values) =         \
        (values)op VECTOR_PERMUTE(values, VECTOR_FROM(lane_numbers) ^ half)

#endif
