/* The release waves. A cell listens to one upper neighbour, that on the first axis which has one.
 * Few cells are in a wave at a time, so those are kept in a list. */
#include "core/random.h"
#include "engine/barrier/state.h"

static uint64_t signal_number(const struct barrier_model *self, uint32_t barrier) {
    return episode_row(self, self->waves[barrier] - 1, barrier);
}

ALWAYS_INLINE void pass_on(struct barrier_model *self, struct pulse pulse, unsigned axis) {
    struct simulation *simulation = self->model.simulation;
    const takt_port port = (takt_port)(2 * axis + 1);
    const struct port_faults *faults = faults_on_port(&simulation->faults, port);
    if (UNLIKELY(faults && bit_test(faults->dead, pulse.node - simulation->range.first))) {
        observe_failure_site(simulation, FAILURE_DEAD_LINK, pulse.node, port,
                             signal_number(self, barrier_of_bit(self, pulse.first, pulse.bits)));
        return;
    }
    if (!simulation->recorder)
        observe_hop_count(simulation, (uint64_t)__builtin_popcountll(pulse.bits));
    for (uint64_t bits = pulse.bits; simulation->recorder && bits; bits &= bits - 1)
        observe_hop(simulation, pulse.node, port,
                    signal_number(self, barrier_of_bit(self, pulse.first, bits)));
    pulse.node -= simulation->network->axes[axis].stride;
    if (range_holds(simulation->range, pulse.node)) {
        (void)list_push(&self->next_pulses, pulse, simulation->error);
        return;
    }
    const int peer = partition_owner(&simulation->partition, pulse.node);
    bytes_append(&buffer_for(&simulation->exchange.outgoing, peer)->bytes, &pulse, sizeof pulse,
                 simulation->error);
}

/* Until its last wave has cleared the origin's flag, a barrier's wavefronts carry old arrivals. */
static bool may_fire(const struct barrier_model *self, uint32_t barrier, uint32_t wavefront) {
    return self->waves[barrier] == 0 ||
           (self->waves[barrier] < self->setup.episodes &&
            wavefront > self->wavefronts[barrier] + 2 * (uint64_t)self->depth + 1);
}

/* Starts release waves at the last corner, from the "reached" bits that it got in the cycle
 * before. */
static void fire(struct barrier_model *self) {
    const struct simulation *simulation = self->model.simulation;
    const takt_node corner = simulation->network->nodes - 1;
    if (!range_holds(simulation->range, corner))
        return;
    const uint8_t *cell = self->reached + plane_bytes(self) - self->cell_bytes;
    const uint32_t wavefront = simulation->cycle - 1 - self->depth;
    const uint32_t group = wavefront % self->setup.groups;
    for (uint32_t word = 0; word < self->words; word++) {
        struct pulse pulse = {corner, wavefront, group + word * 64 * self->setup.groups,
                              (uint16_t)group, .word = (uint16_t)word};
        for (uint64_t bits = cell_word(self, cell, word); bits; bits &= bits - 1)
            if (may_fire(self, barrier_of_bit(self, pulse.first, bits), wavefront))
                pulse.bits |= bits & -bits;
        if (pulse.bits && !list_push(&self->next_pulses, pulse, simulation->error))
            return;
    }
}

VECTORISED void barrier_move_pulses(struct barrier_model *self) {
    const takt_network *network = self->model.simulation->network;
    self->next_pulses.count = 0;
    for (size_t i = 0; i < self->pulses.count; i++) {
        const struct pulse pulse = self->pulses.items[i];
        takt_node rest = pulse.node;
        for (unsigned axis = 0; axis < network->axis_count; axis++) {
            const takt_node above = divide(rest, network->axes[axis].by_side);
            const uint32_t coordinate = rest - above * network->axes[axis].side;
            if (coordinate > 0)
                pass_on(self, pulse, axis);
            if (coordinate < network->axes[axis].side - 1)
                break;
            rest = above;
        }
    }
    fire(self);
    const pulse_list moved = self->next_pulses;
    self->next_pulses = self->pulses;
    self->pulses = moved;
}

/* All of a pulse's barriers fired together, so the first tells whether they are new here. */
static void note_wave(struct barrier_model *self, const struct pulse *pulse) {
    if (self->wavefronts[barrier_of_bit(self, pulse->first, pulse->bits)] == pulse->wavefront)
        return;
    for (uint64_t bits = pulse->bits; bits; bits &= bits - 1) {
        const uint32_t barrier = barrier_of_bit(self, pulse->first, bits);
        const size_t row = episode_row(self, self->waves[barrier]++, barrier);
        self->wavefronts[barrier] = self->latest[WAVEFRONT * self->rows + row] = pulse->wavefront;
    }
}

ALWAYS_INLINE void start_nodes(struct barrier_model *self, const struct pulse *pulse,
                               uint64_t bits) {
    struct simulation *simulation = self->model.simulation;
    const uint32_t cycle = simulation->cycle;
    observe_delivery_count(
        simulation, (uint64_t)__builtin_popcountll(bits),
        digest_add((struct digest){0}, hash_pair(STREAM_DIGEST + pulse->first, bits,
                                                 (uint64_t)cycle << 32 | pulse->node)));
    for (; bits; bits &= bits - 1) {
        const uint32_t barrier = barrier_of_bit(self, pulse->first, bits);
        const uint64_t episode = self->waves[barrier] - 1;
        const size_t row = episode_row(self, episode, barrier);
        self->latest[LAST_RELEASE * self->rows + row] = cycle;
        self->counted[RELEASED * self->rows + row]++;
        if (UNLIKELY(self->logs_events))
            link_log_add(&self->releases, (takt_port)barrier, &pulse->node, &episode, 1);
    }
}

static inline size_t word_offset(const struct barrier_model *self, const struct pulse *pulse) {
    return cell_offset(self, pulse->node - self->model.simulation->range.first, pulse->group) +
           (size_t)pulse->word * 8;
}

/* A wave's cells are far apart in memory, so each would be a cache miss. */
ALWAYS_INLINE void prefetch_cell(const struct barrier_model *self, const struct pulse *pulse) {
    const size_t at = word_offset(self, pulse);
    __builtin_prefetch(self->takes_part + at);
    __builtin_prefetch(self->waits + at);
    __builtin_prefetch(self->ready + at);
}

VECTORISED void barrier_release(struct barrier_model *self) {
    enum { AHEAD = 16 };
    const takt_node first_node = self->model.simulation->range.first;
    for (size_t i = 0; i < self->pulses.count; i++) {
        const struct pulse *pulse = &self->pulses.items[i];
        const uint32_t local = pulse->node - first_node;
        const size_t at = word_offset(self, pulse);
        if (i + AHEAD < self->pulses.count)
            prefetch_cell(self, pulse + AHEAD);
        const uint64_t cleared = word_at(self->takes_part + at) & pulse->bits;
        const uint64_t started = word_at(self->waits + at) & pulse->bits;
        note_wave(self, pulse);
        if (started)
            start_nodes(self, pulse, started);
        if (cleared) {
            const uint64_t ready = htole64(word_at(self->ready + at) & ~cleared);
            memcpy(self->ready + at, &ready, sizeof ready);
            barrier_start_work(self, local, pulse->first, cleared);
        }
    }
}
