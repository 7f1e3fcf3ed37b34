#include "core/lines.h"

#include <errno.h>
#include <stdio.h>

enum { BUFFER_BYTES = 4 * MAX_LINE_BYTES, PADDING = 33 };

bool lines_read(struct file_line *line, line_taker *take, void *context, takt_error *error) {
    char *buffer = allocate(BUFFER_BYTES + PADDING, 1, error);
    char *end = line->next = buffer;
    FILE *file = fopen(line->path, "r");
    bool goes_on = buffer && file;
    while (goes_on) {
        char *text = line->next;
        const size_t left = (size_t)(end - text);
        if (left < MAX_LINE_BYTES + 2 && !feof(file)) {
            text = memmove(buffer, text, left);
            end = text + left + fread(text + left, 1, BUFFER_BYTES - left, file);
            *end = '\0';
            text += line->number == 0 && strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
        }
        if (text == end || ferror_unlocked(file))
            break;
        char *stop = text + strcspn(text, "\r\n");
        line->next = stop + (stop < end) + (stop[0] == '\r' && stop[1] == '\n');
        if (++line->number > MAX_LINES)
            refuse_line(line, error, "past the limit of %u lines; use a shorter file", MAX_LINES);
        if (*stop == '\0' && stop < end)
            refuse_line(line, error,
                        "a zero byte, as in UTF-16 text, a workbook or a compressed file; "
                        "save it as plain CSV in UTF-8");
        if (stop - text > MAX_LINE_BYTES)
            refuse_line(line, error, "longer than the limit of %u bytes; give each row a line",
                        MAX_LINE_BYTES);
        *stop = '\0';
        goes_on = error_free(error) && take(context, text, error) && error_free(error);
    }
    if (!file || ferror(file))
        takt_fail(error, errno == EIO ? TAKT_MACHINE : TAKT_BAD_INPUT,
                  "cannot read %s '%s': %s; check the path", line->what, line->path,
                  strerror(errno));
    if (file)
        fclose(file);
    free(buffer);
    return goes_on && error_free(error);
}
