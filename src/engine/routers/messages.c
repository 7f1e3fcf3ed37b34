/* Packets become messages again, and a closed loop's state goes through checkpoints. */
#include "engine/routers/internal.h"
#include "simulation/snapshot.h"

static uint32_t *chain_of(const struct router_model *self, takt_terminal source,
                          uint32_t sequence) {
    return &self->chains[hash_pair(0, source, sequence) & self->chain_mask];
}

void routers_link_incoming(struct router_model *self) {
    for (uint32_t i = 0; i < self->incoming.count; i++) {
        struct incoming *entry = &self->incoming.items[i];
        uint32_t *first =
            entry->arrived ? chain_of(self, entry->source, entry->sequence) : &self->free_incoming;
        entry->next = *first;
        *first = i + 1;
    }
}

/* Counts one packet of the message that `arrival` names. */
static bool is_last_packet(struct router_model *self, struct incoming arrival, uint64_t packets) {
    takt_error *error = self->model.simulation->error;
    uint32_t *first = chain_of(self, arrival.source, arrival.sequence);
    for (uint32_t *link = first; *link; link = &self->incoming.items[*link - 1].next) {
        const uint32_t number = *link;
        struct incoming *entry = &self->incoming.items[number - 1];
        if (entry->source != arrival.source || entry->sequence != arrival.sequence)
            continue;
        if (++entry->arrived < packets)
            return false;
        *link = entry->next;
        *entry = (struct incoming){entry->node, .next = self->free_incoming};
        self->free_incoming = number;
        return true;
    }
    if (!self->free_incoming && !list_push(&self->incoming, (struct incoming){0}, error))
        return false;
    const uint32_t number =
        self->free_incoming ? self->free_incoming : (uint32_t)self->incoming.count;
    self->free_incoming = self->incoming.items[number - 1].next;
    arrival.next = *first;
    self->incoming.items[number - 1] = arrival;
    *first = number;
    return false;
}

void routers_reassemble(struct router_model *self, const struct packet *packet,
                        const struct envelope *envelope) {
    const struct header *header = &packet->header;
    takt_workload *workload = self->run.workload;
    const uint32_t cycle = self->model.simulation->cycle;
    const uint64_t packets = workload_packets(workload, envelope->message_flits);
    const struct incoming arrival = {packet->head.route_state.destination, header->source,
                                     envelope->sequence, .arrived = 1};
    if ((!workload->ops->delivered && !self->run.watcher) ||
        (packets > 1 && !is_last_packet(self, arrival, packets)))
        return;
    const takt_message message = {header->source,  header->destination,     envelope->sequence,
                                  header->created, envelope->message_flits, envelope->tag};
    if (self->run.watcher)
        self->run.watcher(workload->context, &message, cycle);
    if (!workload->ops->delivered)
        return;
    workload->ops->delivered(workload, &message, cycle);
    routers_poll_again(self, source_of(self, message.destination), cycle);
}

/* A terminal's state is a run of these, of which only the last is not full. */
struct piece {
    takt_node node;
    takt_terminal terminal;
    uint32_t size;
    unsigned char bytes[52];
};

typedef LIST(struct piece) piece_list;

static const struct field piece_fields[] = {
    FIELD(piece, node), FIELD(piece, terminal), FIELD(piece, size), FIELD(piece, bytes), {0}};
static const struct field log_fields[] = {FIELD(logged_message, node),
                                          FIELD(logged_message, first_packet),
                                          FIELD(logged_message, message),
                                          {0}};

static void save_terminal(takt_workload *workload, takt_terminal terminal, byte_list *state,
                          piece_list *pieces) {
    size_t size = workload->ops->save(workload, terminal, state->items, state->capacity);
    if (size > state->capacity && list_reserve(state, size, workload->error))
        size = workload->ops->save(workload, terminal, state->items, state->capacity);
    struct piece piece = {takt_terminal_node(workload->network, terminal), .terminal = terminal};
    for (size_t at = 0; at <= size && error_free(workload->error); at += sizeof piece.bytes) {
        piece.size = (uint32_t)MIN(size - at, sizeof piece.bytes);
        memcpy(piece.bytes, state->items + at, piece.size);
        (void)list_push(pieces, piece, workload->error);
    }
}

static bool restore_terminals(takt_workload *workload, const piece_list *pieces, byte_list *state) {
    for (const struct piece *piece = pieces->items; piece < pieces->items + pieces->count;
         piece++) {
        if (piece->size > sizeof piece->bytes || piece->terminal < workload->first_terminal ||
            piece->terminal >= workload->end_terminal ||
            !bytes_append(state, piece->bytes, piece->size, workload->error))
            return false;
        if (piece->size == sizeof piece->bytes)
            continue;
        if (!workload->ops->restore(workload, piece->terminal, state->items, state->count))
            return false;
        state->count = 0;
    }
    return true;
}

void routers_checkpoint_workload(struct router_model *self, struct snapshot *snapshot) {
    takt_workload *workload = self->run.workload;
    piece_list pieces = {0};
    byte_list state = {0};
    if (list_reserve(&state, sizeof(struct piece), workload->error) && snapshot->saving)
        for (takt_terminal at = workload->first_terminal; at < workload->end_terminal; at++)
            save_terminal(workload, at, &state, &pieces);
    snapshot_list(snapshot, "workload", piece_fields, &pieces);
    if (!snapshot->saving && pieces.count > 0 && !restore_terminals(workload, &pieces, &state))
        snapshot_mismatch(snapshot, "workload");
    snapshot_list(snapshot, "messages", log_fields, &self->log);
    free(pieces.items);
    free(state.items);
}
