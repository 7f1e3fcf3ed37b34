/* What a dry run leaves unbuilt. It builds whatever is quick, as a real run does, and measures the
 * memory that this takes. Only the structures that it forgoes must state their size. */
#ifndef TAKT_CORE_DRY_RUN_H
#define TAKT_CORE_DRY_RUN_H

#include <stdbool.h>

/* The bytes of a structure that every rank builds. */
struct footprint {
    double kept; /* until the run ends */
    double peak; /* while it is being built, with `kept` */
};

struct dry_run {
    struct footprint forgone; /* all together */
    double set_up_seconds;    /* of forgone work that would outweigh the run */
    bool estimated;
};

/* For this thread, until the next call; NULL for a real run. */
void dry_run_enter(struct dry_run *dry_run);

/* Whether this is a dry run, and work of roughly so many nanoseconds is too long for it. Then the
 * footprint is counted, and the caller makes do with an estimate. */
bool dry_run_forgoes(double nanoseconds, struct footprint footprint);

/* The same, and the work counts in the forecast of the run's time. */
bool dry_run_postpones(double nanoseconds, struct footprint footprint);

/* For work that keeps nothing. */
static inline bool dry_run_skips(double nanoseconds) {
    return dry_run_forgoes(nanoseconds, (struct footprint){0});
}

/* One in how many parts of such work to look at: 1, unless it is too long for a dry run. */
unsigned dry_run_stride(double nanoseconds);

#endif
