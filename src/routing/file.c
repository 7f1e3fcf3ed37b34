/* A user's routing table: the ports that a packet may take at each node, for each destination. */
#include "core/random.h"
#include "core/table.h"
#include "routing/components.h"

#include <inttypes.h>

enum { MOST_NODES = 1 << 14 };
enum { NODE, DESTINATION, PORT, VC_CLASS };

static const struct table_format format = {
    .what = "routing table",
    .names = {"node", "destination", "port", "vc_class"},
    .required = 3,
    .aliases = {"switch router", "dest dst", "output_port out_port", "vc"}};

/* Rows are named by their index plus one, and 0 is none. */
struct row {
    uint32_t line;
    uint32_t later; /* the pair's next row */
    takt_port port;
    uint16_t vc_class;
};

struct file_table {
    takt_routing *routing;
    struct components parts;
    uint32_t *first_rows; /* by destination, then node */
    LIST(struct row) rows;
    bool has_choices;
    uint64_t hash;
};

static uint32_t *first_row(const struct file_table *self, takt_node node, takt_node destination) {
    return &self->first_rows[(size_t)destination * self->parts.links.nodes + node];
}

static struct row *row_at(const struct file_table *self, uint32_t name) {
    return &self->rows.items[name - 1];
}

static size_t choices(const takt_routing *routing, takt_node node, takt_route_state packet,
                      takt_choice *out) {
    const struct file_table *self = routing->data;
    size_t count = 0;
    for (uint32_t i = *first_row(self, node, packet.destination); i; i = row_at(self, i)->later)
        out[count++] = (takt_choice){{1, row_at(self, i)->port, row_at(self, i)->vc_class},
                                     .route_state = packet};
    return count;
}

static takt_segment next(const takt_routing *routing, takt_node node, takt_route_state *packet) {
    takt_choice only = {0};
    choices(routing, node, *packet, &only);
    return only.segment;
}

static bool reaches(const takt_routing *routing, takt_node source, takt_node destination) {
    const struct file_table *self = routing->data;
    return source == destination || (*first_row(self, source, destination) &&
                                     components_lead(&self->parts, source, destination));
}

static void release(takt_routing *routing) {
    struct file_table *self = routing->data;
    components_free(&self->parts);
    sharing_free(self->first_rows);
    sharing_free(self->rows.items);
}

static bool check_range(const struct table_row *row, size_t column, int64_t count,
                        takt_error *error) {
    const int64_t value = row->values[column];
    return (value >= 0 && value < count) ||
           refuse_line(
               &row->line, error, "there is no %s %" PRId64 "; they run from 0 to %" PRId64 "%s",
               format.names[column], value, count - 1, value == count ? TABLE_FROM_ONE : "");
}

static bool take_row(void *context, const struct table_row *row, takt_error *error) {
    struct file_table *self = context;
    takt_routing *routing = self->routing;
    const takt_network *network = routing->network;
    const bool has_class = row->values[VC_CLASS] != TABLE_EMPTY;
    if (!check_range(row, NODE, network->nodes, error) ||
        !check_range(row, DESTINATION, network->nodes, error))
        return false;
    const takt_node node = (takt_node)row->values[NODE];
    const takt_node destination = (takt_node)row->values[DESTINATION];
    if (node == destination) /* forwarding tables name the local port here */
        return true;
    if (!check_range(row, PORT, network->ports, error) ||
        (has_class && !check_range(row, VC_CLASS, TAKT_MAX_VCS, error)) ||
        !list_reserve(&self->rows, 1, error))
        return false;
    const struct row kept = {row->line.number, 0, (takt_port)row->values[PORT],
                             has_class ? (uint16_t)row->values[VC_CLASS] : 0};
    if (takt_neighbour(network, node, kept.port) == TAKT_NO_NODE)
        return refuse_line(&row->line, error,
                           "port %u of node %u is absent in %s; name one that has a link",
                           kept.port, node, network->name);
    uint32_t *place = first_row(self, node, destination);
    size_t before = 0;
    for (; *place; place = &row_at(self, *place)->later, before++)
        if (row_at(self, *place)->port == kept.port &&
            row_at(self, *place)->vc_class == kept.vc_class)
            return true;
    if (before == TAKT_MAX_CHOICES)
        return refuse_line(&row->line, error,
                           "node %u has over %d choices for destination %u; give fewer", node,
                           TAKT_MAX_CHOICES, destination);
    self->rows.items[self->rows.count++] = kept;
    *place = (uint32_t)self->rows.count;
    self->has_choices |= before > 0;
    self->hash += hash_pair(before, (uint64_t)node << 32 | destination,
                            (uint64_t)kept.port << 16 | kept.vc_class);
    routing->vc_classes = MAX(routing->vc_classes, kept.vc_class + 1U);
    routing->avoids_faults &= !link_is_dead(routing->dead, node, kept.port);
    return true;
}

struct visit {
    takt_node node;
    uint32_t row; /* the next to follow */
};

/* A depth-first search along the rows for one destination. */
struct search {
    const char *path;
    takt_node destination;
    uint8_t *marks;
    struct visit *stack;
};

enum { NEW, OPEN, DONE };

static bool follow_rows(const struct file_table *self, struct search search, takt_node source,
                        takt_error *error) {
    search.stack[0] = (struct visit){source, *first_row(self, source, search.destination)};
    for (size_t depth = 1; depth > 0;) {
        struct visit *top = &search.stack[depth - 1];
        search.marks[top->node] = top->row ? OPEN : DONE;
        if (!top->row) {
            depth--;
            continue;
        }
        const struct row *row = row_at(self, top->row);
        const takt_node far = takt_neighbour(self->routing->network, top->node, row->port);
        const uint32_t onward = *first_row(self, far, search.destination);
        if (search.marks[far] == OPEN || (!onward && far != search.destination))
            return refuse(error, "%s, line %u: node %u sends packets for node %u to node %u, %s",
                          search.path, row->line, top->node, search.destination, far,
                          onward ? "where they have been before; break the loop"
                                 : "which has no row for them; add one, or change the port");
        top->row = row->later;
        if (search.marks[far] == NEW)
            search.stack[depth++] = (struct visit){far, onward};
    }
    return true;
}

static bool check_paths_to(const struct file_table *self, struct search search, takt_error *error) {
    const takt_network *network = self->routing->network;
    const takt_node destination = search.destination;
    memset(search.marks, NEW, network->nodes);
    for (takt_node node = 0; node < network->nodes; node++)
        if (search.marks[node] == NEW && !follow_rows(self, search, node, error))
            return false;
    for (takt_node node = 0; node < network->nodes; node++)
        if (node != destination && !*first_row(self, node, destination) &&
            terminals_on(network, node) && terminals_on(network, destination) &&
            components_lead(&self->parts, node, destination))
            return refuse(error,
                          "%s has no row for node %u and destination %u of %s; give one for each "
                          "pair that has a path",
                          search.path, node, destination, network->name);
    return true;
}

static void read_table(struct file_table *self, const char *path, takt_error *error) {
    const takt_node nodes = self->parts.links.nodes;
    self->first_rows = allocate((size_t)nodes * nodes, sizeof *self->first_rows, error);
    struct search search = {path, 0, allocate(nodes, 1, error),
                            allocate(nodes, sizeof *search.stack, error)};
    if (self->first_rows && search.marks && search.stack &&
        table_read(path, &format, take_row, self, NULL, error))
        while (search.destination < nodes && check_paths_to(self, search, error))
            search.destination++;
    free(search.marks);
    free(search.stack);
}

static bool open_file(takt_routing *routing, const char *path, takt_error *error) {
    static const takt_routing_ops oblivious = {"file", .next = next, .choices = choices,
                                               .reaches = reaches, .release = release};
    const takt_node nodes = routing->network->nodes;
    if (!*path)
        return refuse(error, "the routing table's file must be named, as in file:PATH");
    if (nodes > MOST_NODES)
        return refuse(error, "a routing table is limited to %d nodes, and %s has %u; %s",
                      MOST_NODES, routing->network->name, nodes, "choose another routing");
    struct file_table *self = routing->data = sharing_allocate(sizeof *self, error);
    if (!self)
        return false;
    self->routing = routing;
    routing->avoids_faults = true;
    if (sharing_begin(error) && components_find(&self->parts, routing, 0, error))
        read_table(self, path, error);
    components_share(&self->parts, routing, error);
    sharing_copy(&self->has_choices, sizeof self->has_choices, error);
    sharing_copy(&self->hash, sizeof self->hash, error);
    sharing_copy(&self->rows, sizeof self->rows, error);
    sharing_move_list(&self->rows, error);
    sharing_pass(&self->first_rows, (size_t)nodes * nodes, error);
    if (!self->has_choices)
        routing->ops = &oblivious;
    return sharing_end(error);
}

const takt_routing_ops file_routing = {"file",
                                       "file:PATH",
                                       .open = open_file,
                                       .choices = choices,
                                       .reaches = reaches,
                                       .release = release};

bool routing_is_from_file(const takt_routing *routing) {
    return routing->ops->choices == choices;
}

uint64_t routing_file_hash(const takt_routing *routing) {
    return ((const struct file_table *)routing->data)->hash;
}
