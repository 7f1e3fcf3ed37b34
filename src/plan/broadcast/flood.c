/* Flooding down a tree of shortest paths from the source. A duty is a range of ports. */
#include "core/memory.h"
#include "plan/broadcast/broadcast_plan.h"

typedef LIST(node_id) node_list;

static bool next(const struct broadcast_plan *plan, node_id node, struct duty *duty,
                 struct unicast *unicast) {
    for (; duty->first < duty->end; duty->first++)
        if (bit_test(plan->tree, (uint64_t)node * plan->network->ports + duty->first)) {
            const port_id port = (port_id)duty->first++;
            *unicast = (struct unicast){network_neighbour(plan->network, node, port), 1, port,
                                        plan->whole};
            return true;
        }
    return false;
}

void broadcast_by_flooding(struct broadcast_plan *plan) {
    plan->next = next;
    plan->whole = (struct duty){0, 0, plan->network->ports};
    plan->rough_cycles = 1;
    plan->rough_hops = plan->network->nodes - 1;
}

double broadcast_tree_bytes(const struct network *network) {
    return network->nodes * ((network->ports + 1) / 8.0 + sizeof(node_id) / 2.0);
}

static void adopt_neighbours(struct broadcast_plan *plan, const node_id *parents, size_t count,
                             const uint64_t *dead, uint64_t *seen, node_list *children,
                             struct error *error) {
    const struct network *network = plan->network;
    for (port_id port = 0; port < network->ports && list_reserve(children, count, error); port++) {
        node_id beyond[BATCH];
        network_step(network, port, parents, count, beyond);
        for (size_t i = 0; i < count; i++) {
            const uint64_t link = (uint64_t)parents[i] * network->ports + port;
            if (beyond[i] == NO_NODE || bit_test(seen, beyond[i]) || (dead && bit_test(dead, link)))
                continue;
            bit_set(seen, beyond[i]);
            bit_set(plan->tree, link);
            children->items[children->count++] = beyond[i];
        }
    }
}

bool broadcast_grow_tree(struct broadcast_plan *plan, const uint64_t *dead, struct error *error) {
    const struct network *network = plan->network;
    uint64_t *seen = allocate(ceil_div(network->nodes, 64), sizeof *seen, error);
    plan->tree = allocate(ceil_div((uint64_t)network->nodes * network->ports, 64),
                          sizeof *plan->tree, error);
    node_list levels[2] = {0};
    uint32_t depth = 0;
    if (seen && plan->tree && list_push(&levels[0], plan->source, error))
        bit_set(seen, plan->source);
    for (; error_free(error) && levels[depth % 2].count > 0; depth++) {
        node_list *parents = &levels[depth % 2];
        plan->reached += (node_id)parents->count;
        for (size_t first = 0; first < parents->count; first += BATCH)
            adopt_neighbours(plan, parents->items + first, MIN(BATCH, parents->count - first), dead,
                             seen, &levels[(depth + 1) % 2], error);
        parents->count = 0;
    }
    plan->most_steps = plan->least_cycles = plan->rough_cycles = MAX(depth, 2) - 1;
    free(seen);
    free(levels[0].items);
    free(levels[1].items);
    return error_free(error);
}
