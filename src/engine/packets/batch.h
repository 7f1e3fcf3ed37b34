/* Packets are stored as one array per field, so that the network and the schedule can work on them
 * in place. */
#ifndef TAKT_ENGINE_PACKETS_BATCH_H
#define TAKT_ENGINE_PACKETS_BATCH_H

#include "core/buckets.h"
#include "schedule/schedule.h"

struct packet {
    takt_node node;
    uint32_t id; /* within its permutation */
    schedule_cursor cursor;
    uint32_t hops;
};

/* A view of at most BATCH packets. */
struct batch {
    size_t count;
    takt_node *nodes;
    uint32_t *ids;
    schedule_cursor *cursors;
    uint32_t *hops; /* NULL where they are not counted */
};

struct batch_room {
    uint32_t fields[4][BATCH];
};

static inline struct batch batch_in(struct batch_room *room, size_t count) {
    return (struct batch){count, room->fields[0], room->fields[1], room->fields[2],
                          room->fields[3]};
}

/* Packets wait in a bucket for the slot of their next hop. */
_Static_assert(NO_SLOT == NO_BUCKET, "a packet without a hop is dropped"); // NOLINT

enum { FIELDS_WITHOUT_HOPS = 3 };

static inline struct batch chunk_batch(const struct buckets *buckets, struct chunk *chunk) {
    return (struct batch){
        chunk->count, chunk->fields, chunk_field(buckets, chunk, 1), chunk_field(buckets, chunk, 2),
        buckets->fields > FIELDS_WITHOUT_HOPS ? chunk_field(buckets, chunk, 3) : NULL};
}

#define BATCH_FIELDS(batch)                                                                        \
    ((const uint32_t *const[]){(batch)->nodes, (batch)->ids, (batch)->cursors, (batch)->hops})

static inline void batch_file(const struct batch *batch, struct buckets *buckets,
                              const slot_id *slots) {
    buckets_insert(buckets, BATCH_FIELDS(batch), batch->count, slots);
}

static inline struct packet batch_get(const struct batch *batch, size_t i) {
    return (struct packet){batch->nodes[i], batch->ids[i], batch->cursors[i],
                           batch->hops ? batch->hops[i] : 0};
}

static inline void batch_put(const struct batch *batch, size_t i, struct packet packet) {
    batch->nodes[i] = packet.node;
    batch->ids[i] = packet.id;
    batch->cursors[i] = packet.cursor;
    if (batch->hops)
        batch->hops[i] = packet.hops;
}

/* Moves the last packet into the gap, so a loop that removes must run backwards. */
static inline struct packet batch_remove(struct batch *batch, size_t i) {
    const struct packet packet = batch_get(batch, i);
    batch_put(batch, i, batch_get(batch, --batch->count));
    return packet;
}

/* Counts the hop in `slot` that took the packets to their nodes, and finds their next slots. */
static inline void batch_advance(const struct batch *batch, struct schedule *schedule, slot_id slot,
                                 slot_id *next_slots) {
    schedule_advance(schedule, slot, batch->nodes, batch->cursors, batch->count, next_slots);
    for (size_t i = 0; batch->hops && i < batch->count; i++)
        batch->hops[i]++;
}

#endif
