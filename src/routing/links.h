/* A whole network's living links, in both directions, for routings that search. */
#ifndef TAKT_ROUTING_LINKS_H
#define TAKT_ROUTING_LINKS_H

#include "core/sharing.h"
#include "routing/builtin.h"

struct links {
    takt_node nodes;
    takt_port ports;
    takt_node *far; /* by node, then port; TAKT_NO_NODE if the link is absent or dead */
    /* The nodes with a link to node n are senders[first_sender[n] ... first_sender[n + 1]). */
    size_t *first_sender;
    takt_node *senders;
};

/* Refuses a network whose links, and `more_bytes` for the caller, do not fit in memory. Call
 * links_free() even if it fails. */
bool links_gather(struct links *links, const takt_network *network, const takt_dead_links *dead,
                  double more_bytes, takt_error *error);
double links_bytes(const takt_network *network);
/* As sharing_move(). It also passes on the classes and variants that the builder has found. */
void links_share(struct links *links, takt_routing *routing, takt_error *error);
void links_free(struct links *links);

static inline const takt_node *links_from(const struct links *links, takt_node node) {
    return links->far + (size_t)node * links->ports;
}

/* The lowest port from one node to another, or TAKT_NO_PORT. */
takt_port links_port_to(const struct links *links, takt_node node, takt_node far);

#endif
