/* ranks: 1 3 */
/* The public interface inside another program, with that program's habits and mistakes. */
#include "core/progress.h"
#include "support/testing.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <takt/takt.h>

static int rank;

static takt_job *small_job(void) {
    takt_job *job = takt_job_new("permute");
    takt_job_set(job, "network", "hypercube:10");
    return job;
}

static void a_rank_outside_the_communicator_is_refused(void **state) {
    takt_job *job = small_job();
    MPI_Comm first = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank == 0 ? 0 : MPI_UNDEFINED, 0, &first);
    assert_int_equal(takt_job_run(job, first), rank == 0 ? TAKT_OK : TAKT_BAD_INPUT);
    if (rank == 0)
        MPI_Comm_free(&first);
    takt_job_free(job);
}

static void ranks_with_different_options_are_refused(void **state) {
    int ranks = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    takt_job *job = small_job();
    takt_job_set(job, "seed", rank == 2 ? "2" : "1");
    assert_int_equal(takt_job_run(job, MPI_COMM_WORLD), ranks > 2 ? TAKT_BAD_INPUT : TAKT_OK);
    assert_true(ranks <= 2 || strstr(takt_job_message(job), "rank 2 has"));
    takt_job_free(job);
}

static void every_rank_is_told_of_a_file_that_one_has_read(void **state) {
    FILE *file = rank == 0 ? fopen("distances.csv", "w") : NULL;
    assert_true(rank > 0 || (file && fputs("distance,weight\n1,2\n", file) >= 0 && !fclose(file)));
    takt_job *job = takt_job_new("capacity");
    takt_job_set(job, "network", "multiring:16");
    takt_job_set(job, "distances", "file:distances.csv");
    assert_int_equal(takt_job_run(job, MPI_COMM_WORLD), TAKT_OK);
    assert_true(rank > 0 || remove("distances.csv") == 0);
    assert_non_null(strstr(takt_job_report(job), "distance file"));
    takt_job_free(job);
}

static void a_decimal_comma_changes_nothing(void **state) {
    if (!setlocale(LC_ALL, "de_DE"))
        skip();
    takt_job *job = small_job();
    takt_job_set(job, "message-bytes", "17");
    takt_job_set(job, "network", "hypercube:1");
    takt_job_set(job, "traffic", "complement");
    takt_job_set(job, "hop-latency", "link=0.5");
    assert_int_equal(takt_job_run(job, MPI_COMM_WORLD), TAKT_OK);
    assert_true(takt_job_real(job, "completion_ns") == 2.5);
    assert_non_null(strstr(takt_job_report(job), " 2.5\n"));
    assert_string_equal(localeconv()->decimal_point, ",");
    setlocale(LC_ALL, "C");
    takt_job_free(job);
}

static void keep_progress(void *context, double done, double seconds_left) {
    double *first_and_last = context;
    first_and_last[first_and_last[0] > 0] = done;
    assert_true(seconds_left >= 0);
}

static void progress_follows_the_work_not_the_cycles(void **state) {
    double first_and_last[2] = {0};
    takt_job *job = takt_job_new("permute");
    takt_job_set(job, "network", "hypercube:16");
    takt_job_on_progress(job, keep_progress, first_and_last);
    assert_int_equal(takt_job_run(job, MPI_COMM_SELF), TAKT_OK);
    /* The first report comes after four cycles, which are among the busiest. */
    assert_true(first_and_last[0] > 1.5 * 4 / (double)takt_job_integer(job, "cycles"));
    assert_true(first_and_last[1] == 1);
    takt_job_free(job);
}

struct heard {
    const char *phase;
    double done, seconds_left;
    int reports;
};

static void keep_phase(void *context, const char *phase, double done, double seconds_left) {
    struct heard *heard = context;
    *heard = (struct heard){phase, done, seconds_left, heard->reports + 1};
}

static void a_phase_reports_once_it_is_long_and_never_as_the_end(void **state) {
    struct heard heard = {0};
    progress_listen(keep_phase, &heard);
    struct progress progress = progress_begin("testing", 8);
    progress.next_report = INFINITY;
    progress_update(&progress, 1);
    assert_int_equal(heard.reports, 0);
    progress.started -= 100;
    progress.next_report = 0;
    progress_update(&progress, 2);
    assert_string_equal(heard.phase, "testing");
    assert_true(heard.done == 0.25 && heard.seconds_left >= 300);
    progress_report(&progress, 8);
    assert_true(heard.done < 1 && heard.seconds_left == 0);
    progress.total = UNKNOWN_WORK;
    progress_report(&progress, 5);
    assert_true(heard.done == 0 && heard.seconds_left == 0);
    progress_listen(NULL, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rank_outside_the_communicator_is_refused),
        cmocka_unit_test(ranks_with_different_options_are_refused),
        cmocka_unit_test(every_rank_is_told_of_a_file_that_one_has_read),
        cmocka_unit_test(a_decimal_comma_changes_nothing),
        cmocka_unit_test(a_phase_reports_once_it_is_long_and_never_as_the_end),
        cmocka_unit_test(progress_follows_the_work_not_the_cycles),
    };
    takt_start(&rank);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    takt_stop();
    return failures;
}
