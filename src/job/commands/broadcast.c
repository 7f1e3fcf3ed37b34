#include "engine/broadcast/broadcast.h"

#include "job/collective.h"
#include "job/route.h"

static const struct option own_options[] = {
    INTEGER_OPTION("source", "NODE", "the node that has the message", "0", 0, NO_LIMIT),
    TEXT_OPTION("method", "NAME",
                "doubling, paper (Yin and Yang's, for honeycombs), flood or pipelined; by default "
                "pipelined for long messages, and else doubling where it is defined and no fault "
                "is known beforehand",
                NULL),
    END_OF_OPTIONS,
};

static void add_schedule(struct session *session, const struct broadcast_schedule *schedule,
                         const takt_routing *routing) {
    struct takt_job *job = session->job;
    const char *method = broadcast_method_name(schedule->method);
    job_set_text(job, "method", method);
    job_add_results(job, "{ss ss* si si si}", "method", method, "routing",
                    routing ? routing->ops->name : NULL, "source", (int)schedule->source, "cycles",
                    0, "packets", (int)schedule->network->nodes - 1);
    if (routing)
        job_add_results(job, "{si}", "least_steps", (int)bits_for(schedule->network->nodes));
    if (!session->simulation.faults.known)
        return;
    /* Only a flood chooses its relays by the faults. The other methods need every node. */
    const struct reach *reach =
        routing ? faults_reach(&session->simulation.faults, &job->error) : NULL;
    const bool avoided = !routing || (routing->avoids_faults && (!reach || reach->count == 1));
    job_add_results(job, "{sb}", "known_faults_avoided", avoided);
    if (!avoided)
        job_warn(job,
                 "--method %s may relay through nodes that the faults cut off, and lose those "
                 "behind them; leave it out to inform every node that has a path",
                 method);
}

static void finish(struct session *session, struct model *model) {
    const struct broadcast_results results = broadcast_finish(model);
    job_add_results(session->job, "{sI sI sI sI sI sI sI}", "cycles", (json_int_t)model->cycles,
                    "steps", (json_int_t)results.steps, "last_arrival",
                    (json_int_t)session->totals.last_delivery, "peak_buffer",
                    (json_int_t)results.peak_buffer, "link_waits", (json_int_t)results.link_waits,
                    "shared_links", (json_int_t)results.shared_links, "duplicates",
                    (json_int_t)results.duplicates);
    session->job->flawed |= results.duplicates > 0;
}

static void broadcast(struct session *session) {
    struct takt_job *job = session->job;
    const takt_dead_links *dead = session->simulation.faults.known;
    const char *method = dead && !job_has(job, "method") ? "flood" : job_text(job, "method");
    struct broadcast_schedule schedule;
    takt_routing *routing = NULL;
    struct model *model = NULL;
    broadcast_schedule_open(&schedule, session->network, method,
                            (uint64_t)job_integer(job, "source"), &job->error);
    if (comm_agree(&job->comm, &job->error) && schedule.method != BROADCAST_FLOOD)
        routing = session_open_routing(session);
    if (error_free(&job->error)) {
        add_schedule(session, &schedule, routing);
        model =
            broadcast_create(&session->simulation, &schedule, routing, session_timeline(session));
    }
    session_run(session, model, finish);
    if (job_flag(job, "dry-run") || job->error.status == TAKT_PAUSED)
        job_add_results(job, "{sI}", "cycles", (json_int_t)schedule.rough_cycles);
    routing_free(routing);
    broadcast_schedule_free(&schedule);
}

/* By default, from the size at which it is worth its longer set-up. */
static bool is_pipelined(struct session *session) {
    enum { LONG_MESSAGE = 64 << 10, MOST_NODES = 1 << 18 };
    struct takt_job *job = session->job;
    const int64_t source = job_integer(job, "source");
    if (source >= session->network->nodes)
        return false;
    const bool asked = job_has(job, "method") && strcmp(job_text(job, "method"), "pipelined") == 0;
    if (!asked && (job_has(job, "method") || job_integer(job, "message-bytes") < LONG_MESSAGE ||
                   session->network->nodes > MOST_NODES))
        return false;
    /* A flood also serves the nodes that can be reached but cannot answer. */
    const struct reach *reach = faults_reach(&session->simulation.faults, &job->error);
    if (reach_in_largest(reach, (takt_node)source))
        return asked || reach_is_connected(reach);
    return asked &&
           refuse(&job->error, "the faults cut --source off from most nodes; use --method flood");
}

static void pipeline(struct session *session) {
    struct takt_job *job = session->job;
    struct collective schedule;
    job_set_text(job, "method", "pipelined");
    job_add_results(job, "{sI}", "source", (json_int_t)job_integer(job, "source"));
    if (session_build_collective(session, &schedule, BROADCAST,
                                 (takt_node)job_integer(job, "source"), "tree"))
        session_run_collective(session, &schedule);
    collective_free(&schedule);
}

static void run(struct takt_job *job) {
    struct session session;
    if (session_open(&session, job, DETAIL_SUMMARY))
        (is_pipelined(&session) ? pipeline : broadcast)(&session);
    session_close(&session);
}

static const struct option variants[] = {
    INTEGER_OPTION("message-bytes", "BYTES", "what the source sends; adds completion_ns", NULL, 1,
                   MAX_MESSAGE_BYTES),
    END_OF_OPTIONS,
};

const struct command broadcast_command = {
    {"broadcast", "send one message from a node to all others",
     "takt broadcast --network honeycomb:100 --method paper --source 1234\n"
     "mpirun -n 2 takt broadcast --network torus:256x256 --trace run.h5\n"
     "takt broadcast --network torus:16x16x16 --message-bytes 64M --link-bandwidth 50\n"
     "takt broadcast --network hcn:8 --method flood --fail-cables 1%"},
    {network_options, own_options, fault_seed_options, link_options, SESSION_OPTIONS},
    .run = run,
    variants};
