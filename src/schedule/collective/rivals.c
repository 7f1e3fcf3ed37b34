/* The usual algorithms. They differ only in whom a node sends to at each *stage*, for it always
 * sends all that it has and its peer lacks. Nodes have coordinates along the network's axes, or
 * else lie on one axis. Each part begins on another axis, or goes the other way. */
#include "core/progress.h"
#include "network/bfs.h"
#include "schedule/collective/layout.h"

enum { MAX_STAGES = 4 * TAKT_MAX_AXES };

struct stage {
    unsigned axis, step;
};

struct plan {
    struct stage stages[MAX_STAGES];
    unsigned count;
};

struct rival_run {
    enum rival rival;
    const struct collective *schedule;
    takt_axis axes[TAKT_MAX_AXES];
    unsigned axis_count;
    bool even_sides;
    takt_node *node_at; /* by position */
    /* By part and node: the pieces in the order in which they came, and a bit for each chunk. */
    uint32_t *arrivals, *counts, *ready;
    uint32_t *sent; /* how many of them this stage's peer has been offered */
    uint64_t *has;
};

static unsigned count_axes(const struct collective *schedule, enum rival rival) {
    const takt_network *network = schedule->request.network;
    return rival == RING || schedule->members < network->nodes ? 1 : MAX(network->axis_count, 1);
}

uint32_t rival_parts(const struct collective *schedule, enum rival rival) {
    const takt_network *network = schedule->request.network;
    const unsigned axes = count_axes(schedule, rival);
    /* A second direction needs links of its own. */
    const bool two_way = network->axis_count == 0 || network->ports >= 2 * network->axis_count;
    return axes * (rival != HALVING_DOUBLING && two_way ? 2 : 1);
}

/* The node at this position of a path that turns back at the end of each axis. */
static takt_node along_snake(const takt_network *network, takt_node position) {
    takt_node node = position;
    for (const takt_axis *axis = network->axes; axis < network->axes + network->axis_count;
         axis++) {
        const uint32_t coordinate = position / axis->stride % axis->side;
        if (position / axis->stride / axis->side % 2)
            node += (axis->side - 1 - 2 * coordinate) * axis->stride;
    }
    return node;
}

static void place_nodes(struct rival_run *run) {
    const takt_network *network = run->schedule->request.network;
    run->axis_count = count_axes(run->schedule, run->rival);
    memcpy(run->axes, network->axes, sizeof run->axes);
    run->even_sides = true;
    for (unsigned i = 0; i < network->axis_count; i++)
        run->even_sides &= network->axes[i].side % 2 == 0;
    if (run->axis_count == 1)
        run->axes[0] = (takt_axis){.side = run->schedule->members, .stride = 1};
    for (takt_node i = 0, count = 0; i < network->nodes; i++) {
        const takt_node node = run->axis_count == 1 ? along_snake(network, i) : i;
        if (is_member(run->schedule, node))
            run->node_at[count++] = node;
    }
}

/* Swing needs an even side. On an odd one, the last node hands its pieces to the first before the
 * others begin, and gets theirs in the end. */
static unsigned count_steps(enum rival rival, uint32_t side) {
    if (rival == RING || rival == BUCKET)
        return 1;
    return rival == SWING && side % 2 ? bits_for(side - 1) + 2 : bits_for(side);
}

/* The axes take turns, and the longest steps come first, while messages are small. */
static void plan_stages(const struct rival_run *run, uint32_t part, struct plan *plan) {
    const unsigned directions = run->schedule->parts > run->axis_count ? 2 : 1;
    for (unsigned step = TAKT_MAX_AXES + 2; step-- > 0;)
        for (unsigned i = 0; i < run->axis_count; i++) {
            const unsigned axis = (part / directions + i) % run->axis_count;
            if (step < count_steps(run->rival, run->axes[axis].side))
                plan->stages[plan->count++] = (struct stage){axis, step};
        }
}

/* Step s goes 1 - 2 + 4 - ... + (-2)^s ahead from even coordinates, and back from odd ones. */
static int64_t swing_reach(int64_t at, unsigned step, int64_t sign) {
    return (at % 2 ? -sign : sign) * (1 + (step % 2 ? -1 : 1) * (INT64_C(2) << step)) / 3;
}

static takt_node walk(const takt_network *network, takt_node node, unsigned axis, int64_t hops) {
    for (int64_t i = 0; i < llabs(hops); i++)
        node = takt_neighbour(network, node, (takt_port)(2 * axis + (hops < 0)));
    return node;
}

static int64_t swing_peer(int64_t side, int64_t at, unsigned step, int64_t sign) {
    if (side % 2) {
        if (step == 0)
            return at == 0 ? side - 1 : at;
        if (step > bits_for((uint64_t)side - 1))
            return at == side - 1 ? 0 : at;
        if (at == --side)
            return at;
        step--;
    }
    return (at + swing_reach(at, step, sign) % side + side) % side;
}

static takt_node peer_of(const struct rival_run *run, uint32_t part, struct stage stage,
                         takt_node position) {
    const takt_network *network = run->schedule->request.network;
    const takt_axis axis = run->axes[stage.axis];
    const bool mirrored = run->schedule->parts > run->axis_count && part % 2;
    const uint32_t at = position / axis.stride % axis.side;
    uint32_t peer = (at + (mirrored ? axis.side - 1 : 1)) % axis.side;
    /* On a twisted torus both follow the rings as they are wired. Swing needs even sides for it. */
    const bool twisted = !network_axes_are_independent(network) && run->axis_count > 1;
    if (twisted && run->rival == BUCKET)
        return walk(network, position, stage.axis, mirrored ? -1 : 1);
    if (twisted && run->rival == SWING && run->even_sides)
        return walk(network, position, stage.axis, swing_reach(at, stage.step, mirrored ? -1 : 1));
    if (run->rival == SWING)
        peer = (uint32_t)swing_peer(axis.side, at, stage.step, mirrored ? -1 : 1);
    /* Where nodes cannot pair up, each sends ahead, as in Bruck's algorithm. */
    if (run->rival == HALVING_DOUBLING)
        peer = is_power_of_two(axis.side) ? at ^ 1U << stage.step
                                          : (at + (1U << stage.step)) % axis.side;
    return run->node_at[position + (peer - at) * axis.stride];
}

/* Follows one piece, and counts the nodes that each stage brings it to. */
static void count_reached(const struct rival_run *run, uint32_t part, const struct plan *plan,
                          uint8_t *holds_from, double *reached) {
    const takt_node members = run->schedule->members;
    memset(holds_from, UINT8_MAX, run->schedule->chunks);
    holds_from[run->node_at[members / 2]] = 0;
    double holders = 1;
    for (unsigned i = 0; i < plan->count; holders += reached[i++]) {
        const bool repeats = run->rival < HALVING_DOUBLING;
        reached[i] = repeats ? holders * (run->axes[plan->stages[i].axis].side - 1) : 0;
        for (takt_node position = 0; !repeats && position < members; position++) {
            uint8_t *peer = &holds_from[peer_of(run, part, plan->stages[i], position)];
            if (holds_from[run->node_at[position]] <= i && *peer == UINT8_MAX) {
                *peer = (uint8_t)(i + 1);
                reached[i]++;
            }
        }
    }
}

/* The hops beyond the first that one piece makes on all its journeys. */
static double relayed_hops(const struct rival_run *run, uint32_t part, struct bfs *bfs,
                           uint8_t *holds_from) {
    const takt_node members = run->schedule->members;
    const double links = (double)bfs->network->nodes * bfs->network->ports;
    struct plan plan = {0};
    double reached[MAX_STAGES], hops[MAX_STAGES] = {0}, sends[MAX_STAGES] = {0};
    plan_stages(run, part, &plan);
    count_reached(run, part, &plan, holds_from, reached);
    /* With this stride, all coordinates come up evenly. */
    takt_node stride = (takt_node)(0.618 * members);
    while (common_factor(stride, members) > 1)
        stride++;
    const double senders = MIN(2e7 / links / run->schedule->parts, MIN(members, 256));
    for (uint32_t sender = 0; sender < senders; sender++) {
        const takt_node position = sender * stride % members;
        bfs_clear(bfs);
        bfs_run(bfs, run->node_at[position]);
        for (unsigned i = 0; i < plan.count; i++) {
            const uint32_t distance = bfs->distances[peer_of(run, part, plan.stages[i], position)];
            hops[i] += distance;
            sends[i] += distance > 0;
        }
    }
    double relayed = 0;
    for (unsigned i = 0; i < plan.count; i++)
        relayed += reached[i] * (hops[i] - sends[i]) / MAX(sends[i], 1);
    return relayed;
}

double rival_mean_hops(const struct collective *schedule, enum rival rival) {
    const takt_network *network = schedule->request.network;
    takt_error error = {0};
    struct rival_run run = {rival, schedule,
                            .node_at = allocate(network->nodes, sizeof(takt_node), &error)};
    uint8_t *holds_from = allocate(network->nodes, 1, &error);
    struct bfs bfs;
    double hops = 1;
    if (bfs_init(&bfs, network, schedule->request.dead, BFS_DISTANCES, &error) && holds_from &&
        schedule->members > 1) {
        place_nodes(&run);
        for (uint32_t part = 0; part < schedule->parts; part++)
            hops +=
                relayed_hops(&run, part, &bfs, holds_from) / schedule->parts / schedule->members;
    }
    bfs_free(&bfs);
    free(run.node_at);
    free(holds_from);
    return hops;
}

/* Adds one part's sends to the round. */
static void send_all(struct rival_run *run, struct layout *layout, uint32_t part,
                     struct stage stage) {
    const size_t nodes = run->schedule->chunks;
    memcpy(run->ready, run->counts + part * nodes, nodes * sizeof *run->ready);
    for (takt_node position = 0; position < run->schedule->members; position++) {
        const takt_node node = run->node_at[position];
        const takt_node peer = peer_of(run, part, stage, position);
        const size_t from = part * nodes + node;
        const size_t to = part * nodes + peer;
        uint32_t *fresh = run->arrivals + to * nodes + run->counts[to];
        uint32_t count = 0;
        for (; run->sent[from] < run->ready[node]; run->sent[from]++) {
            const uint32_t piece = run->arrivals[from * nodes + run->sent[from]];
            const size_t bit = to * nodes + (piece - part * nodes);
            if (!bit_test(run->has, bit))
                fresh[count++] = piece;
            bit_set(run->has, bit);
        }
        run->counts[to] += count;
        const struct send send = {node, peer, part, fresh, .count = count};
        if (count > 0)
            (void)list_push(&layout->round, send, layout->error);
    }
}

static void take_rounds(struct rival_run *run, struct layout *layout, struct plan *plans) {
    const struct collective *schedule = run->schedule;
    place_nodes(run);
    for (uint32_t piece = 0; piece < collective_pieces(schedule); piece++) {
        run->arrivals[cell_of(schedule, piece, 0)] = piece;
        run->counts[piece] = 1;
        bit_set(run->has, cell_of(schedule, piece, piece_owner(schedule, piece)));
    }
    for (uint32_t part = 0; part < schedule->parts; part++)
        plan_stages(run, part, &plans[part]);
    struct progress progress = progress_begin("building the collective", UNKNOWN_WORK);
    /* All parts change stage together, so that they keep to different axes. A ring repeats its
     * stage until that brings nothing new. */
    const bool repeats = run->rival == RING || run->rival == BUCKET;
    for (unsigned stage = 0; stage < plans->count;) {
        for (uint32_t part = 0; part < schedule->parts; part++)
            send_all(run, layout, part, plans[part].stages[stage]);
        if (!repeats || layout->round.count == 0) {
            stage++;
            memset(run->sent, 0, collective_pieces(schedule) * sizeof *run->sent);
        }
        if (!error_free(layout->error) || !layout_round(layout))
            return;
        progress_update(&progress, 0);
    }
}

bool rival_spread(const struct fabric *fabric, enum rival rival, takt_error *error) {
    const struct collective *schedule = fabric->schedule;
    const size_t cells = collective_cells(schedule);
    struct plan *plans = allocate(schedule->parts, sizeof *plans, error);
    struct rival_run run = {rival,
                            schedule,
                            .node_at = allocate(fabric->nodes, sizeof(takt_node), error),
                            .arrivals = allocate_huge(cells * sizeof(uint32_t), error),
                            .counts =
                                allocate(collective_pieces(schedule), sizeof(uint32_t), error),
                            .ready = allocate(fabric->nodes, sizeof(uint32_t), error),
                            .sent = allocate(collective_pieces(schedule), sizeof(uint32_t), error),
                            .has = allocate_huge(ceil_div(cells, 64) * sizeof(uint64_t), error)};
    struct layout layout;
    if (layout_open(&layout, fabric, error) && plans)
        take_rounds(&run, &layout, plans);
    void *const arrays[] = {plans,     run.node_at, run.arrivals, run.counts,
                            run.ready, run.sent,    run.has};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
    return layout_close(&layout);
}
