#include "job/session.h"

#include "core/clock.h"
#include "job/checkpoint/checkpoint.h"
#include "job/tailored.h"
#include "parallel/hosts.h"
#include "workload/patterns.h"

const struct option traffic_options[] = {
    TEXT_OPTION("traffic", "PATTERN", "who sends to whom", "random", .choices = &permutations),
    SEED_OPTION("the same seed gives the same result on any machine and rank count"),
    END_OF_OPTIONS,
};

const struct option control_options[] = {
    TEXT_OPTION("partition", "HOW",
                "nodes: all ranks divide the nodes; auto: in all-to-alls, small groups do, and "
                "share the waves",
                "auto", .words = WORDS("auto", "nodes"), .incidental = true),
    FLAG_OPTION("dry-run", "print what the run would cost, without running it", .incidental = true),
    INTEGER_OPTION("ranks", "P", "the rank count that --dry-run plans for", NULL, 1, 1 << 20,
                   .incidental = true),
    INTEGER_OPTION("hosts", "H", "the hosts that those ranks are spread over; by default one", NULL,
                   1, 1 << 20, .incidental = true),
    REAL_OPTION("host-latency", "NS", "for --dry-run: of a message between hosts", "2000", 0, 1e12,
                .incidental = true),
    REAL_OPTION("host-bandwidth", "GB/S", "for --dry-run: out of one host", "5", 1e-9, 1e6,
                .incidental = true),
    PATH_OPTION(
        "checkpoint", "DIR",
        "resume from this folder, and save to it at intervals, on SIGUSR1 and at the time limit",
        .incidental = true),
    REAL_OPTION("checkpoint-interval", "SECONDS", "save this often and go on", "1800", 0, NO_LIMIT,
                .incidental = true),
    REAL_OPTION(
        "time-limit", "SECONDS",
        "save and stop after this long; under Slurm, by default shortly before the job ends", NULL,
        0, NO_LIMIT, .incidental = true),
    INTEGER_OPTION("pause-at", "CYCLE", "save and stop after this cycle", NULL, 1, MAX_CYCLES,
                   .incidental = true),
    END_OF_OPTIONS,
};

/* A tailored schedule takes any network. */
static void check_network(struct takt_job *job, const takt_network *network) {
    if (network->one_way)
        refuse(&job->error,
               "some link of %s has no link back; add the links back, give the network as "
               "cayley:FILE, or use 'takt permute --method tailored'",
               network->name);
    if (!job->on_routers && !network_has_a_terminal_per_node(network))
        refuse(&job->error,
               "this command needs one terminal on each switch, unlike %s; use route, or "
               "'takt permute --method tailored'",
               network->name);
}

static void read_machine(struct session *session) {
    static const char *const names[] = {"ranks", "hosts", "host-latency", "host-bandwidth"};
    struct takt_job *job = session->job;
    for (size_t i = 0; i < COUNT_OF(names) && !job_flag(job, "dry-run"); i++)
        if (json_object_get(job->typed, names[i]) || (i < 2 && job_has(job, names[i])))
            refuse(&job->error,
                   "--%s only goes with --dry-run; to run on P ranks, use 'mpirun -n P takt ...'",
                   names[i]);
    const int ranks = job_has(job, "ranks") ? (int)job_integer(job, "ranks") : job->comm.ranks;
    const int hosts = job_has(job, "hosts") ? (int)job_integer(job, "hosts") : 1;
    if (hosts > ranks)
        refuse(&job->error,
               "--hosts is %d, but there are only %d ranks to put on them; raise --ranks", hosts,
               ranks);
    if (job_flag(job, "dry-run"))
        session->simulation.planned =
            (struct machine){ranks, hosts_share_memory() ? hosts : ranks,
                             .latency = job_real(job, "host-latency") / 1e9,
                             .bandwidth = job_real(job, "host-bandwidth") * 1e9};
    session->simulation.one_group = strcmp(job_text(job, "partition"), "nodes") == 0;
}

bool session_open(struct session *session, struct takt_job *job, enum detail default_detail) {
    *session = (struct session){.job = job, .earlier_peak_rss = memory_peak_rss()};
    /* --resolve records defaults that follow from the plans, so those must be the real ones. */
    if (job_flag(job, "dry-run") && !job_flag(job, "resolve"))
        dry_run_enter(&session->dry_run);
    session->network = job_open_network(job);
    if (session->network)
        simulation_init(&session->simulation, &job->comm, session->network, &job->error);
    if (!(strcmp(job->command->about.name, "permute") == 0 && job_is_tailored(job)) &&
        session->network)
        check_network(job, session->network);
    job_add_results(job, "{si}", "ranks", job->comm.ranks);
    read_machine(session);
    session_check_pauses(session);
    session_check_links(session);
    return comm_agree(&job->comm, &job->error) && session_open_trace(session, default_detail) &&
           session_read_faults(session);
}

/* All that can refuse the run comes before anything that takes long. */
static bool check_and_prepare(struct session *session, struct model *model) {
    struct takt_job *job = session->job;
    const bool dry = job_flag(job, "dry-run");
    if (!comm_agree(&job->comm, &job->error) || !session_plan_trace(session, model))
        return false;
    if (!model->ops->prepare)
        return dry || session_check_memory(session, model);
    if (!dry && !session_check_memory(session, model))
        return false;
    model->ops->prepare(model);
    return comm_agree(&job->comm, &job->error) && (dry || session_check_memory(session, model));
}

static bool start(struct session *session, struct model *model) {
    struct takt_job *job = session->job;
    struct recorder *recorder = session->simulation.recorder;
    if (job_has(job, "checkpoint") && !session_open_checkpoint(session, model))
        return false;
    if (recorder)
        recorder_start(recorder);
    if (comm_agree(&job->comm, &job->error))
        model->ops->start(model);
    if (!comm_agree(&job->comm, &job->error))
        return false;
    if (session->checkpoint) {
        /* Rows go to the checkpoint, so that a killed run leaves nothing beside the trace. */
        store_close(session->trace);
        session->trace = NULL;
        return checkpoint_resume(session->checkpoint);
    }
    if (recorder)
        recorder_write_to(recorder, session->trace);
    return comm_agree(&job->comm, &job->error);
}

static void add_costs(struct session *session, double setup_seconds) {
    struct takt_job *job = session->job;
    double largest[] = {session->simulation.seconds, setup_seconds, (double)memory_peak_rss()};
    comm_max(&job->comm, largest, COUNT_OF(largest));
    const double seconds = session->simulation.earlier_seconds + largest[0];
    const double hops = (double)session->totals.hops;
    job_add_results(job, "{sf sf sI sI}", "seconds", seconds, "setup_seconds", largest[1],
                    "hops_per_second", (json_int_t)MIN(hops / MAX(seconds, 1e-9), 1e18),
                    "peak_rss_bytes", (json_int_t)largest[2]);
}

static void simulate(struct session *session, struct model *model, model_finisher *finish) {
    struct takt_job *job = session->job;
    if (!start(session, model))
        return;
    const double setup_seconds = clock_seconds() - job->started;
    if (!session_run_cycles(session, model) && !session->simulation.complete)
        return;
    /* The results stand even if the last trace rows could not be written. */
    const takt_error of_rows = job->error;
    job->error = (takt_error){0};
    session->totals = simulation_totals(&session->simulation);
    job->flawed = totals_to_json(&session->totals, job->results);
    finish(session, model);
    session_add_times(session);
    if (session->extension.add_results)
        session->extension.add_results(session, session->extension.context);
    add_costs(session, setup_seconds);
    if (job_mark_answered(job))
        job->error = of_rows;
    if (error_free(&job->error) && session->simulation.recorder)
        session_finish_trace(session, model);
}

void session_run(struct session *session, struct model *model, model_finisher *finish) {
    const bool ready = check_and_prepare(session, model);
    if (ready && job_flag(session->job, "dry-run"))
        session_dry_run(session, model);
    else if (ready)
        simulate(session, model, finish);
    model_free(model);
}

void session_close(struct session *session) {
    store_close(session->trace);
    session_close_checkpoint(session);
    timeline_free(&session->timeline);
    recorder_free(&session->recorder);
    simulation_free(&session->simulation);
    takt_network_free(session->network);
    dry_run_enter(NULL);
}
