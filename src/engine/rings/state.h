/* The state of the slotted rings, shared by the files of this folder. */
#ifndef TAKT_ENGINE_RINGS_STATE_H
#define TAKT_ENGINE_RINGS_STATE_H

#include "core/random.h"
#include "engine/rings/kernels.h"
#include "engine/rings/rings.h"
#include "engine/rings/sampler.h"
#include "engine/rings/settling.h"
#include "engine/waves/mover.h"
#include "simulation/observer.h"

enum { MOST_GROUPS = 256 }; /* that are looked at together */

/* Checkpoints store this layout, without the words that packets lack. */
struct queued_packet {
    takt_node node;
    uint32_t ring, position;
    uint32_t words[PACKET_WORDS];
};

struct ending {
    takt_node node;
    uint32_t packet[PACKET_WORDS];
    int32_t delivered;
};

struct ring_counts {
    uint64_t boarded, left, hops;
};

struct ring_model;

/* What nodes do, and how they keep their queue for each ring. */
struct node_ops {
    double (*memory)(const struct ring_model *self, uint32_t local_nodes);
    /* Makes `queues`, all empty. */
    bool (*create)(struct ring_model *self);
    void (*release)(struct ring_model *self);
    /* Makes the first packets of a batch of nodes, and may overwrite `locals`. */
    void (*fill)(struct ring_model *self, struct local_batch *locals);
    /* One of these two: for some local nodes once a ring has moved, or for all once all have. */
    void (*serve_ring)(struct ring_model *self, takt_port ring, uint32_t first, uint32_t end);
    void (*serve_all)(struct ring_model *self);
    /* Optional: the packets on these nodes' links have been lost. */
    void (*replace)(struct ring_model *self, const struct local_batch *locals);
    /* Adds the lengths to each ring's `queued` and `longest`. */
    void (*measure)(const struct ring_model *self, struct ring_totals *rings);
    void (*list)(const struct ring_model *self, byte_list *records);
    /* Puts a packet at the end of its queue. False if it cannot have been there. */
    bool (*restore)(struct ring_model *self, const struct queued_packet *packet);
};

extern const struct node_ops unswitched_nodes, switched_nodes;

struct ring_model {
    struct model model;
    struct ring_setup setup;
    const struct node_ops *node_ops;
    struct ring_kernels kernels;
    takt_port rings;
    uint32_t words;
    uint64_t draw_key, turn_key, digest_key;
    sampler *samplers; /* by kind */
    uint32_t *made;    /* by local node: packets so far */

    struct mover mover;
    void *pages;
    size_t page_bytes, stride;
    void *queues;

    uint64_t packets_made;
    uint64_t lately_made;       /* in the last cycle */
    struct ring_counts *counts; /* of this rank; only their sums over the ranks have a meaning */
    double *longest_queues;     /* by ring, while a mark is set */
    struct settling settling;
    bool settled;
    uint32_t last_death; /* among this rank's links */

    /* For a trace. */
    uint32_t *held;                   /* by local node: packets in its queues */
    LIST(struct ending) endings;      /* since the last flush */
    LIST(uint64_t) endings_per_cycle; /* likewise */
    size_t counted_endings;
};

/* One word of each slot of a ring, by the local node that the slot is at. */
static inline uint32_t *slots_of(const struct ring_model *self, uint32_t ring, uint32_t word) {
    return (uint32_t *)self->pages + WAVE_MARGIN +
           ((size_t)word * self->rings + ring) * self->stride;
}

static inline uint64_t packet_id(const struct ring_model *self, uint32_t source, uint32_t serial) {
    return (uint64_t)serial * self->model.simulation->network->nodes + source;
}

static inline size_t queued_bytes(const struct ring_model *self) {
    return offsetof(struct queued_packet, words) + self->words * sizeof(uint32_t);
}

static inline void rings_count_held(struct ring_model *self, const struct local_batch *locals,
                                    int change) {
    for (size_t i = 0; self->held && i < locals->count; i++)
        self->held[locals->items[i]] += (uint32_t)change;
}

/* cycle.c */
void rings_emit(struct model *model);
void rings_interior(struct model *model);
void rings_absorb(struct model *model);
/* Fills the queues and the slots, before the first cycle. */
void rings_fill(struct ring_model *self);
/* The nodes' next packets, which they must queue. */
void rings_draw(struct ring_model *self, const struct local_batch *locals,
                struct packet_batch *batch);
/* For the packets that have been unloaded at these nodes. */
void rings_deliver(struct ring_model *self, const struct local_batch *locals, takt_port ring);

/* records.c: only with a recorder */
extern const struct series_spec ring_packet_columns;
void rings_record_hops(struct ring_model *self, takt_port ring);
/* Before anything else boards. A delivered packet has been unloaded. */
void rings_record_endings(struct ring_model *self, const struct local_batch *locals, takt_port ring,
                          bool lost);
void rings_record_cycle(struct ring_model *self);
void rings_record(struct model *model);
void rings_describe(struct model *model, struct store *store);

/* checkpoint.c */
void rings_checkpoint(struct model *model, struct snapshot *snapshot);
uint64_t rings_fingerprint(struct model *model);

#endif
