/* The links' loads under uniform traffic, from the paths of random packets. */
#ifndef TAKT_ROUTING_LOAD_SAMPLE_H
#define TAKT_ROUTING_LOAD_SAMPLE_H

#include "routing/links.h"

struct load_sample {
    const struct links *links;
    uint32_t *loads; /* by link */
    double packets;
    double busiest, mean; /* for each packet */
};

/* The hops that a sample takes; 0 on a network so large that its loads would be mostly noise. */
double load_sample_hops(const takt_network *network);

/* Call load_sample_free() even if it fails. */
bool load_sample_init(struct load_sample *sample, const struct links *links, takt_error *error);
void load_sample_free(struct load_sample *sample);

/* Sends packets for about so many `hops`. With `prices`, one for each link, these follow the loads
 * while the packets are sent. A routing that prefers cheap links thereby finds its balance. */
void load_sample_take(struct load_sample *sample, const takt_routing *routing, double hops,
                      float *prices);

#endif
