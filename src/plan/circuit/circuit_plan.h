/* Circuits behind the seam of plan/plan.h: each packet lays its own path, one stage per cycle. */
#ifndef TAKT_PLAN_CIRCUIT_CIRCUIT_PLAN_H
#define TAKT_PLAN_CIRCUIT_CIRCUIT_PLAN_H

#include "plan/circuit/paths.h"
#include "plan/plan.h"

/* Good for this traffic alone, as it is seeded now. */
struct plan *circuit_plan(const struct ladder *ladder, const struct traffic *traffic,
                          struct error *error);

#endif
