#include "schedule/verify.h"
#include "core/csv_writer.h"
#include "job/failed_ports.h"
#include "job/job.h"
#include "job/repair.h"
#include "job/schedule_file.h"
#include "job/tailored.h"
#include "job/traffic_choice.h"
#include "schedule/repair/proof.h"

static const struct option verify_options[] = {
    OUTPUT_OPTION("counterexample", "if the schedule fails, write a permutation that shows it"),
    END_OF_OPTIONS,
};

static json_t *list_of(const uint32_t *values, size_t count) {
    return ARRAY_OF(i, count, json_integer(values[i]));
}

static json_t *describe_flaw(const struct flaw *flaw) {
    if (flaw->on_link)
        return json_pack(
            "{ss sI so}", "kind", flaw_name(flaw->kind), "node", (json_int_t)flaw->nodes[0], "port",
            flaw->slot.port == TAKT_NO_PORT ? json_null() : json_integer(flaw->slot.port));
    json_t *slot = flaw->slot.cycle ? json_pack("{sI si}", "cycle", (json_int_t)flaw->slot.cycle,
                                                "port", flaw->slot.port)
                                    : json_null();
    json_t *end = flaw->kind == FLAW_WRONG_DESTINATION ? json_integer(flaw->nodes[0]) : NULL;
    return json_pack("{ss so so so so*}", "kind", flaw_name(flaw->kind), "routes",
                     list_of(flaw->offsets, flaw->offset_count), "slot", slot, "lines",
                     list_of(flaw->lines, flaw->line_count), "ends_at", end);
}

static void report_verdict(struct takt_job *job, const struct schedule *schedule, uint32_t cycles,
                           bool has_faults, const struct verdict *verdict) {
    json_t *counts = json_object();
    for (enum flaw_kind kind = 0; kind < (has_faults ? FLAW_KINDS : FLAW_DEAD_LINK); kind++)
        json_object_set_new(counts, flaw_name(kind),
                            json_integer((json_int_t)verdict->counts[kind]));
    json_t *errors = ARRAY_OF(i, verdict->listed, describe_flaw(&verdict->flaws[i]));
    job->flawed = verdict->listed > 0;
    job_add_results(job, "{ss sI sI sb so so}", "method", schedule->method, "cycles",
                    (json_int_t)cycles, "hops", (json_int_t)verdict->hops, "conflict_free",
                    !job->flawed, "error_counts", counts, "errors", errors);
}

static void write_counterexample(struct takt_job *job, const takt_network *network,
                                 const struct flaw *flaw, struct output *output) {
    const struct counterexample example = counterexample_for(network, flaw);
    struct csv_writer writer;
    if (!csv_begin(&writer, output, "source,destination", ',',
                   2 * csv_mean_width(network->nodes) * network->nodes, &job->error))
        return;
    for (takt_node node = 0; node < network->nodes; node++)
        csv_row(&writer, (uint32_t[]){node, counterexample_destination(&example, node)}, 2);
    csv_flush(&writer);
    if (output_commit(output, &job->error))
        job_add_results(job, "{ss so}", "counterexample", job_text(job, "counterexample"),
                        "counterexample_sources", list_of(example.sources, example.packets));
}

static bool judge(struct takt_job *job, struct schedule *schedule, struct faults *faults,
                  struct verdict *verdict) {
    struct repair repair = {0};
    uint32_t cycles = schedule->cycles;
    if (verify_schedule(schedule, verdict, &job->error) &&
        job_open_repair(job, schedule, faults, &repair) && (faults->known || repair.starts))
        verify_repair(schedule, &repair, faults->known, faults->reach, verdict, &cycles,
                      &job->error);
    if (error_free(&job->error))
        report_verdict(job, schedule, cycles, faults->known || repair.starts, verdict);
    repair_free(&repair);
    return error_free(&job->error);
}

static void verify(struct takt_job *job, takt_network *network, struct faults *faults) {
    if (job_is_tailored(job)) {
        job_verify_tailored(job, network, faults->known);
        return;
    }
    if (!job_refuse_traffic(job) ||
        (!job_has(job, "schedule") && !job_avoid_failed_ports(job, network, faults->known)))
        return;
    const char *path = job_text(job, "counterexample");
    struct output output = {0};
    if (!job_begin_output(job, "counterexample", &output))
        return;
    struct schedule *schedule = job_open_schedule(job, network, faults_as_obstacle(faults->known));
    struct verdict verdict;
    if (schedule && judge(job, schedule, faults, &verdict)) {
        job_mark_answered(job);
        if (path && job->flawed && verdict.flaws[0].offset_count > 0)
            write_counterexample(job, network, &verdict.flaws[0], &output);
        else if (path)
            job_add_results(job, "{sn}", "counterexample");
    }
    output_discard(&output);
    schedule_free(schedule);
}

const struct command verify_command = {
    {"verify", "prove that a schedule delivers its traffic without a conflict, or refute it",
     "takt verify --network hypercube:16\n"
     "takt verify --network torus:16x16x16 --fail-cables 1% --fail-nodes 3\n"
     "takt verify --network torus:8x8 --schedule mine.csv --counterexample collides.csv\n"
     "takt verify --network torus:8x8x8 --method tailored --traffic halo --fail-cables 2"},
    {network_options, method_options, traffic_options, group_options, fault_options,
     schedule_file_options, verify_options, overwrite_options},
    .run_on_root = verify,
};
