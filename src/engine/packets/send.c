/* Packets between ranks. */
#include "engine/packets/state.h"

/* A message is a series of runs, each a header and then its packets, whose `hops` are left out
 * where they are not counted. Packets for one rank mostly come together. */
struct run {
    slot_id slot;
    uint32_t count;
};

static void send_runs(struct packet_model *self, slot_id slot, struct batch batch,
                      const uint32_t *places, size_t count) {
    struct simulation *simulation = self->model.simulation;
    const size_t size = packet_bytes(self);
    for (size_t first = 0, end = 0; first < count; first = end) {
        const int peer = partition_owner(&simulation->partition, batch.nodes[places[first]]);
        const struct node_range theirs = partition_range(&simulation->partition, peer);
        while (end < count && range_holds(theirs, batch.nodes[places[end]]))
            end++;
        struct peer_buffer *box = buffer_for(&simulation->exchange.outgoing, peer);
        if (!list_reserve(&box->bytes, (end - first + 1) * size + sizeof(struct run),
                          simulation->error))
            return;
        /* In an outbox, `taken` marks the open run's header. */
        struct run *run = (void *)(box->bytes.items + box->taken);
        if (box->bytes.count == 0 || run->slot != slot) {
            box->taken = box->bytes.count;
            run = (void *)(box->bytes.items + box->taken);
            *run = (struct run){slot, 0};
            box->bytes.count += sizeof *run;
        }
        run->count += (uint32_t)(end - first);
        unsigned char *room = box->bytes.items + box->bytes.count;
        for (size_t i = first; i < end; i++) { /* the next overwrites what is too much */
            const struct packet packet = batch_get(&batch, places[i]);
            memcpy(room + (i - first) * size, &packet, sizeof packet);
        }
        box->bytes.count += (end - first) * size;
    }
}

VECTORISED void packets_send(struct packet_model *self, slot_id slot, struct batch *batch) {
    const struct node_range range = self->model.simulation->range;
    uint32_t outside = 0;
    for (size_t i = 0; i < batch->count; i++)
        outside += !range_holds(range, batch->nodes[i]);
    if (outside == 0)
        return;
    /* They are listed without a branch, which nothing could predict. */
    uint32_t places[BATCH];
#pragma GCC unroll 4
    for (size_t i = batch->count, found = 0; i-- > 0;) {
        places[found] = (uint32_t)i;
        found += !range_holds(range, batch->nodes[i]);
    }
    send_runs(self, slot, *batch, places, outside);
    /* The last packets move into the gaps. */
    uint32_t *const fields[] = {batch->nodes, batch->ids, batch->cursors, batch->hops};
    for (size_t field = 0; outside < batch->count && field < packet_fields(self); field++)
#pragma GCC unroll 4
        for (size_t i = 0; i < outside; i++)
            fields[field][places[i]] = fields[field][batch->count - 1 - i];
    batch->count -= outside;
}

static void receive(struct packet_model *self, const byte_list *message) {
    const size_t size = packet_bytes(self);
    for (size_t at = 0; at < message->count;) {
        const struct run run = *(const struct run *)(const void *)(message->items + at);
        at += sizeof run;
        for (size_t done = 0; done < run.count; done += BATCH) {
            struct batch_room room;
            slot_id next[BATCH];
            struct batch batch = batch_in(&room, MIN(BATCH, run.count - done));
            batch.hops = self->keeps_outcomes ? batch.hops : NULL;
            for (size_t i = 0; i < batch.count; i++, at += size) {
                const uint32_t *words = (const void *)(message->items + at);
                batch_put(&batch, i,
                          (struct packet){words[0], words[1], words[2], batch.hops ? words[3] : 0});
            }
            batch_advance(&batch, self->schedule, run.slot, next);
            packets_arrive(self, batch, next, run.slot);
        }
    }
}

/* A few slots hold most packets, and their messages' room would lie idle for the rest of the run.
 */
static void give_back_room(const struct packet_model *self, struct peer_buffer *box) {
    const size_t usual = MAX(self->buckets.slabs.items[0].bytes / 16, HUGE_PAGE / 2);
    if (box->bytes.capacity > usual) {
        free(box->bytes.items);
        box->bytes = (byte_list){0};
    }
}

void packets_receive(struct packet_model *self) {
    struct exchange *exchange = &self->model.simulation->exchange;
    for (size_t i = 0; i < exchange->outgoing.list.count; i++)
        give_back_room(self, &exchange->outgoing.list.items[i]);
    for (size_t i = 0; i < exchange->incoming.list.count; i++) {
        if (error_free(self->model.simulation->error))
            receive(self, &exchange->incoming.list.items[i].bytes);
        give_back_room(self, &exchange->incoming.list.items[i]);
    }
}
