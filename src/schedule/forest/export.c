#include "schedule/forest/export.h"

const struct column_spec forest_column_specs[FOREST_COLUMNS] = {
    {"parent", COLUMN_I32, "The row's parent, an earlier row; -1 for a root"},
    {"suffix", COLUMN_U8, "0 in a prefix tree, 1 in a suffix tree"},
    {"cycle", COLUMN_U32, "The cycle of the hop between the row and its parent; 0 for a root"},
    {"port", COLUMN_U16, "The port of that hop"},
    {"route", COLUMN_U32, "Where the row's path leads from node 0"},
    {"products/product", COLUMN_U32, "A product: each of its prefixes, then each of its suffixes"},
    {"products/row", COLUMN_U32, "A row of the trees that belongs to the product"},
};

static void *add(column_list *columns, enum forest_column column, size_t rows, takt_error *error) {
    return columns_add(columns, &forest_column_specs[column], rows, error);
}

bool forest_export_hops(const struct forest *forest, column_list *columns, takt_error *error) {
    const size_t count = forest->rows.count;
    int32_t *parents = add(columns, FOREST_PARENT, count, error);
    uint8_t *suffixes = add(columns, FOREST_SUFFIX, count, error);
    uint32_t *cycles = add(columns, FOREST_CYCLE, count, error);
    uint16_t *ports = add(columns, FOREST_PORT, count, error);
    for (size_t i = 0; error_free(error) && i < count; i++) {
        const struct forest_row *row = &forest->rows.items[i];
        parents[i] = row->parent == NO_ROW ? -1 : (int32_t)row->parent;
        suffixes[i] = row->suffix;
        cycles[i] = row->cycle;
        ports[i] = row->port;
    }
    return error_free(error);
}

static bool export_offsets(const struct forest *forest, const takt_network *network,
                           column_list *columns, takt_error *error) {
    uint32_t *offsets = add(columns, FOREST_OFFSET, forest->rows.count, error);
    takt_node *ends = offsets ? forest_offsets(forest, network, error) : NULL;
    for (size_t i = 0; ends && i < forest->rows.count; i++)
        offsets[i] = ends[i];
    free(ends);
    return error_free(error);
}

static bool export_products(const struct forest *forest, column_list *columns, takt_error *error) {
    size_t count = 0;
    for (size_t i = 0; i < forest->members.count; i++)
        count += forest->members.items[i].count;
    uint32_t *products = add(columns, FOREST_PRODUCT, count, error);
    uint32_t *rows = add(columns, FOREST_MEMBER, count, error);
    if (!products || !rows)
        return false;
    for (size_t i = 0; i < forest->members.count; i++) {
        const struct members *run = &forest->members.items[i];
        for (uint32_t k = 0; k < run->count; k++) {
            *products++ = run->product;
            *rows++ = forest->listed.items[run->first + k];
        }
    }
    return true;
}

bool forest_export(const struct forest *forest, const takt_network *network, column_list *columns,
                   takt_error *error) {
    return forest_export_hops(forest, columns, error) &&
           export_offsets(forest, network, columns, error) &&
           export_products(forest, columns, error);
}
