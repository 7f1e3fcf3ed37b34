/* Routing functions for wormhole routers. A path is a chain of *segments*, each some hops through
 * one port on one class of virtual channels, so a router asks only where a segment ends.
 *
 * A routing of your own is one function. This one goes round a ring whose port 0 leads to the next
 * node, and changes class at the dateline, so that it cannot deadlock:
 *
 *     static bool open(takt_routing *routing, const char *argument, takt_error *error) {
 *         routing->vc_classes = 2;
 *         return true;
 *     }
 *     static takt_segment next(const takt_routing *routing, takt_node node,
 *                              takt_route_state *packet) {
 *         if (node == packet->destination)
 *             return (takt_segment){0};
 *         return (takt_segment){.hops = 1, .port = 0, .vc_class = node < packet->destination};
 *     }
 *     static const takt_routing_ops clockwise = {.name = "clockwise", .open = open, .next = next};
 *     ...
 *     takt_register_routing(&clockwise, &error);
 *
 * The job "route" then takes it as its "routing". Nothing proves it free of deadlock until you run
 * that job with "check-deadlock"; a simulation only reports a deadlock that it meets. Every rank
 * must register the same routings. A callback's answer may depend on its arguments alone: it is
 * asked in no fixed order, and on any rank. */
#ifndef TAKT_ROUTING_H
#define TAKT_ROUTING_H

#include <takt/network.h>

TAKT_BEGIN_API

enum { TAKT_MAX_VCS = 64, TAKT_MAX_CHOICES = 64 };

typedef struct takt_routing takt_routing;

/* What a packet's head carries for the routing. */
typedef struct takt_route_state {
    takt_node destination; /* the node of the terminal that it is bound for; never change it */
    takt_node via;         /* yours to use, as for a detour; TAKT_NO_NODE at first */
    uint32_t state;        /* yours to use; the packet's variant at first */
} takt_route_state;

typedef struct takt_segment {
    uint32_t hops; /* 0 if the packet has arrived */
    takt_port port;
    uint16_t vc_class;
} takt_segment;

/* One way on from a router. */
typedef struct takt_choice {
    takt_segment segment;
    takt_route_state route_state; /* the packet's, with your changes for this way */
    /* The router fills these in for `select`: the flits that the next buffers of this class have
     * room for, and those sent through this port, in any class, whose credits are not back. */
    uint32_t credits, credits_out;
} takt_choice;

/* Only `name` and one of `next` and `choices` are needed. */
typedef struct takt_routing_ops {
    const char *name;
    const char *example; /* such as "file:PATH"; NULL if it takes no argument */
    /* Refuses a network that does not suit, and sets the fields of takt_routing that are marked for
     * it. `argument` is what follows "name:". */
    bool (*open)(takt_routing *routing, const char *argument, takt_error *error);

    /* An oblivious routing gives the one way on, and may change the route state. */
    takt_segment (*next)(const takt_routing *routing, takt_node node, takt_route_state *packet);
    /* An adaptive one stores up to TAKT_MAX_CHOICES ways on, and returns how many: 0 at the
     * destination, and anywhere else 0 loses the packet. The router picks one when the head comes
     * to the front of its buffer. */
    size_t (*choices)(const takt_routing *routing, takt_node node, takt_route_state packet,
                      takt_choice *choices);
    /* Returns the index of one of several choices. Without it, the first with the most credits. */
    size_t (*select)(const takt_routing *routing, takt_node node, const takt_choice *choices,
                     size_t count);

    /* Whether there is a path. A packet without one is not sent, and counts as unreachable. */
    bool (*reaches)(const takt_routing *routing, takt_node source, takt_node destination);
    /* The route state in which a packet starts. */
    takt_route_state (*begin)(const takt_routing *routing, takt_node source, takt_node destination,
                              uint32_t variant);
    /* A bit for each port that leads closer. With it, `adaptive` can take this routing as its
     * escape, on a network whose default it is. */
    uint64_t (*closer)(const takt_routing *routing, takt_node node, takt_node destination);
    /* Frees what `data` owns, but not `data` itself, which the library frees next. Called if there
     * is `data`, also after an `open` that failed. */
    void (*release)(takt_routing *routing);
} takt_routing_ops;

struct takt_routing {
    /* What is asked for. */
    const takt_network *network;
    const takt_dead_links *dead; /* the known faults; see takt_link_is_dead() */
    uint32_t vcs;                /* virtual channels on a link; 0 for as many as it takes */
    bool needs_closer;           /* `adaptive` will build on it */
    double other_ranks_on_host;  /* which will hold the same tables */

    /* What `open` may set. */
    const takt_routing_ops *ops; /* to hand the work to other callbacks than its own */
    uint32_t vc_classes;         /* 1 unless it is changed; they share a link's channels evenly */
    uint32_t minor_classes; /* the last so many classes carry little, and get one channel each */
    uint32_t variants;      /* each packet draws one below this; 1 unless it is changed */
    /* Duato's protocol: packets first try any port of `closer`, on channels of their own, and the
     * segments are their escape. A routing that adapts through `choices` leaves this false. */
    bool adaptive;
    /* Promises that no segment takes a link in `dead`, and is reported as "known_faults_avoided".
     * The routers never steer round a dead link themselves: they drop the packet there. */
    bool avoids_faults;
    void *data; /* its own, from malloc(); freed with the routing */

    const struct takt_batch_ops *batch_ops; /* the library's own */
};

/* Makes a routing known by its name to every job and simulation. `ops` must stay valid. A name that
 * is taken is refused. Not collective. */
bool takt_register_routing(const takt_routing_ops *ops, takt_error *error);

TAKT_END_API

#endif
