#include "engine/waves/repair.h"

#include "core/progress.h"
#include "schedule/alltoall/spaced.h"
#include "schedule/repair/bypass.h"

enum { MOST_STRAY_HOPS = 1 << 25, GREED = 3 };

struct stretching {
    const takt_network *network;
    const struct alltoall_size *size;
    bool single_port;
};

/* Where only one wave may move at a time, it must complete its hop within the stretched cycle. */
static uint32_t stretch_for(const struct stretching *stretching, uint32_t period,
                            const uint32_t *latencies) {
    uint32_t longest = 1;
    for (takt_port port = 0; stretching->single_port && port < stretching->network->ports; port++)
        longest = MAX(longest, latencies[port]);
    return (uint32_t)ceil_div(longest, period) * period;
}

/* The ports' loads, and a ramp for the last waves, whose words are taken to be twice the mean. */
static uint64_t estimate_cycles(void *context, uint32_t period, const uint32_t *latencies) {
    const struct stretching *stretching = context;
    const struct alltoall_size *size = stretching->size;
    const uint32_t stretch = stretch_for(stretching, period, latencies);
    uint64_t waiting = 0;
    for (takt_port port = 0; port < stretching->network->ports; port++)
        waiting += size->port_loads[port] * (MAX(latencies[port], stretch) - stretch);
    return (uint64_t)size->cycles * stretch + ceil_div(2 * waiting, stretching->network->nodes);
}

static int by_link(const void *left, const void *right) {
    const struct detour *a = left;
    const struct detour *b = right;
    return a->port != b->port ? a->port - b->port : (a->node > b->node) - (a->node < b->node);
}

static void plan_detours(struct wave_repair *repair, const struct simulation *simulation,
                         struct stretching stretching) {
    const takt_network *network = simulation->network;
    takt_error *error = simulation->error;
    const takt_port ports = network->ports;
    struct detours *detours = &repair->detours;
    bool *used = allocate(ports, sizeof *used, error);
    for (takt_port port = 0; used && port < ports; port++)
        used[port] = !network_port_failed(network, port);
    const struct detour_request request = {network, simulation->faults.known, repair->reach,
                                           used,    estimate_cycles,          &stretching};
    repair->first_detour = allocate(ports + 1U, sizeof *repair->first_detour, error);
    repair->durations = allocate(ports, sizeof *repair->durations, error);
    if (error_free(error) && detours_plan(detours, &request, error)) {
        repair->stretch = stretch_for(&stretching, detours->period, detours->latencies);
        for (takt_port port = 0; port < ports; port++) {
            repair->durations[port] = (uint32_t)ceil_div(detours->latencies[port], repair->stretch);
            repair->longest_duration = MAX(repair->longest_duration, repair->durations[port]);
        }
        if (detours->list.count > 0)
            qsort(detours->list.items, detours->list.count, sizeof(struct detour), by_link);
        for (size_t i = 0; i < detours->list.count; i++)
            repair->first_detour[detours->list.items[i].port + 1]++;
        for (takt_port port = 0; port < ports; port++)
            repair->first_detour[port + 1] += repair->first_detour[port];
    }
    free(used);
    for (takt_node node = 0; node < network->nodes; node++)
        if (!reach_in_largest(repair->reach, node))
            (void)list_push(&repair->guests, node, error);
}

size_t wave_repair_find(const struct wave_repair *repair, takt_port port, takt_node node) {
    size_t first = repair->first_detour[port];
    for (size_t end = repair->first_detour[port + 1]; first < end;) {
        const size_t middle = (first + end) / 2;
        if (repair->detours.list.items[middle].node < node)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

bool wave_repair_replaces(const struct wave_repair *repair, takt_port port, takt_node node) {
    const size_t at = wave_repair_find(repair, port, node);
    return at < repair->first_detour[port + 1] && repair->detours.list.items[at].node == node;
}

struct stray_planner {
    struct wave_repair *repair;
    struct simulation *simulation;
    struct bypass_search search;
    uint32_t *busy_cycles; /* by link: counted from the waves' last cycle */
    uint32_t start;
};

/* A path's cost is its arrival, and links serve the strays in the order of their planning. */
static uint32_t cross(void *context, takt_node node, takt_port port, uint32_t cycle) {
    const struct stray_planner *planner = context;
    return MAX(cycle, planner->busy_cycles[link_number(planner->search.network, node, port)]) + 1;
}

static void add_event(struct stray_planner *planner, struct stray_event event) {
    if (range_holds(planner->simulation->range, event.node))
        (void)list_push(&planner->repair->events, event, planner->simulation->error);
}

/* Sends a block along the path that was found last. */
static void send_stray(struct stray_planner *planner, uint64_t block, takt_node destination) {
    struct wave_repair *repair = planner->repair;
    const struct simulation *simulation = planner->simulation;
    const takt_node source = planner->search.path.items[0].node;
    uint32_t cycle = 0;
    bool lost = false;
    for (size_t i = 0; i < planner->search.path.count; i++) {
        const struct bypass_hop hop = planner->search.path.items[i];
        cycle = cross(planner, hop.node, hop.port, cycle);
        planner->busy_cycles[link_number(simulation->network, hop.node, hop.port)] = cycle;
        if (lost)
            continue;
        lost = deaths_cycle_of(&repair->deaths, hop.node, hop.port) <= planner->start + cycle;
        add_event(planner, (struct stray_event){block, planner->start + cycle, hop.node, hop.port,
                                                lost ? STRAY_IS_LOST : STRAY_HOPS});
    }
    cycle += planner->start;
    if (!lost)
        add_event(planner, (struct stray_event){block, cycle, destination, .step = STRAY_ARRIVES});
    if (range_holds(simulation->range, source)) {
        uint32_t *last = &repair->stray_arrivals[source - simulation->range.first];
        *last = MAX(*last, cycle);
    }
    repair->cycles = MAX(repair->cycles, cycle);
    repair->strays++;
    repair->stray_hops += planner->search.path.count;
}

/* Blocks `first` to `last` of a source. False if they have no path. */
static bool send_strays(struct stray_planner *planner, takt_node source, takt_node destination,
                        takt_node first, takt_node last) {
    const takt_network *network = planner->simulation->network;
    takt_error *error = planner->simulation->error;
    if (!reach_has_path(planner->repair->reach, source, destination)) {
        planner->repair->unreachable += last - first + 1;
        return false;
    }
    if (!planner->busy_cycles && bypass_init(&planner->search, error))
        planner->busy_cycles =
            allocate((size_t)network->nodes * network->ports, sizeof(uint32_t), error);
    if (!error_free(error) || !bypass_run(&planner->search, source, destination, error))
        return true;
    if (planner->repair->stray_hops + (last - first + 1) * planner->search.path.count >
        MOST_STRAY_HOPS)
        takt_fail(error, TAKT_BAD_INPUT,
                  "the faults split %s, and the blocks outside its largest part would take more "
                  "than the limit of %d hops; fail fewer",
                  network->name, MOST_STRAY_HOPS);
    for (takt_node number = first; number <= last && error_free(error); number++)
        send_stray(planner, (uint64_t)source * network->nodes + number, destination);
    return true;
}

static void plan_stray_packets(struct stray_planner *planner, const struct traffic *traffic) {
    struct wave_repair *repair = planner->repair;
    const takt_node blocks = planner->simulation->network->nodes - 1;
    for (uint32_t id = 0; id < traffic_packets(traffic); id++) {
        takt_node source = 0;
        takt_node destination = 0;
        traffic_sources(traffic, &id, 1, &source);
        traffic_destinations(traffic, &id, 1, &destination);
        if (reach_in_largest(repair->reach, source) && reach_in_largest(repair->reach, destination))
            continue;
        if (source == destination)
            repair->in_place += blocks;
        else
            repair->unreachable_packets += !send_strays(planner, source, destination, 1, blocks);
    }
}

static void plan_stray_blocks(struct stray_planner *planner) {
    struct wave_repair *repair = planner->repair;
    const takt_network *network = planner->simulation->network;
    if (reach_is_connected(repair->reach)) {
        const uint64_t served = repair->reach->largest_size;
        repair->unreachable =
            network->nodes * (network->nodes - UINT64_C(1)) - served * (served - 1);
        repair->unreachable_packets = served > 1 ? repair->guests.count : network->nodes;
        return;
    }
    struct progress progress = progress_begin("rerouting", network->nodes);
    for (takt_node source = 0; source < network->nodes && error_free(planner->simulation->error);
         source++) {
        const bool served = reach_in_largest(repair->reach, source);
        bool sends = served && repair->reach->largest_size > 1;
        for (size_t i = 0; i < (served ? repair->guests.count : network->nodes); i++) {
            const takt_node destination = served ? repair->guests.items[i] : (takt_node)i;
            const takt_node number = network_offset_between(network, source, destination);
            if (number > 0)
                sends |= send_strays(planner, source, destination, number, number);
        }
        repair->unreachable_packets += !sends;
        progress_update(&progress, source);
    }
}

static int by_cycle(const void *left, const void *right) {
    const struct stray_event *a = left;
    const struct stray_event *b = right;
    return (a->cycle > b->cycle) - (a->cycle < b->cycle);
}

static void plan_strays(struct wave_repair *repair, struct simulation *simulation,
                        const struct traffic *traffic) {
    struct stray_planner planner = {repair, simulation,
                                    .search = {simulation->network, simulation->faults.known, cross,
                                               &planner, GREED, .patience = UINT64_MAX},
                                    .start = repair->cycles};
    repair->stray_arrivals = allocate(simulation->range.count, sizeof(uint32_t), simulation->error);
    if (repair->stray_arrivals && traffic)
        plan_stray_packets(&planner, traffic);
    else if (repair->stray_arrivals)
        plan_stray_blocks(&planner);
    if (repair->events.count > 0)
        qsort(repair->events.items, repair->events.count, sizeof(struct stray_event), by_cycle);
    bypass_free(&planner.search);
    free(planner.busy_cycles);
}

bool wave_repair_plan(struct wave_repair *repair, struct simulation *simulation,
                      struct alltoall *alltoall, bool single_port, const struct traffic *traffic) {
    takt_error *error = simulation->error;
    *repair = (struct wave_repair){.stretch = 1, .reach = faults_reach(&simulation->faults, error)};
    if (!deaths_gather(&repair->deaths, simulation, MAX_CYCLES))
        return false;
    const struct alltoall_size *size = alltoall_size(alltoall);
    plan_detours(repair, simulation, (struct stretching){simulation->network, size, single_port});
    if (error_free(error) && alltoall_prepare(alltoall, error) && repair->longest_duration > 1 &&
        !size->estimated && !dry_run_skips(100.0 * (double)size->hops))
        repair->spaced = alltoall_space_out(alltoall, repair->durations, error);
    if (repair->spaced)
        size = alltoall_size(repair->spaced);
    const uint64_t cycles = (traffic ? 2 : 1) * (uint64_t)size->cycles * repair->stretch;
    repair->cycles = (uint32_t)cycles;
    if (cycles > MAX_CYCLES - MOST_STRAY_HOPS)
        takt_fail(error, TAKT_BAD_INPUT,
                  "the detours round these faults stretch each cycle to %u, past the limit of %u "
                  "cycles in all; fail fewer",
                  repair->stretch, MAX_CYCLES);
    if (error_free(error))
        plan_strays(repair, simulation, traffic);
    return comm_agree(simulation->comm, error);
}

void wave_repair_free(struct wave_repair *repair) {
    detours_free(&repair->detours);
    deaths_free(&repair->deaths);
    alltoall_free(repair->spaced);
    free(repair->durations);
    free(repair->first_detour);
    free(repair->guests.items);
    free(repair->events.items);
    free(repair->stray_arrivals);
}

/* The first cycle before the stretch in which a hop with this delay would find its link dead. */
static uint32_t unstretched(const struct wave_repair *repair, uint32_t death, uint32_t delay) {
    return death <= delay ? 1 : (uint32_t)ceil_div(death - delay - 1, repair->stretch) + 1;
}

void wave_repair_add_faults(const struct wave_repair *repair, struct faults *faults,
                            takt_error *error) {
    const struct deaths *deaths = &repair->deaths;
    const struct detours *detours = &repair->detours;
    for (takt_port port = 0; port < faults->network->ports; port++)
        for (size_t i = deaths->first[port]; i < deaths->first[port + 1]; i++) {
            const takt_node node = (takt_node)(deaths->links[i] >> 32);
            const uint32_t death = (uint32_t)deaths->links[i];
            if (death != KNOWN_BEFOREHAND && !wave_repair_replaces(repair, port, node))
                faults_add_link(faults, node, port, unstretched(repair, death, 0), error);
        }
    for (size_t i = 0; i < detours->list.count; i++) {
        const struct detour detour = detours->list.items[i];
        takt_node node = detours->hosts[detour.node];
        for (uint32_t at = detour.first_hop; at < detour.first_hop + detour.hop_count; at++) {
            const struct detour_hop hop = detours->hops.items[at];
            const uint32_t death = deaths_cycle_of(deaths, node, hop.port);
            if (death != NEVER_DIES)
                faults_add_link(faults, detour.node, detour.port,
                                unstretched(repair, death, hop.delay), error);
            node = takt_neighbour(faults->network, node, hop.port);
        }
        if (node != detours->hosts[takt_neighbour(faults->network, detour.node, detour.port)])
            takt_fail(error, TAKT_MACHINE,
                      "the detour of link %u:%u ends at node %u; please report this bug",
                      detour.node, detour.port, node);
    }
}
