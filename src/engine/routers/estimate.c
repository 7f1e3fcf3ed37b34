/* What a run will be like, from the paths of some of its packets. */
#include "core/random.h"
#include "engine/routers/internal.h"
#include "simulation/crossing.h"

enum { HOPS_PER_DRAW = 64, FORECAST_DRAWS = 1 << 17, FORECAST_HOPS = 1 << 23 };

double routers_free_latency(const struct router_run *run, const struct path_estimate *paths,
                            double hops) {
    const takt_router_design *design = &run->design;
    const takt_network *network = run->routing->network;
    const double router = design->route_delay + design->vc_delay + design->switch_delay;
    const double ends = 1 + 2.0 * routers_link_delay(design, network, network->link_classes);
    return ends + router + hops * (router + paths->link_delay) + paths->flits * paths->flit_period -
           paths->flit_period;
}

/* Far more than any detour takes. */
uint32_t routers_hop_limit(const takt_network *network) {
    return (uint32_t)MIN(UINT64_C(16) * network->nodes + (1 << 16), INT32_MAX);
}

struct walk {
    const struct router_run *run;
    uint32_t draws;
    double steps;                                      /* hops that were followed */
    double packets, hops, flits, link_cycles, periods; /* sums over the packets */
    /* Optional: what each rank would send. */
    const struct partition *partition;
    struct rank_traffic *ranks;
};

static void count_bytes(struct walk *walk, takt_node node, takt_node far, double flits,
                        double packets) {
    const int from = partition_owner(walk->partition, node);
    const int to = partition_owner(walk->partition, far);
    if (from != to) {
        walk->ranks[from].bytes += 8.0 * flits + packets * sizeof(struct packet);
        walk->ranks[to].bytes += 4.0 * flits;
    }
}

/* A path ends where a routing errs; the run itself then says what is wrong. */
static void walk_message(struct walk *walk) {
    const takt_routing *routing = walk->run->routing;
    const takt_network *network = routing->network;
    const takt_router_design *design = &walk->run->design;
    const takt_workload *workload = walk->run->workload;
    const uint32_t draw = walk->draws++;
    takt_message message;
    if (!workload_sample(workload, draw, &message))
        return;
    takt_node node = takt_terminal_node(network, message.source);
    const takt_node destination = takt_terminal_node(network, message.destination);
    if (!routing_reaches(routing, node, destination))
        return;
    const uint32_t variant = (uint32_t)(hash_pair(STREAM_ROUTING, draw, 0) % routing->variants);
    takt_route_state route_state = routing_begin(routing, node, destination, variant);
    const double packets = (double)workload_packets(workload, message.flits);
    const double flits = (double)message.flits + packets * workload->header_flits;
    const double last_step = walk->steps + routers_hop_limit(network);
    double period = routers_flit_period(design, network->link_classes);
    for (takt_segment segment = {0}; walk->steps < last_step; segment.hops--) {
        if (segment.hops == 0)
            segment = routing_next(routing, node, &route_state);
        const takt_node far = segment.hops > 0 && segment.port < network->ports
                                  ? takt_neighbour(network, node, segment.port)
                                  : TAKT_NO_NODE;
        if (far == TAKT_NO_NODE)
            break;
        const unsigned link_class = takt_link_class(network, node, segment.port);
        walk->steps++;
        walk->hops += packets;
        walk->link_cycles += packets * routers_link_delay(design, network, link_class);
        period = MAX(period, routers_flit_period(design, link_class));
        if (walk->ranks)
            count_bytes(walk, node, far, flits, packets);
        node = far;
    }
    walk->packets += packets;
    walk->flits += flits;
    walk->periods += packets * period;
}

struct path_estimate routers_estimate(const struct router_run *run, uint32_t draws) {
    const takt_router_design *design = &run->design;
    struct walk walk = {.run = run};
    while (walk.draws < draws && walk.steps < draws * HOPS_PER_DRAW)
        walk_message(&walk);
    const double packets = MAX(walk.packets, 1);
    struct path_estimate paths = {
        walk.packets / walk.draws, walk.hops / packets, MAX(walk.flits, 1) / packets,
        .link_delay = walk.hops > 0 ? walk.link_cycles / walk.hops : design->link_delay,
        .flit_period = MAX(walk.periods / packets, 1)};
    const double round_trip =
        design->switch_delay + 2 * paths.link_delay + design->credit_delay + 1;
    paths.latency = routers_free_latency(run, &paths, paths.hops);
    paths.crossing =
        paths.latency + (paths.flits - 1) * MAX(round_trip / design->buffer - paths.flit_period, 0);
    return paths;
}

double routers_words_per_hop(const struct router_model *self, double flits) {
    enum {
        HEAD = 240,
        FLIT = 70,
        PACKET = 1000,
        CYCLE = 4000,
        NEW_CHANNEL = 120,
        CACHED = 1 << 20
    };
    const struct model *model = &self->model;
    const double channels = (double)model->simulation->network->nodes * self->router_channels;
    const double hops = MAX(model->hops, 1);
    const double busy_cycles = MIN(model->cycles, hops * (flits + self->flit_delay));
    const double once =
        PACKET * (double)model->packets + CYCLE * busy_cycles + NEW_CHANNEL * channels;
    return (HEAD + FLIT * flits) * (channels > CACHED ? 2.5 : 1) +
           (once + self->run.workload_words) / hops;
}

/* Credits flow against the links, so the ranks at both ends of a link write to each other. */
static uint32_t count_neighbours(const takt_network *network, const struct partition *partition,
                                 int rank, int *seen_by, takt_error *error) {
    crossing_list crossings = {0};
    uint32_t count = 0;
    for (takt_port port = 0; port < network->ports; port++)
        for (int back = 0; back <= network_is_cayley(network); back++) {
            crossings_find(&crossings, network, port, back ? INCOMING : OUTGOING, partition, rank,
                           error);
            for (size_t i = 0; i < crossings.count; i++) {
                count += seen_by[crossings.items[i].peer] != rank + 1;
                seen_by[crossings.items[i].peer] = rank + 1;
            }
        }
    free(crossings.items);
    return count;
}

bool routers_forecast(struct model *model, const struct partition *partition,
                      struct rank_traffic *ranks) {
    const struct router_model *self = (const struct router_model *)model;
    takt_error *error = model->simulation->error;
    struct walk walk = {.run = &self->run, .partition = partition, .ranks = ranks};
    while (partition->ranks > 1 && walk.draws < FORECAST_DRAWS && walk.steps < FORECAST_HOPS)
        walk_message(&walk);
    int *seen_by = allocate((size_t)partition->ranks, sizeof *seen_by, error);
    for (int rank = 0; seen_by && walk.draws > 0 && rank < partition->ranks; rank++) {
        const double bytes = ranks[rank].bytes * workload_size(self->run.workload) / walk.draws;
        const double link_cycles =
            (double)model->cycles *
            count_neighbours(model->simulation->network, partition, rank, seen_by, error);
        ranks[rank].bytes = bytes + MIN(8 * link_cycles, bytes); /* the cycles' stamps */
        ranks[rank].messages = link_cycles / self->lookahead;
    }
    free(seen_by);
    return error_free(error);
}
