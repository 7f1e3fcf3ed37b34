/* Opening and closing files. */
#include "trace/internal.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

static bool a_read_failed; /* global, like the HDF5 state that it is about */

void store_library_start(void) {
    H5dont_atexit();
    H5open();
}

void store_library_stop(void) {
    if (!a_read_failed)
        H5close();
}

void store_library_quietly(void (*work)(void *context), void *context) {
    H5E_BEGIN_TRY {
        work(context);
    }
    H5E_END_TRY;
}

hid_t store_checked(struct store *store, hid_t result, const char *what) {
    a_read_failed |= result < 0 && !store->comm;
    if (result < 0 && store->comm)
        takt_fail(store->error, TAKT_MACHINE,
                  "cannot write %s to '%s' (%s); check the disk's free space and your quota", what,
                  store->output.path,
                  errno == ENOSPC || errno == EDQUOT || errno == EFBIG ? strerror(errno)
                                                                       : "I/O error");
    else if (result < 0)
        takt_fail(store->error, TAKT_BAD_INPUT,
                  "cannot read %s from '%s': the file is damaged or was not written by Takt", what,
                  store->output.path);
    return result;
}

static struct store *new_store(const struct communicator *comm, takt_error *error) {
    struct store *store = allocate(1, sizeof *store, error);
    if (!store)
        return NULL;
    store->comm = comm;
    store->error = error;
    store->descriptor = -1;
    store->file = store->driver = H5I_INVALID_HID;
    return store;
}

static hid_t access_properties(void) {
    hid_t properties = H5Pcreate(H5P_FILE_ACCESS);
    /* Our files are private until they are finished, and many cluster disks have no locks. */
    H5Pset_file_locking(properties, false, true);
    /* Rows are written once, in long runs, so a chunk cache would only copy them. */
    H5Pset_cache(properties, 0, 0, 0, 1);
    H5Pset_alignment(properties, (hsize_t)4 * TILE_BYTES, TILE_BYTES);
    /* Unlike the default, this format has checksums on its headers and chunk indices. */
    H5Pset_libver_bounds(properties, H5F_LIBVER_V110, H5F_LIBVER_V110);
    return properties;
}

hid_t store_undated(hid_t kind) {
    hid_t properties = H5Pcreate(kind);
    H5Pset_obj_track_times(properties, false);
    return properties;
}

static bool open_descriptor(struct store *store) {
    store->descriptor = open(store->output.temporary, O_RDWR | O_CLOEXEC);
    if (store->descriptor < 0)
        return refuse(store->error,
                      "rank %d cannot reach '%s'; write it to a disk that all hosts share",
                      store->comm->rank, store->output.path);
    /* An NFS client's cache writes back whole pages, which would undo other hosts' rows. */
    struct statfs disk;
    if (store->comm->ranks > 1 && fstatfs(store->descriptor, &disk) == 0 &&
        disk.f_type == NFS_SUPER_MAGIC)
        fcntl(store->descriptor, F_SETFL, O_DIRECT);
    return true;
}

static void create_file(struct store *store) {
    hid_t properties = access_properties();
    hid_t root = store_undated(H5P_FILE_CREATE);
    store->driver = store_register_driver();
    if (store_succeeded(store, H5Pset_driver(properties, store->driver, (void *)&store),
                        "the header"))
        store->file = H5Fcreate(store->output.temporary, H5F_ACC_TRUNC, root, properties);
    store_checked(store, store->file, "the header");
    H5Pclose(root);
    H5Pclose(properties);
}

struct store *store_create(const struct communicator *comm, const char *path, bool overwrite,
                           takt_error *error) {
    struct store *store = new_store(comm, error);
    if (store && comm_is_root(comm))
        output_begin(&store->output, path, overwrite, error);
    if (comm_agree(comm, error) && store) {
        comm_broadcast(comm, store->output.path, sizeof store->output.path);
        comm_broadcast(comm, store->output.temporary, sizeof store->output.temporary);
        if (!comm_is_root(comm))
            output_guard(store->output.temporary, true);
        if (open_descriptor(store) && comm_is_root(comm))
            create_file(store);
    }
    if (comm_agree(comm, error))
        return store;
    store_close(store);
    return NULL;
}

bool store_check_room(struct store *store, double bytes, const char *remedy) {
    if (comm_is_root(store->comm))
        output_check_room(&store->output, bytes, remedy, store->error);
    return comm_agree(store->comm, store->error);
}

bool store_shares_disk(const struct store *store, int descriptor) {
    struct stat ours;
    struct stat theirs;
    return fstat(store->descriptor, &ours) == 0 && fstat(descriptor, &theirs) == 0 &&
           ours.st_dev == theirs.st_dev;
}

static void close_file(struct store *store) {
    store_close_datasets(store);
    if (store->file >= 0)
        store_checked(store, H5Fclose(store->file), "the last part");
    if (store->driver >= 0)
        H5FDunregister(store->driver);
    if (store->descriptor >= 0)
        store_checked(store, close(store->descriptor), "the last part");
    store->descriptor = -1;
    store->file = store->driver = H5I_INVALID_HID;
}

bool store_commit(struct store *store, bool durable) {
    const struct communicator *comm = store->comm;
    takt_error *error = store->error;
    if (durable && error_free(error))
        store_checked(store, fsync(store->descriptor), "the last part");
    if (!comm_is_root(comm))
        close_file(store);
    if (comm_agree(comm, error) && comm_is_root(comm)) {
        char *copy = store_write_attributes(store);
        close_file(store);
        store_append_copy(store, copy);
        free(copy);
        store->output.durable = durable;
        output_commit(&store->output, error);
    }
    comm_agree(comm, error);
    store_close(store);
    return error_free(error);
}

void store_close(struct store *store) {
    if (!store)
        return;
    close_file(store);
    if (store->comm && comm_is_root(store->comm))
        output_discard(&store->output);
    output_guard(store->output.temporary, false);
    store_free_attributes(store);
    free(store);
}

static void check_format(struct store *store, const char *format, int newest) {
    const char *found = store_text(store, "/", "format");
    const int64_t version = store_integer(store, "/", "format_version");
    if (!*found || version < 1 || (format && strcmp(found, format) != 0))
        takt_fail(store->error, TAKT_BAD_INPUT, "'%s' is not a %s file; check its name",
                  store->output.path, format ? format : "Takt");
    else if (version > newest)
        takt_fail(store->error, TAKT_BAD_INPUT,
                  "'%s' has format version %lld, and this Takt reads up to %d; upgrade Takt",
                  store->output.path, (long long)version, newest);
}

struct store *store_open(const char *path, const char *format, int newest, takt_error *error) {
    if (access(path, R_OK) != 0) {
        takt_fail(error, TAKT_BAD_INPUT, "cannot read '%s': %s; check the path", path,
                  strerror(errno));
        return NULL;
    }
    struct store *store = new_store(NULL, error);
    if (!store)
        return NULL;
    snprintf(store->output.path, sizeof store->output.path, "%s", path);
    hid_t properties = access_properties();
    store->file = H5Fopen(path, H5F_ACC_RDONLY, properties);
    H5Pclose(properties);
    if (store_succeeded(store, store->file, "an HDF5 header"))
        store_read_attributes(store);
    if (error_free(error))
        check_format(store, format, newest);
    if (error_free(error))
        return store;
    store_close(store);
    return NULL;
}

void store_describe_library(char *text, size_t size) {
    unsigned major = 0;
    unsigned minor = 0;
    unsigned release = 0;
    H5get_libversion(&major, &minor, &release);
    snprintf(text, size, "%u.%u.%u", major, minor, release);
}
