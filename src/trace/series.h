/* A table whose length is not known beforehand, filled by all ranks in a fixed order. */
#ifndef TAKT_TRACE_SERIES_H
#define TAKT_TRACE_SERIES_H

#include "trace/store.h"

enum { SERIES_MAX_COLUMNS = 8 };

struct series_spec {
    const char *group;
    struct column_spec columns[SERIES_MAX_COLUMNS]; /* up to the first without a name */
};

struct series {
    const struct series_spec *spec;
    uint64_t expected_rows;
    const struct communicator *comm;
    takt_error *error;
    struct dataset *datasets[SERIES_MAX_COLUMNS];
    uint64_t rows;
};

size_t series_row_bytes(const struct series_spec *spec);

/* All these are collective. */

/* Starts the table, empty, in `store`. Set the first four fields before. */
void series_begin(struct series *series, struct store *store);

/* Appends `steps` groups of rows, such as one for each cycle. This rank has counts[step] rows in
 * each, one after the other in `columns`. Rows land in the order of step, then rank. */
void series_append(struct series *series, const uint64_t *counts, size_t steps,
                   const void *const *columns);

/* Makes one column's values for `count` rows of a step. This rank has `before` earlier rows in the
 * same call of series_append_made(). */
typedef void series_maker(const void *context, size_t column, size_t step, size_t before,
                          size_t count, void *values);

/* The same, for rows that are made a piece at a time, just before they are written. */
void series_append_made(struct series *series, const uint64_t *counts, size_t steps,
                        series_maker *make, const void *context);

/* Appends the rows that the same table has in another file, which each rank has open. */
void series_append_from(struct series *series, struct store *source);

#endif
