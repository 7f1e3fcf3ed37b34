/* All-to-all on any Cayley graph. A fixed number of offsets is in flight, and each may take any
 * port that starts a shortest word for the rest of it. Every cycle is a maximum matching, so
 * offsets avoid busy ports where they can, which balances the loads. Port prices keep offsets that
 * have a choice off the scarce ports. */
#include "core/memory.h"
#include "core/progress.h"
#include "core/random.h"
#include "core/sharing.h"
#include "core/sort.h"
#include "network/bfs.h"
#include "network/growth.h"
#include "schedule/alltoall/planner.h"
#include "schedule/alltoall/prices.h"

#include <math.h>

enum {
    SPARE_PERCENT = 4, /* more waves are tried until the cycles are this close to the bound */
    MOST_WAVES_PER_PORT = 64,
    ORDERS_TIMES_NODES = 4096,
    FRUITLESS_WIDENING = 4, /* it gives up at so many times the best window so far */
    SORTED_PER_PORT = 16    /* the last offsets go longest first, so that all ports end together */
};

struct setting {
    uint32_t window;  /* offsets under way */
    double tolerance; /* what a hop may add to the cost of its offset's cheapest word */
};

struct cayley {
    struct alltoall base;
    uint32_t *distances;
    takt_node *order; /* the offsets, as they start */
    takt_node started, longest;
    struct prices prices;
    struct setting setting;
    takt_node *rests; /* by entry and port: what is left of its offset after that hop */
    takt_node *generators;
    uint64_t *loads;  /* so far */
    takt_port *ports; /* in the order in which they choose */
};

/* Leaves the offsets in `order`, nearest first. Returns how many there are. */
static takt_node search_breadth_first(struct cayley *state, takt_error *error) {
    struct bfs bfs;
    if (bfs_init(&bfs, state->base.network, state->base.network->dead, BFS_DISTANCES, error))
        bfs_run(&bfs, 0);
    state->longest = bfs.radius;
    state->order = bfs.order;
    state->distances = bfs.distances;
    free(bfs.seen);
    return (takt_node)bfs.count;
}

/* Neighbouring numbers have similar words, so they are shuffled, and the sort keeps that order
 * among offsets of one length. */
static bool order_offsets(struct cayley *state, uint64_t seed, takt_error *error) {
    const takt_network *network = state->base.network;
    const takt_node offsets = network->nodes - 1;
    const struct bijection shuffle = bijection_for(offsets, random_key(seed, STREAM_PLANNER));
    number_nodes(0, offsets, state->order);
    bijection_map(&shuffle, state->order, offsets, state->order);
    for (takt_node i = 0; i < offsets; i++)
        state->order[i]++;

    const takt_node count = MIN(offsets, SORTED_PER_PORT * (takt_node)network->ports);
    takt_node *last = state->order + offsets - count;
    uint64_t *keys = allocate(count, sizeof *keys, error);
    if (!keys)
        return false;
    for (takt_node i = 0; i < count; i++)
        keys[i] =
            (uint64_t)(state->longest - state->distances[last[i]]) << 32 | (offsets - count + i);
    sort_words(keys, count);
    for (takt_node i = 0; i < count; i++)
        last[i] = (takt_node)bijection_at(&shuffle, (takt_node)keys[i]) + 1;
    free(keys);
    return true;
}

static bool leads_on(const struct cayley *state, takt_node rest, takt_port port, takt_node then) {
    const struct prices *prices = &state->prices;
    return state->distances[then] < state->distances[rest] &&
           !network_port_failed(state->base.network, port) &&
           (state->base.single_port || prices->by_port[port] + prices->cheapest[then] <=
                                           prices->cheapest[rest] + state->setting.tolerance);
}

static void set_rest(struct cayley *state, uint32_t entry, takt_node rest) {
    const takt_network *network = state->base.network;
    const size_t ports = network->ports;
    takt_node *rests = state->rests + (size_t)entry * network->ports;
    for (size_t port = 0; port < ports; port++)
        rests[port] = rest;
    network_offset(network, state->generators, rests, network->ports, rests);
    for (takt_port port = 0; port < network->ports; port++)
        matching_set_want(&state->base.matching, entry, port,
                          leads_on(state, rest, port, rests[port]));
}

/* One pass of a bubble sort keeps up with loads that change by one per cycle. */
static void put_idler_ports_first(struct cayley *state) {
    const uint64_t *loads = state->loads;
    for (takt_port i = state->base.network->ports - 1; i > 0; i--)
        if (loads[state->ports[i]] < loads[state->ports[i - 1]]) {
            const takt_port idler = state->ports[i];
            state->ports[i] = state->ports[i - 1];
            state->ports[i - 1] = idler;
        }
}

static size_t next(struct alltoall *alltoall) {
    struct cayley *state = (struct cayley *)alltoall;
    const takt_network *network = alltoall->network;
    struct matching *matching = &alltoall->matching;
    while (matching->offset_count < state->setting.window && state->started < network->nodes - 1) {
        const takt_node offset = state->order[state->started++];
        set_rest(state, matching_add(matching, offset, state->distances[offset]), offset);
    }
    put_idler_ports_first(state);
    matching_match_most(matching, state->ports, network->ports, matching->present);
    const size_t count = matching_hop(matching, alltoall->hop_entries);
    for (size_t i = 0; i < count; i++) {
        const takt_port port = matching->hops[i].port;
        const uint32_t entry = alltoall->hop_entries[i];
        set_rest(state, entry, state->rests[(size_t)entry * network->ports + port]);
        state->loads[port]++;
    }
    return count;
}

static void rewind_offsets(struct alltoall *alltoall) {
    struct cayley *state = (struct cayley *)alltoall;
    state->started = 0;
    for (takt_port port = 0; port < alltoall->network->ports; port++) {
        state->ports[port] = port;
        state->loads[port] = 0;
    }
}

static bool apply(struct cayley *state, struct setting setting, takt_error *error) {
    const takt_port ports = state->base.network->ports;
    state->setting = setting;
    free(state->rests);
    state->rests = allocate(setting.window, ports * sizeof *state->rests, error);
    rewind_offsets(&state->base);
    return state->rests && matching_open(&state->base.matching, ports, setting.window, error);
}

/* The words are known only once the schedule has been run through. */
static bool trial_pass(struct cayley *state, struct setting setting, takt_error *error) {
    struct alltoall *alltoall = &state->base;
    if (!apply(state, setting, error))
        return false;
    uint64_t cycles = 0;
    struct progress progress =
        progress_begin("rehearsing the all-to-all", alltoall->network->nodes);
    while (next(alltoall) > 0)
        if (++cycles % 1024 == 0)
            progress_update(&progress, state->started);
    for (takt_port port = 0; port < alltoall->network->ports; port++)
        alltoall->port_loads[port] = state->loads[port];
    if (!alltoall_set_bound(alltoall, state->longest, error))
        return false;
    /* The factor keeps floating-point error from rounding a whole number up. */
    if (!alltoall->single_port)
        alltoall->size.lower_bound =
            MAX(state->longest, (uint32_t)ceil(state->prices.bound * (1 - 1e-9)));
    alltoall->size.cycles = (uint32_t)cycles;
    alltoall->size.waves = alltoall->matching.waves;
    return alltoall_check_length(alltoall, cycles, error);
}

/* A twisted torus is as even as a plain one, and so gets closer at little cost. */
static bool is_near_bound(const struct alltoall *alltoall) {
    const uint64_t spare_percent =
        network_axes_are_independent(alltoall->network) ? SPARE_PERCENT : 2;
    return alltoall->size.cycles * UINT64_C(100) <=
           alltoall->size.lower_bound * (100 + spare_percent);
}

/* Waves cost memory and time, so the window widens only when no tolerance is good enough. */
static bool choose_setting(struct cayley *state, takt_error *error) {
    static const double tolerances[] = {0.25, 0.03, 1}; /* in mean prices */
    const struct alltoall_size *size = &state->base.size;
    const takt_network *network = state->base.network;
    const uint32_t most = MIN(network->nodes - 1, MOST_WAVES_PER_PORT * (uint32_t)network->ports);
    struct setting best = {0};
    uint32_t fewest = UINT32_MAX;
    size_t tolerance_count = COUNT_OF(tolerances);
    for (uint32_t window = state->base.single_port ? 1 : 2U * network->ports;;
         window += window / 2) {
        uint32_t previous = 0;
        bool tolerance_matters = false;
        for (size_t i = 0; i < tolerance_count; i++) {
            if (!trial_pass(state, (struct setting){window, tolerances[i] / network->ports}, error))
                return false;
            if (is_near_bound(&state->base))
                return true;
            best = size->cycles < fewest ? state->setting : best;
            fewest = MIN(fewest, size->cycles);
            tolerance_matters |= i > 0 && size->cycles != previous;
            previous = size->cycles;
        }
        tolerance_count = tolerance_matters ? tolerance_count : 1;
        if (window >= most || window > FRUITLESS_WIDENING * best.window)
            return trial_pass(state, best, error);
    }
}

/* In a small twisted torus the last few cycles decide, so other orders of the offsets are tried. */
static bool choose_order(struct cayley *state, takt_error *error) {
    const takt_network *network = state->base.network;
    const uint64_t orders =
        network_axes_are_independent(network) ? 1 : 1 + ORDERS_TIMES_NODES / MAX(network->nodes, 1);
    uint64_t best = 0;
    uint32_t fewest = UINT32_MAX;
    for (uint64_t seed = 0; seed < orders; seed++) {
        if (!order_offsets(state, seed, error) || !choose_setting(state, error))
            return false;
        if (orders == 1 || is_near_bound(&state->base))
            return true;
        best = state->base.size.cycles < fewest ? seed : best;
        fewest = MIN(fewest, state->base.size.cycles);
    }
    return order_offsets(state, best, error) && choose_setting(state, error);
}

/* Where hops commute, the first window is nearly always wide enough. */
static bool estimate(struct alltoall *alltoall, double mean_hops, takt_error *error) {
    const takt_network *network = alltoall->network;
    const takt_port ports = network_working_ports(network);
    for (takt_port port = 0; port < network->ports; port++)
        if (!network_port_failed(network, port))
            alltoall->port_loads[port] = (uint64_t)(mean_hops * network->nodes / ports);
    alltoall->size.waves =
        alltoall->single_port ? 1 : (network->axis_count > 0 ? 2U : 4U) * network->ports;
    alltoall->size.estimated = true;
    return alltoall_set_bound(alltoall, 0, error);
}

static bool plan(struct cayley *state, takt_error *error) {
    struct alltoall *alltoall = &state->base;
    const takt_network *network = alltoall->network;
    const takt_node reached = search_breadth_first(state, error);
    if (!error_free(error))
        return false;
    if (reached < network->nodes)
        return refuse(error,
                      "network '%s' is not connected, so an all-to-all cannot reach every node; "
                      "add ports that join its parts",
                      network->name);
    uint64_t hops = 0;
    for (takt_node node = 0; node < network->nodes; node++)
        hops += state->distances[node];
    const uint64_t at_least = alltoall->single_port ? hops : ceil_div(hops, network->ports);
    return alltoall_check_length(alltoall, at_least, error) &&
           (alltoall->single_port ||
            prices_find(&state->prices, network, state->order, state->distances, error)) &&
           choose_order(state, error);
}

/* One rank of a host plans, and the others take its tables and its setting. */
static bool share_plan(struct cayley *state, takt_error *error) {
    struct alltoall *alltoall = &state->base;
    const takt_network *network = alltoall->network;
    if (sharing_begin(error))
        plan(state, error);
    sharing_copy(&state->setting, sizeof state->setting, error);
    sharing_copy(&alltoall->size, sizeof alltoall->size, error);
    alltoall->size.port_loads = alltoall->port_loads;
    sharing_copy(alltoall->port_loads, network->ports * sizeof *alltoall->port_loads, error);
    sharing_pass(&state->distances, network->nodes, error);
    sharing_pass(&state->order, network->nodes, error);
    if (!alltoall->single_port) {
        sharing_pass(&state->prices.by_port, network->ports, error);
        sharing_pass(&state->prices.cheapest, network->nodes, error);
    }
    return sharing_end(error) && apply(state, state->setting, error);
}

static bool measure(struct alltoall *alltoall, takt_error *error) {
    struct cayley *state = (struct cayley *)alltoall;
    const takt_network *network = alltoall->network;
    /* A few rehearsals, in each of which a hop looks at every port. */
    const double nanoseconds =
        (100.0 + 20 * network->ports) * network->nodes * bits_for(network->nodes);
    alltoall->words_per_step = 600 + 150 * network->ports;
    if (dry_run_postpones(nanoseconds, alltoall_footprint(network, alltoall->single_port)))
        return estimate(alltoall, network_rough_distances(network, 0, error).mean, error);
    state->generators = allocate(network->ports, sizeof *state->generators, error);
    state->ports = allocate(network->ports, sizeof *state->ports, error);
    state->loads = allocate(network->ports, sizeof *state->loads, error);
    for (takt_port port = 0; state->generators && port < network->ports; port++)
        state->generators[port] = takt_neighbour(network, 0, port);
    return share_plan(state, error);
}

static void release(struct alltoall *alltoall) {
    struct cayley *state = (struct cayley *)alltoall;
    prices_free(&state->prices);
    sharing_free(state->distances);
    sharing_free(state->order);
    free(state->rests);
    free(state->generators);
    free(state->ports);
    free(state->loads);
}

const struct planner cayley_planner = {
    .state_bytes = sizeof(struct cayley),
    .measure = measure,
    .rewind = rewind_offsets,
    .next = next,
    .release = release,
};
