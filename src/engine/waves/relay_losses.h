/* Which blocks never reached their relay. Storing that would take N^2 bits, so it is worked out
 * again from the faults, for a window of the second all-to-all's waves at a time. */
#ifndef TAKT_ENGINE_WAVES_RELAY_LOSSES_H
#define TAKT_ENGINE_WAVES_RELAY_LOSSES_H

#include "engine/waves/relay_bitmaps.h"
#include "engine/waves/relay_plan.h"
#include "schedule/alltoall/itinerary.h"

struct relay_losses {
    struct simulation *simulation;
    const struct communicator *pool;
    const struct packet_index *index;
    struct deaths deaths;  /* in the first all-to-all */
    takt_node *dead_nodes; /* of those links */
    struct itinerary_reader reader;
    struct itinerary replayed;

    struct relay_plan plan; /* a window whose bitmaps do not fit is replayed */
    struct relay_bitmaps bitmaps;
    uint64_t *dealt; /* one of them, cut into the ranks' parts; or a followed wave's */

    uint64_t *starts;    /* to look ahead: each wave's first cycle << 32 | offset, in order */
    uint32_t last_cycle; /* by which all waves that have started are covered */
    LIST(takt_node) window_offsets;
    uint8_t *in_window; /* by the inverse of an offset */
    uint32_t *row_of;   /* likewise, for those in the window */
    size_t words;       /* in one row */
    /* In `lost`: a bit for each local relay, or `by_slot` of the destination. */
    LIST(uint64_t *) rows;
    bool by_slot;           /* only for waves in parts, and so in a group of one */
    bool follows;           /* see waves_follow_losses() */
    takt_node moved_offset; /* the last whose row was moved from the destinations to the relays */
    const uint64_t *moved;
    struct host_memory lost; /* of the pool */
    byte_list found;         /* losses not yet sent to their relays' ranks */
};

/* Collective. With `looks_ahead`, a window also covers the slices that follow. The ranks of a
 * `pool` share a host, cover the same slices and hold their losses once. Either that or the
 * simulation has a single rank. */
bool relay_losses_init(struct relay_losses *losses, struct simulation *simulation,
                       const struct communicator *pool, const struct packet_index *index,
                       struct alltoall *alltoall, struct relay_plan plan, bool in_rows,
                       bool in_parts, bool looks_ahead);
void relay_losses_free(struct relay_losses *losses);

/* Collective, and agrees on the error. Makes sure that the window holds the slice's waves. Slices
 * come in the order of their cycles. */
bool relay_losses_cover(struct relay_losses *losses, const struct itinerary *slice);

static inline const uint64_t *relay_losses_row(const struct relay_losses *losses,
                                               takt_node offset) {
    const takt_node inverse = network_inverse(losses->simulation->network, offset);
    return losses->rows.items[losses->row_of[inverse]];
}

/* Not for waves in rows. Valid until the next call. */
const uint64_t *relay_losses_by_relay(struct relay_losses *losses, takt_node offset);

#endif
