/* The bit-sliced kernel for AVX-512, with planes of PACKED times LANES bits. */
#include "engine/routers/planes.h"

#include <immintrin.h>

#define WIDE __attribute__((target("avx512f,avx512bw,avx512vl,avx512vbmi2,bmi,bmi2,popcnt")))
#define KERNEL WIDE ALWAYS_INLINE

typedef uint64_t plane __attribute__((vector_size(PACKED * LANES / 8)));

KERNEL uint64_t filled_words(const plane *lanes) {
#if PACKED * LANES == 512
    return _mm512_test_epi64_mask((__m512i)*lanes, (__m512i)*lanes);
#else
    return _mm256_test_epi64_mask((__m256i)*lanes, (__m256i)*lanes);
#endif
}

/* As list_word(), but it may write 16 places too many. */
KERNEL uint32_t *list_lanes(uint64_t word, uint32_t first, uint32_t step, uint32_t *out) {
    const __m512i numbers =
        (__m512i)((__v8du){0, 1, 2, 3, 4, 5, 6, 7} * 0x0808080808080808 + 0x0706050403020100);
    __m512i set = _mm512_mask_compress_epi8(numbers, word, numbers);
    uint32_t *const end = out + __builtin_popcountll(word);
    do {
        const __m512i lanes = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(set));
        const __m512i offsets = _mm512_madd_epi16(lanes, _mm512_set1_epi32((int)step));
        _mm512_storeu_si512(out, _mm512_add_epi32(_mm512_set1_epi32((int)first), offsets));
        set = _mm512_alignr_epi32(set, set, 4);
        out += 16;
    } while (UNLIKELY(out < end));
    return end;
}

#include "engine/routers/sliced_body.h"

WIDE static void move(struct router_model *self) {
    move_sliced(self);
}
