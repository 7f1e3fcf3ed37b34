/* Finds detours and their hops by link. A link has two bits, and the tables have a place only for
 * each bit that is set, at that bit's *rank*: the number of such bits before it. */
#ifndef TAKT_SCHEDULE_REPAIR_DETOUR_INDEX_H
#define TAKT_SCHEDULE_REPAIR_DETOUR_INDEX_H

#include "schedule/repair/bypass.h"
#include "schedule/repair/detours.h"

#define NO_HOP UINT32_MAX

/* Of a node and a port: the link that leaves there has a detour, or one enters there. */
enum link_mark { HAS_DETOUR, DETOUR_ENTERS, LINK_MARKS };

struct detour_index {
    uint64_t *marks;
    uint32_t (*ranks)[LINK_MARKS]; /* at the start of each few words of marks */
    uint32_t counts[LINK_MARKS];
    uint32_t *first_hops;  /* by rank of HAS_DETOUR; NO_HOP for a detour without any */
    uint32_t *first_entry; /* by rank of DETOUR_ENTERS */
    uint32_t *entries;     /* hops; those of one link are in the order of their residues */
    uint32_t *owners;      /* the detour of every few hops */
};

/* Call detour_index_free() even if it fails. */
bool detour_index_build(struct detour_index *index, const takt_network *network,
                        const struct detours *detours, takt_error *error);
/* Within core/sharing.h's begin and end. */
void detour_index_share(struct detour_index *index, const takt_network *network,
                        const struct detours *detours, takt_error *error);
void detour_index_free(struct detour_index *index);

static inline bool link_is_marked(const struct detour_index *index, uint64_t link,
                                  enum link_mark mark) {
    return bit_test(index->marks, link * LINK_MARKS + mark);
}

/* These take up to BATCH links with the right mark, and go through them in passes, so that their
 * cache misses overlap. */

/* The first hops of the links' detours. */
void detour_index_first_hops(const struct detour_index *index, const uint64_t *links, size_t count,
                             uint32_t *hops);

/* The hops that enter there, `delay` cycles after a period's start, and their detours. NO_HOP where
 * there is none. */
void detour_index_entering(const struct detour_index *index, const struct detours *detours,
                           const uint64_t *links, size_t count, uint32_t delay, uint32_t *hops,
                           const struct detour **owners);

#endif
