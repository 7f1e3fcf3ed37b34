/* Which links of a port join one rank's nodes to another's. Nothing here communicates, so a dry
 * run can ask for any rank of any partition. */
#ifndef TAKT_SIMULATION_CROSSING_H
#define TAKT_SIMULATION_CROSSING_H

#include "core/memory.h"
#include "network/network.h"
#include "parallel/exchange.h"
#include "parallel/partition.h"

/* Consecutive local nodes whose links join them to as many consecutive nodes of `peer`. */
struct crossing {
    int peer;
    uint32_t first_local; /* the local index of the first of them */
    uint32_t length;
    takt_node far;
};

typedef LIST(struct crossing) crossing_list;

enum direction { OUTGOING, INCOMING };

/* Replaces the list's content. Both directions come in the order of the sending nodes, so the
 * two ends of a message agree on its layout. */
bool crossings_find(crossing_list *crossings, const takt_network *network, takt_port port,
                    enum direction direction, const struct partition *partition, int rank,
                    takt_error *error);

/* The same, with only the first crossing of each peer. */
bool crossings_find_peers(crossing_list *crossings, const takt_network *network, takt_port port,
                          enum direction direction, const struct partition *partition, int rank,
                          takt_error *error);

void crossings_sort_by_far_node(crossing_list *crossings);

/* Names as the exchange's neighbours all ranks that this one's links lead to, or come from. */
void crossings_connect(struct exchange *exchange, const takt_network *network,
                       const struct partition *partition, takt_error *error);

#endif
