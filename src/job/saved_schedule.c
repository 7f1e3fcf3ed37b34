#include "job/saved_schedule.h"

#include "core/sharing.h"
#include "job/checkpoint/manifest.h"
#include "schedule/alltoall/replay.h"
#include "schedule/forest/import.h"
#include "schedule/hash.h"
#include "schedule/hypercycles/hypercycles.h"
#include "trace/store.h"

/* Collective. True if this rank `reads`, the last save is intact, and its /schedule has these
 * columns. */
static bool read_saved(struct takt_job *job, bool reads, const struct column_spec *specs,
                       size_t count, column_list *columns) {
    const char *folder = job_text(job, "checkpoint");
    takt_error ignored = {0};
    if (!folder || job_flag(job, "dry-run"))
        return false;
    struct manifest manifest;
    manifest_load(folder, &manifest, &ignored);
    const struct saved_file *state = manifest_state(&manifest);
    const struct path path = path_in_folder(folder, state ? state->name : MANIFEST);
    const bool intact =
        manifest_hash_file(&job->comm, path.text, &ignored) == (state ? state->hash : 0) && state;
    manifest_free(&manifest);
    struct store *store =
        intact && reads ? store_open(path.text, CHECKPOINT_FORMAT, CHECKPOINT_VERSION, &ignored)
                        : NULL;
    const bool found =
        store && store_read_columns(store, "/schedule", specs, count, UINT32_MAX, columns);
    store_close(store);
    return found;
}

/* Collective. NULL unless this rank `reads`, and the save has a forest. */
static struct schedule *restore(struct takt_job *job, bool reads, const struct schedule *planned) {
    column_list columns = {0};
    takt_error ignored = {0};
    struct schedule *saved = NULL;
    if (read_saved(job, reads && planned, forest_column_specs, FOREST_COLUMNS, &columns) && planned)
        saved = as_hypercycles(planned) ? hypercycles_import(planned->network, &columns, &ignored)
                                        : forest_restore(planned->network, &columns, 0, &ignored);
    columns_free(&columns);
    return saved;
}

struct schedule *job_saved_schedule(struct takt_job *job, struct schedule *planned) {
    if (job_has(job, "schedule") || !job_has(job, "checkpoint"))
        return planned;
    takt_error ignored = {0};
    struct schedule *saved = restore(job, comm_is_root(&job->comm), planned);
    /* Where they agree, the planner's own form may run faster, and a host's ranks share it. */
    bool differs =
        saved && schedule_hash(saved, 0, &ignored) != schedule_hash(planned, 0, &ignored);
    schedule_free(saved);
    comm_broadcast(&job->comm, &differs, sizeof differs);
    if (!differs || !(saved = restore(job, true, planned)))
        return planned;
    saved->method = planned->method;
    schedule_free(planned);
    return saved;
}

struct alltoall *job_saved_alltoall(struct takt_job *job, struct alltoall *planned) {
    static const struct column_spec specs[] = {{"route", COLUMN_I32, NULL},
                                               {"cycle", COLUMN_I32, NULL},
                                               {"port", COLUMN_U16, NULL},
                                               {"lane", COLUMN_U32, NULL}};
    if (!job_has(job, "checkpoint"))
        return planned;
    column_list columns = {0};
    const bool found =
        read_saved(job, sharing_begin(&job->error), specs, COUNT_OF(specs), &columns);
    struct alltoall *saved = error_free(&job->error)
                                 ? alltoall_replay(planned, found ? &columns : NULL, &job->error)
                                 : NULL;
    columns_free(&columns);
    sharing_end(&job->error);
    if (saved)
        alltoall_free(planned);
    return saved ? saved : planned;
}

void job_saved_shares(struct takt_job *job, const takt_network *network, double *shares) {
    static const struct column_spec specs[] = {
        {"route", COLUMN_U32, NULL}, {"port", COLUMN_U16, NULL}, {"share", COLUMN_F64, NULL}};
    column_list columns = {0};
    if (read_saved(job, comm_is_root(&job->comm), specs, COUNT_OF(specs), &columns)) {
        const struct column *column = columns.items;
        const uint32_t *offsets = column[0].values;
        const takt_port *ports = column[1].values;
        const double *saved = column[2].values;
        /* Only positive shares are saved. The others keep their bits, for the hash. */
        for (size_t cell = 0; cell < (size_t)network->nodes * network->ports; cell++)
            shares[cell] = shares[cell] > 0 ? 0 : shares[cell];
        for (size_t row = 0; row < MIN(column[0].rows, MIN(column[1].rows, column[2].rows)); row++)
            if (offsets[row] < network->nodes && ports[row] < network->ports)
                shares[(size_t)offsets[row] * network->ports + ports[row]] = saved[row];
    }
    columns_free(&columns);
}
