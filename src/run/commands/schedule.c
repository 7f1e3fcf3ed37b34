#include "plan/schedule.h"
#include "run/failed_ports.h"
#include "run/schedule_file.h"
#include "run/solo.h"

static const struct option output_options[] = {
    {{"output", "FILE", "write the schedule: as CSV, or in compact form if FILE ends in .h5", NULL},
     OPTION_PATH,
     .incidental = true},
    END_OF_OPTIONS,
};

static void build(struct takt_job *job, const struct network *network) {
    const char *path = job_text(job, "output");
    struct schedule_output output;
    if (path && !job_begin_schedule(job, path, &output))
        return;
    struct plan *plan = schedule_build(network, job_text(job, "method"), &job->error);
    if (plan)
        job_add_results(job, "{ss sI sI sb sf}", "method", plan->method, "cycles",
                        (json_int_t)plan->cycles, "lower_bound",
                        (json_int_t)schedule_lower_bound(network), "shortest_paths",
                        schedule_has_shortest_paths(plan), "mean_hops",
                        plan->mean_hops * network->nodes / (network->nodes - 1));
    if (path && job_end_schedule(job, plan, &output))
        job_add_results(job, "{ss}", "output", path);
    plan_free(plan);
}

static void run(struct takt_job *job) {
    job_run_solo(job, build);
}

const struct command schedule_command = {
    {"schedule", "build a static schedule under which no permutation has a conflict",
     "takt schedule --network hypercube:16\n"
     "takt schedule --network torus:8x8x8 --method two-sided --output schedule.csv"},
    {network_options, method_options, failed_port_options, output_options, overwrite_options},
    run,
};
