/* For sliced_body.h: a block of routers, its counters, and the lists of its channels. */
#include "engine/routers/allocator.h"
#include "engine/routers/sliced_packs.h"

#define CHOOSE(mask, yes, no) ((((yes) ^ (no)) & (mask)) ^ (no))
#define EACH(index, count) for (size_t index = 0; (index) < (count); (index)++)
#define PLANE_WORDS (PACKED * LANES / 64)
#define ALL_FIRST_WORDS (UINT64_MAX / ((1U << PLANE_WORDS) - 1)) /* of the planes in 64 words */
#define NONE ((plane){0})

enum { CACHED_BYTES = 1 << 20, CACHED_HEADS = 160 };
enum { BYTE_ORDER_FLIP = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 7 : 0 };

struct block {
    struct router_model *self;
    const struct sliced *sliced;
    plane *planes;
    uint32_t number, base; /* the second is its first channel */
    size_t vcs, shift, ports, packs, channels, buffer_bits;
    /* Scratch, by channel. */
    plane *filled, *funded; /* it has a flit; it has a credit */
    plane *sent, *freed;    /* a flit leaves the output; and the input */
    plane *heads, *tails;   /* that leave the output */
    plane *marked;
    /* By port, and the matrix by input and then output. */
    plane *urged, *asked, *port_tails, *matrix;
};

KERNEL bool any_lane(const plane *lanes) {
    return filled_words(lanes) != 0;
}

KERNEL plane *part(const struct block *block, enum part which) {
    return block->planes + block->sliced->offsets[which];
}

KERNEL size_t first_terminal_pack(const struct block *block) {
    return (block->ports - block->self->terminal_ports) / PACKED;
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

/* A large network's planes have left the cache since the last cycle. Each pack asks for its share
 * of the next block's. */
KERNEL void prefetch_next_block(const struct block *block, size_t pack) {
    const size_t planes = block->sliced->block_planes;
    const size_t share = block->sliced->bytes > CACHED_BYTES ? planes / block->packs : 0;
    EACH(i, share)
        __builtin_prefetch(&block->planes[planes + pack * share + i], 0, 2);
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

/* Puts the channels that are set in `planes`, between two packs, in `listed`. `wanted` has a bit
 * for each of 64 successive words. */
KERNEL size_t list_in_words(const struct block *block, const plane *planes, size_t first_pack,
                            size_t end_pack, uint64_t wanted) {
    const uint32_t step = block->self->router_channels;
    const uint32_t *firsts = block->sliced->word_channels;
    const uint64_t *words = (const uint64_t *)planes;
    uint32_t *out = block->sliced->listed;
    const size_t end = end_pack << block->shift;
    for (size_t first = first_pack << block->shift; first < end; first += 64 / PLANE_WORDS) {
        const size_t count = MIN(end - first, 64 / PLANE_WORDS) * PLANE_WORDS;
        uint64_t filled = 0;
        EACH(i, count / PLANE_WORDS)
            filled |= filled_words(&planes[first + i]) << i * PLANE_WORDS;
        filled &= wanted;
        /* Where few words are empty, it is quicker not to pass over them. */
        if (8 * (size_t)__builtin_popcountll(filled) > 7 * count) {
            for (size_t word = first * PLANE_WORDS; word < first * PLANE_WORDS + count; word++)
                out = list_lanes(words[word], block->base + firsts[word], step, out);
            continue;
        }
        for (; filled; filled &= filled - 1) {
            const size_t word = first * PLANE_WORDS + (size_t)__builtin_ctzll(filled);
            out = list_lanes(words[word], block->base + firsts[word], step, out);
        }
    }
    return (size_t)(out - block->sliced->listed);
}

KERNEL size_t list_channels(const struct block *block, const plane *planes, size_t first_pack,
                            size_t end_pack) {
    return list_in_words(block, planes, first_pack, end_pack, UINT64_MAX);
}

/* A router's count of flits changes by one for each port whose lane is set. */
KERNEL void count_occupancy(const struct block *block, const plane *lanes, bool up) {
    plane *counter = part(block, OCCUPANCY);
    plane change[PACK_COUNT_BITS];
    plane carry = NONE;
    count_ports(lanes, change);
    EACH(bit, PACK_COUNT_BITS) {
        const plane old = up ? counter[bit] : ~counter[bit];
        counter[bit] ^= change[bit] ^ carry;
        carry = CHOOSE(change[bit] ^ carry, old, carry);
    }
    (up ? count_up : count_down)(counter + PACK_COUNT_BITS,
                                 block->sliced->occupancy_bits - PACK_COUNT_BITS, &carry);
}
