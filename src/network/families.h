/* What a family's file needs, and every family. A new one also gets a row in network.c. */
#ifndef TAKT_NETWORK_FAMILIES_H
#define TAKT_NETWORK_FAMILIES_H

#include "network/network.h"

extern const struct network_family hypercube_family;
extern const struct network_family multiring_family;
extern const struct network_family torus_family;

/* Refuses the network's spelling, for `reason`, and shows the family's example. */
bool network_misspelt(const struct network *network, const char *reason, struct error *error);

/* Sets the counts, or refuses them as past a limit. */
bool network_set_size(struct network *network, uint64_t nodes, uint64_t ports, struct error *error);

/* Reads an optional ":radix=P", which defaults to 2. */
bool network_scan_radix(const struct network *network, const char **spelling, uint64_t *radix,
                        struct error *error);

#endif
