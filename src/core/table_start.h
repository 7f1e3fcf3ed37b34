/* For table.c. pandas calls unnamed columns 0, 1, ..., so a first row of just those numbers may be
 * a header. The rows after it often tell. */
#ifndef TAKT_CORE_TABLE_START_H
#define TAKT_CORE_TABLE_START_H

#include "core/cells.h"
#include "core/table.h"

struct table_start {
    struct table_row first;
    unsigned columns;
    bool indented;
    bool watching;      /* later rows may still change the verdict */
    bool odd;           /* the verdict so far: nothing shows that the first row is data */
    int64_t highest;    /* of a lone column */
    uint64_t imbalance; /* 0 if the first two columns hold the same numbers */
};

void start_begin(struct table_start *start, const struct table_row *first, const char *line);

/* Takes the second row. True if it proves the first to be a header. */
bool start_is_header(struct table_start *start, const struct table_format *format,
                     const struct table_row *second, const char *line, const struct cells *cells);

/* Takes each row from the second on, as long as `watching`. */
void start_watch(struct table_start *start, const struct table_row *row);

#endif
