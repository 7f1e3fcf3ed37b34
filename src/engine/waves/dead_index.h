/* A rank's links that ever die, in the order of their nodes, so that a hop finds those of any part
 * of a wave. */
#ifndef TAKT_ENGINE_WAVES_DEAD_INDEX_H
#define TAKT_ENGINE_WAVES_DEAD_INDEX_H

#include "engine/waves/packet_index.h"

struct port_index {
    /* The last of the `locals` is past all nodes. NULL if the port has no such link. */
    uint32_t *locals, *cycles;
    uint32_t *starts; /* for every 2^`shift` nodes, which seldom have two links: their first */
    unsigned shift;
    uint32_t first_death, last_death;
};

/* By port, for a rank with so many `slots`. NULL if no link of this rank dies. */
struct port_index *dead_index_open(const struct faults *faults, const struct packet_index *packets,
                                   uint32_t slots, takt_error *error);
void dead_index_free(struct port_index *index, takt_port ports);

/* The first link of a node from `local` on. */
static inline size_t dead_index_find(const struct port_index *index, uint32_t local) {
    size_t link = index->starts[local >> index->shift];
    link += index->locals[link] < local;
    while (index->locals[link] < local)
        link++;
    return link;
}

static inline void dead_index_prefetch(const struct port_index *index, uint32_t local) {
    for (size_t line = 0; index->locals && line < 4; line++)
        __builtin_prefetch((const char *)(index->locals + index->starts[local >> index->shift]) +
                           64 * line);
}

#endif
