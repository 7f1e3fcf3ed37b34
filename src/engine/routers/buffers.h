/* A router's channels and ports.
 *
 * A router has the network's ports, and then `injection_ports` for each terminal that a node may
 * have. Ports are numbered through all local routers, and a channel is its port's number, shifted,
 * plus the virtual channel. A buffer is a queue of heads and a count of flits.
 *
 * A round-robin pointer is kept as a difference of channel numbers, so it is the same in any
 * partition. Arbiters grant the highest priority, so the order of requests does not matter. */
#ifndef TAKT_ENGINE_ROUTERS_BUFFERS_H
#define TAKT_ENGINE_ROUTERS_BUFFERS_H

#include "core/basics.h"

#include <string.h>

enum { MAX_ROUTER_CHANNELS = 1 << 14 };

struct input {
    uint32_t last; /* of its queue of heads, which a head leaves when it crosses the switch */
    uint16_t flits;
    /* Twice the negated round-robin pointer, which lies just past the output that it won last; plus
     * one while it holds that output. */
    int16_t route;
};

static inline int16_t route_to(uint32_t output, uint32_t channel) {
    return (int16_t)(2 * (channel - output) - 1);
}

static inline bool has_output(struct input input) {
    return input.route & 1;
}

static inline uint32_t output_of(struct input input, uint32_t channel) {
    const int32_t behind = input.route >> 1;
    return channel - 1 - (uint32_t)behind;
}

struct output {
    uint16_t credits_out;
    uint16_t status; /* its round-robin pointer, and these bits */
};

enum { HEAD_IS_NEXT = MAX_ROUTER_CHANNELS, HELD = 2 * MAX_ROUTER_CHANNELS };

/* Its status above its credits, for vectorised loops. */
static inline uint32_t output_word(const struct output *output) {
    uint32_t word = 0;
    memcpy(&word, output, sizeof word);
    return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? word << 16 | word >> 16 : word;
}

/* The packet that holds an output. Single flits need none of this, and leave its memory alone. */
struct worm {
    uint32_t left; /* flits */
    /* Once the head has left its buffer: BODY or VOID for the flits to come, or the packet itself
     * if it ends here with its tail. */
    uint32_t flit;
};

/* In a link: it is not a live link to a local router. The rest of the number is an index in
 * `far_ports`, shifted like a port's, unless it is ABSENT. */
#define FAR (1U << 31)
#define ABSENT UINT32_MAX

struct port {
    /* The first input that it feeds. At a terminal it is the terminal's first output, which is
     * numbered after all the routers' channels. */
    uint32_t link;
    /* Both pointers are differences of ports, shifted. Above its `channel_bits`, the first counts
     * the flits that are not in `carried` yet. The second's low bits say which channel is next. */
    uint16_t grant_pointer, accept_pointer;
};

/* The other end of a link that leaves this rank, or is dead. */
struct far_port {
    int rank;
    uint32_t channel; /* its first, as that rank numbers it */
    bool dead;
};

/* The classes of the links that leave and enter a port. */
struct port_classes {
    uint8_t out, in;
};

struct link_timing {
    uint32_t flit_delay, credit_return; /* as in the router_model */
    uint64_t period;                    /* between flits, in cycles << PERIOD_BITS */
};

enum { PERIOD_BITS = 20 };

struct occupancy {
    uint32_t flits, peak;
};

#endif
