/* The Cayley graph of a permutation group, with one port for each generator. */
#ifndef TAKT_NETWORK_GROUPS_GROUP_H
#define TAKT_NETWORK_GROUPS_GROUP_H

#include "network/groups/chain.h"
#include "network/network.h"

/* `generators` holds `ports` permutations end to end. */
bool group_build(takt_network *network, const point *generators, size_t ports, size_t points,
                 takt_error *error);

/* Reads a number of symbols k, for the group of all their permutations. Port i, of k - 1, is the
 * identity as `change` leaves it, given i + 1. */
bool group_build_symmetric(takt_network *network, const char *spec,
                           void (*change)(point *permutation, point last), takt_error *error);

/* For the family table. */
void group_step(const takt_network *network, takt_port port, const takt_node *nodes, size_t count,
                takt_node *out);
void group_offset(const takt_network *network, const takt_node *sources,
                  const takt_node *destinations, size_t count, takt_node *out);
void group_translate(const takt_network *network, const takt_node *nodes, takt_node offset,
                     size_t count, takt_node *out);
void group_release(takt_network *network);

#define GROUP_OPS                                                                                  \
    .step = group_step, .offset = group_offset, .translate = group_translate,                      \
    .release = group_release

#endif
