/* What sources.c shares with injection.c. */
#ifndef TAKT_ENGINE_ROUTERS_SOURCES_H
#define TAKT_ENGINE_ROUTERS_SOURCES_H

#include "engine/routers/internal.h"

void routers_poll(struct router_model *self, uint32_t index, uint32_t cycle);
/* For up to BATCH sources of an open loop, whose ports have just taken their messages. */
void routers_poll_batch(struct router_model *self, const uint32_t *indices, size_t count);
/* Those whose message is created, or whose event is due, in this cycle. */
void routers_wake_sources(struct router_model *self, uint32_t created);

static inline bool port_is_busy(const struct router_model *self, uint32_t port) {
    return self->injectors[port].left > 0 || (self->outgoing && self->outgoing[port].flits_left);
}

static inline bool is_sending(const struct router_model *self, uint32_t index, uint32_t ports) {
    for (uint32_t port = index * ports; port < (index + 1) * ports; port++)
        if (port_is_busy(self, port))
            return true;
    return false;
}

/* In the next cycle a source is awake, asleep or without work. Those that do not sleep are put into
 * a spare slot of the calendar, which is quicker than a branch. */
static inline void plan_source(struct router_model *self, uint32_t index, bool sending) {
    const struct source *source = &self->sources[index];
    const uint32_t cycle = self->model.simulation->cycle;
    const uint32_t created = source->message.created;
    const bool has_work = !sending & !source->idle & !sources_stopped(self, cycle);
    const bool sleeps = has_work & (created > cycle);
    active_remove_if(&self->sending, index, true);
    active_add_if(&self->sending, index, sending | (has_work != sleeps));
    uint32_t *slot = &self->calendar[either(sleeps, created % SOURCE_CALENDAR, SOURCE_CALENDAR)]
                                    [index % CALENDAR_CHAINS];
    self->sleepers[either(sleeps, index, self->source_count)] = (struct sleeper){*slot, created};
    *slot = index + 1;
}

#endif
