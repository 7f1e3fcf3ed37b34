/* A user's text file, line by line, with any line ending and an optional byte-order mark. */
#ifndef TAKT_CORE_LINES_H
#define TAKT_CORE_LINES_H

#include "core/memory.h"

#include <stdio.h>

#define MAX_LINE_BYTES 65536U
#define MAX_LINES 4000000000U

enum { LINES_PADDING = 32 }; /* so many bytes may be read past the zero byte at `end` */

struct lines {
    const char *what, *path; /* for messages */
    uint64_t number;         /* of the current line, from 1 */
    FILE *file;
    char *buffer, *next, *end;
};

/* Needs lines_close() even if it fails. */
bool lines_open(struct lines *lines, const char *what, const char *path, takt_error *error);
void lines_close(struct lines *lines);

/* The next line without its ending, valid until the next call. NULL at the end or on an error. */
const char *lines_next(struct lines *lines, takt_error *error);

/* For a caller that has read from `next` to `stop` itself. Passes that line if it surely ends. */
static inline bool lines_pass(struct lines *lines, const char *stop) {
    const size_t length = (size_t)(stop - lines->next) + (*stop == '\r');
    if (lines->next[length] != '\n' || length > MAX_LINE_BYTES || lines->number >= MAX_LINES)
        return false;
    lines->next += length + 1;
    lines->number++;
    return true;
}

/* Refuses the current line, with the file and the line number before the message. Yields false. */
bool lines_refuse(const struct lines *lines, takt_error *error, const char *format, ...)
    PRINTF_LIKE(3);

#endif
