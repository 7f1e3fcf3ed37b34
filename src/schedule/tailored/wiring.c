#include "schedule/tailored/wiring.h"

#include "network/distances.h"

/* Lists the links of a batch of nodes. `beyond` has room for all their ports. */
static void add_nodes(struct wiring *wiring, const takt_dead_links *dead, takt_node first,
                      takt_node *beyond) {
    const takt_network *network = wiring->network;
    const size_t count = MIN(BATCH, network->nodes - first);
    network_list_neighbours(network, dead, first, count, beyond);
    for (takt_node node = first; node < first + count; node++) {
        for (takt_port port = 0; port < network->ports; port++) {
            const takt_node far = *beyond++;
            if (far == TAKT_NO_NODE || far == node)
                continue;
            wiring->out.far[wiring->links] = far;
            wiring->ports[wiring->links++] = port;
            wiring->in.first[far]++;
        }
        wiring->out.first[node + 1] = wiring->links;
    }
}

/* `in.first` comes with the number of links into each node. */
static void reverse_links(struct wiring *wiring) {
    const takt_node nodes = wiring->network->nodes;
    for (takt_node node = 0; node < nodes; node++)
        wiring->in.first[node + 1] += wiring->in.first[node];
    for (takt_node node = 0; node < nodes; node++)
        for (uint32_t link = wiring->out.first[node]; link < wiring->out.first[node + 1]; link++)
            wiring->in.far[--wiring->in.first[wiring->out.far[link]]] = node;
}

bool wiring_init(struct wiring *wiring, const takt_network *network, const takt_dead_links *dead,
                 takt_error *error) {
    *wiring = (struct wiring){.network = network};
    const uint64_t links = network_count_links(network);
    if (links >= UINT32_MAX)
        return refuse(error,
                      "%s is past the limit of 2^32 links for a tailored schedule; choose a "
                      "smaller network, or another method",
                      network->name);
    wiring->out = (struct adjacency){allocate(network->nodes + 1, sizeof(uint32_t), error),
                                     allocate(links, sizeof(takt_node), error)};
    wiring->in = (struct adjacency){allocate(network->nodes + 1, sizeof(uint32_t), error),
                                    allocate(links, sizeof(takt_node), error)};
    wiring->ports = allocate(links, sizeof *wiring->ports, error);
    takt_node *beyond = allocate((size_t)network->ports * BATCH, sizeof *beyond, error);
    for (takt_node first = 0; error_free(error) && first < network->nodes; first += BATCH)
        add_nodes(wiring, dead, first, beyond);
    free(beyond);
    if (error_free(error))
        reverse_links(wiring);
    return error_free(error);
}

void wiring_free(struct wiring *wiring) {
    free(wiring->out.first);
    free(wiring->out.far);
    free(wiring->in.first);
    free(wiring->in.far);
    free(wiring->ports);
}

bool ball_init(struct ball *ball, const struct adjacency *links, takt_node nodes,
               takt_error *error) {
    *ball = (struct ball){.links = links,
                          .nodes = allocate(nodes, sizeof *ball->nodes, error),
                          .distances = allocate(nodes, sizeof *ball->distances, error)};
    if (ball->distances)
        memset(ball->distances, 0xFF, nodes * sizeof *ball->distances);
    return error_free(error);
}

void ball_free(struct ball *ball) {
    free(ball->nodes);
    free(ball->distances);
}

void ball_around(struct ball *ball, takt_node centre, size_t most) {
    const struct adjacency links = *ball->links;
    uint32_t *distances = ball->distances;
    takt_node *nodes = ball->nodes;
    for (size_t i = 0; i < ball->count; i++)
        distances[nodes[i]] = UNREACHED;
    distances[nodes[0] = centre] = 0;
    size_t count = 1;
    size_t done = 0;
    for (; done < count && count < most; done++) {
        const takt_node node = nodes[done];
        for (uint32_t link = links.first[node]; link < links.first[node + 1]; link++)
            if (distances[links.far[link]] == UNREACHED)
                distances[nodes[count++] = links.far[link]] = distances[node] + 1;
    }
    ball->count = count;
    ball->outside = distances[nodes[MIN(done, count - 1)]] + 1;
}
