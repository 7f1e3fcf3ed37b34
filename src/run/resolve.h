/* --resolve: the options in their one true spelling, by which a sweep names its runs. */
#ifndef TAKT_RUN_RESOLVE_H
#define TAKT_RUN_RESOLVE_H

#include "run/job.h"

/* Collective. Takes the place of the command's run, and writes no file. */
void job_resolve(struct takt_job *job);

#endif
