#include "network/twist.h"

#include "network/families.h"
#include "network/lattice.h"

bool twist_axes(takt_network *network, takt_error *error) {
    uint32_t shortest = UINT32_MAX;
    for (unsigned i = 0; i < network->axis_count; i++)
        shortest = MIN(shortest, network->axes[i].side);
    bool suits = true;
    takt_node twist = 0;
    for (unsigned i = 0; i < network->axis_count; i++) {
        const takt_axis *axis = &network->axes[i];
        suits &= axis->side == shortest || axis->side == 2 * shortest;
        twist += (axis->side - shortest) * axis->stride;
    }
    for (unsigned i = 0; i < network->axis_count; i++)
        network->axes[i].carry = network->axes[i].side == shortest ? twist : 0;
    return (suits && twist > 0) ||
           network_misspelt(network, "a twist needs sides such as k, k, 2k or k, 2k, 2k", error);
}

ALWAYS_INLINE uint32_t coordinate(takt_node node, takt_divider by_stride, takt_axis axis) {
    const uint32_t from_here_up = divide(node, by_stride);
    return from_here_up - divide(from_here_up, axis.by_side) * axis.side;
}

/* A short axis has wrapped where the coordinate of a sum is below that of one of its terms. Adds
 * the twist to `results` where an odd number have. At most BATCH. */
VECTORISED static void twist_wrapped(const takt_network *network, const takt_node *sums,
                                     const takt_node *terms, const takt_node *results, size_t count,
                                     takt_node *out) {
    uint32_t odd[BATCH] = {0};
    takt_node twisted[BATCH];
    for (unsigned k = 0; k < network->axis_count; k++) {
        const takt_axis axis = network->axes[k];
        const takt_divider by_stride = divider_for(axis.stride);
        for (size_t i = 0, end = axis.carry ? count : 0; i < end; i++)
            odd[i] ^= coordinate(sums[i], by_stride, axis) < coordinate(terms[i], by_stride, axis);
    }
    lattice_translate(network, results, network_carry(network), count, twisted);
    for (size_t i = 0; i < count; i++)
        out[i] = odd[i] ? twisted[i] : results[i];
}

void twisted_offset(const takt_network *network, const takt_node *sources,
                    const takt_node *destinations, size_t count, takt_node *out) {
    for (size_t first = 0; first < count; first += BATCH) {
        takt_node plain[BATCH];
        const size_t size = MIN(BATCH, count - first);
        lattice_offset(network, sources + first, destinations + first, size, plain);
        twist_wrapped(network, destinations + first, sources + first, plain, size, out + first);
    }
}

void twisted_translate(const takt_network *network, const takt_node *nodes, takt_node offset,
                       size_t count, takt_node *out) {
    for (size_t first = 0; first < count; first += BATCH) {
        takt_node plain[BATCH];
        const size_t size = MIN(BATCH, count - first);
        lattice_translate(network, nodes + first, offset, size, plain);
        twist_wrapped(network, plain, nodes + first, plain, size, out + first);
    }
}

/* Only the ports of a long axis are rotations. */
bool twisted_rotation(const takt_network *network, takt_port port, takt_rotation *rotation) {
    const takt_axis *axis = &network->axes[port / 2];
    *rotation = axis_rotation(axis, port % 2);
    return !axis->carry;
}

/* One step down a short axis wraps from node 0, so that port's offset includes the twist. */
void twisted_step(const takt_network *network, takt_port port, const takt_node *nodes, size_t count,
                  takt_node *out) {
    takt_rotation rotation;
    if (twisted_rotation(network, port, &rotation))
        lattice_translate(network, nodes, rotation.shift, count, out);
    else
        twisted_translate(network, nodes, rotation.shift + port % 2 * network->axes[port / 2].carry,
                          count, out);
}
