#include "network/wreath.h"

#include "network/families.h"
#include "network/lattice.h"

struct wreath *wreath_scan(takt_network *network, const char **spec, takt_error *error) {
    uint64_t levels = 0;
    uint64_t radix = 0;
    if (!network_scan_size(network, spec, "the number of digits", 2, &levels, error) ||
        !network_scan_radix(network, spec, &radix, error) ||
        !takt_network_set_size(network, capped_power(radix, levels) * MIN(levels, MAX_NODES), 0,
                               error))
        return NULL;
    struct wreath *wreath = network->data = allocate(1, sizeof *wreath, error);
    if (!wreath)
        return NULL;
    wreath->levels = (uint32_t)levels;
    wreath->radix = (uint32_t)radix;
    for (unsigned i = 0; i < levels; i++) {
        takt_network_add_axis(&wreath->words, radix, error);
        wreath->by_stride[i] = divider_for(wreath->words.axes[i].stride);
    }
    wreath->row = 1;
    while (wreath->row < wreath->words.nodes && wreath->row * radix <= BATCH)
        wreath->row *= wreath->radix;
    wreath->by_words = divider_for(wreath->words.nodes);
    return wreath;
}

bool wreath_set_ports(takt_network *network, uint64_t ports, takt_error *error) {
    struct wreath *wreath = network->data;
    if (takt_network_set_size(network, network->nodes, ports, error))
        wreath->ports = allocate(ports, sizeof *wreath->ports, error);
    return wreath->ports != NULL;
}

void wreath_release(takt_network *network) {
    free(((struct wreath *)network->data)->ports);
}

bool wreath_rotation(const takt_network *network, takt_port port, takt_rotation *rotation) {
    const struct wreath *wreath = network->data;
    *rotation = (takt_rotation){network->nodes, wreath->ports[port].climb * wreath->words.nodes};
    return wreath->ports[port].amount == 0;
}

ALWAYS_INLINE uint32_t wrap(uint32_t sum, uint32_t modulus) {
    return MIN(sum, sum - modulus);
}

ALWAYS_INLINE void add_to_level_digit(const struct wreath *wreath, uint32_t amount,
                                      const takt_node *nodes, size_t count, takt_node *out) {
    const uint32_t radix = wreath->radix;
    if (is_power_of_two(radix)) {
        const uint32_t width = bits_for(radix);
        const uint32_t word_bits = width * wreath->levels;
        for (size_t i = 0; i < count; i++) {
            const uint32_t place = (nodes[i] >> word_bits) * width;
            const uint32_t changed = nodes[i] ^ (nodes[i] + (amount << place));
            out[i] = nodes[i] ^ (changed & (radix - 1) << place);
        }
        return;
    }
    for (size_t i = 0; i < count; i++) {
        const uint32_t level = divide(nodes[i], wreath->by_words);
        const takt_axis *axis = &wreath->words.axes[level];
        const uint32_t upper = divide(nodes[i], wreath->by_stride[level]);
        const uint32_t digit = upper - divide(upper, axis->by_side) * radix;
        out[i] = nodes[i] + (wrap(digit + amount, radix) - digit) * axis->stride;
    }
}

VECTORISED void wreath_step(const takt_network *network, takt_port port, const takt_node *nodes,
                            size_t count, takt_node *out) {
    const struct wreath *wreath = network->data;
    const struct wreath_port move = wreath->ports[port];
    const uint32_t shift = move.climb * wreath->words.nodes;
    const uint32_t total = network->nodes;
    if (move.amount != 0 && !move.on_arrival) {
        add_to_level_digit(wreath, move.amount, nodes, count, out);
        nodes = out;
    }
    for (size_t i = 0; shift != 0 && i < count; i++)
        out[i] = wrap(nodes[i] + shift, total);
    if (move.amount != 0 && move.on_arrival)
        add_to_level_digit(wreath, move.amount, out, count, out);
}

/* Turns a word's digits down by `places`, so that the digit there becomes the lowest. */
ALWAYS_INLINE uint32_t turn_down(const struct wreath *wreath, uint32_t word, uint32_t places) {
    const takt_axis *axes = wreath->words.axes;
    const uint32_t upper = divide(word, wreath->by_stride[places]);
    const uint32_t lower = word - upper * axes[places].stride;
    return upper + lower * axes[wrap(wreath->levels - places, wreath->levels)].stride;
}

ALWAYS_INLINE void split_nodes(const struct wreath *wreath, const takt_node *nodes, size_t count,
                               uint32_t *restrict levels, uint32_t *restrict words) {
    for (size_t i = 0; i < count; i++) {
        levels[i] = divide(nodes[i], wreath->by_words);
        words[i] = nodes[i] - levels[i] * wreath->words.nodes;
    }
}

VECTORISED void wreath_offset(const takt_network *network, const takt_node *sources,
                              const takt_node *destinations, size_t count, takt_node *out) {
    const struct wreath *wreath = network->data;
    for (size_t first = 0; first < count; first += BATCH) {
        const size_t size = MIN(BATCH, count - first);
        uint32_t levels[2][BATCH];
        uint32_t words[2][BATCH];
        split_nodes(wreath, sources + first, size, levels[0], words[0]);
        split_nodes(wreath, destinations + first, size, levels[1], words[1]);
        lattice_offset(&wreath->words, words[0], words[1], size, words[0]);
        for (size_t i = 0; i < size; i++) {
            const uint32_t climb =
                wrap(levels[1][i] + wreath->levels - levels[0][i], wreath->levels);
            out[first + i] =
                climb * wreath->words.nodes + turn_down(wreath, words[0][i], levels[0][i]);
        }
    }
}

/* Adds `word` to a range of words, and `offset` to the sums. Aligned rows of words go to rows, all
 * in the same order, so only one row and one word of each other need the digits' arithmetic. */
ALWAYS_INLINE void add_to_range(const struct wreath *wreath, uint32_t first, size_t count,
                                uint32_t word, takt_node offset, takt_node *out) {
    const uint32_t row = count > wreath->row ? MAX(wreath->row, 1) : 1;
    uint32_t order[BATCH];
    number_nodes(0, row, order);
    lattice_translate(&wreath->words, order, word % row, row, order);
    uint32_t skipped = first % row;
    for (first -= skipped; count > 0; first += BATCH * row) {
        uint32_t starts[BATCH];
        const size_t rows = MIN(BATCH, ceil_div(skipped + count, row));
        for (uint32_t k = 0; k < rows; k++)
            starts[k] = first + k * row;
        lattice_translate(&wreath->words, starts, word - word % row, rows, starts);
        for (size_t k = 0; k < rows; k++, skipped = 0) {
            const size_t length = MIN(count, row - skipped);
            const takt_node start = offset + starts[k];
            for (size_t i = 0; i < length; i++)
                out[i] = start + order[skipped + i];
            out += length;
            count -= length;
        }
    }
}

/* What a node of some level adds to its word, for an offset with this one. */
ALWAYS_INLINE uint32_t word_at_level(const struct wreath *wreath, uint32_t word, uint32_t level) {
    return turn_down(wreath, word, wrap(wreath->levels - level, wreath->levels));
}

/* For nodes in no order. Each adds another word, and only lattice_offset() takes one for each node.
 * That subtracts, so it is given the words' opposites. */
ALWAYS_INLINE void translate_each(const struct wreath *wreath, const takt_node *nodes,
                                  uint32_t climb, uint32_t word, size_t count, takt_node *out) {
    const uint32_t level_count = wreath->levels;
    const uint32_t size = wreath->words.nodes;
    uint32_t opposites[TAKT_MAX_AXES];
    lattice_offset(&wreath->words, &word, &(takt_node){0}, 1, &word);
    for (uint32_t level = 0; level < level_count; level++)
        opposites[level] = word_at_level(wreath, word, level);
    for (size_t first = 0; first < count; first += BATCH) {
        const size_t batch = MIN(BATCH, count - first);
        uint32_t levels[BATCH];
        uint32_t words[BATCH];
        uint32_t taken[BATCH];
        split_nodes(wreath, nodes + first, batch, levels, words);
        for (size_t i = 0; i < batch; i++)
            taken[i] = opposites[levels[i]];
        lattice_offset(&wreath->words, taken, words, batch, words);
        for (size_t i = 0; i < batch; i++)
            out[first + i] = wrap(levels[i] + climb, level_count) * size + words[i];
    }
}

/* Nodes of one level all add the same word. */
VECTORISED void wreath_translate(const takt_network *network, const takt_node *nodes,
                                 takt_node offset, size_t count, takt_node *out) {
    const struct wreath *wreath = network->data;
    const uint32_t size = wreath->words.nodes;
    const uint32_t climb = divide(offset, wreath->by_words);
    if (!is_range(nodes, count)) {
        translate_each(wreath, nodes, climb, offset - climb * size, count, out);
        return;
    }
    for (size_t done = 0, run = 0; done < count; done += run) {
        const uint32_t level = divide(nodes[done], wreath->by_words);
        const uint32_t first = nodes[done] - level * size;
        const uint32_t word = word_at_level(wreath, offset - climb * size, level);
        run = MIN(count - done, size - first);
        add_to_range(wreath, first, run, word, wrap(level + climb, wreath->levels) * size,
                     out + done);
    }
}
