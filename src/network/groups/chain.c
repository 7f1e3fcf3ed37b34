#include "network/groups/chain.h"

#include <string.h>

void invert_permutation(const point *permutation, size_t points, point *inverse) {
    for (size_t i = 0; i < points; i++)
        inverse[permutation[i]] = (point)i;
}

static void multiply(const point *first, const point *second, size_t points, point *out) {
    for (size_t i = 0; i < points; i++)
        out[i] = second[first[i]];
}

static void set_identity(point *permutation, size_t points) {
    for (size_t i = 0; i < points; i++)
        permutation[i] = (point)i;
}

static bool append(point_list *list, const point *permutation, size_t points, struct error *error) {
    if (!list_reserve(list, points, error))
        return false;
    memcpy(list->items + list->count, permutation, points * sizeof *permutation);
    list->count += points;
    return true;
}

static bool add_mover(struct chain_level *level, const point *mover, size_t points,
                      struct error *error) {
    point inverse[MAX_POINTS];
    invert_permutation(mover, points, inverse);
    level->choice[mover[level->base]] = (point)level->orbit++;
    return append(&level->movers, mover, points, error) &&
           append(&level->undoers, inverse, points, error);
}

static bool add_level(struct chain *chain, size_t base, struct error *error) {
    struct chain_level *level = &chain->levels[chain->depth++];
    point identity[MAX_POINTS];
    set_identity(identity, chain->points);
    memset(level->choice, 0xFF, sizeof level->choice);
    level->base = (point)base;
    return add_mover(level, identity, chain->points, error);
}

uint64_t chain_order(const struct chain *chain, unsigned level) {
    uint64_t order = 1;
    for (; level < chain->depth && order <= MAX_NODES; level++)
        order *= chain->levels[level].orbit;
    return order;
}

/* Divides by movers from level `at` on. Returns a point that what is left still moves, or the
 * number of points if the element is in that level's subgroup. */
static size_t sift(const struct chain *chain, unsigned at, const point *element) {
    const size_t points = chain->points;
    point rest[MAX_POINTS];
    memcpy(rest, element, points * sizeof *rest);
    for (; at < chain->depth; at++) {
        const struct chain_level *level = &chain->levels[at];
        const point choice = level->choice[rest[level->base]];
        if (choice == NOT_IN_ORBIT)
            return level->base;
        if (choice != 0)
            multiply(rest, level->undoers.items + choice * points, points, rest);
    }
    size_t moved = 0;
    while (moved < points && rest[moved] == moved)
        moved++;
    return moved;
}

/* Each mover times each generator either reaches a new point, or gives an element of the next
 * level's subgroup; by Schreier's lemma those generate it.
 * NOLINTNEXTLINE(misc-no-recursion): once per level */
static bool extend(struct chain *chain, unsigned at, const point *generator, struct error *error) {
    const size_t points = chain->points;
    const size_t moved = sift(chain, at, generator);
    if (moved == points || chain_order(chain, 0) > MAX_NODES)
        return true;
    if (at == chain->depth && !add_level(chain, moved, error))
        return false;
    struct chain_level *level = &chain->levels[at];
    const size_t newest = level->generators.count;
    const uint32_t known = level->orbit;
    if (!append(&level->generators, generator, points, error))
        return false;
    for (uint32_t i = 0; i < level->orbit && chain_order(chain, 0) <= MAX_NODES; i++)
        for (size_t g = i < known ? newest : 0; g <= newest && error_free(error); g += points) {
            point product[MAX_POINTS];
            multiply(level->movers.items + i * points, level->generators.items + g, points,
                     product);
            const point choice = level->choice[product[level->base]];
            if (choice == NOT_IN_ORBIT) {
                if (!add_mover(level, product, points, error))
                    return false;
                continue;
            }
            multiply(product, level->undoers.items + choice * points, points, product);
            if (!extend(chain, at + 1, product, error))
                return false;
        }
    return true;
}

bool chain_add(struct chain *chain, const point *generator, struct error *error) {
    return extend(chain, 0, generator, error);
}

/* Movers that keep the later points in order make the numbers lexicographic. */
bool chain_of_all(struct chain *chain, struct error *error) {
    chain->of_all = true;
    for (size_t base = 0; base + 1 < chain->points && add_level(chain, base, error); base++) {
        point mover[MAX_POINTS];
        set_identity(mover, chain->points);
        for (size_t image = base + 1; image < chain->points && error_free(error); image++) {
            mover[image] = mover[base];
            mover[base] = (point)image;
            add_mover(&chain->levels[base], mover, chain->points, error);
        }
    }
    return error_free(error);
}

void chain_free(struct chain *chain) {
    for (unsigned i = 0; i < chain->depth; i++) {
        free(chain->levels[i].movers.items);
        free(chain->levels[i].undoers.items);
        free(chain->levels[i].generators.items);
    }
}

void chain_element(const struct chain *chain, uint32_t number, point *element) {
    set_identity(element, chain->points);
    for (unsigned i = chain->depth; i-- > 0; number /= chain->levels[i].orbit) {
        const struct chain_level *level = &chain->levels[i];
        if (number % level->orbit != 0)
            multiply(element, level->movers.items + number % level->orbit * chain->points,
                     chain->points, element);
    }
}

/* The movers of all permutations only close the gap that the base's image leaves. */
VECTORISED static void rank_among_all(const struct chain *chain, point (*images)[BATCH],
                                      size_t count, uint32_t *out) {
    for (unsigned at = 0; at < chain->depth; at++) {
        const uint32_t orbit = chain->levels[at].orbit;
        for (size_t i = 0; i < count; i++)
            out[i] = out[i] * orbit + images[at][i];
        for (unsigned later = at + 1; later < chain->depth; later++)
            for (size_t i = 0; i < count; i++)
                images[later][i] = (point)(images[later][i] - (images[later][i] > images[at][i]));
    }
}

void chain_numbers(const struct chain *chain, point (*images)[BATCH], size_t count, uint32_t *out) {
    const uint32_t points = (uint32_t)chain->points;
    uint32_t rows[BATCH];
    memset(out, 0, count * sizeof *out);
    if (chain->of_all) {
        rank_among_all(chain, images, count, out);
        return;
    }
    for (unsigned at = 0; at < chain->depth; at++) {
        const struct chain_level *level = &chain->levels[at];
        const point *undoers = level->undoers.items;
        const uint32_t orbit = level->orbit;
        for (size_t i = 0; i < count; i++) {
            const uint32_t choice = level->choice[images[at][i]];
            out[i] = out[i] * orbit + choice;
            rows[i] = choice * points;
        }
        for (unsigned later = at + 1; later < chain->depth; later++)
            for (size_t i = 0; i < count; i++)
                images[later][i] = undoers[rows[i] + images[later][i]];
    }
}
