/* ranks: 5 */
#include "core/memory.h"
#include "parallel/groups.h"
#include "support/testing.h"

#include <takt/takt.h>

static struct communicator comm;

/* Both sizes take several pieces, of which the last is short. */
enum { WORDS = 2500, NODES = 40003 };

static void each_member_gets_its_part_from_each(void **state) {
    const size_t ranks = (size_t)comm.ranks;
    const size_t rank = (size_t)comm.rank;
    takt_error error = {0};
    uint64_t *sent = allocate(2 * ranks * WORDS, sizeof *sent, &error);
    uint64_t *received = sent + ranks * WORDS;
    for (size_t i = 0; i < ranks * WORDS; i++)
        sent[i] = rank << 32 | i;
    groups_deal(&comm, sent, WORDS, received);
    for (size_t i = 0; i < ranks * WORDS; i++)
        assert_int_equal(received[i], i / WORDS << 32 | (rank * WORDS + i % WORDS));
    free(sent);
}

static void unequal_groups_merge_at_the_owners(void **state) {
    static uint32_t values[NODES], sums[NODES], maxima[NODES];
    const struct rank_group group = group_among(comm.ranks, comm.rank, 2);
    const struct partition in_group = partition_for(NODES, group.size);
    const struct partition in_all = partition_for(NODES, comm.ranks);
    const struct node_range range = partition_range(&in_group, comm.rank - group.first);
    const struct node_range own = partition_range(&in_all, comm.rank);
    for (uint32_t i = 0; i < range.count; i++)
        values[i] = (range.first + i + 1) * (uint32_t)group.size;
    takt_error error = {0};
    assert_true(groups_merge(&comm, &in_all, range, values, MERGE_SUM, sums, &error));
    assert_true(groups_merge(&comm, &in_all, range, values, MERGE_MAX, maxima, &error));
    for (uint32_t i = 0; i < NODES; i++) {
        const uint32_t unit = i < own.count ? own.first + i + 1 : 0;
        assert_int_equal(sums[i], (2 + 3) * unit);
        assert_int_equal(maxima[i], 3 * unit);
    }
}

int main(void) {
    int rank = 0;
    takt_error error = {0};
    takt_start(&rank);
    comm_open(&comm, MPI_COMM_WORLD, &error);
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_member_gets_its_part_from_each),
                                       cmocka_unit_test(unequal_groups_merge_at_the_owners)};
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    comm_close(&comm);
    takt_stop();
    return failures;
}
