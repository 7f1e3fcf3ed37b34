/* Small networks that are unlike the lattices, for network_open_family(). */
#ifndef TAKT_TESTS_SAMPLE_FAMILIES_H
#define TAKT_TESTS_SAMPLE_FAMILIES_H

#include "network/network.h"

/* "N", even and at least 4. A Cayley graph whose hops do not commute: a port adds its step on even
 * nodes and subtracts it on odd ones. The steps are 1, -1 and an even number near the root of N. */
extern const struct network_family dihedral_family;

/* "AxB". No Cayley graph: ports 2i and 2i + 1 go up and down axis i, and are absent at the rim. */
extern const struct network_family mesh_family;

/* Fails the test if the spelling is refused. */
struct network *open_sample(const struct network_family *family, const char *spelling);

#endif
