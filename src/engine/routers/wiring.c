/* Which output feeds which input. In a Cayley graph a link enters at the port that it left by;
 * elsewhere, at the port of the link that leads back. */
#include "engine/routers/internal.h"

static uint32_t far_channel_at(struct router_model *self, takt_node node, takt_port port) {
    struct simulation *simulation = self->model.simulation;
    struct exchange *exchange = &simulation->exchange;
    const int rank = partition_owner(&simulation->partition, node);
    const uint32_t router = node - partition_range(&simulation->partition, rank).first;
    const struct far_port far = {rank, (router * self->router_ports + port) << self->shift, false};
    if (exchange_connect(exchange, &exchange->outgoing, rank, simulation->error) &&
        exchange_connect(exchange, &exchange->incoming, rank, simulation->error))
        (void)list_push(&self->far_ports, far, simulation->error);
    return FAR | (uint32_t)(self->far_ports.count - 1) << self->shift;
}

/* The first channel of a port, as this rank numbers it. */
static inline uint32_t channel_at(struct router_model *self, takt_node node, takt_port port) {
    const struct node_range range = self->model.simulation->range;
    return range_holds(range, node)
               ? ((node - range.first) * self->router_ports + port) << self->shift
               : far_channel_at(self, node, port);
}

/* Of parallel links, the k-th out is paired with the k-th back. */
static void find_ports_back(const takt_network *network, takt_port port, const takt_node *nodes,
                            const takt_node *far, size_t count, takt_port *back) {
    uint32_t skip[BATCH] = {0};
    takt_node ends[BATCH];
    for (takt_port other = 0; other < port; other++) {
        takt_step(network, other, nodes, count, ends);
        for (size_t i = 0; i < count; i++)
            skip[i] += ends[i] == far[i];
    }
    for (takt_port other = 0; other < network->ports; other++) {
        takt_step(network, other, far, count, ends);
        for (size_t i = 0; i < count; i++)
            if (ends[i] == nodes[i] && skip[i]-- == 0)
                back[i] = other;
    }
}

static void wire_port(struct router_model *self, takt_node first, size_t count, takt_port port) {
    const struct simulation *simulation = self->model.simulation;
    const takt_network *network = simulation->network;
    const bool cayley = network_is_cayley(network);
    takt_node nodes[BATCH];
    takt_node far[BATCH];
    takt_node senders[BATCH];
    takt_port back[BATCH] = {0};
    number_nodes(first, count, nodes);
    takt_step(network, port, nodes, count, far);
    size_t present = 0;
    for (size_t i = 0; i < count; i++) {
        self->ports[(nodes[i] - simulation->range.first) * self->router_ports + port].link = ABSENT;
        nodes[present] = nodes[i];
        far[present] = far[i];
        present += far[i] != TAKT_NO_NODE;
    }
    if (cayley && self->upstreams)
        network_step_back(network, port, nodes, present, senders);
    if (!cayley && present > 0)
        find_ports_back(network, port, nodes, far, present, back);
    for (size_t i = 0; i < present; i++) {
        const uint32_t number = (nodes[i] - simulation->range.first) * self->router_ports + port;
        const uint32_t link = channel_at(self, far[i], cayley ? port : back[i]);
        self->ports[number].link = link;
        if (self->upstreams)
            self->upstreams[number] = cayley ? channel_at(self, senders[i], port) : link;
        if (!self->classes)
            continue;
        const unsigned out = takt_link_class(network, nodes[i], port);
        self->classes[number] = (struct port_classes){
            (uint8_t)out, (uint8_t)(cayley ? out : takt_link_class(network, far[i], back[i]))};
    }
}

bool routers_need_upstreams(const struct simulation *simulation) {
    const takt_network *network = simulation->network;
    bool differ = simulation->faults.links > 0;
    for (takt_port port = 0; network_is_cayley(network) && port < network->ports; port++) {
        takt_node ends[] = {0, 0, 0};
        takt_step(network, port, ends, 1, &ends[1]);
        network_step_back(network, port, ends, 1, &ends[2]);
        differ |= ends[1] != ends[2];
    }
    return differ;
}

void routers_wire(struct router_model *self) {
    const struct simulation *simulation = self->model.simulation;
    const struct node_range range = simulation->range;
    for (uint32_t done = 0; done < range.count; done += BATCH)
        for (takt_port port = 0; port < simulation->network->ports; port++)
            wire_port(self, range.first + done, MIN(BATCH, range.count - done), port);
    const uint8_t link_class = (uint8_t)simulation->network->link_classes;
    for (uint32_t port = 0; port < range.count * self->terminal_ports; port++) {
        const uint32_t own = port + (port / self->terminal_ports + 1) * simulation->network->ports;
        const uint32_t injecting = port_count(self) + port;
        self->ports[own].link = injecting << self->shift;
        if (self->upstreams)
            self->upstreams[own] = self->ports[own].link;
        if (self->classes)
            self->classes[own] = self->classes[injecting] =
                (struct port_classes){link_class, link_class};
    }
}

static void mark_dead(struct router_model *self, struct port *port) {
    struct far_port far = far_end(self, port->link);
    far.dead = true;
    self->has_voids = !self->single_flits;
    if (list_push(&self->far_ports, far, self->model.simulation->error))
        port->link = FAR | (uint32_t)(self->far_ports.count - 1) << self->shift;
}

void routers_mark_dead_links(struct router_model *self) {
    const struct simulation *simulation = self->model.simulation;
    /* The planes give way in the cycle before a death, unless that was skipped as idle. */
    routers_use_lists(self);
    for (takt_port port = 0; port < simulation->network->ports; port++) {
        const struct port_faults *faults = faults_on_port(&simulation->faults, port);
        /* The latest deaths come last, and those before them are marked already. */
        for (size_t i = faults ? faults->dead_count : 0;
             i-- > 0 && fault_cycle(faults->links.items[i]) >= self->next_death;)
            mark_dead(self,
                      &self->ports[fault_local_index(faults->links.items[i]) * self->router_ports +
                                   port]);
    }
    self->next_death = simulation->faults.next_death;
}
