#include "engine/waves/relay_plan.h"

#include "engine/waves/relay_bitmaps.h"

/* Each window costs a replay, so it is as long as this memory budget allows, after the waves. */
enum { BYTES_PER_NODE = 420, SHORTEST_WINDOW = 512 };

/* Each further rank of a pool has tables of its own, so the pool takes that much less for rows. */
enum { POOLED_BYTES_PER_NODE = 32, MOST_POOLED_BYTES_PER_NODE = 96 };

/* What one rank may take for bitmaps in any case. Each further one of a group adds half. */
enum { FEWEST_BITMAP_BYTES = 16 << 20 };

/* In visits of a dead link: reading a hop from the schedule, and putting a word of a bitmap into
 * the order of the destinations. */
enum { REPLAYING_COST = 50, ORDERING_COST = 2 };

/* Up to here, the parts of a bitmap for the ranks of a group fit into its pitch. */
enum { MOST_BITMAP_RANKS = BITMAP_BLOCK };

/* Of the budget for each node, so many bytes are `taken`. */
static struct relay_plan plan_replays(const struct simulation *simulation,
                                      const struct alltoall_size *size, int ranks, uint64_t taken,
                                      uint32_t columns) {
    const takt_network *network = simulation->network;
    const int64_t spare_bits = 8 * (BYTES_PER_NODE - (int64_t)taken);
    const uint32_t rows = (uint32_t)MAX(spare_bits * network->nodes / columns,
                                        MAX(SHORTEST_WINDOW, 4 * network->ports));
    const uint32_t window = MIN(rows, network->nodes);
    const double hops = (double)size->hops;
    const double visits = MIN((double)simulation->faults.links / network->ports * hops,
                              window * (hops + (double)FINDING_COST * network->nodes) / 2);
    return (struct relay_plan){
        false, columns, rows, window, window, hops * REPLAYING_COST + visits / ranks, 0};
}

/* With bitmaps, each rank of a group goes through all waves. */
struct relay_plan relay_plan_for(const struct simulation *simulation,
                                 const struct alltoall_size *size, int ranks, int pool,
                                 uint32_t convoy, uint32_t columns) {
    const takt_network *network = simulation->network;
    const uint32_t pooled =
        MIN(POOLED_BYTES_PER_NODE * ((uint32_t)pool - 1), MOST_POOLED_BYTES_PER_NODE);
    struct relay_plan plan =
        plan_replays(simulation, size, ranks * pool, convoy * sizeof(takt_node) + pooled, columns);
    const uint32_t fewest_bytes =
        FEWEST_BITMAP_BYTES / 2 * (uint32_t)(1 + MIN(ranks, MOST_BITMAP_RANKS));
    const uint32_t rows = MAX(plan.rows + 8 * pooled, 8 * fewest_bytes / columns) - 8 * pooled;
    const uint32_t window =
        MIN(relay_bitmaps_window(network, size, rows, ranks, pool), network->nodes);
    const double visits = (relay_bitmaps_cost(network, size) * network->nodes +
                           (double)window * columns / 64 * ORDERING_COST) /
                          pool;
    if (ranks <= MOST_BITMAP_RANKS && visits * plan.window < plan.visits * window)
        plan =
            (struct relay_plan){true,
                                columns,
                                rows,
                                window,
                                plan.window,
                                visits,
                                window == network->nodes ? path_losses_memory(network, size) : 0};
    plan.bytes += MIN(plan.rows, network->nodes) / 8.0 / ranks / pool * columns +
                  (sizeof(uint64_t) + sizeof(uint32_t) + 1.0) * network->nodes +
                  deaths_memory(simulation);
    return plan;
}
