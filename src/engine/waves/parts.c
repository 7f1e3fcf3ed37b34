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
    return HEADER + MAX(PART_MESSAGE_TAGS / shape->longest, 1) * bytes_of(shape->longest);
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

void parts_post(struct wave_model *self, struct waiting_part part, const takt_node *tags,
                uint32_t turn) {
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
    turn_words((void *)(list->items + list->count + HEADER), tags, part.nodes.count, turn);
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

/* The first of this rank's parts that has yet to start, among the waves in which some tag `crosses`
 * between ranks, or among the others. Its stripe is 0 until its wave is found. */
struct next_part {
    bool crosses;
    size_t journey;
    takt_node node;
    uint32_t stripe;
};

static bool find_wave(struct wave_model *self, struct next_part *next) {
    const struct part_shape *shape = &self->parts.shape;
    for (; next->journey < self->slice->journeys.count; next->journey++) {
        const struct journey *journey = &self->slice->journeys.items[next->journey];
        const struct wave wave = {.journey = journey, .steps = journey_steps(self->slice, journey)};
        bool crosses = false;
        const unsigned striping = part_shape_choose(shape, wave.steps, journey->steps, &crosses);
        if (crosses != next->crosses)
            continue;
        if (self->dead)
            waves_follow_losses(self, &wave);
        next->stripe = shape->stripes[striping];
        next->node = next->stripe * (uint32_t)self->group->comm->rank;
        return true;
    }
    return false;
}

/* False if there is none left. */
static bool start_part(struct wave_model *self, struct next_part *next) {
    if (next->stripe == 0 && !find_wave(self, next))
        return false;
    const struct part_shape *shape = &self->parts.shape;
    const takt_node nodes = shape->nodes;
    const struct journey *journey = &self->slice->journeys.items[next->journey];
    const uint32_t left =
        MIN(next->stripe - next->node % next->stripe, nodes - MIN(next->node, nodes));
    const uint32_t count = MIN(shape->longest, left);
    struct wave part = {journey, journey_steps(self->slice, journey), .nodes = {next->node, count},
                        .tags = parts_place(self, next->node, next->stripe)};
    parts_carry(self, &part, next->stripe);
    resume_waiting(self);
    next->node += count;
    if (next->node % next->stripe == 0)
        next->node += next->stripe * (uint32_t)(self->layout.group.size - 1);
    if (next->node >= nodes)
        *next = (struct next_part){next->crosses, .journey = next->journey + 1};
    return true;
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
        parts_post(self, part, (const void *)(unsent.items + at + HEADER), 0);
    }
    free(unsent.items);
}

/* Returns whether this rank is busy. */
static bool send_messages(struct wave_model *self, bool busy) {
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
    return busy;
}

/* Returns whether any other rank of the group is. */
static bool receive_messages(struct wave_model *self) {
    struct exchange *exchange = &self->group->exchange;
    bool busy = false;
    exchange_end(exchange, self->group->error);
    for (size_t i = 0; i < exchange->incoming.list.count; i++) {
        struct message message;
        memcpy(&message, exchange->incoming.list.items[i].bytes.items, sizeof message);
        busy |= message.busy;
        exchange->outgoing.list.items[i].bytes.count = HEADER;
    }
    return busy;
}

static bool has_room_to_post(const struct wave_model *self) {
    const struct peer_buffers *outgoing = &self->group->exchange.outgoing;
    bool has_room = self->parts.unsent.count == 0;
    for (size_t i = 0; i < outgoing->list.count; i++)
        has_room &= outgoing->list.items[i].bytes.count + bytes_of(self->parts.shape.longest) <=
                    outgoing->list.items[i].room;
    return has_room;
}

/* A hop takes as many tags to a rank as from it, so the ranks' outboxes fill alike. Waves that stay
 * on their ranks move while messages are under way, so that a rank seldom waits. */
void parts_move(struct wave_model *self) {
    const struct peer_buffers *outgoing = &self->group->exchange.outgoing;
    struct next_part crossing = {.crosses = true};
    struct next_part staying = {.crosses = false};
    for (size_t i = 0; i < outgoing->list.count; i++) {
        outgoing->list.items[i].bytes.count = HEADER;
        outgoing->list.items[i].taken = outgoing->list.items[i].room;
    }
    for (bool busy = self->parts.shape.shared; busy;) {
        size_t started = 0;
        while (has_room_to_post(self) && start_part(self, &crossing))
            started++;
        busy = send_messages(self, crossing.journey < self->slice->journeys.count ||
                                       self->parts.unsent.count > 0);
        while (started-- > 0 && start_part(self, &staying))
            continue;
        busy |= receive_messages(self);
        take_in(self);
        post_unsent(self);
    }
    while (start_part(self, &staying))
        continue;
}
