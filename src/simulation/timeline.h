/* A run's packets in nanoseconds: when the last arrives, and the most that one node holds. Cycles
 * do not come in the order of time, so arrivals and departures wait here until they can be sorted.
 */
#ifndef TAKT_SIMULATION_TIMELINE_H
#define TAKT_SIMULATION_TIMELINE_H

#include "network/link_model.h"
#include "simulation/simulation.h"

/* At equal times, departures come first. */
enum movement { DEPARTURE, ARRIVAL, MOVEMENTS };

/* Nodes at which a packet moved at one time. */
struct moment {
    double time;
    size_t first, count;
};

struct movement_log {
    LIST(struct moment) moments;
    LIST(takt_node) nodes;
};

struct timeline {
    struct simulation *simulation;
    const struct link_model *links;
    uint64_t payload_bytes;

    double completion; /* the last delivery */
    uint64_t peak;     /* packets in one node */
    int32_t *held;     /* by local node, before the first movement that waits */
    struct movement_log logs[MOVEMENTS];
    size_t left_waiting; /* by the last advance */
};

static inline size_t timeline_waiting(const struct timeline *timeline) {
    return timeline->logs[DEPARTURE].nodes.count + timeline->logs[ARRIVAL].nodes.count;
}

/* An advance goes through all that waits, so it is worth its cost only once that has grown. */
static inline bool timeline_has_grown(const struct timeline *timeline) {
    enum { FEW = 1 << 17 };
    return timeline_waiting(timeline) > timeline->left_waiting / 2 * 3 + FEW;
}

/* Not collective. The nodes are this rank's. */
bool timeline_start(struct timeline *timeline);
void timeline_free(struct timeline *timeline);
double timeline_memory(uint32_t local_nodes, double waiting_movements);
void timeline_add(struct timeline *timeline, enum movement movement, double time,
                  const takt_node *nodes, size_t count);
/* Counts the movements before `time`; none may be added there afterwards. */
void timeline_advance(struct timeline *timeline, double time);

/* Collective. */
void timeline_checkpoint(struct timeline *timeline, struct snapshot *snapshot);
/* Collective. Makes `completion` and `peak` those of the whole run. */
void timeline_finish(struct timeline *timeline);

#endif
