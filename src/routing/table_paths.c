/* Finds the shortest paths of a table of all pairs, and spreads them evenly over the links. */
#include "core/float_bits.h"
#include "core/progress.h"
#include "core/random.h"
#include "network/bfs.h"
#include "routing/table.h"

#include <math.h>
#include <string.h>

/* Up to here every destination is balanced again, once the loads of the others are known. */
#define REBALANCING_STEPS 5e7
enum { MOST_ROUNDS = 4 };

#define BUILDING "building the routing table"

/* A link, listed at the node that it leads to. */
struct inlet {
    uint16_t sender, receiver;
    takt_port port;
    uint16_t rises;
};

/* A node takes the least of its neighbours' offers. From the top, an offer holds the
 * path's shape, a number that settles ties, and the port. A shape is the valleys on the path,
 * doubled, plus one if its first link rises. */
enum { TIE_SHIFT = 14, SHAPE_SHIFT = 30 };
#define NO_OFFER UINT64_MAX

struct search {
    struct inlet *inlets; /* in the places of the links' `senders` */
    uint64_t *offers;
    takt_node *queue;
    size_t reached;
    uint32_t *distances; /* UINT32_MAX without a path */
    struct inlet *steps; /* all links that lead closer, those nearest to the destination first */
    size_t step_count;
    /* For balancing. Paths are weighted by the terminals at their ends. */
    float *loads;         /* by link */
    float *terminals;     /* by node */
    float *sums;          /* by node: the paths that pass it */
    uint16_t *most_shape; /* by node: the worst that leaves its senders a path within the classes */
};

double table_balancing_rounds(const takt_network *network) {
    return MIN(floor(REBALANCING_STEPS / table_routing_steps(network)) + 1, MOST_ROUNDS);
}

static uint16_t shape_of(uint64_t offer) {
    return (uint16_t)(offer >> SHAPE_SHIFT);
}

/* With one more link in front. */
static uint16_t shape_before(uint16_t shape, bool rises) {
    return (uint16_t)(shape + ((shape & 1) ^ rises));
}

/* Breadth first from the destination. It fills the queue, the distances and the steps. */
static struct search find_steps(const struct table *self, struct search search,
                                takt_node destination) {
    const size_t *first_inlet = self->links.first_sender;
    uint32_t *distances = memset(search.distances, 0xFF, self->links.nodes * sizeof *distances);
    distances[destination] = 0;
    search.queue[0] = destination;
    search.reached = 1;
    search.step_count = 0;
    for (uint32_t done = 0, further = 1; done < search.reached; further++) {
        const size_t first_step = search.step_count;
        for (; done < search.reached; done++) {
            const takt_node node = search.queue[done];
            for (size_t i = first_inlet[node], end = first_inlet[node + 1]; i < end; i++) {
                search.steps[search.step_count] = search.inlets[i];
                search.step_count += distances[search.inlets[i].sender] == UINT32_MAX;
            }
        }
        for (size_t i = first_step; i < search.step_count; i++) {
            const takt_node sender = search.queue[search.reached] = search.steps[i].sender;
            search.reached += distances[sender] == UINT32_MAX;
            distances[sender] = further;
        }
    }
    return search;
}

/* Finds the paths with the fewest valleys. Ties go to the lowest port on a grid, which resembles
 * dimension order, and elsewhere are scattered. */
ALWAYS_INLINE struct search make_offers(const struct table *self, struct search search,
                                        takt_node destination, bool scatters) {
    search = find_steps(self, search, destination);
    memset(search.offers, 0xFF, self->links.nodes * sizeof *search.offers);
    search.offers[destination] = 0;
    for (const struct inlet *step = search.steps; step < search.steps + search.step_count; step++) {
        const uint64_t beyond = search.offers[step->receiver];
        const uint32_t scatter = (destination * 0x9E3779B1U + step->sender) * 0x85EBCA6BU | 1;
        const uint64_t tie = scatters ? (step->port + 1U) * scatter >> 16 : 0;
        const uint64_t offer = (uint64_t)shape_before(shape_of(beyond), step->rises)
                                   << SHAPE_SHIFT |
                               tie << TIE_SHIFT | step->port;
        search.offers[step->sender] = MIN(search.offers[step->sender], offer);
    }
    return search;
}

VECTORISED static struct search search_from(struct table *self, struct search search,
                                            takt_node destination) {
    search = self->routing->network->axis_count > 0 ? make_offers(self, search, destination, false)
                                                    : make_offers(self, search, destination, true);
    const size_t nodes = self->links.nodes;
    takt_port *ports = &self->ports[table_entry(self, 0, destination)];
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
        self->distances[table_entry(self, 0, destination) + node] =
            (uint16_t)search.distances[node];
    return search;
}

/* A node must leave each sender the path that the search found for it. */
static void limit_shapes(const struct table *self, struct search search, const takt_port *ports) {
    for (takt_node node = 0; node < self->links.nodes; node++)
        search.most_shape[node] = (uint16_t)(2 * self->routing->vc_classes - 1);
    for (size_t i = search.reached; i-- > 1;) {
        const takt_node node = search.queue[i];
        const takt_node far = links_from(&self->links, node)[ports[node]];
        const uint16_t own = search.most_shape[node];
        const uint16_t most =
            (uint16_t)(own - ((own & 1) ^ (self->heights[far] > self->heights[node])));
        search.most_shape[far] = MIN(search.most_shape[far], most);
    }
}

/* From the top, a bid holds a path's cost, its first port and its shape. */
static uint64_t bid_for(float cost, takt_port port, uint16_t shape) {
    return (uint64_t)float_bits(cost) << 32 | (uint32_t)port << 16 | shape;
}

static float cost_of(uint64_t bid) {
    const uint32_t bits = (uint32_t)(bid >> 32);
    float cost = 0;
    memcpy(&cost, &bits, sizeof cost);
    return cost;
}

/* Takes the least loaded of the shortest paths that need no further class. A path with classes to
 * spare starts in any of them, so that it is not the first that carries most. */
static void choose_light_paths(struct table *self, struct search search, takt_node destination) {
    takt_port *ports = &self->ports[table_entry(self, 0, destination)];
    limit_shapes(self, search, ports);
    uint64_t *bids = memset(search.offers, 0xFF, self->links.nodes * sizeof *bids);
    bids[destination] = 0;
    for (size_t i = 0; i < search.step_count; i++) {
        const struct inlet step = search.steps[i];
        const float load = search.loads[(size_t)step.sender * self->links.ports + step.port];
        const uint16_t shape = shape_before((uint16_t)bids[step.receiver], step.rises);
        const uint64_t barred = -(uint64_t)(shape > search.most_shape[step.sender]);
        const uint64_t bid = bid_for(cost_of(bids[step.receiver]) + load * load, step.port, shape);
        bids[step.sender] = MIN(bids[step.sender], bid | barred);
    }
    const uint32_t classes = self->routing->vc_classes;
    for (size_t i = 1; i < search.reached; i++) {
        const takt_node node = search.queue[i];
        const uint64_t starts = MIN(classes - (uint16_t)bids[node] / 2U, LAST_START + 1);
        const uint32_t scatter = (destination * 0x9E3779B1U + node) * 0x85EBCA6BU;
        ports[node] = (takt_port)(bids[node] >> 16 | scatter * starts >> 32 << START_SHIFT);
    }
}

/* Adds the paths in `ports` to the loads, so many times. */
static void add_loads(const struct table *self, struct search search, const takt_port *ports,
                      float times) {
    times *= search.terminals[search.queue[0]];
    memset(search.sums, 0, self->links.nodes * sizeof *search.sums);
    for (size_t i = search.reached; i-- > 1;) {
        const takt_node node = search.queue[i];
        const size_t link = (size_t)node * self->links.ports + (ports[node] & PORT_MASK);
        const float paths = search.sums[node] + search.terminals[node];
        search.loads[link] += times * paths;
        search.sums[self->links.far[link]] += paths;
    }
}

/* Destinations take turns in a scattered order, so that the loads so far are a fair sample. */
static void balance(struct table *self, struct search search, takt_port *earlier) {
    const takt_node nodes = self->links.nodes;
    const uint64_t rounds = (uint64_t)table_balancing_rounds(self->routing->network);
    const struct bijection order = bijection_for(nodes, 0);
    for (takt_node node = 0; node < nodes; node++)
        search.terminals[node] = (float)terminals_on(self->routing->network, node);
    struct progress progress = progress_begin(BUILDING, (double)(rounds * nodes));
    for (uint64_t turn = 0; turn < rounds * nodes; turn++) {
        progress_update(&progress, (double)turn);
        const takt_node destination = (takt_node)bijection_at(&order, turn % nodes);
        const takt_port *ports = &self->ports[table_entry(self, 0, destination)];
        memcpy(earlier, ports, nodes * sizeof *ports);
        search = search_from(self, search, destination);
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
                inlets[links->first_sender[far] + filled[far]++] = (struct inlet){
                    (uint16_t)node, (uint16_t)far, port, self->heights[far] > self->heights[node]};
        }
}

void table_fill(struct table *self, takt_error *error) {
    const size_t nodes = self->links.nodes;
    self->ports = allocate(nodes * nodes, sizeof *self->ports, error);
    if (self->routing->needs_closer)
        self->distances = allocate(nodes * nodes, sizeof *self->distances, error);
    assign_heights(self, error);
    const struct search search = {
        allocate(self->links.first_sender[nodes], sizeof *search.inlets, error),
        allocate(nodes, sizeof *search.offers, error),
        allocate(nodes + 1, sizeof *search.queue, error),
        .distances = allocate(nodes, sizeof *search.distances, error),
        .steps = allocate(self->links.first_sender[nodes] + 1, sizeof *search.steps, error),
        .terminals = allocate(nodes, sizeof *search.terminals, error),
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
    free(search.distances);
    free(search.steps);
    free(search.terminals);
    free(search.loads);
    free(search.sums);
    free(search.most_shape);
    free(earlier);
}
