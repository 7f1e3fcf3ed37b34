/* The kernels that check tags and make holes, built like those of kernel_bodies.h. */
#ifndef TAKT_ENGINE_WAVES_CHECK_BODIES_H
#define TAKT_ENGINE_WAVES_CHECK_BODIES_H

#include "engine/waves/kernels.h"
#include "engine/waves/vector.h"

enum { GROUP = 4 * WIDTH };

#define NODE_KEY 0x9E3779B1U

INLINED uint32_t key_of(size_t node) {
    return (2 * (uint32_t)node + 1) * NODE_KEY;
}

struct checked {
    vector differing, products, holes;
};

/* Those lanes of one vector that are in `mask`. */
INLINED void check_lanes(struct checked *checked, const takt_node *tags, const takt_node *expected,
                         size_t node, const vector *mask, bool has_holes) {
    const vector tag = VECTOR_FROM(tags) & *mask;
    const vector is_hole = has_holes ? VECTOR_TOP_BITS(tag) : (vector){0};
    checked->differing |= (tag ^ (VECTOR_FROM(expected) | is_hole)) & *mask;
    checked->holes -= is_hole;
    checked->products += tag * (key_of(node) + VECTOR_FROM(lane_numbers) * (2 * NODE_KEY));
}

/* Keys rise evenly, so a running sum of the running sum stands in for the products. */
INLINED void check_groups(struct checked *checked, const takt_node *tags, struct view expected,
                          bool in_rows, size_t node, size_t count, bool has_holes) {
    const vector order = VECTOR_FROM(in_rows ? expected.orders[0] : lane_numbers);
    struct checked halves[2] = {0};
    vector sums[4] = {0};
    vector sums_of_sums[4] = {0};
    for (size_t at = 0; at < count; at += GROUP)
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++) {
            const vector tag = VECTOR_FROM(tags + at + i * WIDTH);
            const vector is_hole = has_holes ? VECTOR_TOP_BITS(tag) : (vector){0};
            const vector due =
                in_rows ? VECTOR_PERMUTE(
                              VECTOR_FROM(expected.values + expected.rows[at / WIDTH + i]), order)
                        : VECTOR_FROM(expected.values + at + i * WIDTH);
            halves[i % 2].differing |= tag ^ (due | is_hole);
            halves[i % 2].holes -= is_hole;
            sums_of_sums[i] += sums[i];
            sums[i] += tag;
        }
    checked->differing |= halves[0].differing | halves[1].differing;
    checked->holes += halves[0].holes + halves[1].holes;
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        checked->products += sums[i] * (key_of(node + count - GROUP + i * WIDTH) +
                                        VECTOR_FROM(lane_numbers) * (2 * NODE_KEY)) -
                             sums_of_sums[i] * (2 * GROUP * NODE_KEY);
}

INLINED void read_padded_row(vector *pair, struct view view, const vector *orders, size_t i) {
    const takt_node *row = view.values + (view.rows ? view.rows[i] : i * view.padded_row);
    const vector low = VECTOR_FROM(row);
    const vector high = VECTOR_FROM(row + view.padded_row - WIDTH);
    pair[0] = low;
    pair[1] = high;
    if (view.rows) {
        pair[0] = VECTOR_PERMUTE_BOTH(low, high, orders[0]);
        pair[1] = VECTOR_PERMUTE_BOTH(low, high, orders[1]);
    }
}

/* The lanes that repeat the first vector's nodes are left out at the end. */
INLINED void check_padded_rows(struct checked *checked, const takt_node *tags, struct view expected,
                               size_t node, size_t count, bool has_holes) {
    const uint32_t row = expected.padded_row;
    const vector orders[2] = {VECTOR_FROM(expected.rows ? expected.orders[0] : lane_numbers),
                              VECTOR_FROM(expected.rows ? expected.orders[1] : lane_numbers)};
    struct checked halves[2] = {0};
    vector sums[2] = {0};
    vector sums_of_sums[2] = {0};
    for (size_t at = 0, rows = count / row; at < rows; at++) {
        vector due[2];
        read_padded_row(due, expected, orders, at);
#pragma GCC unroll 2
        for (size_t i = 0; i < 2; i++) {
            const vector tag = VECTOR_FROM(tags + (2 * at + i) * WIDTH);
            const vector is_hole = has_holes ? VECTOR_TOP_BITS(tag) : (vector){0};
            halves[i].differing |= tag ^ (due[i] | is_hole);
            halves[i].holes -= is_hole;
            sums_of_sums[i] += sums[i];
            sums[i] += tag;
        }
    }
#pragma GCC unroll 2
    for (uint32_t i = 0; i < 2; i++) {
        const vector counts = (vector)(VECTOR_FROM(lane_numbers) >= i * (2 * WIDTH - row));
        const vector keys =
            key_of(node + count - (i ? WIDTH : row)) + VECTOR_FROM(lane_numbers) * (2 * NODE_KEY);
        checked->differing |= halves[i].differing & counts;
        checked->holes += halves[i].holes & counts;
        checked->products += (sums[i] * keys - sums_of_sums[i] * (2 * row * NODE_KEY)) & counts;
    }
}

/* The middle goes in aligned steps. */
INLINED bool check_tags(const takt_node *tags, const struct view *view, takt_node first,
                        size_t count, uint32_t *sum, uint32_t *holes) {
    struct checked checked = {0};
    const takt_node *expected = view->values;
    if (view->padded_row)
        check_padded_rows(&checked, tags, *view, first, count, holes);
    else if (view->rows)
        check_groups(&checked, tags, *view, true, first, count, holes);
    for (size_t at = view->rows || view->padded_row ? count : 0, step = 0; at < count; at += step) {
        const size_t ragged = (uintptr_t)(tags + at) % sizeof(vector) / sizeof *tags;
        step = ragged ? 0 : (count - at) / GROUP * GROUP;
        if (step > 0) {
            check_groups(&checked, tags + at, (struct view){.values = expected + at}, false,
                         first + at, step, holes);
            continue;
        }
        step = MIN(WIDTH - ragged, count - at);
        const vector mask = (vector)(VECTOR_FROM(lane_numbers) < (uint32_t)step);
        check_lanes(&checked, tags + at, expected + at, first + at, &mask, holes);
    }
    VECTOR_REDUCE(checked.differing, |);
    VECTOR_REDUCE(checked.products, +);
    if (holes) {
        VECTOR_REDUCE(checked.holes, +);
        *holes += checked.holes[0];
    }
    *sum += holes || checked.differing[0] == 0 ? checked.products[0] : 0;
    return checked.differing[0] == 0;
}

KERNEL static bool check_full(const takt_node *tags, const struct view *expected, takt_node first,
                              size_t count, uint32_t *sum) {
    return check_tags(tags, expected, first, count, sum, NULL);
}

KERNEL __attribute__((nonnull)) static bool check(const takt_node *tags,
                                                  const struct view *expected, takt_node first,
                                                  size_t count, uint32_t *sum, uint32_t *holes) {
    return check_tags(tags, expected, first, count, sum, holes);
}

INLINED uint32_t make_few_holes(takt_node *tags, uint64_t bits) {
    uint32_t made = 0;
    for (; bits; bits &= bits - 1, made++)
        tags[__builtin_ctzll(bits)] = TAKT_NO_NODE;
    return made;
}

KERNEL static uint32_t make_holes(takt_node *tags, const uint64_t *bits, size_t first,
                                  size_t count) {
    const unsigned skipped = first % 64;
    uint32_t total = 0;
    bits += first / 64;
    for (; count > 0; bits++) {
        const size_t here = MIN(count, 64);
        __builtin_prefetch(bits + 128); /* for the parts that follow */
        uint64_t word = *bits >> skipped;
        word |= skipped + here > 64 ? bits[1] << (64 - skipped) : 0;
        if (here < 64)
            return total + make_few_holes(tags, word & ((UINT64_C(1) << here) - 1));
        total += (uint32_t)__builtin_popcountll(word);
#pragma GCC unroll 8
        for (size_t i = 0; i < 64; i += WIDTH)
            VECTOR_FILL(tags + i, word >> i);
        tags += 64;
        count -= 64;
    }
    return total;
}

#endif
