/* When each slot of a static schedule runs on real links. A slot starts once its port has sent the
 * slot before, and every slot that any offset takes just before it has arrived. So the times hold
 * for all traffic, like the schedule. */
#ifndef TAKT_SCHEDULE_SLOT_TIMES_H
#define TAKT_SCHEDULE_SLOT_TIMES_H

#include "network/link_model.h"
#include "schedule/schedule.h"

struct slot_time {
    double start, sent, arrival;
    double horizon; /* no slot from this one on starts earlier */
};

struct slot_times {
    const struct schedule *schedule;
    slot_id *predecessors;
    struct hop_time *hop_times; /* by port */
    double *port_free;          /* by port */
    bool shared;                /* one rank of each host times the rounds for all */
    uint32_t rounds;            /* timed so far */
    /* Of the last of those rounds. */
    struct slot_time *slots;
    double first_start;
    double first_free; /* the next round starts no earlier */
};

/* Collective. Times the first round. */
bool slot_times_init(struct slot_times *times, struct schedule *schedule, bool repeats,
                     const struct link_model *links, uint64_t payload_bytes, takt_error *error);
void slot_times_free(struct slot_times *times);
double slot_times_memory(const struct schedule *schedule);

/* Collective. Times one more run of the schedule, which follows the last on each port. */
void slot_times_next_round(struct slot_times *times, takt_error *error);

/* By slot, then port: the last slot of that port that hands packets to it, plus one; or 0. A port's
 * earlier slots arrive earlier, so they need no entry. Release it with free(). */
slot_id *schedule_predecessors(struct schedule *schedule, takt_error *error);

/* Bit slot * slot_count + next is set if a packet takes `next` straight after `slot`. It follows
 * every offset, so a packet's slots must depend on that alone. Release it with free(). */
uint64_t *schedule_handovers(struct schedule *schedule, takt_error *error);

#endif
