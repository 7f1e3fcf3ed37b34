/* Ethernet switches that keep their loops, after Podlazov. Each switch floods one frame. The others
 * pass on its first copy, filter the rest, and learn the port on which it came. Those ports make a
 * spanning tree for each source: its broadcasts flow down it, and frames for it climb up. */
#include "core/progress.h"
#include "core/random.h"
#include "routing/links.h"

#include <string.h>

enum { MOST_SWITCHES = 1 << 14 };

struct switches {
    struct links links;
    takt_port *ports; /* by address, then switch; TAKT_NO_PORT until a frame has come from there */
};

static takt_port *learned_of(const struct switches *self, takt_node address) {
    return self->ports + (size_t)address * self->links.nodes;
}

static takt_segment next(const takt_routing *routing, takt_node node, takt_route_state *packet) {
    const struct switches *self = routing->data;
    if (node == packet->destination)
        return (takt_segment){0};
    const takt_port port = learned_of(self, packet->destination)[node];
    return valley_segment(packet, node, port, links_from(&self->links, node)[port]);
}

static bool reaches(const takt_routing *routing, takt_node source, takt_node destination) {
    return source == destination || learned_of(routing->data, destination)[source] != TAKT_NO_PORT;
}

static void release(takt_routing *routing) {
    struct switches *self = routing->data;
    links_free(&self->links);
    sharing_free(self->ports);
}

/* A frame takes one step a link. Each switch starts to copy it at a drawn port, which settles the
 * races. Returns the most valleys on a path back. */
static uint32_t flood(const struct switches *self, takt_node source, takt_node *queue,
                      uint32_t *valleys) {
    const struct links *links = &self->links;
    takt_port *learned = learned_of(self, source);
    memset(learned, 0xFF, links->nodes * sizeof *learned);
    uint32_t most = valleys[source] = 0;
    queue[0] = source;
    for (size_t done = 0, count = 1; done < count; done++) {
        const takt_node node = queue[done];
        const bool rises = node != source && links_from(links, node)[learned[node]] > node;
        const uint32_t first = (uint32_t)(hash_pair(STREAM_ROUTING, source, node) % links->ports);
        for (uint32_t turn = first; turn < first + links->ports; turn++) {
            const takt_node far =
                links_from(links, node)[turn < links->ports ? turn : turn - links->ports];
            if (far == TAKT_NO_NODE || far == source || learned[far] != TAKT_NO_PORT)
                continue;
            /* As in Ethernet, a cable that works in one direction only is down. */
            learned[far] = links_port_to(links, far, node);
            if (learned[far] == TAKT_NO_PORT)
                continue;
            valleys[far] = valleys[node] + (rises && far > node);
            most = MAX(most, valleys[far]);
            queue[count++] = far;
        }
    }
    return most;
}

static void learn(takt_routing *routing, const struct switches *self, takt_error *error) {
    const takt_node nodes = self->links.nodes;
    takt_node *queue = allocate(nodes, sizeof *queue, error);
    uint32_t *valleys = allocate(nodes, sizeof *valleys, error);
    struct progress progress = progress_begin("filling the switches' tables", nodes);
    for (takt_node source = 0; queue && valleys && source < nodes; source++) {
        progress_update(&progress, source);
        const uint32_t classes = flood(self, source, queue, valleys) + 1;
        routing->vc_classes = MAX(routing->vc_classes, classes);
    }
    free(queue);
    free(valleys);
}

static bool has_cables(const takt_network *network) {
    for (takt_port port = 0; port < network->ports; port++) {
        const takt_node far = takt_neighbour(network, 0, port);
        bool back = far == TAKT_NO_NODE;
        for (takt_port other = 0; other < network->ports && !back; other++)
            back = takt_neighbour(network, far, other) == 0;
        if (!back)
            return false;
    }
    return true;
}

static bool open_learned(takt_routing *routing, const char *argument, takt_error *error) {
    (void)argument;
    const takt_network *network = routing->network;
    if (network->nodes > MOST_SWITCHES || !has_cables(network))
        return refuse(error,
                      "learned routing needs a link back for each link, and at most %d switches, "
                      "which rules out %s; use --routing shortest",
                      MOST_SWITCHES, network->name);
    const double bytes = (double)network->nodes * network->nodes * sizeof(takt_port);
    const double all = bytes + links_bytes(network);
    if (dry_run_forgoes(10 * table_routing_steps(network), (struct footprint){all, all}))
        return open_stand_in(routing, FOR_LEARNED, error);
    struct switches *self = routing->data = sharing_allocate(sizeof *self, error);
    if (!self)
        return false;
    routing->avoids_faults = true;
    const size_t pairs = (size_t)network->nodes * network->nodes;
    if (sharing_begin(error) && links_gather(&self->links, network, routing->dead, bytes, error) &&
        (self->ports = allocate(pairs, sizeof *self->ports, error)))
        learn(routing, self, error);
    links_share(&self->links, routing, error);
    sharing_pass(&self->ports, pairs, error);
    return sharing_end(error);
}

const takt_routing_ops learned_routing = {"learned", .open = open_learned, .next = next,
                                          .reaches = reaches, .release = release};
