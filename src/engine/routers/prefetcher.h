/* A large network's state comes from memory. The processor fetches only a few dozen lines at a
 * time, and stalls when asked for more. So what later chunks will need is noted in a queue, and
 * asked for in small bursts between the passes over this chunk. */
#ifndef TAKT_ENGINE_ROUTERS_PREFETCHER_H
#define TAKT_ENGINE_ROUTERS_PREFETCHER_H

#include "core/lanes.h"

/* A burst is so many lines of the cache that a chunk's passes together empty the queue. */
enum {
    HEADS_BURST = 16,
    FLITS_BURST = 28,
    MOST_PREFETCHED_ITEMS = 128,
    MOST_PREFETCHED_ARRAYS = 7
};

struct prefetcher {
    size_t done, count;
    const char *addresses[MOST_PREFETCHED_ARRAYS * MOST_PREFETCHED_ITEMS + FLITS_BURST];
};

/* Into the second level of the cache, for which more lines may be under way than for the first. A
 * small network has no queue. */
ALWAYS_INLINE void prefetch_burst(struct prefetcher *queue, size_t lines) {
    if (!queue || queue->done >= queue->count)
        return;
    const char *const *addresses = queue->addresses + queue->done;
    queue->done += lines;
    _Pragma("GCC unroll 32") for (size_t i = 0; i < lines; i++)
        __builtin_prefetch(addresses[i], 0, 2);
}

/* Asks for all that is left. */
ALWAYS_INLINE void prefetch_rest(struct prefetcher *queue) {
    while (queue->done < queue->count)
        prefetch_burst(queue, HEADS_BURST);
    queue->done = queue->count = 0;
}

/* Notes the items `array[indices[i] >> shift]`. */
ALWAYS_INLINE void prefetch_later(struct prefetcher *queue, const void *array, size_t item_size,
                                  const uint32_t *indices, unsigned shift, size_t count) {
    const char **restrict end = queue->addresses + queue->count;
    count = MIN(count, MOST_PREFETCHED_ITEMS);
    EACH_LANE(i, count)
        end[i] = (const char *)array + (indices[i] >> shift) * item_size;
    queue->count += count;
}

#define PREFETCH_LATER(queue, array, ...) prefetch_later(queue, array, sizeof *(array), __VA_ARGS__)

#endif
