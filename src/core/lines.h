/* A user's text file, line by line, with any line ending and an optional byte-order mark. */
#ifndef TAKT_CORE_LINES_H
#define TAKT_CORE_LINES_H

#include "core/memory.h"

#define MAX_LINE_BYTES 65536U
#define MAX_LINES 4000000000U

struct file_line {
    const char *what, *path; /* for messages: "fault file" */
    uint32_t number;         /* from 1, as an editor shows it */
    char *next; /* the following lines, as far as they have been read, and then a zero byte */
};

/* `text` lacks its line ending, and lasts for the call. Loads may pass its end by 32 bytes. */
typedef bool line_taker(void *context, const char *text, takt_error *error);

/* Counts the lines in `line`, and calls `take` on each until that fails or returns false. */
bool lines_read(struct file_line *line, line_taker *take, void *context, takt_error *error);

/* For a taker that has read from `next` to `stop` itself. Passes that line if it surely ends. */
static inline bool lines_pass(struct file_line *line, const char *stop) {
    /* With a branch for the ending, the next line's scan need not wait for this byte. */
    if (UNLIKELY(*stop != '\n') && (*stop != '\r' || *++stop != '\n'))
        return false;
    const size_t length = (size_t)(stop - line->next);
    if (length > MAX_LINE_BYTES || line->number >= MAX_LINES)
        return false;
    line->next += length + 1;
    line->number++;
    return true;
}

/* As refuse(), with the file and the line number before the message. */
#define refuse_line(line, error, format, ...)                                                      \
    refuse(error, "%s '%s', line %u: " format, (line)->what, (line)->path, (line)->number,         \
           ##__VA_ARGS__)

#endif
