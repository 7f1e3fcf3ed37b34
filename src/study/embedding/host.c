#include "study/embedding/host.h"

#include "core/memory.h"

/* Returns a table of the ports that undo each other, or NULL if any is left over. */
static takt_port *pair_ports(const takt_network *network, takt_error *error) {
    takt_node *offsets = allocate(network->ports, sizeof *offsets, error);
    takt_port *back = allocate(network->ports, sizeof *back, error);
    bool paired = offsets && back;
    for (takt_port port = 0; paired && port < network->ports; port++) {
        offsets[port] = takt_neighbour(network, 0, port);
        back[port] = TAKT_NO_PORT;
    }
    for (takt_port port = 0; paired && port < network->ports; port++) {
        const takt_node inverse = network_inverse(network, offsets[port]);
        for (takt_port other = port; back[port] == TAKT_NO_PORT && other < network->ports; other++)
            if (offsets[other] == inverse && back[other] == TAKT_NO_PORT) {
                back[port] = other;
                back[other] = port;
            }
        paired = back[port] != TAKT_NO_PORT;
    }
    free(offsets);
    if (paired)
        return back;
    free(back);
    return NULL;
}

static bool is_two_way(const takt_network *network, takt_error *error) {
    takt_port *back = network_is_cayley(network) ? pair_ports(network, error) : NULL;
    const bool two_way = network_is_cayley(network) ? back != NULL : !network->one_way;
    free(back);
    return two_way;
}

static size_t table_bytes(const takt_network *network) {
    return (size_t)network->nodes * network->ports * sizeof(struct host_link);
}

bool host_open(struct host *host, const takt_network *network, const takt_network *guest,
               takt_error *error) {
    if (network->one_way)
        return refuse(error,
                      "some link of the host %s has no link back, which only a Cayley graph may "
                      "have; add the links back, or give the host as cayley:FILE",
                      network->name);
    *host =
        (struct host){.network = network,
                      .undirected = is_two_way(network, error) && is_two_way(guest, error),
                      .back_ports = network_is_cayley(network) ? pair_ports(network, error) : NULL,
                      .links = allocate_pages(table_bytes(network), error)};
    for (takt_node first = 0; host->links && first < network->nodes; first += BATCH)
        for (takt_port port = 0; port < network->ports; port++) {
            takt_node beyond[BATCH];
            const uint32_t count = MIN(BATCH, network->nodes - first);
            network_step_range(network, port, first, count, beyond);
            for (uint32_t i = 0; i < count; i++)
                host_links_of(host, first + i)[port].to =
                    beyond[i] == TAKT_NO_NODE ? first + i : beyond[i];
        }
    return error_free(error);
}

void host_free(struct host *host) {
    if (host->links)
        release_pages(host->links, table_bytes(host->network));
    free(host->back_ports);
}

struct host_link *host_link_back(const struct host *host, takt_node node, takt_port port) {
    if (!host->undirected)
        return NULL;
    struct host_link *far = host_links_of(host, host_links_of(host, node)[port].to);
    if (host->back_ports)
        return far + host->back_ports[port];
    /* Among parallel links, the k-th one out pairs with the k-th one back. */
    const struct host_link *own = host_links_of(host, node);
    unsigned earlier = 0;
    for (takt_port other = 0; other < port; other++)
        earlier += own[other].to == own[port].to;
    while (far->to != node || earlier-- > 0)
        far++;
    return far;
}
