/* Turns sends between any two members into transfers: each takes a shortest live path, and on each
 * link the first cycle after the earlier sends. */
#ifndef TAKT_SCHEDULE_COLLECTIVE_LAYOUT_H
#define TAKT_SCHEDULE_COLLECTIVE_LAYOUT_H

#include "schedule/collective/fabric.h"

struct send {
    takt_node from, to;
    uint32_t part;
    const uint32_t *pieces;
    uint32_t count;

    /* The layout's own. */
    uint32_t cycle, journey;
    uint32_t first_hop, hops; /* in `paths` */
};

struct timed_transfer {
    struct transfer transfer;
    uint32_t leg, cycle;
};

struct layout {
    const struct fabric *fabric;
    takt_error *error;
    LIST(struct send) round;
    LIST(uint32_t) paths; /* the links of this round's sends, each from its end to its start */
    LIST(struct timed_transfer) placed; /* and not yet in the schedule */
    size_t left_over;                   /* their count after the last were moved there */
    uint32_t *link_busy;                /* by link: the last cycle in which it is */
    uint32_t *node_served; /* by part and node: when all that was sent to it has come */
    uint32_t **distances;  /* from each node, once they are needed */
    struct fabric turned;
    takt_node *queue;
    uint32_t cycles, appended; /* in all, and in the schedule */
};

bool layout_open(struct layout *layout, const struct fabric *fabric, takt_error *error);

/* Places the sends in `round`, and empties it. They wait for what earlier rounds send their
 * nodes in the same part. */
bool layout_round(struct layout *layout);

/* Appends the rest to the schedule, unless there is an error, and frees the layout. */
bool layout_close(struct layout *layout);

#endif
