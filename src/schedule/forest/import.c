#include "schedule/forest/import.h"

#include "core/sort.h"
#include "schedule/forest/forest_schedule.h"

#include <string.h>

#define REBUILD "; correct the file, or write it anew with 'takt schedule'"

static bool find_columns(const column_list *list, struct column *columns, takt_error *error) {
    for (size_t c = 0; c < FOREST_COLUMNS; c++) {
        const struct column_spec *spec = &forest_column_specs[c];
        for (size_t i = 0; i < list->count; i++)
            if (strcmp(list->items[i].spec->name, spec->name) == 0 &&
                list->items[i].spec->type == spec->type)
                columns[c] = list->items[i];
        if (!columns[c].spec)
            return refuse(error, "the schedule lacks the column '%s'" REBUILD, spec->name);
        const struct column *first = &columns[c < FOREST_PRODUCT ? FOREST_PARENT : FOREST_PRODUCT];
        if (columns[c].rows != first->rows)
            return refuse(error,
                          "the schedule's column '%s' has %zu rows, but '%s' has %zu" REBUILD,
                          spec->name, columns[c].rows, first->spec->name, first->rows);
        if (columns[c].rows > INT32_MAX)
            return refuse(error,
                          "the schedule's column '%s' has %zu rows, past the limit of %d" REBUILD,
                          spec->name, columns[c].rows, INT32_MAX);
    }
    return true;
}

static bool check_hop(const struct forest *forest, const takt_network *network,
                      struct forest_row row, takt_error *error) {
    const size_t index = forest->rows.count;
    if (row.parent >= index)
        return refuse(error,
                      "row %zu of the schedule has parent %d, which is no earlier row" REBUILD,
                      index, (int32_t)row.parent);
    const struct forest_row *parent = &forest->rows.items[row.parent];
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the parent's row exists */
    if (row.suffix != parent->suffix)
        return refuse(error,
                      "row %zu of the schedule and its parent, row %u, differ in 'suffix'" REBUILD,
                      index, row.parent);
    if (row.port >= network->ports)
        return refuse(error,
                      "row %zu of the schedule takes port %u, but %s has ports 0 to %d; check that "
                      "it was made for this network",
                      index, row.port, network->name, network->ports - 1);
    if (row.cycle == 0 || row.cycle > MAX_CYCLES)
        return refuse(error, "row %zu of the schedule hops in cycle %u, outside 1 to %u" REBUILD,
                      index, row.cycle, MAX_CYCLES);
    bool rising = row.suffix ? row.cycle < parent->cycle : row.cycle > parent->cycle;
    if (parent->parent != NO_ROW && !rising)
        return refuse(error,
                      "row %zu of the schedule hops in cycle %u and its parent in cycle %u, but "
                      "cycles must rise along a path" REBUILD,
                      index, row.cycle, parent->cycle);
    return true;
}

static bool read_rows(struct forest *forest, const takt_network *network,
                      const struct column *columns, takt_error *error) {
    const int32_t *parents = columns[FOREST_PARENT].values;
    const uint8_t *suffixes = columns[FOREST_SUFFIX].values;
    const uint32_t *cycles = columns[FOREST_CYCLE].values;
    const uint16_t *ports = columns[FOREST_PORT].values;
    forest->rows.capacity = columns[FOREST_PARENT].rows;
    forest->rows.items = allocate(forest->rows.capacity, sizeof *forest->rows.items, error);
    if (!forest->rows.items)
        return false;
    for (size_t i = 0; i < columns[FOREST_PARENT].rows; i++) {
        struct forest_row row = {(uint32_t)parents[i], cycles[i], ports[i], suffixes[i]};
        if (suffixes[i] > 1)
            return refuse(error, "row %zu of the schedule has 'suffix' %u, not 0 or 1" REBUILD, i,
                          suffixes[i]);
        if (row.parent == NO_ROW && row.cycle != 0)
            return refuse(error, "row %zu of the schedule is a root, yet has cycle %u" REBUILD, i,
                          row.cycle);
        if (row.parent != NO_ROW && !check_hop(forest, network, row, error))
            return false;
        forest->rows.items[forest->rows.count++] = row;
        forest->cycles = MAX(forest->cycles, row.cycle);
    }
    return true;
}

static bool check_offsets(const struct forest *forest, const takt_network *network,
                          const takt_node *stated, takt_error *error) {
    takt_node *offsets = forest_offsets(forest, network, error);
    for (size_t i = 0; error_free(error) && i < forest->rows.count; i++)
        if (offsets[i] != stated[i])
            refuse(error,
                   "row %zu of the schedule names route %u, but on %s its hops lead to %u; "
                   "check that it was made for this network",
                   i, stated[i], network->name, offsets[i]);
    free(offsets);
    return error_free(error);
}

static bool read_products(struct forest *forest, const struct column *columns, bool verbatim,
                          takt_error *error) {
    const size_t count = columns[FOREST_PRODUCT].rows;
    const uint32_t *products = columns[FOREST_PRODUCT].values;
    const uint32_t *rows = columns[FOREST_MEMBER].values;
    uint64_t *words = allocate(count, sizeof *words, error);
    if (!words)
        return false;
    for (size_t i = 0; i < count; i++)
        words[i] = (uint64_t)products[i] << 32 | (verbatim ? i : rows[i]);
    sort_words(words, count);
    for (size_t i = 0; error_free(error) && i < count; i++) {
        uint32_t product = (uint32_t)(words[i] >> 32);
        uint32_t row = verbatim ? rows[(uint32_t)words[i]] : (uint32_t)words[i];
        if (row < forest->rows.count)
            forest_add_member(forest, product, row, error);
        else
            refuse(error, "product %u of the schedule lists row %u, but there are %zu rows" REBUILD,
                   product, row, forest->rows.count);
    }
    free(words);
    return error_free(error);
}

static struct schedule *import(const takt_network *network, const column_list *columns,
                               bool verbatim, takt_node stripe, takt_error *error) {
    if (!network_is_cayley(network)) {
        refuse(error,
               "%s is no Cayley graph, so a schedule of trees cannot run on it; choose another "
               "network",
               network->name);
        return NULL;
    }
    struct column found[FOREST_COLUMNS] = {0};
    struct forest forest = {.stripe = stripe};
    struct locator locator = {0};
    struct schedule *schedule = NULL;
    if (find_columns(columns, found, error) && read_rows(&forest, network, found, error) &&
        check_offsets(&forest, network, found[FOREST_OFFSET].values, error) &&
        read_products(&forest, found, verbatim, error) &&
        locator_tabulate(&locator, &forest, network, error))
        schedule = forest_schedule(network, &forest, &locator, error);
    if (schedule)
        schedule->method = "file";
    forest_free(&forest);
    locator_free(&locator);
    return schedule;
}

struct schedule *forest_import(const takt_network *network, const column_list *columns,
                               takt_error *error) {
    return import(network, columns, false, 0, error);
}

struct schedule *forest_restore(const takt_network *network, const column_list *columns,
                                takt_node stripe, takt_error *error) {
    return import(network, columns, true, stripe, error);
}
