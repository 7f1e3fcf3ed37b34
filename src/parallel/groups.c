#include "parallel/groups.h"

#include "core/memory.h"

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

void groups_deal(const struct communicator *members, const uint64_t *sent, size_t count,
                 uint64_t *received) {
    if (members->ranks == 1)
        memcpy(received, sent, count * sizeof *sent);
    else
        MPI_Alltoall(sent, (int)count, MPI_UINT64_T, received, (int)count, MPI_UINT64_T,
                     members->communicator);
}

bool groups_merge(const struct communicator *comm, const struct partition *partition,
                  struct node_range range, const uint32_t *values, enum merge merge,
                  uint32_t *totals, takt_error *error) {
    uint32_t *all = allocate((size_t)partition->share * (size_t)comm->ranks, sizeof *all, error);
    if (comm_agree(comm, error) && all) {
        memcpy(all + range.first, values, range.count * sizeof *all);
        MPI_Reduce_scatter_block(MPI_IN_PLACE, all, (int)partition->share, MPI_UINT32_T,
                                 merge == MERGE_SUM ? MPI_SUM : MPI_MAX, comm->communicator);
        for (size_t i = 0, count = partition_range(partition, comm->rank).count; i < count; i++)
            totals[i] = merge == MERGE_SUM ? totals[i] + all[i] : MAX(totals[i], all[i]);
    }
    free(all);
    return error_free(error);
}
