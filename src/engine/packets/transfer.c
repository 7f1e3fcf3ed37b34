/* The packet model in a checkpoint. Only where each packet is gets saved: cursors are private to
 * the plan, so a resume finds them again by following the plan up to the saved cycle. */
#include "engine/packets/state.h"
#include "engine/snapshot.h"

struct position {
    node_id node;
    uint32_t id;
};

static void list_positions(struct packet_model *self, byte_list *positions) {
    for (slot_id slot = self->end_slot; slot < self->plan->slot_count; slot++)
        for (struct chunk *chunk = buckets_peek(&self->buckets, slot); chunk; chunk = chunk->next) {
            const struct batch batch = chunk_batch(&self->buckets, chunk);
            for (size_t i = 0; i < batch.count; i++) {
                const struct position position = {batch.nodes[i], batch.ids[i]};
                bytes_append(positions, &position, sizeof position, self->model.simulation->error);
            }
        }
}

static void place_packets(struct packet_model *self, const struct position *positions,
                          size_t count) {
    struct batch_room room;
    slot_id slots[BATCH];
    const struct batch batch = batch_in(&room, count);
    for (size_t i = 0; i < count; i++)
        batch.ids[i] = positions[i].id;
    packets_make(self, &batch, slots);
    for (size_t i = 0; i < count; i++) {
        batch.nodes[i] = positions[i].node;
        occupancy_enter(self->occupancy, batch.nodes[i] - self->model.simulation->block.first);
    }
    buckets_file(&self->buckets, &batch, slots);
}

static void take_up(struct packet_model *self, const struct position *positions, size_t count) {
    const uint32_t cycle = self->model.simulation->cycle;
    self->recorded_rounds = cycle / self->period;
    packets_enter_round(self, cycle / self->period);
    for (size_t first = 0; first < count; first += BATCH)
        place_packets(self, positions + first, MIN(BATCH, count - first));
    for (; self->end_slot < self->plan->slot_count &&
           self->plan->slots[self->end_slot].cycle <= cycle % self->period;
         self->end_slot++)
        for (struct chunk *chunk = buckets_take(&self->buckets, self->end_slot); chunk;
             chunk = buckets_recycle(&self->buckets, chunk)) {
            slot_id next[BATCH];
            const struct batch batch = chunk_batch(&self->buckets, chunk);
            batch_advance(&batch, self->plan, self->end_slot, next);
            buckets_file(&self->buckets, &batch, next);
        }
}

void packets_transfer(struct model *model, struct snapshot *snapshot) {
    struct packet_model *self = (struct packet_model *)model;
    double local_peak = self->peak;
    team_max(model->simulation->team, &local_peak, 1);
    uint64_t peak = (uint64_t)local_peak;
    snapshot_shared(snapshot, "peak", &peak, 1);
    self->peak = (uint32_t)peak;
    snapshot_records(snapshot, "outcomes", &self->outcomes, sizeof(struct outcome));
    snapshot_sums(snapshot, "unavoided", &self->unavoided, 1);
    if (self->watcher)
        self->watcher->kind->transfer(self->watcher, snapshot);

    byte_list positions = {0};
    if (snapshot->saving) {
        /* So that the run can be finished even by a release that plans differently. */
        model->kind->describe(model, snapshot->store);
        list_positions(self, &positions);
    }
    snapshot_records(snapshot, "positions", &positions, sizeof(struct position));
    if (!snapshot->saving)
        take_up(self, (void *)positions.items, positions.count / sizeof(struct position));
    free(positions.items);
}
