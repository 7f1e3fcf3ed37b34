/* The ranks that run one job. Every call that takes a communicator is collective. */
#ifndef TAKT_PARALLEL_COMMUNICATOR_H
#define TAKT_PARALLEL_COMMUNICATOR_H

#include "core/basics.h"
#include "core/error.h"

#include <mpi.h>

struct communicator {
    MPI_Comm communicator; /* a private copy, so our messages never meet the caller's */
    int rank, ranks;
};

bool comm_open(struct communicator *comm, MPI_Comm communicator, takt_error *error);
void comm_close(struct communicator *comm);

/* This rank alone. It needs no closing. */
static inline struct communicator comm_of_one(void) {
    return (struct communicator){MPI_COMM_SELF, 0, 1};
}

static inline bool comm_is_root(const struct communicator *comm) {
    return comm->rank == 0;
}

/* Gives every rank the error of the first rank that has one; true if none has. Call it between
 * anything that can fail on one rank alone and the next collective call. */
bool comm_agree(const struct communicator *comm, takt_error *error);

/* In place; every rank gets the result. Sums wrap around. */
void comm_sum(const struct communicator *comm, uint64_t *values, size_t count);
void comm_max(const struct communicator *comm, double *values, size_t count);
void comm_max_counts(const struct communicator *comm, uint64_t *values, size_t count); /* < 2^63 */

enum fold { FOLD_SUM, FOLD_MAX }; /* of values below 2^63 */

/* The root gets the result, and the others' values become zeros that take no memory. */
void comm_fold(const struct communicator *comm, enum fold fold, uint64_t *values, size_t count);

/* Replaces the words by those of the rank whose words come first lexicographically. */
void comm_first(const struct communicator *comm, uint64_t *words, size_t count);

/* For each value, its sum over the ranks before this one. */
void comm_sum_before(const struct communicator *comm, const uint64_t *values, size_t count,
                     uint64_t *before);

/* The sum over the ranks that share this rank's memory. */
double comm_sum_on_host(const struct communicator *comm, double value);

/* From the root to all. */
void comm_broadcast(const struct communicator *comm, void *bytes, size_t count);

/* From all to the root, whose `all` holds `size` bytes for each rank. */
void comm_gather(const struct communicator *comm, const void *mine, size_t size, void *all);

#endif
