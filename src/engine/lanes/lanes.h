/* The lane model: all-to-alls, and the fan-out permutation made of two of them.
 *
 * A lane holds one block for each node, all on the same route, and a hop moves every tag of a
 * lane along one port. On the way to its relay a block's tag is its packet's destination; from
 * the relay on, its packet's source. With the lane's route, either names the block. */
#ifndef TAKT_ENGINE_LANES_LANES_H
#define TAKT_ENGINE_LANES_LANES_H

#include "engine/simulation.h"
#include "plan/timetable.h"
#include "traffic/traffic.h"

/* A fan-out of `traffic`, or one all-to-all if that is NULL. `timetable` and `traffic` must
 * outlive the model. Not collective. */
struct model *lanes_create(struct simulation *simulation, struct timetable *timetable,
                           bool single_port, const struct traffic *traffic);

#endif
