/* The tags that one port takes to other ranks, and those that it brings. */
#ifndef TAKT_ENGINE_WAVES_BORDER_H
#define TAKT_ENGINE_WAVES_BORDER_H

#include "engine/waves/shuffle.h"
#include "simulation/crossing.h"
#include "simulation/simulation.h"

/* A rotation's tags cross in a few long runs. Those of other ports mostly cross one by one, so they
 * are gathered into the order of the nodes that they go to, with one crossing for each peer. */
struct border {
    crossing_list outgoing, incoming;
    struct shuffler *gatherers; /* by outgoing crossing; NULL for a rotation */
    uint32_t *places;           /* of all incoming tags, unless they come in long runs */
};

/* Connects the simulation's exchange, and adds room for so many `waves` to what its buffers hold.
 * `scratch` has a word for each local node. */
bool border_init(struct border *border, struct simulation *simulation, takt_port port,
                 unsigned waves, uint32_t *scratch);
void border_free(struct border *border);

/* Before the exchange, and after it. */
void border_send(const struct border *border, struct exchange *exchange, const takt_node *tags);
void border_receive(const struct border *border, struct exchange *exchange, takt_node *tags);

#endif
