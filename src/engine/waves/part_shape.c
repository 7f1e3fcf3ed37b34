#include "engine/waves/part_shape.h"

#include "core/random.h"
#include "engine/waves/rotate.h"

enum {
    LONGEST_PART = LONGEST_TILE / 2, /* a hop may copy it to other slots */
    SMALLEST_PLANE = LONGEST_PART * 2 / 3,
    LARGEST_PLANE = 1 << 16,
    CACHED_WAVE = 1 << 17, /* up to here, only parts of the best size beat a whole wave */
    FEWEST_PARTS = 3,
    MOST_CUTS = 16,     /* each hop round the whole network may cut a part in two */
    COST_OF_A_CUT = 400 /* in tags that cross */
};

/* 0 if there is none that suits. */
static uint32_t choose_plane(const takt_network *network, const struct alltoall_size *size) {
    uint32_t fitting = 1;
    uint32_t next = network->nodes;
    uint64_t hops_round_all = 0;
    for (takt_port port = 0; port < network->ports; port++) {
        takt_rotation rotation;
        if (!network_rotation(network, port, &rotation))
            return 0;
        if (rotation.period <= LONGEST_PART)
            fitting = MAX(fitting, rotation.period);
        else
            next = MIN(next, rotation.period);
        hops_round_all += rotation.period == network->nodes ? size->port_loads[port] : 0;
    }
    const bool few_cuts = next == network->nodes && hops_round_all <= (uint64_t)MOST_CUTS * next;
    if (fitting > SMALLEST_PLANE || (few_cuts && fitting == 1))
        return fitting;
    if (next <= LONGEST_TILE)
        return next;
    if (network->nodes <= CACHED_WAVE)
        return 0;
    return few_cuts ? fitting : next <= LARGEST_PLANE ? next : 0;
}

/* Goes through the runs of nodes that stay together, and so counts exactly. */
static void weigh(struct part_shape *shape, takt_rotation rotation, takt_port port,
                  unsigned striping, uint32_t ranks) {
    const uint32_t stripe = shape->stripes[striping];
    double crossing = 0;
    double cuts = 0;
    for (takt_node node = 0; rotation.period > shape->plane && node < shape->nodes;) {
        const struct node_range run =
            part_shape_follow(rotation, stripe, (struct node_range){node, stripe - node % stripe});
        crossing += node / stripe % ranks != run.first / stripe % ranks ? run.count : 0;
        cuts += node % stripe % shape->longest > 0;
        node += run.count;
    }
    shape->crossing[port][striping] = (float)(crossing / shape->nodes);
    shape->costs[port][striping] = (float)((crossing + cuts * COST_OF_A_CUT) / shape->nodes);
}

bool part_shape_find(struct part_shape *shape, const takt_network *network,
                     const struct alltoall_size *size, const struct row_layout *rows, int ranks) {
    const uint32_t plane = rows->plane ? rows->plane : choose_plane(network, size);
    if (plane == 0 || (ranks > 1 && network->ports > MOST_SHARED_PORTS))
        return false;
    const uint32_t planes = MAX((rows->plane ? rows->part : LONGEST_PART) / plane, 1);
    *shape = (struct part_shape){.plane = plane,
                                 .pitch = planes > 1 ? plane
                                                     : (uint32_t)ceil_div(plane, WIDEST) * WIDEST,
                                 .nodes = rows->row ? rows->lattice.nodes : network->nodes,
                                 .longest = planes * plane,
                                 .shared = ranks > 1};
    if (!rows->plane && shape->nodes / shape->longest < FEWEST_PARTS * (uint32_t)ranks)
        return false;
    const uint32_t unit = plane > 1 ? plane : WIDEST;
    for (uint64_t each = 1; shape->stripings < (ranks > 1 ? MOST_STRIPINGS : 1); each *= 2) {
        const uint64_t stripe = ceil_div(shape->nodes, each * (uint64_t)ranks * unit) * unit;
        /* Narrower stripes must not load the ranks less evenly. */
        if (each > 1 && (stripe < shape->longest || stripe * each != shape->stripes[0]))
            break;
        shape->stripes[shape->stripings] = (uint32_t)stripe;
        takt_rotation rotation;
        for (takt_port port = 0; ranks > 1 && port < network->ports; port++)
            if (part_shape_rotation(network, rows, port, &rotation))
                weigh(shape, rotation, port, shape->stripings, (uint32_t)ranks);
        shape->stripings++;
    }
    shape->slots =
        rows->plane ? 2 * (size_t)PART_BUFFER : (size_t)shape->stripes[0] / plane * shape->pitch;
    if (plane == 1)
        shape->slots = MIN(shape->slots, RING_PLACES + shape->longest);
    return true;
}

static unsigned cheapest(const struct part_shape *shape, const float *costs) {
    unsigned best = 0;
    for (unsigned striping = 1; striping < shape->stripings; striping++)
        best = costs[striping] < costs[best] ? striping : best;
    return best;
}

unsigned part_shape_choose(const struct part_shape *shape, const struct step *steps, size_t count,
                           bool *crosses) {
    float costs[MOST_STRIPINGS] = {0};
    for (size_t i = 0; shape->shared && i < count; i++)
        for (unsigned striping = 0; striping < MOST_STRIPINGS; striping++)
            costs[striping] += shape->costs[steps[i].port][striping];
    const unsigned best = cheapest(shape, costs);
    for (size_t i = 0; shape->shared && i < count; i++)
        *crosses |= shape->crossing[steps[i].port][best] > 0;
    return best;
}

/* Over random paths that take each port as often as the waves do. */
double part_shape_crossings(const struct part_shape *shape, const takt_network *network,
                            const struct alltoall_size *size) {
    enum { PATHS = 1024 };
    double total = 0;
    for (uint64_t path = 0; shape->shared && path < PATHS; path++) {
        float costs[MOST_STRIPINGS] = {0};
        float crossings[MOST_STRIPINGS] = {0};
        for (takt_port port = 0; port < network->ports; port++) {
            const uint64_t hops =
                (size->port_loads[port] + hash_pair(0, path, port) % network->nodes) /
                network->nodes;
            for (unsigned striping = 0; striping < shape->stripings; striping++) {
                costs[striping] += (float)hops * shape->costs[port][striping];
                crossings[striping] += (float)hops * shape->crossing[port][striping];
            }
        }
        total += crossings[cheapest(shape, costs)];
    }
    return total / PATHS;
}
