/* The slotted rings in a trace. */
#include "core/sort.h"
#include "engine/rings/state.h"

#include <string.h>

const struct series_spec ring_packet_columns = {
    "/packets",
    {{"source", COLUMN_I32, "node that sent the packet; rows are in the order of ending"},
     {"destination", COLUMN_I32, "node that the packet was sent to"},
     {"hops", COLUMN_I64, "hops that the packet took"},
     {"delivered", COLUMN_I32, "cycle of the last hop; -1 if lost"},
     {"id", COLUMN_I64, "k * nodes + source for the source's k-th packet, as in /hops"}}};

static void log_hops(struct ring_model *self, takt_port ring) {
    const struct simulation *simulation = self->model.simulation;
    for (uint32_t first = 0; first < simulation->range.count; first += BATCH) {
        takt_node nodes[BATCH];
        uint64_t ids[BATCH];
        size_t count = 0;
        for (uint32_t local = first; local < MIN(first + BATCH, simulation->range.count); local++) {
            nodes[count] = simulation->range.first + local;
            ids[count] = packet_id(self, slots_of(self, ring, SOURCE)[local],
                                   slots_of(self, ring, SERIAL)[local]);
            count += slots_of(self, ring, DESTINATION)[local] != EMPTY;
        }
        recorder_log_hops(simulation->recorder, ring, nodes, ids, count);
    }
}

VECTORISED static void count_full(const uint32_t *slots, size_t count, uint32_t *restrict loads) {
    for (size_t local = 0; local < count; local++)
        loads[local] += slots[local] != EMPTY;
}

void rings_record_hops(struct ring_model *self, takt_port ring) {
    const struct simulation *simulation = self->model.simulation;
    const size_t count = simulation->range.count;
    count_full(slots_of(self, ring, DESTINATION), count,
               simulation->recorder->loads + ring * count);
    if (simulation->recorder->logs_hops)
        log_hops(self, ring);
}

void rings_record_endings(struct ring_model *self, const struct local_batch *locals, takt_port ring,
                          bool lost) {
    const struct simulation *simulation = self->model.simulation;
    if (simulation->recorder->detail < DETAIL_PACKETS ||
        !list_reserve(&self->endings, locals->count, simulation->error))
        return;
    for (size_t i = 0; i < locals->count; i++) {
        struct ending *ending = &self->endings.items[self->endings.count++];
        ending->node = simulation->range.first + locals->items[i];
        ending->delivered = lost ? -1 : (int32_t)simulation->cycle;
        for (uint32_t word = 0; word < PACKET_WORDS; word++)
            ending->packet[word] = slots_of(self, ring, word)[locals->items[i]];
        if (!lost)
            ending->packet[DESTINATION] = ending->node;
        ending->packet[HOPS] += simulation->cycle - lost;
    }
}

VECTORISED static void raise_peaks(const uint32_t *held, size_t count, uint32_t *restrict peaks) {
    for (size_t local = 0; local < count; local++)
        peaks[local] = MAX(peaks[local], held[local]);
}

void rings_record_cycle(struct ring_model *self) {
    const struct simulation *simulation = self->model.simulation;
    raise_peaks(self->held, simulation->range.count, simulation->recorder->peaks);
    if (simulation->recorder->detail < DETAIL_PACKETS)
        return;
    list_push(&self->endings_per_cycle, self->endings.count - self->counted_endings,
              simulation->error);
    self->counted_endings = self->endings.count;
}

/* Within a cycle, rows go by node, so that rank order completes the sort. At one node they stay as
 * they came. The keys hold the local index and the ending's index. */
static void sort_endings(const struct ring_model *self, uint64_t *keys) {
    const struct node_range range = self->model.simulation->range;
    const size_t rows = self->endings.count;
    for (size_t i = 0; i < rows; i++)
        keys[i] = (uint64_t)(self->endings.items[i].node - range.first) << 32 | i;
    for (size_t cycle = 0, first = 0; cycle < self->endings_per_cycle.count; cycle++) {
        const size_t count = self->endings_per_cycle.items[cycle];
        if (count < BATCH)
            sort_words(keys + first, count);
        else
            memmove(keys + first,
                    sort_by_bits(keys + first, keys + rows, count, 32, bits_for(range.count)),
                    count * sizeof *keys);
        first += count;
    }
}

void rings_record(struct model *model) {
    struct ring_model *self = (struct ring_model *)model;
    const struct simulation *simulation = model->simulation;
    if (simulation->recorder->detail < DETAIL_PACKETS)
        return;
    const size_t rows = self->endings.count;
    uint64_t *keys = allocate(2 * rows, sizeof *keys, simulation->error);
    column_list columns = {0};
    const void *values[5];
    for (size_t i = 0; i < COUNT_OF(values); i++)
        values[i] = columns_add(&columns, &ring_packet_columns.columns[i], rows, simulation->error);
    if (comm_agree(simulation->comm, simulation->error) && keys) {
        sort_endings(self, keys);
        for (size_t row = 0; row < rows; row++) {
            const struct ending *ending = &self->endings.items[(uint32_t)keys[row]];
            ((uint32_t *)values[0])[row] = ending->packet[SOURCE];
            ((uint32_t *)values[1])[row] = ending->packet[DESTINATION];
            ((uint64_t *)values[2])[row] = ending->packet[HOPS];
            ((int32_t *)values[3])[row] = ending->delivered;
            ((uint64_t *)values[4])[row] =
                packet_id(self, ending->packet[SOURCE], ending->packet[SERIAL]);
        }
        series_append(&simulation->recorder->packets, self->endings_per_cycle.items,
                      self->endings_per_cycle.count, values);
    }
    columns_free(&columns);
    free(keys);
    self->endings.count = self->endings_per_cycle.count = self->counted_endings = 0;
}

void rings_describe(struct model *model, struct store *store) {
    static const struct column_spec specs[] = {
        {"route", COLUMN_I32, "destination minus source; if switched, minus the present node"},
        {"port", COLUMN_U16, "the ring"},
        {"share", COLUMN_F64, "of the route's packets, those that take this ring"}};
    const struct ring_model *self = (const struct ring_model *)model;
    const struct simulation *simulation = model->simulation;
    const size_t cells =
        comm_is_root(simulation->comm) ? (size_t)simulation->network->nodes * self->rings : 0;
    size_t rows = 0;
    for (size_t cell = 0; cell < cells; cell++)
        rows += self->setup.shares[cell] > 0;
    column_list columns = {0};
    uint32_t *offsets = columns_add(&columns, &specs[0], rows, simulation->error);
    takt_port *ports = columns_add(&columns, &specs[1], rows, simulation->error);
    double *shares = columns_add(&columns, &specs[2], rows, simulation->error);
    for (size_t cell = 0, row = 0; offsets && ports && shares && cell < cells; cell++)
        if (self->setup.shares[cell] > 0) {
            offsets[row] = (uint32_t)(cell / self->rings);
            ports[row] = (takt_port)(cell % self->rings);
            shares[row++] = self->setup.shares[cell];
        }
    if (comm_agree(simulation->comm, simulation->error)) {
        store_add_columns(store, "/schedule", &columns);
        store_set_text(store, "/schedule", "form", "assignment");
    }
    columns_free(&columns);
}
