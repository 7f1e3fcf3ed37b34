/* One round of iSLIP that matches input ports to output ports. Most requests have no rival and win
 * at once. */
#include "engine/routers/allocator.h"

/* A candidate's priority falls with its distance after the round-robin pointer. It is never 0. */
static inline uint16_t priority_for(uint32_t distance_from_pointer, uint32_t mask) {
    return (uint16_t)(MAX_ROUTER_CHANNELS - (distance_from_pointer & mask));
}

/* A large network's routers have left the cache since they last had work. GCC would drop a call
 * that only prefetches. */
ALWAYS_INLINE void prefetch_routers(const struct router_model *self, struct chunk chunk) {
    for (size_t i = 0; i < chunk.count; i++) {
        const uint32_t later = chunk_later(chunk, i);
        const uint32_t input = chunk.inputs[i];
        const uint32_t output = output_of(self->inputs[input], input);
        __builtin_prefetch(&self->inputs[later]);
        __builtin_prefetch(&self->outputs[later]);
        __builtin_prefetch(&self->ports[later >> self->shift]);
        __builtin_prefetch(&self->occupancy[router_of(self, later)]);
        __builtin_prefetch(&self->heads[self->inputs[input].last]);
        if (!self->single_flits)
            __builtin_prefetch(&self->worms[output]);
        if (self->upstreams)
            __builtin_prefetch(&self->upstreams[later >> self->shift]);
    }
}

/* Finds the inputs' outputs, and with `ranks` of 1 those that have a credit. */
ALWAYS_INLINE void gather_requests(const struct router_model *self, struct contest *restrict at,
                                   struct chunk chunk) {
    const struct input *inputs = self->inputs;
    const struct output *outputs = self->outputs;
    const uint32_t buffer = self->run.design.buffer;
    if (self->channels > CACHED_CHANNELS)
        prefetch_routers(self, chunk);
    EACH_HEAD(i, chunk.count) {
        const uint32_t output = at->outputs[i] =
            output_of(inputs[chunk.inputs[i]], chunk.inputs[i]);
        at->ranks[i] = outputs[output].credits_out < buffer;
    }
}

/* Lists the requests that share neither their output port nor their input port among the winners,
 * and the others in `contested`. Returns how many have won by then. A port has one request if its
 * first is also its last. */
ALWAYS_INLINE size_t sift_requests(struct router_model *self, struct contest *restrict at,
                                   struct chunk chunk, size_t winners, size_t *contested) {
    struct contest *restrict won = winners_of(self);
    struct port_askers *askers = self->scratch->askers;
    const unsigned shift = self->shift;
    const size_t count = chunk.count;
    const uint32_t *inputs = chunk.inputs;
    find_bases(self, at, chunk);
    at->turns[0] = at->turns[count] = 0; /* whether a request shares its port with the one before */
    for (size_t i = 1; i < count; i++)
        at->turns[i] = (inputs[i] ^ inputs[i - 1]) >> shift == 0;
    EACH_LANE(i, count)
        at->indices[i] = (at->outputs[i] - at->bases[i]) >> shift;
    EACH_HEAD(i, count) {
        askers[at->indices[i]].last = (uint16_t)i;
        askers[at->indices[count - 1 - i]].first = (uint16_t)(count - 1 - i);
    }
    EACH_HEAD(i, count)
        memcpy(&at->aims[i], &askers[at->indices[i]], sizeof *askers);
    EACH_LANE(i, count)
        at->verdicts[i] = at->ranks[i] & (at->aims[i] >> 16 == (at->aims[i] & UINT16_MAX)) &
                          ~(at->turns[i] | at->turns[i + 1]);
    size_t others = 0;
    EACH_HEAD(i, count) {
        won->inputs[winners] = inputs[i];
        won->outputs[winners] = at->outputs[i];
        at->handles[others] = (uint32_t)i;
        others += 1 - at->verdicts[i];
        winners += at->verdicts[i];
    }
    for (const uint32_t *i = at->handles; i < at->handles + others; i++) {
        self->scratch->contested[*contested] =
            (struct request){inputs[*i], at->outputs[*i], at->bases[*i], 0};
        *contested += at->ranks[*i];
    }
    return winners;
}

/* Finds the highest priority at each output port. Among the channels of one input port that want
 * the same output, the priority also follows that input's round-robin pointer. */
static void grant_outputs(struct router_model *self, size_t count) {
    const struct port *ports = self->ports;
    const unsigned shift = self->shift;
    const uint32_t vc_mask = (1U << shift) - 1;
    for (struct request *request = self->scratch->contested; count-- > 0; request++) {
        const uint32_t distance =
            (request->input & ~vc_mask) - (request->output & ~vc_mask) -
            ports[request->output >> shift].grant_pointer +
            ((request->input - ports[request->input >> shift].accept_pointer) & vc_mask);
        uint16_t *best =
            &self->scratch->output_priorities[(request->output - request->base) >> shift];
        request->priority = priority_for(distance, channel_mask(self));
        *best = MAX(*best, (uint16_t)request->priority);
    }
}

/* Finds the highest priority among the grants that each input port has got. It also resets the
 * outputs' priorities for the next chunk. */
static void accept_grants(struct router_model *self, size_t count) {
    const unsigned shift = self->shift;
    const uint32_t vc_mask = (1U << shift) - 1;
    for (struct request *request = self->scratch->contested; count-- > 0; request++) {
        uint16_t *at_output =
            &self->scratch->output_priorities[(request->output - request->base) >> shift];
        uint16_t *best =
            &self->scratch->input_priorities[(request->input - request->base) >> shift];
        const uint16_t granted = (uint16_t) - (*at_output == request->priority);
        const uint32_t distance = (request->output & ~vc_mask) - (request->input & ~vc_mask) -
                                  (self->ports[request->input >> shift].accept_pointer & ~vc_mask);
        *at_output &= (uint16_t)~granted;
        request->priority = priority_for(distance, channel_mask(self)) & granted;
        *best = MAX(*best, (uint16_t)request->priority);
    }
}

/* Adds to the `won` winners, and returns how many there are then. */
static size_t arbitrate(struct router_model *self, size_t count, size_t won) {
    struct contest *winners = winners_of(self);
    grant_outputs(self, count);
    accept_grants(self, count);
    for (const struct request *request = self->scratch->contested; count-- > 0; request++) {
        uint16_t *best =
            &self->scratch->input_priorities[(request->input - request->base) >> self->shift];
        const uint16_t accepted =
            (uint16_t) - ((*best == request->priority) & (request->priority != 0));
        *best &= (uint16_t)~accepted;
        winners->inputs[won] = request->input;
        winners->outputs[won] = request->output;
        won += accepted & 1;
    }
    return won;
}

/* Adds to the `winners`, and returns how many there are then. */
ALWAYS_INLINE size_t match(struct router_model *self, struct chunk chunk, size_t winners) {
    struct contest *restrict at = &self->scratch->first;
    gather_requests(self, at, chunk);
    park_if_jammed(self, chunk, at->ranks, &self->moving);
    for (size_t i = 0; self->has_slow_links && i < chunk.count; i++)
        at->ranks[i] &= link_is_free(self, at->outputs[i] >> self->shift);
    if (IS_LONE(chunk.count)) {
        winners_of(self)->inputs[winners] = chunk.inputs[0];
        winners_of(self)->outputs[winners] = at->outputs[0];
        return winners + at->ranks[0];
    }
    size_t contested = 0;
    winners = sift_requests(self, at, chunk, winners, &contested);
    return contested > 0 ? arbitrate(self, contested, winners) : winners;
}

IN_PASSES static size_t match_many(struct router_model *self, struct chunk chunk) {
    return match(self, chunk, 0);
}

void routers_allocate_switches(struct router_model *self) {
    active_list(&self->moving, &self->members, self->model.simulation->error);
    size_t winners = 0;
    if (members_are_lone(self)) {
        for (size_t i = 0; i < self->members.count; i++)
            winners = match(self, (struct chunk){self->members.items + i, 1, 0}, winners);
        routers_traverse(self, winners);
        return;
    }
    for (struct chunk chunk = {0}; chunk_advance(self, &chunk);)
        routers_traverse(self, match_many(self, chunk));
}
