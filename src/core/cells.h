/* The cells of one line of a user's file, and the numbers in them. The text must lie in the buffer
 * of lines_read(), since digits are loaded eight at a time. */
#ifndef TAKT_CORE_CELLS_H
#define TAKT_CORE_CELLS_H

#include "core/lines.h"

#include <endian.h>

/* Without the blanks and quotes around it. */
struct cell {
    const char *text;
    size_t length;
};

struct cells {
    struct cell *items;
    unsigned room;         /* for them; a line may have more */
    char separator;        /* a space stands for any run of blanks; 0 takes it from the line */
    bool free_text;        /* # and % begin no comment */
    unsigned count, width; /* without the empty cells at the end, and with them */
};

/* False if a quote does not close. */
bool cells_split(const char *line, struct cells *cells);

/* What follows the # or % if the whole line is a comment, else NULL. */
const char *comment_of(const char *line);

/* NetworkX ends each row of an edge list with the edge's attributes, in braces. */
static inline bool opens_attributes(const char *text) {
    return text[0] == '{' && (text[1] == '}' || text[1] == '\'');
}

/* Whether a cell is one of `words`, which spaces separate, in any case. */
bool cell_is_among(struct cell cell, const char *words);

struct excerpt {
    char text[64];
};

/* The start of a cell, safe to print. */
struct excerpt cell_excerpt(struct cell cell);

struct number {
    enum { NUMBER_MISSING, NUMBER_TEXT, NUMBER_REAL, NUMBER_WHOLE } kind;
    int64_t whole;
    double real;
    char point;            /* '.', ',' or 0 */
    bool maybe_grouped;    /* as in 1.000, the point may separate thousands */
    const char *complaint; /* why it is no whole number, and the remedy */
};

/* Reads 3, +3, 3.0, 3e0, 0.25, 0,25 or 25%. An empty cell and NaN are missing. */
struct number cell_number(struct cell cell);

#define GROUPING_COMPLAINT "may have a thousands separator or decimals; save it as plain digits"

/* The first character is the lowest byte, and digits become 0 to 9. */
ALWAYS_INLINE uint64_t load_digits(const char *text) {
    uint64_t word = 0;
    memcpy(&word, text, sizeof word);
    return le64toh(word) ^ UINT64_C(0x3030303030303030);
}

/* The fast way for 12, 12.0 and NumPy's 1.200000000000000000e+01. It returns where it stopped, and
 * the number is only right if its cell ends there. */
ALWAYS_INLINE const char *scan_plain(const char *text, int64_t *value) {
    const uint64_t ones = UINT64_C(0x0101010101010101);
    uint64_t word = load_digits(text);
    const uint64_t others = ((word + 0x76 * ones) | word) & 0x80 * ones;
    unsigned count = others ? (unsigned)__builtin_ctzll(others) / 8 : 8;
    const char *rest = text + count;
    if (UNLIKELY(others == 0x8000) && *rest == '.' && memcmp(text + 9, "00000000000e+0", 14) == 0) {
        word = (load_digits(text + 1) & ~UINT64_C(0xFF)) | (word & 0xFF);
        count = (unsigned)(text[23] - '0') + 1;
        rest = text + 24;
        if (text[8] < '0' || text[8] > '9' || count - 1 >= 8 || word >> 8 >> (8 * count - 8))
            return text;
    } else if (UNLIKELY(count == 0)) {
        return text;
    } else if (UNLIKELY(*rest == '.') && rest[1] == '0') {
        rest += 2;
    }
    word <<= 64 - 8 * count; /* each step then joins neighbouring groups of digits */
    word = (word * 10 + (word >> 8)) & UINT64_C(0x00FF00FF00FF00FF);
    word = (word * 100 + (word >> 16)) & UINT64_C(0x0000FFFF0000FFFF);
    *value = (uint32_t)(word * 10000 + (word >> 32));
    for (; UNLIKELY(!others) && text[8] != '.' && rest < text + 16 && *rest >= '0' && *rest <= '9';
         rest++)
        *value = *value * 10 + (*rest - '0');
    return rest;
}

#endif
