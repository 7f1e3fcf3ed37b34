/* A traffic file: one destination per line, or the columns source and destination. For routers it
 * may add cycle or rate, and flits or bytes, and need not be a permutation. */
#include "core/sort.h"
#include "core/table.h"
#include "workload/kinds.h"
#include "workload/matrix_file.h"

#include <inttypes.h>
#include <stdio.h>

enum { SOURCE, DESTINATION, CYCLE, FLITS, BYTES, RATE };

static const char *remedy(struct cell name) {
    if (cell_is_among(name, "packet hops injected delivered")) /* results, in an exported trace */
        return NULL;
    if (cell_is_among(name, "time t start timestamp tick cycles"))
        return "call it 'cycle' if it is the cycle of creation, or remove it";
    return "call it 'bytes' or 'flits' if it is a size, or 'rate' if it is a steady flow, "
           "or remove it";
}

static const struct table_format packet_format = {
    .what = "traffic file",
    .names = {"source", "destination", "cycle", "flits", "bytes", "rate"},
    .required = 2,
    .aliases = {"src from sender", "dst dest to target receiver", "created"},
    .most_unnamed = 2,
    .real = {[RATE] = true},
    .numbered = true,
    .judges_start = true,
    .wide_advice = "; a matrix of all pairs of nodes is matrix:PATH",
    .remedy = remedy};

struct reading {
    const takt_network *network;
    const char *path;
    struct table_format format;
    struct generator *generator; /* NULL unless the file is for routers */
    LIST(uint64_t) pairs;        /* source << 32 | destination */
    packet_list packets;         /* for routers */
    flow_list flows;             /* in their place, if the file has rates */
    LIST(uint32_t) lines;
    bool timed, has_rates; /* some row gives a cycle or a size; the first gives a rate */
    bool numbered, maybe_header;
    bool takes_groups; /* which only the columns source and destination can spell */
};

static takt_node end_of(uint64_t pair, unsigned column) {
    return (takt_node)(column == SOURCE ? pair >> 32 : pair);
}

static bool no_such_node(const struct reading *reading, uint32_t line, unsigned column,
                         int64_t value, takt_error *error) {
    return refuse(error,
                  "traffic file '%s', line %u: %s %" PRId64 " is not a node of %s; "
                  "use numbers from 0 to %u, or another network",
                  reading->path, line, packet_format.names[column], value, reading->network->name,
                  reading->network->nodes - 1);
}

static uint64_t most_rows(const struct reading *reading) {
    const uint64_t nodes = reading->network->nodes;
    if (!reading->takes_groups)
        return nodes;
    return MIN(reading->generator ? MAX_PACKETS : nodes * MAX_PER_NODE, MAX_PACKETS - 1);
}

static bool take_flow(struct reading *reading, const struct table_row *row, uint32_t flits,
                      takt_error *error) {
    const struct flow flow = {(takt_node)row->values[SOURCE], (takt_node)row->values[DESTINATION],
                              flits, row->reals[RATE]};
    if (!reading->has_rates || row->values[RATE] == TABLE_EMPTY || flow.amount < 0)
        return refuse_line(&row->line, error,
                           "give every row a rate from 0 up, or remove that column");
    if (row->values[CYCLE] != TABLE_EMPTY)
        return refuse_line(&row->line, error,
                           "a steady flow has no cycle; keep either 'rate' or 'cycle'");
    return flow.amount == 0 || list_push(&reading->flows, flow, error);
}

static bool take_packet(struct reading *reading, const struct table_row *row, takt_error *error) {
    takt_workload *workload = reading->generator->workload;
    const int64_t most[] = {[CYCLE] = MAX_CREATION_CYCLE,
                            [FLITS] = TAKT_MAX_FLITS,
                            [BYTES] = (int64_t)TAKT_MAX_FLITS * workload->flit_bytes -
                                      workload->header_bytes};
    uint64_t values[BYTES + 1] = {[FLITS] = workload->flits};
    if (row->values[BYTES] != TABLE_EMPTY && workload->flit_bytes == 0)
        return refuse_line(&row->line, error,
                           "this run has no size for a flit; give 'flits' for 'bytes'");
    for (unsigned column = CYCLE; column <= BYTES; column++) {
        const int64_t value = row->values[column];
        const int least = column == FLITS;
        if (value == TABLE_EMPTY)
            continue;
        if (value < least || value > most[column])
            return refuse_line(&row->line, error,
                               "%s is %" PRId64 "; use a number from %d to %" PRId64,
                               packet_format.names[column], value, least, most[column]);
        values[column] = (uint64_t)value;
        reading->timed = true;
    }
    if (row->values[BYTES] != TABLE_EMPTY) {
        if (row->values[FLITS] != TABLE_EMPTY)
            return refuse_line(&row->line, error,
                               "it gives two sizes; keep either 'bytes' or 'flits'");
        values[FLITS] =
            ceil_div(MAX(values[BYTES] + workload->header_bytes, 1), workload->flit_bytes);
        workload->gives_bytes = true;
        workload->same_flits = false;
    }
    if (reading->has_rates || row->values[RATE] != TABLE_EMPTY)
        return take_flow(reading, row, (uint32_t)values[FLITS], error);
    const struct timed_packet packet = {(takt_node)row->values[SOURCE],
                                        (takt_node)row->values[DESTINATION],
                                        (uint32_t)values[CYCLE], (uint32_t)values[FLITS]};
    return list_push(&reading->packets, packet, error);
}

/* Lets one node and one row too many pass: only the whole file tells what they mean. */
static bool take_row(void *context, const struct table_row *row, takt_error *error) {
    struct reading *reading = context;
    if (UNLIKELY(reading->pairs.count == 0)) {
        reading->numbered = row->numbered;
        reading->has_rates = row->values[RATE] != TABLE_EMPTY;
        reading->takes_groups &= !row->numbered;
    }
    reading->maybe_header = row->maybe_header;
    for (unsigned column = row->numbered; column <= DESTINATION; column++)
        if (UNLIKELY((uint64_t)row->values[column] > reading->network->nodes))
            return no_such_node(reading, row->line.number, column, row->values[column], error);
    uint64_t pair = (uint64_t)row->values[SOURCE] << 32 | (uint64_t)row->values[DESTINATION];
    return list_push(&reading->pairs, pair, error) &&
           list_push(&reading->lines, row->line.number, error) &&
           (!reading->generator || take_packet(reading, row, error)) &&
           reading->pairs.count <= most_rows(reading) + 1;
}

/* The most rows, from `first` on, that name one node in one column. It stops at the `limit`th, and
 * tells that row and column. */
static uint32_t count_repeats(const struct reading *reading, size_t first, uint32_t limit,
                              size_t *row, unsigned *column, takt_error *error) {
    uint32_t most = 0;
    for (*column = SOURCE; *column <= DESTINATION; ++*column) {
        uint32_t *counts = allocate(reading->network->nodes + 1, sizeof *counts, error);
        for (*row = first; counts && *row < reading->pairs.count; ++*row) {
            const uint32_t count = ++counts[end_of(reading->pairs.items[*row], *column)];
            most = MAX(most, count);
            if (most == limit)
                break;
        }
        free(counts);
        if (most == limit)
            break;
    }
    return most;
}

/* Whether no two rows share a source or a destination. This is the common case, and bits stay in
 * the cache where counts do not. */
static bool is_permutation(const struct reading *reading, takt_error *error) {
    const size_t words = reading->network->nodes / 64 + 1;
    uint64_t *seen = allocate(2 * words, sizeof *seen, error);
    bool distinct = seen != NULL;
    for (unsigned column = SOURCE; column <= DESTINATION; column++)
        for (size_t row = 0; distinct && row < reading->pairs.count; row++) {
            const takt_node node = end_of(reading->pairs.items[row], column);
            distinct = !bit_test(seen + column * words, node);
            bit_set(seen + column * words, node);
        }
    free(seen);
    return distinct;
}

/* Whether, from row `first` on, all nodes send and receive equally often. */
static bool is_whole(const struct reading *reading, size_t first, takt_error *error) {
    const size_t rows = reading->pairs.count - first;
    const size_t per_node = rows / reading->network->nodes;
    if (reading->numbered)
        return rows == reading->network->nodes;
    size_t row = 0;
    unsigned column = SOURCE;
    return per_node > 0 && rows % reading->network->nodes == 0 &&
           count_repeats(reading, first, (uint32_t)per_node + 1, &row, &column, error) == per_node;
}

/* A first row of 0,1 may be pandas' header. Only a whole permutation or group settles that. */
static bool settle_start(struct reading *reading, struct file_summary *summary, takt_error *error) {
    if (!is_whole(reading, 1, error))
        return reading->numbered || reading->pairs.count == 1 || is_whole(reading, 0, error) ||
               table_refuse_start(&reading->format, reading->path, error);
    reading->pairs.count = --summary->rows;
    for (size_t i = 0; i < reading->pairs.count; i++) {
        reading->pairs.items[i] = reading->pairs.items[i + 1] - ((uint64_t)reading->numbered << 32);
        reading->lines.items[i] = reading->lines.items[i + 1];
    }
    return true;
}

/* The first row with `node` in `column`, or the number of rows. */
static size_t find_row(const struct reading *reading, unsigned column, takt_node node) {
    size_t row = 0;
    while (row < reading->pairs.count && end_of(reading->pairs.items[row], column) != node)
        row++;
    return row;
}

static bool check_row_count(const struct reading *reading, takt_error *error) {
    const takt_network *network = reading->network;
    size_t rows = reading->pairs.count;
    if (rows == 0)
        return refuse(error,
                      "traffic file '%s' has no rows of numbers; "
                      "give one destination per line, or the columns source,destination",
                      reading->path);
    if (rows >= MAX_PACKETS)
        return refuse(error, "traffic file '%s' is past the limit of %u rows; split it",
                      reading->path, MAX_PACKETS - 1);
    if (!reading->numbered || rows == network->nodes)
        return true;
    if (rows > network->nodes)
        return refuse(error,
                      "traffic file '%s', line %u: more destinations than the %u nodes of %s; "
                      "give one for each node, or use another network",
                      reading->path, reading->lines.items[network->nodes], network->nodes,
                      network->name);
    char gap[64] = "";
    const uint32_t *lines = reading->lines.items;
    for (size_t row = 1; row < rows && !*gap; row++)
        if (lines[row] > lines[row - 1] + 1)
            snprintf(gap, sizeof gap, ", and line %u has none", lines[row - 1] + 1);
    return refuse(error,
                  "traffic file '%s' lists %zu destinations for the %u nodes of %s%s; give one for "
                  "each node, or leave nodes out by using the columns source,destination",
                  reading->path, rows, network->nodes, network->name, gap);
}

static bool past_last_node(const struct reading *reading, size_t row, unsigned column,
                           takt_error *error) {
    const takt_node nodes = reading->network->nodes;
    if (find_row(reading, column, 0) < reading->pairs.count)
        return no_such_node(reading, reading->lines.items[row], column, nodes, error);
    return refuse(error,
                  "traffic file '%s', line %u: there is a %s %u and no %s 0, so the nodes seem to "
                  "be counted from 1; %s has the nodes 0 to %u, so subtract 1 from each",
                  reading->path, reading->lines.items[row], packet_format.names[column], nodes,
                  packet_format.names[column], reading->network->name, nodes - 1);
}

static bool repeated_node(const struct reading *reading, size_t row, unsigned column,
                          takt_error *error) {
    takt_node node = end_of(reading->pairs.items[row], column);
    size_t earlier = find_row(reading, column, node);
    return refuse(
        error,
        "traffic file '%s', lines %u and %u: node %u is a %s twice, so this is no "
        "permutation; change one of the two (only permute and circuit take group "
        "permutations, as the columns source,destination; under a load, add a column 'rate')",
        reading->path, reading->lines.items[earlier], reading->lines.items[row], node,
        packet_format.names[column]);
}

static bool check_nodes(const struct reading *reading, takt_error *error) {
    for (unsigned column = SOURCE; column <= DESTINATION; column++) {
        const size_t row = find_row(reading, column, reading->network->nodes);
        if (row < reading->pairs.count)
            return past_last_node(reading, row, column, error);
    }
    return true;
}

static bool check_repeats(const struct reading *reading, uint32_t *per_node, takt_error *error) {
    const uint32_t most = reading->takes_groups ? MAX_PER_NODE : 1;
    size_t row = 0;
    unsigned column = SOURCE;
    *per_node = is_permutation(reading, error)
                    ? 1
                    : count_repeats(reading, 0, most + 1, &row, &column, error);
    if (*per_node <= most)
        return error_free(error);
    if (!reading->takes_groups)
        return repeated_node(reading, row, column, error);
    return refuse(error,
                  "traffic file '%s', line %u: node %u is a %s more often than the limit of %u "
                  "times; split the file",
                  reading->path, reading->lines.items[row],
                  end_of(reading->pairs.items[row], column), packet_format.names[column], most);
}

static bool sort_by_source(struct traffic *traffic, takt_error *error) {
    uint64_t *pairs = traffic->pairs;
    size_t rising = 1;
    while (rising < traffic->packets && pairs[rising - 1] >> 32 <= pairs[rising] >> 32)
        rising++;
    if (rising == traffic->packets)
        return true;
    uint64_t *spare = allocate(traffic->packets, sizeof *spare, error);
    if (!spare)
        return false;
    traffic->pairs =
        sort_by_bits(pairs, spare, traffic->packets, 32, bits_for(traffic->network->nodes));
    free(traffic->pairs == pairs ? spare : pairs);
    return true;
}

static bool read_rows(struct reading *reading, takt_error *error) {
    struct file_summary summary;
    reading->format = packet_format;
    reading->format.rarely_given = reading->generator ? RATE - FLITS : 0;
    if (!reading->generator)
        memset(&reading->format.names[CYCLE], 0, (RATE + 1 - CYCLE) * sizeof(const char *));
    table_read(reading->path, &reading->format, take_row, reading, &summary, error);
    if (error_free(error) && reading->maybe_header)
        settle_start(reading, &summary, error);
    summary.flows = reading->flows.count;
    file_summary_report(&summary);
    return error_free(error) && check_row_count(reading, error) && check_nodes(reading, error);
}

static bool free_rows(struct reading *reading, const takt_error *error) {
    free(reading->pairs.items);
    free(reading->packets.items);
    free(reading->flows.items);
    free(reading->lines.items);
    return error_free(error);
}

static void make_permutation(struct reading *reading, struct traffic *traffic, takt_error *error) {
    reading->takes_groups &= traffic->takes_groups;
    if (!check_repeats(reading, &traffic->per_node, error))
        return;
    traffic->pairs = reading->pairs.items;
    reading->pairs.items = NULL;
    traffic->packets = (uint32_t)reading->pairs.count;
    if (sort_by_source(traffic, error))
        traffic_use_pairs(traffic);
}

bool traffic_read_file(struct traffic *traffic, const char *path, takt_error *error) {
    struct reading reading = {
        .network = traffic->network, .path = path, .takes_groups = traffic->takes_groups};
    if (read_rows(&reading, error))
        make_permutation(&reading, traffic, error);
    return free_rows(&reading, error);
}

static void list_matrix(struct reading *reading, struct traffic *traffic, takt_error *error) {
    const uint32_t most = traffic->takes_groups ? MAX_PER_NODE : 1;
    double(*totals)[2] = allocate(traffic->network->nodes, sizeof *totals, error);
    for (size_t i = 0; i < reading->flows.count && error_free(error); i++) {
        const struct flow flow = reading->flows.items[i];
        const uint64_t pair = (uint64_t)flow.source << 32 | flow.destination;
        for (unsigned end = SOURCE; end <= DESTINATION; end++)
            if ((totals[end_of(pair, end)][end] += flow.amount) > most)
                refuse(error,
                       "traffic matrix '%s': node %u is the %s of more packets than this "
                       "command's limit of %u; send fewer, or use route",
                       reading->path, end_of(pair, end), packet_format.names[end], most);
        for (uint32_t k = 0; k < flow.amount && error_free(error); k++)
            (void)list_push(&reading->pairs, pair, error);
    }
    free(totals);
}

bool traffic_read_matrix(struct traffic *traffic, const char *path, takt_error *error) {
    struct reading reading = {
        .network = traffic->network, .path = path, .takes_groups = traffic->takes_groups};
    if (matrix_read(path, traffic->network, true, 1, &reading.flows, error))
        list_matrix(&reading, traffic, error);
    if (error_free(error))
        make_permutation(&reading, traffic, error);
    return free_rows(&reading, error);
}

/* Rates make a run steady, also without a load. */
static void take_rates(const struct reading *reading) {
    takt_workload *workload = reading->generator->workload;
    double total = 0;
    for (size_t i = 0; i < reading->flows.count; i++)
        total += reading->flows.items[i].amount;
    workload->own_load = total / reading->network->nodes;
    workload->steady = true;
    generator_take_flows(reading->generator, &reading->flows);
}

bool traffic_read_for_routers(struct generator *generator, const char *path,
                              struct traffic **permutation, takt_error *error) {
    struct reading reading = {.network = &generator->terminals,
                              .path = path,
                              .generator = generator,
                              .takes_groups = true};
    if (!read_rows(&reading, error))
        return free_rows(&reading, error);
    const size_t rows = reading.pairs.count;
    const bool batch = !generator->workload->steady;
    const bool headed = reading.packets.count > rows;
    /* Checkpoints hash a list otherwise than a permutation, so this choice must stay. */
    const bool as_permutation =
        !reading.timed && (reading.numbered || (headed && rows == generator->terminals.nodes));
    if (reading.has_rates) {
        take_rates(&reading);
    } else if (batch && !as_permutation) {
        if (headed)
            memmove(reading.packets.items, reading.packets.items + 1,
                    --reading.packets.count * sizeof *reading.packets.items);
        generator_take_list(generator, &reading.packets, error);
    } else if (reading.timed) {
        refuse(error,
               "traffic file '%s' gives its packets' cycles or sizes, so it "
               "takes no load; leave out the load, or give steady flows a column 'rate'",
               path);
    } else if ((*permutation = allocate(1, sizeof **permutation, error))) {
        (*permutation)->network = &generator->terminals;
        make_permutation(&reading, *permutation, error);
    }
    return free_rows(&reading, error);
}
