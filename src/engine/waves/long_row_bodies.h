/* The kernels on rows that are too long for registers, built like those of kernel_bodies.h. Such a
 * row is one axis, so its order is a turn, and all its vectors but one are read where they lie. */
#ifndef TAKT_ENGINE_WAVES_LONG_ROW_BODIES_H
#define TAKT_ENGINE_WAVES_LONG_ROW_BODIES_H

#include "engine/waves/row_bodies.h"

/* Stores a vector `at` a slot of the row `out`, or else compares it with that of the `tags`. */
struct row_visit {
    takt_node *out;
    const takt_node *tags;
    vector nodes;
    struct checked checked;
};

enum row_use { COPY_ROW, CHECK_FULL_ROW, CHECK_ROW };

INLINED void visit_vector(struct row_visit *visit, size_t at, const vector *values,
                          const vector *padding, enum row_use use) {
    if (use == COPY_ROW) {
        VECTOR_AT(visit->out + at) = *values | *padding;
        return;
    }
    const vector tag = VECTOR_FROM(visit->tags + at) & ~*padding;
    const vector is_hole = use == CHECK_ROW ? VECTOR_TOP_BITS(tag) : (vector){0};
    visit->checked.differing |= tag ^ ((*values | is_hole) & ~*padding);
    visit->checked.holes -= is_hole;
    visit->checked.products += tag * visit->nodes;
    visit->nodes += 2 * WIDTH;
}

INLINED void visit_long_rows(struct row_visit *visit, struct view view, size_t count,
                             enum row_use use) {
    const size_t turn = view.picks ? *view.picks : 0;
    const size_t last = view.pitch - WIDTH;
    const size_t seam = MIN((view.row - turn) / WIDTH * WIDTH, last); /* where the row wraps */
    const vector across = VECTOR_FROM(lane_numbers) + (uint32_t)(seam + turn + WIDTH - view.row);
    const vector padding = (vector)(VECTOR_FROM(lane_numbers) >= (uint32_t)(view.row - last));
    const vector seam_padding = seam == last ? padding : (vector){0};
    for (const uint32_t *row = view.rows; count > 0; count -= view.pitch, row++) {
        const takt_node *from = view.values + *row;
        for (size_t at = 0; at < seam; at += WIDTH)
            visit_vector(visit, at, &VECTOR_FROM(from + turn + at), &(vector){0}, use);
        const vector joined =
            VECTOR_PERMUTE_BOTH(VECTOR_FROM(from + view.row - WIDTH), VECTOR_FROM(from), across);
        visit_vector(visit, seam, &joined, &seam_padding, use);
        for (size_t at = seam + WIDTH; at < last; at += WIDTH)
            visit_vector(visit, at, &VECTOR_FROM(from + (at + turn - view.row)), &(vector){0}, use);
        if (seam < last)
            visit_vector(visit, last, &VECTOR_FROM(from + (last + turn - view.row)), &padding, use);
        if (use == COPY_ROW)
            visit->out += view.pitch;
        else
            visit->tags += view.pitch;
        visit->nodes -= 2 * (view.pitch - view.row);
    }
}

KERNEL static void copy_long_rows(const struct view *from, size_t count, takt_node *out) {
    visit_long_rows(&(struct row_visit){.out = out}, *from, count, COPY_ROW);
}

/* Not inlined, since the other checks would then be slower. */
KERNEL __attribute__((noinline)) static struct checked
check_long_rows(const takt_node *tags, const struct view *view, takt_node first, size_t count,
                bool has_holes) {
    struct row_visit visit = {.tags = tags, .nodes = 2 * (VECTOR_FROM(lane_numbers) + first) + 1};
    if (has_holes)
        visit_long_rows(&visit, *view, count, CHECK_ROW);
    else
        visit_long_rows(&visit, *view, count, CHECK_FULL_ROW);
    visit.checked.products *= NODE_KEY;
    return visit.checked;
}

#endif
