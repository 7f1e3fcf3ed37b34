/* What the builders of collectives share. They all spread pieces from their owners, as in an
 * allgather. A reduce-scatter is that on the network with its links turned round, run backwards. */
#ifndef TAKT_SCHEDULE_COLLECTIVE_FABRIC_H
#define TAKT_SCHEDULE_COLLECTIVE_FABRIC_H

#include "schedule/collective/collective.h"

/* A live link over which pieces spread to a node. */
struct inlet {
    uint32_t link;
    takt_node from; /* in a symmetric schedule, the offset by which it moves a piece */
};

/* The links between members, by the node that they spread to. A symmetric schedule needs only one
 * node's. */
struct fabric {
    struct collective *schedule;
    bool turned;
    takt_node nodes;
    uint32_t *first; /* by node, and one more */
    struct inlet *inlets;
    uint32_t most_inlets;
};

/* Call fabric_free() even if it fails. */
bool fabric_open(struct fabric *fabric, struct collective *schedule, bool turned,
                 takt_error *error);
void fabric_free(struct fabric *fabric);

/* In GB/s; 1 without a link model. */
double fabric_bandwidth(const struct fabric *fabric, uint32_t link);

/* Not for symmetric schedules. Stores each member's hops to `node`. Both arrays have room for all
 * nodes; `queue` is left with the members, nearest first. */
void fabric_distances(const struct fabric *fabric, takt_node node, uint32_t *hops,
                      takt_node *queue);

/* Adds this phase to the schedule's lower bounds, and gives the most hops that a piece was seen to
 * need. */
uint32_t fabric_add_bounds(const struct fabric *fabric, takt_error *error);

/* The builders append cycles to the fabric's schedule. */

#define WHOLE_LEVELS UINT32_MAX

struct pace {
    uint32_t
        quota; /* the pieces that the fastest links carry in a cycle; slower ones get their share */
    uint32_t lag; /* the cycles that a piece is under way, after the one in which it leaves */
    /* Not for symmetric schedules: among so many offers, a link prefers what no other neighbour
     * has. That is slower, but keeps links that run side by side from carrying the same pieces. */
    uint32_t look_ahead;
};

bool flood(const struct fabric *fabric, struct pace pace, takt_error *error);

bool spread_over_disjoint_trees(const struct fabric *fabric, takt_error *error);

enum rival { RING, BUCKET, HALVING_DOUBLING, SWING };

/* With that many parts, the algorithm keeps all the ports busy that it can. */
uint32_t rival_parts(const struct collective *schedule, enum rival rival);
/* How far a piece is sent, on average, as a sample of the senders finds it. */
double rival_mean_hops(const struct collective *schedule, enum rival rival);
bool rival_spread(const struct fabric *fabric, enum rival rival, takt_error *error);

/* stretch.c, for a schedule that is built as if there were no faults. The first needs its bounds,
 * and the last comes after its proof. */
bool plan_stretch(struct collective *self, const struct collective_request *faulty, uint32_t depth,
                  takt_error *error);
double stretched_time(const struct collective *self, takt_error *error);
bool stretch_cycles(struct collective *self, takt_error *error);

#endif
