/* A wave's hops on this rank. */
#include "engine/waves/state.h"

VECTORISED void waves_block_ids(const struct wave_model *self, takt_node offset,
                                const takt_node *tags, size_t count, uint64_t *ids) {
    const takt_network *network = self->group->network;
    if (self->phase == TO_RELAYS) {
        for (size_t i = 0; i < count; i++)
            ids[i] = (uint64_t)packet_index_source(&self->index, tags[i]) * network->nodes + offset;
        return;
    }
    takt_node numbers[BATCH];
    for (size_t i = 0; i < count; i++)
        numbers[i] = packet_index_destination(&self->index, tags[i]);
    network_translate(network, numbers, network_inverse(network, offset), count, numbers);
    network_offset(network, tags, numbers, count, numbers);
    for (size_t i = 0; i < count; i++)
        ids[i] = (uint64_t)tags[i] * network->nodes + numbers[i];
}

static void observe_losses(struct wave_model *self, const struct wave *wave, const uint32_t *locals,
                           size_t count, enum failure_kind kind) {
    struct simulation *simulation = self->model.simulation;
    observe_failure_count(simulation, kind, count);
    for (size_t i = 0;
         i < count && failure_may_be_first(&simulation->failures, kind, simulation->cycle); i++) {
        uint64_t id = 0;
        waves_block_ids(self, wave->journey->offset, wave->tags + locals[i], 1, &id);
        observe_failure_site(simulation, kind,
                             packet_index_node(&self->index, wave->nodes.first + locals[i]),
                             wave->steps[wave->done].port, id);
    }
    if (!waves_count_missed_hops(self))
        return;
    const uint32_t missed = wave->journey->length - wave->done;
    for (size_t i = 0; i < count; i++) {
        const takt_node tag = wave->tags[locals[i]];
        uint64_t *sum =
            &self->missed_hops[self->phase == TO_RELAYS ? self->index.source_of[tag] : tag];
        self->damaged += *sum == 0;
        *sum += missed;
    }
}

void waves_lose(struct wave_model *self, struct wave *wave, const uint32_t *locals, size_t count,
                enum failure_kind kind) {
    if (self->observed)
        observe_losses(self, wave, locals, count, kind);
    wave->holes += count;
    for (size_t i = 0; i < count; i++)
        wave->tags[locals[i]] = HOLE;
    for (size_t i = 0; wave->hole_groups && i < count; i++)
        bit_set(wave->hole_groups, locals[i] / BATCH);
}

/* Returns how many were holes before. */
ALWAYS_INLINE uint32_t wipe(takt_node *tags, const uint32_t *locals, size_t links,
                            size_t first_local) {
    uint32_t holes = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < links; i++) {
        takt_node *tag = &tags[locals[i] - first_local];
        holes += *tag >> 31;
        *tag = HOLE;
    }
    return holes;
}

/* For losses that need no name. Wiping a link twice is quicker than a loop of uncertain length. */
static void wipe_dead_links(struct wave_model *self, struct wave *wave, const uint32_t *locals,
                            size_t links, size_t first_local) {
    enum { AT_ONCE = 8 };
    uint64_t count = links < AT_ONCE ? links - wipe(wave->tags, locals, links, first_local) : 0;
    for (size_t done = 0; links >= AT_ONCE && done < links; done += AT_ONCE)
        count +=
            AT_ONCE - wipe(wave->tags, locals + MIN(done, links - AT_ONCE), AT_ONCE, first_local);
    wave->holes += count;
    if (self->observed)
        observe_failure_count(self->model.simulation, FAILURE_DEAD_LINK, count);
}

/* Branch-free, so that the loads of many tags overlap. */
static void lose_on_dead_links(struct wave_model *self, struct wave *wave,
                               const struct port_index *dead) {
    const struct simulation *simulation = self->model.simulation;
    const uint32_t cycle = self->step_cycle;
    if (!dead->locals || cycle < dead->first_death || wave->nodes.count == 0)
        return;
    const uint32_t first_local = wave->nodes.first - self->group->range.first;
    if (wave->done + 1 < wave->journey->steps)
        dead_index_prefetch(&self->dead[wave->steps[wave->done + 1].port], first_local);
    size_t link = dead_index_find(dead, first_local);
    const size_t end = dead_index_find(dead, first_local + wave->nodes.count);
    if (cycle >= dead->last_death && !simulation->recorder && !waves_count_missed_hops(self) &&
        !failure_may_be_first(&simulation->failures, FAILURE_DEAD_LINK, simulation->cycle)) {
        wipe_dead_links(self, wave, dead->locals + link, end - link, first_local);
        return;
    }
    while (link < end) {
        const size_t links = MIN(BATCH, end - link);
        bool lost[BATCH];
        for (size_t i = 0; i < links; i++)
            lost[i] = (wave->tags[dead->locals[link + i] - first_local] != HOLE) &
                      (dead->cycles[link + i] <= cycle);
        uint32_t locals[BATCH];
        size_t count = 0;
        for (size_t i = 0; i < links; i++) {
            locals[count] = dead->locals[link++] - first_local;
            count += lost[i];
        }
        waves_lose(self, wave, locals, count, FAILURE_DEAD_LINK);
    }
}

/* Blocks leave when a stretched cycle begins,
 * and count as arrived when the last that the hop takes ends. */
void waves_enter_step(struct wave_model *self, const struct wave *wave, bool arriving) {
    const uint32_t cycle = wave->steps[wave->done].cycle;
    const uint32_t duration =
        self->repair ? self->repair->durations[wave->steps[wave->done].port] : 1;
    self->step_cycle = self->phase * self->size->cycles + cycle;
    self->model.simulation->cycle = arriving ? (self->step_cycle + duration - 1) * self->stretch
                                             : (self->step_cycle - 1) * self->stretch + 1;
    self->observed = cycle > self->slice->after;
}

void waves_observe_departure(struct wave_model *self, struct wave *wave) {
    struct simulation *simulation = self->model.simulation;
    const takt_port port = wave->steps[wave->done].port;
    waves_enter_step(self, wave, false);
    if (simulation->recorder && wave->done == 0)
        records_find_holes(self, wave);
    else if (simulation->recorder)
        records_hold(self, wave, false);
    if (self->dead)
        lose_on_dead_links(self, wave, &self->dead[port]);
    if (self->observed)
        observe_hop_count(simulation, wave->nodes.count - wave->holes);
    if (self->observed && simulation->recorder)
        records_hop(self, wave);
    if (self->repair)
        detouring_hop(self, wave);
}

void waves_shift(struct wave_model *self, struct wave *wave) {
    mover_shift_or_swap(&self->mover, wave->steps[wave->done].port, &wave->tags, &self->spare_tags);
}

void waves_hop(struct wave_model *self, struct wave *wave) {
    const takt_port port = wave->steps[wave->done].port;
    if (wave->done == 0)
        waves_inject(self, wave, false);
    waves_depart(self, wave);
    wave->crossing = self->mover.ports[port].crosses_anywhere;
    if (wave->crossing) {
        mover_send(&self->mover, port, wave->tags);
    } else {
        waves_shift(self, wave);
        waves_arrive(self, wave);
    }
}

void waves_observe_arrival(struct wave_model *self, struct wave *wave) {
    waves_enter_step(self, wave, true);
    if (wave->done + 1 == wave->journey->length) {
        waves_deliver(self, wave);
    } else {
        records_find_holes(self, wave);
        records_hold(self, wave, true);
    }
}

/* Makes the hops up to step `end` tile by tile, each of which stays in the first cache meanwhile.
 */
static void hop_in_tiles(struct wave_model *self, struct wave *wave, uint32_t end) {
    uint64_t holes = 0;
    for (uint32_t local = 0; local < wave->nodes.count; local += self->mover.tile) {
        struct wave tile = *wave;
        tile.nodes.first += local;
        tile.nodes.count = MIN(self->mover.tile, wave->nodes.count - local);
        tile.tags += local;
        tile.holes = local == 0 ? wave->holes : 0;
        if (tile.done == 0)
            waves_inject(self, &tile, false);
        while (tile.done < end) {
            waves_depart(self, &tile);
            mover_shift_tile(&self->mover, tile.steps[tile.done].port, tile.tags, tile.nodes.count);
            waves_arrive(self, &tile);
        }
        holes += tile.holes;
    }
    wave->holes = holes;
    wave->done = end;
}

/* Only for hops that are not eventful, and so can be counted beforehand. */
static void hop_in_a_sweep(struct wave_model *self, struct wave *wave, uint32_t end) {
    takt_port ports[MOST_SWEPT];
    const uint32_t first = wave->done;
    if (first == 0)
        waves_inject(self, wave, false);
    for (uint32_t step = first; step < end; step++) {
        wave->done = step;
        ports[step - first] = wave->steps[step].port;
        waves_depart(self, wave);
    }
    mover_sweep(&self->mover, ports, end - first, wave->tags);
    waves_arrive(self, wave);
}

void waves_travel(struct wave_model *self, struct wave *wave) {
    const bool fuses = waves_divisible(self) && wave->nodes.count > 0;
    while (!wave->crossing && wave->done < wave->journey->steps) {
        const struct port_move *ports = self->mover.ports;
        const enum fusion fusion = fuses ? ports[wave->steps[wave->done].port].fusion : NOT_FUSED;
        const uint32_t most = fusion == FUSED_IN_SWEEPS
                                  ? MIN(wave->done + MOST_SWEPT, wave->journey->steps)
                                  : wave->journey->steps;
        uint32_t end = wave->done + 1;
        while (fusion != NOT_FUSED && end < most && ports[wave->steps[end].port].fusion == fusion)
            end++;
        if (fusion == FUSED_IN_TILES)
            hop_in_tiles(self, wave, end);
        else if (end > wave->done + 1 && !self->eventful)
            hop_in_a_sweep(self, wave, end);
        else
            waves_hop(self, wave);
    }
}
