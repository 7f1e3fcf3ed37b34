/* Finds the relays' losses with bitmaps, which is quickest where many links die.
 *
 * The block that a source's relay sends on by offset b came to it by offset (the packet's) * b^-1.
 * So each source's bit must be picked from another wave's bitmap. That is done digit by digit of
 * the packet's offset, for all sources at once, and only the bitmaps that lead to a wanted b are
 * kept. Ranks that share the bitmaps' memory all take the same steps, each on some words of every
 * bitmap. */
#ifndef TAKT_ENGINE_WAVES_RELAY_BITMAPS_H
#define TAKT_ENGINE_WAVES_RELAY_BITMAPS_H

#include "engine/waves/packet_index.h"
#include "engine/waves/path_losses.h"

enum { MOST_BITMAP_SHARERS = 8 };

/* The wanted b^-1 have some values in the digits up to one level, and each is a residue. */
struct residue {
    uint32_t digit;
    uint32_t below; /* the index of its lower digits among the residues of the level below */
    takt_node value;
};

struct digit_level {
    uint32_t side, stride;
    size_t first_plane, planes;
    LIST(struct residue) residues;
    size_t residues_below;
    /* Whether the level holds the bitmaps of all its digit's values, and turns them in place.
     * Otherwise it adds those of one value at a time, through a mask for each. */
    bool turns;
    LIST(uint64_t *) held;
};

struct relay_bitmaps {
    const takt_network *network;
    const struct packet_index *index;
    struct path_losses paths;
    struct digit_level levels[TAKT_MAX_AXES];
    unsigned level_count;
    bool carries;        /* from each digit into the next, as in a multiring */
    bool by_differences; /* of neighbouring digits */
    /* The numbers that the digits can write. An incomplete multiring has fewer nodes. */
    uint32_t numbers;
    uint32_t columns; /* the nodes or slots, which have a bit in a result */
    /* The bits of the digits of each source's offset, from the lowest up. */
    struct bitmap_turn planes[2 * TAKT_MAX_AXES];
    uint64_t *pages, *carried, *beyond, *scratch;
    bool *wanted;
    uint32_t *source_bits; /* by the slot of the destination */
    size_t page_bytes;
    size_t pitch;          /* words from one bitmap to the next */
    struct word_range own; /* until they are put in order, bitmaps' pointers are to these */

    LIST(uint64_t) order; /* of the wanted waves, with the index of each in the lower half */
    LIST(uint64_t *) found, unused;
    uint64_t *untouched;
    const struct host_memory *memory;
    uint32_t batch;
    uint64_t
        *by_source[MOST_PATHS * MOST_BITMAP_SHARERS]; /* of the batch of waves that come next */
};

/* How many waves fit into so many bitmaps, both divided among `ranks`; 0 if the network does not
 * suit. */
uint32_t relay_bitmaps_window(const takt_network *network, const struct alltoall_size *size,
                              uint32_t bitmaps, int ranks, int sharers);
/* For each wave of the first all-to-all and each window, in visits of a dead link. */
double relay_bitmaps_cost(const takt_network *network, const struct alltoall_size *size);

/* False without an error if links die in too many different cycles. Starts zeroed. */
bool relay_bitmaps_init(struct relay_bitmaps *self, const struct kernels *kernels,
                        const takt_network *network, const struct packet_index *index,
                        uint32_t columns, struct alltoall *alltoall, const struct deaths *deaths,
                        takt_error *error);
void relay_bitmaps_free(struct relay_bitmaps *self);

/* Returns how many bitmaps it takes so many `sharers` to find the losses of these waves of the
 * second all-to-all. */
size_t relay_bitmaps_plan(struct relay_bitmaps *self, const takt_node *offsets, size_t count,
                          int sharers, takt_error *error);

/* For the planned waves, at least one, in `memory` for that many bitmaps. The results are in the
 * order of the index's slots. Collective among the ranks that share the memory. */
void relay_bitmaps_find(struct relay_bitmaps *self, const struct host_memory *memory,
                        uint64_t **by_destination);

#endif
