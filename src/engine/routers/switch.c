/* One round of iSLIP that matches input ports to output ports. Most requests have no rival and win
 * at once. */
#include "engine/routers/allocator.h"

/* A candidate's priority falls with its distance after the round-robin pointer. It is never 0. */
static inline uint16_t priority_for(uint32_t distance_from_pointer, uint32_t mask) {
    return (uint16_t)(MAX_ROUTER_CHANNELS - (distance_from_pointer & mask));
}

/* The counters that show whether a request has rivals. Ports may share one, which only sends a few
 * more requests through the arbiters. */
enum { COUNTERS = 1 << 13 };

/* Lists the requests that have a credit and a free link, and returns how many they are. The other
 * inputs go to `again`. */
ALWAYS_INLINE size_t gather_requests(const struct router_model *self, struct chunk chunk,
                                     uint32_t *again, const uint32_t *ahead) {
    const struct input *inputs = self->inputs;
    const struct output *outputs = self->outputs;
    const uint32_t buffer = self->run.design.buffer;
    const bool slow = self->has_slow_links;
    struct switch_request *requests = self->scratch->switch_requests;
    size_t count = 0;
    for (size_t i = 0; i < chunk.count; i++) {
        const uint32_t input = again[i - count] = chunk.inputs[i];
        const struct switch_request request = {input, output_of(inputs[input], input)};
        bool ready = outputs[request.output].credits_out < buffer;
        if (slow)
            ready &= link_is_free(self, request.output >> self->shift);
        requests[count] = request;
        count += ready;
        if (ahead)
            __builtin_prefetch(&inputs[ahead[i + CHUNK_INPUTS]]);
    }
    return count;
}

/* Keeps the requests that are alone at both their ports, and moves the others to `rivals`. The
 * first at a port resets its count, and so the later ones do not read 1 either. */
ALWAYS_INLINE size_t sift_requests(const struct router_model *self, size_t count,
                                   const uint32_t *ahead) {
    struct scratch *scratch = self->scratch;
    const struct worm *worms = self->single_flits ? NULL : self->worms;
    const struct port *ports = self->ports;
    const uint32_t *upstreams = self->upstreams;
    const unsigned shift = self->shift;
    for (size_t i = 0; i < count; i++) {
        const struct switch_request request = scratch->switch_requests[i];
        scratch->at_inputs[(request.input >> shift) % COUNTERS]++;
        scratch->at_outputs[(request.output >> shift) % COUNTERS]++;
        __builtin_prefetch(&ports[request.input >> shift]);
        if (upstreams)
            __builtin_prefetch(&upstreams[request.input >> shift]);
        if (worms)
            __builtin_prefetch(&worms[request.output]);
    }
    size_t alone = 0;
    for (size_t i = 0; i < count; i++) {
        const struct switch_request request = scratch->switch_requests[i];
        uint16_t *at_input = &scratch->at_inputs[(request.input >> shift) % COUNTERS];
        uint16_t *at_output = &scratch->at_outputs[(request.output >> shift) % COUNTERS];
        scratch->switch_requests[alone] = request;
        scratch->rivals.inputs[i - alone] = request.input;
        scratch->rivals.outputs[i - alone] = request.output;
        alone += *at_input * *at_output == 1;
        *at_input = *at_output = 0;
        if (ahead)
            __builtin_prefetch(&self->outputs[output_of(self->inputs[ahead[i]], ahead[i])]);
    }
    return alone;
}

static inline uint16_t *arbiter_at_input(struct scratch *scratch, size_t rival, unsigned shift) {
    return &scratch->at_inputs[(scratch->rivals.inputs[rival] - scratch->rivals.bases[rival]) >>
                               shift];
}

static inline uint16_t *arbiter_at_output(struct scratch *scratch, size_t rival, unsigned shift) {
    return &scratch->at_outputs[(scratch->rivals.outputs[rival] - scratch->rivals.bases[rival]) >>
                                shift];
}

/* Finds the highest priority at each output port. Among the channels of one input port that want
 * the same output, the priority also follows that input's round-robin pointer. */
ALWAYS_INLINE void grant_outputs(struct router_model *self, size_t count) {
    const struct port *ports = self->ports;
    const unsigned shift = self->shift;
    const uint32_t vc_mask = (1U << shift) - 1;
    const uint32_t mask = channel_mask(self);
    struct scratch *scratch = self->scratch;
    for (size_t i = 0; i < count; i++) {
        const uint32_t input = scratch->rivals.inputs[i];
        const uint32_t output = scratch->rivals.outputs[i];
        const uint32_t distance = (input & ~vc_mask) - (output & ~vc_mask) -
                                  ports[output >> shift].grant_pointer +
                                  ((input - ports[input >> shift].accept_pointer) & vc_mask);
        uint16_t *best = arbiter_at_output(scratch, i, shift);
        const uint16_t priority = scratch->rivals.priorities[i] = priority_for(distance, mask);
        *best = MAX(*best, priority);
    }
}

/* Finds the highest priority among the grants that each input port has got. It also resets the
 * outputs' arbiters for the next chunk. */
ALWAYS_INLINE void accept_grants(struct router_model *self, size_t count) {
    const unsigned shift = self->shift;
    const uint32_t vc_mask = (1U << shift) - 1;
    const uint32_t mask = channel_mask(self);
    struct scratch *scratch = self->scratch;
    for (size_t i = 0; i < count; i++) {
        const uint32_t input = scratch->rivals.inputs[i];
        uint16_t *at_output = arbiter_at_output(scratch, i, shift);
        uint16_t *best = arbiter_at_input(scratch, i, shift);
        uint16_t *priority = &scratch->rivals.priorities[i];
        const uint16_t granted = (uint16_t) - (*at_output == *priority);
        const uint32_t distance = (scratch->rivals.outputs[i] & ~vc_mask) - (input & ~vc_mask) -
                                  (self->ports[input >> shift].accept_pointer & ~vc_mask);
        *at_output &= (uint16_t)~granted;
        *priority = priority_for(distance, mask) & granted;
        *best = MAX(*best, *priority);
    }
}

/* Lists the rivals that win in `winners`, and returns how many they are. */
ALWAYS_INLINE size_t arbitrate(struct router_model *self, struct chunk rivals,
                               struct switch_request *winners, word_list *again) {
    struct scratch *scratch = self->scratch;
    const unsigned shift = self->shift;
    uint32_t *losers = again->items + again->count;
    find_bases(self, rivals, scratch->rivals.bases);
    grant_outputs(self, rivals.count);
    accept_grants(self, rivals.count);
    size_t won = 0;
    for (size_t i = 0; i < rivals.count; i++) {
        const uint16_t priority = scratch->rivals.priorities[i];
        uint16_t *best = arbiter_at_input(scratch, i, shift);
        const uint16_t accepted = (uint16_t) - ((*best == priority) & (priority != 0));
        *best &= (uint16_t)~accepted;
        winners[won].input = losers[i - won] = scratch->rivals.inputs[i];
        winners[won].output = scratch->rivals.outputs[i];
        won += accepted & 1;
    }
    again->count += rivals.count - won;
    return won;
}

/* Only a credit wakes an input, so one that waits for its link stays awake. */
static void park_blocked(struct router_model *self, word_list *again, size_t blocked) {
    for (const uint32_t *input = again->items + again->count; blocked-- > 0; input++)
        if (self->outputs[output_of(self->inputs[*input], *input)].credits_out <
            self->run.design.buffer)
            again->items[again->count++] = *input;
        else
            park(&self->parked_flits, *input);
}

ALWAYS_INLINE void allocate_chunk(struct router_model *self, struct chunk chunk, word_list *again,
                                  bool prefetches) {
    struct scratch *scratch = self->scratch;
    const uint32_t *ahead = prefetches ? chunk.inputs + CHUNK_INPUTS : NULL;
    const size_t count = gather_requests(self, chunk, again->items + again->count, ahead);
    if (is_jammed(self, chunk.count - count, chunk.count))
        park_blocked(self, again, chunk.count - count);
    else
        again->count += chunk.count - count;
    size_t winners = sift_requests(self, count, ahead);
    if (winners < count)
        winners += arbitrate(
            self, (struct chunk){scratch->rivals.inputs, count - winners, chunk.sorted, 0},
            scratch->switch_requests + winners, again);
    if (winners > 0)
        routers_traverse(self, winners, ahead);
}

IN_PASSES void routers_allocate_switches(struct router_model *self) {
    struct simulation *simulation = self->model.simulation;
    struct chunk rest = take_due(self, LINE_GRANTED);
    word_list *again = delay_slot(&self->lines[LINE_GRANTED], simulation->cycle + 1);
    if (!list_reserve(again, rest.count, simulation->error))
        return;
    while (rest.count > 0)
        if (leaves_cache(self))
            allocate_chunk(self, next_chunk(self, &rest), again, true);
        else
            allocate_chunk(self, next_chunk(self, &rest), again, false);
}
