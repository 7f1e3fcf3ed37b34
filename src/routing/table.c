/* Shortest paths on any graph, around any dead links: a port for each node and destination. */
#include "routing/table.h"

#include "core/text.h"
#include "network/distances.h"

enum { MOST_NODES = 1 << 16, MOST_NODES_UNASKED = 1 << 15 };

static size_t table_bytes(const takt_network *network) {
    return (size_t)network->nodes * network->nodes * sizeof(uint16_t);
}

static takt_segment next(const takt_routing *routing, takt_node node,
                         takt_route_state *route_state) {
    const struct table *self = routing->data;
    if (node == route_state->destination)
        return (takt_segment){0};
    const takt_port way = self->ports[table_entry(self, node, route_state->destination)];
    const takt_port port = way & PORT_MASK;
    route_state->state = route_state->state & UNDER_WAY
                             ? route_state->state - UNDER_WAY
                             : route_state->state + 2 * (way >> START_SHIFT);
    const takt_segment segment =
        valley_segment(route_state, self->heights[node], port,
                       self->heights[links_from(&self->links, node)[port]]);
    route_state->state |= UNDER_WAY;
    return segment;
}

static bool reaches(const takt_routing *routing, takt_node source, takt_node destination) {
    const struct table *self = routing->data;
    return source == destination ||
           self->ports[table_entry(self, source, destination)] != TAKT_NO_PORT;
}

static uint64_t closer(const takt_routing *routing, takt_node node, takt_node destination) {
    const struct table *self = routing->data;
    const uint16_t *distances = &self->distances[table_entry(self, 0, destination)];
    const takt_node *far = links_from(&self->links, node);
    uint64_t ports = 0;
    for (takt_port port = 0; port < self->links.ports; port++)
        if (far[port] != TAKT_NO_NODE && distances[far[port]] < distances[node])
            ports |= UINT64_C(1) << port;
    return ports;
}

static void release(takt_routing *routing) {
    struct table *self = routing->data;
    links_free(&self->links);
    sharing_free(self->heights);
    sharing_free(self->ports);
    sharing_free(self->distances);
}

double table_routing_steps(const takt_network *network) {
    return (double)network->nodes * network->nodes * network->ports;
}

double table_routing_nanoseconds(const takt_network *network) {
    return 10 * table_routing_steps(network) * table_balancing_rounds(network);
}

bool table_routing_fits(const takt_network *network) {
    return network->nodes <= MOST_NODES_UNASKED &&
           table_routing_steps(network) <= MAX_ALL_PAIRS_STEPS;
}

bool open_table_routing(takt_routing *routing, bool balanced, takt_error *error) {
    static const takt_routing_ops ops[] = {
        {"shortest", .next = next, .reaches = reaches, .release = release},
        {"shortest", .next = next, .reaches = reaches, .closer = closer, .release = release}};
    const takt_network *network = routing->network;
    if (network->nodes > MOST_NODES || table_routing_steps(network) > MAX_ALL_PAIRS_STEPS)
        return refuse(
            error,
            "shortest paths on %s%s need a table of all pairs, which is limited to %d nodes "
            "and to nodes^2 * ports = %.0e; use --routing %s, or a smaller network",
            network->name, routing->dead ? " around faults" : "", MOST_NODES, MAX_ALL_PAIRS_STEPS,
            routing->dead ? "detour" : "tree");
    const double bytes = (double)table_bytes(network) * (1 + routing->needs_closer);
    const double all = bytes + links_bytes(network);
    if (dry_run_forgoes(table_routing_nanoseconds(network), (struct footprint){all, all}))
        return open_stand_in(routing, FOR_TABLE, error);
    struct table *self = routing->data = sharing_allocate(sizeof *self, error);
    if (!self)
        return false;
    *self = (struct table){routing, .balanced = balanced};
    routing->ops = &ops[routing->needs_closer];
    routing->avoids_faults = true;
    if (sharing_begin(error) && links_gather(&self->links, network, routing->dead, bytes, error))
        table_fill(self, error);
    links_share(&self->links, routing, error);
    sharing_pass(&self->heights, network->nodes, error);
    sharing_pass(&self->ports, (size_t)network->nodes * network->nodes, error);
    sharing_pass(&self->distances, (size_t)network->nodes * network->nodes, error);
    return sharing_end(error);
}
