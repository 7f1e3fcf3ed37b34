/* A static schedule for the OTIS torus, which is no Cayley graph. */
#ifndef TAKT_SCHEDULE_OTIS_OTIS_SCHEDULE_H
#define TAKT_SCHEDULE_OTIS_OTIS_SCHEDULE_H

#include "schedule/schedule.h"

/* The caller sets the schedule's `method`. */
struct schedule *otis_schedule(const takt_network *network, takt_error *error);

double otis_mean_hops(const takt_network *network);

#endif
