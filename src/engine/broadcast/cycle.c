/* One cycle of a broadcast: nodes send, messages claim links, and the winners move. */
#include "core/random.h"
#include "engine/broadcast/state.h"

#include <string.h>

static void launch(struct broadcast_model *self, const struct sender *sender,
                   const struct unicast *unicast) {
    const struct simulation *simulation = self->model.simulation;
    struct message message = {
        .node = sender->node,
        .parent = sender->node,
        .step = sender->step,
        .earliest = simulation->cycle - 1 + unicast->least_hops,
        .route_state = {.destination = unicast->destination},
        .segment = {.hops = unicast->port != TAKT_NO_PORT, .port = unicast->port},
        .range = unicast->range};
    if (unicast->port == TAKT_NO_PORT) {
        if (!routing_reaches(self->routing, sender->node, unicast->destination))
            return;
        message.route_state = routing_begin(self->routing, sender->node, unicast->destination, 0);
        message.segment = routing_next(self->routing, message.node, &message.route_state);
    }
    if (self->timeline)
        broadcast_time_launch(self, &message);
    (void)list_push(&self->flight, message, simulation->error);
}

/* A step is one unicast, or in a flood one on each of the node's links in the tree. */
static void send(struct broadcast_model *self) {
    const struct broadcast_schedule *schedule = self->schedule;
    size_t kept = 0;
    for (size_t i = 0; i < self->senders.count; i++) {
        struct sender sender = self->senders.items[i];
        struct unicast unicast;
        sender.step++;
        while (schedule->next(schedule, sender.node, &sender.range, &unicast)) {
            launch(self, &sender, &unicast);
            if (schedule->method != BROADCAST_FLOOD) {
                self->senders.items[kept++] = sender;
                break;
            }
        }
    }
    self->senders.count = kept;
}

static uint64_t link_of(const struct broadcast_model *self, const struct message *message) {
    const struct simulation *simulation = self->model.simulation;
    return (uint64_t)(message->node - simulation->range.first) * simulation->network->ports +
           message->segment.port;
}

/* By port first: a cycle's messages mostly take few ports, whose bits so stay in the cache. */
static uint64_t bit_of(const struct broadcast_model *self, const struct message *message) {
    const struct node_range range = self->model.simulation->range;
    return (uint64_t)message->segment.port * range.count + (message->node - range.first);
}

static bool meets_dead_link(const struct broadcast_model *self, const struct message *message) {
    struct simulation *simulation = self->model.simulation;
    const struct port_faults *faults = faults_on_port(&simulation->faults, message->segment.port);
    if (!faults || !bit_test(faults->dead, message->node - simulation->range.first))
        return false;
    observe_failure_site(simulation, FAILURE_DEAD_LINK, message->node, message->segment.port,
                         packet_to(self, message->route_state.destination));
    return true;
}

/* Returns whether two messages want one link. */
static bool claim_links(struct broadcast_model *self) {
    bool contested = false;
    for (size_t i = 0; i < self->flight.count;) {
        struct message *message = &self->flight.items[i];
        if (message->segment.hops == 0)
            message->segment = routing_next(self->routing, message->node, &message->route_state);
        if (UNLIKELY(meets_dead_link(self, message))) {
            if (self->timeline)
                broadcast_time_loss(self, message);
            *message = self->flight.items[--self->flight.count];
            continue;
        }
        const uint64_t bit = bit_of(self, message);
        if (UNLIKELY(bit_test(self->taken, bit))) {
            bit_set(self->wanted_twice, bit);
            contested = true;
        }
        bit_set(self->taken, bit);
        i++;
    }
    return contested;
}

static int by_precedence(const void *left, const void *right) {
    const struct message *a = left;
    const struct message *b = right;
    if (a->step != b->step)
        return a->step < b->step ? -1 : 1;
    return (a->route_state.destination > b->route_state.destination) -
           (a->route_state.destination < b->route_state.destination);
}

/* The first message in the list gets a link, so rivals need an order that no partition changes. */
static void order_rivals(struct broadcast_model *self) {
    struct message *flight = self->flight.items;
    size_t rivals = 0;
    for (size_t i = 0; i < self->flight.count; i++)
        if (bit_test(self->wanted_twice, bit_of(self, &flight[i]))) {
            const struct message rival = flight[i];
            flight[i] = flight[rivals];
            flight[rivals++] = rival;
        }
    qsort(flight, rivals, sizeof *flight, by_precedence);
    for (size_t i = 0; i < rivals; i++)
        self->wanted_twice[bit_of(self, &flight[i]) / 64] = 0;
}

/* Returns whether the message is still on this rank. */
static bool hop(struct broadcast_model *self, struct message *message) {
    struct simulation *simulation = self->model.simulation;
    const uint64_t bit = bit_of(self, message);
    if (UNLIKELY(!bit_test(self->taken, bit))) {
        self->counters[WAITS]++;
        message->earliest++;
        return true;
    }
    self->taken[bit / 64] ^= UINT64_C(1) << bit % 64;
    (void)list_push(&self->hops_by_step, link_of(self, message) << self->step_bits | message->step,
                    simulation->error);
    observe_hop(simulation, message->node, message->segment.port,
                packet_to(self, message->route_state.destination));
    if (self->timeline)
        broadcast_time_hop(self, message);
    message->node = takt_neighbour(simulation->network, message->node, message->segment.port);
    message->segment.hops--;
    message->hops++;
    if (range_holds(simulation->range, message->node)) {
        if (self->timeline)
            broadcast_time_arrival(self, message);
        return true;
    }
    const int owner = partition_owner(&simulation->partition, message->node);
    bytes_append(&buffer_for(&simulation->exchange.outgoing, owner)->bytes, message,
                 sizeof *message, simulation->error);
    return false;
}

void broadcast_emit(struct model *model) {
    struct broadcast_model *self = (struct broadcast_model *)model;
    exchange_expect_all(&model->simulation->exchange);
    send(self);
    if (claim_links(self))
        order_rivals(self);
    size_t kept = 0;
    for (size_t i = 0; i < self->flight.count; i++)
        if (hop(self, &self->flight.items[i]) && kept++ != i)
            self->flight.items[kept - 1] = self->flight.items[i];
    self->flight.count = kept;
}

static void deliver(struct broadcast_model *self, const struct message *message) {
    struct simulation *simulation = self->model.simulation;
    const uint32_t local = message->node - simulation->range.first;
    if (UNLIKELY(receipts_of(self, INFORMED)[local] != UNINFORMED)) {
        self->counters[DUPLICATES]++;
        return;
    }
    receipts_of(self, INFORMED)[local] = simulation->cycle;
    receipts_of(self, STEP)[local] = message->step;
    receipts_of(self, PARENT)[local] = message->parent;
    receipts_of(self, HOPS)[local] = message->hops;
    observe_delivery_count(simulation, 1,
                           digest_of(message->parent, simulation->cycle, message->node));
    (void)list_push(&self->senders, ((struct sender){message->node, message->step, message->range}),
                    simulation->error);
}

static bool has_arrived(const struct message *message) {
    return message->node == message->route_state.destination;
}

static void deliver_from(struct broadcast_model *self, size_t first) {
    enum { AHEAD = 16 };
    struct message *flight = self->flight.items;
    const takt_node first_node = self->model.simulation->range.first;
    for (size_t i = self->flight.count; i-- > first;) {
        if (!has_arrived(&flight[i]))
            continue;
        const uint32_t later = flight[i - MIN(i, AHEAD)].node - first_node;
        for (size_t plane = 0; plane < RECEIPT_PLANES; plane++)
            __builtin_prefetch(receipts_of(self, plane) + later, 1);
        deliver(self, &flight[i]);
        flight[i] = flight[--self->flight.count];
    }
}

void broadcast_interior(struct model *model) {
    deliver_from((struct broadcast_model *)model, 0);
}

static void note_peaks(struct broadcast_model *self) {
    const struct simulation *simulation = self->model.simulation;
    uint32_t *peaks = simulation->recorder ? simulation->recorder->peaks : NULL;
    for (size_t i = 0; i < self->flight.count; i++) {
        const uint32_t local = self->flight.items[i].node - simulation->range.first;
        self->held[local]++;
        self->peak = MAX(self->peak, self->held[local]);
        if (peaks)
            peaks[local] = MAX(peaks[local], self->held[local]);
    }
    for (size_t i = 0; i < self->flight.count; i++)
        self->held[self->flight.items[i].node - simulation->range.first] = 0;
}

void broadcast_absorb(struct model *model) {
    struct broadcast_model *self = (struct broadcast_model *)model;
    struct simulation *simulation = model->simulation;
    const size_t own = self->flight.count;
    for (size_t i = 0; i < simulation->exchange.incoming.list.count; i++) {
        const byte_list *mail = &simulation->exchange.incoming.list.items[i].bytes;
        const size_t count = mail->count / sizeof(struct message);
        if (count > 0 && list_reserve(&self->flight, count, simulation->error)) {
            memcpy(self->flight.items + self->flight.count, mail->items, mail->count);
            self->flight.count += count;
        }
    }
    for (size_t i = own; self->timeline && i < self->flight.count; i++)
        broadcast_time_arrival(self, &self->flight.items[i]);
    deliver_from(self, own);
    note_peaks(self);
}
