/* The timetable of an all-to-all: which route's lane takes which port in each cycle. It is
 * produced cycle by cycle and never stored. Every rank that asks gets the same one. */
#ifndef TAKT_PLAN_TIMETABLE_H
#define TAKT_PLAN_TIMETABLE_H

#include "network/network.h"

/* A lane's place in memory: it is taken from a route's first hop to its last, and is free for
 * another route from the cycle after. */
typedef uint32_t lane_id;

struct lane_hop {
    node_id route;
    lane_id lane;
    uint32_t done, left; /* hops of the route before this one, and after it */
    port_id port;
};

struct timetable_size {
    uint32_t cycles;
    uint32_t lower_bound; /* for any timetable of the digits' paths, or else of shortest ones */
    uint32_t lanes;       /* lane ids are below this */
    uint64_t hops;        /* the sum of all routes' lengths */
    const uint64_t *port_loads;
};

struct timetable;

/* Cheap, even where the timetable would be long: it sizes everything but `lanes`.
 * Refuses a timetable of more than MAX_CYCLES / 2 cycles. `network` must outlive it. */
struct timetable *timetable_open(const struct network *network, bool single_port,
                                 struct error *error);
void timetable_free(struct timetable *timetable);

/* Fills in `lanes`, which may cost a pass over the timetable. Needed before timetable_next(). */
bool timetable_prepare(struct timetable *timetable, struct error *error);

const struct timetable_size *timetable_size(const struct timetable *timetable);

/* The next cycle's hops, by rising port, valid until the next call; none after the last cycle. */
size_t timetable_next(struct timetable *timetable, const struct lane_hop **hops);

/* Goes back to before the first cycle. */
void timetable_rewind(struct timetable *timetable);

#endif
