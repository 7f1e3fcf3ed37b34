#include "parallel/host_sharing.h"

#include <malloc.h>
#include <sys/mman.h>

/* Below this, a copy for each rank costs less than a window. */
enum { FEWEST_SHARED_BYTES = 1 << 16 };

static bool agree(struct sharing *sharing, takt_error *error) {
    return comm_agree(((struct host_sharing *)sharing)->comm, error);
}

static bool begin(struct sharing *sharing, takt_error *error) {
    struct host_sharing *self = (struct host_sharing *)sharing;
    self->host = comm_of_host(self->comm);
    self->earlier_arrays = self->arrays.count;
    return comm_agree(self->comm, error) && comm_is_root(&self->host);
}

static const struct host_memory *memory_of(const struct host_sharing *self, const void *array) {
    for (size_t i = 0; i < self->arrays.count; i++)
        if (self->arrays.items[i].bytes == array)
            return &self->arrays.items[i];
    return NULL;
}

static bool copy(struct sharing *sharing, void *value, size_t bytes, takt_error *error) {
    const struct host_sharing *self = (struct host_sharing *)sharing;
    const struct host_memory *memory = memory_of(self, value);
    if (!comm_agree(&self->host, error))
        return false;
    if (memory && memory->shared)
        host_memory_publish(memory);
    else
        comm_broadcast(&self->host, value, bytes);
    return true;
}

/* Gives back the array's pages as they are copied, so that the host never holds it twice. */
static void drain(char *copy, char *array, size_t bytes) {
    size_t done = MIN(-(uintptr_t)array % HUGE_PAGE, bytes);
    memcpy(copy, array, done);
    for (; done + HUGE_PAGE <= bytes; done += HUGE_PAGE) {
        memcpy(copy + done, array + done, HUGE_PAGE);
        madvise(array + done, HUGE_PAGE, MADV_DONTNEED);
    }
    memcpy(copy + done, array + done, bytes - done);
}

/* Returns this rank's view of the array, or NULL on an error. */
static void *publish(struct host_sharing *self, void *array, size_t bytes, takt_error *error) {
    const struct communicator *host = &self->host;
    struct host_memory memory = {0};
    (void)list_reserve(&self->arrays, 1, error);
    if (!comm_agree(host, error) || !host_memory_reserve(&memory, host, bytes, error)) {
        host_memory_close(&memory);
        return NULL;
    }
    if (array)
        drain(memory.bytes, array, bytes);
    if (!memory.shared)
        comm_broadcast(host, memory.bytes, bytes);
    host_memory_publish(&memory);
    self->arrays.items[self->arrays.count++] = memory;
    return memory.bytes;
}

/* An error is the same on all ranks of the host here, since every step agrees on it. */
static void move(struct sharing *sharing, void **array, size_t bytes, takt_error *error) {
    struct host_sharing *self = (struct host_sharing *)sharing;
    if (!comm_is_root(&self->host))
        *array = NULL;
    if (self->host.ranks == 1 || !error_free(error))
        return;
    if (bytes < FEWEST_SHARED_BYTES) {
        *array = *array ? *array : allocate(bytes, 1, error);
        copy(sharing, *array, bytes, error);
        return;
    }
    void *shared = publish(self, *array, bytes, error);
    if (shared) {
        free(*array);
        *array = shared;
    }
}

static void end(struct sharing *sharing, takt_error *error) {
    struct host_sharing *self = (struct host_sharing *)sharing;
    /* The heap would keep what the building took, which only its own rank can use again. */
    if (self->arrays.count > self->earlier_arrays)
        malloc_trim(0);
    comm_close(&self->host);
    comm_agree(self->comm, error);
}

static bool owns(const struct sharing *sharing, const void *array) {
    return memory_of((const struct host_sharing *)sharing, array) != NULL;
}

struct host_sharing host_sharing_for(const struct communicator *comm) {
    return (struct host_sharing){{agree, begin, copy, move, end, owns}, .comm = comm};
}

void host_sharing_close(struct host_sharing *self) {
    for (size_t i = 0; i < self->arrays.count; i++)
        host_memory_close(&self->arrays.items[i]);
    free(self->arrays.items);
}
