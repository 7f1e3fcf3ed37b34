/* An edge colouring of the graph of routes and ports, one colour per cycle. A port or a route is
 * *critical* when it has as many hops left as there are cycles. By Konig's theorem some matching
 * serves all of those at once, so the timetable ends exactly at its bound. Routes come onto the
 * board only when a critical port cannot be served without them, which keeps the lanes few. */
#include "core/memory.h"
#include "plan/timetable/digit_words.h"
#include "plan/timetable/planner.h"

struct all_port {
    struct timetable base;
    struct digit_words words;
    uint32_t longest, cycles_left;
    bool board_full;
    uint32_t *hops_left; /* per place and digit */
    uint8_t *port_digits;
    uint32_t *loads_left;
    port_id *ports; /* the critical ones first */
    port_id critical;
    uint32_t most_slack_load; /* no other port has more left */
    port_id *slack_ports;     /* those that some route wants in this cycle */
};

static bool admit(struct all_port *state) {
    struct board *board = &state->base.board;
    const unsigned digits = state->base.network->digit_count;
    struct digit_word word;
    digit_words_next(&state->words, &word);
    const uint32_t place = board_add(board, word.route, word.length);
    state->board_full = place == NO_PLACE;
    if (state->board_full)
        return false;
    for (unsigned d = 0; d < digits; d++) {
        state->hops_left[(size_t)place * digits + d] = word.hops[d];
        board_set_want(board, place, word.ports[d], true);
    }
    return true;
}

/* A port that is critical stays so. */
static void find_critical_ports(struct all_port *state) {
    if (state->most_slack_load < state->cycles_left)
        return;
    state->most_slack_load = 0;
    for (port_id i = state->critical; i < state->base.network->ports; i++) {
        const port_id port = state->ports[i];
        if (state->loads_left[port] == state->cycles_left) {
            state->ports[i] = state->ports[state->critical];
            state->ports[state->critical++] = port;
        } else {
            state->most_slack_load = MAX(state->most_slack_load, state->loads_left[port]);
        }
    }
}

/* Routes on ports that can wait may be opened, for critical ports to take over. */
static void set_open_on_slack_ports(struct all_port *state, bool open) {
    struct board *board = &state->base.board;
    for (port_id i = state->critical; i < board->ports; i++)
        if (board_serves(board, state->ports[i]))
            bit_put(board->open, board->place_at[state->ports[i]], open);
}

/* Only the last cycles have critical routes, and then few routes are still to come. */
static bool serve_critical_routes(struct all_port *state) {
    struct board *board = &state->base.board;
    while (state->words.left > 0)
        if (!admit(state))
            return false;
    for (uint32_t place = 0; place < board_places(board); place++)
        bit_put(board->chosen, place,
                bit_test(board->present, place) && board->routes[place].left == state->cycles_left);
    board_match_most(board, state->ports, board->ports, board->chosen);
    set_open_on_slack_ports(state, true);
    return true;
}

static bool serve_critical_ports(struct all_port *state, const uint64_t *preferred) {
    struct board *board = &state->base.board;
    board_match_directly(board, state->ports, state->critical, preferred);
    for (port_id i = 0; i < state->critical; i++) {
        if (board_serves(board, state->ports[i]) || board_match(board, state->ports[i], preferred))
            continue;
        while (!board_match_again(board))
            if (!admit(state))
                return false;
    }
    return true;
}

static size_t hop(struct all_port *state) {
    struct board *board = &state->base.board;
    const unsigned digits = state->base.network->digit_count;
    const size_t count = board_hop(board, state->base.hop_places);
    for (size_t i = 0; i < count; i++) {
        const port_id port = board->hops[i].port;
        const uint32_t place = state->base.hop_places[i];
        uint32_t *left = &state->hops_left[(size_t)place * digits + state->port_digits[port]];
        board_set_want(board, place, port, --*left != 0);
        state->loads_left[port]--;
    }
    state->cycles_left--;
    return count;
}

static size_t next(struct timetable *timetable) {
    struct all_port *state = (struct all_port *)timetable;
    struct board *board = &timetable->board;
    if (state->cycles_left == 0)
        return 0;
    find_critical_ports(state);
    const bool ending = state->cycles_left <= state->longest;
    if ((ending && !serve_critical_routes(state)) || !serve_critical_ports(state, board->started))
        return 0;
    if (ending)
        set_open_on_slack_ports(state, false);
    if (state->critical < board->ports) {
        const size_t count = board_list_wanted(board, state->slack_ports);
        board_match_most(board, state->slack_ports, count, board->started);
        board_match_directly(board, state->slack_ports, count, board->present);
    }
    return hop(state);
}

static void rewind_words(struct timetable *timetable) {
    struct all_port *state = (struct all_port *)timetable;
    digit_words_start(&state->words, timetable->network);
    state->most_slack_load = state->cycles_left = timetable->size.cycles;
    state->board_full = false;
    state->critical = 0;
    for (port_id port = 0; port < timetable->network->ports; port++) {
        state->ports[port] = port;
        state->loads_left[port] = (uint32_t)timetable->port_loads[port];
    }
}

static bool measure(struct timetable *timetable, struct error *error) {
    struct all_port *state = (struct all_port *)timetable;
    const struct network *network = timetable->network;
    state->port_digits = allocate(network->ports, sizeof *state->port_digits, error);
    state->loads_left = allocate(network->ports, sizeof *state->loads_left, error);
    state->ports = allocate(network->ports, sizeof *state->ports, error);
    state->slack_ports = allocate(network->ports, sizeof *state->slack_ports, error);
    if (!error_free(error))
        return false;
    for (unsigned d = 0; d < network->digit_count; d++)
        for (port_id i = 0; i < network->digits[d].ports; i++)
            state->port_digits[network->digits[d].first_port + i] = (uint8_t)d;
    state->longest = digit_words_measure(network, timetable->port_loads);
    return timetable_set_bound(timetable, state->longest, error);
}

/* A rehearsal counts the lanes, and shows that the board is big enough for every replay. */
static bool prepare(struct timetable *timetable, struct error *error) {
    struct all_port *state = (struct all_port *)timetable;
    const struct network *network = timetable->network;
    struct board *board = &timetable->board;
    uint32_t places = 2U * network->ports;
    do {
        if (!board_open(board, network->ports, places, error))
            return false;
        free(state->hops_left);
        state->hops_left =
            allocate(board_places(board), network->digit_count * sizeof *state->hops_left, error);
        if (!state->hops_left)
            return false;
        rewind_words(timetable);
        while (next(timetable) > 0)
            continue;
        places = 2 * board_places(board);
    } while (state->board_full);
    timetable->size.lanes = board->lanes;
    return true;
}

static void release(struct timetable *timetable) {
    struct all_port *state = (struct all_port *)timetable;
    free(state->hops_left);
    free(state->port_digits);
    free(state->loads_left);
    free(state->ports);
    free(state->slack_ports);
}

const struct planner digit_all_port_planner = {
    .state_bytes = sizeof(struct all_port),
    .measure = measure,
    .prepare = prepare,
    .rewind = rewind_words,
    .next = next,
    .release = release,
};
