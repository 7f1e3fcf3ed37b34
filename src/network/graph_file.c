#include "network/graph_file.h"

#include "core/sort.h"

#include <inttypes.h>

enum { SOURCE, DESTINATION, WEIGHT, PORT, FIRST_PRESET, TERMINALS = FIRST_PRESET + PRESETS };

const struct table_format edge_list_format = {
    .what = "edge list",
    .names = {"source", "destination", "weight", "port", "latency", "bandwidth", "link_delay",
              "source_terminals"},
    .required = 2,
    .aliases = {"src from u node node1 node_1 FromNodeId",
                "target dst dest to v neighbour node2 node_2 ToNodeId"},
    .most_unnamed = 3,
    .rarely_given = TABLE_MAX_COLUMNS - 2,
    .real = {[FIRST_PRESET + PRESET_LATENCY] = true, [FIRST_PRESET + PRESET_BANDWIDTH] = true},
    .unused = {[WEIGHT] = true},
    .judges_start = true,
    .mark = "directed",
};

bool graph_add_link(struct graph_file *file, struct listed_link link, takt_error *error) {
    file->nodes = MAX(file->nodes, MAX(link.from, link.to) + 1);
    file->summary.loops_ignored += link.from == link.to;
    if (file->links.count >= INT32_MAX)
        return refuse(error, "'%s' has more than the limit of 2^31 edges; use a family",
                      file->path);
    return link.from == link.to || list_push(&file->links, link, error);
}

bool graph_begin_terminals(struct graph_file *file, takt_error *error) {
    return file->nodes <= file->links.count + 1 &&
           (file->terminals = allocate(file->nodes + 1, sizeof *file->terminals, error));
}

struct edge_reading {
    struct graph_file *file;
    int64_t rows, first[2];
    int64_t highest; /* node, in the rows after the first */
    int64_t highest_weight;
    struct file_line first_line;
    bool named, has_ports, has_weights;
    bool counts_rows;         /* the first column does, and the third could hold nodes */
    LIST(uint64_t) terminals; /* source << 32 | how many it has */
};

static uint8_t take_class(struct graph_file *file, const struct table_row *row, takt_error *error) {
    static const double limits[PRESETS][2] = {{0, 1e12}, {1e-9, 1e6}, {1, MAX_PRESET_DELAY}};
    static const char *const units[PRESETS] = {"ns", "GB/s", "cycles"};
    struct link_preset preset = {{NO_PRESET, NO_PRESET, NO_PRESET}};
    for (unsigned i = 0; i < PRESETS; i++) {
        const int64_t whole = row->values[FIRST_PRESET + i];
        if (whole == TABLE_EMPTY)
            continue;
        preset.of[i] = i == PRESET_DELAY ? (double)whole : row->reals[FIRST_PRESET + i];
        if (preset.of[i] < limits[i][0] || preset.of[i] > limits[i][1])
            refuse_line(&row->line, error, "%s is %g; give it in %s, from %g to %g",
                        preset_names[i], preset.of[i], units[i], limits[i][0], limits[i][1]);
    }
    return graph_class(file, preset, error);
}

static bool take_terminals(struct edge_reading *reading, const struct table_row *row,
                           takt_error *error) {
    const uint64_t count = (uint64_t)row->values[TERMINALS];
    return count <= MAX_PORTS
               ? list_push(&reading->terminals, (uint64_t)row->values[SOURCE] << 32 | count, error)
               : refuse_line(&row->line, error, "give source_terminals from 0 to %u", MAX_PORTS);
}

static void count_terminals(struct edge_reading *reading, takt_error *error) {
    struct graph_file *file = reading->file;
    const uint64_t *given = reading->terminals.items;
    const size_t count = sort_distinct(reading->terminals.items, reading->terminals.count);
    if (!graph_begin_terminals(file, error))
        return;
    for (takt_node node = 0; node < file->nodes && error_free(error); node++)
        if (node < count && given[node] >> 32 == node &&
            (node + 1 == count || given[node + 1] >> 32 > node))
            file->terminals[node] = (uint32_t)given[node];
        else
            refuse(error,
                   "edge list '%s' does not give node %u one number of source_terminals; make "
                   "it the source of some row, and let its rows agree",
                   file->path, node);
}

static bool take_edge(void *context, const struct table_row *row, takt_error *error) {
    struct edge_reading *reading = context;
    const int64_t *values = row->values;
    if (UNLIKELY(reading->rows == 0)) {
        *reading = (struct edge_reading){reading->file,
                                         0,
                                         {values[SOURCE], values[DESTINATION]},
                                         .first_line = row->line,
                                         .named = row->named,
                                         .has_ports = values[PORT] != TABLE_EMPTY,
                                         .counts_rows = values[SOURCE] == 0 || values[SOURCE] == 1};
        reading->file->maybe_header = row->maybe_header;
        reading->file->summary.directed |= row->marked || reading->has_ports;
    } else {
        reading->highest = MAX(reading->highest, MAX(values[SOURCE], values[DESTINATION]));
    }
    reading->counts_rows = reading->counts_rows && values[WEIGHT] >= 0 &&
                           values[SOURCE] == reading->first[0] + reading->rows;
    reading->rows++;
    reading->has_weights |= values[WEIGHT] != TABLE_EMPTY;
    reading->highest_weight = MAX(reading->highest_weight, values[WEIGHT]);
    /* A trace's /network has -1 where a port is absent. */
    if (reading->has_ports && values[DESTINATION] == -1)
        return true;
    for (unsigned end = SOURCE; end <= DESTINATION; end++)
        if (UNLIKELY((uint64_t)values[end] >= MAX_NODES))
            return refuse_line(&row->line, error,
                               "%s %" PRId64 " is not from 0 to %u; "
                               "number the nodes 0, 1, 2, ...",
                               edge_list_format.names[end], values[end], MAX_NODES - 1);
    if (reading->has_ports ? (uint64_t)values[PORT] >= MAX_PORTS : values[PORT] != TABLE_EMPTY)
        return refuse_line(&row->line, error,
                           "give every row a port from 0 to %u, or "
                           "remove that column",
                           MAX_PORTS - 1);
    const struct listed_link link = {(takt_node)values[SOURCE], (takt_node)values[DESTINATION],
                                     reading->has_ports ? (takt_port)values[PORT] : TAKT_NO_PORT,
                                     row->named ? take_class(reading->file, row, error) : 0};
    return error_free(error) && graph_add_link(reading->file, link, error) &&
           (values[TERMINALS] == TABLE_EMPTY || take_terminals(reading, row, error));
}

/* Without a header, the rows may mean something else than edges with weights. */
static bool check_unnamed(const struct edge_reading *reading, takt_error *error) {
    const int64_t *first = reading->first;
    const int64_t rows = reading->rows;
    const int64_t highest = MAX(reading->file->nodes - 1, reading->highest_weight);
    reading->file->maybe_neighbours = highest == rows - 1;
    if (rows > 1 && first[0] == reading->highest + 1 && first[1] == rows - 1)
        return refuse_line(
            &reading->first_line, error,
            "'%" PRId64 " %" PRId64 "' may be an "
            "edge, or the counts of nodes and edges; put the header source,destination "
            "above it if it is an edge, or else in its place",
            first[0], first[1]);
    /* A connected graph has at most one node more than edges. */
    if (reading->counts_rows && rows > 1 && reading->highest_weight <= rows)
        return refuse(error,
                      "edge list '%s': the first column counts the rows, so it may be the source "
                      "or an index; add the header source,destination,weight or "
                      "index,source,destination",
                      reading->file->path);
    return true;
}

bool graph_read_edges(struct graph_file *file, takt_error *error) {
    struct edge_reading reading = {.file = file};
    struct file_summary read;
    if (table_read(file->path, &edge_list_format, take_edge, &reading, &read, error) &&
        reading.terminals.count > 0)
        count_terminals(&reading, error);
    free(reading.terminals.items);
    if (!error_free(error))
        return false;
    file->summary.what = read.what;
    file->summary.rows = read.rows;
    text_append(
        file->summary.columns_ignored.text, "%s%s%.240s", reading.has_weights ? "weight" : "",
        reading.has_weights && *read.columns_ignored.text ? "," : "", read.columns_ignored.text);
    return reading.named || check_unnamed(&reading, error);
}

struct cell graph_next_word(const char **text) {
    static const char between[] = " \t,;|\"[]\xC2\xA0";
    *text += strspn(*text, between);
    const struct cell word = {*text, comment_of(*text) ? 0 : strcspn(*text, between)};
    *text += word.length;
    return word;
}

bool graph_read_node(const struct file_line *line, struct cell word, takt_node *node,
                     takt_error *error) {
    const struct number number = cell_number(word);
    *node = (takt_node)number.whole;
    return (number.kind == NUMBER_WHOLE && !number.maybe_grouped &&
            (uint64_t)number.whole < MAX_NODES) ||
           refuse_line(line, error,
                       "'%s' is no number from 0 to %u; correct it, or put # before text",
                       cell_excerpt(word).text, MAX_NODES - 1);
}

bool graph_read_lines(struct graph_file *file, const char *what, line_taker *take, void *context,
                      takt_error *error) {
    file->summary.what = what;
    file->line = (struct file_line){what, .path = file->path};
    return lines_read(&file->line, take, context, error);
}

static bool read_neighbours(void *context, const char *text, takt_error *error) {
    struct graph_file *file = context;
    struct listed_link link = {(takt_node)MIN(file->summary.rows, MAX_NODES), .port = TAKT_NO_PORT};
    file->summary.rows += graph_has_word(text);
    for (struct cell word; (word = graph_next_word(&text)).length > 0;)
        if (!graph_read_node(&file->line, word, &link.to, error) ||
            !list_push(&file->links, link, error))
            return false;
    return true;
}

bool graph_read_adjacency(struct graph_file *file, takt_error *error) {
    if (!graph_read_lines(file, "adjacency list", read_neighbours, file, error))
        return false;
    struct listed_link *links = file->links.items;
    const size_t count = file->links.count;
    /* The first row may hold the counts of nodes, and of edges or links. */
    const bool counted = count > 4 && links[1].from == 0 && links[2].from == 1 &&
                         links[0].to == file->summary.rows - 1 &&
                         (links[1].to == count - 2 || 2 * (size_t)links[1].to == count - 2);
    const size_t skipped = counted ? 2 : 0;
    file->summary.rows -= counted;
    file->listed_at_both_ends = true;
    file->links.count = 0;
    for (size_t i = skipped; i < count && error_free(error); i++) {
        const struct listed_link link = {links[i].from - counted, links[i].to,
                                         .port = TAKT_NO_PORT};
        if (link.to >= file->summary.rows)
            return refuse(error,
                          "adjacency list '%s' has %" PRIu64 " rows, so there is no node %u%s; "
                          "give each node a row, and correct any line of counts",
                          file->path, file->summary.rows, link.to,
                          link.to == file->summary.rows ? TABLE_FROM_ONE : "");
        if (link.from == link.to)
            return refuse(error,
                          "adjacency list '%s': the row of node %u names that node itself; list "
                          "only its neighbours, with no label before them",
                          file->path, link.from);
        graph_add_link(file, link, error);
    }
    return error_free(error);
}
