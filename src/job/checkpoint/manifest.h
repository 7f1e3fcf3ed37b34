/* A checkpoint's table of contents, and the folder around it. */
#ifndef TAKT_JOB_CHECKPOINT_MANIFEST_H
#define TAKT_JOB_CHECKPOINT_MANIFEST_H

#include "core/memory.h"
#include "core/path.h"
#include "parallel/communicator.h"

#include <jansson.h>

#define MANIFEST "checkpoint.json"
#define CHECKPOINT_FORMAT "takt-checkpoint"
enum { CHECKPOINT_VERSION = 2 };

struct saved_file {
    char name[64];
    uint64_t hash;
};

struct manifest {
    json_t *run;                /* an object that says which run this is */
    int version, first_version; /* the format of the last save, and of the run's first */
    uint32_t saves, cycle;
    uint64_t microseconds;         /* in the cycle loop so far */
    LIST(struct saved_file) files; /* all that the last save needs */
};

void manifest_free(struct manifest *manifest);

/* The file of a `kind`, "state" or "rows", without its hash. */
struct saved_file manifest_name_file(const char *kind, uint32_t save);

/* NULL if it lists no such file. */
struct saved_file *manifest_state(const struct manifest *manifest);
struct saved_file *manifest_file(const struct manifest *manifest, const char *name);

/* Whether a checkpoint may write or remove a file of this name in its folder. */
bool manifest_owns(const char *name);

/* One rank makes these calls. */

/* Creates the folder if need be, and returns a descriptor that holds its lock, or -1. */
int manifest_lock(const char *folder, takt_error *error);

/* Seals the manifest with a hash, and puts it in the last one's place. */
bool manifest_write(const char *folder, const struct manifest *manifest, takt_error *error);

/* Removes those of our files that the manifest does not list; all of them if it is NULL. */
void manifest_sweep(const char *folder, const struct manifest *manifest);

/* Gives up the lock. If the run is `finished` or has saved nothing, it removes the checkpoint, and
 * the folder unless other files are in it. */
void manifest_unlock(const char *folder, int lock, bool finished);

/* Any rank may make the next three. */
bool manifest_is_locked(const char *folder);

/* False, without an error, if the folder holds no checkpoint. Free the manifest either way. */
bool manifest_load(const char *folder, struct manifest *manifest, takt_error *error);

/* Refuses a manifest of another `run`, and names the difference. */
void manifest_check_run(const char *folder, const struct manifest *manifest, const json_t *run,
                        takt_error *error);

/* Collective, and agrees on the error: the ranks share the reading. */
uint64_t manifest_hash_file(const struct communicator *comm, const char *path, takt_error *error);

bool manifest_damaged(const char *path, const char *how, takt_error *error);

#endif
