#include "schedule/hypercycles/hypercycles.h"

#include "network/wreath.h"
#include "schedule/cayley/cayley.h"
#include "schedule/colouring.h"
#include "schedule/forest/forest_schedule.h"
#include "schedule/forest/import.h"

/* The nodes on each level, if the levels can be paired; otherwise 0. */
static takt_node level_size(const takt_network *network) {
    const struct wreath *wreath = wreath_of(network);
    return wreath && wreath->levels % 2 == 0 && wreath->levels > 2 ? network->nodes / wreath->levels
                                                                   : 0;
}

/* Fixed slots need no colouring, so they stay the default at the radices and levels at which they
 * match Podlazov's lengths. */
bool hypercycles_are_worth_trying(const takt_network *network) {
    enum { LOWEST_RADIX = 4, FEWEST_LEVELS = 6 };
    const struct wreath *wreath = wreath_of(network);
    return network->nodes <= MAX_HYPERCYCLE_NODES &&
           (network->swaps_axes || (level_size(network) && wreath->radix >= LOWEST_RADIX &&
                                    wreath->levels >= FEWEST_LEVELS));
}

static bool check_network(const takt_network *network, bool takes_otis, takt_error *error) {
    if (!level_size(network) && !(takes_otis && network->swaps_axes))
        return refuse(error,
                      "hypercycles need an OTIS torus, or a ccc or butterfly with 4, 6, ... "
                      "levels, and %s is none; leave out --method",
                      network->name);
    return network->nodes <= MAX_HYPERCYCLE_NODES ||
           refuse(error, "%s has %u nodes, and the limit for hypercycles is %u; leave out --method",
                  network->name, network->nodes, MAX_HYPERCYCLE_NODES);
}

static struct schedule *search_on_one_rank(const takt_network *network, takt_node size,
                                           takt_error *error) {
    struct schedule *trees =
        sharing_begin(error) ? cayley_striped_schedule(network, size, error) : NULL;
    trees = forest_schedule_share(trees, network, error);
    sharing_end(error);
    return trees;
}

struct schedule *hypercycles_build(const takt_network *network, takt_error *error) {
    if (!check_network(network, true, error))
        return NULL;
    const takt_node size = level_size(network);
    struct schedule *schedule =
        size ? paired_schedule(search_on_one_rank(network, size, error), size, error)
             : coloured_otis_schedule(network, error);
    if (schedule)
        schedule->method = HYPERCYCLES_METHOD;
    return schedule;
}

struct schedule *hypercycles_import(const takt_network *network, const column_list *columns,
                                    takt_error *error) {
    const takt_node size = level_size(network);
    return check_network(network, false, error)
               ? paired_schedule(forest_restore(network, columns, size, error), size, error)
               : NULL;
}

struct round_colours {
    const struct traffic *traffic;
    uint32_t round; /* that `by_packet` is for, or UINT32_MAX */
    uint8_t *by_packet;
    struct edge *edges; /* two for each node */
    struct colouring scratch;
};

const struct hypercycles *as_hypercycles(const struct schedule *schedule) {
    return schedule->ops->start == hypercycles_start ? (const struct hypercycles *)schedule : NULL;
}

void hypercycles_release(struct hypercycles *self) {
    if (self->current) {
        colouring_free(&self->current->scratch);
        free(self->current->by_packet);
        free(self->current->edges);
    }
    free(self->current);
    free(self->schedule.slots);
    free(self);
}

/* Replaces at most BATCH nodes by their banks, and gives their indices within them. */
VECTORISED static void find_banks(takt_node stride, uint32_t size, takt_node *restrict nodes,
                                  size_t count, uint32_t *restrict indices) {
    const takt_divider by_stride = divider_for(stride), by_size = divider_for(size);
    for (size_t i = 0; i < count; i++) {
        const uint32_t above = divide(nodes[i], by_stride);
        const uint32_t further = divide(above, by_size);
        indices[i] = above - further * size;
        nodes[i] += (further - above) * stride;
    }
}

static void colour_round(const struct hypercycles *self, struct round_colours *current) {
    const takt_node nodes = self->schedule.network->nodes;
    const uint32_t banks = nodes / self->colours;
    const uint32_t packets = traffic_packets(current->traffic);
    struct edge *edges = current->edges;
    if (packets < nodes)
        edges_clear(edges, nodes);
    for (uint32_t first = 0; first < packets; first += BATCH) {
        const size_t count = MIN(BATCH, packets - first);
        uint32_t ids[BATCH], lefts[BATCH], rights[BATCH], indices[BATCH];
        number_nodes(first, count, ids);
        traffic_sources(current->traffic, ids, count, lefts);
        traffic_destinations(current->traffic, ids, count, rights);
        find_banks(self->strides[1], self->colours, rights, count, indices);
        find_banks(self->strides[0], self->colours, lefts, count, indices);
        for (size_t i = 0; i < count; i++)
            edges[lefts[i] * self->colours + indices[i]] = (struct edge){rights[i], ids[i], 0};
    }
    if (packets < nodes)
        colouring_pad(&current->scratch, edges, banks, self->colours);
    const struct edge *matching = edges + nodes;
    colouring_split(&current->scratch, edges, edges + nodes, banks, self->colours);
    for (uint32_t colour = 0; colour < self->colours; colour++, matching += banks)
        for (uint32_t bank = 0; bank < banks; bank++)
            if (matching[bank].packet != NO_PACKET)
                current->by_packet[matching[bank].packet] = (uint8_t)colour;
}

/* A small network's ranks colour it sooner than they could agree on who does. */
static void enter_round(struct schedule *schedule, takt_error *error) {
    enum { FEWEST_SHARED_NODES = 1 << 14 };
    const struct hypercycles *self = (const struct hypercycles *)schedule;
    if (self->current->round == schedule->round)
        return;
    self->current->round = schedule->round;
    if (schedule->network->nodes < FEWEST_SHARED_NODES) {
        colour_round(self, self->current);
        return;
    }
    if (sharing_begin(error))
        colour_round(self, self->current);
    sharing_copy(self->current->by_packet, schedule->network->nodes, error);
    sharing_end(error);
}

bool hypercycles_serve(struct schedule *schedule, const struct traffic *traffic,
                       takt_error *error) {
    struct hypercycles *self = (struct hypercycles *)schedule;
    const takt_node nodes = schedule->network->nodes;
    if (!(self->current = allocate(1, sizeof *self->current, error)))
        return false;
    *self->current =
        (struct round_colours){.traffic = traffic,
                               .round = UINT32_MAX,
                               .by_packet = allocate(nodes, 1, error),
                               .edges = allocate(nodes, 2 * sizeof(struct edge), error)};
    schedule->enter_round = enter_round;
    return colouring_open(&self->current->scratch, nodes, nodes / self->colours, error);
}

void hypercycles_start(const struct schedule *schedule, const struct departures *departures,
                       schedule_cursor *cursors, slot_id *first_slots) {
    const struct hypercycles *self = (const struct hypercycles *)schedule;
    uint8_t colours[BATCH];
    for (size_t i = 0; i < departures->count; i++)
        colours[i] = self->current->by_packet[departures->ids[i]];
    self->start_coloured(schedule, departures, colours, cursors, first_slots);
    for (size_t i = 0; i < departures->count; i++)
        if (departures->sources[i] == departures->destinations[i])
            first_slots[i] = NO_SLOT;
}
