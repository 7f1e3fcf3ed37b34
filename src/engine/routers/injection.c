/* From the cycle after a message is created, one of its terminal's ports takes it, and sends it
 * packet by packet. A `plain` run has no envelopes, and so one port on each terminal, at full rate.
 */
#include "engine/routers/allocator.h"
#include "engine/routers/sources.h"

static inline bool is_ready(const struct router_model *self, const struct source *source) {
    return !source->idle && source->message.created < self->model.simulation->cycle &&
           !sources_stopped(self, self->model.simulation->cycle);
}

static inline void count_message(struct source *source, uint64_t packets) {
    source->messages++;
    source->packets += (uint32_t)packets;
}

/* Deliveries of this cycle are yet to come, so the source is polled as of the cycle before. */
static inline void take_message(struct router_model *self, uint32_t index, uint64_t packets) {
    count_message(&self->sources[index], packets);
    routers_poll(self, index, self->model.simulation->cycle - 1);
}

static void drop_unreachable(struct router_model *self, uint32_t index) {
    takt_workload *workload = self->run.workload;
    const struct source *source = &self->sources[index];
    while (is_ready(self, source) &&
           !routing_reaches(self->run.routing, node_of(self, source->message.source),
                            node_of(self, source->message.destination))) {
        const uint64_t packets = workload_packets(workload, source->message.flits);
        struct packet packet = {
            .header = {.id = source->first_id + source->packets, .source = source->message.source}};
        for (uint64_t i = 0; i < packets; i++, packet.header.id++)
            routers_keep_outcome(self, &packet, OUTCOME_UNREACHABLE);
        self->sums[SUM_UNREACHABLE] += packets;
        if (workload->ops->sent)
            workload->ops->sent(workload, &source->message, self->model.simulation->cycle - 1);
        take_message(self, index, packets);
    }
}

ALWAYS_INLINE uint32_t create_packet(struct router_model *self, uint32_t index,
                                     const takt_message *message, uint64_t id, uint32_t flits) {
    const takt_routing *routing = self->run.routing;
    const uint32_t variant =
        routing->variants > 1
            ? (uint32_t)((hash_pair(self->routes_key, id, 0) >> 32) * routing->variants >> 32)
            : 0;
    const takt_route_state route_state = routing_begin(
        routing, self->model.simulation->range.first + divide(index, self->by_sources),
        node_of(self, message->destination), variant);
    self->sums[SUM_BEGUN]++;
    const uint32_t handle = packet_allocate(self);
    self->heads[handle] =
        (struct head){handle, flits, .flags = routing->adaptive ? HEAD_ADAPTIVE : 0, route_state};
    self->headers[handle] = (struct header){id, message->source, message->created,
                                            self->model.simulation->cycle, message->destination};
    return handle;
}

/* The next packet of the port's message, or the first of the source's. */
static uint32_t cut_packet(struct router_model *self, uint32_t index, struct outgoing *outgoing) {
    const takt_workload *workload = self->run.workload;
    const struct source *source = &self->sources[index];
    if (outgoing->flits_left == 0) {
        *outgoing = (struct outgoing){source->message, source->message.flits,
                                      source->first_id + source->packets};
        self->uncut_messages++;
        take_message(self, index, workload_packets(workload, outgoing->flits_left));
    }
    const takt_message *message = &outgoing->message;
    const uint32_t flits = workload_packet_flits(workload, outgoing->flits_left);
    const uint32_t handle = create_packet(self, index, message, outgoing->next_id++, flits);
    self->envelopes[handle] = (struct envelope){message->tag, message->flits, message->sequence};
    outgoing->flits_left -= flits - workload->header_flits;
    self->uncut_messages -= outgoing->flits_left == 0;
    return handle;
}

/* Some of the awake sources, on their way through a cycle. */
struct injection {
    const uint32_t *sources;
    size_t count;
    uint32_t ports; /* of each */
    bool plain;
    bool may_park; /* only a credit wakes a parked source, so it must wait for nothing else */
    /* The ports that are free for a packet; the sources that are not in the middle of one on every
     * port; and those that wait for a credit. */
    uint32_t *starters, *unsettled, *blocked;
    size_t starter_count, unsettled_count, blocked_count;
};

static inline uint32_t source_link(const struct router_model *self, uint32_t port) {
    return port_count(self) + port;
}

/* The first input that the port of source `index` feeds. */
static inline uint32_t input_of(const struct router_model *self, uint32_t index, uint32_t port) {
    const uint32_t link_ports = self->router_ports - self->terminal_ports;
    return (port + (divide(index, self->by_sources) + 1) * link_ports) << self->shift;
}

ALWAYS_INLINE void send_bodies(struct router_model *self, struct injection *at, word_list *bodies,
                               uint32_t ports, bool slow) {
    const uint32_t buffer = self->run.design.buffer;
    uint32_t *body = bodies->items + bodies->count;
    for (const uint32_t *index = at->sources; index < at->sources + at->count; index++) {
        bool unsettled = false;
        for (uint32_t port = *index * ports; port - *index * ports < ports; port++) {
            const struct terminal_port injector = self->injectors[port];
            const uint32_t link = source_link(self, port);
            struct output *output = &self->outputs[(link << self->shift) + injector.vc];
            const bool is_free = !slow || link_is_free(self, link);
            const bool sends = is_free & (injector.left > 0) & (output->credits_out < buffer);
            output->credits_out += sends;
            self->injectors[port].left = injector.left - sends;
            unsettled |= injector.left == sends;
            *body = input_of(self, *index, port) + injector.vc;
            body += sends;
            at->starters[at->starter_count] = port;
            at->starter_count += is_free & (injector.left == 0);
            if (slow && sends)
                occupy_link(self, link);
            if (at->may_park && injector.left > 0 && !sends)
                at->blocked[at->blocked_count++] = *index;
        }
        at->unsettled[at->unsettled_count] = *index;
        at->unsettled_count += unsettled;
    }
    bodies->count = (size_t)(body - bodies->items);
}

/* Packets take the channels with room by round robin. Returns `vcs` if there is none. */
static inline uint32_t channel_with_room(const struct router_model *self, uint32_t port) {
    const takt_router_design *design = &self->run.design;
    const struct output *outputs = &self->outputs[source_link(self, port) << self->shift];
    uint32_t vc = self->injectors[port].vc;
    for (uint32_t tries = design->vcs; tries > 0; tries--) {
        vc = either(vc + 1 < design->vcs, vc + 1, 0);
        if (outputs[vc].credits_out < design->buffer)
            return vc;
    }
    return design->vcs;
}

ALWAYS_INLINE void send_heads(struct router_model *self, struct injection *at, word_list *heads) {
    uint32_t *pair = heads->items + heads->count;
    size_t begun = 0;
    for (size_t i = 0; i < at->starter_count; i++) {
        const uint32_t port = at->starters[i];
        const uint32_t index = at->ports == 1 ? port : port / at->ports;
        const struct source *source = &self->sources[index];
        if (at->plain || self->outgoing[port].flits_left == 0) {
            if (self->run.routing->ops->reaches)
                drop_unreachable(self, index);
            if (!is_ready(self, source))
                continue;
        }
        const uint32_t vc = channel_with_room(self, port);
        if (vc == self->run.design.vcs) {
            at->blocked[at->blocked_count] = index;
            at->blocked_count += at->may_park;
            continue;
        }
        const uint32_t handle = at->plain ? create_packet(self, index, &source->message,
                                                          source->first_id + source->packets,
                                                          (uint32_t)source->message.flits)
                                          : cut_packet(self, index, &self->outgoing[port]);
        if (at->plain) { /* these sources are polled together, below */
            count_message(&self->sources[index], 1);
            at->starters[begun++] = index;
        } else if (self->has_slow_links) {
            occupy_link(self, source_link(self, port));
        }
        self->injectors[port] = (struct terminal_port){self->heads[handle].flits - 1, vc};
        self->outputs[(source_link(self, port) << self->shift) + vc].credits_out++;
        *pair++ = input_of(self, index, port) + vc;
        *pair++ = handle;
    }
    heads->count = (size_t)(pair - heads->items);
    if (begun > 0)
        routers_poll_batch(self, at->starters, begun);
}

/* Only after all ports have polled, so that the workload's cycles never run backwards. */
static void report_sent(struct router_model *self, uint32_t index) {
    takt_workload *workload = self->run.workload;
    const uint32_t cycle = self->model.simulation->cycle;
    const uint32_t ports = self->run.design.injection_ports;
    for (uint32_t port = index * ports; port < (index + 1) * ports; port++) {
        takt_message *message = &self->outgoing[port].message;
        if (message->flits == 0 || port_is_busy(self, port))
            continue;
        workload->ops->sent(workload, message, cycle);
        message->flits = 0;
        if (self->sources[index].idle && !workload->open_loop)
            routers_poll(self, index, cycle);
    }
}

ALWAYS_INLINE void inject(struct router_model *self, const uint32_t *sources, size_t count,
                          bool plain) {
    struct simulation *simulation = self->model.simulation;
    const uint32_t ports = plain ? 1 : self->run.design.injection_ports;
    const uint32_t arrival = simulation->cycle + self->terminal_delay;
    word_list *bodies = delay_slot(&self->lines[LINE_BODIES], arrival);
    word_list *heads = delay_slot(&self->lines[LINE_HEADS], arrival);
    if (!list_reserve(bodies, count * ports, simulation->error) ||
        !list_reserve(heads, 2 * count * ports, simulation->error))
        return;
    struct injection at = {sources,
                           count,
                           ports,
                           plain,
                           should_park(simulation->cycle) && ports == 1 && !self->has_slow_links,
                           self->scratch->sources.starters,
                           self->scratch->sources.unsettled,
                           .blocked = self->scratch->sources.blocked};
    for (size_t i = 0; leaves_cache(self) && i < count; i++) {
        __builtin_prefetch(&self->injectors[sources[i] * ports]);
        __builtin_prefetch(&self->outputs[source_link(self, sources[i] * ports) << self->shift]);
        __builtin_prefetch(&self->sources[sources[i]].message.created);
        __builtin_prefetch(&self->sources[sources[i]].idle);
    }
    const size_t words = bodies->count + heads->count;
    if (plain && self->single_flits) {
        memcpy(at.starters, sources, (at.starter_count = count) * sizeof *sources);
        memcpy(at.unsettled, sources, (at.unsettled_count = count) * sizeof *sources);
    } else if (plain || (ports == 1 && !self->has_slow_links)) {
        send_bodies(self, &at, bodies, 1, false);
    } else {
        send_bodies(self, &at, bodies, ports, self->has_slow_links);
    }
    send_heads(self, &at, heads);
    if (bodies->count + heads->count > words)
        self->maxima[LAST_MOVE] = simulation->cycle;
    for (const uint32_t *index = at.unsettled; index < at.unsettled + at.unsettled_count; index++) {
        if (!plain && self->run.workload->ops->sent)
            report_sent(self, *index);
        plan_source(self, *index,
                    plain ? self->injectors[*index].left > 0 : is_sending(self, *index, ports));
    }
    for (size_t i = 0; i < at.blocked_count; i++) {
        active_remove_if(&self->sending, at.blocked[i], true);
        park(&self->parked_sources, at.blocked[i]);
    }
}

void routers_inject(struct router_model *self) {
    struct simulation *simulation = self->model.simulation;
    routers_wake_sources(self, simulation->cycle - 1);
    active_list(&self->sending, &self->members, simulation->error);
    const size_t batch = ceil_div(BATCH, self->run.design.injection_ports);
    for (size_t done = 0; done < self->members.count; done += batch) {
        const size_t count = MIN(batch, self->members.count - done);
        if (self->has_envelopes)
            inject(self, self->members.items + done, count, false);
        else
            inject(self, self->members.items + done, count, true);
    }
}
