/* ranks: 1 3 */
/* One rank runs out of memory or disk, inside a program that starts and stops MPI itself. */
#include "parallel/exchange.h"
#include "support/testing.h"

#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <takt/takt.h>
#include <unistd.h>

static struct communicator comm;

static void a_message_that_does_not_fit_is_taken_and_dropped(void **state) {
    if (comm.ranks == 1)
        skip();
    enum { BYTES = 9 << 20 }; /* several pieces */
    takt_error error = {0};
    struct exchange exchange = {.comm = &comm};
    exchange_connect(&exchange, &exchange.outgoing, (comm.rank + 1) % comm.ranks, &error);
    exchange_connect(&exchange, &exchange.incoming, (comm.rank + comm.ranks - 1) % comm.ranks,
                     &error);
    byte_list *sent = &exchange.outgoing.list.items[0].bytes;
    byte_list *received = &exchange.incoming.list.items[0].bytes;
    assert_true(list_reserve(sent, BYTES, &error));
    for (int round = 1; round <= 2; round++) {
        const bool short_of_memory = comm.rank == 1 && round == 1;
        memset(sent->items, round, sent->count = BYTES);
        received->count = short_of_memory ? SIZE_MAX / 2 : 0; /* which no machine can add to */
        exchange_expect_all(&exchange);
        exchange_begin(&exchange);
        exchange_end(&exchange, &error);
        assert_int_equal(error.status, short_of_memory ? TAKT_MACHINE : TAKT_OK);
        assert_int_equal(received->count, short_of_memory ? 0 : BYTES);
        assert_memory_equal(received->items, sent->items, received->count);
        error = (takt_error){0};
        exchange_clear(&exchange);
    }
    exchange_free(&exchange);
}

static void limit_files(rlim_t bytes) {
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = MIN(bytes, limit.rlim_max);
    setrlimit(RLIMIT_FSIZE, &limit);
}

/* Once the run is under way, since rank 0 would refuse to start it. */
static void limit_files_late(void *bytes, double done, double seconds_left) {
    limit_files(*(rlim_t *)bytes);
}

static void a_full_disk_on_any_one_rank_ends_all(void **state) {
    char folder[] = "shortage-XXXXXX";
    assert_true(comm.rank != 0 || mkdtemp(folder));
    comm_broadcast(&comm, folder, sizeof folder);
    char trace[64];
    snprintf(trace, sizeof trace, "%s/run.h5", folder);
    takt_job *job = takt_job_new("permute");
    takt_job_set(job, "network", "hypercube:9");
    takt_job_set(job, "detail", "hops");
    takt_job_set(job, "trace", trace);
    for (int victim = 0; victim < comm.ranks; victim++) {
        enum takt_status status = TAKT_MACHINE;
        rlim_t bytes = 0;
        for (; status == TAKT_MACHINE; bytes += 7001) {
            takt_job_on_progress(job, victim == 0 ? limit_files_late : NULL, &bytes);
            if (comm.rank == victim && victim != 0)
                limit_files(bytes);
            status = takt_job_run(job, MPI_COMM_WORLD);
            limit_files(RLIM_INFINITY);
            assert_true(status == TAKT_OK || strstr(takt_job_message(job), "run.h5"));
            assert_true(comm.rank != 0 || (unlink(trace) == 0) == (status == TAKT_OK));
        }
        assert_int_equal(status, TAKT_OK);
        assert_true(bytes > 50000);
    }
    takt_job_free(job);
    assert_true(comm.rank != 0 || rmdir(folder) == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_that_does_not_fit_is_taken_and_dropped),
        cmocka_unit_test(a_full_disk_on_any_one_rank_ends_all),
    };
    signal(SIGXFSZ, SIG_IGN);
    setenv("TAKT_SHARED_MEMORY", "0", 1); /* which MPI keeps in files */
    return run_on_all_ranks(tests, COUNT_OF(tests), &comm);
}
