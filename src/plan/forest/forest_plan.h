/* Runs a forest behind the seam of plan/plan.h. */
#ifndef TAKT_PLAN_FOREST_FOREST_PLAN_H
#define TAKT_PLAN_FOREST_FOREST_PLAN_H

#include "plan/forest/locator.h"

/* Takes over the contents of `forest` and `locator`, also when it fails. Refuses a forest in which
 * two rows take one slot. The caller sets the plan's `method` and `shortest_paths`. */
struct plan *forest_plan(const struct network *network, struct forest *forest,
                         struct locator *locator, struct error *error);

#endif
