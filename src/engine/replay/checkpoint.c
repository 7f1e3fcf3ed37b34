/* A rank's state as bytes: its parts one after the other, and then their hash. */
#include "core/random.h"
#include "engine/replay/state.h"

struct cursor {
    unsigned char *out;      /* when saving */
    const unsigned char *in; /* when restoring */
    size_t at, size;
    takt_error *error;
};

static void copy(struct cursor *cursor, void *part, size_t size) {
    if (size > 0 && cursor->at + size <= cursor->size)
        cursor->in ? memcpy(part, cursor->in + cursor->at, size)
                   : memcpy(cursor->out + cursor->at, part, size);
    cursor->at += size;
}

/* Gives the items that are to be copied: the same, or when restoring new ones. */
static void *copy_list(struct cursor *cursor, void *items, size_t *count, size_t *capacity,
                       size_t size) {
    copy(cursor, count, sizeof *count);
    if (cursor->in) {
        free(items);
        items = *count <= cursor->size / size ? allocate(*count, size, cursor->error) : NULL;
        cursor->at += items ? 0 : cursor->size;
        *capacity = *count = items ? *count : 0;
    }
    copy(cursor, items, *count * size);
    return items;
}

#define COPY_LIST(cursor, list)                                                                    \
    ((list).items =                                                                                \
         copy_list(cursor, (list).items, &(list).count, &(list).capacity, sizeof *(list).items))

static void copy_rank(struct cursor *cursor, const takt_workload *workload, struct rank *rank) {
    const struct replay *replay = workload->context;
    const size_t count = rank->program->count;
    copy(cursor, &rank->is, sizeof rank->is);
    copy(cursor, rank->cpus, rank->program->cpus * sizeof *rank->cpus);
    copy(cursor, rank->states, count * sizeof *rank->states);
    COPY_LIST(cursor, rank->timers);
    COPY_LIST(cursor, rank->transfers);
    COPY_LIST(cursor, rank->inbound);
    COPY_LIST(cursor, rank->early);
    COPY_LIST(cursor, rank->answers);
    size_t capacity = rank->peers.capacity;
    copy(cursor, &capacity, sizeof capacity);
    if (capacity > rank->peers.capacity && capacity <= cursor->size)
        rank_make_peers(workload->data, rank, capacity);
    copy(cursor, &rank->peers.count, sizeof rank->peers.count);
    copy(cursor, rank->peers.items, rank->peers.capacity * sizeof *rank->peers.items);
    if (rank->records)
        copy(cursor, rank->records,
             count * MIN(rank->is.iteration + (size_t)1, replay->application->iterations) *
                 sizeof *rank->records);
    if (!cursor->in || cursor->at < cursor->size) /* release 0.2.0 had no such queues */
        copy(cursor, rank->receiving, rank->program->cpus * sizeof *rank->receiving);
}

size_t replay_save(takt_workload *workload, takt_terminal terminal, void *bytes, size_t room) {
    struct cursor cursor = {.out = bytes, .size = room};
    executor_take_deferred(workload->data);
    copy_rank(&cursor, workload, rank_on(workload, terminal));
    uint64_t hash = cursor.at <= room ? XXH3_64bits_withSeed(bytes, cursor.at, terminal) : 0;
    copy(&cursor, &hash, sizeof hash);
    return cursor.at;
}

bool replay_restore(takt_workload *workload, takt_terminal terminal, const void *bytes,
                    size_t size) {
    uint64_t hash = 0;
    if (size < sizeof hash)
        return false;
    struct cursor cursor = {.in = bytes, .size = size - sizeof hash, .error = workload->error};
    memcpy(&hash, cursor.in + cursor.size, sizeof hash);
    if (hash != XXH3_64bits_withSeed(bytes, cursor.size, terminal))
        return false;
    copy_rank(&cursor, workload, rank_on(workload, terminal));
    return cursor.at == cursor.size;
}
