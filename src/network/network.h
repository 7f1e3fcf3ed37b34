/* What the library adds to <takt/network.h>. Nothing here is collective. In every call on arrays,
 * `out` may be one of the inputs. */
#ifndef TAKT_NETWORK_NETWORK_H
#define TAKT_NETWORK_NETWORK_H

#include "core/basics.h"
#include "core/error.h"
#include "core/registry.h"
#include "core/text.h"

extern struct registry families;

/* In cycles: the longest link that routers take. */
enum { MAX_PRESET_DELAY = 32000 };

/* What a file may say of a link: ns, GB/s, and cycles in routers. */
enum preset { PRESET_LATENCY, PRESET_BANDWIDTH, PRESET_DELAY, PRESETS };

#define NO_PRESET (-1.0)

struct link_preset {
    double of[PRESETS];
};

/* The columns of an edge list that hold them. */
extern const char *const preset_names[PRESETS];

/* Whether some class of links has this preset. */
bool network_has_preset(const takt_network *network, enum preset preset);

/* For a family that is not in the table; `spec` is what follows "name:". */
takt_network *network_open_family(const takt_family *family, const char *spec, takt_error *error);

static inline bool network_is_cayley(const takt_network *network) {
    return network->family->offset != NULL;
}

/* Static schedules move one packet for each node, so they need this. */
static inline bool network_has_a_terminal_per_node(const takt_network *network) {
    return network->terminals_per_node == 1 && network->terminals == network->nodes;
}

static inline uint32_t terminals_on(const takt_network *network, takt_node node) {
    return takt_first_terminal(network, node + 1) - takt_first_terminal(network, node);
}

/* The `carry` of those axes that have one, or 0. */
takt_node network_carry(const takt_network *network);

/* Whether a step along an axis leaves the other coordinates alone. */
static inline bool network_axes_are_independent(const takt_network *network) {
    return network_carry(network) == 0;
}

/* Whether the spec names a file, whose content may change under it. */
bool network_is_from_file(const takt_network *network);

/* Where the path starts, in the spec of a built-in family whose example has ":FILE"; else NULL. */
const char *network_file_in(const char *spec);

/* Whether there are digits, and every port works and belongs to one. */
bool network_is_all_digits(const takt_network *network);

/* The node whose `port` leads to each node, or TAKT_NO_NODE. Slow, unless it is a Cayley graph. */
void network_step_back(const takt_network *network, takt_port port, const takt_node *nodes,
                       size_t count, takt_node *out);

static inline void network_offset(const takt_network *network, const takt_node *sources,
                                  const takt_node *destinations, size_t count, takt_node *out) {
    network->family->offset(network, sources, destinations, count, out);
}

static inline void network_translate(const takt_network *network, const takt_node *nodes,
                                     takt_node offset, size_t count, takt_node *out) {
    network->family->translate(network, nodes, offset, count, out);
}

struct phrase network_class_name(const takt_network *network, unsigned link_class);

bool network_rotation(const takt_network *network, takt_port port, takt_rotation *rotation);

/* Whether the port is that rotation at all nodes but those where its axis wraps, and carries. */
bool network_nearly_rotation(const takt_network *network, takt_port port, takt_rotation *rotation);

/* For set-up code that handles one node at a time. */
static inline takt_node network_offset_between(const takt_network *network, takt_node source,
                                               takt_node destination) {
    network_offset(network, &source, &destination, 1, &source);
    return source;
}

static inline takt_node network_product(const takt_network *network, takt_node node,
                                        takt_node offset) {
    network_translate(network, &node, offset, 1, &node);
    return node;
}

static inline takt_node network_inverse(const takt_network *network, takt_node offset) {
    return network_offset_between(network, offset, 0);
}

/* Fills `nodes` with first, first + 1, ...: the input of a batch call on a range. */
static inline void number_nodes(takt_node first, size_t count, takt_node *nodes) {
    for (size_t i = 0; i < count; i++)
        nodes[i] = first + (takt_node)i;
}

/* Where `port` leads from `count` nodes, from `first` on. */
static inline void network_step_range(const takt_network *network, takt_port port, takt_node first,
                                      size_t count, takt_node *out) {
    number_nodes(first, count, out);
    takt_step(network, port, out, count, out);
}

/* The same for all ports, by node and then port. Dead links give TAKT_NO_NODE, as absent ones do.
 */
void network_list_neighbours(const takt_network *network, const takt_dead_links *dead,
                             takt_node first, size_t count, takt_node *out);

#endif
