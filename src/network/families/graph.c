/* A user's graph: graph:FILE, adjacency:FILE and anynet:FILE. Unless the file gives ports, a node's
 * ports lead to its neighbours in rising order. */
#include "core/sharing.h"
#include "core/sort.h"
#include "network/families.h"
#include "network/graph_file.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

/* Each link of the file gives two arcs: itself, and its reverse. An arc is
 * from << FROM_SHIFT | to << 1 | reversed. */
enum { FROM_SHIFT = 31 };

/* Which arcs make links. Both ways, a cable that is listed from both ends counts once. */
enum ways { AS_LISTED, REVERSED, BOTH_WAYS };

struct wiring {
    struct graph_file file;
    uint64_t *arcs; /* sorted */
    uint64_t links, parallel_links;
    uint32_t ports;
    uint64_t unpaired; /* some arc that is listed more often than its reverse; 0 if none */
};

static void graph_free(struct graph *graph) {
    sharing_free(graph->starts);
    sharing_free(graph->neighbours);
    sharing_free(graph->classes);
    *graph = (struct graph){0};
}

static bool sort_arcs(struct wiring *wiring, takt_error *error) {
    const size_t count = 2 * wiring->file.links.count;
    uint64_t *arcs = allocate(count, sizeof *arcs, error);
    uint64_t *spare = allocate(count, sizeof *spare, error);
    if (arcs && spare) {
        for (size_t i = 0; i < count / 2; i++) {
            const struct listed_link link = wiring->file.links.items[i];
            arcs[2 * i] = (uint64_t)link.from << FROM_SHIFT | (uint64_t)link.to << 1;
            arcs[2 * i + 1] = (uint64_t)link.to << FROM_SHIFT | (uint64_t)link.from << 1 | 1;
        }
        const unsigned bits = bits_for(wiring->file.nodes);
        uint64_t *by_end = sort_by_bits(arcs, spare, count, 1, bits);
        wiring->arcs = sort_by_bits(by_end, by_end == arcs ? spare : arcs, count, FROM_SHIFT, bits);
    }
    if (wiring->arcs != arcs)
        free(arcs);
    if (wiring->arcs != spare)
        free(spare);
    return wiring->arcs != NULL;
}

/* Nodes have no gaps, so there are no more than arcs. */
static bool index_links(struct wiring *wiring, enum ways ways, struct graph *graph,
                        takt_error *error) {
    const size_t count = 2 * wiring->file.links.count;
    const uint64_t *arcs = wiring->arcs;
    graph_free(graph);
    graph->starts = allocate(count + 1, sizeof *graph->starts, error);
    graph->neighbours = allocate(count, sizeof *graph->neighbours, error);
    if (!error_free(error))
        return false;
    takt_node nodes = 0;
    uint32_t kept = 0;
    wiring->parallel_links = wiring->ports = 0;
    for (size_t i = 0; i < count && arcs[i] >> FROM_SHIFT <= nodes;) {
        const uint64_t arc = arcs[i];
        const takt_node from = (takt_node)(arc >> FROM_SHIFT);
        uint32_t times[3] = {0};
        for (; i < count && arcs[i] >> 1 == arc >> 1; i++)
            times[arcs[i] & 1]++;
        times[BOTH_WAYS] = MAX(times[AS_LISTED], times[REVERSED]);
        if (times[AS_LISTED] > times[REVERSED] && !wiring->unpaired)
            wiring->unpaired = arc;
        for (uint32_t k = 0; k < times[ways]; k++)
            graph->neighbours[kept++] = (takt_node)(arc >> 1) % MAX_NODES;
        wiring->parallel_links += times[ways] - (times[ways] > 0);
        nodes = from + 1;
        graph->starts[nodes] = kept;
        wiring->ports = MAX(wiring->ports, kept - graph->starts[from]);
    }
    wiring->links = kept;
    return nodes == wiring->file.nodes ||
           refuse(error,
                  "%s '%s' is not connected: node %u has no edge; number the nodes from 0 without "
                  "gaps (NetworkX: convert_node_labels_to_integers)",
                  wiring->file.summary.what, wiring->file.path, nodes);
}

/* The first node that no path from node 0 reaches, or TAKT_NO_NODE. `skip` leaves out node 0's
 * first port. */
static takt_node first_unreached(const struct graph *graph, takt_node nodes, bool skip,
                                 takt_error *error) {
    takt_node *queue = allocate(nodes, sizeof *queue, error);
    bool *seen = allocate(nodes, sizeof *seen, error);
    size_t queued = queue && seen;
    for (size_t i = 0; i < queued; i++) {
        seen[0] = true;
        __builtin_prefetch(&graph->starts[queue[MIN(i + 16, queued - 1)]]);
        __builtin_prefetch(&graph->neighbours[graph->starts[queue[MIN(i + 8, queued - 1)]]]);
        for (uint32_t k = i ? graph->starts[queue[i]] : skip; k < graph->starts[queue[i] + 1]; k++)
            if (!seen[graph->neighbours[k]]) {
                seen[graph->neighbours[k]] = true;
                queue[queued++] = graph->neighbours[k];
            }
    }
    const bool *unseen = queued > 0 ? memchr(seen, false, nodes) : NULL;
    const takt_node node = unseen ? (takt_node)(unseen - seen) : TAKT_NO_NODE;
    free(queue);
    free(seen);
    return node;
}

static bool connect_nodes(struct wiring *wiring, enum ways ways, struct graph *graph,
                          takt_error *error) {
    if (!index_links(wiring, ways, graph, error))
        return false;
    const takt_node node = first_unreached(graph, wiring->file.nodes, false, error);
    return node == TAKT_NO_NODE
               ? error_free(error)
               : refuse(error,
                        "%s '%s' is not connected: no path leads from node %u to node %u; add "
                        "edges, or keep one component",
                        wiring->file.summary.what, wiring->file.path, ways == REVERSED ? node : 0,
                        ways == REVERSED ? 0 : node);
}

/* A first row 0,1 is an edge, and not pandas' header, if the graph needs it: to list each cable
 * from both ends, to be regular, or to be connected. */
static bool needs_first_row(const struct wiring *wiring, const struct graph *graph,
                            takt_error *error) {
    return !wiring->unpaired || wiring->links == (uint64_t)wiring->ports * wiring->file.nodes ||
           first_unreached(graph, wiring->file.nodes, true, error) != TAKT_NO_NODE;
}

static bool assign_ports(struct wiring *wiring, struct graph *graph, takt_error *error) {
    const struct graph_file *file = &wiring->file;
    memset(graph->starts, 0, (file->nodes + 1) * sizeof *graph->starts);
    for (size_t i = 0; i < file->links.count; i++) {
        const struct listed_link link = file->links.items[i];
        graph->starts[link.from + 1] = MAX(graph->starts[link.from + 1], link.port + 1U);
        wiring->ports = MAX(wiring->ports, link.port + 1U);
    }
    for (takt_node node = 0; node < file->nodes; node++)
        if (__builtin_add_overflow(graph->starts[node], graph->starts[node + 1],
                                   &graph->starts[node + 1]))
            return refuse(error, "'%s' has more than the limit of 2^32 ports; number them from 0",
                          file->path);
    free(graph->neighbours);
    graph->neighbours = allocate(graph->starts[file->nodes], sizeof *graph->neighbours, error);
    if (!graph->neighbours)
        return false;
    memset(graph->neighbours, 0xFF, graph->starts[file->nodes] * sizeof *graph->neighbours);
    for (size_t i = 0; i < file->links.count; i++) {
        const struct listed_link link = file->links.items[i];
        takt_node *far = &graph->neighbours[graph->starts[link.from] + link.port];
        if (*far != TAKT_NO_NODE)
            return refuse(error, "edge list '%s' has two rows for port %u of node %u; keep one",
                          file->path, link.port, link.from);
        *far = link.to;
    }
    return true;
}

static bool wire(struct wiring *wiring, struct graph *graph, takt_error *error) {
    const struct graph_file *file = &wiring->file;
    const bool directed = file->summary.directed;
    if (file->links.count == 0)
        return refuse(error, "%s '%s' has no edges; check the path, or add some",
                      file->summary.what, file->path);
    if (!sort_arcs(wiring, error) || (directed && !connect_nodes(wiring, REVERSED, graph, error)) ||
        !connect_nodes(wiring, directed ? AS_LISTED : BOTH_WAYS, graph, error))
        return false;
    if (file->listed_at_both_ends && wiring->unpaired)
        return refuse(error,
                      "%s '%s': node %u lists node %u more often than that lists it; name each "
                      "cable at both ends, or use graph:FILE:directed",
                      file->summary.what, file->path, (takt_node)(wiring->unpaired >> FROM_SHIFT),
                      (takt_node)(wiring->unpaired >> 1) % MAX_NODES);
    if (file->maybe_header && !needs_first_row(wiring, graph, error))
        return table_refuse_start(&edge_list_format, file->path, error);
    return file->links.items[0].port == TAKT_NO_PORT || assign_ports(wiring, graph, error);
}

typedef bool graph_reader(struct graph_file *file, takt_error *error);

static void hang_terminals(struct graph_file *file, takt_network *network) {
    uint32_t *counts = file->terminals;
    if (memcmp(counts, counts + 1, (file->nodes - 1) * sizeof *counts) == 0) {
        network->terminals_per_node = counts[0];
        return;
    }
    for (uint64_t node = 0, first = 0; node <= file->nodes; node++) {
        const uint32_t count = counts[node];
        counts[node] = (takt_terminal)MIN(first, UINT32_MAX);
        first += count;
    }
    network->first_terminals = counts;
    file->terminals = NULL;
}

/* Without a network, it only tells whether the file can be read. */
static bool load(struct wiring *wiring, graph_reader *read, struct graph *graph,
                 takt_network *network, takt_error *error) {
    struct graph_file *file = &wiring->file;
    const bool loaded = read(file, error) && wire(wiring, graph, error) &&
                        (!network || graph_classify(file, graph, network, error));
    if (loaded && network && file->terminals)
        hang_terminals(file, network);
    free(file->terminals);
    free(wiring->file.links.items);
    free(wiring->arcs);
    return loaded;
}

static bool can_load(const char *path, graph_reader *read) {
    struct stat facts;
    struct graph graph = {0};
    /* A pipe cannot be read again. */
    const bool loaded =
        stat(path, &facts) == 0 && S_ISREG(facts.st_mode) &&
        load(&(struct wiring){.file.path = path}, read, &graph, NULL, &(takt_error){0});
    graph_free(&graph);
    return loaded;
}

static bool build_from(takt_network *network, struct wiring *wiring, graph_reader *read,
                       takt_error *error) {
    if (!*wiring->file.path)
        return network_misspelt(network, "the name of a file must follow", error);
    network->data = allocate(1, sizeof(struct graph), error);
    if (!network->data || !load(wiring, read, network->data, network, error))
        return false;
    struct file_summary *summary = &wiring->file.summary;
    summary->edges = wiring->links >> !summary->directed;
    summary->parallel_edges = wiring->parallel_links >> !summary->directed;
    file_summary_report(summary);
    network->one_way = summary->directed && wiring->unpaired;
    return takt_network_set_size(network, wiring->file.nodes, wiring->ports, error);
}

static bool build_edge_list(takt_network *network, const char *spec, takt_error *error) {
    const char *option = strrchr(spec, ':');
    const bool directed = option && strcmp(option, ":directed") == 0;
    char path[PATH_MAX + 1];
    snprintf(path, sizeof path, "%.*s", directed ? (int)(option - spec) : PATH_MAX, spec);
    struct wiring wiring = {.file = {.path = path, .summary.directed = directed}};
    takt_error as_edges = {0};
    const bool built = build_from(network, &wiring, graph_read_edges, &as_edges);
    if ((!built || wiring.file.maybe_neighbours) && can_load(path, graph_read_adjacency))
        return refuse(error,
                      "the rows of '%s' may be edges, or each node's neighbours; write "
                      "adjacency:%s, or give the edges a header such as source,destination",
                      path, path);
    if (!built && can_load(path, graph_read_anynet))
        return refuse(error, "'%s' is in BookSim's format; write anynet:%s", path, path);
    return error_adopt(error, &as_edges) && built;
}

static bool build_adjacency(takt_network *network, const char *path, takt_error *error) {
    return build_from(network, &(struct wiring){.file.path = path}, graph_read_adjacency, error);
}

static bool build_anynet(takt_network *network, const char *path, takt_error *error) {
    return build_from(network, &(struct wiring){.file.path = path}, graph_read_anynet, error);
}

static void step(const takt_network *network, takt_port port, const takt_node *nodes, size_t count,
                 takt_node *out) {
    const struct graph graph = *(const struct graph *)network->data;
    for (size_t i = 0; i < count; i++) {
        const size_t link = (size_t)graph.starts[nodes[i]] + port;
        out[i] = link < graph.starts[nodes[i] + 1] ? graph.neighbours[link] : TAKT_NO_NODE;
    }
}

static unsigned link_class(const takt_network *network, takt_node node, takt_port port) {
    const struct graph *graph = network->data;
    const size_t link = (size_t)graph->starts[node] + port;
    return graph->classes && link < graph->starts[node + 1] ? graph->classes[link] : 0;
}

static void release(takt_network *network) {
    graph_free(network->data);
}

const takt_family graph_family = {
    .name = "graph",
    .example = "graph:FILE or graph:FILE:directed, with two node numbers on each line of FILE",
    .build = build_edge_list,
    .step = step,
    .link_class = link_class,
    .release = release,
};

const takt_family adjacency_family = {
    .name = "adjacency",
    .example = "adjacency:FILE, with the neighbours of node i in row i of FILE",
    .build = build_adjacency,
    .step = step,
    .release = release,
};

const takt_family anynet_family = {
    .name = "anynet",
    .example = "anynet:FILE, with FILE in BookSim's format",
    .build = build_anynet,
    .step = step,
    .link_class = link_class,
    .release = release,
};
