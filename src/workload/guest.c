#include "workload/guest.h"

#include "core/table.h"

#include <inttypes.h>

#define MAP_FORMAT .what = "mapping file", .required = 2, .numbered = true, .judges_start = true

static const struct table_format formats[] = {
    [MAP_OF_NODES] = {MAP_FORMAT, .names = {"guest", "host"},
                      .aliases = {"guest_node", "host_node"}},
    [MAP_OF_RANKS] = {MAP_FORMAT, .names = {"rank", "terminal"},
                      .aliases = {"guest", "host node"}}};

struct map_row {
    takt_node nodes[2]; /* of the guest and the host */
    uint32_t line;
};

struct map_reader {
    const takt_network *networks[2];
    const char *path;
    LIST(struct map_row) rows;
    bool numbered, maybe_header;
};

static bool take_row(void *context, const struct table_row *row, takt_error *error) {
    struct map_reader *reader = context;
    const takt_network *guest = reader->networks[0];
    reader->numbered = row->numbered;
    reader->maybe_header |= row->maybe_header;
    if (row->numbered && row->values[0] >= guest->nodes + reader->maybe_header)
        return refuse_line(&row->line, error,
                           "the guest %s has only %u nodes; give one line to "
                           "each, and name the column 'host' if it has a header",
                           guest->name, guest->nodes);
    for (size_t side = row->numbered; side < 2; side++) {
        const takt_network *network = reader->networks[side];
        const int64_t node = row->values[side];
        if (node < 0 || node >= network->nodes)
            return refuse_line(&row->line, error,
                               "the %s has no node %" PRId64 "; the nodes of %s run from 0 to %u%s",
                               formats[MAP_OF_NODES].names[side], node, network->name,
                               network->nodes - 1, node == network->nodes ? TABLE_FROM_ONE : "");
    }
    const struct map_row kept = {{(takt_node)row->values[0], (takt_node)row->values[1]},
                                 row->line.number};
    /* So many rows name some node twice, even without a header. */
    return list_push(&reader->rows, kept, error) && reader->rows.count <= guest->nodes + 1;
}

/* `lines` says, by guest node and by host node, where each was named. */
static void place_nodes(const struct map_reader *reader, uint32_t *const lines[2],
                        takt_node *places, takt_error *error) {
    const takt_network *guest = reader->networks[0];
    /* pandas calls unnamed columns 0 and 1. Such a row is a header if it is the one too many. */
    const bool headed = reader->maybe_header && reader->rows.count == guest->nodes + 1;
    for (size_t i = headed; i < reader->rows.count && error_free(error); i++) {
        struct map_row row = reader->rows.items[i];
        row.nodes[0] -= headed && reader->numbered;
        for (size_t side = 0; side < 2; side++) {
            if (lines[side][row.nodes[side]])
                refuse(error,
                       "%s: lines %u and %u both name %s node %u; give each guest node one host "
                       "node of its own",
                       reader->path, lines[side][row.nodes[side]], row.line,
                       formats[MAP_OF_NODES].names[side], row.nodes[side]);
            lines[side][row.nodes[side]] = row.line;
        }
        places[row.nodes[0]] = row.nodes[1];
    }
    for (takt_node node = 0; node < guest->nodes && error_free(error); node++)
        if (!lines[0][node])
            refuse(error,
                   "%s places %zu of the %u nodes of %s, and not node %u; give each a host node",
                   reader->path, reader->rows.count, guest->nodes, guest->name, node);
}

takt_node *guest_read_map(const char *path, enum map_kind kind, const takt_network *guest,
                          const takt_network *host, takt_error *error) {
    struct map_reader reader = {.networks = {guest, host}, .path = path};
    uint32_t *const lines[] = {allocate(guest->nodes, sizeof(uint32_t), error),
                               allocate(host->nodes, sizeof(uint32_t), error)};
    takt_node *places = allocate(guest->nodes, sizeof *places, error);
    struct file_summary summary;
    if (error_free(error) && table_read(path, &formats[kind], take_row, &reader, &summary, error)) {
        summary.rows = guest->nodes; /* without pandas' header */
        file_summary_report(&summary);
    }
    if (error_free(error))
        place_nodes(&reader, lines, places, error);
    free(reader.rows.items);
    free(lines[0]);
    free(lines[1]);
    return places;
}

bool guest_open(struct guest *guest, const char *spec, const char *map, const takt_network *host,
                takt_error *error) {
    *guest = (struct guest){.network = takt_network_open(spec, error)};
    if (!guest->network)
        return false;
    if (guest->network->nodes > host->nodes)
        return refuse(error,
                      "the guest %s has %u nodes, and the host %s only %u; choose a host at least "
                      "as large",
                      guest->network->name, guest->network->nodes, host->name, host->nodes);
    guest->places = map ? guest_read_map(map, MAP_OF_NODES, guest->network, host, error) : NULL;
    return error_free(error);
}

void guest_free(struct guest *guest) {
    takt_network_free(guest->network);
    free(guest->places);
}

bool guest_links(const struct guest *guest, bool rising, guest_link_list *links,
                 takt_error *error) {
    const takt_network *network = guest->network;
    takt_node *beyond = allocate((size_t)network->ports * BATCH, sizeof *beyond, error);
    takt_node *met_from = allocate(network->nodes, sizeof *met_from, error); /* plus one */
    for (takt_node first = 0; error_free(error) && first < network->nodes &&
                              list_reserve(links, (size_t)network->ports * BATCH, error);
         first += BATCH) {
        const size_t count = MIN(BATCH, network->nodes - first);
        network_list_neighbours(network, NULL, first, count, beyond);
        for (takt_node node = first, *next = beyond; node < first + count; node++)
            for (size_t port = 0; port < network->ports; port++) {
                const takt_node to = *next++;
                if (to == TAKT_NO_NODE || to == node || (rising && to < node) ||
                    met_from[to] == node + 1)
                    continue;
                met_from[to] = node + 1;
                links->items[links->count++] = (struct guest_link){node, to};
            }
    }
    free(beyond);
    free(met_from);
    return error_free(error);
}
