/* What the stages of a cycle keep of a chunk while they go through it. Only as much is touched as
 * the largest chunk needs. */
#ifndef TAKT_ENGINE_ROUTERS_SCRATCH_H
#define TAKT_ENGINE_ROUTERS_SCRATCH_H

#include "engine/routers/buffers.h"
#include "engine/routers/prefetcher.h"
#include "routing/routing.h"

/* A chunk spans at most CHUNK_CHANNELS, which is enough for a block of planes.h. The odd size of
 * the arrays keeps them in different sets of the cache. */
enum { CHUNK_CHANNELS = 4 * MAX_ROUTER_CHANNELS, CHUNK_ROOM = CHUNK_CHANNELS + 80 };

/* Up to BATCH heads on their way through route computation. */
struct turning {
    struct route_batch batch;
    uint32_t handles[BATCH];
    uint32_t hops[BATCH], flits[BATCH]; /* from their packets */
    struct output seen[BATCH];
};

/* Heads that ask for outputs. With an array for each field, their arithmetic is vectorised. */
struct contest {
    uint32_t inputs[CHUNK_ROOM], handles[CHUNK_ROOM];
    uint32_t outputs[CHUNK_ROOM]; /* the first that it may take */
    uint32_t aims[CHUNK_ROOM];    /* its head's `output`, and above that its `choices` */
    uint32_t turns[CHUNK_ROOM];   /* the choice that its round-robin pointer is at */
    uint32_t bases[CHUNK_ROOM];   /* see find_bases() */
    uint32_t indices[CHUNK_ROOM];
    struct output pairs[CHUNK_ROOM][2];
    uint32_t ranks[CHUNK_ROOM], verdicts[CHUNK_ROOM];
};

/* Flits that ask for the switch. */
struct switch_requests {
    uint32_t inputs[CHUNK_ROOM], outputs[CHUNK_ROOM];
};

/* Requests that share their input port or their output port with another. */
struct rivals {
    uint32_t indices[CHUNK_ROOM]; /* among the requests */
    uint32_t inputs[CHUNK_ROOM], outputs[CHUNK_ROOM], bases[CHUNK_ROOM];
    uint16_t priorities[CHUNK_ROOM];
};

/* The heads that have won outputs, with an array for each field, which is vectorised. */
struct channel_winners {
    uint32_t inputs[CHUNK_ROOM], outputs[CHUNK_ROOM], handles[CHUNK_ROOM];
};

/* Where the bit-sliced kernel notes a winner's output: a bit of two bytes. */
struct target_bytes {
    uint32_t ports[CHUNK_ROOM], vcs[CHUNK_ROOM], bits[CHUNK_ROOM];
};

/* Sources that have more to do in this cycle; see injection.c. */
struct source_lists {
    uint32_t starters[CHUNK_ROOM], unsettled[BATCH + 1], blocked[BATCH + 1];
};

struct scratch {
    /* The stages take turns in the same memory, which so stays in the cache. */
    union {
        struct source_lists sources;
        struct {
            struct contest contests[3], further; /* of successive chunks; for later choices */
            uint32_t escaped[CHUNK_ROOM];        /* indices of adaptive winners */
        };
        struct {
            struct switch_requests requests[2]; /* of successive chunks */
            struct rivals rivals;
        };
        struct target_bytes targets;
        uint32_t *next_queues[CHUNK_ROOM]; /* of the winners; see forwarding.c */
    };
    struct prefetcher prefetcher;
    struct turning turning;
    struct channel_winners winners;
    /* The arbiters, which are zero between chunks. */
    int16_t output_ranks[CHUNK_ROOM];
    uint16_t at_outputs[CHUNK_ROOM], at_inputs[CHUNK_ROOM]; /* by port */
};

#endif
