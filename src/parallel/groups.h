/* Ranks in groups, each of which partitions all the nodes and takes a share of the work. */
#ifndef TAKT_PARALLEL_GROUPS_H
#define TAKT_PARALLEL_GROUPS_H

#include "parallel/communicator.h"
#include "parallel/partition.h"

/* Counted through all groups in turn, this one has the ranks from `first` to `first + size`. */
struct rank_group {
    int first, size;
};

/* The group of one of `ranks`, when these form as many groups of at least `size` as they can. */
struct rank_group group_among(int ranks, int rank, int size);

/* Collective. Divides each `host` of `comm` that way. `members` ends with comm_close(). */
struct rank_group groups_form(const struct communicator *comm, const struct communicator *host,
                              int size, struct communicator *members);

/* Collective. Each member sends `count` words to each, from its place in `sent`. They go in steps
 * of 1, 2, 4, ... ranks, so that a member has few partners. For up to 8,192 members. */
void groups_deal(const struct communicator *members, const uint64_t *sent, size_t count,
                 uint64_t *received);

enum merge { MERGE_SUM, MERGE_MAX /* of values below 2^31 */ };

/* Collective, and agrees on the error. Each rank has `values` for the nodes of `range`. They are
 * merged into the `totals` that each rank has for its nodes of `partition`. It involves all ranks,
 * so it is only for a checkpoint or the end of a run. */
bool groups_merge(const struct communicator *comm, const struct partition *partition,
                  struct node_range range, const uint32_t *values, enum merge merge,
                  uint32_t *totals, takt_error *error);

#endif
