/* The kernels for AVX2 and AVX-512. */
#include "core/instructions.h"
#include "core/lanes.h"
#include "engine/rings/kernels.h"

#ifdef __x86_64__
#include <immintrin.h>

#define NARROW __attribute__((target("avx2")))

/* A bit for each lane of four vectors: whether it is negative. */
NARROW ALWAYS_INLINE uint64_t lane_bits(const __m256i results[4]) {
    const __m256i bytes = _mm256_packs_epi16(_mm256_packs_epi32(results[0], results[1]),
                                             _mm256_packs_epi32(results[2], results[3]));
    return (uint32_t)_mm256_movemask_epi8(
        _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
}

NARROW static void unload_narrow(uint32_t *slots, takt_node first_node, size_t groups,
                                 uint64_t *arrived, uint64_t *vacant) {
    __m256i nodes = _mm256_add_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7),
                                     _mm256_set1_epi32((int)first_node));
    __m256i *next = (void *)slots;
    for (size_t group = 0; group < groups; group++) {
        uint64_t here = 0;
        uint64_t empty = 0;
#pragma GCC unroll 2
        for (unsigned half = 0; half < GROUP; half += GROUP / 2) {
            __m256i at_end[4];
            __m256i without[4];
#pragma GCC unroll 4
            for (size_t i = 0; i < 4; i++, next++) {
                const __m256i destinations = _mm256_loadu_si256(next);
                at_end[i] = _mm256_cmpeq_epi32(destinations, nodes);
                without[i] = _mm256_or_si256(destinations, at_end[i]); /* only EMPTY is negative */
                _mm256_storeu_si256(next, without[i]);
                nodes = _mm256_add_epi32(nodes, _mm256_set1_epi32(8));
            }
            here |= lane_bits(at_end) << half;
            empty |= lane_bits(without) << half;
        }
        arrived[group] = here;
        vacant[group] = empty;
    }
}

NARROW static void keep_flagged_narrow(const uint8_t *flags, size_t groups, uint64_t *bits) {
    for (size_t group = 0; group < groups; group++) {
        uint64_t unflagged = 0;
        for (unsigned half = 0; half < GROUP; half += GROUP / 2, flags += GROUP / 2)
            unflagged |= (uint64_t)(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(
                             _mm256_loadu_si256((const void *)flags), _mm256_setzero_si256()))
                         << half;
        bits[group] &= ~unflagged;
    }
}

#define WIDE __attribute__((target("avx512bw,avx512dq,avx512vl,avx512vbmi2,bmi2,popcnt")))
enum { LANES = 16 };

#define EACH(word) _mm512_set1_epi32((int)(word))

WIDE ALWAYS_INLINE __m512i lane_numbers(void) {
    return _mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
}

WIDE static void unload(uint32_t *slots, takt_node first_node, size_t groups, uint64_t *arrived,
                        uint64_t *vacant) {
    __m512i nodes = _mm512_add_epi32(lane_numbers(), EACH(first_node));
    for (size_t group = 0; group < groups; group++) {
        uint64_t here = 0;
        uint64_t empty = 0;
#pragma GCC unroll 4
        for (uint32_t i = 0; i < GROUP; i += LANES, slots += LANES) {
            const __m512i destinations = _mm512_loadu_si512(slots);
            const __mmask16 at_end = _mm512_cmpeq_epi32_mask(destinations, nodes);
            here |= (uint64_t)at_end << i;
            empty |= (uint64_t)_mm512_cmpeq_epi32_mask(destinations, EACH(EMPTY)) << i;
            _mm512_mask_storeu_epi32(slots, at_end, EACH(EMPTY));
            nodes = _mm512_add_epi32(nodes, EACH(LANES));
        }
        arrived[group] = here;
        vacant[group] = here | empty;
    }
}

WIDE static void keep_flagged(const uint8_t *flags, size_t groups, uint64_t *bits) {
    for (size_t group = 0; group < groups; group++) {
        const __m512i bytes = _mm512_loadu_si512(flags + group * GROUP);
        bits[group] &= _mm512_test_epi8_mask(bytes, bytes);
    }
}

WIDE ALWAYS_INLINE uint32_t *list_word(uint64_t bits, uint32_t first, uint32_t *end) {
    const __m512i byte_numbers =
        _mm512_add_epi32(_mm512_mullo_epi32(lane_numbers(), EACH(0x04040404)), EACH(0x03020100));
    __m512i places = _mm512_mask_compress_epi8(byte_numbers, bits, byte_numbers);
    uint32_t *const new_end = end + __builtin_popcountll(bits);
    do {
        const __m512i widened = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(places));
        _mm512_storeu_si512(end, _mm512_add_epi32(widened, EACH(first)));
        places = _mm512_alignr_epi32(places, places, LANES / 4);
        end += LANES;
    } while (end < new_end);
    return new_end;
}

WIDE static bool list(struct bit_span *span, struct local_batch *locals) {
    struct bit_span left = *span;
    uint32_t *end = locals->items;
    for (; left.words < left.end && end <= locals->items + BATCH - GROUP; left.first += GROUP)
        if (*left.words++)
            end = list_word(left.words[-1], left.first, end);
    *span = left;
    locals->count = (size_t)(end - locals->items);
    return locals->count > 0;
}

/* Fewer packets are drawn one by one, and the entries of a larger sampler are prefetched. */
enum { FEWEST_DRAWN = 4, CACHED_CHOICES = 2048 };

typedef uint64_t narrow_longs __attribute__((vector_size(32)));
#define TARGET NARROW
#define NAMED(name) name##_narrow
#define longs narrow_longs
#define LANE_NUMBERS ((longs){0, 1, 2, 3})
#define PRODUCT_OF_LOW_HALVES(a, b) (longs) _mm256_mul_epu32((__m256i)(a), (__m256i)(b))
#define WIDEN(words) (longs) _mm256_cvtepu32_epi64(_mm_loadu_si128((const void *)(words)))
#define SHUFFLE(bytes, order) (longs) _mm256_shuffle_epi8((__m256i)(bytes), (__m256i)(order))
#include "engine/rings/hashing_body.h"

typedef uint64_t wide_longs __attribute__((vector_size(64)));
#define TARGET WIDE
#define NAMED(name) name
#define longs wide_longs
#define LANE_NUMBERS ((longs){0, 1, 2, 3, 4, 5, 6, 7})
#define PRODUCT_OF_LOW_HALVES(a, b) (longs) _mm512_mul_epu32((__m512i)(a), (__m512i)(b))
#define WIDEN(words) (longs) _mm512_cvtepu32_epi64(_mm256_loadu_si256((const void *)(words)))
#define SHUFFLE(bytes, order) (longs) _mm512_shuffle_epi8((__m512i)(bytes), (__m512i)(order))
#include "engine/rings/hashing_body.h"
#endif

void ring_kernels_upgrade(struct ring_kernels *kernels) {
#ifdef __x86_64__
    if (usable_instructions >= AVX2) {
        kernels->unload = unload_narrow;
        kernels->keep_flagged = keep_flagged_narrow;
        kernels->draw = draw_narrow;
        kernels->digest = digest_narrow;
    }
    if (usable_instructions >= AVX512_VBMI2)
        *kernels = (struct ring_kernels){unload, keep_flagged, list, draw, digest};
#else
    (void)kernels;
#endif
}
