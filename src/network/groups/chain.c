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

static bool append(point_list *list, const point *permutation, size_t points, takt_error *error) {
    if (!list_reserve(list, points, error))
        return false;
    memcpy(list->items + list->count, permutation, points * sizeof *permutation);
    list->count += points;
    return true;
}

static bool add_representative(struct chain_level *level, const point *representative,
                               size_t points, takt_error *error) {
    point inverse[MAX_POINTS];
    invert_permutation(representative, points, inverse);
    level->orbit_index[representative[level->base]] = (point)level->orbit++;
    return append(&level->transversal, representative, points, error) &&
           append(&level->inverses, inverse, points, error);
}

static bool add_level(struct chain *chain, size_t base, takt_error *error) {
    struct chain_level *level = &chain->levels[chain->depth++];
    point identity[MAX_POINTS];
    set_identity(identity, chain->points);
    memset(level->orbit_index, 0xFF, sizeof level->orbit_index);
    level->base = (point)base;
    return add_representative(level, identity, chain->points, error);
}

uint64_t chain_order(const struct chain *chain, unsigned level) {
    uint64_t order = 1;
    for (; level < chain->depth && order <= MAX_NODES; level++)
        order *= chain->levels[level].orbit;
    return order;
}

/* Sifts an element through the levels from `at` on. Returns a point that the residue still moves,
 * or the number of points if the element is in that level's subgroup. */
static size_t sift(const struct chain *chain, unsigned at, const point *element) {
    const size_t points = chain->points;
    point rest[MAX_POINTS];
    memcpy(rest, element, points * sizeof *rest);
    for (; at < chain->depth; at++) {
        const struct chain_level *level = &chain->levels[at];
        const point orbit_index = level->orbit_index[rest[level->base]];
        if (orbit_index == NOT_IN_ORBIT)
            return level->base;
        if (orbit_index != 0)
            multiply(rest, level->inverses.items + orbit_index * points, points, rest);
    }
    size_t moved = 0;
    while (moved < points && rest[moved] == moved)
        moved++;
    return moved;
}

/* Each representative times each generator either reaches a new point, or gives an element of the
 * next level's subgroup; by Schreier's lemma those generate it. */
/* NOLINTNEXTLINE(misc-no-recursion): once per level */
static bool extend(struct chain *chain, unsigned at, const point *generator, takt_error *error) {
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
            multiply(level->transversal.items + i * points, level->generators.items + g, points,
                     product);
            const point orbit_index = level->orbit_index[product[level->base]];
            if (orbit_index == NOT_IN_ORBIT) {
                if (!add_representative(level, product, points, error))
                    return false;
                continue;
            }
            multiply(product, level->inverses.items + orbit_index * points, points, product);
            if (!extend(chain, at + 1, product, error))
                return false;
        }
    return true;
}

bool chain_add(struct chain *chain, const point *generator, takt_error *error) {
    return extend(chain, 0, generator, error);
}

/* Representatives that keep the later points in order make the numbering lexicographic. */
bool chain_symmetric(struct chain *chain, takt_error *error) {
    chain->symmetric = true;
    for (size_t base = 0; base + 1 < chain->points && add_level(chain, base, error); base++) {
        point representative[MAX_POINTS];
        set_identity(representative, chain->points);
        for (size_t image = base + 1; image < chain->points && error_free(error); image++) {
            representative[image] = representative[base];
            representative[base] = (point)image;
            add_representative(&chain->levels[base], representative, chain->points, error);
        }
    }
    return error_free(error);
}

void chain_free(struct chain *chain) {
    for (unsigned i = 0; i < chain->depth; i++) {
        free(chain->levels[i].transversal.items);
        free(chain->levels[i].inverses.items);
        free(chain->levels[i].generators.items);
    }
}

void chain_element(const struct chain *chain, uint32_t number, point *element) {
    set_identity(element, chain->points);
    for (unsigned i = chain->depth; i-- > 0; number /= chain->levels[i].orbit) {
        const struct chain_level *level = &chain->levels[i];
        if (number % level->orbit != 0)
            multiply(element, level->transversal.items + number % level->orbit * chain->points,
                     chain->points, element);
    }
}

/* In the symmetric group, a digit is its base's image less the earlier images that are smaller.
 * That needs no table, so it goes by whole vectors, whose last lanes may hold anything. */
VECTORISED static void rank_lexicographic(const struct chain *chain, point (*images)[BATCH],
                                          size_t count, uint32_t *out) {
    enum { LANES = 8 };
    typedef int16_t points __attribute__((vector_size(2 * LANES), aligned(2), may_alias));
    typedef uint32_t numbers __attribute__((vector_size(4 * LANES)));
    numbers ranks[BATCH / LANES];
    for (size_t first = 0; first < count; first += LANES) {
        numbers rank = {0};
        for (unsigned at = 0; at < chain->depth; at++) {
            const points image = *(const points *)&images[at][first];
            points digit = image;
            for (unsigned earlier = 0; earlier < at; earlier++)
                digit += *(const points *)&images[earlier][first] < image;
            rank = rank * chain->levels[at].orbit + __builtin_convertvector(digit, numbers);
        }
        ranks[first / LANES] = rank;
    }
    memcpy(out, ranks, count * sizeof *out);
}

/* The same for one element, which a vector would hold up. `below` counts, in four bits for each
 * point, the earlier images that are smaller. */
static uint32_t rank_one(const struct chain *chain, point (*images)[BATCH]) {
    uint64_t below = 0;
    uint32_t rank = 0;
    for (unsigned at = 0; at < chain->depth; at++) {
        const uint32_t image = images[at][0];
        rank = rank * chain->levels[at].orbit + image - (uint32_t)(below >> 4 * image) % 16;
        below += UINT64_C(0x1111111111111110) << 4 * image;
    }
    return rank;
}

void chain_numbers(const struct chain *chain, point (*images)[BATCH], size_t count, uint32_t *out) {
    const uint32_t points = (uint32_t)chain->points;
    uint32_t rows[BATCH];
    if (chain->symmetric && count == 1) {
        *out = rank_one(chain, images);
        return;
    }
    if (chain->symmetric) {
        rank_lexicographic(chain, images, count, out);
        return;
    }
    memset(out, 0, count * sizeof *out);
    for (unsigned at = 0; at < chain->depth; at++) {
        const struct chain_level *level = &chain->levels[at];
        const point *inverses = level->inverses.items;
        const uint32_t orbit = level->orbit;
        for (size_t i = 0; i < count; i++) {
            const uint32_t orbit_index = level->orbit_index[images[at][i]];
            out[i] = out[i] * orbit + orbit_index;
            rows[i] = orbit_index * points;
        }
        for (unsigned later = at + 1; later < chain->depth; later++)
            for (size_t i = 0; i < count; i++)
                images[later][i] = inverses[rows[i] + images[later][i]];
    }
}
