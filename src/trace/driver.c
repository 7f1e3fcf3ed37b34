/* The file driver through which HDF5 writes. It keeps failures from HDF5 and sets the store's error
 * instead: a file that HDF5 has failed to close crashes the program when HDF5 shuts down. */
#include "trace/internal.h"

#include <fcntl.h>
#include <unistd.h>

struct open_file {
    H5FD_t base;
    struct store *store;
    haddr_t allocated, reserved, written; /* where each ends */
};

static H5FD_t *open_file(const char *name, unsigned flags, hid_t access, haddr_t most) {
    (void)name, (void)flags, (void)most;
    struct store *store = *(struct store *const *)H5Pget_driver_info(access);
    struct open_file *file = allocate(1, sizeof *file, store->error);
    if (file)
        file->store = store;
    return (H5FD_t *)file;
}

static herr_t close_file(H5FD_t *file) {
    free(file);
    return 0;
}

static herr_t features(const H5FD_t *file, unsigned long *flags) {
    (void)file;
    *flags = H5FD_FEAT_AGGREGATE_METADATA | H5FD_FEAT_ACCUMULATE_METADATA |
             H5FD_FEAT_AGGREGATE_SMALLDATA;
    return 0;
}

static haddr_t allocated_end(const H5FD_t *file, H5FD_mem_t kind) {
    (void)kind;
    return ((const struct open_file *)file)->allocated;
}

void store_reserve(int descriptor, uint64_t offset, uint64_t bytes) {
    (void)!fallocate(descriptor, FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)bytes);
}

static herr_t set_allocated_end(H5FD_t *base, H5FD_mem_t kind, haddr_t end) {
    enum { STEP = 1 << 20 }; /* set_size() gives back what is left over */
    (void)kind;
    struct open_file *file = (struct open_file *)base;
    file->allocated = end;
    if (end > MAX(file->reserved, STEP)) {
        store_reserve(file->store->descriptor, file->reserved, end + STEP - file->reserved);
        file->reserved = end + STEP;
    }
    return 0;
}

static haddr_t written_end(const H5FD_t *file, H5FD_mem_t kind) {
    (void)kind;
    return ((const struct open_file *)file)->written;
}

static herr_t read_bytes(H5FD_t *file, H5FD_mem_t kind, hid_t transfer, haddr_t offset,
                         size_t count, void *bytes) {
    (void)kind, (void)transfer;
    struct store *store = ((struct open_file *)file)->store;
    memset(bytes, 0, count);
    store_checked(store, pread(store->descriptor, bytes, count, (off_t)offset), "an index");
    return 0;
}

void store_write_at(struct store *store, uint64_t offset, const void *bytes, size_t count) {
    for (size_t done = 0; done < count && error_free(store->error);) {
        const ssize_t written = pwrite(store->descriptor, (const char *)bytes + done, count - done,
                                       (off_t)(offset + done));
        if (store_succeeded(store, written > 0 ? 0 : -1, "data"))
            done += (size_t)written;
    }
}

static herr_t write_bytes(H5FD_t *base, H5FD_mem_t kind, hid_t transfer, haddr_t offset,
                          size_t count, const void *bytes) {
    (void)transfer;
    struct open_file *file = (struct open_file *)base;
    file->written = MAX(file->written, offset + count);
    if (file->store->located && kind == H5FD_MEM_DRAW)
        *file->store->located = offset;
    else
        store_write_at(file->store, offset, bytes, count);
    return 0;
}

static herr_t set_size(H5FD_t *base, hid_t transfer, hbool_t closing) {
    (void)transfer, (void)closing;
    struct open_file *file = (struct open_file *)base;
    file->written = file->allocated;
    store_checked(file->store, ftruncate(file->store->descriptor, (off_t)file->written), "data");
    return 0;
}

hid_t store_register_driver(void) {
    static const H5FD_class_t driver = {
#ifdef H5FD_CLASS_VERSION
        .version = H5FD_CLASS_VERSION,
        .value = H5_VFD_RESERVED,
#endif
        .name = "takt",
        .maxaddr = INT64_MAX,
        .fc_degree = H5F_CLOSE_WEAK,
        .fapl_size = sizeof(struct store *),
        .open = open_file,
        .close = close_file,
        .query = features,
        .get_eoa = allocated_end,
        .set_eoa = set_allocated_end,
        .get_eof = written_end,
        .read = read_bytes,
        .write = write_bytes,
        .truncate = set_size,
        .fl_map = H5FD_FLMAP_DICHOTOMY};
    return H5FDregister(&driver);
}
