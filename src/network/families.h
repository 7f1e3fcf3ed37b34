/* What a family's file needs, and every family. */
#ifndef TAKT_NETWORK_FAMILIES_H
#define TAKT_NETWORK_FAMILIES_H

#include "core/memory.h"
#include "network/network.h"

/* clang-format off */
#define FAMILIES(ROW) \
    ROW(hypercube) ROW(multiring) ROW(torus) ROW(mesh) ROW(folded) ROW(crossed) ROW(crossring) \
    ROW(ccc) ROW(butterfly) ROW(star) ROW(pancake) ROW(otis) ROW(honeycomb) ROW(hcn) ROW(hfn) \
    ROW(hfcube) ROW(dragonfly) ROW(fattree) ROW(cayley) ROW(graph) ROW(adjacency) ROW(anynet)
/* clang-format on */

#define DECLARE_FAMILY(name) extern const takt_family name##_family;
FAMILIES(DECLARE_FAMILY)

/* Whether the nodes count up by one, as they do when waves are translated. */
ALWAYS_INLINE bool is_range(const takt_node *nodes, size_t count) {
    takt_node strays = 0;
    for (size_t i = 1; i < count; i++)
        strays |= nodes[i] - nodes[i - 1] - 1;
    return count > 0 && strays == 0;
}

/* Refuses the network's spec, for `reason`, and shows the family's example. */
bool network_misspelt(const takt_network *network, const char *reason, takt_error *error);

/* The last two steps of opening a network; the first only for a program's own family. */
bool network_check(takt_network *network, takt_error *error);
bool network_count_terminals(takt_network *network, takt_error *error);

/* Reads the number that a spec starts with. `what` names it in the refusal. */
bool network_scan_size(const takt_network *network, const char **spec, const char *what,
                       uint64_t least, uint64_t *size, takt_error *error);

/* Refuses what is left of a spec, if anything is. */
bool network_scan_end(const takt_network *network, const char *rest, takt_error *error);

/* radix^digits, or some number above MAX_NODES. */
uint64_t capped_power(uint64_t radix, uint64_t digits);

/* Reads an optional ":steps=1,-3", as amounts in [1, ring), and adds them to `steps`. */
typedef LIST(uint32_t) step_list;
bool network_scan_steps(const takt_network *network, const char **spec, uint32_t ring,
                        step_list *steps, takt_error *error);

/* Reads an optional ":radix=P", which defaults to 2. */
bool network_scan_radix(const takt_network *network, const char **spec, uint64_t *radix,
                        takt_error *error);

#endif
