/* Whether a routing can deadlock. The ranks share out the destinations. */
#include "job/route.h"
#include "routing/dependencies.h"

/* The ranks' graphs are joined by summing their bytes, which more of them could overflow. */
enum { MOST_WORKERS = 255 };

static void refuse_cyclic_table(const struct communicator *comm, const takt_routing *routing,
                                uint32_t vcs, takt_error *error) {
    takt_deadlock_check check = {.vcs = vcs};
    if (route_check_deadlock(comm, routing, &check, error) && check.cycle.length > 0)
        refuse(error,
               "the routing table can deadlock: %zu channels, from port %u of node %u on, depend "
               "on each other; list them with --check-deadlock and break the cycle with a column "
               "vc_class, or insist with --allow-deadlock",
               check.cycle.length, check.cycle.channels[0].port, check.cycle.channels[0].node);
    free(check.cycle.channels);
}

uint32_t route_choose_vcs(const struct communicator *comm, const takt_routing *routing,
                          uint32_t vcs, bool allow_deadlock, takt_error *error) {
    const uint32_t needed = routing_vcs_needed(routing);
    if (needed > TAKT_MAX_VCS)
        refuse(error,
               "%s routing on %s needs %u virtual channels, which is past the limit of %d; "
               "use --routing tree",
               routing->ops->name, routing->network->name, needed, TAKT_MAX_VCS);
    if (vcs > 0 && vcs < needed && !allow_deadlock)
        refuse(error,
               "%s routing on %s needs %u virtual channels to rule out deadlock, and --vcs "
               "is %u; give --vcs %u, or insist with --allow-deadlock",
               routing->ops->name, routing->network->name, needed, vcs, needed);
    vcs = vcs > 0 ? vcs : routing_usual_vcs(routing);
    if (!allow_deadlock && routing_is_from_file(routing) && comm_agree(comm, error))
        refuse_cyclic_table(comm, routing, vcs, error);
    return vcs;
}

bool route_check_deadlock(const struct communicator *comm, const takt_routing *routing,
                          takt_deadlock_check *check, takt_error *error) {
    struct dependencies graph;
    channel_list cycle = {0};
    dependencies_init(&graph, routing, check->vcs, error);
    if (comm_agree(comm, error)) {
        const takt_node workers = (takt_node)MIN(comm->ranks, MOST_WORKERS);
        const takt_node rank = (takt_node)comm->rank;
        for (takt_node node = rank; rank < workers && node < routing->network->nodes;
             node += workers)
            dependencies_add_paths_to(&graph, node, error);
        comm_sum(comm, (uint64_t *)(void *)graph.follows, graph.bytes / sizeof(uint64_t));
        if (comm_agree(comm, error) && dependencies_find_cycle(&graph, &cycle, error))
            check->dependencies = dependencies_count(&graph);
    }
    check->cycle = (takt_channel_cycle){cycle.items, cycle.count};
    dependencies_free(&graph);
    return comm_agree(comm, error);
}
