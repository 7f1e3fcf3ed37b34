/* cayley:FILE. The group that a file's permutations generate, with a port for each. */
#include "network/families.h"
#include "network/groups/generators.h"
#include "network/groups/group.h"

static bool build(takt_network *network, const char *path, takt_error *error) {
    if (!*path)
        return network_misspelt(network, "the name of a file of generators must follow", error);
    struct generators generators = {0};
    if (generators_read(path, &generators, error))
        group_build(network, generators.images, generators.count, generators.points, error);
    free(generators.images);
    return error_free(error);
}

const takt_family cayley_family = {
    .name = "cayley",
    .example = "cayley:FILE, with a permutation such as 1 2 0 3 on each line of FILE",
    .build = build,
    GROUP_OPS};
