/* What the files of this folder share.
 *
 * Only rank 0 writes through HDF5. It lays out each column and tells the others where its rows lie,
 * and every rank then writes its own with pwrite(). Parallel HDF5 cannot serve: when a write fails
 * on one rank, that rank skips collective calls in which the others wait for ever. */
#ifndef TAKT_TRACE_INTERNAL_H
#define TAKT_TRACE_INTERNAL_H

#include "core/memory.h"
#include "core/output.h"
#include "trace/store.h"

#include <hdf5.h>

/* Bytes that stay in the cache between their making and their writing. Large chunks start at
 * multiples of it, since the system's cache takes aligned runs quickest. */
enum { TILE_BYTES = 1 << 19 };

struct dataset {
    struct store *store;
    struct dataset *next;
    hid_t id, type;
    uint64_t rows, width;
    bool has_grown; /* HDF5 is slow, and so is told only of new chunks and the final size */
    /* For dataset_write(): the file offset of each chunk. A contiguous column is one chunk. */
    uint64_t chunk_rows;
    LIST(uint64_t) chunk_offsets;
    char path[128];
};

struct store {
    const struct communicator *comm; /* NULL when reading */
    takt_error *error;
    struct output output; /* begun by rank 0; the others know only the paths */
    int descriptor;       /* while writing */
    haddr_t *located;     /* if set, values are not written, and their offset is noted here */
    hid_t driver;
    hid_t file; /* when writing, open on rank 0 only */
    struct dataset *datasets;
    struct json_t *attributes; /* by path and name: to be written, or read so far */
    uint64_t tile[TILE_BYTES / sizeof(uint64_t)];
};

/* Passes an HDF5 or system call's result through, and sets the store's error if it is negative. */
hid_t store_checked(struct store *store, hid_t result, const char *what);

static inline bool store_succeeded(struct store *store, hid_t result, const char *what) {
    return store_checked(store, result, what) >= 0;
}

/* New creation properties without time stamps, so that equal schedules are equal files. */
hid_t store_undated(hid_t kind);

/* HDF5's way to `descriptor`. The driver's information is a pointer to the store. */
hid_t store_register_driver(void);

/* Where the disk can, finds it room in one piece, which is far quicker than page by page. A disk
 * that is full shows when the bytes are written. */
void store_reserve(int descriptor, uint64_t offset, uint64_t bytes);
void store_write_at(struct store *store, uint64_t offset, const void *bytes, size_t count);

void store_close_datasets(struct store *store);

/* Writes the pending attributes into `store->file`. Returns a new copy of those that are text. */
char *store_write_attributes(struct store *store);
/* Takes the text attributes from that copy, if the file has one. */
void store_read_attributes(struct store *store);
void store_free_attributes(struct store *store);

/* The copy follows the end of the closed HDF5 file, with a checksum. */
void store_append_copy(struct store *store, const char *text);
/* A new string, or NULL. */
char *store_read_copy(struct store *store);

#endif
