/* Flits and credits on links that join two ranks. A record is the receiver's channel; then, unless
 * it is a credit, a flit; and after a head, its packet and any envelope. A BUNDLE of credits or
 * body flits has a word of lanes instead: that channel of 64 routers in a row. The records of
 * several cycles travel together, and those of each follow a STAMP and that cycle. */
#include "engine/routers/planes.h"
#include "engine/routers/scratch.h"

#include <string.h>

#define CREDIT (1U << 31)
#define BUNDLE (1U << 30)
#define STAMP UINT32_MAX

static void append(byte_list *bytes, const void *value, size_t size) {
    unsigned char *end = bytes->items + bytes->count;
    bytes->count += size;
    memcpy(end, value, size);
}

/* With room for the longest record. An outbox's `taken` is the cycle of its last stamp. */
static inline byte_list *send_buffer_for(struct router_model *self, int rank) {
    struct simulation *simulation = self->model.simulation;
    struct peer_buffer *box = buffer_for(&simulation->exchange.outgoing, rank);
    if (!list_reserve(&box->bytes, 16 + sizeof(struct packet) + sizeof(struct envelope),
                      simulation->error))
        return NULL;
    if (box->taken != simulation->cycle) {
        append(&box->bytes, &(uint32_t){STAMP}, 4);
        append(&box->bytes, &simulation->cycle, 4);
    }
    box->taken = simulation->cycle;
    return &box->bytes;
}

static const unsigned char *take(const unsigned char *at, void *value, size_t size) {
    memcpy(value, at, size);
    return at + size;
}

void routers_send_flit(struct router_model *self, struct far_port input, uint32_t flit) {
    byte_list *bytes = send_buffer_for(self, input.rank);
    if (!bytes)
        return;
    append(bytes, (const uint32_t[]){input.channel, flit}, 8);
    if (is_head(flit)) {
        append(bytes, &self->heads[flit], sizeof *self->heads);
        append(bytes, &self->headers[flit], sizeof *self->headers);
        packet_free(self, flit);
        if (self->has_envelopes)
            append(bytes, &self->envelopes[flit], sizeof *self->envelopes);
    }
}

void routers_send_credit(struct router_model *self, uint32_t output) {
    const struct far_port far = far_end(self, output);
    byte_list *bytes = send_buffer_for(self, far.rank);
    if (bytes)
        append(bytes, &(uint32_t){far.channel | CREDIT}, 4);
}

void routers_send_heads(struct router_model *self, const uint32_t *outputs, size_t count) {
    for (const uint32_t *output = outputs; output < outputs + count; output++) {
        const uint32_t link = self->ports[*output >> self->shift].link;
        routers_send_flit(self, far_end(self, link + *output % (1U << self->shift)),
                          self->worms[*output].flit);
        self->worms[*output].flit = BODY;
    }
}

/* An irregular network has many bundles, most of them empty, so those in use are listed first. */
static void send_some_bundles(struct router_model *self, const uint64_t *sent,
                              const struct far_bundle *bundles, size_t count) {
    const uint32_t vcs = self->run.design.vcs;
    const size_t words = self->sliced->words;
    uint32_t *used = self->sliced->listed;
    size_t found = 0;
    for (uint32_t vc = 0; vc < vcs; vc++)
        for (uint32_t i = 0; i < count; i++) {
            used[found] = i * MOST_SLICED_VCS + vc;
            found += (sent[bundles[i].links.from + vc * words] & bundles[i].links.lanes) != 0;
        }
    for (size_t k = 0; k < found; k++) {
        const struct far_bundle *far = &bundles[used[k] / MOST_SLICED_VCS];
        const uint32_t vc = used[k] % MOST_SLICED_VCS;
        const uint32_t channel = (far->links.to + vc) | BUNDLE | far->credits * CREDIT;
        const uint64_t lanes = cross_bundle(far->links, sent[far->links.from + vc * words]);
        byte_list *bytes = send_buffer_for(self, far->rank);
        if (!bytes)
            return;
        append(bytes, &channel, sizeof channel);
        append(bytes, &lanes, sizeof lanes);
    }
}

void routers_send_bundles(struct router_model *self, uint32_t block, const uint64_t *sent) {
    const struct sliced *sliced = self->sliced;
    const size_t end = sliced->first_bundles[block + 1].far;
    for (size_t first = sliced->first_bundles[block].far; first < end; first += BATCH)
        send_some_bundles(self, sent, sliced->far_bundles.items + first, MIN(BATCH, end - first));
}

static void receive_bundle(struct router_model *self, uint32_t sent, uint32_t record,
                           uint64_t lanes) {
    const uint32_t first = record % BUNDLE;
    const uint32_t step = self->router_channels;
    const uint32_t any = first + step * (uint32_t)__builtin_ctzll(lanes);
    const bool credits = record & CREDIT;
    const uint32_t due =
        sent + (credits ? credit_return_to(self, any) : flit_delay_into(self, any));
    const struct sliced *sliced = self->sliced;
    if (sliced)
        plane_slot(self, credits ? sliced->credits : sliced->flits,
                   due)[bit_of(self, first) / 64] |= lanes;
    for (; !sliced && lanes; lanes &= lanes - 1)
        enqueue(self, credits ? LINE_CREDITS : LINE_BODIES, due,
                first + step * (uint32_t)__builtin_ctzll(lanes));
}

static void receive_records(struct router_model *self, const byte_list *bytes) {
    uint32_t sent = 0;
    for (const unsigned char *at = bytes->items; at < bytes->items + bytes->count;) {
        uint32_t channel = 0;
        uint32_t flit = BODY;
        at = take(at, &channel, sizeof channel);
        if (channel == STAMP) {
            at = take(at, &sent, sizeof sent);
            continue;
        }
        if (channel & BUNDLE) {
            uint64_t lanes = 0;
            at = take(at, &lanes, sizeof lanes);
            receive_bundle(self, sent, channel, lanes);
            continue;
        }
        if (channel & CREDIT) {
            channel &= ~CREDIT;
            enqueue(self, LINE_CREDITS, sent + credit_return_to(self, channel), channel);
            continue;
        }
        at = take(at, &flit, sizeof flit);
        self->has_voids |= flit == VOID;
        if (is_head(flit)) {
            flit = packet_allocate(self);
            at = take(at, &self->heads[flit], sizeof *self->heads);
            at = take(at, &self->headers[flit], sizeof *self->headers);
            self->heads[flit].next = flit;
            if (self->has_envelopes)
                at = take(at, &self->envelopes[flit], sizeof *self->envelopes);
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
