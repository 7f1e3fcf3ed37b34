/* The barrier model's state, shared by the files of this folder. Barrier b is bit b / groups of
 * group b % groups. A cell has a bit for each barrier of one group, and a word is up to 64 of those
 * bits. */
#ifndef TAKT_ENGINE_BARRIER_STATE_H
#define TAKT_ENGINE_BARRIER_STATE_H

#include "engine/barrier/barrier.h"
#include "engine/barrier/sweep.h"
#include "simulation/crossing.h"
#include "simulation/observer.h"

#include <endian.h>
#include <string.h>

/* One word of a release wave, at one cell. */
struct pulse {
    takt_node node;
    uint32_t wavefront; /* on which it fired */
    uint32_t first;     /* the barrier of bit 0 */
    uint16_t group, word;
    uint64_t bits;
};

typedef LIST(struct pulse) pulse_list;

/* Entries are local node index << barrier_bits | barrier. */
typedef LIST(uint32_t) arrival_list;

/* Tables with a row for each episode and barrier, of what this rank has seen. */
enum { LAST_ARRIVAL, WAVEFRONT, LAST_RELEASE, LATEST_TABLES };
enum { ARRIVED, RELEASED, COUNTED_TABLES };

struct barrier_model {
    struct model model;
    struct barrier_setup setup;
    uint32_t depth; /* the greatest sum of a node's coordinates */
    size_t cell_bytes, words;
    unsigned barrier_bits;
    uint32_t longest_work;
    size_t rows;           /* episodes * barriers */
    uint64_t arrivals_due; /* in all */

    /* Neighbours serve different groups in one cycle, so these three are skewed: plane s holds,
     * for each cell, the group that it serves when the cycle is s modulo the number of groups. */
    uint8_t *ready, *takes_part, *waits;
    uint16_t *phases; /* by cell: the sum of its coordinates, modulo the number of groups */
    uint8_t *reached;
    struct sweep sweep;
    crossing_list upward, downward; /* the wires to other ranks' cells */

    arrival_list *calendar; /* by cycle, in a ring */
    uint32_t calendar_mask;
    pulse_list pulses, next_pulses;

    /* By barrier: the release waves that have come to this rank, and the last one's wavefront. */
    uint64_t *waves, *wavefronts;
    uint64_t *latest, *counted;
    size_t folded_rows; /* the leading ones, which the root has taken over */

    bool logs_events;
    struct link_log arrivals, releases;
};

static inline size_t plane_bytes(const struct barrier_model *self) {
    return self->model.simulation->range.count * self->cell_bytes;
}

/* Where a group's bits lie in the skewed planes. */
static inline size_t cell_offset(const struct barrier_model *self, uint32_t local, uint32_t group) {
    uint32_t plane = group + (self->phases ? self->phases[local] : 0);
    plane -= plane >= self->setup.groups ? self->setup.groups : 0;
    return plane * plane_bytes(self) + local * self->cell_bytes;
}

/* Arrays of cells have room for a whole word to be read at their last byte. */
static inline uint64_t word_at(const uint8_t *bytes) {
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof word);
    return le64toh(word);
}

/* One word of a cell, with the next cell's bytes masked off. */
static inline uint64_t cell_word(const struct barrier_model *self, const uint8_t *cell,
                                 size_t word) {
    const size_t bytes = MIN(self->cell_bytes - word * 8, 8);
    return word_at(cell + word * 8) & UINT64_MAX >> (64 - 8 * bytes);
}

static inline uint32_t barrier_of_bit(const struct barrier_model *self, uint32_t first,
                                      uint64_t bits) {
    return first + (uint32_t)__builtin_ctzll(bits) * self->setup.groups;
}

static inline size_t episode_row(const struct barrier_model *self, uint64_t episode,
                                 uint32_t barrier) {
    return episode * self->setup.barriers + barrier;
}

/* arrivals.c */
/* Marks the members of every barrier, and sets the participants to work. */
void barrier_init_members(struct barrier_model *self);
/* The participants among `bits` begin their next episode, if there is one. */
void barrier_start_work(struct barrier_model *self, uint32_t local, uint32_t first, uint64_t bits);
void barrier_arrive(struct barrier_model *self);

/* wires.c */
bool barrier_find_wires(const struct barrier_model *self, const struct partition *partition,
                        int rank, crossing_list *upward, crossing_list *downward);
void barrier_emit(struct model *model);
void barrier_interior(struct model *model);
void barrier_absorb(struct model *model);

/* release.c */
/* Moves the release waves on by a cell, and lets the last corner start new ones. */
void barrier_move_pulses(struct barrier_model *self);
/* Releases the waiting nodes at the cells that the waves have just reached. */
void barrier_release(struct barrier_model *self);

/* episodes.c */

void barrier_check_termination(struct model *model);
void barrier_count_losses(struct barrier_model *self);
void barrier_describe(struct model *model, struct store *store);

/* checkpoint.c */
void barrier_checkpoint(struct model *model, struct snapshot *snapshot);

#endif
