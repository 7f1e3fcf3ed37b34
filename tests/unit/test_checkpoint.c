/* ranks: 1 */
/* Checkpoints whose hashes are right, but whose values no run can have saved. */
#include "job/checkpoint/manifest.h"
#include "support/forge.h"
#include "support/testing.h"

#include <stdlib.h>
#include <string.h>
#include <takt/takt.h>
#include <unistd.h>

struct forgery {
    const char *command, *name;
    uint64_t row;
    int64_t value;
    const char *cause;
};

static takt_job *resume_forged(const struct forgery *forgery, int status) {
    char folder[] = "forged-XXXXXX";
    assert_non_null(mkdtemp(folder));
    takt_job *job = takt_job_new(forgery->command);
    takt_job_set(job, "network", "torus:4x3");
    takt_job_set(job, "trace", path_in_folder(folder, "run.h5").text);
    takt_job_set(job, "checkpoint", folder);
    takt_job_set(job, "pause-at", "1");
    assert_int_equal(takt_job_run(job, MPI_COMM_WORLD), TAKT_PAUSED);
    forge_checkpoint(folder, forgery->name, forgery->row, forgery->value);
    assert_int_equal(takt_job_run(job, MPI_COMM_WORLD), status);
    unlink(path_in_folder(folder, "run.h5").text);
    takt_job_keep_checkpoint(job);
    manifest_unlock(folder, manifest_lock(folder, &(takt_error){0}), true);
    return job;
}

static void impossible_values_are_refused(void **state) {
    (void)state;
    static const struct forgery forgeries[] = {
        {"permute", "positions", 1, 1 << 30, "'positions' does not fit"},
        {"permute", "outcomes", 3, 1 << 30, "'outcomes' does not fit"},
        {"permute", "saves", 0, 1 << 30, "cannot have made"},
        {"fanout", "cycle", 0, 1 << 30, "cannot have made"},
    };
    for (size_t i = 0; i < COUNT_OF(forgeries); i++) {
        takt_job *job = resume_forged(&forgeries[i], TAKT_BAD_INPUT);
        assert_non_null(strstr(takt_job_message(job), forgeries[i].cause));
        takt_job_free(job);
    }
}

static void a_huge_count_of_hops_overflows_no_rate(void **state) {
    (void)state;
    takt_job *job =
        resume_forged(&(struct forgery){"permute", "tally", 0, INT64_C(1) << 62, NULL}, TAKT_OK);
    assert_true(takt_job_integer(job, "hops") > INT64_C(1) << 62);
    assert_true(takt_job_integer(job, "hops_per_second") > 0);
    takt_job_free(job);
}

static void a_checkpoint_stays_until_its_job_is_freed(void **state) {
    (void)state;
    char folder[] = "kept-XXXXXX";
    assert_non_null(mkdtemp(folder));
    takt_job *job = takt_job_new("permute");
    takt_job_set(job, "network", "torus:4x3");
    takt_job_set(job, "checkpoint", folder);
    takt_job_set(job, "pause-at", "1");
    assert_int_equal(takt_job_run(job, MPI_COMM_WORLD), TAKT_PAUSED);
    assert_int_equal(takt_job_run(job, MPI_COMM_WORLD), TAKT_OK);
    takt_job_keep_checkpoint(job);
    /* A run that started afresh would pause again. */
    assert_int_equal(takt_job_run(job, MPI_COMM_WORLD), TAKT_OK);
    assert_int_equal(access(path_in_folder(folder, MANIFEST).text, F_OK), 0);
    takt_job_free(job);
    assert_int_not_equal(access(folder, F_OK), 0);
}

int main(void) {
    int rank = 0;
    takt_start(&rank);
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_checkpoint_stays_until_its_job_is_freed),
                                       cmocka_unit_test(impossible_values_are_refused),
                                       cmocka_unit_test(a_huge_count_of_hops_overflows_no_rate)};
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    takt_stop();
    return failures;
}
