/* Packets, filed under the slot in which they hop next, so that waiting costs nothing. */
#ifndef TAKT_ENGINE_PACKETS_BUCKETS_H
#define TAKT_ENGINE_PACKETS_BUCKETS_H

#include "plan/plan.h"

struct packet {
    node_id node;
    uint32_t id; /* within its permutation */
    plan_cursor cursor;
    uint32_t hops;
};

struct chunk {
    struct chunk *next;
    size_t count;
    struct packet packets[];
};

/* A stack of chunks, of which the top one fills from `end` to `limit`. */
struct bucket {
    struct packet *end, *limit;
};

struct slab {
    void *pages;
    size_t bytes;
};

struct buckets {
    struct bucket *by_slot;
    size_t chunk_packets; /* below BATCH */
    struct chunk *spare;
    LIST(struct slab) slabs;
    char *uncut, *uncut_end;
    size_t next_slab_bytes;
    struct error *error;
};

/* `packets` is how many are expected at once; there may be more. */
bool buckets_init(struct buckets *buckets, uint32_t slots, size_t packets, struct error *error);
void buckets_free(struct buckets *buckets);
double buckets_memory(uint32_t slots, size_t packets);

bool buckets_extend(struct buckets *buckets, struct bucket *bucket);

/* Out of memory, the packet is dropped and the error set. */
static inline void bucket_add(struct buckets *buckets, struct bucket *bucket,
                              struct packet packet) {
    if (UNLIKELY(bucket->end == bucket->limit) && !buckets_extend(buckets, bucket))
        return;
    struct packet *place = bucket->end++;
    __builtin_prefetch(place + 8, 1);
    *place = packet;
}

static inline void buckets_add(struct buckets *buckets, slot_id slot, struct packet packet) {
    bucket_add(buckets, &buckets->by_slot[slot], packet);
}

/* Chunks lie anywhere, so the processor cannot guess the next one. */
static inline void chunk_prefetch(const struct chunk *chunk) {
    for (size_t offset = 0; chunk && offset < 1024; offset += 64)
        __builtin_prefetch((const char *)chunk + offset);
}

/* The slot's chunks, which stay in it. */
struct chunk *buckets_peek(struct buckets *buckets, slot_id slot);

/* The slot's chunks, which the caller must recycle. */
struct chunk *buckets_take(struct buckets *buckets, slot_id slot);

/* Returns the chunk that followed. */
static inline struct chunk *buckets_recycle(struct buckets *buckets, struct chunk *chunk) {
    struct chunk *next = chunk->next;
    chunk->next = buckets->spare;
    buckets->spare = chunk;
    return next;
}

#endif
