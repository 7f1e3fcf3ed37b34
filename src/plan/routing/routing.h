/* Routing functions for buffered routers. A path is a chain of legs, each some hops through one
 * port on one virtual network, so a router needs to ask only where a packet turns.
 * Nothing here is collective, and every rank holds the same function. */
#ifndef TAKT_PLAN_ROUTING_ROUTING_H
#define TAKT_PLAN_ROUTING_ROUTING_H

#include "network/network.h"

enum { MAX_VCS = 64, MAX_ADAPTIVE_PORTS = 64 };

/* What a packet's header holds for the routing. */
struct course {
    node_id destination;
    node_id via; /* of a detour */
    uint32_t state;
};

struct leg {
    uint32_t hops; /* none if the packet has arrived */
    port_id port;
    uint16_t layer; /* the virtual network */
};

struct routing;

struct routing_kind {
    struct leg (*next)(const struct routing *routing, node_id node, struct course *course);
    /* Optional: whether there is a path, and how a variant starts if not as that state. */
    bool (*reaches)(const struct routing *routing, node_id source, node_id destination);
    struct course (*begin)(const struct routing *routing, node_id source, node_id destination,
                           uint32_t variant);
    /* A bit for each port that an adaptive packet may take. Optional in a base of others. */
    uint64_t (*closer)(const struct routing *routing, node_id node, node_id destination);
    void (*release)(struct routing *routing); /* optional: what it points to */
};

/* A kind's own struct begins with this. */
struct routing {
    const struct routing_kind *kind;
    const char *name;
    const struct network *network;
    uint32_t layers;   /* virtual networks that rule out deadlock */
    uint32_t variants; /* each packet draws one */
    bool adaptive;     /* then the legs are its escape route */
    bool avoids_faults;
    double bytes; /* of its tables */
};

struct routing_request {
    const char *name; /* NULL for the network's default */
    const struct network *network;
    const uint64_t *dead;       /* bit node * ports + port for each link to avoid; NULL if none */
    uint32_t vcs;               /* 0 for as many as it takes */
    double other_ranks_on_host; /* which will hold the same tables */
};

struct routing *routing_open(const struct routing_request *request, struct error *error);
void routing_free(struct routing *routing);

static inline bool routing_reaches(const struct routing *routing, node_id source,
                                   node_id destination) {
    return !routing->kind->reaches || routing->kind->reaches(routing, source, destination);
}

static inline struct course routing_begin(const struct routing *routing, node_id source,
                                          node_id destination, uint32_t variant) {
    return routing->kind->begin ? routing->kind->begin(routing, source, destination, variant)
                                : (struct course){destination, NO_NODE, variant};
}

static inline struct leg routing_next(const struct routing *routing, node_id node,
                                      struct course *course) {
    return routing->kind->next(routing, node, course);
}

static inline uint32_t routing_vcs_needed(const struct routing *routing) {
    return routing->layers + routing->adaptive;
}

struct vc_range {
    uint8_t first, count;
};

/* Layers share the channels evenly, or double up where there are too few. Escape layers get one
 * each, and the rest are adaptive. */
struct vc_range routing_layer_vcs(const struct routing *routing, uint32_t vcs, uint32_t layer);
struct vc_range routing_adaptive_vcs(const struct routing *routing, uint32_t vcs);

/* A virtual channel of a link. */
struct channel {
    node_id node;
    port_id port;
    uint16_t vc;
};

#endif
