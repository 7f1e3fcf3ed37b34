/* The group of a twisted torus, whose sides are k and 2k. Wrapping round a short axis adds k to
 * every long coordinate, which is that axis's `carry`. Two such wraps cancel. */
#ifndef TAKT_NETWORK_TWIST_H
#define TAKT_NETWORK_TWIST_H

#include "network/network.h"

/* Sets the carries, or refuses the sides. */
bool twist_axes(takt_network *network, takt_error *error);

void twisted_step(const takt_network *network, takt_port port, const takt_node *nodes, size_t count,
                  takt_node *out);
void twisted_offset(const takt_network *network, const takt_node *sources,
                    const takt_node *destinations, size_t count, takt_node *out);
void twisted_translate(const takt_network *network, const takt_node *nodes, takt_node offset,
                       size_t count, takt_node *out);
bool twisted_rotation(const takt_network *network, takt_port port, takt_rotation *rotation);

/* A twisted torus is a plain one with diagonal links, once its short coordinates are added to each
 * long one. Returns the node's number in that, or the way `back`. Other networks keep theirs. */
takt_node twist_shear(const takt_network *network, takt_node node, bool back);

#endif
