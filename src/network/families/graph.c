/* graph:FILE. An undirected edge list. A node's ports lead to its neighbours in rising order. */
#include "core/sort.h"
#include "core/table.h"
#include "network/families.h"

#include <inttypes.h>

struct graph {
    uint32_t *starts; /* node x has the neighbours from starts[x] up to starts[x + 1] */
    node_id *neighbours;
};

/* Each is source << NODE_BITS | destination. */
enum { NODE_BITS = 30 };
typedef LIST(uint64_t) link_list;

static const struct table_format format = {
    .what = "edge list",
    .names = {"source", "destination"},
    .required = 2,
    .aliases = {"src from u node1 node_1 FromNodeId", "target dst dest to v node2 node_2 ToNodeId"},
    .weighted = true,
};

static bool take_edge(void *context, const struct table_row *row, struct error *error) {
    link_list *links = context;
    for (unsigned end = 0; end < 2; end++)
        if (row->values[end] < 0 || row->values[end] >= MAX_NODES)
            return refuse(error,
                          "edge list '%s', line %" PRIu64 ": %s %" PRId64 " is not from 0 to %u; "
                          "number the nodes 0, 1, 2, ...",
                          row->path, row->line, format.names[end], row->values[end], MAX_NODES - 1);
    if (links->count >= UINT32_MAX - 2)
        return refuse(error, "edge list '%s' has more than the limit of 2^31 edges; use a family",
                      row->path);
    const uint64_t a = (uint64_t)row->values[0];
    const uint64_t b = (uint64_t)row->values[1];
    return a == b || (list_push(links, a << NODE_BITS | b, error) &&
                      list_push(links, b << NODE_BITS | a, error));
}

/* Keeps each of the sorted links once. Nodes have no gaps, so there are no more than links. */
static bool index_links(struct network *network, const char *path, const uint64_t *links,
                        size_t count, struct error *error) {
    struct graph *graph = network->data;
    graph->starts = allocate(count + 1, sizeof *graph->starts, error);
    graph->neighbours = allocate(count, sizeof *graph->neighbours, error);
    if (!error_free(error))
        return false;
    node_id nodes = 0;
    uint32_t kept = 0;
    uint32_t degree = 0;
    for (size_t i = 0; i < count; i++) {
        const node_id source = (node_id)(links[i] >> NODE_BITS);
        if (source > nodes)
            return refuse(error,
                          "edge list '%s' is not connected: node %u has no edge; number the nodes "
                          "from 0 without gaps (NetworkX: convert_node_labels_to_integers)",
                          path, nodes);
        nodes = source + 1;
        if (i == 0 || links[i] != links[i - 1])
            graph->neighbours[kept++] = (node_id)(links[i] % (1U << NODE_BITS));
        graph->starts[nodes] = kept;
        degree = MAX(degree, kept - graph->starts[source]);
    }
    return network_set_size(network, nodes, degree, error);
}

static bool check_connected(const struct network *network, const char *path, struct error *error) {
    const struct graph *graph = network->data;
    node_id *queue = allocate(network->nodes, sizeof *queue, error);
    bool *seen = allocate(network->nodes, sizeof *seen, error);
    if (queue && seen) {
        size_t queued = 1;
        seen[0] = true;
        for (size_t i = 0; i < queued; i++)
            for (uint32_t k = graph->starts[queue[i]]; k < graph->starts[queue[i] + 1]; k++)
                if (!seen[graph->neighbours[k]]) {
                    seen[graph->neighbours[k]] = true;
                    queue[queued++] = graph->neighbours[k];
                }
        for (node_id node = 0; node < network->nodes && error_free(error); node++)
            if (!seen[node])
                error_set(error, TAKT_BAD_INPUT,
                          "edge list '%s' is not connected: no path leads from node 0 to node %u; "
                          "add edges, or keep one component",
                          path, node);
    }
    free(queue);
    free(seen);
    return error_free(error);
}

static bool build(struct network *network, const char *path, struct error *error) {
    if (!*path)
        return network_misspelt(network, "the name of an edge list must follow", error);
    link_list links = {0};
    if (table_read(path, &format, take_edge, &links, error) && links.count == 0)
        error_set(error, TAKT_BAD_INPUT,
                  "edge list '%s' has no edges; write one per line, as two node numbers", path);
    uint64_t *spare = error_free(error) ? allocate(links.count, sizeof *spare, error) : NULL;
    network->data = spare ? allocate(1, sizeof(struct graph), error) : NULL;
    const bool indexed =
        network->data &&
        index_links(network, path, sort_by_bits(links.items, spare, links.count, 0, 2 * NODE_BITS),
                    links.count, error);
    free(links.items);
    free(spare);
    return indexed && check_connected(network, path, error);
}

static void step(const struct network *network, port_id port, const node_id *nodes, size_t count,
                 node_id *out) {
    const struct graph graph = *(const struct graph *)network->data;
    for (size_t i = 0; i < count; i++) {
        const size_t link = (size_t)graph.starts[nodes[i]] + port;
        out[i] = link < graph.starts[nodes[i] + 1] ? graph.neighbours[link] : NO_NODE;
    }
}

static void release(struct network *network) {
    struct graph *graph = network->data;
    free(graph->starts);
    free(graph->neighbours);
}

const struct network_family graph_family = {
    .name = "graph",
    .example = "graph:FILE, with two node numbers on each line of FILE",
    .build = build,
    .step = step,
    .release = release,
};
