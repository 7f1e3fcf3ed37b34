#include "engine/packets/buckets.h"

/* Big enough to stream through, but small next to a bucket, whose top chunk is half empty. */
static size_t chunk_packets_for(uint32_t slots, size_t packets) {
    size_t places = 4;
    while (places < BATCH && places * slots < packets)
        places *= 2;
    return places - 1; /* the header takes one place */
}

static size_t chunk_bytes(size_t chunk_packets) {
    return sizeof(struct chunk) + chunk_packets * sizeof(struct packet);
}

double buckets_memory(uint32_t slots, size_t packets) {
    size_t chunk_packets = chunk_packets_for(slots, packets);
    double chunks = (double)packets / (double)chunk_packets + (double)MIN(slots, packets) / 2;
    return chunks * (double)chunk_bytes(chunk_packets) + (double)slots * sizeof(struct bucket);
}

bool buckets_init(struct buckets *buckets, uint32_t slots, size_t packets, struct error *error) {
    *buckets = (struct buckets){.by_slot = allocate(slots, sizeof(struct bucket), error),
                                .chunk_packets = chunk_packets_for(slots, packets),
                                .next_slab_bytes = (size_t)buckets_memory(slots, packets) + 4096,
                                .error = error};
    return buckets->by_slot != NULL;
}

void buckets_free(struct buckets *buckets) {
    for (size_t i = 0; i < buckets->slabs.count; i++)
        release_pages(buckets->slabs.items[i].pages, buckets->slabs.items[i].bytes);
    free(buckets->slabs.items);
    free(buckets->by_slot);
}

static bool add_slab(struct buckets *buckets) {
    if (!error_free(buckets->error) || !list_reserve(&buckets->slabs, 1, buckets->error))
        return false;
    size_t bytes = buckets->next_slab_bytes;
    char *pages = allocate_pages(bytes, buckets->error);
    if (!pages)
        return false;
    buckets->slabs.items[buckets->slabs.count++] = (struct slab){pages, bytes};
    buckets->uncut = pages;
    buckets->uncut_end = pages + bytes;
    buckets->next_slab_bytes = MAX(bytes / 8, (size_t)4 << 20);
    return true;
}

static struct chunk *new_chunk(struct buckets *buckets) {
    struct chunk *chunk = buckets->spare;
    if (chunk) {
        buckets->spare = chunk->next;
        return chunk;
    }
    size_t bytes = chunk_bytes(buckets->chunk_packets);
    if ((size_t)(buckets->uncut_end - buckets->uncut) < bytes && !add_slab(buckets))
        return NULL;
    buckets->uncut += bytes;
    return (void *)(buckets->uncut - bytes);
}

static struct chunk *top_chunk(const struct buckets *buckets, const struct bucket *bucket) {
    if (!bucket->limit)
        return NULL;
    return (void *)((char *)bucket->limit - chunk_bytes(buckets->chunk_packets));
}

bool buckets_extend(struct buckets *buckets, struct bucket *bucket) {
    struct chunk *chunk = new_chunk(buckets);
    if (!chunk)
        return false;
    chunk->next = top_chunk(buckets, bucket);
    if (chunk->next)
        chunk->next->count = buckets->chunk_packets;
    *bucket = (struct bucket){chunk->packets, chunk->packets + buckets->chunk_packets};
    return true;
}

struct chunk *buckets_peek(struct buckets *buckets, slot_id slot) {
    const struct bucket *bucket = &buckets->by_slot[slot];
    struct chunk *top = top_chunk(buckets, bucket);
    if (top)
        top->count = (size_t)(bucket->end - top->packets);
    return top;
}

struct chunk *buckets_take(struct buckets *buckets, slot_id slot) {
    struct chunk *top = buckets_peek(buckets, slot);
    buckets->by_slot[slot] = (struct bucket){0};
    return top;
}
