/* One round of iSLIP that matches input ports to output ports, and the flits that then move. Most
 * requests have no rival and win at once. */
#include "engine/routers/allocator.h"

/* A candidate's priority falls with its distance after the round-robin pointer. It is never 0. */
static inline uint16_t priority_for(uint32_t distance_from_pointer, uint32_t mask) {
    return (uint16_t)(MAX_ROUTER_CHANNELS - (distance_from_pointer & mask));
}

static void gather_requests(struct router_model *self, struct chunk chunk) {
    const struct input *inputs = self->inputs;
    const struct output *outputs = self->outputs;
    const struct port *ports = self->ports;
    const unsigned shift = self->shift;
    const uint32_t buffer = self->run.design.buffer;
    struct request *requests = self->requests;
    for (size_t i = 0; self->channels > CACHED_CHANNELS && i < chunk.count; i++) {
        const struct input input = inputs[chunk.inputs[i]];
        const uint32_t output = output_of(input, chunk.inputs[i]);
        const uint32_t later = chunk_later(chunk, i);
        __builtin_prefetch(&inputs[later]);
        __builtin_prefetch(&ports[later >> shift]);
        __builtin_prefetch(&outputs[output]);
        __builtin_prefetch(&ports[output >> shift]);
        __builtin_prefetch(&self->heads[input.last]);
        if (!self->single_flits)
            __builtin_prefetch(&self->worms[output]);
        if (self->upstreams)
            __builtin_prefetch(&self->upstreams[later >> shift]);
    }
    for (size_t i = 0; i < chunk.count; i++) {
        const uint32_t input = chunk.inputs[i];
        const uint32_t number = output_of(inputs[input], input);
        const struct output output = outputs[number];
        requests[i] = (struct request){input, number, output.status & HEAD_IS_NEXT,
                                       output.credits_out < buffer};
    }
}

struct sifted {
    size_t unrivalled, contested;
};

/* Moves the requests that share an output port or an input port to `contested`,
 * and drops those without a priority. A port has one request if its first is also its last. */
static struct sifted sift_requests(struct router_model *self, struct chunk chunk) {
    const unsigned shift = self->shift;
    struct request *const requests = self->requests;
    struct request *kept = requests;
    struct request *contested = self->contested;
    struct port_askers *askers = self->askers;
    const uint32_t base = chunk.base;
    for (size_t i = 0, j = chunk.count - 1; i < chunk.count; i++, j--) {
        const uint32_t late = (requests[i].output - base) >> shift;
        const uint32_t early = (requests[j].output - base) >> shift;
        askers[late].last = (uint16_t)i;
        askers[early].first = (uint16_t)j;
    }
    requests[chunk.count].input = UINT32_MAX;
    uint32_t clashes_before = 0;
    for (size_t i = 0; i < chunk.count; i++) {
        const struct request request = requests[i];
        const struct port_askers own = askers[(request.output - base) >> shift];
        const uint32_t clashes = (request.input ^ requests[i + 1].input) >> shift == 0;
        if (UNLIKELY((own.first ^ own.last) | clashes | clashes_before | (request.priority == 0))) {
            *contested = request;
            contested += request.priority != 0;
        } else {
            *kept++ = request;
        }
        clashes_before = clashes;
    }
    return (struct sifted){(size_t)(kept - requests), (size_t)(contested - self->contested)};
}

/* Finds the highest priority at each output port. Among the channels of one input port that want
 * the same output, the priority also follows that input's round-robin pointer. */
static void grant_outputs(struct router_model *self, uint32_t base, size_t count) {
    const struct port *ports = self->ports;
    const unsigned shift = self->shift;
    const uint32_t vc_mask = (1U << shift) - 1;
    for (struct request *request = self->contested; count-- > 0; request++) {
        const uint32_t distance =
            (request->input & ~vc_mask) - (request->output & ~vc_mask) -
            ports[request->output >> shift].grant_pointer +
            ((request->input - ports[request->input >> shift].accept_pointer) & vc_mask);
        uint16_t *best = &self->output_priorities[(request->output - base) >> shift];
        request->priority = priority_for(distance, channel_mask(self));
        *best = MAX(*best, (uint16_t)request->priority);
    }
}

/* Finds the highest priority among the grants that each input port has got. It also resets the
 * outputs' priorities for the next chunk. */
static void accept_grants(struct router_model *self, uint32_t base, size_t count) {
    const unsigned shift = self->shift;
    const uint32_t vc_mask = (1U << shift) - 1;
    for (struct request *request = self->contested; count-- > 0; request++) {
        uint16_t *at_output = &self->output_priorities[(request->output - base) >> shift];
        uint16_t *best = &self->input_priorities[(request->input - base) >> shift];
        const uint16_t granted = (uint16_t) - (*at_output == request->priority);
        const uint32_t distance = (request->output & ~vc_mask) - (request->input & ~vc_mask) -
                                  (self->ports[request->input >> shift].accept_pointer & ~vc_mask);
        *at_output &= (uint16_t)~granted;
        request->priority = priority_for(distance, channel_mask(self)) & granted;
        *best = MAX(*best, (uint16_t)request->priority);
    }
}

/* Returns how many winners it has put in `winners`. */
static size_t arbitrate(struct router_model *self, uint32_t base, size_t count,
                        struct request *winners) {
    grant_outputs(self, base, count);
    accept_grants(self, base, count);
    size_t won = 0;
    for (const struct request *request = self->contested; count-- > 0; request++) {
        uint16_t *best = &self->input_priorities[(request->input - base) >> self->shift];
        const uint16_t accepted =
            (uint16_t) - ((*best == request->priority) & (request->priority != 0));
        *best &= (uint16_t)~accepted;
        winners[won] = *request;
        won += accepted & 1;
    }
    return won;
}

/* Takes each winner's flit from its buffer, and returns the credit. */
ALWAYS_INLINE void leave_inputs(struct router_model *self, size_t count, word_list *credits,
                                word_list *routed, bool single) {
    struct input *inputs = self->inputs;
    struct worm *worms = self->worms;
    struct port *ports = self->ports;
    struct occupancy *occupancy = self->occupancy;
    struct request *requests = self->requests;
    const struct active_set moving = self->moving;
    const takt_divider by_channels = self->by_channels;
    const unsigned shift = self->shift;
    const uint32_t vc_mask = (1U << shift) - 1;
    uint32_t *credit = credits->items + credits->count;
    uint32_t *front = routed->items + routed->count;
    uint32_t *const heads = self->contests->indices;
    size_t head_count = 0;
    uint32_t next = requests[0].input;
    for (size_t i = 0; i < count; i++) {
        const uint32_t channel = next;
        const uint32_t output = requests[i].output;
        next = requests[i + 1].input;
        struct input *input = &inputs[channel];
        const bool tail = single || --worms[output].left == 0;
        const bool empty = --input->flits == 0;
        ports[channel >> shift].accept_pointer =
            (uint16_t)((output | vc_mask) + 1 - (channel & ~vc_mask) + ((channel + 1) & vc_mask));
        input->route = (int16_t)(input->route - tail);
        requests[i].priority = tail;
        active_remove_if(&moving, channel, tail | empty);
        occupancy[divide(channel, by_channels)].flits--;
        *front = channel;
        front += tail > empty;
        if (!single) {
            heads[head_count] = (uint32_t)i;
            head_count += requests[i].flit != BODY;
        }
        const uint32_t upstream = upstream_of(self, channel >> shift) + (channel & vc_mask);
        if (UNLIKELY(upstream & FAR))
            routers_send_credit(self, upstream);
        else
            *credit++ = upstream;
    }
    credits->count = (size_t)(credit - credits->items);
    routed->count = (size_t)(front - routed->items);
    for (size_t i = 0; i < (single ? count : head_count); i++) {
        struct request *request = &requests[single ? i : heads[i]];
        request->flit = queue_pop(&inputs[request->input].last, self->heads);
    }
}

/* Sends the plain flits. Returns how many of the winners it has listed for the slow path, in the
 * contests' `indices`. */
ALWAYS_INLINE size_t enter_links(struct router_model *self, size_t count, word_list *bodies,
                                 word_list *heads, bool single) {
    struct simulation *simulation = self->model.simulation;
    struct output *outputs = self->outputs;
    const struct worm *worms = self->worms;
    struct port *ports = self->ports;
    const struct request *requests = self->requests;
    const unsigned shift = self->shift;
    const uint32_t vc_mask = (1U << shift) - 1;
    const uint32_t mask = channel_mask(self);
    const uint32_t channels = self->channels;
    const bool may_be_void = !single && self->holders;
    const uint32_t one_flit = is_measured(&self->run, simulation->cycle) ? mask + 1 : 0;
    uint32_t *body = bodies->items + bodies->count;
    uint32_t *pair = heads->items + heads->count;
    uint32_t *const slow_ones = self->contests->indices;
    size_t left_over = 0;
    uint32_t next = requests[0].output;
    for (size_t i = 0; i < count; i++) {
        const uint32_t number = next;
        const uint32_t flit = requests[i].flit;
        next = requests[i + 1].output;
        struct output *output = &outputs[number];
        struct port *to = &ports[number >> shift];
        const uint32_t link = to->link;
        const size_t plain = (link < channels) & !(may_be_void && worms[number].flit == VOID);
        set_grant_pointer(self, to,
                          (to->grant_pointer & ~mask) + (one_flit & -(uint32_t)plain) +
                              (((requests[i].input | vc_mask) + 1 - (number & ~vc_mask)) & mask));
        output->credits_out++;
        output->status &= (uint16_t) ~(HEAD_IS_NEXT | (single ? 1 : requests[i].priority) * HELD);
        slow_ones[left_over] = (uint32_t)i;
        left_over += 1 - plain;
        const size_t plain_head = plain & (single || flit != BODY);
        *body = pair[0] = link + (number & vc_mask);
        pair[1] = flit;
        body += plain - plain_head;
        pair += 2 * plain_head;
    }
    observe_hop_count(simulation, ((size_t)(pair - heads->items) - heads->count) / 2);
    self->sums[SUM_FLIT_HOPS] += count - left_over;
    bodies->count = (size_t)(body - bodies->items);
    heads->count = (size_t)(pair - heads->items);
    return left_over;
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

/* If all packets are `single` flits, each is a head and a tail. */
ALWAYS_INLINE void traverse(struct router_model *self, size_t count, bool single) {
    struct simulation *simulation = self->model.simulation;
    const uint32_t cycle = simulation->cycle;
    word_list *bodies = delay_slot(&self->lines[LINE_BODIES], cycle + self->flit_delay);
    word_list *heads = delay_slot(&self->lines[LINE_HEADS], cycle + self->flit_delay);
    word_list *credits = delay_slot(&self->lines[LINE_CREDITS], cycle + self->credit_return);
    word_list *routed =
        delay_slot(&self->lines[LINE_ROUTED], cycle + 1 + self->run.design.route_delay);
    if (!list_reserve(bodies, count, simulation->error) ||
        !list_reserve(heads, 2 * count, simulation->error) ||
        !list_reserve(credits, count, simulation->error) ||
        !list_reserve(routed, count, simulation->error))
        return;
    const size_t firsts[] = {bodies->count, heads->count, credits->count};
    leave_inputs(self, count, credits, routed, single);
    for (size_t i = 0; simulation->recorder && i < count; i++)
        if (self->requests[i].flit != BODY)
            routers_record_hop(self, self->requests[i].output, self->requests[i].flit);
    const size_t left_over = enter_links(self, count, bodies, heads, single);
    if (self->mixed_delays) {
        sort_by_delay(self, LINE_BODIES, bodies, firsts[0]);
        sort_by_delay(self, LINE_HEADS, heads, firsts[1]);
        sort_by_delay(self, LINE_CREDITS, credits, firsts[2]);
    }
    for (size_t i = 0; self->has_slow_links && i < count; i++)
        occupy_link(self, self->requests[i].output >> self->shift);
    for (size_t i = 0; i < left_over; i++) {
        const struct request *winner = &self->requests[self->contests->indices[i]];
        routers_send_slow_path(self, winner->output, winner->flit, winner->priority);
    }
    for (size_t i = 0; self->waiting.sleepers > 0 && i < count; i++)
        if (self->requests[i].priority)
            wake_router(self, &self->waiting, self->requests[i].output);
    self->maxima[LAST_MOVE] = cycle;
    self->moves += count;
}

void routers_allocate_switches(struct router_model *self) {
    active_list(&self->moving, &self->members, self->model.simulation->error);
    for (struct chunk chunk = {0}; chunk_advance(self, &chunk);) {
        gather_requests(self, chunk);
        park_if_jammed(self, chunk, &self->moving);
        for (size_t i = 0; self->has_slow_links && i < chunk.count; i++)
            self->requests[i].priority &=
                link_is_free(self, self->requests[i].output >> self->shift);
        const struct sifted sifted = sift_requests(self, chunk);
        const size_t winners = sifted.unrivalled + arbitrate(self, chunk.base, sifted.contested,
                                                             self->requests + sifted.unrivalled);
        if (winners > 0 && self->single_flits)
            traverse(self, winners, true);
        else if (winners > 0)
            traverse(self, winners, false);
    }
}
