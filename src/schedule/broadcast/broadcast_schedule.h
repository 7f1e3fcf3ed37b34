/* Who forwards a broadcast to whom. With the message a node gets a *range*, the part of the network
 * that it must inform, and it passes subranges on. Nothing here is collective. */
#ifndef TAKT_SCHEDULE_BROADCAST_BROADCAST_SCHEDULE_H
#define TAKT_SCHEDULE_BROADCAST_BROADCAST_SCHEDULE_H

#include "core/dry_run.h"
#include "network/dead_links.h"

enum broadcast_method { BROADCAST_DOUBLING, BROADCAST_PAPER, BROADCAST_FLOOD };

/* Each method gives the three numbers its own meaning. Checkpoints store them. */
struct broadcast_range {
    uint32_t stage, first, end;
};

struct unicast {
    takt_node destination;
    uint32_t least_hops;
    takt_port port; /* of its only hop, or TAKT_NO_PORT if it is to be routed */
    struct broadcast_range range;
};

struct broadcast_schedule {
    const takt_network *network;
    takt_node source;
    enum broadcast_method method;
    struct broadcast_range whole; /* the source's */
    /* Takes the next unicast out of a node's range; false if nothing is left. */
    bool (*next)(const struct broadcast_schedule *schedule, takt_node node,
                 struct broadcast_range *range, struct unicast *unicast);
    uint32_t most_steps;
    uint32_t least_cycles, rough_cycles;
    double rough_hops;

    uint32_t origins[TAKT_MAX_AXES]; /* doubling: where each axis is taken to begin */
    uint64_t *tree;                  /* flooding: a bit for each link, by node and port */
    takt_node reached;               /* by the tree */
};

/* `method` may be NULL, for doubling where that is defined and flooding elsewhere. */
bool broadcast_schedule_open(struct broadcast_schedule *schedule, const takt_network *network,
                             const char *method, uint64_t source, takt_error *error);
void broadcast_schedule_free(struct broadcast_schedule *schedule);

const char *broadcast_method_name(enum broadcast_method method);

/* Flooding needs this before `next`, and it takes a search of the network. It avoids the links in
 * `dead`. Collective. */
bool broadcast_grow_tree(struct broadcast_schedule *schedule, const takt_dead_links *dead,
                         takt_error *error);
struct footprint broadcast_tree_footprint(const takt_network *network);

/* For the files of this folder. */
void broadcast_on_axes(struct broadcast_schedule *schedule);
void broadcast_on_honeycomb(struct broadcast_schedule *schedule);
void broadcast_by_flooding(struct broadcast_schedule *schedule);

/* Cuts a range of more than one at a power of two. The holder keeps its own side, and the other
 * goes to `handed`. Returns the nearest position there, so that no unicast doubles back. */
static inline uint32_t broadcast_halve(struct broadcast_range *range, uint32_t holder,
                                       struct broadcast_range *handed) {
    const uint32_t cut = range->first + (1U << bits_for(range->end - range->first)) / 2;
    *handed = *range;
    *(holder < cut ? &range->end : &range->first) = cut;
    *(holder < cut ? &handed->first : &handed->end) = cut;
    return holder < cut ? cut : cut - 1;
}

#endif
