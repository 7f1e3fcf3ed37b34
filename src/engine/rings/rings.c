/* Creates the ring model, sizes it, ends its run and reports its results. */
#include "core/sharing.h"
#include "engine/rings/state.h"
#include "simulation/port_use.h"

#include <math.h>
#include <string.h>

/* Fewer would let a lucky stretch pass for the steady state. */
#define FEWEST_PACKETS 2e4

static double memory(const struct model *model, uint32_t local_nodes) {
    const struct ring_model *self = (const struct ring_model *)model;
    const takt_network *network = model->simulation->network;
    const double per_link = sizeof(uint32_t) * (double)self->words;
    const double per_offset = sizeof(takt_port) + sizeof(struct choice) * (double)self->setup.kinds;
    return self->node_ops->memory(self, local_nodes) +
           (per_link * self->rings + 3 * sizeof(uint32_t)) * local_nodes +
           per_offset * network->nodes + self->words * mover_memory(network, local_nodes, false);
}

static bool forecast(struct model *model, const struct partition *partition,
                     struct rank_traffic *ranks) {
    const struct ring_model *self = (const struct ring_model *)model;
    return port_use_forecast_loads(model->simulation->network, partition, NULL, model->cycles,
                                   self->words * (double)sizeof(uint32_t), ranks,
                                   model->simulation->error);
}

static uint32_t last_death(const struct faults *faults) {
    uint32_t last = 0;
    for (takt_port port = 0; faults->ports && port < faults->network->ports; port++)
        for (size_t i = 0; i < faults->ports[port].links.count; i++)
            last = MAX(last, fault_cycle(faults->ports[port].links.items[i]));
    return last;
}

static bool allocate_state(struct ring_model *self) {
    const struct simulation *simulation = self->model.simulation;
    takt_error *error = simulation->error;
    const size_t locals = simulation->range.count;
    /* The padding keeps a node's slots on different rings out of each other's cache sets. */
    self->stride = ceil_div(locals + (locals >= 4096 ? locals / 32 : 0), GROUP) * GROUP;
    self->page_bytes =
        (self->stride * self->rings * self->words + 2 * (size_t)WAVE_MARGIN) * sizeof(uint32_t);
    self->pages = allocate_pages(self->page_bytes, error);
    self->node_ops->create(self);
    self->samplers = allocate(self->setup.kinds, sizeof *self->samplers, error);
    self->made = allocate(locals, sizeof *self->made, error);
    self->counts = allocate(self->rings, sizeof *self->counts, error);
    self->longest_queues = allocate(self->rings, sizeof *self->longest_queues, error);
    self->settling.marks =
        allocate((MOST_BATCHES + 1) * mark_words(self->rings), sizeof(uint64_t), error);
    if (simulation->recorder)
        self->held = allocate(locals, sizeof *self->held, error);
    return error_free(error);
}

/* Collective. */
static bool build_samplers(struct ring_model *self) {
    const struct simulation *simulation = self->model.simulation;
    takt_error *error = simulation->error;
    const bool builds = sharing_begin(error);
    for (size_t kind = 0; error_free(error) && kind < self->setup.kinds; kind++) {
        sampler *choices = &self->samplers[kind];
        if (builds)
            sampler_build(choices, self->setup.traffic[kind], self->setup.shares,
                          simulation->network->nodes, self->rings, error);
        sharing_copy(choices, sizeof *choices, error);
        sharing_move(&choices->items, sampler_entries(choices) * sizeof *choices->items, error);
    }
    return sharing_end(error);
}

static bool start(struct model *model) {
    struct ring_model *self = (struct ring_model *)model;
    struct simulation *simulation = model->simulation;
    allocate_state(self);
    if (!build_samplers(self) || !mover_init(&self->mover, simulation, self->words, false))
        return false;
    memset(self->pages, 0xFF, self->page_bytes);
    self->last_death = last_death(&simulation->faults);
    rings_fill(self);
    return error_free(simulation->error);
}

static void plan_check(struct ring_model *self) {
    struct model *model = &self->model;
    const uint64_t batch = self->settling.batch_cycles;
    const uint64_t next = model->simulation->cycle + batch;
    const uint32_t most = self->setup.most_cycles;
    model->next_check = next + batch > most ? most : (uint32_t)next;
    if (model->cycles <= model->next_check)
        model->cycles = (uint32_t)MIN(model->next_check * UINT64_C(3) / 2 + 1, most);
}

static bool has_settled(const struct ring_model *self, double last_death) {
    const struct estimate estimate = settling_estimate(&self->settling);
    const double cycles = (double)(estimate.last->cycle - estimate.first->cycle);
    /* Where faults take nearly everything, the few deliveries cannot set the scale. */
    const double scale = MAX(estimate.rate, estimate.ended / cycles / 10);
    return estimate.ended >= FEWEST_PACKETS &&
           (double)estimate.first->cycle >= last_death + self->setup.long_trip &&
           estimate.margin <= self->setup.precision * scale;
}

static void set_mark(struct ring_model *self, struct mark *mark) {
    const struct simulation *simulation = self->model.simulation;
    *mark = (struct mark){0, simulation->tally.delivered,
                          simulation->failures.counts[FAILURE_DEAD_LINK]};
    /* `queued` counts all packets that ever joined the ring's queues: boarded or still waiting. */
    for (takt_port ring = 0; ring < self->rings; ring++) {
        const struct ring_counts counts = self->counts[ring];
        mark->rings[ring] = (struct ring_totals){counts.boarded, counts.boarded, 0, counts.hops};
    }
    self->node_ops->measure(self, mark->rings);
    for (takt_port ring = 0; ring < self->rings; ring++)
        self->longest_queues[ring] = (double)mark->rings[ring].longest;
    comm_sum(simulation->comm, (uint64_t *)mark, mark_words(self->rings));
    comm_max(simulation->comm, self->longest_queues, self->rings);
    for (takt_port ring = 0; ring < self->rings; ring++)
        mark->rings[ring].longest = (uint64_t)self->longest_queues[ring];
    mark->cycle = simulation->cycle;
}

static void check_termination(struct model *model) {
    struct ring_model *self = (struct ring_model *)model;
    const struct simulation *simulation = model->simulation;
    set_mark(self, settling_next_mark(&self->settling));
    double death = self->last_death;
    comm_max(simulation->comm, &death, 1);
    self->settled = has_settled(self, death);
    if (self->settled || simulation->cycle == self->setup.most_cycles) {
        model->cycles = simulation->cycle;
        return;
    }
    settling_make_room(&self->settling);
    plan_check(self);
}

struct ring_results slotted_rings_finish(struct model *model) {
    struct ring_model *self = (struct ring_model *)model;
    const struct estimate estimate = settling_estimate(&self->settling);
    comm_sum(model->simulation->comm, &self->packets_made, 1);
    return (struct ring_results){self->packets_made, estimate.first->cycle, self->settled,
                                 estimate.rate, estimate.margin};
}

double slotted_rings_use(const struct model *model, takt_port ring) {
    const struct estimate estimate =
        settling_estimate(&((const struct ring_model *)model)->settling);
    const uint64_t cycles = estimate.last->cycle - estimate.first->cycle;
    return (double)(estimate.last->rings[ring].hops - estimate.first->rings[ring].hops) /
           (double)(cycles * model->simulation->network->nodes);
}

static void release(struct model *model) {
    struct ring_model *self = (struct ring_model *)model;
    for (size_t kind = 0; self->samplers && kind < self->setup.kinds; kind++)
        sharing_free(self->samplers[kind].items);
    if (self->queues)
        self->node_ops->release(self);
    mover_free(&self->mover);
    release_pages(self->pages, self->page_bytes);
    void *const arrays[] = {
        self->samplers,       self->made, self->counts,        self->longest_queues,
        self->settling.marks, self->held, self->endings.items, self->endings_per_cycle.items};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
    free(self);
}

static const struct model_ops ring_ops = {
    .memory = memory,
    .forecast = forecast,
    .start = start,
    .emit = rings_emit,
    .interior = rings_interior,
    .absorb = rings_absorb,
    .check_termination = check_termination,
    .record = rings_record,
    .checkpoint = rings_checkpoint,
    .fingerprint = rings_fingerprint,
    .describe = rings_describe,
    .release = release,
};

/* A guess at the run's length: the slots must turn over, and so must the queues, many times. */
static void size_run(struct ring_model *self) {
    const struct ring_setup *setup = &self->setup;
    struct model *model = &self->model;
    const double links = (double)model->simulation->network->nodes * self->rings;
    const double least = MIN(MAX(3 * setup->long_trip, 256), setup->most_cycles);
    const double packets = MAX(0.1 * links * setup->depth / setup->precision,
                               10 / (setup->precision * setup->precision));
    self->settling.batch_cycles = (uint64_t)MAX(least / FEWEST_BATCHES, 1);
    model->cycles = (uint32_t)MIN(MAX(least, packets / setup->capacity), setup->most_cycles);
    plan_check(self);
    model->packets = (uint64_t)(model->cycles * setup->capacity);
    model->hops = model->cycles * setup->capacity * setup->mean_hops;
    const double boarding = setup->capacity * (setup->switched ? 80 * setup->mean_hops : 170);
    model->words_per_hop =
        (links * (self->words + 1) + boarding) / (setup->capacity * setup->mean_hops);
}

struct model *slotted_rings_create(struct simulation *simulation, const struct ring_setup *setup) {
    struct ring_model *self = allocate(1, sizeof *self, simulation->error);
    if (!self)
        return NULL;
    const takt_network *network = simulation->network;
    const bool named = simulation->faults.links > 0 ||
                       (simulation->recorder && simulation->recorder->detail >= DETAIL_PACKETS);
    *self = (struct ring_model){
        .model = {.ops = &ring_ops,
                  .simulation = simulation,
                  .packet_columns = &ring_packet_columns,
                  .id_limit = (uint64_t)network->nodes << 32,
                  .hops_per_node = network->ports,
                  .schedule_bytes = 14.0 * network->nodes},
        .setup = *setup,
        .node_ops = setup->switched ? &switched_nodes : &unswitched_nodes,
        .kernels = ring_kernels_best(),
        .rings = network->ports,
        .words = named ? PACKET_WORDS : 1,
        .draw_key = random_key(setup->seed, STREAM_TRAFFIC),
        .turn_key = random_key(setup->seed, STREAM_ROUTING),
        .digest_key = random_key(0, STREAM_DIGEST),
        .settling = {.rings = network->ports,
                     .switched = setup->switched,
                     .uneven = setup->kinds > 1 || simulation->faults.links > 0}};
    size_run(self);
    return &self->model;
}
