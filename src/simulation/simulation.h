/* One rank's share of a running simulation, and the model that plugs into it. */
#ifndef TAKT_SIMULATION_SIMULATION_H
#define TAKT_SIMULATION_SIMULATION_H

#include "parallel/exchange.h"
#include "simulation/failures.h"
#include "simulation/faults.h"
#include "simulation/machine.h"

struct recorder;
struct series_spec;
struct snapshot;
struct store;

/* Only the sums over all ranks have a meaning; one rank's share may even be negative. */
struct tally {
    uint64_t hops;
    uint64_t delivered;          /* by a hop */
    uint64_t delivered_in_place; /* never had to move */
    uint64_t digest[2];          /* two sums, of which the low 32 bits count */
};

enum { TALLY_WORDS = sizeof(struct tally) / sizeof(uint64_t) };

struct simulation {
    const struct communicator *comm;
    const takt_network *network;
    struct partition partition;
    struct node_range range; /* this rank's nodes */
    struct node_range moved; /* those whose packets it moves: the same, unless ranks form groups */
    bool one_group;          /* all ranks must partition the nodes, wherever they run */
    struct machine planned;  /* for a dry run, which forms no groups; else it has no ranks */
    /* A model that fails sets this, and goes on exchanging until the loop stops all ranks. */
    takt_error *error;

    uint32_t cycle; /* the one that runs, or has just ended */
    bool complete;  /* the last cycle has ended well, even if its trace rows then failed */
    struct faults faults;
    struct exchange exchange;
    struct tally tally;
    uint64_t unreachable; /* packets that were not sent, for want of a live path; summed likewise */
    uint32_t last_delivery; /* its cycle, on this rank */
    struct failures failures;
    struct recorder *recorder; /* NULL without a trace */

    double seconds, io_seconds; /* in the cycle loop, on this rank */
    double earlier_seconds;     /* before a resume, on the slowest rank */
};

/* What one rank would send in a whole run. */
struct rank_traffic {
    double bytes, messages;
};

struct model;

struct model_ops {
    /* Before the run; only `prepare` and `start` may be collective. */
    double (*memory)(const struct model *model, uint32_t local_nodes); /* bytes on one rank */
    /* Optional: planning that takes long. It waits until the run is known to fit, as far as
     * memory() can tell without it. */
    bool (*prepare)(struct model *model);
    bool (*forecast)(struct model *model, const struct partition *partition,
                     struct rank_traffic *ranks);
    /* Optional: the time of the run, for a model whose ranks do not just divide its hops. */
    double (*seconds)(const struct model *model, const struct machine *machine,
                      struct rank_traffic busiest);
    /* Allocates the state and names its neighbours to the exchange. */
    bool (*start)(struct model *model);

    /* Once in each cycle: fill the outboxes; work while messages travel; empty the inboxes.
     * A model that exchanges by itself has only the first. */
    void (*emit)(struct model *model);
    void (*interior)(struct model *model);
    void (*absorb)(struct model *model);
    /* In place of those, for a model that orders the work of many cycles itself. It runs at least
     * one cycle, and moves the simulation's `cycle` on. */
    void (*advance)(struct model *model, uint32_t most_cycles);

    /* The rest is collective, and called between cycles. */
    /* Optional, for a run whose length is not known beforehand; called after cycle `next_check`.
     * It ends the run by setting `cycles` to the current cycle, or else sets the next `next_check`
     * and keeps `cycles` at least that. `checkpoint` must save both. */
    void (*check_termination)(struct model *model);
    void (*record)(struct model *model); /* optional: write the trace rows that are complete */
    void (*gather)(struct model *model); /* optional: before a checkpoint, and after the run */
    void (*checkpoint)(struct model *model, struct snapshot *snapshot); /* saves or restores */
    uint64_t (*fingerprint)(struct model *model); /* of inputs that options only point to */
    void (*describe)(struct model *model, struct store *store); /* writes /schedule */

    void (*release)(struct model *model);
};

/* A model's own struct begins with this. Creating one is cheap and allocates no state. After
 * the last cycle, its collective `*_finish()` completes the trace rows and returns its results. */
struct model {
    const struct model_ops *ops;
    struct simulation *simulation;
    /* Optional: the columns of /packets, which begin with the usual four. */
    const struct series_spec *packet_columns;
    bool without_packet_rows; /* it has tables of its own in place of /packets */
    uint32_t cycles;          /* with a `check_termination`, an estimate until the run ends */
    uint32_t next_check;
    uint32_t idle_until;   /* nothing happens up to this cycle, which is before `next_check` */
    uint32_t window;       /* with `advance`: the cycles between two meetings of all ranks */
    uint64_t packets;      /* rows of /packets */
    uint64_t id_limit;     /* ids in /hops are below this */
    double hops;           /* expected, in all */
    double hops_per_node;  /* at most, in one cycle, averaged over the nodes */
    double words_per_hop;  /* a hop's rough cost, in the words of a `word_rate` */
    double schedule_bytes; /* in a trace, where that is worth counting */
};

static inline void model_free(struct model *model) {
    if (model)
        model->ops->release(model);
}

/* Not collective. `network` and `comm` must outlive the simulation. */
void simulation_init(struct simulation *simulation, const struct communicator *comm,
                     const takt_network *network, takt_error *error);
void simulation_free(struct simulation *simulation);

/* Collective. The cycle of the last delivery on any rank. */
uint32_t simulation_last_delivery(const struct simulation *simulation);

/* What all ranks have counted, whatever the model. */
struct totals {
    uint64_t delivered, lost, unreachable, hops, conflicts, digest;
    uint32_t last_delivery; /* its cycle */
    struct failures failures;
};

/* Collective. */
struct totals simulation_totals(const struct simulation *simulation);

#endif
