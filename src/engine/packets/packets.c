/* Creates the packet model, sizes it and reports its results. */
#include "engine/packets/state.h"
#include "schedule/hash.h"
#include "simulation/context_tables.h"
#include "simulation/crossing.h"
#include "simulation/port_use.h"

/* Smaller rounds are quicker to write several at a time. */
enum { FEWEST_ROWS_WRITTEN_ALONE = 1 << 17 };

static struct bucket_shape bucket_shape(const struct packet_model *self, uint32_t local_nodes,
                                        size_t packets) {
    return (struct bucket_shape){self->schedule->slot_count, packet_fields(self), packets,
                                 ranks_per_cache(self->model.simulation, local_nodes),
                                 .in_order = true};
}

static double memory(const struct model *model, uint32_t local_nodes) {
    const struct packet_model *self = (const struct packet_model *)model;
    const size_t packets =
        MIN((size_t)local_nodes * traffic_per_node(self->traffic), traffic_packets(self->traffic));
    double bytes = occupancy_memory(model->simulation, local_nodes) +
                   buckets_memory(bucket_shape(self, local_nodes, packets));
    const bool is_split = local_nodes < model->simulation->network->nodes;
    if (is_split) /* buffers, in a busy cycle */
        bytes += (double)(packets * packet_bytes(self)) / 2;
    if (self->keeps_outcomes) /* outcomes, and their rows or a copy for other ranks */
        bytes += (double)packets * sizeof(struct outcome) * (is_split ? 2 : 1.4);
    if (model->simulation->recorder) /* its columns, while they are written */
        bytes += model->schedule_bytes;
    if (self->timeline)
        bytes += (self->times.slots ? 0 : slot_times_memory(self->schedule)) +
                 timeline_memory(local_nodes, (double)packets * self->waiting_movements);
    if (self->watcher)
        bytes += self->watcher->ops->memory(self->watcher, local_nodes, packets);
    return bytes;
}

static bool forecast(struct model *model, const struct partition *partition,
                     struct rank_traffic *ranks) {
    struct packet_model *self = (struct packet_model *)model;
    takt_error *error = model->simulation->error;
    model->hops = packets_sample(self, 3e7, partition, ranks, NULL);
    struct port_use use;
    if (port_use_init(&use, self->schedule->network, self->period, error)) {
        for (slot_id slot = 0; slot < self->schedule->slot_count; slot++)
            port_use_mark(&use, self->schedule->slots[slot].cycle,
                          self->schedule->slots[slot].port);
        port_use_forecast(&use, partition, self->rounds, 0, ranks, error);
    }
    port_use_free(&use);
    return error_free(error);
}

/* Mailboxes move while neighbours are added, so the first pass only adds, with `due` NULL. */
static void connect_port(struct simulation *simulation, takt_port port, enum direction direction,
                         buffer_list *due) {
    struct exchange *exchange = &simulation->exchange;
    struct peer_buffers *side = direction == OUTGOING ? &exchange->outgoing : &exchange->incoming;
    crossing_list crossings = {0};
    crossings_find_peers(&crossings, simulation->network, port, direction, &simulation->partition,
                         simulation->comm->rank, simulation->error);
    for (size_t i = 0; i < crossings.count; i++) {
        if (!exchange_connect(exchange, side, crossings.items[i].peer, simulation->error))
            break;
        struct peer_buffer *box = buffer_for(side, crossings.items[i].peer);
        if (due && !box->due)
            box->due = list_push(due, box, simulation->error);
    }
    exchange_clear(exchange);
    free(crossings.items);
}

static bool start(struct model *model) {
    struct packet_model *self = (struct packet_model *)model;
    struct simulation *simulation = model->simulation;
    const struct node_range range = simulation->range;
    const uint32_t local = traffic_packets_before(self->traffic, range.first + range.count) -
                           traffic_packets_before(self->traffic, range.first);
    occupancy_init(&self->occupancy, simulation);
    self->buffers = allocate(simulation->network->ports, sizeof *self->buffers, simulation->error);
    for (int pass = 0; pass < 2 && self->buffers; pass++)
        for (takt_port port = 0; port < simulation->network->ports; port++) {
            connect_port(simulation, port, OUTGOING, pass ? &self->buffers[port].outgoing : NULL);
            connect_port(simulation, port, INCOMING, pass ? &self->buffers[port].incoming : NULL);
        }
    buckets_init(&self->buckets, bucket_shape(self, range.count, local), simulation->error);
    if (self->keeps_outcomes)
        list_start_huge(&self->outcomes, (local + local / 8) * sizeof(struct outcome),
                        simulation->error);
    if (self->timeline)
        timeline_start(self->timeline);
    if (self->watcher)
        self->watcher->ops->start(self->watcher);
    return error_free(simulation->error);
}

static void gather(struct model *model) {
    occupancy_settle(&((struct packet_model *)model)->occupancy);
}

static uint64_t fingerprint(struct model *model) {
    const struct packet_model *self = (const struct packet_model *)model;
    const struct simulation *simulation = model->simulation;
    uint64_t hash = traffic_fingerprint(self->traffic);
    if (comm_is_root(simulation->comm)) /* it takes a copy of the schedule */
        hash = schedule_hash(self->schedule, hash, simulation->error);
    comm_broadcast(simulation->comm, &hash, sizeof hash);
    return hash;
}

static void describe(struct model *model, struct store *store) {
    store_add_schedule(store, model->simulation->comm, ((struct packet_model *)model)->schedule,
                       model->simulation->error);
}

struct packet_results packets_finish(struct model *model) {
    const struct packet_model *self = (const struct packet_model *)model;
    struct packet_results results = {.peak_buffer = self->occupancy.peak,
                                     .unavoided = self->unavoided};
    comm_max_counts(model->simulation->comm, &results.peak_buffer, 1);
    comm_sum(model->simulation->comm, &results.unavoided, 1);
    if (self->watcher)
        self->watcher->ops->finish(self->watcher, &results);
    return results;
}

static void release(struct model *model) {
    struct packet_model *self = (struct packet_model *)model;
    for (takt_port port = 0; self->buffers && port < model->simulation->network->ports; port++) {
        free(self->buffers[port].outgoing.items);
        free(self->buffers[port].incoming.items);
    }
    free(self->buffers);
    if (self->watcher)
        self->watcher->ops->release(self->watcher);
    slot_times_free(&self->times);
    buckets_free(&self->buckets);
    occupancy_free(&self->occupancy);
    free(self->outcomes.items);
    free(self->row_room.items);
    free(self);
}

static const struct model_ops packet_ops = {
    .memory = memory,
    .forecast = forecast,
    .start = start,
    .emit = packets_emit,
    .interior = packets_interior,
    .absorb = packets_absorb,
    .gather = gather,
    .record = packets_record,
    .checkpoint = packets_checkpoint,
    .fingerprint = fingerprint,
    .describe = describe,
    .release = release,
};

static double words_per_hop(const struct simulation *simulation) {
    const double healthy = simulation->network->nodes > 1 << 21 ? 105 : 70;
    return simulation->faults.sought_reach ? 5 * healthy : healthy;
}

struct model *packets_create(struct simulation *simulation, struct schedule *schedule,
                             struct traffic *traffic, uint64_t seed, uint32_t rounds) {
    const uint32_t period = MAX(schedule->cycles, 1);
    if ((uint64_t)rounds * period > MAX_CYCLES) {
        takt_fail(simulation->error, TAKT_BAD_INPUT,
                  "%u permutations of %u cycles are past the limit of %u cycles; repeat fewer",
                  rounds, period, MAX_CYCLES);
        return NULL;
    }
    struct packet_model *self = allocate(1, sizeof *self, simulation->error);
    if (!self)
        return NULL;
    const uint64_t packets = (uint64_t)rounds * traffic_packets(traffic);
    *self = (struct packet_model){.model = {.ops = &packet_ops,
                                            .simulation = simulation,
                                            .cycles = rounds * period,
                                            .packets = packets,
                                            .id_limit = packets,
                                            .hops_per_node = traffic_per_node(traffic),
                                            .words_per_hop = words_per_hop(simulation)},
                                  .schedule = schedule,
                                  .traffic = traffic,
                                  .seed = seed,
                                  .rounds = rounds,
                                  .period = period};
    self->keeps_outcomes = simulation->recorder && simulation->recorder->detail >= DETAIL_PACKETS;
    if (simulation->recorder)
        simulation->recorder->scatters_loads = true;
    if (self->keeps_outcomes && traffic_packets(traffic) >= FEWEST_ROWS_WRITTEN_ALONE)
        simulation->recorder->round_cycles = period;
    self->model.hops = packets_sample(self, 2e4, &simulation->partition, NULL, NULL);
    return &self->model;
}

void packets_watch(struct model *model, struct watcher *watcher) {
    ((struct packet_model *)model)->watcher = watcher;
}
