/* The routers' state on its way into planes and back, at the end of a cycle. */
#include "engine/routers/planes.h"

static inline uint32_t get(struct lane at, enum part part, size_t index, uint32_t bits) {
    const uint64_t *word = part_of(at.sliced, at.block, part, index) + at.lane / 64;
    uint32_t value = 0;
    for (uint32_t bit = 0; bit < bits; bit++)
        value |= (uint32_t)(word[(size_t)bit * at.sliced->words] >> at.lane % 64 & 1) << bit;
    return value;
}

/* How many of `count` planes, `step` apart, have the lane clear: those before a pointer. */
static inline uint32_t count_clear(struct lane at, enum part part, size_t index, size_t step,
                                   uint32_t count) {
    const uint64_t *word = part_of(at.sliced, at.block, part, index) + at.lane / 64;
    uint32_t clear = count;
    for (uint32_t i = 0; i < count; i++)
        clear -= (uint32_t)(word[i * step * at.sliced->words] >> at.lane % 64 & 1);
    return clear;
}

static struct lane lane_of_channel(const struct router_model *self, uint32_t channel) {
    return lane_of(self, router_of(self, channel), channel % self->router_channels);
}

static struct lane lane_of_port(const struct router_model *self, uint32_t router, uint32_t port) {
    return lane_of(self, router, port << self->shift);
}

/* Sets only the pointers' first planes. */
static void take_port(struct router_model *self, uint32_t router, uint32_t port) {
    const struct lane at = lane_of_port(self, router, port);
    const uint32_t ports = self->router_ports;
    const struct port *own = &self->ports[router * ports + port];
    const uint32_t input =
        (((port << self->shift) + own->grant_pointer) & channel_mask(self)) >> self->shift;
    const uint32_t output =
        (((port << self->shift) + own->accept_pointer) & channel_mask(self)) >> self->shift;
    const uint32_t vc = own->accept_pointer % (1U << self->shift);
    const struct lane granted = lane_of_port(self, router, input < ports ? input : 0);
    put(granted, GRANT_POINTER, granted.pack * ports + port, input < ports);
    put(at, ACCEPT_POINTER, at.pack * ports + output, output < ports);
    put(at, VC_POINTER, at.channel + vc, vc < self->run.design.vcs);
}

/* Sets each lane of a pointer from its first plane on. */
static void complete_pointer(const struct sliced *sliced, uint64_t *planes, size_t count) {
    for (size_t word = sliced->words; word < count * sliced->words; word++)
        planes[word] |= planes[word - sliced->words];
}

/* The same for an output port's, whose candidates lie side by side in packs. */
static void complete_grant_pointer(const struct router_model *self, uint32_t block,
                                   uint32_t output) {
    const struct sliced *sliced = self->sliced;
    const uint64_t *before = NULL;
    for (uint32_t input = 0; input < self->router_ports; input++) {
        const struct lane at = lane_of_port(self, 0, input);
        uint64_t *words =
            part_of(sliced, block, GRANT_POINTER, at.pack * self->router_ports + output) +
            at.lane / 64;
        for (size_t word = 0; before && word < sliced->lanes / 64; word++)
            words[word] |= before[word];
        before = words;
    }
}

static void invert(const struct sliced *sliced, uint64_t *plane) {
    for (size_t word = 0; word < sliced->words; word++)
        plane[word] = ~plane[word];
}

/* Completes the pointers and the credits, and lets every waiting head ask. */
static void complete_block(struct router_model *self, uint32_t block) {
    const struct sliced *sliced = self->sliced;
    const size_t ports = self->router_ports;
    for (uint32_t port = 0; port < ports; port++)
        complete_grant_pointer(self, block, port);
    for (size_t pack = 0; pack < sliced->packs; pack++) {
        complete_pointer(sliced, part_of(sliced, block, ACCEPT_POINTER, pack * ports), ports);
        complete_pointer(sliced, part_of(sliced, block, VC_POINTER, pack << self->shift),
                         self->run.design.vcs);
    }
    for (uint32_t i = 0; i < sliced->channels * sliced->buffer_bits; i++)
        if (self->run.design.buffer >> i % sliced->buffer_bits & 1)
            invert(sliced, part_of(sliced, block, CREDITS, i));
    invert(sliced, part_of(sliced, block, REASSIGNED, 0));
}

/* Credits are written as their difference from a full set, which is mostly zero. */
static void take_channel(struct router_model *self, uint32_t router, uint32_t within) {
    struct sliced *sliced = self->sliced;
    const struct lane at = lane_of(self, router, within);
    const uint32_t channel = router * self->router_channels + within;
    const uint32_t buffer = self->run.design.buffer;
    const struct input input = self->inputs[channel];
    put(at, CREDITS, at.channel * sliced->buffer_bits,
        buffer ^ (buffer - self->outputs[channel].credits_out));
    if (!input.flits && !has_output(input))
        return;
    put(at, FLITS, at.channel * sliced->buffer_bits, input.flits);
    put(at, CLAIMED, at.channel, 1);
    if (!has_output(input))
        return;
    const uint32_t output = output_of(input, channel);
    const uint32_t left = self->single_flits ? 1 : self->worms[output].left;
    const uint32_t target = output_of(input, within);
    put(at, CROSSING, at.channel, 1);
    const struct lane out = lane_of(self, router, target);
    put(out, IN_WORM, out.channel, !holds_output_for_head(self, channel));
    put(at, BEHIND, at.channel * sliced->length_bits, left - 1);
    put(at, TARGET_VC, at.channel * self->run.design.vcs + target % (1U << self->shift), 1);
    put(at, TARGET_PORT, at.channel * self->router_ports + (target >> self->shift), 1);
    sliced->length_bits_used = MAX(sliced->length_bits_used, bits_for(left));
}

static void take_stage(struct router_model *self, enum line line, enum part part, uint32_t delay) {
    const uint32_t now = self->model.simulation->cycle;
    for (uint32_t cycle = now + 1; cycle < now + self->lines[line].length; cycle++) {
        word_list *slot = delay_slot(&self->lines[line], cycle);
        const bool is_crossing = part == GRANTED && cycle == now + 1;
        for (size_t i = 0; !is_crossing && i < slot->count; i++) {
            const struct lane at = lane_of_channel(self, slot->items[i]);
            put(at, part, cycle % (delay + 1) * self->sliced->channels + at.channel, 1);
            put(at, CROSSING, at.channel, part == GRANTED);
        }
        slot->count = 0;
    }
}

/* What is on the delay lines stays there. Only, packets must join their queues before those that
 * are sent from now on. */
void sliced_take_state(struct router_model *self) {
    const uint32_t now = self->model.simulation->cycle;
    wake_all_routers(self);
    for (uint32_t router = 0; router < self->model.simulation->range.count; router++) {
        for (uint32_t port = 0; port < self->router_ports; port++)
            take_port(self, router, port);
        for (uint32_t within = 0; within < self->router_channels; within++)
            take_channel(self, router, within);
        put(lane_of(self, router, 0), OCCUPANCY, 0, self->occupancy[router].flits);
        put(lane_of(self, router, 0), PEAK, 0, self->occupancy[router].peak);
    }
    for (uint32_t block = 0; block < self->sliced->blocks; block++)
        complete_block(self, block);
    take_stage(self, LINE_ROUTED, ROUTED, self->run.design.route_delay);
    take_stage(self, LINE_GRANTED, GRANTED, self->run.design.vc_delay);
    for (uint32_t cycle = now + 1; cycle < now + self->lines[LINE_HEADS].length; cycle++) {
        word_list *pairs = delay_slot(&self->lines[LINE_HEADS], cycle);
        for (size_t i = 0; i < pairs->count; i += 2) {
            queue_append(&self->inputs[pairs->items[i]].last, self->heads, pairs->items[i + 1]);
            enqueue(self, LINE_BODIES, cycle, pairs->items[i]);
        }
        pairs->count = 0;
    }
    for (uint32_t channel = 0; channel < self->channels; channel++)
        if (holds_output_for_head(self, channel))
            routers_forward_packet(self, channel);
}

void sliced_refund_credit(const struct router_model *self, uint32_t output) {
    const struct lane at = lane_of_channel(self, output);
    const uint32_t bits = self->sliced->buffer_bits;
    const uint32_t first = at.channel * bits;
    const uint32_t credits = get(at, CREDITS, first, bits);
    put(at, CREDITS, first, credits ^ (credits + 1));
}

void routers_settle_counts(struct router_model *self) {
    const struct sliced *sliced = self->sliced;
    for (uint32_t block = 0; sliced && block < sliced->blocks; block++) {
        uint32_t *carried = self->carried + (size_t)block * sliced->lanes * self->router_ports;
        uint64_t *words = part_of(sliced, block, CARRIED, 0);
        for (uint32_t i = 0; i < sliced->packs * CARRIED_BITS * sliced->words; i++) {
            const uint32_t row = i / sliced->words;
            const uint32_t word =
                (row / CARRIED_BITS << self->shift) * sliced->words + i % sliced->words;
            const uint32_t first = sliced->word_channels[word] >> self->shift;
            for (; words[i]; words[i] &= words[i] - 1)
                carried[first + (uint32_t)__builtin_ctzll(words[i]) * self->router_ports] +=
                    1U << row % CARRIED_BITS;
        }
    }
    for (uint32_t router = 0; sliced && router < self->model.simulation->range.count; router++)
        self->occupancy[router].peak =
            get(lane_of(self, router, 0), PEAK, 0, sliced->occupancy_bits);
}

static uint32_t grant_pointer_of(const struct router_model *self, uint32_t router,
                                 uint32_t output) {
    const unsigned pack_bits = self->sliced->kernel->pack_bits;
    const uint32_t ports = self->router_ports;
    uint32_t before = 0;
    for (uint32_t place = 0; place < MIN(1U << pack_bits, ports); place++)
        before += count_clear(lane_of_port(self, router, place), GRANT_POINTER, output, ports,
                              ((ports - 1 - place) >> pack_bits) + 1);
    return before;
}

static void return_port(struct router_model *self, uint32_t router, uint32_t port) {
    const struct lane at = lane_of_port(self, router, port);
    const uint32_t ports = self->router_ports;
    struct port *own = &self->ports[router * ports + port];
    const uint32_t vc = count_clear(at, VC_POINTER, at.channel, 1, self->run.design.vcs);
    const uint32_t granted = (grant_pointer_of(self, router, port) - port) << self->shift;
    own->grant_pointer ^= (uint16_t)((own->grant_pointer ^ granted) & channel_mask(self));
    own->accept_pointer =
        (uint16_t)((count_clear(at, ACCEPT_POINTER, at.pack * ports, 1, ports) - port)
                       << self->shift |
                   vc % (1U << self->shift));
}

/* True if the channel was in the stage. */
static bool return_stage(struct router_model *self, enum line line, enum part part, uint32_t delay,
                         uint32_t channel) {
    const uint32_t now = self->model.simulation->cycle;
    const struct lane at = lane_of_channel(self, channel);
    for (uint32_t cycle = now + 1; cycle <= now + 1 + delay; cycle++)
        if (get(at, part, cycle % (delay + 1) * self->sliced->channels + at.channel, 1)) {
            enqueue(self, line, cycle, channel);
            return true;
        }
    return false;
}

static void return_channel(struct router_model *self, uint32_t router, uint32_t within) {
    const takt_router_design *design = &self->run.design;
    const struct sliced *sliced = self->sliced;
    const struct lane at = lane_of(self, router, within);
    const uint32_t channel = router * self->router_channels + within;
    const uint32_t bits = sliced->buffer_bits;
    struct input *input = &self->inputs[channel];
    input->flits = (uint16_t)get(at, FLITS, at.channel * bits, bits);
    input->route &= ~1;
    self->outputs[channel].credits_out =
        (uint16_t)(design->buffer - get(at, CREDITS, at.channel * bits, bits));
    if (!get(at, CLAIMED, at.channel, 1)) {
        if (input->flits > 0)
            enqueue(self, LINE_ROUTED, self->model.simulation->cycle + 1 + design->route_delay,
                    channel);
    } else if (get(at, UNASSIGNED, at.channel, 1)) {
        enqueue(self, LINE_ROUTED, self->model.simulation->cycle + 1, channel);
    } else if (!return_stage(self, LINE_ROUTED, ROUTED, design->route_delay, channel)) {
        const uint32_t output = output_of(*input, channel);
        input->route |= 1;
        const struct lane out = lane_of_channel(self, output);
        if (get(out, IN_WORM, out.channel, 1))
            self->outputs[output].status &= (uint16_t)~HEAD_IS_NEXT;
        else
            routers_recall_packet(self, channel, output);
        self->worms[output].left =
            get(at, BEHIND, at.channel * sliced->length_bits, sliced->length_bits_used) + 1;
        if (!return_stage(self, LINE_GRANTED, GRANTED, design->vc_delay, channel) &&
            input->flits > 0)
            enqueue(self, LINE_GRANTED, self->model.simulation->cycle + 1, channel);
    }
}

static void return_line(struct router_model *self, enum line line, struct plane_line planes) {
    const uint32_t now = self->model.simulation->cycle;
    const uint32_t channels = self->router_channels;
    const struct sliced *sliced = self->sliced;
    const uint32_t row = sliced->channels * sliced->words;
    for (uint32_t cycle = now + 1; cycle < now + planes.length; cycle++) {
        const uint64_t *words = plane_slot(self, planes, cycle);
        for (uint32_t i = 0; i < slot_words(self); i++)
            for (uint64_t lanes = words[i]; lanes; lanes &= lanes - 1) {
                const uint32_t router = i / row * sliced->lanes + (uint32_t)__builtin_ctzll(lanes);
                enqueue(self, line, cycle, router * channels + sliced->word_channels[i % row]);
            }
    }
}

/* Heads on links return as plain flits, since their packets are in the queues already. */
void sliced_return_state(struct router_model *self) {
    routers_settle_counts(self);
    for (uint32_t router = 0; router < self->model.simulation->range.count; router++) {
        for (uint32_t port = 0; port < self->router_ports; port++)
            return_port(self, router, port);
        for (uint32_t within = 0; within < self->router_channels; within++)
            return_channel(self, router, within);
        self->occupancy[router].flits =
            get(lane_of(self, router, 0), OCCUPANCY, 0, self->sliced->occupancy_bits);
    }
    self->early_until = self->model.simulation->cycle + self->longest_flit_delay;
    return_line(self, LINE_BODIES, self->sliced->flits);
    return_line(self, LINE_CREDITS, self->sliced->credits);
}
