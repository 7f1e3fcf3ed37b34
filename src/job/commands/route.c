#include "job/route.h"

static const struct option workload_options[] = {
    TEXT_OPTION("traffic", "PATTERN", "by default uniform under a load, and random for a batch",
                NULL, .choices = &workloads),
    TEXT_OPTION("guest", "NET",
                "in place of a pattern, this network's nodes send to their neighbours in it", NULL),
    PATH_OPTION("map", "FILE",
                "where the guest's nodes lie: the columns guest,host; by default, equal numbers"),
    SEED_OPTION("the same seed gives the same result on any machine and rank count"),
    REAL_OPTION("load", "RATE", "flits per terminal and cycle; without it, one packet from each",
                NULL, 1e-9, 1),
    FLAG_OPTION("sweep", "run many loads, find the knee, and report the run at the knee"),
    INTEGER_OPTION("flits", "F", "a packet's length", "1", 1, TAKT_MAX_FLITS),
    INTEGER_OPTION(
        "cycles", "C",
        "the cycles that are measured under a load; by default, until the run settles or saturates",
        NULL, 1, MAX_WINDOW),
    INTEGER_OPTION("warmup", "C", "the cycles before; by default 1000 or more, as the run needs",
                   NULL, 0, MAX_WINDOW),
    END_OF_OPTIONS,
};

static bool given(const struct takt_job *job, const char *option) {
    return job_has(job, option) && !json_is_false(json_object_get(job->options, option));
}

static bool is_steady(const struct takt_job *job) {
    return job_has(job, "load") || job_flag(job, "sweep");
}

static bool check_options(struct takt_job *job) {
    static const char *const clashes[][2] = {
        {"sweep", "load"},           {"sweep", "checkpoint"},     {"sweep", "dry-run"},
        {"check-deadlock", "sweep"}, {"check-deadlock", "trace"}, {"check-deadlock", "dry-run"}};
    for (size_t i = 0; i < COUNT_OF(clashes); i++)
        if (given(job, clashes[i][0]) && given(job, clashes[i][1]))
            return refuse(&job->error, "--%s and --%s exclude each other; give only one",
                          clashes[i][0], clashes[i][1]);
    return true;
}

static void route(struct session *session) {
    struct takt_job *job = session->job;
    const char *usual = is_steady(job) ? "uniform" : "random";
    if (!job_has(job, "traffic"))
        job_set_text(job, "traffic", job_has(job, "guest") ? "neighbours" : usual);
    job_add_results(job, "{ss*}", "guest", job_text(job, "guest"));
    takt_workload workload = {session->network,
                              .seed = (uint64_t)job_integer(job, "seed"),
                              .flits = route_choose_flits(session),
                              .steady = is_steady(job),
                              .error = &job->error,
                              .flit_bytes = (uint32_t)job_integer(job, "flit-bytes"),
                              .header_bytes = (uint32_t)job_integer(job, "header-bytes")};
    route_choose_traffic(job, &workload);
    if (!job_has(job, "message-bytes"))
        session_settle_links(session, workload.gives_bytes ||
                                          network_has_preset(session->network, PRESET_LATENCY) ||
                                          network_has_preset(session->network, PRESET_BANDWIDTH));
    if (!workload.steady && (job_has(job, "cycles") || job_has(job, "warmup")))
        refuse(&job->error, "a batch runs until its last packet arrives, so it takes no "
                            "--cycles or --warmup; add --load RATE, or leave them out");
    route_run(session, &workload);
    workload_close(&workload);
}

static void run(struct takt_job *job) {
    struct session session;
    job->on_routers = job->settles_links = true;
    if (!check_options(job))
        return;
    if (session_open(&session, job, DETAIL_SUMMARY))
        route(&session);
    session_close(&session);
}

const struct command route_command = {
    {"route", "run packets through wormhole routers with virtual channels",
     "takt route --network mesh:8x8 --load 0.2 --flits 4\n"
     "takt route --network torus:16x16 --traffic tornado --routing valiant --sweep --trace t.h5\n"
     "mpirun -n 4 takt route --network hypercube:16 --traffic transpose --flits 16\n"
     "takt route --network honeycomb:10 --vcs 1 --check-deadlock"},
    {network_options, workload_options, router_options, link_options, SESSION_OPTIONS},
    .run = run};
