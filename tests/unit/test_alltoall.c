#include "core/random.h"
#include "schedule/alltoall/itinerary.h"
#include "schedule/alltoall/planner.h"
#include "schedule/alltoall/seeker.h"
#include "support/testing.h"

#include <stdio.h>
#include <stdlib.h>

struct wave {
    takt_node offset, at;
    uint32_t done, left, last_cycle;
};

/* Follows a schedule with nothing but the network's ports. */
struct replay {
    const takt_network *network;
    const struct alltoall_size *size;
    struct wave *waves;
    uint32_t *lengths; /* per offset, once it has arrived */
    uint64_t *loads;
    uint32_t cycle, longest;
    uint64_t digest;
};

static void follow_hop(struct replay *replay, const struct wave_hop *hop) {
    assert_true(hop->wave < replay->size->waves && hop->port < replay->network->ports);
    struct wave *wave = &replay->waves[hop->wave];
    assert_true(wave->last_cycle < replay->cycle);
    if (wave->left == 0)
        *wave = (struct wave){.offset = hop->offset, .left = hop->left + 1};
    assert_true(hop->offset == wave->offset && hop->done == wave->done++);
    assert_true(hop->left == --wave->left);
    wave->at = takt_neighbour(replay->network, wave->at, hop->port);
    wave->last_cycle = replay->cycle;
    replay->loads[hop->port]++;
    replay->digest = hash_pair(replay->digest, hop->offset, (uint64_t)hop->wave << 16 | hop->port);
    if (wave->left == 0) {
        assert_true(wave->at == hop->offset && replay->lengths[hop->offset] == 0);
        replay->lengths[hop->offset] = wave->done;
        replay->longest = MAX(replay->longest, wave->done);
    }
}

/* A multiring's words are its digit paths, so they do not wrap around. */
static void assert_words_are_shortest(const struct replay *replay) {
    const takt_network *network = replay->network;
    const bool carries =
        network_is_all_digits(network) && network->digit_count > network->axis_count;
    assert_int_equal(replay->lengths[0], 0);
    for (takt_node offset = 0; offset < network->nodes; offset++) {
        assert_true(offset == 0 || replay->lengths[offset] > 0);
        uint32_t digits_set = 0;
        for (unsigned d = 0; carries && d < network->digit_count; d++)
            digits_set += offset / network->digits[d].stride % network->digits[d].side != 0;
        assert_true(!carries || replay->lengths[offset] == digits_set);
        for (takt_port port = 0; !carries && port < network->ports; port++)
            assert_true(replay->lengths[takt_neighbour(network, offset, port)] <=
                        replay->lengths[offset] + 1);
    }
}

static void assert_size_is_true(const struct replay *replay, bool single_port) {
    uint64_t hops = 0;
    uint64_t bound = replay->longest;
    for (takt_port port = 0; port < replay->network->ports; port++) {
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
    for (wave_id wave = 0; wave < replay->size->waves; wave++)
        assert_true(replay->waves[wave].last_cycle > 0 && replay->waves[wave].left == 0);
}

/* Returns a digest of the schedule. */
static uint64_t check_replay(const takt_network *network, struct alltoall *alltoall,
                             bool single_port) {
    struct replay replay = {.network = network, .size = alltoall_size(alltoall)};
    replay.waves = test_calloc(replay.size->waves, sizeof *replay.waves);
    replay.lengths = test_calloc(network->nodes, sizeof *replay.lengths);
    replay.loads = test_calloc(network->ports, sizeof *replay.loads);
    const struct wave_hop *hops = NULL;
    for (size_t count = 0; (count = alltoall_next(alltoall, &hops)) > 0;) {
        replay.cycle++;
        assert_true(!single_port || count == 1);
        for (size_t i = 0; i < count; i++) {
            assert_true(i == 0 || hops[i - 1].port < hops[i].port);
            follow_hop(&replay, &hops[i]);
        }
    }
    assert_int_equal(alltoall_next(alltoall, &hops), 0);
    assert_words_are_shortest(&replay);
    assert_size_is_true(&replay, single_port);
    test_free(replay.waves);
    test_free(replay.lengths);
    test_free(replay.loads);
    return replay.digest;
}

static struct alltoall *prepared(const takt_network *network, bool single_port) {
    takt_error error = {0};
    struct alltoall *alltoall = alltoall_open(network, single_port, &error);
    assert_no_error(&error);
    assert_true(alltoall_prepare(alltoall, &error));
    return alltoall;
}

static struct alltoall_size checked_size(const takt_network *network, bool single_port) {
    struct alltoall *alltoall = prepared(network, single_port);
    check_replay(network, alltoall, single_port);
    struct alltoall_size size = *alltoall_size(alltoall);
    size.port_loads = NULL;
    alltoall_free(alltoall);
    return size;
}

static unsigned draw(uint64_t seed, uint64_t index, unsigned low, unsigned high) {
    return low + (unsigned)(hash_pair(7, seed, index) % (high - low + 1));
}

static takt_network *seeded_shape(uint64_t seed) {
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

static void seeded_shapes_meet_the_bound_in_few_waves(void **state) {
    for (uint64_t seed = 0; seed < 600; seed++) {
        takt_network *network = seeded_shape(seed);
        const bool single_port = seed % 7 == 0;
        const struct alltoall_size size = checked_size(network, single_port);
        if (size.cycles != size.lower_bound || size.waves > (single_port ? 1 : 2U * network->ports))
            fail_msg("%s: %u cycles for a bound of %u, in %u waves", network->name, size.cycles,
                     size.lower_bound, size.waves);
        takt_network_free(network);
    }
}

static void a_matching_that_grows_gives_the_same_schedule(void **state) {
    takt_error error = {0};
    takt_network *network = open_network("hypercube:2:radix=70");
    struct alltoall *alltoall = prepared(network, false);
    const uint64_t digest = check_replay(network, alltoall, false);
    assert_true(matching_open(&alltoall->matching, network->ports, 1, &error));
    alltoall_rewind(alltoall);
    assert_int_equal(check_replay(network, alltoall, false), digest);
    assert_true(matching_capacity(&alltoall->matching) > 128);
    alltoall_free(alltoall);
    takt_network_free(network);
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
        {"torus:2x2x2", 3 * 2 * 8 / 4, 3}, /* the longest offset decides */
        {"torus:7x7", 2 * 48 * 49 / (4 * 7), 48 * 49 / (8 * 7)},
        {"torus:6x6:oneway", 2 * 6 * 15, 6 * 15},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        takt_network *network = open_network(cases[i].network);
        assert_int_equal(checked_size(network, true).cycles, cases[i].single_port);
        assert_int_equal(checked_size(network, false).cycles, cases[i].all_port);
        takt_network_free(network);
    }
}

static void big_networks_need_few_waves(void **state) {
    const struct {
        const char *network;
        uint32_t most_waves;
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
        takt_network *network = open_network(cases[i].network);
        struct alltoall *alltoall = prepared(network, false);
        assert_in_range(alltoall_size(alltoall)->waves, 1, cases[i].most_waves);
        alltoall_free(alltoall);
        takt_network_free(network);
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
        takt_network *network = open_network(samples[i]);
        const struct alltoall_size size = checked_size(network, false);
        assert_true(network->nodes < 100 || size.cycles * 100 <= size.lower_bound * 105);
        assert_in_range(size.waves, 1, 16 * network->ports);
        assert_int_equal(checked_size(network, true).cycles, size.hops);
        takt_network_free(network);
    }
}

static void a_rewind_repeats_the_alltoall(void **state) {
    takt_network *networks[] = {open_network("torus:4x6x3"), open_network("multiring:77"),
                                open_network("ccc:4")};
    for (size_t i = 0; i < 2 * COUNT_OF(networks); i++) {
        const bool single_port = i % 2;
        struct alltoall *alltoall = prepared(networks[i / 2], single_port);
        const uint64_t digest = check_replay(networks[i / 2], alltoall, single_port);
        alltoall_rewind(alltoall);
        const struct wave_hop *hops = NULL;
        for (int cycle = 0; cycle < 11; cycle++)
            assert_true(alltoall_next(alltoall, &hops) > 0);
        alltoall_rewind(alltoall);
        assert_int_equal(check_replay(networks[i / 2], alltoall, single_port), digest);
        alltoall_free(alltoall);
    }
    for (size_t i = 0; i < COUNT_OF(networks); i++)
        takt_network_free(networks[i]);
}

static void assert_no_alltoall(takt_network *network, bool single_port, const char *words) {
    takt_error error = {0};
    assert_null(alltoall_open(network, single_port, &error));
    assert_refused(&error, words);
    takt_network_free(network);
}

static void what_cannot_be_scheduled_is_refused(void **state) {
    assert_no_alltoall(open_network("mesh:4x3"), false, "'mesh:4x3' is no Cayley graph");
    assert_no_alltoall(open_network("torus:1G"), false, "past the limit");
    assert_no_alltoall(open_network("hypercube:28"), true, "leave out --single-port");
}

static uint64_t digest_of(const struct itinerary *itinerary) {
    uint64_t digest = itinerary->journeys.count;
    for (size_t i = 0; i < itinerary->journeys.count; i++) {
        const struct journey *journey = &itinerary->journeys.items[i];
        uint64_t hash = hash_pair(0, journey->offset, journey->length);
        for (uint32_t step = 0; step < journey->steps; step++)
            hash = hash_pair(hash, journey_steps(itinerary, journey)[step].cycle,
                             journey_steps(itinerary, journey)[step].port);
        digest += hash;
    }
    return digest;
}

/* One reader takes every slice, and the other only a few. Bookmarks reach half-way. */
static void skipping_leads_to_the_same_slices(void **state) {
    const char *const specs[] = {
        "hypercube:14",  "multiring:19683:radix=3", "multiring:9000",        "torus:24x24x24",
        "torus:7x30x41", "torus:40x50:oneway",      "torus:12x12x24:twisted"};
    for (size_t i = 0; i < COUNT_OF(specs); i++) {
        takt_error error = {0};
        takt_network *network = open_network(specs[i]);
        struct itinerary_reader readers[2] = {{.alltoall = alltoall_open(network, false, &error)},
                                              {.alltoall = alltoall_open(network, false, &error)}};
        struct itinerary slices[2] = {0};
        assert_true(alltoall_start(readers[0].alltoall, &error) &&
                    alltoall_start(readers[1].alltoall, &error));
        const uint32_t cycles = alltoall_size(readers[0].alltoall)->cycles;
        struct bookmarks *bookmarks = alltoall_bookmarks(readers[1].alltoall);
        assert_int_equal(bookmarks != NULL, i < 2);
        for (uint32_t last = cycles / 4; bookmarks && last <= cycles / 2; last *= 2) {
            seeker_scout(bookmarks, network, last);
            assert_int_equal(bookmarks->found, last / bookmarks->spacing + 1);
        }
        for (uint32_t part = 0; part < 63; part++) {
            const uint32_t after = cycles * part / 63;
            const uint32_t last = cycles * (part + 1) / 63;
            assert_true(itinerary_read(&readers[0], after, last, &slices[0], &error));
            if (part % 21 < 20)
                continue;
            assert_true(itinerary_read(&readers[1], after, last, &slices[1], &error));
            assert_int_equal(digest_of(&slices[0]), digest_of(&slices[1]));
        }
        for (size_t k = 0; k < 2; k++) {
            itinerary_free(&slices[k]);
            itinerary_reader_free(&readers[k]);
            alltoall_free(readers[k].alltoall);
        }
        takt_network_free(network);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(seeded_shapes_meet_the_bound_in_few_waves),
        cmocka_unit_test(a_matching_that_grows_gives_the_same_schedule),
        cmocka_unit_test(lengths_follow_the_closed_forms),
        cmocka_unit_test(big_networks_need_few_waves),
        cmocka_unit_test(other_cayley_graphs_come_close_to_the_bound),
        cmocka_unit_test(a_rewind_repeats_the_alltoall),
        cmocka_unit_test(skipping_leads_to_the_same_slices),
        cmocka_unit_test(what_cannot_be_scheduled_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
