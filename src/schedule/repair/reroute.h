/* Gives the packets that a schedule cannot carry paths of their own, after its last cycle. These
 * hold only for the traffic at hand. */
#ifndef TAKT_SCHEDULE_REPAIR_REROUTE_H
#define TAKT_SCHEDULE_REPAIR_REROUTE_H

#include "network/reach.h"
#include "schedule/schedule.h"
#include "workload/traffic.h"

struct rerouting {
    const takt_dead_links *dead;
    struct reach *reach;
    struct traffic *traffic;
    uint64_t seed; /* of the first round, to which the traffic is set before and after */
    uint32_t rounds;
    /* Circuits are rerouted if they meet a dead link. Each holds its links for a whole *pass*, and
     * one that finds no free path waits for a later one. Otherwise the schedule is a repaired one,
     * and packets are rerouted if they have an end outside the largest strong component. */
    bool circuits;

    /* Results. */
    uint64_t packets;
    uint32_t passes; /* of equal length */
};

/* Collective: one rank of each host plans. Returns `inner` itself if no packet needs a path, or
 * after an error, and otherwise takes it over. */
struct schedule *reroute_schedule(struct schedule *inner, struct rerouting *rerouting,
                                  takt_error *error);

#endif
