/* The listed kernel's switch traversal: each winner's flit leaves its buffer and enters a link. */
#include "engine/routers/allocator.h"

struct winners {
    const uint32_t *inputs, *outputs;
    size_t count;
};

ALWAYS_INLINE void prepare(const struct router_model *self, struct traversal *restrict at,
                           struct winners won) {
    const unsigned shift = self->shift;
    const uint32_t vc_mask = (1U << shift) - 1;
    const uint32_t mask = channel_mask(self);
    const takt_divider by_channels = self->by_channels;
    EACH_LANE(i, won.count) {
        const uint32_t input = won.inputs[i];
        const uint32_t output = won.outputs[i];
        at->input_ports[i] = input >> shift;
        at->output_ports[i] = output >> shift;
        at->routers[i] = divide(input, by_channels);
        at->accept_pointers[i] =
            (output | vc_mask) + 1 - (input & ~vc_mask) + ((input + 1) & vc_mask);
        at->grant_pointers[i] = ((input | vc_mask) + 1 - (output & ~vc_mask)) & mask;
        at->tails[i] = 1;
    }
    struct worm *worms = self->worms;
    if (!self->single_flits)
        EACH_HEAD(i, won.count)
            at->tails[i] = --worms[won.outputs[i]].left == 0;
}

/* An input that has sent a tail is done with its output, and an empty one has to wait. */
ALWAYS_INLINE void leave_inputs(struct router_model *self, struct traversal *restrict at,
                                struct winners won, word_list *routed) {
    struct input *inputs = self->inputs;
    struct port *ports = self->ports;
    struct occupancy *occupancy = self->occupancy;
    const uint32_t *upstreams = self->upstreams;
    size_t stopping = 0;
    EACH_HEAD(i, won.count) {
        struct input *input = &inputs[won.inputs[i]];
        const uint32_t buffered = at->buffered[i] = --input->flits;
        input->route = (int16_t)(input->route - (int32_t)at->tails[i]);
        at->indices[stopping] = (uint32_t)i;
        stopping += at->tails[i] | (buffered == 0);
    }
    EACH_HEAD(i, won.count) {
        ports[at->input_ports[i]].accept_pointer = (uint16_t)at->accept_pointers[i];
        at->upstreams[i] =
            upstreams ? upstreams[at->input_ports[i]] : ports[at->input_ports[i]].link;
        occupancy[at->routers[i]].flits--;
    }
    const struct active_set moving = self->moving;
    uint32_t *front = routed->items + routed->count;
    EACH_LISTED(i, at->indices, stopping, won.count) {
        active_remove_if(&moving, *front = won.inputs[i], true);
        front += at->buffered[i] > 0;
    }
    routed->count = (size_t)(front - routed->items);
}

ALWAYS_INLINE void return_credits(struct router_model *self, struct traversal *restrict at,
                                  struct winners won, word_list *credits) {
    const uint32_t vc_mask = (1U << self->shift) - 1;
    uint32_t *restrict credit = credits->items + credits->count;
    EACH_LANE(i, won.count)
        credit[i] = at->upstreams[i] += won.inputs[i] & vc_mask;
    if (self->far_ports.count == 0) {
        credits->count += won.count;
        return;
    }
    for (size_t i = 0; i < won.count; i++)
        if (UNLIKELY(at->upstreams[i] & FAR))
            routers_send_credit(self, at->upstreams[i]);
        else
            credits->items[credits->count++] = at->upstreams[i];
}

/* Takes a credit for each flit, frees the outputs of the tails, and finds the heads' packets. */
ALWAYS_INLINE void pass_outputs(struct router_model *self, struct traversal *restrict at,
                                struct winners won) {
    struct output *outputs = self->outputs;
    struct input *inputs = self->inputs;
    struct head *heads = self->heads;
    size_t count = 0;
    EACH_HEAD(i, won.count) {
        struct output *output = &outputs[won.outputs[i]];
        const uint32_t status = output->status;
        output->credits_out++;
        output->status = (uint16_t)((status & ~(uint32_t)HEAD_IS_NEXT) - at->tails[i] * HELD);
        at->flits[i] = BODY;
        at->indices[count] = (uint32_t)i;
        count += status / HEAD_IS_NEXT % 2;
    }
    EACH_LISTED(i, at->indices, count, won.count)
        at->flits[i] = queue_pop(&inputs[won.inputs[i]].last, heads);
    const size_t recorded = self->model.simulation->recorder ? count : 0;
    EACH_LISTED(i, at->indices, recorded, won.count) {
        routers_record_hop(self, won.outputs[i], at->flits[i]);
    }
}

/* Sends the plain flits. Returns how many others it has listed in `indices`. */
ALWAYS_INLINE size_t enter_links(struct router_model *self, struct traversal *restrict at,
                                 struct winners won, word_list *bodies, word_list *heads) {
    struct port *ports = self->ports;
    const uint32_t vc_mask = (1U << self->shift) - 1;
    const uint32_t mask = channel_mask(self);
    const uint32_t channels = self->channels;
    const uint32_t one_flit = is_measured(&self->run, self->model.simulation->cycle) ? mask + 1 : 0;
    EACH_HEAD(i, won.count)
        at->links[i] = ports[at->output_ports[i]].link;
    if (self->holders && !self->single_flits)
        EACH_HEAD(i, won.count)
            at->links[i] |= -(uint32_t)(self->worms[won.outputs[i]].flit == VOID);
    EACH_LANE(i, won.count) {
        at->plain[i] = at->links[i] < channels;
        at->links[i] += won.outputs[i] & vc_mask;
        at->grant_pointers[i] += one_flit & -at->plain[i];
        at->bodies[i] = at->plain[i] & (at->flits[i] == BODY);
    }
    EACH_HEAD(i, won.count) {
        struct port *to = &ports[at->output_ports[i]];
        set_grant_pointer(self, to, (to->grant_pointer & ~mask) + at->grant_pointers[i]);
    }
    uint32_t *body = bodies->items + bodies->count;
    uint32_t *pair = heads->items + heads->count;
    size_t plain = 0;
    EACH_HEAD(i, won.count) {
        *body = pair[0] = at->links[i];
        pair[1] = at->flits[i];
        at->indices[i - plain] = (uint32_t)i;
        plain += at->plain[i];
        body += at->bodies[i];
        pair += 2 * (size_t)(at->plain[i] - at->bodies[i]);
    }
    observe_hop_count(self->model.simulation, ((size_t)(pair - heads->items) - heads->count) / 2);
    self->sums[SUM_FLIT_HOPS] += plain;
    bodies->count = (size_t)(body - bodies->items);
    heads->count = (size_t)(pair - heads->items);
    return won.count - plain;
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

/* The slots of the delay lines, with room for all winners. */
struct slots {
    word_list *bodies, *heads, *credits, *routed;
};

ALWAYS_INLINE void traverse(struct router_model *self, struct traversal *restrict at,
                            struct winners won, struct slots due) {
    const size_t firsts[] = {due.bodies->count, due.heads->count, due.credits->count};
    prepare(self, at, won);
    leave_inputs(self, at, won, due.routed);
    return_credits(self, at, won, due.credits);
    pass_outputs(self, at, won);
    const size_t slow = enter_links(self, at, won, due.bodies, due.heads);
    if (self->mixed_delays) {
        sort_by_delay(self, LINE_BODIES, due.bodies, firsts[0]);
        sort_by_delay(self, LINE_HEADS, due.heads, firsts[1]);
        sort_by_delay(self, LINE_CREDITS, due.credits, firsts[2]);
    }
    for (size_t i = 0; self->has_slow_links && i < won.count; i++)
        occupy_link(self, at->output_ports[i]);
    EACH_LISTED(i, at->indices, slow, won.count)
        routers_send_slow_path(self, won.outputs[i], at->flits[i], at->tails[i]);
    for (size_t i = 0; self->waiting.sleepers > 0 && i < won.count; i++)
        if (at->tails[i])
            wake_router(self, &self->waiting, won.outputs[i]);
}

IN_PASSES static void traverse_many(struct router_model *self, struct winners won,
                                    struct slots due) {
    traverse(self, &self->scratch->traversal, won, due);
}

void routers_traverse(struct router_model *self, size_t count) {
    if (count == 0)
        return;
    takt_error *error = self->model.simulation->error;
    const uint32_t cycle = self->model.simulation->cycle;
    const struct slots due = {
        delay_slot(&self->lines[LINE_BODIES], cycle + self->flit_delay),
        delay_slot(&self->lines[LINE_HEADS], cycle + self->flit_delay),
        delay_slot(&self->lines[LINE_CREDITS], cycle + self->credit_return),
        delay_slot(&self->lines[LINE_ROUTED], cycle + 1 + self->run.design.route_delay)};
    /* The slow path takes at most one flit's and one credit's room for each. */
    if (!list_reserve(due.bodies, count, error) || !list_reserve(due.heads, 2 * count, error) ||
        !list_reserve(due.credits, 2 * count + SPARE_LANES, error) ||
        !list_reserve(due.routed, count, error))
        return;
    const struct contest *won = winners_of(self);
    for (size_t done = 0; count < LEAST_FOR_PASSES && done < count; done++) {
        struct traversal lone;
        traverse(self, &lone, (struct winners){won->inputs + done, won->outputs + done, 1}, due);
    }
    for (size_t done = 0; count >= LEAST_FOR_PASSES && done < count; done += BATCH)
        traverse_many(
            self,
            (struct winners){won->inputs + done, won->outputs + done, MIN(BATCH, count - done)},
            due);
    self->maxima[LAST_MOVE] = cycle;
    self->moves += count;
}
