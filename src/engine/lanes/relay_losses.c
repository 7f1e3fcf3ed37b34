/* A lane that has come by `prefix` loses, at a dead link of node v, the block from the source
 * v * prefix^-1. Each rank replays that for its own dead links, and tells the relays' owners. */
#include "engine/lanes/relay_losses.h"

#include "core/sort.h"
#include "parallel/redistribute.h"

#include <string.h>

struct loss {
    node_id relay;
    uint32_t turn;
};

/* Each window costs a replay, so it takes what the lanes leave of this many bytes per node. */
enum { BYTES_PER_NODE = 400, SHORTEST_WINDOW = 512 };

static uint32_t window_for(const struct network *network, uint32_t lanes) {
    const int64_t spare_bits = 8 * (BYTES_PER_NODE - (int64_t)lanes * (int64_t)sizeof(node_id));
    const int64_t window = MAX(spare_bits, MAX(SHORTEST_WINDOW, 4 * network->ports));
    return (uint32_t)MIN(window, network->nodes);
}

double relay_losses_memory(const struct network *network, uint32_t lanes, uint32_t local_nodes) {
    return (double)window_for(network, lanes) * local_nodes / 8 +
           2.0 * sizeof(node_id) * network->nodes;
}

static size_t lost_bytes(const struct relay_losses *losses) {
    return losses->window * losses->words * sizeof *losses->lost;
}

static void number_turns(struct relay_losses *losses) {
    const struct lane_hop *hops = NULL;
    uint32_t turn = 0;
    for (size_t count = 0; (count = timetable_next(losses->timetable, &hops));)
        for (size_t i = 0; i < count; i++)
            if (hops[i].done == 0)
                losses->turn_of[hops[i].route] = turn++;
}

bool relay_losses_init(struct relay_losses *losses, struct simulation *simulation,
                       const node_id *destination_of, bool single_port) {
    const struct network *network = simulation->network;
    struct error *error = simulation->error;
    *losses = (struct relay_losses){.simulation = simulation,
                                    .timetable = timetable_open(network, single_port, error),
                                    .destination_of = destination_of,
                                    .words = ceil_div(simulation->block.count, 64)};
    if (!losses->timetable || !timetable_prepare(losses->timetable, error))
        return false;
    const uint32_t lanes = timetable_size(losses->timetable)->lanes;
    losses->window = window_for(network, lanes);
    losses->route_of = allocate(network->nodes, sizeof *losses->route_of, error);
    losses->turn_of = allocate(network->nodes, sizeof *losses->turn_of, error);
    losses->prefixes = allocate(lanes, sizeof *losses->prefixes, error);
    losses->in_window = allocate(ceil_div(network->nodes, 64), sizeof *losses->in_window, error);
    losses->lost = allocate_pages(lost_bytes(losses), error);
    if (!error_free(error))
        return false;
    for (node_id source = 0; source < network->nodes; source++)
        if (destination_of[source] != NO_NODE)
            losses->route_of[source] =
                network_route_between(network, source, destination_of[source]);
    number_turns(losses);
    return true;
}

void relay_losses_free(struct relay_losses *losses) {
    timetable_free(losses->timetable);
    free(losses->route_of);
    free(losses->turn_of);
    free(losses->prefixes);
    free(losses->in_window);
    release_pages(losses->lost, lost_bytes(losses));
    free(losses->elsewhere.items);
}

static void file_loss(struct relay_losses *losses, struct loss loss) {
    const struct block block = losses->simulation->block;
    if (block_holds(block, loss.relay))
        bit_set(losses->lost + (loss.turn - losses->first_turn) * losses->words,
                loss.relay - block.first);
    else
        bytes_append(&losses->elsewhere, &loss, sizeof loss, losses->simulation->error);
}

/* The blocks from `sources` were lost on `route`; their relays would have sent them on by
 * route^-1 * (their packet's route). */
static void lose_blocks(struct relay_losses *losses, node_id route, node_id *sources,
                        size_t count) {
    const struct network *network = losses->simulation->network;
    node_id taken[BATCH];
    node_id onward[BATCH];
    for (size_t i = 0; i < count; i++) {
        taken[i] = route;
        onward[i] = losses->route_of[sources[i]];
    }
    network_route(network, taken, onward, count, onward);
    const uint64_t *in_window = losses->in_window;
    uint32_t due[BATCH];
    size_t due_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        due[due_count] = i;
        due_count += bit_test(in_window, onward[i]);
    }
    for (size_t i = 0; i < due_count; i++)
        taken[i] = sources[due[i]]; /* NOLINT(clang-analyzer-core.*): filled up to due_count */
    network_translate(network, taken, route, due_count, taken);
    for (size_t i = 0; i < due_count; i++)
        if (losses->destination_of[sources[due[i]]] != NO_NODE)
            file_loss(losses, (struct loss){taken[i], losses->turn_of[onward[due[i]]]});
}

static void replay_hop(struct relay_losses *losses, const struct lane_hop *hop, uint32_t cycle) {
    const struct simulation *simulation = losses->simulation;
    const node_id prefix = hop->done ? losses->prefixes[hop->lane] : 0;
    losses->prefixes[hop->lane] = network_neighbour(simulation->network, prefix, hop->port);
    const struct port_faults *faults = faults_on_port(&simulation->faults, hop->port);
    if (!faults)
        return;
    const node_id back = network_inverse(simulation->network, prefix);
    const size_t dead =
        lower_bound(faults->links.items, faults->dead_count, (cycle + UINT64_C(1)) << 32);
    for (size_t first = 0; first < dead; first += BATCH) {
        node_id sources[BATCH];
        const size_t count = MIN(BATCH, dead - first);
        for (size_t i = 0; i < count; i++)
            sources[i] = simulation->block.first + fault_place(faults->links.items[first + i]);
        network_translate(simulation->network, sources, back, count, sources);
        lose_blocks(losses, hop->route, sources, count);
    }
}

/* Ranks replay at their own pace, and meet whenever the losses for others have piled up. */
static void replay(struct relay_losses *losses) {
    struct simulation *simulation = losses->simulation;
    const size_t pile = MAX(simulation->partition.share, 1 << 14) * sizeof(struct loss);
    const uint32_t cycles =
        simulation->faults.ports ? timetable_size(losses->timetable)->cycles : 0;
    timetable_rewind(losses->timetable);
    uint32_t cycle = 0;
    for (uint64_t busy_ranks = 1; busy_ranks > 0;) {
        while (cycle < cycles && losses->elsewhere.count < pile) {
            const struct lane_hop *hops = NULL;
            const size_t count = timetable_next(losses->timetable, &hops);
            cycle++;
            for (size_t i = 0; i < count; i++)
                replay_hop(losses, &hops[i], cycle);
        }
        if (!redistribute(simulation->team, &simulation->partition, &losses->elsewhere,
                          sizeof(struct loss), simulation->error))
            return;
        const struct loss *arrived = (const void *)losses->elsewhere.items;
        for (size_t i = 0; i < losses->elsewhere.count / sizeof *arrived; i++)
            file_loss(losses, arrived[i]);
        losses->elsewhere.count = 0;
        busy_ranks = cycle < cycles;
        team_sum(simulation->team, &busy_ranks, 1);
    }
}

void relay_losses_cover(struct relay_losses *losses, uint32_t first_turn, uint32_t end_turn) {
    if (end_turn <= losses->end_turn)
        return;
    const node_id nodes = losses->simulation->network->nodes;
    losses->first_turn = first_turn;
    losses->end_turn = first_turn + losses->window;
    memset(losses->lost, 0, lost_bytes(losses));
    memset(losses->in_window, 0, ceil_div(nodes, 64) * sizeof *losses->in_window);
    for (node_id route = 1; route < nodes; route++)
        if (losses->turn_of[route] - first_turn < losses->window)
            bit_set(losses->in_window, route);
    replay(losses);
}
