/* Decides when the rings have settled, from totals taken at the ends of equal batches of cycles.
 * The last BATCHES are measured, and at least a third of the run is warm-up. */
#ifndef TAKT_ENGINE_RINGS_SETTLING_H
#define TAKT_ENGINE_RINGS_SETTLING_H

#include "core/memory.h"
#include "simulation/statistics.h"

enum { FEWEST_BATCHES = BATCHES * 3 / 2, MOST_BATCHES = 2 * BATCHES };

struct ring_totals {
    uint64_t queued, boarded;
    uint64_t longest; /* queue; version 1 has a running count here, which only delays settling */
    uint64_t hops;
};

static inline void ring_totals_add_queues(struct ring_totals *totals, uint64_t packets,
                                          uint32_t longest) {
    totals->queued += packets;
    totals->longest = MAX(totals->longest, longest);
}

struct mark {
    uint64_t cycle, delivered, lost;
    struct ring_totals rings[];
};

/* The same on all ranks. */
struct settling {
    uint64_t batch_cycles, batches;
    size_t rings;
    bool switched;
    bool uneven;     /* kinds or faults make a ring's links differ */
    uint64_t *marks; /* the first is all zeros, for the start */
};

struct estimate {
    const struct mark *first, *last;
    double rate;   /* packets delivered per cycle */
    double margin; /* either way, at 95%; infinite if the run was too short to tell */
    double ended;  /* packets delivered or lost */
};

static inline size_t mark_words(size_t rings) {
    return (sizeof(struct mark) + rings * sizeof(struct ring_totals)) / sizeof(uint64_t);
}

static inline struct mark *settling_mark(const struct settling *settling, size_t batch) {
    return (struct mark *)(settling->marks + batch * mark_words(settling->rings));
}

/* The mark to fill in at the end of a batch. */
static inline struct mark *settling_next_mark(struct settling *settling) {
    return settling_mark(settling, ++settling->batches);
}

/* Joins the batches in pairs, if there is no room for another. */
void settling_make_room(struct settling *settling);

struct estimate settling_estimate(const struct settling *settling);

#endif
