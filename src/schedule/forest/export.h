/* The "trees" form of schedule files and traces; docs/trace-format.md describes it. */
#ifndef TAKT_SCHEDULE_FOREST_EXPORT_H
#define TAKT_SCHEDULE_FOREST_EXPORT_H

#include "schedule/forest/forest.h"

enum forest_column {
    FOREST_PARENT,
    FOREST_SUFFIX,
    FOREST_CYCLE,
    FOREST_PORT,
    FOREST_OFFSET,
    FOREST_PRODUCT,
    FOREST_MEMBER,
    FOREST_COLUMNS
};

extern const struct column_spec forest_column_specs[FOREST_COLUMNS];

/* Only the columns up to FOREST_PORT, which need no group. */
bool forest_export_hops(const struct forest *forest, column_list *columns, takt_error *error);

bool forest_export(const struct forest *forest, const takt_network *network, column_list *columns,
                   takt_error *error);

#endif
