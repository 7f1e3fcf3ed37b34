/* The kernels on rows that are too long for registers, built like those of kernel_bodies.h. Such a
 * row is one axis, so its order is a turn, and its vectors are read where they lie. That may be up
 * to a vector before or after it. */
#ifndef TAKT_ENGINE_WAVES_LONG_ROW_BODIES_H
#define TAKT_ENGINE_WAVES_LONG_ROW_BODIES_H

#include "engine/waves/row_bodies.h"

/* Stores the vectors of successive rows `at` a slot of `out`, or else compares them with the
 * `tags`. */
struct row_visit {
    takt_node *out;
    const takt_node *tags;
    const uint32_t *rows;
    struct running_sums sums;
    vector by_rows; /* the running sum of `sums.tags` at the ends of rows */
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
    visit->sums.differing |= tag ^ ((*values | is_hole) & ~*padding);
    visit->sums.holes -= is_hole;
    visit->sums.weighted += visit->sums.tags;
    visit->sums.tags += tag;
}

/* So many `vectors` of visits go together, which share the loops, and whose sums do not wait for
 * each other. */
INLINED void visit_long_rows(struct row_visit *visits, size_t vectors, struct view view,
                             size_t rows, enum row_use use) {
    const size_t turn = view.picks ? *view.picks : 0;
    const size_t last = view.pitch - WIDTH;
    const size_t seam = MIN((view.row - turn) / WIDTH * WIDTH, last); /* where the row wraps */
    const vector wraps = (vector)(VECTOR_FROM(lane_numbers) >= (uint32_t)(view.row - turn - seam));
    const vector padding = (vector)(VECTOR_FROM(lane_numbers) >= (uint32_t)(view.row - last));
    const vector seam_padding = seam == last ? padding : (vector){0};
    while (rows-- > 0) {
        const takt_node *from[2];
        EACH_VECTOR from[v] = view.values + *visits[v].rows++ + turn;
        for (size_t at = 0; at < seam; at += WIDTH)
            EACH_VECTOR visit_vector(visits + v, at, &VECTOR_FROM(from[v] + at), &(vector){0}, use);
        EACH_VECTOR {
            const vector joined = VECTOR_CHOOSE(wraps, VECTOR_FROM(from[v] + seam - view.row),
                                                VECTOR_FROM(from[v] + seam));
            visit_vector(visits + v, seam, &joined, &seam_padding, use);
            from[v] -= view.row;
        }
        for (size_t at = seam + WIDTH; at < last; at += WIDTH)
            EACH_VECTOR visit_vector(visits + v, at, &VECTOR_FROM(from[v] + at), &(vector){0}, use);
        EACH_VECTOR {
            if (seam < last)
                visit_vector(visits + v, last, &VECTOR_FROM(from[v] + last), &padding, use);
            if (use == COPY_ROW)
                visits[v].out += view.pitch;
            else
                visits[v].tags += view.pitch;
            visits[v].by_rows += visits[v].sums.tags;
        }
    }
}

INLINED void visit_halves(struct row_visit *halves, const struct view *view, size_t rows,
                          enum row_use use) {
    visit_long_rows(halves, 2, *view, rows / 2, use);
    visit_long_rows(halves + 1, 1, *view, rows % 2, use);
}

KERNEL static void copy_long_rows(const struct view *from, size_t count, takt_node *out) {
    const size_t rows = (uint32_t)count / from->pitch;
    struct row_visit halves[] = {
        {.out = out, .rows = from->rows},
        {.out = out + rows / 2 * from->pitch, .rows = from->rows + rows / 2}};
    visit_halves(halves, from, rows, COPY_ROW);
}

/* Not inlined, since the other checks would then be slower. */
KERNEL __attribute__((noinline)) static struct checked
check_long_rows(const takt_node *tags, const struct view *view, takt_node first, size_t count,
                bool has_holes) {
    const uint32_t rows = (uint32_t)count / view->pitch;
    struct row_visit halves[] = {
        {.tags = tags, .rows = view->rows},
        {.tags = tags + (size_t)(rows / 2) * view->pitch, .rows = view->rows + rows / 2}};
    if (has_holes)
        visit_halves(halves, view, rows, CHECK_ROW);
    else
        visit_halves(halves, view, rows, CHECK_FULL_ROW);
    const struct running_sums low = halves[0].sums;
    const struct running_sums high = halves[1].sums;
    const vector last = VECTOR_FROM(lane_numbers) + first - WIDTH;
    const vector products = low.tags * (last + rows / 2 * view->row) +
                            high.tags * (last + rows * view->row) -
                            (low.weighted + high.weighted) * WIDTH +
                            (halves[0].by_rows + halves[1].by_rows) * (view->pitch - view->row);
    return (struct checked){low.differing | high.differing,
                            (2 * products + low.tags + high.tags) * NODE_KEY,
                            low.holes + high.holes};
}

#endif
