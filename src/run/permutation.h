/* What `permute` and `circuit` share: group traffic, and the word on known faults. */
#ifndef TAKT_RUN_PERMUTATION_H
#define TAKT_RUN_PERMUTATION_H

#include "plan/plan.h"
#include "run/session.h"
#include "traffic/traffic.h"

extern const struct option group_options[]; /* --per-node */

/* Opens --traffic and adds it to the results. Without --per-node, a named pattern is sent `layers`
 * times. Not collective. */
struct traffic *session_open_group(struct session *session, uint32_t layers);

/* Says before the run whether known faults will be avoided. `doubt` is why the plan may meet a
 * dead node or link, with the remedy, or NULL if it cannot. */
void session_foretell_faults(struct session *session, const struct plan *plan, const char *doubt);

#endif
