/* Any Cayley graph. A fixed number of routes is under way, and each may take any port that starts a
 * shortest word for the rest of it. Every cycle is a maximum matching, so routes go round a busy
 * port where they can, and the words even out the loads by themselves. Where some ports are
 * scarce, prices keep routes off them that have another way. */
#include "core/memory.h"
#include "core/random.h"
#include "core/sort.h"
#include "plan/timetable/planner.h"
#include "plan/timetable/prices.h"

#include <math.h>

#define UNREACHED UINT32_MAX

enum {
    SPARE_PERCENT = 4, /* more lanes are tried until the cycles are this close to the bound */
    MOST_LANES_PER_PORT = 64,
    FRUITLESS_WIDENING = 4, /* it gives up at so many times the best window so far */
    SORTED_PER_PORT = 16    /* the last routes go longest first, so that all ports end together */
};

struct setting {
    uint32_t window; /* routes under way */
    double leeway;   /* what a hop may add to the cost of its route's cheapest word */
};

struct cayley {
    struct timetable base;
    uint32_t *distances;
    node_id *order; /* the routes, as they start */
    node_id started, longest;
    struct prices prices;
    struct setting setting;
    node_id *rests; /* per place: what is left of its route */
    node_id *generators, *scratch;
    uint64_t *loads; /* so far */
    port_id *ports;  /* in the order in which they choose */
};

/* Leaves the routes in `order`, nearest first. Returns how many there are. */
static node_id search_breadth_first(struct cayley *state) {
    const struct network *network = state->base.network;
    for (node_id node = 1; node < network->nodes; node++)
        state->distances[node] = UNREACHED;
    node_id found = 1;
    for (node_id first = 0, count = 0; first < found; first += count) {
        /* A batch stays within one distance, so that the queue stays sorted. */
        const uint32_t distance = state->distances[state->order[first]];
        for (count = 1; count < BATCH && first + count < found &&
                        state->distances[state->order[first + count]] == distance;)
            count++;
        for (port_id port = 0; port < network->ports; port++) {
            node_id next[BATCH];
            if (network_port_failed(network, port))
                continue;
            network_step(network, port, state->order + first, count, next);
            for (node_id i = 0; i < count; i++)
                if (state->distances[next[i]] == UNREACHED) {
                    state->distances[next[i]] = distance + 1;
                    state->order[found++] = next[i];
                }
        }
        state->longest = distance;
    }
    return found;
}

/* Neighbouring numbers have similar words, so they are shuffled, and the sort keeps that order
 * among routes of one length. */
static bool order_routes(struct cayley *state, struct error *error) {
    const struct network *network = state->base.network;
    const node_id routes = network->nodes - 1;
    const struct bijection shuffle = bijection_for(routes, random_key(0, STREAM_PLANNER));
    number_nodes(0, routes, state->order);
    bijection_map(&shuffle, state->order, routes, state->order);
    for (node_id i = 0; i < routes; i++)
        state->order[i]++;

    const node_id count = MIN(routes, SORTED_PER_PORT * (node_id)network->ports);
    node_id *last = state->order + routes - count;
    uint64_t *keys = allocate(count, sizeof *keys, error);
    if (!keys)
        return false;
    for (node_id i = 0; i < count; i++)
        keys[i] =
            (uint64_t)(state->longest - state->distances[last[i]]) << 32 | (routes - count + i);
    sort_words(keys, count);
    for (node_id i = 0; i < count; i++)
        last[i] = (node_id)bijection_at(&shuffle, (node_id)keys[i]) + 1;
    free(keys);
    return true;
}

static bool leads_on(const struct cayley *state, node_id rest, port_id port, node_id then) {
    const struct prices *prices = &state->prices;
    return state->distances[then] < state->distances[rest] &&
           !network_port_failed(state->base.network, port) &&
           (state->base.single_port || prices->by_port[port] + prices->cheapest[then] <=
                                           prices->cheapest[rest] + state->setting.leeway);
}

static void set_rest(struct cayley *state, uint32_t place, node_id rest) {
    const struct network *network = state->base.network;
    state->rests[place] = rest;
    for (port_id port = 0; port < network->ports; port++)
        state->scratch[port] = rest;
    network_route(network, state->generators, state->scratch, network->ports, state->scratch);
    for (port_id port = 0; port < network->ports; port++)
        board_set_want(&state->base.board, place, port,
                       leads_on(state, rest, port, state->scratch[port]));
}

/* One pass of a bubble sort keeps up with loads that change by one per cycle. */
static void put_idler_ports_first(struct cayley *state) {
    const uint64_t *loads = state->loads;
    for (port_id i = state->base.network->ports - 1; i > 0; i--)
        if (loads[state->ports[i]] < loads[state->ports[i - 1]]) {
            const port_id idler = state->ports[i];
            state->ports[i] = state->ports[i - 1];
            state->ports[i - 1] = idler;
        }
}

static size_t next(struct timetable *timetable) {
    struct cayley *state = (struct cayley *)timetable;
    const struct network *network = timetable->network;
    struct board *board = &timetable->board;
    while (board->route_count < state->setting.window && state->started < network->nodes - 1) {
        const node_id route = state->order[state->started++];
        set_rest(state, board_add(board, route, state->distances[route]), route);
    }
    put_idler_ports_first(state);
    board_match_most(board, state->ports, network->ports, board->present);
    const size_t count = board_hop(board, timetable->hop_places);
    for (size_t i = 0; i < count; i++) {
        const port_id port = board->hops[i].port;
        const uint32_t place = timetable->hop_places[i];
        set_rest(state, place,
                 network_route_between(network, state->generators[port], state->rests[place]));
        state->loads[port]++;
    }
    return count;
}

static void rewind_routes(struct timetable *timetable) {
    struct cayley *state = (struct cayley *)timetable;
    state->started = 0;
    for (port_id port = 0; port < timetable->network->ports; port++) {
        state->ports[port] = port;
        state->loads[port] = 0;
    }
}

/* The words are known only once the timetable has been run through. */
static bool rehearse(struct cayley *state, struct setting setting, struct error *error) {
    struct timetable *timetable = &state->base;
    const uint32_t window = setting.window;
    state->setting = setting;
    free(state->rests);
    state->rests = allocate(window, sizeof *state->rests, error);
    if (!state->rests || !board_open(&timetable->board, timetable->network->ports, window, error))
        return false;
    rewind_routes(timetable);
    uint64_t cycles = 0;
    while (next(timetable) > 0)
        cycles++;
    for (port_id port = 0; port < timetable->network->ports; port++)
        timetable->port_loads[port] = state->loads[port];
    if (!timetable_set_bound(timetable, state->longest, error))
        return false;
    /* Rounding must not lift a whole number. */
    if (!timetable->single_port)
        timetable->size.lower_bound =
            MAX(state->longest, (uint32_t)ceil(state->prices.bound * (1 - 1e-9)));
    timetable->size.cycles = (uint32_t)cycles;
    timetable->size.lanes = timetable->board.lanes;
    return timetable_check_length(timetable, cycles, error);
}

/* Lanes cost memory and time, so the window widens only when no leeway is good enough. */
static bool choose_setting(struct cayley *state, struct error *error) {
    static const double leeways[] = {0.25, 0.03, 1}; /* in mean prices */
    const struct timetable_size *size = &state->base.size;
    const struct network *network = state->base.network;
    const uint32_t most = MIN(network->nodes - 1, MOST_LANES_PER_PORT * (uint32_t)network->ports);
    struct setting best = {0};
    uint32_t fewest = UINT32_MAX;
    size_t leeway_count = COUNT_OF(leeways);
    for (uint32_t window = state->base.single_port ? 1 : 2U * network->ports;;
         window += window / 2) {
        uint32_t previous = 0;
        bool leeway_matters = false;
        for (size_t i = 0; i < leeway_count; i++) {
            if (!rehearse(state, (struct setting){window, leeways[i] / network->ports}, error))
                return false;
            if (size->cycles * UINT64_C(100) <= size->lower_bound * (UINT64_C(100) + SPARE_PERCENT))
                return true;
            best = size->cycles < fewest ? state->setting : best;
            fewest = MIN(fewest, size->cycles);
            leeway_matters |= i > 0 && size->cycles != previous;
            previous = size->cycles;
        }
        leeway_count = leeway_matters ? leeway_count : 1;
        if (window >= most || window > FRUITLESS_WIDENING * best.window)
            return rehearse(state, best, error);
    }
}

static bool measure(struct timetable *timetable, struct error *error) {
    struct cayley *state = (struct cayley *)timetable;
    const struct network *network = timetable->network;
    state->distances = allocate(network->nodes, sizeof *state->distances, error);
    state->order = allocate(network->nodes, sizeof *state->order, error);
    state->generators = allocate(network->ports, sizeof *state->generators, error);
    state->scratch = allocate(network->ports, sizeof *state->scratch, error);
    state->ports = allocate(network->ports, sizeof *state->ports, error);
    state->loads = allocate(network->ports, sizeof *state->loads, error);
    if (!error_free(error))
        return false;
    if (search_breadth_first(state) < network->nodes)
        return refuse(error,
                      "network '%s' is not connected, so an all-to-all cannot reach every node; "
                      "add ports that join its parts",
                      network->name);
    uint64_t hops = 0;
    for (node_id node = 0; node < network->nodes; node++)
        hops += state->distances[node];
    const uint64_t at_least = timetable->single_port ? hops : ceil_div(hops, network->ports);
    for (port_id port = 0; port < network->ports; port++)
        state->generators[port] = network_neighbour(network, 0, port);
    return timetable_check_length(timetable, at_least, error) &&
           (timetable->single_port ||
            prices_find(&state->prices, network, state->order, state->distances, error)) &&
           order_routes(state, error) && choose_setting(state, error);
}

static void release(struct timetable *timetable) {
    struct cayley *state = (struct cayley *)timetable;
    prices_free(&state->prices);
    free(state->distances);
    free(state->order);
    free(state->rests);
    free(state->generators);
    free(state->scratch);
    free(state->ports);
    free(state->loads);
}

const struct planner cayley_planner = {
    .state_bytes = sizeof(struct cayley),
    .measure = measure,
    .rewind = rewind_routes,
    .next = next,
    .release = release,
};
