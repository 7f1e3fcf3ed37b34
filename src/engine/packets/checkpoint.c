/* The packet model in a checkpoint. Only where each packet is gets saved: cursors are private to
 * the schedule, so a resume finds them again by following the schedule up to the saved cycle. */
#include "core/sort.h"
#include "engine/packets/state.h"
#include "simulation/snapshot.h"

struct position {
    takt_node node;
    uint32_t id;
};

static void list_positions(struct packet_model *self, byte_list *positions) {
    for (size_t place = 0; place < self->buckets.windows + self->buckets.open; place++)
        for (struct chunk *chunk = buckets_peek_at(&self->buckets, place); chunk;
             chunk = chunk->next) {
            const struct batch batch = chunk_batch(&self->buckets, chunk);
            for (size_t i = 0; i < batch.count; i++) {
                const struct position position = {batch.nodes[i], batch.ids[i]};
                bytes_append(positions, &position, sizeof position, self->model.simulation->error);
            }
        }
}

/* False if one of the packets has arrived, and so cannot have been on its way. */
static bool insert_packets(struct packet_model *self, const struct batch *batch, slot_id *slots) {
    for (size_t i = 0; i < batch->count; i++)
        if (slots[i] == NO_SLOT || batch->nodes[i] == TAKT_NO_NODE)
            return false;
    batch_file(batch, &self->buckets, slots);
    return true;
}

static bool restore_batch(struct packet_model *self, const struct position *positions,
                          size_t count) {
    struct batch_room room;
    slot_id slots[BATCH];
    const struct batch batch = batch_in(&room, count);
    for (size_t i = 0; i < count; i++) {
        if (positions[i].id >= traffic_packets(self->traffic))
            return false;
        batch.ids[i] = positions[i].id;
    }
    packets_make(self, &batch, slots);
    for (size_t i = 0; i < count; i++)
        occupancy_enter(&self->occupancy, &positions[i].node, 1);
    return insert_packets(self, &batch, slots);
}

static bool restore_positions(struct packet_model *self, const struct position *positions,
                              size_t count) {
    const uint32_t cycle = self->model.simulation->cycle;
    self->recorded_rounds = cycle / self->period;
    packets_enter_round(self, cycle / self->period);
    for (size_t first = 0; first < count; first += BATCH)
        if (cycle % self->period == 0 ||
            !restore_batch(self, positions + first, MIN(BATCH, count - first)))
            return false;
    for (; self->end_slot < self->schedule->slot_count &&
           self->schedule->slots[self->end_slot].cycle <= cycle % self->period;
         self->end_slot++) {
        buckets_open(&self->buckets, self->end_slot, self->end_slot + 1);
        for (struct chunk *chunk = buckets_take(&self->buckets, self->end_slot); chunk;
             chunk = buckets_recycle(&self->buckets, chunk)) {
            slot_id next[BATCH];
            const struct batch batch = chunk_batch(&self->buckets, chunk);
            takt_step(self->schedule->network, self->schedule->slots[self->end_slot].port,
                      batch.nodes, batch.count, batch.nodes);
            batch_advance(&batch, self->schedule, self->end_slot, next);
            if (!insert_packets(self, &batch, next))
                return false;
        }
    }
    return true;
}

/* Whether the schedule has taken the packets to where they were saved. It sorts `saved`. */
static bool positions_agree(struct packet_model *self, byte_list *saved) {
    byte_list found = {0};
    list_positions(self, &found);
    sort_words((void *)found.items, found.count / sizeof(struct position));
    sort_words((void *)saved->items, saved->count / sizeof(struct position));
    const bool agree = found.count == saved->count &&
                       (found.count == 0 || memcmp(found.items, saved->items, found.count) == 0);
    free(found.items);
    return agree;
}

/* Saved outcomes must belong to the current round: those of earlier rounds are already in the
 * trace. */
static bool outcomes_fit(const struct packet_model *self) {
    const uint32_t cycle = self->model.simulation->cycle;
    const struct outcome *outcomes = (const void *)self->outcomes.items;
    for (size_t i = 0; i < self->outcomes.count / sizeof *outcomes; i++) {
        const struct outcome outcome = outcomes[i];
        if (cycle % self->period == 0 || outcome.round != cycle / self->period ||
            outcome.id < traffic_packets_before(self->traffic, outcome.source) ||
            outcome.id >= traffic_packets_before(self->traffic, outcome.source + 1))
            return false;
    }
    return true;
}

void packets_checkpoint(struct model *model, struct snapshot *snapshot) {
    static const struct field outcome_fields[] = {FIELD(outcome, source),
                                                  FIELD(outcome, destination),
                                                  FIELD(outcome, round),
                                                  FIELD(outcome, id),
                                                  FIELD(outcome, hops),
                                                  FIELD(outcome, delivered),
                                                  {0}};
    static const struct field position_fields[] = {FIELD(position, node), FIELD(position, id), {0}};
    struct packet_model *self = (struct packet_model *)model;
    uint64_t peak = self->occupancy.peak;
    snapshot_maxima(snapshot, "peak", &peak, 1);
    self->occupancy.peak = (uint32_t)peak;
    snapshot_structs(snapshot, "outcomes", outcome_fields, &self->outcomes, sizeof(struct outcome));
    snapshot_sums(snapshot, "unavoided", &self->unavoided, 1);
    if (self->timeline)
        timeline_checkpoint(self->timeline, snapshot);
    if (self->watcher)
        self->watcher->ops->checkpoint(self->watcher, snapshot);

    byte_list positions = {0};
    if (snapshot->saving) {
        /* So that the run can be finished even by a release that plans differently. */
        model->ops->describe(model, snapshot->store);
        list_positions(self, &positions);
    }
    snapshot_structs(snapshot, "positions", position_fields, &positions, sizeof(struct position));
    if (!snapshot->saving && comm_agree(model->simulation->comm, model->simulation->error)) {
        if (!outcomes_fit(self))
            snapshot_mismatch(snapshot, "outcomes");
        if (!restore_positions(self, (void *)positions.items,
                               positions.count / sizeof(struct position)) ||
            !positions_agree(self, &positions))
            snapshot_mismatch(snapshot, "positions");
    }
    free(positions.items);
}
