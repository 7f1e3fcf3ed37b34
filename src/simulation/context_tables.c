#include "simulation/context_tables.h"

#include "core/sort.h"
#include "trace/series.h"

#include <string.h>
#include <unistd.h>

static const struct series_spec faults_spec = {
    "/faults",
    {{"node", COLUMN_I32, "node that the dead link leaves"},
     {"port", COLUMN_U16, "port of the dead link"},
     {"cycle", COLUMN_I32, "first cycle in which it is dead; 0 if known beforehand"}}};

static bool all_ports_rotate(const takt_network *network) {
    takt_rotation rotation;
    for (takt_port port = 0; port < network->ports; port++)
        if (!network_rotation(network, port, &rotation))
            return false;
    return true;
}

double context_tables_bytes(const struct simulation *simulation) {
    const takt_network *network = simulation->network;
    const double links = all_ports_rotate(network) ? 0 : (double)network->nodes * network->ports;
    return links * sizeof(takt_node) +
           (double)simulation->faults.links * (double)series_row_bytes(&faults_spec);
}

static void write_rotations(const struct simulation *simulation, struct store *store) {
    static const struct column_spec specs[] = {
        {"period", COLUMN_I32, "by port: nodes wrap around in aligned blocks of this many"},
        {"shift", COLUMN_I32, "by port: what it adds to a node's number, within the period"}};
    const takt_network *network = simulation->network;
    column_list columns = {0};
    uint32_t *periods = columns_add(&columns, &specs[0], network->ports, simulation->error);
    uint32_t *shifts = columns_add(&columns, &specs[1], network->ports, simulation->error);
    for (takt_port port = 0; periods && shifts && port < network->ports; port++) {
        takt_rotation rotation = {0};
        network_rotation(network, port, &rotation);
        periods[port] = rotation.period;
        shifts[port] = rotation.shift;
    }
    if (comm_agree(simulation->comm, simulation->error))
        store_add_columns(store, "/network", &columns);
    columns_free(&columns);
}

static void write_neighbours(const struct simulation *simulation, struct store *store) {
    static const struct column_spec spec = {
        "neighbour", COLUMN_I32, "by node and port: where the link leads; -1 if it is absent"};
    const takt_network *network = simulation->network;
    const struct node_range range = simulation->range;
    const size_t tile_nodes = ceil_div(1 << 16, network->ports);
    takt_node *tile = allocate(tile_nodes * network->ports, sizeof *tile, simulation->error);
    struct dataset *dataset = store_add(store, "/network", &spec, network->nodes, network->ports);
    for (size_t first = 0; dataset && tile && first < range.count; first += tile_nodes) {
        const size_t count = MIN(tile_nodes, range.count - first);
        network_list_neighbours(network, NULL, range.first + (takt_node)first, count, tile);
        dataset_write(dataset, range.first + first, count, tile);
    }
    free(tile);
}

static void write_network(const struct simulation *simulation, struct store *store) {
    const takt_network *network = simulation->network;
    const bool rotates = all_ports_rotate(network);
    (rotates ? write_rotations : write_neighbours)(simulation, store);
    for (unsigned i = 0; network_axes_are_independent(network) && i < network->axis_count; i++)
        store_append_integer(store, "/network", "sides", network->axes[i].side);
    if (network->group_size || network->levels)
        store_set_integer(store, "/network", "groups",
                          network->levels ? network->nodes / network->levels : network->group_size);
    store_set_text(store, "/network", "family", network->family->name);
    store_set_text(store, "/network", "form", rotates ? "rotations" : "table");
}

static void write_faults(const struct simulation *simulation, struct store *store) {
    const struct faults *faults = &simulation->faults;
    takt_error *error = simulation->error;
    LIST(uint64_t) order = {0}; /* place and port */
    for (takt_port port = 0; faults->ports && port < simulation->network->ports; port++)
        for (size_t i = 0; i < faults->ports[port].links.count && list_reserve(&order, 1, error);
             i++)
            order.items[order.count++] =
                (uint64_t)fault_local_index(faults->ports[port].links.items[i]) << 32 | port;
    sort_words(order.items, order.count);
    takt_node *nodes = allocate(order.count, sizeof *nodes, error);
    takt_port *ports = allocate(order.count, sizeof *ports, error);
    uint32_t *cycles = allocate(order.count, sizeof *cycles, error);
    for (takt_port port = 0;
         error_free(error) && faults->ports && port < simulation->network->ports; port++)
        for (size_t i = 0; i < faults->ports[port].links.count; i++) {
            const uint64_t link = faults->ports[port].links.items[i];
            const size_t row = lower_bound(order.items, order.count,
                                           (uint64_t)fault_local_index(link) << 32 | port);
            nodes[row] = simulation->range.first + fault_local_index(link);
            ports[row] = port;
            cycles[row] = fault_cycle(link);
        }
    struct series series = {&faults_spec, faults->links, simulation->comm, .error = error};
    series_begin(&series, store);
    series_append(&series, &(uint64_t){order.count}, 1,
                  (const void *const[]){nodes, ports, cycles});
    free(order.items);
    free(nodes);
    free(ports);
    free(cycles);
}

struct rank_row {
    int64_t host, first_node, nodes, bytes_sent, messages, peak_rss_bytes;
    double compute_seconds, waiting_seconds, io_seconds;
    char host_name[64];
};

/* In the order of the fields above, all of which take eight bytes. */
static const struct column_spec rank_specs[] = {
    {"host", COLUMN_I64, "index into the group's attribute 'hosts'"},
    {"first_node", COLUMN_I64, "first node that the rank owns"},
    {"nodes", COLUMN_I64, "how many nodes it owns"},
    {"bytes_sent", COLUMN_I64, "bytes sent at cycle boundaries"},
    {"messages", COLUMN_I64, "messages sent at cycle boundaries"},
    {"peak_rss_bytes", COLUMN_I64, "peak resident memory"},
    {"compute_seconds", COLUMN_F64, "time in the cycle loop that is neither waiting nor I/O"},
    {"waiting_seconds", COLUMN_F64, "time spent waiting for other ranks and their messages"},
    {"io_seconds", COLUMN_F64, "time spent writing trace rows during the cycle loop"}};

/* A host's ranks mostly come together, so the search goes backwards. */
static void number_hosts(struct rank_row *rows, size_t count, struct store *store) {
    int64_t hosts = 0;
    for (size_t i = 0; i < count; i++) {
        size_t after = i;
        while (after > 0 && strcmp(rows[after - 1].host_name, rows[i].host_name) != 0)
            after--;
        rows[i].host = after > 0 ? rows[after - 1].host : hosts++;
        if (after == 0)
            store_append_text(store, "/ranks", "hosts", rows[i].host_name);
    }
}

static void write_ranks(const struct simulation *simulation, struct store *store) {
    const struct exchange *exchange = &simulation->exchange;
    const size_t count = (size_t)simulation->comm->ranks;
    struct rank_row mine = {.first_node = simulation->moved.first,
                            .nodes = simulation->moved.count,
                            .bytes_sent = (int64_t)exchange->bytes_sent,
                            .messages = (int64_t)exchange->messages,
                            .peak_rss_bytes = (int64_t)memory_peak_rss(),
                            .compute_seconds = simulation->seconds - exchange->waiting_seconds -
                                               simulation->io_seconds,
                            .waiting_seconds = exchange->waiting_seconds,
                            .io_seconds = simulation->io_seconds};
    gethostname(mine.host_name, sizeof mine.host_name - 1);
    struct rank_row *rows = allocate(count, sizeof *rows, simulation->error);
    column_list columns = {0};
    for (size_t i = 0; i < COUNT_OF(rank_specs); i++)
        columns_add(&columns, &rank_specs[i], count, simulation->error);
    if (comm_agree(simulation->comm, simulation->error) && rows) {
        comm_gather(simulation->comm, &mine, sizeof mine, rows);
        number_hosts(rows, count, store);
        for (size_t i = 0; i < columns.count; i++)
            for (size_t rank = 0; rank < count; rank++)
                memcpy((int64_t *)columns.items[i].values + rank,
                       (const char *)&rows[rank] + i * sizeof(int64_t), sizeof(int64_t));
        store_add_columns(store, "/ranks", &columns);
    }
    columns_free(&columns);
    free(rows);
}

void context_tables_write(const struct simulation *simulation, struct store *store) {
    write_network(simulation, store);
    write_faults(simulation, store);
    write_ranks(simulation, store);
}

void store_add_schedule(struct store *store, const struct communicator *comm,
                        const struct schedule *schedule, takt_error *error) {
    column_list columns = {0};
    if (comm_is_root(comm))
        schedule->ops->export(schedule, &columns, error);
    double bytes = 0;
    for (size_t i = 0; i < columns.count; i++)
        bytes += (double)(columns.items[i].rows * column_type_size(columns.items[i].spec->type));
    if (comm_agree(comm, error) && store_check_room(store, bytes, "free some space")) {
        store_add_columns(store, "/schedule", &columns);
        store_set_text(store, "/schedule", "form", schedule->ops->form);
    }
    columns_free(&columns);
}
