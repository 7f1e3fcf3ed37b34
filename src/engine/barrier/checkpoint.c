/* The barrier model in a checkpoint. */
#include "engine/barrier/state.h"
#include "simulation/snapshot.h"

struct pending_arrival {
    takt_node node;
    uint32_t barrier, cycle;
};

/* A snapshot stores one per-node array for each byte of a cell, so the cells are transposed. */
static void checkpoint_cells(struct barrier_model *self, struct snapshot *snapshot,
                             const char *name, uint8_t *cells, size_t planes) {
    struct simulation *simulation = self->model.simulation;
    const size_t count = simulation->range.count;
    uint8_t *apart = allocate(planes, plane_bytes(self), simulation->error);
    if (comm_agree(simulation->comm, simulation->error) && apart) {
        if (!snapshot->saving)
            snapshot_nodes(snapshot, name, COLUMN_U8, apart, planes * self->cell_bytes, count);
        for (size_t at = 0; at < planes * self->cell_bytes; at++) {
            uint8_t *own =
                cells + at / self->cell_bytes * plane_bytes(self) + at % self->cell_bytes;
            for (size_t local = 0; local < count; local++)
                if (snapshot->saving)
                    apart[at * count + local] = own[local * self->cell_bytes];
                else
                    own[local * self->cell_bytes] = apart[at * count + local];
        }
        if (snapshot->saving)
            snapshot_nodes(snapshot, name, COLUMN_U8, apart, planes * self->cell_bytes, count);
    }
    free(apart);
}

static void checkpoint_calendar(struct barrier_model *self, struct snapshot *snapshot) {
    static const struct field fields[] = {FIELD(pending_arrival, node),
                                          FIELD(pending_arrival, barrier),
                                          FIELD(pending_arrival, cycle),
                                          {0}};
    const struct simulation *simulation = self->model.simulation;
    byte_list records = {0};
    for (uint32_t ahead = 1; ahead <= self->calendar_mask; ahead++) {
        const uint32_t cycle = simulation->cycle + ahead;
        const arrival_list *due = &self->calendar[cycle & self->calendar_mask];
        for (size_t i = 0; snapshot->saving && i < due->count; i++) {
            const uint32_t local = due->items[i] >> self->barrier_bits;
            const struct pending_arrival pending_arrival = {
                simulation->range.first + local, due->items[i] - (local << self->barrier_bits),
                cycle};
            bytes_append(&records, &pending_arrival, sizeof pending_arrival, simulation->error);
        }
    }
    snapshot_structs(snapshot, "calendar", fields, &records, sizeof(struct pending_arrival));
    for (uint32_t slot = 0; !snapshot->saving && slot <= self->calendar_mask; slot++)
        self->calendar[slot].count = 0;
    const struct pending_arrival *saved = (const void *)records.items;
    for (size_t i = 0; !snapshot->saving && i < records.count / sizeof *saved; i++)
        if (!list_push(&self->calendar[saved[i].cycle & self->calendar_mask],
                       (saved[i].node - simulation->range.first) << self->barrier_bits |
                           saved[i].barrier,
                       simulation->error))
            break;
    free(records.items);
}

void barrier_checkpoint(struct model *model, struct snapshot *snapshot) {
    static const struct field fields[] = {FIELD(pulse, node),
                                          FIELD(pulse, wavefront),
                                          FIELD(pulse, first),
                                          FIELD(pulse, group),
                                          FIELD(pulse, word),
                                          FIELD(pulse, bits),
                                          {0}};
    struct barrier_model *self = (struct barrier_model *)model;
    snapshot_ends(snapshot, model);
    snapshot_maxima(snapshot, "waves", self->waves, self->setup.barriers);
    snapshot_maxima(snapshot, "wavefronts", self->wavefronts, self->setup.barriers);
    snapshot_folded(snapshot, "latest", FOLD_MAX, self->latest, LATEST_TABLES * self->rows);
    snapshot_sums(snapshot, "counted", self->counted, COUNTED_TABLES * self->rows);
    checkpoint_cells(self, snapshot, "reached", self->reached, 1);
    checkpoint_cells(self, snapshot, "ready", self->ready, self->setup.groups);
    checkpoint_calendar(self, snapshot);
    snapshot_list(snapshot, "pulses", fields, &self->pulses);
}
