/* A static schedule for the OTIS torus, which is no Cayley graph. */
#ifndef TAKT_PLAN_OTIS_OTIS_PLAN_H
#define TAKT_PLAN_OTIS_OTIS_PLAN_H

#include "plan/plan.h"

/* The caller sets the plan's `method`. */
struct plan *otis_schedule(const struct network *network, struct error *error);

#endif
