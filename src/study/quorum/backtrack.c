/* A set of k elements has k(k - 1)/2 pairs for N/2 differences, so only a few pairs may be wasted
 * on a difference that is covered already. What a candidate would waste never falls as the set
 * grows. We take candidates in the order of their waste, and turn back as soon as the cheapest
 * ones that could fill the set waste too much. */
#include "study/quorum/backtrack.h"

#include <string.h>

typedef unsigned __int128 differences; /* a bit for each, the shorter way round */

struct level {
    differences covered;
    unsigned count;
    uint8_t elements[BACKTRACK_MOST_NODES], wastes[BACKTRACK_MOST_NODES];
    differences brings[BACKTRACK_MOST_NODES]; /* with the elements chosen so far */
};

struct walk {
    unsigned size;
    int64_t work_left;
    uint64_t *chosen;
    differences apart[2 * BACKTRACK_MOST_NODES]; /* by BACKTRACK_MOST_NODES + a - b */
    struct level unsorted, levels[BACKTRACK_MOST_ELEMENTS + 1];
};

ALWAYS_INLINE unsigned count_of(differences bits) {
    return (unsigned)(__builtin_popcountll((uint64_t)bits) +
                      __builtin_popcountll((uint64_t)(bits >> 64)));
}

/* Fills the level of `depth` elements, the last of which is `added`, with the candidates of `from`
 * that are still affordable. False if they cannot complete the set. */
ALWAYS_INLINE bool sift(struct walk *walk, const struct level *from, unsigned first, unsigned added,
                        unsigned depth, unsigned slack) {
    struct level *unsorted = &walk->unsorted;
    struct level *to = &walk->levels[depth];
    const differences *apart = walk->apart + BACKTRACK_MOST_NODES - added;
    const differences open = ~to->covered;
    const unsigned end = from->count;
    uint8_t counts[BACKTRACK_MOST_ELEMENTS + 1] = {0};
    unsigned kept = 0;
    for (unsigned i = first; i < end; i++) {
        const uint8_t element = from->elements[i];
        const differences brings = (from->brings[i] | apart[element]) & open;
        const unsigned waste = depth - count_of(brings);
        unsorted->elements[kept] = element;
        unsorted->brings[kept] = brings;
        unsorted->wastes[kept] = (uint8_t)waste;
        kept += waste <= slack;
    }
    walk->work_left -= end - first + 8;
    unsigned wanted = walk->size - depth;
    if (kept < wanted)
        return false;
    for (unsigned i = 0; i < kept; i++)
        counts[unsorted->wastes[i]]++;
    unsigned least = 0;
    for (unsigned waste = 0, before = 0; waste <= MIN(depth, slack); waste++) {
        const unsigned count = counts[waste];
        least += MIN(count, wanted) * waste;
        wanted -= MIN(count, wanted);
        counts[waste] = (uint8_t)before;
        before += count;
    }
    if (least > slack)
        return false;
    for (unsigned i = 0; i < kept; i++) {
        const unsigned place = counts[unsorted->wastes[i]]++;
        to->elements[place] = unsorted->elements[i];
        to->brings[place] = unsorted->brings[i];
        to->wastes[place] = unsorted->wastes[i];
    }
    to->count = kept;
    return true;
}

VECTORISED static bool descend(struct walk *walk, unsigned depth, unsigned slack) {
    const struct level *level = &walk->levels[depth];
    const unsigned wanted = walk->size - depth;
    if (wanted == 0)
        return true;
    unsigned cheapest = 0;
    for (unsigned i = 0; i + 1 < wanted; i++)
        cheapest += level->wastes[i];
    for (unsigned i = 0; i + wanted <= level->count && walk->work_left > 0; i++) {
        cheapest += level->wastes[i + wanted - 1];
        if (cheapest > slack)
            break;
        const unsigned left = slack - level->wastes[i];
        walk->chosen[depth] = level->elements[i];
        walk->levels[depth + 1].covered = level->covered | level->brings[i];
        if (sift(walk, level, i + 1, level->elements[i], depth + 1, left) &&
            descend(walk, depth + 1, left))
            return true;
        cheapest -= level->wastes[i];
    }
    return false;
}

static bool walk_from(struct walk *walk, const struct quorum_start *start, unsigned nodes) {
    const differences *apart = walk->apart + BACKTRACK_MOST_NODES;
    struct level *all = &walk->levels[0];
    differences covered = 0;
    for (unsigned i = 0; i < start->count; i++) {
        walk->chosen[i] = start->elements[i];
        for (unsigned j = 0; j < i; j++)
            covered |= apart[start->elements[i] - start->elements[j]];
    }
    const unsigned pairs_left =
        (walk->size * (walk->size - 1) - start->count * (start->count - 1U)) / 2;
    if (count_of(covered) + pairs_left < nodes / 2)
        return false;
    all->count = 0;
    for (int element = start->least; element < (int)nodes; element++) {
        if (memchr(start->elements, element, start->count))
            continue;
        differences brings = 0;
        for (unsigned i = 0; i < start->count; i++)
            brings |= apart[element - start->elements[i]];
        all->brings[all->count] = brings;
        all->elements[all->count++] = (uint8_t)element;
    }
    const unsigned slack = count_of(covered) + pairs_left - nodes / 2;
    walk->levels[start->count].covered = covered;
    return sift(walk, all, 0, start->elements[0], start->count, slack) &&
           descend(walk, start->count, slack);
}

bool quorum_backtrack(const void *context, uint64_t task, struct finding *found,
                      struct error *error) {
    const struct quorum_search *search = context;
    struct walk *walk = allocate(1, sizeof *walk, error);
    if (!walk)
        return false;
    walk->size = search->size;
    walk->work_left = (int64_t)search->work_per_task;
    walk->chosen = found->values;
    for (unsigned apart = 1; apart < search->nodes; apart++)
        walk->apart[BACKTRACK_MOST_NODES + apart] = walk->apart[BACKTRACK_MOST_NODES - apart] =
            (differences)1 << MIN(apart, search->nodes - apart);
    if (walk_from(walk, &search->starts.items[task], search->nodes))
        found->score = search->size;
    const bool finished = walk->work_left > 0;
    free(walk);
    return finished;
}
