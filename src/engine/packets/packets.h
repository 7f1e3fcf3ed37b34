/* The packet model: permutations under a static schedule. */
#ifndef TAKT_ENGINE_PACKETS_PACKETS_H
#define TAKT_ENGINE_PACKETS_PACKETS_H

#include "engine/packets/arbiter.h"
#include "engine/packets/watcher.h"
#include "simulation/timeline.h"
#include "workload/traffic.h"

/* Runs `rounds` permutations back to back, with the seeds `seed`, `seed` + 1, ...
 * `schedule` and `traffic` must outlive the model. Not collective. */
struct model *packets_create(struct simulation *simulation, struct schedule *schedule,
                             struct traffic *traffic, uint64_t seed, uint32_t rounds);

/* Gives the model its one watcher, which it takes over; before the run. */
void packets_watch(struct model *model, struct watcher *watcher);

/* Times the run on real links, unless `timeline` is NULL; before the run. Collective. */
void packets_time(struct model *model, struct timeline *timeline);

struct packet_results {
    uint64_t peak_buffer;
    uint64_t unavoided; /* packets between live nodes that were lost to a known fault */
    /* Each from its watcher. */
    uint64_t shared_links;
    struct crossbar_figures crossbar;
};

struct packet_results packets_finish(struct model *model);

#endif
