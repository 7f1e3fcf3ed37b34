/* Subgradient ascent: each round sends every offset along its cheapest shortest word, and raises
 * the prices of the ports that this overloads. */
#include "schedule/alltoall/prices.h"

#include "core/memory.h"
#include "core/sharing.h"

#include <math.h>
#include <string.h>

enum { STAGES = 6, MOST_ROUNDS = 32 /* in each */, MOST_STEPS = 1 << 28 };

struct last_hop {
    takt_node from;
    uint32_t offsets; /* that take it */
    takt_port port;
};

_Static_assert(sizeof(struct last_hop) == PRICING_BYTES_PER_NODE, "forecasts count on it");

struct pricing {
    const takt_network *network;
    const takt_node *order;
    const uint32_t *distances;
    struct last_hop *hops; /* by node */
    double *trial, *loads, *price_sums, *load_sums, *parallel_counts;
};

/* Returns the cost of all offsets. */
static double find_cheapest(const struct pricing *pricing, const double *by_port,
                            double *cheapest) {
    const takt_network *network = pricing->network;
    const uint32_t *distances = pricing->distances;
    for (takt_node node = 1; node < network->nodes; node++)
        cheapest[node] = INFINITY;
    double total = 0;
    for (takt_node first = 0, count = 0; first < network->nodes; first += count) {
        const takt_node *nodes = pricing->order + first;
        const uint32_t distance = distances[nodes[0]];
        for (count = 0;
             count < MIN(BATCH, network->nodes - first) && distances[nodes[count]] == distance;)
            total += cheapest[nodes[count++]];
        for (takt_port port = 0; port < network->ports; port++) {
            if (network_port_failed(network, port))
                continue;
            takt_node next[BATCH];
            takt_step(network, port, nodes, count, next);
            for (takt_node i = 0; i < count; i++) {
                const double cost = cheapest[nodes[i]] + by_port[port];
                if (distances[next[i]] > distance && cost < cheapest[next[i]]) {
                    cheapest[next[i]] = cost;
                    pricing->hops[next[i]] = (struct last_hop){nodes[i], 1, port};
                }
            }
        }
    }
    return total;
}

static void count_loads(const struct pricing *pricing) {
    memset(pricing->loads, 0, pricing->network->ports * sizeof *pricing->loads);
    for (takt_node i = pricing->network->nodes; i-- > 1;) {
        const struct last_hop hop = pricing->hops[pricing->order[i]];
        pricing->hops[hop.from].offsets += hop.offsets;
        pricing->loads[hop.port] += hop.offsets;
    }
}

/* Parallel ports, which have the same step, would swap their whole load every round. Splitting it
 * evenly keeps their prices equal, so words always take the first of them. */
static void share_loads(const struct pricing *pricing) {
    const takt_network *network = pricing->network;
    memset(pricing->parallel_counts, 0, network->ports * sizeof *pricing->parallel_counts);
    for (unsigned pass = 0; pass < 2; pass++)
        for (takt_port port = network->ports; port-- > 0;) {
            if (network_port_failed(network, port))
                continue;
            const takt_port first = pricing->hops[takt_neighbour(network, 0, port)].port;
            if (pass == 0)
                pricing->parallel_counts[first]++;
            else
                pricing->loads[port] = pricing->loads[first] / pricing->parallel_counts[first];
        }
}

static void normalise(double *by_port, takt_port ports) {
    double sum = 0;
    for (takt_port port = 0; port < ports; port++)
        sum += by_port[port];
    for (takt_port port = 0; port < ports; port++)
        by_port[port] /= sum;
}

static double try_prices(const struct pricing *pricing, const double *by_port,
                         struct prices *best) {
    const double cost = find_cheapest(pricing, by_port, best->cheapest);
    if (cost > best->bound) {
        best->bound = cost;
        memcpy(best->by_port, by_port, pricing->network->ports * sizeof *by_port);
    }
    return cost;
}

/* Prices oscillate around the optimum, so a stage ends on their mean. Returns the busiest port's
 * mean load, which is an upper limit for the bound. */
static double run_stage(const struct pricing *pricing, uint64_t rounds, double step,
                        struct prices *best) {
    const takt_port ports = pricing->network->ports;
    memset(pricing->price_sums, 0, ports * sizeof *pricing->price_sums);
    memset(pricing->load_sums, 0, ports * sizeof *pricing->load_sums);
    double busiest = 0;
    for (uint64_t round = 0; round < rounds; round++) {
        const double cost = try_prices(pricing, pricing->trial, best);
        count_loads(pricing);
        share_loads(pricing);
        for (takt_port port = 0; port < ports; port++) {
            const double push = step * MIN(pricing->loads[port] / cost - 1, 1);
            pricing->price_sums[port] += 2 * (round + 1) > rounds ? pricing->trial[port] : 0;
            pricing->load_sums[port] += pricing->loads[port];
            busiest = MAX(busiest, pricing->load_sums[port]);
            pricing->trial[port] *= push > 0 ? 1 + push : 1 / (1 - push);
        }
        normalise(pricing->trial, ports);
    }
    normalise(memcpy(pricing->trial, pricing->price_sums, ports * sizeof *pricing->trial), ports);
    try_prices(pricing, pricing->trial, best);
    return busiest / (double)rounds;
}

static void ascend(const struct pricing *pricing, struct prices *prices) {
    const takt_network *network = pricing->network;
    const uint64_t affordable = MOST_STEPS / STAGES / ((uint64_t)network->nodes * network->ports);
    const uint64_t rounds = MIN(MOST_ROUNDS, MAX(affordable, 1));
    for (takt_port port = 0; port < network->ports; port++)
        pricing->trial[port] = !network_port_failed(network, port);
    normalise(pricing->trial, network->ports);
    for (unsigned stage = 0; stage < STAGES; stage++)
        if (run_stage(pricing, rounds, 0.8 / (1U << stage), prices) < 1.005 * prices->bound)
            break;
    find_cheapest(pricing, prices->by_port, prices->cheapest);
}

bool prices_find(struct prices *prices, const takt_network *network, const takt_node *order,
                 const uint32_t *distances, takt_error *error) {
    *prices = (struct prices){.by_port = allocate(network->ports, sizeof(double), error),
                              .cheapest = allocate(network->nodes, sizeof(double), error)};
    const size_t ports = network->ports;
    double *by_port = allocate(5 * ports, sizeof *by_port, error);
    struct last_hop *hops = allocate(network->nodes, sizeof *hops, error);
    if (error_free(error))
        ascend(&(struct pricing){network, order, distances, hops, by_port, by_port + ports,
                                 by_port + 2 * ports, by_port + 3 * ports, by_port + 4 * ports},
               prices);
    free(by_port);
    free(hops);
    return error_free(error);
}

void prices_free(struct prices *prices) {
    sharing_free(prices->by_port);
    sharing_free(prices->cheapest);
}
