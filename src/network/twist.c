#include "network/twist.h"

#include "network/families.h"
#include "network/lattice.h"

#include <string.h>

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

/* A short axis has wrapped where the coordinate of a sum is below that of one of its terms. Adds
 * the twist to `results` where an odd number have. At most BATCH. */
VECTORISED static void twist_wrapped(const takt_network *network, const takt_node *sums,
                                     const takt_node *terms, const takt_node *results, size_t count,
                                     takt_node *out) {
    uint32_t odd[BATCH];
    takt_node sums_above[BATCH];
    takt_node terms_above[BATCH];
    takt_node twisted[BATCH];
    memset(odd, 0, count * sizeof *odd);
    for (unsigned k = 0; k < network->axis_count; k++) {
        const takt_axis axis = network->axes[k];
        const takt_node *sum = k ? sums_above : sums;
        const takt_node *term = k ? terms_above : terms;
        for (size_t i = 0; i < count; i++) {
            const takt_node above[] = {divide(sum[i], axis.by_side), divide(term[i], axis.by_side)};
            const bool wrapped = sum[i] - above[0] * axis.side < term[i] - above[1] * axis.side;
            odd[i] ^= wrapped & (axis.carry != 0);
            sums_above[i] = above[0];
            terms_above[i] = above[1];
        }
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

takt_node twist_shear(const takt_network *network, takt_node node, bool back) {
    uint32_t shear = 0;
    for (unsigned k = 0; k < network->axis_count; k++)
        shear += network->axes[k].carry ? takt_coordinate(network, node, k) : 0;
    for (unsigned k = 0; shear > 0 && k < network->axis_count; k++) {
        const takt_axis *axis = &network->axes[k];
        const uint32_t at = takt_coordinate(network, node, k);
        const uint32_t added = back ? axis->side - shear % axis->side : shear;
        node += axis->carry ? 0 : ((at + added) % axis->side - at) * axis->stride;
    }
    return node;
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
