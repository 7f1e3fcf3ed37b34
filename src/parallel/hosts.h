/* The ranks that share a host, and the memory that they can hold once for all. With
 * TAKT_SHARED_MEMORY=0, each rank counts as a host. */
#ifndef TAKT_PARALLEL_HOSTS_H
#define TAKT_PARALLEL_HOSTS_H

#include "parallel/communicator.h"

bool hosts_share_memory(void);

/* Collective. The ranks of `comm` on this host, in their order; ends with comm_close(). */
struct communicator comm_of_host(const struct communicator *comm);

/* Collective on `host`. Each rank that is `able` adds `bytes` to one window. False on all of them
 * if one is not, or if the host has no shared memory to spare. */
bool host_window_open(const struct communicator *host, size_t bytes, bool able, MPI_Win *window);

/* The page-aligned start of the bytes that `rank` of the host has added. */
unsigned char *host_window_part(MPI_Win window, int rank);
void host_window_close(MPI_Win *window);

/* Tables that are written once and then only read. Where a host cannot share them, each of its
 * ranks has a copy, and fills it. */
struct host_memory {
    void *bytes; /* page-aligned, and not zeroed */
    bool fills;  /* whether this rank is the one to write them */

    size_t size;
    bool shared;
    struct communicator host;
    MPI_Win window;
};

/* All are collective. Reserving agrees on the error, and the bytes take no memory until they are
 * written. A rank reads what another wrote only after publishing, so ranks that divide the writing
 * publish after each step. A zeroed struct may be closed. */
bool host_memory_reserve(struct host_memory *memory, const struct communicator *comm, size_t size,
                         takt_error *error);
void host_memory_publish(const struct host_memory *memory);
void host_memory_close(struct host_memory *memory);

#endif
