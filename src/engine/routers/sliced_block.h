/* For sliced_body.h: a block of routers, its counters, and the lists of its channels. */
#include "engine/routers/allocator.h"

#define CHOOSE(mask, yes, no) ((((yes) ^ (no)) & (mask)) ^ (no))
#define EACH(index, count) for (size_t index = 0; (index) < (count); (index)++)
#define PLANE_WORDS (LANES / 64)
#define NONE ((plane){0})

enum { CACHED_BYTES = 1 << 20, BYTE_ORDER_FLIP = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 7 : 0 };

struct block {
    struct router_model *self;
    const struct sliced *sliced;
    plane *planes;
    uint32_t number, base; /* the second is its first channel */
    size_t vcs, shift, ports, channels, buffer_bits;
    /* Scratch, by channel. */
    plane *filled, *funded; /* it has a flit; it has a credit */
    plane *sent, *freed;    /* a flit leaves the output; and the input */
    plane *heads, *tails;   /* a head leaves the input; a tail, the output */
    plane *marked;
    /* By port, and the matrix by input and then output. */
    plane *urged, *asked, *port_tails, *matrix;
};

KERNEL plane *part(const struct block *block, enum part which) {
    return block->planes + block->sliced->offsets[which];
}

KERNEL void count_up(plane *counter, size_t bits, const plane *lanes) {
    plane carry = *lanes;
    EACH(bit, bits) {
        counter[bit] ^= carry;
        carry &= ~counter[bit];
    }
}

KERNEL void count_down(plane *counter, size_t bits, const plane *lanes) {
    plane borrow = *lanes;
    EACH(bit, bits) {
        counter[bit] ^= borrow;
        borrow &= counter[bit];
    }
}

/* A large network's planes have left the cache since the last cycle. Each port asks for its share
 * of the next block's. */
KERNEL void prefetch_next_block(const struct block *block, size_t port) {
    const size_t planes = block->sliced->block_planes;
    const size_t share = block->sliced->bytes > CACHED_BYTES ? planes / block->ports : 0;
    EACH(i, share)
        __builtin_prefetch(&block->planes[planes + port * share + i], 0, 2);
}

/* Counts and clears the arrivals, and tells which counters are then above zero. */
KERNEL void take_arrivals(plane *counter, size_t bits, plane *arrivals, plane *positive) {
    plane carry = *arrivals;
    plane any = carry;
    EACH(bit, bits) {
        const plane old = counter[bit];
        counter[bit] = old ^ carry;
        carry &= old;
        any |= old;
    }
    *arrivals = NONE;
    *positive = any;
}

KERNEL size_t count_lanes(const plane *lanes) {
    size_t count = 0;
    EACH(word, PLANE_WORDS)
        count += (size_t)__builtin_popcountll((*lanes)[word]);
    return count;
}

/* Puts the channels that are set in `planes`, between two ports, in `listed`. */
KERNEL size_t list_channels(const struct block *block, const plane *planes, size_t first_port,
                            size_t end_port) {
    const uint32_t step = (uint32_t)block->channels;
    const size_t words =
        ceil_div(block->self->model.simulation->range.count - block->number * LANES, 64);
    uint32_t *out = block->sliced->listed;
    for (uint32_t channel = (uint32_t)first_port << block->shift;
         channel < end_port << block->shift; channel++)
        if (any_lane(&planes[channel]))
            _Pragma("GCC unroll 8") for (size_t word = 0; word < PLANE_WORDS && word < words;
                                         word++) out =
                list_lanes(((const uint64_t *)&planes[channel])[word],
                           block->base + channel + 64 * (uint32_t)word * step, step, out);
    return (size_t)(out - block->sliced->listed);
}
