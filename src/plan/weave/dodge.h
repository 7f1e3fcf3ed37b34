/* Steers packets round known faults. A packet takes its mirrored path if only its plain one is
 * blocked. A dead link blocks both for the packet that would take it and nothing else, and that
 * packet makes a detour after the schedule's last cycle. */
#ifndef TAKT_PLAN_WEAVE_DODGE_H
#define TAKT_PLAN_WEAVE_DODGE_H

#include "plan/known_faults.h"
#include "plan/weave/mirror.h"

struct dodge;

/* Whether a route's two paths have no inner node in common, as in hypercubes and multirings. */
bool network_can_dodge(const struct network *network);

/* `known` is sealed, has no dead port, and must outlive the result. */
struct dodge *dodge_open(const struct network *network, const struct known_faults *known,
                         struct error *error);
void dodge_free(struct dodge *dodge);

/* Whether every packet between live nodes has a way, whatever the traffic. */
bool dodge_is_sure(const struct dodge *dodge);

/* A new plan for the part DETOUR, in which route i is detour i. NULL if there is none. */
struct plan *dodge_detour_plan(const struct dodge *dodge, struct error *error);

/* Gives each packet its part, and those on a DETOUR its number. */
void dodge_choose(const struct dodge *dodge, const struct departures *departures, uint8_t *parts,
                  uint32_t *detours);

bool dodge_export(const struct dodge *dodge, column_list *columns, struct error *error);

#endif
