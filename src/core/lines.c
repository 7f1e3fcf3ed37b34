#include "core/lines.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>

enum { BUFFER_BYTES = 4 * MAX_LINE_BYTES };

bool lines_refuse(const struct lines *lines, takt_error *error, const char *format, ...) {
    char cause[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return refuse(error, "%s '%s', line %" PRIu64 ": %s", lines->what, lines->path, lines->number,
                  cause);
}

static bool refill(struct lines *lines, takt_error *error) {
    const size_t kept = (size_t)(lines->end - lines->next);
    lines->next = memmove(lines->buffer, lines->next, kept);
    lines->end = lines->next + kept;
    lines->end += lines->file ? fread(lines->end, 1, BUFFER_BYTES - kept, lines->file) : 0;
    *lines->end = '\0';
    return (lines->file && !ferror(lines->file)) ||
           takt_fail(error, errno == EIO ? TAKT_MACHINE : TAKT_BAD_INPUT,
                     "cannot read %s '%s': %s; check the path", lines->what, lines->path,
                     strerror(errno));
}

bool lines_open(struct lines *lines, const char *what, const char *path, takt_error *error) {
    char *buffer = allocate(BUFFER_BYTES + 1 + LINES_PADDING, 1, error);
    *lines = (struct lines){what, path, 0, fopen(path, "r"), buffer, buffer, buffer};
    if (buffer && refill(lines, error) && strncmp(buffer, "\xEF\xBB\xBF", 3) == 0)
        lines->next += 3;
    return error_free(error);
}

void lines_close(struct lines *lines) {
    if (lines->file)
        fclose(lines->file);
    free(lines->buffer);
}

const char *lines_next(struct lines *lines, takt_error *error) {
    const bool runs_low = lines->end - lines->next < MAX_LINE_BYTES + 2 && !feof(lines->file);
    if ((runs_low && !refill(lines, error)) || lines->next == lines->end)
        return NULL;
    char *line = lines->next;
    char *stop = line + strcspn(line, "\r\n");
    if (++lines->number > MAX_LINES)
        lines_refuse(lines, error, "past the limit of %u lines; use a shorter file", MAX_LINES);
    if (*stop == '\0' && stop < lines->end)
        lines_refuse(lines, error,
                     "a zero byte, as in UTF-16 text, a workbook or a compressed file; "
                     "save it as plain CSV in UTF-8");
    if (stop - line > MAX_LINE_BYTES)
        lines_refuse(lines, error, "longer than the limit of %u bytes; give each row a line",
                     MAX_LINE_BYTES);
    lines->next = stop + (stop < lines->end) + (stop[0] == '\r' && stop[1] == '\n');
    *stop = '\0';
    return error_free(error) ? line : NULL;
}
