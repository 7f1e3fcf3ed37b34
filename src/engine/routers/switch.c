/* One round of iSLIP that matches input ports to output ports, and the flits that then move. */
#include "engine/routers/state.h"

/* Each input with a flit and a credit claims its output port. Among the channels of one input port
 * that want the same output, the claim also settles whose turn it is. */
static size_t claim_ports(struct router_model *self, const uint32_t *channels, size_t count) {
    const struct input *inputs = self->inputs;
    const struct output *outputs = self->outputs;
    struct port *ports = self->ports;
    const unsigned shift = self->shift;
    const uint32_t vc_mask = (1U << shift) - 1;
    const uint32_t buffer = self->run.design.buffer;
    struct request *request = self->requests;
    for (size_t i = 0; i < count; i++) {
        const uint32_t channel = channels[i];
        const uint32_t output = output_of(&inputs[channel], channel);
        struct port *to = &ports[output >> shift];
        const uint32_t places = (channel & ~vc_mask) - (output & ~vc_mask) - to->grant_turn +
                                ((channel - ports[channel >> shift].vc_turn) & vc_mask);
        const uint16_t claim = claim_for(places) & (uint16_t) - (outputs[output].used < buffer);
        to->grant_claim = MAX(to->grant_claim, claim);
        *request = (struct request){channel, output, .claim = claim};
        request += claim != 0;
    }
    return (size_t)(request - self->requests);
}

/* The winners at the outputs claim their input ports. */
static size_t grant_ports(struct router_model *self, size_t count) {
    struct port *ports = self->ports;
    const unsigned shift = self->shift;
    struct request *requests = self->requests;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct request request = requests[i];
        const uint32_t from = request.input >> shift;
        const uint32_t to = request.output >> shift;
        const uint16_t granted = (uint16_t) - (ports[to].grant_claim == request.claim);
        ports[to].grant_claim &= (uint16_t)~granted;
        request.claim = claim_for(to - from - ports[from].accept_turn) & granted;
        ports[from].accept_claim = MAX(ports[from].accept_claim, request.claim);
        requests[kept] = request;
        kept += granted & 1;
    }
    return kept;
}

static size_t accept_ports(struct router_model *self, size_t count) {
    struct port *ports = self->ports;
    const unsigned shift = self->shift;
    struct request *requests = self->requests;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const struct request request = requests[i];
        struct port *from = &ports[request.input >> shift];
        const uint16_t accepted = (uint16_t) - (from->accept_claim == request.claim);
        from->accept_claim &= (uint16_t)~accepted;
        requests[kept] = request;
        kept += accepted & 1;
    }
    return kept;
}

static void record_hops(struct router_model *self, size_t count) {
    const struct simulation *simulation = self->model.simulation;
    struct recorder *recorder = simulation->recorder;
    for (size_t i = 0; i < count; i++) {
        const struct output *output = &self->outputs[self->requests[i].output];
        if (output->flit == BODY || output->flags & (OUTPUT_EJECTS | OUTPUT_DEAD))
            continue;
        struct channel link = channel_named(self, self->requests[i].output);
        recorder->loads[(size_t)link.port * simulation->block.count + link.node -
                        simulation->block.first]++;
        if (recorder->logs_hops)
            recorder_log_hops(recorder, link.port, &link.node, &self->headers[output->flit].id, 1);
    }
}

/* The node takes a flit as soon as it comes, and returns the credit over a link of one cycle. */
static void eject(struct router_model *self, uint32_t number) {
    const struct router_design *design = &self->run.design;
    struct output *output = &self->outputs[number];
    const uint32_t arrival = self->model.simulation->cycle + design->switch_delay + 1;
    schedule(self, LINE_CREDITS, arrival + 2 + design->credit_delay, number);
    if (output->left > 0)
        return;
    schedule_pair(self, LINE_DELIVERED, arrival, number, output->flit);
    output->flit = BODY;
}

/* A dead link swallows a whole packet. If the head had crossed before it died, the router beyond
 * fills the worm up with void flits, which free its channels on their way. */
static bool passes_dead_link(struct router_model *self, uint32_t number) {
    struct simulation *simulation = self->model.simulation;
    struct output *output = &self->outputs[number];
    const struct channel link = channel_named(self, number);
    failure_place(&simulation->failures, FAILURE_DEAD_LINK, simulation->cycle, link.node, link.port,
                  self->holders[number]);
    if (output->flit == BODY)
        return true;
    output->used--;
    if (output->left == 0) {
        self->headers[output->flit].hops -= self->heads[output->flit].run + 1;
        routers_lose(self, output->flit);
        output->flit = BODY;
    }
    return false;
}

/* For every output but a sound link to a local router. */
static void send_specially(struct router_model *self, uint32_t number) {
    struct simulation *simulation = self->model.simulation;
    struct output *output = &self->outputs[number];
    struct port *port = &self->ports[number >> self->shift];
    const uint32_t flags = output->flags;
    if (flags & OUTPUT_EJECTS) {
        eject(self, number);
        return;
    }
    if (output->left == 0)
        output->flags &= (uint16_t)~OUTPUT_VOID;
    if (flags & OUTPUT_DEAD && !passes_dead_link(self, number))
        return;
    const uint32_t input = port->downstream + (number & ((1U << self->shift) - 1));
    const uint32_t flit = flags & (OUTPUT_DEAD | OUTPUT_VOID) ? VOID : output->flit;
    if (flit != VOID) {
        simulation->tally.hops += flit != BODY;
        self->sums[SUM_FLIT_HOPS]++;
        port->carried += is_measured(&self->run, simulation->cycle);
    }
    output->flit = BODY;
    if (flags & OUTPUT_REMOTE)
        routers_mail_flit(self, input, flit);
    else
        schedule_pair(self, LINE_FLITS, simulation->cycle + self->flit_delay, input, flit);
}

/* Takes each winner's flit from its buffer, and returns the credit. */
static void leave_inputs(struct router_model *self, size_t count, word_list *credits,
                         word_list *routed) {
    struct input *inputs = self->inputs;
    struct output *outputs = self->outputs;
    struct port *ports = self->ports;
    struct occupancy *occupancy = self->occupancy;
    const struct request *requests = self->requests;
    const struct active_set moving = self->moving;
    const struct divider by_channels = self->by_channels;
    const unsigned shift = self->shift;
    const uint32_t vc_mask = (1U << shift) - 1;
    uint32_t *credit = credits->items + credits->count;
    uint32_t *front = routed->items + routed->count;
    for (size_t i = 0; i < count; i++) {
        const struct request request = requests[i];
        struct input *input = &inputs[request.input];
        struct port *from = &ports[request.input >> shift];
        from->accept_turn = (uint16_t)((request.output >> shift) - (request.input >> shift) + 1);
        from->vc_turn = (uint16_t)((request.input + 1) & vc_mask);
        const bool tail = --outputs[request.output].left == 0;
        const bool empty = --input->flits == 0;
        input->route &= (uint16_t)(tail - 1);
        active_remove_if(&moving, request.input, tail | empty);
        *front = request.input;
        front += tail & !empty;
        occupancy[divide(request.input, by_channels)].flits--;
        const uint32_t upstream = from->upstream + (request.input & vc_mask);
        if (UNLIKELY(upstream & REMOTE))
            routers_mail_credit(self, upstream);
        else
            *credit++ = upstream;
    }
    credits->count = (size_t)(credit - credits->items);
    routed->count = (size_t)(front - routed->items);
}

/* Sends the flits on sound local links, and returns how many other requests it has kept. */
static size_t enter_links(struct router_model *self, size_t count, word_list *flits) {
    struct simulation *simulation = self->model.simulation;
    struct output *outputs = self->outputs;
    struct port *ports = self->ports;
    struct request *requests = self->requests;
    const unsigned shift = self->shift;
    const uint32_t vc_mask = (1U << shift) - 1;
    const uint32_t measured = is_measured(&self->run, simulation->cycle);
    uint32_t *pair = flits->items + flits->count;
    size_t kept = 0;
    size_t heads = 0;
    for (size_t i = 0; i < count; i++) {
        const struct request request = requests[i];
        struct output *output = &outputs[request.output];
        struct port *to = &ports[request.output >> shift];
        const uint32_t plain = output->flags == 0;
        const uint32_t flit = output->flit;
        to->grant_turn = (uint16_t)((request.input | vc_mask) + 1 - (request.output & ~vc_mask));
        to->carried += measured & plain;
        output->used++;
        output->flit = flit & (plain - 1);
        pair[0] = to->downstream + (request.output & vc_mask);
        pair[1] = flit;
        pair += 2 * plain;
        heads += plain & (flit != BODY);
        requests[kept].output = request.output;
        kept += !plain;
    }
    flits->count = (size_t)(pair - flits->items);
    simulation->tally.hops += heads;
    self->sums[SUM_FLIT_HOPS] += count - kept;
    return kept;
}

static void traverse(struct router_model *self, size_t count) {
    struct simulation *simulation = self->model.simulation;
    const uint32_t cycle = simulation->cycle;
    word_list *flits = delay_slot(&self->lines[LINE_FLITS], cycle + self->flit_delay);
    word_list *credits = delay_slot(&self->lines[LINE_CREDITS], cycle + self->credit_return);
    word_list *routed =
        delay_slot(&self->lines[LINE_ROUTED], cycle + 1 + self->run.design.route_delay);
    if (!list_reserve(flits, 2 * count, simulation->error) ||
        !list_reserve(credits, count, simulation->error) ||
        !list_reserve(routed, count, simulation->error))
        return;
    if (simulation->recorder)
        record_hops(self, count);
    leave_inputs(self, count, credits, routed);
    for (size_t i = 0, special = enter_links(self, count, flits); i < special; i++)
        send_specially(self, self->requests[i].output);
    self->maxima[LAST_MOVE] = cycle;
}

void routers_allocate_switches(struct router_model *self) {
    active_list(&self->moving, &self->members, self->model.simulation->error);
    for (size_t done = 0, count = 0; done < self->members.count; done += count) {
        const uint32_t *channels = self->members.items + done;
        count = routers_chunk(self, channels, self->members.count - done);
        const size_t winners =
            accept_ports(self, grant_ports(self, claim_ports(self, channels, count)));
        if (winners > 0)
            traverse(self, winners);
    }
}
