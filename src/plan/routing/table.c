/* Shortest paths on any graph, around any dead links: a port for each node and destination. */
#include "network/distances.h"
#include "plan/routing/links.h"

#include <string.h>

enum { MOST_NODES = 1 << 15, UNSEEN = UINT16_MAX };

struct table {
    struct routing routing;
    struct links links;
    uint32_t *heights;
    port_id *ports;      /* by destination, then node; NO_PORT if there is no path */
    uint16_t *distances; /* the same, or one destination's if they are not kept */
};

struct search {
    node_id *queue;
    /* Valleys on the rest of each node's path, doubled, plus one if its first link rises. */
    uint16_t *shapes;
};

static size_t entry(const struct table *self, node_id node, node_id destination) {
    return (size_t)destination * self->links.nodes + node;
}

static struct leg next(const struct routing *routing, node_id node, struct course *course) {
    const struct table *self = (const struct table *)routing;
    if (node == course->destination)
        return (struct leg){0};
    const port_id port = self->ports[entry(self, node, course->destination)];
    return valley_leg(course, self->heights[node], port,
                      self->heights[links_from(&self->links, node)[port]]);
}

static bool reaches(const struct routing *routing, node_id source, node_id destination) {
    const struct table *self = (const struct table *)routing;
    return source == destination || self->ports[entry(self, source, destination)] != NO_PORT;
}

static uint64_t closer(const struct routing *routing, node_id node, node_id destination) {
    const struct table *self = (const struct table *)routing;
    const uint16_t *distances = &self->distances[entry(self, 0, destination)];
    const node_id *far = links_from(&self->links, node);
    uint64_t ports = 0;
    for (port_id port = 0; port < self->links.ports; port++)
        if (far[port] != NO_NODE && distances[far[port]] < distances[node])
            ports |= UINT64_C(1) << port;
    return ports;
}

static void release(struct routing *routing) {
    struct table *self = (struct table *)routing;
    links_free(&self->links);
    free(self->heights);
    free(self->ports);
    free(self->distances);
}

/* Of the ports that lead closer, one with the fewest valleys ahead. Ties go to the lowest on a
 * grid, which resembles dimension order, and elsewhere are scattered to spread the load. */
static port_id choose_port(const struct table *self, const uint16_t *distances, uint16_t *shapes,
                           node_id node, node_id destination) {
    const node_id *far = links_from(&self->links, node);
    const uint32_t scatter = self->routing.network->axis_count
                                 ? 0
                                 : (destination * 0x9E3779B1U + node) * 0x85EBCA6BU | 1;
    uint64_t best = UINT64_MAX;
    for (uint32_t port = 0; port < self->links.ports; port++) {
        const node_id to = far[port] == NO_NODE ? node : far[port];
        const uint32_t rises = self->heights[to] > self->heights[node];
        const uint64_t shape = (shapes[to] + 1U - rises) / 2 * 2 + rises;
        const uint64_t key = shape << 32 | ((port + 1) * scatter & 0xFFFF0000) | port;
        best = MIN(best, distances[to] < distances[node] ? key : UINT64_MAX);
    }
    shapes[node] = (uint16_t)(best >> 32);
    return (port_id)best;
}

static void search_from(struct table *self, struct search search, uint16_t *distances,
                        node_id destination) {
    const struct links *links = &self->links;
    port_id *ports = &self->ports[entry(self, 0, destination)];
    memset(ports, 0xFF, links->nodes * sizeof *ports);
    memset(distances, 0xFF, links->nodes * sizeof *distances);
    distances[destination] = search.shapes[destination] = 0;
    search.queue[0] = destination;
    for (size_t done = 0, count = 1; done < count; done++) {
        const node_id node = search.queue[done];
        if (node != destination)
            ports[node] = choose_port(self, distances, search.shapes, node, destination);
        self->routing.layers = MAX(self->routing.layers, search.shapes[node] / 2U + 1);
        const uint16_t further = (uint16_t)(distances[node] + 1);
        for (size_t i = links->first_sender[node]; i < links->first_sender[node + 1]; i++) {
            const node_id sender = links->senders[i];
            search.queue[count] = sender;
            count += distances[sender] == UNSEEN;
            distances[sender] = MIN(distances[sender], further);
        }
    }
}

/* A grid's numbers slope evenly. Other numbers may be arbitrary, so there the nodes get lower in
 * the order of a search from node 0, and most paths climb once and fall once. */
static void assign_heights(struct table *self, node_id *queue) {
    const struct links *links = &self->links;
    if (self->routing.network->axis_count > 0) {
        number_nodes(0, links->nodes, self->heights);
        return;
    }
    for (node_id root = 0, done = 0, count = 0; root < links->nodes; root++) {
        if (self->heights[root])
            continue;
        self->heights[root] = links->nodes - count;
        for (queue[count++] = root; done < count; done++)
            for (port_id port = 0; port < links->ports; port++) {
                const node_id far = links_from(links, queue[done])[port];
                if (far != NO_NODE && !self->heights[far]) {
                    self->heights[far] = links->nodes - count;
                    queue[count++] = far;
                }
            }
    }
}

static bool fill(struct table *self, bool keep_distances, struct error *error) {
    const size_t nodes = self->links.nodes;
    const struct search search = {allocate(nodes + 1, sizeof *search.queue, error),
                                  allocate(nodes, sizeof *search.shapes, error)};
    self->ports = allocate(nodes * nodes, sizeof *self->ports, error);
    self->distances = allocate(keep_distances ? nodes * nodes : nodes, sizeof(uint16_t), error);
    self->heights = allocate(nodes, sizeof *self->heights, error);
    const bool ready =
        search.queue && search.shapes && self->ports && self->distances && self->heights;
    if (ready)
        assign_heights(self, search.queue);
    for (node_id destination = 0; ready && destination < nodes; destination++)
        search_from(self, search, self->distances + (keep_distances ? destination * nodes : 0),
                    destination);
    free(search.queue);
    free(search.shapes);
    return ready;
}

double table_routing_steps(const struct network *network) {
    return (double)network->nodes * network->nodes * network->ports;
}

bool table_routing_fits(const struct network *network) {
    return network->nodes <= MOST_NODES && table_routing_steps(network) <= MAX_ALL_PAIRS_STEPS;
}

struct routing *table_routing(const struct routing_request *request, bool keep_distances,
                              struct error *error) {
    static const struct routing_kind kinds[] = {
        {.next = next, .reaches = reaches, .release = release},
        {.next = next, .reaches = reaches, .closer = closer, .release = release}};
    const struct network *network = request->network;
    if (!table_routing_fits(network)) {
        error_set(error, TAKT_BAD_INPUT,
                  "shortest paths on %s%s need a table of all pairs, which is limited to %d nodes "
                  "and to nodes^2 * ports = %.0e; use --routing tree, or a smaller network",
                  network->name, request->dead ? " around faults" : "", MOST_NODES,
                  MAX_ALL_PAIRS_STEPS);
        return NULL;
    }
    struct table *self =
        routing_create(sizeof *self, &kinds[keep_distances], "shortest", network, error);
    if (!self)
        return NULL;
    const double bytes = (double)network->nodes * network->nodes * (keep_distances ? 4 : 2);
    self->routing.avoids_faults = true;
    self->routing.bytes = bytes + links_bytes(network);
    if (links_gather(&self->links, network, request->dead, bytes, error) &&
        fill(self, keep_distances, error))
        return &self->routing;
    routing_free(&self->routing);
    return NULL;
}
