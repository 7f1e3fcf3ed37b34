/* Every transfer adds the sender's word to the receiver's, so one that is made twice shows. */
#include "engine/collectives/state.h"
#include "simulation/crossing.h"
#include "simulation/snapshot.h"

struct record {
    uint32_t transfer; /* counted from the cycle's first */
    uint32_t word;
};

bool cells_start(struct collective_model *self) {
    struct simulation *simulation = self->model.simulation;
    const struct collective *schedule = self->schedule;
    crossings_connect(&simulation->exchange, simulation->network, &simulation->partition,
                      simulation->error);
    self->relayed = allocate(schedule->journeys, sizeof *self->relayed, simulation->error);
    return error_free(simulation->error);
}

ALWAYS_INLINE void arrive(struct collective_model *self, size_t index, takt_node node,
                          uint32_t word) {
    struct simulation *simulation = self->model.simulation;
    const struct transfer transfer = self->schedule->transfers.items[index];
    const uint32_t leg = transfer_leg(self->schedule, index);
    if (leg & TO_RELAY) {
        self->relayed[leg / LEG_JOURNEY] = (struct relayed){node + 1, word};
        return;
    }
    row_of(self, transfer.piece)[node - simulation->range.first] += word;
    const uint64_t key = ((uint64_t)simulation->cycle << 32 | transfer.link) * XXH_PRIME64_1;
    observe_delivery_count(simulation, 1, digest_add((struct digest){0}, (key ^ key >> 32) * word));
}

/* The partial sums have been sent, and their cells are needed for the results. */
static void keep_own_chunks(struct collective_model *self) {
    const struct node_range range = self->model.simulation->range;
    for (uint32_t piece = 0; piece < self->rows; piece++) {
        uint32_t *row = row_of(self, piece);
        const uint32_t local = piece_owner(self->schedule, piece) - range.first;
        const uint32_t own = local < range.count ? row[local] : 0;
        memset(row, 0, range.count * sizeof *row);
        if (local < range.count)
            row[local] = own;
    }
}

void cells_send(struct model *model) {
    enum { AHEAD = 16 };
    struct collective_model *self = (struct collective_model *)model;
    struct simulation *simulation = model->simulation;
    const struct collective *schedule = self->schedule;
    const struct transfer *transfers = schedule->transfers.items;
    const struct node_range range = simulation->range;
    const size_t first = schedule->ends.items[simulation->cycle - 1];
    const size_t end = schedule->ends.items[simulation->cycle];
    const bool reducing = is_reducing(self);
    if (simulation->cycle > 1 && simulation->cycle == schedule->reducing_cycles + 1)
        keep_own_chunks(self);
    exchange_expect_all(&simulation->exchange);
    for (size_t i = first; i < end; i++) {
        const struct transfer transfer = transfers[i];
        const takt_node node = link_node(schedule, transfer.link);
        if (!range_holds(range, node))
            continue;
        const struct transfer later = transfers[MIN(i + AHEAD, end - 1)];
        __builtin_prefetch(row_of(self, later.piece) +
                           MIN(link_node(schedule, later.link) - range.first, range.count));
        __builtin_prefetch(row_of(self, later.piece) +
                           MIN(schedule->far[later.link] - range.first, range.count));
        const uint32_t leg = transfer_leg(schedule, i);
        uint32_t word = row_of(self, transfer.piece)[node - range.first];
        if (leg & FROM_RELAY) {
            struct relayed *relayed = &self->relayed[leg / LEG_JOURNEY];
            if (relayed->holder != node + 1)
                continue;
            word = relayed->word;
            relayed->holder = 0;
        }
        if (!depart(simulation, node, link_port(schedule, transfer.link), transfer.piece,
                    reducing || word != 0))
            continue;
        const takt_node far = schedule->far[transfer.link];
        if (range_holds(range, far)) {
            arrive(self, i, far, word);
            continue;
        }
        const struct record record = {(uint32_t)(i - first), word};
        struct peer_buffer *box = buffer_for(&simulation->exchange.outgoing,
                                             partition_owner(&simulation->partition, far));
        bytes_append(&box->bytes, &record, sizeof record, simulation->error);
    }
}

void cells_receive(struct model *model) {
    struct collective_model *self = (struct collective_model *)model;
    const struct collective *schedule = self->schedule;
    const struct peer_buffers *inboxes = &model->simulation->exchange.incoming;
    for (size_t box = 0; box < inboxes->list.count; box++) {
        const byte_list *bytes = &inboxes->list.items[box].bytes;
        const struct record *records = (const void *)bytes->items;
        for (size_t i = 0; i < bytes->count / sizeof *records; i++) {
            const size_t index =
                schedule->ends.items[model->simulation->cycle - 1] + records[i].transfer;
            arrive(self, index, schedule->far[schedule->transfers.items[index].link],
                   records[i].word);
        }
    }
}

void cells_checkpoint(struct collective_model *self, struct snapshot *snapshot) {
    struct held {
        uint32_t node, journey, word;
    };
    static const struct field fields[] = {
        FIELD(held, node), FIELD(held, journey), FIELD(held, word), {0}};
    LIST(struct held) list = {0};
    for (uint32_t i = 0; snapshot->saving && i < self->schedule->journeys; i++) {
        const struct held held = {self->relayed[i].holder - 1, i, self->relayed[i].word};
        if (self->relayed[i].holder)
            (void)list_push(&list, held, self->model.simulation->error);
    }
    snapshot_list(snapshot, "relayed", fields, &list);
    for (size_t i = 0; i < list.count; i++) {
        const struct held held = list.items[i];
        if (held.journey < self->schedule->journeys)
            self->relayed[held.journey] = (struct relayed){held.node + 1, held.word};
        else
            snapshot_mismatch(snapshot, "relayed");
    }
    free(list.items);
}
