/* A permutation group as Sims's chain of stabilisers, which numbers its elements without listing
 * them. A permutation is an array of images, and in a product the left factor acts first. */
#ifndef TAKT_NETWORK_GROUPS_CHAIN_H
#define TAKT_NETWORK_GROUPS_CHAIN_H

#include "core/memory.h"

typedef uint16_t point;
typedef LIST(point) point_list;

enum { MAX_SYMMETRIC_POINTS = 16 };
enum { MAX_POINTS = 1024, MAX_CHAIN = 31, NOT_IN_ORBIT = UINT16_MAX };

/* The subgroup that fixes the bases of all earlier levels. */
struct chain_level {
    point base;
    uint32_t orbit;                   /* how many points it can move the base to */
    point orbit_index[MAX_POINTS];    /* numbers those points, the base as 0 */
    point_list transversal, inverses; /* by orbit index: an element that does so */
    point_list generators;
};

/* Each element is a product of one coset representative from each level, the last level's first.
 * Its number has their orbit indices as digits, the first level's highest. */
struct chain {
    size_t points;
    unsigned depth;
    bool symmetric;
    struct chain_level levels[MAX_CHAIN];
};

/* Extends a chain that starts zeroed but for `points`. It stops, unfinished, as soon as the group
 * has more than MAX_NODES elements. */
bool chain_add(struct chain *chain, const point *generator, takt_error *error);
void chain_free(struct chain *chain);

/* Makes a zeroed chain that of the symmetric group, numbered in lexicographic order. It may have
 * MAX_SYMMETRIC_POINTS. */
bool chain_symmetric(struct chain *chain, takt_error *error);

/* The size of the subgroup at `level`. */
uint64_t chain_order(const struct chain *chain, unsigned level);

void chain_element(const struct chain *chain, uint32_t number, point *element);

/* The numbers of `count` <= BATCH elements, from where they send each level's base. */
void chain_numbers(const struct chain *chain, point (*images)[BATCH], size_t count, uint32_t *out);

void invert_permutation(const point *permutation, size_t points, point *inverse);

#endif
