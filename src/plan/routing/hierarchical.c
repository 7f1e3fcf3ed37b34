/* Shortest paths in HCN, HFN and HFCube, from their distance formula. A packet takes the lowest
 * port that brings it closer, and leaves its module only when none inside does. Hops in a module
 * commute, so their ports rise; and each link to another module leads to the next layer. */
#include "network/families.h"
#include "plan/routing/kinds.h"

enum { MOST_PORTS = MAX_DIGITS / 2 + 2 };

static uint64_t closer(const struct routing *routing, node_id node, node_id destination) {
    const struct network *network = routing->network;
    node_id nodes[MOST_PORTS + 1];
    node_id targets[MOST_PORTS + 1];
    uint32_t distances[MOST_PORTS + 1];
    for (port_id port = 0; port <= network->ports; port++) {
        const node_id far = port < network->ports ? network_neighbour(network, node, port) : node;
        nodes[port] = far == NO_NODE ? node : far;
        targets[port] = destination;
    }
    network->family->distance(network, nodes, targets, network->ports + 1U, distances);
    uint64_t ports = 0;
    for (port_id port = 0; port < network->ports; port++)
        ports |= (uint64_t)(distances[port] < distances[network->ports]) << port;
    return ports;
}

static struct leg next(const struct routing *routing, node_id node, struct course *course) {
    if (node == course->destination)
        return (struct leg){0};
    const unsigned outward = bits_for(routing->network->nodes) / 2;
    const uint64_t inside = closer(routing, node, course->destination) & ~(UINT64_C(1) << outward);
    const uint16_t layer = (uint16_t)course->state;
    course->state += !inside;
    return (struct leg){1, (port_id)(inside ? (unsigned)__builtin_ctzll(inside) : outward), layer};
}

bool hierarchical_applies(const struct network *network) {
    return network->family == &hcn_family || network->family == &hfn_family ||
           network->family == &hfcube_family;
}

/* A path leaves a module at most twice by swapping, and once from a node (K, K). */
struct routing *hierarchical_routing(const struct network *network, struct error *error) {
    static const struct routing_kind kind = {.next = next, .closer = closer};
    struct routing *routing = routing_create(sizeof *routing, &kind, "shortest", network, error);
    if (routing)
        routing->layers = network->family == &hfn_family ? 3 : 4;
    return routing;
}
