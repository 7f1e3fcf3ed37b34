#include "support/forge.h"

#include "job/checkpoint/manifest.h"

#include <hdf5.h>
#include <string.h>

#define STATE "checkpoint-state-0.h5"

static void change_row(hid_t table, uint64_t row, int64_t value) {
    const hid_t rows = H5Dget_space(table);
    const hid_t one = H5Screate(H5S_SCALAR);
    const hsize_t count = (hsize_t)H5Sget_simple_extent_npoints(rows);
    if (count > 0) {
        H5Sselect_elements(rows, H5S_SELECT_SET, 1, &(hsize_t){row % count});
        H5Dwrite(table, H5T_NATIVE_INT64, one, rows, H5P_DEFAULT, &value);
    }
    H5Sclose(one);
    H5Sclose(rows);
    H5Dclose(table);
}

static void change_state(const char *path, const char *name, uint64_t row, int64_t value) {
    const hid_t file = H5Fopen(path, H5F_ACC_RDWR, H5P_DEFAULT);
    const hid_t state = H5Gopen2(file, "/state", H5P_DEFAULT);
    if (H5Lexists(state, name, H5P_DEFAULT) > 0)
        change_row(H5Dopen2(state, name, H5P_DEFAULT), row, value);
    H5Gclose(state);
    H5Fclose(file);
}

void forge_checkpoint(const char *folder, const char *name, uint64_t row, int64_t value) {
    const struct communicator comm = comm_of_one();
    const struct path state = path_in_folder(folder, STATE);
    takt_error error = {0};
    struct manifest manifest;
    if (!manifest_load(folder, &manifest, &error))
        return;
    if (strcmp(name, "cycle") == 0)
        manifest.cycle = (uint32_t)value;
    else if (strcmp(name, "saves") == 0)
        manifest.saves = (uint32_t)value;
    else if (strcmp(name, "microseconds") == 0)
        manifest.microseconds = (uint64_t)value;
    else if (strcmp(name, "format_version") == 0)
        manifest.version = (int)value;
    else
        change_state(state.text, name, row, value);
    manifest_file(&manifest, STATE)->hash = manifest_hash_file(&comm, state.text, &error);
    manifest_write(folder, &manifest, &error);
    manifest_free(&manifest);
}
