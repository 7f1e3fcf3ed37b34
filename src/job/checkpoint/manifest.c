#include "job/checkpoint/manifest.h"

#include "core/output.h"
#include "core/random.h"
#include "job/json.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#define LOCK "checkpoint.lock"

void manifest_free(struct manifest *manifest) {
    json_decref(manifest->run);
    free(manifest->files.items);
}

struct saved_file *manifest_file(const struct manifest *manifest, const char *name) {
    for (size_t i = 0; i < manifest->files.count; i++)
        if (strcmp(manifest->files.items[i].name, name) == 0)
            return &manifest->files.items[i];
    return NULL;
}

struct saved_file manifest_name_file(const char *kind, uint32_t save) {
    struct saved_file file = {0};
    snprintf(file.name, sizeof file.name, "checkpoint-%s-%u.h5", kind, save);
    return file;
}

struct saved_file *manifest_state(const struct manifest *manifest) {
    return manifest_file(manifest, manifest_name_file("state", manifest->saves - 1).name);
}

static bool belongs_to_a_save(const char *name) {
    return fnmatch("checkpoint-state-[0-9]*.h5", name, 0) == 0 ||
           fnmatch("checkpoint-rows-[0-9]*.h5", name, 0) == 0 ||
           fnmatch(".checkpoint*.partial", name, 0) == 0;
}

bool manifest_owns(const char *name) {
    return strcmp(name, MANIFEST) == 0 || strcmp(name, LOCK) == 0 || belongs_to_a_save(name);
}

bool manifest_damaged(const char *path, const char *how, takt_error *error) {
    return refuse(error,
                  "the checkpoint file '%s' is damaged (%s); restore it from a copy, or remove "
                  "its folder to start afresh",
                  path, how);
}

int manifest_lock(const char *folder, takt_error *error) {
    const int lock = path_lock(path_in_folder(folder, LOCK).text, true);
    if (lock < 0 && errno == EWOULDBLOCK)
        refuse(error,
               "another run is using the checkpoint '%s'; wait for it, or name another folder",
               folder);
    else if (lock < 0)
        refuse(error, "cannot keep a checkpoint in '%s': %s; name a folder that you can write to",
               folder, strerror(errno));
    return lock;
}

static json_t *seal_of(json_t *manifest) {
    json_object_del(manifest, "seal");
    char *text = json_dumps(manifest, JSON_COMPACT | JSON_SORT_KEYS);
    json_t *seal = text ? hash_to_json(XXH3_64bits(text, strlen(text))) : NULL;
    free(text);
    return seal;
}

bool manifest_write(const char *folder, const struct manifest *manifest, takt_error *error) {
    json_t *files = json_object();
    for (size_t i = 0; i < manifest->files.count; i++)
        json_object_set_new(files, manifest->files.items[i].name,
                            hash_to_json(manifest->files.items[i].hash));
    json_t *object =
        json_pack("{ss si si sO sI sI sI so}", "format", CHECKPOINT_FORMAT, "format_version",
                  manifest->version, "first_version", manifest->first_version, "run", manifest->run,
                  "saves", (json_int_t)manifest->saves, "cycle", (json_int_t)manifest->cycle,
                  "microseconds", (json_int_t)manifest->microseconds, "files", files);
    json_object_set_new(object, "seal", seal_of(object));
    struct output output;
    FILE *out = output_begin(&output, path_in_folder(folder, MANIFEST).text, true, error)
                    ? output_stream(&output, error)
                    : NULL;
    if (out && json_dumpf(object, out, JSON_INDENT(1)) != 0)
        output_cannot_write(output.path, error);
    json_decref(object);
    /* A power cut must not undo the renaming yet keep the removal of the save before. */
    output.durable = true;
    return output_commit(&output, error);
}

static void check_manifest(json_t *manifest, const char *path, takt_error *error) {
    json_int_t version = json_integer_value(json_object_get(manifest, "format_version"));
    json_t *stated = json_incref(json_object_get(manifest, "seal"));
    json_t *seal = seal_of(manifest);
    if (version > CHECKPOINT_VERSION)
        refuse(error, "'%s' has format version %lld, and this Takt reads up to %d; upgrade Takt",
               path, (long long)version, CHECKPOINT_VERSION);
    else if (!json_equal(stated, seal))
        manifest_damaged(path, "its content has changed", error);
    json_decref(stated);
    json_decref(seal);
}

static bool manifest_exists(const char *folder) {
    return access(path_in_folder(folder, MANIFEST).text, F_OK) == 0 || errno != ENOENT;
}

bool manifest_is_locked(const char *folder) {
    return access(path_in_folder(folder, LOCK).text, F_OK) == 0;
}

static json_t *manifest_read(const char *folder, takt_error *error) {
    /* An NFS client remembers for a minute which names were absent, unless the folder is opened. */
    DIR *listing = opendir(folder);
    if (listing)
        closedir(listing);
    const struct path path = path_in_folder(folder, MANIFEST);
    if (!manifest_exists(folder))
        return NULL;
    json_error_t problem;
    json_t *manifest = json_load_file(path.text, 0, &problem);
    if (manifest)
        check_manifest(manifest, path.text, error);
    else
        manifest_damaged(path.text, problem.text, error);
    if (error_free(error))
        return manifest;
    json_decref(manifest);
    return NULL;
}

static void unpack(const json_t *object, struct manifest *manifest, takt_error *error) {
    manifest->run = json_incref(json_object_get(object, "run"));
    manifest->version = (int)json_integer_value(json_object_get(object, "format_version"));
    const json_t *first = json_object_get(object, "first_version");
    manifest->first_version = first ? (int)json_integer_value(first) : manifest->version;
    manifest->saves = (uint32_t)json_integer_value(json_object_get(object, "saves"));
    manifest->cycle = (uint32_t)json_integer_value(json_object_get(object, "cycle"));
    manifest->microseconds = (uint64_t)json_integer_value(json_object_get(object, "microseconds"));
    const char *name = NULL;
    json_t *hash = NULL;
    json_object_foreach(json_object_get(object, "files"), name, hash) {
        struct saved_file file = {
            .hash = json_is_string(hash) ? strtoull(json_string_value(hash), NULL, 16) : 0};
        snprintf(file.name, sizeof file.name, "%s", name);
        (void)list_push(&manifest->files, file, error);
    }
}

bool manifest_load(const char *folder, struct manifest *manifest, takt_error *error) {
    *manifest = (struct manifest){0};
    json_t *object = manifest_read(folder, error);
    if (!object)
        return false;
    unpack(object, manifest, error);
    json_decref(object);
    return error_free(error);
}

void manifest_check_run(const char *folder, const struct manifest *manifest, const json_t *run,
                        takt_error *error) {
    json_t *keys = json_deep_copy(run);
    json_object_update_missing(keys, manifest->run);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(keys, key, value) {
        const json_t *values[] = {json_object_get(manifest->run, key), json_object_get(run, key)};
        char *texts[] = {json_dumps(values[0], JSON_ENCODE_ANY),
                         json_dumps(values[1], JSON_ENCODE_ANY)};
        if (!json_equal(values[0], values[1]))
            refuse(error,
                   "the checkpoint '%s' belongs to another run: its %s is %s, not %s; repeat that "
                   "command, or name another folder",
                   folder, key, texts[0] ? texts[0] : "unset", texts[1] ? texts[1] : "unset");
        free(texts[0]);
        free(texts[1]);
    }
    json_decref(keys);
}

void manifest_sweep(const char *folder, const struct manifest *manifest) {
    if (!manifest)
        unlink(path_in_folder(folder, MANIFEST).text);
    DIR *listing = opendir(folder);
    for (struct dirent *entry = NULL; listing && (entry = readdir(listing));)
        if (belongs_to_a_save(entry->d_name) &&
            !(manifest && manifest_file(manifest, entry->d_name)))
            unlink(path_in_folder(folder, entry->d_name).text);
    if (listing)
        closedir(listing);
}

void manifest_unlock(const char *folder, int lock, bool finished) {
    const bool removing = finished || !manifest_exists(folder);
    if (removing) {
        manifest_sweep(folder, NULL);
        unlink(path_in_folder(folder, LOCK).text);
    }
    /* NFS keeps an open file under another name, so only now can the folder be empty. */
    close(lock);
    if (removing)
        rmdir(folder);
}

enum { PIECE = 4 << 20 }; /* part of the format */

/* Adds a piece's hash to `sum`, and returns its size as pread() does. */
static ssize_t hash_piece(int file, off_t index, uint64_t *sum) {
    char buffer[PIECE / 64];
    XXH3_state_t state = {0};
    XXH3_64bits_reset_withSeed(&state, (uint64_t)index);
    ssize_t size = 0;
    for (ssize_t got = sizeof buffer; got == sizeof buffer && size < PIECE; size += got) {
        if ((got = pread(file, buffer, sizeof buffer, index * PIECE + size)) < 0)
            return -1;
        XXH3_64bits_update(&state, buffer, (size_t)got);
    }
    *sum += size > 0 ? XXH3_64bits_digest(&state) : 0;
    return size;
}

uint64_t manifest_hash_file(const struct communicator *comm, const char *path, takt_error *error) {
    int file = open(path, O_RDONLY);
    ssize_t size = file < 0 ? -1 : PIECE;
    uint64_t sum = 0;
    for (off_t index = comm->rank; size == PIECE; index += comm->ranks)
        size = hash_piece(file, index, &sum);
    if (size < 0)
        manifest_damaged(path, strerror(errno), error);
    if (file >= 0)
        close(file);
    comm_sum(comm, &sum, 1);
    return comm_agree(comm, error) ? sum : 0;
}
