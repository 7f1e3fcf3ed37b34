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
    const uint32_t slots = self->parts.shape.nodes;
    uint32_t absent = (uint32_t)(64 * words - self->group->network->nodes);
    for (size_t word = slots / 64; word < words; word++)
        lost[word] |= UINT64_MAX << (word == slots / 64 ? slots % 64 : 0);
    const struct senders own = packet_index_senders(&self->index, offset);
    for (const takt_node *source = own.first; self->phase == FROM_RELAYS && source != own.end;
         source++, absent++)
        bit_set(lost, packet_index_slot(&self->index, self->index.destination_of[*source]));
    return absent;
}

/* The parts will count a hop and a delivery for every tag, so those of lost blocks are taken off.
 * False if no block arrives, since the parts would then still note the cycle of a delivery. */
static bool follow(struct wave_model *self, const struct wave *wave, uint64_t *lost) {
    struct simulation *simulation = self->model.simulation;
    const struct path_losses *paths = &self->relay_losses.bitmaps.paths;
    const takt_node offset = wave->journey->offset;
    const bool relayed = self->phase == TO_RELAYS;
    memcpy(lost, relayed ? paths->empty : relay_losses_row(&self->relay_losses, offset),
           paths->words * sizeof *lost);
    const uint32_t before = relayed ? 0 : paths->kernels->count(lost, paths->words);
    const uint64_t absent = mark_absent(self, offset, lost, paths->words);
    const struct lost_counts counts =
        path_losses_add(paths, simulation->network, wave->journey, wave->steps, relayed, lost);
    if (counts.last == 64 * paths->words)
        return false;
    observe_hop_count(simulation, absent * wave->journey->steps - counts.sum);
    observe_delivery_count(simulation, relayed ? 0 : absent - counts.last, (struct digest){0});
    observe_failure_count(simulation, FAILURE_DEAD_LINK, counts.last - absent - before);
    return true;
}

void waves_follow_losses(struct wave_model *self, const struct wave *wave) {
    self->eventful = !may_follow(self, wave) || !follow(self, wave, self->relay_losses.dealt);
    self->lost = self->eventful ? NULL : self->relay_losses.dealt;
}
