/* multiring:NODES[:radix=P]. One ring for each step c * P^i below the number of nodes. */
#include "core/text.h"
#include "network/families.h"
#include "network/lattice.h"

static bool build(struct network *network, const char *spelling, struct error *error) {
    uint64_t nodes = 0;
    uint64_t radix = 0;
    if (!scan_size(&spelling, &nodes) || nodes < 2)
        return network_misspelt(network, "the number of nodes must be at least 2", error);
    if (!network_scan_radix(network, &spelling, &radix, error))
        return false;
    if (*spelling)
        return network_misspelt(network, "only a radix may follow the number of nodes", error);
    if (!lattice_add_axis(network, nodes, error))
        return false;
    radix = MIN(radix, nodes);
    for (uint64_t stride = 1; stride < nodes; stride *= radix)
        if (!lattice_add_digit(network, MIN(radix, ceil_div(nodes, stride)), DIGIT_COMPLETE, error))
            return false;
    return true;
}

static bool rotation(const struct network *network, port_id port, struct rotation *out) {
    uint32_t amount = 0;
    const struct digit *digit = lattice_port_digit(network, port, &amount);
    *out = (struct rotation){network->nodes, amount * digit->stride};
    return true;
}

const struct network_family multiring_family = {
    .name = "multiring",
    .example = "multiring:64K or multiring:100000:radix=4",
    .build = build,
    .step = lattice_step,
    .route = lattice_route,
    .translate = lattice_translate,
    .rotation = rotation,
};
