/* The routes under way and the ports that each could take next, with one cycle's matching between
 * the two. A route sits at the lowest free *place*, and sets of places are bit sets. */
#ifndef TAKT_PLAN_TIMETABLE_BOARD_H
#define TAKT_PLAN_TIMETABLE_BOARD_H

#include "plan/timetable.h"

#define NO_PLACE UINT32_MAX

struct board_route {
    node_id route;
    lane_id lane; /* from the first hop on, so that a waiting route costs none */
    uint32_t done, left;
    port_id port; /* in this cycle, or NO_PORT */
};

struct board {
    port_id ports;
    uint32_t words; /* in each set */
    uint32_t span;  /* the words that hold any route */
    struct board_route *routes;
    uint32_t route_count;

    uint64_t *present;
    uint64_t *started; /* has made a hop */
    uint64_t *open;    /* may still be given to a port in this cycle */
    uint64_t *chosen;  /* the caller's own */
    uint64_t *seen;    /* by the last search */
    uint64_t *wants;   /* one set per port, and a last one that nothing reads */

    /* Sets of ports, so that a cycle costs little for thousands that are idle. They may hold more
     * than their names say. */
    uint64_t *wanted_ports, *serving_ports;

    uint32_t *place_at;              /* per port: whom it serves in this cycle, or NO_PLACE */
    port_id *reached, *reached_from; /* the last search's ports, and the tree over them */
    uint32_t reached_count;

    lane_id *free_lanes;
    uint32_t free_lane_count, lanes;
    struct lane_hop *hops;
};

/* `board` starts zeroed. Opening it again resizes and clears it. */
bool board_open(struct board *board, port_id ports, uint32_t places, struct error *error);
void board_close(struct board *board);
void board_clear(struct board *board);

static inline uint32_t board_places(const struct board *board) {
    return board->words * 64;
}

/* Returns the route's place, or NO_PLACE if the board is full. */
uint32_t board_add(struct board *board, node_id route, uint32_t length);

static inline void bit_put(uint64_t *set, uint32_t index, bool member) {
    uint64_t *word = &set[index / 64];
    *word = (*word & ~(UINT64_C(1) << index % 64)) | (uint64_t)member << index % 64;
}

static inline void board_set_want(struct board *board, uint32_t place, port_id port, bool wanted) {
    bit_put(board->wants + (size_t)port * board->words, place, wanted);
    bit_set(board->wanted_ports, port);
}

/* Lists the idle ports that some route wants, and returns their number. */
size_t board_list_wanted(struct board *board, port_id *ports);

static inline bool board_serves(const struct board *board, port_id port) {
    return board->place_at[port] != NO_PLACE;
}

/* Gives each idle one of `ports` an open route out of `eligible` that wants it, if there is one.
 * The one with the fewest hops left goes first, so that a port's backlog sits in few lanes. */
void board_match_directly(struct board *board, const port_id *ports, size_t count,
                          const uint64_t *eligible);

/* Gives an idle port a route, by moving routes between ports until an open one out of `eligible`
 * joins. No route loses its hop, and no port does but the one that the open route may have had. */
bool board_match(struct board *board, port_id port, const uint64_t *eligible);

/* Takes up a failed board_match() again, with any open route, also one that was added since. */
bool board_match_again(struct board *board);

/* Serves as many of `ports` as can be, the earlier ones by preference. */
void board_match_most(struct board *board, const port_id *ports, size_t count,
                      const uint64_t *eligible);

/* Makes the matched hops, lists them in `hops` by rising port and starts the next cycle. The place
 * of hops[i] is left in places[i]. The caller withdraws the wants that these hops have met. */
size_t board_hop(struct board *board, uint32_t *places);

#endif
