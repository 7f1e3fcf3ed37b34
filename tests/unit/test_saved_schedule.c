/* ranks: 1 */
/* A checkpoint whose schedule today's planner would not find. */
#include "job/checkpoint/manifest.h"
#include "support/testing.h"

#include <jansson.h>
#include <string.h>
#include <takt/takt.h>

struct replanning {
    const char *command, *network, *option, *earlier, *later;
};

static takt_job *planned_by(const struct replanning *run, const char *value) {
    takt_job *job = takt_job_new(run->command);
    takt_job_set(job, "network", run->network);
    takt_job_set(job, run->option, value);
    takt_job_set(job, "checkpoint", "replanned");
    if (strcmp(run->command, "capacity") == 0) {
        takt_job_set(job, "simulate", NULL);
        takt_job_set(job, "cycles", "100");
        takt_job_set(job, "queue-depth", "4");
    }
    return job;
}

static void relabel_checkpoint(const char *option, const char *value) {
    takt_error error = {0};
    struct manifest manifest;
    assert_true(manifest_load("replanned", &manifest, &error));
    json_t *run = manifest.run;
    json_object_set_new(run, option, json_string(value));
    assert_true(manifest_write("replanned", &manifest, &error));
    manifest_free(&manifest);
}

/* Another method stands in for another release's planner. */
static void a_resumed_run_follows_the_saved_schedule(void **state) {
    (void)state;
    static const struct replanning runs[] = {
        {"permute", "torus:6x5x4", "method", "one-sided", "two-sided"},
        {"capacity", "multiring:37", "assignment", "shortest", "optimal"}};
    for (const struct replanning *run = runs; run < runs + COUNT_OF(runs); run++) {
        takt_job *jobs[] = {planned_by(run, run->earlier), planned_by(run, run->later),
                            planned_by(run, run->earlier), planned_by(run, run->later)};
        assert_int_equal(takt_job_run(jobs[0], MPI_COMM_WORLD), TAKT_OK);
        assert_int_equal(takt_job_run(jobs[1], MPI_COMM_WORLD), TAKT_OK);
        assert_string_not_equal(takt_job_text(jobs[0], "digest"), takt_job_text(jobs[1], "digest"));
        takt_job_set(jobs[2], "pause-at", "2");
        assert_int_equal(takt_job_run(jobs[2], MPI_COMM_WORLD), TAKT_PAUSED);
        relabel_checkpoint(run->option, run->later);
        takt_job_set(jobs[3], "pause-at", "4");
        assert_int_equal(takt_job_run(jobs[3], MPI_COMM_WORLD), TAKT_PAUSED);
        assert_int_equal(takt_job_run(jobs[3], MPI_COMM_WORLD), TAKT_OK);
        assert_string_equal(takt_job_text(jobs[3], "digest"), takt_job_text(jobs[0], "digest"));
        for (size_t i = 0; i < COUNT_OF(jobs); i++)
            takt_job_free(jobs[i]);
    }
}

int main(void) {
    int rank = 0;
    takt_start(&rank);
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_resumed_run_follows_the_saved_schedule)};
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    takt_stop();
    return failures;
}
