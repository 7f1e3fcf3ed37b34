/* The listed kernel's switch traversal: each winner's flit leaves its buffer and enters a link. */
#include "engine/routers/allocator.h"

/* The slots of the delay lines, with room for all winners. */
struct slots {
    word_list *bodies, *heads, *credits, *routed, *again;
};

static inline uint32_t *end_of(const word_list *list) {
    return list->items + list->count;
}

/* Up to BATCH flits that cross their switches. */
struct crossings {
    uint32_t flits[BATCH], is_tail[BATCH];
    uint32_t routers[BATCH], input_ports[BATCH], output_ports[BATCH];
    uint32_t links[BATCH]; /* the inputs that they go to */
    uint32_t accept_pointers[BATCH], grant_pointers[BATCH];
    uint32_t heads[BATCH], indices[BATCH]; /* of some of these flits */
};

/* All that follows from the numbers of the channels alone. */
ALWAYS_INLINE void place_crossings(const struct router_model *self, struct winners won,
                                   struct crossings *restrict at) {
    const takt_divider by_channels = self->by_channels;
    const unsigned shift = self->shift;
    const uint32_t vc_mask = (1U << shift) - 1;
    const uint32_t mask = channel_mask(self);
    EACH_LANE(i, won.count) {
        const uint32_t input = won.inputs[i];
        const uint32_t output = won.outputs[i];
        at->flits[i] = BODY;
        at->routers[i] = divide(input, by_channels);
        at->input_ports[i] = input >> shift;
        at->output_ports[i] = output >> shift;
        at->accept_pointers[i] =
            (output | vc_mask) - (input & ~vc_mask) + 1 + ((input + 1) & vc_mask);
        at->grant_pointers[i] = ((input | vc_mask) + 1 - (output & ~vc_mask)) & mask;
    }
}

/* Takes a credit for each flit, and frees the outputs of the tails. Returns how many are heads. */
ALWAYS_INLINE size_t pass_outputs(struct router_model *self, struct winners won,
                                  struct crossings *at, bool single_flits) {
    struct output *outputs = self->outputs;
    struct worm *worms = self->worms;
    const bool fetches = self->channels > CACHED_CHANNELS / 8; /* what the later passes need */
    size_t heads = 0;
    SCALAR_LOOP(i, won.count) {
        const size_t number = won.outputs[i];
        struct output *output = &outputs[number];
        const uint32_t status = output->status;
        output->credits_out++;
        if (single_flits) {
            output->status = (uint16_t)(status % HEAD_IS_NEXT);
            continue;
        }
        if (fetches) {
            // NOLINTNEXTLINE: place_crossings() has set at least so many
            __builtin_prefetch(&self->ports[at->input_ports[i]]);
            __builtin_prefetch(&self->ports[at->output_ports[i]]);
            __builtin_prefetch(&self->occupancy[at->routers[i]]);
        }
        const uint32_t tail = at->is_tail[i] = --worms[number].left == 0;
        output->status = (uint16_t)((status & ~(uint32_t)HEAD_IS_NEXT) - tail * HELD);
        at->heads[heads] = (uint32_t)i;
        heads += status / HEAD_IS_NEXT % 2;
    }
    return single_flits ? won.count : heads;
}

/* An input that has sent a tail is done with its output, and an empty one has to wait. */
ALWAYS_INLINE void leave_inputs(struct router_model *self, struct winners won,
                                const struct crossings *at, struct slots due, bool single_flits) {
    struct input *inputs = self->inputs;
    struct occupancy *occupancy = self->occupancy;
    uint32_t *routed = end_of(due.routed);
    uint32_t *again = end_of(due.again);
    SCALAR_LOOP(i, won.count) {
        const uint32_t channel = *routed = won.inputs[i];
        const size_t tail = single_flits ? 1 : at->is_tail[i];
        const size_t filled = --inputs[channel].flits > 0;
        inputs[channel].route = (int16_t)(inputs[channel].route - (int32_t)tail);
        routed += filled & tail;
        if (!single_flits)
            *again = channel;
        again += filled & ~tail;
        occupancy[at->routers[i]].flits--;
    }
    due.routed->count = (size_t)(routed - due.routed->items);
    due.again->count = (size_t)(again - due.again->items);
}

/* A head that leaves its buffer empty was alone in the queue, which spares a look at its packet. */
ALWAYS_INLINE void take_heads(struct router_model *self, struct winners won, struct crossings *at,
                              size_t count, bool single_flits) {
    struct input *inputs = self->inputs;
    struct head *heads = self->heads;
    const uint32_t early = self->model.simulation->cycle <= self->early_until;
    size_t followed = 0;
    SCALAR_LOOP(k, count) {
        const uint32_t i = at->indices[followed] = single_flits ? (uint32_t)k : at->heads[k];
        struct input *input = &inputs[won.inputs[i]];
        const uint32_t more = input->flits + early > 0;
        at->flits[i] = input->last;
        input->last &= -more;
        followed += more;
    }
    for (size_t k = 0; k < followed; k++)
        __builtin_prefetch(&heads[heads[at->flits[at->indices[k]]].next]);
    for (size_t k = 0; k < followed; k++)
        at->flits[at->indices[k]] = queue_pop(&inputs[won.inputs[at->indices[k]]].last, heads);
    for (size_t k = 0; self->model.simulation->recorder && k < count; k++) {
        const size_t i = single_flits ? k : at->heads[k];
        routers_record_hop(self, won.outputs[i], at->flits[i]);
    }
}

/* Moves the input ports' round-robin pointers, and returns the flits' credits. */
ALWAYS_INLINE void pass_input_ports(struct router_model *self, struct winners won,
                                    struct crossings *at, word_list *credits) {
    struct port *ports = self->ports;
    const uint32_t vc_mask = (1U << self->shift) - 1;
    uint32_t *restrict credit = end_of(credits);
    credits->count += won.count;
    SCALAR_LOOP(i, won.count) {
        ports[at->input_ports[i]].accept_pointer = (uint16_t)at->accept_pointers[i];
        credit[i] = upstream_of(self, at->input_ports[i]) + (won.inputs[i] & vc_mask);
    }
}

/* Finds the flits' links, counts them there, and moves the output ports' pointers. */
ALWAYS_INLINE void pass_output_ports(struct router_model *self, struct winners won,
                                     struct crossings *at) {
    struct port *ports = self->ports;
    const uint32_t vc_mask = (1U << self->shift) - 1;
    const uint32_t mask = channel_mask(self);
    const uint32_t one_flit = is_measured(&self->run, self->model.simulation->cycle) ? mask + 1 : 0;
    const uint32_t channels = self->channels;
    const bool voids = self->has_voids;
    SCALAR_LOOP(i, won.count) {
        struct port *port = &ports[at->output_ports[i]];
        uint32_t link = port->link | (won.outputs[i] & vc_mask);
        if (UNLIKELY(voids) && self->worms[won.outputs[i]].flit == VOID)
            link = ABSENT;
        at->links[i] = link;
        set_grant_pointer(self, port,
                          (port->grant_pointer & ~mask) +
                              (one_flit & -(uint32_t)(link < channels)) + at->grant_pointers[i]);
    }
}

/* Sends the real flits on live links to local routers. Lists the others, and returns how many. */
ALWAYS_INLINE size_t enter_links(struct router_model *self, size_t count, struct crossings *at,
                                 struct slots due, bool single_flits) {
    const uint32_t channels = self->channels;
    uint32_t *body = end_of(due.bodies);
    uint32_t *end = end_of(due.heads);
    size_t slow = 0;
    SCALAR_LOOP(i, count) {
        const uint32_t link = end[0] = at->links[i];
        const uint32_t flit = end[1] = at->flits[i];
        const size_t plain = link < channels;
        const size_t head = single_flits || flit != BODY;
        end += 2 * (plain & head);
        if (!single_flits)
            *body = link;
        body += plain & ~head;
        at->indices[slow] = (uint32_t)i;
        slow += 1 - plain;
    }
    observe_hop_count(self->model.simulation, (size_t)(end - end_of(due.heads)) / 2);
    self->sums[SUM_FLIT_HOPS] += count - slow;
    due.bodies->count = (size_t)(body - due.bodies->items);
    due.heads->count = (size_t)(end - due.heads->items);
    return slow;
}

/* Flits and credits are listed as if all links were of class 0. This moves those from `first` on
 * to the cycles in which they are really due. */
static void sort_by_delay(struct router_model *self, enum line line, word_list *slot,
                          size_t first) {
    const uint32_t cycle = self->model.simulation->cycle;
    const size_t end = slot->count;
    slot->count = first;
    for (size_t i = first; i < end; i += line == LINE_HEADS ? 2 : 1) {
        const uint32_t channel = slot->items[i];
        if (line == LINE_CREDITS)
            enqueue(self, line, cycle + credit_return_to(self, channel), channel);
        else
            enqueue_flit(self, cycle + flit_delay_into(self, channel), channel,
                         line == LINE_HEADS ? slot->items[i + 1] : BODY);
    }
}

static void send_far_credits(struct router_model *self, word_list *credits, size_t first) {
    const size_t end = credits->count;
    credits->count = first;
    for (size_t i = first; i < end; i++)
        if (UNLIKELY(credits->items[i] & FAR))
            routers_send_credit(self, credits->items[i]);
        else
            credits->items[credits->count++] = credits->items[i];
}

static inline bool is_held(const struct router_model *self, uint32_t output) {
    return self->outputs[output].status & HELD;
}

ALWAYS_INLINE void traverse(struct router_model *self, struct winners won, bool single_flits) {
    const size_t count = won.count;
    takt_error *error = self->model.simulation->error;
    const uint32_t cycle = self->model.simulation->cycle;
    const struct slots due = {
        delay_slot(&self->lines[LINE_BODIES], cycle + self->flit_delay),
        delay_slot(&self->lines[LINE_HEADS], cycle + self->flit_delay),
        delay_slot(&self->lines[LINE_CREDITS], cycle + self->credit_return),
        delay_slot(&self->lines[LINE_ROUTED], cycle + 1 + self->run.design.route_delay),
        delay_slot(&self->lines[LINE_GRANTED], cycle + 1)};
    if (!list_reserve(due.bodies, count, error) || !list_reserve(due.heads, 2 * count, error) ||
        !list_reserve(due.credits, count, error) || !list_reserve(due.routed, count, error))
        return;
    const size_t firsts[] = {due.bodies->count, due.heads->count, due.credits->count};
    struct crossings at;
    place_crossings(self, won, &at);
    prefetch_burst(won.prefetcher, FLITS_BURST);
    const size_t heads = pass_outputs(self, won, &at, single_flits);
    prefetch_burst(won.prefetcher, FLITS_BURST);
    leave_inputs(self, won, &at, due, single_flits);
    prefetch_burst(won.prefetcher, FLITS_BURST);
    take_heads(self, won, &at, heads, single_flits);
    prefetch_burst(won.prefetcher, FLITS_BURST);
    pass_input_ports(self, won, &at, due.credits);
    prefetch_burst(won.prefetcher, FLITS_BURST);
    pass_output_ports(self, won, &at);
    prefetch_burst(won.prefetcher, FLITS_BURST);
    const size_t slow = enter_links(self, count, &at, due, single_flits);
    prefetch_burst(won.prefetcher, FLITS_BURST);
    if (self->far_ports.count > 0)
        send_far_credits(self, due.credits, firsts[2]);
    if (self->mixed_delays) {
        sort_by_delay(self, LINE_BODIES, due.bodies, firsts[0]);
        sort_by_delay(self, LINE_HEADS, due.heads, firsts[1]);
        sort_by_delay(self, LINE_CREDITS, due.credits, firsts[2]);
    }
    for (size_t i = 0; self->has_slow_links && i < count; i++)
        occupy_link(self, won.outputs[i] >> self->shift);
    for (size_t k = 0; k < slow; k++) {
        const uint32_t output = won.outputs[at.indices[k]];
        routers_send_slow_path(self, output, at.flits[at.indices[k]], !is_held(self, output));
    }
    for (size_t i = 0; self->parked_heads.count > 0 && i < count; i++)
        if (!is_held(self, won.outputs[i]))
            wake_router(self, LINE_ROUTED, won.outputs[i], cycle + 1);
}

IN_PASSES void routers_traverse(struct router_model *self, struct winners all) {
    for (size_t done = 0; done < all.count; done += BATCH) {
        const uint32_t *inputs = all.inputs + done;
        const uint32_t *outputs = all.outputs + done;
        const struct winners cached = {inputs, outputs, MIN(BATCH, all.count - done), NULL};
        const struct winners large = {inputs, outputs, cached.count, all.prefetcher};
        if (cached.count == 1)
            traverse(self, (struct winners){inputs, outputs, 1, NULL}, self->single_flits);
        else if (self->single_flits)
            all.prefetcher ? traverse(self, large, true) : traverse(self, cached, true);
        else
            all.prefetcher ? traverse(self, large, false) : traverse(self, cached, false);
    }
    self->maxima[LAST_MOVE] = self->model.simulation->cycle;
    self->moves += all.count;
}
