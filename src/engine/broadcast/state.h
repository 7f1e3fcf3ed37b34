/* The broadcast model's state, shared by the files of this folder. */
#ifndef TAKT_ENGINE_BROADCAST_STATE_H
#define TAKT_ENGINE_BROADCAST_STATE_H

#include "engine/broadcast/broadcast.h"
#include "simulation/observer.h"

#define UNINFORMED UINT32_MAX

/* An informed node that may have more to send. */
struct sender {
    takt_node node;
    uint32_t step; /* of the unicast that it last sent or received */
    struct broadcast_range range;
};

struct message {
    takt_node node, parent;
    uint32_t step, hops;
    uint32_t earliest; /* cycle in which it can arrive */
    takt_route_state route_state;
    takt_segment segment; /* what is left of it */
    struct broadcast_range range;
    /* With a timeline, when it can leave `node`. */
    double ready __attribute__((packed, aligned(sizeof(uint32_t))));
};

/* What each node knows of the message that came to it. */
enum { INFORMED, STEP, PARENT, HOPS, RECEIPT_PLANES };
enum { WAITS, DUPLICATES, COUNTERS };

struct broadcast_model {
    struct model model;
    struct broadcast_schedule *schedule;
    const takt_routing *routing;

    LIST(struct sender) senders;
    LIST(struct message) flight;
    uint32_t *receipts; /* by plane, then local node */
    uint64_t counters[COUNTERS];

    uint64_t *taken, *wanted_twice; /* a bit for each link, clear between cycles */
    /* For every hop so far: its link, by local node and then port, above its step. */
    LIST(uint64_t) hops_by_step;
    unsigned step_bits;
    uint32_t *held; /* by local node; zero between cycles */
    uint64_t peak;

    struct timeline *timeline; /* optional */
    /* With a timeline: by port, then local node, when the link is free. A last plane says when the
     * node can begin its next step. */
    double *free_times;
};

static inline uint32_t *receipts_of(const struct broadcast_model *self, size_t plane) {
    return self->receipts + plane * self->model.simulation->range.count;
}

/* The source has no packet. */
static inline uint64_t packet_to(const struct broadcast_model *self, takt_node destination) {
    return destination - (destination > self->schedule->source);
}

/* timing.c: only with a timeline */
bool broadcast_start_times(struct broadcast_model *self);
/* Both come before the message moves, and need its port. */
void broadcast_time_launch(struct broadcast_model *self, struct message *message);
void broadcast_time_hop(struct broadcast_model *self, struct message *message);
void broadcast_time_loss(struct broadcast_model *self, const struct message *message);
void broadcast_time_arrival(struct broadcast_model *self, const struct message *message);

/* cycle.c */
void broadcast_emit(struct model *model);
void broadcast_interior(struct model *model);
void broadcast_absorb(struct model *model);

/* endings.c */
void broadcast_check_termination(struct model *model);
void broadcast_describe(struct model *model, struct store *store);

#endif
