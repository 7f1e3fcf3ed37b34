/* What the ways of making a timetable share. Each one's state starts with a struct timetable. */
#ifndef TAKT_PLAN_TIMETABLE_PLANNER_H
#define TAKT_PLAN_TIMETABLE_PLANNER_H

#include "plan/timetable/board.h"

struct planner {
    size_t state_bytes;
    /* Sizes everything but the lanes. */
    bool (*measure)(struct timetable *timetable, struct error *error);
    /* Optional: for planners that have not counted the lanes by then. */
    bool (*prepare)(struct timetable *timetable, struct error *error);
    void (*rewind)(struct timetable *timetable);
    /* Leaves one cycle's hops in board.hops. */
    size_t (*next)(struct timetable *timetable);
    /* Optional. */
    void (*release)(struct timetable *timetable);
};

struct timetable {
    const struct planner *planner;
    const struct network *network;
    bool single_port;
    struct timetable_size size;
    uint64_t *port_loads;
    struct board board;
    uint32_t *hop_places; /* for board_hop() */
};

extern const struct planner digit_single_port_planner;
extern const struct planner digit_all_port_planner;
extern const struct planner cayley_planner;

/* Refuses a timetable that takes at least `cycles`, if that is too many. */
bool timetable_check_length(const struct timetable *timetable, uint64_t cycles,
                            struct error *error);

/* Sets the hops and the lower bound from `port_loads`, and the cycles to that bound. */
bool timetable_set_bound(struct timetable *timetable, uint32_t longest_route, struct error *error);

#endif
