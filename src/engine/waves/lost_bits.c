/* Wiping each hop's dead links out of the tags costs half as much as the hop. Where many die, it is
 * quicker to take a bit for each block along the same path. The tags of lost blocks then travel on,
 * and turn into holes when they are checked. */
#include "engine/waves/state.h"

/* The losses must need no name, and all links must have died. */
static bool may_follow(const struct wave_model *self, const struct wave *wave) {
    const struct simulation *simulation = self->model.simulation;
    const uint32_t cycle = self->phase * self->size->cycles + wave->steps->cycle;
    return self->relay_losses.follows && wave->journey->steps == wave->journey->length &&
           wave->steps->cycle > self->slice->after &&
           self->last_death <= MIN(cycle, self->size->cycles) &&
           self->index.packets == simulation->network->nodes && !waves_count_missed_hops(self) &&
           !failure_may_be_first(&simulation->failures, FAILURE_DEAD_LINK, cycle);
}

/* Sets the bits that stand for no block, so that they are never lost. Returns how many. */
static uint32_t mark_absent(const struct wave_model *self, takt_node offset, uint64_t *lost,
                            size_t words) {
    const takt_node nodes = self->group->network->nodes;
    uint32_t absent = (uint32_t)(64 * words - nodes);
    for (size_t word = nodes / 64; word < words; word++)
        lost[word] |= UINT64_MAX << (word == nodes / 64 ? nodes % 64 : 0);
    const struct senders own = packet_index_senders(&self->index, offset);
    for (const takt_node *source = own.first; self->phase == FROM_RELAYS && source != own.end;
         source++, absent++)
        bit_set(lost, self->index.destination_of[*source]);
    return absent;
}

void waves_follow_losses(struct wave_model *self, const struct wave *wave) {
    self->eventful = !may_follow(self, wave);
    self->lost = self->eventful ? NULL : self->relay_losses.dealt;
    if (self->eventful)
        return;
    struct simulation *simulation = self->model.simulation;
    const struct path_losses *paths = &self->relay_losses.bitmaps.paths;
    const takt_node offset = wave->journey->offset;
    uint64_t *lost = self->relay_losses.dealt;
    memcpy(lost,
           self->phase == FROM_RELAYS ? relay_losses_row(&self->relay_losses, offset)
                                      : paths->empty,
           paths->words * sizeof *lost);
    const uint32_t lost_before = paths->kernels->count(lost, paths->words);
    const uint32_t absent = mark_absent(self, offset, lost, paths->words);
    takt_node back = network_inverse(simulation->network, offset);
    uint64_t count = 0;
    for (uint32_t i = 0; i < wave->journey->steps; i++) {
        count = path_losses_add_hop(paths, wave->steps[i].port, &back, lost) - absent;
        observe_hop_count(simulation, -count); /* the parts count a hop for every tag */
    }
    observe_failure_count(simulation, FAILURE_DEAD_LINK, count - lost_before);
}
