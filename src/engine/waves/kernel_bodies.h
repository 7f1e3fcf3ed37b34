/* The kernels, for vectors of any WIDTH. A file defines KERNEL and INLINED, the attributes of them
 * and of their parts, and the most ROW_VECTORS, and includes this once. */
#ifndef TAKT_ENGINE_WAVES_KERNEL_BODIES_H
#define TAKT_ENGINE_WAVES_KERNEL_BODIES_H

#include "engine/waves/bitmap_bodies.h"
#include "engine/waves/check_bodies.h"
#include "engine/waves/lookup.h"
#include "engine/waves/rotate.h"
#include "engine/waves/vector.h"

#include <string.h>

/* Reads all before it writes any, so the two may overlap. */
INLINED void move_group(uint32_t *to, const uint32_t *from) {
    vector held[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        held[i] = VECTOR_FROM(from + i * WIDTH);
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        VECTOR_AT(to + i * WIDTH) = held[i];
}

INLINED void move_ends(uint32_t *to, const uint32_t *from, size_t count, size_t each) {
    uint32_t ends[2][WIDTH / 2];
    memcpy(ends[0], from, each * sizeof *to);
    memcpy(ends[1], from + count - each, each * sizeof *to);
    memcpy(to, ends[0], each * sizeof *to);
    memcpy(to + count - each, ends[1], each * sizeof *to);
}

/* Fewer than WIDTH. */
INLINED void move_few(uint32_t *to, const uint32_t *from, size_t count) {
    if (count >= WIDTH / 2)
        move_ends(to, from, count, WIDTH / 2);
    else if (count >= WIDTH / 4)
        move_ends(to, from, count, WIDTH / 4);
    else if (count >= 2)
        move_ends(to, from, count, 2);
    else if (count == 1)
        *to = *from;
}

/* As move_group() for successive groups, in rising or falling order. A vector as wide as a line of
 * the cache is slow to read across two, so this reads whole lines, up to a vector past either end,
 * and turns them in registers. */
INLINED void move_skewed(uint32_t *to, const uint32_t *from, size_t groups, bool rising) {
    const uint32_t skew = (uint32_t)((uintptr_t)from / sizeof *from % WIDTH);
    const vector picks = VECTOR_FROM(lane_numbers) + skew;
    const uint32_t *lines = from - skew;
    vector held[5];
    held[rising ? 4 : 0] = VECTOR_FROM(lines + (rising ? 0 : groups * GROUP));
    for (size_t group = 0; group < groups; group++) {
        const size_t at = (rising ? group : groups - 1 - group) * GROUP;
        held[rising ? 0 : 4] = held[rising ? 4 : 0];
#pragma GCC unroll 4
        for (size_t i = rising; i < 4U + rising; i++)
            held[i] = VECTOR_FROM(lines + at + i * WIDTH);
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++)
            VECTOR_AT(to + at + i * WIDTH) = VECTOR_PERMUTE_TWO(held[i], held[i + 1], picks);
    }
}

/* The middle goes in aligned steps. The ragged ends are read first and written last. */
INLINED void move_run(uint32_t *to, const uint32_t *from, size_t count) {
    if (count < WIDTH) {
        move_few(to, from, count);
        return;
    }
    const vector head = VECTOR_FROM(from);
    const vector tail = VECTOR_FROM(from + count - WIDTH);
    size_t first = -(uintptr_t)to % sizeof(vector) / sizeof *to;
    size_t end = count - (count - first) % WIDTH;
    const bool rising = (uintptr_t)to - (uintptr_t)from >= count * sizeof *to;
    const size_t groups = WIDTH == 16 && count > 8 * GROUP ? (end - first - 2 * WIDTH) / GROUP : 0;
    if (groups > 0 && rising) {
        VECTOR_AT(to + first) = VECTOR_FROM(from + first);
        move_skewed(to + first + WIDTH, from + first + WIDTH, groups, true);
        first += WIDTH + groups * GROUP;
    } else if (groups > 0) {
        VECTOR_AT(to + end - WIDTH) = VECTOR_FROM(from + end - WIDTH);
        end -= WIDTH + groups * GROUP;
        move_skewed(to + end, from + end, groups, false);
    }
    if (rising) {
        for (; first + GROUP <= end; first += GROUP)
            move_group(to + first, from + first);
        for (; first < end; first += WIDTH)
            VECTOR_AT(to + first) = VECTOR_FROM(from + first);
    } else {
        for (; first + GROUP <= end; end -= GROUP)
            move_group(to + end - GROUP, from + end - GROUP);
        for (; first < end; end -= WIDTH)
            VECTOR_AT(to + end - WIDTH) = VECTOR_FROM(from + end - WIDTH);
    }
    VECTOR_AT(to) = head;
    VECTOR_AT(to + count - WIDTH) = tail;
}

KERNEL static void move(uint32_t *to, const uint32_t *from, size_t count) {
    move_run(to, from, count);
}

/* For `count` consecutive positions of one period. The tags that go up and those that wrap around
 * would overwrite each other, so the shorter run goes through `scratch`. */
INLINED void rotate_period(takt_rotation rotation, takt_node *tags, uint32_t count,
                           takt_node *scratch) {
    const uint32_t up = rotation.shift;
    const uint32_t down = rotation.period - up;
    const size_t rising = count > up ? count - up : 0;
    const size_t falling = count > down ? count - down : 0;
    if (falling <= rising) {
        if (falling > 0)
            move_run(scratch, tags + down, falling);
        if (rising > 0)
            move_run(tags + up, tags, rising);
        move_run(tags, scratch, falling);
    } else {
        move_run(scratch, tags, rising);
        move_run(tags, tags + down, falling);
        if (rising > 0)
            move_run(tags + up, scratch, rising);
    }
}

/* `step`, which divides `half`, is a constant, so that the inner loop unrolls fully. */
INLINED void swap_halves(takt_node *tags, size_t count, size_t half, size_t step) {
    for (takt_node *period = tags; period < tags + count; period += 2 * half)
        for (takt_node *low = period; low < period + half; low += step)
#pragma GCC unroll 4
            for (size_t i = 0; i < step; i += WIDTH) {
                const vector lower = VECTOR_AT(low + i);
                VECTOR_AT(low + i) = VECTOR_AT(low + half + i);
                VECTOR_AT(low + half + i) = lower;
            }
}

/* For a `stride` of whole pairs of vectors. Each pair goes round all its places in the period. */
INLINED void pass_round(takt_rotation rotation, size_t stride, takt_node *tags, size_t count) {
    const size_t down = rotation.period - rotation.shift;
    for (takt_node *period = tags; period < tags + count; period += rotation.period)
        for (takt_node *column = period; column < period + stride; column += 2 * WIDTH) {
            const vector first[2] = {VECTOR_FROM(column), VECTOR_FROM(column + WIDTH)};
            size_t to = 0;
            for (size_t from = down; from != 0;
                 from = from < rotation.shift ? from + down : from - rotation.shift) {
                VECTOR_AT(column + to) = VECTOR_FROM(column + from);
                VECTOR_AT(column + to + WIDTH) = VECTOR_FROM(column + from + WIDTH);
                to = from;
            }
            VECTOR_AT(column + to) = first[0];
            VECTOR_AT(column + to + WIDTH) = first[1];
        }
}

INLINED void permute_vectors(takt_rotation rotation, takt_node *tags, size_t count) {
    const vector indices = VECTOR_FROM(lane_numbers);
    const uint32_t inside = rotation.period - 1;
    const vector from = (indices & ~inside) | ((indices - rotation.shift) & inside);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i += WIDTH)
        VECTOR_AT(tags + i) = VECTOR_PERMUTE(VECTOR_AT(tags + i), from);
}

INLINED void blend_vector(takt_node *at, vector *below, vector *here, const vector *from_below,
                          const uint32_t *picks) {
    const vector above = VECTOR_FROM(at + WIDTH);
    VECTOR_AT(at) =
        VECTOR_PERMUTE_TWO(*here, VECTOR_CHOOSE(*from_below, *below, above), VECTOR_FROM(picks));
    *below = *here;
    *here = above;
}

/* For a period of at most WIDTH. A vector then takes so few tags from the vectors on either side
 * that both lots fit into one. The ragged end is gathered first and stored last. */
INLINED void blend_neighbours(const struct rotator *rotator, takt_node *tags, size_t count) {
    const uint32_t period = rotator->rotation.period;
    const vector from_below =
        (vector)(VECTOR_FROM(lane_numbers) >= WIDTH - rotator->rotation.shift);
    takt_node *const last = tags + count - WIDTH;
    const vector ragged = VECTOR_PERMUTE_TWO(
        VECTOR_FROM(last),
        VECTOR_CHOOSE(from_below, VECTOR_FROM(last - WIDTH), VECTOR_FROM(last + WIDTH)),
        VECTOR_FROM(rotator->picks + (period - 1) * WIDTH));
    const uint32_t *const picks = rotator->picks;
    vector below = VECTOR_FROM(tags - WIDTH);
    vector here = VECTOR_FROM(tags);
    const size_t all_picks = PICKED_ROUNDS * period * WIDTH;
    size_t pick = 0;
    takt_node *at = tags;
    for (; at + GROUP - WIDTH <= last; pick = pick + GROUP < all_picks ? pick + GROUP : 0)
#pragma GCC unroll 4
        for (size_t i = 0; i < GROUP; i += WIDTH, at += WIDTH)
            blend_vector(at, &below, &here, &from_below, picks + pick + i);
    for (; at <= last; at += WIDTH, pick += WIDTH)
        blend_vector(at, &below, &here, &from_below, picks + pick);
    VECTOR_AT(last) = ragged;
}

/* What a rotation brings to a vector. Its nodes' `places` in their periods are fractions of 2^32,
 * in `units`, so that they wrap around by themselves. */
INLINED void gather_rotated(vector *gathered, takt_rotation rotation, const takt_node *at,
                            const vector *places, uint32_t unit) {
    const vector wraps = (vector)(*places < rotation.shift * unit);
    *gathered = (VECTOR_FROM(at + (rotation.period - rotation.shift)) & wraps) |
                (VECTOR_FROM(at - rotation.shift) & ~wraps);
}

/* For a period up to GROUP, and at least a group of tags, but too few for rounding to add up to a
 * unit. Each group is stored after the next has been read, and the ragged end last. */
INLINED void blend_shifted(takt_rotation rotation, takt_node *tags, uint32_t count) {
    const uint32_t unit = UINT32_MAX / rotation.period + 1;
    takt_node *const last = tags + count - GROUP;
    vector places[4];
    vector held[4];
    vector ragged[4];
#pragma GCC unroll 4
    for (uint32_t i = 0; i < 4; i++) {
        places[i] = (VECTOR_FROM(lane_numbers) + i * WIDTH) * unit;
        const vector at_end = places[i] + (count - GROUP) * unit;
        gather_rotated(&ragged[i], rotation, last + i * WIDTH, &at_end, unit);
        gather_rotated(&held[i], rotation, tags + i * WIDTH, &places[i], unit);
    }
#pragma GCC unroll 2
    for (takt_node *at = tags; at < last; at += GROUP) {
        vector next[4];
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++) {
            places[i] += GROUP * unit;
            gather_rotated(&next[i], rotation, at + GROUP + i * WIDTH, &places[i], unit);
        }
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++) {
            VECTOR_AT(at + i * WIDTH) = held[i];
            held[i] = next[i];
        }
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        VECTOR_AT(last + i * WIDTH) = ragged[i];
}

INLINED void copy_wrapped(takt_node *to, const takt_node *from, size_t count) {
    if (count < WIDTH) {
        move_few(to, from, count);
        return;
    }
    for (size_t i = 0; i + WIDTH < count; i += WIDTH)
        VECTOR_AT(to + i) = VECTOR_FROM(from + i);
    VECTOR_AT(to + count - WIDTH) = VECTOR_FROM(from + count - WIDTH);
}

/* Shifts many periods as one run, the short way. The tags that should have wrapped around then lie
 * one period off, and are fetched back. */
INLINED void shift_and_mend(takt_rotation rotation, size_t reach, takt_node *tags, size_t count,
                            takt_node *scratch) {
    const size_t period = rotation.period;
    takt_node *const last = tags + count - reach;
    if (reach == rotation.shift) {
        copy_wrapped(scratch, last, reach);
        move_run(tags + reach, tags, count - reach);
        for (takt_node *at = tags; at + period < tags + count; at += period)
            copy_wrapped(at, at + period, reach);
        copy_wrapped(tags + count - period, scratch, reach);
    } else {
        copy_wrapped(scratch, tags, reach);
        move_run(tags, tags + reach, count - reach);
        for (takt_node *at = last; at >= tags + period; at -= period)
            copy_wrapped(at, at - period, reach);
        copy_wrapped(tags + period - reach, scratch, reach);
    }
}

KERNEL static void rotate(const struct rotator *rotator, takt_node *tags, size_t count,
                          takt_node *scratch) {
    const takt_rotation rotation = rotator->rotation;
    const bool in_vectors = rotation.period <= WIDTH && is_power_of_two(rotation.period);
    const uint32_t half = rotation.period == 2 * rotation.shift ? rotation.shift : 0;
    const uint32_t reach = MIN(rotation.shift, rotation.period - rotation.shift);
    const uint32_t cached = LONGEST_TILE - LONGEST_TILE % rotation.period;
    if (count < rotation.period)
        rotate_period(rotation, tags, (uint32_t)count, scratch);
    else if (in_vectors && count % WIDTH == 0)
        permute_vectors(rotation, tags, count);
    else if (half == WIDTH)
        swap_halves(tags, count, WIDTH, WIDTH);
    else if (half == 2 * WIDTH)
        swap_halves(tags, count, GROUP / 2, GROUP / 2);
    else if (half > 0 && half % GROUP == 0)
        swap_halves(tags, count, half, GROUP);
    else if (rotator->stride % (2 * WIDTH) == 0 && rotation.period <= MIN(8 * reach, LONGEST_TILE))
        pass_round(rotation, rotator->stride, tags, count);
    else if (rotator->picks && count >= WIDTH)
        blend_neighbours(rotator, tags, count);
    else if (rotation.period > WIDTH && rotation.period <= GROUP && count >= GROUP &&
             count <= 1 << 20 && (reach > 1 || rotation.period < 3 * WIDTH / 2))
        blend_shifted(rotation, tags, (uint32_t)count);
    else if (rotation.period > LONGEST_TILE / 4)
        for (size_t first = 0; first < count; first += rotation.period)
            rotate_period(rotation, tags + first, rotation.period, scratch);
    else
        for (size_t first = 0; first < count; first += cached)
            if (reach == 1)
                shift_and_mend(rotation, 1, tags + first, MIN(cached, count - first), scratch);
            else
                shift_and_mend(rotation, reach, tags + first, MIN(cached, count - first), scratch);
}

INLINED void pick_piece(vector *picked, const struct row_piece *piece, const takt_node *row) {
    const vector first = VECTOR_FROM(row + piece->from[0]);
    *picked = piece->from[0] == piece->from[1]
                  ? VECTOR_PERMUTE(first, VECTOR_FROM(piece->indices))
                  : VECTOR_PERMUTE_TWO(first, VECTOR_FROM(row + piece->from[1]),
                                       VECTOR_FROM(piece->indices));
}

/* Two vectors cover such a row, and its two pieces take from both. */
INLINED void shuffle_short_rows(const struct lookup *lookup, const takt_node *table,
                                const takt_node *sources, size_t rows, takt_node *out) {
    const size_t row = lookup->row;
    const vector first = VECTOR_FROM(lookup->pieces[0].indices);
    const vector second = VECTOR_FROM(lookup->pieces[1].indices);
    for (size_t i = 0; i < rows; i++, out += row) {
        const vector low = VECTOR_FROM(table + sources[i]);
        const vector high = VECTOR_FROM(table + sources[i] + row - WIDTH);
        VECTOR_AT(out) = VECTOR_PERMUTE_TWO(low, high, first);
        VECTOR_AT(out + row - WIDTH) = VECTOR_PERMUTE_TWO(low, high, second);
    }
}

/* Piece by piece through all rows, so that a piece's order and mask stay in registers. */
KERNEL static void shuffle_rows(const struct lookup *lookup, const takt_node *table,
                                const takt_node *sources, size_t rows, takt_node *out) {
    const size_t row = lookup->row;
    if (row > WIDTH && row <= 2 * WIDTH) {
        shuffle_short_rows(lookup, table, sources, rows, out);
        return;
    }
    if (row == WIDTH) {
        const vector order = VECTOR_FROM(lookup->pieces->indices);
#pragma GCC unroll 8
        for (size_t i = 0; i < rows; i++)
            VECTOR_AT(out + i * WIDTH) = VECTOR_PERMUTE(VECTOR_FROM(table + sources[i]), order);
        return;
    }
    for (size_t index = 0; index < lookup->piece_count; index++) {
        const struct row_piece piece = lookup->pieces[index];
        const bool is_first = index == 0 || lookup->pieces[index - 1].to != piece.to;
        takt_node *to = out + piece.to;
        vector picked;
        for (size_t i = 0; is_first && i < rows; i++, to += row) {
            pick_piece(&picked, &piece, table + sources[i]);
            VECTOR_AT(to) = picked;
        }
        for (size_t i = 0; !is_first && i < rows; i++, to += row) {
            pick_piece(&picked, &piece, table + sources[i]);
            VECTOR_AT(to) = VECTOR_CHOOSE(VECTOR_FROM(piece.mask), picked, VECTOR_AT(to));
        }
    }
}

#define KERNELS                                                                                    \
    {                                                                                              \
        WIDTH, ROW_VECTORS *WIDTH, move, rotate, shuffle_rows, {copy_rows, copy_long_rows},        \
            check_full, check, make_holes, BITMAP_KERNELS                                          \
    }

#endif
