/* BookSim's anynet format: a line names a router or a terminal, and then what it is joined to. A
 * number after one of these is the cycles that the link to it takes. */
#include "core/sort.h"
#include "network/graph_file.h"

struct anynet {
    struct graph_file *file;
    LIST(uint64_t) attached; /* terminal << 32 | router */
    uint32_t terminal_delay;
};

struct anynet_end {
    takt_node number;
    bool is_router;
};

static bool read_end(const struct file_line *line, const char **text, struct anynet_end *end,
                     takt_error *error) {
    const struct cell word = graph_next_word(text);
    end->is_router = cell_is_among(word, "router");
    return end->is_router || cell_is_among(word, "node")
               ? graph_read_node(line, graph_next_word(text), &end->number, error)
               : refuse_line(line, error,
                             "'%s' is not understood; write lines like 'router 0 node 0 router 1'",
                             cell_excerpt(word).text);
}

static uint32_t read_delay(const struct file_line *line, const char **text, takt_error *error) {
    const char *rest = *text;
    const struct cell word = graph_next_word(&rest);
    const struct number delay = cell_number(word);
    if (delay.kind <= NUMBER_TEXT)
        return 1;
    *text = rest;
    if (delay.kind != NUMBER_WHOLE || delay.maybe_grouped || delay.whole < 1 ||
        delay.whole > MAX_PRESET_DELAY)
        refuse_line(line, error, "a link has the latency %s; give whole cycles from 1 to %d",
                    cell_excerpt(word).text, MAX_PRESET_DELAY);
    return (uint32_t)delay.whole;
}

static void attach(struct anynet *anynet, takt_terminal terminal, takt_node router, uint32_t delay,
                   takt_error *error) {
    struct graph_file *file = anynet->file;
    if (anynet->attached.count > 0 && delay != anynet->terminal_delay)
        refuse_line(&file->line, error,
                    "the link of node %u has the latency %u, and earlier nodes' have %u; give "
                    "all terminals' links the same",
                    terminal, delay, anynet->terminal_delay);
    anynet->terminal_delay = delay;
    file->nodes = MAX(file->nodes, router + 1);
    (void)list_push(&anynet->attached, (uint64_t)terminal << 32 | router, error);
}

static struct link_preset taking(uint32_t cycles) {
    return (struct link_preset){{NO_PRESET, NO_PRESET, cycles}};
}

static bool read_row(void *context, const char *text, takt_error *error) {
    struct anynet *anynet = context;
    struct graph_file *file = anynet->file;
    const struct file_line *line = &file->line;
    if (!graph_has_word(text))
        return true;
    file->summary.rows++;
    struct anynet_end head = {0};
    struct anynet_end end = {0};
    if (read_end(line, &text, &head, error) && head.is_router)
        file->nodes = MAX(file->nodes, head.number + 1);
    while (error_free(error) && graph_has_word(text) && read_end(line, &text, &end, error)) {
        const uint32_t delay = read_delay(line, &text, error);
        if (head.is_router && end.is_router)
            graph_add_link(file,
                           (struct listed_link){head.number, end.number, TAKT_NO_PORT,
                                                graph_class(file, taking(delay), error)},
                           error);
        else if (head.is_router || end.is_router)
            attach(anynet, (head.is_router ? end : head).number,
                   (head.is_router ? head : end).number, delay, error);
        else
            refuse_line(line, error, "nodes %u and %u are joined; attach each to a router",
                        head.number, end.number);
    }
    return true;
}

static void count_terminals(struct graph_file *file, struct anynet *anynet, takt_error *error) {
    const uint64_t *attached = anynet->attached.items;
    const size_t count = sort_distinct(anynet->attached.items, anynet->attached.count);
    if (!graph_begin_terminals(file, error))
        return;
    for (size_t i = 0; i < count && error_free(error); i++) {
        const takt_terminal terminal = (takt_terminal)(attached[i] >> 32);
        if (terminal != i)
            refuse(error,
                   "anynet file '%s': node %zu is on %s; number the nodes from 0 without gaps, "
                   "and attach each once",
                   file->path, MIN(i, (size_t)terminal),
                   terminal < i ? "two routers" : "no router");
        file->terminals[(takt_node)attached[i]]++;
        file->summary.terminals_renumbered |=
            i > 0 && (takt_node)attached[i] < (takt_node)attached[i - 1];
    }
}

bool graph_read_anynet(struct graph_file *file, takt_error *error) {
    struct anynet anynet = {file, .terminal_delay = 1};
    if (graph_read_lines(file, "anynet file", read_row, &anynet, error))
        count_terminals(file, &anynet, error);
    free(anynet.attached.items);
    file->unlisted_delay = 1;
    file->terminal_delay = anynet.terminal_delay;
    return error_free(error);
}
