/* Proves that a repair carries a schedule over a faulty network. It believes nothing that the
 * planner says: it follows every detour, and works out the period and the latencies anew. */
#ifndef TAKT_SCHEDULE_REPAIR_PROOF_H
#define TAKT_SCHEDULE_REPAIR_PROOF_H

#include "schedule/repair/repair.h"
#include "schedule/verify.h"

/* Adds to the verdict on the healthy schedule, and gives the repaired one's cycles. If there is no
 * flaw, every permutation is delivered within the largest strong component. A repair without
 * `starts` stands for the schedule as it is. False only if the test could not be made. */
bool verify_repair(struct schedule *healthy, const struct repair *repair,
                   const takt_dead_links *dead, const struct reach *reach, struct verdict *verdict,
                   uint32_t *cycles, takt_error *error);

/* Proves the detours for one packet on every link at once, every `period` cycles, and returns the
 * cycles that they take. A flaw is an error. */
uint32_t verify_detours(const takt_network *network, const struct detours *detours, uint32_t period,
                        const takt_dead_links *dead, const struct reach *reach, takt_error *error);

#endif
