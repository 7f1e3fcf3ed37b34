/* One round of iSLIP that matches input ports to output ports. Most requests have no rival and win
 * at once. */
#include "engine/routers/allocator.h"

/* A candidate's priority falls with its distance after the round-robin pointer. It is never 0. */
static inline uint16_t priority_for(uint32_t distance_from_pointer, uint32_t mask) {
    return (uint16_t)(MAX_ROUTER_CHANNELS - (distance_from_pointer & mask));
}

/* The counters that show whether a request has rivals. In a sorted chunk, ports may share one,
 * which only sends a few more requests through the arbiters. */
enum { COUNTERS = 1 << 13 };

ALWAYS_INLINE void read_requests(const struct router_model *self, struct chunk chunk,
                                 struct switch_requests *restrict requests) {
    const struct input *inputs = self->inputs;
    SCALAR_LOOP(i, chunk.count) {
        const uint32_t input = requests->inputs[i] = chunk.inputs[i];
        requests->outputs[i] = output_of(inputs[input], input);
    }
}

ALWAYS_INLINE bool is_ready(const struct router_model *self, uint32_t output, bool slow) {
    return (self->outputs[output].credits_out < self->run.design.buffer) &
           (!slow || link_is_free(self, output >> self->shift));
}

/* Keeps the requests that have a credit and a free link, and returns how many they are. The other
 * inputs go to `again`. */
ALWAYS_INLINE size_t keep_ready(const struct router_model *self,
                                struct switch_requests *restrict requests, size_t count,
                                uint32_t *restrict again) {
    const bool slow = self->has_slow_links;
    size_t first = 0;
    while (!slow && first < count && is_ready(self, requests->outputs[first], false))
        first++;
    size_t kept = first;
    for (size_t i = first; i < count; i++) {
        again[i - kept] = requests->inputs[kept] = requests->inputs[i];
        const uint32_t output = requests->outputs[kept] = requests->outputs[i];
        kept += is_ready(self, output, slow);
    }
    return kept;
}

/* Lists the requests that are not alone at both their ports, and returns how many they are. The
 * first at a port resets its count, and so the later ones do not read 1 either. */
ALWAYS_INLINE size_t find_rivals(const struct router_model *self, struct scratch *restrict scratch,
                                 struct switch_requests *restrict requests, size_t count,
                                 struct chunk chunk) {
    struct prefetcher *prefetcher = chunk.prefetcher;
    const unsigned shift = self->shift;
    const uint32_t mask = chunk.sorted ? COUNTERS - 1 : UINT32_MAX;
    prefetch_burst(prefetcher, FLITS_BURST);
    SCALAR_LOOP(i, count) {
        scratch->at_inputs[(requests->inputs[i] >> shift) & mask]++;
        scratch->at_outputs[(requests->outputs[i] >> shift) & mask]++;
    }
    prefetch_burst(prefetcher, FLITS_BURST);
    size_t rivals = 0;
    SCALAR_LOOP(i, count) {
        uint16_t *at_input = &scratch->at_inputs[(requests->inputs[i] >> shift) & mask];
        uint16_t *at_output = &scratch->at_outputs[(requests->outputs[i] >> shift) & mask];
        scratch->rivals.indices[rivals] = (uint32_t)i;
        rivals += *at_input * *at_output != 1;
        *at_input = *at_output = 0;
    }
    prefetch_burst(prefetcher, FLITS_BURST);
    return rivals;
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

/* Moves the rivals that lose from the `count` requests to `again`. Returns how many are left. */
ALWAYS_INLINE size_t arbitrate(struct router_model *self, struct switch_requests *requests,
                               size_t count, struct chunk rivals, word_list *again) {
    struct scratch *scratch = self->scratch;
    uint32_t *indices = scratch->rivals.indices;
    const unsigned shift = self->shift;
    SCALAR_LOOP(i, rivals.count) {
        scratch->rivals.inputs[i] = requests->inputs[indices[i]];
        scratch->rivals.outputs[i] = requests->outputs[indices[i]];
    }
    find_bases(self, rivals, scratch->rivals.bases);
    grant_outputs(self, rivals.count);
    accept_grants(self, rivals.count);
    size_t losers = 0;
    for (size_t i = 0; i < rivals.count; i++) {
        const uint16_t priority = scratch->rivals.priorities[i];
        uint16_t *best = arbiter_at_input(scratch, i, shift);
        const uint16_t accepted = (uint16_t) - ((*best == priority) & (priority != 0));
        *best &= (uint16_t)~accepted;
        indices[losers] = indices[i];
        losers += !accepted;
    }
    uint32_t *lost = again->items + again->count;
    again->count += losers;
    while (losers-- > 0) {
        lost[losers] = requests->inputs[indices[losers]];
        requests->inputs[indices[losers]] = requests->inputs[--count];
        requests->outputs[indices[losers]] = requests->outputs[count];
    }
    return count;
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

ALWAYS_INLINE void plan_prefetches(const struct router_model *self, struct chunk chunk,
                                   const uint32_t *outputs) {
    struct prefetcher *queue = &self->scratch->prefetcher;
    const size_t count = MIN(chunk.count, MOST_PREFETCHED_ITEMS);
    uint32_t routers[MOST_PREFETCHED_ITEMS + SPARE_LANES];
    EACH_LANE(i, count)
        routers[i] = router_of(self, chunk.inputs[i]);
    prefetch_rest(queue);
    PREFETCH_LATER(queue, self->outputs, outputs, 0, count);
    PREFETCH_LATER(queue, self->inputs, chunk.inputs + 2 * CHUNK_INPUTS, 0, count);
    if (!self->single_flits)
        PREFETCH_LATER(queue, self->worms, outputs, 0, count);
    PREFETCH_LATER(queue, self->occupancy, routers, 0, count);
    PREFETCH_LATER(queue, self->ports, chunk.inputs, self->shift, count);
    if (self->upstreams)
        PREFETCH_LATER(queue, self->upstreams, chunk.inputs, self->shift, count);
    PREFETCH_LATER(queue, self->ports, outputs, self->shift, count);
}

ALWAYS_INLINE void allocate_chunk(struct router_model *self, struct chunk chunk,
                                  struct switch_requests *requests, word_list *again) {
    struct scratch *scratch = self->scratch;
    prefetch_burst(chunk.prefetcher, FLITS_BURST);
    size_t count = keep_ready(self, requests, chunk.count, again->items + again->count);
    if (is_jammed(self, chunk.count - count, chunk.count))
        park_blocked(self, again, chunk.count - count);
    else
        again->count += chunk.count - count;
    const size_t rivals = count > 1 ? find_rivals(self, scratch, requests, count, chunk) : 0;
    if (rivals > 0)
        count = arbitrate(self, requests, count,
                          (struct chunk){scratch->rivals.inputs, rivals, .sorted = chunk.sorted},
                          again);
    if (count > 0)
        routers_traverse(
            self, (struct winners){requests->inputs, requests->outputs, count, chunk.prefetcher});
}

/* Requests are read a chunk ahead, which tells what to prefetch for them. */
ALWAYS_INLINE void allocate_in_stages(struct router_model *self, struct chunk rest,
                                      word_list *again) {
    const struct simulation *simulation = self->model.simulation;
    /* A large list would otherwise be copied several times as it grows. */
    word_list *heads = delay_slot(&self->lines[LINE_HEADS], simulation->cycle + self->flit_delay);
    word_list *credits =
        delay_slot(&self->lines[LINE_CREDITS], simulation->cycle + self->credit_return);
    if (!list_reserve(heads, 2 * rest.count, simulation->error) ||
        !list_reserve(credits, rest.count, simulation->error))
        return;
    rest.prefetcher = &self->scratch->prefetcher;
    struct switch_requests *requests = self->scratch->requests;
    struct chunk chunk = {0};
    for (size_t turn = 0; rest.count + chunk.count > 0; turn ^= 1) {
        const struct chunk next = next_chunk(self, &rest);
        read_requests(self, next, &requests[turn]);
        plan_prefetches(self, next, requests[turn].outputs);
        if (chunk.count > 0)
            allocate_chunk(self, chunk, &requests[turn ^ 1], again);
        chunk = next;
    }
}

IN_PASSES void routers_allocate_switches(struct router_model *self) {
    struct simulation *simulation = self->model.simulation;
    struct chunk rest = take_due(self, LINE_GRANTED);
    word_list *again = delay_slot(&self->lines[LINE_GRANTED], simulation->cycle + 1);
    if (!list_reserve(again, rest.count, simulation->error))
        return;
    if (leaves_cache(self) && rest.sorted)
        allocate_in_stages(self, rest, again);
    else
        while (rest.count > 0) {
            const struct chunk chunk = next_chunk(self, &rest);
            read_requests(self, chunk, self->scratch->requests);
            allocate_chunk(self, chunk, self->scratch->requests, again);
        }
}
