/* The broadcast model's life: sizing, starting, saving. */
#include "core/dry_run.h"
#include "engine/broadcast/state.h"
#include "simulation/crossing.h"
#include "simulation/port_use.h"
#include "simulation/snapshot.h"

#include <string.h>

/* The most messages under way on one rank. Where each step takes a cycle or so, the last one of
 * doubling informs half the nodes; otherwise a front crosses the network. */
static double most_in_flight(const struct broadcast_schedule *schedule, uint32_t local_nodes) {
    const bool at_once = schedule->method == BROADCAST_DOUBLING &&
                         schedule->rough_cycles <= 2 * schedule->most_steps;
    return MIN(local_nodes / 2.0,
               at_once ? local_nodes
                       : 3.0 * schedule->network->nodes / MAX(schedule->rough_cycles, 1));
}

static double memory(const struct model *model, uint32_t local_nodes) {
    const struct broadcast_model *self = (const struct broadcast_model *)model;
    const takt_network *network = model->simulation->network;
    /* A message that takes one hop is never held, and the log of hops is sorted in a copy. */
    const double hops = model->hops / network->nodes;
    /* At worst, each arrival and departure has a time of its own, and two words to be sorted by. */
    const double times =
        (network->ports + 1.0) * sizeof(double) + sizeof(int32_t) +
        (sizeof(struct moment) + sizeof(takt_node) + 2 * sizeof(uint64_t)) * (2 * hops - 1);
    const double per_node = (self->timeline ? times : 0) +
                            (RECEIPT_PLANES + (hops > 1)) * (double)sizeof(uint32_t) +
                            network->ports / 8.0 + 2 * sizeof(uint64_t) * hops;
    if (!self->routing && self->schedule->reached == 0) /* the front is not known yet */
        return local_nodes * per_node + broadcast_tree_footprint(network).peak;
    return local_nodes * per_node + most_in_flight(self->schedule, local_nodes) *
                                        (sizeof(struct message) + 2 * sizeof(struct sender));
}

static bool prepare(struct model *model) {
    struct broadcast_model *self = (struct broadcast_model *)model;
    if (!self->routing && !broadcast_grow_tree(self->schedule, model->simulation->faults.known,
                                               model->simulation->error))
        return false;
    model->next_check = self->schedule->least_cycles;
    model->cycles = MAX(self->schedule->rough_cycles, model->next_check);
    self->step_bits = bits_for(self->schedule->most_steps + 1);
    return true;
}

struct rehearsal {
    struct sender sender;
    uint32_t cycle;
    double weight;
};

/* Follows the schedule as if no message ever waited. Doubling splits evenly, so on a big network a
 * sample of the senders of one step stands for them all. */
static void rehearse(struct broadcast_model *self, const struct partition *partition,
                     struct rank_traffic *ranks) {
    enum { SAMPLED_STEP = 16, FOLLOWED_NODES = 1 << 22 };
    struct broadcast_schedule *schedule = self->schedule;
    takt_error *error = self->model.simulation->error;
    const uint64_t one_in = schedule->method == BROADCAST_DOUBLING
                                ? ceil_div(schedule->network->nodes, FOLLOWED_NODES)
                                : 1;
    uint64_t candidates = 0;
    LIST(struct rehearsal) pending = {0};
    self->model.hops = schedule->rough_cycles = 0;
    (void)list_push(&pending, ((struct rehearsal){{schedule->source, 0, schedule->whole}, 0, 1}),
                    error);
    while (pending.count > 0 && list_reserve(&pending, 1, error)) {
        struct rehearsal at = pending.items[--pending.count];
        struct unicast unicast;
        if (at.sender.step == SAMPLED_STEP && candidates++ % one_in != 0)
            continue;
        if (!schedule->next(schedule, at.sender.node, &at.sender.range, &unicast))
            continue;
        at.weight *= at.sender.step++ == SAMPLED_STEP ? (double)one_in : 1;
        const uint32_t arrival = at.cycle + unicast.least_hops;
        const int owner = partition_owner(partition, at.sender.node);
        if (owner != partition_owner(partition, unicast.destination))
            ranks[owner].bytes += at.weight * sizeof(struct message);
        self->model.hops += at.weight * unicast.least_hops;
        schedule->rough_cycles = MAX(schedule->rough_cycles, arrival);
        at.cycle += schedule->method != BROADCAST_FLOOD;
        pending.items[pending.count++] = at;
        pending.items[pending.count++] = (struct rehearsal){
            {unicast.destination, at.sender.step, unicast.range}, arrival, at.weight};
    }
    free(pending.items);
}

static bool forecast(struct model *model, const struct partition *partition,
                     struct rank_traffic *ranks) {
    struct broadcast_model *self = (struct broadcast_model *)model;
    const struct broadcast_schedule *schedule = self->schedule;
    const takt_network *network = schedule->network;
    const bool rehearses =
        schedule->method == BROADCAST_DOUBLING ||
        ((self->routing || schedule->tree) && !dry_run_skips(50.0 * network->nodes));
    if (rehearses)
        rehearse(self, partition, ranks);
    const double link_cycles =
        (double)network->nodes * network->ports * MAX(schedule->rough_cycles, 1);
    return port_use_forecast_loads(network, partition, NULL, schedule->rough_cycles,
                                   rehearses ? 0
                                             : sizeof(struct message) * model->hops / link_cycles,
                                   ranks, model->simulation->error);
}

static size_t receipt_bytes(const struct broadcast_model *self) {
    return (size_t)RECEIPT_PLANES * self->model.simulation->range.count * sizeof(uint32_t);
}

static bool start(struct model *model) {
    struct broadcast_model *self = (struct broadcast_model *)model;
    struct simulation *simulation = model->simulation;
    const struct node_range range = simulation->range;
    const size_t words = ceil_div((uint64_t)range.count * simulation->network->ports, 64);
    self->receipts = allocate_pages(receipt_bytes(self), simulation->error);
    self->taken = allocate(words, sizeof *self->taken, simulation->error);
    self->wanted_twice = allocate(words, sizeof *self->wanted_twice, simulation->error);
    self->held = allocate(range.count, sizeof *self->held, simulation->error);
    crossings_connect(&simulation->exchange, simulation->network, &simulation->partition,
                      simulation->error);
    if (self->timeline)
        broadcast_start_times(self);
    if (!error_free(simulation->error))
        return false;
    memset(self->receipts, 0xFF, (size_t)HOPS * range.count * sizeof(uint32_t));
    if (!range_holds(range, self->schedule->source))
        return true;
    receipts_of(self, INFORMED)[self->schedule->source - range.first] = 0;
    receipts_of(self, STEP)[self->schedule->source - range.first] = 0;
    return list_push(&self->senders,
                     ((struct sender){self->schedule->source, 0, self->schedule->whole}),
                     simulation->error);
}

struct saved_hop {
    takt_node node;
    uint32_t port, step;
};

static void checkpoint_hops(struct broadcast_model *self, struct snapshot *snapshot) {
    static const struct field fields[] = {
        FIELD(saved_hop, node), FIELD(saved_hop, port), FIELD(saved_hop, step), {0}};
    const struct simulation *simulation = self->model.simulation;
    const uint64_t ports = simulation->network->ports;
    const takt_node first = simulation->range.first;
    LIST(struct saved_hop) hops = {0};
    if (list_reserve(&hops, self->hops_by_step.count, simulation->error))
        for (; hops.count < self->hops_by_step.count; hops.count++) {
            const uint64_t hop = self->hops_by_step.items[hops.count];
            const uint64_t link = hop >> self->step_bits;
            hops.items[hops.count] =
                (struct saved_hop){first + (takt_node)(link / ports), (uint32_t)(link % ports),
                                   (uint32_t)(hop - (link << self->step_bits))};
        }
    snapshot_list(snapshot, "hops", fields, &hops);
    for (size_t i = 0; !snapshot->saving && i < hops.count; i++) {
        const uint64_t link = (hops.items[i].node - first) * ports + hops.items[i].port;
        if (!list_push(&self->hops_by_step, link << self->step_bits | hops.items[i].step,
                       simulation->error))
            break;
    }
    free(hops.items);
}

static void checkpoint(struct model *model, struct snapshot *snapshot) {
    static const struct field sender_fields[] = {
        FIELD(sender, node),        FIELD(sender, step),      FIELD(sender, range.stage),
        FIELD(sender, range.first), FIELD(sender, range.end), {0}};
    static const struct field message_fields[] = {FIELD(message, node),
                                                  FIELD(message, parent),
                                                  FIELD(message, step),
                                                  FIELD(message, hops),
                                                  FIELD(message, earliest),
                                                  FIELD(message, route_state.destination),
                                                  FIELD(message, route_state.via),
                                                  FIELD(message, route_state.state),
                                                  FIELD(message, segment.hops),
                                                  FIELD(message, segment.port),
                                                  FIELD(message, segment.vc_class),
                                                  FIELD(message, range.stage),
                                                  FIELD(message, range.first),
                                                  FIELD(message, range.end),
                                                  FIELD(message, ready),
                                                  {0}};
    struct broadcast_model *self = (struct broadcast_model *)model;
    snapshot_maxima(snapshot, "peak", &self->peak, 1);
    snapshot_ends(snapshot, model);
    snapshot_sums(snapshot, "counters", self->counters, COUNTERS);
    snapshot_nodes(snapshot, "receipts", COLUMN_U32, self->receipts, RECEIPT_PLANES,
                   model->simulation->range.count);
    snapshot_list(snapshot, "senders", sender_fields, &self->senders);
    if (self->timeline) {
        timeline_checkpoint(self->timeline, snapshot);
        snapshot_nodes(snapshot, "free_times", COLUMN_F64, self->free_times,
                       model->simulation->network->ports + 1U, model->simulation->range.count);
    }
    snapshot_list(snapshot, "messages", message_fields, &self->flight);
    checkpoint_hops(self, snapshot);
}

static uint64_t fingerprint(struct model *model) {
    return ((struct broadcast_model *)model)->schedule->method;
}

static void release(struct model *model) {
    struct broadcast_model *self = (struct broadcast_model *)model;
    release_pages(self->receipts, receipt_bytes(self));
    free(self->senders.items);
    free(self->flight.items);
    free(self->taken);
    free(self->wanted_twice);
    free(self->hops_by_step.items);
    free(self->held);
    free(self->free_times);
    free(self);
}

static const struct model_ops broadcast_ops = {
    .memory = memory,
    .prepare = prepare,
    .forecast = forecast,
    .start = start,
    .emit = broadcast_emit,
    .interior = broadcast_interior,
    .absorb = broadcast_absorb,
    .check_termination = broadcast_check_termination,
    .checkpoint = checkpoint,
    .fingerprint = fingerprint,
    .describe = broadcast_describe,
    .release = release,
};

struct model *broadcast_create(struct simulation *simulation, struct broadcast_schedule *schedule,
                               const takt_routing *routing, struct timeline *timeline) {
    struct broadcast_model *self = allocate(1, sizeof *self, simulation->error);
    if (!self)
        return NULL;
    const takt_node nodes = simulation->network->nodes;
    enum { WORDS_PER_HOP = 250, WORDS_PER_NODE = 750 };
    const double words_per_hop =
        WORDS_PER_HOP + WORDS_PER_NODE * (double)nodes / MAX(schedule->rough_hops, 1);
    *self = (struct broadcast_model){.model = {.ops = &broadcast_ops,
                                               .simulation = simulation,
                                               .cycles = schedule->rough_cycles,
                                               .packets = nodes - 1,
                                               .id_limit = nodes - 1,
                                               .hops = schedule->rough_hops,
                                               .hops_per_node = 1,
                                               .words_per_hop = words_per_hop,
                                               .schedule_bytes = 2.0 * nodes * sizeof(uint32_t)},
                                     .schedule = schedule,
                                     .routing = routing,
                                     .timeline = timeline};
    return &self->model;
}
