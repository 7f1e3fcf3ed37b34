/* Columns. */
#include "trace/internal.h"

#include <inttypes.h>
#include <string.h>

static hid_t native_type(enum column_type type) {
    const hid_t types[] = {[COLUMN_U8] = H5T_NATIVE_UINT8,   [COLUMN_U16] = H5T_NATIVE_UINT16,
                           [COLUMN_U32] = H5T_NATIVE_UINT32, [COLUMN_U64] = H5T_NATIVE_UINT64,
                           [COLUMN_I32] = H5T_NATIVE_INT32,  [COLUMN_I64] = H5T_NATIVE_INT64,
                           [COLUMN_F64] = H5T_NATIVE_DOUBLE};
    return types[type];
}

static struct dataset *new_dataset(struct store *store, const char *group,
                                   const struct column_spec *spec) {
    struct dataset *dataset = allocate(1, sizeof *dataset, store->error);
    if (!dataset)
        return NULL;
    *dataset = (struct dataset){.store = store,
                                .next = store->datasets,
                                .id = H5I_INVALID_HID,
                                .type = native_type(spec->type)};
    snprintf(dataset->path, sizeof dataset->path, "%s/%s", group[1] ? group : "", spec->name);
    store->datasets = dataset;
    return dataset;
}

static void set_extent(struct dataset *dataset) {
    const hsize_t shape[] = {dataset->rows};
    if (dataset->has_grown && dataset->id >= 0)
        store_checked(dataset->store, H5Dset_extent(dataset->id, shape), dataset->path);
    dataset->has_grown = false;
}

void store_close_datasets(struct store *store) {
    while (store->datasets) {
        struct dataset *dataset = store->datasets;
        store->datasets = dataset->next;
        set_extent(dataset);
        if (dataset->id >= 0)
            store_checked(store, H5Dclose(dataset->id), dataset->path);
        free(dataset->chunk_offsets.items);
        free(dataset);
    }
}

/* HDF5 would stamp the time on groups that it made itself. */
static void create_groups_above(const struct dataset *dataset) {
    const hid_t file = dataset->store->file;
    hid_t properties = store_undated(H5P_GROUP_CREATE);
    for (const char *end = dataset->path; (end = strchr(end + 1, '/'));) {
        char group[sizeof dataset->path];
        snprintf(group, sizeof group, "%.*s", (int)(end - dataset->path), dataset->path);
        if (H5Lexists(file, group, H5P_DEFAULT) == 0)
            H5Gclose(H5Gcreate2(file, group, H5P_DEFAULT, properties, H5P_DEFAULT));
    }
    H5Pclose(properties);
}

/* On rank 0. A column in chunks grows if it starts empty, and otherwise gets checksums. */
static void create_in_file(struct dataset *dataset, const char *description) {
    struct store *store = dataset->store;
    const hsize_t chunk_rows = dataset->chunk_rows;
    const hsize_t shape[] = {dataset->rows, dataset->width};
    const hsize_t unlimited[] = {H5S_UNLIMITED};
    hid_t space = H5Screate_simple(dataset->width ? 2 : 1, shape,
                                   chunk_rows && !dataset->rows ? unlimited : NULL);
    hid_t layout = store_undated(H5P_DATASET_CREATE);
    H5Pset_fill_time(layout, H5D_FILL_TIME_NEVER);
    if (chunk_rows)
        H5Pset_chunk(layout, 1, &chunk_rows);
    if (chunk_rows && dataset->rows)
        H5Pset_fletcher32(layout);
    create_groups_above(dataset);
    dataset->id = H5Dcreate2(store->file, dataset->path, dataset->type, space, H5P_DEFAULT, layout,
                             H5P_DEFAULT);
    H5Pclose(layout);
    H5Sclose(space);
    store_checked(store, dataset->id, dataset->path);
    store_set_text(store, dataset->path, "description", description);
}

static struct dataset *create_here(struct store *store, const char *group,
                                   const struct column_spec *spec, uint64_t rows, uint64_t width,
                                   uint64_t chunk_rows) {
    struct dataset *dataset = new_dataset(store, group, spec);
    if (dataset) {
        dataset->rows = rows;
        dataset->width = width;
        dataset->chunk_rows = chunk_rows;
        if (comm_is_root(store->comm) && error_free(store->error))
            create_in_file(dataset, spec->description);
    }
    return dataset;
}

/* For a column that all ranks write. */
static struct dataset *agree_on(struct store *store, struct dataset *dataset) {
    return comm_agree(store->comm, store->error) ? dataset : NULL;
}

/* Has HDF5 make room for the chunk, by a write of its first value that goes no further than our
 * driver. H5Dget_chunk_info_by_coord() would go through all chunks to find each. */
static haddr_t locate_chunk(struct dataset *dataset, uint64_t chunk) {
    haddr_t offset = HADDR_UNDEF;
    const hsize_t first[] = {chunk * dataset->chunk_rows, 0};
    const hsize_t one[] = {1, 1};
    hid_t memory = H5Screate_simple(dataset->width ? 2 : 1, one, NULL);
    hid_t file = H5Dget_space(dataset->id);
    H5Sselect_hyperslab(file, H5S_SELECT_SET, first, NULL, one, NULL);
    dataset->store->located = &offset;
    H5Dwrite(dataset->id, dataset->type, memory, file, H5P_DEFAULT, &(uint64_t){0});
    dataset->store->located = NULL;
    H5Sclose(file);
    H5Sclose(memory);
    return offset;
}

/* Collective. An offset that rank 0 could not find, or this rank not keep, comes with an error. */
static void share_offsets(struct dataset *dataset, uint64_t first, uint64_t end) {
    struct store *store = dataset->store;
    haddr_t offsets[256];
    for (; first < end; first += COUNT_OF(offsets)) {
        const size_t count = MIN(end - first, COUNT_OF(offsets));
        for (size_t i = 0; i < count && comm_is_root(store->comm); i++)
            offsets[i] = locate_chunk(dataset, first + i);
        comm_broadcast(store->comm, offsets, count * sizeof *offsets);
        for (size_t i = 0; i < count; i++)
            if (store_succeeded(store, offsets[i] == HADDR_UNDEF ? -1 : 0, dataset->path))
                (void)list_push(&dataset->chunk_offsets, offsets[i], store->error);
    }
}

struct dataset *store_add(struct store *store, const char *group, const struct column_spec *spec,
                          uint64_t rows, uint64_t width) {
    struct dataset *dataset = agree_on(store, create_here(store, group, spec, rows, width, 0));
    if (dataset && rows) {
        dataset->chunk_rows = rows;
        share_offsets(dataset, 0, 1);
    }
    return dataset;
}

struct dataset *store_add_growing(struct store *store, const char *group,
                                  const struct column_spec *spec, uint64_t expected_rows) {
    /* The last chunk takes its whole size in the file, so keep it a small part of the column. */
    const unsigned bits = bits_for(expected_rows / 64);
    return agree_on(store,
                    create_here(store, group, spec, 0, 0, UINT64_C(1) << MIN(MAX(bits, 8), 20)));
}

void dataset_resize(struct dataset *dataset, uint64_t rows) {
    if (!dataset || rows == dataset->rows)
        return;
    const uint64_t chunks = ceil_div(dataset->rows, dataset->chunk_rows);
    dataset->rows = rows;
    dataset->has_grown = true;
    if (rows > chunks * dataset->chunk_rows) {
        set_extent(dataset);
        share_offsets(dataset, chunks, ceil_div(rows, dataset->chunk_rows));
    }
}

static bool transfer(struct dataset *dataset, uint64_t first_row, size_t rows, const void *from,
                     void *into) {
    if (!dataset)
        return false;
    struct store *store = dataset->store;
    if (rows == 0 || !error_free(store->error))
        return error_free(store->error);
    const hsize_t start[] = {first_row, 0};
    const hsize_t shape[] = {rows, dataset->width};
    hid_t memory = H5Screate_simple(dataset->width ? 2 : 1, shape, NULL);
    hid_t file = H5Dget_space(dataset->id);
    H5Sselect_hyperslab(file, H5S_SELECT_SET, start, NULL, shape, NULL);
    store_checked(store,
                  into ? H5Dread(dataset->id, dataset->type, memory, file, H5P_DEFAULT, into)
                       : H5Dwrite(dataset->id, dataset->type, memory, file, H5P_DEFAULT, from),
                  dataset->path);
    H5Sclose(file);
    H5Sclose(memory);
    return error_free(store->error);
}

void dataset_write(struct dataset *dataset, uint64_t first_row, size_t rows, const void *values) {
    if (!dataset)
        return;
    struct store *store = dataset->store;
    const uint64_t row_bytes = H5Tget_size(dataset->type) * MAX(dataset->width, 1);
    for (uint64_t done = 0; done < rows && error_free(store->error);) {
        const uint64_t chunk = (first_row + done) / dataset->chunk_rows;
        const uint64_t within = (first_row + done) % dataset->chunk_rows;
        const uint64_t count = MIN(rows - done, dataset->chunk_rows - within);
        store_write_at(store, dataset->chunk_offsets.items[chunk] + within * row_bytes,
                       (const char *)values + done * row_bytes, count * row_bytes);
        done += count;
    }
}

bool dataset_read(struct dataset *dataset, uint64_t first_row, size_t rows, void *values) {
    return transfer(dataset, first_row, rows, NULL, values);
}

uint64_t dataset_rows(const struct dataset *dataset) {
    return dataset ? dataset->rows : 0;
}

void store_add_columns(struct store *store, const char *group, const column_list *columns) {
    for (size_t i = 0; comm_is_root(store->comm) && i < columns->count; i++) {
        const struct column *column = &columns->items[i];
        const uint64_t chunks = ceil_div(column->rows, 1 << 16);
        struct dataset *dataset = create_here(store, group, column->spec, column->rows, 0,
                                              chunks ? ceil_div(column->rows, chunks) : 0);
        transfer(dataset, 0, column->rows, column->values, NULL);
    }
    comm_agree(store->comm, store->error);
}

bool store_has(const struct store *store, const char *path) {
    return H5Lexists(store->file, path, H5P_DEFAULT) > 0;
}

struct dataset *store_find(struct store *store, const char *group, const struct column_spec *spec) {
    struct dataset *dataset = new_dataset(store, group, spec);
    if (!dataset)
        return NULL;
    dataset->id = H5Dopen2(store->file, dataset->path, H5P_DEFAULT);
    if (!store_succeeded(store, dataset->id, dataset->path))
        return NULL;
    hid_t space = H5Dget_space(dataset->id);
    hsize_t rows = 0;
    bool is_column = H5Sget_simple_extent_ndims(space) == 1 &&
                     H5Sget_simple_extent_dims(space, &rows, NULL) == 1;
    H5Sclose(space);
    dataset->rows = rows;
    return store_succeeded(store, is_column ? 0 : -1, dataset->path) ? dataset : NULL;
}

bool store_read_columns(struct store *store, const char *group, const struct column_spec *specs,
                        size_t count, uint64_t most_rows, column_list *columns) {
    for (size_t i = 0; i < count; i++) {
        struct dataset *dataset = store_find(store, group, &specs[i]);
        if (!dataset)
            return false;
        if (dataset->rows > most_rows)
            return refuse(store->error,
                          "%s in '%s' has %" PRIu64 " rows, past the limit of %" PRIu64
                          "; the file is damaged or belongs to another network",
                          dataset->path, store->output.path, dataset->rows, most_rows);
        void *values = columns_add(columns, &specs[i], dataset->rows, store->error);
        if (!values || !dataset_read(dataset, 0, dataset->rows, values))
            return false;
    }
    return true;
}
