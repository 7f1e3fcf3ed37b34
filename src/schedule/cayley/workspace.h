/* Scratch tables, with a row per node, for the schedule search on a Cayley graph. */
#ifndef TAKT_SCHEDULE_CAYLEY_WORKSPACE_H
#define TAKT_SCHEDULE_CAYLEY_WORKSPACE_H

#include "schedule/forest/forest.h"

typedef LIST(takt_node) node_list;

/* A prefix tree appends a hop to its parent's path; a suffix tree puts one in front. */
enum side { PREFIX, SUFFIX };

struct workspace {
    const takt_network *network;
    takt_node stripe;    /* as in struct forest */
    takt_port ports;     /* those that work; the search numbers them without gaps */
    takt_port *port_ids; /* their numbers in the network */
    takt_node *generators, *inverse_generators;
    takt_node *products;  /* the result of workspace_children() */
    uint32_t *marks;      /* by node; all zero between uses */
    uint32_t *cosets;     /* by node: its right coset of the subgroup at hand */
    uint32_t idle_cosets; /* the first so many hold no offset that needs a path */
    struct candidate *candidates;
    uint64_t work; /* done so far, in products of two elements; it limits the search */
    takt_error *error;
};

/* How a growing tree could reach a node. All zero if it has not been seen. */
struct candidate {
    takt_node parent;
    uint32_t gap;   /* hops from the tree, plus one */
    uint32_t depth; /* hops from the root */
    uint32_t gain;  /* at most this many labels would be new */
    takt_port port;
};

/* Needs workspace_close() even if it fails. */
bool workspace_open(struct workspace *workspace, const takt_network *network, takt_error *error);
void workspace_close(struct workspace *workspace);

/* out[i] = inverses[i]^-1 * node. */
void workspace_multiply(struct workspace *workspace, const takt_node *inverses, size_t count,
                        takt_node node, takt_node *out);

/* One hop on from `node` by each port, valid until the next call. */
const takt_node *workspace_children(struct workspace *workspace, enum side side, takt_node node);

/* Marks each node with its index plus one, or clears those marks. */
void workspace_mark(struct workspace *workspace, const node_list *nodes, bool marked);

#endif
