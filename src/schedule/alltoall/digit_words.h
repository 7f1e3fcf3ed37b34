/* The offsets of a network with digits and their words, in an order in which any few neighbours
 * load the ports in nearly the same proportion as all offsets do. */
#ifndef TAKT_SCHEDULE_ALLTOALL_DIGIT_WORDS_H
#define TAKT_SCHEDULE_ALLTOALL_DIGIT_WORDS_H

#include "network/network.h"

enum { DIGIT_LANES = 32 }; /* loops over all of them are vectorised */

/* Hops commute, so a word is a number of hops on one port of each digit. */
struct digit_word {
    takt_node offset;
    uint32_t length;
    uint32_t hops[DIGIT_LANES];
    uint32_t ports[DIGIT_LANES]; /* network->ports where there are no hops */
};

/* It has one wheel per digit, the fastest first. A digit's phase picks its value, and moves by
 * turns[w][digit] when w is the slowest wheel that turns. */
struct odometer {
    takt_node left; /* offsets yet to come */
    uint32_t wheels[TAKT_MAX_AXES], phases[DIGIT_LANES];
};

struct digit_words {
    const takt_network *network;
    struct odometer odometer;
    unsigned wheel_digits[TAKT_MAX_AXES];
    uint32_t turns[TAKT_MAX_AXES][DIGIT_LANES];
    uint32_t sides[DIGIT_LANES], strides[DIGIT_LANES], first_ports[DIGIT_LANES];
    bool has_rings;
    bool half_way_down[TAKT_MAX_AXES]; /* the direction of the next half-way offset */
};

void digit_words_start(struct digit_words *words, const takt_network *network);

/* Needs `left` > 0. */
void digit_words_next(struct digit_words *words, struct digit_word *word);

/* Fills in each port's hops over all words, without listing them, and returns the longest word's
 * length. */
uint32_t digit_words_measure(const takt_network *network, uint64_t *port_loads);

#endif
