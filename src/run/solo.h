#ifndef TAKT_RUN_SOLO_H
#define TAKT_RUN_SOLO_H

#include "run/job.h"

/* Collective, for commands whose work does not divide. The leader opens --network, if there is one,
 * and runs `work` in a team of its own; then every rank gets its results and its error. */
void job_run_solo(struct takt_job *job,
                  void (*work)(struct takt_job *job, const struct network *network));

#endif
