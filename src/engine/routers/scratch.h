/* What the stages of a cycle keep of a chunk while they go through it. With an array for each
 * field, their arithmetic is vectorised. Only as much is touched as the largest chunk needs. */
#ifndef TAKT_ENGINE_ROUTERS_SCRATCH_H
#define TAKT_ENGINE_ROUTERS_SCRATCH_H

#include "engine/routers/buffers.h"
#include "routing/routing.h"

enum { CHUNK_CHANNELS = 4 * MAX_ROUTER_CHANNELS }; /* also enough for a block of planes.h */

/* Up to BATCH heads on their way through route computation. */
struct turning {
    struct route_batch batch;
    uint32_t handles[BATCH];
    uint32_t hops[BATCH], flits[BATCH], terminals[BATCH]; /* from their packets */
    struct output seen[BATCH];
};

/* Inputs that ask for outputs. The odd size keeps the arrays in different sets of the cache. */
enum { CONTEST_SIZE = CHUNK_CHANNELS + 80 };

struct contest {
    uint32_t inputs[CONTEST_SIZE], handles[CONTEST_SIZE];
    uint32_t outputs[CONTEST_SIZE]; /* the first that it may take */
    uint32_t aims[CONTEST_SIZE];    /* its head's `output`, and above that its `choices` */
    uint32_t turns[CONTEST_SIZE];   /* the choice that its round-robin pointer is at */
    uint32_t bases[CONTEST_SIZE];   /* a channel less this is its place in the arbiters' scratch */
    uint32_t indices[CONTEST_SIZE];
    struct output pairs[CONTEST_SIZE][2];
    uint32_t ranks[CONTEST_SIZE], verdicts[CONTEST_SIZE];
};

/* A request for the switch that shares its input port or its output port with another. */
struct request {
    uint32_t input, output;
    uint32_t base; /* as in a contest */
    uint32_t priority;
};

struct port_askers {
    uint16_t first, last;
};

/* Up to BATCH flits on their way through the switch. */
struct traversal {
    uint32_t tails[BATCH]; /* 0 or 1 */
    uint32_t input_ports[BATCH], output_ports[BATCH], routers[BATCH];
    uint32_t accept_pointers[BATCH], grant_pointers[BATCH];
    uint32_t flits[BATCH];
    uint32_t buffered[BATCH];                /* flits that stay behind */
    uint32_t links[BATCH], upstreams[BATCH]; /* channels, and at first their ports' first */
    uint32_t plain[BATCH], bodies[BATCH];    /* 1 if it takes no slow path; and is no head either */
    uint32_t indices[BATCH];
};

struct scratch {
    struct turning turning;
    struct contest first, second; /* the second ends up with the winners */
    struct traversal traversal;
    struct request contested[CHUNK_CHANNELS + 1];
    /* The arbiters, by channel or by port. All but the `askers` are zero between chunks. */
    int16_t output_ranks[CHUNK_CHANNELS + 1];
    uint16_t output_priorities[CHUNK_CHANNELS], input_priorities[CHUNK_CHANNELS];
    struct port_askers askers[CHUNK_CHANNELS];
};

#endif
