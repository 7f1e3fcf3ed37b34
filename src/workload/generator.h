/* The library's open-loop workloads. A terminal's messages are a function of their sequence
 * numbers, so one that falls behind needs no queue. */
#ifndef TAKT_WORKLOAD_GENERATOR_H
#define TAKT_WORKLOAD_GENERATOR_H

#include "workload/workload.h"

enum { MAX_CREATION_CYCLE = 1000000000 };

struct timed_packet {
    takt_terminal source, destination;
    uint32_t cycle; /* of its creation; 0 is before the first */
    uint32_t flits;
};

typedef LIST(struct timed_packet) packet_list;

/* A stretch of the line in flows.c. */
struct placed_flow {
    double start;
    takt_terminal source, destination;
    uint64_t flits;
};

/* A computed pattern. As a batch, each source sends the indices below `each` at cycle 0; under a
 * load the index just runs on. TAKT_NO_NODE ends a source's series. */
struct pattern_rule {
    takt_node (*destination)(const void *context, takt_node source, uint32_t index);
    uint32_t each;
    void *context;
    void (*release)(void *context); /* may be NULL */
    uint64_t fingerprint;           /* of inputs that the options only point to */
};

/* A workload's `data`. It has a rule, a list or flows. */
struct generator {
    takt_workload *workload;
    /* From terminals_as_nodes(). */
    takt_network terminals;
    struct pattern_rule rule;
    packet_list list;          /* by source, then cycle */
    struct placed_flow *flows; /* by source, and one more for the line's end */
    size_t flow_count;
    uint32_t *first_rows; /* of each source in the list or the flows */
    double *shares;       /* the workload's */
};

/* An `open` makes a generator, and then gives it a rule or a list. */
struct generator *generator_new(takt_workload *workload);
bool generator_take_rule(struct generator *generator, struct pattern_rule rule);
/* Takes over packets in any order; those of one source and cycle keep theirs. */
bool generator_take_list(struct generator *generator, packet_list *list, takt_error *error);

/* Within core/sharing.h's begin and end, unless the beginning failed: gives the others the
 * builder's list or flows, and all that it has set in its workload. */
void generator_share(struct generator *generator);

bool generator_poll(takt_workload *workload, takt_message *message);
bool generator_sample(const takt_workload *workload, uint64_t bits, takt_message *message);
void generator_release(takt_workload *workload);

#define GENERATOR_OPS                                                                              \
    .poll = generator_poll, .sample = generator_sample, .release = generator_release

extern const takt_workload_ops uniform_workload, hotspot_workload, file_workload, matrix_workload;

/* Each node of the guest network that the argument names sends to each of its neighbours. The
 * workload's `context` is the `map` of guest_open(). */
extern const takt_workload_ops guest_workload;

#endif
