/* Runs a workload through routers that the options describe. */
#include "job/route.h"

#include "core/text.h"

#include <string.h>

const struct option router_options[] = {
    TEXT_OPTION("routing", "NAME", "by default the network's own", NULL, .choices = &routings),
    INTEGER_OPTION("vcs", "V", "virtual channels on each link; 2, or as many as the routing needs",
                   NULL, 1, TAKT_MAX_VCS),
    INTEGER_OPTION(
        "buffer", "FLITS",
        "in each virtual channel; with --message-bytes, by default at least a credit's round trip",
        "8", 1, MAX_BUFFER),
    TEXT_OPTION("injection-ports", "K",
                "how many packets a terminal sends and receives at once; 1, or all for as many as "
                "a router has ports",
                NULL),
    FLAG_OPTION("allow-deadlock", "run even with too few virtual channels"),
    FLAG_OPTION("check-deadlock", "only test the routing's channel dependencies for a cycle"),
    INTEGER_OPTION("route-delay", "C", "cycles to compute a route", "1", 0, MAX_DELAY),
    INTEGER_OPTION("vc-delay", "C", "cycles to allocate a virtual channel", "1", 0, MAX_DELAY),
    INTEGER_OPTION("switch-delay", "C", "cycles to allocate and cross the switch", "2", 1,
                   MAX_DELAY),
    INTEGER_OPTION("link-delay", "C",
                   "cycles on a link, for flits and credits; one value, or CLASS=VALUE,...; with "
                   "--message-bytes, by default it follows from --hop-latency",
                   "1", 1, MAX_LINK_DELAY, .by_class = true),
    INTEGER_OPTION("credit-delay", "C", "further cycles before a credit counts", "0", 0, MAX_DELAY),
    END_OF_OPTIONS,
};

static uint32_t count_of(const struct takt_job *job, const char *option) {
    return (uint32_t)job_integer(job, option);
}

static bool choose_vcs(struct takt_job *job, const takt_routing *routing) {
    const uint32_t vcs = route_choose_vcs(
        &job->comm, routing, count_of(job, "vcs"),
        job_flag(job, "allow-deadlock") || job_flag(job, "check-deadlock"), &job->error);
    if (!error_free(&job->error))
        return false;
    job_set_integer(job, "vcs", vcs); /* a trace records it */
    job_add_results(job, "{ss sI}", "routing", routing->ops->name, "vcs", (json_int_t)vcs);
    return true;
}

static uint32_t injection_ports(struct takt_job *job, const takt_network *network) {
    const char *text = job_text(job, "injection-ports");
    uint64_t count = MAX(network->ports, 1U);
    if (!text)
        return 1;
    if (strcmp(text, "all") != 0 && !(parse_size(text, &count) && count - 1 < UINT16_MAX))
        refuse(&job->error, "--injection-ports is '%s'; give a number from 1 to %d, or all", text,
               UINT16_MAX);
    job_add_results(job, "{sI}", "injection_ports", (json_int_t)count);
    return (uint32_t)count;
}

static struct router_run plan_run(struct session *session, const takt_routing *routing,
                                  takt_workload *workload) {
    struct takt_job *job = session->job;
    struct router_run run = {
        .design = {count_of(job, "vcs"), count_of(job, "buffer"), count_of(job, "route-delay"),
                   count_of(job, "vc-delay"), count_of(job, "switch-delay"),
                   count_of(job, "link-delay"), count_of(job, "credit-delay"),
                   .injection_ports = injection_ports(job, session->network)},
        .routing = routing,
        .workload = workload,
        .seed = (uint64_t)job_integer(job, "seed"),
        .load = job_has(job, "load") ? job_real(job, "load") : workload->own_load};
    if (session->extension.fit_routers && error_free(&job->error))
        session->extension.fit_routers(session, &run);
    if (!route_fit_links(session, &run) ||
        (!job_flag(job, "sweep") && !workload_check_load(workload, run.load)))
        return run;
    job_add_results(job, "{sI ss* sI so*}", "buffer", (json_int_t)run.design.buffer, "traffic",
                    job_text(job, "traffic"), "seed", (json_int_t)run.seed, "flits",
                    workload->same_flits ? json_integer(workload->flits) : NULL);
    if (workload->steady)
        route_plan_window(job, &run);
    return run;
}

static void simulate(struct session *session, const takt_routing *routing,
                     takt_workload *workload) {
    struct takt_job *job = session->job;
    struct router_run run = plan_run(session, routing, workload);
    if (!comm_agree(&job->comm, &job->error))
        return;
    if ((job_flag(job, "sweep") && !route_sweep(session, &run)) ||
        !route_count_packets(session, &run)) {
        free(run.packet_counts);
        return;
    }
    if (run.load > 0)
        job_add_results(job, "{sf sI sI}", "load", run.load, "warmup", (json_int_t)run.warmup,
                        "measured_cycles", (json_int_t)run.window);
    struct model *model = routers_create(&session->simulation, &run);
    if (model)
        job_add_results(job, "{sI sI}", "cycles", (json_int_t)model->cycles, "packets",
                        (json_int_t)model->packets);
    session_run(session, model, route_finish);
    free(run.packet_counts);
}

static void check_deadlock(struct takt_job *job, const takt_routing *routing) {
    takt_deadlock_check check = {.vcs = count_of(job, "vcs")};
    if (route_check_deadlock(&job->comm, routing, &check, &job->error))
        job_add_results(job, "{sI sb so}", "dependencies", (json_int_t)check.dependencies,
                        "deadlock_free", check.cycle.length == 0, "dependency_cycle",
                        channels_to_json(check.cycle));
    job->flawed = check.cycle.length > 0;
    free(check.cycle.channels);
}

void route_run(struct session *session, takt_workload *workload) {
    struct takt_job *job = session->job;
    takt_routing *routing = session_open_routing(session);
    if (routing && error_free(&job->error))
        choose_vcs(job, routing);
    if (comm_agree(&job->comm, &job->error) && routing) {
        if (session->simulation.faults.known)
            job_add_results(job, "{sb}", "known_faults_avoided", routing->avoids_faults);
        if (job_flag(job, "check-deadlock"))
            check_deadlock(job, routing);
        else
            simulate(session, routing, workload);
    }
    routing_free(routing);
}
