#include "core/random.h"
#include "plan/timetable.h"
#include "support/testing.h"

#include <stdio.h>
#include <stdlib.h>

struct lane {
    node_id route, at;
    uint32_t done, left, last_cycle;
};

/* Follows a timetable with nothing but the network's ports. */
struct replay {
    const struct network *network;
    const struct timetable_size *size;
    struct lane *lanes;
    uint32_t *lengths; /* per route, once it has arrived */
    uint64_t *loads;
    uint32_t cycle, longest;
    uint64_t digest;
};

static void follow_hop(struct replay *replay, const struct lane_hop *hop) {
    assert_true(hop->lane < replay->size->lanes && hop->port < replay->network->ports);
    struct lane *lane = &replay->lanes[hop->lane];
    assert_true(lane->last_cycle < replay->cycle);
    if (lane->left == 0)
        *lane = (struct lane){.route = hop->route, .left = hop->left + 1};
    assert_true(hop->route == lane->route && hop->done == lane->done++);
    assert_true(hop->left == --lane->left);
    lane->at = network_neighbour(replay->network, lane->at, hop->port);
    lane->last_cycle = replay->cycle;
    replay->loads[hop->port]++;
    replay->digest = hash_pair(replay->digest, hop->route, (uint64_t)hop->lane << 16 | hop->port);
    if (lane->left == 0) {
        assert_true(lane->at == hop->route && replay->lengths[hop->route] == 0);
        replay->lengths[hop->route] = lane->done;
        replay->longest = MAX(replay->longest, lane->done);
    }
}

/* A multiring's words are its digit paths, so they do not wrap around. */
static void assert_words_are_shortest(const struct replay *replay) {
    const struct network *network = replay->network;
    const bool carries =
        network_is_all_digits(network) && network->digit_count > network->axis_count;
    assert_int_equal(replay->lengths[0], 0);
    for (node_id route = 0; route < network->nodes; route++) {
        assert_true(route == 0 || replay->lengths[route] > 0);
        uint32_t digits_set = 0;
        for (unsigned d = 0; carries && d < network->digit_count; d++)
            digits_set += route / network->digits[d].stride % network->digits[d].side != 0;
        assert_true(!carries || replay->lengths[route] == digits_set);
        for (port_id port = 0; !carries && port < network->ports; port++)
            assert_true(replay->lengths[network_neighbour(network, route, port)] <=
                        replay->lengths[route] + 1);
    }
}

static void assert_size_is_true(const struct replay *replay, bool single_port) {
    uint64_t hops = 0;
    uint64_t bound = replay->longest;
    for (port_id port = 0; port < replay->network->ports; port++) {
        assert_int_equal(replay->loads[port], replay->size->port_loads[port]);
        hops += replay->loads[port];
        bound = MAX(bound, replay->loads[port]);
    }
    assert_int_equal(replay->size->hops, hops);
    if (single_port || network_is_all_digits(replay->network))
        assert_int_equal(replay->size->lower_bound, single_port ? hops : bound);
    else
        assert_in_range(replay->size->lower_bound, ceil_div(hops, replay->network->ports), bound);
    assert_int_equal(replay->size->cycles, replay->cycle);
    for (lane_id lane = 0; lane < replay->size->lanes; lane++)
        assert_true(replay->lanes[lane].last_cycle > 0 && replay->lanes[lane].left == 0);
}

/* Returns a digest of the timetable. */
static uint64_t check_replay(const struct network *network, struct timetable *timetable,
                             bool single_port) {
    struct replay replay = {.network = network, .size = timetable_size(timetable)};
    replay.lanes = test_calloc(replay.size->lanes, sizeof *replay.lanes);
    replay.lengths = test_calloc(network->nodes, sizeof *replay.lengths);
    replay.loads = test_calloc(network->ports, sizeof *replay.loads);
    const struct lane_hop *hops = NULL;
    for (size_t count = 0; (count = timetable_next(timetable, &hops)) > 0;) {
        replay.cycle++;
        assert_true(!single_port || count == 1);
        for (size_t i = 0; i < count; i++) {
            assert_true(i == 0 || hops[i - 1].port < hops[i].port);
            follow_hop(&replay, &hops[i]);
        }
    }
    assert_int_equal(timetable_next(timetable, &hops), 0);
    assert_words_are_shortest(&replay);
    assert_size_is_true(&replay, single_port);
    test_free(replay.lanes);
    test_free(replay.lengths);
    test_free(replay.loads);
    return replay.digest;
}

static struct timetable *prepared(const struct network *network, bool single_port) {
    struct error error = {0};
    struct timetable *timetable = timetable_open(network, single_port, &error);
    assert_no_error(&error);
    assert_true(timetable_prepare(timetable, &error));
    return timetable;
}

static struct timetable_size checked_size(const struct network *network, bool single_port) {
    struct timetable *timetable = prepared(network, single_port);
    check_replay(network, timetable, single_port);
    struct timetable_size size = *timetable_size(timetable);
    size.port_loads = NULL;
    timetable_free(timetable);
    return size;
}

static unsigned draw(uint64_t seed, uint64_t index, unsigned low, unsigned high) {
    return low + (unsigned)(hash_pair(7, seed, index) % (high - low + 1));
}

static struct network *seeded_shape(uint64_t seed) {
    char text[100];
    if (seed % 4 == 0) {
        const unsigned radix = draw(seed, 0, 2, seed % 8 ? 5 : 60);
        sprintf(text, "multiring:%u:radix=%u", draw(seed, 1, 2, seed % 3 ? 1500 : 40), radix);
    } else if (seed % 16 == 1) {
        sprintf(text, "hypercube:%u:radix=%u", draw(seed, 0, 1, 4), draw(seed, 1, 2, 6));
    } else {
        const unsigned widest[] = {70, 24, 9, 5, 3};
        const unsigned axes = draw(seed, 0, 1, COUNT_OF(widest));
        char *end = text + sprintf(text, "torus");
        for (unsigned a = 0; a < axes; a++)
            end += sprintf(end, "%c%u", a ? 'x' : ':', draw(seed, a + 1, 2, widest[axes - 1]));
        sprintf(end, "%s", seed % 4 == 2 ? ":oneway" : "");
    }
    return open_network(text);
}

static void seeded_shapes_meet_the_bound_in_few_lanes(void **state) {
    for (uint64_t seed = 0; seed < 600; seed++) {
        struct network *network = seeded_shape(seed);
        const bool single_port = seed % 7 == 0;
        const struct timetable_size size = checked_size(network, single_port);
        if (size.cycles != size.lower_bound || size.lanes > (single_port ? 1 : 2U * network->ports))
            fail_msg("%s: %u cycles for a bound of %u, in %u lanes", network->name, size.cycles,
                     size.lower_bound, size.lanes);
        network_free(network);
    }
}

static void lengths_follow_the_closed_forms(void **state) {
    const struct {
        const char *network;
        uint32_t single_port, all_port;
    } cases[] = {
        {"hypercube:1", 1, 1},
        {"hypercube:10", 10 * 512, 1024 / 2},
        {"hypercube:5:radix=3", 5 * 2 * 81, 243 / 3},
        {"hypercube:2:radix=70", 2 * 69 * 70, 4900 / 70},
        {"multiring:1024:radix=4", 5 * 3 * 256, 1024 / 4},
        {"torus:8x8x8", 3 * 8 * 512 / 4, 8 * 512 / 8},
        {"torus:2x2x2x2", 4 * 2 * 16 / 4, 2 * 16 / 8},
        {"torus:2x2x2", 3 * 2 * 8 / 4, 3}, /* the longest route decides */
        {"torus:7x7", 2 * 48 * 49 / (4 * 7), 48 * 49 / (8 * 7)},
        {"torus:6x6:oneway", 2 * 6 * 15, 6 * 15},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct network *network = open_network(cases[i].network);
        assert_int_equal(checked_size(network, true).cycles, cases[i].single_port);
        assert_int_equal(checked_size(network, false).cycles, cases[i].all_port);
        network_free(network);
    }
}

static void big_networks_need_few_lanes(void **state) {
    const struct {
        const char *network;
        uint32_t most_lanes;
    } cases[] = {
        {"hypercube:16", 24},
        {"multiring:30000", 29},
        {"hypercube:9:radix=3", 35},
        {"torus:24x25x26", 11},
        {"torus:16x16x16x16", 15},
        {"torus:4x1000", 7},
        {"multiring:5000:radix=4000", 4000},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct network *network = open_network(cases[i].network);
        struct timetable *timetable = prepared(network, false);
        assert_in_range(timetable_size(timetable)->lanes, 1, cases[i].most_lanes);
        timetable_free(timetable);
        network_free(network);
    }
}

static void other_cayley_graphs_come_close_to_the_bound(void **state) {
    const char *const samples[] = {"crossring:2",
                                   "star:3",
                                   "ccc:4",
                                   "crossring:8",
                                   "pancake:6",
                                   "star:6",
                                   "butterfly:7",
                                   "folded:9",
                                   "crossring:10:weak",
                                   "multiring:1300:doubled",
                                   "hypercube:2:radix=48:doubled",
                                   "multiring:999:steps=1,-7,50"};
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        struct network *network = open_network(samples[i]);
        const struct timetable_size size = checked_size(network, false);
        assert_true(network->nodes < 100 || size.cycles * 100 <= size.lower_bound * 105);
        assert_in_range(size.lanes, 1, 16 * network->ports);
        assert_int_equal(checked_size(network, true).cycles, size.hops);
        network_free(network);
    }
}

static void a_rewind_repeats_the_timetable(void **state) {
    struct network *networks[] = {open_network("torus:4x6x3"), open_network("multiring:77"),
                                  open_network("ccc:4")};
    for (size_t i = 0; i < 2 * COUNT_OF(networks); i++) {
        const bool single_port = i % 2;
        struct timetable *timetable = prepared(networks[i / 2], single_port);
        const uint64_t digest = check_replay(networks[i / 2], timetable, single_port);
        timetable_rewind(timetable);
        const struct lane_hop *hops = NULL;
        for (int cycle = 0; cycle < 11; cycle++)
            assert_true(timetable_next(timetable, &hops) > 0);
        timetable_rewind(timetable);
        assert_int_equal(check_replay(networks[i / 2], timetable, single_port), digest);
        timetable_free(timetable);
    }
    for (size_t i = 0; i < COUNT_OF(networks); i++)
        network_free(networks[i]);
}

static void assert_no_timetable(struct network *network, bool single_port, const char *words) {
    struct error error = {0};
    assert_null(timetable_open(network, single_port, &error));
    assert_refused(&error, words);
    network_free(network);
}

static void what_cannot_be_timetabled_is_refused(void **state) {
    assert_no_timetable(open_network("mesh:4x3"), false, "'mesh:4x3' is no Cayley graph");
    assert_no_timetable(open_network("torus:1G"), false, "past the limit");
    assert_no_timetable(open_network("hypercube:28"), true, "leave out --single-port");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(seeded_shapes_meet_the_bound_in_few_lanes),
        cmocka_unit_test(lengths_follow_the_closed_forms),
        cmocka_unit_test(big_networks_need_few_lanes),
        cmocka_unit_test(other_cayley_graphs_come_close_to_the_bound),
        cmocka_unit_test(a_rewind_repeats_the_timetable),
        cmocka_unit_test(what_cannot_be_timetabled_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
