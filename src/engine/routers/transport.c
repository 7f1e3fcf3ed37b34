/* Flits and credits on links that join two ranks. A record is the receiver's channel; then, unless
 * it is a credit, a flit; and after a head, any envelope and its packet. A BUNDLE of credits or
 * body flits has a word of lanes instead: that channel of 64 routers in a row. The records of
 * several cycles travel together, and those of each follow a STAMP and that cycle. */
#include "engine/routers/planes.h"
#include "engine/routers/scratch.h"

#include <string.h>

#define CREDIT (1U << 31)
#define BUNDLE (1U << 30)
#define STAMP UINT32_MAX

static unsigned char *give(unsigned char *at, const void *value, size_t size) {
    memcpy(at, value, size);
    return at + size;
}

static const unsigned char *take(const unsigned char *at, void *value, size_t size) {
    memcpy(value, at, size);
    return at + size;
}

/* The end of a send buffer, with room for the longest record. */
struct record {
    byte_list *bytes;
    unsigned char *at; /* NULL without memory */
};

/* An outbox's `taken` is the cycle of its last stamp. */
ALWAYS_INLINE struct record open_record(struct router_model *self, int rank) {
    struct simulation *simulation = self->model.simulation;
    struct peer_buffer *box = buffer_for(&simulation->exchange.outgoing, rank);
    const uint32_t stamp[] = {STAMP, simulation->cycle};
    if (!list_reserve(&box->bytes, 16 + sizeof(struct packet) + sizeof(struct envelope),
                      simulation->error))
        return (struct record){0};
    unsigned char *at = box->bytes.items + box->bytes.count;
    const size_t is_stamped = box->taken == stamp[1];
    box->taken = stamp[1];
    return (struct record){&box->bytes, give(at, stamp, sizeof stamp) - is_stamped * sizeof stamp};
}

static void close_record(struct record record, const void *last, size_t size) {
    record.bytes->count = (size_t)(give(record.at, last, size) - record.bytes->items);
}

ALWAYS_INLINE void send_flit(struct router_model *self, struct far_port input, uint32_t flit) {
    const uint32_t words[] = {input.channel, flit};
    struct record record = open_record(self, input.rank);
    if (!record.at)
        return;
    if (!is_head(flit)) {
        close_record(record, words, sizeof words);
        return;
    }
    record.at = give(record.at, words, sizeof words);
    if (self->has_envelopes)
        record.at = give(record.at, &self->envelopes[flit], sizeof *self->envelopes);
    record.at = give(record.at, &self->heads[flit], sizeof *self->heads);
    close_record(record, &self->headers[flit], sizeof *self->headers);
    packet_free(self, flit);
}

void routers_send_flit(struct router_model *self, struct far_port input, uint32_t flit) {
    send_flit(self, input, flit);
}

void routers_send_credit(struct router_model *self, uint32_t output) {
    const struct far_port far = far_end(self, output);
    const struct record record = open_record(self, far.rank);
    if (record.at)
        close_record(record, &(uint32_t){far.channel | CREDIT}, sizeof(uint32_t));
}

void routers_send_heads(struct router_model *self, const uint32_t *outputs, size_t count) {
    for (const uint32_t *output = outputs; output < outputs + count; output++) {
        const uint32_t link = self->ports[*output >> self->shift].link;
        send_flit(self, far_end(self, link + *output % (1U << self->shift)),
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
        struct record record = open_record(self, far->rank);
        if (!record.at)
            return;
        record.at = give(record.at, &channel, sizeof channel);
        close_record(record, &lanes, sizeof lanes);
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

/* Void flits end the bit-sliced kernel's turn, and what follows them must stay behind them. */
static void receive_flit(struct router_model *self, uint32_t due, uint32_t input, uint32_t flit) {
    if (!self->sliced || self->has_voids) {
        enqueue_flit(self, due, input, flit);
        return;
    }
    flip_lane(plane_slot(self, self->sliced->flits, due), bit_of(self, input));
    if (flit != BODY)
        queue_append(&self->inputs[input].last, self->heads, flit);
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
            if (self->has_envelopes)
                at = take(at, &self->envelopes[flit], sizeof *self->envelopes);
            at = take(at, &self->heads[flit], sizeof *self->heads);
            at = take(at, &self->headers[flit], sizeof *self->headers);
            self->heads[flit].next = flit;
        }
        receive_flit(self, sent + flit_delay_into(self, channel), channel, flit);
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
