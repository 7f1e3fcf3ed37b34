/* Shortest paths on a Cayley graph, where one search from node 0 serves every pair. */
#include "core/lanes.h"
#include "core/random.h"
#include "network/bfs.h"
#include "routing/links.h"

#include <math.h>
#include <string.h>

#define BALANCING_STEPS 5e6
enum { MOST_ROUNDS = 64, SECOND_VARIANT = 1 << 15 };

struct cayley {
    struct links links;
    /* By the offset from the destination to the node. */
    uint32_t *distances;
    takt_port *ports[2]; /* for each variant; a second can take the other way at a tie */
    /* Where hops commute, a path takes its ports in rising order, and only the rings that one port
     * forms can deadlock. Bit port * nodes + node marks a node of each ring that a path follows. */
    uint64_t *datelines;
};

static takt_segment next(const takt_routing *routing, takt_node node,
                         takt_route_state *route_state) {
    const struct cayley *self = routing->data;
    if (node == route_state->destination)
        return (takt_segment){0};
    if (!self->datelines)
        __builtin_prefetch(links_from(&self->links, node));
    const takt_node offset =
        network_offset_between(routing->network, route_state->destination, node);
    if (!self->datelines) {
        const takt_port port = self->ports[0][offset];
        return valley_segment(route_state, node, port, links_from(&self->links, node)[port]);
    }
    /* After the first hop, the state holds the last port plus one, and whether it had crossed. */
    const bool second =
        routing->variants > 1 && (route_state->state == 1 || route_state->state & SECOND_VARIANT);
    const uint32_t last = route_state->state & ~(second ? SECOND_VARIANT : 0U);
    const takt_port port = self->ports[second][offset];
    const uint16_t crossed =
        last / 2 == port + 1U &&
        (last % 2 || bit_test(self->datelines, (uint64_t)port * self->links.nodes + node));
    route_state->state = (second ? SECOND_VARIANT : 0U) + 2 * (port + 1U) + crossed;
    return (takt_segment){1, port, crossed};
}

static bool reaches(const takt_routing *routing, takt_node source, takt_node destination) {
    const takt_node offset = network_offset_between(routing->network, destination, source);
    return ((const struct cayley *)routing->data)->distances[offset] != UINT32_MAX;
}

static uint64_t closer(const takt_routing *routing, takt_node node, takt_node destination) {
    const struct cayley *self = routing->data;
    const takt_node offset = network_offset_between(routing->network, destination, node);
    const takt_node *far = links_from(&self->links, offset);
    uint64_t ports = 0;
    for (takt_port port = 0; port < self->links.ports; port++)
        ports |= (uint64_t)(self->distances[far[port]] < self->distances[offset]) << port;
    return ports;
}

static void release(takt_routing *routing) {
    struct cayley *self = routing->data;
    links_free(&self->links);
    sharing_free(self->distances);
    sharing_free(self->ports[0]);
    sharing_free(self->ports[1]);
    sharing_free(self->datelines);
}

/* The way from an offset back to node 0 is as long as that from node 0 to its inverse. Leaves the
 * inverses in the search's order. */
static void measure_ways_back(struct cayley *self, const takt_network *network, struct bfs *bfs) {
    static const takt_node origins[BATCH];
    memset(self->distances, 0xFF, network->nodes * sizeof *self->distances);
    for (size_t first = 0; first < bfs->count; first += BATCH) {
        takt_node inverses[BATCH];
        const size_t count = MIN(BATCH, bfs->count - first);
        network_offset(network, bfs->order + first, origins, count, inverses);
        for (size_t i = 0; i < count; i++) {
            self->distances[inverses[i]] = bfs->distances[bfs->order[first + i]];
            bfs->order[first + i] = inverses[i];
        }
    }
}

static void choose_first_ports(struct cayley *self) {
    const struct links *links = &self->links;
    memset(self->ports[0], 0xFF, links->nodes * sizeof(takt_port));
    for (takt_node node = 0; node < links->nodes; node++)
        for (takt_port port = links->ports; port-- > 0;)
            if (self->distances[links_from(links, node)[port]] < self->distances[node])
                self->ports[0][node] = port;
}

/* All links of one port carry the same load, so balance is a matter of the ports. Each has a price,
 * and an offset takes its cheapest path, with some noise. Prices follow the loads over several
 * rounds, of which the best is kept. */
struct balance {
    takt_node *order; /* the offsets, nearest first */
    size_t count;
    bool commutes;
    takt_port *ports;
    takt_port *ways;   /* the ports that one offset may take */
    uint64_t *factors; /* by port: they turn an offset's hash into the noise */
    float *sums;       /* by offset: its path's price, and later the paths that pass it */
    double *prices, *loads;
    double *kept_loads, *earlier_loads; /* of the best round, and of the variants before */
};

/* Which ports lead closer cannot be foreseen, so they are listed without a branch. */
static size_t list_ways(const struct cayley *self, struct balance balance, takt_node offset) {
    const takt_node *far = links_from(&self->links, offset);
    const uint32_t distance = self->distances[offset];
    size_t count = 0;
    for (takt_port port = 0; port < self->links.ports; port++) {
        balance.ways[count] = port;
        count += self->distances[far[port]] < distance;
    }
    if (!balance.commutes)
        return count;
    size_t rising = 0;
    for (size_t i = 0; i < count; i++) {
        const takt_port port = balance.ways[rising] = balance.ways[i];
        rising += balance.ports[far[port]] >= port;
    }
    return rising;
}

static void choose_cheapest(const struct cayley *self, struct balance balance, uint32_t round) {
    enum { AHEAD = 8 };
    balance.sums[0] = 0;
    for (takt_node i = 1; i < balance.count; i++) {
        const takt_node offset = balance.order[i];
        const takt_node *far = links_from(&self->links, offset);
        const takt_node *later =
            links_from(&self->links, balance.order[MIN(i + AHEAD, balance.count - 1)]);
        __builtin_prefetch(later);
        __builtin_prefetch(later + self->links.ports - 1);
        const size_t count = list_ways(self, balance, offset);
        const uint64_t seed = count > 1 ? hash_pair(round, offset, 0) : 0;
        double least = INFINITY;
        takt_port best = 0;
        for (const takt_port *way = balance.ways; way < balance.ways + count; way++) {
            const double noisy = balance.prices[*way] + balance.sums[far[*way]] +
                                 (double)(seed * balance.factors[*way] >> 32) * 0x1p-34;
            best = (takt_port)either(noisy < least, *way, best);
            least = MIN(noisy, least);
        }
        if (count == 0)
            continue;
        balance.sums[offset] = (float)(balance.prices[best] + balance.sums[far[best]]);
        balance.ports[offset] = best;
    }
}

/* Returns the highest load. */
static double reprice(const struct cayley *self, struct balance balance, uint32_t round) {
    memset(balance.sums, 0, self->links.nodes * sizeof *balance.sums);
    memcpy(balance.loads, balance.earlier_loads, self->links.ports * sizeof *balance.loads);
    double highest = 0;
    for (size_t i = balance.count; i-- > 1;) {
        const takt_node offset = balance.order[i];
        const takt_port port = balance.ports[offset];
        balance.sums[links_from(&self->links, offset)[port]] += balance.sums[offset] + 1;
        balance.loads[port] += balance.sums[offset] + 1;
    }
    for (takt_port port = 0; port < self->links.ports; port++)
        highest = MAX(highest, balance.loads[port]);
    for (takt_port port = 0; highest > 0 && port < self->links.ports; port++)
        balance.prices[port] += balance.loads[port] / highest / (2 + round / 2.0);
    return highest;
}

static void balance_variant(const struct cayley *self, struct balance balance, takt_port *kept) {
    const struct links *links = &self->links;
    const double rounds = MIN(MAX(BALANCING_STEPS / links->nodes / links->ports, 2), MOST_ROUNDS);
    struct progress progress = progress_begin("balancing the paths", rounds);
    memset(balance.ports, 0xFF, links->nodes * sizeof *balance.ports);
    double best = INFINITY;
    for (uint32_t round = 0; round < rounds; round++) {
        progress_update(&progress, round);
        choose_cheapest(self, balance, round);
        const double highest = reprice(self, balance, round);
        if (highest < best) {
            best = highest;
            memcpy(kept, balance.ports, links->nodes * sizeof *kept);
            memcpy(balance.kept_loads, balance.loads, links->ports * sizeof *balance.loads);
        }
    }
    memcpy(balance.earlier_loads, balance.kept_loads, links->ports * sizeof *balance.loads);
}

static void balance_ports(const takt_routing *routing, struct balance balance, takt_error *error) {
    const struct cayley *self = routing->data;
    const size_t ports = self->links.ports;
    balance.ports = allocate(self->links.nodes, sizeof *balance.ports, error);
    balance.sums = allocate(self->links.nodes, sizeof *balance.sums, error);
    balance.prices = allocate(4 * ports, sizeof *balance.prices, error);
    balance.ways = allocate(ports, sizeof *balance.ways, error);
    balance.factors = allocate(ports, sizeof *balance.factors, error);
    if (balance.ports && balance.sums && balance.prices && balance.ways && balance.factors) {
        for (size_t port = 0; port < ports; port++)
            balance.factors[port] = (port ? balance.factors[port - 1] : 1) * 0x9E3779B97F4A7C15U;
        balance.loads = balance.prices + ports;
        balance.kept_loads = balance.loads + ports;
        balance.earlier_loads = balance.kept_loads + ports;
        for (uint32_t variant = 0; variant < routing->variants; variant++)
            balance_variant(self, balance, self->ports[variant]);
    }
    free(balance.ports);
    free(balance.sums);
    free(balance.prices);
    free(balance.ways);
    free(balance.factors);
}

static void mark_rings(struct cayley *self, takt_port port, uint32_t *seen) {
    memset(seen, 0, self->links.nodes * sizeof *seen);
    for (takt_node first = 0; first < self->links.nodes; first++) {
        if (!seen[first])
            bit_set(self->datelines, (uint64_t)port * self->links.nodes + first);
        for (takt_node node = first; !seen[node]; node = links_from(&self->links, node)[port])
            seen[node] = true;
    }
}

static void place_datelines(takt_routing *routing, const takt_port *ports, uint32_t *scratch) {
    struct cayley *self = routing->data;
    for (takt_node offset = 0; offset < self->links.nodes; offset++) {
        const takt_port port = ports[offset];
        if (port != TAKT_NO_PORT && ports[links_from(&self->links, offset)[port]] == port &&
            !bit_test(self->datelines, (uint64_t)port * self->links.nodes)) {
            mark_rings(self, port, scratch);
            routing->vc_classes = 2;
        }
    }
}

bool cayley_hops_commute(const takt_network *network) {
    for (takt_port a = 0; network->axis_count == 0 && a < network->ports; a++)
        for (takt_port b = 0; b < a; b++)
            if (takt_neighbour(network, takt_neighbour(network, 0, a), b) !=
                takt_neighbour(network, takt_neighbour(network, 0, b), a))
                return false;
    return true;
}

static void fill(takt_routing *routing, bool balanced, takt_error *error) {
    struct cayley *self = routing->data;
    const takt_network *network = routing->network;
    const bool commutes = balanced ? cayley_hops_commute(network) : network->axis_count > 0;
    const size_t nodes = network->nodes;
    struct bfs bfs;
    bfs_init(&bfs, network, NULL, BFS_DISTANCES, error);
    routing->variants = balanced && commutes && 2 * (network->ports + 1) < SECOND_VARIANT ? 2 : 1;
    for (uint32_t variant = 0; variant < routing->variants; variant++)
        self->ports[variant] = allocate(nodes, sizeof(takt_port), error);
    self->distances = allocate(nodes, sizeof *self->distances, error);
    if (commutes)
        self->datelines = allocate(ceil_div(nodes * self->links.ports, 64), 8, error);
    if (error_free(error)) {
        bfs_run(&bfs, 0);
        measure_ways_back(self, network, &bfs);
        if (balanced)
            balance_ports(routing, (struct balance){bfs.order, bfs.count, .commutes = commutes},
                          error);
        else
            choose_first_ports(self);
        for (uint32_t i = 0; commutes && i < routing->variants && error_free(error); i++)
            place_datelines(routing, self->ports[i], bfs.distances);
        if (!commutes)
            routing->vc_classes = bfs.radius / 2 + 1;
    }
    bfs_free(&bfs);
}

bool open_cayley_routing(takt_routing *routing, bool balanced, takt_error *error) {
    static const takt_routing_ops ops = {"shortest", .next = next, .reaches = reaches,
                                         .closer = closer, .release = release};
    const takt_network *network = routing->network;
    const double kept = links_bytes(network) + network->nodes * (8 + network->ports / 8.0);
    const double peak = kept + bfs_bytes(network, BFS_DISTANCES) + 6.0 * network->nodes;
    if (dry_run_forgoes(8 * peak, (struct footprint){kept, peak}))
        return open_stand_in(routing, FOR_CAYLEY, error);
    struct cayley *self = routing->data = sharing_allocate(sizeof *self, error);
    if (!self)
        return false;
    routing->ops = &ops;
    if (sharing_begin(error) &&
        links_gather(&self->links, network, NULL, peak - links_bytes(network), error))
        fill(routing, balanced, error);
    links_share(&self->links, routing, error);
    sharing_pass(&self->distances, network->nodes, error);
    sharing_pass(&self->ports[0], network->nodes, error);
    sharing_pass(&self->ports[1], network->nodes, error);
    sharing_pass(&self->datelines, ceil_div((uint64_t)network->nodes * network->ports, 64), error);
    return sharing_end(error);
}
