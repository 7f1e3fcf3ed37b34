#include "network/edges.h"

#include "core/csv_writer.h"
#include "core/memory.h"

/* `neighbours` has room for BATCH nodes on each port. */
static void write_batch(const struct network *network, node_id first, node_id *neighbours,
                        size_t columns, struct csv_writer *writer) {
    node_id nodes[BATCH];
    size_t count = MIN(BATCH, network->nodes - first);
    number_nodes(first, count, nodes);
    for (port_id port = 0; port < network->ports; port++)
        network_step(network, port, nodes, count, neighbours + (size_t)port * BATCH);
    for (size_t i = 0; i < count; i++)
        for (port_id port = 0; port < network->ports; port++) {
            const uint32_t row[] = {nodes[i], neighbours[(size_t)port * BATCH + i], port};
            if (row[1] != NO_NODE)
                csv_row(writer, row, columns);
        }
}

bool network_write_edges(const struct network *network, bool as_csv, struct output *output,
                         struct error *error) {
    double row_bytes =
        2 * csv_mean_width(network->nodes) + (as_csv ? csv_mean_width(network->ports) : 0);
    struct csv_writer writer;
    node_id *neighbours = allocate((size_t)network->ports * BATCH, sizeof *neighbours, error);
    if (neighbours &&
        csv_begin(&writer, output, as_csv ? "source,destination,port" : NULL, as_csv ? ',' : ' ',
                  row_bytes * network->nodes * network->ports, error)) {
        for (node_id first = 0; first < network->nodes && csv_is_sound(&writer); first += BATCH)
            write_batch(network, first, neighbours, as_csv ? 3 : 2, &writer);
        csv_flush(&writer);
    }
    free(neighbours);
    return error_free(error);
}
