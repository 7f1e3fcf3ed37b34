/* One cycle of all local routers, stage by stage. */
#include "engine/routers/state.h"

static word_list *due(const struct router_model *self, enum line line) {
    return delay_slot(&self->lines[line], self->model.simulation->cycle);
}

static void mark_dead_links(struct router_model *self) {
    const struct simulation *simulation = self->model.simulation;
    for (port_id port = 0; port < simulation->network->ports; port++) {
        const struct port_faults *faults = faults_on_port(&simulation->faults, port);
        /* The latest deaths come last, and those before them are marked already. */
        for (size_t i = faults ? faults->dead_count : 0; i-- > 0;) {
            const uint64_t link = faults->links.items[i];
            if (fault_cycle(link) < self->next_death)
                break;
            const uint32_t first = (fault_place(link) * self->router_ports + port) << self->shift;
            for (uint32_t vc = 0; vc < self->run.design.vcs; vc++)
                self->outputs[first + vc].flags |= OUTPUT_DEAD;
        }
    }
    self->next_death = simulation->faults.next_death;
}

static void take_credits(struct router_model *self) {
    word_list *credits = due(self, LINE_CREDITS);
    struct output *outputs = self->outputs;
    for (size_t i = 0; i < credits->count; i++)
        outputs[credits->items[i]].used--;
    credits->count = 0;
}

/* A void flit belongs to the packet that came last. If its head has gone on, more must follow. */
static void take_void(struct router_model *self, uint32_t channel) {
    const struct input *input = &self->inputs[channel];
    const uint32_t output = output_of(input, channel);
    const uint32_t handle = input->last ? input->last : self->outputs[output].flit;
    if (handle)
        self->heads[handle].flags |= HEAD_CUT;
    else
        self->outputs[output].flags |= OUTPUT_VOID;
}

static void take_flits(struct router_model *self) {
    struct simulation *simulation = self->model.simulation;
    word_list *arrivals = due(self, LINE_FLITS);
    word_list *routed =
        delay_slot(&self->lines[LINE_ROUTED], simulation->cycle + self->run.design.route_delay);
    const size_t words = arrivals->count;
    arrivals->count = 0;
    if (words == 0 || !list_reserve(routed, words / 2, simulation->error))
        return;
    const uint32_t *pairs = arrivals->items;
    struct input *inputs = self->inputs;
    struct head *heads = self->heads;
    struct occupancy *occupancy = self->occupancy;
    const struct active_set moving = self->moving;
    const struct divider by_channels = self->by_channels;
    uint32_t *fronts = routed->items + routed->count;
    for (size_t i = 0; i < words; i += 2) {
        __builtin_prefetch(&inputs[pairs[MIN(i + 2 * PREFETCH_AHEAD, words - 2)]]);
        const uint32_t channel = pairs[i];
        struct input *input = &inputs[channel];
        if (UNLIKELY(pairs[i + 1] == VOID))
            take_void(self, channel);
        else
            input_enqueue(input, heads, pairs[i + 1]);
        const bool at_front = input->flits++ == 0;
        const bool has_output = input->route != 0;
        *fronts = channel;
        fronts += at_front & !has_output;
        active_add_if(&moving, channel, at_front & has_output);
        struct occupancy *held = &occupancy[divide(channel, by_channels)];
        held->flits++;
        held->peak = MAX(held->peak, held->flits);
    }
    routed->count = (size_t)(fronts - routed->items);
}

static void activate(word_list *channels, struct active_set set) {
    const uint32_t *items = channels->items;
    for (size_t i = 0, count = channels->count; i < count; i++)
        active_add_if(&set, items[i], true);
    channels->count = 0;
}

size_t routers_chunk(const struct router_model *self, const uint32_t *channels, size_t count) {
    size_t taken = MIN(count, BATCH);
    const uint32_t end = (router_of(self, channels[taken - 1]) + 1) * self->router_channels;
    while (taken < count && channels[taken] < end)
        taken++;
    return taken;
}

void routers_emit(struct model *model) {
    struct router_model *self = (struct router_model *)model;
    struct simulation *simulation = model->simulation;
    for (size_t i = 0; i < simulation->exchange.outgoing.list.count; i++)
        simulation->exchange.outgoing.list.items[i].due =
            simulation->exchange.incoming.list.items[i].due = true;
    if (!error_free(simulation->error))
        return;
    if (simulation->faults.ports && simulation->cycle >= self->next_death)
        mark_dead_links(self);
    routers_inject(self);
    take_credits(self);
    take_flits(self);
    activate(due(self, LINE_ROUTED), self->waiting);
    routers_allocate_channels(self);
    activate(due(self, LINE_GRANTED), self->moving);
    routers_allocate_switches(self);
}

void routers_interior(struct model *model) {
    routers_deliver((struct router_model *)model);
}
