/* What the files of this folder share. */
#ifndef TAKT_WORKLOAD_KINDS_H
#define TAKT_WORKLOAD_KINDS_H

#include "core/random.h"
#include "workload/patterns.h"

#define MAX_PACKETS (1U << 31)

struct traffic {
    const takt_network *network;
    uint32_t packets, per_node;
    bool takes_groups;
    void (*destinations)(const struct traffic *traffic, const uint32_t *ids, size_t count,
                         takt_node *out);

    /* Named patterns. */
    unsigned bits;   /* of a node's number */
    uint32_t amount; /* of a shift or a rotation of the bits, or a square's side */
    struct bijection bijection;
    struct traffic *layers; /* if there are several: `per_node` permutations */

    /* Files: source << 32 | destination, by source. NULL for a named pattern. */
    uint64_t *pairs;
    uint64_t fingerprint;
};

/* These fill in a traffic that has only its network and a packet for each node. */
bool traffic_choose_pattern(struct traffic *traffic, const char *spec, takt_error *error);
bool traffic_read_file(struct traffic *traffic, const char *path, takt_error *error);
bool traffic_read_matrix(struct traffic *traffic, const char *path, takt_error *error);

/* For a traffic that has its sorted `pairs`, and their number. */
void traffic_use_pairs(struct traffic *traffic);

/* The `open` of every named permutation. */
bool pattern_open_workload(takt_workload *workload, const char *argument, takt_error *error);

/* Gives the generator a list or flows, or else sets `permutation`, which the caller frees in any
 * case. */
bool traffic_read_for_routers(struct generator *generator, const char *path,
                              struct traffic **permutation, takt_error *error);

#endif
