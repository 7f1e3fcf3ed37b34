/* Routes that are reached digit by digit, with each digit's own ports. */
#ifndef TAKT_PLAN_FOREST_BOX_H
#define TAKT_PLAN_FOREST_BOX_H

#include "network/lattice.h"
#include "plan/forest/grow.h"

/* The routes whose other digits are all 0, numbered as mixed-radix numbers. */
struct box {
    unsigned digit_count;
    struct digit digits[MAX_DIGITS]; /* with their strides within the box */
    struct divider by_side[MAX_DIGITS];
    uint32_t count;
};

/* Bit i of `digits` selects the network's digit i. */
struct box box_of(const struct network *network, uint32_t digits);

/* Its arcs are the hops of shortest digit paths. The box must outlive it. */
struct element_set box_elements(const struct box *box, port_id ports);

/* No tree over the box is shorter. */
uint32_t box_cycles(const struct box *box);

/* The hops of all routes' digit paths. */
uint64_t digit_hops(const struct network *network);

#endif
