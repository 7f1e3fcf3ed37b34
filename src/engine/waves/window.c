/* A window of cycles. Each group moves the waves of its own slice of it, from their first hops on.
 * So no tag passes from one slice to the next, and a checkpoint needs none. */
#include "core/clock.h"
#include "core/sort.h"
#include "engine/waves/state.h"
#include "schedule/alltoall/seeker.h"

static size_t itinerary_count(const struct wave_model *self) {
    return self->layout.keeps_itineraries ? ceil_div(self->size->cycles, self->layout.window) : 1;
}

/* This pool's part of the cycles after `after`, up to `last`, of one all-to-all. The first
 * `scouts` ranks have none. */
static struct itinerary *read_slice(struct wave_model *self, uint32_t after, uint32_t last,
                                    double skew, int scouts) {
    const struct wave_layout *layout = &self->layout;
    struct itinerary *slice = &self->itineraries[after / layout->window % itinerary_count(self)];
    const double cycles = last - after;
    const double ranks = layout->ranks - scouts;
    const int first = layout->pool.first - scouts;
    last = after + (uint32_t)(cycles * share_before((first + layout->pool.size) / ranks, skew));
    after += (uint32_t)(cycles * share_before(MAX(first, 0) / ranks, skew));
    /* A trace also needs the waves whose last detours reach into the slice. */
    const uint32_t earlier = self->repair && self->model.simulation->recorder
                                 ? MIN(self->repair->longest_duration - 1, after)
                                 : 0;
    if (after < last && (slice->after != after || slice->last != last)) {
        itinerary_read(&self->reader, after - earlier, last, slice, self->group->error);
        slice->after = after;
    }
    return after < last ? slice : NULL;
}

bool waves_open_itineraries(struct wave_model *self) {
    self->reader.alltoall = self->alltoall;
    self->itineraries =
        allocate(itinerary_count(self), sizeof *self->itineraries, self->group->error);
    return error_free(self->group->error);
}

void waves_free_itineraries(struct wave_model *self) {
    for (size_t i = 0; self->itineraries && i < itinerary_count(self); i++)
        itinerary_free(&self->itineraries[i]);
    free(self->itineraries);
    free(self->order.items);
    itinerary_reader_free(&self->reader);
}

static void board(const struct wave_model *self, struct wave *wave, const struct journey *journey) {
    wave->journey = journey;
    wave->steps = journey_steps(self->slice, journey);
    wave->done = 0;
}

/* The tags that stay on the rank move while the others travel. */
static void exchange_tags(struct wave_model *self) {
    exchange_begin(&self->group->exchange);
    for (struct wave *wave = self->waves + self->layout.convoy; wave-- > self->waves;)
        if (wave->crossing)
            waves_shift(self, wave);
    exchange_end(&self->group->exchange, self->group->error);
}

static void receive(struct wave_model *self, struct wave *wave) {
    mover_receive(&self->mover, wave->steps[wave->done].port, wave->tags);
}

/* Each wave of the convoy goes as far as it can while it is in the cache, and the next takes its
 * place when it has arrived. One exchange serves all that then wait to cross. */
static void move_by_wave(struct wave_model *self) {
    const struct journey *next = self->slice->journeys.items;
    const struct journey *end = next + self->slice->journeys.count;
    struct wave *const last = self->waves + self->layout.convoy;
    for (bool waiting = true; waiting;) {
        waiting = false;
        for (struct wave *wave = self->waves; wave < last; wave++) {
            if (wave->crossing) {
                waves_arrive(self, wave);
                waves_travel(self, wave);
            }
            while (!wave->crossing && next < end) {
                board(self, wave, next++);
                waves_travel(self, wave);
            }
            waiting |= wave->crossing;
        }
        exchange_tags(self);
        for (struct wave *wave = self->waves; wave < last; wave++)
            if (wave->crossing)
                receive(self, wave);
        exchange_clear(&self->group->exchange);
    }
}

static bool sort_steps(struct wave_model *self) {
    const struct itinerary *slice = self->slice;
    self->order.count = 0;
    if (!list_reserve(&self->order, slice->steps.count, self->group->error))
        return false;
    for (size_t index = 0; index < slice->journeys.count; index++)
        for (uint32_t i = 0; i < slice->journeys.items[index].steps; i++)
            self->order.items[self->order.count++] =
                (uint64_t)journey_steps(slice, &slice->journeys.items[index])[i].cycle << 32 |
                index;
    sort_words(self->order.items, self->order.count);
    return true;
}

static struct wave *wave_of(const struct wave_model *self, uint64_t step) {
    return &self->waves[self->slice->journeys.items[(uint32_t)step].wave];
}

/* Takes the steps of one cycle, and returns the next. Hop rows sort more quickly if their ports
 * rise. */
static uint64_t *move_cycle(struct wave_model *self, uint64_t *first) {
    const uint64_t cycle = *first >> 32;
    uint64_t *end = first;
    for (; end < self->order.items + self->order.count && *end >> 32 == cycle; end++) {
        struct wave *wave = wave_of(self, *end);
        const struct journey *journey = &self->slice->journeys.items[(uint32_t)*end];
        if (journey_steps(self->slice, journey)->cycle == cycle)
            board(self, wave, journey);
        *end = (uint64_t)wave->steps[wave->done].port << 32 | (uint32_t)*end;
    }
    sort_words(first, (size_t)(end - first));
    for (const uint64_t *step = first; step < end; step++)
        waves_hop(self, wave_of(self, *step));
    exchange_tags(self);
    for (const uint64_t *step = first; step < end; step++)
        if (wave_of(self, *step)->crossing) {
            receive(self, wave_of(self, *step));
            waves_arrive(self, wave_of(self, *step));
        }
    exchange_clear(&self->group->exchange);
    return end;
}

/* A cycle of the schedule, in whose first part waves move. Returns the steps that follow. */
static uint64_t *go_through_cycle(struct wave_model *self, uint32_t cycle, uint64_t *steps) {
    struct simulation *simulation = self->model.simulation;
    const uint32_t first = (self->phase * self->size->cycles + cycle - 1) * self->stretch + 1;
    const bool in_slice = self->slice && self->slice->after < cycle && cycle <= self->slice->last;
    const bool moves = in_slice && self->layout.by_cycle &&
                       steps < self->order.items + self->order.count && *steps >> 32 == cycle;
    if (!simulation->recorder)
        return moves ? move_cycle(self, steps) : steps;
    for (uint32_t part = first; part < first + self->stretch; part++) {
        simulation->cycle = part;
        recorder_begin_cycle(simulation->recorder);
        if (part == first && moves) {
            steps = move_cycle(self, steps);
            records_end_cycle(self);
            simulation->cycle = part;
        }
        if (self->repair && in_slice)
            detouring_end_cycle(self, part, true);
        recorder_end_cycle(simulation->recorder);
    }
    return steps;
}

/* Makes the steps before the slice again, and returns the first that is in it. */
static uint64_t *catch_up(struct wave_model *self) {
    const bool has_late_hops = self->repair && self->model.simulation->recorder;
    const uint32_t before_phase = self->phase * self->size->cycles;
    uint64_t *next = self->order.items;
    const uint64_t *end = next + self->order.count;
    for (uint32_t cycle = next < end ? (uint32_t)(*next >> 32) : UINT32_MAX;
         cycle <= self->slice->after; cycle++) {
        if (next < end && *next >> 32 == cycle)
            next = move_cycle(self, next);
        for (uint32_t part = 1; has_late_hops && part <= self->stretch; part++)
            detouring_end_cycle(self, (before_phase + cycle - 1) * self->stretch + part, false);
    }
    return next;
}

/* All ranks end the same cycles, since they write their rows together. */
static void go_through_cycles(struct wave_model *self, uint32_t after, uint32_t last) {
    uint64_t *next = self->layout.by_cycle && self->slice ? catch_up(self) : NULL;
    for (uint32_t cycle = after + 1; cycle <= last; cycle++)
        next = go_through_cycle(self, cycle, next);
}

static bool prepare_slice(struct wave_model *self) {
    if (self->layout.by_cycle && error_free(self->group->error))
        sort_steps(self);
    if (self->model.simulation->recorder)
        records_begin_slice(self);
    if (self->model.simulation->recorder && self->repair)
        detouring_begin_slice(self);
    return comm_agree(self->group->comm, self->group->error) &&
           comm_agree(&self->pool, self->group->error) &&
           (self->phase == TO_RELAYS || !waves_lose_relays(self) ||
            relay_losses_cover(&self->relay_losses, self->slice));
}

static void keep_own_waves(struct wave_model *self) {
    const size_t waves = self->slice->journeys.count;
    const size_t rank = (size_t)self->pool.rank;
    const size_t first = waves * rank / (size_t)self->pool.ranks;
    self->own_waves = *self->slice;
    self->own_waves.journeys.items += first;
    self->own_waves.journeys.count = waves * (rank + 1) / (size_t)self->pool.ranks - first;
    self->slice = &self->own_waves;
}

static void move_slice(struct wave_model *self, enum phase phase, uint32_t after, uint32_t last,
                       const struct itinerary *slice) {
    struct simulation *simulation = self->model.simulation;
    const uint32_t end = (phase * self->size->cycles + last) * self->stretch;
    self->phase = phase;
    self->slice = slice;
    if (self->slice && !prepare_slice(self))
        self->slice = NULL;
    if (self->slice && self->pool.ranks > 1)
        keep_own_waves(self);
    if (self->layout.by_cycle || simulation->recorder)
        go_through_cycles(self, after, last);
    self->window_end = end;
    if (self->slice && self->layout.in_parts) {
        parts_move(self);
    } else if (self->slice && !self->layout.by_cycle) {
        move_by_wave(self);
        if (simulation->recorder)
            records_count_held(self);
    }
    simulation->cycle = end;
}

static uint32_t end_of_stage(const struct wave_model *self, unsigned stage) {
    return (uint32_t)(self->layout.stages.ends[stage] * self->size->cycles);
}

/* Collective. The root has had nothing to move, so it is done when the others are. */
static void share_bookmarks(struct wave_model *self, uint32_t last) {
    struct simulation *simulation = self->model.simulation;
    struct bookmarks *bookmarks = alltoall_bookmarks(self->alltoall);
    if (comm_is_root(simulation->comm))
        seeker_scout(bookmarks, simulation->network, last);
    const double started = clock_seconds();
    comm_broadcast(simulation->comm, bookmarks, sizeof *bookmarks);
    simulation->exchange.waiting_seconds += clock_seconds() - started;
}

/* Nothing stops the run in between, so a group can take the waves that end in its slice whole, and
 * need not wait for the others after the first all-to-all. */
static void move_in_stages(struct wave_model *self) {
    const struct stages *stages = &self->layout.stages;
    for (unsigned stage = 0; stage < stages->count; stage++) {
        if (stage > 0)
            share_bookmarks(self, end_of_stage(self, stage));
        struct itinerary *slice =
            read_slice(self, stage ? end_of_stage(self, stage - 1) : 0, end_of_stage(self, stage),
                       stage ? 0 : stages->skew, stages->scouts);
        if (slice) {
            slice->journeys.count = slice->ending;
            slice->after = 0;
        }
        for (enum phase phase = TO_RELAYS; phase < waves_phases(self); phase++)
            move_slice(self, phase, 0, self->size->cycles, slice);
    }
}

void waves_advance(struct model *model, uint32_t most_cycles) {
    struct wave_model *self = (struct wave_model *)model;
    struct simulation *simulation = model->simulation;
    const uint32_t cycles = self->size->cycles;
    const uint32_t window = self->layout.window;
    const uint32_t done = simulation->cycle / self->stretch;
    if (done >= waves_phases(self) * cycles) {
        detouring_move_strays(self, most_cycles);
        return;
    }
    const uint32_t after = done % cycles;
    const uint32_t most = (uint32_t)ceil_div(most_cycles, self->stretch);
    const uint32_t last = MIN(after + MIN(most, window - after % window), cycles);
    exchange_open(&self->group->exchange);
    if (self->layout.stages.count && done == 0 && most >= waves_phases(self) * cycles)
        move_in_stages(self);
    else
        move_slice(self, done < cycles ? TO_RELAYS : FROM_RELAYS, after, last,
                   read_slice(self, after, last, 0, 0));
    if (self->group != simulation)
        exchange_take_costs(&simulation->exchange, &self->group->exchange);
}
