/* ranks: 1 3 */
/* A program's own workloads and routings, through <takt/simulation.h> and through jobs. */
#include "support/testing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <takt/simulation.h>
#include <takt/takt.h>
#include <unistd.h>

enum { ROUNDS = 6, THINKING = 300 };

/* Each terminal asks the others in turn, and thinks after each reply. The tag says which it is. */
struct client {
    uint32_t asked, answered, sent, ask_at;
    uint32_t owed, replied;
    takt_terminal askers[64];
};

static struct client *client_of(const takt_workload *workload, takt_terminal terminal) {
    return (struct client *)workload->data + (terminal - workload->first_terminal);
}

static bool open_clients(takt_workload *workload, const char *argument, takt_error *error) {
    workload->packet_flits = 4;
    workload->header_flits = 1;
    workload->data =
        calloc(workload->end_terminal - workload->first_terminal + 1, sizeof(struct client));
    return !*argument || takt_fail(error, TAKT_BAD_INPUT, "no argument");
}

static uint32_t next_request(takt_workload *workload, takt_terminal terminal) {
    const struct client *client = client_of(workload, terminal);
    return client->asked == client->answered && client->asked < ROUNDS ? client->ask_at
                                                                       : TAKT_NEVER;
}

static bool poll_client(takt_workload *workload, takt_message *message) {
    struct client *client = client_of(workload, message->source);
    if (client->replied < client->owed) {
        message->destination = client->askers[client->replied++];
        message->flits = 18;
        message->tag = UINT64_MAX;
        return true;
    }
    if (next_request(workload, message->source) > message->created)
        return false;
    message->destination =
        (message->source / 2 + 5 * client->asked++) % workload->network->terminals;
    return true;
}

static void count_sent(takt_workload *workload, const takt_message *message, uint32_t cycle) {
    assert_true(cycle >= message->created + message->flits);
    client_of(workload, message->source)->sent++;
}

static void receive(takt_workload *workload, const takt_message *message, uint32_t cycle) {
    struct client *client = client_of(workload, message->destination);
    if (message->tag == UINT64_MAX) {
        client->answered++;
        client->ask_at = cycle + THINKING;
    } else {
        client->askers[client->owed++] = message->source;
    }
}

static bool is_done(takt_workload *workload, takt_terminal terminal) {
    const struct client *client = client_of(workload, terminal);
    return client->answered == ROUNDS && client->sent == ROUNDS + client->owed;
}

static size_t save(takt_workload *workload, takt_terminal terminal, void *bytes, size_t room) {
    if (room >= sizeof(struct client))
        memcpy(bytes, client_of(workload, terminal), sizeof(struct client));
    return sizeof(struct client);
}

static bool restore(takt_workload *workload, takt_terminal terminal, const void *bytes,
                    size_t size) {
    return size == sizeof(struct client) && memcpy(client_of(workload, terminal), bytes, size);
}

static const takt_workload_ops clients = {
    "clients",          .open = open_clients, .poll = poll_client, .next_event = next_request,
    .sent = count_sent, .delivered = receive, .done = is_done,     .save = save,
    .restore = restore};

static void watch(void *context, const takt_message *message, uint32_t cycle) {
    assert_true(cycle > message->created);
    ++*(int *)context;
}

static takt_results run(const takt_simulation_config *config, MPI_Comm communicator, uint32_t step,
                        takt_error *error) {
    takt_simulation *simulation = takt_simulation_new(config, communicator, error);
    for (uint32_t steps = 1; simulation && takt_simulation_step(simulation, step, error); steps++)
        assert_int_equal(takt_simulation_cycle(simulation), steps * step);
    const takt_results *found = takt_simulation_results(simulation);
    const takt_results results = found ? *found : (takt_results){0};
    takt_simulation_free(simulation);
    return results;
}

static takt_job *job_of_clients(const char *option, const char *value) {
    takt_job *job = takt_job_new("route");
    takt_job_set(job, "network", "torus:3x4:terminals=2");
    takt_job_set(job, "traffic", "clients");
    takt_job_set(job, "injection-ports", "2");
    takt_job_set(job, option, value);
    return job;
}

static void a_closed_loop_is_the_same_however_it_is_run(void **state) {
    takt_error error = {0};
    int watched = 0;
    takt_network *network = takt_network_open("torus:3x4:terminals=2", &error);
    takt_simulation_config config = takt_simulation_defaults(network);
    assert_true(takt_register_workload(&clients, &error));
    config.traffic = "clients";
    config.design.injection_ports = 2;
    config.on_delivery = watch;
    config.context = &watched;
    const takt_results alone = run(&config, MPI_COMM_SELF, TAKT_NEVER, &error);
    assert_string_equal(error.message, "");
    assert_int_equal(alone.status, TAKT_RUN_OK);
    assert_int_equal(watched, 24 * ROUNDS * 2);
    assert_int_equal(alone.messages, watched);
    assert_int_equal(alone.delivered, 24 * ROUNDS * (1 + 5));
    assert_true(alone.cycles > (ROUNDS - 1) * THINKING);
    const takt_results stepped = run(&config, MPI_COMM_WORLD, 97, &error);
    assert_true(stepped.digest == alone.digest && stepped.cycles == alone.cycles);
    takt_network_free(network);

    int id = getpid();
    int rank = 0;
    MPI_Bcast(&id, 1, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    char folder[32];
    char trace[32];
    snprintf(folder, sizeof folder, "clients-%d", id);
    snprintf(trace, sizeof trace, "clients-%d.h5", id);
    takt_job *job = job_of_clients("checkpoint", folder);
    takt_job_set(job, "trace", trace);
    takt_job_set(job, "detail", "hops");
    takt_job_set(job, "pause-at", "50");
    assert_int_equal(takt_job_run(job, MPI_COMM_WORLD), TAKT_PAUSED);
    if (rank == 0) {
        assert_int_equal(takt_job_run(job, MPI_COMM_SELF), TAKT_OK);
        assert_true(strtoull(takt_job_text(job, "digest"), NULL, 16) == alone.digest);
        assert_int_equal(takt_job_integer(job, "cycles"), alone.cycles);
        assert_int_equal(getenv("KEEP") ? 0 : unlink(trace), 0);
    }
    takt_job_free(job);
}

static void a_lost_reply_stalls_its_client(void **state) {
    takt_job *job = job_of_clients("fail-link", "0:0@20");
    assert_int_equal(takt_job_run(job, MPI_COMM_WORLD), TAKT_FLAWED);
    assert_string_equal(takt_job_text(job, "status"), "stalled");
    takt_job_free(job);
}

static takt_segment mistake;

/* On a mesh: either axis that leads closer, or else the mistake. */
static size_t closer(const takt_routing *routing, takt_node node, takt_route_state packet,
                     takt_choice *choices) {
    size_t count = 0;
    for (unsigned axis = 0; axis < 2; axis++) {
        const uint32_t here = takt_coordinate(routing->network, node, axis);
        const uint32_t there = takt_coordinate(routing->network, packet.destination, axis);
        const takt_segment segment = {1, .port = (takt_port)(2 * axis + (there < here))};
        if (here != there)
            choices[count++] =
                (takt_choice){mistake.hops ? mistake : segment, .route_state = packet};
    }
    return count;
}

static const takt_routing_ops either_axis = {"either-axis", .choices = closer};

static void a_routing_reads_credits_and_is_checked(void **state) {
    takt_error error = {0};
    takt_network *network = takt_network_open("mesh:4x4", &error);
    takt_simulation_config config = takt_simulation_defaults(network);
    config.traffic = "transpose";
    config.flits = 4;
    config.load = 0.4;
    config.warmup = config.cycles = 300;
    const takt_results ordered = run(&config, MPI_COMM_WORLD, TAKT_NEVER, &error);
    assert_true(takt_register_routing(&either_axis, &error));
    config.routing = "either-axis";
    const takt_results adaptive = run(&config, MPI_COMM_WORLD, TAKT_NEVER, &error);
    assert_true(adaptive.latency_mean.value < 0.8 * ordered.latency_mean.value);
    assert_true(adaptive.digest == run(&config, MPI_COMM_SELF, TAKT_NEVER, &error).digest);

    takt_deadlock_check check;
    assert_true(takt_check_deadlock(&config, MPI_COMM_WORLD, &check, &error));
    assert_true(check.cycle.length >= 4);
    free(check.cycle.channels);

    const takt_segment mistakes[] = {{1, 9, 0}, {1, 0, 1}, {5, 0, 0}, {UINT32_MAX, 1, 0}};
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++) {
        mistake = mistakes[i];
        error = (takt_error){0};
        run(&config, MPI_COMM_WORLD, TAKT_NEVER, &error);
        assert_int_equal(error.status, TAKT_BAD_INPUT);
        assert_non_null(strstr(error.message, "either-axis routing"));
    }
    takt_network_free(network);
}

/* The tables are large enough to be kept in shared memory, and two simulations are open at once. */
static void ranks_share_a_routing_table(void **state) {
    takt_error error = {0};
    takt_network *network = takt_network_open("mesh:17x17", &error);
    takt_simulation_config config = takt_simulation_defaults(network);
    config.routing = "shortest";
    takt_simulation *first = takt_simulation_new(&config, MPI_COMM_WORLD, &error);
    const takt_results alone = run(&config, MPI_COMM_SELF, TAKT_NEVER, &error);
    assert_false(takt_simulation_step(first, TAKT_NEVER, &error));
    assert_string_equal(error.message, "");
    assert_true(takt_simulation_results(first)->digest == alone.digest);
    takt_simulation_free(first);
    takt_network_free(network);
}

static void a_routing_that_one_rank_lacks_is_refused_on_all(void **state) {
    static const takt_routing_ops forgotten = {"forgotten", .choices = closer};
    takt_error error = {0};
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    assert_true(rank == 0 || takt_register_routing(&forgotten, &error));
    takt_network *network = open_network("mesh:4x4");
    takt_simulation_config config = takt_simulation_defaults(network);
    config.routing = forgotten.name;
    assert_null(takt_simulation_new(&config, MPI_COMM_WORLD, &error));
    assert_refused(&error, "forgotten");
    takt_network_free(network);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_closed_loop_is_the_same_however_it_is_run),
        cmocka_unit_test(a_lost_reply_stalls_its_client),
        cmocka_unit_test(a_routing_reads_credits_and_is_checked),
        cmocka_unit_test(ranks_share_a_routing_table),
        cmocka_unit_test(a_routing_that_one_rank_lacks_is_refused_on_all),
    };
    int rank = 0;
    takt_start(&rank);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    takt_stop();
    return failures;
}
