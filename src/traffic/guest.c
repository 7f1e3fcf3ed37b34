#include "traffic/guest.h"

#include "core/table.h"

#include <inttypes.h>

struct map_reader {
    struct guest *guest;
    const struct network *host;
    uint32_t *lines[2]; /* by guest node and by host node: where it was named */
    uint64_t rows;
};

static bool take_row(void *context, const struct table_row *row, struct error *error) {
    static const char *const sides[] = {"guest", "host"};
    struct map_reader *reader = context;
    const struct network *networks[] = {reader->guest->network, reader->host};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        const int64_t node = row->values[i];
        if (i == 0 && row->numbered && node >= networks[i]->nodes)
            return refuse(error,
                          "%s, line %" PRIu64 ": the guest %s has only %u nodes; give one line to "
                          "each, and name the column 'host' if it has a header",
                          row->path, row->line, networks[i]->name, networks[i]->nodes);
        if (node < 0 || node >= networks[i]->nodes)
            return refuse(error,
                          "%s, line %" PRIu64 ": the %s has no node %" PRId64
                          "; the nodes of %s run from 0 to %u",
                          row->path, row->line, sides[i], node, networks[i]->name,
                          networks[i]->nodes - 1);
        if (reader->lines[i][node])
            return refuse(error,
                          "%s: lines %u and %" PRIu64 " both name %s node %" PRId64
                          "; give each guest node one host node of its own",
                          row->path, reader->lines[i][node], row->line, sides[i], node);
        reader->lines[i][node] = (uint32_t)row->line;
    }
    reader->guest->places[row->values[0]] = (node_id)row->values[1];
    reader->rows++;
    return true;
}

static bool read_map(struct guest *guest, const char *path, const struct network *host,
                     struct error *error) {
    static const struct table_format format = {.what = "mapping file",
                                               .names = {"guest", "host"},
                                               .required = 2,
                                               .aliases = {"guest_node", "host_node"},
                                               .numbered = true};
    const node_id nodes = guest->network->nodes;
    struct map_reader reader = {.guest = guest,
                                .host = host,
                                .lines = {allocate(nodes, sizeof(uint32_t), error),
                                          allocate(host->nodes, sizeof(uint32_t), error)}};
    guest->places = allocate(nodes, sizeof *guest->places, error);
    if (error_free(error) && table_read(path, &format, take_row, &reader, error))
        for (node_id node = 0; node < nodes && error_free(error); node++)
            if (!reader.lines[0][node])
                error_set(error, TAKT_BAD_INPUT,
                          "%s places %" PRIu64 " of the %u nodes of %s, and not node %u; give each "
                          "a host node",
                          path, reader.rows, nodes, guest->network->name, node);
    free(reader.lines[0]);
    free(reader.lines[1]);
    return error_free(error);
}

bool guest_open(struct guest *guest, const char *spelling, const char *map,
                const struct network *host, struct error *error) {
    *guest = (struct guest){.network = network_open(spelling, error)};
    if (!guest->network)
        return false;
    if (guest->network->nodes > host->nodes)
        return refuse(error,
                      "the guest %s has %u nodes, and the host %s only %u; choose a host at least "
                      "as large",
                      guest->network->name, guest->network->nodes, host->name, host->nodes);
    return !map || read_map(guest, map, host, error);
}

void guest_free(struct guest *guest) {
    network_free(guest->network);
    free(guest->places);
}

bool guest_links(const struct guest *guest, bool rising, guest_link_list *links,
                 struct error *error) {
    const struct network *network = guest->network;
    node_id *beyond = allocate((size_t)network->ports * BATCH, sizeof *beyond, error);
    node_id *met_from = allocate(network->nodes, sizeof *met_from, error); /* plus one */
    for (node_id first = 0; error_free(error) && first < network->nodes &&
                            list_reserve(links, (size_t)network->ports * BATCH, error);
         first += BATCH) {
        node_id nodes[BATCH];
        const size_t count = MIN(BATCH, network->nodes - first);
        number_nodes(first, count, nodes);
        for (size_t port = 0; port < network->ports; port++)
            network_step(network, (port_id)port, nodes, count, beyond + port * BATCH);
        for (size_t i = 0; i < count; i++)
            for (size_t port = 0; port < network->ports; port++) {
                const node_id to = beyond[port * BATCH + i];
                if (to == NO_NODE || to == nodes[i] || (rising && to < nodes[i]) ||
                    met_from[to] == nodes[i] + 1)
                    continue;
                met_from[to] = nodes[i] + 1;
                links->items[links->count++] = (struct guest_link){nodes[i], to};
            }
    }
    free(beyond);
    free(met_from);
    return error_free(error);
}
