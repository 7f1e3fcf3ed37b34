/* The packet model on real links: each hop happens at its slot's time. */
#include "engine/packets/state.h"

#include "core/dry_run.h"

/* No movement that `slot` or a later one adds comes before this time. */
static double horizon_at(const struct packet_model *self, slot_id slot) {
    const double horizon = self->times.slots[slot].horizon;
    return self->round + 1 == self->rounds ? horizon : MIN(horizon, self->times.first_free);
}

/* The most movements that wait in the first round, at a few evenly spaced slots. */
static double most_waiting(const struct packet_model *self, const double *slot_hops) {
    enum { LOOKS = 32 };
    const struct slot_time *times = self->times.slots;
    const slot_id slots = self->schedule->slot_count;
    double most = 0;
    for (uint64_t look = 1; slots > 0 && look <= LOOKS; look++) {
        slot_id end = (slot_id)((slots - 1) * look / LOOKS);
        const uint32_t cycle = self->schedule->slots[end].cycle;
        while (end > 0 && self->schedule->slots[end - 1].cycle == cycle)
            end--;
        const double horizon = horizon_at(self, end);
        double waiting = self->times.first_start >= horizon ? traffic_packets(self->traffic) : 0;
        for (slot_id slot = 0; slot < slots && self->schedule->slots[slot].cycle <= cycle; slot++)
            waiting += slot_hops[slot] *
                       ((times[slot].sent >= horizon) + (times[slot].arrival >= horizon));
        most = MAX(most, waiting);
    }
    return most;
}

void packets_time(struct model *model, struct timeline *timeline) {
    struct packet_model *self = (struct packet_model *)model;
    struct schedule *schedule = self->schedule;
    takt_error *error = model->simulation->error;
    self->timeline = timeline;
    self->waiting_movements = 2 * schedule->mean_hops;
    const char *form = schedule->ops->form; /* NULL for a dry run's stand-in */
    const bool is_forest = form && strcmp(form, "trees") == 0;
    const double steps = is_forest ? (double)schedule->slot_count * schedule->network->ports
                                   : schedule->network->nodes * schedule->mean_hops;
    if (!timeline || dry_run_skips(20 * steps) ||
        !slot_times_init(&self->times, schedule, self->rounds > 1, timeline->links,
                         timeline->payload_bytes, error))
        return;
    double *slot_hops = allocate(schedule->slot_count, sizeof *slot_hops, error);
    if (!slot_hops)
        return;
    packets_sample(self, 2e4, &model->simulation->partition, NULL, slot_hops);
    const double waiting = most_waiting(self, slot_hops) / MAX(traffic_packets(self->traffic), 1);
    /* Between two advances they grow by up to a half. */
    self->waiting_movements = MIN(self->waiting_movements, 1.25 * MAX(waiting, 2));
    free(slot_hops);
}

void packets_time_round(struct packet_model *self) {
    while (self->times.rounds <= self->round)
        slot_times_next_round(&self->times, self->model.simulation->error);
    timeline_advance(self->timeline, self->times.first_start);
}

void packets_time_cycle(struct packet_model *self) {
    if (!timeline_has_grown(self->timeline) || self->end_slot == self->schedule->slot_count)
        return;
    timeline_advance(self->timeline, horizon_at(self, self->end_slot));
}

void packets_time_arrivals(struct packet_model *self, const struct batch *batch,
                           const slot_id *next, slot_id slot, bool any_delivered) {
    struct timeline *timeline = self->timeline;
    const struct slot_time *slots = self->times.slots;
    const double now = slot == NO_SLOT ? self->times.first_start : slots[slot].arrival;
    if (any_delivered)
        timeline->completion = MAX(timeline->completion, now);
    timeline_add(timeline, ARRIVAL, now, batch->nodes, batch->count);
    bool in_time = true;
    for (size_t i = 0; i < batch->count; i++)
        in_time &= slots[next[i]].start >= now;
    if (!in_time)
        takt_fail(timeline->simulation->error, TAKT_MACHINE,
                  "a slot was timed before its packet's arrival; please report this bug");
}
