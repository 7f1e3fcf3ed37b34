/* The named permutations, as Dally and Towles define them. */
#include "core/text.h"
#include "workload/kinds.h"

#include <math.h>
#include <string.h>

static void shuffle_randomly(const struct traffic *traffic, const uint32_t *ids, size_t count,
                             takt_node *out) {
    bijection_map(&traffic->bijection, ids, count, out);
}

VECTORISED static void add_amount(const struct traffic *traffic, const uint32_t *ids, size_t count,
                                  takt_node *out) {
    const uint32_t amount = traffic->amount;
    const takt_node nodes = traffic->network->nodes;
    for (size_t i = 0; i < count; i++)
        out[i] = ids[i] + amount - (ids[i] + amount >= nodes ? nodes : 0);
}

VECTORISED static void invert_bits(const struct traffic *traffic, const uint32_t *ids, size_t count,
                                   takt_node *out) {
    const uint32_t mask = traffic->network->nodes - 1;
    for (size_t i = 0; i < count; i++)
        out[i] = ids[i] ^ mask;
}

ALWAYS_INLINE uint32_t swap_fields(uint32_t word, uint32_t lower_fields, unsigned width) {
    return (word & lower_fields) << width | (word >> width & lower_fields);
}

VECTORISED static void reverse_bits(const struct traffic *traffic, const uint32_t *ids,
                                    size_t count, takt_node *out) {
    const unsigned unused = 32 - traffic->bits;
    for (size_t i = 0; i < count; i++) {
        uint32_t word = swap_fields(ids[i], 0x55555555, 1);
        word = swap_fields(swap_fields(word, 0x33333333, 2), 0x0F0F0F0F, 4);
        out[i] = __builtin_bswap32(word) >> unused;
    }
}

VECTORISED static void rotate_bits(const struct traffic *traffic, const uint32_t *ids, size_t count,
                                   takt_node *out) {
    const uint32_t mask = traffic->network->nodes - 1;
    const unsigned left = traffic->amount;
    const unsigned right = traffic->bits - left;
    for (size_t i = 0; i < count; i++)
        out[i] = (ids[i] << left | ids[i] >> right) & mask;
}

/* On a square of side `amount`. A switch's terminals keep their places on it. */
VECTORISED static void swap_coordinates(const struct traffic *traffic, const uint32_t *ids,
                                        size_t count, takt_node *out) {
    const uint32_t side = traffic->amount;
    const uint32_t stride = traffic->network->nodes / (side * side);
    const takt_divider by_side = divider_for(side);
    const takt_divider by_stride = divider_for(stride);
    for (size_t i = 0; i < count; i++) {
        const uint32_t place = divide(ids[i], by_stride);
        const uint32_t y = divide(place, by_side);
        out[i] = ids[i] + ((place - y * side) * side + y - place) * stride;
    }
}

/* Adds just under half of each side to that coordinate, whether or not the axis wraps round. */
VECTORISED static void add_half_sides(const struct traffic *traffic, const uint32_t *ids,
                                      size_t count, takt_node *out) {
    const takt_network *network = traffic->network;
    memmove(out, ids, count * sizeof *out);
    for (unsigned k = 0; k < network->axis_count; k++) {
        const takt_axis axis = network->axes[k];
        const uint32_t period = axis.side * axis.stride;
        const uint32_t shift = (axis.side - 1) / 2 * axis.stride;
        const takt_divider by_period = divider_for(period);
        for (size_t i = 0; i < count; i++) {
            const uint32_t within = out[i] - divide(out[i], by_period) * period;
            out[i] += shift - (within + shift >= period ? period : 0);
        }
    }
}

static bool unsuitable(const struct traffic *traffic, const char *name, const char *reason,
                       takt_error *error) {
    return refuse(error,
                  "traffic '%s' does not suit %s, with its %u nodes: %s; "
                  "choose another network, or a pattern such as 'random' or 'shift:1'",
                  name, traffic->network->name, traffic->network->nodes, reason);
}

static bool count_bits(struct traffic *traffic, const char *name, takt_error *error) {
    traffic->bits = bits_for(traffic->network->nodes);
    return is_power_of_two(traffic->network->nodes) ||
           unsuitable(traffic, name, "a bit pattern needs a power of two", error);
}

static bool prepare_reordering(struct traffic *traffic, const char *name, takt_error *error) {
    traffic->amount = 1;
    return count_bits(traffic, name, error) &&
           (traffic->bits > 1 ||
            unsuitable(traffic, name, "reordering a single bit moves nothing", error));
}

/* A power of four has the halves of its bits swapped, whatever its shape. */
static bool prepare_transpose(struct traffic *traffic, const char *name, takt_error *error) {
    const takt_network *network = traffic->network;
    traffic->amount = (uint32_t)sqrt(network->nodes);
    const bool square = traffic->amount * traffic->amount == network->nodes;
    if (network->axis_count != 2 || (square && is_power_of_two(network->nodes)))
        return square || unsuitable(traffic, name, "it needs a square number of nodes", error);
    traffic->amount = network->axes[0].side;
    return traffic->amount == network->axes[1].side ||
           unsuitable(traffic, name, "it needs a square grid, or a power of four", error);
}

static bool prepare_tornado(struct traffic *traffic, const char *name, takt_error *error) {
    const takt_network *network = traffic->network;
    if (network->axis_count == 0)
        return unsuitable(traffic, name, "it has no rings to go half-way round", error);
    for (unsigned i = 0; i < network->axis_count; i++)
        if (network->axes[i].side > 2)
            return true;
    return unsuitable(traffic, name, "it moves nothing where every side or radix is 2", error);
}

static bool prepare_shift(struct traffic *traffic, const char *spec, takt_error *error) {
    const char *rest = spec + strlen("shift");
    const takt_node nodes = traffic->network->nodes;
    bool backwards = scan_word(&rest, ":-");
    uint64_t distance = 0;
    if (!(backwards || scan_word(&rest, ":+") || scan_word(&rest, ":")) ||
        !parse_size(rest, &distance) || distance == UINT64_MAX)
        return refuse(error,
                      "traffic '%s' needs a whole number of at most 19 digits; "
                      "write it like shift:3 or shift:-1",
                      spec);
    traffic->amount = (uint32_t)((backwards ? nodes - distance % nodes : distance) % nodes);
    return true;
}

#define ROW(name, example)                                                                         \
    { name, example, pattern_open_workload, GENERATOR_OPS }

const struct pattern patterns[] = {
    {ROW("random", NULL), NULL, shuffle_randomly},
    {ROW("identity", NULL), NULL, add_amount},
    {ROW("shift", "shift:K"), prepare_shift, add_amount},
    {ROW("complement", NULL), count_bits, invert_bits},
    {ROW("bit-reverse", NULL), prepare_reordering, reverse_bits},
    {ROW("transpose", NULL), prepare_transpose, swap_coordinates},
    {ROW("shuffle", NULL), prepare_reordering, rotate_bits},
    {ROW("tornado", NULL), prepare_tornado, add_half_sides},
};

const struct registry permutations = {"traffic", {PERMUTATION_ENTRIES}};

const takt_workload_ops *traffic_find(const struct registry *registry, const char *spec,
                                      const char **argument, takt_error *error) {
    if (strpbrk(spec, "./") && !strchr(spec, ':'))
        refuse(error, "unknown traffic '%s'; for a file, write file:%s", spec, spec);
    const takt_workload_ops *ops = registry_find(registry, spec, argument, error);
    if (ops && strchr(spec, ':') && !ops->example)
        refuse(error, "unknown traffic '%s'; '%s' takes nothing after its name", spec, ops->name);
    if ((ops == &file_workload || ops == &matrix_workload) && !**argument)
        refuse(error, "traffic '%s' needs a path; write %s", spec, ops->example);
    return error_free(error) ? ops : NULL;
}

bool traffic_choose_pattern(struct traffic *traffic, const char *spec, takt_error *error) {
    const char *argument = NULL;
    const struct pattern *pattern =
        (const void *)traffic_find(&permutations, spec, &argument, error);
    if (!pattern)
        return false;
    traffic->destinations = pattern->destinations;
    return !pattern->prepare || pattern->prepare(traffic, spec, error);
}
