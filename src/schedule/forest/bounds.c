#include "schedule/forest/bounds.h"

#include "core/dry_run.h"
#include "network/distances.h"
#include "schedule/forest/box.h"

enum { MAX_SEARCHED_LINKS = 1 << 18 };

/* Lower bounds on the largest distance from a node and on the sum of those distances. */
struct reach {
    uint32_t diameter;
    uint64_t hops;
};

static struct reach reach_of(const takt_network *network) {
    if (digit_paths_are_shortest(network))
        return (struct reach){box_of(network, all_digits(network)).diameter, digit_hops(network)};
    const uint64_t others = network->nodes - 1;
    struct reach reach = {1 + (others > network->ports), 2 * others - MIN(others, network->ports)};
    struct distances distances = {0};
    takt_error ignored = {0};
    if (network_is_cayley(network) &&
        (others * network->ports <= MAX_SEARCHED_LINKS ||
         (!network_is_all_digits(network) && others < MAX_SEARCHED_NODES)) &&
        !dry_run_skips(4.0 * (double)others * network->ports) &&
        network_distances(network, &distances, &ignored)) {
        reach = (struct reach){(uint32_t)distances.counts.count - 1, 0};
        for (size_t distance = 0; distance < distances.counts.count; distance++)
            reach.hops += distance * distances.counts.items[distance];
    }
    free(distances.counts.items);
    return reach;
}

uint32_t slot_bound(const takt_network *network) {
    /* A path is named by its last prefix slot and its first suffix slot, either of which may be
     * absent. So p prefix and s suffix slots serve at most (p + 1)(s + 1) offsets. */
    uint64_t slots = 0;
    while ((slots / 2 + 1) * (slots - slots / 2 + 1) < network->nodes)
        slots++;
    const takt_port ports = network_working_ports(network);
    return (uint32_t)ceil_div(slots, MAX(ports, 1));
}

uint32_t schedule_lower_bound(const takt_network *network) {
    const uint32_t diameter = reach_of(network).diameter;
    return MAX(diameter, slot_bound(network));
}

double least_mean_hops(const takt_network *network) {
    return (double)reach_of(network).hops / network->nodes;
}
