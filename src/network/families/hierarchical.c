/* hcn:BITS, hfn:BITS and hfcube:BITS. Node (I, J) is I * 2^BITS + J. The first ports flip a bit of
 * J. The next leads to (J, I), or from (I, I) to its complement, where HFN has no link. HFN and
 * HFCube have a last port to the complement of J. */
#include "network/families.h"

static bool is_kind(const struct network *network, const struct network_family *kind) {
    return network->family->name == kind->name;
}

static bool build(struct network *network, const char *spelling, struct error *error) {
    const bool folded = !is_kind(network, &hcn_family);
    uint64_t bits = 0;
    return network_scan_size(network, &spelling, "the number of bits", 1, &bits, error) &&
           network_scan_end(network, spelling, error) &&
           network_set_size(network, capped_power(4, bits), bits + 1 + folded, error);
}

VECTORISED static void step(const struct network *network, port_id port, const node_id *nodes,
                            size_t count, node_id *out) {
    const unsigned bits = bits_for(network->nodes) / 2;
    const uint32_t low = (1U << bits) - 1;
    if (port != bits) {
        const uint32_t flipped = port < bits ? 1U << port : low;
        for (size_t i = 0; i < count; i++)
            out[i] = nodes[i] ^ flipped;
        return;
    }
    const uint32_t all = network->nodes - 1;
    const uint32_t absent = is_kind(network, &hfn_family) ? NO_NODE : 0;
    for (size_t i = 0; i < count; i++) {
        const node_id swapped = nodes[i] >> bits | (nodes[i] & low) << bits;
        out[i] = swapped != nodes[i] ? swapped : (swapped ^ all) | absent;
    }
}

/* Flipping or reordering the same bits of I and J keeps every link, so all that tells nodes apart
 * is in how many bits I and J differ. */
static uint64_t viewpoint(const struct network *network, unsigned index, node_id *node) {
    const unsigned bits = bits_for(network->nodes) / 2;
    uint64_t alike = UINT64_C(1) << bits;
    for (unsigned i = 0; i < index; i++)
        alike = alike * (bits - i) / (i + 1);
    *node = (1U << index) - 1;
    return alike;
}

const struct network_family hcn_family = {
    .name = "hcn",
    .example = "hcn:8 (4^8 nodes)",
    .build = build,
    .step = step,
    .viewpoint = viewpoint,
};

const struct network_family hfn_family = {
    .name = "hfn",
    .example = "hfn:8 (4^8 nodes)",
    .build = build,
    .step = step,
    .viewpoint = viewpoint,
};

const struct network_family hfcube_family = {
    .name = "hfcube",
    .example = "hfcube:8 (4^8 nodes)",
    .build = build,
    .step = step,
    .viewpoint = viewpoint,
};
