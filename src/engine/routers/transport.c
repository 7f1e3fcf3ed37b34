/* Flits and credits on links that join two ranks. A record is the receiver's channel; then, unless
 * it is a credit, a flit; and after a head, its packet and any envelope. The records of several
 * cycles travel together, and those of each follow a STAMP and that cycle. */
#include "engine/routers/internal.h"

#include <string.h>

#define CREDIT (1U << 31)
#define STAMP UINT32_MAX

static void put(byte_list *bytes, const void *value, size_t size) {
    memcpy(bytes->items + bytes->count, value, size);
    bytes->count += size;
}

/* With room for the longest record. An outbox's `taken` is the cycle of its last stamp. */
static byte_list *send_buffer_for(struct router_model *self, int rank) {
    struct simulation *simulation = self->model.simulation;
    struct peer_buffer *box = buffer_for(&simulation->exchange.outgoing, rank);
    if (!list_reserve(&box->bytes, 16 + sizeof(struct packet) + sizeof(struct envelope),
                      simulation->error))
        return NULL;
    if (box->taken != simulation->cycle)
        put(&box->bytes, (const uint32_t[]){STAMP, simulation->cycle}, 8);
    box->taken = simulation->cycle;
    return &box->bytes;
}

static const unsigned char *get(const unsigned char *at, void *value, size_t size) {
    memcpy(value, at, size);
    return at + size;
}

void routers_send_flit(struct router_model *self, struct far_port input, uint32_t flit) {
    byte_list *bytes = send_buffer_for(self, input.rank);
    if (!bytes)
        return;
    put(bytes, (const uint32_t[]){input.channel, flit}, 8);
    if (is_head(flit)) {
        const struct packet packet = packet_take(self, flit);
        put(bytes, &packet, sizeof packet);
        if (self->has_envelopes)
            put(bytes, &self->envelopes[flit], sizeof *self->envelopes);
    }
}

void routers_send_credit(struct router_model *self, uint32_t output) {
    const struct far_port far = far_end(self, output);
    byte_list *bytes = send_buffer_for(self, far.rank);
    if (bytes)
        put(bytes, &(uint32_t){far.channel | CREDIT}, 4);
}

static void receive_records(struct router_model *self, const byte_list *bytes) {
    uint32_t sent = 0;
    for (const unsigned char *at = bytes->items; at < bytes->items + bytes->count;) {
        uint32_t channel = 0;
        uint32_t flit = BODY;
        at = get(at, &channel, sizeof channel);
        if (channel == STAMP) {
            at = get(at, &sent, sizeof sent);
            continue;
        }
        if (channel & CREDIT) {
            channel &= ~CREDIT;
            enqueue(self, LINE_CREDITS, sent + credit_return_to(self, channel), channel);
            continue;
        }
        at = get(at, &flit, sizeof flit);
        self->has_voids |= flit == VOID;
        if (is_head(flit)) {
            struct packet packet;
            at = get(at, &packet, sizeof packet);
            flit = packet_create(self, &packet);
            if (self->has_envelopes)
                at = get(at, &self->envelopes[flit], sizeof *self->envelopes);
        }
        enqueue_flit(self, sent + flit_delay_into(self, channel), channel, flit);
    }
}

void routers_exchange(struct router_model *self) {
    struct exchange *exchange = &self->model.simulation->exchange;
    takt_error *error = self->model.simulation->error;
    exchange_expect_all(exchange);
    exchange_begin(exchange);
    exchange_end(exchange, error);
    for (size_t i = 0; i < exchange->incoming.list.count && error_free(error); i++)
        if (exchange->incoming.list.items[i].bytes.count > 0)
            receive_records(self, &exchange->incoming.list.items[i].bytes);
    exchange_clear(exchange);
}
