/* A routing that answers whole batches says the same as it does to one head. */
#include "core/random.h"
#include "routing/builtin.h"
#include "support/testing.h"

static void fill(const takt_routing *routing, struct route_batch *batch) {
    const takt_node nodes = routing->network->nodes;
    const takt_node ends =
        takt_terminal_node(routing->network, routing->network->terminals - 1) + 1;
    batch->count = BATCH - 3;
    for (size_t i = 0; i < batch->count; i++) {
        batch->destinations[i] = (takt_node)(hash_pair(1, i, 0) % ends);
        batch->nodes[i] = i % 16 ? (takt_node)(hash_pair(2, i, 0) % nodes) : batch->destinations[i];
        batch->states[i] = (uint32_t)(hash_pair(3, i, 0) % routing->variants);
    }
}

static void assert_batches_agree(const takt_routing *routing) {
    static struct route_batch asked;
    static struct route_batch batch;
    assert_non_null(routing->batch_ops);
    fill(routing, &asked);
    batch = asked;
    routing->batch_ops->next(routing, &batch);
    if (routing->adaptive)
        routing_find_closer(routing, &batch);
    for (size_t i = 0; i < batch.count; i++) {
        takt_route_state state = {asked.destinations[i], TAKT_NO_NODE, asked.states[i]};
        const takt_segment segment = routing_next(routing, asked.nodes[i], &state);
        assert_int_equal(batch.hops[i], segment.hops);
        assert_int_equal(batch.states[i], state.state);
        assert_true(segment.hops == 0 ||
                    (batch.ports[i] == segment.port && batch.vc_classes[i] == segment.vc_class));
        assert_true(!routing->adaptive ||
                    batch.closer[i] ==
                        routing->ops->closer(routing, asked.nodes[i], state.destination));
    }
}

static void batches_agree_with_single_heads(void **unused) {
    (void)unused;
    static const char *const cases[][2] = {{"torus:6x5x2", "dimension"},
                                           {"torus:16x9", "adaptive"},
                                           {"torus:5x3:oneway", "adaptive"},
                                           {"torus:4x3x5:open=1", "adaptive"},
                                           {"mesh:7x4", "adaptive"},
                                           {"hypercube:7", "adaptive"},
                                           {"hypercube:3:radix=20", "adaptive"},
                                           {"multiring:29:radix=4", "adaptive"},
                                           {"dragonfly:2", "minimal"},
                                           {"dragonfly:1:routers=3:global=3:groups=4", "minimal"},
                                           {"fattree:4:radix=3", "minimal"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        takt_error error = {0};
        takt_network *network = open_network(cases[i][0]);
        takt_routing *routing =
            routing_open(&(takt_routing){.network = network}, cases[i][1], &error);
        assert_no_error(&error);
        assert_batches_agree(routing);
        dimension_favour_first_class(routing);
        assert_batches_agree(routing);
        routing_free(routing);
        takt_network_free(network);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(batches_agree_with_single_heads)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
