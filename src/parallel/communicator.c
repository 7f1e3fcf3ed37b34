/* A communicator of one rank makes no MPI call here, so --resolve works where MPI cannot start. */
#include "parallel/communicator.h"

#include "core/memory.h"

/* MPI counts are ints. */
enum { MOST_AT_ONCE = 1 << 27 };

bool comm_open(struct communicator *comm, MPI_Comm communicator, takt_error *error) {
    int started = 0;
    int ended = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (!started || ended)
        return refuse(error, "MPI is not running; call takt_start() or MPI_Init() first");
    int between_groups = 0;
    if (communicator != MPI_COMM_NULL)
        MPI_Comm_test_inter(communicator, &between_groups);
    if (communicator == MPI_COMM_NULL || between_groups)
        return refuse(error, "a job cannot run on %s; give it an intracommunicator",
                      between_groups ? "an intercommunicator" : "MPI_COMM_NULL");
    MPI_Comm_dup(communicator, &comm->communicator);
    MPI_Comm_set_errhandler(comm->communicator, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(comm->communicator, &comm->rank);
    MPI_Comm_size(comm->communicator, &comm->ranks);
    return true;
}

void comm_close(struct communicator *comm) {
    if (comm->communicator != MPI_COMM_SELF)
        MPI_Comm_free(&comm->communicator);
}

bool comm_agree(const struct communicator *comm, takt_error *error) {
    if (comm->ranks == 1)
        return error_free(error);
    int first = error_free(error) ? comm->ranks : comm->rank;
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, comm->communicator);
    if (first < comm->ranks)
        MPI_Bcast(error, sizeof *error, MPI_BYTE, first, comm->communicator);
    return error_free(error);
}

void comm_sum(const struct communicator *comm, uint64_t *values, size_t count) {
    for (size_t done = 0; comm->ranks > 1 && done < count; done += MOST_AT_ONCE)
        MPI_Allreduce(MPI_IN_PLACE, values + done, (int)MIN(count - done, MOST_AT_ONCE),
                      MPI_UINT64_T, MPI_SUM, comm->communicator);
}

void comm_max(const struct communicator *comm, double *values, size_t count) {
    if (comm->ranks > 1)
        MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_DOUBLE, MPI_MAX, comm->communicator);
}

/* Signed for the same reason as in comm_first(). */
void comm_max_counts(const struct communicator *comm, uint64_t *values, size_t count) {
    for (size_t done = 0; comm->ranks > 1 && done < count; done += MOST_AT_ONCE)
        MPI_Allreduce(MPI_IN_PLACE, values + done, (int)MIN(count - done, MOST_AT_ONCE),
                      MPI_INT64_T, MPI_MAX, comm->communicator);
}

void comm_fold(const struct communicator *comm, enum fold fold, uint64_t *values, size_t count) {
    enum { PIECE = 1 << 16 }; /* MPI takes buffers of this size */
    const bool is_root = comm_is_root(comm);
    for (size_t done = 0; comm->ranks > 1 && done < count; done += PIECE)
        MPI_Reduce(is_root ? MPI_IN_PLACE : values + done, is_root ? values + done : NULL,
                   (int)MIN(count - done, PIECE), fold == FOLD_SUM ? MPI_UINT64_T : MPI_INT64_T,
                   fold == FOLD_SUM ? MPI_SUM : MPI_MAX, 0, comm->communicator);
    if (!is_root)
        memory_clear(values, count * sizeof *values);
}

/* Some MPI libraries compare unsigned words as signed, so compare signed ones on purpose. */
static uint64_t smallest(const struct communicator *comm, uint64_t value) {
    const uint64_t sign = UINT64_C(1) << 63;
    value ^= sign;
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_MIN, comm->communicator);
    return value ^ sign;
}

void comm_first(const struct communicator *comm, uint64_t *words, size_t count) {
    bool in_the_running = true;
    for (size_t i = 0; comm->ranks > 1 && i < count; i++) {
        uint64_t least = smallest(comm, in_the_running ? words[i] : UINT64_MAX);
        in_the_running = in_the_running && words[i] == least;
        words[i] = least;
    }
}

void comm_sum_before(const struct communicator *comm, const uint64_t *values, size_t count,
                     uint64_t *before) {
    if (comm->ranks > 1)
        MPI_Exscan(values, before, (int)count, MPI_UINT64_T, MPI_SUM, comm->communicator);
    if (comm_is_root(comm))
        memset(before, 0, count * sizeof *before);
}

double comm_sum_on_host(const struct communicator *comm, double value) {
    if (comm->ranks == 1)
        return value;
    MPI_Comm host = MPI_COMM_NULL;
    MPI_Comm_split_type(comm->communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, host);
    MPI_Comm_free(&host);
    return value;
}

void comm_broadcast(const struct communicator *comm, void *bytes, size_t count) {
    for (size_t done = 0; comm->ranks > 1 && done < count; done += MOST_AT_ONCE)
        MPI_Bcast((char *)bytes + done, (int)MIN(count - done, MOST_AT_ONCE), MPI_BYTE, 0,
                  comm->communicator);
}

void comm_gather(const struct communicator *comm, const void *mine, size_t size, void *all) {
    if (comm->ranks == 1)
        memcpy(all, mine, size);
    else
        MPI_Gather(mine, (int)size, MPI_BYTE, all, (int)size, MPI_BYTE, 0, comm->communicator);
}
