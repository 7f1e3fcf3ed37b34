#include "core/table.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static unsigned read_cells(char *line, struct table_row *row, const char **bad) {
    unsigned count = 0;
    for (char *cell; count < TABLE_MAX_COLUMNS && (cell = strsep(&line, ",")); count++) {
        char *end = cell;
        row->values[count] = *cell ? strtoll(cell, &end, 10) : TABLE_EMPTY;
        if (*end)
            *bad = cell;
    }
    for (unsigned i = count; i < TABLE_MAX_COLUMNS; i++)
        row->values[i] = TABLE_EMPTY;
    return count;
}

bool table_read(const char *path, const struct table_format *format,
                bool (*take)(void *context, const struct table_row *row, struct error *error),
                void *context, struct error *error) {
    FILE *file = fopen(path, "r");
    if (!file)
        return refuse(error, "cannot read %s '%s': %s", format->what, path, strerror(errno));
    struct table_row row = {.path = path};
    char line[4096];
    bool going = true;
    for (int64_t rows = 0; going && fgets(line, sizeof line, file);) {
        line[strcspn(line, "#\r\n")] = '\0';
        if ((++row.line == 1 && strstr(line, format->names[0]) == line) || !*line)
            continue;
        const char *bad = NULL;
        row.numbered = read_cells(line, &row, &bad) == 1 && format->numbered;
        if (row.numbered) {
            row.values[1] = row.values[0];
            row.values[0] = rows++;
        }
        for (unsigned i = 0; i < format->required; i++)
            bad = row.values[i] == TABLE_EMPTY ? "" : bad;
        going = bad ? refuse(error, "%s '%s', line %" PRIu64 ": '%s' is not a whole number",
                             format->what, path, row.line, bad)
                    : take(context, &row, error);
    }
    fclose(file);
    return going;
}
