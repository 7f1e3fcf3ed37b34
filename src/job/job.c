/* The life of a job, behind the public header. */
#include "core/clock.h"
#include "core/output.h"
#include "core/progress.h"
#include "job/checkpoint/checkpoint.h"
#include "job/options.h"
#include "job/steps.h"
#include "job/version_1/migration.h"
#include "network/graph_file.h"
#include "parallel/host_sharing.h"
#include "parallel/launch.h"
#include "trace/store.h"

#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

const char *takt_start(int *rank) {
    static takt_error error;
    store_library_start();
    *rank = launch_start(&error);
    return error_free(&error) ? NULL : error.message;
}

int takt_launch_rank(void) {
    return launch_rank();
}

void takt_stop(void) {
    store_library_stop();
    launch_stop();
}

takt_job *takt_job_new(const char *command) {
    takt_job *job = calloc(1, sizeof *job);
    if (job) {
        job->command = command_named(command, &job->mistake);
        job->typed = json_object();
    }
    return job;
}

static void forget_run(takt_job *job) {
    job->can_pause = 0;
    checkpoint_close(job->checkpoint, error_free(&job->error) && job->report);
    job->checkpoint = NULL;
    json_decref(job->configured);
    json_decref(job->options);
    json_decref(job->results);
    free(job->report);
    job->configured = job->options = job->results = NULL;
    job->report = NULL;
    job->flawed = job->answered = false;
}

void takt_job_free(takt_job *job) {
    if (!job)
        return;
    forget_run(job);
    json_decref(job->typed);
    free(job);
}

void takt_job_set(takt_job *job, const char *name, const char *value) {
    const struct option *option =
        job->command ? option_named(job->command, name, "", &job->mistake) : NULL;
    if (!option)
        return;
    json_t *text = json_string(!value && option->type == OPTION_FLAG ? "true" : value);
    if (!text) {
        refuse(&job->mistake, "--%s needs a value in UTF-8 text", name);
    } else if (option->type == OPTION_LIST) {
        if (!json_object_get(job->typed, name))
            json_object_set_new(job->typed, name, json_array());
        json_array_append_new(json_object_get(job->typed, name), text);
    } else {
        json_object_set_new(job->typed, name, text);
    }
}

static void pass_on_progress(void *context, const char *phase, double done, double seconds_left) {
    takt_job *job = context;
    job->phase = phase;
    job->progress(job->progress_context, done, seconds_left);
}

/* A dry run measures what one rank builds, so there each rank builds for itself. */
static void run_command(struct takt_job *job) {
    struct host_sharing sharing = host_sharing_for(&job->comm);
    struct sharing *outer = sharing_enter(job_flag(job, "dry-run") ? NULL : &sharing.sharing);
    (job->command->run ? job->command->run : job_run_solo)(job);
    sharing_enter(outer);
    host_sharing_close(&sharing);
}

static void run(void *context) {
    takt_job *job = context;
    job->options = json_object();
    job->results = json_object();
    if (error_free(&job->error) && options_resolve(job))
        job_add_results(job, "{ss}", "command", job->command->about.name);
    struct claims claims = {0};
    if (comm_agree(&job->comm, &job->error) && job_is_unanimous(job) &&
        job_claim_outputs(job, &claims))
        version_1_run(job, job_flag(job, "resolve") ? job_resolve : run_command);
    job_mark_answered(job);
    if (job->answered || job->error.status == TAKT_PAUSED)
        job->report = report_format(job->results, job_flag(job, "json"));
    else
        json_object_clear(job->results);
    if (job->answered)
        summary_file_write(job);
    job_release_outputs(job, &claims);
}

enum takt_status takt_job_run(takt_job *job, MPI_Comm communicator) {
    forget_run(job);
    job->started = clock_seconds();
    job->error = job->mistake;
    const char *resolve = json_string_value(json_object_get(job->typed, "resolve"));
    if (resolve && strcmp(resolve, "true") == 0)
        job->comm = comm_of_one();
    else if (!comm_open(&job->comm, communicator, &job->error))
        return job->error.status;
    /* The caller's locale may have a decimal comma, and our options and files never do. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    locale_t callers = uselocale(plain);
    progress_listen(job->progress && comm_is_root(&job->comm) ? pass_on_progress : NULL, job);
    file_summary_listen(job_note_file, job);
    store_library_quietly(run, job);
    file_summary_listen(NULL, NULL);
    progress_listen(NULL, NULL);
    if (job->phase && error_free(&job->error))
        job->progress(job->progress_context, 1, 0);
    job->phase = NULL;
    uselocale(callers);
    freelocale(plain);
    comm_close(&job->comm);
    job->pause_requested = 0;
    return error_free(&job->error) && job->flawed ? TAKT_FLAWED : job->error.status;
}

const char *takt_job_message(const takt_job *job) {
    return job->error.message;
}

long long takt_job_integer(const takt_job *job, const char *key) {
    const json_t *value = json_object_get(job->results, key);
    if (json_is_boolean(value))
        return json_is_true(value);
    return json_is_integer(value) ? json_integer_value(value) : -1;
}

double takt_job_real(const takt_job *job, const char *key) {
    const json_t *value = json_object_get(job->results, key);
    return json_is_number(value) ? json_number_value(value) : (double)NAN;
}

const char *takt_job_text(const takt_job *job, const char *key) {
    return json_string_value(json_object_get(job->results, key));
}

const char *takt_job_report(const takt_job *job) {
    return job->report;
}

void takt_job_on_progress(takt_job *job, takt_progress *progress, void *context) {
    job->progress = progress;
    job->progress_context = context;
}

const char *takt_job_phase(const takt_job *job) {
    return job->phase;
}

void takt_job_on_warning(takt_job *job, takt_warning *warning, void *context) {
    job->warning = warning;
    job->warning_context = context;
}

void job_warn(struct takt_job *job, const char *format, ...) {
    char message[sizeof job->error.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    job_add_results(job, "{ss}", "warning", message);
    if (job->warning && comm_is_root(&job->comm))
        job->warning(job->warning_context, message);
}

int takt_job_pause(takt_job *job) {
    job->pause_requested = 1;
    return job->can_pause;
}

void takt_job_keep_checkpoint(takt_job *job) {
    checkpoint_close(job->checkpoint, false);
    job->checkpoint = NULL;
}

void takt_discard_outputs(void) {
    output_discard_all();
}

void job_add_results(struct takt_job *job, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    json_error_t problem;
    json_t *more = json_vpack_ex(&problem, 0, format, arguments);
    va_end(arguments);
    if (!more)
        machine_failure(&job->error, "cannot record the results: %s", problem.text);
    json_object_update(job->results, more);
    json_decref(more);
}

bool job_mark_answered(struct takt_job *job) {
    job->answered |= comm_agree(&job->comm, &job->error);
    return error_free(&job->error);
}

void job_add_seconds(struct takt_job *job) {
    double seconds = clock_seconds() - job->started;
    comm_max(&job->comm, &seconds, 1);
    job_add_results(job, "{sf}", "seconds", seconds);
}

static takt_network *open_graph(struct takt_job *job, const char *spec) {
    const bool builds = sharing_begin(&job->error);
    takt_network *network = graph_share(builds ? takt_network_open(spec, &job->error) : NULL,
                                        graph_family_of(spec), &job->error);
    job_share_files_read(job, builds);
    if (sharing_end(&job->error))
        return network;
    takt_network_free(network);
    return NULL;
}

takt_network *job_open_network(struct takt_job *job) {
    const char *spec = job_text(job, "network");
    takt_network *network =
        graph_family_of(spec) ? open_graph(job, spec) : takt_network_open(spec, &job->error);
    if (network) {
        job_set_text(job, "network", network->name);
        job_add_results(job, "{ss si si si}", "network", network->name, "nodes",
                        (int)network->terminals, "switches", (int)network->nodes, "ports",
                        (int)network->ports);
    }
    return network;
}
