/* pancake:SYMBOLS. Nodes are the orders of the symbols; port i reverses places 0 to i + 1. */
#include "network/families.h"
#include "network/groups/group.h"

static void reverse_start(point *permutation, point last) {
    for (point place = 0; place <= last; place++)
        permutation[place] = (point)(last - place);
}

static bool build(takt_network *network, const char *spec, takt_error *error) {
    return group_build_symmetric(network, spec, reverse_start, error);
}

const takt_family pancake_family = {
    .name = "pancake", .example = "pancake:7 (7! nodes)", .build = build, GROUP_OPS};
