/* The cells of one line of a table, and the numbers in them. */
#ifndef TAKT_CORE_CELLS_H
#define TAKT_CORE_CELLS_H

#include "core/basics.h"

enum { MAX_CELLS = 256 };

/* A piece of its line, without the blanks and quotes around it. */
struct cell {
    const char *text;
    size_t length;
};

struct cells {
    unsigned count; /* up to the last that is not empty; MAX_CELLS may stand for more */
    char separator; /* a space stands for any run of blanks */
    bool open_quote, free_text;
    struct cell items[MAX_CELLS];
};

/* Splits up to the comment, if there is one. A `separator` of 0 is worked out from the line. */
void cells_split(const char *line, char separator, struct cells *cells);

/* The same where cells hold free text, so that only a whole line can be a comment. */
void cells_split_text(const char *line, char separator, struct cells *cells);

/* What follows the # if the whole line is a comment, else NULL. */
const char *comment_of(const char *line);

/* Whether a cell is one of `words`, which spaces separate, in any case. */
bool cell_is_among(struct cell cell, const char *words);

/* The start of a cell, safe to print. Returned by value, like a phrase. */
struct excerpt {
    char text[64];
};

struct excerpt cell_excerpt(struct cell cell);

static inline bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

/* NetworkX ends each row of an edge list with the edge's attributes, in braces. */
static inline bool opens_attributes(const char *text) {
    return text[0] == '{' && (text[1] == '}' || text[1] == '\'');
}

enum number_kind {
    NUMBER_WHOLE,
    NUMBER_THREE_DECIMALS, /* 0.000 or 1234.000: whole, and the point is a decimal one */
    NUMBER_MAYBE_GROUPED,  /* 1.000: read as 1, but it may mean a thousand */
    NUMBER_MISSING,        /* empty, or NaN */
    NUMBER_GROUPED,        /* 1,024 or 1.024 */
    NUMBER_FRACTION,
    NUMBER_ROUNDED, /* 1.04858e+06 */
    NUMBER_HUGE,
    NUMBER_TEXT
};

/* Reads 3, +3, 3.0 or 3.000e+00 exactly, and moves `*text` past it. */
enum number_kind scan_number(const char **text, bool decimal_comma, int64_t *value);
enum number_kind cell_number(struct cell cell, int64_t *value);

/* Reads 0.25, 0,25, 2.5e-1 or 25%. */
bool cell_real(struct cell cell, double *value);

/* Why a kind from NUMBER_GROUPED on is refused, and the remedy: what follows the quoted cell. */
const char *number_complaint(enum number_kind kind);

#endif
