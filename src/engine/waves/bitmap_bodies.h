/* The kernels on bitmaps, built like those of kernel_bodies.h. */
#ifndef TAKT_ENGINE_WAVES_BITMAP_BODIES_H
#define TAKT_ENGINE_WAVES_BITMAP_BODIES_H

#include "engine/waves/bitmap_kernels.h"
#include "engine/waves/vector.h"

enum { WORDS = WIDTH / 2, HELD_VECTORS = 8 };

typedef uint64_t bit_vector __attribute__((vector_size(8 * WORDS), aligned(1), may_alias));

#define BITS_AT(words) (*(bit_vector *)(words))
#define BITS_FROM(words) (*(const bit_vector *)(words))

/* Rotates each word down. */
#if WIDTH == 16
#define BITS_TURNED(bits, by)                                                                      \
    ((bit_vector)_mm512_rorv_epi64((__m512i)(bits), (__m512i)((bit_vector){0} + (by))))
#else
#define BITS_TURNED(bits, by) ((bits) >> (by) | (bits) << -(by) % 64)
#endif

/* The lower half of every 2, 4, ... 64 bits. */
static const uint64_t lower_halves[] = {0x5555555555555555, 0x3333333333333333, 0x0F0F0F0F0F0F0F0F,
                                        0x00FF00FF00FF00FF, 0x0000FFFF0000FFFF, 0x00000000FFFFFFFF};

/* Flips a bit, below 64, of each node's number. */
#define BITS_FLIPPED(bits, by)                                                                     \
    VECTOR_CHOOSE(lower_halves[__builtin_ctz(by)], (bits) >> (by), (bits) << (by))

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

/* For words in which some nodes go the `other` distance. */
INLINED void step_back_unevenly(const uint64_t *dead, struct bit_address usual,
                                const uint64_t *after, struct bitmap_distance other,
                                uint64_t *out) {
    const struct bit_address rare = address_of(after, other.distance);
    if (usual.down == 0 && rare.down == 0)
        for (size_t i = other.first; i < other.end; i += WORDS)
            BITS_AT(out + i) = BITS_FROM(dead + i) | VECTOR_CHOOSE(BITS_FROM(other.nodes + i),
                                                                   BITS_FROM(rare.low + 8 * i),
                                                                   BITS_FROM(usual.low + 8 * i));
    else
        for (size_t i = other.first; i < other.end; i += WORDS)
            BITS_AT(out + i) =
                BITS_FROM(dead + i) | VECTOR_CHOOSE(BITS_FROM(other.nodes + i),
                                                    BITS_SHIFTED(rare, i), BITS_SHIFTED(usual, i));
}

KERNEL static void step_back(const struct bitmap_hop *hop, const uint64_t *dead,
                             const uint64_t *after, size_t words, uint64_t *out) {
    if (hop->within_words) {
        const uint64_t by[] = {hop->distances[0].distance & 63, hop->distances[1].distance & 63};
        const uint64_t *others = hop->distances[1].nodes;
        for (size_t i = 0; i < words; i += WORDS)
            BITS_AT(out + i) =
                BITS_FROM(dead + i) |
                VECTOR_CHOOSE(BITS_FROM(others + i), BITS_TURNED(BITS_FROM(after + i), by[1]),
                              BITS_TURNED(BITS_FROM(after + i), by[0]));
        return;
    }
    const struct bit_address usual = address_of(after, hop->distances[0].distance);
    step_back_evenly(dead, usual, 0, hop->distances[1].first, out);
    step_back_evenly(dead, usual, hop->distances[1].end, words, out);
    for (size_t i = 1; i < hop->distance_count; i++)
        step_back_unevenly(dead, i == 1 ? usual : address_of(out, 0), after, hop->distances[i],
                           out);
}

#define EACH_OF(count) _Pragma("GCC unroll 16") for (size_t i = 0; i < (count); i++)
#define EACH_HELD EACH_OF(HELD_VECTORS)

/* A hop of a path, and the offset from the path's source to where it starts. */
struct path_step {
    const uint64_t *dead;
    uint32_t before, shift;
};

/* The bits of some words from `first` on stay in registers, and go back along the path. */
INLINED void follow_flips(const struct path_step *steps, size_t length, size_t first,
                          uint64_t *out) {
    bit_vector held[HELD_VECTORS] = {0};
    for (const struct path_step *step = steps + length; step-- > steps;) {
        const uint32_t shift = step->shift;
        const uint64_t *dead = step->dead;
        const size_t at = first ^ step->before / 64 / WORDS * WORDS;
        if (shift < 32) {
            EACH_HELD held[i] = BITS_FLIPPED(held[i], shift) | BITS_FROM(dead + (at ^ i * WORDS));
        } else {
            const vector from = VECTOR_FROM(lane_numbers) ^ shift / 32 % WIDTH;
            EACH_HELD held[i] = (bit_vector)VECTOR_PERMUTE((vector)held[i], from) |
                                BITS_FROM(dead + (at ^ i * WORDS));
        }
    }
    EACH_HELD BITS_AT(out + i * WORDS) = held[i];
}

/* The same round a ring. The bits that a shift takes out of a word are gathered apart, and go to
 * the word below at the end. */
INLINED void follow_ring(const struct path_step *steps, size_t length, size_t first, uint32_t ring,
                         uint64_t *out) {
    bit_vector held[HELD_VECTORS + 1] = {0};
    bit_vector spilled[HELD_VECTORS + 1] = {0};
    for (const struct path_step *step = steps; step < steps + length; step++) {
        const size_t node = MIN(first * 64 + step->before, first * 64 + step->before - ring);
        const uint64_t *dead = step->dead + node / 64;
        const bit_vector staying = ~(bit_vector){0} >> node % 64;
        EACH_OF(HELD_VECTORS + 1) {
            const bit_vector turned = BITS_TURNED(BITS_FROM(dead + i * WORDS), node % 64);
            held[i] |= turned & staying;
            spilled[i] |= turned & ~staying;
        }
    }
    EACH_HELD BITS_AT(out + i * WORDS) =
        held[i] | (bit_vector)VECTOR_PERMUTE_TWO((vector)spilled[i], (vector)spilled[i + 1],
                                                 VECTOR_FROM(lane_numbers) + 2);
}

/* The same on a folded ring of so many `vectors`. `before` is the vector, and `shift` the place in
 * it, where the path has come from node 0. */
INLINED void follow_folded(const struct path_step *steps, size_t length, size_t first,
                           size_t vectors, uint64_t *out) {
    bit_vector held[HELD_VECTORS] = {0};
    for (const struct path_step *step = steps; step < steps + length; step++) {
        const bool wraps = first / WORDS + step->before >= vectors;
        const uint64_t *dead = step->dead + first + (step->before - wraps * vectors) * WORDS;
        const vector halves = VECTOR_FROM(lane_numbers) + 2 * (step->shift + wraps);
        const bit_vector by = (bit_vector)halves / WIDTH % 64;
        EACH_HELD held[i] |=
            BITS_TURNED((bit_vector)VECTOR_PERMUTE(VECTOR_FROM(dead + i * WORDS), halves), by);
    }
    EACH_HELD BITS_AT(out + i * WORDS) = held[i];
}

/* Similar paths read the same words, so all take their turn while those are in the first cache. */
KERNEL static void follow(const struct bitmap_hop *hops, const struct bitmap_path *paths,
                          size_t count, struct word_range words, uint32_t ring, bool folded) {
    struct path_step steps[MOST_PATHS][LONGEST_FOLLOWED];
    for (size_t path = 0; path < count; path++)
        for (uint32_t i = 0, before = 0; i < paths[path].length; i++) {
            const struct bitmap_hop *hop = &hops[paths[path].hops[i]];
            steps[path][i] = folded ? (struct path_step){hop->folded, before % (ring / 64 / WORDS),
                                                         before / (ring / 64 / WORDS)}
                                    : (struct path_step){hop->dead, before, hop->offset};
            before = ring ? MIN(before + hop->offset, before + hop->offset - ring)
                          : before ^ hop->offset;
        }
    for (size_t done = 0; done < words.count; done += HELD_VECTORS * WORDS) {
        const size_t at = MIN(done, words.count - HELD_VECTORS * WORDS);
        for (size_t path = 0; path < count; path++)
            if (folded)
                follow_folded(steps[path], paths[path].length, words.first + at, ring / 64 / WORDS,
                              paths[path].out + at);
            else if (ring)
                follow_ring(steps[path], paths[path].length, words.first + at, ring,
                            paths[path].out + at);
            else
                follow_flips(steps[path], paths[path].length, words.first + at,
                             paths[path].out + at);
    }
}

INLINED uint32_t count_words(const bit_vector *bits) {
    uint32_t count = 0;
    EACH_OF(WORDS) count += (uint32_t)__builtin_popcountll((*bits)[i]);
    return count;
}

/* Leaves the sum's lower bits in `sums`, and its carries in `first`. */
INLINED void add_bits(bit_vector *sums, bit_vector *first, const bit_vector *second) {
    const bit_vector differing = *first ^ *second;
    *first = VECTOR_CHOOSE(differing, *sums, *first);
    *sums ^= differing;
}

/* Harley and Seal's method: adders leave only one vector in eight to be counted word by word. */
KERNEL static uint32_t count_bits(const uint64_t *bits, size_t words) {
    bit_vector sums[3] = {0};
    uint32_t count = 0;
    for (; words % (8 * WORDS) > 0; words--)
        count += (uint32_t)__builtin_popcountll(bits[words - 1]);
    for (size_t word = 0; word < words; word += 8 * WORDS) {
        bit_vector held[HELD_VECTORS];
        EACH_HELD held[i] = BITS_FROM(bits + word + i * WORDS);
        EACH_OF(4) add_bits(&sums[0], &held[2 * i], &held[2 * i + 1]);
        EACH_OF(2) add_bits(&sums[1], &held[4 * i], &held[4 * i + 2]);
        add_bits(&sums[2], &held[0], &held[4]);
        count += 8 * count_words(held);
    }
    EACH_OF(3) count += count_words(&sums[i]) << i;
    return count;
}

KERNEL static void add_hop(const uint64_t *dead, takt_node offset, size_t words, uint32_t ring,
                           uint64_t *out) {
    if (ring) {
        const size_t wrap = MIN(ceil_div(ring - offset, 64 * WORDS) * WORDS, words);
        step_back_evenly(out, address_of(dead, offset), 0, wrap, out);
        step_back_evenly(out, address_of(dead, (int64_t)offset - ring), wrap, words, out);
    }
    const vector from = VECTOR_FROM(lane_numbers) ^ offset / 32 % WIDTH;
    for (size_t first = 0; !ring && first < words; first += HELD_VECTORS * WORDS) {
        bit_vector held[HELD_VECTORS];
        EACH_HELD held[i] = (bit_vector)VECTOR_PERMUTE(
            VECTOR_FROM(dead + ((first + i * WORDS) ^ offset / 64 / WORDS * WORDS)), from);
        for (uint32_t bits = offset % 32; bits; bits &= bits - 1)
            EACH_HELD held[i] = BITS_FLIPPED(held[i], bits & -bits);
        EACH_HELD BITS_AT(out + first + i * WORDS) |= held[i];
    }
}

INLINED void turn_held(bit_vector *held, size_t side, bool flips, const uint64_t *nodes,
                       size_t amount) {
    const bit_vector turned = BITS_FROM(nodes);
    bit_vector before[LONGEST_HELD_LINE];
    EACH_OF(side) before[i] = held[i];
    EACH_OF(side)
    held[i] = VECTOR_CHOOSE(turned, before[flips ? i ^ amount : (i + amount) % side], before[i]);
}

/* `side` is a constant, so that the line stays in registers. */
INLINED void turn_in_registers(uint64_t *const *line, const bool *wanted, size_t side, bool flips,
                               const struct bitmap_turn *turns, size_t count, size_t words) {
    const size_t planes = bits_for(side);
    for (size_t word = 0; word < words; word += WORDS) {
        bit_vector held[LONGEST_HELD_LINE];
        EACH_OF(side) held[i] = BITS_FROM(line[i] + word);
        if (!flips && count > planes)
            turn_held(held, side, false, turns->nodes + word, 1);
#pragma GCC unroll 4
        for (size_t bit = 0; bit < 4; bit++)
            if (1U << bit < side)
                turn_held(held, side, flips, turns[count - planes + bit].nodes + word, 1U << bit);
        EACH_OF(side) if (wanted[i]) BITS_AT(line[i] + word) = held[i];
    }
}

/* The wanted bitmaps mostly lie side by side. The longest turn goes first, since each need only
 * fill those that the others can still take there. */
INLINED void turn_in_scratch(uint64_t *const *line, const bool *wanted, size_t side,
                             const struct bitmap_turn *turns, size_t count, size_t words,
                             uint64_t *scratch) {
    size_t start = 0;
    size_t span = side;
    for (size_t i = 0, gap = 0; i < 2 * side; i++) {
        gap = wanted[MIN(i, i - side)] ? 0 : gap + 1;
        start = side - gap < span ? (i + 1) % side : start;
        span = MIN(span, side - gap);
    }
    const size_t carry = count - bits_for(side);
    for (size_t word = 0; word < words; word += WORDS) {
        bit_vector *from = (bit_vector *)scratch;
        bit_vector *to = from + side;
        for (size_t i = 0; i < side; i++)
            from[i] = BITS_FROM(line[MIN(start + i, start + i - side)] + word);
        for (const struct bitmap_turn *next = turns + count; next-- > turns;) {
            const bit_vector turned = BITS_FROM(next->nodes + word);
            const size_t amount = next->amount;
            const size_t filled = MIN(span + amount - 1 + carry, side);
            for (size_t i = 0; i < MIN(side - amount, filled); i++)
                to[i] = VECTOR_CHOOSE(turned, from[i + amount], from[i]);
            for (size_t i = side - amount; i < filled; i++)
                to[i] = VECTOR_CHOOSE(turned, from[i + amount - side], from[i]);
            bit_vector *const results = to;
            to = from;
            from = results;
        }
        for (size_t i = 0; i < span; i++)
            if (wanted[MIN(start + i, start + i - side)])
                BITS_AT(line[MIN(start + i, start + i - side)] + word) = from[i];
    }
}

KERNEL static void turn(uint64_t *const *line, const bool *wanted, size_t side, bool flips,
                        const struct bitmap_turn *turns, size_t count, size_t words,
                        uint64_t *scratch) {
#pragma GCC unroll 16
    for (size_t held = 2; held <= LONGEST_HELD_LINE; held++)
        if (side == held && is_power_of_two(held) && flips)
            turn_in_registers(line, wanted, held, true, turns, count, words);
        else if (side == held)
            turn_in_registers(line, wanted, held, false, turns, count, words);
    if (side > LONGEST_HELD_LINE)
        turn_in_scratch(line, wanted, side, turns, count, words, scratch);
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

/* Three of the six steps of a transposition, on eight bitmaps that are 2^`lowest` apart. */
INLINED void transpose_held(bit_vector *held, unsigned lowest) {
#pragma GCC unroll 3
    for (unsigned bit = 0; bit < 3; bit++)
        EACH_HELD if (!(i >> bit & 1)) {
            const bit_vector low = held[i];
            const bit_vector high = held[i | 1U << bit];
            const uint64_t lower = lower_halves[lowest + bit];
            held[i] = VECTOR_CHOOSE(lower, low, high << (1U << (lowest + bit)));
            held[i | 1U << bit] = VECTOR_CHOOSE(lower, low >> (1U << (lowest + bit)), high);
        }
}

KERNEL static void transpose(uint64_t *const *bitmaps, size_t words) {
    for (unsigned pass = 0; pass < 16; pass++)
        for (size_t word = 0; word < words; word += WORDS) {
            uint64_t *const *first = bitmaps + (pass < 8 ? pass * 8 : pass - 8);
            const size_t apart = pass < 8 ? 1 : 8;
            bit_vector held[HELD_VECTORS];
            EACH_HELD held[i] = BITS_FROM(first[i * apart] + word);
            if (pass < 8)
                transpose_held(held, 0);
            else
                transpose_held(held, 3);
            EACH_HELD BITS_AT(first[i * apart] + word) = held[i];
        }
}

#define BITMAP_KERNELS                                                                             \
    { step_back, follow, add_hop, turn, add_masked, find_above, count_bits, transpose }

#endif
