/* Slotted rings at saturation. Every slot moves one link in every cycle; a node empties a slot that
 * is addressed to it, and fills an empty one from its queue for that ring. */
#ifndef TAKT_ENGINE_RINGS_RINGS_H
#define TAKT_ENGINE_RINGS_RINGS_H

#include "simulation/simulation.h"

/* An offset is a destination minus its source. The arrays must outlive the model. */
struct ring_setup {
    size_t kinds;
    const uint8_t *kind_of; /* by node */
    double *const *traffic; /* by kind, then offset */
    const double *shares;   /* by offset, then ring */
    bool switched;          /* `shares` picks a ring for each hop, by the offset that is left */

    /* Unswitched, a node makes packets until one finds `depth` others in its queue. Switched, it
     * starts with that many for each ring, and makes one more whenever one ends at it. */
    uint32_t depth;
    uint64_t seed;

    double precision; /* the run ends once its interval is this narrow, as a share either way */
    uint32_t most_cycles;

    /* What the formula expects. It sizes the run and enters no measurement. */
    double capacity, mean_hops;
    const double *loads; /* by ring, in any unit */
    double long_trip;    /* in cycles */
};

struct model *slotted_rings_create(struct simulation *simulation, const struct ring_setup *setup);

/* Measured after the warm-up, but for `packets`. */
struct ring_results {
    uint64_t packets, warmup_cycles;
    bool settled;
    double capacity, margin; /* packets per cycle; either way, at 95% */
};

struct ring_results slotted_rings_finish(struct model *model);

/* The share of a ring's slots that were full. */
double slotted_rings_use(const struct model *model, takt_port ring);

#endif
