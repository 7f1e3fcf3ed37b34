/* The state of the bit-sliced kernel, which moves the flits of a block of routers at once.
 *
 * A plane has one bit, or lane, for each router of a block. A counter is a row of planes, lowest
 * bit first. A round-robin pointer is a row with a plane for each candidate, which is set from the
 * pointer on. Packets stay in the queues and worms of buffers.h, and so does all that passes to or
 * from a terminal.
 *
 * A small block leaves room for a pack of ports side by side in a plane. Rows are then by pack, and
 * by the packs' virtual channels. Elsewhere a pack is one port. */
#ifndef TAKT_ENGINE_ROUTERS_PLANES_H
#define TAKT_ENGINE_ROUTERS_PLANES_H

#include "engine/routers/internal.h"

enum { MOST_SLICED_VCS = 16, MOST_SLICED_PORTS = 64, MOST_SLICED_CHANNELS = 128 };
enum { CARRIED_BITS = 10 };

/* The parts of a block, in their order in memory. */
enum part {
    /* By input channel. */
    FLITS,       /* a counter */
    CLAIMED,     /* the packet at its front has begun its route computation */
    ROUTED,      /* first by the cycle in which that ends */
    UNASSIGNED,  /* it waits for an output */
    GRANTED,     /* first by the cycle from which it may ask for the switch */
    CROSSING,    /* it may ask for the switch */
    BEHIND,      /* a counter: the packet's flits after the next */
    TARGET_VC,   /* then by the output's virtual channel */
    TARGET_PORT, /* then by its port */
    /* By output channel. */
    CREDITS, /* a counter of those at hand */
    IN_WORM, /* a head has left by it, and the tail has not */
    /* By input port, and then by candidate. The first has the output ports' pointers. */
    GRANT_POINTER,
    ACCEPT_POINTER,
    VC_POINTER,
    /* By port. */
    CARRIED,       /* a counter of flits that are not in the port's `carried` yet */
    NO_BUNDLE_OUT, /* its flits take the slow path */
    NO_BUNDLE_IN,  /* its credits do */
    EJECTS,        /* it leads to a terminal, in a bundle */
    LEAVES_RANK,   /* it leads to another rank, in a bundle */
    /* One for the router. The counters hold only in the lanes of a pack's first port. */
    OCCUPANCY,
    PEAK,
    REASSIGNED, /* an output was won or freed in the last cycle */
    PARTS
};

/* Links that lead from one word of lanes to another, with the same rotation and delay. They carry
 * flits or credits. Words are counted within an array of planes, and are those of channel 0. */
struct bundle {
    uint64_t lanes;
    uint32_t to;
    uint16_t from; /* among the block's sent flits, which its freed buffer slots follow */
    uint8_t rotation;
    uint8_t delay; /* an index in `delays` */
};

/* Links to another rank. Their `to` is that rank's channel for lane 0. Heads are sent singly. */
struct far_bundle {
    struct bundle links;
    int rank;
    bool credits;
};

/* By link class, and then for the credits of ejected flits. */
enum {
    FLIT_DELAYS = 0,
    CREDIT_DELAYS = TAKT_MAX_LINK_CLASSES + 1,
    EJECTION_DELAY = 2 * CREDIT_DELAYS,
    DELAYS
};

/* What is on the links: planes by the cycle of arrival, block and channel. */
struct plane_line {
    uint64_t *planes;
    uint32_t length;
};

/* The kernel, for one instruction set and size of plane. */
struct sliced_kernel {
    unsigned lane_bits, pack_bits; /* that number a block's routers, and a pack's ports */
    double plane_cost;             /* in nanoseconds, roughly */
    void (*move)(struct router_model *self);
};

extern const struct sliced_kernel sliced_portable;
extern const struct sliced_kernel sliced_128, sliced_256, sliced_512; /* for AVX-512 */

struct sliced {
    const struct sliced_kernel *kernel;
    uint32_t lanes, words;    /* of a port, and of a plane */
    uint32_t packs, channels; /* planes in a row by port, and in one by channel */
    uint32_t blocks, block_planes;
    uint32_t offsets[PARTS];
    uint32_t buffer_bits, occupancy_bits, length_bits;
    uint32_t length_bits_used;
    uint32_t usual_behind; /* of a head; other lengths are set lane by lane */
    bool same_length;      /* there are no others */
    bool shows_credits;    /* the routing reads the outputs' `credits_out` */

    uint32_t cycles;     /* that it has run */
    size_t recent_heads; /* that asked for outputs in the last block */
    size_t bytes;
    uint64_t *planes; /* all blocks, both lines, and the scratch */
    struct plane_line flits, credits;
    uint64_t *scratch;
    uint32_t *listed; /* channels of one block, or a batch of its far bundles' */
    LIST(struct bundle) bundles;
    LIST(struct far_bundle) far_bundles;
    struct first_bundles {
        size_t local, far;
    } * first_bundles; /* of each block, and of the next */
    uint32_t delays[DELAYS];
    /* Of a block: the bit in a row of each of its first router's channels, and the channel of the
     * first bit of each word in a row. */
    uint32_t channel_lanes[MOST_SLICED_CHANNELS], word_channels[8 * MOST_SLICED_CHANNELS];
};

static inline size_t scratch_planes(const struct router_model *self) {
    return (size_t)self->router_ports * (self->router_ports + 8) + 8 * self->router_channels;
}

/* A part's plane number `index`. */
static inline uint64_t *part_of(const struct sliced *sliced, uint32_t block, enum part part,
                                size_t index) {
    return sliced->planes +
           ((size_t)block * sliced->block_planes + sliced->offsets[part] + index) * sliced->words;
}

static inline size_t slot_words(const struct router_model *self) {
    return (size_t)self->sliced->blocks * self->sliced->channels * self->sliced->words;
}

static inline uint64_t *plane_slot(const struct router_model *self, struct plane_line line,
                                   uint32_t cycle) {
    return line.planes + cycle % line.length * slot_words(self);
}

static inline void flip_lane(void *plane, uint32_t lane) {
    ((uint64_t *)plane)[lane / 64] ^= UINT64_C(1) << lane % 64;
}

/* Where the row of planes is zero, this writes the value. */
static inline void flip_lanes(const struct sliced *sliced, void *row, uint32_t lane,
                              uint32_t value) {
    for (; value; value &= value - 1)
        flip_lane(row, lane + (uint32_t)__builtin_ctz(value) * 64 * sliced->words);
}

/* The channel's bit in its block's row. */
static inline uint32_t bit_in_block(const struct router_model *self, uint32_t channel) {
    const uint32_t router = router_of(self, channel);
    return self->sliced->channel_lanes[channel - router * self->router_channels] +
           (router & (self->sliced->lanes - 1));
}

/* And in a slot of a plane_line. */
static inline uint32_t bit_of(const struct router_model *self, uint32_t channel) {
    const struct sliced *sliced = self->sliced;
    return (router_of(self, channel) >> sliced->kernel->lane_bits) * 64 * sliced->words *
               sliced->channels +
           bit_in_block(self, channel);
}

static inline uint64_t cross_bundle(struct bundle bundle, uint64_t word) {
    const uint64_t lanes = word & bundle.lanes;
    return lanes << bundle.rotation | lanes >> (-bundle.rotation & 63);
}

/* A channel's lane, and its planes in rows by port and by channel. */
struct lane {
    const struct sliced *sliced;
    uint32_t block, lane, pack, channel;
};

static inline struct lane lane_of(const struct router_model *self, uint32_t router,
                                  uint32_t within) {
    const struct sliced *sliced = self->sliced;
    const struct sliced_kernel *kernel = sliced->kernel;
    const uint32_t bit = sliced->channel_lanes[within] + (router & (sliced->lanes - 1));
    const uint32_t channel = bit >> (kernel->lane_bits + kernel->pack_bits);
    return (struct lane){sliced, router >> kernel->lane_bits, bit & (64 * sliced->words - 1),
                         channel >> self->shift, channel};
}

static inline void put(struct lane at, enum part part, size_t index, uint32_t value) {
    flip_lanes(at.sliced, part_of(at.sliced, at.block, part, index), at.lane, value);
}

/* planes.c */
struct sliced sliced_lay_out(const struct router_model *self, const struct sliced_kernel *kernel,
                             uint32_t routers);
bool sliced_create(struct router_model *self,
                   struct sliced layout); /* sets no error: lists do as well */

/* slicing.c */
void sliced_take_state(struct router_model *self);
void sliced_return_state(struct router_model *self);
void sliced_refund_credit(const struct router_model *self, uint32_t output);

#endif
