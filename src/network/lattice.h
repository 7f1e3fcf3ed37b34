/* Products of cyclic groups: the arithmetic that every commutative family shares. */
#ifndef TAKT_NETWORK_LATTICE_H
#define TAKT_NETWORK_LATTICE_H

#include "network/dead_links.h"

/* Appends a more significant digit, and keeps `ports` in step. */
bool lattice_add_digit(takt_network *network, uint64_t side, enum takt_digit_wiring wiring,
                       takt_error *error);

/* The digit that a port changes, and the amount in [1, side) that it adds. */
const takt_digit *lattice_port_digit(const takt_network *network, takt_port port, uint32_t *amount);

/* A step of one along an axis, which wraps round. */
static inline takt_rotation axis_rotation(const takt_axis *axis, bool down) {
    return (takt_rotation){axis->side * axis->stride, (down ? axis->side - 1 : 1) * axis->stride};
}

/* The hops that the digit's farthest value takes. */
uint32_t digit_diameter(const takt_digit *digit);

/* False in an incomplete multiring, where going past a whole turn can be quicker, and where
 * ports outside the digits make short cuts. */
bool digit_paths_are_shortest(const takt_network *network);

/* For the family table. lattice_step() needs every port to be a rotation, and
 * lattice_rotation() is for families whose axes are their digits. */
void lattice_offset(const takt_network *network, const takt_node *sources,
                    const takt_node *destinations, size_t count, takt_node *out);
void lattice_translate(const takt_network *network, const takt_node *nodes, takt_node offset,
                       size_t count, takt_node *out);
void lattice_step(const takt_network *network, takt_port port, const takt_node *nodes, size_t count,
                  takt_node *out);
bool lattice_rotation(const takt_network *network, takt_port port, takt_rotation *rotation);

#endif
