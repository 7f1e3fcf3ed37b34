#include "plan/timetable/board.h"

#include "core/memory.h"

#include <string.h>

enum { NAMED_SETS = 5 };

static uint32_t port_words(const struct board *board) {
    return board->ports / 64U + 1;
}

static size_t set_words(const struct board *board) {
    return (size_t)board->words * (NAMED_SETS + board->ports + 1U) + 2 * (size_t)port_words(board);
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
    board->wanted_ports = board->seen + board->words;
    board->serving_ports = board->wanted_ports + port_words(board);
    board->wants = board->serving_ports + port_words(board);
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
    board->span = board->route_count = board->free_lane_count = board->lanes = 0;
}

static inline uint32_t lowest_member(uint32_t word, uint64_t bits) {
    return word * 64 + (uint32_t)__builtin_ctzll(bits);
}

uint32_t board_add(struct board *board, node_id route, uint32_t length) {
    if (board->route_count == board_places(board))
        return NO_PLACE;
    uint32_t word = 0;
    while (board->present[word] == UINT64_MAX)
        word++;
    uint32_t place = lowest_member(word, ~board->present[word]);
    board->routes[place] = (struct board_route){.route = route, .left = length, .port = NO_PORT};
    board->route_count++;
    board->span = MAX(board->span, word + 1);
    bit_set(board->present, place);
    bit_set(board->open, place);
    return place;
}

static bool is_wanted(const struct board *board, port_id port) {
    for (uint32_t word = 0; word < board->span; word++)
        if (board->wants[(size_t)port * board->words + word])
            return true;
    return false;
}

size_t board_list_wanted(struct board *board, port_id *ports) {
    size_t count = 0;
    for (uint32_t word = 0; word < port_words(board); word++)
        for (uint64_t bits = board->wanted_ports[word]; bits; bits &= bits - 1) {
            const port_id port = (port_id)lowest_member(word, bits);
            if (port == board->ports || !is_wanted(board, port))
                bit_put(board->wanted_ports, port, false);
            else if (!board_serves(board, port))
                ports[count++] = port;
        }
    return count;
}

/* The searches take `span` as an argument, to be built once more for the usual span of one word. */
ALWAYS_INLINE uint32_t find_open(const struct board *board, port_id port, const uint64_t *eligible,
                                 uint32_t span) {
    const uint64_t *wants = board->wants + (size_t)port * board->words;
    uint64_t best = UINT64_MAX;
    for (uint32_t word = 0; word < span; word++)
        for (uint64_t bits = wants[word] & board->open[word] & eligible[word]; bits;
             bits &= bits - 1) {
            const uint32_t place = lowest_member(word, bits);
            best = MIN(best, (uint64_t)board->routes[place].left << 32 | place);
        }
    return (uint32_t)best;
}

/* `port` takes an open route and hands its own to the port that it was reached from, and so on. */
ALWAYS_INLINE bool augment(struct board *board, port_id port, const uint64_t *eligible,
                           uint32_t span) {
    uint32_t place = find_open(board, port, eligible, span);
    if (place == NO_PLACE)
        return false;
    bit_put(board->open, place, false);
    if (UNLIKELY(board->routes[place].port != NO_PORT))
        board->place_at[board->routes[place].port] = NO_PLACE;
    for (;; port = board->reached_from[port]) {
        const uint32_t handed_on = board->place_at[port];
        board->place_at[port] = place;
        board->routes[place].port = port;
        if (handed_on == NO_PLACE)
            break;
        place = handed_on;
    }
    bit_set(board->serving_ports, port);
    return true;
}

ALWAYS_INLINE void match_directly(struct board *board, const port_id *ports, size_t count,
                                  const uint64_t *eligible, uint32_t span) {
    for (size_t i = 0; i < count; i++)
        if (!board_serves(board, ports[i]))
            augment(board, ports[i], eligible, span);
}

ALWAYS_INLINE bool match(struct board *board, port_id port, const uint64_t *eligible,
                         uint32_t span) {
    if (augment(board, port, eligible, span))
        return true;
    for (uint32_t word = 0; word < span; word++)
        board->seen[word] = board->open[word];
    uint32_t count = 0;
    board->reached[count++] = port;
    for (uint32_t i = 0; i < count; i++) {
        const port_id from = board->reached[i];
        for (uint32_t word = 0; word < span; word++) {
            uint64_t bits = board->wants[(size_t)from * board->words + word] & ~board->seen[word];
            board->seen[word] |= bits;
            for (; bits; bits &= bits - 1) {
                port_id holder = board->routes[lowest_member(word, bits)].port;
                board->reached_from[holder] = from;
                if (augment(board, holder, eligible, span))
                    return true;
                board->reached[count++] = holder;
            }
        }
    }
    board->reached_count = count;
    return false;
}

ALWAYS_INLINE bool match_again(struct board *board, uint32_t span) {
    for (uint32_t i = 0; i < board->reached_count; i++)
        if (augment(board, board->reached[i], board->present, span))
            return true;
    return false;
}

void board_match_directly(struct board *board, const port_id *ports, size_t count,
                          const uint64_t *eligible) {
    if (board->span == 1)
        match_directly(board, ports, count, eligible, 1);
    else
        match_directly(board, ports, count, eligible, board->span);
}

bool board_match(struct board *board, port_id port, const uint64_t *eligible) {
    return board->span == 1 ? match(board, port, eligible, 1)
                            : match(board, port, eligible, board->span);
}

bool board_match_again(struct board *board) {
    return board->span == 1 ? match_again(board, 1) : match_again(board, board->span);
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
    bit_put(board->present, place, false);
    bit_put(board->started, place, false);
    board->route_count--;
}

static struct lane_hop make_hop(struct board *board, port_id port) {
    const uint32_t place = board->place_at[port];
    struct board_route *route = &board->routes[place];
    if (route->done == 0) {
        route->lane =
            board->free_lane_count ? board->free_lanes[--board->free_lane_count] : board->lanes++;
        bit_set(board->started, place);
    }
    route->port = NO_PORT;
    board->place_at[port] = NO_PLACE;
    return (struct lane_hop){route->route, route->lane, route->done++, --route->left, port};
}

size_t board_hop(struct board *board, uint32_t *places) {
    size_t count = 0;
    for (uint32_t word = 0; word < port_words(board); word++) {
        for (uint64_t bits = board->serving_ports[word]; bits; bits &= bits - 1) {
            const port_id port = (port_id)lowest_member(word, bits);
            if (board_serves(board, port)) {
                places[count] = board->place_at[port];
                board->hops[count++] = make_hop(board, port);
            }
        }
        board->serving_ports[word] = 0;
    }
    /* Only now, so that no lane serves two routes in one cycle. */
    for (size_t i = 0; i < count; i++)
        if (board->hops[i].left == 0)
            retire(board, places[i]);
    for (uint32_t word = 0; word < board->span; word++)
        board->open[word] = board->present[word];
    while (board->span > 0 && board->present[board->span - 1] == 0)
        board->span--;
    return count;
}
