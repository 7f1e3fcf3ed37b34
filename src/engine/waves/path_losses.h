/* Which blocks of a wave of the first all-to-all meet a dead link, as a bitmap by source. It comes
 * from going back along the wave's path with a bit for each node, so every port must be a
 * rotation. Nothing here is collective. */
#ifndef TAKT_ENGINE_WAVES_PATH_LOSSES_H
#define TAKT_ENGINE_WAVES_PATH_LOSSES_H

#include "engine/waves/deaths.h"
#include "engine/waves/kernels.h"
#include "schedule/alltoall/alltoall.h"

/* A port has one kind of hop before any of its links dies, and one for each cycle of deaths. */
enum { MOST_HOP_KINDS = 256 };

struct path_losses {
    const struct bitmap_kernels *kernels;
    size_t words;
    bool swaps; /* all ports flip a bit of the node's number */
    struct bitmap_hop hops[MOST_HOP_KINDS];
    struct bitmap_hop healthy[MOST_HOP_KINDS]; /* the same without dead links */
    struct path {
        uint32_t first, length; /* in `kinds` */
    } * paths;                  /* by offset */
    uint8_t *kinds;
    uint64_t *pages, *spare[4];
    size_t page_bytes;
};

static inline size_t bitmap_words(const takt_network *network) {
    return ceil_div(network->nodes, 64 * BITMAP_BLOCK) * BITMAP_BLOCK;
}

bool path_losses_apply_to(const takt_network *network, const struct alltoall_size *size);
bool path_losses_are_swaps(const takt_network *network);
double path_losses_memory(const takt_network *network, const struct alltoall_size *size);

/* False without an error if there would be too many kinds of hops. */
bool path_losses_init(struct path_losses *losses, const struct kernels *kernels,
                      const takt_network *network, struct alltoall *alltoall,
                      const struct deaths *deaths, takt_error *error);
void path_losses_free(struct path_losses *losses);

/* For up to MOST_PATHS offsets from `first` on. */
void path_losses_find(const struct path_losses *losses, takt_node first, size_t count,
                      uint64_t *const *by_source);

/* Moves a bitmap back along the offset's path, without losses. The result is valid until the next
 * call. */
const uint64_t *path_losses_move_back(const struct path_losses *losses, takt_node offset,
                                      const uint64_t *bits);

#endif
