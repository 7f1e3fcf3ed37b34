#include "core/output.h"

#include "core/path.h"
#include "core/text.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Global because a signal handler takes no arguments. */
static const char *volatile pending[16];

static void replace_pending(const char *from, const char *to) {
    for (size_t i = 0; i < COUNT_OF(pending); i++)
        if (pending[i] == from) {
            pending[i] = to;
            return;
        }
}

bool output_cannot_write(const char *path, takt_error *error) {
    if (errno == ENOSPC || errno == EDQUOT || errno == EIO || errno == EFBIG)
        return machine_failure(error, "cannot write '%s': %s; free some space or use another disk",
                               path, strerror(errno));
    return refuse(error, "cannot write '%s': %s; choose a path in a folder that you can write to",
                  path, strerror(errno));
}

static bool already_exists(const char *path, takt_error *error) {
    return refuse(error, "'%s' already exists; choose another name or add --overwrite", path);
}

bool output_name(struct output *output, const char *path, bool overwrite, takt_error *error) {
    *output = (struct output){.overwrite = overwrite};
    snprintf(output->path, sizeof output->path, "%s", path);
    struct stat existing;
    if (stat(path, &existing) == 0) {
        if (!S_ISREG(existing.st_mode))
            return refuse(error, "'%s' is not a regular file; name a file to write", path);
        if (!overwrite)
            return already_exists(path, error);
        /* Replace what a symbolic link points to, not the link. */
        if (!realpath(path, output->path) || access(path, W_OK) != 0)
            return output_cannot_write(path, error);
    } else if (errno != ENOENT || !*path) {
        return output_cannot_write(path, error);
    } else if (!overwrite && lstat(path, &existing) == 0) {
        return already_exists(path, error);
    }
    return true;
}

bool output_begin(struct output *output, const char *path, bool overwrite, takt_error *error) {
    if (!output_name(output, path, overwrite, error))
        return false;
    uint64_t unique = 0;
    const char *slash = strrchr(output->path, '/');
    const char *name = slash ? slash + 1 : output->path;
    char temporary[PATH_MAX];
    if (getentropy(&unique, sizeof unique) != 0)
        return output_cannot_write(path, error);
    if (snprintf(temporary, sizeof temporary, "%.*s.%.64s.%016llx.partial",
                 (int)(name - output->path), output->path, name,
                 (unsigned long long)unique) >= (int)sizeof temporary)
        return refuse(error, "the path '%.200s...' is too long; choose a shorter one", path);
    int descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL, 0666);
    if (descriptor < 0)
        return output_cannot_write(path, error);
    close(descriptor);
    memcpy(output->temporary, temporary, sizeof temporary);
    replace_pending(NULL, output->temporary);
    return true;
}

double disk_room(const char *path) {
    struct statvfs disk;
    if (statvfs(path, &disk) != 0 || disk.f_blocks == 0)
        return INFINITY;
    return (double)disk.f_bavail * (double)disk.f_frsize;
}

bool output_check_room(const struct output *output, double bytes, const char *remedy,
                       takt_error *error) {
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_FSIZE, &limit);
    const double free_bytes = disk_room(output->temporary);
    const double room = MIN(free_bytes, (double)limit.rlim_cur);
    return bytes <= room ||
           machine_failure(error,
                           "'%s' would take about %s, but there is room for only %s; "
                           "use another disk, or %s",
                           output->path, format_bytes(bytes).text, format_bytes(room).text, remedy);
}

FILE *output_stream(struct output *output, takt_error *error) {
    output->stream = fopen(output->temporary, "w");
    if (!output->stream)
        output_cannot_write(output->path, error);
    return output->stream;
}

static bool close_stream(struct output *output) {
    FILE *stream = output->stream;
    output->stream = NULL;
    bool written = !stream || !ferror(stream);
    return (!stream || fclose(stream) == 0) && written;
}

static bool give_name(const struct output *output, takt_error *error) {
    if (!output->overwrite) {
        /* Unlike rename(), link() fails if another job has taken the name meanwhile. */
        if (link(output->temporary, output->path) == 0)
            return true;
        if (errno == EEXIST || access(output->path, F_OK) == 0)
            return already_exists(output->path, error);
    }
    return rename(output->temporary, output->path) == 0 || output_cannot_write(output->path, error);
}

static bool flush_to_disk(const char *path, int flags) {
    const int descriptor = open(path, flags | O_CLOEXEC);
    const bool flushed = descriptor >= 0 && fsync(descriptor) == 0;
    if (descriptor >= 0)
        close(descriptor);
    return flushed;
}

bool output_commit(struct output *output, takt_error *error) {
    /* A power cut must not take the old file before the new one is on the disk. */
    const bool flushes = output->durable || (output->overwrite && access(output->path, F_OK) == 0);
    if (error_free(error) &&
        !(close_stream(output) && (!flushes || flush_to_disk(output->temporary, O_WRONLY))))
        output_cannot_write(output->path, error);
    const bool committed = error_free(error) && give_name(output, error);
    output_discard(output);
    /* The name is in the folder. Some disks cannot flush one, so this may fail. */
    if (committed && output->durable)
        flush_to_disk(path_folder(output->path).text, O_RDONLY | O_DIRECTORY);
    return committed;
}

void output_discard(struct output *output) {
    close_stream(output);
    if (!*output->temporary)
        return;
    unlink(output->temporary);
    replace_pending(output->temporary, NULL);
    *output->temporary = '\0';
}

void output_guard(const char *path, bool guarding) {
    replace_pending(guarding ? NULL : path, guarding ? path : NULL);
}

void output_discard_all(void) {
    for (size_t i = 0; i < COUNT_OF(pending); i++)
        if (pending[i])
            unlink(pending[i]);
}
