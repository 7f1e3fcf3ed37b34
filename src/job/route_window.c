/* How long a run of `route` under a load warms up, and is measured. */
#include "job/route.h"

#include "simulation/loop.h"

void route_plan_window(struct takt_job *job, struct router_run *run) {
    run->hurried = job_flag(job, "sweep");
    routers_plan_window(run,
                        job_has(job, "warmup") ? (uint32_t)job_integer(job, "warmup") : TAKT_NEVER,
                        (uint32_t)job_integer(job, "cycles"));
    if (!run->restarts) /* a trace records it as if it had been typed */
        job_set_integer(job, "warmup", run->warmup);
}

bool route_rehearse(const struct session *session, struct router_run *run, takt_results *results) {
    struct takt_job *job = session->job;
    struct session probe = {.job = job, .network = session->network};
    simulation_init(&probe.simulation, &job->comm, probe.network, &job->error);
    struct model *model =
        session_read_faults(&probe) ? routers_create(&probe.simulation, run) : NULL;
    if (comm_agree(&job->comm, &job->error) && model && session_check_memory(&probe, model) &&
        model->ops->start(model) && loop_run(model, &(struct loop_limits){0})) {
        const struct totals totals = simulation_totals(&probe.simulation);
        *results = routers_finish(model, &totals);
        free(results->deadlock.channels);
        results->deadlock = (takt_channel_cycle){0};
        if (!run->workload->open_loop)
            run->packet_counts = routers_packet_counts(model);
        run->load_end = routers_load_end(model);
    }
    model_free(model);
    simulation_free(&probe.simulation);
    return comm_agree(&job->comm, &job->error);
}

bool route_count_packets(const struct session *session, struct router_run *run) {
    const struct recorder *recorder = session->simulation.recorder;
    if ((!run->grows && run->workload->open_loop) || !recorder || recorder->detail < DETAIL_HOPS ||
        job_flag(session->job, "dry-run"))
        return true;
    /* The rehearsal reads the faults again, and must not change what is reported of them. */
    json_t *reported = session->job->results;
    session->job->results = json_object();
    const bool ran = route_rehearse(session, run, &(takt_results){0});
    json_decref(session->job->results);
    session->job->results = reported;
    if (!ran || run->workload->open_loop)
        return ran;
    workload_close(run->workload);
    workload_open(run->workload, run->workload->argument);
    return comm_agree(&session->job->comm, &session->job->error);
}
