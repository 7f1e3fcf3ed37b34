/* The kernels for AVX2 and AVX-512. */
#include "core/instructions.h"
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
        uint64_t flagged = 0;
        for (unsigned half = 0; half < GROUP; half += GROUP / 2, flags += GROUP / 2)
            flagged |= (uint64_t)(uint32_t)_mm256_movemask_epi8(
                           _mm256_slli_epi64(_mm256_loadu_si256((const void *)flags), 7))
                       << half;
        bits[group] &= flagged;
    }
}

#define WIDE __attribute__((target("avx512bw,avx512dq,avx512vl,avx512vbmi2,bmi2,popcnt")))
enum { LANES = 16, LONG_LANES = 8 };

#define EACH(word) _mm512_set1_epi32((int)(word))
#define EACH_LONG(word) _mm512_set1_epi64((long long)(word))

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
    return list_words(span, locals, list_word);
}

typedef uint64_t longs __attribute__((vector_size(64)));

WIDE ALWAYS_INLINE longs product_of_low_halves(longs a, longs b) {
    return (longs)_mm512_mul_epu32((__m512i)a, (__m512i)b);
}

/* hash_pair() in each lane: the steps of XXH3 for 16 bytes. */
WIDE ALWAYS_INLINE longs hash_pairs(uint64_t key, longs first, longs second) {
    const uint8_t *secret = XXH3_kSecret;
    const longs a = first ^ ((XXH_readLE64(secret + 24) ^ XXH_readLE64(secret + 32)) + key);
    const longs b = second ^ ((XXH_readLE64(secret + 40) ^ XXH_readLE64(secret + 48)) - key);
    const longs lower = product_of_low_halves(a >> 32, b) + (product_of_low_halves(a, b) >> 32);
    const longs upper = product_of_low_halves(a, b >> 32) + (lower & UINT32_MAX);
    const longs high = product_of_low_halves(a >> 32, b >> 32) + (lower >> 32) + (upper >> 32);
    const __m512i reversal = _mm512_set4_epi32(0x08090A0B, 0x0C0D0E0F, 0x00010203, 0x04050607);
    longs hash = 16 + (longs)_mm512_shuffle_epi8((__m512i)a, reversal) + b + (high ^ (a * b));
    hash = (hash ^ hash >> 37) * UINT64_C(0x165667919E3779F9);
    return hash ^ hash >> 32;
}

WIDE ALWAYS_INLINE __mmask8 first_lanes(size_t count) {
    return (__mmask8)_bzhi_u32(0xFF, (unsigned)MIN(count, LONG_LANES));
}

WIDE ALWAYS_INLINE longs load_widened(const uint32_t *words, __mmask8 lanes) {
    return (longs)_mm512_cvtepu32_epi64(_mm256_maskz_loadu_epi32(lanes, words));
}

/* As draw_packet(), in passes whose steps overlap. */
WIDE static void draw(const struct sources *sources, const struct local_batch *locals,
                      struct packet_batch *batch) {
    const struct sources own = *sources;
    const size_t count = locals->count;
    if (count < LONG_LANES / 2 || own.choices->count > UINT32_MAX) {
        draw_packets(sources, locals, batch);
        return;
    }
    uint32_t *serials = batch->words[SERIAL];
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        serials[i] = own.made[locals->items[i]]++;
    const longs size = (longs)EACH_LONG(own.choices->count);
    longs scaled[BATCH / LONG_LANES]; /* a choice's index, and 32 bits of fraction */
    for (size_t i = 0; i < count; i += LONG_LANES) {
        const __mmask8 lanes = first_lanes(count - i);
        const longs random =
            hash_pairs(own.key, load_widened(locals->items + i, lanes) + own.first_node,
                       load_widened(serials + i, lanes));
        scaled[i / LONG_LANES] =
            product_of_low_halves(random >> 32, size) + (product_of_low_halves(random, size) >> 32);
    }
    const char *choices = (const char *)own.choices->items;
    _Static_assert(sizeof(struct choice) == 16 && offsetof(struct choice, rings) == 12,
                   "two long words");
    for (size_t i = 0; i < count; i += LONG_LANES) {
        const longs draws = scaled[i / LONG_LANES];
        const __m512i places = (__m512i)(draws >> 32 << 4);
        const longs front = (longs)_mm512_i64gather_epi64(places, choices, 1);
        const longs back = (longs)_mm512_i64gather_epi64(places, choices + 8, 1);
        const longs second = (longs)((draws & UINT32_MAX) >= (front & UINT32_MAX));
        const longs offsets = (second & back & UINT32_MAX) | (~second & front >> 32);
        const longs rings = (second & back >> 48) | (~second & back >> 32 & UINT16_MAX);
        const longs beyond =
            load_widened(locals->items + i, first_lanes(count - i)) + own.first_node + offsets;
        const __m512i destinations =
            _mm512_min_epu64((__m512i)beyond, (__m512i)(beyond - own.nodes));
        _mm256_storeu_epi32(batch->words[DESTINATION] + i, _mm512_cvtepi64_epi32(destinations));
        _mm256_storeu_epi32(batch->rings + i, _mm512_cvtepi64_epi32((__m512i)rings));
    }
}

WIDE static struct digest digest(uint64_t key, takt_node first_node,
                                 const struct local_batch *locals, takt_port ring, uint32_t cycle) {
    longs low = {0};
    longs high = {0};
    for (size_t i = 0; i < locals->count; i += LONG_LANES) {
        const __mmask8 lanes = first_lanes(locals->count - i);
        const longs nodes = load_widened(locals->items + i, lanes) + first_node;
        const longs hashes = (longs)_mm512_maskz_mov_epi64(
            lanes, (__m512i)hash_pairs(key, nodes << 32 | ring, (longs)EACH_LONG(cycle)));
        low += hashes;
        high += hashes >> 32;
    }
    struct digest sum = {0};
    for (size_t lane = 0; lane < LONG_LANES; lane++)
        sum = (struct digest){sum.low + low[lane], sum.high + high[lane]};
    return sum;
}
#endif

void ring_kernels_upgrade(struct ring_kernels *kernels) {
#ifdef __x86_64__
    if (usable_instructions >= AVX2) {
        kernels->unload = unload_narrow;
        kernels->keep_flagged = keep_flagged_narrow;
    }
    if (usable_instructions >= AVX512_VBMI2)
        *kernels = (struct ring_kernels){unload, keep_flagged, list, draw, digest};
#else
    (void)kernels;
#endif
}
