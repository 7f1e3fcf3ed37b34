/* What becomes of single flits that have crossed a switch. */
#include "engine/routers/allocator.h"
#include "engine/routers/planes.h"

/* Only heads on live links to other routers count. */
void routers_record_hop(struct router_model *self, uint32_t output, uint32_t handle) {
    const struct simulation *simulation = self->model.simulation;
    struct recorder *recorder = simulation->recorder;
    const uint32_t far = self->ports[output >> self->shift].link;
    if (leads_to_terminal(self, far) || far == ABSENT || far_end(self, far).dead)
        return;
    takt_channel link = channel_named(self, output);
    recorder->loads[(size_t)link.port * simulation->range.count + link.node -
                    simulation->range.first]++;
    if (!recorder->logs_hops)
        return;
    const struct header *header = &self->headers[handle];
    const uint64_t *rows_less_ids = self->rows_less_ids.bytes;
    uint64_t row = header->id + rows_less_ids[header->source];
    recorder_log_hops(recorder, link.port, &link.node, &row, 1);
}

void routers_eject_tails(struct router_model *self, const uint32_t *outputs, size_t count) {
    const struct simulation *simulation = self->model.simulation;
    word_list *tails = delay_slot(&self->lines[LINE_DELIVERED],
                                  simulation->cycle + line_delay(self, LINE_DELIVERED));
    if (!list_reserve(tails, 2 * count, simulation->error))
        return;
    uint32_t *pair = tails->items + tails->count;
    struct worm *worms = self->worms;
    for (size_t i = 0; i < count; i++) {
        *pair++ = outputs[i];
        *pair++ = worms[outputs[i]].flit;
        worms[outputs[i]].flit = BODY;
    }
    tails->count += 2 * count;
}

static void count_flit(struct router_model *self, struct port *port) {
    const uint32_t measured = is_measured(&self->run, self->model.simulation->cycle);
    set_grant_pointer(self, port, port->grant_pointer + (measured << self->channel_bits));
}

/* A terminal takes a flit as soon as it comes, and returns the credit in the next cycle. */
static void eject(struct router_model *self, uint32_t output, uint32_t handle, bool tail) {
    const takt_router_design *design = &self->run.design;
    const uint32_t arrival =
        self->model.simulation->cycle + design->switch_delay + self->terminal_delay;
    enqueue(self, LINE_CREDITS, arrival + self->ejection_credit_delay, output);
    if (self->ejecting)
        self->ejecting[terminal_port_at(self, output >> self->shift)]--;
    count_flit(self, &self->ports[output >> self->shift]);
    if (tail)
        enqueue_pair(self, LINE_DELIVERED, arrival, output, handle);
    else
        self->worms[output].flit = handle;
}

/* A dead link swallows a whole packet. If the head had crossed before it died, the router beyond
 * fills the worm up with void flits, which free its channels on their way. */
static bool passes_dead_link(struct router_model *self, uint32_t output, uint32_t flit, bool tail) {
    struct simulation *simulation = self->model.simulation;
    const takt_channel link = channel_named(self, output);
    observe_failure_site(simulation, FAILURE_DEAD_LINK, link.node, link.port,
                         self->holders ? self->holders[output] : UINT64_MAX);
    if (!is_head(flit))
        return true;
    self->outputs[output].credits_out--;
    if (self->sliced)
        sliced_refund_credit(self, output);
    if (tail) {
        self->heads[flit].hops -= self->heads[flit].run + 1;
        routers_lose(self, flit);
    } else {
        self->worms[output].flit = flit;
    }
    return false;
}

/* For all but a real flit on a live link to a local router. */
void routers_send_slow_path(struct router_model *self, uint32_t output, uint32_t head, bool tail) {
    struct simulation *simulation = self->model.simulation;
    struct port *port = &self->ports[output >> self->shift];
    uint32_t flit = head;
    if (head == NO_PACKET) {
        flit = self->worms[output].flit;
        self->worms[output].flit = BODY;
    }
    if (leads_to_terminal(self, port->link)) {
        eject(self, output, flit, tail);
        return;
    }
    if (port->link == ABSENT) {
        const takt_channel link = channel_named(self, output);
        takt_fail(
            simulation->error, TAKT_BAD_INPUT,
            "%s routing sends a packet through port %u of node %u, which has no link; it must "
            "take links that exist",
            self->run.routing->ops->name, link.port, link.node);
        return;
    }
    const struct far_port far = far_end(self, port->link + (output & ((1U << self->shift) - 1)));
    if (far.dead && !passes_dead_link(self, output, flit, tail))
        return;
    flit = far.dead ? VOID : flit;
    if (flit != VOID) {
        observe_hop_count(simulation, flit != BODY);
        self->sums[SUM_FLIT_HOPS]++;
        count_flit(self, port);
    } else if (!tail) {
        self->worms[output].flit = VOID;
    }
    if (far.rank == simulation->comm->rank)
        enqueue_flit(self, simulation->cycle + flit_delay_into(self, far.channel), far.channel,
                     flit);
    else
        routers_send_flit(self, far, flit);
}

void routers_return_credits(struct router_model *self, const uint32_t *inputs, size_t count) {
    const struct simulation *simulation = self->model.simulation;
    const uint32_t delay = self->timings[simulation->network->link_classes].credit_return;
    word_list *to_sources = delay_slot(&self->lines[LINE_CREDITS], simulation->cycle + delay);
    if (!list_reserve(to_sources, count, simulation->error))
        return;
    uint32_t *restrict credits = to_sources->items + to_sources->count;
    const unsigned shift = self->shift;
    SCALAR_LOOP(i, count)
        credits[i] = upstream_of(self, inputs[i] >> shift) + inputs[i] % (1U << shift);
    to_sources->count += count;
}
