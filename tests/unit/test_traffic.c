#include "support/scratch.h"
#include "support/testing.h"
#include "workload/traffic.h"

#include <stdio.h>

static struct traffic *open_file(const char *text, const takt_network *network, takt_error *error) {
    char spec[64];
    snprintf(spec, sizeof spec, "file:%s", scratch_text(text));
    return traffic_open(spec, network, 1, error);
}

static void patterns_are_permutations_that_match_their_definitions(void **state) {
    const struct {
        const char *network, *traffic;
        takt_node source, destination;
    } cases[] = {
        {"hypercube:6", "identity", 11, 11},      {"hypercube:6", "complement", 11, 52},
        {"hypercube:7", "bit-reverse", 11, 104},  {"torus:8x8", "transpose", 11, 25},
        {"multiring:64", "shuffle", 35, 7},       {"torus:5x4", "shift:3", 19, 2},
        {"multiring:100", "shift:-203", 1, 98},   {"multiring:1001", "tornado", 600, 99},
        {"multiring:10", "tornado", 0, 4},        {"torus:8x5x2", "tornado", 79, 50},
        {"hypercube:2:radix=3", "tornado", 2, 3}, {"multiring:7", "shift:-7", 6, 6},
        {"mesh:8x8", "tornado", 0, 27},           {"mesh:8x8", "tornado", 47, 2},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        takt_error error = {0};
        takt_network *network = open_network(cases[i].network);
        struct traffic *traffic = traffic_open(cases[i].traffic, network, 1, &error);
        assert_no_error(&error);
        takt_node nodes[1024];
        uint64_t seen[16] = {0};
        number_nodes(0, network->nodes, nodes);
        traffic_destinations(traffic, nodes, network->nodes, nodes);
        assert_int_equal(nodes[cases[i].source], cases[i].destination);
        for (takt_node node = 0; node < network->nodes; node++) {
            assert_true(nodes[node] < network->nodes && !bit_test(seen, nodes[node]));
            bit_set(seen, nodes[node]);
        }
        traffic_free(traffic);
        takt_network_free(network);
    }
}

static void a_random_pattern_follows_its_seed(void **state) {
    takt_error error = {0};
    takt_network *network = open_network("multiring:100");
    struct traffic *traffic = traffic_open("random", network, 5, &error);
    takt_node draws[3][100];
    for (unsigned i = 0; i < 3; i++) {
        number_nodes(0, 100, draws[i]);
        traffic_destinations(traffic, draws[i], 100, draws[i]);
        traffic_reseed(traffic, 6 - i);
    }
    assert_memory_not_equal(draws[0], draws[1], sizeof *draws);
    assert_memory_equal(draws[0], draws[2], sizeof *draws);
    traffic_free(traffic);
    takt_network_free(network);
}

static void unsuitable_patterns_are_refused(void **state) {
    const char *const cases[][3] = {
        {"multiring:12", "complement", "power of two"},
        {"hypercube:5", "transpose", "square number"},
        {"torus:4x9", "transpose", "square grid"},
        {"hypercube:1", "shuffle", "moves nothing"},
        {"hypercube:4", "tornado", "moves nothing"},
        {"hypercube:4", "shift", "shift:3"},
        {"hypercube:4", "shift:1.5", "whole number"},
        {"hypercube:4", "bitreverse", "did you mean 'bit-reverse'"},
        {"hypercube:4", "random:3", "unknown traffic"},
        {"hypercube:4", "pairs.csv", "file:pairs.csv"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        takt_error error = {0};
        takt_network *network = open_network(cases[i][0]);
        assert_null(traffic_open(cases[i][1], network, 1, &error));
        assert_refused(&error, cases[i][2]);
        takt_network_free(network);
    }
}

static void every_form_of_one_permutation_has_one_fingerprint(void **state) {
    const char *const files[] = {"2\n0\n3\n1\n", "0\n2\n0\n3\n1\n", "2\n0\n\n3\n1\n",
                                 "3,1\n0,2\n2,3\n1,0\n", "0,1\n3,1\n0,2\n2,3\n1,0\n"};
    takt_network *network = open_network("multiring:4");
    uint64_t fingerprint = 0;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        takt_error error = {0};
        struct traffic *traffic = open_file(files[i], network, &error);
        assert_no_error(&error);
        takt_node nodes[] = {0, 1, 2, 3};
        traffic_destinations(traffic, nodes, 4, nodes);
        assert_memory_equal(nodes, ((takt_node[]){2, 0, 3, 1}), sizeof nodes);
        assert_true(i == 0 || fingerprint == traffic_fingerprint(traffic));
        fingerprint = traffic_fingerprint(traffic);
        traffic_free(traffic);
    }
    takt_network_free(network);
}

static void a_partial_permutation_numbers_its_packets_by_source(void **state) {
    takt_error error = {0};
    takt_network *network = open_network("hypercube:30");
    struct traffic *traffic = open_file("900000000,1\n7,900000000\n", network, &error);
    assert_no_error(&error);
    assert_int_equal(traffic_packets(traffic), 2);
    assert_int_equal(traffic_packets_before(traffic, 7), 0);
    assert_int_equal(traffic_packets_before(traffic, 8), 1);
    assert_int_equal(traffic_packets_before(traffic, network->nodes), 2);
    takt_node out[2];
    traffic_sources(traffic, (uint32_t[]){0, 1}, 2, out);
    assert_memory_equal(out, ((takt_node[]){7, 900000000}), sizeof out);
    traffic_destinations(traffic, (uint32_t[]){0, 1}, 2, out);
    assert_memory_equal(out, ((takt_node[]){900000000, 1}), sizeof out);
    traffic_free(traffic);
    takt_network_free(network);
}

static void a_file_that_is_no_permutation_is_refused(void **state) {
    const char *const cases[][2] = {
        {"", "no rows"},
        {"1,2\n\n1,3\n", "lines 1 and 3: node 1 is a source twice"},
        {"2\n1\n2\n0\n", "lines 1 and 3: node 2 is a destination twice"},
        {"0,1\n0,2\n", "line 1: this row may be data"},
        {"2\n4\n1\n3\n", "line 2: there is a destination 4 and no destination 0"},
        {"1,2\n4,1\n", "counted from 1"},
        {"2\n4\n1\n0\n", "line 2: destination 4 is not a node"},
        {"1,-1\n", "destination -1 is not a node"},
        {"2\n\n1\n0\n", "3 destinations for the 4 nodes of multiring:4, and line 2 has none"},
        {"1\n2\n3\n0\n1\n2\n3\n", "line 5: more destinations than the 4 nodes"},
        {"0\n2\n3\n0\n1\n2\n3\n", "more destinations than the 4 nodes"},
        {"0 1\n0 2\n1 3\n2 0\n3 1\n3 3\n", "twice"},
    };
    takt_network *network = open_network("multiring:4");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        takt_error error = {0};
        assert_null(open_file(cases[i][0], network, &error));
        assert_refused(&error, cases[i][1]);
    }
    takt_network_free(network);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patterns_are_permutations_that_match_their_definitions),
        cmocka_unit_test(a_random_pattern_follows_its_seed),
        cmocka_unit_test(unsuitable_patterns_are_refused),
        cmocka_unit_test(every_form_of_one_permutation_has_one_fingerprint),
        cmocka_unit_test(a_partial_permutation_numbers_its_packets_by_source),
        cmocka_unit_test(a_file_that_is_no_permutation_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
