/* star:SYMBOLS. Nodes are the orders of the symbols; port i swaps places 0 and i + 1. */
#include "network/families.h"
#include "network/groups/group.h"

static void swap_with_first(point *permutation, point last) {
    permutation[0] = last;
    permutation[last] = 0;
}

static bool build(takt_network *network, const char *spec, takt_error *error) {
    return group_build_symmetric(network, spec, swap_with_first, error);
}

const takt_family star_family = {
    .name = "star", .example = "star:7 (7! nodes)", .build = build, GROUP_OPS};
