/* The listed kernel's switch traversal: each winner's flit leaves its buffer and enters a link. */
#include "engine/routers/allocator.h"

/* The slots of the delay lines, with room for all winners. */
struct slots {
    word_list *bodies, *heads, *credits, *routed, *again;
};

static inline uint32_t *end_of(const word_list *list) {
    return list->items + list->count;
}

/* A head that leaves its buffer empty was alone in the queue, which spares a look at its packet. */
static inline bool may_have_followers(const struct router_model *self, struct input input) {
    return (input.flits > 0) | (self->model.simulation->cycle <= self->early_until);
}

/* Replaces the inputs in the pairs by their first heads. */
ALWAYS_INLINE void take_heads(struct router_model *self, uint32_t *pairs, size_t count) {
    struct input *inputs = self->inputs;
    uint32_t **queued = self->scratch->crossings.queued;
    size_t several = 0;
    SCALAR_LOOP(i, count) {
        uint32_t *flit = queued[several] = &pairs[2 * i + 1];
        struct input *input = &inputs[*flit];
        const uint32_t more = may_have_followers(self, *input);
        *flit = either(more, *flit, input->last);
        input->last &= -more;
        several += more;
    }
    for (size_t i = 0; i < several; i++)
        __builtin_prefetch(&self->heads[self->heads[inputs[*queued[i]].last].next]);
    for (size_t i = 0; i < several; i++)
        *queued[i] = queue_pop(&inputs[*queued[i]].last, self->heads);
}

/* Takes a credit for each flit, and frees the outputs of the tails. */
ALWAYS_INLINE void pass_outputs(struct router_model *self, size_t count, const uint32_t *ahead,
                                bool single_flits) {
    struct scratch *scratch = self->scratch;
    struct output *outputs = self->outputs;
    struct worm *worms = self->worms;
    for (size_t i = 0; i < count; i++) {
        const size_t number = scratch->switch_requests[i].output;
        struct output *output = &outputs[number];
        const uint32_t status = output->status;
        const uint32_t tail = single_flits || --worms[number].left == 0;
        output->credits_out++;
        output->status = (uint16_t)((status & ~(uint32_t)HEAD_IS_NEXT) - tail * HELD);
        if (!single_flits) {
            scratch->crossings.is_tail[i] = (uint16_t)tail;
            scratch->crossings.is_head[i] = status / HEAD_IS_NEXT % 2;
        }
        if (ahead) {
            __builtin_prefetch(&self->ports[ahead[i] >> self->shift]);
            if (self->upstreams)
                __builtin_prefetch(&self->upstreams[ahead[i] >> self->shift]);
        }
    }
}

/* An input that has sent a tail is done with its output, and an empty one has to wait. */
ALWAYS_INLINE void leave_inputs(struct router_model *self, size_t count, struct slots due,
                                const uint32_t *ahead, bool single_flits) {
    const struct scratch *scratch = self->scratch;
    struct input *inputs = self->inputs;
    struct occupancy *occupancy = self->occupancy;
    const takt_divider by_channels = self->by_channels;
    uint32_t *routed = end_of(due.routed);
    uint32_t *again = end_of(due.again);
    for (size_t i = 0; i < count; i++) {
        const uint32_t channel = *routed = scratch->switch_requests[i].input;
        const size_t tail = single_flits ? 1 : scratch->crossings.is_tail[i];
        const size_t filled = --inputs[channel].flits > 0;
        inputs[channel].route = (int16_t)(inputs[channel].route - (int32_t)tail);
        routed += filled & tail;
        if (!single_flits)
            *again = channel;
        again += filled & ~tail;
        occupancy[divide(channel, by_channels)].flits--;
        if (ahead)
            __builtin_prefetch(&occupancy[divide(ahead[i], by_channels)]);
    }
    due.routed->count = (size_t)(routed - due.routed->items);
    due.again->count = (size_t)(again - due.again->items);
}

/* Moves the round-robin pointers, finds the flits' links, and returns their credits. */
ALWAYS_INLINE void pass_ports(struct router_model *self, size_t count, word_list *credits,
                              const uint32_t *ahead) {
    struct scratch *scratch = self->scratch;
    struct port *ports = self->ports;
    const uint32_t *upstreams = self->upstreams;
    const unsigned shift = self->shift;
    const uint32_t vc_mask = (1U << shift) - 1;
    const uint32_t mask = channel_mask(self);
    const uint32_t one_flit = is_measured(&self->run, self->model.simulation->cycle) ? mask + 1 : 0;
    const uint32_t channels = self->channels;
    const bool voids = self->has_voids;
    uint32_t *credit = end_of(credits);
    credits->count += count;
    for (size_t i = 0; i < count; i++) {
        const struct switch_request won = scratch->switch_requests[i];
        const size_t from = won.input >> shift;
        ports[from].accept_pointer = (uint16_t)((won.output | vc_mask) - (won.input & ~vc_mask) +
                                                1 + ((won.input + 1) & vc_mask));
        credit[i] = (upstreams ? upstreams[from] : ports[from].link) + (won.input & vc_mask);
        if (ahead) {
            const uint32_t later = output_of(self->inputs[ahead[i]], ahead[i]);
            __builtin_prefetch(&ports[later >> shift]);
            if (!self->single_flits)
                __builtin_prefetch(&self->worms[later]);
        }
    }
    for (size_t i = 0; i < count; i++) {
        const struct switch_request won = scratch->switch_requests[i];
        struct port *to = &ports[won.output >> shift];
        uint32_t link = to->link | (won.output & vc_mask);
        if (UNLIKELY(voids) && self->worms[won.output].flit == VOID)
            link = ABSENT;
        scratch->crossings.links[i] = link;
        set_grant_pointer(self, to,
                          (to->grant_pointer & ~mask) + (one_flit & -(uint32_t)(link < channels)) +
                              (((won.input | vc_mask) + 1 - (won.output & ~vc_mask)) & mask));
    }
}

/* Sends the real flits on live links to local routers, and returns how many others there are. */
ALWAYS_INLINE size_t enter_links(struct router_model *self, size_t count, struct slots due,
                                 bool single_flits) {
    struct simulation *simulation = self->model.simulation;
    struct scratch *scratch = self->scratch;
    const uint32_t channels = self->channels;
    uint32_t *body = end_of(due.bodies);
    uint32_t *end = end_of(due.heads);
    size_t slow = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t link = end[0] = scratch->crossings.links[i];
        const size_t plain = link < channels;
        const size_t head = single_flits ? 1 : scratch->crossings.is_head[i];
        end[1] = scratch->switch_requests[i].input; /* for its head, below */
        end += 2 * (plain & head);
        if (!single_flits)
            *body = link;
        body += plain & ~head;
        scratch->crossings.slow[slow] = (uint32_t)i;
        slow += 1 - plain;
    }
    take_heads(self, end_of(due.heads), (size_t)(end - end_of(due.heads)) / 2);
    observe_hop_count(simulation, (size_t)(end - end_of(due.heads)) / 2);
    self->sums[SUM_FLIT_HOPS] += count - slow;
    due.bodies->count = (size_t)(body - due.bodies->items);
    due.heads->count = (size_t)(end - due.heads->items);
    return slow;
}

ALWAYS_INLINE size_t cross_switches(struct router_model *self, size_t count, struct slots due,
                                    const uint32_t *ahead, bool single_flits) {
    pass_outputs(self, count, ahead, single_flits);
    leave_inputs(self, count, due, ahead, single_flits);
    pass_ports(self, count, due.credits, ahead);
    for (size_t i = 0; self->model.simulation->recorder && i < count; i++) {
        const struct switch_request won = self->scratch->switch_requests[i];
        if (single_flits || self->scratch->crossings.is_head[i])
            routers_record_hop(self, won.output, self->heads[self->inputs[won.input].last].next);
    }
    return enter_links(self, count, due, single_flits);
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

static inline void send_slowly(struct router_model *self, uint32_t index) {
    const struct switch_request won = self->scratch->switch_requests[index];
    struct input *input = &self->inputs[won.input];
    uint32_t head = NO_PACKET;
    if (self->single_flits || self->scratch->crossings.is_head[index]) {
        head = input->last;
        if (may_have_followers(self, *input))
            head = queue_pop(&input->last, self->heads);
        else
            input->last = NO_PACKET;
    }
    routers_send_slow_path(self, won.output, head, !is_held(self, won.output));
}

IN_PASSES void routers_traverse(struct router_model *self, size_t count, const uint32_t *ahead) {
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
    const size_t slow = self->single_flits
                            ? (ahead ? cross_switches(self, count, due, ahead, true)
                                     : cross_switches(self, count, due, NULL, true))
                            : (ahead ? cross_switches(self, count, due, ahead, false)
                                     : cross_switches(self, count, due, NULL, false));
    if (self->far_ports.count > 0)
        send_far_credits(self, due.credits, firsts[2]);
    if (self->mixed_delays) {
        sort_by_delay(self, LINE_BODIES, due.bodies, firsts[0]);
        sort_by_delay(self, LINE_HEADS, due.heads, firsts[1]);
        sort_by_delay(self, LINE_CREDITS, due.credits, firsts[2]);
    }
    const struct switch_request *won = self->scratch->switch_requests;
    for (size_t i = 0; self->has_slow_links && i < count; i++)
        occupy_link(self, won[i].output >> self->shift);
    for (size_t i = 0; i < slow; i++)
        send_slowly(self, self->scratch->crossings.slow[i]);
    for (size_t i = 0; self->parked_heads.count > 0 && i < count; i++)
        if (!is_held(self, won[i].output))
            wake_router(self, LINE_ROUTED, won[i].output, cycle + 1);
    self->maxima[LAST_MOVE] = cycle;
    self->moves += count;
}
