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

struct reading {
    LIST(uint64_t) links;
    uint64_t rows, header_line; /* the line of a first row that may be pandas' header, or 0 */
    node_id highest[2];         /* by column */
    bool unindexed;             /* some row does not look like pandas' index and two nodes */
};

static const struct table_format format = {
    .what = "edge list",
    .names = {"source", "destination"},
    .required = 2,
    .aliases = {"src from u node1 node_1 FromNodeId", "target dst dest to v node2 node_2 ToNodeId"},
    .weighted = true,
    .judges_start = true,
};

static bool take_edge(void *context, const struct table_row *row, struct error *error) {
    struct reading *reading = context;
    for (unsigned end = 0; end < 2; end++)
        if (row->values[end] < 0 || row->values[end] >= MAX_NODES)
            return refuse(error,
                          "edge list '%s', line %" PRIu64 ": %s %" PRId64 " is not from 0 to %u; "
                          "number the nodes 0, 1, 2, ...",
                          row->path, row->line, format.names[end], row->values[end], MAX_NODES - 1);
    if (reading->links.count >= UINT32_MAX - 2)
        return refuse(error, "edge list '%s' has more than the limit of 2^31 edges; use a family",
                      row->path);
    const uint64_t a = (uint64_t)row->values[0];
    const uint64_t b = (uint64_t)row->values[1];
    if (row->maybe_header)
        reading->header_line = row->line;
    reading->unindexed |= row->unnamed != 3 || a != reading->rows;
    reading->rows++;
    reading->highest[0] = MAX(reading->highest[0], (node_id)a);
    reading->highest[1] = MAX(reading->highest[1], (node_id)b);
    return a == b || (list_push(&reading->links, a << NODE_BITS | b, error) &&
                      list_push(&reading->links, b << NODE_BITS | a, error));
}

static bool check_rows(const struct reading *reading, const char *path, struct error *error) {
    /* In a ring or a path with weights, the second column would reach as far as the first. */
    if (!reading->unindexed && reading->highest[1] < reading->highest[0])
        return table_refuse_index(&format, path, error);
    return reading->links.count > 0 ||
           refuse(error, "edge list '%s' has no edges; write one per line, as two node numbers",
                  path);
}

/* Most lists rightly begin with 0,1. It is odd only as the one edge too many for a regular graph.
 */
static bool check_start(const struct network *network, const char *path, uint64_t line,
                        struct error *error) {
    const struct graph *graph = network->data;
    bool odd = line > 0 && network->ports > 3;
    for (node_id node = 0; odd && node < network->nodes; node++)
        odd = graph->starts[node + 1] - graph->starts[node] + (node > 1) == network->ports;
    return !odd || table_refuse_start(&format, path, line, error);
}

static const uint64_t *sort_links(const struct reading *reading, uint64_t *spare) {
    const unsigned bits = bits_for(MAX(reading->highest[0], reading->highest[1]) + 1);
    uint64_t *links = reading->links.items;
    uint64_t *sorted = sort_by_bits(links, spare, reading->links.count, 0, bits);
    return sort_by_bits(sorted, sorted == links ? spare : links, reading->links.count, NODE_BITS,
                        bits);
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
        for (size_t i = 0; i < queued; i++) {
            __builtin_prefetch(&graph->starts[queue[MIN(i + 16, queued - 1)]]);
            __builtin_prefetch(&graph->neighbours[graph->starts[queue[MIN(i + 8, queued - 1)]]]);
            for (uint32_t k = graph->starts[queue[i]]; k < graph->starts[queue[i] + 1]; k++)
                if (!seen[graph->neighbours[k]]) {
                    seen[graph->neighbours[k]] = true;
                    queue[queued++] = graph->neighbours[k];
                }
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
    struct reading reading = {0};
    const bool read =
        table_read(path, &format, take_edge, &reading, error) && check_rows(&reading, path, error);
    uint64_t *spare = read ? allocate(reading.links.count, sizeof *spare, error) : NULL;
    network->data = spare ? allocate(1, sizeof(struct graph), error) : NULL;
    const bool indexed = network->data && index_links(network, path, sort_links(&reading, spare),
                                                      reading.links.count, error);
    free(reading.links.items);
    free(spare);
    return indexed && check_connected(network, path, error) &&
           check_start(network, path, reading.header_line, error);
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
