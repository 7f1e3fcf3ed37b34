#include "job/checkpoint/checkpoint.h"

#include "core/output.h"
#include "core/text.h"
#include "job/checkpoint/manifest.h"
#include "simulation/recorder.h"
#include "simulation/snapshot.h"

#include <sys/stat.h>

struct checkpoint {
    struct model *model;
    struct simulation *simulation;
    const char *folder;
    int lock;                 /* the root's */
    struct manifest manifest; /* its `saves` also numbers the next one's files */
    struct store *rows;       /* since the last save */
};

static struct path file_path(const struct checkpoint *checkpoint, const char *kind, uint32_t save) {
    return path_in_folder(checkpoint->folder, manifest_name_file(kind, save).name);
}

static bool agree(const struct checkpoint *checkpoint) {
    return comm_agree(checkpoint->simulation->comm, checkpoint->simulation->error);
}

static void check_save(const struct checkpoint *checkpoint, const json_t *run) {
    const struct manifest *manifest = &checkpoint->manifest;
    const struct model *model = checkpoint->model;
    takt_error *error = checkpoint->simulation->error;
    manifest_check_run(checkpoint->folder, manifest, run, error);
    if (manifest->cycle == 0 || !manifest_state(manifest) ||
        manifest->cycle >= (model->ops->check_termination ? MAX_CYCLES : model->cycles))
        manifest_damaged(path_in_folder(checkpoint->folder, MANIFEST).text,
                         "it names a save that this run cannot have made", error);
}

static bool check_file(const struct communicator *comm, const char *folder,
                       const struct saved_file *file, takt_error *error) {
    const struct path path = path_in_folder(folder, file->name);
    return manifest_hash_file(comm, path.text, error) == file->hash ||
           manifest_damaged(path.text, "its content has changed", error);
}

/* Ranks that see different folders would fail at the first save, or wait for each other. */
static bool check_shared(const struct checkpoint *checkpoint) {
    const struct simulation *simulation = checkpoint->simulation;
    uint32_t roots_saves = checkpoint->manifest.saves;
    comm_broadcast(simulation->comm, &roots_saves, sizeof roots_saves);
    if (!manifest_is_locked(checkpoint->folder) || checkpoint->manifest.saves != roots_saves)
        refuse(simulation->error,
               "rank %d does not see the same checkpoint '%s' as rank 0; keep it on a disk that "
               "all hosts share",
               simulation->comm->rank, checkpoint->folder);
    return agree(checkpoint);
}

struct checkpoint *checkpoint_open(struct model *model, const char *folder, json_t *run) {
    struct simulation *simulation = model->simulation;
    struct checkpoint *checkpoint = allocate(1, sizeof *checkpoint, simulation->error);
    if (checkpoint) {
        *checkpoint = (struct checkpoint){model, simulation, folder, .lock = -1};
        if (comm_is_root(simulation->comm))
            checkpoint->lock = manifest_lock(folder, simulation->error);
    }
    if (comm_agree(simulation->comm, simulation->error) && checkpoint) {
        struct manifest *manifest = &checkpoint->manifest;
        if (manifest_load(folder, manifest, simulation->error))
            check_save(checkpoint, run);
        simulation->earlier_seconds = (double)manifest->microseconds / 1e6;
        const size_t files = check_shared(checkpoint) ? manifest->files.count : 0;
        for (size_t i = 0; i < files; i++)
            check_file(simulation->comm, folder, &manifest->files.items[i], simulation->error);
        /* A killed run leaves unfinished files. */
        if (error_free(simulation->error) && comm_is_root(simulation->comm))
            manifest_sweep(folder, manifest);
        json_decref(manifest->run);
        manifest->run = run;
    } else {
        json_decref(run);
    }
    if (error_free(simulation->error))
        return checkpoint;
    checkpoint_close(checkpoint, false);
    return NULL;
}

static double saved_bytes(const struct checkpoint *checkpoint) {
    double bytes = 0;
    struct stat file;
    for (uint32_t save = 0; save < checkpoint->manifest.saves; save++)
        if (stat(file_path(checkpoint, "rows", save).text, &file) == 0)
            bytes += (double)file.st_size;
    return bytes;
}

bool checkpoint_check_room(const struct checkpoint *checkpoint, double row_bytes,
                           const struct store *trace, double trace_bytes) {
    const struct simulation *simulation = checkpoint->simulation;
    if (comm_is_root(simulation->comm)) {
        const double room = disk_room(checkpoint->folder);
        const double bytes = MAX(row_bytes - saved_bytes(checkpoint), 0) +
                             (store_shares_disk(trace, checkpoint->lock) ? trace_bytes : 0);
        if (bytes > room)
            machine_failure(
                simulation->error,
                "trace rows collect in '%s' before they are copied, so its disk needs about "
                "%s, but has room for only %s; use another disk, or trace less detail",
                checkpoint->folder, format_bytes(bytes).text, format_bytes(room).text);
    }
    return agree(checkpoint);
}

static struct store *create_file(const struct checkpoint *checkpoint, const char *kind) {
    const struct simulation *simulation = checkpoint->simulation;
    struct store *store =
        store_create(simulation->comm, file_path(checkpoint, kind, checkpoint->manifest.saves).text,
                     true, simulation->error);
    if (store)
        store_set_format(store, CHECKPOINT_FORMAT, CHECKPOINT_VERSION);
    return store;
}

static struct store *open_file(const struct checkpoint *checkpoint, const char *kind,
                               uint32_t save) {
    struct store *store = store_open(file_path(checkpoint, kind, save).text, CHECKPOINT_FORMAT,
                                     CHECKPOINT_VERSION, checkpoint->simulation->error);
    if (agree(checkpoint))
        return store;
    store_close(store);
    return NULL;
}

static bool commit_file(struct checkpoint *checkpoint, const char *kind, struct store *store) {
    struct simulation *simulation = checkpoint->simulation;
    struct saved_file file = manifest_name_file(kind, checkpoint->manifest.saves);
    if (!store_commit(store, true))
        return false;
    file.hash = manifest_hash_file(simulation->comm,
                                   file_path(checkpoint, kind, checkpoint->manifest.saves).text,
                                   simulation->error);
    (void)list_push(&checkpoint->manifest.files, file, simulation->error);
    return agree(checkpoint);
}

static bool begin_rows(struct checkpoint *checkpoint) {
    struct recorder *recorder = checkpoint->simulation->recorder;
    if (recorder && (checkpoint->rows = create_file(checkpoint, "rows")))
        recorder_write_to(recorder, checkpoint->rows);
    return agree(checkpoint);
}

static struct store *take_rows(struct checkpoint *checkpoint) {
    struct store *rows = checkpoint->rows;
    checkpoint->rows = NULL;
    return rows;
}

bool checkpoint_resume(struct checkpoint *checkpoint) {
    struct simulation *simulation = checkpoint->simulation;
    struct store *state = checkpoint->manifest.saves
                              ? open_file(checkpoint, "state", checkpoint->manifest.saves - 1)
                              : NULL;
    if (state) {
        simulation->cycle = checkpoint->manifest.cycle;
        snapshot_model(&(struct snapshot){simulation, state, false}, checkpoint->model);
        store_close(state);
    }
    return agree(checkpoint) && begin_rows(checkpoint);
}

static bool write_manifest(struct checkpoint *checkpoint) {
    struct simulation *simulation = checkpoint->simulation;
    double seconds = simulation->seconds;
    comm_max(simulation->comm, &seconds, 1);
    struct manifest *manifest = &checkpoint->manifest;
    struct saved_file *outdated = manifest_state(manifest);
    if (outdated)
        *outdated = manifest->files.items[--manifest->files.count];
    manifest->version = CHECKPOINT_VERSION;
    if (manifest->saves++ == 0)
        manifest->first_version = CHECKPOINT_VERSION;
    manifest->cycle = simulation->cycle;
    manifest->microseconds = (uint64_t)((simulation->earlier_seconds + seconds) * 1e6);
    if (comm_is_root(simulation->comm) &&
        manifest_write(checkpoint->folder, manifest, simulation->error))
        manifest_sweep(checkpoint->folder, manifest);
    return agree(checkpoint);
}

bool checkpoint_save(struct checkpoint *checkpoint, bool goes_on) {
    if (checkpoint->rows && !commit_file(checkpoint, "rows", take_rows(checkpoint)))
        return false;
    struct store *state = create_file(checkpoint, "state");
    if (!state)
        return false;
    snapshot_model(&(struct snapshot){checkpoint->simulation, state, true}, checkpoint->model);
    return commit_file(checkpoint, "state", state) && write_manifest(checkpoint) &&
           (!goes_on || begin_rows(checkpoint));
}

bool checkpoint_hand_over(struct checkpoint *checkpoint, struct store *trace) {
    struct recorder *recorder = checkpoint->simulation->recorder;
    if (!store_commit(take_rows(checkpoint), false))
        return false;
    recorder_write_to(recorder, trace);
    for (uint32_t save = 0; save <= checkpoint->manifest.saves && agree(checkpoint); save++) {
        struct store *rows = open_file(checkpoint, "rows", save);
        for (size_t i = 0; rows && i < recorder->series_count; i++)
            series_append_from(recorder->series[i], rows);
        store_close(rows);
    }
    return agree(checkpoint);
}

bool checkpoint_has_save(const struct checkpoint *checkpoint) {
    return checkpoint->manifest.saves > 0;
}

void checkpoint_close(struct checkpoint *checkpoint, bool finished) {
    if (!checkpoint)
        return;
    store_close(checkpoint->rows);
    if (checkpoint->lock >= 0)
        manifest_unlock(checkpoint->folder, checkpoint->lock, finished);
    manifest_free(&checkpoint->manifest);
    free(checkpoint);
}
