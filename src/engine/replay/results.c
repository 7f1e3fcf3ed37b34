/* Where the ranks' time went, and what holds up those that cannot finish. */
#include "engine/replay/state.h"

struct replay_results replay_results(const takt_workload *workload) {
    const struct executor *self = workload->data;
    const struct application *application = self->replay->application;
    /* Times are summed in two halves, since their sum may not fit in one word. */
    enum { UNFINISHED = 2 * ACTIVITIES, UNRECEIVED, SUMS };
    uint64_t sums[SUMS] = {0};
    uint64_t last[] = {UINT64_MAX, NO_RANK};
    executor_take_deferred(workload->data); /* after a deadlock */
    for (const struct rank *rank = self->ranks; rank < self->ranks + self->count; rank++) {
        for (size_t i = 0; i < ACTIVITIES; i++) {
            sums[2 * i] += (uint32_t)rank->is.spent[i];
            sums[2 * i + 1] += rank->is.spent[i] >> 32;
        }
        if (rank->is.unfinished > 0)
            sums[UNFINISHED] +=
                rank->is.unfinished +
                (uint64_t)rank->program->count * (application->iterations - 1 - rank->is.iteration);
        for (size_t i = 0; i < rank->inbound.count; i++)
            sums[UNRECEIVED] += rank->inbound.items[i].receive == NONE;
        if (~rank_end(rank) < last[0] ||
            (~rank_end(rank) == last[0] && rank->program->rank < last[1])) {
            last[0] = ~rank_end(rank);
            last[1] = rank->program->rank;
        }
    }
    comm_sum(self->replay->comm, sums, SUMS);
    comm_first(self->replay->comm, last, COUNT_OF(last));
    struct replay_results results = {(double)~last[0] / PS_PER_NS, .last_rank = (uint32_t)last[1],
                                     sums[UNFINISHED], sums[UNRECEIVED]};
    for (size_t i = 0; i < ACTIVITIES; i++)
        results.mean_ns[i] = ((double)sums[2 * i] + 0x1p32 * (double)sums[2 * i + 1]) /
                             application->ranks / PS_PER_NS;
    return results;
}

uint64_t *replay_times(const takt_workload *workload, enum activity activity) {
    const struct executor *self = workload->data;
    const uint32_t ranks = self->replay->application->ranks;
    uint64_t *times = allocate(ranks, sizeof *times, self->error);
    if (!comm_agree(self->replay->comm, self->error) || !times) {
        free(times);
        return NULL;
    }
    for (const struct rank *rank = self->ranks; rank < self->ranks + self->count; rank++)
        if (rank->program->rank != NO_RANK)
            times[rank->program->rank] = rank->is.spent[activity];
    comm_sum(self->replay->comm, times, ranks);
    return times;
}

/* Those that have started, or if there are none, the others. */
static size_t list_blocked(const struct rank *rank, struct blocked *blocked, size_t most) {
    size_t count = 0;
    for (int started = 1; started >= 0 && count == 0 && rank->is.unfinished > 0; started--)
        for (uint32_t i = 0; i < rank->program->count && count < most; i++)
            if (rank->states[i].waits != ENDED && (rank->states[i].waits >= NEEDS_TWO) == started)
                blocked[count++] = (struct blocked){rank->program->rank, (uint32_t)started,
                                                    rank->program->operations[i]};
    return count;
}

size_t replay_blocked(const takt_workload *workload, struct blocked blocked[MOST_BLOCKED]) {
    const struct executor *self = workload->data;
    struct blocked own[MOST_BLOCKED];
    uint64_t count = 0;
    uint64_t earlier = 0;
    for (const struct rank *rank = self->ranks; rank < self->ranks + self->count; rank++)
        count += list_blocked(rank, own + count, MOST_BLOCKED - count);
    comm_sum_before(self->replay->comm, &count, 1, &earlier);
    memset(blocked, 0, sizeof own);
    for (size_t i = 0; i < count && earlier + i < MOST_BLOCKED; i++)
        blocked[earlier + i] = own[i];
    comm_sum(self->replay->comm, (uint64_t *)blocked,
             MOST_BLOCKED * sizeof *own / sizeof(uint64_t));
    comm_sum(self->replay->comm, &count, 1);
    return MIN(count, MOST_BLOCKED);
}
