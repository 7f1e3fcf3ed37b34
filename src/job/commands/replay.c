#include "engine/replay/replay.h"
#include "job/options.h"
#include "job/route.h"

#include <inttypes.h>

enum { HALO_NS_PER_LINK = 200 };
enum { BUFFERED_PACKETS = 4, MOST_LISTED_RANKS = 1 << 16 };

static const struct option own_options[] = {
    PATH_OPTION("workload", "FILE|halo", "a GOAL file, or an iterated stencil", .required = true,
                .keyword = "halo"),
    PATH_OPTION("map", "FILE",
                "where the ranks lie: the columns rank,terminal; by default, equal numbers"),
    REAL_OPTION("overhead", "NS", "for which each send and each receive holds its cpu", "0", 0,
                1e12),
    INTEGER_OPTION("eager-bytes", "BYTES", "a longer send ends only once it is matched", "65535", 0,
                   NO_LIMIT),
    INTEGER_OPTION("packet-bytes", "BYTES",
                   "of a message in one packet; 4K, or more for very long messages", NULL, 1,
                   0x1p29),
    SEED_OPTION("for random routes and faults"),
    END_OF_OPTIONS,
};

static const struct option halo_options[] = {
    TEXT_OPTION("guest", "NET",
                "the halo's grid; by default the network itself, or else a 3D torus", NULL),
    INTEGER_OPTION("iterations", "N", "of the halo", "10", 1, 1e9),
    INTEGER_OPTION("compute", "NS", "of each rank, before each exchange of the halo", "0", 0, 1e12),
    END_OF_OPTIONS,
};

/* With these delays a hop can be as short as two cycles, which allows larger flits. */
static const struct option variants[] = {
    INTEGER_OPTION("message-bytes", "BYTES", "of each face of the halo", "64K", 1,
                   MAX_MESSAGE_BYTES),
    INTEGER_OPTION(
        "flit-bytes", "BYTES",
        "what a link sends in a cycle; by default the most that keeps times within about 4%", NULL,
        1, MAX_FLIT_BYTES),
    INTEGER_OPTION("buffer", "FLITS",
                   "in each virtual channel; by default four packets, or a credit's round trip",
                   NULL, 1, MAX_BUFFER),
    TEXT_OPTION("injection-ports", "K",
                "how many packets a terminal sends and receives at once, or all; by default one "
                "for each nic",
                NULL),
    INTEGER_OPTION("route-delay", "C", "cycles to compute a route", "0", 0, MAX_DELAY),
    INTEGER_OPTION("vc-delay", "C", "cycles to allocate a virtual channel", "0", 0, MAX_DELAY),
    INTEGER_OPTION("switch-delay", "C", "cycles to allocate and cross the switch", "1", 1,
                   MAX_DELAY),
    END_OF_OPTIONS,
};

/* Returns the value that holds. */
static uint64_t set_default(struct takt_job *job, const char *option, uint64_t value) {
    if (option_directness(job, option) == 0 || !job_has(job, option))
        job_set_integer(job, option, value);
    return (uint64_t)job_integer(job, option);
}

static bool is_halo(const struct takt_job *job) {
    return strcmp(job_text(job, "workload"), "halo") == 0;
}

static bool settle_options(struct takt_job *job) {
    static const char why[] = "is for --workload halo; a GOAL file has its own";
    return is_halo(job) ||
           (job_drop_options(job, halo_options, why) && job_drop_option(job, "message-bytes", why));
}

static void make_halo(struct session *session, struct application *application) {
    struct takt_job *job = session->job;
    char usual[64];
    const char *spec =
        job_has(job, "guest") ? job_text(job, "guest") : halo_usual_grid(session->network, usual);
    takt_network *own =
        spec == session->network->name ? NULL : takt_network_open(spec, &job->error);
    const struct halo halo = {own ? own : session->network,
                              (uint64_t)job_integer(job, "message-bytes"),
                              (uint64_t)job_integer(job, "compute")};
    const double local =
        MIN(application->end_terminal - application->first_terminal, halo.grid->nodes);
    application->stride = dry_run_stride(local * halo.grid->ports * HALO_NS_PER_LINK);
    application->iterations = (uint32_t)job_integer(job, "iterations");
    job_add_results(job, "{ss sI}", "guest", halo.grid->name, "iterations",
                    (json_int_t)application->iterations);
    if (session_check_bytes(session, local * (2 * halo.grid->ports + 1) * sizeof(struct operation),
                            "spread it over more hosts"))
        application_make_halo(application, &halo, job_text(job, "map"), &job->error);
    takt_network_free(own);
}

static bool load(struct session *session, struct application *application) {
    struct takt_job *job = session->job;
    const struct node_range range = session->simulation.range;
    *application =
        (struct application){session->network, takt_first_terminal(session->network, range.first),
                             takt_first_terminal(session->network, range.first + range.count),
                             .iterations = 1, .stride = 1};
    job_add_results(job, "{ss}", "workload", job_text(job, "workload"));
    if (is_halo(job))
        make_halo(session, application);
    else
        application_read_goal(application, job_text(job, "workload"), job_text(job, "map"),
                              &job->error);
    return comm_agree(&job->comm, &job->error);
}

/* Buffers keep their size in bytes, so that the flit's size changes only the time's resolution. */
static void fit_routers(struct session *session, struct router_run *run) {
    struct takt_job *job = session->job;
    struct replay *replay = run->workload->context;
    const struct link_model *links = &session->links;
    double hop_ns = links->latency[0];
    for (unsigned link_class = 1; link_class < session->network->link_classes; link_class++)
        hop_ns = MIN(hop_ns, links->latency[link_class]);
    replay->injection_ports = run->design.injection_ports;
    const double hops = routers_estimate(run, SAMPLES).hops;
    replay->flit_bytes =
        set_default(job, "flit-bytes", replay_choose_flit_bytes(replay, hops, hop_ns));
    /* The run lasts at least this long, which its forecast cannot tell from the messages. */
    run->workload->last_cycle =
        (uint32_t)MIN(replay->survey.chain_ns / replay_cycle_ns(replay), MAX_CYCLES - 1);
    run->likely_cycles =
        replay_least_cycles(replay, hops * MAX(hop_ns / replay_cycle_ns(replay), 2));
    run->packets_per_port = (hops + 1) * BUFFERED_PACKETS / 2;
    run->most_under_way = replay_most_packets(replay);
    run->workload_words = replay_work(replay);
    const uint64_t packet = replay->packet_bytes + replay->header_bytes;
    run->workload->packet_flits = (uint32_t)ceil_div(packet, replay->flit_bytes);
    run->design.buffer = (uint32_t)set_default(
        job, "buffer", MIN(BUFFERED_PACKETS * (uint64_t)run->workload->packet_flits, MAX_BUFFER));
}

static json_t *describe_blocked(const struct application *application,
                                const struct blocked *blocked) {
    const struct operation *operation = &blocked->operation;
    const bool sends = operation->kind == SEND;
    const char *unmatched = sends ? "a matching receive" : "a matching message";
    json_t *text = operation->kind == CALC
                       ? json_sprintf("calc %" PRIu64, operation->amount)
                       : json_sprintf("%s %" PRIu64 "b %s %d tag %" PRId64, sends ? "send" : "recv",
                                      operation->amount, sends ? "to" : "from",
                                      (int32_t)rank_at(application, operation->peer),
                                      operation->tag == ANY ? -1 : (int64_t)operation->tag);
    return json_pack("{sI so* so ss}", "rank", (json_int_t)blocked->rank, "line",
                     operation->line ? json_integer(operation->line) : NULL, "operation", text,
                     "waits_for", blocked->started ? unmatched : "a cycle of dependencies");
}

static void add_blocked(struct takt_job *job, const takt_workload *workload, uint64_t unfinished) {
    const struct replay *replay = workload->context;
    struct blocked blocked[MOST_BLOCKED];
    const size_t count = replay_blocked(workload, blocked);
    json_t *list = ARRAY_OF(i, count, describe_blocked(replay->application, &blocked[i]));
    job_add_results(job, "{sn sI so}", "completion_ns", "unfinished", (json_int_t)unfinished,
                    "waiting", list);
}

static void add_results(struct session *session, void *context) {
    struct takt_job *job = session->job;
    const takt_workload *workload = context;
    const struct replay *replay = workload->context;
    const struct replay_results results = replay_results(workload);
    job_add_results(job, "{sI sf sI sf sf sf sI}", "messages", (json_int_t)replay->survey.messages,
                    "completion_ns", results.completion_ns, "last_rank",
                    (json_int_t)results.last_rank, "computing_ns", results.mean_ns[COMPUTING],
                    "sending_ns", results.mean_ns[SENDING], "waiting_ns", results.mean_ns[WAITING],
                    "unreceived", (json_int_t)results.unreceived);
    if (results.unfinished > 0)
        add_blocked(job, workload, results.unfinished);
}

static void write_timeline(struct session *session, struct store *trace, void *workload) {
    double path[ACTIVITIES];
    replay_write_timeline(workload, trace, path);
    job_add_results(session->job, "{sf sf sf}", "critical_computing_ns", path[COMPUTING],
                    "critical_sending_ns", path[SENDING], "critical_network_ns", path[WAITING]);
}

/* Only after the trace, which has them as a table. */
static void list_times(struct takt_job *job, const takt_workload *workload, uint32_t ranks) {
    static const char *const keys[] = {"rank_computing_ns", "rank_sending_ns", "rank_waiting_ns"};
    for (enum activity activity = COMPUTING; activity < ACTIVITIES; activity++) {
        uint64_t *times = replay_times(workload, activity);
        json_t *list =
            ARRAY_OF(rank, times ? ranks : 0, json_real((double)times[rank] / PS_PER_NS));
        job_add_results(job, "{so}", keys[activity], list);
        free(times);
    }
}

/* A dry run holds graphs that it would share with other processes, and lacks the rest. */
static bool check_memory(struct session *session, const struct replay *replay) {
    const int processes = session->job->comm.ranks;
    const double state = replay_state_bytes(replay);
    const double graphs = (double)replay->survey.graph_bytes;
    if (replay->dry) {
        const double more =
            (state + graphs * replay->application->stride) / session->simulation.planned.ranks -
            graphs / processes;
        session->dry_run.forgone.kept += more;
        session->dry_run.forgone.peak += more;
        session->earlier_peak_rss = UINT64_MAX;
    }
    return session_check_bytes(session, state / processes, "spread it over more hosts");
}

static void run_application(struct session *session, const struct application *application) {
    struct takt_job *job = session->job;
    struct replay replay = {application,
                            &job->comm,
                            job_real(job, "overhead"),
                            (uint64_t)job_integer(job, "eager-bytes"),
                            session->links.header_bytes,
                            route_top_bandwidth(session),
                            .keeps_timeline = session->simulation.recorder != NULL,
                            .dry = job_flag(job, "dry-run"),
                            .flit_bytes = FINEST_FLIT};
    if (!replay_survey(&replay, &job->error))
        return;
    replay.packet_bytes =
        set_default(job, "packet-bytes", replay_usual_packet_bytes(&replay.survey));
    if (!job_has(job, "injection-ports") && replay.survey.nics > 1)
        json_object_set_new(job->options, "injection-ports",
                            json_sprintf("%.0f", replay.survey.nics));
    job_add_results(job, "{sI sI sI sI}", "workload_ranks", (json_int_t)application->ranks,
                    "operations", (json_int_t)replay.survey.operations, "messages",
                    (json_int_t)replay.survey.messages, "packet_bytes",
                    (json_int_t)replay.packet_bytes);
    takt_workload workload = {session->network, .flits = 1, .context = &replay,
                              .error = &job->error, .ops = &replay_workload};
    session->extension = (struct session_extension){fit_routers, add_results, write_timeline,
                                                    &workload, replay_trace_bytes(&replay)};
    if (check_memory(session, &replay) && route_open_workload(&workload, &job->comm, ""))
        route_run(session, &workload);
    if (job_flag(job, "dry-run"))
        job_add_results(job, "{sI}", "flit_bytes", (json_int_t)replay.flit_bytes);
    if (job->answered && application->ranks <= MOST_LISTED_RANKS &&
        (job_flag(job, "json") || job_has(job, "summary")))
        list_times(job, &workload, application->ranks);
    workload_close(&workload);
}

static void run(struct takt_job *job) {
    struct session session;
    struct application application = {0};
    job->on_routers = job->replays = true;
    if (!settle_options(job))
        return;
    if (session_open(&session, job, DETAIL_SUMMARY) && load(&session, &application))
        run_application(&session, &application);
    application_free(&application);
    session_close(&session);
}

const struct command replay_command = {
    {"replay", "run an application's messages, which wait for each other, through routers",
     "takt replay --network torus:8x8x8 --workload app.goal --overhead 500 --trace app.h5\n"
     "takt replay --network dragonfly:2 --workload halo --compute 20000\n"
     "mpirun -n 2 takt replay --config jobs/machines/fugaku.json --workload halo"},
    {network_options, own_options, halo_options, link_options, router_options, SESSION_OPTIONS},
    .run = run,
    variants};
