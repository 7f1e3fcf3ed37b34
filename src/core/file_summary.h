/* What was read from a user's file, on its way to the job's results. */
#ifndef TAKT_CORE_FILE_SUMMARY_H
#define TAKT_CORE_FILE_SUMMARY_H

#include "core/basics.h"

struct names {
    char text[256]; /* in ASCII, with commas between them */
};

struct file_summary {
    const char *what; /* "edge list" */
    uint64_t rows;
    struct names columns_ignored;
    uint64_t flows; /* of traffic: the pairs with an amount above 0 */
    /* Of graphs. */
    uint64_t edges, parallel_edges, loops_ignored;
    bool directed, terminals_renumbered;
};

typedef void file_listener(void *context, const struct file_summary *summary);

/* Sets who hears of the files that this thread reads; NULL for no one. */
void file_summary_listen(file_listener *listener, void *context);
void file_summary_report(const struct file_summary *summary);

#endif
