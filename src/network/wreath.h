/* The group that cube-connected cycles and butterflies share. A node is a word x of r digits in
 * base p and a level i below r, numbered i * p^r + x. A port adds to the digit at or just below
 * the level, and moves along the ring of levels. */
#ifndef TAKT_NETWORK_WREATH_H
#define TAKT_NETWORK_WREATH_H

#include "network/network.h"

struct wreath_port {
    uint32_t amount; /* below the radix */
    uint32_t climb;  /* below the number of levels */
    bool on_arrival; /* it changes the digit of the level that it reaches */
};

struct wreath {
    uint32_t levels, radix;
    uint32_t row;       /* a power of the radix, at most BATCH */
    takt_network words; /* only its axes, for arithmetic digit by digit */
    takt_divider by_words, by_stride[TAKT_MAX_AXES];
    struct wreath_port *ports;
};

/* Reads "LEVELS[:radix=P]" and sets the number of nodes. The result is the network's `data`. */
struct wreath *wreath_scan(takt_network *network, const char **spec, takt_error *error);

/* Makes room for the ports, which the family then fills in. */
bool wreath_set_ports(takt_network *network, uint64_t ports, takt_error *error);

/* For the family table. */
void wreath_step(const takt_network *network, takt_port port, const takt_node *nodes, size_t count,
                 takt_node *out);
void wreath_offset(const takt_network *network, const takt_node *sources,
                   const takt_node *destinations, size_t count, takt_node *out);
void wreath_translate(const takt_network *network, const takt_node *nodes, takt_node offset,
                      size_t count, takt_node *out);
bool wreath_rotation(const takt_network *network, takt_port port, takt_rotation *rotation);
void wreath_release(takt_network *network);

#define WREATH_OPS                                                                                 \
    .step = wreath_step, .offset = wreath_offset, .translate = wreath_translate,                   \
    .rotation = wreath_rotation, .release = wreath_release

/* NULL for a network of any other group. */
static inline const struct wreath *wreath_of(const takt_network *network) {
    return network->family->release == wreath_release ? network->data : NULL;
}

#endif
