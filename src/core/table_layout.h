/* For table.c: what stands above a table's first row, and so which column holds what. */
#ifndef TAKT_CORE_TABLE_LAYOUT_H
#define TAKT_CORE_TABLE_LAYOUT_H

#include "core/cells.h"
#include "core/lines.h"
#include "core/table.h"

/* A column's role is an index into the format's names, or one of these. */
enum {
    ROLE_IGNORED = TABLE_MAX_COLUMNS,
    ROLE_INDEX, /* must count the rows */
    ROLE_NOTE   /* must hold no numbers, or it might be a missing column under another name */
};

struct table_layout {
    unsigned width;
    unsigned char roles[MAX_CELLS];
    char separator; /* 0 while no row has shown it */
    bool has_header, numbered, maybe_header;
    struct error numbers_in_note; /* the refusal, should that happen */
};

/* Reads up to the first row of numbers and returns it; NULL if there is none, or on an error. */
const char *table_find_layout(struct lines *lines, const struct table_format *format,
                              struct table_layout *layout, struct error *error);

/* Makes a refusal that was held back the real one. True if there was none. */
bool raise_doubt(const struct error *doubt, struct error *error);

/* The format's names with commas between them, for messages. */
struct excerpt table_header_of(const struct table_format *format);

#endif
