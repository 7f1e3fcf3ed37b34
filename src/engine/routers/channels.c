/* Route computation, and one round of iSLIP that gives waiting heads their output channels. */
#include "engine/routers/state.h"

static void aim(const struct router_model *self, struct head *head, struct leg leg) {
    const struct vc_range vcs = leg.hops ? self->layers[leg.layer % MAX_VCS]
                                         : (struct vc_range){0, (uint8_t)self->run.design.vcs};
    const uint32_t port = leg.hops ? leg.port : self->router_ports - 1;
    head->output = (uint16_t)((port << self->shift) + vcs.first);
    head->choices = vcs.count;
}

static void begin_leg(struct router_model *self, uint32_t router, uint32_t handle) {
    const struct simulation *simulation = self->model.simulation;
    const struct router_design *design = &self->run.design;
    struct head *head = &self->heads[handle];
    struct header *header = &self->headers[handle];
    const struct leg leg =
        routing_next(self->run.routing, simulation->block.first + router, &header->course);
    aim(self, head, leg);
    head->run = MAX(leg.hops, 1);
    header->hops += leg.hops;
    /* No sooner can it arrive, so no review is due before. A fault could end it earlier. */
    const uint64_t hop_cycles = design->route_delay + design->vc_delay + self->flit_delay;
    const uint64_t ahead = simulation->faults.links ? 0 : leg.hops * hop_cycles + self->flit_delay;
    self->maxima[BUSY_UNTIL] = MAX(self->maxima[BUSY_UNTIL], simulation->cycle + ahead);
}

/* A packet may queue behind another in an adaptive channel only if all of it fits: else it could
 * be held there with no way to its escape. The emptiest such channel wins. */
static bool aim_adaptively(const struct router_model *self, uint32_t router, struct head *head,
                           uint64_t ports) {
    const struct output *outputs = &self->outputs[router * self->router_channels];
    const uint32_t buffer = self->run.design.buffer;
    uint32_t least_used = buffer - MIN(head->flits, buffer) + 1;
    bool found = false;
    for (; ports; ports &= ports - 1) {
        const uint32_t first =
            ((uint32_t)__builtin_ctzll(ports) << self->shift) + self->adaptive_vcs.first;
        for (uint32_t output = first; output < first + self->adaptive_vcs.count; output++)
            if (outputs[output].left == 0 && outputs[output].used < least_used) {
                least_used = outputs[output].used;
                head->output = (uint16_t)output;
                head->choices = 1;
                found = true;
            }
    }
    return found;
}

/* An adaptive head chooses anew in each cycle, until it has won an escape channel. */
static void route(struct router_model *self, uint32_t router, uint32_t handle) {
    const struct routing *routing = self->run.routing;
    const node_id node = self->model.simulation->block.first + router;
    struct head *head = &self->heads[handle];
    struct course course = self->headers[handle].course;
    if (node == course.destination)
        head->flags &= (uint8_t)~HEAD_ADAPTIVE;
    if (!(head->flags & HEAD_ADAPTIVE))
        begin_leg(self, router, handle);
    else if (!aim_adaptively(self, router, head,
                             routing->kind->closer(routing, node, course.destination)))
        aim(self, head, routing_next(routing, node, &course));
}

static void commit_adaptive(struct router_model *self, uint32_t handle, uint32_t output) {
    if ((output & ((1U << self->shift) - 1)) >= self->adaptive_vcs.first) {
        self->heads[handle].run = 1;
        self->headers[handle].hops++;
        return;
    }
    self->heads[handle].flags &= (uint8_t)~HEAD_ADAPTIVE;
    begin_leg(self, router_of(self, output), handle);
}

static void route_heads(struct router_model *self, const uint32_t *channels, size_t count) {
    const struct input *inputs = self->inputs;
    const struct head *heads = self->heads;
    struct request *turning = self->requests;
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&heads[inputs[channels[i]].first]);
    for (size_t i = 0; i < count; i++) {
        turning->input = channels[i];
        turning += heads[inputs[channels[i]].first].run == 0;
    }
    for (const struct request *one = self->requests; one < turning; one++)
        __builtin_prefetch(&self->headers[inputs[one->input].first]);
    for (const struct request *one = self->requests; one < turning; one++)
        route(self, router_of(self, one->input), inputs[one->input].first);
}

/* Each head claims every free output that it may take. Returns how many found one. */
static size_t claim_outputs(struct router_model *self, const uint32_t *channels, size_t count) {
    const struct input *inputs = self->inputs;
    const struct head *heads = self->heads;
    struct output *outputs = self->outputs;
    const struct divider by_channels = self->by_channels;
    const uint32_t router_channels = self->router_channels;
    struct request *request = self->requests;
    for (size_t i = 0; i < count; i++) {
        const uint32_t channel = channels[i];
        const struct head head = heads[inputs[channel].first];
        const uint32_t first = divide(channel, by_channels) * router_channels + head.output;
        uint32_t any = 0;
        for (uint32_t number = first; number < first + head.choices; number++) {
            struct output *output = &outputs[number];
            const uint16_t claim =
                claim_for(channel - number - output->turn) & (uint16_t) - (output->left == 0);
            output->claim = MAX(output->claim, claim);
            any |= claim;
        }
        *request = (struct request){channel, first, .choices = head.choices};
        request += any != 0;
    }
    return (size_t)(request - self->requests);
}

/* Of the outputs that granted its claim, each head accepts one. Returns how many did. */
static size_t accept_outputs(struct router_model *self, size_t count) {
    const struct input *inputs = self->inputs;
    struct output *outputs = self->outputs;
    struct request *winner = self->requests;
    for (size_t i = 0; i < count; i++) {
        const struct request request = self->requests[i];
        const uint32_t turn = request.input + inputs[request.input].turn;
        uint32_t best = 0;
        for (uint32_t choice = 0; choice < request.choices; choice++) {
            const uint32_t number = request.output + choice;
            struct output *output = &outputs[number];
            const uint32_t granted =
                -(uint32_t)(output->claim == claim_for(request.input - number - output->turn));
            output->claim &= (uint16_t)~granted;
            best = MAX(best, ((uint32_t)claim_for(number - turn) << 8 | choice) & granted);
        }
        *winner = (struct request){.input = request.input, .output = request.output + best % 256};
        winner += best != 0;
    }
    return (size_t)(winner - self->requests);
}

static void hand_over(struct router_model *self, size_t count, uint32_t *granted) {
    struct input *inputs = self->inputs;
    struct head *heads = self->heads;
    struct output *outputs = self->outputs;
    const struct active_set waiting = self->waiting;
    const struct request *requests = self->requests;
    for (size_t i = 0; i < count; i++) {
        const struct request request = requests[i];
        struct input *input = &inputs[request.input];
        struct output *output = &outputs[request.output];
        const uint32_t handle = input->first;
        struct head *head = &heads[handle];
        if (head->flags & HEAD_ADAPTIVE)
            commit_adaptive(self, handle, request.output);
        const uint32_t more = -(uint32_t)(handle != input->last);
        input->first = head->next & more;
        input->last &= more;
        input->route = (uint16_t)(MAX_ROUTER_CHANNELS + request.output - request.input);
        input->turn = (uint16_t)(request.output - request.input + 1);
        output->turn = (uint16_t)(request.input - request.output + 1);
        output->left = head->flits;
        output->flit = handle;
        head->run--;
        active_remove_if(&waiting, request.input, true);
        granted[i] = request.input;
    }
    for (size_t i = 0; self->holders && i < count; i++)
        self->holders[requests[i].output] = self->headers[outputs[requests[i].output].flit].id;
}

void routers_allocate_channels(struct router_model *self) {
    struct simulation *simulation = self->model.simulation;
    word_list *granted =
        delay_slot(&self->lines[LINE_GRANTED], simulation->cycle + self->run.design.vc_delay);
    active_list(&self->waiting, &self->members, simulation->error);
    if (!list_reserve(granted, self->members.count, simulation->error))
        return;
    for (size_t done = 0, count = 0; done < self->members.count; done += count) {
        const uint32_t *channels = self->members.items + done;
        count = routers_chunk(self, channels, self->members.count - done);
        route_heads(self, channels, count);
        const size_t winners = accept_outputs(self, claim_outputs(self, channels, count));
        hand_over(self, winners, granted->items + granted->count);
        granted->count += winners;
    }
}
