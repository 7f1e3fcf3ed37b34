/* What a run of routers reports, in its summary and its trace. */
#include "engine/routers/internal.h"
#include "trace/store.h"

#include <math.h>

/* Flits on the links in the measured cycles, and in the fullest router ever. */
IN_PASSES static void add_loads(struct router_model *self, double cycles, takt_results *results) {
    const struct simulation *simulation = self->model.simulation;
    const takt_network *network = simulation->network;
    uint64_t totals[] = {0, 0};
    uint32_t busiest = 0;
    uint32_t fullest = 0;
    for (uint32_t router = 0; router < simulation->range.count; router++) {
        const size_t first = (size_t)router * self->router_ports;
        for (size_t port = first; port < first + network->ports; port++) {
            totals[0] += flits_carried(self, port);
            totals[1] += self->ports[port].link != ABSENT;
            busiest = MAX(busiest, flits_carried(self, port));
        }
        fullest = MAX(fullest, self->occupancy[router].peak);
    }
    for (uint32_t router = 0; simulation->recorder && router < simulation->range.count; router++)
        simulation->recorder->peaks[router] = self->occupancy[router].peak;
    double most[] = {busiest, fullest};
    comm_sum(simulation->comm, totals, COUNT_OF(totals));
    comm_max(simulation->comm, most, COUNT_OF(most));
    results->link_load_mean = (double)totals[0] / (double)MAX(totals[1], 1) / cycles;
    results->link_load_max = most[0] / cycles;
    results->peak_buffer = (uint64_t)most[1];
}

static void add_latencies(const struct router_model *self, double terminal_cycles,
                          takt_results *results) {
    const struct latencies all = batches_summarise(self->batches);
    results->accepted =
        (takt_estimate){all.flits.value / terminal_cycles, all.flits.half_width / terminal_cycles};
    results->offered = self->run.load > 0 ? (double)self->offered_flits / terminal_cycles : NAN;
    results->latency_mean = all.mean;
    results->latency_p50 = all.p50;
    results->latency_p99 = all.p99;
    results->latency_max = isnan(all.mean.value) ? NAN : (double)self->maxima[LONGEST_LATENCY];
    results->network_latency_mean = all.network_mean;
    results->network_latency_max =
        isnan(all.network_mean.value) ? NAN : (double)self->maxima[LONGEST_IN_NETWORK];
    results->hops_mean = all.hops_mean;
    if (self->run.load == 0 || self->status != STATUS_OK)
        results->accepted.half_width = results->latency_mean.half_width =
            results->latency_p99.half_width = results->network_latency_mean.half_width = NAN;
}

takt_results routers_finish(struct model *model, const struct totals *totals) {
    struct router_model *self = (struct router_model *)model;
    struct simulation *simulation = model->simulation;
    uint64_t *sums = self->sums;
    (self->status == STATUS_DEADLOCK ? routers_use_lists : routers_settle_counts)(self);
    comm_sum(simulation->comm, sums, SUMS);
    batches_add_up(simulation->comm, self->batches, &self->maxima[LONGEST_LATENCY]);
    takt_results results = {.status = (enum takt_run_status)self->status,
                            .cycles = simulation->cycle,
                            .last_arrival = totals->last_delivery,
                            .warmup = self->run.warmup,
                            .measured_cycles =
                                self->run.load > 0 ? self->run.window : simulation->cycle,
                            .messages = self->messages,
                            .packets = self->packets,
                            .delivered = totals->delivered,
                            .lost = totals->lost,
                            .unreachable = sums[SUM_UNREACHABLE],
                            .stranded = self->packets - sums[SUM_ENDED] - sums[SUM_UNREACHABLE],
                            .hops = totals->hops,
                            .flit_hops = sums[SUM_FLIT_HOPS],
                            .digest = totals->digest};
    add_latencies(self, (double)results.measured_cycles * simulation->network->terminals, &results);
    add_loads(self, results.measured_cycles, &results);
    if (self->status == STATUS_DEADLOCK)
        results.deadlock = routers_find_deadlock(self);
    if (self->keeps_outcomes)
        routers_write_packets(self);
    return results;
}

static void write_terminals(const struct simulation *simulation, struct store *store) {
    static const struct column_spec spec = {"switch", COLUMN_U32,
                                            "by terminal: the node that it hangs on"};
    const takt_network *network = simulation->network;
    const takt_terminal first = takt_first_terminal(network, simulation->range.first);
    const uint32_t count =
        takt_first_terminal(network, simulation->range.first + simulation->range.count) - first;
    struct dataset *dataset = store_add(store, "/terminals", &spec, network->terminals, 0);
    takt_node *nodes = allocate(count, sizeof *nodes, simulation->error);
    for (uint32_t i = 0; nodes && i < count; i++)
        nodes[i] = takt_terminal_node(network, first + i);
    if (nodes)
        dataset_write(dataset, first, count, nodes);
    free(nodes);
}

void routers_describe(struct model *model, struct store *store) {
    static const struct column_spec spec = {
        "flits", COLUMN_U32, "flits carried in the measured cycles, by node and port"};
    const struct router_model *self = (const struct router_model *)model;
    const struct simulation *simulation = model->simulation;
    const size_t ports = simulation->network->ports;
    struct dataset *dataset = store_add(store, "/links", &spec, simulation->network->nodes, ports);
    uint32_t *flits = allocate(simulation->range.count, ports * sizeof *flits, simulation->error);
    for (size_t router = 0; flits && router < simulation->range.count; router++)
        for (size_t port = 0; port < ports; port++)
            flits[router * ports + port] = flits_carried(self, router * self->router_ports + port);
    if (flits)
        dataset_write(dataset, simulation->range.first, simulation->range.count, flits);
    free(flits);
    if (!network_has_a_terminal_per_node(simulation->network))
        write_terminals(simulation, store);
}
