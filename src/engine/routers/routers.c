/* The router model's life: sizing, starting, releasing. */
#include "core/random.h"
#include "engine/routers/allocator.h"

/* Sources and delay lines each keep a word or two for a packet that moves. */
enum { AGENDA_BYTES_PER_PACKET = 24, PACKET_ROW_BYTES = 32 };

/* The mean use of the links at which networks tend to saturate. */
#define SATURATING_USE 0.45

static const struct series_spec packet_columns = {
    "/packets",
    {{"source", COLUMN_I32, "terminal that sent the packet; the row is the packet's id"},
     {"destination", COLUMN_I32, "terminal that the packet was sent to"},
     {"hops", COLUMN_I64, "links that the packet's head crossed"},
     {"delivered", COLUMN_I32,
      "cycle in which the tail arrived; -1 if lost, -2 if unreachable, -3 if stranded"},
     {"created", COLUMN_I32, "cycle of its creation; 0 is before the first"},
     {"flits", COLUMN_I32, "its length"},
     {"injected", COLUMN_I32, "last cycle before its head left the source; -1 if it never did"}}};

/* Every head has room in a buffer, or a credit for one, but for one at each output and those
 * on their way out to a terminal. */
static double most_packets(const struct router_model *self, uint32_t routers) {
    const takt_router_design *design = &self->run.design;
    const uint32_t flits = self->run.workload->same_flits ? self->run.workload->flits : 1;
    const double per_channel = (double)ceil_div(design->buffer, flits) + 1;
    const double per_router =
        per_channel * design->vcs * self->router_ports +
        self->terminal_ports * (design->switch_delay + self->terminal_delay + 1.0);
    const double limit = self->run.most_under_way;
    return MIN(routers * per_router, limit > 0 ? limit : (double)self->model.id_limit);
}

static bool logs_hops(const struct simulation *simulation) {
    return simulation->recorder && simulation->recorder->detail == DETAIL_HOPS;
}

/* At the busiest moment: by Little's law if the load flows, and else in buffers that are about a
 * third full, since only those before the busiest links fill. */
static double likely_packets(const struct router_model *self, uint32_t routers) {
    const struct model *model = &self->model;
    const takt_network *network = model->simulation->network;
    const double share = (double)routers / network->nodes;
    const double all = (double)model->packets * share;
    if (self->run.packets_per_port > 0)
        return MIN(self->run.packets_per_port * routers * self->terminal_ports, all);
    if (self->run.load == 0)
        return MIN(most_packets(self, routers), all);
    const double use = self->run.load * network->terminals / network->nodes * model->hops /
                       MAX((double)model->packets, 1) / network->ports;
    return use < SATURATING_USE
               ? MIN(self->free_flowing * share * (1 + use), most_packets(self, routers))
               : MIN(most_packets(self, routers) / 3, all);
}

static double memory(const struct model *model, uint32_t routers) {
    const struct router_model *self = (const struct router_model *)model;
    const struct simulation *simulation = model->simulation;
    const double per_channel = (double)(sizeof(struct input) + sizeof(struct output) +
                                        !self->single_flits * sizeof(struct worm) +
                                        meets_dead_links(self) * sizeof *self->holders);
    const size_t per_terminal_port = (sizeof *self->outputs << self->shift) +
                                     sizeof(struct terminal_port) +
                                     self->has_envelopes * sizeof(struct outgoing);
    const size_t per_source =
        sizeof(struct source) + sizeof(struct sleeper) + sizeof *self->first_rows;
    const size_t per_port =
        sizeof(struct port) + routers_need_upstreams(simulation) * sizeof *self->upstreams +
        (self->run.load > 0) * sizeof *self->carried + self->has_slow_links * sizeof *self->free_at;
    const size_t per_packet = sizeof(struct packet) + AGENDA_BYTES_PER_PACKET +
                              self->has_envelopes * sizeof(struct envelope);
    const double per_router =
        self->router_channels * per_channel +
        (double)(self->router_ports * per_port + self->terminal_ports * per_terminal_port +
                 self->router_sources * per_source + sizeof(struct occupancy));
    double bytes = routers * per_router + likely_packets(self, routers) * (double)per_packet +
                   routers_plane_bytes(self, routers);
    if (simulation->recorder && simulation->recorder->detail >= DETAIL_PACKETS)
        bytes += (double)model->packets * routers / simulation->network->nodes *
                 (2 * sizeof(struct outcome) + PACKET_ROW_BYTES);
    if (logs_hops(simulation))
        bytes += (double)simulation->network->terminals * sizeof(uint64_t);
    return bytes;
}

static size_t source_outputs(const struct router_model *self) {
    return (size_t)self->model.simulation->range.count * self->terminal_ports << self->shift;
}

/* Heads read their outputs two at a time. */
static size_t output_bytes(const struct router_model *self) {
    return (self->channels + source_outputs(self) + 1) * sizeof *self->outputs;
}

/* What only runs with envelopes or with unlike links need. */
static bool allocate_options(struct router_model *self) {
    takt_error *error = self->model.simulation->error;
    const size_t terminal_ports = source_outputs(self) >> self->shift;
    const size_t ports = port_count(self) + terminal_ports;
    if (self->has_envelopes) {
        self->envelopes = allocate_pages(self->pool_size * sizeof *self->envelopes, error);
        self->outgoing = allocate(terminal_ports, sizeof *self->outgoing, error);
        self->chain_mask = (1U << bits_for(4 * terminal_ports + 1)) - 1;
        self->chains = allocate(self->chain_mask + 1, sizeof *self->chains, error);
    }
    if (self->run.design.injection_ports > 1)
        self->ejecting = allocate(terminal_ports, sizeof *self->ejecting, error);
    if (self->mixed_delays || self->has_slow_links)
        self->classes = allocate(ports, sizeof *self->classes, error);
    if (self->has_slow_links)
        self->free_at = allocate(ports, sizeof *self->free_at, error);
    return error_free(error);
}

static bool allocate_routers(struct router_model *self) {
    const struct simulation *simulation = self->model.simulation;
    takt_error *error = simulation->error;
    const uint32_t routers = simulation->range.count;
    const double pool = most_packets(self, routers) + 1;
    if (MAX(2.0 * simulation->partition.share * self->router_channels, pool) >= INT32_MAX)
        return refuse(error,
                      "%u routers with these buffers are too many for one rank; use more "
                      "ranks",
                      simulation->partition.share);
    self->channels = routers * self->router_channels;
    self->source_count = routers * self->router_sources;
    self->pool_size = (size_t)pool;
    self->inputs = allocate_pages(self->channels * sizeof *self->inputs, error);
    self->outputs = allocate_pages(output_bytes(self), error);
    self->worms = allocate_pages(self->channels * sizeof *self->worms, error);
    self->ports = allocate_pages(port_count(self) * sizeof *self->ports, error);
    self->carried = allocate_pages(port_count(self) * sizeof *self->carried, error);
    if (routers_need_upstreams(simulation))
        self->upstreams = allocate_pages(port_count(self) * sizeof *self->upstreams, error);
    self->heads = allocate_pages(self->pool_size * sizeof *self->heads, error);
    self->headers = allocate_pages(self->pool_size * sizeof *self->headers, error);
    self->injectors =
        allocate((size_t)routers * self->terminal_ports, sizeof *self->injectors, error);
    self->sources = allocate_huge(self->source_count * sizeof *self->sources, error);
    self->occupancy = allocate_huge(routers * sizeof *self->occupancy, error);
    self->sleepers = allocate(self->source_count + 1, sizeof *self->sleepers, error);
    self->batches = allocate_sparse(BATCHES * sizeof *self->batches, error);
    self->first_rows = allocate(self->source_count + 1, sizeof *self->first_rows, error);
    if (meets_dead_links(self))
        self->holders = allocate(self->channels, sizeof *self->holders, error);
    return error_free(error);
}

static bool allocate_agenda(struct router_model *self) {
    takt_error *error = self->model.simulation->error;
    for (enum line line = 0; line < LINES; line++)
        delay_init(&self->lines[line], line_delay(self, line), error);
    self->scratch = allocate_sparse(sizeof *self->scratch, error);
    self->parked_heads.bits = allocate(ceil_div(self->channels, 64), sizeof(uint64_t), error);
    self->parked_flits.bits = allocate(ceil_div(self->channels, 64), sizeof(uint64_t), error);
    self->parked_sources.bits = allocate(ceil_div(self->source_count, 64), sizeof(uint64_t), error);
    return error_free(error) && active_init(&self->sorter, self->channels, error) &&
           active_init(&self->sending, self->source_count, error);
}

static bool start(struct model *model) {
    struct router_model *self = (struct router_model *)model;
    struct simulation *simulation = model->simulation;
    self->keeps_outcomes = simulation->recorder && simulation->recorder->detail >= DETAIL_PACKETS;
    if (allocate_routers(self) && allocate_options(self) && allocate_agenda(self))
        routers_wire(self);
    if (!comm_agree(simulation->comm, simulation->error) ||
        (logs_hops(simulation) &&
         !host_memory_reserve(&self->rows_less_ids, simulation->comm,
                              simulation->network->terminals * sizeof(uint64_t),
                              simulation->error)))
        return false;
    if (self->run.grows && !self->run.load_end)
        self->run.workload->last_cycle = MAX_CYCLES;
    routers_plan_kernels(self);
    routers_open_sources(self);
    routers_share_rows(self);
    routers_sample(self);
    return comm_agree(simulation->comm, simulation->error);
}

static uint64_t fingerprint(struct model *model) {
    return ((struct router_model *)model)->run.workload->fingerprint;
}

static void release(struct model *model) {
    struct router_model *self = (struct router_model *)model;
    routers_free_planes(self);
    release_pages(self->inputs, self->channels * sizeof *self->inputs);
    release_pages(self->outputs, output_bytes(self));
    release_pages(self->worms, self->channels * sizeof *self->worms);
    release_pages(self->ports, port_count(self) * sizeof *self->ports);
    release_pages(self->carried, port_count(self) * sizeof *self->carried);
    release_pages(self->upstreams, port_count(self) * sizeof *self->upstreams);
    release_pages(self->heads, self->pool_size * sizeof *self->heads);
    release_pages(self->headers, self->pool_size * sizeof *self->headers);
    for (size_t line = 0; line < LINES; line++)
        delay_free(&self->lines[line]);
    free(self->parked_heads.bits);
    free(self->parked_flits.bits);
    free(self->parked_sources.bits);
    active_free(&self->sorter);
    active_free(&self->sending);
    release_pages(self->envelopes, self->pool_size * sizeof *self->envelopes);
    free(self->outgoing);
    free(self->chains);
    free(self->incoming.items);
    free(self->ejecting);
    free(self->classes);
    free(self->free_at);
    free(self->injectors);
    free(self->events.items);
    free(self->log.items);
    free(self->sources);
    free(self->occupancy);
    free(self->sleepers);
    release_pages(self->scratch, sizeof *self->scratch);
    release_pages(self->batches, BATCHES * sizeof *self->batches);
    free(self->first_rows);
    host_memory_close(&self->rows_less_ids);
    free(self->holders);
    free(self->far_ports.items);
    free(self->members.items);
    free(self->outcomes.items);
    free(self);
}

static const struct model_ops router_ops = {
    .memory = memory,
    .forecast = routers_forecast,
    .start = start,
    .emit = routers_cycle,
    .check_termination = routers_check_termination,
    .checkpoint = routers_checkpoint,
    .fingerprint = fingerprint,
    .describe = routers_describe,
    .release = release,
};

static void lay_out(struct router_model *self, const takt_network *network) {
    const takt_router_design *design = &self->run.design;
    self->shift = bits_for(design->vcs);
    self->router_sources = network->terminals_per_node;
    self->terminal_ports = self->router_sources * design->injection_ports;
    self->router_ports = network->ports + self->terminal_ports;
    self->router_channels = self->router_ports << self->shift;
    self->channel_bits = bits_for(self->router_channels);
    self->by_channels = divider_for(self->router_channels);
    self->by_sources = divider_for(self->router_sources);
    self->hop_limit = routers_hop_limit(network);
    routers_time_links(self);
    self->may_deadlock =
        design->vcs < self->run.routing->vc_classes || routing_is_from_file(self->run.routing);
    const takt_workload *workload = self->run.workload;
    self->has_envelopes = !workload->open_loop || workload->ops->sent || workload->ops->delivered ||
                          workload->packet_flits || workload->header_flits || self->run.watcher ||
                          design->injection_ports > 1 || self->has_slow_links;
    self->single_flits =
        workload->same_flits && workload_packet_flits(workload, workload->flits) == 1;
    self->class_vcs[TAKT_MAX_VCS] = (struct vc_range){0, (uint8_t)design->vcs};
    self->adaptive_vcs = routing_adaptive_vcs(self->run.routing, design->vcs);
    for (uint32_t vc_class = 0; vc_class < MIN(self->run.routing->vc_classes, TAKT_MAX_VCS);
         vc_class++)
        self->class_vcs[vc_class] = routing_class_vcs(self->run.routing, design->vcs, vc_class);
}

static void size_run(struct router_model *self) {
    const struct router_run *run = &self->run;
    const takt_network *network = self->model.simulation->network;

    const struct path_estimate paths = routers_estimate(run, QUICK_DRAWS);
    self->crossing = paths.crossing;
    self->settling = (uint32_t)MIN(2 * paths.latency, MAX_CYCLES / 8.0);
    self->free_flowing =
        network->terminals * MIN(paths.packets_share, 1) * run->load / paths.flits * paths.latency;
    const double sending = run->load > 0 ? run->load : run->design.injection_ports;
    self->likely_moves = MIN(sending * network->terminals / network->nodes * (paths.hops + 1),
                             self->router_ports / 2.0);
    self->cycle_cap = routers_cycle_cap(self);
    if (run->load > 0) {
        self->status = STATUS_MEASURING;
        workload_set_load(run->workload, run->load,
                          run->load_end ? run->load_end : routers_load_end(&self->model));
    }
    const double size = workload_size(run->workload);
    const double packets = size * paths.packets_share;
    const double link_cycles =
        packets * paths.flits * MAX(paths.hops / network->ports, 1) / network->nodes;
    self->model.packets = (uint64_t)packets;
    if (run->load == 0 && run->workload->open_loop) /* each flit moves once in a hop's cycles */
        self->likely_moves =
            MIN(self->likely_moves, packets * paths.flits / network->nodes / self->flit_delay);
    if (run->load == 0 && run->workload->open_loop && run->workload->last_cycle <= 1)
        self->batch_moves = packets * (paths.flits - 1) * (paths.hops + 1) / network->nodes;
    /* Chance cannot bring a steady load near twice its mean and a thousand more. */
    const double growth =
        run->grows && !run->load_end ? MAX((double)self->cycle_cap / run->window, 1) : 1;
    self->model.id_limit = (uint64_t)(run->load > 0 ? 2 * size * growth + 1000 : size);
    if (!run->workload->exact)
        self->model.id_limit = INT64_MAX;
    const double cycles = MAX(MAX(run->workload->last_cycle, run->likely_cycles), link_cycles);
    self->model.cycles = (uint32_t)MIN(cycles + self->settling, MAX_CYCLES);
    self->model.hops = packets * paths.hops;
    self->model.hops_per_node = network->ports;
    self->model.words_per_hop = routers_words_per_hop(self, paths.flits);
    self->model.schedule_bytes = (double)network->nodes * network->ports * sizeof(uint32_t);
}

struct model *routers_create(struct simulation *simulation, const struct router_run *run) {
    const takt_network *network = simulation->network;
    const uint32_t injection_ports = run->design.injection_ports == TAKT_ALL_PORTS
                                         ? MAX(network->ports, 1U)
                                         : run->design.injection_ports;
    const uint64_t terminal_ports = (uint64_t)network->terminals_per_node * injection_ports;
    if ((network->ports + terminal_ports) << bits_for(run->design.vcs) > MAX_ROUTER_CHANNELS) {
        takt_fail(simulation->error, TAKT_BAD_INPUT,
                  "%u ports, and %.0f for terminals, with %u virtual channels each are past a "
                  "router's limit of %d channels; use fewer of either",
                  network->ports, (double)terminal_ports, run->design.vcs, MAX_ROUTER_CHANNELS);
        return NULL;
    }
    struct router_model *self = allocate(1, sizeof *self, simulation->error);
    if (!self)
        return NULL;
    self->model = (struct model){&router_ops, simulation, &packet_columns, .next_check = 1};
    self->run = *run;
    self->run.design.injection_ports = injection_ports;
    self->routes_key = random_key(run->seed, STREAM_ROUTING);
    lay_out(self, network);
    size_run(self);
    return &self->model;
}
