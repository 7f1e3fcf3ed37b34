/* Shortest paths on any graph, around any dead links: a port for each node and destination. */
#include "core/progress.h"
#include "core/random.h"
#include "core/text.h"
#include "network/bfs.h"
#include "network/distances.h"
#include "routing/links.h"

#include <math.h>
#include <string.h>

enum { MOST_NODES = 1 << 16, MOST_NODES_UNASKED = 1 << 15 };
enum { START_SHIFT = 14, PORT_MASK = (1 << START_SHIFT) - 1, LAST_START = 2, UNDER_WAY = 1 << 15 };

/* Up to here every destination is balanced again, once the loads of the others are known. */
#define REBALANCING_STEPS 5e7
enum { MOST_ROUNDS = 4 };

#define BUILDING "building the routing table"

struct table {
    takt_routing *routing;
    struct links links;
    uint32_t *heights;
    bool balanced;
    /* By destination, then node: a port, and above it the class in which a path from there starts.
     * TAKT_NO_PORT if there is no path. */
    takt_port *ports;
    uint16_t *distances; /* the same; NULL if they are not kept */
};

/* A link, listed at the node that it leads to. */
struct inlet {
    uint16_t sender;
    takt_port port;
    uint16_t rises;
};

/* A node takes the least of its neighbours' offers. From the top, an offer holds the distance, the
 * path's shape, a number that settles ties, and the port. A shape is the valleys on the path,
 * doubled, plus one if its first link rises. */
enum { TIE_SHIFT = 14, SHAPE_SHIFT = 30, DISTANCE_SHIFT = 46 };
#define NO_OFFER UINT64_MAX

struct search {
    struct inlet *inlets; /* in the places of the links' `senders` */
    uint64_t *offers;
    takt_node *queue;
    size_t reached;
    /* For balancing. Paths are weighted by the terminals at their ends. */
    float *loads;         /* by link */
    float *sums;          /* by node: its path's cost, or the paths that pass it */
    uint16_t *most_shape; /* by node: the worst that leaves its senders a path within the classes */
};

static size_t table_bytes(const takt_network *network) {
    return (size_t)network->nodes * network->nodes * sizeof(uint16_t);
}

static double balancing_rounds(const takt_network *network) {
    return MIN(floor(REBALANCING_STEPS / table_routing_steps(network)) + 1, MOST_ROUNDS);
}

static size_t entry(const struct table *self, takt_node node, takt_node destination) {
    return (size_t)destination * self->links.nodes + node;
}

static takt_segment next(const takt_routing *routing, takt_node node,
                         takt_route_state *route_state) {
    const struct table *self = routing->data;
    if (node == route_state->destination)
        return (takt_segment){0};
    const takt_port way = self->ports[entry(self, node, route_state->destination)];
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
    return source == destination || self->ports[entry(self, source, destination)] != TAKT_NO_PORT;
}

static uint64_t closer(const takt_routing *routing, takt_node node, takt_node destination) {
    const struct table *self = routing->data;
    const uint16_t *distances = &self->distances[entry(self, 0, destination)];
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

static uint16_t shape_of(uint64_t offer) {
    return (uint16_t)(offer >> SHAPE_SHIFT);
}

/* With one more link in front. */
static uint16_t shape_before(uint16_t shape, bool rises) {
    return (uint16_t)(rises ? shape | 1 : (shape + 1) / 2 * 2);
}

/* Finds the paths with the fewest valleys, and returns how many nodes have one. Ties go to the
 * lowest port on a grid, which resembles dimension order, and elsewhere are scattered. */
ALWAYS_INLINE size_t make_offers(const struct table *self, struct search search,
                                 takt_node destination, bool scatters) {
    const size_t *first_inlet = self->links.first_sender;
    memset(search.offers, 0xFF, self->links.nodes * sizeof *search.offers);
    search.offers[destination] = 0;
    search.queue[0] = destination;
    size_t count = 1;
    for (size_t done = 0; done < count; done++) {
        const takt_node node = search.queue[done];
        const uint64_t further = ((search.offers[node] >> DISTANCE_SHIFT) + 1) << DISTANCE_SHIFT;
        const uint16_t shape = shape_of(search.offers[node]);
        const uint64_t by_slope[] = {further | (uint64_t)shape_before(shape, false) << SHAPE_SHIFT,
                                     further | (uint64_t)shape_before(shape, true) << SHAPE_SHIFT};
        for (size_t i = first_inlet[node], end = first_inlet[node + 1]; i < end; i++) {
            const struct inlet inlet = search.inlets[i];
            const uint32_t scatter = (destination * 0x9E3779B1U + inlet.sender) * 0x85EBCA6BU | 1;
            const uint64_t tie = scatters ? (inlet.port + 1U) * scatter >> 16 : 0;
            const uint64_t offer = by_slope[inlet.rises] | tie << TIE_SHIFT | inlet.port;
            const uint64_t known = search.offers[inlet.sender];
            search.offers[inlet.sender] = MIN(known, offer);
            search.queue[count] = inlet.sender;
            count += known == NO_OFFER;
        }
    }
    return count;
}

VECTORISED static size_t search_from(struct table *self, struct search search,
                                     takt_node destination) {
    const size_t reached = self->routing->network->axis_count > 0
                               ? make_offers(self, search, destination, false)
                               : make_offers(self, search, destination, true);
    const size_t nodes = self->links.nodes;
    takt_port *ports = &self->ports[entry(self, 0, destination)];
    uint16_t worst_shape = 0;
    for (size_t node = 0; node < nodes; node++) {
        const uint64_t offer = search.offers[node];
        const uint16_t none = (uint16_t) - (offer >> 63);
        const uint16_t shape = (uint16_t)(offer >> SHAPE_SHIFT) & (uint16_t)~none;
        ports[node] = (takt_port)(offer % (1 << TIE_SHIFT)) | none;
        worst_shape = MAX(worst_shape, shape);
    }
    self->routing->vc_classes = MAX(self->routing->vc_classes, worst_shape / 2U + 1);
    for (size_t node = 0; self->distances && node < nodes; node++)
        self->distances[entry(self, 0, destination) + node] =
            (uint16_t)(search.offers[node] >> DISTANCE_SHIFT);
    return reached;
}

/* A node must leave each sender the path that the search found for it. */
static void limit_shapes(const struct table *self, struct search search, const takt_port *ports) {
    for (takt_node node = 0; node < self->links.nodes; node++)
        search.most_shape[node] = (uint16_t)(2 * self->routing->vc_classes - 1);
    for (size_t i = search.reached; i-- > 1;) {
        const takt_node node = search.queue[i];
        const takt_node far = links_from(&self->links, node)[ports[node]];
        const uint16_t own = search.most_shape[node];
        const uint16_t most = self->heights[far] > self->heights[node] ? (own - 1) | 1 : own & ~1;
        search.most_shape[far] = MIN(search.most_shape[far], most);
    }
}

/* Takes the least loaded of the shortest paths that need no further class. A path with classes to
 * spare starts in any of them, so that it is not the first that carries most. */
static void choose_light_paths(struct table *self, struct search search, takt_node destination) {
    takt_port *ports = &self->ports[entry(self, 0, destination)];
    limit_shapes(self, search, ports);
    search.sums[destination] = 0;
    for (size_t i = 1; i < search.reached; i++) {
        const takt_node node = search.queue[i];
        const takt_node *far = links_from(&self->links, node);
        const float *loads = &search.loads[(size_t)node * self->links.ports];
        const uint64_t distance = search.offers[node] >> DISTANCE_SHIFT;
        uint16_t best_shape = 0;
        float least = INFINITY;
        for (takt_port port = 0; port < self->links.ports; port++) {
            if (far[port] == TAKT_NO_NODE || search.offers[far[port]] >> DISTANCE_SHIFT >= distance)
                continue;
            const uint16_t shape = shape_before(shape_of(search.offers[far[port]]),
                                                self->heights[far[port]] > self->heights[node]);
            const float cost = search.sums[far[port]] + loads[port] * loads[port];
            if (shape <= search.most_shape[node] && cost < least) {
                least = cost;
                best_shape = shape;
                ports[node] = port;
            }
        }
        search.sums[node] = least;
        search.offers[node] = distance << DISTANCE_SHIFT | (uint64_t)best_shape << SHAPE_SHIFT;
        const uint64_t starts = MIN(self->routing->vc_classes - best_shape / 2U, LAST_START + 1);
        const uint32_t scatter = (destination * 0x9E3779B1U + node) * 0x85EBCA6BU;
        ports[node] |= (takt_port)(scatter * starts >> 32 << START_SHIFT);
    }
}

/* Adds the paths in `ports` to the loads, so many times. */
static void add_loads(const struct table *self, struct search search, const takt_port *ports,
                      float times) {
    const takt_network *network = self->routing->network;
    times *= (float)terminals_on(network, search.queue[0]);
    memset(search.sums, 0, self->links.nodes * sizeof *search.sums);
    for (size_t i = search.reached; i-- > 1;) {
        const takt_node node = search.queue[i];
        const size_t link = (size_t)node * self->links.ports + (ports[node] & PORT_MASK);
        const float paths = search.sums[node] + (float)terminals_on(network, node);
        search.loads[link] += times * paths;
        search.sums[self->links.far[link]] += paths;
    }
}

/* Destinations take turns in a scattered order, so that the loads so far are a fair sample. */
static void balance(struct table *self, struct search search, takt_port *earlier) {
    const takt_node nodes = self->links.nodes;
    const uint64_t rounds = (uint64_t)balancing_rounds(self->routing->network);
    const struct bijection order = bijection_for(nodes, 0);
    struct progress progress = progress_begin(BUILDING, (double)(rounds * nodes));
    for (uint64_t turn = 0; turn < rounds * nodes; turn++) {
        progress_update(&progress, (double)turn);
        const takt_node destination = (takt_node)bijection_at(&order, turn % nodes);
        const takt_port *ports = &self->ports[entry(self, 0, destination)];
        memcpy(earlier, ports, nodes * sizeof *ports);
        search.reached = search_from(self, search, destination);
        if (turn >= nodes)
            add_loads(self, search, earlier, -1);
        choose_light_paths(self, search, destination);
        add_loads(self, search, ports, 1);
    }
}

/* A grid's numbers slope evenly. Other numbers may be arbitrary, so there the nodes get lower in
 * the order of a search from node 0, and most paths climb once and fall once. */
static bool assign_heights(struct table *self, takt_error *error) {
    const takt_network *network = self->routing->network;
    if (!(self->heights = allocate(network->nodes, sizeof *self->heights, error)))
        return false;
    number_nodes(0, network->nodes, self->heights);
    if (network->axis_count > 0)
        return true;
    struct bfs bfs;
    bfs_init(&bfs, network, self->routing->dead, 0, error);
    bfs.batch = 1;
    for (takt_node root = 0; error_free(error) && root < network->nodes; root++)
        if (!bit_test(bfs.seen, root))
            bfs_run(&bfs, root);
    for (takt_node i = 0; i < bfs.count; i++)
        self->heights[bfs.order[i]] = network->nodes - i;
    bfs_free(&bfs);
    return error_free(error);
}

/* `filled` is zeroed, with a place for each node. */
static void list_inlets(const struct table *self, struct inlet *inlets, uint64_t *filled) {
    const struct links *links = &self->links;
    for (takt_node node = 0; node < links->nodes; node++)
        for (takt_port port = 0; port < links->ports; port++) {
            const takt_node far = links_from(links, node)[port];
            if (far != TAKT_NO_NODE)
                inlets[links->first_sender[far] + filled[far]++] =
                    (struct inlet){(uint16_t)node, port, self->heights[far] > self->heights[node]};
        }
}

static void fill(struct table *self, takt_error *error) {
    const size_t nodes = self->links.nodes;
    self->ports = allocate(nodes * nodes, sizeof *self->ports, error);
    if (self->routing->needs_closer)
        self->distances = allocate(nodes * nodes, sizeof *self->distances, error);
    assign_heights(self, error);
    const struct search search = {
        allocate(self->links.first_sender[nodes], sizeof *search.inlets, error),
        allocate(nodes, sizeof *search.offers, error),
        allocate(nodes + 1, sizeof *search.queue, error),
        .loads = allocate(nodes * self->links.ports, sizeof *search.loads, error),
        .sums = allocate(nodes, sizeof *search.sums, error),
        .most_shape = allocate(nodes, sizeof *search.most_shape, error)};
    takt_port *earlier = allocate(nodes, sizeof *earlier, error);
    if (search.inlets && search.offers && search.queue && earlier && error_free(error)) {
        list_inlets(self, search.inlets, search.offers);
        if (self->balanced)
            balance(self, search, earlier);
        struct progress progress = progress_begin(BUILDING, (double)nodes);
        for (takt_node destination = 0; !self->balanced && destination < nodes; destination++) {
            progress_update(&progress, destination);
            search_from(self, search, destination);
        }
    }
    free(search.inlets);
    free(search.offers);
    free(search.queue);
    free(search.loads);
    free(search.sums);
    free(search.most_shape);
    free(earlier);
}

double table_routing_steps(const takt_network *network) {
    return (double)network->nodes * network->nodes * network->ports;
}

double table_routing_nanoseconds(const takt_network *network) {
    return 10 * table_routing_steps(network) * balancing_rounds(network);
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
        fill(self, error);
    links_share(&self->links, routing, error);
    sharing_pass(&self->heights, network->nodes, error);
    sharing_pass(&self->ports, (size_t)network->nodes * network->nodes, error);
    sharing_pass(&self->distances, (size_t)network->nodes * network->nodes, error);
    return sharing_end(error);
}
