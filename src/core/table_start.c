#include "core/table_start.h"

#include "core/random.h"
#include "core/table_layout.h"

#include <inttypes.h>
#include <string.h>

static unsigned columns_in(const char *line) {
    unsigned columns = 1;
    for (; (line = strpbrk(line, ",;|\t")); line++)
        columns++;
    return columns;
}

static uint64_t imbalance_of(const struct table_row *row) {
    return hash_pair(0, (uint64_t)row->values[0], 0) - hash_pair(0, (uint64_t)row->values[1], 0);
}

void start_begin(struct table_start *start, const struct table_row *first, const char *line) {
    /* Blanks mostly come from people, NumPy and NetworkX, which write no such header. */
    *start = (struct table_start){.first = *first,
                                  .columns = strchr(line, ' ') ? 0 : columns_in(line),
                                  .indented = line[0] == ' ',
                                  .imbalance = imbalance_of(first)};
}

/* As 0,2 or 1,0 or 2,3 do after 0,1, in a list that was typed or made by a loop. */
static bool counts_on(const struct table_row *row) {
    return row->values[0] <= 2 && row->values[1] <= 3 && (row->values[0] > 0 || row->values[1] > 1);
}

bool start_is_header(struct table_start *start, const struct table_format *format,
                     const struct table_row *second, const char *line, const struct cells *cells) {
    /* Between blanks, the index has no cell in the header. */
    start->odd = start->indented && cells->count == start->first.unnamed + 1 && !second->values[0];
    if (start->columns != columns_in(line))
        return false;
    /* pandas writes a column with gaps as 3.0, but its name as 1. */
    for (unsigned i = 0; i < MIN(cells->count, TABLE_MAX_COLUMNS) && format->names[i]; i++)
        if (!format->real[i] && memchr(cells->items[i].text, '.', cells->items[i].length))
            return true;
    if (start->columns == 1 && second->values[second->numbered] == 0)
        return true;
    start->watching = start->columns == 1 || !counts_on(second);
    return false;
}

void start_watch(struct table_start *start, const struct table_row *row) {
    if (start->columns == 1) {
        start->odd = row->values[0] < start->highest;
        start->watching = !start->odd && !row->numbered;
        start->highest = row->values[0];
    } else {
        start->imbalance += imbalance_of(row);
        start->odd = start->imbalance != 0;
    }
}

bool table_refuse_start(const struct table_format *format, const char *path, uint64_t line,
                        struct error *error) {
    return refuse(error,
                  "%s '%s', line %" PRIu64 ": this row may be data, or the numbers that pandas "
                  "gives to columns without names; put their names (%s) above it if it is data, "
                  "or else in its place",
                  format->what, path, line, table_header_of(format).text);
}

bool table_refuse_index(const struct table_format *format, const char *path, struct error *error) {
    return refuse(error,
                  "%s '%s': the first column counts the rows, so it may be the %s or an index; "
                  "name all columns in a header such as %s, with 'index' before it if there is one",
                  format->what, path, format->names[0], table_header_of(format).text);
}
