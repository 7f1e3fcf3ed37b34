#include "core/dry_run.h"

#include "core/basics.h"

/* A dry run does a handful of things, and has two seconds for all. */
#define QUICK_NANOSECONDS 3e8

/* A job runs on one thread, so this spares every planner a parameter. */
static _Thread_local struct dry_run *current;

void dry_run_enter(struct dry_run *dry_run) {
    current = dry_run;
}

bool dry_run_forgoes(double nanoseconds, struct footprint footprint) {
    if (!current || nanoseconds <= QUICK_NANOSECONDS)
        return false;
    struct footprint *all = &current->forgone;
    all->peak = MAX(all->peak, all->kept + footprint.peak);
    all->kept += footprint.kept;
    current->estimated = true;
    return true;
}

bool dry_run_postpones(double nanoseconds, struct footprint footprint) {
    const bool forgone = dry_run_forgoes(nanoseconds, footprint);
    if (forgone)
        current->set_up_seconds += nanoseconds * 1e-9;
    return forgone;
}

unsigned dry_run_stride(double nanoseconds) {
    return dry_run_skips(nanoseconds) ? (unsigned)MIN(nanoseconds / QUICK_NANOSECONDS + 1, 1e9) : 1;
}
