/* A rank's links that ever die, in the order of their nodes, so that a hop finds those of any part
 * of a wave. */
#ifndef TAKT_ENGINE_WAVES_DEAD_INDEX_H
#define TAKT_ENGINE_WAVES_DEAD_INDEX_H

#include "simulation/faults.h"

enum { INDEXED_NODES = 512 };

struct port_index {
    /* The last of the `locals` is past all nodes. NULL if the port has no such link. */
    uint32_t *locals, *cycles;
    uint32_t *starts; /* for every INDEXED_NODES nodes: their first link */
    uint32_t first_death, last_death;
};

/* By port. NULL if no link of this rank dies. */
struct port_index *dead_index_open(const struct faults *faults, takt_error *error);
void dead_index_free(struct port_index *index, takt_port ports);

/* The first link of a node from `local` on. */
static inline size_t dead_index_find(const struct port_index *index, uint32_t local) {
    size_t link = index->starts[local / INDEXED_NODES];
    while (index->locals[link] < local)
        link++;
    return link;
}

static inline void dead_index_prefetch(const struct port_index *index, uint32_t local) {
    for (size_t line = 0; index->locals && line < 4; line++)
        __builtin_prefetch((const char *)(index->locals + index->starts[local / INDEXED_NODES]) +
                           64 * line);
}

#endif
