/* ranks: 2 */
/* Each allocation of a job fails in turn on rank 0, which also builds what the ranks share. Both
 * ranks must then end with a message. */
#include "parallel/communicator.h"
#include "support/testing.h"

#include <string.h>
#include <takt/takt.h>

static struct communicator comm;

/* The linker sends the library's calls of calloc() here. The one that brings this to 0 fails. */
static long allocations_left;
void *__real_calloc(size_t count, size_t size);
void *__wrap_calloc(size_t count, size_t size) {
    return --allocations_left == 0 ? NULL : __real_calloc(count, size);
}

static void fail_each_allocation(const char *command, const char *network, const char *cables) {
    takt_job *job = takt_job_new(command);
    takt_job_set(job, "network", network);
    takt_job_set(job, "fail-cables", cables);
    takt_job_set(job, "message-bytes", "64");
    uint64_t failed = 1;
    for (long allocation = 1; failed; allocation++) {
        allocations_left = comm.rank == 0 ? allocation : 0;
        const enum takt_status status = takt_job_run(job, MPI_COMM_WORLD);
        failed = comm.rank == 0 && allocations_left <= 0;
        allocations_left = 0;
        comm_sum(&comm, &failed, 1);
        assert_true(failed || (allocation > 10 && status <= TAKT_FLAWED));
        assert_true(status <= TAKT_FLAWED || strstr(takt_job_message(job), "memory"));
    }
    takt_job_free(job);
}

static void in_a_tailored_all_to_all(void **state) {
    fail_each_allocation("alltoall", "mesh:3x2", "1");
}

static void in_a_fan_out_with_dying_cables(void **state) {
    fail_each_allocation("fanout", "star:3", "1@1");
}

static void in_routers_with_detours(void **state) {
    fail_each_allocation("route", "torus:3x3", "2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(in_a_tailored_all_to_all),
        cmocka_unit_test(in_a_fan_out_with_dying_cables),
        cmocka_unit_test(in_routers_with_detours),
    };
    return run_on_all_ranks(tests, COUNT_OF(tests), &comm);
}
