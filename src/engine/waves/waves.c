/* Creates the wave model, sizes it and reports its results. */
#include "engine/waves/state.h"

static double itinerary_bytes(const struct wave_model *self) {
    const struct wave_layout *layout = &self->layout;
    const double hops = (double)self->size->hops;
    const double length = hops / self->model.simulation->network->nodes;
    const double kept = layout->keeps_itineraries ? 1 : (double)layout->window / self->size->cycles;
    const double steps =
        hops * kept * (1 + layout->stages.skew) * layout->pool.size / layout->ranks +
        2 * alltoall_usual_waves(self->alltoall) * length;
    return steps *
           ((layout->by_cycle ? 2.0 : 1.0) * sizeof(struct step) + sizeof(struct journey) / length);
}

/* A network without axes also has the `spare_tags`. */
static size_t held_waves(const struct wave_model *self) {
    return self->layout.convoy + (size_t)(self->model.simulation->network->axis_count == 0);
}

/* A rank's memory for tags: those in its waves, and those on their way between ranks. */
static double tag_bytes(const struct wave_model *self) {
    const struct wave_layout *layout = &self->layout;
    const takt_network *network = self->model.simulation->network;
    const uint32_t local_nodes = waves_local_nodes(self);
    const double held = (double)held_waves(self) * local_nodes * sizeof(takt_node);
    if (layout->in_parts)
        return (double)self->parts.shape.slots * sizeof(takt_node) +
               2.0 * (layout->group.size - 1) * (double)parts_message_bytes(&self->parts.shape);
    return held + mover_memory(network, local_nodes, !layout->by_cycle || self->single_port) +
           (layout->by_cycle
                ? 0
                : (layout->convoy - 1) * mover_mail_memory(network, local_nodes, true));
}

/* Until the run is laid out, this is the least that it can take. */
static double memory(const struct model *model, uint32_t local_nodes) {
    const struct wave_model *self = (const struct wave_model *)model;
    const struct simulation *simulation = model->simulation;
    const struct wave_layout *layout = &self->layout;
    const takt_network *network = simulation->network;
    /* A plan gives a rank's resident memory; a run adds up what the ranks of a host need. */
    const double tables = (double)packet_index_bytes(simulation, self->traffic, &layout->rows) /
                          (simulation->planned.ranks ? 1 : self->sharers);
    if (layout->window == 0)
        return (double)packet_index_bytes(simulation, self->traffic, &layout->rows) /
                   simulation->comm->ranks +
               2.0 * sizeof(takt_node) * local_nodes;
    local_nodes = waves_local_nodes(self);
    double bytes = tables + itinerary_bytes(self) + tag_bytes(self);
    if (simulation->faults.links > 0)
        bytes += sizeof(uint64_t) *
                     (network->nodes + (double)simulation->faults.links / layout->group.size) +
                 (waves_lose_relays(self) ? waves_relay_plan(self).bytes : 0);
    return bytes + (simulation->recorder ? records_memory(self, local_nodes) : 0);
}

/* Collective. The simulation has the dead links of other nodes than this rank has in its group. */
static void share_faults(struct wave_model *self) {
    const struct simulation *simulation = self->model.simulation;
    struct faults *faults = &self->group->faults;
    struct deaths deaths;
    if (deaths_gather(&deaths, simulation, MAX_CYCLES))
        for (takt_port port = 0; port < simulation->network->ports; port++)
            for (size_t i = deaths.first[port]; i < deaths.first[port + 1]; i++)
                faults_add_link(faults, (takt_node)(deaths.links[i] >> 32), port,
                                MAX((uint32_t)deaths.links[i], 1), simulation->error);
    deaths_free(&deaths);
}

static void join_group(struct wave_model *self) {
    struct simulation *simulation = self->model.simulation;
    const struct communicator *members = waves_in_groups(self) ? &self->members : simulation->comm;
    self->group = simulation;
    if (!waves_in_groups(self) && !self->repair)
        return;
    self->group = &self->own_group;
    simulation_init(self->group, members, simulation->network, simulation->error);
    simulation->moved = self->group->range;
    if (self->repair)
        wave_repair_add_faults(self->repair, &self->group->faults, simulation->error);
    else if (simulation->faults.links > 0)
        share_faults(self);
    faults_seal(&self->group->faults, members, simulation->error);
}

/* A node's tag has the same alignment in the tables and in all waves, whatever node the range
 * starts with. */
static bool map_waves(struct wave_model *self) {
    const struct node_range range = self->layout.in_parts
                                        ? (struct node_range){0, (uint32_t)self->parts.shape.slots}
                                        : self->group->range;
    const size_t stride = ceil_div(range.count, WIDEST) * WIDEST;
    self->page_bytes =
        (held_waves(self) * stride + 2 * (size_t)WAVE_MARGIN + WIDEST) * sizeof(takt_node);
    self->pages = allocate_pages(self->page_bytes, self->group->error);
    self->waves = allocate(self->layout.convoy, sizeof *self->waves, self->group->error);
    for (size_t i = 0; self->pages && self->waves && i < self->layout.convoy; i++)
        self->waves[i] = (struct wave){.nodes = range,
                                       .tags = (takt_node *)self->pages + WAVE_MARGIN +
                                               range.first % WIDEST + i * stride};
    if (!self->pages || !self->waves)
        return false;
    if (held_waves(self) > self->layout.convoy)
        self->spare_tags = self->waves->tags + self->layout.convoy * stride;
    return true;
}

static bool set_up(struct wave_model *self) {
    const struct simulation *simulation = self->model.simulation;
    const struct wave_layout *layout = &self->layout;
    const struct node_range range =
        layout->in_parts ? (struct node_range){0, self->parts.shape.nodes} : self->group->range;
    self->first_node = range.first;
    for (takt_node node = range.first; node < range.first + range.count; node++)
        self->silent_nodes += self->index.destination_at[node] == TAKT_NO_NODE;
    if (simulation->faults.links > 0)
        self->missed_hops =
            allocate(simulation->network->nodes, sizeof(uint64_t), simulation->error);
    self->eventful = simulation->recorder || self->repair || self->group->faults.ports;
    self->dead =
        dead_index_open(&self->group->faults, &self->index, range.count, simulation->error);
    for (takt_port port = 0; self->dead && port < simulation->network->ports; port++)
        self->last_death = MAX(self->last_death, self->dead[port].last_death);
    return error_free(simulation->error) && map_waves(self) &&
           (layout->in_parts
                ? parts_start(self)
                : mover_init(&self->mover, self->group, layout->by_cycle ? 1 : layout->convoy,
                             !layout->by_cycle || self->single_port)) &&
           lookup_init(&self->lookup, kernels_best(), simulation->network, simulation->error) &&
           waves_open_itineraries(self) && (!self->repair || detouring_start(self)) &&
           (!simulation->recorder || records_start(self));
}

static bool start(struct model *model) {
    struct wave_model *self = (struct wave_model *)model;
    struct simulation *simulation = model->simulation;
    join_group(self);
    if (packet_index_open(&self->index, simulation, self->traffic,
                          self->repair ? self->repair->reach : NULL, &self->layout.rows))
        set_up(self);
    if (comm_agree(simulation->comm, simulation->error) && !self->layout.in_parts)
        mover_find_tiles(&self->mover);
    if (comm_agree(simulation->comm, simulation->error) && waves_lose_relays(self))
        relay_losses_init(&self->relay_losses, self->group, &self->pool, &self->index,
                          self->alltoall, waves_relay_plan(self), waves_in_rows(self),
                          self->layout.in_parts,
                          self->layout.pool.size == self->layout.ranks || self->layout.by_cycle);
    return error_free(simulation->error);
}

struct wave_results waves_finish(struct model *model) {
    struct wave_model *self = (struct wave_model *)model;
    const struct simulation *simulation = model->simulation;
    const takt_node nodes = simulation->network->nodes;
    uint64_t intact = model->packets - (self->repair ? self->repair->unreachable_packets : 0);
    if (self->missed_hops)
        comm_sum(simulation->comm, self->missed_hops, nodes);
    for (takt_node source = 0; self->missed_hops && source < nodes; source++)
        intact -= self->missed_hops[source] > 0;
    if (simulation->recorder)
        records_complete_loads(self);
    if (self->records.merged.last_arrivals)
        waves_write_packets(self);
    return (struct wave_results){intact};
}

static void release(struct model *model) {
    struct wave_model *self = (struct wave_model *)model;
    records_free(self);
    detouring_free(&self->detouring);
    relay_losses_free(&self->relay_losses);
    waves_free_itineraries(self);
    lookup_free(&self->lookup);
    dead_index_free(self->dead, model->simulation->network->ports);
    parts_free(&self->parts, model->simulation->network->ports);
    mover_free(&self->mover);
    release_pages(self->pages, self->page_bytes);
    free(self->waves);
    free(self->missed_hops);
    packet_index_close(&self->index);
    if (self->group == &self->own_group)
        simulation_free(self->group);
    comm_close(&self->members);
    comm_close(&self->pool);
    free(self);
}

static bool prepare(struct model *model) {
    return waves_lay_out((struct wave_model *)model);
}

static const struct model_ops wave_ops = {
    .memory = memory,
    .prepare = prepare,
    .forecast = waves_forecast,
    .seconds = waves_seconds,
    .start = start,
    .advance = waves_advance,
    .gather = records_merge,
    .checkpoint = waves_checkpoint,
    .fingerprint = waves_fingerprint,
    .describe = waves_describe,
    .release = release,
};

struct model *waves_create(struct simulation *simulation, struct alltoall *alltoall,
                           bool single_port, const struct traffic *traffic,
                           const struct wave_repair *repair) {
    struct wave_model *self = allocate(1, sizeof *self, simulation->error);
    if (!self)
        return NULL;
    const uint64_t nodes = simulation->network->nodes;
    struct alltoall *healthy = alltoall;
    if (repair && repair->spaced)
        alltoall = repair->spaced;
    *self = (struct wave_model){.alltoall = alltoall,
                                .healthy = healthy,
                                .traffic = traffic,
                                .single_port = single_port,
                                .repair = repair,
                                .stretch = repair ? repair->stretch : 1,
                                .size = alltoall_size(alltoall),
                                .members = comm_of_one(),
                                .pool = comm_of_one(),
                                .sharers = 1};
    const uint64_t packets = traffic ? traffic_packets(traffic) : nodes;
    const double wave_hops = (double)self->size->hops;
    self->model = (struct model){
        .ops = &wave_ops,
        .simulation = simulation,
        .cycles = repair ? repair->cycles : waves_phases(self) * self->size->cycles,
        .packets = packets,
        .id_limit = nodes * nodes,
        /* Each packet leaves out one wave, which is of mean length under random traffic. */
        .hops = (double)packets * wave_hops * (traffic ? 2 - 1.0 / (double)nodes : 1),
        .hops_per_node = single_port ? 1 : simulation->network->ports,
        .schedule_bytes = wave_hops * (2 * sizeof(uint32_t) + sizeof(takt_port))};
    return &self->model;
}
