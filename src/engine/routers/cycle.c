/* One cycle of all local routers, stage by stage. */
#include "engine/routers/planes.h"

static word_list *due(const struct router_model *self, enum line line) {
    return delay_slot(&self->lines[line], self->model.simulation->cycle);
}

/* Flits wait for a full buffer's first credit, and adaptive heads for any. */
static void wake_for_credits(struct router_model *self, const word_list *credits) {
    const uint32_t cycle = self->model.simulation->cycle;
    const bool adaptive = self->run.routing->adaptive;
    for (size_t i = 0; i < credits->count; i++) {
        const uint32_t output = credits->items[i];
        if (adaptive && output < self->channels)
            wake_router(self, LINE_ROUTED, output, cycle);
        if (self->outputs[output].credits_out < self->run.design.buffer)
            continue;
        if (output < self->channels)
            wake_router(self, LINE_GRANTED, output, cycle);
        else if (self->parked_sources.count > 0) /* each of those has one port */
            routers_unpark_sources(self, (output - self->channels) >> self->shift, 1);
    }
}

static void take_credits(struct router_model *self) {
    word_list *credits = due(self, LINE_CREDITS);
    if (self->parked_flits.count + self->parked_heads.count + self->parked_sources.count > 0)
        wake_for_credits(self, credits);
    struct output *outputs = self->outputs;
    const uint32_t *items = credits->items;
    const size_t count = credits->count;
    size_t i = 0;
    for (; leaves_cache(self) && i + 4 * PREFETCH_AHEAD < count; i++) {
        __builtin_prefetch(&outputs[items[i + 4 * PREFETCH_AHEAD]], 1);
        outputs[items[i]].credits_out--;
    }
    for (; i < count; i++)
        outputs[items[i]].credits_out--;
    credits->count = 0;
}

static void occupy(struct occupancy *held) {
    held->flits++;
    held->peak = MAX(held->peak, held->flits);
}

ALWAYS_INLINE void prefetch_arrival(const struct router_model *self, uint32_t input) {
    __builtin_prefetch(&self->inputs[input], 1);
    __builtin_prefetch(&self->occupancy[router_of(self, input)], 1);
}

/* A body flit that finds its buffer empty follows a packet that has its output. Or else it is a
 * head whose packet the bit-sliced kernel has put in the queue. */
static void take_bodies(struct router_model *self) {
    word_list *arrivals = due(self, LINE_BODIES);
    word_list *ready = due(self, LINE_GRANTED);
    const size_t count = arrivals->count;
    arrivals->count = 0;
    if (count == 0 || !list_reserve(ready, count, self->model.simulation->error))
        return;
    const uint32_t *items = arrivals->items;
    struct input *inputs = self->inputs;
    struct occupancy *occupancy = self->occupancy;
    const takt_divider by_channels = self->by_channels;
    uint32_t *front = ready->items + ready->count;
    for (size_t i = 0; i < count; i++) {
        const uint32_t channel = *front = items[i];
        if (leaves_cache(self))
            prefetch_arrival(self, items[MIN(i + 4 * PREFETCH_AHEAD, count - 1)]);
        const bool was_empty = inputs[channel].flits++ == 0;
        occupy(&occupancy[divide(channel, by_channels)]);
        if (UNLIKELY(was_empty > has_output(inputs[channel])))
            enqueue(self, LINE_ROUTED, self->model.simulation->cycle + self->run.design.route_delay,
                    channel);
        else
            front += was_empty;
    }
    ready->count = (size_t)(front - ready->items);
}

/* A void flit belongs to the packet that came last. If its head has gone on, more must follow. */
static void take_void(struct router_model *self, uint32_t channel) {
    struct input *input = &self->inputs[channel];
    const uint32_t output = output_of(*input, channel);
    const uint32_t flit = input->last ? input->last : self->worms[output].flit;
    if (is_head(flit))
        self->heads[flit].flags |= HEAD_CUT;
    else
        self->worms[output].flit = VOID;
    if (input->flits++ == 0)
        enqueue(self, LINE_GRANTED, self->model.simulation->cycle, channel);
}

static void take_heads(struct router_model *self) {
    struct simulation *simulation = self->model.simulation;
    word_list *arrivals = due(self, LINE_HEADS);
    word_list *routed =
        delay_slot(&self->lines[LINE_ROUTED], simulation->cycle + self->run.design.route_delay);
    const size_t words = arrivals->count;
    arrivals->count = 0;
    if (words == 0 || !list_reserve(routed, words / 2, simulation->error))
        return;
    uint32_t *pairs = arrivals->items;
    struct input *inputs = self->inputs;
    struct head *heads = self->heads;
    struct occupancy *occupancy = self->occupancy;
    const takt_divider by_channels = self->by_channels;
    uint32_t *front = routed->items + routed->count;
    /* Most heads find their queue empty. The others' pairs are kept, and they join it below. */
    size_t kept = 0;
    const size_t prefetching = leaves_cache(self) ? words - MIN(words, 8 * PREFETCH_AHEAD) : 0;
    for (size_t i = 0; i < words; i += 2) {
        const uint32_t channel = pairs[i];
        const uint32_t flit = pairs[i + 1];
        memmove(&pairs[kept], &pairs[i], 2 * sizeof *pairs);
        if (i < prefetching) {
            const uint32_t later = pairs[i + 8 * PREFETCH_AHEAD];
            __builtin_prefetch(&inputs[later], 1);
            __builtin_prefetch(&occupancy[divide(later, by_channels)], 1);
        }
        occupy(&occupancy[divide(channel, by_channels)]);
        if (UNLIKELY(flit == VOID)) {
            take_void(self, channel);
            continue;
        }
        const uint32_t last = inputs[channel].last;
        const uint32_t follows = last != NO_PACKET;
        inputs[channel].last = either(follows, last, flit);
        kept += 2 * (size_t)follows;
        *front = channel;
        front += inputs[channel].flits++ == 0;
    }
    for (size_t i = 0; i < kept; i += 2)
        queue_append(&inputs[pairs[i]].last, heads, pairs[i + 1]);
    routed->count = (size_t)(front - routed->items);
}

static void move_listed(struct router_model *self) {
    take_credits(self);
    take_bodies(self);
    take_heads(self);
    routers_allocate_channels(self);
    routers_allocate_switches(self);
}

/* What comes from terminals and other ranks enters the planes, except credits for terminals. */
static void move_sliced(struct router_model *self) {
    const uint32_t cycle = self->model.simulation->cycle;
    uint64_t *flit_planes = plane_slot(self, self->sliced->flits, cycle);
    uint64_t *credit_planes = plane_slot(self, self->sliced->credits, cycle);
    word_list *credits = due(self, LINE_CREDITS);
    word_list *bodies = due(self, LINE_BODIES);
    word_list *heads = due(self, LINE_HEADS);
    size_t kept = 0;
    for (size_t i = 0, count = credits->count; i < count; i++)
        if (credits->items[i] < self->channels)
            flip_lane(credit_planes, bit_of(self, credits->items[i]));
        else
            credits->items[kept++] = credits->items[i];
    credits->count = kept;
    take_credits(self);
    for (size_t i = 0, count = bodies->count; i < count; i++)
        flip_lane(flit_planes, bit_of(self, bodies->items[i]));
    for (size_t i = 0, count = heads->count; i < count; i += 2) {
        flip_lane(flit_planes, bit_of(self, heads->items[i]));
        queue_append(&self->inputs[heads->items[i]].last, self->heads, heads->items[i + 1]);
    }
    bodies->count = heads->count = 0;
    self->sliced->kernel->move(self);
    if (++self->sliced->cycles % ((1U << CARRIED_BITS) - 1) == 0)
        routers_settle_counts(self);
}

/* A flit that has just entered a link has yet to cross it, and then to leave the network. */
static void note_hop(struct router_model *self) {
    const uint64_t way_out =
        self->holders ? 0 : self->run.design.switch_delay + self->terminal_delay;
    routers_expect_work(self, self->shortest_flit_delay + way_out);
}

/* In a batch the packets set out in step, so that each list in turn would grow to hold them all. */
static void trim_lists(struct router_model *self) {
    for (enum line line = 0; line < LINES; line++)
        trim_list(due(self, line));
    self->members.count = 0;
    trim_list(&self->members);
}

static void move_flits(struct router_model *self) {
    const struct simulation *simulation = self->model.simulation;
    const uint64_t flit_hops = self->sums[SUM_FLIT_HOPS];
    if (simulation->faults.ports && simulation->cycle >= self->next_death)
        routers_mark_dead_links(self);
    routers_inject(self);
    if (self->sliced)
        move_sliced(self);
    else
        move_listed(self);
    if (self->sums[SUM_FLIT_HOPS] > flit_hops && !self->may_deadlock)
        note_hop(self);
    routers_deliver(self);
    if (self->run.load == 0 && leaves_cache(self))
        trim_lists(self);
}

void routers_cycle(struct model *model) {
    struct router_model *self = (struct router_model *)model;
    if (error_free(model->simulation->error))
        move_flits(self);
    if (model->simulation->comm->ranks > 1 && model->simulation->cycle % self->lookahead == 0)
        routers_exchange(self);
    if (self->kernel_rule != ALWAYS_LISTED && error_free(model->simulation->error))
        routers_choose_kernel(self);
}
