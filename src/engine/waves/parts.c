/* Moves a wave one part at a time. Its blocks never meet, so a run of them can make all its hops
 * while it is in the first cache, through nodes that are otherwise empty. What a hop cuts off, or
 * takes to another rank's nodes, waits in a buffer and then goes on as a part of its own. */
#include "engine/waves/state.h"

/* The header of a part in a buffer; its tags follow. `journey` is an index into the slice. */
struct waiting_part {
    uint32_t journey, done, stripe;
    struct node_range nodes;
};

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

static void prepare_port(struct wave_model *self, takt_port port) {
    struct part_port *way = &self->parts.ports[port];
    part_shape_rotation(self->group->network, &self->layout.rows, port, &way->rotation);
    way->moves = way->rotation.period > self->parts.shape.plane ? MOVES_PLANES : 0;
    if (waves_in_rows(self)) {
        way->view = rows_hop(&self->parts.rows, port);
        way->moves |= (way->view.picks ? MOVES_LANES : 0) |
                      (way->view.rows != self->parts.rows.sources ? MOVES_ROWS : 0);
    } else if (!way->moves) {
        rotator_init(&way->rotator, kernels_best(), way->rotation, self->group->error);
    }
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
        prepare_port(self, port);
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

static int owner_of(const struct wave_model *self, takt_node node, uint32_t stripe) {
    return self->layout.group.size == 1 ? 0
                                        : (int)(node / stripe % (uint32_t)self->layout.group.size);
}

/* A rank's stripes lie side by side. */
static takt_node *slot_of(const struct wave_model *self, takt_node node, uint32_t stripe) {
    const struct part_shape *shape = &self->parts.shape;
    if (waves_in_rows(self))
        return self->waves->tags;
    if (node >= stripe)
        node = node / (stripe * (uint32_t)self->layout.group.size) * stripe + node % stripe;
    return self->waves->tags +
           (shape->pitch > shape->plane ? (size_t)node / shape->plane * shape->pitch : node);
}

static void post(struct wave_model *self, struct waiting_part part, const takt_node *tags) {
    const int owner = owner_of(self, part.nodes.first, part.stripe);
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

/* Posts all runs but the longest that stays on this rank, and returns where that goes. */
static struct node_range cut(struct wave_model *self, const struct wave *part,
                             const takt_node **tags, takt_rotation rotation, uint32_t stripe) {
    struct waiting_part rest = {
        (uint32_t)(part->journey - self->slice->journeys.items), part->done, stripe, {0}};
    struct node_range kept = {0};
    const takt_node *const all = *tags;
    for (uint32_t at = 0, count = 0; at < part->nodes.count; at += count) {
        const struct node_range run = part_shape_follow(
            rotation, stripe, (struct node_range){part->nodes.first + at, part->nodes.count - at});
        const bool is_kept =
            run.count > kept.count && owner_of(self, run.first, stripe) == self->group->comm->rank;
        count = run.count;
        rest.nodes = is_kept ? kept : run;
        if (rest.nodes.count > 0)
            post(self, rest, is_kept ? *tags : all + at);
        if (is_kept) {
            kept = run;
            *tags = all + at;
        }
    }
    return kept;
}

static takt_node *other_buffer(const struct wave_model *self, const takt_node *tags) {
    takt_node *first = self->waves->tags;
    return (uintptr_t)tags - (uintptr_t)first < PART_BUFFER * sizeof *tags ? first + PART_BUFFER
                                                                           : first;
}

/* With `copied`, the pass that fills the part, checks it or orders its rows serves this hop too. */
ALWAYS_INLINE void move_to_other_nodes(struct wave_model *self, struct wave *part,
                                       const takt_node *tags, takt_rotation rotation,
                                       uint32_t stripe, bool copied) {
    struct node_range run = {part->nodes.first + rotation.shift, part->nodes.count};
    const takt_node *kept = tags;
    run.first = MIN(run.first, run.first - rotation.period);
    if (!self->layout.rows.wraps) {
        run = part_shape_follow(rotation, stripe, part->nodes);
        if (run.count < part->nodes.count ||
            owner_of(self, run.first, stripe) != self->group->comm->rank)
            run = cut(self, part, &kept, rotation, stripe);
    }
    part->nodes = run;
    if (copied && tags == part->tags) {
        part->tags += kept - tags;
        return;
    }
    part->tags = waves_in_rows(self) ? other_buffer(self, tags) : slot_of(self, run.first, stripe);
    self->lookup.kernels->move(part->tags, kept, run.count);
}

/* A row is ordered in registers, and then stored. If those are two hops, and nothing happens
 * between them, they share the pass. Returns whether they did. */
ALWAYS_INLINE bool move_rows(struct wave_model *self, struct wave *part, const takt_node *tags,
                             const struct part_port *port) {
    struct view *pass = &self->parts.pass;
    const struct part_port *next = part->done + 1 < part->journey->steps && !self->eventful
                                       ? &self->parts.ports[part->steps[part->done + 1].port]
                                       : port;
    const bool shared = port->moves + next->moves == MOVES_LANES + MOVES_ROWS;
    pass->values = tags;
    pass->picks = (shared && next->moves == MOVES_LANES ? next : port)->view.picks;
    pass->rows = (shared && next->moves == MOVES_ROWS ? next : port)->view.rows;
    part->tags = other_buffer(self, tags);
    self->lookup.kernels->copy_rows(pass, part->nodes.count, part->tags);
    if (shared) {
        part->done++;
        waves_depart(self, part);
    }
    return shared;
}

static inline bool is_wrapped(const struct wave_model *self, const struct wave *part) {
    return part->nodes.count > 0 && part->nodes.first + part->nodes.count > self->parts.shape.nodes;
}

/* Where a part reaches round the end of the slots, it departs or arrives as two. */
static void visit_wrapped(struct wave_model *self, struct wave *part,
                          void (*visit)(struct wave_model *, struct wave *)) {
    const uint32_t count = part->nodes.count;
    struct wave rest = *part;
    part->nodes.count = self->parts.shape.nodes - part->nodes.first;
    rest.nodes = (struct node_range){0, count - part->nodes.count};
    rest.tags += part->nodes.count;
    rest.holes = 0;
    visit(self, &rest);
    visit(self, part);
    part->nodes.count = count;
    part->holes += rest.holes;
}

/* A part that has left altogether goes on empty, since its holes must still be counted. */
static void carry(struct wave_model *self, struct wave *part, uint32_t stripe) {
    bool copied = part->done == 0 && waves_in_rows(self); /* by a pass that has room for a hop */
    while (part->done < part->journey->steps && (part->nodes.count > 0 || part->holes > 0)) {
        const struct part_port *port = &self->parts.ports[part->steps[part->done].port];
        const takt_node *tags =
            part->done == 0 ? waves_inject(self, part, port->moves != 0) : part->tags;
        if (self->eventful && is_wrapped(self, part))
            visit_wrapped(self, part, waves_observe_departure);
        else
            waves_depart(self, part);
        const bool in_planes = port->moves & (MOVES_LANES | MOVES_ROWS);
        if (in_planes)
            copied = !move_rows(self, part, tags, port);
        if (port->moves & MOVES_PLANES)
            move_to_other_nodes(self, part, in_planes ? part->tags : tags, port->rotation, stripe,
                                copied || part->done + 1 == part->journey->length);
        else if (!in_planes && part->nodes.count > 0)
            self->lookup.kernels->rotate(&port->rotator, part->tags, part->nodes.count,
                                         self->parts.scratch);
        copied &= !(port->moves & MOVES_PLANES);
        if (part->done + 1 == part->journey->length && is_wrapped(self, part))
            visit_wrapped(self, part, waves_arrive);
        else
            waves_arrive(self, part);
    }
}

/* Puts the part's tags into its nodes' slots, which ends the hop. Adds its bytes to `taken`. */
static void resume(struct wave_model *self, const unsigned char *waiting, size_t *taken) {
    struct waiting_part found;
    memcpy(&found, waiting, sizeof found);
    const struct journey *journey = &self->slice->journeys.items[found.journey];
    struct wave part = {journey, journey_steps(self->slice, journey), found.done,
                        .nodes = found.nodes,
                        .tags = slot_of(self, found.nodes.first, found.stripe)};
    memcpy(part.tags, waiting + HEADER, found.nodes.count * sizeof *part.tags);
    *taken += bytes_of(found.nodes.count);
    waves_arrive(self, &part);
    carry(self, &part, found.stripe);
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
};

static void start_part(struct wave_model *self, struct next_part *next) {
    const struct part_shape *shape = &self->parts.shape;
    const takt_node nodes = shape->nodes;
    const struct journey *journey = &self->slice->journeys.items[next->journey];
    struct wave part = {.journey = journey, .steps = journey_steps(self->slice, journey)};
    if (next->stripe == 0) {
        if (self->dead)
            waves_follow_losses(self, &part);
        next->stripe = shape->stripes[part_shape_choose(shape, part.steps, journey->steps)];
        next->node = next->stripe * (uint32_t)self->group->comm->rank;
    }
    const uint32_t left =
        MIN(next->stripe - next->node % next->stripe, nodes - MIN(next->node, nodes));
    const uint32_t count = MIN(shape->longest, left);
    part.nodes = (struct node_range){next->node, count};
    part.tags = slot_of(self, next->node, next->stripe);
    carry(self, &part, next->stripe);
    resume_waiting(self);
    next->node += count;
    if (next->node % next->stripe == 0)
        next->node += next->stripe * (uint32_t)(self->layout.group.size - 1);
    if (next->node >= nodes)
        *next = (struct next_part){.journey = next->journey + 1};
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
        post(self, part, (const void *)(unsent.items + at + HEADER));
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
    const uint32_t in_a_round = MAX(PART_ROUND_TAGS / self->parts.shape.longest, 1);
    const struct peer_buffers *outgoing = &self->group->exchange.outgoing;
    struct next_part next = {0};
    for (size_t i = 0; i < outgoing->list.count; i++)
        outgoing->list.items[i].bytes.count = HEADER;
    while (swap_messages(self, next.journey < journeys || self->parts.unsent.count > 0)) {
        take_in(self);
        post_unsent(self);
        for (uint32_t i = 0;
             i < in_a_round && next.journey < journeys && self->parts.unsent.count == 0; i++)
            start_part(self, &next);
    }
}
