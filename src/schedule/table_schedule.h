/* A user's schedule, with one row per hop, as a schedule of the form "table". It may be wrong in
 * any way that can still be run: verify.h and the engine say how. */
#ifndef TAKT_SCHEDULE_TABLE_SCHEDULE_H
#define TAKT_SCHEDULE_TABLE_SCHEDULE_H

#include "schedule/schedule.h"

#define MAX_TABLE_HOPS 2000000000U

/* Offset, cycle and port, as they are exported. */
enum { TABLE_SCHEDULE_COLUMNS = 3 };
extern const struct column_spec table_column_specs[TABLE_SCHEDULE_COLUMNS];

struct table_hop {
    takt_node offset;
    uint32_t cycle;
    uint32_t line; /* 0 if the hop is not from a text file */
    takt_port port;
};

typedef LIST(struct table_hop) table_hop_list;

/* Adds a hop, or refuses it with a cause that the caller must prefix with its file and line. */
bool table_hops_add(table_hop_list *hops, const takt_network *network,
                    const int64_t values[TABLE_SCHEDULE_COLUMNS], uint32_t line, takt_error *error);

/* The hops may come in any order. `network` must be a Cayley graph, and outlive the schedule. */
struct schedule *table_schedule_build(const table_hop_list *hops, const takt_network *network,
                                      takt_error *error);

bool is_table_schedule(const struct schedule *schedule);

/* Within core/sharing.h's begin and end. `built` is the builder's schedule, and NULL elsewhere. The
 * caller sets the `method` anew. */
struct schedule *table_schedule_share(struct schedule *built, const takt_network *network,
                                      takt_error *error);

/* The file lines of an offset's hops from the `first` on, in the order of the run. Returns how many
 * it stored: none for any other kind of schedule. */
size_t table_schedule_lines(const struct schedule *schedule, takt_node offset, uint32_t first,
                            uint32_t *lines, size_t capacity);

#endif
