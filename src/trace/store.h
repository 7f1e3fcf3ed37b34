/* Named columns in an HDF5 file that all ranks write together: traces, schedules, checkpoints.
 *
 * A store remembers the error given when it was opened, and sets it when something fails. Calls
 * stay safe after that, so a caller may go on and check once, at the next agreement.
 * Paths name a group ("/" is the root), and a column's name is relative to it. */
#ifndef TAKT_TRACE_STORE_H
#define TAKT_TRACE_STORE_H

#include "core/column.h"
#include "parallel/communicator.h"

struct store;
struct dataset; /* lives as long as its store */

/* Writing. These are collective, with the same arguments on all ranks, unless they say otherwise.
 */

/* The file keeps a temporary name until it is committed. Agrees on the error. */
struct store *store_create(const struct communicator *comm, const char *path, bool overwrite,
                           takt_error *error);

/* As output_check_room(). Agrees on the error. */
bool store_check_room(struct store *store, double bytes, const char *remedy);

/* Not collective. Whether the file lies on the same disk as the open file `descriptor`. */
bool store_shares_disk(const struct store *store, int descriptor);

/* A column of known length; a `width` above 0 makes it a rows x width array. */
struct dataset *store_add(struct store *store, const char *group, const struct column_spec *spec,
                          uint64_t rows, uint64_t width);

/* A column that starts empty; `expected_rows` only tunes its layout. */
struct dataset *store_add_growing(struct store *store, const char *group,
                                  const struct column_spec *spec, uint64_t expected_rows);
void dataset_resize(struct dataset *dataset, uint64_t rows);

/* Not collective. No two ranks may write the same row. */
void dataset_write(struct dataset *dataset, uint64_t first_row, size_t rows, const void *values);

/* Columns with checksums, which only the root can write. The other ranks' lists may be empty. */
void store_add_columns(struct store *store, const char *group, const column_list *columns);

/* Attributes of a group or column. Not collective; the root's values count. A list is stored as
 * JSON text. */
void store_set_text(struct store *store, const char *path, const char *name, const char *value);
void store_set_integer(struct store *store, const char *path, const char *name, int64_t value);
void store_set_real(struct store *store, const char *path, const char *name, double value);
void store_append_text(struct store *store, const char *path, const char *name, const char *item);
void store_append_integer(struct store *store, const char *path, const char *name, int64_t item);

/* The root attributes that store_open() checks. */
void store_set_format(struct store *store, const char *format, int version);

/* Closes and frees the store, and gives the file its name unless any rank has an error, on which
 * it agrees. A `durable` file and its name are on the disk by then. */
bool store_commit(struct store *store, bool durable);

/* Closes and frees the store, and removes a file that was being written. Accepts NULL. */
void store_close(struct store *store);

/* Reading. None of this is collective. Anything missing or malformed is refused as bad input. */

/* Checks the root attributes: `format`, unless NULL is given, and that `format_version` is not
 * past `newest`. */
struct store *store_open(const char *path, const char *format, int newest, takt_error *error);

/* An attribute, or else "" and 0. The text lives as long as the store. */
const char *store_text(struct store *store, const char *path, const char *name);
int64_t store_integer(struct store *store, const char *path, const char *name);

/* For a path whose group exists. */
bool store_has(const struct store *store, const char *path);

/* Values are converted to the spec's type. Returns NULL if there is no such column. */
struct dataset *store_find(struct store *store, const char *group, const struct column_spec *spec);
uint64_t dataset_rows(const struct dataset *dataset);
bool dataset_read(struct dataset *dataset, uint64_t first_row, size_t rows, void *values);

/* Whole columns, in the order of `specs`; a column of more than `most_rows` is refused. */
bool store_read_columns(struct store *store, const char *group, const struct column_spec *specs,
                        size_t count, uint64_t most_rows, column_list *columns);

/* For a program that starts MPI through us: call these before it starts and before it stops.
 * HDF5's shutdown complains after a wrong checksum. So we take it over, and leave it out once a
 * read has failed. */
void store_library_start(void);
void store_library_stop(void);

/* HDF5 prints no errors during `work`, since we report them ourselves, in one line. */
void store_library_quietly(void (*work)(void *context), void *context);

/* Such as "1.10.8". */
void store_describe_library(char *text, size_t size);

#endif
