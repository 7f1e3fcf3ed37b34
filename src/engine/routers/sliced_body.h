/* The bit-sliced kernel: the stages of cycle.c and switch.c, for all lanes of a block at once.
 * Each instruction set includes it, after defining KERNEL, LANES, `plane`, any_lane() and
 * list_lanes(). */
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

KERNEL void show_credits(const struct block *block, const plane *planes, int change) {
    struct output *outputs = block->self->outputs;
    const uint32_t *listed = block->sliced->listed;
    const size_t count =
        list_channels(block, planes, 0, block->ports - block->self->terminal_ports);
    EACH(i, count)
        outputs[listed[i]].credits_out += (uint16_t)change;
}

KERNEL void raise_peaks(const struct block *block) {
    const plane *occupancy = part(block, OCCUPANCY);
    plane *peak = part(block, PEAK);
    const size_t bits = block->sliced->occupancy_bits;
    plane higher = NONE;
    EACH(bit, bits)
        higher = CHOOSE(occupancy[bit] ^ peak[bit], occupancy[bit], higher);
    EACH(bit, bits)
        peak[bit] = CHOOSE(higher, occupancy[bit], peak[bit]);
}

KERNEL void receive(const struct block *block, plane *flits, plane *credits) {
    const size_t bits = block->buffer_bits;
    if (block->sliced->shows_credits)
        show_credits(block, credits, -1);
    EACH(port, block->ports) {
        plane arrived = NONE;
        EACH(vc, block->vcs) {
            const size_t channel = (port << block->shift) + vc;
            arrived |= flits[channel];
            take_arrivals(part(block, FLITS) + channel * bits, bits, &flits[channel],
                          &block->filled[channel]);
            take_arrivals(part(block, CREDITS) + channel * bits, bits, &credits[channel],
                          &block->funded[channel]);
        }
        count_up(part(block, OCCUPANCY), block->sliced->occupancy_bits, &arrived);
    }
    raise_peaks(block);
}

/* The planes, by channel, of a stage that ends `ahead` cycles from now. */
KERNEL plane *stage_due(const struct block *block, enum part stage, uint32_t delay,
                        uint32_t ahead) {
    return part(block, stage) +
           (block->self->model.simulation->cycle + ahead) % (delay + 1) * block->channels;
}

/* Marks the heads that ask for an output. One that has failed can only succeed after a change. */
KERNEL void mark_heads(const struct block *block) {
    const uint32_t delay = block->self->run.design.route_delay;
    plane *begun = stage_due(block, ROUTED, delay, delay);
    plane *routed = stage_due(block, ROUTED, delay, 0);
    plane *claimed = part(block, CLAIMED);
    plane *unassigned = part(block, UNASSIGNED);
    const plane retries = block->self->run.routing->adaptive ? ~NONE : *part(block, REASSIGNED);
    EACH(port, block->ports)
        EACH(vc, block->vcs) {
            const size_t channel = (port << block->shift) + vc;
            begun[channel] |= block->filled[channel] & ~claimed[channel];
            claimed[channel] |= block->filled[channel];
            block->marked[channel] = routed[channel] | (unassigned[channel] & retries);
            unassigned[channel] |= routed[channel];
            routed[channel] = NONE;
        }
}

/* Bytes, unlike words, are seldom written twice in a row, which would hold up the second write. */
KERNEL void aim_winners(const struct block *block, size_t count) {
    const struct router_model *self = block->self;
    struct sliced *sliced = self->sliced;
    struct contest *restrict won = winners_of(self);
    const takt_divider by_channels = self->by_channels;
    const uint32_t channels = (uint32_t)block->channels;
    const uint32_t ports = (uint32_t)block->ports;
    EACH_LANE(i, count) {
        const uint32_t router = divide(won->inputs[i], by_channels);
        const uint32_t input = won->inputs[i] - router * channels;
        const uint32_t output = won->outputs[i] - router * channels;
        const uint32_t vc = output % (1U << block->shift);
        won->aims[i] =
            (input * ports + (output >> block->shift)) * (LANES / 8) + router % LANES / 8;
        won->turns[i] = (input * (uint32_t)block->vcs + vc) * (LANES / 8) + router % LANES / 8;
        won->ranks[i] = 1U << router % 8;
    }
    unsigned char *target_ports = (unsigned char *)part(block, TARGET_PORT);
    unsigned char *target_vcs = (unsigned char *)part(block, TARGET_VC);
    EACH_HEAD(i, count) {
        const unsigned char bit = (unsigned char)won->ranks[i];
        target_ports[won->aims[i] ^ BYTE_ORDER_FLIP] |= bit;
        target_vcs[won->turns[i] ^ BYTE_ORDER_FLIP] |= bit;
    }
    for (size_t i = 0; !sliced->same_length && i < count; i++) {
        const uint32_t behind = self->heads[won->handles[i]].flits - 1;
        if (UNLIKELY(behind != sliced->usual_behind)) {
            flip_lanes(sliced,
                       part(block, BEHIND) + won->inputs[i] % channels * sliced->length_bits,
                       won->inputs[i] / channels % LANES, behind ^ sliced->usual_behind);
            sliced->length_bits_used =
                MAX(sliced->length_bits_used, bits_for(behind + UINT64_C(1)));
        }
    }
}

KERNEL void allocate_channels(const struct block *block) {
    const struct sliced *sliced = block->sliced;
    mark_heads(block);
    const size_t count = list_channels(block, block->marked, 0, block->ports);
    uint32_t *restrict bases = block->self->scratch->first.bases;
    const uint32_t base = block->base;
    EACH_LANE(i, count)
        bases[i] = base;
    if (count > 0)
        aim_winners(block, routers_match_channels(
                               block->self, (struct chunk){sliced->listed, count, count - 1}));
    const uint32_t delay = block->self->run.design.vc_delay;
    plane *begun = stage_due(block, GRANTED, delay, delay);
    plane *granted = stage_due(block, GRANTED, delay, 0);
    plane reassigned = NONE;
    EACH(port, block->ports)
        EACH(vc, block->vcs) {
            const size_t channel = (port << block->shift) + vc;
            plane won = NONE;
            EACH(target, block->vcs)
                won |= part(block, TARGET_VC)[channel * block->vcs + target];
            won &= part(block, UNASSIGNED)[channel];
            part(block, UNASSIGNED)[channel] ^= won;
            part(block, HEAD_NEXT)[channel] |= won;
            for (uint32_t bits = sliced->usual_behind; bits; bits &= bits - 1)
                part(block, BEHIND)[channel * sliced->length_bits + (size_t)__builtin_ctz(bits)] ^=
                    won;
            begun[channel] = won;
            part(block, CROSSING)[channel] |= granted[channel];
            granted[channel] = NONE;
            reassigned |= won;
        }
    *part(block, REASSIGNED) = reassigned;
}

/* Fills the input port's row of the matrix, and marks its channels that ask. False if none can. */
KERNEL bool request_outputs(const struct block *block, size_t port) {
    const size_t first = port << block->shift;
    const size_t vcs = block->vcs;
    plane ready[MOST_SLICED_VCS][MOST_SLICED_VCS];
    plane asks[MOST_SLICED_VCS];
    plane any = NONE;
    EACH(vc, vcs) {
        const plane lanes = part(block, CROSSING)[first + vc] & block->filled[first + vc];
        EACH(target, vcs)
            ready[vc][target] = lanes & part(block, TARGET_VC)[(first + vc) * vcs + target];
        asks[vc] = block->freed[first + vc] = block->heads[first + vc] = NONE;
        any |= lanes;
    }
    if (!any_lane(&any))
        return false;
    const plane *targets = part(block, TARGET_PORT) + first * block->ports;
    const plane *pointers = part(block, GRANT_POINTER) + port * block->ports;
    EACH(output, block->ports) {
        plane request = NONE;
        EACH(vc, vcs) {
            plane lanes = NONE;
            EACH(target, vcs)
                lanes |= ready[vc][target] & block->funded[(output << block->shift) + target];
            lanes &= targets[vc * block->ports + output];
            asks[vc] |= lanes;
            request |= lanes;
        }
        block->matrix[port * block->ports + output] = request;
        block->urged[output] |= request & pointers[output];
    }
    EACH(vc, vcs)
        block->marked[first + vc] = asks[vc];
    return true;
}

/* Leaves each lane's first candidate from the pointer on, or else its first, and moves the pointer
 * past it. */
KERNEL void pick_in_turn(plane *candidates, plane *pointer, size_t count) {
    plane any = NONE;
    plane urged = NONE;
    EACH(i, count) {
        any |= candidates[i];
        urged |= candidates[i] & pointer[i];
    }
    plane picked = NONE;
    EACH(i, count) {
        const plane eligible = candidates[i] & (pointer[i] | ~urged);
        candidates[i] = eligible & ~picked;
        pointer[i] = CHOOSE(any, picked, pointer[i]);
        picked |= eligible;
    }
}

/* Reduces the input port's row to the output that it accepts, and finds the channel that sends.
 * Ports take their turns in rising order, so an output grants the first that is eligible. */
KERNEL void match_input(const struct block *block, size_t port) {
    const size_t first = port << block->shift;
    plane *row = block->matrix + port * block->ports;
    const plane *pointers = part(block, GRANT_POINTER) + port * block->ports;
    EACH(output, block->ports) {
        const plane eligible = row[output] & (pointers[output] | ~block->urged[output]);
        row[output] = eligible & ~block->asked[output];
        block->asked[output] |= eligible;
    }
    pick_in_turn(row, part(block, ACCEPT_POINTER) + port * block->ports, block->ports);
    EACH(vc, block->vcs) {
        const plane *targets = part(block, TARGET_PORT) + (first + vc) * block->ports;
        plane matched = NONE;
        EACH(output, block->ports)
            matched |= row[output] & targets[output];
        block->freed[first + vc] = matched & block->marked[first + vc];
    }
    pick_in_turn(block->freed + first, part(block, VC_POINTER) + first, block->vcs);
}

/* Takes the winners' flits from their buffers, and marks the virtual channels that they go to. */
KERNEL void leave_input(const struct block *block, size_t port) {
    const struct sliced *sliced = block->sliced;
    const size_t first = port << block->shift;
    plane moved = NONE;
    plane tails = NONE;
    plane onto[MOST_SLICED_VCS];
    EACH(vc, block->vcs)
        onto[vc] = NONE;
    EACH(vc, block->vcs) {
        const size_t channel = first + vc;
        const plane leaves = block->freed[channel];
        plane *behind = part(block, BEHIND) + channel * sliced->length_bits;
        plane body = NONE;
        EACH(bit, sliced->length_bits_used)
            body |= behind[bit] & leaves;
        count_down(behind, sliced->length_bits_used, &body);
        count_down(part(block, FLITS) + channel * block->buffer_bits, block->buffer_bits, &leaves);
        const plane tail = leaves & ~body;
        moved |= leaves;
        tails |= tail;
        block->heads[channel] = leaves & part(block, HEAD_NEXT)[channel];
        part(block, HEAD_NEXT)[channel] &= ~leaves;
        part(block, CLAIMED)[channel] &= ~tail;
        part(block, CROSSING)[channel] &= ~tail;
        plane *target_vcs = part(block, TARGET_VC) + channel * block->vcs;
        plane *target_ports = part(block, TARGET_PORT) + channel * block->ports;
        EACH(target, block->vcs) {
            onto[target] |= leaves & target_vcs[target];
            target_vcs[target] &= ~tail;
        }
        const size_t stale = any_lane(&tail) ? block->ports : 0;
        EACH(output, stale)
            target_ports[output] &= ~tail;
    }
    EACH(vc, block->vcs)
        block->marked[first + vc] = onto[vc];
    count_down(part(block, OCCUPANCY), sliced->occupancy_bits, &moved);
    *part(block, REASSIGNED) |= tails;
    block->port_tails[port] = tails;
}

/* Sends what the `active` input ports have matched with this output. */
KERNEL void enter_link(const struct block *block, size_t port, uint64_t active) {
    struct router_model *self = block->self;
    const size_t first = port << block->shift;
    plane moved = NONE;
    plane tails = NONE;
    plane sent[MOST_SLICED_VCS];
    EACH(vc, block->vcs)
        sent[vc] = NONE;
    active = any_lane(&block->asked[port]) ? active : 0;
    for (uint64_t inputs = active; inputs; inputs &= inputs - 1) {
        const size_t input = (size_t)__builtin_ctzll(inputs);
        const plane matched = block->matrix[input * block->ports + port];
        EACH(vc, block->vcs)
            sent[vc] |= matched & block->marked[(input << block->shift) + vc];
        tails |= matched & block->port_tails[input];
        moved |= matched;
    }
    const plane bundled = moved & ~part(block, NO_BUNDLE_OUT)[port];
    prefetch_next_block(block, port);
    const bool ejects = port >= block->ports - self->terminal_ports;
    EACH(vc, block->vcs) {
        block->sent[first + vc] = sent[vc];
        block->tails[first + vc] = sent[vc] & tails;
    }
    if (!active)
        return;
    const size_t bits = block->buffer_bits;
    EACH(vc, block->vcs)
        count_down(part(block, CREDITS) + (first + vc) * bits, bits, &sent[vc]);
    plane *pointer = part(block, GRANT_POINTER) + port;
    plane passed = NONE;
    EACH(input, block->ports) {
        pointer[input * block->ports] = CHOOSE(moved, passed, pointer[input * block->ports]);
        if (active >> input & 1)
            passed |= block->matrix[input * block->ports + port];
    }
    const size_t flits = count_lanes(&bundled);
    self->moves += flits;
    self->sums[SUM_FLIT_HOPS] += ejects ? 0 : flits;
    if (any_lane(&moved))
        self->maxima[LAST_MOVE] = self->model.simulation->cycle;
    if (is_measured(&self->run, self->model.simulation->cycle))
        count_up(part(block, CARRIED) + port * CARRIED_BITS, CARRIED_BITS, &bundled);
}

/* One round of iSLIP. False if nothing can move. */
KERNEL bool allocate_switches(const struct block *block) {
    uint64_t active = 0;
    EACH(port, block->ports)
        block->urged[port] = block->asked[port] = NONE;
    EACH(port, block->ports)
        active |= (uint64_t)request_outputs(block, port) << port;
    for (uint64_t ports = active; ports; ports &= ports - 1) {
        match_input(block, (size_t)__builtin_ctzll(ports));
        leave_input(block, (size_t)__builtin_ctzll(ports));
    }
    EACH(port, active ? block->ports : 0)
        enter_link(block, port, active);
    return active != 0;
}

KERNEL void cross_bundles(const struct block *block, uint64_t *const *slots) {
    const struct sliced *sliced = block->sliced;
    const struct bundle *end = sliced->bundles.items + sliced->first_bundles[block->number + 1];
    const uint64_t *words = (const uint64_t *)block->sent;
    for (const struct bundle *at = sliced->bundles.items + sliced->first_bundles[block->number];
         at < end; at++) {
        const struct bundle bundle = *at;
        uint64_t *to = slots[bundle.delay] + bundle.to;
        EACH(vc, block->vcs) {
            const uint64_t lanes = words[bundle.from + vc * PLANE_WORDS] & bundle.lanes;
            to[vc * PLANE_WORDS] |= lanes << bundle.rotation | lanes >> (-bundle.rotation & 63);
        }
    }
}

/* Lists those of the `planes`, from a port on, whose port is or is not in a bundle. */
KERNEL size_t list_by_bundle(const struct block *block, const plane *planes, size_t first_port,
                             enum part which, bool bundled) {
    for (size_t port = first_port; port < block->ports; port++)
        EACH(vc, block->vcs)
            block->marked[(port << block->shift) + vc] =
                planes[(port << block->shift) + vc] &
                (part(block, which)[port] ^ -(uint64_t)bundled);
    return list_channels(block, block->marked, first_port, block->ports);
}

/* Flits that leave the rank, or go to a terminal with several ports. */
KERNEL void send_unbundled(const struct block *block) {
    const uint32_t *listed = block->sliced->listed;
    EACH(channel, block->channels)
        block->sent[channel] &= ~block->tails[channel];
    EACH(tail, 2) {
        const size_t count =
            list_by_bundle(block, tail ? block->tails : block->sent, 0, NO_BUNDLE_OUT, false);
        EACH(i, count)
            routers_send_slow_path(block->self, listed[i], NO_PACKET, tail);
    }
}

/* What has to be done for single packets and flits. */
KERNEL void follow_flits(const struct block *block) {
    struct router_model *self = block->self;
    const uint32_t *listed = block->sliced->listed;
    const size_t link_ports = block->ports - self->terminal_ports;
    if (block->sliced->shows_credits && !self->single_flits)
        show_credits(block, block->sent, 1);
    routers_forward_heads(self, listed, list_channels(block, block->heads, 0, block->ports));
    const size_t tails =
        self->single_flits ? 0 : list_channels(block, block->tails, 0, block->ports);
    struct output *outputs = self->outputs;
    EACH(i, tails)
        outputs[listed[i]].status %= HELD;
    routers_eject_tails(self, listed,
                        list_by_bundle(block, block->tails, link_ports, NO_BUNDLE_OUT, true));
    if (block->sliced->sends_singly)
        send_unbundled(block);
    routers_return_credits(self, listed,
                           list_by_bundle(block, block->freed, 0, NO_BUNDLE_IN, false));
}

KERNEL void move_blocks(struct router_model *self, size_t vcs, size_t buffer_bits) {
    const struct sliced *sliced = self->sliced;
    const uint32_t cycle = self->model.simulation->cycle;
    const size_t channels = self->router_channels;
    const size_t ports = self->router_ports;
    plane *const by_channel = (plane *)sliced->scratch;
    plane *const by_port = by_channel + 7 * channels;
    struct block block = {self,
                          sliced,
                          NULL,

                          0,
                          0,
                          vcs,
                          bits_for(vcs),
                          ports,
                          channels,
                          buffer_bits,
                          by_channel,
                          by_channel + channels,
                          by_channel + 2 * channels,
                          by_channel + 3 * channels,
                          by_channel + 4 * channels,
                          by_channel + 5 * channels,
                          by_channel + 6 * channels,
                          by_port,
                          by_port + ports,
                          by_port + 2 * ports,
                          by_port + 3 * ports};
    uint64_t *slots[DELAYS];
    EACH(link_class, self->model.simulation->network->link_classes) {
        const size_t there = FLIT_DELAYS + link_class;
        const size_t back = CREDIT_DELAYS + link_class;
        slots[there] = plane_slot(self, sliced->flits, cycle + sliced->delays[there]);
        slots[back] = plane_slot(self, sliced->credits, cycle + sliced->delays[back]);
    }
    slots[EJECTION_DELAY] =
        plane_slot(self, sliced->credits, cycle + sliced->delays[EJECTION_DELAY]);
    plane *flits = (plane *)plane_slot(self, sliced->flits, cycle);
    plane *credits = (plane *)plane_slot(self, sliced->credits, cycle);
    for (; block.number < sliced->blocks;
         block.number++, block.base += LANES * self->router_channels) {
        block.planes = (plane *)part_of(sliced, block.number, 0, 0);
        receive(&block, flits + block.number * channels, credits + block.number * channels);
        allocate_channels(&block);
        if (!allocate_switches(&block))
            continue;
        cross_bundles(&block, slots);
        follow_flits(&block);
    }
}

/* With a constant number of virtual channels, their planes stay in registers. */
KERNEL void move_sliced(struct router_model *self) {
    const size_t vcs = self->run.design.vcs;
    const size_t bits = self->sliced->buffer_bits;
    if (vcs == 2 && bits == 4)
        move_blocks(self, 2, 4);
    else if (vcs == 2)
        move_blocks(self, 2, bits);
    else if (vcs == 3)
        move_blocks(self, 3, bits);
    else
        move_blocks(self, MIN(vcs, MOST_SLICED_VCS), bits);
}
