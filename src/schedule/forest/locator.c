#include "schedule/forest/locator.h"

#include "core/sharing.h"

#include <string.h>

void locator_free(struct locator *locator) {
    for (unsigned i = 0; i < locator->field_count; i++)
        sharing_free(locator->fields[i].table);
    sharing_free(locator->halves.items);
    *locator = (struct locator){0};
}

VECTORISED void locator_index(const struct locator *locator, takt_node *restrict offsets,
                              size_t count, uint32_t *restrict firsts, uint32_t *restrict seconds) {
    for (size_t i = 0; i < count; i++) {
        firsts[i] = locator->origins[0];
        seconds[i] = locator->origins[1];
    }
    for (unsigned f = 0; f < locator->field_count; f++) {
        const struct field field = locator->fields[f];
        const takt_divider by_size = divider_for(field.size);
        uint32_t values[BATCH];
        for (size_t i = 0; i < count; i++) {
            takt_node above = divide(offsets[i], by_size);
            values[i] = offsets[i] - above * field.size;
            offsets[i] = above;
        }
        if (field.table)
            for (size_t i = 0; i < count; i++) {
                firsts[i] += field.table[values[i]][0];
                seconds[i] += field.table[values[i]][1];
            }
        else
            for (size_t i = 0; i < count; i++) {
                firsts[i] += values[i] * field.weights[0];
                seconds[i] += values[i] * field.weights[1];
            }
    }
}

struct tabulation {
    const struct forest *forest;
    const takt_network *network;
    struct locator *locator;
    takt_node *offsets;
    uint32_t *depths;
    bool ring, wrapping;
    LIST(uint64_t) sides[2]; /* one product's prefixes and suffixes, as offset << 32 | row */
};

static bool add_path(struct tabulation *work, takt_node offset, uint32_t prefix, uint32_t suffix,
                     takt_error *error) {
    const struct forest_row *rows = work->forest->rows.items;
    uint32_t *entry = work->locator->fields[0].table[offset];
    if (entry[0] != NO_ROW)
        return refuse(error,
                      "the schedule gives route %u two paths, by rows %u and %u and by rows %u and "
                      "%u; leave one of them out of the products",
                      offset, entry[0], entry[1], prefix, suffix);
    if (rows[suffix].parent != NO_ROW && rows[suffix].cycle <= rows[prefix].cycle)
        return refuse(error,
                      "the schedule's route %u starts its suffix (row %u) in cycle %u, but its "
                      "prefix (row %u) ends in cycle %u; a suffix must start later",
                      offset, suffix, rows[suffix].cycle, prefix, rows[prefix].cycle);
    entry[0] = prefix;
    entry[1] = suffix;
    work->locator->hops += (uint64_t)work->depths[prefix] + work->depths[suffix];
    return true;
}

/* In a multiring, a pair that wraps past node 0 counts only for an offset with no other. */
static bool pair_counts(const struct tabulation *work, uint64_t offset_sum) {
    const takt_node nodes = work->network->nodes;
    if (!work->ring || offset_sum < nodes)
        return !work->wrapping;
    return work->wrapping && work->locator->fields[0].table[offset_sum - nodes][0] == NO_ROW;
}

static bool add_product(struct tabulation *work, takt_error *error) {
    const uint64_t *prefixes = work->sides[0].items;
    const uint64_t *suffixes = work->sides[1].items;
    for (size_t first = 0; first < work->sides[0].count; first += BATCH, prefixes += BATCH) {
        const size_t count = MIN(BATCH, work->sides[0].count - first);
        takt_node starts[BATCH];
        takt_node ends[BATCH];
        for (size_t p = 0; p < count; p++)
            starts[p] = (takt_node)(prefixes[p] >> 32);
        for (size_t s = 0; s < work->sides[1].count; s++) {
            network_translate(work->network, starts, (takt_node)(suffixes[s] >> 32), count, ends);
            for (size_t p = 0; p < count; p++)
                if (pair_counts(work, starts[p] + (suffixes[s] >> 32)) &&
                    !add_path(work, ends[p], (uint32_t)prefixes[p], (uint32_t)suffixes[s], error))
                    return false;
        }
    }
    work->sides[0].count = work->sides[1].count = 0;
    return true;
}

static bool add_products(struct tabulation *work, takt_error *error) {
    const struct forest *forest = work->forest;
    for (size_t i = 0; i < forest->members.count; i++) {
        const struct members *run = &forest->members.items[i];
        for (uint32_t k = 0; k < run->count; k++) {
            const uint32_t row = forest->listed.items[run->first + k];
            if (!list_push(&work->sides[forest->rows.items[row].suffix],
                           (uint64_t)work->offsets[row] << 32 | row, error))
                return false;
        }
        bool last = i + 1 == forest->members.count || run[1].product != run->product;
        if (last && !add_product(work, error))
            return false;
    }
    return true;
}

static bool tabulate(struct tabulation *work, takt_error *error) {
    struct locator *locator = work->locator;
    const struct field *field = &locator->fields[0];
    for (uint32_t row = 0; row < work->forest->rows.count; row++) {
        uint32_t parent = work->forest->rows.items[row].parent;
        work->depths[row] = parent == NO_ROW ? 0 : work->depths[parent] + 1;
        if (!list_push(&locator->halves, ((struct half){row, NO_ROW}), error))
            return false;
    }
    memset(field->table, 0xff, field->size * sizeof *field->table);
    if (!add_products(work, error))
        return false;
    work->wrapping = true;
    if (work->ring && !add_products(work, error))
        return false;
    for (takt_node offset = 0; offset < field->size; offset++)
        if (!in_even_stripe(offset, work->forest->stripe))
            memcpy(field->table[offset], field->table[0], sizeof *field->table);
        else if (field->table[offset][0] == NO_ROW)
            return refuse(error,
                          "the schedule has no path for route %u of %s; check that it was made for "
                          "this network",
                          offset, work->network->name);
    return true;
}

bool locator_tabulate(struct locator *locator, const struct forest *forest,
                      const takt_network *network, takt_error *error) {
    struct field *field = &locator->fields[locator->field_count++];
    field->size = network->nodes;
    field->table = allocate(network->nodes, sizeof *field->table, error);
    struct tabulation work = {.forest = forest,
                              .network = network,
                              .locator = locator,
                              .ring = network->recursion == TAKT_RECURSION_RING,
                              .offsets = forest_offsets(forest, network, error),
                              .depths = allocate(forest->rows.count, sizeof *work.depths, error)};
    bool done = field->table && work.offsets && work.depths && tabulate(&work, error);
    free(work.offsets);
    free(work.depths);
    free(work.sides[0].items);
    free(work.sides[1].items);
    return done;
}
