#include "engine/waves/lookup.h"

#include "core/memory.h"
#include "network/lattice.h"

enum { LONG_AXIS = 128, LONGEST_ROW = 2048, LONGEST_SHEET = 8192 };

static bool init_plain(struct lookup *lookup, const struct kernels *kernels,
                       const takt_network *network, takt_error *error) {
    *lookup = (struct lookup){.network = network,
                              .kernels = kernels,
                              .offset = TAKT_NO_NODE,
                              .inverse = TAKT_NO_NODE,
                              .carry = network_carry(network)};
    if (network->axis_count == 0)
        return true;
    /* The first axes, as few as fill a vector. */
    unsigned axis = 1;
    uint32_t row = network->axes[0].side;
    while (axis < network->axis_count && row < kernels->width &&
           row * (uint64_t)network->axes[axis].side <= LONGEST_ROW)
        row *= network->axes[axis++].side;
    if (row < kernels->width)
        return true;
    lookup->one_axis = axis == 1 && row >= LONG_AXIS;
    lookup->row = lookup->sheet = row;
    while (axis < network->axis_count &&
           lookup->sheet * (uint64_t)network->axes[axis].side <= LONGEST_SHEET)
        lookup->sheet *= network->axes[axis++].side;
    lookup->row_sources = allocate(lookup->sheet / row, sizeof *lookup->row_sources, error);
    lookup->sheets = allocate(1, sizeof *lookup->sheets, error);
    if (!lookup->one_axis) {
        lookup->pieces = allocate(row + WIDEST, sizeof *lookup->pieces, error);
        lookup->order = allocate(row, sizeof *lookup->order, error);
    }
    return error_free(error);
}

bool lookup_init(struct lookup *lookup, const struct kernels *kernels, const takt_network *network,
                 takt_error *error) {
    if (init_plain(lookup, kernels, network, error) && lookup->carry && lookup->row) {
        lookup->twisted = allocate(1, sizeof *lookup->twisted, error);
        lookup->twisted_values = allocate(lookup->sheet, sizeof *lookup->twisted_values, error);
        lookup->odd = allocate(lookup->sheet, sizeof *lookup->odd, error);
    }
    return lookup->twisted ? init_plain(lookup->twisted, kernels, network, error)
                           : error_free(error);
}

static void free_plain(struct lookup *lookup) {
    free(lookup->pieces);
    free(lookup->order);
    free(lookup->sheets);
    free(lookup->row_sources);
}

void lookup_free(struct lookup *lookup) {
    free_plain(lookup);
    if (lookup->twisted)
        free_plain(lookup->twisted);
    free(lookup->twisted);
    free(lookup->twisted_values);
    free(lookup->odd);
}

/* In place. Rows are read without any twist. */
static void translate(const struct lookup *lookup, takt_node *nodes, takt_node offset,
                      size_t count) {
    if (lookup->row && lookup->carry)
        lattice_translate(lookup->network, nodes, offset, count, nodes);
    else
        network_translate(lookup->network, nodes, offset, count, nodes);
}

static takt_node product(const struct lookup *lookup, takt_node node, takt_node offset) {
    translate(lookup, &node, offset, 1);
    return node;
}

/* Covers the sources of one vector with as few loads as possible. */
static void add_pieces(struct lookup *lookup, uint32_t to) {
    const uint32_t width = lookup->kernels->width;
    const takt_node *sources = lookup->order + to;
    struct row_piece *piece = NULL;
    for (uint32_t covered = 0, half = 0;; half ^= 1) {
        uint32_t lowest = UINT32_MAX;
        for (size_t i = 0; i < width; i++)
            lowest = sources[i] >= covered ? MIN(lowest, sources[i]) : lowest;
        if (lowest == UINT32_MAX)
            return;
        const uint32_t from = lookup->row <= 2 * width ? half * (lookup->row - width)
                                                       : MIN(lowest, lookup->row - width);
        if (half == 0) {
            piece = &lookup->pieces[lookup->piece_count++];
            *piece = (struct row_piece){.from = {from}, .to = to};
        }
        piece->from[1] = from;
        for (size_t i = 0; i < width; i++)
            if (sources[i] - from < width) {
                piece->indices[i] = half * width + sources[i] - from;
                piece->mask[i] = UINT32_MAX;
            }
        covered = from + width;
    }
}

static void choose_plain(struct lookup *lookup, takt_node offset) {
    const uint32_t row = lookup->row;
    const uint32_t width = lookup->kernels->width;
    lookup->offset = offset;
    if (row == 0)
        return;
    lookup->sheets->count = 0;
    const uint32_t rows = lookup->sheet / row;
    for (uint32_t i = 0; i < rows; i++)
        lookup->row_sources[i] = i * row;
    translate(lookup, lookup->row_sources, offset % lookup->sheet - offset % row, rows);
    if (lookup->one_axis)
        return;
    number_nodes(0, row, lookup->order);
    translate(lookup, lookup->order, offset % row, row);
    lookup->piece_count = 0;
    for (uint32_t to = 0; to < row; to += width)
        add_pieces(lookup, MIN(to, row - width));
}

/* Axis by axis, the pattern so far is repeated, and inverted where a short axis wraps. */
VECTORISED static void find_odd_wraps(const struct lookup *lookup) {
    const takt_network *network = lookup->network;
    uint8_t *odd = lookup->odd;
    for (unsigned k = 0; k < network->axis_count && network->axes[k].stride < lookup->sheet; k++) {
        const size_t side = network->axes[k].side;
        const size_t stride = network->axes[k].stride;
        const size_t wrapping =
            network->axes[k].carry ? takt_coordinate(network, lookup->offset, k) : 0;
        for (size_t at = 1; at < side; at++)
            for (size_t i = 0; i < stride; i++)
                odd[at * stride + i] = odd[i] ^ (at + wrapping >= side);
    }
}

void lookup_choose(struct lookup *lookup, takt_node offset) {
    if (offset == lookup->offset)
        return;
    lookup->inverse = TAKT_NO_NODE;
    choose_plain(lookup, offset);
    if (lookup->twisted) {
        choose_plain(lookup->twisted, product(lookup, offset, lookup->carry));
        find_odd_wraps(lookup);
    }
}

void lookup_choose_inverse(struct lookup *lookup, takt_node offset) {
    if (offset != lookup->inverse)
        lookup_choose(lookup, network_inverse(lookup->network, offset));
    lookup->inverse = offset;
}

VECTORISED static void read_one_by_one(const struct lookup *lookup, const takt_node *table,
                                       takt_node first, size_t count, takt_node *out) {
    for (size_t done = 0; done < count; done += LONGEST_ROW) {
        takt_node *nodes = out + done;
        const size_t batch = MIN(LONGEST_ROW, count - done);
        number_nodes(first + (takt_node)done, batch, nodes);
        translate(lookup, nodes, lookup->offset, batch);
#pragma GCC unroll 8
        for (size_t i = 0; i < batch; i++)
            nodes[i] = table[nodes[i]];
    }
}

/* Positions `from` to `from` + `count` of a row that is rotated by `shift`. */
static void copy_rotated(const takt_node *source, uint32_t row, uint32_t shift, uint32_t from,
                         size_t count, takt_node *out) {
    const uint32_t start = from + shift - (from + shift >= row ? row : 0);
    const size_t before_wrap = MIN(count, row - start);
    move_words(out, source + start, before_wrap);
    move_words(out + before_wrap, source, count - before_wrap);
}

static void read_part_of_row(const struct lookup *lookup, const takt_node *table, takt_node first,
                             size_t count, takt_node *out) {
    if (!lookup->one_axis || count == 0) {
        read_one_by_one(lookup, table, first, count, out);
        return;
    }
    const uint32_t from = first % lookup->row;
    const uint32_t shift = lookup->offset % lookup->row;
    const takt_node source = product(lookup, first - from, lookup->offset - shift);
    copy_rotated(table + source, lookup->row, shift, from, count, out);
}

static void learn_sheets(const struct lookup *lookup, uint32_t first) {
    struct known_sheets *known = lookup->sheets;
    const takt_node above = lookup->offset - lookup->offset % lookup->sheet;
    takt_node twisted[SHEETS_AT_ONCE];
    known->first = first;
    known->count = MIN(SHEETS_AT_ONCE, lookup->network->nodes / lookup->sheet - first);
    for (uint32_t i = 0; i < known->count; i++)
        known->sources[i] = (first + i) * lookup->sheet;
    if (lookup->twisted)
        network_translate(lookup->network, known->sources, above, known->count, twisted);
    translate(lookup, known->sources, above, known->count);
    for (uint32_t i = 0; lookup->twisted && i < known->count; i++)
        known->odd[i] = twisted[i] != known->sources[i];
}

/* Returns the index of the node's sheet among the known ones. */
static uint32_t find_sheet(const struct lookup *lookup, takt_node node) {
    const uint32_t sheet = node / lookup->sheet;
    if (sheet - lookup->sheets->first >= lookup->sheets->count)
        learn_sheets(lookup, sheet);
    return sheet - lookup->sheets->first;
}

static const takt_node *sheet_of(const struct lookup *lookup, const takt_node *table,
                                 takt_node node) {
    return table + lookup->sheets->sources[find_sheet(lookup, node)];
}

/* Whole rows of one sheet. */
static void read_rows(const struct lookup *lookup, const takt_node *table, takt_node first,
                      size_t rows, takt_node *out) {
    const uint32_t row = lookup->row;
    const takt_node *sources = lookup->row_sources + first % lookup->sheet / row;
    table = sheet_of(lookup, table, first);
    if (!lookup->one_axis)
        lookup->kernels->shuffle_rows(lookup, table, sources, rows, out);
    for (size_t i = 0; lookup->one_axis && i < rows; i++)
        copy_rotated(table + sources[i], row, lookup->offset % row, 0, row, out + i * row);
}

static void read_plain(const struct lookup *lookup, const takt_node *table, takt_node first,
                       size_t count, takt_node *out) {
    const uint32_t row = lookup->row;
    if (row == 0) {
        read_one_by_one(lookup, table, first, count, out);
        return;
    }
    size_t done = MIN((row - first % row) % row, count);
    read_part_of_row(lookup, table, first, done, out);
    while (count - done >= row) {
        const size_t rows = MIN(count - done, lookup->sheet - (first + done) % lookup->sheet) / row;
        read_rows(lookup, table, first + (takt_node)done, rows, out + done);
        done += rows * row;
    }
    read_part_of_row(lookup, table, first + (takt_node)done, count - done, out + done);
}

/* Within one sheet. */
VECTORISED static void read_twisted(const struct lookup *lookup, const takt_node *table,
                                    takt_node first, size_t count, takt_node *out) {
    const takt_node start = first - first % lookup->sheet;
    const uint8_t odd_above = lookup->sheets->odd[find_sheet(lookup, first)];
    const uint8_t *odd = lookup->odd + (first - start);
    takt_node *twisted = lookup->twisted_values;
    read_plain(lookup, table, first, count, out);
    read_plain(lookup->twisted, table, first, count, twisted);
    for (size_t i = 0; i < count; i++)
        out[i] ^= (out[i] ^ twisted[i]) & -(uint32_t)(odd[i] ^ odd_above);
}

void lookup_read(const struct lookup *lookup, const takt_node *table, takt_node first, size_t count,
                 takt_node *out) {
    if (!lookup->twisted) {
        read_plain(lookup, table, first, count, out);
        return;
    }
    for (size_t done = 0, part = 0; done < count; done += part) {
        part = MIN(count - done, lookup->sheet - (first + done) % lookup->sheet);
        read_twisted(lookup, table, first + (takt_node)done, part, out + done);
    }
}

const takt_node *lookup_view(const struct lookup *lookup, const takt_node *table, takt_node first,
                             size_t count, takt_node *out) {
    if (lookup->one_axis && !lookup->twisted && first % lookup->row + count <= lookup->row) {
        const takt_node source = product(lookup, first, lookup->offset);
        if (source % lookup->row + count <= lookup->row)
            return table + source;
    }
    lookup_read(lookup, table, first, count, out);
    return out;
}

struct view lookup_view_rows(const struct lookup *lookup, const takt_node *table, takt_node first,
                             size_t count, takt_node *out) {
    const uint32_t row = lookup->row;
    if (row != lookup->kernels->width || lookup->twisted || first % row || count % row ||
        first % lookup->sheet + count > lookup->sheet)
        return (struct view){.values = lookup_view(lookup, table, first, count, out)};
    return (struct view){sheet_of(lookup, table, first),
                         lookup->row_sources + first % lookup->sheet / row, lookup->pieces->indices,
                         .row = row, .pitch = row};
}
