#include "job/checkpoint/manifest.h"
#include "job/session.h"
#include "job/version_1/migration.h"

#include <takt/workload.h>

static const char *const window_options[] = {"warmup", "cycles"};

struct saved_run {
    bool is_version_1;
    json_int_t window[COUNT_OF(window_options)]; /* -1 where it has none */
};

/* All ranks go by what the root sees. Opening the checkpoint will report any damage. */
static struct saved_run read_saved_run(const struct takt_job *job) {
    struct manifest manifest = {0};
    if (comm_is_root(&job->comm))
        manifest_load(job_text(job, "checkpoint"), &manifest, &(takt_error){0});
    struct saved_run saved = {.is_version_1 = manifest.first_version == 1};
    for (size_t i = 0; i < COUNT_OF(window_options); i++) {
        const json_t *value = json_object_get(manifest.run, window_options[i]);
        saved.window[i] = value ? json_integer_value(value) : -1;
    }
    manifest_free(&manifest);
    comm_broadcast(&job->comm, &saved, sizeof saved);
    return saved;
}

/* Takes over `value`, which may be NULL. */
static void substitute(struct takt_job *job, const char *option, json_t *value) {
    json_t *stated = json_object_get(job->options, option);
    json_object_set(job->stated, option, stated ? stated : json_null());
    json_object_del(job->options, option);
    if (value)
        json_object_set_new(job->options, option, value);
}

static bool runs(const struct takt_job *job, const char *command) {
    return strcmp(job->command->about.name, command) == 0;
}

/* Version 1 measured in a fixed window, did not balance paths or repair schedules, and left the
 * links' speed out of the run. */
static void migrate_options(struct takt_job *job, const struct saved_run *saved) {
    for (size_t i = 0; i < COUNT_OF(window_options); i++)
        if (!job_has(job, window_options[i]) && saved->window[i] >= 0)
            job_set_integer(job, window_options[i], (uint64_t)saved->window[i]);
    const char *routing = job_text(job, "routing");
    substitute(job, "routing",
               routing ? json_sprintf("unbalanced:%s", routing) : json_string("unbalanced"));
    substitute(job, "repair", json_string("no"));
    if (!job_keep_one(job, "flits", "message-bytes") || !job_has(job, "message-bytes"))
        return;
    const uint64_t flits = ceil_div((uint64_t)job_integer(job, "message-bytes"),
                                    (uint64_t)job_integer(job, "flit-bytes"));
    substitute(job, "flits", json_integer((json_int_t)MIN(flits, TAKT_MAX_FLITS)));
    for (const struct option *option = link_options; option->about.name; option++)
        substitute(job, option->about.name, NULL);
}

void version_1_run(struct takt_job *job, void (*run)(struct takt_job *job)) {
    const struct saved_run saved =
        job_has(job, "checkpoint") ? read_saved_run(job) : (struct saved_run){0};
    if (!saved.is_version_1) {
        run(job);
        return;
    }
    job->stated = json_object();
    migrate_options(job, &saved);
    table_migration = version_1_read_table;
    if (error_free(&job->error))
        run(job);
    table_migration = NULL;
    json_decref(job->stated);
    job->stated = NULL;
}

static double stated(const struct takt_job *job, const char *option) {
    return json_number_value(json_object_get(job->stated, option));
}

void version_1_add_times(struct takt_job *job) {
    const uint64_t message = (uint64_t)stated(job, "message-bytes");
    if (message == 0)
        return;
    /* In an all-to-all, a node has a place for a block of every other. */
    const bool in_blocks = runs(job, "fanout") || runs(job, "alltoall");
    const uint64_t blocks = in_blocks ? (uint64_t)takt_job_integer(job, "nodes") - 1 : 1;
    const double payload =
        runs(job, "route") ? stated(job, "flit-bytes") : (double)ceil_div(message, blocks);
    const double held = in_blocks ? (double)blocks : takt_job_real(job, "peak_buffer");
    const double bytes = payload + stated(job, "header-bytes");
    const double cycle_ns = stated(job, "hop-latency") + bytes / stated(job, "link-bandwidth");
    job_add_results(job, "{sI sI sf sf sI}", "message_bytes", (json_int_t)message, "payload_bytes",
                    (json_int_t)payload, "cycle_ns", cycle_ns, "completion_ns",
                    takt_job_real(job, "last_arrival") * cycle_ns, "peak_buffer_bytes",
                    (json_int_t)MIN(held * bytes, 0x1p62));
    job_warn(job, "the checkpoint is of release 0.1.0 and gives its times, in which every cycle "
                  "waits for a hop's latency; for pipelined links, run again from the start");
}
