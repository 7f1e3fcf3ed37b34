/* Flooding down a tree of shortest paths from the source. A node's range is the ports that it has
 * yet to try. */
#include "core/sharing.h"
#include "network/bfs.h"
#include "network/growth.h"
#include "schedule/broadcast/broadcast_schedule.h"

static bool next(const struct broadcast_schedule *schedule, takt_node node,
                 struct broadcast_range *range, struct unicast *unicast) {
    for (; range->first < range->end; range->first++)
        if (bit_test(schedule->tree, (uint64_t)node * schedule->network->ports + range->first)) {
            const takt_port port = (takt_port)range->first++;
            *unicast = (struct unicast){takt_neighbour(schedule->network, node, port), 1, port,
                                        schedule->whole};
            return true;
        }
    return false;
}

void broadcast_by_flooding(struct broadcast_schedule *schedule) {
    schedule->next = next;
    schedule->whole = (struct broadcast_range){0, 0, schedule->network->ports};
    schedule->rough_cycles = 1;
    schedule->rough_hops = schedule->network->nodes - 1;
}

struct footprint broadcast_tree_footprint(const takt_network *network) {
    const double peak = bfs_bytes(network, BFS_TREE);
    return (struct footprint){peak - bfs_bytes(network, 0), peak};
}

bool broadcast_grow_tree(struct broadcast_schedule *schedule, const takt_dead_links *dead,
                         takt_error *error) {
    const takt_network *network = schedule->network;
    if (dry_run_forgoes(8.0 * network->nodes * network->ports, broadcast_tree_footprint(network))) {
        schedule->reached = network->nodes;
        schedule->most_steps = schedule->least_cycles = schedule->rough_cycles =
            (uint32_t)network_rough_distances(network, schedule->source, error).farthest;
        return error_free(error);
    }
    struct bfs bfs = {0};
    if (sharing_begin(error) && bfs_init(&bfs, schedule->network, dead, BFS_TREE, error))
        bfs_run(&bfs, schedule->source);
    sharing_copy(&bfs.count, sizeof bfs.count, error);
    sharing_copy(&bfs.radius, sizeof bfs.radius, error);
    schedule->reached = (takt_node)bfs.count;
    schedule->most_steps = schedule->least_cycles = schedule->rough_cycles = MAX(bfs.radius, 1);
    schedule->tree = bfs.tree;
    bfs.tree = NULL;
    bfs_free(&bfs);
    sharing_pass(&schedule->tree, ceil_div((uint64_t)network->nodes * network->ports, 64), error);
    return sharing_end(error);
}
