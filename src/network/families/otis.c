/* otis:SIDE. A grid of tori, joined by optical links that transpose a coordinate. */
#include "network/families/otis.h"

#include "network/families.h"
#include "network/lattice.h"

static bool build(takt_network *network, const char *spec, takt_error *error) {
    uint64_t side = 0;
    if (!network_scan_size(network, &spec, "the side", 2, &side, error) ||
        !network_scan_end(network, spec, error))
        return false;
    for (unsigned i = 0; i < 4; i++)
        if (!takt_network_add_axis(network, side, error))
            return false;
    network->swaps_axes = true;
    network->ports = OTIS_PORTS;
    return true;
}

static bool rotation(const takt_network *network, takt_port port, takt_rotation *out) {
    *out = axis_rotation(&network->axes[port / 2], port % 2);
    return port < OTIS_FIRST_SWAP;
}

VECTORISED static void step(const takt_network *network, takt_port port, const takt_node *nodes,
                            size_t count, takt_node *out) {
    if (port < OTIS_FIRST_SWAP) {
        lattice_step(network, port, nodes, count, out);
        return;
    }
    const takt_axis inner = network->axes[port - OTIS_FIRST_SWAP];
    const takt_axis outer = network->axes[port - OTIS_FIRST_SWAP + 2];
    const takt_divider by_inner = divider_for(inner.stride);
    const takt_divider by_outer = divider_for(outer.stride);
    for (size_t i = 0; i < count; i++) {
        const uint32_t low = divide(nodes[i], by_inner);
        const uint32_t high = divide(nodes[i], by_outer);
        const uint32_t gap =
            low - high - (divide(low, inner.by_side) - divide(high, inner.by_side)) * inner.side;
        out[i] = gap ? nodes[i] + gap * (outer.stride - inner.stride) : TAKT_NO_NODE;
    }
}

static uint32_t around(uint32_t side, uint32_t from, uint32_t to) {
    const uint32_t gap = from > to ? from - to : to - from;
    return MIN(gap, side - gap);
}

/* The network is the product of two copies of the graph on (I, i), in which a shortest path to
 * another ring swaps once or twice. */
static uint32_t across(uint32_t side, uint32_t from_ring, uint32_t from, uint32_t ring,
                       uint32_t to) {
    const uint32_t once = around(side, from, ring) + 1 + around(side, from_ring, to);
    const uint32_t twice = around(side, from, to) + 2 + around(side, from_ring, ring);
    return ring == from_ring ? around(side, from, to) : MIN(once, twice);
}

static void split(const takt_axis *axis, takt_node node, uint32_t coordinates[4]) {
    for (size_t i = 0; i < 4; i++) {
        coordinates[i] = node - divide(node, axis->by_side) * axis->side;
        node = divide(node, axis->by_side);
    }
}

static void find_distances(const takt_network *network, const takt_node *sources,
                           const takt_node *destinations, size_t count, uint32_t *out) {
    const takt_axis *axis = &network->axes[0];
    for (size_t i = 0; i < count; i++) {
        uint32_t a[4];
        uint32_t b[4];
        split(axis, sources[i], a);
        split(axis, destinations[i], b);
        out[i] =
            across(axis->side, a[2], a[0], b[2], b[0]) + across(axis->side, a[3], a[1], b[3], b[1]);
    }
}

/* Turning all rings alike brings the source to ring 0. */
static void measure(const takt_network *network, uint32_t *diameter, double *distance_sum) {
    const uint32_t side = network->axes[0].side;
    uint32_t furthest = 0;
    uint64_t sum = 0;
    for (uint32_t from = 0; from < side; from++)
        for (uint32_t ring = 0; ring < side; ring++)
            for (uint32_t to = 0; to < side; to++) {
                const uint32_t distance = across(side, 0, from, ring, to);
                furthest = MAX(furthest, distance);
                sum += distance;
            }
    *diameter = 2 * furthest;
    *distance_sum = 2.0 * (double)sum * side * network->nodes;
}

const takt_family otis_family = {
    .name = "otis",
    .example = "otis:16 (16^4 nodes)",
    .build = build,
    .step = step,
    .rotation = rotation,
    .measure = measure,
    .distance = find_distances,
};
