/* Simulations of input-queued wormhole routers, which a program steps and watches:
 *
 *     static void watch(void *context, const takt_message *message, uint32_t cycle) {
 *         printf("%u -> %u at cycle %u\n", message->source, message->destination, cycle);
 *     }
 *     ...
 *     takt_simulation_config config = takt_simulation_defaults(network);
 *     config.traffic = "transpose";
 *     config.on_delivery = watch;
 *     takt_simulation *simulation = takt_simulation_new(&config, MPI_COMM_WORLD, &error);
 *     while (simulation && takt_simulation_step(simulation, 100, &error))
 *         printf("cycle %u\n", takt_simulation_cycle(simulation));
 *     const takt_results *results = takt_simulation_results(simulation);
 *     if (results)
 *         printf("mean latency %g\n", results->latency_mean.value);
 *     takt_simulation_free(simulation);
 *
 * Results are those of the job `route`, and the same at any rank count. For faults, traces and
 * checkpoints, register your parts and run that job. Calls that are marked as collective need the
 * same arguments on all ranks, and give them all the same error. */
#ifndef TAKT_SIMULATION_H
#define TAKT_SIMULATION_H

#include <takt/routing.h>
#include <takt/workload.h>

TAKT_BEGIN_API

#define TAKT_ALL_PORTS UINT32_MAX

/* Delays are in cycles. */
typedef struct takt_router_design {
    uint32_t vcs;    /* on each link; 0 for 2, or as many as the routing needs */
    uint32_t buffer; /* flits in each virtual channel */
    uint32_t route_delay, vc_delay, switch_delay;
    uint32_t link_delay;   /* between routers, for flits and for credits */
    uint32_t credit_delay; /* further cycles before a credit counts */
    /* How many messages a terminal sends, and how many flits it receives, at once. TAKT_ALL_PORTS
     * is as many as a router has ports. */
    uint32_t injection_ports;
    /* By link class; that of the terminals' links is the network's `link_classes`. A delay of 0 is
     * `link_delay`, and for the terminals one cycle. A rate is in flits per cycle, and 0 is 1. */
    uint32_t class_delays[TAKT_MAX_LINK_CLASSES + 1];
    double class_rates[TAKT_MAX_LINK_CLASSES + 1];
} takt_router_design;

/* Called on the rank of the message's destination, in the cycle in which its last flit arrives. */
typedef void takt_delivery_watcher(void *context, const takt_message *message, uint32_t cycle);

/* Everything that it points to must outlive the simulation. */
typedef struct takt_simulation_config {
    const takt_network *network;
    const char *routing; /* as `--routing` takes it; NULL for the network's own */
    const char *traffic; /* as `--traffic` takes it; NULL for `random`, or under a load `uniform` */
    const takt_workload_ops *workload; /* one that is not registered; `traffic` is its argument */
    takt_router_design design;
    bool allow_deadlock; /* run even with fewer virtual channels than the routing needs */
    uint64_t seed;
    uint32_t flits; /* of a message, unless the workload says otherwise */
    /* Flits per terminal and cycle; 0 runs the workload to its end. Under a load, the packets that
     * are created in `cycles` after `warmup` are measured. Where they are 0, the run chooses them,
     * and goes on until it settles or saturates. */
    double load;
    uint32_t warmup, cycles;
    takt_delivery_watcher *on_delivery; /* may be NULL */
    void *context;                      /* for `on_delivery` and the workload */
} takt_simulation_config;

/* Those of `route`. */
takt_simulation_config takt_simulation_defaults(const takt_network *network);

typedef struct takt_simulation takt_simulation;

/* Collective. Takes time and memory in proportion to this rank's virtual channels, besides the
 * routing's and the workload's own. A host's ranks share the tables of a built-in routing. */
takt_simulation *takt_simulation_new(const takt_simulation_config *config, MPI_Comm communicator,
                                     takt_error *error);
/* Collective. Accepts NULL. */
void takt_simulation_free(takt_simulation *simulation);

/* Collective. Runs up to `cycles` more; TAKT_NEVER runs to the end. Returns true while there is
 * more to run, and false at the end or after an error. A cycle costs time in proportion to the
 * flits that move or wait, and a call adds a few reductions over the ranks. */
bool takt_simulation_step(takt_simulation *simulation, uint32_t cycles, takt_error *error);

/* The cycle that has just ended. */
uint32_t takt_simulation_cycle(const takt_simulation *simulation);

/* A virtual channel of a link. */
typedef struct takt_channel {
    takt_node node;
    takt_port port;
    uint16_t vc;
} takt_channel;

/* Each channel waits for the next, and the last for the first. */
typedef struct takt_channel_cycle {
    takt_channel *channels;
    size_t length;
} takt_channel_cycle;

enum takt_run_status {
    TAKT_RUN_OK,
    TAKT_RUN_SATURATED,
    TAKT_RUN_DEADLOCK,
    TAKT_RUN_UNSETTLED, /* too short to tell */
    TAKT_RUN_STALLED    /* the network is empty, and some terminal is not done */
};

/* Either is NaN where it cannot be given. */
typedef struct takt_estimate {
    double value, half_width; /* of a 95% interval, which only a settled run under a load has */
} takt_estimate;

/* Counts are of the whole run, and the other figures of the measured cycles. */
typedef struct takt_results {
    enum takt_run_status status;
    uint32_t cycles, last_arrival;
    uint32_t warmup, measured_cycles;
    uint64_t messages, packets;
    uint64_t delivered, lost, unreachable, stranded; /* packets, which add up to all */
    uint64_t hops, flit_hops;
    uint64_t digest; /* of which packet arrived where and when */
    double offered;  /* flits per terminal and cycle, as is `accepted` */
    takt_estimate accepted;
    takt_estimate latency_mean, latency_p99; /* of packets, from creation to the tail's arrival */
    double latency_p50, latency_max, hops_mean;
    takt_estimate network_latency_mean; /* from injection, so without the wait at the source */
    double network_latency_max;
    double link_load_mean, link_load_max; /* flits per cycle */
    uint64_t peak_buffer;                 /* flits in one router */
    takt_channel_cycle deadlock;
} takt_results;

/* The same on all ranks, and valid until the simulation is freed. NULL before the end, after an
 * error, and for NULL. */
const takt_results *takt_simulation_results(const takt_simulation *simulation);

typedef struct takt_deadlock_check {
    uint32_t vcs;
    uint64_t dependencies;
    takt_channel_cycle cycle; /* empty if there can be no deadlock; free() its `channels` */
} takt_deadlock_check;

/* Collective. Dally and Seitz's test of the configuration's network, routing and `design.vcs`. It
 * follows every choice on the way to every node, so its time grows with the square of the nodes;
 * the ranks share that. Returns false only if the check could not be made. */
bool takt_check_deadlock(const takt_simulation_config *config, MPI_Comm communicator,
                         takt_deadlock_check *check, takt_error *error);

TAKT_END_API

#endif
