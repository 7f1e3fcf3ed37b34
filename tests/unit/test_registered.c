/* A program's own families and routings, and what is said of their mistakes. */
/* ranks: 1 */
#include "support/testing.h"

#include <stdlib.h>
#include <string.h>
#include <takt/routing.h>
#include <takt/schedule.h>
#include <takt/takt.h>

/* "ring:N" is sound; a letter after the size picks a mistake. */
static bool build(takt_network *network, const char *argument, takt_error *error) {
    char *mistake = NULL;
    const unsigned long size = strtoul(argument, &mistake, 10);
    network->data = strdup(mistake);
    network->grid = *mistake == 'g';
    if (network->grid || *mistake == 'a')
        (void)(takt_network_add_axis(network, 3, error) &&
               takt_network_add_axis(network, size / 3, error));
    return *mistake != 's' && takt_network_set_size(network, size, network->grid ? 4 : 2, error);
}

static bool has_mistake(const takt_network *network, char letter) {
    return *(const char *)network->data == letter;
}

static void step(const takt_network *network, takt_port port, const takt_node *nodes, size_t count,
                 takt_node *out) {
    const uint32_t wrap = has_mistake(network, 'w') ? UINT32_MAX : network->nodes;
    for (size_t i = 0; i < count; i++)
        out[i] = (nodes[i] + (port == 0 ? 1 : network->nodes - 1)) % wrap;
}

static void offset(const takt_network *network, const takt_node *sources,
                   const takt_node *destinations, size_t count, takt_node *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = has_mistake(network, 'o')
                     ? destinations[i]
                     : (network->nodes + destinations[i] - sources[i]) % network->nodes;
}

static void translate(const takt_network *network, const takt_node *nodes, takt_node amount,
                      size_t count, takt_node *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = (nodes[i] + amount) % network->nodes;
}

static bool rotation(const takt_network *network, takt_port port, takt_rotation *out) {
    *out = (takt_rotation){network->nodes, 1};
    return port == 0 || has_mistake(network, 'r');
}

static void distance(const takt_network *network, const takt_node *sources,
                     const takt_node *destinations, size_t count, uint32_t *out) {
    offset(network, sources, destinations, count, out);
    for (size_t i = 0; i < count && !has_mistake(network, 'd'); i++)
        out[i] = MIN(out[i], network->nodes - out[i]);
}

static const takt_family ring = {"ring",
                                 .build = build,
                                 .step = step,
                                 .offset = offset,
                                 .translate = translate,
                                 .rotation = rotation,
                                 .distance = distance};

static void a_registered_cayley_graph_gets_a_schedule(void **state) {
    takt_error error = {0};
    assert_true(takt_register_family(&ring, &error) && takt_register_family(&ring, &error));
    takt_network *network = takt_network_open("ring:9", &error);
    takt_schedule *schedule = takt_schedule_build(network, "best", &error);
    takt_verdict verdict;
    assert_true(takt_schedule_verify(schedule, &verdict, &error) && verdict.conflict_free);
    assert_int_equal(takt_schedule_cycles(schedule), 4);
    takt_hop hops[2];
    assert_int_equal(takt_schedule_path(schedule, 1, 7, hops, 2), 3);
    assert_true(hops[0].offset == 6 && hops[1].port == 1 && hops[0].cycle < hops[1].cycle);
    const takt_peer peer = takt_network_peer(network, 8, 0);
    assert_true(peer.node == 0 && peer.port == 1);
    takt_schedule_free(schedule);
    takt_network_free(network);
}

static void a_familys_mistakes_are_named(void **state) {
    const char *const cases[][2] = {{"ring:9w", "port 1 of node 1 leads to 9"},
                                    {"ring:9o", "does not undo"},
                                    {"ring:9r", "port 1 of node 0 disagrees with `rotation`"},
                                    {"ring:9d", "`distance` gives"},
                                    {"ring:9g", "port 1 of node 0 does not lead along its axis"},
                                    {"ring:9a", "axis 1 is no cyclic factor"},
                                    {"ring:9s", "not understood"},
                                    {"ring:1", "at least two nodes"},
                                    {"rinng:9", "did you mean 'ring'"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        takt_error error = {0};
        assert_true(takt_register_family(&ring, &error));
        assert_null(takt_network_open(cases[i][0], &error));
        assert_non_null(strstr(error.message, cases[i][1]));
    }
    takt_error error = {0};
    assert_false(
        takt_register_family(&(takt_family){"torus", .build = build, .step = step}, &error));
    assert_non_null(strstr(error.message, "already"));
}

static takt_segment always_east(const takt_routing *routing, takt_node node,
                                takt_route_state *packet) {
    return (takt_segment){.hops = node != packet->destination};
}

static enum takt_status route_by(const takt_routing_ops *ops, const char *network, const char *flag,
                                 const char *message) {
    assert_true(takt_register_routing(ops, &(takt_error){0}));
    takt_job *job = takt_job_new("route");
    takt_job_set(job, "network", network);
    takt_job_set(job, "routing", ops->name);
    takt_job_set(job, "traffic", "shift:1");
    takt_job_set(job, flag, NULL);
    const enum takt_status status = takt_job_run(job, MPI_COMM_WORLD);
    assert_non_null(strstr(takt_job_message(job), message));
    if (status == TAKT_OK)
        assert_int_equal(takt_job_integer(job, "hops"), takt_job_integer(job, "nodes"));
    takt_job_free(job);
    return status;
}

static enum takt_status route_east(const char *network, const char *flag, const char *message) {
    static const takt_routing_ops east = {"east", .next = always_east};
    return route_by(&east, network, flag, message);
}

static size_t east_without_state(const takt_routing *routing, takt_node node,
                                 takt_route_state packet, takt_choice *choices) {
    *choices = (takt_choice){.segment = {.hops = 1}};
    return node != packet.destination;
}

static bool open_as_adaptive(takt_routing *routing, const char *argument, takt_error *error) {
    routing->adaptive = true;
    return true;
}

static takt_segment off_the_router(const takt_routing *routing, takt_node node,
                                   takt_route_state *packet) {
    return (takt_segment){.hops = node != packet->destination, .port = 9999};
}

static uint64_t none_closer(const takt_routing *routing, takt_node node, takt_node destination) {
    return 0;
}

static void an_adaptive_routings_mistakes_do_no_harm(void **state) {
    static const takt_routing_ops astray = {"astray", .open = open_as_adaptive,
                                            .next = off_the_router, .closer = none_closer};
    static const takt_routing_ops stateless = {"stateless", .choices = east_without_state};
    static const takt_routing_ops flagged = {"flagged", .open = open_as_adaptive,
                                             .choices = east_without_state};
    assert_int_equal(route_by(&stateless, "torus:6", "json", ""), TAKT_OK);
    assert_int_equal(route_by(&flagged, "torus:6", "json", "needs `closer`"), TAKT_BAD_INPUT);
    assert_int_equal(route_by(&astray, "torus:6", "json", "port 9999"), TAKT_BAD_INPUT);
}

static void a_routings_mistakes_are_named(void **state) {
    assert_int_equal(route_east("torus:6", "json", ""), TAKT_OK);
    assert_int_equal(route_east("torus:6", "check-deadlock", ""), TAKT_FLAWED);
    assert_int_equal(route_east("mesh:6", "json", "port 0 of node 5"), TAKT_BAD_INPUT);
    assert_int_equal(route_east("mesh:6", "check-deadlock", "port 0 of node 5"), TAKT_BAD_INPUT);
    /* This one would circle for ever in its row. */
    assert_int_equal(route_east("torus:3x3", "json", "east routing"), TAKT_BAD_INPUT);
}

/* It claims to need one class, so nothing warns that it may deadlock. */
static void a_deadlock_under_a_load_ends_the_run(void **state) {
    static const takt_routing_ops east = {"eastward", .next = always_east};
    takt_error error = {0};
    assert_true(takt_register_routing(&east, &error));
    takt_job *job = takt_job_new("route");
    takt_job_set(job, "network", "torus:32");
    takt_job_set(job, "routing", east.name);
    takt_job_set(job, "load", "0.9");
    takt_job_set(job, "cycles", "100000");
    assert_int_equal(takt_job_run(job, MPI_COMM_WORLD), TAKT_FLAWED);
    assert_string_equal(takt_job_text(job, "status"), "deadlock");
    assert_in_range(takt_job_integer(job, "cycles"), 1, 1024);
    takt_job_free(job);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_registered_cayley_graph_gets_a_schedule),
        cmocka_unit_test(a_familys_mistakes_are_named),
        cmocka_unit_test(a_routings_mistakes_are_named),
        cmocka_unit_test(an_adaptive_routings_mistakes_do_no_harm),
        cmocka_unit_test(a_deadlock_under_a_load_ends_the_run),
    };
    MPI_Init(NULL, NULL);
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    MPI_Finalize();
    return failed;
}
