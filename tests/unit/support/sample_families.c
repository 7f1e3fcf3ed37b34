#include "support/sample_families.h"

#include "core/memory.h"
#include "core/text.h"
#include "network/families.h"
#include "support/testing.h"

static bool dihedral_build(struct network *network, const char *spelling, struct error *error) {
    uint64_t nodes = 0;
    if (!parse_size(spelling, &nodes) || nodes < 4 || nodes % 2 != 0)
        return network_misspelt(network, "the number of nodes must be even and at least 4", error);
    return network_set_size(network, nodes, 3, error);
}

static void dihedral_translate(const struct network *network, const node_id *nodes, node_id route,
                               size_t count, node_id *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = (nodes[i] + (nodes[i] % 2 ? network->nodes - route : route)) % network->nodes;
}

static void dihedral_route(const struct network *network, const node_id *sources,
                           const node_id *destinations, size_t count, node_id *out) {
    for (size_t i = 0; i < count; i++) {
        node_id ahead = destinations[i] - sources[i];
        out[i] = (network->nodes + (sources[i] % 2 ? -ahead : ahead)) % network->nodes;
    }
}

static void dihedral_step(const struct network *network, port_id port, const node_id *nodes,
                          size_t count, node_id *out) {
    const node_id steps[] = {1, network->nodes - 1, 1U << (bits_for(network->nodes) / 2)};
    dihedral_translate(network, nodes, steps[port], count, out);
}

const struct network_family dihedral_family = {
    .name = "dihedral",
    .example = "dihedral:24",
    .build = dihedral_build,
    .step = dihedral_step,
    .route = dihedral_route,
    .translate = dihedral_translate,
};

static bool mesh_build(struct network *network, const char *spelling, struct error *error) {
    uint64_t width = 0;
    uint64_t height = 0;
    if (!scan_size(&spelling, &width) || !scan_word(&spelling, "x") ||
        !parse_size(spelling, &height) || MIN(width, height) < 2 || MAX(width, height) > MAX_NODES)
        return network_misspelt(network, "it needs two sides of at least 2", error);
    uint32_t *kept_width = network->data = allocate(1, sizeof *kept_width, error);
    if (!kept_width)
        return false;
    *kept_width = (uint32_t)width;
    return network_set_size(network, width * height, 4, error);
}

static void mesh_step(const struct network *network, port_id port, const node_id *nodes,
                      size_t count, node_id *out) {
    const uint32_t width = *(const uint32_t *)network->data;
    const uint32_t stride = port < 2 ? 1 : width;
    const uint32_t side = port < 2 ? width : network->nodes / width;
    for (size_t i = 0; i < count; i++) {
        uint32_t place = nodes[i] / stride % side;
        if (port % 2 == 0)
            out[i] = place + 1 < side ? nodes[i] + stride : NO_NODE;
        else
            out[i] = place > 0 ? nodes[i] - stride : NO_NODE;
    }
}

static void mesh_release(struct network *network) {
    free(network->data);
}

const struct network_family mesh_family = {
    .name = "mesh",
    .example = "mesh:4x3",
    .build = mesh_build,
    .step = mesh_step,
    .release = mesh_release,
};

struct network *open_sample(const struct network_family *family, const char *spelling) {
    struct error error = {0};
    struct network *network = network_open_family(family, spelling, &error);
    assert_no_error(&error);
    return network;
}
