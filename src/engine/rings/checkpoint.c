/* The slotted rings in a checkpoint. */
#include "engine/rings/state.h"
#include "simulation/snapshot.h"

#include <string.h>

static int by_queue_position(const void *left, const void *right) {
    enum { KEY_WORDS = offsetof(struct queued_packet, words) / sizeof(uint32_t) };
    const uint32_t *a = left;
    const uint32_t *b = right;
    size_t word = 0;
    while (word < KEY_WORDS - 1 && a[word] == b[word])
        word++;
    return (a[word] > b[word]) - (a[word] < b[word]);
}

static void restore_queues(struct ring_model *self, byte_list *records) {
    const struct simulation *simulation = self->model.simulation;
    const size_t size = queued_bytes(self);
    self->node_ops->release(self);
    if (!self->node_ops->create(self))
        return;
    if (self->held)
        memset(self->held, 0, simulation->range.count * sizeof *self->held);
    if (records->count > 0)
        qsort(records->items, records->count / size, size, by_queue_position);
    for (size_t at = 0; at < records->count && error_free(simulation->error); at += size) {
        struct queued_packet packet = {0};
        memcpy(&packet, records->items + at, size);
        if (packet.ring >= self->rings || packet.words[DESTINATION] >= simulation->network->nodes ||
            !self->node_ops->restore(self, &packet))
            takt_fail(simulation->error, TAKT_BAD_INPUT,
                      "the checkpoint's queues are damaged; remove it to start afresh");
        else if (self->held)
            self->held[packet.node - simulation->range.first]++;
    }
}

void rings_checkpoint(struct model *model, struct snapshot *snapshot) {
    static const struct field fields[] = {
        FIELD(ring_counts, boarded), FIELD(ring_counts, left), FIELD(ring_counts, hops), {0}};
    struct ring_model *self = (struct ring_model *)model;
    struct settling *settling = &self->settling;
    byte_list records = {0};
    if (snapshot->saving) {
        /* Another solver may find another optimum. */
        rings_describe(model, snapshot->store);
        self->node_ops->list(self, &records);
    }
    snapshot_records(snapshot, "queues", &records, queued_bytes(self));
    if (!snapshot->saving)
        restore_queues(self, &records);
    free(records.items);

    snapshot_nodes(snapshot, "slots", COLUMN_U32, slots_of(self, 0, 0),
                   (size_t)self->words * self->rings, self->stride);
    snapshot_nodes(snapshot, "made", COLUMN_U32, self->made, 1, 0);
    snapshot_sums(snapshot, "packets_made", &self->packets_made, 1);
    snapshot_struct_sums(snapshot, "ring_counts", fields, self->counts, self->rings,
                         sizeof *self->counts);
    snapshot_shared(snapshot, "marks", settling->marks,
                    (MOST_BATCHES + 1) * mark_words(self->rings));
    uint64_t clock[] = {model->cycles, model->next_check, settling->batch_cycles,
                        settling->batches};
    snapshot_shared(snapshot, "reviews", clock, COUNT_OF(clock));
    model->cycles = (uint32_t)clock[0];
    model->next_check = (uint32_t)clock[1];
    settling->batch_cycles = clock[2];
    settling->batches = MIN(clock[3], MOST_BATCHES - 1);
}

uint64_t rings_fingerprint(struct model *model) {
    const struct ring_model *self = (const struct ring_model *)model;
    const size_t bytes = model->simulation->network->nodes * sizeof(double);
    uint64_t hash = XXH3_64bits(self->setup.shares, bytes * self->rings);
    for (size_t kind = 0; kind < self->setup.kinds; kind++)
        hash = XXH3_64bits_withSeed(self->setup.traffic[kind], bytes, hash);
    return hash;
}
