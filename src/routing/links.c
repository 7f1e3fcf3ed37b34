#include "routing/links.h"

#include "core/progress.h"

static void find_far_ends(struct links *links, const takt_network *network,
                          const takt_dead_links *dead) {
    struct progress progress = progress_begin("listing the links", network->nodes);
    for (takt_node first = 0; first < network->nodes; first += BATCH) {
        progress_update(&progress, first);
        network_list_neighbours(network, dead, first, MIN(BATCH, network->nodes - first),
                                links->far + (size_t)first * network->ports);
    }
}

static void list_senders(struct links *links) {
    const size_t count = (size_t)links->nodes * links->ports;
    for (size_t link = 0; link < count; link++)
        if (links->far[link] != TAKT_NO_NODE)
            links->first_sender[links->far[link]]++;
    for (takt_node node = 0; node < links->nodes; node++)
        links->first_sender[node + 1] += links->first_sender[node];
    for (size_t link = count; link-- > 0;)
        if (links->far[link] != TAKT_NO_NODE)
            links->senders[--links->first_sender[links->far[link]]] =
                (takt_node)(link / links->ports);
}

double links_bytes(const takt_network *network) {
    return network->nodes * (2.0 * network->ports * sizeof(takt_node) + sizeof(size_t));
}

bool links_gather(struct links *links, const takt_network *network, const takt_dead_links *dead,
                  double more_bytes, takt_error *error) {
    const size_t count = (size_t)network->nodes * network->ports;
    const double bytes = links_bytes(network) + more_bytes;
    *links = (struct links){.nodes = network->nodes, .ports = network->ports};
    if (!memory_check(bytes, "a routing table for", network->name, "another routing", error))
        return false;
    links->far = allocate(count, sizeof *links->far, error);
    links->senders = allocate(count, sizeof *links->senders, error);
    links->first_sender = allocate((size_t)network->nodes + 1, sizeof *links->first_sender, error);
    if (!links->far || !links->senders || !links->first_sender)
        return false;
    find_far_ends(links, network, dead);
    list_senders(links);
    return true;
}

void links_share(struct links *links, takt_routing *routing, takt_error *error) {
    links->nodes = routing->network->nodes;
    links->ports = routing->network->ports;
    sharing_pass(&links->far, (size_t)links->nodes * links->ports, error);
    sharing_pass(&links->senders, (size_t)links->nodes * links->ports, error);
    sharing_pass(&links->first_sender, links->nodes + 1, error);
    sharing_copy(&routing->vc_classes, sizeof routing->vc_classes, error);
    sharing_copy(&routing->variants, sizeof routing->variants, error);
}

void links_free(struct links *links) {
    sharing_free(links->far);
    sharing_free(links->first_sender);
    sharing_free(links->senders);
}

takt_port links_port_to(const struct links *links, takt_node node, takt_node far) {
    for (takt_port port = 0; port < links->ports; port++)
        if (links_from(links, node)[port] == far)
            return port;
    return TAKT_NO_PORT;
}
