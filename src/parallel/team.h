/* The ranks that run one job. Every call that takes a team is collective. */
#ifndef TAKT_PARALLEL_TEAM_H
#define TAKT_PARALLEL_TEAM_H

#include "core/basics.h"
#include "core/error.h"

#include <mpi.h>

struct team {
    MPI_Comm communicator; /* a private copy, so our messages never meet the caller's */
    int rank, ranks;
};

bool team_open(struct team *team, MPI_Comm communicator, struct error *error);
void team_close(struct team *team);

/* This rank alone. It needs no closing. */
static inline struct team team_of_one(void) {
    return (struct team){MPI_COMM_SELF, 0, 1};
}

static inline bool team_leads(const struct team *team) {
    return team->rank == 0;
}

/* Gives every rank the error of the first rank that has one; true if none has. Call it between
 * anything that can fail on one rank alone and the next collective call. */
bool team_agree(const struct team *team, struct error *error);

/* In place; every rank gets the result. Sums wrap around. */
void team_sum(const struct team *team, uint64_t *values, size_t count);
void team_max(const struct team *team, double *values, size_t count);

/* Replaces the words by those of the rank whose words come first lexicographically. */
void team_first(const struct team *team, uint64_t *words, size_t count);

/* For each value, its sum over the ranks before this one. */
void team_sum_before(const struct team *team, const uint64_t *values, size_t count,
                     uint64_t *before);

/* The sum over the ranks that share this rank's memory. */
double team_sum_on_host(const struct team *team, double value);

/* From the leader to all. */
void team_broadcast(const struct team *team, void *bytes, size_t count);

/* From all to the leader, whose `all` holds `size` bytes for each rank. */
void team_gather(const struct team *team, const void *mine, size_t size, void *all);

#endif
