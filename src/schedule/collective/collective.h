/* The schedule of a collective. Each node's *chunk* of the vector is cut into equal *parts*, and
 * one part of one chunk is a *piece*. A schedule lists which link carries which piece in each
 * cycle. The pieces on one link in one cycle form a *message*. Every rank that builds
 * one gets the same schedule. */
#ifndef TAKT_SCHEDULE_COLLECTIVE_COLLECTIVE_H
#define TAKT_SCHEDULE_COLLECTIVE_COLLECTIVE_H

#include "core/dry_run.h"
#include "network/link_model.h"
#include "network/reach.h"

/* An allreduce is a reduce-scatter and then an allgather. A broadcast is an allgather in which one
 * node owns the whole vector. */
enum collective_kind { ALLGATHER, REDUCE_SCATTER, ALLREDUCE, BROADCAST };

struct collective_request {
    enum collective_kind kind;
    const takt_network *network;
    const takt_dead_links *dead;    /* gone round */
    const struct reach *reach;      /* the *members*, which take part, are its largest component */
    takt_node source;               /* of a broadcast; otherwise 0 */
    const struct link_model *links; /* without it, a chunk is one piece, and a message too */
    uint64_t bytes;                 /* of the whole vector */
    bool never_overlaps;            /* a cycle's detours end before the next cycle begins */
};

struct transfer {
    uint32_t link;  /* port << node_bits | the sending node */
    uint32_t piece; /* part * chunks + chunk */
};

/* A piece that is sent to a distant node makes a *journey*, and the nodes on the way only relay it.
 * A transfer's *leg* is the journey's number times LEG_JOURNEY, plus these flags. */
enum { FROM_RELAY = 1, TO_RELAY = 2, LEG_JOURNEY = 4 };

struct collective {
    struct collective_request request;
    const char *algorithm;
    /* Only node 0's chunk is listed. Node x's takes the same ports, from the nodes x * node. */
    bool symmetric;
    bool estimated; /* by a dry run: there are no transfers, only `cycles` and `hops` */
    unsigned node_bits;
    takt_node members, chunks;
    takt_node *far; /* by link; NULL if symmetric */
    uint32_t lower_bound;
    double bound_ns;

    /* Faults on a large Cayley graph are left out of the request, and some words make detours. A
     * link then begins a transfer only every `stretch` cycles, and that takes `transit` cycles.
     * Otherwise both are 0. */
    uint32_t stretch, transit;
    int64_t *detoured; /* by port: the hops that those add */

    uint32_t parts;
    uint32_t cycles;
    uint32_t reducing_cycles; /* the first so many add to what the receiver has; the rest copy */
    uint32_t journeys;
    uint32_t trees; /* of a broadcast */
    double hops;    /* of pieces, in the whole network */
    double completion_ns;
    LIST(struct transfer) transfers; /* by cycle; those of a message are adjacent */
    LIST(size_t) ends;               /* cycle c has the transfers from ends[c - 1] up to ends[c] */
    LIST(uint32_t) legs;             /* by transfer; empty if the algorithm relays nothing */
};

extern const char *const collective_algorithms[]; /* their names, and then NULL */

/* Whether the faults will be met with a `stretch`. */
bool collective_is_stretched(const struct collective_request *request);

/* What building will take, at most. */
struct footprint collective_footprint(const struct collective_request *request,
                                      const char *algorithm);

/* Builds, proves and times a schedule. Call collective_free() even if it fails. */
bool collective_build(struct collective *self, const struct collective_request *request,
                      const char *algorithm, takt_error *error);
/* Within core/sharing.h's begin and end. `self` is zeroed except on the builder. */
void collective_share(struct collective *self, const struct collective_request *request,
                      takt_error *error);
void collective_free(struct collective *self);
uint64_t collective_hash(const struct collective *self);

/* Fails unless the schedule keeps to live links, a node sends only what it has, and every member
 * gets, or gives, each piece exactly once. */
bool collective_prove(const struct collective *self, takt_error *error);

/* Nanoseconds under the link model. A message leaves once its pieces are there and its link has
 * sent those of earlier cycles. */
double collective_time(const struct collective *self, takt_error *error);

static inline takt_node link_node(const struct collective *self, uint32_t link) {
    return link & ((1U << self->node_bits) - 1);
}

static inline takt_port link_port(const struct collective *self, uint32_t link) {
    return (takt_port)(link >> self->node_bits);
}

static inline takt_node link_far(const struct collective *self, uint32_t link) {
    return self->far ? self->far[link]
                     : takt_neighbour(self->request.network, link_node(self, link),
                                      link_port(self, link));
}

/* The links that a schedule tells apart, which in a symmetric one are the ports. */
static inline size_t collective_channels(const struct collective *self) {
    return (size_t)self->request.network->ports << (self->symmetric ? 0 : self->node_bits);
}

static inline uint32_t link_channel(const struct collective *self, uint32_t link) {
    return self->symmetric ? link_port(self, link) : link;
}

/* Where the message that begins with transfer `first` ends, in a cycle that ends at `end`. */
static inline size_t message_end(const struct collective *self, size_t first, size_t end) {
    const struct transfer *transfers = self->transfers.items;
    const uint32_t channel = link_channel(self, transfers[first].link);
    while (++first < end && link_channel(self, transfers[first].link) == channel) {
    }
    return first;
}

static inline uint32_t transfer_leg(const struct collective *self, size_t transfer) {
    return self->legs.count ? self->legs.items[transfer] : 0;
}

static inline size_t collective_pieces(const struct collective *self) {
    return (size_t)self->parts * self->chunks;
}

static inline takt_node piece_owner(const struct collective *self, uint32_t piece) {
    return self->request.source + piece % self->chunks;
}

/* A *cell* is where one node keeps one piece. */
static inline size_t cell_of(const struct collective *self, uint32_t piece, takt_node node) {
    return (size_t)piece * self->request.network->nodes + node;
}

static inline size_t collective_cells(const struct collective *self) {
    return collective_pieces(self) * self->request.network->nodes;
}

static inline bool is_member(const struct collective *self, takt_node node) {
    return reach_in_largest(self->request.reach, node);
}

/* The members that own a chunk. */
static inline takt_node collective_owners(const struct collective *self) {
    return self->request.kind == BROADCAST ? 1 : self->members;
}

static inline unsigned collective_phases(const struct collective *self) {
    return self->request.kind == ALLREDUCE ? 2 : 1;
}

/* How many pieces must arrive, if so many nodes take part. */
static inline uint64_t collective_deliveries(const struct collective *self, uint64_t nodes) {
    return (uint64_t)collective_phases(self) * self->parts *
           (self->request.kind == BROADCAST ? 1 : nodes) * (nodes - 1);
}

/* The payload of a message of so many pieces, in whole bytes. */
static inline uint64_t message_bytes(const struct collective *self, size_t pieces) {
    const uint64_t all = (uint64_t)self->parts * collective_owners(self);
    return self->request.bytes / all * pieces + ceil_div(self->request.bytes % all * pieces, all);
}

#endif
