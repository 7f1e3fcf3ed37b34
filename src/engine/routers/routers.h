/* The router model: input-queued wormhole routers with virtual channels and credits. */
#ifndef TAKT_ENGINE_ROUTERS_ROUTERS_H
#define TAKT_ENGINE_ROUTERS_ROUTERS_H

#include "routing/routing.h"
#include "simulation/simulation.h"
#include "workload/workload.h"

#include <takt/simulation.h>

/* The longest whose round trip still fits in MAX_BUFFER, and the most cycles for one flit. */
enum { MAX_LINK_DELAY = 32000, MAX_FLIT_PERIOD = 1000 };

enum { MAX_BUFFER = 65535, MAX_DELAY = 1000, MAX_WINDOW = 500000000, QUICK_DRAWS = 4096 };

/* In units of a path_estimate's `crossing`: the time to fill a network, and the least to judge it.
 */
enum { FILL_CROSSINGS = 3, WINDOW_CROSSINGS = 20 };

struct router_run {
    takt_router_design design;
    const takt_routing *routing;
    takt_workload *workload;
    takt_delivery_watcher *watcher; /* may be NULL; it gets the workload's `context` */
    uint64_t seed;
    double packets_per_port; /* for the memory forecast: under way from each injection port; or 0 */
    double most_under_way;   /* packets in the whole network, if the workload limits them; or 0 */
    double likely_cycles;    /* for the forecasts: what a closed loop takes at least; or 0 */
    double workload_words;   /* for the time forecast: its own work, as `words_per_hop` counts */
    /* With a load, the packets created in `window` cycles after `warmup` are measured. */
    double load;
    uint32_t warmup, window;
    /* Until the run settles or saturates, the window may double, and may move on past a transient.
     */
    bool grows, restarts;
    bool hurried; /* one of many: it has a lower cap, and does not grow for the percentile alone */
    double latency_limit; /* if above 0, the window stops growing once the mean is plainly higher */
    uint32_t load_end;    /* if known from an identical run; one that grows needs it to log hops */
    /* From routers_packet_counts() of an identical run; a closed loop needs it to log hops. */
    uint32_t *packet_counts;
};

/* Of the packets that a run would carry, from a sample that is the same on every rank. */
struct path_estimate {
    double packets_share; /* per message of the workload's size, which counts silent sources too */
    double hops, flits, latency;    /* means, in an empty network */
    double link_delay, flit_period; /* means, of a hop and of a path's slowest link */
    double crossing;                /* the latency, with any waits for credits */
};

/* The error of the means is about 1 / sqrt(draws). */
struct path_estimate routers_estimate(const struct router_run *run, uint32_t draws);

/* The latency of a packet that meets no other, if buffers cover the credits' round trip. */
double routers_free_latency(const struct router_run *run, const struct path_estimate *paths,
                            double hops);

/* Under a load: sets the first window. A `warmup` of TAKT_NEVER and `cycles` of 0 are chosen here,
 * and may then change as the run goes. */
void routers_plan_window(struct router_run *run, uint32_t warmup, uint32_t cycles);

/* Of a class of links, in cycles. */
uint32_t routers_link_delay(const takt_router_design *design, const takt_network *network,
                            unsigned link_class);

/* Sets the workload's load. What `run` points to must outlive the model. Not collective. */
struct model *routers_create(struct simulation *simulation, const struct router_run *run);

/* Of a run that has ended: the last cycle in which a packet could be created. */
uint32_t routers_load_end(const struct model *model);

/* Of a run that has ended: the packets of each local source. The caller frees them. */
uint32_t *routers_packet_counts(const struct model *model);

/* Collective, after the last cycle. Completes the trace rows. The caller frees the channels of
 * the results' `deadlock`. */
takt_results routers_finish(struct model *model, const struct totals *totals);

#endif
