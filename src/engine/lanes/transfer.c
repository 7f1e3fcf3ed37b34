/* The lane model in a checkpoint. A resume runs the timetable up to the saved cycle. */
#include "core/random.h"
#include "engine/lanes/state.h"
#include "engine/snapshot.h"

/* Notes in `in_flight`, unless that is NULL, the lanes that are then between two hops. */
static void seek_cycle(struct lane_model *self, bool *in_flight) {
    const uint32_t last = self->model.simulation->cycle;
    const uint32_t phase_start = last > self->size->cycles ? self->size->cycles : 0;
    for (uint32_t cycle = phase_start + 1; cycle <= last; cycle++) {
        lanes_enter_cycle(self, cycle);
        for (size_t i = 0; in_flight && i < self->hop_count; i++)
            in_flight[self->hops[i].lane] = self->hops[i].left > 0;
    }
}

static void catch_up(struct lane_model *self) {
    const struct simulation *simulation = self->model.simulation;
    bool *in_flight = allocate(self->size->lanes, sizeof *in_flight, simulation->error);
    if (!in_flight)
        return;
    seek_cycle(self, in_flight);
    for (lane_id lane = 0; simulation->recorder && lane < self->size->lanes; lane++)
        if (in_flight[lane]) {
            records_find_holes(self, lane);
            records_hold(self, lane, true);
        }
    free(in_flight);
}

/* Tags index the tables of traffic. */
static bool tags_fit(const struct lane_model *self) {
    const struct simulation *simulation = self->model.simulation;
    bool fit = true;
    for (lane_id lane = 0; lane < self->size->lanes; lane++) {
        const node_id *tags = lane_tags(self, lane);
        for (uint32_t place = 0; place < simulation->block.count; place++)
            fit &= tags[place] == HOLE || tags[place] < simulation->network->nodes;
    }
    return fit;
}

void lanes_transfer(struct model *model, struct snapshot *snapshot) {
    struct lane_model *self = (struct lane_model *)model;
    snapshot_nodes(snapshot, "tags", COLUMN_U32, self->first_lane, self->size->lanes,
                   self->lane_stride);
    snapshot_sums(snapshot, "holes", self->holes, self->size->lanes);
    if (self->missed_hops)
        snapshot_sums(snapshot, "missed_hops", self->missed_hops,
                      model->simulation->network->nodes);
    if (self->records.last_arrivals) {
        snapshot_nodes(snapshot, "last_arrivals", COLUMN_U32, self->records.last_arrivals, 1, 0);
        snapshot_nodes(snapshot, "own_lengths", COLUMN_U32, self->records.own_lengths, 1, 0);
    }
    if (model->simulation->recorder)
        snapshot_shared(snapshot, "port_hops", self->records.port_hops,
                        model->simulation->network->ports);
    if (!snapshot->saving && !tags_fit(self))
        snapshot_mismatch(snapshot, "tags");
    if (!snapshot->saving)
        catch_up(self);
    /* A later release may search for a better one, whereas those of digits reach their bound. */
    if (snapshot->saving && !network_is_all_digits(model->simulation->network)) {
        lanes_write_timetable(self, snapshot->store, true);
        seek_cycle(self, NULL);
    }
}

uint64_t lanes_fingerprint(struct model *model) {
    struct lane_model *self = (struct lane_model *)model;
    uint64_t hash = self->traffic ? traffic_fingerprint(self->traffic) : 0;
    const struct lane_hop *hops = NULL;
    timetable_rewind(self->timetable);
    for (size_t count = 0; (count = timetable_next(self->timetable, &hops));)
        for (size_t i = 0; i < count; i++)
            hash = hash_pair(hash, (uint64_t)hops[i].route << 32 | hops[i].lane, hops[i].port);
    return hash;
}
