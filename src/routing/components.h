/* The strongly connected components of a network's living links, and the ways between them. No
 * path returns to a component that it has left, so those ways add no cycle of dependencies. */
#ifndef TAKT_ROUTING_COMPONENTS_H
#define TAKT_ROUTING_COMPONENTS_H

#include "routing/links.h"

/* The link by which a packet leaves a component. */
struct exit {
    takt_node node;
    takt_port port;
    bool exists;
};

struct components {
    struct links links;
    takt_node *roots; /* by node: that of its component */
    /* The nodes by component, each in the order of their distance to its root. A link between
     * components leads to a later one. */
    takt_node *order;
    uint32_t *rows; /* by root: in `exits`, or 0 if no link joins its component to others */
    size_t row_count;
    struct exit *exits; /* by the component that a packet is in, then its destination's */
};

double components_bytes(const takt_network *network);

/* Of the routing's network and dead links, with room for `more_bytes` of the caller's. Call
 * components_free() even if it fails. */
bool components_find(struct components *self, const takt_routing *routing, double more_bytes,
                     takt_error *error);
/* As links_share(). The `order` is only for building, and is freed. */
void components_share(struct components *self, takt_routing *routing, takt_error *error);
void components_free(struct components *self);

static inline bool same_component(const struct components *self, takt_node node, takt_node far) {
    return far != TAKT_NO_NODE && self->roots[far] == self->roots[node];
}

static inline struct exit *exit_towards(const struct components *self, takt_node node,
                                        takt_node destination) {
    return &self->exits[self->rows[self->roots[node]] * self->row_count +
                        self->rows[self->roots[destination]]];
}

static inline bool components_lead(const struct components *self, takt_node source,
                                   takt_node destination) {
    return same_component(self, source, destination) ||
           exit_towards(self, source, destination)->exists;
}

#endif
