#include "routing/components.h"

#include "network/reach.h"

/* Each component's lowest node, in an order in which every link between them leads to a later one.
 * Without `reach` the network is connected, or this is a dry run, and any order will do. */
static void list_roots(const struct reach *reach, takt_node nodes, takt_node *list) {
    for (takt_node node = nodes; node-- > 0;)
        list[reach ? reach->count - 1 - reach->component[node] : node] = node;
}

/* Searches against the links from each root. All that leads into its component is taken by then. */
static void gather_components(struct components *self, const takt_node *list) {
    const struct links *links = &self->links;
    for (size_t i = 0, done = 0, count = 0; count < links->nodes; i++) {
        const takt_node root = list[i];
        if (self->roots[root] != TAKT_NO_NODE)
            continue;
        for (self->order[count++] = self->roots[root] = root; done < count; done++) {
            const takt_node node = self->order[done];
            for (size_t k = links->first_sender[node]; k < links->first_sender[node + 1]; k++)
                if (self->roots[links->senders[k]] == TAKT_NO_NODE)
                    self->roots[self->order[count++] = links->senders[k]] = root;
        }
    }
}

static bool leaves_component(const struct components *self, takt_node node, takt_node far) {
    return far != TAKT_NO_NODE && !same_component(self, node, far);
}

static uint32_t *row_of(const struct components *self, takt_node node) {
    return &self->rows[self->roots[node]];
}

static void number_rows(struct components *self) {
    self->row_count = 1;
    for (takt_node node = 0; node < self->links.nodes; node++)
        for (takt_port port = 0; port < self->links.ports; port++) {
            const takt_node ends[] = {node, links_from(&self->links, node)[port]};
            for (size_t end = 0; end < 2 && leaves_component(self, node, ends[1]); end++)
                if (*row_of(self, ends[end]) == 0)
                    *row_of(self, ends[end]) = (uint32_t)self->row_count++;
        }
}

/* A link serves the component that it enters, and all that can be reached from there. */
static void add_exits(struct components *self, takt_node node) {
    for (takt_port port = 0; port < self->links.ports; port++) {
        const takt_node far = links_from(&self->links, node)[port];
        if (!leaves_component(self, node, far) || exit_towards(self, node, far)->exists)
            continue;
        struct exit *own = &self->exits[*row_of(self, node) * self->row_count];
        const struct exit *beyond = &self->exits[*row_of(self, far) * self->row_count];
        for (size_t row = 1; row < self->row_count; row++)
            if (!own[row].exists && (beyond[row].exists || row == *row_of(self, far)))
                own[row] = (struct exit){node, port, true};
    }
}

static bool join_components(struct components *self, const takt_routing *routing,
                            takt_error *error) {
    number_rows(self);
    const double bytes = (double)self->row_count * (double)self->row_count * sizeof *self->exits;
    if (!memory_check(bytes, "routing between the parts that are joined in one direction only in",
                      routing->network->name, "fail whole cables", error))
        return false;
    self->exits = allocate(self->row_count * self->row_count, sizeof *self->exits, error);
    for (takt_node i = self->links.nodes; self->exits && self->row_count > 1 && i-- > 0;)
        add_exits(self, self->order[i]);
    return self->exits != NULL;
}

/* Rows are touched only at the roots. */
double components_bytes(const takt_network *network) {
    return links_bytes(network) + 2.0 * network->nodes * sizeof(takt_node);
}

bool components_find(struct components *self, const takt_routing *routing, double more_bytes,
                     takt_error *error) {
    const takt_network *network = routing->network;
    *self = (struct components){0};
    if (!links_gather(&self->links, network, routing->dead,
                      more_bytes + components_bytes(network) - links_bytes(network), error))
        return false;
    struct reach *reach =
        routing->dead || network->one_way ? reach_open(network, routing->dead, error) : NULL;
    self->roots = allocate(network->nodes, sizeof *self->roots, error);
    self->order = allocate(network->nodes, sizeof *self->order, error);
    self->rows = allocate(network->nodes, sizeof *self->rows, error);
    takt_node *list = allocate(network->nodes, sizeof *list, error);
    if (self->roots && self->order && self->rows && list && error_free(error)) {
        memset(self->roots, 0xFF, network->nodes * sizeof *self->roots);
        list_roots(reach, network->nodes, list);
        gather_components(self, list);
        join_components(self, routing, error);
    }
    free(list);
    reach_free(reach);
    return error_free(error);
}

void components_share(struct components *self, takt_routing *routing, takt_error *error) {
    free(self->order);
    self->order = NULL;
    links_share(&self->links, routing, error);
    sharing_copy(&self->row_count, sizeof self->row_count, error);
    sharing_pass(&self->roots, self->links.nodes, error);
    sharing_pass(&self->exits, self->row_count * self->row_count, error);
    sharing_pass(&self->rows, self->links.nodes, error);
}

void components_free(struct components *self) {
    links_free(&self->links);
    sharing_free(self->roots);
    free(self->order);
    sharing_free(self->rows);
    sharing_free(self->exits);
}
