#include "parallel/hosts.h"

#include "core/memory.h"

#include <sys/statvfs.h>

enum { PAGE = 4096 };

bool hosts_share_memory(void) {
    const char *setting = getenv("TAKT_SHARED_MEMORY");
    return !setting || strcmp(setting, "0") != 0;
}

struct communicator comm_of_host(const struct communicator *comm) {
    struct communicator host = {MPI_COMM_NULL, 0, 1};
    if (comm->ranks > 1)
        MPI_Comm_split_type(comm->communicator,
                            hosts_share_memory() ? MPI_COMM_TYPE_SHARED : MPI_UNDEFINED, 0,
                            MPI_INFO_NULL, &host.communicator);
    if (host.communicator == MPI_COMM_NULL)
        return comm_of_one();
    MPI_Comm_rank(host.communicator, &host.rank);
    MPI_Comm_size(host.communicator, &host.ranks);
    return host;
}

static bool true_on_all(const struct communicator *host, bool here) {
    uint64_t against = !here;
    comm_sum(host, &against, 1);
    return against == 0;
}

/* Containers often have a tiny /dev/shm, and touching more than it holds kills a process. */
bool host_window_open(const struct communicator *host, size_t bytes, bool able, MPI_Win *window) {
    uint64_t all = bytes;
    comm_sum(host, &all, 1);
    struct statvfs disk;
    if (host->ranks == 1 || all == 0 ||
        !true_on_all(host, able && statvfs("/dev/shm", &disk) == 0 &&
                               all < disk.f_bavail * disk.f_frsize / 4))
        return false;
    void *base = NULL;
    MPI_Comm_set_errhandler(host->communicator, MPI_ERRORS_RETURN);
    const int result = MPI_Win_allocate_shared((MPI_Aint)bytes + PAGE, 1, MPI_INFO_NULL,
                                               host->communicator, (void *)&base, window);
    MPI_Comm_set_errhandler(host->communicator, MPI_ERRORS_ARE_FATAL);
    if (!true_on_all(host, result == MPI_SUCCESS))
        return false;
    MPI_Win_lock_all(MPI_MODE_NOCHECK, *window);
    return true;
}

/* Mappings start on a page, so all ranks round a part's start alike. */
unsigned char *host_window_part(MPI_Win window, int rank) {
    MPI_Aint size = 0;
    int unit = 0;
    unsigned char *base = NULL;
    MPI_Win_shared_query(window, rank, &size, &unit, (void *)&base);
    return base + -(uintptr_t)base % PAGE;
}

void host_window_close(MPI_Win *window) {
    MPI_Win_unlock_all(*window);
    MPI_Win_free(window);
}

bool host_memory_reserve(struct host_memory *memory, const struct communicator *comm, size_t size,
                         takt_error *error) {
    *memory = (struct host_memory){.size = size, .host = comm_of_host(comm)};
    const bool is_first = comm_is_root(&memory->host);
    memory->shared = host_window_open(&memory->host, is_first ? size : 0, true, &memory->window);
    memory->fills = is_first || !memory->shared;
    if (memory->shared) {
        memory->bytes = host_window_part(memory->window, 0);
    } else {
        comm_close(&memory->host);
        memory->bytes = allocate_pages(size, error);
    }
    return comm_agree(comm, error);
}

void host_memory_publish(const struct host_memory *memory) {
    if (!memory->shared)
        return;
    MPI_Win_sync(memory->window);
    MPI_Barrier(memory->host.communicator);
    MPI_Win_sync(memory->window);
}

void host_memory_close(struct host_memory *memory) {
    if (memory->shared) {
        host_window_close(&memory->window);
        comm_close(&memory->host);
    } else {
        release_pages(memory->bytes, memory->size);
    }
}
