/* How far packets go: the share of a node's traffic on each offset, where offset r leads from node
 * x to x + r. */
#ifndef TAKT_STUDY_CAPACITY_DISTRIBUTION_H
#define TAKT_STUDY_CAPACITY_DISTRIBUTION_H

#include "core/memory.h"

enum { MAX_KINDS = 16 };

/* Starts zeroed but for `nodes`. */
struct mixture {
    uint32_t nodes;
    size_t kinds;
    double shares[MAX_KINDS];   /* of the nodes */
    double *traffic[MAX_KINDS]; /* by offset; each sums to 1 */
    double *mean;
    uint8_t *kind_of; /* by node */
};

/* From a spec such as "hyperbolic" or "file:PATH". */
bool mixture_add(struct mixture *mixture, const char *spec, double share, takt_error *error);

/* From "SPEC@SHARE". */
bool mixture_add_kind(struct mixture *mixture, const char *text, takt_error *error);

/* Checks that the shares make a whole, works out the mean, and gives each kind its share of the
 * nodes, at random places. */
bool mixture_seal(struct mixture *mixture, uint64_t seed, takt_error *error);
/* Collective, between the beginning and the end of a sharing; see core/sharing.h. */
void mixture_share(struct mixture *mixture, takt_error *error);
void mixture_free(struct mixture *mixture);

#endif
