/* The files that spell a user's graph, as lists of links. */
#ifndef TAKT_NETWORK_GRAPH_FILE_H
#define TAKT_NETWORK_GRAPH_FILE_H

#include "core/lines.h"
#include "core/table.h"
#include "network/network.h"

struct listed_link {
    takt_node from, to;
    takt_port port;     /* TAKT_NO_PORT unless the file gives all ports */
    uint8_t link_class; /* among the file's */
};

struct graph_file {
    const char *path;
    struct file_line line;
    struct file_summary summary;
    LIST(struct listed_link) links; /* as the file lists them, without loops */
    takt_node nodes;
    bool listed_at_both_ends; /* each cable must be */
    uint32_t *terminals;      /* how many each node has, and room for one more; NULL for one each */
    struct link_preset classes[TAKT_MAX_LINK_CLASSES];
    uint8_t class_count;
    /* Of an anynet file, else 0: the cycles of a way back that is not listed, and to a terminal. */
    uint32_t unlisted_delay, terminal_delay;
    /* Of an edge list without a header. */
    bool maybe_header;     /* the first link may be pandas' names for the columns */
    bool maybe_neighbours; /* it has the shape of an adjacency list */
};

struct graph {
    uint32_t *starts;      /* node x has the ports from starts[x] up to starts[x + 1] */
    takt_node *neighbours; /* TAKT_NO_NODE where a port is absent */
    uint8_t *classes;      /* NULL if the file tells nothing of its links */
};

extern const struct table_format edge_list_format;

/* Each fills in a file that has only its path and, for an edge list, `summary.directed`. */
bool graph_read_edges(struct graph_file *file, takt_error *error);
bool graph_read_adjacency(struct graph_file *file, takt_error *error);
bool graph_read_anynet(struct graph_file *file, takt_error *error);

/* graph_sharing.c. The family of a spec that names such a file, else NULL. */
const takt_family *graph_family_of(const char *spec);
/* Within core/sharing.h's begin and end. `built` is the builder's network, and NULL elsewhere. */
takt_network *graph_share(takt_network *built, const takt_family *family, takt_error *error);

/* For the readers. */
bool graph_read_lines(struct graph_file *file, const char *what, line_taker *take, void *context,
                      takt_error *error);
/* The next word of a line, which has no length at the end. */
struct cell graph_next_word(const char **text);
static inline bool graph_has_word(const char *text) {
    return graph_next_word(&text).length > 0;
}
bool graph_read_node(const struct file_line *line, struct cell word, takt_node *node,
                     takt_error *error);
bool graph_add_link(struct graph_file *file, struct listed_link link, takt_error *error);
/* Makes `terminals`, unless the links are too few to connect the nodes, which is refused later. */
bool graph_begin_terminals(struct graph_file *file, takt_error *error);

/* graph_classes.c. The file's class with these values, which may be a new one. */
uint8_t graph_class(struct graph_file *file, struct link_preset preset, takt_error *error);
/* Gives a wired graph its classes, by rising values, and the network their presets. */
bool graph_classify(struct graph_file *file, struct graph *graph, takt_network *network,
                    takt_error *error);

#endif
