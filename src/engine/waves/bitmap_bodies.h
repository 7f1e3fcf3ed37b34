/* The kernels on bitmaps, built like those of kernel_bodies.h. */
#ifndef TAKT_ENGINE_WAVES_BITMAP_BODIES_H
#define TAKT_ENGINE_WAVES_BITMAP_BODIES_H

#include "engine/waves/bitmap_kernels.h"
#include "engine/waves/vector.h"

enum { WORDS = WIDTH / 2, SWAPPED_VECTORS = 8 };

typedef uint64_t bit_vector __attribute__((vector_size(8 * WORDS), aligned(1), may_alias));

#define BITS_AT(words) (*(bit_vector *)(words))
#define BITS_FROM(words) (*(const bit_vector *)(words))

/* The lower half of every 2, 4, ... 64 bits. */
static const uint64_t lower_halves[] = {0x5555555555555555, 0x3333333333333333, 0x0F0F0F0F0F0F0F0F,
                                        0x00FF00FF00FF00FF, 0x0000FFFF0000FFFF, 0x00000000FFFFFFFF};

/* Where the bits of the nodes that are so much further on begin. */
struct bit_address {
    const char *low, *high;
    unsigned down, up; /* the shifts that put those together */
};

INLINED struct bit_address address_of(const uint64_t *bits, int64_t distance) {
    const bool in_bytes = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && distance % 8 == 0;
    const char *low = (const char *)bits + (in_bytes ? distance / 8 : (distance >> 6) * 8);
    const unsigned down = in_bytes ? 0 : distance & 63;
    return (struct bit_address){low, down ? low + 8 : low, down, -down % 64};
}

#define BITS_SHIFTED(address, word)                                                                \
    (BITS_FROM((address).low + 8 * (word)) >> (address).down |                                     \
     BITS_FROM((address).high + 8 * (word)) << (address).up)

/* For words in which all nodes go the same `distance`. */
INLINED void step_back_evenly(const uint64_t *dead, struct bit_address after, size_t first,
                              size_t end, uint64_t *out) {
    if (after.down == 0)
        for (size_t i = first; i < end; i += WORDS)
            BITS_AT(out + i) = BITS_FROM(dead + i) | BITS_FROM(after.low + 8 * i);
    else
        for (size_t i = first; i < end; i += WORDS)
            BITS_AT(out + i) = BITS_FROM(dead + i) | BITS_SHIFTED(after, i);
}

KERNEL static void step_back(const struct bitmap_hop *hop, const uint64_t *after, size_t words,
                             uint64_t *out) {
    const uint32_t first_wrapping = hop->rotation.period - hop->rotation.shift;
    const struct bit_address straight = address_of(after, hop->rotation.shift);
    const struct bit_address wrapped = address_of(after, -(int64_t)first_wrapping);
    const uint64_t *dead = hop->dead;
    const uint64_t *wrapping = hop->wrapping;
    /* A period of more than half of the bits is the only one, so its ends meet in one vector. */
    const bool one_period = words > BITMAP_BLOCK && hop->rotation.period > words * 32;
    const size_t first = one_period ? first_wrapping / 64 / WORDS * WORDS : 0;
    const size_t end = one_period ? first + WORDS : words;
    step_back_evenly(dead, straight, 0, first, out);
    if (straight.down == 0 && wrapped.down == 0)
        for (size_t i = first; i < end; i += WORDS)
            BITS_AT(out + i) = BITS_FROM(dead + i) | VECTOR_CHOOSE(BITS_FROM(wrapping + i),
                                                                   BITS_FROM(wrapped.low + 8 * i),
                                                                   BITS_FROM(straight.low + 8 * i));
    else
        for (size_t i = first; i < end; i += WORDS)
            BITS_AT(out + i) = BITS_FROM(dead + i) |
                               VECTOR_CHOOSE(BITS_FROM(wrapping + i), BITS_SHIFTED(wrapped, i),
                                             BITS_SHIFTED(straight, i));
    step_back_evenly(dead, wrapped, end, words, out);
}

#define EACH_HELD _Pragma("GCC unroll 8") for (size_t i = 0; i < SWAPPED_VECTORS; i++)

/* The bits of some words from `first` on stay in registers. They have come to the words at `at`,
 * in the order of i ^ `at`. */
INLINED void swap_words_back(const struct bitmap_hop *hops, struct bitmap_path path, size_t first,
                             size_t at) {
    bit_vector held[SWAPPED_VECTORS];
    EACH_HELD held[i] = BITS_FROM(path.after + (at ^ i * WORDS));
    for (size_t step = path.length; step-- > 0;) {
        const uint32_t shift = hops[path.hops[step]].rotation.shift;
        const uint64_t *dead = hops[path.hops[step]].dead;
        at ^= shift / 64 / WORDS * WORDS;
        if (shift < 32) {
            const uint64_t lower = lower_halves[__builtin_ctz(shift)];
            EACH_HELD held[i] = VECTOR_CHOOSE(lower, held[i] >> shift, held[i] << shift) |
                                BITS_FROM(dead + (at ^ i * WORDS));
        } else {
            const vector from = VECTOR_FROM(lane_numbers) ^ shift / 32 % WIDTH;
            EACH_HELD held[i] = (bit_vector)VECTOR_PERMUTE((vector)held[i], from) |
                                BITS_FROM(dead + (at ^ i * WORDS));
        }
    }
    EACH_HELD BITS_AT(path.out + first + i * WORDS) = held[i];
}

/* Similar paths read the same words, so all take their turn while those are in the first cache. */
KERNEL static void swap_back(const struct bitmap_hop *hops, const struct bitmap_path *paths,
                             size_t count, size_t words) {
    size_t ends[MOST_PATHS] = {0};
    for (size_t path = 0; path < count; path++)
        for (size_t step = 0; step < paths[path].length; step++)
            ends[path] ^= hops[paths[path].hops[step]].rotation.shift / 64 / WORDS * WORDS;
    for (size_t first = 0; first < words; first += SWAPPED_VECTORS * WORDS)
        for (size_t path = 0; path < count; path++)
            swap_words_back(hops, paths[path], first, first ^ ends[path]);
}

/* Two turns of a pair, if there is one `more`, undo each other. */
INLINED void turn_pair(uint64_t *first, uint64_t *second, const uint64_t *nodes,
                       const uint64_t *more, size_t words) {
    for (size_t i = 0; i < words; i += WORDS) {
        const bit_vector ours = BITS_FROM(first + i);
        const bit_vector theirs = BITS_FROM(second + i);
        bit_vector turned = BITS_FROM(nodes + i);
        if (more)
            turned ^= BITS_FROM(more + i);
        const bit_vector changing = (ours ^ theirs) & turned;
        BITS_AT(first + i) = ours ^ changing;
        BITS_AT(second + i) = theirs ^ changing;
    }
}

KERNEL static void turn(uint64_t *const *line, size_t side, const struct bitmap_turn *turns,
                        size_t count, size_t words, uint64_t *scratch) {
    if (side == 2)
        turn_pair(line[0], line[1], turns->nodes, count > 1 ? turns[1].nodes : NULL, words);
    for (size_t word = 0; side > 2 && word < words; word += WORDS) {
        bit_vector *from = (bit_vector *)scratch;
        bit_vector *to = from + side;
        for (size_t i = 0; i < side; i++)
            from[i] = BITS_FROM(line[i] + word);
        for (const struct bitmap_turn *next = turns; next < turns + count; next++) {
            const bit_vector turned = BITS_FROM(next->nodes + word);
            const size_t amount = next->amount;
            for (size_t i = 0; i + amount < side; i++)
                to[i] = VECTOR_CHOOSE(turned, from[i + amount], from[i]);
            for (size_t i = side - amount; i < side; i++)
                to[i] = VECTOR_CHOOSE(turned, from[i + amount - side], from[i]);
            bit_vector *const filled = to;
            to = from;
            from = filled;
        }
        for (size_t i = 0; i < side; i++)
            BITS_AT(line[i] + word) = from[i];
    }
}

KERNEL static void add_masked(const uint64_t *bits, const uint64_t *mask, size_t words,
                              uint64_t *out) {
    for (size_t i = 0; i < words; i += WORDS)
        BITS_AT(out + i) |= BITS_FROM(bits + i) & BITS_FROM(mask + i);
}

KERNEL static const uint64_t *find_above(const struct bitmap_turn *planes, size_t count,
                                         uint64_t limit, size_t words, uint64_t *out) {
    const size_t lowest = (size_t)__builtin_ctzll(~limit); /* no lower bit can exceed its own */
    const uint64_t *above = planes[lowest].nodes;
    for (size_t bit = lowest + 1; bit < count; bit++, above = out) {
        const uint64_t *plane = planes[bit].nodes;
        const uint64_t is_zero = (limit >> bit & 1) - 1;
        for (size_t i = 0; i < words; i += WORDS)
            BITS_AT(out + i) = (BITS_FROM(above + i) & BITS_FROM(plane + i)) |
                               (is_zero & (BITS_FROM(above + i) | BITS_FROM(plane + i)));
    }
    return above;
}

KERNEL static void transpose(uint64_t *const *bitmaps, size_t words) {
    for (size_t word = 0; word < words; word += WORDS) {
        bit_vector held[64];
        for (size_t i = 0; i < 64; i++)
            held[i] = BITS_FROM(bitmaps[i] + word);
#pragma GCC unroll 6
        for (size_t bit = 0; bit < 6; bit++)
            for (size_t half = 1U << bit, low = 0; low < 64; low = (low + half + 1) & ~half) {
                const bit_vector differing =
                    (held[low] >> half ^ held[low + half]) & lower_halves[bit];
                held[low] ^= differing << half;
                held[low + half] ^= differing;
            }
        for (size_t i = 0; i < 64; i++)
            BITS_AT(bitmaps[i] + word) = held[i];
    }
}

#define BITMAP_KERNELS                                                                             \
    { step_back, swap_back, turn, add_masked, find_above, transpose }

#endif
