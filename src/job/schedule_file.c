#include "job/schedule_file.h"

#include "core/sharing.h"
#include "core/text.h"
#include "job/checkpoint/manifest.h"
#include "job/saved_schedule.h"
#include "schedule/build.h"
#include "schedule/csv.h"
#include "schedule/forest/forest_schedule.h"
#include "schedule/forest/import.h"
#include "schedule/hypercycles/hypercycles.h"
#include "schedule/stand_in.h"
#include "schedule/table_schedule.h"
#include "schedule/tailored/path_files.h"
#include "simulation/context_tables.h"

#include <inttypes.h>
#include <string.h>

enum { FORMAT_VERSION = 1, ROWS_AT_ONCE = 1 << 16 };

static const char group[] = "/schedule";

const struct option method_options[] = {
    TEXT_OPTION("method", "NAME",
                "how to build the schedule: best, two-sided, one-sided, detours, hypercycles, or "
                "tailored to --traffic",
                "best", .check = schedule_check_method),
    END_OF_OPTIONS,
};

const struct option schedule_file_options[] = {
    PATH_OPTION("schedule", "FILE",
                "your own schedule: CSV with route,cycle,port, a tailored one, or an .h5 file"),
    END_OF_OPTIONS,
};

bool schedule_file_is_compact(const char *path) {
    return has_ending(path, ".h5") || has_ending(path, ".hdf5");
}

static bool check_origin(struct store *store, const takt_network *network, const char *path,
                         takt_error *error) {
    const char *format = store_text(store, "/", "format");
    const char *made_for = store_text(store, "/", "network");
    if ((strcmp(format, "takt-schedule") != 0 && strcmp(format, "takt-trace") != 0) || !*made_for)
        refuse(error, "'%s' is neither a schedule nor a trace; write one with 'takt schedule'",
               path);
    else if (strcmp(made_for, network->name) != 0)
        refuse(error, "'%s' holds a schedule for %s, not for %s; use --network %s, or another file",
               path, made_for, network->name, made_for);
    return error_free(error);
}

typedef struct schedule *trees_importer(const takt_network *, const column_list *, takt_error *);

static struct schedule *read_trees(struct store *store, const takt_network *network,
                                   trees_importer *import, const char *path, takt_error *error) {
    /* A forest needs no more rows than it has offsets, in each of its two halves. */
    const uint64_t most_rows = 4 * (uint64_t)network->nodes + ROWS_AT_ONCE;
    column_list columns = {0};
    takt_error cause = {0};
    struct schedule *schedule =
        store_read_columns(store, group, forest_column_specs, FOREST_COLUMNS, most_rows, &columns)
            ? import(network, &columns, &cause)
            : NULL;
    if (!error_free(&cause))
        takt_fail(error, cause.status, "schedule file '%s': %s", path, cause.message);
    columns_free(&columns);
    return schedule;
}

static bool read_hops(struct dataset *const *datasets, const takt_network *network,
                      const char *path, table_hop_list *hops, takt_error *error) {
    const uint64_t rows = dataset_rows(datasets[0]);
    int64_t(*columns)[ROWS_AT_ONCE] = allocate(TABLE_SCHEDULE_COLUMNS, sizeof *columns, error);
    takt_error cause = {0};
    for (uint64_t row = 0; row < rows && error_free(error); row++) {
        int64_t values[TABLE_SCHEDULE_COLUMNS];
        for (size_t i = 0; i < TABLE_SCHEDULE_COLUMNS; i++) {
            if (row % ROWS_AT_ONCE == 0)
                dataset_read(datasets[i], row, MIN(ROWS_AT_ONCE, rows - row), columns[i]);
            values[i] = columns[i][row % ROWS_AT_ONCE];
        }
        if (!table_hops_add(hops, network, values, 0, &cause))
            takt_fail(error, cause.status, "schedule file '%s', row %" PRIu64 ": %s", path, row,
                      cause.message);
    }
    free(columns);
    return error_free(error);
}

static struct schedule *read_table(struct store *store, const takt_network *network,
                                   const char *path, takt_error *error) {
    struct dataset *datasets[TABLE_SCHEDULE_COLUMNS];
    for (size_t i = 0; i < TABLE_SCHEDULE_COLUMNS; i++) {
        /* In a narrower type, a value out of range would be clipped into it. */
        const struct column_spec wide = {table_column_specs[i].name, COLUMN_I64, NULL};
        datasets[i] = store_find(store, group, &wide);
        if (dataset_rows(datasets[i]) != dataset_rows(datasets[0]))
            refuse(error, "the columns of %s in '%s' differ in length; write the file anew", group,
                   path);
    }
    table_hop_list hops = {0};
    struct schedule *schedule =
        error_free(error) && read_hops(datasets, network, path, &hops, error)
            ? table_schedule_build(&hops, network, error)
            : NULL;
    free(hops.items);
    return schedule;
}

static struct schedule *read_compact(const takt_network *network, const char *path,
                                     takt_error *error) {
    struct store *store = store_open(path, NULL, FORMAT_VERSION, error);
    const char *form =
        store && check_origin(store, network, path, error) ? store_text(store, group, "form") : "";
    struct schedule *schedule = NULL;
    if (strcmp(form, "trees") == 0)
        schedule = read_trees(store, network, forest_import, path, error);
    else if (strcmp(form, PAIRED_FORM) == 0)
        schedule = read_trees(store, network, hypercycles_import, path, error);
    else if (strcmp(form, "table") == 0 || strcmp(form, "timetable") == 0)
        schedule = read_table(store, network, path, error);
    else
        refuse(error, "the schedule in '%s' has the unknown form '%s'; write the file anew", path,
               form);
    store_close(store);
    return schedule;
}

bool schedule_file_holds_paths(const char *path) {
    if (!schedule_file_is_compact(path))
        return csv_holds_paths(path);
    takt_error ignored = {0}; /* reading the file reports it */
    struct store *store = store_open(path, NULL, FORMAT_VERSION, &ignored);
    const bool holds_paths = store && strcmp(store_text(store, group, "form"), "paths") == 0;
    store_close(store);
    return holds_paths;
}

struct schedule *schedule_read_paths(const takt_network *network, const char *path,
                                     struct traffic **traffic, takt_error *error) {
    if (!schedule_file_is_compact(path))
        return paths_read_csv(path, network, traffic, error);
    struct column_spec wide[PATH_COLUMNS];
    for (size_t i = 0; i < PATH_COLUMNS; i++)
        wide[i] = (struct column_spec){path_column_specs[i].name, COLUMN_I64, NULL};
    column_list columns = {0};
    struct store *store = store_open(path, NULL, FORMAT_VERSION, error);
    struct schedule *schedule =
        store && check_origin(store, network, path, error) &&
                store_read_columns(store, group, wide, PATH_COLUMNS, MAX_PATH_STEPS, &columns)
            ? paths_import(path, &columns, network, traffic, error)
            : NULL;
    columns_free(&columns);
    store_close(store);
    return schedule;
}

static struct schedule *read_for_all(const takt_network *network, const char *path,
                                     takt_error *error) {
    if (schedule_file_holds_paths(path)) {
        refuse(error, "the schedule in '%s' is tailored to one traffic; run it with 'takt permute'",
               path);
        return NULL;
    }
    if (!network_is_cayley(network)) {
        refuse(error,
               "a schedule file names routes, which %s does not have, since it does not look "
               "the same from every node; give a tailored schedule, whose CSV has the header "
               "packet,source,destination,cycle,port",
               network->name);
        return NULL;
    }
    return schedule_file_is_compact(path) ? read_compact(network, path, error)
                                          : schedule_read_csv(path, network, error);
}

static struct schedule *unless_obstructed(struct schedule *schedule, const char *obstacle,
                                          takt_error *error) {
    if (!schedule || !obstacle || !as_hypercycles(schedule))
        return schedule;
    refuse(error, "hypercycles cannot go with %s; take a schedule of --method two-sided", obstacle);
    schedule_free(schedule);
    return NULL;
}

static const char other_jobs[] = "jobs other than 'permute' and 'verify'";

struct schedule *schedule_read(const takt_network *network, const char *path, takt_error *error) {
    return unless_obstructed(read_for_all(network, path, error), other_jobs, error);
}

static struct schedule *read_shared(struct takt_job *job, const takt_network *network) {
    const char *path = job_text(job, "schedule");
    takt_error *error = &job->error;
    const bool builds = sharing_begin(error);
    struct schedule *schedule = builds ? read_for_all(network, path, error) : NULL;
    enum {
        FOREST,
        TABLE,
        OTHER
    } form = !schedule                      ? OTHER
             : is_forest_schedule(schedule) ? FOREST
             : is_table_schedule(schedule)  ? TABLE
                                            : OTHER;
    if (sharing_copy(&form, sizeof form, error) && form != OTHER) {
        schedule = (form == FOREST ? forest_schedule_share : table_schedule_share)(schedule,
                                                                                   network, error);
        if (schedule)
            schedule->method = "file";
    } else if (!builds && error_free(error)) {
        schedule = read_for_all(network, path, error);
    }
    job_share_files_read(job, builds);
    if (sharing_end(error))
        return schedule;
    schedule_free(schedule);
    return NULL;
}

struct schedule *job_read_schedule(struct takt_job *job, const takt_network *network) {
    return unless_obstructed(read_shared(job, network), other_jobs, &job->error);
}

enum contenders { FIXED_SLOTS = 1, HYPERCYCLES = 2 };

/* A saved run must end as it began. All ranks go by what the root sees. */
static enum contenders saved_contenders(const struct takt_job *job) {
    const char *folder = job_text(job, "checkpoint");
    enum contenders saved = FIXED_SLOTS | HYPERCYCLES;
    struct manifest manifest = {0};
    if (folder && comm_is_root(&job->comm) && manifest_load(folder, &manifest, &(takt_error){0})) {
        const char *method = json_string_value(json_object_get(manifest.run, "method"));
        saved = method && strcmp(method, HYPERCYCLES_METHOD) == 0 ? HYPERCYCLES : FIXED_SLOTS;
    }
    manifest_free(&manifest);
    if (folder)
        comm_broadcast(&job->comm, &saved, sizeof saved);
    return saved;
}

static struct schedule *build(struct takt_job *job, const takt_network *network, bool obstructed) {
    const char *method = job_text(job, "method");
    enum contenders tried = strcmp(method, HYPERCYCLES_METHOD) == 0 ? HYPERCYCLES : FIXED_SLOTS;
    /* Hypercycles save cycles, but chain more latencies, which can triple a short message's time.
     */
    if (strcmp(method, "best") == 0 && !obstructed && !job_has(job, "message-bytes") &&
        hypercycles_are_worth_trying(network))
        tried = saved_contenders(job);
    struct schedule *fixed =
        tried & FIXED_SLOTS ? schedule_build_shared(network, method, &job->error) : NULL;
    struct schedule *coloured =
        tried & HYPERCYCLES ? hypercycles_build(network, &job->error) : NULL;
    /* A dry run's stand-in only guesses its length, and hypercycles need the more memory. */
    const bool keeps_fixed =
        !coloured || (fixed && fixed->ops != &stand_in_ops && fixed->cycles <= coloured->cycles);
    schedule_free(keeps_fixed ? coloured : fixed);
    if (!keeps_fixed)
        job_set_text(job, "method", HYPERCYCLES_METHOD);
    return job_saved_schedule(job, keeps_fixed ? fixed : coloured);
}

struct schedule *job_open_schedule(struct takt_job *job, const takt_network *network,
                                   const char *obstacle) {
    if (!job_keep_one(job, "schedule", "method"))
        return NULL;
    return unless_obstructed(job_has(job, "schedule") ? read_shared(job, network)
                                                      : build(job, network, obstacle != NULL),
                             obstacle, &job->error);
}

bool job_begin_schedule(struct takt_job *job, const char *path, struct schedule_output *output) {
    const bool overwrite = job_flag(job, "overwrite");
    *output = (struct schedule_output){0};
    if (!schedule_file_is_compact(path))
        return output_begin(&output->text, path, overwrite, &job->error);
    output->store = store_create(&job->comm, path, overwrite, &job->error);
    return output->store != NULL;
}

bool job_end_schedule(struct takt_job *job, struct schedule *schedule,
                      struct schedule_output *output) {
    if (!output->store) {
        if (error_free(&job->error) && as_path_schedule(schedule))
            paths_write_csv(as_path_schedule(schedule), &output->text, &job->error);
        else if (error_free(&job->error))
            schedule_write_csv(schedule, &output->text, &job->error);
        return output_commit(&output->text, &job->error);
    }
    if (error_free(&job->error)) {
        store_add_schedule(output->store, &job->comm, schedule, &job->error);
        store_set_format(output->store, "takt-schedule", FORMAT_VERSION);
        store_set_text(output->store, "/", "network", schedule->network->name);
        store_set_text(output->store, "/", "method", schedule->method);
        store_set_integer(output->store, "/", "cycles", schedule->cycles);
    }
    return store_commit(output->store, false);
}
