#include "core/sort.h"

#include "core/lanes.h"

#include <stdlib.h>
#include <string.h>

static int compare_words(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

void sort_words(uint64_t *words, size_t count) {
    enum { MANY = 1024 };
    uint64_t *spare = count >= MANY ? malloc(count * sizeof *words) : NULL;
    if (!spare) {
        if (count > 1)
            qsort(words, count, sizeof *words, compare_words);
        return;
    }
    uint64_t varying = 1;
    for (size_t i = 0; i < count; i++)
        varying |= words[i] ^ words[0];
    if (sort_by_bits(words, spare, count, 0, 64 - (unsigned)__builtin_clzll(varying)) == spare)
        memcpy(words, spare, count * sizeof *words);
    free(spare);
}

size_t sort_distinct(uint64_t *words, size_t count) {
    sort_words(words, count);
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++)
        if (distinct == 0 || words[i] != words[distinct - 1])
            words[distinct++] = words[i];
    return distinct;
}

size_t lower_bound(const uint64_t *words, size_t count, uint64_t word) {
    size_t low = 0;
    while (count > 0) {
        size_t half = count / 2;
        bool below = words[low + half] < word;
        low += below ? half + 1 : 0;
        count = below ? count - half - 1 : half;
    }
    return low;
}

enum { WIDEST_DIGIT = 11 };

ALWAYS_INLINE void distribute(const uint64_t *from, uint64_t *to, size_t count, unsigned shift,
                              uint64_t mask, size_t *sizes) {
    for (size_t digit = 0, total = 0; digit <= mask; digit++) {
        const size_t size = sizes[digit];
        sizes[digit] = total;
        total += size;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const uint64_t word = from[i];
        uint64_t *place = to + sizes[word >> shift & mask]++;
        /* Stores that miss the cache wait for each other, but prefetches overlap. */
        __builtin_prefetch(place + 2, 1);
        *place = word;
    }
}

/* One reading counts two digits, and fetches the room that the first of them scatters into. */
IN_PASSES static uint64_t *sort_digits(uint64_t *words, uint64_t *spare, size_t count,
                                       unsigned low_bit, unsigned bits) {
    const unsigned widest = MIN(WIDEST_DIGIT, MAX(bits_for(count), 4));
    while (bits > 0) {
        const unsigned width = (unsigned)ceil_div(bits, ceil_div(bits, widest));
        const unsigned both = MIN(2 * width, bits);
        const uint64_t mask = (UINT64_C(1) << width) - 1;
        const uint64_t high_mask = (UINT64_C(1) << (both - width)) - 1;
        size_t sizes[2][1 << WIDEST_DIGIT];
        memset(sizes[0], 0, (mask + 1) * sizeof(size_t));
        memset(sizes[1], 0, (high_mask + 1) * sizeof(size_t));
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) {
            const uint64_t digits = words[i] >> low_bit;
            sizes[0][digits & mask]++;
            if (high_mask)
                sizes[1][digits >> width & high_mask]++;
            __builtin_prefetch(spare + i, 1);
        }
        distribute(words, spare, count, low_bit, mask, sizes[0]);
        if (!high_mask)
            return spare;
        distribute(spare, words, count, low_bit + width, high_mask, sizes[1]);
        low_bit += both;
        bits -= both;
    }
    return words;
}

uint64_t *sort_by_bits(uint64_t *words, uint64_t *spare, size_t count, unsigned low_bit,
                       unsigned bits) {
    return sort_digits(words, spare, count, low_bit, bits);
}
