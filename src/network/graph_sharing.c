/* One copy of a user's graph for all ranks of a host. */
#include "core/sharing.h"
#include "network/families.h"
#include "network/graph_file.h"

const takt_family *graph_family_of(const char *spec) {
    const takt_family *family = registry_find(&families, spec, &spec, &(takt_error){0});
    return family == &graph_family || family == &adjacency_family || family == &anynet_family
               ? family
               : NULL;
}

takt_network *graph_share(takt_network *built, const takt_family *family, takt_error *error) {
    struct {
        takt_network network;
        struct graph graph;
        size_t links, name_bytes;
    } whole = {0};
    takt_network *network = built ? built : allocate(1, sizeof *network, error);
    struct graph *graph = built ? built->data : allocate(1, sizeof *graph, error);
    if (built) {
        whole.network = *built;
        whole.graph = *graph;
        whole.links = graph->starts[built->nodes];
        whole.name_bytes = strlen(built->name) + 1;
    }
    if (!sharing_copy(&whole, sizeof whole, error) || !network || !graph) {
        if (built)
            return built;
        free(network);
        free(graph);
        return NULL;
    }
    *network = whole.network;
    *graph = whole.graph;
    network->family = family;
    network->data = graph;
    network->routing = "shortest";
    const size_t starts = network->nodes + (size_t)1;
    sharing_move(&network->name, whole.name_bytes, error);
    sharing_move(&network->presets, (network->link_classes + 1) * sizeof *network->presets, error);
    sharing_move(&network->first_terminals, starts * sizeof *network->first_terminals, error);
    sharing_move(&graph->starts, starts * sizeof *graph->starts, error);
    sharing_move(&graph->neighbours, whole.links * sizeof *graph->neighbours, error);
    sharing_move(&graph->classes, whole.links * sizeof *graph->classes, error);
    return network;
}
