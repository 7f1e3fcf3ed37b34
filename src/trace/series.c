#include "trace/series.h"

#include "trace/internal.h"

static size_t column_count(const struct series_spec *spec) {
    size_t count = 0;
    while (count < SERIES_MAX_COLUMNS && spec->columns[count].name)
        count++;
    return count;
}

size_t series_row_bytes(const struct series_spec *spec) {
    size_t bytes = 0;
    for (size_t i = 0; i < column_count(spec); i++)
        bytes += column_type_size(spec->columns[i].type);
    return bytes;
}

void series_begin(struct series *series, struct store *store) {
    series->rows = 0;
    for (size_t i = 0; i < column_count(series->spec); i++)
        series->datasets[i] = store_add_growing(store, series->spec->group,
                                                &series->spec->columns[i], series->expected_rows);
}

static void resize(struct series *series, uint64_t rows) {
    series->rows = rows;
    for (size_t i = 0; i < column_count(series->spec); i++)
        dataset_resize(series->datasets[i], rows);
}

/* Steps whose rows adjoin in the file go out together, in writes that end where a tile does. */
static void write_column(const struct series *series, size_t column, const uint64_t *counts,
                         const uint64_t *first_rows, size_t steps, series_maker *make,
                         const void *context) {
    struct dataset *dataset = series->datasets[column];
    char *tile = (char *)dataset->store->tile;
    const size_t size = column_type_size(series->spec->columns[column].type);
    const size_t tile_rows = TILE_BYTES / size;
    uint64_t end_row = 0;
    size_t filled = 0;
    for (size_t step = 0, before = 0; step < steps; step++)
        for (uint64_t row = first_rows[step], end = row + counts[step]; row < end; row = end_row) {
            if (row != end_row || row % tile_rows == 0) {
                dataset_write(dataset, end_row - filled, filled, tile);
                filled = 0;
            }
            const size_t count = MIN(end - row, tile_rows - row % tile_rows);
            make(context, column, step, before, count, tile + filled * size);
            before += count;
            filled += count;
            end_row = row + count;
        }
    dataset_write(dataset, end_row - filled, filled, tile);
}

void series_append_made(struct series *series, const uint64_t *counts, size_t steps,
                        series_maker *make, const void *context) {
    uint64_t *totals = allocate(2 * steps, sizeof *totals, series->error);
    if (comm_agree(series->comm, series->error) && steps > 0) {
        uint64_t *first_rows = totals + steps;
        memcpy(totals, counts, steps * sizeof *totals);
        comm_sum(series->comm, totals, steps);
        comm_sum_before(series->comm, counts, steps, first_rows);
        uint64_t rows = series->rows;
        for (size_t step = 0; step < steps; step++) {
            first_rows[step] += rows;
            rows += totals[step];
        }
        resize(series, rows);
        for (size_t column = 0; column < column_count(series->spec); column++)
            write_column(series, column, counts, first_rows, steps, make, context);
    }
    free(totals);
}

struct whole_columns {
    const struct column_spec *specs;
    const void *const *values;
};

static void copy_values(const void *context, size_t column, size_t step, size_t before,
                        size_t count, void *values) {
    (void)step;
    const struct whole_columns *columns = context;
    const size_t size = column_type_size(columns->specs[column].type);
    memcpy(values, (const char *)columns->values[column] + before * size, count * size);
}

void series_append(struct series *series, const uint64_t *counts, size_t steps,
                   const void *const *columns) {
    series_append_made(series, counts, steps, copy_values,
                       &(struct whole_columns){series->spec->columns, columns});
}

void series_append_from(struct series *series, struct store *source) {
    enum { ROWS_AT_ONCE = 1 << 20 };
    const struct communicator *comm = series->comm;
    void *buffer = allocate(ROWS_AT_ONCE, sizeof(uint64_t), series->error);
    uint64_t first = series->rows;
    for (size_t i = 0; i < column_count(series->spec); i++) {
        struct dataset *from = store_find(source, series->spec->group, &series->spec->columns[i]);
        if (!comm_agree(comm, series->error))
            break;
        uint64_t rows = dataset_rows(from);
        if (rows == 0) /* such a series may lack columns that came with a later version */
            break;
        resize(series, first + rows);
        for (uint64_t row = (uint64_t)comm->rank * ROWS_AT_ONCE; row < rows;
             row += (uint64_t)comm->ranks * ROWS_AT_ONCE) {
            size_t count = MIN(ROWS_AT_ONCE, rows - row);
            if (dataset_read(from, row, count, buffer))
                dataset_write(series->datasets[i], first + row, count, buffer);
        }
    }
    free(buffer);
}
