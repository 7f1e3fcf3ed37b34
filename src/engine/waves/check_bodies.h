/* The kernels that check tags and make holes, built like those of kernel_bodies.h. */
#ifndef TAKT_ENGINE_WAVES_CHECK_BODIES_H
#define TAKT_ENGINE_WAVES_CHECK_BODIES_H

#include "engine/waves/long_row_bodies.h"

enum { GROUP = 4 * WIDTH };

INLINED uint32_t key_of(size_t node) {
    return (2 * (uint32_t)node + 1) * NODE_KEY;
}

/* Those lanes of one vector that are in `mask`. */
INLINED void check_lanes(struct checked *checked, const takt_node *tags, const takt_node *expected,
                         size_t node, uint32_t apart, const vector *mask, bool has_holes,
                         const uint64_t *lost) {
    vector tag = VECTOR_FROM(tags) & *mask;
    const vector is_hole = has_holes ? VECTOR_TOP_BITS(tag) : (vector){0};
    checked->differing |= (tag ^ (VECTOR_FROM(expected) | is_hole)) & *mask;
    checked->holes -= is_hole;
    if (lost)
        tag = VECTOR_FILL(tag, lane_bits(lost, node / WIDTH) >> node % WIDTH) & *mask;
    checked->products += tag * (key_of(node) + VECTOR_FROM(lane_numbers) * (2 * apart * NODE_KEY));
}

/* Sums as for rows. */
INLINED void check_groups(struct checked *checked, const takt_node *tags, const takt_node *expected,
                          size_t node, uint32_t apart, size_t count, bool has_holes,
                          const uint64_t *lost) {
    struct checked halves[2] = {0};
    vector sums[4] = {0};
    vector sums_of_sums[4] = {0};
    for (size_t at = 0; at < count; at += GROUP)
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++) {
            vector tag = VECTOR_FROM(tags + at + i * WIDTH);
            const vector is_hole = has_holes ? VECTOR_TOP_BITS(tag) : (vector){0};
            const vector due = VECTOR_FROM(expected + at + i * WIDTH);
            halves[i % 2].differing |= tag ^ (due | is_hole);
            halves[i % 2].holes -= is_hole;
            if (lost)
                tag = VECTOR_FILL(tag, lane_bits(lost, node / WIDTH + at / WIDTH + i));
            sums_of_sums[i] += sums[i];
            sums[i] += tag;
        }
    checked->differing |= halves[0].differing | halves[1].differing;
    checked->holes += halves[0].holes + halves[1].holes;
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        checked->products += sums[i] * (key_of(node + (count - GROUP + i * WIDTH) * apart) +
                                        VECTOR_FROM(lane_numbers) * (2 * apart * NODE_KEY)) -
                             sums_of_sums[i] * (2 * GROUP * apart * NODE_KEY);
}

/* The middle goes in aligned steps. */
INLINED bool check_tags(const takt_node *tags, const struct view *view, takt_node first,
                        size_t count, uint32_t *sum, uint32_t *holes) {
    struct checked checked = {0};
    const takt_node *expected = view->values;
    const uint64_t *lost = view->lost;
    const uint32_t apart = view->gap + 1;
    if (view->turns)
        checked = check_long_rows(tags, view, first, count, holes);
    else if (view->rows)
        check_rows(&checked, tags, view, first, count, holes);
    for (size_t at = view->rows ? count : 0, step = 0; at < count; at += step) {
        const size_t ragged = (lost ? first + at : (uintptr_t)(tags + at) / sizeof *tags) % WIDTH;
        const size_t node = first + at * apart;
        step = ragged ? 0 : (count - at) / GROUP * GROUP;
        if (step > 0 && lost)
            check_groups(&checked, tags + at, expected + at, node, 1, step, holes, lost);
        else if (step > 0)
            check_groups(&checked, tags + at, expected + at, node, apart, step, holes, NULL);
        if (step > 0)
            continue;
        step = MIN(WIDTH - ragged, count - at);
        const vector mask = (vector)(VECTOR_FROM(lane_numbers) < (uint32_t)step);
        check_lanes(&checked, tags + at, expected + at, node, apart, &mask, holes, lost);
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

KERNEL static uint32_t make_holes(takt_node *to, const takt_node *from, const uint64_t *bits,
                                  size_t first, size_t count) {
    const unsigned skipped = first % 64;
    uint32_t total = 0;
    bits += first / 64;
    for (size_t at = 0; at < count; at += 64, bits++) {
        const size_t here = MIN(count - at, 64);
        __builtin_prefetch(bits + 128); /* for the parts that follow */
        uint64_t word = *bits >> skipped;
        word |= skipped + here > 64 ? bits[1] << (64 - skipped) : 0;
        for (size_t i = 0; here < 64 && i < here; i++)
            to[at + i] = word >> i & 1 ? TAKT_NO_NODE : from[at + i];
        total += (uint32_t)__builtin_popcountll(word << (64 - here));
        if (here == 64)
#pragma GCC unroll 8
            for (size_t i = 0; i < 64; i += WIDTH)
                VECTOR_AT(to + at + i) = VECTOR_FILL(VECTOR_FROM(from + at + i), word >> i);
    }
    return total;
}

#endif
