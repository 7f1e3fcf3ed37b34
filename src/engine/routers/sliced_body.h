/* The bit-sliced kernel: the stages of a cycle, for all lanes of a block at once.
 * Each instruction set includes it, after defining KERNEL, LANES, PACKED, `plane`, filled_words()
 * and list_lanes(). */
#include "engine/routers/sliced_switch.h"

KERNEL void show_credits(const struct block *block, const plane *planes, int change) {
    struct output *outputs = block->self->outputs;
    const uint32_t *listed = block->sliced->listed;
    const size_t count = list_channels(
        block, planes, 0, ceil_div(block->ports - block->self->terminal_ports, PACKED));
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
    EACH(pack, block->packs) {
        plane arrived = NONE;
        EACH(vc, block->vcs) {
            const size_t channel = (pack << block->shift) + vc;
            arrived |= flits[channel];
            take_arrivals(part(block, FLITS) + channel * bits, bits, &flits[channel],
                          &block->filled[channel]);
            take_arrivals(part(block, CREDITS) + channel * bits, bits, &credits[channel],
                          &block->funded[channel]);
        }
        count_occupancy(block, &arrived, true);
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
    EACH(pack, block->packs)
        EACH(vc, block->vcs) {
            const size_t channel = (pack << block->shift) + vc;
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
    const struct channel_winners *restrict won = &self->scratch->winners;
    struct target_bytes *restrict at = &self->scratch->targets;
    const takt_divider by_channels = self->by_channels;
    const uint32_t channels = self->router_channels;
    const uint32_t ports = (uint32_t)block->ports;
    EACH_LANE(i, count) {
        const uint32_t router = divide(won->inputs[i], by_channels);
        const uint32_t input = won->inputs[i] - router * channels;
        const uint32_t output = won->outputs[i] - router * channels;
        const uint32_t vc = output % (1U << block->shift);
        const uint32_t port = input >> block->shift;
        const uint32_t row = (port / PACKED << block->shift) + input % (1U << block->shift);
        const uint32_t byte = (port % PACKED * LANES + router % LANES) / 8;
        at->ports[i] = (row * ports + (output >> block->shift)) * (uint32_t)sizeof(plane) + byte;
        at->vcs[i] = (row * (uint32_t)block->vcs + vc) * (uint32_t)sizeof(plane) + byte;
        at->bits[i] = 1U << router % 8;
    }
    unsigned char *target_ports = (unsigned char *)part(block, TARGET_PORT);
    unsigned char *target_vcs = (unsigned char *)part(block, TARGET_VC);
    EACH_HEAD(i, count) {
        const unsigned char bit = (unsigned char)at->bits[i];
        target_ports[at->ports[i] ^ BYTE_ORDER_FLIP] |= bit;
        target_vcs[at->vcs[i] ^ BYTE_ORDER_FLIP] |= bit;
    }
    for (size_t i = 0; !sliced->same_length && i < count; i++) {
        const uint32_t behind = self->heads[won->handles[i]].flits - 1;
        if (UNLIKELY(behind != sliced->usual_behind)) {
            const struct lane lane =
                lane_of(self, won->inputs[i] / channels, won->inputs[i] % channels);
            put(lane, BEHIND, lane.channel * sliced->length_bits, behind ^ sliced->usual_behind);
            sliced->length_bits_used =
                MAX(sliced->length_bits_used, bits_for(behind + UINT64_C(1)));
        }
    }
}

/* Where heads were many in the last block, these go a few words of routers at a time, so that they
 * stay in the first cache through all passes. */
KERNEL void match_heads(const struct block *block) {
    struct sliced *sliced = block->self->sliced;
    size_t words = PLANE_WORDS;
    while (PACKED == 1 && words > 2 && sliced->recent_heads * words > CACHED_HEADS * PLANE_WORDS)
        words /= 2;
    sliced->recent_heads = 0;
    for (size_t first = 0; first < PLANE_WORDS; first += words) {
        const uint64_t wanted = ALL_FIRST_WORDS * ((1U << words) - 1) << first;
        const size_t count = list_in_words(block, block->marked, 0, block->packs, wanted);
        if (count == 0)
            continue;
        const size_t winners = routers_match_channels(
            block->self, (struct chunk){sliced->listed, count, .base = block->base});
        routers_forward_winners(block->self, winners);
        aim_winners(block, winners);
        sliced->recent_heads += count;
    }
}

KERNEL void allocate_channels(const struct block *block) {
    const struct sliced *sliced = block->sliced;
    mark_heads(block);
    match_heads(block);
    const uint32_t delay = block->self->run.design.vc_delay;
    plane *begun = stage_due(block, GRANTED, delay, delay);
    plane *granted = stage_due(block, GRANTED, delay, 0);
    plane reassigned = NONE;
    EACH(pack, block->packs)
        EACH(vc, block->vcs) {
            const size_t channel = (pack << block->shift) + vc;
            plane won = NONE;
            EACH(target, block->vcs)
                won |= part(block, TARGET_VC)[channel * block->vcs + target];
            won &= part(block, UNASSIGNED)[channel];
            part(block, UNASSIGNED)[channel] ^= won;
            for (uint32_t bits = sliced->usual_behind; bits; bits &= bits - 1)
                part(block, BEHIND)[channel * sliced->length_bits + (size_t)__builtin_ctz(bits)] ^=
                    won;
            begun[channel] = won;
            part(block, CROSSING)[channel] |= granted[channel];
            granted[channel] = NONE;
            reassigned |= won;
        }
    *part(block, REASSIGNED) = IN_ANY_PORT(reassigned);
}

KERNEL void cross_bundles(const struct block *block, uint64_t *const *slots) {
    const struct sliced *sliced = block->sliced;
    const struct bundle *end =
        sliced->bundles.items + sliced->first_bundles[block->number + 1].local;
    const uint64_t *words = (const uint64_t *)block->sent;
    for (const struct bundle *at =
             sliced->bundles.items + sliced->first_bundles[block->number].local;
         at < end; at++) {
        const struct bundle bundle = *at;
        uint64_t *to = slots[bundle.delay] + bundle.to;
        EACH(vc, block->vcs)
            to[vc * PLANE_WORDS] |= cross_bundle(bundle, words[bundle.from + vc * PLANE_WORDS]);
    }
}

/* Lists those of the `planes`, from a pack on, whose port is set in a part. */
KERNEL size_t list_where(const struct block *block, const plane *planes, size_t first_pack,
                         enum part which) {
    for (size_t pack = first_pack; pack < block->packs; pack++)
        EACH(vc, block->vcs)
            block->marked[(pack << block->shift) + vc] =
                planes[(pack << block->shift) + vc] & part(block, which)[pack];
    return list_channels(block, block->marked, first_pack, block->packs);
}

/* Flits that meet a dead link, or go to a terminal with several ports. */
KERNEL void send_unbundled(const struct block *block) {
    const uint32_t *listed = block->sliced->listed;
    plane any = NONE;
    EACH(pack, block->packs)
        EACH(vc, block->vcs)
            any |= block->sent[(pack << block->shift) + vc] & part(block, NO_BUNDLE_OUT)[pack];
    if (!any_lane(&any))
        return;
    EACH(channel, block->channels)
        block->sent[channel] &= ~block->tails[channel];
    EACH(tail, 2) {
        const size_t count = list_where(block, tail ? block->tails : block->sent, 0, NO_BUNDLE_OUT);
        EACH(i, count)
            routers_send_slow_path(block->self, listed[i], NO_PACKET, tail);
    }
}

/* A head takes its packet along, so it leaves its bundle. */
KERNEL void leave_rank(const struct block *block) {
    routers_send_heads(block->self, block->sliced->listed,
                       list_where(block, block->heads, 0, LEAVES_RANK));
    EACH(pack, block->packs)
        EACH(vc, block->vcs)
            block->sent[(pack << block->shift) + vc] ^= block->marked[(pack << block->shift) + vc];
    routers_send_bundles(block->self, block->number, (const uint64_t *)block->sent);
}

/* What has to be done for single packets and flits. */
KERNEL void follow_flits(const struct block *block) {
    struct router_model *self = block->self;
    const uint32_t *listed = block->sliced->listed;
    if (block->sliced->shows_credits && !self->single_flits)
        show_credits(block, block->sent, 1);
    if (self->model.simulation->recorder)
        routers_record_departures(self, listed,
                                  list_channels(block, block->heads, 0, block->packs));
    if (block->sliced->far_bundles.count > 0)
        leave_rank(block);
    const size_t tails = list_channels(block, block->tails, 0, block->packs);
    struct output *outputs = self->outputs;
    EACH_HEAD(i, tails)
        outputs[listed[i]].status %= HELD;
    for (size_t i = 0; block->sliced->shows_credits && self->single_flits && i < tails; i++)
        outputs[listed[i]].credits_out++;
    routers_eject_tails(self, listed,
                        list_where(block, block->tails, first_terminal_pack(block), EJECTS));
    send_unbundled(block);
    routers_return_credits(
        self, listed, list_where(block, block->freed, first_terminal_pack(block), NO_BUNDLE_IN));
}

KERNEL void move_blocks(struct router_model *self, size_t ports, size_t vcs, size_t buffer_bits) {
    const struct sliced *sliced = self->sliced;
    const uint32_t cycle = self->model.simulation->cycle;
    /* Not read from `sliced`, so that constant arguments make these constant too. */
    const size_t packs = ceil_div(ports, PACKED);
    const size_t channels = packs << bits_for(vcs);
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
                          packs,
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
    /* Back and forth, so that a cycle begins with the blocks that are still in the cache. */
    for (uint32_t i = 0; i < sliced->blocks; i++) {
        block.number = cycle % 2 ? sliced->blocks - 1 - i : i;
        block.base = block.number * LANES * self->router_channels;
        block.planes = (plane *)part_of(sliced, block.number, 0, 0);
        receive(&block, flits + block.number * channels, credits + block.number * channels);
        allocate_channels(&block);
        if (!allocate_switches(&block))
            continue;
        cross_bundles(&block, slots);
        follow_flits(&block);
    }
}

/* With a constant number of virtual channels, their planes stay in registers. Packed ports have so
 * few planes that their loops' overhead counts, so the five of a 2D mesh are a constant too. */
KERNEL void move_sliced(struct router_model *self) {
    const size_t vcs = self->run.design.vcs;
    const size_t bits = self->sliced->buffer_bits;
    const size_t ports = self->router_ports;
    if (PACKED > 1 && ports == 5 && vcs == 2)
        move_blocks(self, 5, 2, bits);
    else if (vcs == 2 && bits == 4)
        move_blocks(self, ports, 2, 4);
    else if (vcs == 2)
        move_blocks(self, ports, 2, bits);
    else if (vcs == 3)
        move_blocks(self, ports, 3, bits);
    else
        move_blocks(self, ports, MIN(vcs, MOST_SLICED_VCS), bits);
}
