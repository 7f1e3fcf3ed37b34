#include "routing/load_sample.h"

#include "core/progress.h"
#include "core/random.h"

enum { ROUNDS = 16, HOPS_PER_LINK = 400, FEWEST_HOPS_PER_LINK = 50 };
#define MOST_HOPS 4e7

double load_sample_hops(const takt_network *network) {
    const double links = (double)network->nodes * network->ports;
    return links * FEWEST_HOPS_PER_LINK > MOST_HOPS ? 0 : MIN(links * HOPS_PER_LINK, MOST_HOPS);
}

static size_t count_links(const struct load_sample *sample) {
    return (size_t)sample->links->nodes * sample->links->ports;
}

bool load_sample_init(struct load_sample *sample, const struct links *links, takt_error *error) {
    *sample = (struct load_sample){.links = links};
    sample->loads = allocate(count_links(sample), sizeof *sample->loads, error);
    return sample->loads != NULL;
}

void load_sample_free(struct load_sample *sample) {
    free(sample->loads);
}

/* Returns the packet's hops. It ends at a dead link. */
static uint32_t send(struct load_sample *sample, const takt_routing *routing, uint64_t index) {
    const takt_network *network = routing->network;
    const uint64_t draw = hash_pair(STREAM_ROUTING, index, 0);
    takt_node node = takt_terminal_node(network, (uint32_t)draw % network->terminals);
    const takt_node target =
        takt_terminal_node(network, (uint32_t)(draw >> 32) % network->terminals);
    if (!routing_reaches(routing, node, target))
        return 0;
    takt_route_state packet =
        routing_begin(routing, node, target, (uint32_t)(index % routing->variants));
    uint32_t hops = 0;
    for (takt_segment segment; (segment = routing_next(routing, node, &packet)).hops > 0;)
        for (hops += segment.hops; segment.hops > 0; segment.hops--) {
            sample->loads[(size_t)node * network->ports + segment.port]++;
            node = links_from(sample->links, node)[segment.port];
            if (node == TAKT_NO_NODE)
                return hops;
            __builtin_prefetch(&sample->loads[(size_t)node * network->ports], 1);
        }
    return hops;
}

/* A link costs 1, and steeply more as its load passes that which the average hop meets. */
static void set_prices(const struct load_sample *sample, float *prices) {
    double sum = 1;
    double squares = 1;
    for (size_t link = 0; link < count_links(sample); link++) {
        sum += sample->loads[link];
        squares += (double)sample->loads[link] * sample->loads[link];
    }
    for (size_t link = 0; link < count_links(sample); link++) {
        const double load = sample->loads[link] * sum / squares;
        const double fourth = load * load * load * load;
        prices[link] = (float)MIN(1 + fourth * fourth, 1e20);
    }
}

void load_sample_take(struct load_sample *sample, const takt_routing *routing, double hops,
                      float *prices) {
    const uint64_t share = (uint64_t)hops / ROUNDS + 1;
    struct progress progress = progress_begin("balancing the loads", ROUNDS);
    memset(sample->loads, 0, count_links(sample) * sizeof *sample->loads);
    uint64_t packets = 0;
    for (unsigned round = 0; round <= ROUNDS; round++) {
        progress_update(&progress, round);
        if (prices)
            set_prices(sample, prices);
        for (uint64_t work = 0; round < ROUNDS && work < share;)
            work += 1 + send(sample, routing, packets++);
    }
    sample->packets = (double)packets;
    sample->busiest = sample->mean = 0;
    for (size_t link = 0; link < count_links(sample); link++) {
        const double load = sample->loads[link] / (double)packets;
        sample->busiest = MAX(sample->busiest, load);
        sample->mean += load / (double)count_links(sample);
    }
}
