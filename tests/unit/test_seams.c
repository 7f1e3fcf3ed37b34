/* ranks: 1 3 */
/* The engines on what they were not written for, and what they ask of MPI. */
#include "engine/packets/packets.h"
#include "engine/waves/waves.h"
#include "network/families.h"
#include "schedule/build.h"
#include "simulation/loop.h"
#include "support/testing.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <takt/takt.h>
#include <unistd.h>

/* MPI's profiling interface lets these stand in for the library's collective calls. */
static long collectives;
#define COUNTED(name, parameters, ...)                                                             \
    int MPI_##name parameters {                                                                    \
        collectives++;                                                                             \
        return PMPI_##name(__VA_ARGS__);                                                           \
    }
typedef MPI_Datatype type;
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
COUNTED(Allreduce, (const void *a, void *b, int n, type t, MPI_Op o, MPI_Comm c), a, b, n, t, o, c)
COUNTED(Exscan, (const void *a, void *b, int n, type t, MPI_Op o, MPI_Comm c), a, b, n, t, o, c)
COUNTED(Bcast, (void *a, int n, type t, int root, MPI_Comm c), a, n, t, root, c)
COUNTED(Barrier, (MPI_Comm c), c)
COUNTED(Alltoall, (const void *a, int n, type t, void *b, int m, type u, MPI_Comm c), a, n, t, b, m,
        u, c)
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

static struct communicator world;
static struct communicator alone;

static struct totals run_to_the_end(struct model *model) {
    takt_error *error = model->simulation->error;
    assert_true(!model->ops->prepare || model->ops->prepare(model));
    model->ops->start(model);
    loop_run(model, &(struct loop_limits){0});
    assert_no_error(error);
    const struct totals results = simulation_totals(model->simulation);
    struct simulation *simulation = model->simulation;
    model_free(model);
    simulation_free(simulation);
    return results;
}

static struct totals permute(const struct communicator *comm, struct schedule *schedule,
                             const char *pattern) {
    takt_error error = {0};
    struct simulation simulation;
    simulation_init(&simulation, comm, schedule->network, &error);
    faults_seal(&simulation.faults, comm, &error);
    struct traffic *traffic = traffic_open(pattern, schedule->network, 1, &error);
    assert_no_error(&error);
    const struct totals results =
        run_to_the_end(packets_create(&simulation, schedule, traffic, 1, 1));
    traffic_free(traffic);
    return results;
}

static struct totals fan_out(const struct communicator *comm, const takt_network *network,
                             const char *pattern) {
    takt_error error = {0};
    struct simulation simulation;
    simulation_init(&simulation, comm, network, &error);
    struct traffic *traffic = traffic_open(pattern, network, 1, &error);
    struct alltoall *alltoall = alltoall_open(network, false, &error);
    assert_no_error(&error);
    const struct totals results =
        run_to_the_end(waves_create(&simulation, alltoall, false, traffic, NULL));
    alltoall_free(alltoall);
    traffic_free(traffic);
    return results;
}

static void assert_counts(struct totals results, uint64_t delivered, uint64_t lost) {
    assert_int_equal(results.delivered, delivered);
    assert_int_equal(results.lost, lost);
    assert_int_equal(results.conflicts, 0);
}

static void assert_same_counts(struct totals together, struct totals by_itself, uint64_t delivered,
                               uint64_t lost) {
    assert_int_equal(together.digest, by_itself.digest);
    assert_int_equal(together.hops, by_itself.hops);
    assert_memory_equal(&together.failures, &by_itself.failures, sizeof together.failures);
    assert_counts(by_itself, delivered, lost);
    assert_counts(together, delivered, lost);
}

static void waves_run_on_a_non_commutative_network(void **state) {
    takt_network *star = open_network("star:5");
    assert_int_not_equal(takt_neighbour(star, takt_neighbour(star, 0, 0), 1),
                         takt_neighbour(star, takt_neighbour(star, 0, 1), 0));
    assert_same_counts(fan_out(&world, star, "random"), fan_out(&alone, star, "random"), 120L * 119,
                       0);
    takt_network_free(star);
}

/* A schedule of its own kind: every packet takes the slots 0 and 1. */
static void start_in_slot_0(const struct schedule *schedule, const struct departures *departures,
                            schedule_cursor *cursors, slot_id *slots) {
    for (size_t i = 0; i < departures->count; i++)
        cursors[i] = slots[i] = 0;
}

// NOLINTNEXTLINE(readability-non-const-parameter)
static void go_on_to_slot_1(struct schedule *schedule, slot_id slot, schedule_cursor *cursors,
                            size_t count, slot_id *next) {
    for (size_t i = 0; i < count; i++)
        next[i] = slot == 0 ? 1 : NO_SLOT;
}

static void packets_are_lost_at_a_mesh_s_absent_ports(void **state) {
    static const struct schedule_ops ops = {.start = start_in_slot_0, .advance = go_on_to_slot_1};
    struct slot up_and_back[] = {{1, 2}, {2, 3}};
    takt_network *mesh = open_network("mesh:5x4");
    struct schedule schedule = {
        .ops = &ops, .network = mesh, .cycles = 2, .slots = up_and_back, .slot_count = 2};
    assert_same_counts(permute(&world, &schedule, "identity"),
                       permute(&alone, &schedule, "identity"), 15, 5);
    takt_network_free(mesh);
}

static bool rotation_off_by_one(const takt_network *network, takt_port port,
                                takt_rotation *rotation) {
    multiring_family.rotation(network, port, rotation);
    rotation->shift += port == 2;
    return true;
}

static void arrivals_are_checked_not_assumed(void **state) {
    takt_network *ring = open_network("multiring:64");
    takt_family miswired = multiring_family;
    miswired.rotation = rotation_off_by_one;
    ring->family = &miswired;
    /* Half of the offsets use the port, and their blocks reach the wrong relays. */
    const struct totals results = fan_out(&world, ring, "identity");
    assert_true(results.lost >= 32L * 64);
    assert_int_equal(results.failures.counts[FAILURE_WRONG_DESTINATION], results.lost);
    takt_network_free(ring);
}

/* The `index`-th permutation of the nodes, as the text of a traffic file. */
static void write_permutation(int file, takt_node nodes, unsigned index) {
    char unused[] = "01234567";
    for (takt_node left = nodes; left > 0; index /= left--) {
        char *chosen = unused + index % left;
        const char line[] = {*chosen, '\n'};
        assert_int_equal(pwrite(file, line, 2, 2L * (nodes - left)), 2);
        memmove(chosen, chosen + 1, strlen(chosen));
    }
}

static void every_permutation_of_tiny_networks_arrives(void **state) {
    const struct {
        const char *network;
        unsigned permutations;
    } cases[] = {{"torus:3x2", 720}, {"multiring:6", 720}, {"hypercube:3", 40320}};
    for (size_t i = 0; i < COUNT_OF(cases) && world.ranks == 1; i++) {
        takt_error error = {0};
        takt_network *network = open_network(cases[i].network);
        struct schedule *schedule = schedule_build(network, "best", &error);
        const int file = memfd_create("permutation", 0);
        char pattern[64];
        snprintf(pattern, sizeof pattern, "file:/proc/self/fd/%d", file);
        const uint64_t nodes = network->nodes;
        for (unsigned index = 0; index < cases[i].permutations; index++) {
            write_permutation(file, network->nodes, index);
            assert_counts(permute(&alone, schedule, pattern), nodes, 0);
            if (cases[i].permutations < 1000)
                assert_counts(fan_out(&alone, network, pattern), nodes * (nodes - 1), 0);
        }
        close(file);
        schedule_free(schedule);
        takt_network_free(network);
    }
}

/* Through the public interface, so that set-up, trace and results are counted too. `options` has
 * names and values by turns, and ends with a null name. */
static void assert_few_collectives(const char *command, const char *network,
                                   const char *const *options, long long cycles) {
    char trace[64];
    snprintf(trace, sizeof trace, "collectives-on-%d.h5", world.ranks);
    takt_job *job = takt_job_new(command);
    takt_job_set(job, "network", network);
    for (; *options; options += 2)
        takt_job_set(job, options[0], options[1]);
    takt_job_set(job, "trace", trace);
    takt_job_set(job, "overwrite", NULL);
    collectives = 0;
    assert_int_equal(takt_job_run(job, MPI_COMM_WORLD), TAKT_OK);
    assert_int_equal(takt_job_integer(job, "cycles") * llabs(takt_job_integer(job, "repeat")),
                     cycles);
    /* Ranks meet by the clock, so a slow machine has more meetings. */
    assert_in_range(collectives, world.ranks > 1,
                    cycles / 4 + (long)(200 * takt_job_real(job, "seconds")));
    takt_job_free(job);
}

#define OPTIONS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void no_collective_runs_in_every_cycle(void **state) {
    assert_few_collectives("permute", "hypercube:4", OPTIONS("repeat", "3000"), 12000);
    assert_few_collectives("fanout", "torus:160", OPTIONS("single-port", NULL), 12800);
    assert_few_collectives("route", "mesh:8x8", OPTIONS("flits", "1024"), 5167);
    assert_few_collectives("route", "mesh:4x4", OPTIONS("load", "0.1", "cycles", "4000"), 5064);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(waves_run_on_a_non_commutative_network),
        cmocka_unit_test(packets_are_lost_at_a_mesh_s_absent_ports),
        cmocka_unit_test(arrivals_are_checked_not_assumed),
        cmocka_unit_test(every_permutation_of_tiny_networks_arrives),
        cmocka_unit_test(no_collective_runs_in_every_cycle),
    };
    int rank = 0;
    takt_error error = {0};
    if (takt_start(&rank) || !comm_open(&world, MPI_COMM_WORLD, &error) ||
        !comm_open(&alone, MPI_COMM_SELF, &error))
        return 1;
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    comm_close(&world);
    comm_close(&alone);
    takt_stop();
    return failed;
}
