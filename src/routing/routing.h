/* What the library adds to <takt/routing.h>. Nothing here is collective, except that in a job
 * opening a routing is: one rank of each host builds its tables, through core/sharing.h. */
#ifndef TAKT_ROUTING_ROUTING_H
#define TAKT_ROUTING_ROUTING_H

#include "core/lanes.h"
#include "core/registry.h"
#include "network/dead_links.h"

#include <takt/routing.h>

enum { MAX_ADAPTIVE_PORTS = 64 };

extern struct registry routings;

/* Heads that ask their way together. With an array for each field, the answers are vectorised. */
struct route_batch {
    size_t count;
    takt_node nodes[BATCH], destinations[BATCH];
    uint32_t states[BATCH];                                /* of their route states */
    uint32_t hops[BATCH], ports[BATCH], vc_classes[BATCH]; /* of their segments */
    uint64_t closer[BATCH];
};

/* The routing's callbacks of the same names, for a routing that is mere arithmetic. The port and
 * class of a segment without hops mean nothing. */
struct takt_batch_ops {
    void (*next)(const takt_routing *routing, struct route_batch *batch);
    void (*closer)(const takt_routing *routing, struct route_batch *batch);
};

struct lane_segment {
    uint32_t hops, port, vc_class;
};

static inline void put_segment(struct route_batch *batch, size_t i, struct lane_segment segment) {
    batch->hops[i] = segment.hops;
    batch->ports[i] = segment.port;
    batch->vc_classes[i] = segment.vc_class;
}

static inline takt_segment segment_of(struct lane_segment segment) {
    return segment.hops
               ? (takt_segment){segment.hops, (takt_port)segment.port, (uint16_t)segment.vc_class}
               : (takt_segment){0};
}

/* `request` has the first part filled in. A `spec` of NULL is the network's default. Where ranks
 * share, it is collective and agrees on the error. */
takt_routing *routing_open(const takt_routing *request, const char *spec, takt_error *error);
/* The same, as release 0.1.0 does it. */
takt_routing *routing_open_unbalanced(const takt_routing *request, const char *spec,
                                      takt_error *error);
void routing_free(takt_routing *routing);

/* Such a routing may deadlock however many channels it has. The hash is of its rows. */
bool routing_is_from_file(const takt_routing *routing);
uint64_t routing_file_hash(const takt_routing *routing);

static inline bool routing_reaches(const takt_routing *routing, takt_node source,
                                   takt_node destination) {
    return !routing->ops->reaches || routing->ops->reaches(routing, source, destination);
}

static inline takt_route_state routing_begin(const takt_routing *routing, takt_node source,
                                             takt_node destination, uint32_t variant) {
    return routing->ops->begin ? routing->ops->begin(routing, source, destination, variant)
                               : (takt_route_state){destination, TAKT_NO_NODE, variant};
}

/* For a routing of either form. */
size_t routing_choices(const takt_routing *routing, takt_node node, takt_route_state route_state,
                       takt_choice *choices);
size_t routing_select(const takt_routing *routing, takt_node node, const takt_choice *choices,
                      size_t count);

/* With `batch_ops` or without. */
void routing_find_closer(const takt_routing *routing, struct route_batch *batch);

/* For a segment that the network or the routing's own classes do not have. Yields false. */
bool routing_refuse_segment(const takt_routing *routing, takt_node node, takt_segment segment,
                            takt_error *error);

/* The way on in an empty network. */
takt_segment routing_next_when_idle(const takt_routing *routing, takt_node node,
                                    takt_route_state *route_state);

static inline takt_segment routing_next(const takt_routing *routing, takt_node node,
                                        takt_route_state *route_state) {
    return (routing->ops->next ? routing->ops->next : routing_next_when_idle)(routing, node,
                                                                              route_state);
}

static inline uint32_t routing_vcs_needed(const takt_routing *routing) {
    return routing->vc_classes + routing->adaptive;
}

/* Minor classes come on top, so that the others keep what they would have without them. */
static inline uint32_t routing_usual_vcs(const takt_routing *routing) {
    return MAX(routing_vcs_needed(routing), 2 + routing->minor_classes);
}

struct vc_range {
    uint8_t first, count;
};

/* Classes share the channels evenly, or double up where there are too few. Minor and escape classes
 * get one each, and what the escape leaves is adaptive. */
struct vc_range routing_class_vcs(const takt_routing *routing, uint32_t vcs, uint32_t vc_class);
struct vc_range routing_adaptive_vcs(const takt_routing *routing, uint32_t vcs);

#endif
