/* Networks. A network is a graph of switches, its *nodes*, which all have the same numbered output
 * *ports*. A *link* is one port of one node, and goes one way. *Terminals* hang on the nodes, and
 * they alone send and receive. All three count from 0. A job's results give the number of
 * terminals as "nodes", and that of the switches as "switches".
 *
 * A family of your own is two functions. This one is a ring, and once it is registered every job
 * takes "ring:100":
 *
 *     static bool build(takt_network *network, const char *size, takt_error *error) {
 *         return takt_network_set_size(network, strtoull(size, NULL, 10), 2, error);
 *     }
 *     static void step(const takt_network *network, takt_port port, const takt_node *nodes,
 *                      size_t count, takt_node *out) {
 *         for (size_t i = 0; i < count; i++)
 *             out[i] = (nodes[i] + (port == 0 ? 1 : network->nodes - 1)) % network->nodes;
 *     }
 *     static const takt_family ring = {
 *         .name = "ring", .example = "ring:100", .build = build, .step = step};
 *     ...
 *     takt_register_family(&ring, &error);
 *
 * Nothing here is collective. Every rank must register the same families and open the same
 * networks, and the callbacks must answer alike on all of them. */
#ifndef TAKT_NETWORK_H
#define TAKT_NETWORK_H

#include <stddef.h>
#include <stdint.h>
#include <takt/status.h>

TAKT_BEGIN_API

typedef uint32_t takt_node;
typedef uint32_t takt_terminal;
typedef uint16_t takt_port;

#define TAKT_NO_NODE UINT32_MAX
#define TAKT_NO_PORT UINT16_MAX

enum { TAKT_MAX_AXES = 30, TAKT_MAX_LINK_CLASSES = 64 };

typedef struct takt_network takt_network;

/* A set of links that do not work. NULL is the empty set. */
typedef struct takt_dead_links takt_dead_links;

/* Node x goes to x + shift, wrapping inside its aligned range of `period` nodes. */
typedef struct takt_rotation {
    uint32_t period, shift;
} takt_rotation;

/* Only `name`, `build` and `step` are needed. Calls take arrays, so that no hot loop makes an
 * indirect call for each hop. `out` may be the same array as an input, so read an element's inputs
 * before you write its result. */
typedef struct takt_family {
    const char *name;    /* what a spec starts with */
    const char *example; /* a whole spec, for help and messages */
    /* Reads what follows "name:", and sets the fields of takt_network that are marked for it. The
     * library has taken out ":terminals=T", ":doubled" and ":opposite", which it applies itself. */
    bool (*build)(takt_network *network, const char *argument, takt_error *error);
    /* Where `port` leads from each node; TAKT_NO_NODE where the port is absent. */
    void (*step)(const takt_network *network, takt_port port, const takt_node *nodes, size_t count,
                 takt_node *out);

    /* A link's class, below the `link_classes` that `build` has set, and a name for each class.
     * Without names the classes go by their numbers. Without both, all links between nodes are of
     * the class "link". */
    unsigned (*link_class)(const takt_network *network, takt_node node, takt_port port);
    const char *const *class_names;

    /* A Cayley graph offers its group, and so gets static schedules and all-to-alls, if it has
     * one terminal on each node. Node 0 is the identity, and port p leads from x to x * g[p].
     * `offset` gives source^-1 * destination, and `translate` gives node * offset. */
    void (*offset)(const takt_network *network, const takt_node *sources,
                   const takt_node *destinations, size_t count, takt_node *out);
    void (*translate)(const takt_network *network, const takt_node *nodes, takt_node offset,
                      size_t count, takt_node *out);
    /* True if the port is a rotation, along which all-to-alls run at memory speed. */
    bool (*rotation)(const takt_network *network, takt_port port, takt_rotation *rotation);

    /* Three ways for other networks to spare a search from every node. The hops between pairs of
     * nodes, by a formula; then `shortest` needs no table either. */
    void (*distance)(const takt_network *network, const takt_node *sources,
                     const takt_node *destinations, size_t count, uint32_t *out);
    /* A few nodes that stand for all: stores the one at `index`, of which the first is node 0, and
     * returns how many nodes see the same distances as it does; 0 past the last. */
    uint64_t (*viewpoint)(const takt_network *network, unsigned index, takt_node *node);
    /* The diameter, and the sum of the distances over all ordered pairs. */
    void (*measure)(const takt_network *network, uint32_t *diameter, double *distance_sum);

    /* Frees what `data` owns, but not `data` itself, which the library frees next. Called if there
     * is `data`, also after a `build` that failed. */
    void (*release)(takt_network *network);
} takt_family;

/* Division by a fixed number, as a multiplication. */
typedef struct takt_divider {
    uint32_t factor, shift;
} takt_divider;

/* A coordinate in a node's number: node / stride % side. */
typedef struct takt_axis {
    uint32_t side, stride;
    takt_divider by_side;
    /* In a mesh or torus, else zero: the ports that lead up and then down the axis, if it has two;
     * whether it lacks the links that wrap around; and its links' class. */
    takt_port first_port, ports;
    bool open;
    uint8_t link_class;
    /* Set by the library's families, else zero: the offset that wrapping round this axis adds to
     * the other axes. All axes that have one have the same, and adding it twice changes nothing. */
    takt_node carry;
} takt_axis;

enum takt_digit_wiring {
    TAKT_DIGIT_COMPLETE, /* port first_port + c - 1 adds c */
    TAKT_DIGIT_TWO_WAY,  /* first_port adds 1, the next port subtracts 1 */
    TAKT_DIGIT_ONE_WAY   /* first_port adds 1 */
};

/* One position of a mixed-radix number, with the ports that change it. */
typedef struct takt_digit {
    uint32_t side, stride;
    takt_port first_port, ports;
    enum takt_digit_wiring wiring;
} takt_digit;

/* A second set of ports, after all the originals: the same again, or each one's reverse. */
enum takt_spares { TAKT_SPARES_NONE, TAKT_SPARES_DOUBLED, TAKT_SPARES_OPPOSITE };

/* How a network is built from smaller copies of itself, a digit at a time. Circuits need that. */
enum takt_recursion {
    TAKT_RECURSION_NONE,
    TAKT_RECURSION_CUBE,
    TAKT_RECURSION_RING,
    TAKT_RECURSION_CROSSRING,
    TAKT_RECURSION_CROSSED
};

struct takt_network {
    /* Set by `build`, through takt_network_set_size() and takt_network_add_axis(). Give a Cayley
     * graph axes only if its group is the product of cyclic groups of those sides. */
    takt_node nodes;
    takt_port ports;
    unsigned axis_count;
    takt_axis axes[TAKT_MAX_AXES];

    /* `build` may set these too. */
    void *data;          /* the family's own, from malloc(); freed with the network */
    const char *routing; /* the default; else `dimension` with digits, and `shortest` without */
    bool grid;           /* ports 2i and 2i + 1 lead up and down axis i, as in a mesh */
    /* Links of one class share a latency and a bandwidth. This counts the classes between nodes,
     * 1 unless it is changed, and is also the number of one more: that of the terminals' links. */
    unsigned link_classes;
    /* Terminals are numbered in the order of their nodes. Each node has `terminals_per_node`, which
     * is 1 unless it is changed. Or else `first_terminals`, from malloc(), has the first terminal
     * of each node and then their total; `terminals_per_node` becomes the most on one node. */
    uint32_t terminals_per_node;
    takt_terminal *first_terminals;

    /* Set by the library. */
    const takt_family *family;
    char *name; /* the spec, with sizes written out */
    takt_terminal terminals;
    bool one_way; /* no Cayley graph, and some link has none back: it cannot be simulated */
    enum takt_spares spares;
    takt_port original_ports; /* without the spares, which a family's calls never see */
    takt_dead_links *dead;    /* the known faults that distances and schedules go round */

    /* Capabilities of the library's families, for the methods that need them. They may change from
     * one release to the next. */
    uint32_t top_bits; /* the highest bit of each axis if all sides are powers of two, else 0 */
    /* An offset is a mixed-radix number, and is reached by fixing each digit with that digit's
     * ports. In a multiring digits carry, so a path must never wrap a digit around, and numbers
     * from `nodes` up are not offsets. There may be further ports, which belong to no digit. */
    unsigned digit_count;
    takt_digit digits[TAKT_MAX_AXES];
    struct link_preset *presets; /* by class, the terminals' too: what its file says of the links */
    enum takt_recursion recursion;
    uint32_t group_size;        /* it has a dragonfly's groups, of this many nodes */
    uint32_t levels;            /* it has a fat tree's levels, this many */
    uint32_t brick_size;        /* it has a honeycomb's brick drawing, of this size */
    bool swaps_axes;            /* it has the axes and ports of an OTIS torus */
    uint32_t modules_on_a_path; /* it is made of cubes, and no shortest path visits more */
};

/* Makes a family known by its name, to takt_network_open() and to every job. `family` must stay
 * valid. A name that is taken is refused. */
bool takt_register_family(const takt_family *family, takt_error *error);

/* From a spec as `--network` takes it, such as "torus:16x16". The library's own families take
 * constant time, apart from reading a file. For yours, every link is looked at once, and a sample
 * of pairs. A network is refused if its links lead out of it, or disagree with its group, `grid`,
 * `rotation` or `distance`. */
takt_network *takt_network_open(const char *spec, takt_error *error);
void takt_network_free(takt_network *network);

/* For `build`. Both refuse more than 2^30 nodes or 16,384 ports. Axes are optional, and give
 * nodes coordinates. Each is more significant than those before it, and sets `nodes` to the product
 * of the sides so far. They add no ports, so end with
 * takt_network_set_size(network, network->nodes, ports, error). */
bool takt_network_set_size(takt_network *network, uint64_t nodes, uint64_t ports,
                           takt_error *error);
bool takt_network_add_axis(takt_network *network, uint64_t side, takt_error *error);

static inline uint32_t takt_coordinate(const takt_network *network, takt_node node, unsigned axis) {
    return node / network->axes[axis].stride % network->axes[axis].side;
}

/* The family's `step`, for spare ports too. */
void takt_step(const takt_network *network, takt_port port, const takt_node *nodes, size_t count,
               takt_node *out);

static inline takt_node takt_neighbour(const takt_network *network, takt_node node,
                                       takt_port port) {
    takt_step(network, port, &node, 1, &node);
    return node;
}

/* The far end of a link. */
typedef struct takt_peer {
    takt_node node; /* TAKT_NO_NODE if the port is absent */
    takt_port port; /* that leads back, so that the two are one cable; else TAKT_NO_PORT */
    unsigned link_class;
} takt_peer;

/* Takes time in proportion to the ports. */
takt_peer takt_network_peer(const takt_network *network, takt_node node, takt_port port);

/* In a Cayley graph, a port must have the same class at every node. */
unsigned takt_link_class(const takt_network *network, takt_node node, takt_port port);

/* A node's terminals run from its first to the next node's; `node` may be the number of nodes. */
static inline takt_terminal takt_first_terminal(const takt_network *network, takt_node node) {
    return network->first_terminals ? network->first_terminals[node]
                                    : node * network->terminals_per_node;
}

/* Takes constant time, or with `first_terminals` the logarithm of the nodes. */
takt_node takt_terminal_node(const takt_network *network, takt_terminal terminal);

bool takt_link_is_dead(const takt_dead_links *dead, takt_node node, takt_port port);

TAKT_END_API

#endif
