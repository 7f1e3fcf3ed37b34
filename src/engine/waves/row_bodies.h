/* The kernels on rows, built like those of kernel_bodies.h. Each is compiled for every length of
 * row, so that a row and its order stay in registers. */
#ifndef TAKT_ENGINE_WAVES_ROW_BODIES_H
#define TAKT_ENGINE_WAVES_ROW_BODIES_H

#include "engine/waves/kernels.h"
#include "engine/waves/vector.h"

enum { MOST_ROW_VECTORS = 4 };

#define EACH_VECTOR _Pragma("GCC unroll 4") for (size_t v = 0; v < vectors; v++)

/* Calls the function with two more arguments, both constant: the vectors in a row of the view, and
 * whether their lanes change places. */
#define FOR_ORDER(view, function, ...)                                                             \
    ((view).picks ? function(__VA_ARGS__, true) : function(__VA_ARGS__, false))
#define FOR_ROWS(view, ...)                                                                        \
    (ROW_VECTORS < 2 || (view).pitch == WIDTH       ? FOR_ORDER(view, __VA_ARGS__, 1)              \
     : ROW_VECTORS < 3 || (view).pitch == 2 * WIDTH ? FOR_ORDER(view, __VA_ARGS__, 2)              \
     : (view).pitch == 3 * WIDTH                    ? FOR_ORDER(view, __VA_ARGS__, 3)              \
                                 : FOR_ORDER(view, __VA_ARGS__, MOST_ROW_VECTORS))

#define NODE_KEY 0x9E3779B1U

struct checked {
    vector differing, products, holes;
};

/* The bits for the lanes of the vector with this index. */
INLINED uint16_t lane_bits(const uint64_t *bits, size_t index) {
    uint16_t found = (uint16_t)(bits[index * WIDTH / 64] >> index * WIDTH % 64);
    if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
        __builtin_memcpy(&found, (const char *)bits + index * (WIDTH / 8), sizeof found);
    return found;
}

INLINED void read_row(vector *out, const struct view *view, size_t row, const vector *picks,
                      bool has_holes, size_t vectors, bool permutes) {
    const size_t first = view->rows[row];
    vector in[MOST_ROW_VECTORS];
    EACH_VECTOR {
        in[v] = VECTOR_FROM(view->values + first + v * WIDTH);
        if (has_holes)
            in[v] = VECTOR_FILL(in[v],
                                lane_bits(view->lost, view->first_bit / WIDTH + first / WIDTH + v));
    }
    EACH_VECTOR {
        out[v] = !permutes      ? in[v]
                 : vectors == 1 ? VECTOR_PERMUTE(in[0], picks[v])
                                : VECTOR_PERMUTE_TWO(in[0], in[1], picks[v]);
        if (permutes && vectors > 2)
            out[v] = VECTOR_CHOOSE((vector)(picks[v] < 2 * WIDTH), out[v],
                                   vectors == 3 ? VECTOR_PERMUTE(in[2], picks[v])
                                                : VECTOR_PERMUTE_TWO(in[2], in[3], picks[v]));
    }
}

INLINED void copy_rows_of(struct view from, bool has_holes, size_t count, takt_node *out,
                          size_t vectors, bool permutes) {
    vector picks[MOST_ROW_VECTORS];
    EACH_VECTOR picks[v] = VECTOR_FROM(permutes ? from.picks + v * WIDTH : lane_numbers);
    const size_t rows = count / (vectors * WIDTH);
#pragma GCC unroll 4
    for (size_t row = 0; row < rows; row++) {
        vector read[MOST_ROW_VECTORS];
        read_row(read, &from, row, picks, has_holes, vectors, permutes);
        EACH_VECTOR VECTOR_AT(out + (row * vectors + v) * WIDTH) = read[v];
    }
}

KERNEL static void copy_rows(const struct view *from, size_t count, takt_node *out) {
    if (from->lost)
        FOR_ROWS(*from, copy_rows_of, *from, true, count, out);
    else
        FOR_ROWS(*from, copy_rows_of, *from, false, count, out);
}

/* What a check is built for. It allows for losses wherever it does for holes or reordering. */
enum row_check { WITH_HOLES = 1, WITH_LOSSES = 2, REORDERED = 4 };

/* Where nodes rise evenly, a running sum of the running sum stands in for the products. */
struct running_sums {
    vector differing, holes, tags, weighted;
};

INLINED void check_row(struct running_sums *sums, const takt_node *tags, const struct view *view,
                       size_t row, const vector *picks, unsigned kind, size_t vectors,
                       bool permutes) {
    vector due[MOST_ROW_VECTORS];
    read_row(due, view, row, picks, false, vectors, permutes);
    EACH_VECTOR {
        const size_t at = (row * vectors + v) * WIDTH;
        vector tag = VECTOR_FROM(tags + at);
        const vector is_hole = kind & WITH_HOLES ? VECTOR_TOP_BITS(tag) : (vector){0};
        sums[v].differing |= tag ^ (due[v] | is_hole);
        sums[v].holes -= is_hole;
        if (kind == WITH_LOSSES || (kind && view->lost))
            tag = VECTOR_FILL(tag,
                              lane_bits(view->lost, view->first_bit / WIDTH + row * vectors + v));
        if (kind & REORDERED)
            sums[v].weighted += tag * VECTOR_FROM(view->nodes + at);
        else
            sums[v].weighted += sums[v].tags;
        sums[v].tags += tag;
    }
}

/* Rows of one vector go in pairs, so that no sum waits for itself. */
INLINED void check_rows_of(struct checked *checked, const takt_node *tags, struct view view,
                           takt_node first, size_t count, unsigned kind, size_t vectors,
                           bool permutes) {
    const size_t rows = count / (vectors * WIDTH);
    const size_t together = vectors == 1 ? 2 : 1;
    vector picks[MOST_ROW_VECTORS];
    struct running_sums sums[MOST_ROW_VECTORS] = {0};
    EACH_VECTOR picks[v] = VECTOR_FROM(permutes ? view.picks + v * WIDTH : lane_numbers);
    if (rows % together)
        check_row(sums + 1, tags, &view, 0, picks, kind, vectors, permutes);
#pragma GCC unroll 2
    for (size_t row = rows % together; row < rows; row += together) {
        check_row(sums, tags, &view, row, picks, kind, vectors, permutes);
        if (together == 2)
            check_row(sums + 1, tags, &view, row + 1, picks, kind, vectors, permutes);
    }
#pragma GCC unroll 4
    for (uint32_t i = 0; i < vectors * together; i++) {
        const vector places = VECTOR_FROM(lane_numbers) + i % (uint32_t)vectors * WIDTH;
        const vector is_node = (vector)(places < view.row);
        const vector last = places + first + (uint32_t)(rows - together + i / vectors) * view.row;
        vector products = sums[i].weighted;
        if (!(kind & REORDERED))
            products = sums[i].tags * last - products * ((uint32_t)together * view.row);
        checked->differing |= sums[i].differing;
        checked->holes += sums[i].holes & is_node;
        checked->products += (products + products + sums[i].tags) & is_node;
    }
    checked->products *= NODE_KEY;
}

INLINED void check_rows(struct checked *checked, const takt_node *tags, const struct view *view,
                        takt_node first, size_t count, bool has_holes) {
    const unsigned kind = has_holes ? WITH_HOLES : 0;
    /* The hint gives the plain check the first pick of the registers. */
    if (__builtin_expect(!view->nodes && (has_holes || !view->lost), true))
        FOR_ROWS(*view, check_rows_of, checked, tags, *view, first, count, kind);
    else if (view->nodes)
        FOR_ROWS(*view, check_rows_of, checked, tags, *view, first, count, kind | REORDERED);
    else
        FOR_ROWS(*view, check_rows_of, checked, tags, *view, first, count, WITH_LOSSES);
}

#endif
