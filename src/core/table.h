/* The one reader of users' tables of numbers. docs/traffic.md lists what it accepts. */
#ifndef TAKT_CORE_TABLE_H
#define TAKT_CORE_TABLE_H

#include "core/cells.h"
#include "core/file_summary.h"

enum { TABLE_MAX_COLUMNS = 8 };

#define TABLE_EMPTY INT64_MIN /* an empty cell, or a column that the file lacks */
#define TABLE_FROM_ONE " (if the file counts from 1, subtract 1 from each)"

struct table_row {
    int64_t values[TABLE_MAX_COLUMNS]; /* in the order of the format's names */
    double reals[TABLE_MAX_COLUMNS];   /* of real columns; a fraction's value is -1 */
    struct file_line line;
    int64_t index;     /* among the rows, from 0 */
    bool named;        /* the file has a header */
    bool marked;       /* the format's `mark` stands above the table */
    bool numbered;     /* the file lacks the first column, and values[0] is the index */
    bool maybe_header; /* line 1 is 0,1,..., which is also how pandas names columns */
};

struct table_format {
    const char *what;                       /* "fault file", for messages */
    const char *names[TABLE_MAX_COLUMNS];   /* as a header spells them */
    unsigned required;                      /* the leading names that every row must fill */
    const char *aliases[TABLE_MAX_COLUMNS]; /* other spellings, separated by spaces */
    unsigned most_unnamed;                  /* columns without a header; 0 for all the names */
    unsigned rarely_given; /* the last names, whose lack does not make unknown columns suspect */
    bool real[TABLE_MAX_COLUMNS];   /* by name: its numbers need not be whole */
    bool unused[TABLE_MAX_COLUMNS]; /* by name: may hold anything; -1 unless plainly whole */
    bool numbered;                  /* a file of one column holds the second name; count its rows */
    bool judges_start;       /* the caller settles `maybe_header`, which is otherwise refused */
    const char *wide_advice; /* ends the refusal of a row with too many cells */
    const char *mark;        /* a word that a comment may consist of */
    /* Numbers under an unknown name are refused while a known column is missing, as they may be
     * that one. If set, this gives the remedy instead, or NULL to ignore the column. */
    const char *(*remedy)(struct cell name);
};

typedef bool table_taker(void *context, const struct table_row *row, takt_error *error);

/* Calls `take` on each row until it returns false. Some ambiguities show only at the end, so rows
 * count only on success. It reports the summary, unless the caller takes that to complete it. */
typedef bool table_reader(const char *path, const struct table_format *format, table_taker *take,
                          void *context, struct file_summary *summary, takt_error *error);
table_reader table_read;

/* While set, it reads this thread's tables instead, and settles their first rows. */
extern _Thread_local table_reader *table_migration;

/* Refuses a first row that may be data or pandas' header. */
bool table_refuse_start(const struct table_format *format, const char *path, takt_error *error);

#endif
