/* Moves a wave's tags along a port that is a rotation, in place and at cache speed. */
#ifndef TAKT_ENGINE_WAVES_ROTATE_H
#define TAKT_ENGINE_WAVES_ROTATE_H

#include "engine/waves/kernels.h"
#include "network/network.h"
#include "parallel/partition.h"

/* The kernels read, but never change, this many tags on either side of a wave. */
enum { WAVE_MARGIN = 1024 };

enum { PICKED_ROUNDS = 4 };

enum { LONGEST_TILE = 8192 }; /* tags that the first cache holds */

struct rotator {
    const struct kernels *kernels;
    takt_rotation rotation;
    uint32_t stride; /* the greatest common factor of its period and its shift */
    /* For periods within a vector, by position: its source in its own vector or, from the width on,
     * in a neighbour. They repeat after `period` vectors, and are listed PICKED_ROUNDS times. */
    uint32_t *picks;
};

bool rotator_init(struct rotator *rotator, const struct kernels *kernels, takt_rotation rotation,
                  takt_error *error);
void rotator_free(struct rotator *rotator);

/* Moves the tags whose link stays inside `range`. The positions that other ranks' tags reach are
 * left undefined. `scratch` has room for half of the range. */
void rotator_apply(const struct rotator *rotator, struct node_range range, takt_node *tags,
                   takt_node *scratch);

#endif
