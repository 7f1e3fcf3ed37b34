/* Chooses how ranks share a run. It goes by sizes alone, so that a dry run can do the same. */
#include "engine/waves/state.h"

#include <math.h>

enum {
    CACHED_TAGS = 1 << 18,         /* what a core's own cache holds, roughly */
    CYCLES_PER_MESSAGE = 48,       /* where messages may cross between hosts */
    CONVOY_TAGS = 1 << 24,         /* the most that a rank holds for that purpose */
    ITINERARY_STEPS = 1 << 16,     /* enough for the slices of a few ranks */
    MOST_ITINERARY_STEPS = 1 << 19 /* unless catching up would then dominate */
};

/* Where a host has that many ranks. The largest has nearly twice as many. */
enum { SMALLEST_POOL = MOST_BITMAP_SHARERS / 2 };

/* A rank's hops in one slice: about a tenth of a second, and at most some seconds. */
#define SLICE_HOPS 2e9
#define MOST_SLICE_HOPS 3e10

uint32_t waves_local_nodes(const struct wave_model *self) {
    return (uint32_t)ceil_div(self->model.simulation->network->nodes,
                              (uint64_t)self->layout.group.size);
}

static uint32_t crossing_ports(const takt_network *network, uint32_t local_nodes) {
    uint32_t count = 0;
    for (takt_port port = 0; port < network->ports; port++)
        count += mover_leaving(network, port, local_nodes) > 0;
    return count;
}

/* Within a host an exchange is quick, and it pays to keep a convoy in the cache. */
static uint32_t convoy_on_host(uint32_t local_nodes) {
    return MIN(MAX(CACHED_TAGS / 2 / local_nodes, 1), 2 * CYCLES_PER_MESSAGE);
}

/* Parts suffer less, since they leave the first cache only before and after all their hops. In rows
 * and on one ring, that is only for the tables, which no group makes smaller. */
double waves_cache_cost(const struct wave_model *self) {
    const bool holds_waves =
        !self->layout.in_parts || (!self->layout.rows.plane && self->parts.shape.plane > 1);
    const double tags = holds_waves ? (double)waves_local_nodes(self) * self->layout.convoy
                                    : self->model.simulation->network->nodes / 2.0;
    return 1 + (self->layout.in_parts ? 0.05 : 0.3) *
                   MIN(bits_for((uint64_t)(2 * tags / CACHED_TAGS + 0.5)), 6);
}

/* Whatever a rank keeps by node ties it to one block of them. */
static bool may_move_in_parts(const struct wave_model *self, int group_size) {
    const struct simulation *simulation = self->model.simulation;
    return !simulation->recorder && !self->repair &&
           (group_size == 1 || (!simulation->one_group && simulation->faults.links == 0));
}

static uint32_t choose_convoy(const struct wave_model *self) {
    const takt_network *network = self->model.simulation->network;
    const uint32_t local_nodes = waves_local_nodes(self);
    if (self->layout.by_cycle)
        return self->size->waves;
    if (self->layout.group.size == 1 || self->layout.in_parts)
        return 1;
    const uint32_t ports = self->single_port ? 1 : crossing_ports(network, local_nodes);
    const uint32_t convoy = self->model.simulation->one_group
                                ? MIN(CYCLES_PER_MESSAGE * MAX(ports, 1),
                                      MAX(CONVOY_TAGS / local_nodes, 2 * CYCLES_PER_MESSAGE))
                                : convoy_on_host(local_nodes);
    return MIN(convoy, network->nodes);
}

void waves_fit_to_group(struct wave_model *self, struct rank_group group) {
    self->layout.pool = self->layout.group = group;
    self->layout.in_parts = may_move_in_parts(self, group.size) &&
                            part_shape_find(&self->parts.shape, self->model.simulation->network,
                                            self->size, &self->layout.rows, group.size);
    self->layout.convoy = choose_convoy(self);
}

/* A hop's time in a group of `size`, against that of a tag in a core's cache. */
static double cost_of_group(const struct wave_model *self, int size) {
    const takt_network *network = self->model.simulation->network;
    struct wave_model other = *self;
    other.layout.by_cycle = false;
    waves_fit_to_group(&other, (struct rank_group){0, size});
    const uint32_t local_nodes = waves_local_nodes(&other);
    double crossing =
        other.layout.in_parts
            ? network->nodes * part_shape_crossings(&other.parts.shape, network, self->size)
            : 0;
    for (takt_port port = 0; !other.layout.in_parts && port < network->ports; port++)
        crossing += (double)self->size->port_loads[port] *
                    mover_leaving(network, port, local_nodes) / local_nodes;
    return waves_cache_cost(&other) + TAG_COST_OF_CROSSING * crossing / (double)self->size->hops;
}

/* The rows of a cycle are sorted by the ranks of their nodes, which a detour may leave. */
static bool needs_whole_waves(const struct wave_model *self) {
    const struct recorder *recorder = self->model.simulation->recorder;
    return self->repair && recorder && recorder->detail == DETAIL_HOPS;
}

int waves_group_size(const struct wave_model *self, int ranks_on_host) {
    if (needs_whole_waves(self))
        return 1;
    int best = 2;
    for (int size = 4; size <= ranks_on_host; size *= 2)
        best = cost_of_group(self, size) < cost_of_group(self, best) ? size : best;
    return best;
}

/* Hop rows leave every few cycles. Where a single cycle fills the buffers, only a partition of the
 * nodes can share the work. */
static bool needs_one_group(const struct wave_model *self) {
    const struct simulation *simulation = self->model.simulation;
    return simulation->one_group ||
           (simulation->recorder && !recorder_buffers_a_cycle(simulation->recorder, &self->model,
                                                              simulation->network->nodes));
}

/* A node's peak depends on the order of cycles wherever the first all-to-all can have holes. */
static bool needs_cycle_order(const struct wave_model *self) {
    const struct simulation *simulation = self->model.simulation;
    return simulation->recorder &&
           (simulation->recorder->detail == DETAIL_HOPS || simulation->faults.links > 0 ||
            self->model.packets < simulation->network->nodes);
}

static struct rank_group form_group(struct wave_model *self, const struct communicator *host,
                                    int on_host) {
    const struct machine *planned = &self->model.simulation->planned;
    if (needs_one_group(self) && !needs_whole_waves(self))
        return (struct rank_group){0, self->layout.ranks};
    const int size = waves_group_size(self, on_host);
    return planned->ranks ? group_among(on_host, 0, size)
                          : groups_form(self->model.simulation->comm, host, size, &self->members);
}

/* In steps. A slice first catches up with the waves that are under way, and ends with a convoy that
 * is not full, so it should hold many times as many waves as those. */
static double choose_slice(const struct wave_model *self, int on_host) {
    const struct simulation *simulation = self->model.simulation;
    const double local_nodes = waves_local_nodes(self);
    const double length = (double)self->size->hops / simulation->network->nodes;
    const double waves =
        MAX(32.0 * alltoall_usual_waves(self->alltoall), 16.0 * self->layout.convoy);
    const double steps =
        MAX(MIN(SLICE_HOPS / local_nodes,
                (double)ITINERARY_STEPS / MAX(self->layout.group.size, MIN(on_host, 4))),
            MIN(waves * length, MOST_SLICE_HOPS / local_nodes));
    /* The relays' losses are found for whole slices, and pools cannot use each other's. */
    return waves_lose_relays(self) && self->layout.pool.size < self->layout.ranks
               ? MAX(steps, MOST_ITINERARY_STEPS)
               : steps * waves_pooled_ranks(self);
}

/* The steps of a slice whose losses fit into memory. */
static double longest_slice(const struct wave_model *self) {
    return waves_lose_relays(self)
               ? (double)waves_relay_plan(self).window * (double)self->size->hops /
                     self->model.simulation->network->nodes
               : INFINITY;
}

/* A host holds the tables for one layout, so all its groups take the same. */
static void choose_rows(struct wave_model *self, int on_host) {
    const struct simulation *simulation = self->model.simulation;
    const takt_network *network = simulation->network;
    const int ranks = simulation->one_group ? self->layout.ranks : on_host;
    if (!may_move_in_parts(self, ranks) || (ranks > 1 && network->ports > MOST_SHARED_PORTS))
        return;
    const struct row_layout rows = row_layout_for(network, self->size, kernels_best(), ranks == 1);
    /* Padding takes room from the relays' losses, which must then be found more often. Long rows
     * gain too little to make up for that. */
    if (waves_lose_relays(self) &&
        (rows.turns || rows.cost * (rows.pitch + rows.row) > 2 * rows.row * rows.cost_without))
        return;
    /* Ranks own whole planes, and should have about as many. */
    if (ranks == 1 || rows.lattice.nodes >= 4 * rows.plane)
        self->layout.rows = rows;
    if (ranks > 1 && network->axis_count == 1)
        self->layout.rows = row_layout_of_ring(network);
}

/* Collective. With dying links, only a rank that has all nodes can move waves in parts. Where it
 * does, ranks work alone and share the relays' losses. Returns whether they do. */
static bool form_pool(struct wave_model *self, const struct communicator *host, int on_host) {
    const struct simulation *simulation = self->model.simulation;
    struct wave_layout *layout = &self->layout;
    if (!waves_lose_relays(self) || simulation->one_group)
        return false;
    choose_rows(self, 1);
    waves_fit_to_group(self, (struct rank_group){0, 1});
    uint64_t whole = !layout->in_parts; /* processors may differ */
    comm_sum(simulation->comm, &whole, 1);
    if (whole > 0) {
        layout->rows = (struct row_layout){0};
        return false;
    }
    layout->pool = simulation->planned.ranks
                       ? group_among(on_host, 0, SMALLEST_POOL)
                       : groups_form(simulation->comm, host, SMALLEST_POOL, &self->pool);
    layout->group.first = layout->pool.first + self->pool.rank;
    return true;
}

static bool may_go_in_stages(const struct wave_model *self, double groups) {
    const double steps = (double)self->size->hops / groups;
    return groups >= 4 && !self->model.simulation->recorder && !self->repair &&
           !waves_lose_relays(self) && steps <= MOST_ITINERARY_STEPS &&
           steps * waves_local_nodes(self) <= MOST_SLICE_HOPS / 2;
}

/* Collective. Groups may differ, but must agree on the slices. */
static void choose_windows(struct wave_model *self, int on_host) {
    struct wave_layout *layout = &self->layout;
    const double groups = (double)layout->ranks / layout->pool.size;
    const struct stage_costs costs = waves_stage_costs(self);
    const bool scouts = layout->group.first == 0 && alltoall_bookmarks(self->alltoall);
    enum { STEPS, LESS_STEPS, NEEDS_WINDOWS, MOVING, STARTING, SCOUTS };
    double most[] = {choose_slice(self, on_host) * groups,
                     -longest_slice(self) * groups,
                     !may_go_in_stages(self, groups),
                     costs.moving,
                     costs.starting,
                     scouts ? layout->group.size : 0};
    comm_max(self->model.simulation->comm, most, COUNT_OF(most));
    if (most[NEEDS_WINDOWS] == 0)
        layout->stages =
            stages_for((struct stage_costs){most[MOVING], costs.finding, most[STARTING]},
                       layout->ranks, (int)most[SCOUTS]);
    const uint64_t windows =
        layout->stages.count
            ? 1
            : ceil_div(self->size->hops, (uint64_t)MIN(most[STEPS], -most[LESS_STEPS]) + 1);
    layout->window = (uint32_t)ceil_div(self->size->cycles, windows);
    self->model.window =
        layout->window * self->stretch * (layout->stages.count ? waves_phases(self) : 1);
    layout->keeps_itineraries =
        groups >= 4 && (double)self->size->hops / groups <= MOST_ITINERARY_STEPS;
}

bool waves_lay_out(struct wave_model *self) {
    struct wave_layout *layout = &self->layout;
    const struct simulation *simulation = self->model.simulation;
    layout->by_cycle = needs_cycle_order(self);
    (layout->by_cycle ? alltoall_prepare : alltoall_start)(self->alltoall, simulation->error);
    if (!comm_agree(simulation->comm, simulation->error))
        return false;
    layout->ranks = simulation->planned.ranks ? simulation->planned.ranks : simulation->comm->ranks;
    struct communicator host = comm_of_host(simulation->comm);
    self->sharers = host.ranks;
    const int on_host =
        simulation->planned.ranks ? machine_ranks_per_host(&simulation->planned) : host.ranks;
    if (!form_pool(self, &host, on_host)) {
        choose_rows(self, on_host);
        waves_fit_to_group(self, form_group(self, &host, on_host));
    }
    comm_close(&host);
    choose_windows(self, on_host);
    return true;
}
