/* Shortest paths in a family that has a formula for its distances, and so needs no table of pairs.
 */
#include "network/distances.h"
#include "plan/routing/links.h"

struct formula {
    struct routing routing;
    struct links links;
};

static uint64_t closer(const struct routing *routing, node_id node, node_id destination) {
    const struct links *links = &((const struct formula *)routing)->links;
    node_id sources[MAX_ADAPTIVE_PORTS + 1];
    node_id destinations[MAX_ADAPTIVE_PORTS + 1];
    uint32_t distances[MAX_ADAPTIVE_PORTS + 1];
    for (size_t port = 0; port <= links->ports; port++) {
        const node_id far = port < links->ports ? links_from(links, node)[port] : NO_NODE;
        sources[port] = far == NO_NODE ? node : far;
        destinations[port] = destination;
    }
    routing->network->family->distance(routing->network, sources, destinations, links->ports + 1U,
                                       distances);
    uint64_t ports = 0;
    for (size_t port = 0; port < links->ports; port++)
        ports |= (uint64_t)(distances[port] < distances[links->ports]) << port;
    return ports;
}

static struct leg next(const struct routing *routing, node_id node, struct course *course) {
    if (node == course->destination)
        return (struct leg){0};
    const port_id port = (port_id)__builtin_ctzll(closer(routing, node, course->destination));
    return valley_leg(course, node, port,
                      links_from(&((const struct formula *)routing)->links, node)[port]);
}

static void release(struct routing *routing) {
    links_free(&((struct formula *)routing)->links);
}

bool formula_applies(const struct network *network) {
    return network->family->distance && network->ports <= MAX_ADAPTIVE_PORTS;
}

struct routing *formula_routing(const struct network *network, struct error *error) {
    static const struct routing_kind kind = {.next = next, .closer = closer, .release = release};
    struct formula *self = routing_create(sizeof *self, &kind, "shortest", network, error);
    struct distances distances = {0};
    const bool ready = self && links_gather(&self->links, network, NULL, 0, error) &&
                       network_distances(network, &distances, error);
    free(distances.counts.items);
    if (!ready) {
        routing_free(self ? &self->routing : NULL);
        return NULL;
    }
    self->routing.layers = distances.diameter / 2 + 1;
    self->routing.bytes = links_bytes(network);
    return &self->routing;
}
