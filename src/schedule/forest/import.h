/* Reads a schedule in the "trees" form. */
#ifndef TAKT_SCHEDULE_FOREST_IMPORT_H
#define TAKT_SCHEDULE_FOREST_IMPORT_H

#include "schedule/forest/export.h"

/* `columns` holds each of the columns of forest_column_specs, in any order,
 * with values that need not be trusted. A forest that loads gives every offset one path with rising
 * cycles, and each slot to one row. The schedule takes 8 bytes per node; `network` must outlive it.
 */
struct schedule *forest_import(const takt_network *network, const column_list *columns,
                               takt_error *error);

/* The same, but a product keeps the order of its rows, so that the same columns are exported.
 * `stripe` is the forest's. */
struct schedule *forest_restore(const takt_network *network, const column_list *columns,
                                takt_node stripe, takt_error *error);

#endif
