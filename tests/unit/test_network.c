#include "core/random.h"
#include "support/testing.h"

static const char *const samples[] = {"hypercube:1",
                                      "hypercube:7",
                                      "hypercube:4:radix=3",
                                      "hypercube:3:radix=4",
                                      "multiring:2",
                                      "multiring:64",
                                      "multiring:100",
                                      "multiring:1000:radix=7",
                                      "torus:2x3x5",
                                      "torus:4x2x8",
                                      "torus:9",
                                      "torus:6x7:oneway",
                                      "hypercube:30",
                                      "multiring:1073741789",
                                      "torus:1021x1019x1031",
                                      "multiring:50:steps=7,-3:opposite",
                                      "hypercube:3:radix=3:doubled",
                                      "folded:9",
                                      "crossring:9",
                                      "crossring:30:weak:opposite",
                                      "ccc:2",
                                      "ccc:25",
                                      "ccc:5:radix=3:steps=2",
                                      "ccc:4:radix=4",
                                      "butterfly:7",
                                      "butterfly:3:radix=5",
                                      "star:2",
                                      "star:8",
                                      "pancake:7"};

static void ports_lead_where_the_manual_says(void **state) {
    const struct {
        const char *network;
        takt_node from;
        takt_port port;
        takt_node to;
    } cases[] = {
        {"hypercube:4", 5, 2, 1},      {"hypercube:2:radix=4", 14, 4, 6},
        {"multiring:100", 90, 6, 54},  {"multiring:100:radix=4", 1, 4, 9},
        {"torus:4x3", 3, 0, 0},        {"torus:4x3", 1, 3, 9},
        {"torus:4x3:oneway", 9, 1, 1}, {"multiring:1K:radix=32", 1000, 31, 8},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        takt_network *network = open_network(cases[i].network);
        assert_int_equal(takt_neighbour(network, cases[i].from, cases[i].port), cases[i].to);
        takt_network_free(network);
    }
}

static void group_operations_agree_with_steps(void **state) {
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        takt_network *network = open_network(samples[i]);
        for (uint64_t draw = 0; draw < 500; draw++) {
            takt_node from = hash_pair(1, draw, 0) % network->nodes;
            takt_node to = hash_pair(1, draw, 1) % network->nodes;
            takt_port port = draw % network->ports;
            takt_node offset = network_offset_between(network, from, to);
            assert_in_range(offset, 0, network->nodes - 1);
            assert_int_equal(network_product(network, from, offset), to);
            assert_int_equal(
                network_offset_between(network, from, takt_neighbour(network, from, port)),
                takt_neighbour(network, 0, port));
        }
        takt_network_free(network);
    }
}

/* Sizes on both sides of those at which a translation starts to divide. */
static void offsets_undo_translations_on_large_lattices(void **state) {
    static const char *const names[] = {"multiring:65535",  "multiring:65537", "multiring:92681",
                                        "multiring:100003", "torus:251x257x3", "torus:30011x7",
                                        "torus:3x70001"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        takt_network *network = open_network(names[i]);
        const takt_node offsets[] = {1, network->nodes / 2, network->nodes - 1};
        for (size_t k = 0; k < COUNT_OF(offsets); k++)
            for (takt_node from = 0; from < network->nodes; from++) {
                const takt_node to = network_product(network, from, offsets[k]);
                assert_true(to < network->nodes);
                assert_int_equal(network_offset_between(network, from, to), offsets[k]);
            }
        takt_network_free(network);
    }
}

static void ranges_translate_as_single_nodes_do(void **state) {
    enum { MOST = 1500 };
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        takt_network *network = open_network(samples[i]);
        for (uint64_t draw = 0; draw < 4; draw++) {
            const takt_node offset = hash_pair(2, draw, 0) % network->nodes;
            const takt_node first = hash_pair(2, draw, 1) % network->nodes;
            const size_t count = MIN(MOST, network->nodes - first);
            takt_node nodes[MOST];
            number_nodes(first, count, nodes);
            network_translate(network, nodes, offset, count, nodes);
            for (takt_node k = 0; k < count; k++)
                assert_int_equal(network_offset_between(network, first + k, nodes[k]), offset);
        }
        takt_network_free(network);
    }
}

static void scattered_nodes_translate_as_single_ones_do(void **state) {
    enum { MOST = 1500 };
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        takt_network *network = open_network(samples[i]);
        for (size_t count = 2; count < MOST; count *= 5) {
            const takt_node offset = hash_pair(3, count, 0) % network->nodes;
            takt_node nodes[MOST];
            for (size_t k = 0; k < count; k++)
                nodes[k] = hash_pair(4, count, k) % network->nodes;
            network_translate(network, nodes, offset, count, nodes);
            for (size_t k = 0; k < count; k++)
                assert_int_equal(
                    nodes[k],
                    network_product(network, hash_pair(4, count, k) % network->nodes, offset));
        }
        takt_network_free(network);
    }
}

static void sizes_are_written_out_in_the_name(void **state) {
    takt_network *network = open_network("multiring:64K:radix=4");
    assert_string_equal(network->name, "multiring:65536:radix=4");
    assert_int_equal(network->ports, 24);
    takt_network_free(network);
}

static void bad_specs_are_refused_with_the_cause(void **state) {
    const char *const cases[][2] = {
        {"hypercub:4", "did you mean 'hypercube'"},
        {"", "choose from"},
        {"hypercube", "number of digits"},
        {"hypercube:31", "limit of 1073741824 nodes"},
        {"hypercube:99999999999999999999999", "limit"},
        {"hypercube:2:radix=1", "radix"},
        {"hypercube:1:radix=1M", "ports"},
        {"multiring:1", "at least 2"},
        {"multiring:99999999999G", "limit"},
        {"torus:4x", "side"},
        {"torus:4x4:twoway", "oneway"},
        {"torus:4Gx4Gx4G", "limit"},
        {"multiring:12:steps=4,6", "not connected"},
        {"multiring:12:steps=1,24", "leads nowhere"},
        {"multiring:12:steps=1,", "between commas"},
        {"mesh:4x4:opposite", "':doubled'"},
        {"ccc:26", "limit"},
        {"ccc:4:radix=99999999999999", "limit"},
        {"star:13", "limit"},
        {"otis:182", "limit"},
        {"honeycomb:1M", "limit"},
        {"hcn:16", "limit"},
        {"crossring:5:week", "':week' is not understood"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        takt_error error = {0};
        assert_null(takt_network_open(cases[i][0], &error));
        assert_refused(&error, cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ports_lead_where_the_manual_says),
        cmocka_unit_test(group_operations_agree_with_steps),
        cmocka_unit_test(offsets_undo_translations_on_large_lattices),
        cmocka_unit_test(ranges_translate_as_single_nodes_do),
        cmocka_unit_test(scattered_nodes_translate_as_single_ones_do),
        cmocka_unit_test(sizes_are_written_out_in_the_name),
        cmocka_unit_test(bad_specs_are_refused_with_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
