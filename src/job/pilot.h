/* This machine's speed, for a dry run's forecast of time. */
#ifndef TAKT_JOB_PILOT_H
#define TAKT_JOB_PILOT_H

#include "core/error.h"

/* A machine's `word_rate`, from a small all-to-all that takes some milliseconds. Not collective,
 * as long as no sharing has been entered, which holds in a dry run. */
double pilot_word_rate(takt_error *error);

#endif
