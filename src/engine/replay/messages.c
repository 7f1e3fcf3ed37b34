/* A rank's messages: cut into chunks, put in order again, and matched as in MPI. */
#include "engine/replay/state.h"

enum { CHUNK_PACKETS = 16, FIRST_PEERS = 16 };

/* A chunk's tag has these flags, then its number among the chunks between its two ranks, and in the
 * high half the send's tag if it is the first, or else its message. */
enum {
    FIRST = 1,
    LAST = 2,
    WANTS_ANSWER = 4,
    ANSWER = 8,
    POSTED_LATE = LAST, /* in an answer: the message had to wait for its receive */
    FLAG_BITS = 4
};

static uint64_t chunk_tag(uint32_t high, uint32_t number, uint32_t flags) {
    return (uint64_t)high << 32 | number << FLAG_BITS | flags;
}

static size_t scramble(uint64_t number) {
    return number * UINT64_C(0x9E3779B97F4A7C15) >> 32;
}

/* Terminals whose numbers differ only in the bits of an index never collide, and lie in order. */
static size_t home_of(takt_terminal terminal, size_t capacity) {
    return (terminal + scramble((uint64_t)terminal >> __builtin_ctzll(capacity))) & (capacity - 1);
}

static struct peer *entry_for(struct peer *table, size_t capacity, takt_terminal terminal) {
    size_t at = home_of(terminal, capacity);
    const size_t step = scramble(terminal) | 1;
    while (table[at].terminal != 0 && table[at].terminal != terminal + 1)
        at = (at + step) & (capacity - 1);
    return &table[at];
}

bool rank_make_peers(struct executor *self, struct rank *rank, size_t capacity) {
    struct peer *table = arena_allocate(&self->arena, capacity * sizeof *table, self->error);
    if (!table)
        return false;
    for (size_t i = 0; i < rank->peers.capacity; i++)
        if (rank->peers.items[i].terminal)
            *entry_for(table, capacity, rank->peers.items[i].terminal - 1) = rank->peers.items[i];
    rank->peers.items = table;
    rank->peers.capacity = capacity;
    return true;
}

/* NULL if memory runs out. */
static struct peer *peer_of(struct executor *self, struct rank *rank, takt_terminal terminal) {
    const size_t capacity = rank->peers.capacity;
    const bool fits_all = capacity >= self->replay->application->network->terminals;
    if (!fits_all && 4 * rank->peers.count >= 3 * capacity &&
        !rank_make_peers(self, rank, MAX(2 * capacity, FIRST_PEERS)))
        return NULL;
    struct peer *peer = entry_for(rank->peers.items, rank->peers.capacity, terminal);
    rank->peers.count += peer->terminal == 0;
    peer->terminal = terminal + 1;
    return peer;
}

static void note_message(struct rank *rank, uint32_t operation, takt_terminal peer,
                         uint32_t message) {
    if (!rank->records)
        return;
    rank->records[record_number(rank, operation)].peer = peer;
    rank->records[record_number(rank, operation)].message = message;
}

/* `entry` is a queue's. The operation before it says where its successors begin. */
ALWAYS_INLINE void prefetch_operation(const struct rank *rank, uint32_t entry) {
    if (entry < 2)
        return;
    __builtin_prefetch(&rank->states[entry - 1]);
    __builtin_prefetch(&rank->program->operations[entry - 2].successor_end);
    __builtin_prefetch(&rank->program->operations[entry - 1].kind);
}

/* In an all-to-all, each send would otherwise begin with several cache misses. */
ALWAYS_INLINE void prefetch_sends(const struct rank *rank) {
    const uint32_t next = rank->is.sends.first;
    if (!next || rank->peers.capacity == 0)
        return;
    const takt_terminal peer = rank->program->operations[next - 1].peer;
    __builtin_prefetch(&rank->peers.items[home_of(peer, rank->peers.capacity)]);
    prefetch_operation(rank, rank->states[next - 1].next);
}

static bool begin_transfer(struct executor *self, struct rank *rank, uint32_t sequence) {
    const uint32_t number = rank->is.sends.first - 1;
    const struct operation *send = &rank->program->operations[number];
    const struct transfer transfer = {
        ceil_div(replay_wire_bytes(self->replay, send->amount), self->replay->flit_bytes), number,
        NONE};
    queue_remove(rank, &rank->is.sends, 0, number);
    prefetch_sends(rank);
    rank->states[number].mark = sequence;
    note_message(rank, number, send->peer, sequence);
    if (rank->states[number].waits == NEEDS_TWO)
        queue_push(rank, &rank->is.unmatched, number);
    return list_push(&rank->transfers, transfer, self->error);
}

static bool cut_chunk(struct executor *self, struct rank *rank, struct transfer *transfer,
                      uint32_t packet_flits, takt_message *message) {
    const struct operation *send = &rank->program->operations[transfer->operation];
    const struct operation_state *state = &rank->states[transfer->operation];
    struct peer *peer = peer_of(self, rank, send->peer);
    if (!peer)
        return false;
    const bool first = state->mark == message->sequence;
    const bool asks = first && state->waits == NEEDS_TWO;
    message->destination = send->peer;
    message->flits = MIN(transfer->flits_left, (uint64_t)packet_flits * (asks ? 1 : CHUNK_PACKETS));
    transfer->flits_left -= message->flits;
    transfer->chunk = message->sequence;
    message->tag = chunk_tag(first ? send->tag : state->mark, peer->sent++,
                             (first ? FIRST : 0U) | (transfer->flits_left ? 0U : LAST) |
                                 (asks ? WANTS_ANSWER : 0U));
    return true;
}

static bool send_answer(struct executor *self, struct rank *rank, takt_message *message) {
    const struct chunk answer = rank->answers.items[rank->is.first_answer++];
    const struct transfer transfer = {0, NONE, message->sequence};
    if (rank->is.first_answer == rank->answers.count)
        rank->answers.count = rank->is.first_answer = 0;
    message->destination = answer.terminal;
    message->flits = 1;
    message->tag = answer.tag;
    return list_push(&rank->transfers, transfer, self->error);
}

bool rank_next_chunk(struct executor *self, struct rank *rank, uint32_t packet_flits,
                     takt_message *message) {
    struct transfer *paused = NULL;
    for (size_t i = rank->transfers.count; i-- > 0;)
        paused = rank->transfers.items[i].chunk == NONE ? &rank->transfers.items[i] : paused;
    if (rank->answers.count > 0)
        return send_answer(self, rank, message);
    if (!paused && rank->is.sends.first && begin_transfer(self, rank, message->sequence))
        paused = &rank->transfers.items[rank->transfers.count - 1];
    return paused && cut_chunk(self, rank, paused, packet_flits, message);
}

void rank_chunk_left(struct executor *self, struct rank *rank, uint32_t sequence) {
    struct transfer *transfer = rank->transfers.items;
    while (transfer->chunk != sequence)
        transfer++;
    transfer->chunk = NONE;
    if (transfer->flits_left > 0)
        return;
    const uint32_t operation = transfer->operation;
    *transfer = rank->transfers.items[--rank->transfers.count];
    if (operation == NONE)
        return;
    rank->is.sending--;
    rank_send_progresses(self, rank, operation);
}

static void take_answer(struct executor *self, struct rank *rank, uint64_t tag) {
    uint32_t before = 0;
    uint32_t send = rank->is.unmatched.first - 1;
    for (; rank->states[send].mark != tag >> 32; send = rank->states[send].next - 1)
        before = send + 1;
    queue_remove(rank, &rank->is.unmatched, before, send);
    if (rank->records && tag & POSTED_LATE && rank->states[send].waits == STARTED)
        rank->records[record_number(rank, send)].causes[1] = REMOTE_CAUSE;
    rank_send_progresses(self, rank, send);
}

static bool accepts(const struct rank *rank, uint32_t receive, uint32_t tag) {
    const uint32_t wanted = rank->program->operations[receive].tag;
    return wanted == tag || wanted == ANY;
}

static void match(struct executor *self, struct rank *rank, struct inbound *inbound,
                  uint32_t receive, uint32_t flags) {
    const struct chunk answer = {chunk_tag(inbound->message, 0, ANSWER | flags), inbound->source,
                                 0};
    inbound->receive = receive;
    note_message(rank, receive, inbound->source, inbound->message);
    if (inbound->wants_answer)
        (void)list_push(&rank->answers, answer, self->error);
}

/* Takes a message that is whole and matched out of its peer's queue. */
static void close_inbound(struct executor *self, struct rank *rank, struct peer *peer,
                          uint32_t number, bool late) {
    struct inbound *items = rank->inbound.items;
    uint32_t before = 0;
    for (uint32_t at = peer->inbound.first; at != number + 1; at = items[at - 1].next)
        before = at;
    *(before ? &items[before - 1].next : &peer->inbound.first) = items[number].next;
    if (peer->inbound.last == number + 1)
        peer->inbound.last = before;
    if (--rank->is.open_inbound == 0)
        rank->inbound.count = rank->is.first_unmatched = 0;
    rank_receive(self, rank, items[number].receive, late);
}

/* The earliest message that the receive may have, plus one, or 0. */
static uint32_t find_inbound(struct rank *rank, const struct peer *peer, uint32_t receive) {
    const struct inbound *items = rank->inbound.items;
    uint32_t *first = &rank->is.first_unmatched;
    while (*first < rank->inbound.count && items[*first].receive != NONE)
        ++*first;
    for (uint32_t at = peer ? peer->inbound.first : *first + 1; at && at <= rank->inbound.count;
         at = peer ? items[at - 1].next : at + 1)
        if (items[at - 1].receive == NONE && accepts(rank, receive, items[at - 1].tag))
            return at;
    return 0;
}

void rank_post(struct executor *self, struct rank *rank, uint32_t operation) {
    const takt_terminal source = rank->program->operations[operation].peer;
    struct peer *peer = source == ANY ? NULL : peer_of(self, rank, source);
    const uint32_t found = find_inbound(rank, peer, operation);
    if (!found) {
        rank->states[operation].mark = rank->is.turn++;
        queue_push(rank, peer ? &peer->posted : &rank->is.wildcards, operation);
        return;
    }
    struct inbound *inbound = &rank->inbound.items[found - 1];
    match(self, rank, inbound, operation, POSTED_LATE);
    if (inbound->whole && (peer = peer_of(self, rank, inbound->source)))
        close_inbound(self, rank, peer, found - 1, false);
}

/* The earliest posted receive that accepts the tag, which leaves its queue; or NONE. */
static uint32_t take_posted(struct rank *rank, struct peer *peer, uint32_t tag) {
    struct queue *const queues[] = {&peer->posted, &rank->is.wildcards};
    uint32_t found[2];
    uint32_t before[] = {0, 0};
    for (size_t i = 0; i < 2; i++)
        for (found[i] = queues[i]->first; found[i] && !accepts(rank, found[i] - 1, tag);
             found[i] = rank->states[found[i] - 1].next)
            before[i] = found[i];
    const bool wild = !found[0] || (found[1] && (int32_t)(rank->states[found[1] - 1].mark -
                                                          rank->states[found[0] - 1].mark) < 0);
    if (found[wild])
        queue_remove(rank, queues[wild], before[wild], found[wild] - 1);
    return found[wild] - 1;
}

static void open_inbound(struct executor *self, struct rank *rank, struct peer *peer,
                         struct chunk chunk) {
    struct inbound inbound = {chunk.terminal,          (uint32_t)(chunk.tag >> 32),
                              chunk.sequence,          .receive = NONE,
                              (chunk.tag & LAST) != 0, (chunk.tag & WANTS_ANSWER) != 0};
    const uint32_t receive = take_posted(rank, peer, inbound.tag);
    if (receive != NONE)
        match(self, rank, &inbound, receive, 0);
    if (receive != NONE && inbound.whole) {
        rank_receive(self, rank, receive, true);
    } else if (list_push(&rank->inbound, inbound, self->error)) {
        struct queue *queue = &peer->inbound;
        *(queue->first ? &rank->inbound.items[queue->last - 1].next : &queue->first) =
            (uint32_t)rank->inbound.count;
        queue->last = (uint32_t)rank->inbound.count;
        rank->is.open_inbound++;
    }
}

static void take_chunk(struct executor *self, struct rank *rank, struct peer *peer,
                       struct chunk chunk) {
    peer->received++;
    if (chunk.tag & FIRST) {
        open_inbound(self, rank, peer, chunk);
        return;
    }
    if (!(chunk.tag & LAST) || !error_free(self->error))
        return;
    struct inbound *items = rank->inbound.items;
    uint32_t number = peer->inbound.last - 1;
    if (items[number].message != chunk.tag >> 32)
        for (number = peer->inbound.first - 1; items[number].message != chunk.tag >> 32;)
            number = items[number].next - 1;
    items[number].whole = true;
    if (items[number].receive != NONE)
        close_inbound(self, rank, peer, number, true);
}

static bool is_due(const struct peer *peer, struct chunk chunk) {
    return chunk.terminal + 1 == peer->terminal &&
           (uint32_t)chunk.tag >> FLAG_BITS == peer->received << FLAG_BITS >> FLAG_BITS;
}

/* The network may reorder chunks, but MPI's messages never overtake each other. */
static void chunk_arrived(struct executor *self, struct rank *rank, struct chunk chunk) {
    if (chunk.tag & ANSWER) {
        take_answer(self, rank, chunk.tag);
        return;
    }
    struct peer *peer = peer_of(self, rank, chunk.terminal);
    if (!peer || !is_due(peer, chunk)) {
        (void)list_push(&rank->early, chunk, self->error);
        return;
    }
    take_chunk(self, rank, peer, chunk);
    for (size_t i = rank->early.count; i-- > 0;) {
        chunk = rank->early.items[i];
        if (!is_due(peer, chunk))
            continue;
        rank->early.items[i] = rank->early.items[--rank->early.count];
        take_chunk(self, rank, peer, chunk);
        i = rank->early.count;
    }
}

static void take_arrival(struct executor *self, const struct arrival *arrival) {
    rank_advance(self, arrival->rank, arrival->time);
    chunk_arrived(self, arrival->rank, arrival->chunk);
    rank_advance(self, arrival->rank, arrival->time);
}

static struct arrival *deferred_at(struct executor *self, uint32_t number) {
    return &self->deferred[number % DEFERRED_ARRIVALS];
}

static const struct peer *likely_peer(const struct arrival *arrival) {
    const size_t capacity = arrival->rank->peers.capacity;
    return &arrival->rank->peers.items[home_of(arrival->chunk.terminal, capacity)];
}

/* Among many peers, an arrival misses the cache for its peer and then for its receive. So it waits
 * behind others while first the one is fetched, and then the other. */
void executor_add_arrival(struct executor *self, struct arrival arrival) {
    if (arrival.rank->peers.capacity <= FIRST_PEERS || !all_ports_are_busy(self, arrival.rank)) {
        take_arrival(self, &arrival);
        return;
    }
    __builtin_prefetch(likely_peer(&arrival));
    __builtin_prefetch(&likely_peer(&arrival)->inbound.last);
    *deferred_at(self, self->end_deferred++) = arrival;
    const uint32_t count = self->end_deferred - self->first_deferred;
    if (count > DEFERRED_ARRIVALS / 2) {
        const struct arrival *older =
            deferred_at(self, self->end_deferred - 1 - DEFERRED_ARRIVALS / 2);
        prefetch_operation(older->rank, likely_peer(older)->posted.first);
    }
    if (count == DEFERRED_ARRIVALS)
        take_arrival(self, deferred_at(self, self->first_deferred++));
}

void executor_take_deferred(struct executor *self) {
    while (self->first_deferred != self->end_deferred)
        take_arrival(self, deferred_at(self, self->first_deferred++));
}
