/* Schedules as CSV, with the columns route, cycle and port. Nothing here is collective. */
#ifndef TAKT_PLAN_SCHEDULE_CSV_H
#define TAKT_PLAN_SCHEDULE_CSV_H

#include "core/output.h"
#include "plan/plan.h"

/* Gives a table plan, which remembers the file's lines. */
struct plan *schedule_read_csv(const char *path, const struct network *network,
                               struct error *error);

/* Writes any plan over a Cayley graph, by route and cycle. The caller commits the output. */
bool schedule_write_csv(struct plan *plan, struct output *output, struct error *error);

#endif
