/* The table of all pairs behind `shortest`, which table_paths.c fills. */
#ifndef TAKT_ROUTING_TABLE_H
#define TAKT_ROUTING_TABLE_H

#include "routing/links.h"

enum { START_SHIFT = 14, PORT_MASK = (1 << START_SHIFT) - 1, LAST_START = 2, UNDER_WAY = 1 << 15 };

struct table {
    takt_routing *routing;
    struct links links;
    uint32_t *heights;
    bool balanced;
    /* By destination, then node: a port, and above it the class in which a path from there starts.
     * TAKT_NO_PORT if there is no path. */
    takt_port *ports;
    uint16_t *distances; /* the same; NULL if they are not kept */
};

static inline size_t table_entry(const struct table *self, takt_node node, takt_node destination) {
    return (size_t)destination * self->links.nodes + node;
}

/* How often each destination's paths are chosen, if the table is balanced. */
double table_balancing_rounds(const takt_network *network);

/* For a table that has only its links so far. */
void table_fill(struct table *self, takt_error *error);

#endif
