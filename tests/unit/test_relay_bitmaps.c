/* The relays' losses, as bitmaps find them, against following every block. */
#include "core/random.h"
#include "engine/waves/relay_bitmaps.h"
#include "schedule/alltoall/itinerary.h"
#include "support/testing.h"

static const char *const samples[] = {
    "hypercube:12",          "hypercube:6",    "hypercube:5:radix=3",   "multiring:1024",
    "multiring:625:radix=5", "torus:9x10x11",  "torus:3x40:oneway",     "torus:70",
    "multiring:4100",        "multiring:4608", "multiring:700:radix=3", "torus:5x5x10:twisted",
    "torus:8x4x8:twisted"};

enum { MOST_NODES = 4608, MOST_PORTS = 16, WANTED = 70 };

/* One link in 32 dies, at the start or half-way. */
static uint32_t death_of(takt_node node, takt_port port, uint32_t cycles) {
    const uint64_t draw = hash_pair(1, node, port) % 64;
    return draw < 2 ? 1 + (uint32_t)draw * cycles / 2 : NEVER_DIES;
}

static struct deaths some_deaths(const takt_network *network, uint32_t cycles) {
    static uint64_t first[MOST_PORTS + 1];
    static uint64_t links[MOST_PORTS * MOST_NODES];
    for (takt_port port = 0; port < network->ports; port++) {
        first[port + 1] = first[port];
        for (takt_node node = 0; node < network->nodes; node++)
            if (death_of(node, port, cycles) != NEVER_DIES)
                links[first[port + 1]++] = (uint64_t)node << 32 | death_of(node, port, cycles);
    }
    return (struct deaths){.first = first, .links = links};
}

/* Node 3 receives nothing. */
static struct packet_index some_packets(const takt_network *network) {
    static takt_node source_of[MOST_NODES];
    static takt_node way_back[MOST_NODES];
    for (takt_node node = 0; node < network->nodes; node++) {
        const takt_node other = hash_pair(2, node, 0) % (node + 1);
        source_of[node] = source_of[other];
        source_of[other] = node;
    }
    for (takt_node node = 0; node < network->nodes; node++)
        way_back[source_of[node]] = network_offset_between(network, node, source_of[node]);
    source_of[3] = TAKT_NO_NODE;
    static takt_node senders[MOST_NODES];
    static uint32_t first_sender[MOST_NODES + 1];
    for (takt_node offset = 0; offset < network->nodes; offset++) {
        const takt_node back = network_inverse(network, offset);
        first_sender[offset + 1] = first_sender[offset];
        for (takt_node source = 0; source < network->nodes; source++)
            if (way_back[source] == back)
                senders[first_sender[offset + 1]++] = source;
    }
    return (struct packet_index){.source_at = source_of,
                                 .first_sender = first_sender,
                                 .senders = senders,
                                 .way_back = way_back};
}

static bool is_lost(const takt_network *network, const struct itinerary *all,
                    const struct journey *journey, takt_node node) {
    for (uint32_t i = 0; journey && i < journey->steps; i++) {
        const struct step step = journey_steps(all, journey)[i];
        if (death_of(node, step.port, all->last) <= step.cycle)
            return true;
        node = takt_neighbour(network, node, step.port);
    }
    return false;
}

static void assert_finds(struct relay_bitmaps *bitmaps, const struct itinerary *all,
                         const takt_node *offsets, size_t count) {
    const takt_network *network = bitmaps->network;
    takt_error error = {0};
    const struct journey *journey_of[MOST_NODES] = {0};
    for (size_t i = 0; i < all->journeys.count; i++)
        journey_of[all->journeys.items[i].offset] = &all->journeys.items[i];
    const size_t needed = relay_bitmaps_plan(bitmaps, offsets, count, 1, &error);
    uint64_t *memory = test_malloc(needed * bitmaps->pitch * sizeof *memory);
    uint64_t *by_destination[WANTED];
    relay_bitmaps_find(bitmaps, &(struct host_memory){memory}, by_destination);
    for (size_t i = 0; i < count; i++) {
        const uint64_t *lost =
            path_losses_move_back(&bitmaps->paths, offsets[i], by_destination[i]);
        for (takt_node relay = 0; relay < network->nodes; relay++) {
            const takt_node source =
                bitmaps->index->source_at[network_product(network, relay, offsets[i])];
            if (bit_test(lost, relay) !=
                (source != TAKT_NO_NODE &&
                 is_lost(network, all, journey_of[network_offset_between(network, source, relay)],
                         source)))
                fail_msg("%s, offset %u, relay %u", network->name, offsets[i], relay);
        }
    }
    test_free(memory);
}

static void bitmaps_show_the_blocks_that_met_a_dead_link(void **state) {
    for (size_t sample = 0; sample < COUNT_OF(samples); sample++) {
        takt_error error = {0};
        takt_network *network = open_network(samples[sample]);
        struct itinerary_reader reader = {.alltoall = alltoall_open(network, false, &error)};
        const uint32_t cycles = alltoall_size(reader.alltoall)->cycles;
        struct itinerary all = {0};
        assert_true(alltoall_start(reader.alltoall, &error) &&
                    itinerary_read(&reader, 0, cycles, &all, &error));
        const struct deaths deaths = some_deaths(network, cycles);
        const struct packet_index index = some_packets(network);
        struct relay_bitmaps bitmaps = {0};
        assert_true(relay_bitmaps_init(&bitmaps, kernels_best(), network, &index, network->nodes,
                                       reader.alltoall, &deaths, &error));
        for (size_t count = 1; count <= WANTED; count += WANTED / 2 - 1) {
            takt_node offsets[WANTED];
            const size_t wanted = MIN(count, all.journeys.count);
            for (size_t i = 0; i < wanted; i++)
                offsets[i] =
                    all.journeys.items[(all.journeys.count / 3 + i) % all.journeys.count].offset;
            assert_finds(&bitmaps, &all, offsets, wanted);
        }
        relay_bitmaps_free(&bitmaps);
        itinerary_free(&all);
        itinerary_reader_free(&reader);
        alltoall_free(reader.alltoall);
        takt_network_free(network);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bitmaps_show_the_blocks_that_met_a_dead_link),
    };
    return run_with_each_instruction_set(tests, COUNT_OF(tests));
}
