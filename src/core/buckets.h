/* Numbered buckets of items in no order. An item is two to five words, stored as one array per
 * field. Models file packets under the time of their next hop, so that a waiting packet costs
 * nothing.
 *
 * Where buckets are taken in order and outnumber the items, they are opened a window at a time.
 * Until then, the items of a window share one more bucket, and have their numbers as one more
 * field. */
#ifndef TAKT_CORE_BUCKETS_H
#define TAKT_CORE_BUCKETS_H

#include "core/memory.h"

#define NO_BUCKET UINT32_MAX

enum { MOST_FIELDS = 5 };

struct chunk {
    struct chunk *next;
    const struct chunk *later; /* mostly the one after the next; only for prefetches */
    size_t count;
    uint32_t fields[]; /* one after the other, each with room for a full chunk */
};

/* A stack of chunks. The top one's first field fills from `end` to `limit`. */
struct bucket {
    uint32_t *end, *limit;
};

struct span {
    const char *start;
    size_t bytes;
};

struct slab {
    void *pages;
    size_t bytes;
};

struct buckets {
    struct bucket *all;   /* those of the windows, and then the open ones */
    unsigned window_bits; /* 0 without windows; then all buckets are open */
    size_t windows;
    size_t first, open; /* the open ones' first number, and how many they are */
    size_t fields;
    size_t chunk_room; /* at most BATCH */
    size_t chunk_bytes;
    struct chunk *spare;
    /* Memory that the caller needs next, and that the next buckets_insert() prefetches. Spread over
     * that work, the misses cost far less than all at once. */
    struct span wanted;
    LIST(struct slab) slabs;
    char *unused, *unused_end;
    takt_error *error;
};

struct bucket_shape {
    size_t count, fields;
    size_t items;  /* as expected at once; there may be more */
    size_t ranks;  /* optional: of one host, which each have such buckets */
    bool in_order; /* they are taken in order, after buckets_open(), and have at most four fields */
};

bool buckets_init(struct buckets *buckets, struct bucket_shape shape, takt_error *error);
void buckets_free(struct buckets *buckets);
double buckets_memory(struct bucket_shape shape);

void buckets_open_windows(struct buckets *buckets, size_t first, size_t end);

/* Comes before any look at the buckets from `first` to before `end`. All earlier ones are empty. */
static inline void buckets_open(struct buckets *buckets, size_t first, size_t end) {
    if (buckets->window_bits && (first == 0 || end > buckets->first + buckets->open))
        buckets_open_windows(buckets, first, end);
}

/* Puts each of at most BATCH items in the bucket of its number, or drops it if that is NO_BUCKET.
 * Sets the error if memory runs out. */
void buckets_insert(struct buckets *buckets, const uint32_t *const *fields, size_t count,
                    const uint32_t *numbers);

/* The same for items that share their bucket. */
void buckets_insert_together(struct buckets *buckets, const uint32_t *const *fields, size_t count,
                             uint32_t number);

/* Adds a chunk that was taken from a bucket, without a copy. */
void buckets_adopt(struct buckets *buckets, struct chunk *chunk, uint32_t number);

/* An open bucket's index in `all`. Those below `windows` + `open` hold all items. */
static inline size_t buckets_place(const struct buckets *buckets, uint32_t number) {
    return buckets->windows + number - buckets->first;
}

/* The bucket's chunks, which stay in it. */
struct chunk *buckets_peek_at(const struct buckets *buckets, size_t place);

static inline struct chunk *buckets_peek(const struct buckets *buckets, uint32_t number) {
    return buckets_peek_at(buckets, buckets_place(buckets, number));
}

/* After items have been taken out of those chunks. */
static inline void buckets_shrink(struct buckets *buckets, uint32_t number, struct chunk *top) {
    buckets->all[buckets_place(buckets, number)].end = top->fields + top->count;
}

/* The bucket's chunks, which the caller must recycle. */
struct chunk *buckets_take(struct buckets *buckets, uint32_t number);

static inline uint32_t *chunk_field(const struct buckets *buckets, struct chunk *chunk,
                                    size_t field) {
    return chunk->fields + field * buckets->chunk_room;
}

/* Chunks are scattered in memory, so the hardware prefetcher cannot find the coming ones. These
 * are the fields from `first` to before `end` of one of them; the first field has the header. */
static inline struct span chunk_coming(const struct buckets *buckets, const struct chunk *chunk,
                                       size_t first, size_t end) {
    const size_t field_bytes = buckets->chunk_room * sizeof(uint32_t);
    if (!chunk->later || first >= end)
        return (struct span){(const char *)chunk, 0};
    return (struct span){(const char *)chunk->later + first * field_bytes,
                         sizeof *chunk + (end - first) * field_bytes};
}

/* The processor drops some of the prefetches if very many come at once. */
ALWAYS_INLINE void span_prefetch(struct span span) {
    for (size_t offset = 0; offset < span.bytes; offset += 64)
        __builtin_prefetch(span.start + offset, 0, 2);
}

/* Returns the chunk that followed. */
static inline struct chunk *buckets_recycle(struct buckets *buckets, struct chunk *chunk) {
    struct chunk *next = chunk->next;
    chunk->next = buckets->spare;
    buckets->spare = chunk;
    return next;
}

#endif
