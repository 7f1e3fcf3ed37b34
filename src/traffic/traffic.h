/* Who sends to whom: a whole or partial permutation. Packets are numbered from 0 in the order of
 * their sources, so in a whole permutation a packet's id is its source. Named patterns are
 * computed and take no memory. Nothing here is collective. */
#ifndef TAKT_TRAFFIC_TRAFFIC_H
#define TAKT_TRAFFIC_TRAFFIC_H

#include "network/network.h"

struct traffic;

/* From a spelling such as "random", "shift:3" or "file:PATH". `network` must outlive it. */
struct traffic *traffic_open(const char *spelling, const struct network *network, uint64_t seed,
                             struct error *error);
void traffic_free(struct traffic *traffic);

/* Draws a random pattern anew, in O(1); other patterns stay as they are. */
void traffic_reseed(struct traffic *traffic, uint64_t seed);

uint32_t traffic_packets(const struct traffic *traffic);

/* How many packets have a source below `node`, for `node` up to the number of nodes. */
uint32_t traffic_packets_before(const struct traffic *traffic, node_id node);

void traffic_sources(const struct traffic *traffic, const uint32_t *ids, size_t count,
                     node_id *out);
void traffic_destinations(const struct traffic *traffic, const uint32_t *ids, size_t count,
                          node_id *out);

/* A hash of a traffic file's packets, which tells a changed file; 0 for a named pattern. */
uint64_t traffic_fingerprint(const struct traffic *traffic);

#endif
