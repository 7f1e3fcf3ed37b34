/* The packet model: permutations under a static schedule. */
#ifndef TAKT_ENGINE_PACKETS_PACKETS_H
#define TAKT_ENGINE_PACKETS_PACKETS_H

#include "engine/simulation.h"
#include "plan/plan.h"
#include "traffic/traffic.h"

/* Runs `rounds` permutations back to back, with the seeds `seed`, `seed` + 1, ...
 * `plan` and `traffic` must outlive the model. Not collective. */
struct model *packets_create(struct simulation *simulation, struct plan *plan,
                             struct traffic *traffic, uint64_t seed, uint32_t rounds);

#endif
