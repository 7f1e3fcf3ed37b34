#include "parallel/groups.h"

#include "core/memory.h"

enum { DEAL_TAG = 32 }; /* apart from those of the exchange */
enum { DEALT_AT_ONCE = 1 << 12, MERGED_AT_ONCE = 1 << 15 };

struct rank_group group_among(int ranks, int rank, int size) {
    const int64_t groups = MAX(ranks / size, 1);
    const int64_t index = (groups * (rank + 1) - 1) / ranks;
    const int first = (int)(index * ranks / groups);
    return (struct rank_group){first, (int)((index + 1) * ranks / groups) - first};
}

struct rank_group groups_form(const struct communicator *comm, const struct communicator *host,
                              int size, struct communicator *members) {
    const uint64_t ranks_here = comm_is_root(host) ? (uint64_t)host->ranks : 0;
    uint64_t on_earlier_hosts = 0;
    comm_sum_before(comm, &ranks_here, 1, &on_earlier_hosts);
    comm_broadcast(host, &on_earlier_hosts, sizeof on_earlier_hosts);
    const struct rank_group group = group_among(host->ranks, host->rank, size);
    *members = (struct communicator){MPI_COMM_SELF, host->rank - group.first, group.size};
    if (host->ranks > 1)
        MPI_Comm_split(host->communicator, group.first, 0, &members->communicator);
    return (struct rank_group){(int)on_earlier_hosts + group.first, group.size};
}

static size_t rank_at(const struct communicator *members, int distance) {
    return (size_t)((members->rank + distance + members->ranks) % members->ranks);
}

/* Passes on `count` words of each part whose distance has the bit `step`. On every rank, a part
 * lies as many places before the rank's own as its distance, and so it ends at its sender's. */
static void pass_on(const struct communicator *members, int step, uint64_t *parts, size_t pitch,
                    size_t count) {
    const int ranks = members->ranks;
    uint64_t words[2][DEALT_AT_ONCE];
    size_t total = 0;
    for (int distance = step; distance < ranks; distance = (distance + 1) | step, total += count)
        memcpy(words[0] + total, parts + rank_at(members, -distance) * pitch,
               count * sizeof *parts);
    MPI_Sendrecv(words[0], (int)total, MPI_UINT64_T, (int)rank_at(members, step), DEAL_TAG,
                 words[1], (int)total, MPI_UINT64_T, (int)rank_at(members, -step), DEAL_TAG,
                 members->communicator, MPI_STATUS_IGNORE);
    total = 0;
    for (int distance = step; distance < ranks; distance = (distance + 1) | step, total += count)
        memcpy(parts + rank_at(members, -distance) * pitch, words[1] + total,
               count * sizeof *parts);
}

void groups_deal(const struct communicator *members, const uint64_t *sent, size_t count,
                 uint64_t *received) {
    for (int distance = 0; distance < members->ranks; distance++)
        memcpy(received + rank_at(members, -distance) * count,
               sent + rank_at(members, distance) * count, count * sizeof *sent);
    for (int step = 1; step < members->ranks; step *= 2) {
        const size_t piece = DEALT_AT_ONCE / (size_t)(members->ranks / 2);
        for (size_t done = 0; done < count; done += piece)
            pass_on(members, step, received + done, count, MIN(piece, count - done));
    }
}

/* A few nodes of every rank at a time, so that no rank holds them all. */
bool groups_merge(const struct communicator *comm, const struct partition *partition,
                  struct node_range range, const uint32_t *values, enum merge merge,
                  uint32_t *totals, takt_error *error) {
    const size_t ranks = (size_t)comm->ranks;
    const size_t piece = MIN(ceil_div(MERGED_AT_ONCE, ranks), partition->share);
    const size_t own = partition_range(partition, comm->rank).count;
    uint32_t *pieces = allocate(piece * ranks, sizeof *pieces, error);
    const bool all_can = comm_agree(comm, error) && pieces;
    for (size_t done = 0; all_can && done < partition->share; done += piece) {
        for (size_t rank = 0; rank < ranks; rank++)
            for (size_t i = 0; i < piece; i++) {
                const size_t local = rank * partition->share + done + i - range.first;
                pieces[rank * piece + i] = local < range.count ? values[local] : 0;
            }
        MPI_Reduce_scatter_block(MPI_IN_PLACE, pieces, (int)piece, MPI_UINT32_T,
                                 merge == MERGE_SUM ? MPI_SUM : MPI_MAX, comm->communicator);
        for (size_t i = done; i < MIN(done + piece, own); i++)
            totals[i] = merge == MERGE_SUM ? totals[i] + pieces[i - done]
                                           : MAX(totals[i], pieces[i - done]);
    }
    free(pieces);
    return error_free(error);
}
