/* An application's dependency graphs as a closed-loop workload for routers. Its ranks keep their
 * own time in picoseconds, and only the network runs in cycles. */
#ifndef TAKT_ENGINE_REPLAY_REPLAY_H
#define TAKT_ENGINE_REPLAY_REPLAY_H

#include "parallel/communicator.h"
#include "workload/goal/program.h"
#include "workload/workload.h"

struct store;

enum { SAMPLES = 1024, PS_PER_NS = 1000, FINEST_FLIT = 32 };

struct sampled_send {
    uint64_t source, destination, bytes;
};

/* What the whole application is like; the same on all processes. */
struct survey {
    uint64_t operations, messages, bytes, fingerprint;
    uint64_t graph_bytes;       /* of the graphs that are kept */
    uint64_t starters, relayed; /* ranks with a send that waits for no receive; all ranks' depths */
    uint64_t relays;            /* ranks with a send that waits for a receive */
    /* The largest over the ranks. */
    double depth;                /* messages that wait for each other */
    double chain_ns;             /* of operations that wait for each other */
    double volume;               /* bytes sent */
    double intake;               /* bytes that its receives are for */
    double load;                 /* messages sent, or received */
    double nics, minus_smallest; /* the second in bytes */
    struct sampled_send samples[SAMPLES];
};

struct replay {
    const struct application *application;
    const struct communicator *comm;
    double overhead_ns;
    uint64_t eager_bytes, header_bytes;
    double bandwidth;    /* of the fastest link */
    bool keeps_timeline; /* for a trace */
    bool dry;            /* the workload is only sampled, and needs no state */
    struct survey survey;

    /* The network's side, which may be set after the workload is opened. */
    uint64_t packet_bytes, flit_bytes;
    uint32_t injection_ports;
};

/* Its `context` is a replay that has been surveyed. */
extern const takt_workload_ops replay_workload;

static inline double replay_cycle_ns(const struct replay *replay) {
    return (double)replay->flit_bytes / replay->bandwidth;
}

/* With the headers of its packets. */
static inline uint64_t replay_wire_bytes(const struct replay *replay, uint64_t bytes) {
    const uint64_t packets =
        bytes <= replay->packet_bytes ? 1 : ceil_div(bytes, replay->packet_bytes);
    return MAX(bytes + packets * replay->header_bytes, 1);
}

/* What the workload takes beside its graphs, on all processes together. */
double replay_state_bytes(const struct replay *replay);
/* No more packets are ever under way. */
double replay_most_packets(const struct replay *replay);
/* The cycles that the longest chain of messages takes, or the busiest terminal if that is more. */
double replay_least_cycles(const struct replay *replay, double message_cycles);
/* The time for its operations and packets at their ends, in the words of a `word_rate`. */
double replay_work(const struct replay *replay);

/* survey.c. Collective, and agrees on the error. */
bool replay_survey(struct replay *replay, takt_error *error);

/* flit_size.c */
uint64_t replay_usual_packet_bytes(const struct survey *survey);
/* The largest flit that should leave the time within a few percent of that with the finest. */
uint64_t replay_choose_flit_bytes(const struct replay *replay, double mean_hops, double hop_ns);

/* The rest is for a workload whose run has ended, and is collective. */

enum activity { COMPUTING, SENDING, WAITING, ACTIVITIES };

struct replay_results {
    double completion_ns;
    double mean_ns[ACTIVITIES]; /* over the ranks */
    uint32_t last_rank;         /* to end */
    uint64_t unfinished;        /* operations */
    uint64_t unreceived;        /* messages that arrived, and that no receive matched */
};

/* results.c */
struct replay_results replay_results(const takt_workload *workload);
/* Each rank's picoseconds in an activity. The caller frees them. */
uint64_t *replay_times(const takt_workload *workload, enum activity activity);

/* An operation that holds a rank up. They come in the order of their terminals. */
struct blocked {
    uint32_t rank;
    uint32_t started; /* else it is part of a cycle of dependencies, or behind one */
    struct operation operation;
};

enum { MOST_BLOCKED = 16 };

/* Returns how many it has stored. */
size_t replay_blocked(const takt_workload *workload, struct blocked blocked[MOST_BLOCKED]);

/* timeline.c */
double replay_trace_bytes(const struct replay *replay);
/* Writes /application, /operations and /critical_path, and gives the path's ns in each activity.
 * Its waiting is for messages in the network. */
void replay_write_timeline(const takt_workload *workload, struct store *store,
                           double path_ns[ACTIVITIES]);

#endif
