/* The terminals as senders. Each holds only its next message, and sleeps until that is created.
 * From the next cycle on, one of its ports takes the message and sends it packet by packet. */
#include "core/heap.h"
#include "engine/routers/state.h"

#include <string.h>

static bool is_earlier(const void *a, const void *b) {
    return *(const uint64_t *)a < *(const uint64_t *)b;
}

static bool is_open(const struct source *source) {
    return !source->idle || source->event != TAKT_NEVER;
}

static void schedule_event(struct router_model *self, uint32_t index) {
    const uint64_t event = (uint64_t)self->sources[index].event << 32 | index;
    if (self->sources[index].event != TAKT_NEVER)
        (void)heap_push(&self->events, &event, is_earlier, self->model.simulation->error);
}

/* A closed loop's message goes into the log. Without a message, its next event is scheduled. */
static void follow_closed_loop(struct router_model *self, uint32_t index, uint32_t cycle) {
    takt_workload *workload = self->run.workload;
    struct source *source = &self->sources[index];
    const takt_terminal terminal = source->message.source;
    const uint32_t earlier = source->event;
    source->event = source->idle && workload->ops->next_event
                        ? workload->ops->next_event(workload, terminal)
                        : TAKT_NEVER;
    source->event = MAX(source->event, cycle + 1);
    if (source->event != earlier)
        schedule_event(self, index);
    if (source->idle)
        return;
    if (source->packets + workload_packets(workload, source->message.flits) > UINT32_MAX)
        takt_fail(workload->error, TAKT_BAD_INPUT,
                  "terminal %u is past the limit of 2^32 packets; use longer packets", terminal);
    const struct logged_message logged = {node_of(self, terminal), source->packets,
                                          source->message};
    if (self->keeps_outcomes)
        (void)list_push(&self->log, logged, workload->error);
}

static inline void poll(struct router_model *self, uint32_t index, uint32_t cycle) {
    struct source *source = &self->sources[index];
    self->open_sources -= is_open(source);
    source->idle = !workload_poll(self->run.workload, source->messages, cycle, &source->message);
    if (!self->run.workload->open_loop)
        follow_closed_loop(self, index, cycle);
    self->open_sources += is_open(source);
}

static inline bool port_is_busy(const struct router_model *self, uint32_t port) {
    return self->injectors[port].left > 0 || (self->outgoing && self->outgoing[port].flits_left);
}

static inline bool is_sending(const struct router_model *self, uint32_t index, uint32_t ports) {
    for (uint32_t port = index * ports; port < (index + 1) * ports; port++)
        if (port_is_busy(self, port))
            return true;
    return false;
}

/* For a source that is not sending: in the next cycle it is awake, asleep or without work. */
static inline void plan_source(struct router_model *self, uint32_t index) {
    const struct source *source = &self->sources[index];
    const uint32_t cycle = self->model.simulation->cycle;
    const bool has_work = !source->idle && !sources_stopped(self, cycle);
    if (has_work && source->message.created <= cycle) {
        active_add_if(&self->sending, index, true);
        return;
    }
    active_remove_if(&self->sending, index, true);
    if (has_work) {
        uint32_t *slot = &self->calendar[source->message.created % SOURCE_CALENDAR];
        self->sleepers[index] = (struct sleeper){*slot, source->message.created};
        *slot = index + 1;
    }
}

void routers_poll_again(struct router_model *self, uint32_t source, uint32_t cycle) {
    if (!self->sources[source].idle || self->run.workload->open_loop)
        return;
    poll(self, source, cycle);
    if (!is_sending(self, source, self->run.design.injection_ports))
        plan_source(self, source);
}

void routers_plan_sources(struct router_model *self) {
    memset(self->calendar, 0, sizeof self->calendar);
    self->open_sources = self->events.count = self->uncut_messages = 0;
    for (uint32_t port = 0;
         self->outgoing && port < self->source_count * self->run.design.injection_ports; port++)
        self->uncut_messages += self->outgoing[port].flits_left > 0;
    for (uint32_t index = 0; index < self->source_count; index++) {
        self->open_sources += is_open(&self->sources[index]);
        schedule_event(self, index);
        if (is_sending(self, index, self->run.design.injection_ports))
            active_add_if(&self->sending, index, true);
        else
            plan_source(self, index);
    }
}

void routers_open_sources(struct router_model *self) {
    const struct simulation *simulation = self->model.simulation;
    for (uint32_t index = 0; index < self->source_count; index++) {
        const takt_node node = simulation->range.first + index / self->router_sources;
        const takt_terminal terminal =
            takt_first_terminal(simulation->network, node) + index % self->router_sources;
        const bool present = terminal < takt_first_terminal(simulation->network, node + 1);
        self->sources[index] = (struct source){.message.source = present ? terminal : TAKT_NO_NODE,
                                               .first_id = (uint64_t)terminal << 32,
                                               .event = TAKT_NEVER,
                                               .idle = true};
        if (present)
            poll(self, index, 0);
    }
    for (uint32_t port = 0; port < simulation->range.count * self->terminal_ports; port++)
        self->injectors[port].vc = self->run.design.vcs - 1;
    routers_plan_sources(self);
}

void routers_close_load(struct router_model *self, enum status status) {
    self->status = status;
    if (self->run.load == 0)
        return;
    const uint32_t end = self->run.workload->last_cycle = routers_load_end(&self->model);
    for (uint32_t index = 0; index < self->source_count; index++) {
        struct source *source = &self->sources[index];
        if (!source->idle && source->message.created > end) {
            source->idle = true;
            self->open_sources--;
        }
    }
}

uint32_t routers_next_creation(const struct router_model *self) {
    uint32_t next = TAKT_NEVER;
    for (uint32_t index = 0; index < self->source_count; index++) {
        const struct source *source = &self->sources[index];
        if (is_sending(self, index, self->run.design.injection_ports))
            return 0;
        next = MIN(next, !source->idle ? source->message.created : source->event);
    }
    return next;
}

static void wake_sources(struct router_model *self, uint32_t created) {
    const uint32_t ports = self->run.design.injection_ports;
    while (self->events.count > 0 && self->events.items[0] >> 32 <= created) {
        const uint32_t index = (uint32_t)self->events.items[0];
        heap_pop(&self->events, is_earlier);
        if (self->sources[index].event <= created)
            routers_poll_again(self, index, created);
    }
    for (uint32_t *link = &self->calendar[created % SOURCE_CALENDAR]; *link;) {
        struct sleeper *sleeper = &self->sleepers[*link - 1];
        if (sleeper->until > created) {
            link = &sleeper->next;
            continue;
        }
        __builtin_prefetch(&self->sources[*link - 1]);
        __builtin_prefetch(&self->sources[*link - 1].idle);
        __builtin_prefetch(&self->injectors[(size_t)(*link - 1) * ports]);
        __builtin_prefetch(
            &self->credits_out[self->channels + ((*link - 1) * ports << self->shift)]);
        active_add_if(&self->sending, *link - 1, true);
        *link = sleeper->next;
    }
}

static inline bool is_ready(const struct router_model *self, const struct source *source) {
    return !source->idle && source->message.created < self->model.simulation->cycle &&
           !sources_stopped(self, self->model.simulation->cycle);
}

/* Deliveries of this cycle are yet to come, so the source is polled as of the cycle before. */
static inline void take_message(struct router_model *self, uint32_t index, uint64_t packets) {
    self->sources[index].messages++;
    self->sources[index].packets += (uint32_t)packets;
    poll(self, index, self->model.simulation->cycle - 1);
}

static void drop_unreachable(struct router_model *self, uint32_t index) {
    takt_workload *workload = self->run.workload;
    const struct source *source = &self->sources[index];
    while (is_ready(self, source) &&
           !routing_reaches(self->run.routing, node_of(self, source->message.source),
                            node_of(self, source->message.destination))) {
        const uint64_t packets = workload_packets(workload, source->message.flits);
        struct header header = {source->first_id + source->packets,
                                .source = source->message.source};
        for (uint64_t i = 0; i < packets; i++, header.id++)
            routers_keep_outcome(self, &header, OUTCOME_UNREACHABLE);
        self->sums[SUM_UNREACHABLE] += packets;
        if (workload->ops->sent)
            workload->ops->sent(workload, &source->message, self->model.simulation->cycle - 1);
        take_message(self, index, packets);
    }
}

ALWAYS_INLINE uint32_t create_packet(struct router_model *self, const takt_message *message,
                                     uint64_t id, uint32_t flits) {
    const takt_routing *routing = self->run.routing;
    const uint32_t variant =
        routing->variants > 1
            ? (uint32_t)((hash_pair(self->routes_key, id, 0) >> 32) * routing->variants >> 32)
            : 0;
    const takt_route_state route_state = routing_begin(
        routing, node_of(self, message->source), node_of(self, message->destination), variant);
    self->sums[SUM_BEGUN]++;
    return packet_create(
        self, &(struct packet){{.flits = flits, .flags = routing->adaptive ? HEAD_ADAPTIVE : 0},
                               {id, route_state, message->source, message->created,
                                self->model.simulation->cycle, 0}});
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
    const uint32_t handle = create_packet(self, message, outgoing->next_id++, flits);
    self->envelopes[handle] =
        (struct envelope){message->tag, message->flits, message->destination, message->sequence};
    outgoing->flits_left -= flits - workload->header_flits;
    self->uncut_messages -= outgoing->flits_left == 0;
    return handle;
}

/* Packets take the channels with room by round robin. Returns the head, if one could begin. */
ALWAYS_INLINE uint32_t begin_packet(struct router_model *self, uint32_t index, uint32_t port,
                                    bool plain) {
    const takt_router_design *design = &self->run.design;
    const struct source *source = &self->sources[index];
    const uint16_t *credits_out = &self->credits_out[self->channels + (port << self->shift)];
    if (plain || self->outgoing[port].flits_left == 0) {
        if (self->run.routing->ops->reaches)
            drop_unreachable(self, index);
        if (!is_ready(self, source))
            return NO_PACKET;
    }
    uint32_t vc = self->injectors[port].vc;
    for (uint32_t tries = design->vcs; tries > 0; tries--) {
        vc = vc + 1 < design->vcs ? vc + 1 : 0;
        if (credits_out[vc] == design->buffer)
            continue;
        const uint32_t handle =
            plain ? create_packet(self, &source->message, source->first_id + source->packets,
                                  (uint32_t)source->message.flits)
                  : cut_packet(self, index, &self->outgoing[port]);
        if (plain)
            take_message(self, index, 1);
        self->injectors[port] = (struct terminal_port){self->heads[handle].flits, vc};
        return handle;
    }
    return NO_PACKET;
}

/* Returns whether the port could send a flit. */
ALWAYS_INLINE bool send_flit(struct router_model *self, uint32_t index, uint32_t port, bool plain) {
    const uint32_t cycle = self->model.simulation->cycle;
    const uint32_t link = (self->channels >> self->shift) + port;
    struct terminal_port *injector = &self->injectors[port];
    if (!plain && self->has_slow_links && !link_is_free(self, link))
        return false;
    const uint32_t flit = injector->left ? BODY : begin_packet(self, index, port, plain);
    uint16_t *credits_out = &self->credits_out[(link << self->shift) + injector->vc];
    if (injector->left == 0 || *credits_out == self->run.design.buffer)
        return false;
    ++*credits_out;
    injector->left--;
    const uint32_t router = plain ? index : index / self->router_sources;
    const uint32_t input = port + (router + 1) * (self->router_ports - self->terminal_ports);
    enqueue_flit(self, cycle + self->terminal_delay, (input << self->shift) + injector->vc, flit);
    if (!plain && self->has_slow_links)
        occupy_link(self, link);
    self->maxima[LAST_MOVE] = cycle;
    return true;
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
            poll(self, index, cycle);
    }
}

/* A `plain` run has no envelopes, and so one port on each router, at full rate. */
ALWAYS_INLINE void inject_all(struct router_model *self, bool plain) {
    const uint32_t ports = plain ? 1 : self->run.design.injection_ports;
    /* Only a credit wakes a parked source, so it must wait for nothing else. */
    const bool may_park =
        should_park(self->model.simulation->cycle) && ports == 1 && !self->has_slow_links;
    const bool plain_bodies = !plain && self->terminal_ports == 1 && !self->has_slow_links;
    for (size_t i = 0; i < self->members.count; i++) {
        const uint32_t index = self->members.items[i];
        if (plain_bodies && self->injectors[index].left > 1 && send_flit(self, index, index, true))
            continue;
        bool moved = false;
        for (uint32_t port = index * ports; port < (index + 1) * ports; port++)
            moved |= send_flit(self, index, port, plain);
        if (!plain && self->run.workload->ops->sent)
            report_sent(self, index);
        const bool sending =
            plain ? self->injectors[index].left > 0 : is_sending(self, index, ports);
        if (!moved && may_park && (sending || is_ready(self, &self->sources[index])))
            active_put_to_sleep(&self->sending, index);
        else if (!sending)
            plan_source(self, index);
    }
}

void routers_inject(struct router_model *self) {
    struct simulation *simulation = self->model.simulation;
    wake_sources(self, simulation->cycle - 1);
    active_list(&self->sending, &self->members, simulation->error);
    if (self->has_envelopes)
        inject_all(self, false);
    else
        inject_all(self, true);
}
