/* The state of the slotted rings, shared by the files of this folder. */
#ifndef TAKT_ENGINE_RINGS_STATE_H
#define TAKT_ENGINE_RINGS_STATE_H

#include "core/random.h"
#include "engine/mover.h"
#include "engine/recorder.h"
#include "engine/rings/rings.h"
#include "engine/rings/sampler.h"
#include "engine/rings/settling.h"

#define EMPTY NO_NODE /* the destination in a slot without a packet */

/* A packet has the words after the first only where a trace or a fault may have to name it. In a
 * slot, HOPS is less the cycle of boarding. */
enum { DESTINATION, SOURCE, SERIAL, HOPS, PACKET_WORDS };

enum { GROUP = 32 }; /* slots that are looked at together */

/* A list of cells from the pool. A cell is the next cell's number, then a packet. */
struct queue {
    uint32_t head, tail, length;
};

struct ending {
    node_id node;
    uint32_t packet[PACKET_WORDS];
    int32_t delivered;
};

struct ring_model {
    struct model model;
    struct ring_setup setup;
    port_id rings;
    uint32_t words;
    uint64_t draw_key, turn_key, digest_key;
    sampler *samplers;  /* by kind */
    uint8_t *kind_of;   /* by place */
    port_id *only_ring; /* if switched, by route: of its next hop; NO_PORT where it has a choice */
    uint32_t *made;     /* by place: packets so far */

    struct mover mover;
    void *pages;
    size_t page_bytes, stride;
    uint32_t *waiting;    /* by ring: a bit for each place whose queue is not empty */
    struct queue *queues; /* by place, then ring */
    LIST(uint32_t) pool;
    uint32_t spare; /* the first of a list of free cells, or NO_NODE */

    uint64_t packets_made;
    struct ring_counts *counts; /* of this rank; only their sums over the ranks have a meaning */
    struct settling settling;
    bool settled;
    uint32_t last_death; /* among this rank's links */

    /* For a trace. */
    uint32_t *held;                   /* by place: packets in its queues */
    LIST(struct ending) endings;      /* since the last flush */
    LIST(uint64_t) endings_per_cycle; /* likewise */
    size_t counted_endings;
};

/* One word of each slot of a ring, by the place that the slot is at. */
static inline uint32_t *slots_of(const struct ring_model *self, uint32_t ring, uint32_t word) {
    return (uint32_t *)self->pages + LANE_MARGIN +
           ((size_t)word * self->rings + ring) * self->stride;
}

static inline uint32_t *waiting_on(const struct ring_model *self, uint32_t ring) {
    return self->waiting + ring * (self->stride / GROUP);
}

static inline uint64_t packet_id(const struct ring_model *self, uint32_t source, uint32_t serial) {
    return (uint64_t)serial * self->model.simulation->network->nodes + source;
}

/* cycle.c */
void rings_emit(struct model *model);
void rings_interior(struct model *model);
void rings_absorb(struct model *model);
/* Fills the queues and the slots, before the first cycle. */
void rings_fill(struct ring_model *self);
void rings_enqueue(struct ring_model *self, uint32_t place, uint32_t ring, const uint32_t *packet);

/* records.c: only with a recorder */
extern const struct series_spec ring_packet_columns;
void rings_record_hops(struct ring_model *self, port_id ring);
void rings_record_cycle(struct ring_model *self);
void rings_record(struct model *model);
void rings_describe(struct model *model, struct store *store);

/* transfer.c */
void rings_transfer(struct model *model, struct snapshot *snapshot);
uint64_t rings_fingerprint(struct model *model);

#endif
