/* Moves a wave one part at a time. Its blocks never meet, so a run of them can make all its hops
 * while it is in the first cache, through nodes that are otherwise empty. What a hop cuts off, or
 * takes to another rank's nodes, waits in a buffer and then goes on as a part of its own. */
#include "engine/waves/state.h"

/* The header of a message between ranks; waiting parts follow. */
struct message {
    size_t bytes;
    bool busy; /* its sender has sent something, or has more to do */
};

/* Both headers take this many bytes, so that tags stay aligned. */
enum { HEADER = sizeof(takt_node[WIDEST]) };

static size_t bytes_of(size_t slots) {
    return HEADER + ceil_div(slots, WIDEST) * WIDEST * sizeof(takt_node);
}

size_t parts_message_bytes(const struct part_shape *shape) {
    return HEADER + MAX(bytes_of(shape->longest), PART_MESSAGE_TAGS * sizeof(takt_node));
}

bool parts_start(struct wave_model *self) {
    struct parts *parts = &self->parts;
    const takt_network *network = self->group->network;
    struct exchange *exchange = &self->group->exchange;
    takt_error *error = self->group->error;
    parts->ports = allocate(network->ports, sizeof *parts->ports, error);
    parts->scratch = allocate(parts->shape.pitch, sizeof *parts->scratch, error);
    if (waves_in_rows(self))
        rows_init(&parts->rows, &self->layout.rows, network, &self->index, parts->shape.longest,
                  error);
    for (takt_port port = 0; error_free(error) && port < network->ports; port++)
        parts_prepare_port(self, port);
    parts->pass = parts->rows.in_order;
    exchange->sizes_known = true;
    for (int i = 0; i < 2 * exchange->comm->ranks; i++) {
        struct peer_buffers *side = i % 2 ? &exchange->incoming : &exchange->outgoing;
        if (i / 2 == exchange->comm->rank || !exchange_connect(exchange, side, i / 2, error))
            continue;
        struct peer_buffer *box = buffer_for(side, i / 2);
        box->room = parts_message_bytes(&parts->shape);
        (void)list_reserve(&box->bytes, box->room, error);
    }
    return error_free(error);
}

void parts_free(struct parts *parts, takt_port ports) {
    for (takt_port port = 0; parts->ports && port < ports; port++)
        rotator_free(&parts->ports[port].rotator);
    rows_free(&parts->rows);
    free(parts->ports);
    free(parts->scratch);
    free(parts->waiting.items);
    free(parts->unsent.items);
}

void parts_post(struct wave_model *self, struct waiting_part part, const takt_node *tags) {
    const int owner = parts_owner(self, part.nodes.first, part.stripe);
    const size_t bytes = bytes_of(part.nodes.count);
    byte_list *list = &self->parts.waiting;
    if (owner != self->group->comm->rank) {
        struct peer_buffer *box = buffer_for(&self->group->exchange.outgoing, owner);
        list = box->bytes.count + bytes <= box->taken ? &box->bytes : &self->parts.unsent;
    }
    if (!list_reserve(list, bytes, self->group->error) || !list->items)
        return;
    memcpy(list->items + list->count, &part, sizeof part);
    memcpy(list->items + list->count + HEADER, tags, part.nodes.count * sizeof *tags);
    list->count += bytes;
}

/* Puts the part's tags into its nodes' slots, which ends the hop. Adds its bytes to `taken`. */
static void resume(struct wave_model *self, const unsigned char *waiting, size_t *taken) {
    struct waiting_part found;
    memcpy(&found, waiting, sizeof found);
    const struct journey *journey = &self->slice->journeys.items[found.journey];
    struct wave part = {journey, journey_steps(self->slice, journey), found.done,
                        .nodes = found.nodes,
                        .tags = parts_place(self, found.nodes.first, found.stripe)};
    memcpy(part.tags, waiting + HEADER, found.nodes.count * sizeof *part.tags);
    *taken += bytes_of(found.nodes.count);
    waves_arrive(self, &part);
    parts_carry(self, &part, found.stripe);
}

static void resume_waiting(struct wave_model *self) {
    byte_list *waiting = &self->parts.waiting;
    for (size_t taken = 0; taken < waiting->count;)
        resume(self, waiting->items + taken, &taken);
    waiting->count = 0;
}

/* The first of this rank's parts that has yet to start. Its stripe is 0 until it is chosen. */
struct next_part {
    size_t journey;
    takt_node node;
    uint32_t stripe;
    bool crosses;
};

/* Returns how much of a round the part takes. */
static uint32_t start_part(struct wave_model *self, struct next_part *next) {
    const struct part_shape *shape = &self->parts.shape;
    const takt_node nodes = shape->nodes;
    const struct journey *journey = &self->slice->journeys.items[next->journey];
    struct wave part = {.journey = journey, .steps = journey_steps(self->slice, journey)};
    if (next->stripe == 0) {
        if (self->dead)
            waves_follow_losses(self, &part);
        next->stripe =
            shape->stripes[part_shape_choose(shape, part.steps, journey->steps, &next->crosses)];
        next->node = next->stripe * (uint32_t)self->group->comm->rank;
    }
    const uint32_t left =
        MIN(next->stripe - next->node % next->stripe, nodes - MIN(next->node, nodes));
    const uint32_t count = MIN(shape->longest, left);
    part.nodes = (struct node_range){next->node, count};
    part.tags = parts_place(self, next->node, next->stripe);
    parts_carry(self, &part, next->stripe);
    resume_waiting(self);
    next->node += count;
    if (next->node % next->stripe == 0)
        next->node += next->stripe * (uint32_t)(self->layout.group.size - 1);
    if (next->node >= nodes)
        *next = (struct next_part){.journey = next->journey + 1, .crosses = next->crosses};
    return shape->longest / (next->crosses ? 1 : QUIET_ROUNDS);
}

/* An inbox may be the next outbox too, so that is filled only as far as the inbox is `taken`. */
static void take_in(struct wave_model *self) {
    struct exchange *exchange = &self->group->exchange;
    const size_t peers = exchange->incoming.list.count;
    for (size_t i = 0; i < peers; i++)
        exchange->outgoing.list.items[i].taken = 0;
    for (size_t i = 0; i < peers; i++) {
        const struct peer_buffer *inbox = &exchange->incoming.list.items[i];
        struct peer_buffer *outbox = &exchange->outgoing.list.items[i];
        struct message message;
        memcpy(&message, inbox->bytes.items, sizeof message);
        for (outbox->taken = HEADER; outbox->taken < message.bytes;) {
            resume(self, inbox->bytes.items + outbox->taken, &outbox->taken);
            resume_waiting(self);
        }
        outbox->taken = outbox->room;
    }
}

static void post_unsent(struct wave_model *self) {
    byte_list unsent = self->parts.unsent;
    self->parts.unsent = (byte_list){0};
    struct waiting_part part;
    for (size_t at = 0; at < unsent.count; at += bytes_of(part.nodes.count)) {
        memcpy(&part, unsent.items + at, sizeof part);
        parts_post(self, part, (const void *)(unsent.items + at + HEADER));
    }
    free(unsent.items);
}

/* Returns whether any rank of the group is busy. */
static bool swap_messages(struct wave_model *self, bool busy) {
    struct exchange *exchange = &self->group->exchange;
    const size_t peers = exchange->incoming.list.count;
    for (size_t i = 0; i < peers; i++)
        busy |= exchange->outgoing.list.items[i].bytes.count > HEADER;
    for (size_t i = 0; i < peers; i++) {
        byte_list *bytes = &exchange->outgoing.list.items[i].bytes;
        memcpy(bytes->items, &(struct message){bytes->count, busy}, sizeof(struct message));
        exchange->incoming.list.items[i].bytes.count = exchange->incoming.list.items[i].room;
    }
    exchange_expect_all(exchange);
    exchange_begin(exchange);
    exchange_end(exchange, self->group->error);
    for (size_t i = 0; i < peers; i++) {
        struct message message;
        memcpy(&message, exchange->incoming.list.items[i].bytes.items, sizeof message);
        busy |= message.busy;
        exchange->outgoing.list.items[i].bytes.count = HEADER;
    }
    return busy;
}

void parts_move(struct wave_model *self) {
    const size_t journeys = self->slice->journeys.count;
    const struct peer_buffers *outgoing = &self->group->exchange.outgoing;
    struct next_part next = {0};
    for (size_t i = 0; i < outgoing->list.count; i++)
        outgoing->list.items[i].bytes.count = HEADER;
    while (swap_messages(self, next.journey < journeys || self->parts.unsent.count > 0)) {
        take_in(self);
        post_unsent(self);
        for (uint32_t tags = 0;
             tags < PART_ROUND_TAGS && next.journey < journeys && self->parts.unsent.count == 0;)
            tags += start_part(self, &next);
    }
}
