#include "job/failed_ports.h"
#include "job/job.h"
#include "job/repair.h"
#include "job/schedule_file.h"
#include "job/tailored.h"
#include "job/traffic_choice.h"
#include "schedule/build.h"
#include "schedule/tailored/paths.h"

static const struct option output_options[] = {
    OUTPUT_OPTION("output", "write the schedule: as CSV, or in compact form if FILE ends in .h5"),
    END_OF_OPTIONS,
};

static struct schedule *build_for_all(struct takt_job *job, takt_network *network,
                                      const struct faults *faults, bool as_text) {
    if (!job_refuse_traffic(job) || !job_avoid_failed_ports(job, network, faults->known))
        return NULL;
    struct schedule *schedule =
        job_open_schedule(job, network, as_text ? "a CSV file" : faults_as_obstacle(faults->known));
    if (schedule)
        job_add_results(job, "{ss sI sI sb sf}", "method", schedule->method, "cycles",
                        (json_int_t)schedule->cycles, "lower_bound",
                        (json_int_t)schedule_lower_bound(network), "shortest_paths",
                        schedule_has_shortest_paths(schedule), "mean_hops",
                        schedule->mean_hops * network->nodes / (network->nodes - 1));
    return schedule;
}

/* Takes over the schedule. */
static struct schedule *go_round_faults(struct takt_job *job, struct schedule *schedule,
                                        struct faults *faults, bool as_text) {
    struct repair repair;
    if (!schedule || (job_open_repair(job, schedule, faults, &repair) && !repair.starts))
        return schedule;
    if (as_text)
        refuse(&job->error,
               "a CSV file has no place for the detours round these faults; name an --output "
               "that ends in .h5");
    schedule = repaired_schedule(schedule, &repair, &job->error);
    if (schedule)
        job_add_results(job, "{sI sb sn}", "cycles", (json_int_t)schedule->cycles, "shortest_paths",
                        false, "mean_hops");
    return schedule;
}

static void build(struct takt_job *job, takt_network *network, struct faults *faults) {
    const char *path = job_text(job, "output");
    struct schedule_output output;
    if (path && !job_begin_schedule(job, path, &output))
        return;
    const bool as_text = path && !output.store;
    struct tailored built = {0};
    if (!job_is_tailored(job))
        built.schedule =
            go_round_faults(job, build_for_all(job, network, faults, as_text), faults, as_text);
    else if (job_open_tailored(job, network, faults->known, &built))
        job_add_results(job, "{sI sI sf}", "unreachable", (json_int_t)built.report.unreachable,
                        "hops", (json_int_t)as_path_schedule(built.schedule)->hops, "mean_hops",
                        built.schedule->mean_hops);
    job_mark_answered(job);
    if (path && job_end_schedule(job, built.schedule, &output))
        job_add_results(job, "{ss}", "output", path);
    tailored_free(&built);
}

const struct command schedule_command = {
    {"schedule", "build a conflict-free static schedule, for all permutations or for one traffic",
     "takt schedule --network hypercube:16\n"
     "takt schedule --network torus:16x16x16 --fail-cables 1% --output repaired.h5\n"
     "takt schedule --network torus:8x8x8 --method two-sided --output schedule.csv\n"
     "takt schedule --network mesh:8x8 --method tailored --traffic transpose --output mine.h5"},
    {network_options, method_options, traffic_options, group_options, fault_options, output_options,
     overwrite_options},
    .run_on_root = build,
};
