#include "plan/timetable/board.h"

#include "core/memory.h"

#include <string.h>

enum { NAMED_SETS = 5 };

static size_t set_words(const struct board *board) {
    return (size_t)board->words * (NAMED_SETS + board->ports + 1U);
}

bool board_open(struct board *board, port_id ports, uint32_t places, struct error *error) {
    board_close(board);
    *board = (struct board){.ports = ports, .words = (uint32_t)ceil_div(places, 64)};
    board->routes = allocate(board_places(board), sizeof *board->routes, error);
    board->free_lanes = allocate(board_places(board), sizeof *board->free_lanes, error);
    board->present = allocate(set_words(board), sizeof *board->present, error);
    board->place_at = allocate(ports, sizeof *board->place_at, error);
    board->reached = allocate(ports, sizeof *board->reached, error);
    board->reached_from = allocate(ports, sizeof *board->reached_from, error);
    board->hops = allocate(ports, sizeof *board->hops, error);
    if (!error_free(error))
        return false;
    board->started = board->present + board->words;
    board->open = board->started + board->words;
    board->chosen = board->open + board->words;
    board->seen = board->chosen + board->words;
    board->wants = board->seen + board->words;
    board_clear(board);
    return true;
}

void board_close(struct board *board) {
    free(board->routes);
    free(board->free_lanes);
    free(board->present);
    free(board->place_at);
    free(board->reached);
    free(board->reached_from);
    free(board->hops);
}

void board_clear(struct board *board) {
    memset(board->present, 0, set_words(board) * sizeof *board->present);
    for (port_id port = 0; port < board->ports; port++)
        board->place_at[port] = NO_PLACE;
    board->route_count = board->free_lane_count = board->lanes = 0;
}

static inline uint32_t lowest_place(uint32_t word, uint64_t bits) {
    return word * 64 + (uint32_t)__builtin_ctzll(bits);
}

uint32_t board_add(struct board *board, node_id route, uint32_t length) {
    if (board->route_count == board_places(board))
        return NO_PLACE;
    uint32_t word = 0;
    while (board->present[word] == UINT64_MAX)
        word++;
    uint32_t place = lowest_place(word, ~board->present[word]);
    board->routes[place] = (struct board_route){.route = route, .left = length, .port = NO_PORT};
    board->route_count++;
    bit_set(board->present, place);
    bit_set(board->open, place);
    return place;
}

static inline uint32_t find_open(const struct board *board, port_id port,
                                 const uint64_t *eligible) {
    const uint64_t *wants = board->wants + (size_t)port * board->words;
    uint64_t best = UINT64_MAX;
    for (uint32_t word = 0; word < board->words; word++)
        for (uint64_t bits = wants[word] & board->open[word] & eligible[word]; bits; bits &= bits - 1) {
            const uint32_t place = lowest_place(word, bits);
            best = MIN(best, (uint64_t)board->routes[place].left << 32 | place);
        }
    return (uint32_t)best;
}

static inline void pair(struct board *board, port_id port, uint32_t place) {
    board->place_at[port] = place;
    board->routes[place].port = port;
}

static inline void close_place(struct board *board, uint32_t place) {
    place_put(board->open, place, false);
    if (UNLIKELY(board->routes[place].port != NO_PORT))
        board->place_at[board->routes[place].port] = NO_PLACE;
}

void board_match_directly(struct board *board, const port_id *ports, size_t count,
                          const uint64_t *eligible) {
    for (size_t i = 0; i < count; i++) {
        if (board_serves(board, ports[i]))
            continue;
        uint32_t place = find_open(board, ports[i], eligible);
        if (place != NO_PLACE) {
            close_place(board, place);
            pair(board, ports[i], place);
        }
    }
}

/* `port` takes an open route and hands its own to the port that it was reached from, and so on. */
static inline bool augment(struct board *board, port_id port, const uint64_t *eligible) {
    uint32_t place = find_open(board, port, eligible);
    if (place == NO_PLACE)
        return false;
    close_place(board, place);
    for (; place != NO_PLACE; port = board->reached_from[port]) {
        uint32_t handed_on = board->place_at[port];
        pair(board, port, place);
        place = handed_on;
    }
    return true;
}

bool board_match(struct board *board, port_id port, const uint64_t *eligible) {
    if (augment(board, port, eligible))
        return true;
    const uint32_t words = board->words;
    for (uint32_t word = 0; word < words; word++)
        board->seen[word] = board->open[word];
    uint32_t count = 0;
    board->reached[count++] = port;
    for (uint32_t i = 0; i < count; i++) {
        const port_id from = board->reached[i];
        for (uint32_t word = 0; word < words; word++) {
            uint64_t bits = board->wants[(size_t)from * words + word] & ~board->seen[word];
            board->seen[word] |= bits;
            for (; bits; bits &= bits - 1) {
                port_id holder = board->routes[lowest_place(word, bits)].port;
                board->reached_from[holder] = from;
                if (augment(board, holder, eligible))
                    return true;
                board->reached[count++] = holder;
            }
        }
    }
    board->reached_count = count;
    return false;
}

bool board_match_again(struct board *board) {
    for (uint32_t i = 0; i < board->reached_count; i++)
        if (augment(board, board->reached[i], board->present))
            return true;
    return false;
}

void board_match_most(struct board *board, const port_id *ports, size_t count,
                      const uint64_t *eligible) {
    board_match_directly(board, ports, count, eligible);
    for (size_t i = 0; i < count; i++)
        if (!board_serves(board, ports[i]))
            board_match(board, ports[i], eligible);
}

static void retire(struct board *board, uint32_t place) {
    board->free_lanes[board->free_lane_count++] = board->routes[place].lane;
    place_put(board->present, place, false);
    place_put(board->started, place, false);
    board->route_count--;
}

size_t board_hop(struct board *board, uint32_t *places) {
    size_t count = 0;
    for (port_id port = 0; port < board->ports; port++) {
        const uint32_t place = board->place_at[port];
        if (place == NO_PLACE)
            continue;
        struct board_route *route = &board->routes[place];
        if (route->done == 0) {
            route->lane = board->free_lane_count ? board->free_lanes[--board->free_lane_count]
                                                 : board->lanes++;
            bit_set(board->started, place);
        }
        board->hops[count] =
            (struct lane_hop){route->route, route->lane, route->done++, --route->left, port};
        places[count++] = place;
        route->port = NO_PORT;
        board->place_at[port] = NO_PLACE;
    }
    /* Only now, so that no lane serves two routes in one cycle. */
    for (size_t i = 0; i < count; i++)
        if (board->hops[i].left == 0)
            retire(board, places[i]);
    for (uint32_t word = 0; word < board->words; word++)
        board->open[word] = board->present[word];
    return count;
}
