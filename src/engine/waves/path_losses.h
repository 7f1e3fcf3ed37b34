/* Which blocks of a wave of the first all-to-all meet a dead link, as a bitmap by source. It comes
 * from following the wave's path with a bit for each node, so every port must be a
 * rotation, or nearly one. Nothing here is collective. */
#ifndef TAKT_ENGINE_WAVES_PATH_LOSSES_H
#define TAKT_ENGINE_WAVES_PATH_LOSSES_H

#include "engine/waves/deaths.h"
#include "engine/waves/kernels.h"
#include "engine/waves/packet_index.h"
#include "schedule/alltoall/itinerary.h"

/* A port has one kind of hop before any of its links dies, and one for each cycle of deaths. Along
 * rings, runs of a few such hops are further kinds. */
enum { MOST_HOP_KINDS = 256 };

struct path_losses {
    const struct bitmap_kernels *kernels;
    size_t words;
    const uint32_t *slot_of; /* if bitmaps are by slot, so that rows start at whole bytes */
    bool flips;              /* all ports flip a bit of the node's number */
    uint32_t ring;    /* or all turn a ring of so many nodes; both only where bitmaps are long */
    uint32_t vectors; /* of that, if results by source are folded; else 0 */
    uint32_t vector_words;
    uint32_t runs; /* the kinds that follow each other for runs of 1, 2, ... hops */
    struct bitmap_hop hops[MOST_HOP_KINDS];
    uint8_t last_kinds[MOST_HOP_KINDS / 2]; /* by port */
    /* Likewise, where waves lie in rows in which every port is a rotation: the opposite hop. It
     * takes bits forward. Its `dead` are the far ends of all dead links, and the padding. */
    struct bitmap_hop arrivals[MOST_HOP_KINDS / 2];
    bool has_arrivals;
    struct path {
        uint32_t first, length; /* in `kinds` */
    } * paths;                  /* by offset */
    uint8_t *kinds;
    uint32_t longest; /* path */
    uint64_t *pages, *empty, *spare[3];
    size_t pitch; /* words from one bitmap to the next */
    size_t page_bytes;
};

static inline size_t bitmap_words(uint32_t columns) {
    return ceil_div(columns, 64 * BITMAP_BLOCK) * BITMAP_BLOCK;
}

bool path_losses_apply_to(const takt_network *network, const struct alltoall_size *size);
bool path_losses_flip(const takt_network *network);
/* Of a wave, as relay_bitmaps_cost() for each block of a bitmap. */
double path_losses_cost(const takt_network *network, const struct alltoall_size *size);
double path_losses_memory(const takt_network *network, const struct alltoall_size *size);

/* False without an error if there would be too many kinds of hops. */
bool path_losses_init(struct path_losses *losses, const struct kernels *kernels,
                      const takt_network *network, const struct packet_index *index,
                      uint32_t columns, struct alltoall *alltoall, const struct deaths *deaths,
                      takt_error *error);
void path_losses_free(struct path_losses *losses);

static inline uint32_t path_losses_column(const struct path_losses *losses, takt_node node) {
    return losses->slot_of ? losses->slot_of[node] : node;
}

/* A source's bit in the results of path_losses_find(). */
static inline size_t path_losses_bit(const struct path_losses *losses, takt_node source) {
    return losses->vectors ? folded_bit(source % losses->vectors, source / losses->vectors,
                                        losses->vector_words)
                           : path_losses_column(losses, source);
}

/* The words for one of so many ranks that divide each bitmap. There may be none. */
struct word_range path_losses_share(const struct path_losses *losses, int rank, int ranks);

/* For up to MOST_PATHS offsets. The results are only a rank's share of the `words` if
 * path_losses_finds_shares(), and else whole. */
void path_losses_find(const struct path_losses *losses, const takt_node *offsets, size_t count,
                      struct word_range words, uint64_t *const *by_source);

/* Whether whole paths have kernels of their own. */
static inline bool path_losses_follows(const struct path_losses *losses) {
    return losses->flips || losses->ring;
}

static inline bool path_losses_finds_shares(const struct path_losses *losses) {
    return path_losses_follows(losses) && losses->longest <= LONGEST_FOLLOWED;
}

/* Set bits: after the last hop, and summed over all hops. */
struct lost_counts {
    uint64_t last, sum;
};

/* Once all links have died: adds to `lost` the blocks that meet a dead link on a wave's `steps`,
 * each by the slot that it is bound for. The bits after the last slot must be set, and those of
 * padding will be. It `is_empty` if no block was lost or absent before. */
struct lost_counts path_losses_add(const struct path_losses *losses, const takt_network *network,
                                   const struct journey *journey, const struct step *steps,
                                   bool is_empty, uint64_t *lost);

/* Moves a bitmap back along the offset's path, without losses. The result is valid until the next
 * call. */
const uint64_t *path_losses_move_back(const struct path_losses *losses, takt_node offset,
                                      const uint64_t *bits);

#endif
