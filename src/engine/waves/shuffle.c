#include "engine/waves/shuffle.h"

#include "core/lanes.h"
#include "engine/waves/vector.h"

/* Gives one half of the blend the lowest of the `missing` sources and those near it. Returns the
 * positions that are still missing. */
static unsigned fill_half(struct blend *blend, unsigned half, const uint32_t *sources,
                          unsigned missing, uint32_t candidates) {
    uint32_t from = candidates - WIDTH;
    for (unsigned i = 0; i < WIDTH; i++)
        from = missing >> i & 1 ? MIN(from, sources[i]) : from;
    blend->from[half] = from;
    for (unsigned i = 0; i < WIDTH; i++)
        if (missing >> i & 1 && sources[i] - from < WIDTH) {
            blend->picks |= (half * WIDTH + sources[i] - from) << 4 * i;
            missing &= ~(1U << i);
        }
    return missing;
}

bool shuffler_init(struct shuffler *shuffler, const uint32_t *sources, uint32_t count,
                   uint32_t candidates, takt_error *error) {
    *shuffler = (struct shuffler){
        count, .blends = allocate(count / WIDTH + 1, sizeof(struct blend), error)};
    for (uint32_t to = 0; to < count && error_free(error); to += WIDTH) {
        unsigned missing = (1U << MIN(WIDTH, count - to)) - 1;
        for (unsigned half = 0; half < 2 && count - to >= WIDTH; half++)
            missing =
                fill_half(&shuffler->blends[to / WIDTH], half, sources + to, missing, candidates);
        for (uint32_t i = 0; i < WIDTH; i++)
            if (missing >> i & 1)
                list_push(&shuffler->single_moves, ((struct single_move){to + i, sources[to + i]}),
                          error);
    }
    return error_free(error);
}

void shuffler_free(struct shuffler *shuffler) {
    free(shuffler->blends);
    free(shuffler->single_moves.items);
}

IN_PASSES void shuffler_apply(const struct shuffler *shuffler, const takt_node *before,
                              takt_node *tags) {
    const struct blend *blends = shuffler->blends;
    const vector shifts = {0, 4, 8, 12, 16, 20, 24, 28};
    for (size_t i = 0, count = shuffler->count / WIDTH; i < count; i++) {
        const vector picks = blends[i].picks >> shifts;
        VECTOR_AT(tags + i * WIDTH) =
            VECTOR_PERMUTE_TWO(VECTOR_FROM(before + blends[i].from[0]),
                               VECTOR_FROM(before + blends[i].from[1]), picks);
    }
    const struct single_move *single_moves = shuffler->single_moves.items;
    for (size_t i = 0, count = shuffler->single_moves.count; i < count; i++)
        tags[single_moves[i].to] = before[single_moves[i].from];
}
