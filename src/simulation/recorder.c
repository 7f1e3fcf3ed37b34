#include "simulation/recorder.h"

#include "core/lanes.h"

/* Few enough rows to stay in the cache until they are written. */
enum { BUFFERED_ROWS = 1 << 18, LEAST_WRITTEN_ROWS = BUFFERED_ROWS / 2 };
enum { BUFFERED_CYCLES = 1 << 16, LEAST_WRITTEN_CYCLES = 1 << 14 };

static const struct series_spec cycles_spec = {
    "/cycles",
    {{"moved", COLUMN_I64, "hops taken in the cycle; row 0 is cycle 1"},
     {"delivered", COLUMN_I64, "packets or blocks that reached their destination in the cycle"}}};

static const struct series_spec packets_spec = {
    "/packets",
    {{"source", COLUMN_I32, "node that sent the packet; the row is the packet's id"},
     {"destination", COLUMN_I32, "node that the packet was sent to; -1 for all nodes"},
     {"hops", COLUMN_I64, "hops that the packet, or all its blocks, took"},
     {"delivered", COLUMN_I32, "cycle of the last hop; 0 if it never had to move, -1 if lost"}}};

#define LINK_COLUMNS                                                                               \
    {                                                                                              \
        {"cycle", COLUMN_I32, "cycle of the hop, from 1"},                                         \
            {"node", COLUMN_I32, "node that the link leaves"},                                     \
            {"port", COLUMN_U16, "port of the link"},                                              \
            {"packet", COLUMN_I64, "packet id; for a block, source * nodes + block number"},       \
    }
static const struct series_spec hops_spec = {"/hops", LINK_COLUMNS};
static const struct series_spec conflicts_spec = {"/conflicts", LINK_COLUMNS};

void recorder_add_series(struct recorder *recorder, struct series *series,
                         const struct series_spec *spec, uint64_t expected_rows) {
    *series = (struct series){.spec = spec,
                              .expected_rows = expected_rows,
                              .comm = recorder->simulation->comm,
                              .error = recorder->simulation->error};
    recorder->series[recorder->series_count++] = series;
}

static double buffered_rows(uint32_t local_nodes) {
    return MAX(BUFFERED_ROWS, 2.0 * local_nodes);
}

static double watched_share(const range_list *watched, uint64_t all) {
    return watched->count ? MIN((double)ranges_size(watched) / (double)all, 1) : 1;
}

static double most_rows_per_cycle(const struct recorder *recorder, const struct model *model,
                                  uint32_t local_nodes) {
    double rows = recorder->detail == DETAIL_HOPS ? model->hops_per_node * local_nodes : 0;
    double watched = (double)ranges_size(&recorder->watched_packets);
    return watched > 0 ? MIN(rows, watched) : rows;
}

bool recorder_buffers_a_cycle(const struct recorder *recorder, const struct model *model,
                              uint32_t local_nodes) {
    return most_rows_per_cycle(recorder, model, local_nodes) <= BUFFERED_ROWS;
}

void recorder_plan(struct recorder *recorder, const struct model *model) {
    const struct simulation *simulation = recorder->simulation;
    recorder->hops.range = recorder->conflicts.range = simulation->range;
    recorder->hops.ports = recorder->conflicts.ports = simulation->network->ports;
    recorder->rows_per_cycle = most_rows_per_cycle(recorder, model, simulation->partition.share);
    recorder_add_series(recorder, &recorder->cycles, &cycles_spec, model->cycles);
    recorder_add_series(recorder, &recorder->conflicts.series, &conflicts_spec, 0);
    if (recorder->detail >= DETAIL_PACKETS && !model->without_packet_rows)
        recorder_add_series(recorder, &recorder->packets,
                            model->packet_columns ? model->packet_columns : &packets_spec,
                            model->packets);
    double rows = model->hops * watched_share(&recorder->watched_packets, model->id_limit) *
                  watched_share(&recorder->watched_cycles, model->cycles);
    if (recorder->detail == DETAIL_HOPS)
        recorder_add_series(recorder, &recorder->hops.series, &hops_spec,
                            (uint64_t)MIN(rows, 1e19));
}

static double bytes_per_node(const struct recorder *recorder) {
    return (recorder->simulation->network->ports + 1.0) * sizeof(uint32_t);
}

double recorder_row_bytes(const struct recorder *recorder) {
    double bytes = 0;
    for (size_t i = 0; i < recorder->series_count; i++)
        bytes += (double)recorder->series[i]->expected_rows *
                 (double)series_row_bytes(recorder->series[i]->spec);
    return bytes;
}

double recorder_file_bytes(const struct recorder *recorder) {
    return recorder_row_bytes(recorder) +
           bytes_per_node(recorder) * recorder->simulation->network->nodes;
}

double recorder_memory(const struct recorder *recorder, const struct model *model,
                       uint32_t local_nodes) {
    double rows = most_rows_per_cycle(recorder, model, local_nodes);
    double buffered = MIN((double)recorder->hops.series.expected_rows,
                          buffered_rows(local_nodes) + LEAST_WRITTEN_ROWS);
    /* Scattered loads touch a byte for each link, and lists of the hops that are yet to be added.
     */
    const double ports = recorder->simulation->network->ports;
    const double counts =
        recorder->scatters_loads
            ? (ports + 1) * local_nodes +
                  ports * sizeof(uint32_t) * (double)scattered_loads_room(local_nodes)
            : bytes_per_node(recorder) * local_nodes;
    return counts + link_log_memory(buffered, rows);
}

static size_t local_links(const struct recorder *recorder) {
    return (size_t)recorder->simulation->range.count * recorder->simulation->network->ports;
}

static size_t count_words(const struct recorder *recorder) {
    const struct simulation *simulation = recorder->simulation;
    return local_links(recorder) + simulation->range.count +
           simulation->network->ports * (1 + scattered_loads_room(simulation->range.count));
}

/* All arrays share one mapping, of which a model touches only the parts that it uses. */
static size_t count_bytes(const struct recorder *recorder) {
    return count_words(recorder) * sizeof(uint32_t) + local_links(recorder) +
           recorder->simulation->range.count;
}

bool recorder_start(struct recorder *recorder) {
    struct simulation *simulation = recorder->simulation;
    const struct node_range range = simulation->range;
    const uint32_t ports = simulation->network->ports;
    recorder->loads = allocate_pages(count_bytes(recorder), simulation->error);
    if (!recorder->loads)
        return false;
    const size_t rows = (size_t)MIN(recorder->rows_per_cycle, buffered_rows(range.count));
    list_start_huge(&recorder->hops.keys, rows + LEAST_WRITTEN_ROWS, simulation->error);
    list_start_huge(&recorder->hops.spare, rows, simulation->error);
    recorder->peaks = recorder->loads + local_links(recorder);
    recorder->small_peaks = (uint8_t *)(recorder->loads + count_words(recorder));
    recorder->scattered_loads =
        (struct scattered_loads){.range = range,
                                 .ports = ports,
                                 .carries = recorder->loads,
                                 .low_bytes = recorder->small_peaks + range.count,
                                 .waiting_counts = recorder->peaks + range.count,
                                 .waiting = recorder->peaks + range.count + ports};
    return error_free(simulation->error);
}

void recorder_free(struct recorder *recorder) {
    if (recorder->loads)
        release_pages(recorder->loads, count_bytes(recorder));
    free(recorder->watched_packets.items);
    free(recorder->watched_cycles.items);
    free(recorder->moved.items);
    free(recorder->delivered.items);
    link_log_free(&recorder->hops);
    link_log_free(&recorder->conflicts);
}

void recorder_begin_cycle(struct recorder *recorder) {
    recorder->counted = recorder->simulation->tally;
    recorder->logs_hops = recorder->detail == DETAIL_HOPS &&
                          ranges_hold(&recorder->watched_cycles, recorder->simulation->cycle);
}

void recorder_end_cycle(struct recorder *recorder) {
    const struct simulation *simulation = recorder->simulation;
    const struct tally *now = &simulation->tally;
    if (!list_push(&recorder->moved, now->hops - recorder->counted.hops, simulation->error) ||
        !list_push(&recorder->delivered, now->delivered - recorder->counted.delivered,
                   simulation->error))
        return;
    if (recorder->logs_hops)
        link_log_end_cycle(&recorder->hops, simulation->cycle);
    link_log_end_cycle(&recorder->conflicts, simulation->cycle);
}

void recorder_log_hops(struct recorder *recorder, takt_port port, takt_node *nodes,
                       uint64_t *packets, size_t count) {
    size_t kept = recorder->watched_packets.count ? 0 : count;
    for (size_t i = kept; i < count; i++)
        if (ranges_hold(&recorder->watched_packets, packets[i])) {
            nodes[kept] = nodes[i];
            packets[kept++] = packets[i];
        }
    link_log_add(&recorder->hops, port, nodes, packets, kept);
}

void recorder_add_hops(struct recorder *recorder, takt_port port, const takt_node *nodes,
                       uint64_t first_id, const uint32_t *ids, size_t count) {
    scattered_loads_add(&recorder->scattered_loads, port, nodes, count);
    if (!recorder->logs_hops)
        return;
    if (recorder->watched_packets.count == 0)
        link_log_add_from(&recorder->hops, port, nodes, first_id, ids, count);
    else
        for (size_t i = 0; i < count; i++)
            if (ranges_hold(&recorder->watched_packets, first_id + ids[i]))
                link_log_add_from(&recorder->hops, port, nodes + i, first_id, ids + i, 1);
}

uint32_t recorder_batch(const struct recorder *recorder, uint32_t cycles) {
    uint64_t next = recorder->simulation->cycle + UINT64_C(1);
    const double room = buffered_rows(recorder->simulation->partition.share);
    uint32_t logged_cycles = (uint32_t)MAX(room / MAX(recorder->rows_per_cycle, 1), 1);
    cycles = MIN(cycles, BUFFERED_CYCLES);
    if (recorder->round_cycles > 0)
        cycles = MIN(cycles,
                     recorder->round_cycles - recorder->simulation->cycle % recorder->round_cycles);
    while (cycles > logged_cycles &&
           ranges_meet(&recorder->watched_cycles, next, next + cycles - 1))
        cycles = MAX(cycles / 2, logged_cycles);
    return cycles;
}

void recorder_write_to(struct recorder *recorder, struct store *store) {
    recorder->store = store;
    for (size_t i = 0; i < recorder->series_count; i++)
        series_begin(recorder->series[i], store);
}

void recorder_flush(struct recorder *recorder, bool pausing) {
    const struct communicator *comm = recorder->simulation->comm;
    if (!comm_agree(comm, recorder->simulation->error))
        return;
    /* A disk's cache takes long runs much quicker than short ones. */
    uint64_t waiting = recorder->hops.keys.count + recorder->conflicts.keys.count;
    comm_sum(comm, &waiting, 1);
    if (!pausing && waiting < LEAST_WRITTEN_ROWS && recorder->moved.count < LEAST_WRITTEN_CYCLES)
        return;
    comm_sum(comm, recorder->moved.items, recorder->moved.count);
    comm_sum(comm, recorder->delivered.items, recorder->delivered.count);
    const uint64_t rows = comm_is_root(comm) ? recorder->moved.count : 0;
    const void *const columns[] = {recorder->moved.items, recorder->delivered.items};
    series_append(&recorder->cycles, &rows, 1, columns);
    recorder->moved.count = recorder->delivered.count = 0;
    link_log_flush(&recorder->conflicts);
    if (recorder->detail == DETAIL_HOPS)
        link_log_flush(&recorder->hops);
}

/* In memory the loads lie port by port, as the models visit them. */
IN_PASSES static void gather_loads(const struct recorder *recorder, size_t first, size_t count,
                                   uint32_t *restrict rows) {
    const size_t ports = recorder->simulation->network->ports;
    for (size_t port = 0; port < ports; port++) {
        const size_t link = port * recorder->simulation->range.count + first;
        uint32_t loads[BATCH];
        for (size_t i = 0; i < count; i++)
            loads[i] = recorder->loads[link + i] + recorder->scattered_loads.low_bytes[link + i];
#pragma GCC unroll 8
        for (size_t i = 0; i < count; i++)
            rows[i * ports + port] = loads[i];
    }
}

static void write_loads(struct recorder *recorder) {
    static const struct column_spec spec = {"load", COLUMN_U32,
                                            "packets or blocks carried, by node and port"};
    const struct simulation *simulation = recorder->simulation;
    const struct node_range range = simulation->range;
    const size_t ports = simulation->network->ports;
    const size_t tile_nodes = (size_t)1 << bits_for(MAX((1 << 16) / ports, 16));
    uint32_t *tile = allocate(tile_nodes * ports, sizeof *tile, simulation->error);
    struct dataset *dataset =
        store_add(recorder->store, "/links", &spec, simulation->network->nodes, ports);
    for (size_t first = 0; dataset && first < range.count; first += tile_nodes) {
        size_t count = MIN(tile_nodes, range.count - first);
        for (size_t done = 0; done < count; done += BATCH)
            gather_loads(recorder, first + done, MIN(BATCH, count - done), tile + done * ports);
        dataset_write(dataset, range.first + first, count, tile);
    }
    free(tile);
}

void recorder_finish(struct recorder *recorder) {
    static const struct column_spec spec = {
        "peak_buffer", COLUMN_U32, "most packets or blocks in transit held at the end of a cycle"};
    const struct simulation *simulation = recorder->simulation;
    scattered_loads_settle(&recorder->scattered_loads);
    write_loads(recorder);
    for (size_t local = 0; local < simulation->range.count; local++)
        recorder->peaks[local] = MAX(recorder->peaks[local], recorder->small_peaks[local]);
    dataset_write(store_add(recorder->store, "/nodes", &spec, simulation->network->nodes, 0),
                  simulation->range.first, simulation->range.count, recorder->peaks);
}
