/* Checkpoints: a run is paused, its manifest and state are patched and sealed anew, and it resumes.
 * The first byte picks the run, or else the input is the manifest's text. */
#include "job/checkpoint/manifest.h"
#include "support.h"
#include "support/forge.h"

#include <unistd.h>

static const char *const lines[] = {
    "permute network=torus:4x3 repeat=2 trace=fuzzed.h5 overwrite checkpoint=",
    "fanout network=torus:4x3 fail-link=1:1@2 trace=fuzzed.h5 detail=packets overwrite checkpoint=",
};
static const char folder[] = "fuzzed-checkpoint";

static void forge(const uint8_t *data, size_t size) {
    static const char *const names[] = {
        "cycle",       "saves",          "microseconds",   "format_version", "last_delivery",
        "tally",       "failure_counts", "first_failures", "loads",          "peaks",
        "peak",        "outcomes",       "positions",      "tags",           "holes",
        "missed_hops", "last_arrivals",  "own_lengths",    "port_hops"};
    for (struct patch patch; next_patch(&data, &size, &patch);)
        forge_checkpoint(folder, names[patch.column % COUNT_OF(names)], patch.row, patch.value);
}

static void read_as_manifest(const uint8_t *data, size_t size) {
    takt_error error = {0};
    close(manifest_lock(folder, &error));
    require(symlink(fuzz_file(data, size), path_in_folder(folder, MANIFEST).text) == 0,
            "the manifest is in place");
    struct manifest manifest;
    manifest_load(folder, &manifest, &error);
    manifest_free(&manifest);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0)
        return 0;
    manifest_unlock(folder, manifest_lock(folder, &(takt_error){0}), true);
    const size_t choice = data[0] % (COUNT_OF(lines) + 1);
    if (choice == COUNT_OF(lines)) {
        read_as_manifest(data + 1, size - 1);
        return 0;
    }
    takt_job *job = fuzz_job(lines[choice], folder);
    takt_job_set(job, "pause-at", "2");
    require(fuzz_run(job) == TAKT_PAUSED, "the run pauses");
    forge(data + 1, size - 1);
    fuzz_run(fuzz_job(lines[choice], folder));
    return 0;
}
