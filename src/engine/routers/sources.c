/* The terminals as sources. Each holds only its next message, and sleeps until that is created. */
#include "engine/routers/sources.h"
#include "core/heap.h"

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

void routers_poll(struct router_model *self, uint32_t index, uint32_t cycle) {
    struct source *source = &self->sources[index];
    self->open_sources -= is_open(source);
    source->idle = !workload_poll(self->run.workload, source->messages, cycle, &source->message);
    if (!self->run.workload->open_loop)
        follow_closed_loop(self, index, cycle);
    self->open_sources += is_open(source);
}

void routers_poll_batch(struct router_model *self, const uint32_t *indices, size_t count) {
    if (count == 1) {
        routers_poll(self, *indices, 0);
        return;
    }
    uint32_t sequences[BATCH];
    takt_message *messages[BATCH];
    bool has_one[BATCH];
    for (size_t i = 0; i < count; i++) {
        sequences[i] = self->sources[indices[i]].messages;
        messages[i] = &self->sources[indices[i]].message;
    }
    workload_poll_batch(self->run.workload, sequences, messages, count, has_one);
    for (size_t i = 0; i < count; i++)
        if (!has_one[i]) {
            self->sources[indices[i]].idle = true;
            self->open_sources--;
        }
}

void routers_poll_again(struct router_model *self, uint32_t source, uint32_t cycle) {
    if (!self->sources[source].idle || self->run.workload->open_loop)
        return;
    routers_poll(self, source, cycle);
    plan_source(self, source, is_sending(self, source, self->run.design.injection_ports));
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
        plan_source(self, index, is_sending(self, index, self->run.design.injection_ports));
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
            routers_poll(self, index, 0);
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

void routers_unpark_sources(struct router_model *self, uint32_t first, uint32_t count) {
    word_list *woken = &self->members;
    woken->count = 0;
    unpark(&self->parked_sources, first, count, woken, self->model.simulation->error);
    for (size_t i = 0; i < woken->count; i++)
        active_add_if(&self->sending, woken->items[i], true);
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

/* Takes the source that `link` names out of its chain, if it is due. Returns the next link. */
static inline uint32_t *wake_next(struct router_model *self, uint32_t *link, uint32_t created) {
    const uint32_t index = *link - 1;
    struct sleeper *sleeper = &self->sleepers[index];
    if (sleeper->until > created)
        return &sleeper->next;
    const uint32_t port = index * self->run.design.injection_ports;
    __builtin_prefetch(&self->sources[index]);
    __builtin_prefetch(&self->sources[index].idle);
    __builtin_prefetch(&self->injectors[port]);
    __builtin_prefetch(&self->outputs[self->channels + (port << self->shift)]);
    active_add_if(&self->sending, index, true);
    *link = sleeper->next;
    return link;
}

void routers_wake_sources(struct router_model *self, uint32_t created) {
    while (self->events.count > 0 && self->events.items[0] >> 32 <= created) {
        const uint32_t index = (uint32_t)self->events.items[0];
        heap_pop(&self->events, is_earlier);
        if (self->sources[index].event <= created)
            routers_poll_again(self, index, created);
    }
    uint32_t *const firsts = self->calendar[created % SOURCE_CALENDAR];
    uint32_t *links[CALENDAR_CHAINS];
    uint32_t any = 0;
    for (size_t chain = 0; chain < CALENDAR_CHAINS; chain++)
        any |= *(links[chain] = &firsts[chain]);
    while (any) {
        any = 0;
        for (size_t chain = 0; chain < CALENDAR_CHAINS; chain++)
            if (*links[chain])
                any |= *(links[chain] = wake_next(self, links[chain], created));
    }
}
