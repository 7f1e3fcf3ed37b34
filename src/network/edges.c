#include "network/edges.h"

#include "core/csv_writer.h"
#include "core/memory.h"
#include "core/sort.h"
#include "network/dead_links.h"

/* `neighbours` has room for BATCH nodes on each port. */
static void write_batch(const takt_network *network, takt_node first, takt_node *neighbours,
                        size_t columns, struct csv_writer *writer) {
    const size_t count = MIN(BATCH, network->nodes - first);
    network_list_neighbours(network, network->dead, first, count, neighbours);
    for (takt_node node = first; node < first + count; node++)
        for (takt_port port = 0; port < network->ports; port++, neighbours++)
            if (*neighbours != TAKT_NO_NODE)
                csv_row(writer, (uint32_t[]){node, *neighbours, port, terminals_on(network, node)},
                        columns);
}

static unsigned links_between(const takt_network *network, takt_node from, takt_node to) {
    unsigned links = 0;
    for (takt_port port = 0; port < network->ports; port++)
        links += live_neighbour(network, network->dead, from, port) == to;
    return links;
}

/* In a Cayley graph, node 0 stands for all. */
static bool has_one_way_links(const takt_network *network) {
    for (takt_port port = 0; network_is_cayley(network) && port < network->ports; port++) {
        const takt_node far = takt_neighbour(network, 0, port);
        if (links_between(network, far, 0) != links_between(network, 0, far))
            return true;
    }
    for (struct dead_link link = BEFORE_DEAD_LINKS; dead_links_next(network->dead, &link);)
        if (links_between(network, link.far, link.node) !=
            links_between(network, link.node, link.far))
            return true;
    return network->one_way;
}

/* The shortest that reads back as the same number. */
static void write_real(double value, FILE *stream) {
    char text[32];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            break;
    }
    fprintf(stream, ",%s", value == NO_PRESET ? "" : text);
}

/* The CSV of a network from a file that has presets, which need not be whole numbers. */
static bool write_with_presets(const takt_network *network, struct output *output,
                               takt_error *error) {
    FILE *stream = output_stream(output, error);
    if (!stream)
        return false;
    const bool terminals = !network_has_a_terminal_per_node(network);
    bool has[PRESETS];
    fprintf(stream, "source,destination,port%s", terminals ? ",source_terminals" : "");
    for (enum preset i = 0; i < PRESETS; i++)
        if ((has[i] = network_has_preset(network, i)))
            fprintf(stream, ",%s", preset_names[i]);
    for (takt_node node = 0; node < network->nodes && !ferror(stream); node++)
        for (takt_port port = 0; port < network->ports; port++) {
            const takt_node far = live_neighbour(network, network->dead, node, port);
            if (far == TAKT_NO_NODE)
                continue;
            fprintf(stream, "\n%u,%u,%u", node, far, port);
            if (terminals)
                fprintf(stream, ",%u", terminals_on(network, node));
            for (enum preset i = 0; i < PRESETS; i++)
                if (has[i])
                    write_real(network->presets[takt_link_class(network, node, port)].of[i],
                               stream);
        }
    fputc('\n', stream);
    return true;
}

bool network_write_edges(const takt_network *network, bool as_csv, struct output *output,
                         takt_error *error) {
    if (as_csv && network->presets)
        return write_with_presets(network, output, error);
    const size_t columns = as_csv ? 3 + !network_has_a_terminal_per_node(network) : 2;
    const char *header =
        columns > 3 ? "source,destination,port,source_terminals" : "source,destination,port";
    double row_bytes =
        2 * csv_mean_width(network->nodes) + (as_csv ? csv_mean_width(network->ports) : 0);
    struct csv_writer writer;
    takt_node *neighbours = allocate((size_t)network->ports * BATCH, sizeof *neighbours, error);
    const char *comment = !as_csv && has_one_way_links(network) ? "# directed" : NULL;
    if (neighbours && csv_begin(&writer, output, as_csv ? header : comment, as_csv ? ',' : ' ',
                                row_bytes * network->nodes * network->ports, error)) {
        for (takt_node first = 0; first < network->nodes && csv_is_sound(&writer); first += BATCH)
            write_batch(network, first, neighbours, columns, &writer);
        csv_flush(&writer);
    }
    free(neighbours);
    return error_free(error);
}

static bool check_cables(const takt_network *network, takt_error *error) {
    return !has_one_way_links(network) ||
           refuse(error,
                  "some link of %s has no link back, and BookSim's anynet has only two-way links; "
                  "write an edge list%s",
                  network->name,
                  network_is_cayley(network) ? ", or add ':opposite' to the network" : "");
}

static void write_end(const takt_network *network, const char *kind, uint32_t number,
                      unsigned link_class, FILE *stream) {
    const double delay = network->presets ? network->presets[link_class].of[PRESET_DELAY] : 1;
    fprintf(stream, " %s %u", kind, number);
    if (delay > 1)
        fprintf(stream, " %.0f", delay);
}

/* BookSim adds a way back of one cycle, so other links need only be listed at their lower end. */
static void write_router(const takt_network *network, takt_node node, uint64_t *links,
                         FILE *stream) {
    const takt_node lowest = network_has_preset(network, PRESET_DELAY) ? 0 : node;
    for (takt_port port = 0; port < network->ports; port++)
        links[port] = (uint64_t)live_neighbour(network, network->dead, node, port) << 32 | port;
    sort_words(links, network->ports);
    fprintf(stream, "router %u", node);
    for (uint32_t i = 0; i < terminals_on(network, node); i++)
        write_end(network, "node", takt_first_terminal(network, node) + i, network->link_classes,
                  stream);
    for (takt_port i = 0; i < network->ports && links[i] >> 32 != TAKT_NO_NODE; i++)
        if (links[i] >> 32 >= lowest && links[i] >> 32 != node)
            write_end(network, "router", (takt_node)(links[i] >> 32),
                      takt_link_class(network, node, (takt_port)links[i]), stream);
    fputc('\n', stream);
}

bool network_write_anynet(const takt_network *network, struct output *output, takt_error *error) {
    const double bytes = (7 + csv_mean_width(network->nodes)) *
                         (1 + network->terminals_per_node + network->ports / 2.0);
    FILE *stream =
        check_cables(network, error) &&
                output_check_room(output, bytes * network->nodes, "choose a smaller network", error)
            ? output_stream(output, error)
            : NULL;
    uint64_t *neighbours = stream ? allocate(network->ports, sizeof *neighbours, error) : NULL;
    for (takt_node node = 0; neighbours && node < network->nodes && !ferror(stream); node++)
        write_router(network, node, neighbours, stream);
    free(neighbours);
    return error_free(error);
}
