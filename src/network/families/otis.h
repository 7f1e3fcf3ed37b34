/* The OTIS torus of side p. Node (I, J, i, j) is i + p j + p^2 I + p^3 J, and the network's four
 * axes are i, j, I and J. */
#ifndef TAKT_NETWORK_FAMILIES_OTIS_H
#define TAKT_NETWORK_FAMILIES_OTIS_H

/* Ports 0 to 3 are those of the torus on (i, j). The next swaps I with i and the last J with j;
 * they are absent where the two are equal. */
enum { OTIS_FIRST_SWAP = 4, OTIS_PORTS = 6 };

#endif
