/* Moves a wave's tags along a port that is no rotation. Neighbouring nodes mostly have neighbouring
 * sources, so each vector of tags is put together from two vectors that lie anywhere. */
#ifndef TAKT_ENGINE_WAVES_SHUFFLE_H
#define TAKT_ENGINE_WAVES_SHUFFLE_H

#include "core/memory.h"

struct blend {
    uint32_t from[2];
    uint32_t picks; /* four bits for each position: which of the two vectors' tags it takes */
};

struct single_move {
    uint32_t to, from;
};

struct shuffler {
    uint32_t count;
    struct blend *blends;
    LIST(struct single_move) single_moves; /* the tags that no blend brings */
};

/* `sources` says for each of `count` positions where its tag comes from, among at least as many
 * `candidates`. */
bool shuffler_init(struct shuffler *shuffler, const uint32_t *sources, uint32_t count,
                   uint32_t candidates, takt_error *error);
void shuffler_free(struct shuffler *shuffler);

/* The two must not overlap. */
void shuffler_apply(const struct shuffler *shuffler, const takt_node *before, takt_node *tags);

#endif
