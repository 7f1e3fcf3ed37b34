/* The transport of core/sharing.h, on the hosts' shared memory. */
#ifndef TAKT_PARALLEL_HOST_SHARING_H
#define TAKT_PARALLEL_HOST_SHARING_H

#include "core/sharing.h"
#include "parallel/hosts.h"

struct host_sharing {
    struct sharing sharing;
    const struct communicator *comm; /* may change between structures */
    struct communicator host;        /* from a beginning to its end */
    LIST(struct host_memory) arrays;
    size_t earlier_arrays; /* how many of those there were at the last beginning */
};

struct host_sharing host_sharing_for(const struct communicator *comm);

/* Collective. Releases every array that was moved. */
void host_sharing_close(struct host_sharing *self);

#endif
