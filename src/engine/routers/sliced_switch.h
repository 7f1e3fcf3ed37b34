/* For sliced_body.h: switch allocation and traversal, as in switch.c and traversal.c. */
#include "engine/routers/sliced_block.h"

/* Fills the input pack's row of the matrix, and marks its channels that ask. False if none can. */
KERNEL bool request_outputs(const struct block *block, size_t pack) {
    const size_t first = pack << block->shift;
    const size_t vcs = block->vcs;
    plane ready[MOST_SLICED_VCS][MOST_SLICED_VCS];
    plane asks[MOST_SLICED_VCS];
    plane any = NONE;
    EACH(vc, vcs) {
        const plane lanes = part(block, CROSSING)[first + vc] & block->filled[first + vc];
        EACH(target, vcs)
            ready[vc][target] = lanes & part(block, TARGET_VC)[(first + vc) * vcs + target];
        asks[vc] = block->freed[first + vc] = NONE;
        any |= lanes;
    }
    if (!any_lane(&any))
        return false;
    const plane *targets = part(block, TARGET_PORT) + first * block->ports;
    const plane *pointers = part(block, GRANT_POINTER) + pack * block->ports;
    EACH(output, block->ports) {
        plane request = NONE;
        EACH(vc, vcs) {
            plane lanes = NONE;
            EACH(target, vcs)
                lanes |= ready[vc][target] &
                         FROM_PORT(block->funded[(output / PACKED << block->shift) + target],
                                   output % PACKED);
            lanes &= targets[vc * block->ports + output];
            asks[vc] |= lanes;
            request |= lanes;
        }
        block->matrix[pack * block->ports + output] = request;
        block->urged[output] |= IN_ANY_PORT(request & pointers[output]);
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

/* Reduces each input port's row to the output that it accepts, and finds the channel that sends.
 * Ports take their turns in rising order, so an output grants the first that is eligible. */
KERNEL void match_input(const struct block *block, size_t pack) {
    const size_t first = pack << block->shift;
    plane *row = block->matrix + pack * block->ports;
    const plane *pointers = part(block, GRANT_POINTER) + pack * block->ports;
    EACH(output, block->ports) {
        const plane eligible = row[output] & (pointers[output] | ~block->urged[output]);
        row[output] = eligible & ~(block->asked[output] | IN_EARLIER_PORTS(eligible));
        block->asked[output] |= IN_ANY_PORT(eligible);
    }
    pick_in_turn(row, part(block, ACCEPT_POINTER) + pack * block->ports, block->ports);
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
KERNEL void leave_input(const struct block *block, size_t pack) {
    const struct sliced *sliced = block->sliced;
    const size_t first = pack << block->shift;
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
    count_occupancy(block, &moved, false);
    *part(block, REASSIGNED) |= IN_ANY_PORT(tails);
    block->port_tails[pack] = tails;
}

/* What leaves the output ports of a pack. */
struct departures {
    plane sent[MOST_SLICED_VCS], tails;
};

/* Adds what the `active` packs have matched with this output, and moves its pointer. */
KERNEL void leave_output(const struct block *block, size_t port, uint64_t active,
                         struct departures *pack) {
    plane moved = NONE;
    plane tails = NONE;
    plane sent[MOST_SLICED_VCS];
    EACH(vc, block->vcs)
        sent[vc] = NONE;
    for (uint64_t inputs = active; inputs; inputs &= inputs - 1) {
        const size_t input = (size_t)__builtin_ctzll(inputs);
        const plane matched = block->matrix[input * block->ports + port];
        EACH(vc, block->vcs)
            sent[vc] |= matched & block->marked[(input << block->shift) + vc];
        tails |= matched & block->port_tails[input];
    }
    EACH(vc, block->vcs) {
        sent[vc] = IN_ANY_PORT(sent[vc]);
        moved |= sent[vc];
        pack->sent[vc] |= ONLY_PORT(sent[vc], port % PACKED);
    }
    pack->tails |= ONLY_PORT(IN_ANY_PORT(tails), port % PACKED);
    plane *pointer = part(block, GRANT_POINTER) + port;
    plane passed = NONE;
    EACH(input, block->packs) {
        const plane matched =
            active >> input & 1 ? block->matrix[input * block->ports + port] : NONE;
        pointer[input * block->ports] =
            CHOOSE(moved, passed | IN_EARLIER_PORTS(matched), pointer[input * block->ports]);
        passed |= IN_ANY_PORT(matched);
    }
}

KERNEL void enter_links(const struct block *block, size_t pack, uint64_t active) {
    struct router_model *self = block->self;
    const size_t first = pack << block->shift;
    struct departures all;
    all.tails = NONE;
    EACH(vc, block->vcs)
        all.sent[vc] = NONE;
    EACH(place, MIN(PACKED, block->ports - pack * PACKED))
        if (PACKED > 1 || any_lane(&block->asked[pack]))
            leave_output(block, pack * PACKED + place, active, &all);
    prefetch_next_block(block, pack);
    plane moved = NONE;
    plane heads = NONE;
    EACH(vc, block->vcs) {
        plane *in_worm = part(block, IN_WORM) + first + vc;
        moved |= block->sent[first + vc] = all.sent[vc];
        heads |= block->heads[first + vc] = all.sent[vc] & ~*in_worm;
        block->tails[first + vc] = all.sent[vc] & all.tails;
        *in_worm = CHOOSE(all.sent[vc], ~all.tails, *in_worm);
    }
    if (!any_lane(&moved))
        return;
    const size_t bits = block->buffer_bits;
    EACH(vc, block->vcs)
        count_down(part(block, CREDITS) + (first + vc) * bits, bits, &all.sent[vc]);
    const plane bundled = moved & ~part(block, NO_BUNDLE_OUT)[pack];
    const plane hopping = bundled & ~part(block, EJECTS)[pack];
    const size_t flit_hops = count_lanes(&hopping);
    heads &= hopping;
    self->moves += pack >= first_terminal_pack(block) ? count_lanes(&bundled) : flit_hops;
    self->sums[SUM_FLIT_HOPS] += flit_hops;
    observe_hop_count(self->model.simulation, self->single_flits ? flit_hops : count_lanes(&heads));
    self->maxima[LAST_MOVE] = self->model.simulation->cycle;
    if (is_measured(&self->run, self->model.simulation->cycle))
        count_up(part(block, CARRIED) + pack * CARRIED_BITS, CARRIED_BITS, &bundled);
}

/* One round of iSLIP. False if nothing can move. */
KERNEL bool allocate_switches(const struct block *block) {
    uint64_t active = 0;
    EACH(port, block->ports)
        block->urged[port] = block->asked[port] = NONE;
    EACH(pack, block->packs)
        active |= (uint64_t)request_outputs(block, pack) << pack;
    for (uint64_t packs = active; packs; packs &= packs - 1) {
        match_input(block, (size_t)__builtin_ctzll(packs));
        leave_input(block, (size_t)__builtin_ctzll(packs));
    }
    EACH(pack, active ? block->packs : 0)
        enter_links(block, pack, active);
    return active != 0;
}
