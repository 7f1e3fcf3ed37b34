/* `allgather`, `reduce-scatter` and `allreduce`. */
#include "core/text.h"
#include "engine/collectives/workload.h"
#include "job/collective.h"
#include "job/route.h"
#include "schedule/collective/export.h"

#include <math.h>

static const struct option own_options[] = {
    TEXT_OPTION("algorithm", "NAME",
                "best, which picks one of tree and breadth-first; or ring, bucket, "
                "halving-doubling or swing",
                "best", .words = collective_algorithms),
    TEXT_OPTION("on", "WHAT",
                "schedule, or routers, which the messages then go through as a workload",
                "schedule", .words = WORDS("schedule", "routers")),
    OUTPUT_OPTION("output", "write the schedule: as CSV, or as GOAL if FILE ends in .goal"),
    END_OF_OPTIONS,
};

static bool write_schedule(struct takt_job *job, const struct collective *schedule) {
    const char *path = job_text(job, "output");
    if (!path || job_flag(job, "dry-run"))
        return true;
    struct output output;
    if (comm_is_root(&job->comm) && job_begin_output(job, "output", &output)) {
        (has_ending(path, ".goal") ? collective_write_goal
                                   : collective_write_csv)(schedule, &output, &job->error);
        output_commit(&output, &job->error);
    }
    job_add_results(job, "{ss}", "output", path);
    return comm_agree(&job->comm, &job->error);
}

static const struct option variants[] = {
    INTEGER_OPTION(
        "message-bytes", "BYTES",
        "of the whole vector, which has a chunk for each node; adds completion_ns and bandwidths",
        NULL, 1, MAX_MESSAGE_BYTES),
    END_OF_OPTIONS,
};

/* Routers take any terminals, but a collective's members are the switches. */
static bool check_terminals(const takt_network *network, takt_error *error) {
    return network_has_a_terminal_per_node(network) ||
           refuse(error,
                  "a collective needs one terminal on each switch, also on routers, unlike %s; "
                  "write it for a torus of as many nodes with --output FILE.goal, and give that to "
                  "'takt replay'",
                  network->name);
}

/* The schedule has no messages for nodes that are no members, so the routers never see them. They
 * are the same share of the packets as without routers. */
static void add_unsent(struct session *session, void *context) {
    struct takt_job *job = session->job;
    const struct messages *messages = context;
    const struct collective *schedule = messages->schedule;
    const uint64_t served = collective_deliveries(schedule, schedule->members);
    const uint64_t left_out = collective_deliveries(schedule, session->network->nodes) - served;
    const double unsent =
        ceil((double)left_out * (served ? (double)messages->list.count / (double)served : 1));
    if (unsent > 0)
        job_add_results(job, "{sI sI sI}", "packets",
                        (json_int_t)(takt_job_real(job, "packets") + unsent), "unreachable",
                        (json_int_t)(takt_job_real(job, "unreachable") + unsent), "unsent",
                        (json_int_t)unsent);
}

static void run_on_routers(struct session *session, const struct collective *schedule) {
    struct takt_job *job = session->job;
    struct collective_traffic traffic = {.flit_bytes = (uint64_t)job_integer(job, "flit-bytes")};
    takt_workload workload = {session->network, .flits = 1, .context = &traffic,
                              .error = &job->error, .ops = &collective_workload};
    if (schedule->estimated)
        refuse(&job->error,
               "a dry run on routers needs the messages, and listing them would take too long; "
               "leave out --on routers, or choose a smaller network");
    else
        messages_list_shared(&traffic.messages, schedule, &job->error);
    session->extension =
        (struct session_extension){.add_results = add_unsent, .context = &traffic.messages};
    if (route_open_workload(&workload, &job->comm, ""))
        route_run(session, &workload);
    workload_close(&workload);
    messages_free(&traffic.messages);
}

static void run(struct takt_job *job, enum collective_kind kind) {
    const char *on = job_text(job, "on");
    job->on_routers = strcmp(on, "routers") == 0;
    if (!job->on_routers &&
        !job_drop_options(job, router_options, "is for routers; add --on routers"))
        return;
    struct session session;
    struct collective schedule = {0};
    job_add_results(job, "{ss}", "on", on);
    if (session_open(&session, job, DETAIL_SUMMARY) &&
        check_terminals(session.network, &job->error) &&
        session_build_collective(&session, &schedule, kind, 0, job_text(job, "algorithm")) &&
        write_schedule(job, &schedule)) {
        if (job->on_routers)
            run_on_routers(&session, &schedule);
        else
            session_run_collective(&session, &schedule);
    }
    collective_free(&schedule);
    session_close(&session);
}

static void run_allgather(struct takt_job *job) {
    run(job, ALLGATHER);
}

static void run_reduce_scatter(struct takt_job *job) {
    run(job, REDUCE_SCATTER);
}

static void run_allreduce(struct takt_job *job) {
    run(job, ALLREDUCE);
}

#define OPTIONS                                                                                    \
    {                                                                                              \
        network_options, own_options, link_options, router_options, fault_seed_options,            \
            SESSION_OPTIONS                                                                        \
    }

const struct command allgather_command = {{"allgather", "give every node the chunks of all nodes",
                                           "takt allgather --network torus:16x16x16\n"
                                           "takt allgather --network mesh:32x32 --fail-cables 1%\n"
                                           "takt allgather --network hypercube:20 --dry-run"},
                                          OPTIONS,
                                          .run = run_allgather,
                                          variants};

const struct command reduce_scatter_command = {
    {"reduce-scatter", "add up the vectors of all nodes, and leave each node one chunk of the sum",
     "takt reduce-scatter --network torus:8x8x16:twisted\n"
     "mpirun -n 2 takt reduce-scatter --network hypercube:12 --trace run.h5"},
    OPTIONS,
    .run = run_reduce_scatter,
    variants};

const struct command allreduce_command = {
    {"allreduce", "add up the vectors of all nodes, and give every node the sum",
     "takt allreduce --network torus:16x16x16 --message-bytes 1G --link-bandwidth 50\n"
     "takt allreduce --network torus:8x8 --message-bytes 1M --algorithm swing --on routers "
     "--injection-ports all"},
    OPTIONS,
    .run = run_allreduce,
    variants};
