#include "engine/waves/row_layout.h"

#include "network/network.h"
#include "network/twist.h"

#include <math.h>

enum { SHORT_WAY = 8 }; /* hops */

/* Each rank of a pair should have several planes, and each plane be worth a call. */
enum { FEWEST_RESIDUES = 4, SHORTEST_RESIDUE = 1000 };

uint32_t row_layout_slot(const struct row_layout *layout, const takt_network *network,
                         takt_node node) {
    if (!layout->reordered)
        return node / layout->row * layout->pitch + node % layout->row;
    uint32_t slot = 0;
    node = twist_shear(network, node, false);
    for (unsigned k = 0; k < network->axis_count; k++) {
        const uint32_t place = takt_coordinate(network, node, k);
        slot += place % layout->within[k].side * layout->within[k].stride +
                place % layout->across[k].side * layout->across[k].stride;
    }
    return slot;
}

bool row_layout_rotation(const struct row_layout *layout, const takt_network *network,
                         takt_port port, takt_rotation *rotation) {
    const takt_node step = takt_neighbour(network, 0, port);
    if (layout->residues) {
        *rotation = (takt_rotation){network->nodes, step % layout->residues * layout->plane};
        return true;
    }
    const uint32_t slot = row_layout_slot(layout, network, step);
    const uint32_t shift = slot - slot % layout->plane;
    const takt_axis *axis = layout->lattice.axes;
    while (axis->side * axis->stride <= shift)
        axis++;
    *rotation = (takt_rotation){axis->side * axis->stride, shift};
    return shift % axis->stride == 0;
}

/* The highest power of the prime that divides the side; without a prime, the side. */
static uint32_t factor_of(uint32_t side, uint32_t prime) {
    uint32_t power = prime ? 1 : side;
    while (prime && side / power % prime == 0)
        power *= prime;
    return power;
}

/* Starts with axis `first`, and puts `row_axes` into a row, or their factors of one `prime`. Every
 * port of a twisted torus moves along the long axes, so those come before the short ones. False if
 * it has too many slots. */
static bool lay_out(struct row_layout *layout, const takt_network *network,
                    const struct kernels *kernels, unsigned first, unsigned row_axes,
                    uint32_t prime) {
    unsigned order[TAKT_MAX_AXES] = {first};
    for (unsigned k = 0, count = 1; k < 2 * network->axis_count; k++) {
        const unsigned axis = k % network->axis_count;
        if (axis != first && (network->axes[axis].carry != 0) == (k >= network->axis_count))
            order[count++] = axis;
    }
    *layout =
        (struct row_layout){.row = 1, .reordered = first > 0 || prime || network_carry(network)};
    for (unsigned k = 0; k < network->axis_count; k++) {
        const uint32_t side = network->axes[order[k]].side;
        const uint32_t within = k < row_axes ? factor_of(side, prime) : 1;
        layout->within[order[k]] = (struct factor){within, layout->row};
        layout->across[order[k]].side = side / within;
        layout->splits |= within > 1 && within < side;
        layout->row *= within;
    }
    layout->plane = layout->pitch =
        (uint32_t)ceil_div(layout->row, kernels->width) * kernels->width;
    layout->turns = layout->pitch > kernels->longest_row;
    if ((layout->turns &&
         (row_axes > 1 || layout->reordered || layout->pitch > LONGEST_PART_IN_ROWS / 2)) ||
        (uint64_t)network->nodes / layout->row * layout->pitch > MAX_NODES)
        return false;
    takt_error never = {0};
    takt_network_add_axis(&layout->lattice, layout->pitch, &never);
    for (unsigned k = 0; k < network->axis_count; k++) {
        struct factor *across = &layout->across[order[k]];
        across->stride = layout->lattice.nodes;
        if (across->side > 1)
            takt_network_add_axis(&layout->lattice, across->side, &never);
        if (layout->lattice.nodes <= LONGEST_PART_IN_ROWS)
            layout->plane = layout->lattice.nodes;
    }
    return true;
}

/* Measured. A part that makes many hops to other planes falls into single ones, which must then be
 * worth a call. */
static double cost_of(const struct row_layout *layout, const takt_network *network,
                      const struct alltoall_size *size, uint32_t width) {
    /* Long rows are quicker to fill and to check, but their hops are not. */
    if (layout->turns && size->hops >= SHORT_WAY * (uint64_t)network->nodes)
        return INFINITY;
    const double ordering =
        layout->turns ? 1.3 + 2.5 * width / layout->pitch
                      : MAX(1, (double)layout->pitch / width * (width < WIDEST ? 1 : 0.5));
    double cost = 3 + ordering + 2 * layout->reordered;
    double leaving = 0;
    for (takt_port port = 0; port < network->ports; port++) {
        takt_rotation rotation;
        if (!row_layout_rotation(layout, network, port, &rotation))
            return INFINITY;
        const double hops = (double)size->port_loads[port] / network->nodes;
        const uint32_t slot = row_layout_slot(layout, network, takt_neighbour(network, 0, port));
        cost += hops * (slot % layout->pitch ? ordering : 1);
        leaving += rotation.shift ? hops : 0;
    }
    const double calls = layout->wraps ? 0 : MIN(leaving / 4, 1) * 16 * width / layout->plane;
    /* Along a split axis, no two hops share a pass. */
    return cost * (layout->splits ? 1.15 : 1) * (1.2 + calls) * layout->pitch / layout->row;
}

/* Likewise. Tags that wrap round short periods are mended one by one. */
static double cost_without_rows(const takt_network *network, const struct alltoall_size *size) {
    double cost =
        size->hops < SHORT_WAY * (uint64_t)network->nodes && !network->top_bits ? 15 : 11.5;
    for (takt_port port = 0; port < network->ports; port++) {
        takt_rotation rotation;
        const double each = !network_rotation(network, port, &rotation)   ? 3.5
                            : rotation.period <= 64 && !network->top_bits ? 1.9
                                                                          : 1.27;
        cost += each * (double)size->port_loads[port] / network->nodes;
    }
    return cost;
}

struct row_layout row_layout_for(const takt_network *network, const struct alltoall_size *size,
                                 const struct kernels *kernels, bool may_wrap) {
    const double hops = (double)size->hops / network->nodes;
    const double without = cost_without_rows(network, size);
    struct row_layout best = {.cost = without};
    struct row_layout layout;
    static const uint32_t primes[] = {0, 2, 3, 5};
    /* Every hop along a split axis orders lanes, which portable kernels do one by one. */
    const size_t tried = kernels == &portable_kernels ? 1 : COUNT_OF(primes);
    for (size_t i = 0; network->axis_count > 1 && i < tried; i++)
        for (unsigned first = 0; first < network->axis_count; first++)
            for (unsigned axes = 1; !network->axes[first].carry && axes <= network->axis_count &&
                                    lay_out(&layout, network, kernels, first, axes, primes[i]);
                 axes++) {
                layout.wraps =
                    may_wrap &&
                    layout.lattice.axes[layout.lattice.axis_count - 1].stride <= layout.plane;
                layout.cost = cost_of(&layout, network, size, kernels->width);
                /* On a short way, its piece of a table should stay in the cache too. */
                layout.part =
                    hops < SHORT_WAY ? LONGEST_PART_IN_ROWS * 2 / 3 : LONGEST_PART_IN_ROWS;
                if (layout.cost < best.cost)
                    best = layout;
            }
    best.cost_without = without;
    return best;
}

/* Modulo one of the ring's steps, since its multiples then keep every tag in its plane. */
struct row_layout row_layout_of_ring(const takt_network *network) {
    struct row_layout best = {0};
    for (takt_port port = 0; network->axis_count == 1 && port < network->ports; port++) {
        const takt_node step = takt_neighbour(network, 0, port);
        if (step < FEWEST_RESIDUES || network->nodes % step)
            continue;
        const uint32_t plane = network->nodes / step;
        if (plane <= LONGEST_PART_IN_ROWS && plane > MAX(best.plane, SHORTEST_RESIDUE))
            best = (struct row_layout){.plane = plane, .residues = step};
    }
    return best;
}
