#include "job/tailored.h"

#include "core/sharing.h"
#include "job/options.h"
#include "job/schedule_file.h"
#include "job/session.h"
#include "job/traffic_choice.h"
#include "schedule/stand_in.h"
#include "schedule/tailored/verify_paths.h"

bool job_is_tailored(struct takt_job *job) {
    if (!job_keep_one(job, "schedule", "method"))
        return false;
    if (!job_has(job, "schedule"))
        return strcmp(job_text(job, "method"), TAILORED_METHOD) == 0;
    uint64_t holds_paths = schedule_file_holds_paths(job_text(job, "schedule"));
    comm_max_counts(&job->comm, &holds_paths, 1);
    return holds_paths;
}

/* An option that the user gave to choose the traffic, or NULL. */
static const char *traffic_option(const struct takt_job *job) {
    static const char *const options[] = {"traffic", "per-node", "guest", "map"};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (option_directness(job, options[i]) > 0)
            return options[i];
    return NULL;
}

bool job_refuse_traffic(struct takt_job *job) {
    const char *option = traffic_option(job);
    return !option || option_directness(job, option) < 2 ||
           refuse(&job->error,
                  "this schedule serves every permutation, so it takes no --%s; for a schedule of "
                  "that traffic alone, use --method tailored",
                  option);
}

static void read_schedule(struct takt_job *job, const takt_network *network,
                          const takt_dead_links *dead, struct tailored *tailored) {
    const char *path = job_text(job, "schedule");
    takt_error *error = &job->error;
    const bool builds = sharing_begin(error);
    if (builds)
        tailored->schedule = schedule_read_paths(network, path, &tailored->traffic, error);
    if (tailored->schedule &&
        !dry_run_skips(NANOSECONDS_PER_VISIT * (double)as_path_schedule(tailored->schedule)->hops))
        tailoring_bounds(network, dead, tailored->traffic, &tailored->report, error);
    sharing_copy(&tailored->report, sizeof tailored->report, error);
    tailored->traffic = traffic_share(tailored->traffic, network, error);
    tailored->schedule = path_schedule_share(tailored->schedule, network, tailored->traffic, error);
    job_share_files_read(job, builds);
    if (!sharing_end(error) || !tailored->schedule)
        return;
    tailored->schedule->method = "file";
    if (traffic_option(job)) {
        struct traffic *asked = job_open_traffic(job, network, 1);
        if (asked && !traffic_equals(asked, tailored->traffic, &job->error))
            refuse(&job->error,
                   "the schedule in '%s' is tailored to other packets than those of --%s; leave "
                   "that out to take the file's own, or use --method tailored",
                   path, traffic_option(job));
        traffic_free(asked);
    } else {
        json_object_del(job->options, "traffic");
        job_add_results(job, "{ss sI}", "traffic", "schedule", "per_node",
                        (json_int_t)traffic_per_node(tailored->traffic));
    }
}

bool job_check_tailoring(struct takt_job *job, const takt_network *network,
                         const struct traffic *traffic, struct tailoring_estimate *estimate) {
    *estimate = traffic ? tailoring_estimate(network, traffic, &job->error)
                        : (struct tailoring_estimate){0};
    const double hops = traffic ? estimate->mean_hops * traffic_packets(traffic) : 0;
    if (hops >= MAX_PATH_STEPS)
        refuse(&job->error,
               "a tailored schedule would have about %.2g hops, past the limit of %u; send "
               "fewer packets, or choose a smaller network",
               hops, MAX_PATH_STEPS);
    return session_check_shared_plan(&(struct session){.job = job}, estimate->footprint);
}

static void build_schedule(struct takt_job *job, const takt_network *network,
                           const takt_dead_links *dead, struct tailored *tailored) {
    takt_error *error = &job->error;
    if (!tailored->traffic)
        tailored->traffic = job_open_traffic(job, network, 1);
    struct traffic *traffic = tailored->traffic;
    struct tailoring_estimate estimate;
    if (!job_check_tailoring(job, network, traffic, &estimate))
        return;
    if (dry_run_postpones(estimate.nanoseconds, estimate.footprint)) {
        tailored->schedule = stand_in_schedule(network, estimate.cycles, estimate.mean_hops, error);
    } else {
        if (job_integer(job, "repeat") > 1)
            traffic_freeze(traffic, error);
        if (sharing_begin(error))
            tailored->schedule = tailor_schedule(network, dead, traffic, &tailored->report, error);
        sharing_copy(&tailored->report, sizeof tailored->report, error);
        tailored->schedule = path_schedule_share(tailored->schedule, network, traffic, error);
        sharing_end(error);
    }
    if (tailored->schedule)
        tailored->schedule->method = TAILORED_METHOD;
}

bool job_open_tailored(struct takt_job *job, const takt_network *network,
                       const takt_dead_links *dead, struct tailored *tailored) {
    (job_has(job, "schedule") ? read_schedule : build_schedule)(job, network, dead, tailored);
    const struct schedule *schedule = tailored->schedule;
    if (!comm_agree(&job->comm, &job->error) || !schedule)
        return false;
    tailored->exported_bytes =
        traffic_packets(tailored->traffic) *
        (schedule->mean_hops * (2 * sizeof(uint32_t) + sizeof(takt_port)) + 2 * sizeof(takt_node));
    const struct tailoring_report *report = &tailored->report;
    job_add_results(job, "{ss sI sI}", "method", schedule->method, "packets",
                    (json_int_t)traffic_packets(tailored->traffic), "cycles",
                    (json_int_t)schedule->cycles);
    /* A dry run may not have found them. */
    if (tailoring_lower_bound(report) > 0 || schedule->cycles == 0)
        job_add_results(job, "{sI sI sI sI sI}", "lower_bound",
                        (json_int_t)tailoring_lower_bound(report), "longest_distance",
                        (json_int_t)report->longest_distance, "port_bound",
                        (json_int_t)report->port_bound, "cut_bound", (json_int_t)report->cut_bound,
                        "volume_bound", (json_int_t)report->volume_bound);
    return true;
}

void tailored_free(struct tailored *tailored) {
    schedule_free(tailored->schedule);
    traffic_free(tailored->traffic);
}

static json_t *describe_flaw(const struct tailored *tailored, enum path_flaw_kind kind,
                             const struct path_flaw *flaw) {
    json_t *packets = json_array();
    for (size_t i = 0; i < (kind == PATH_CONFLICT ? 2 : 1); i++) {
        takt_node ends[2];
        traffic_ends(tailored->traffic, flaw->packets[i], 1, &ends[0], &ends[1]);
        json_array_append_new(
            packets, json_pack("{sI sI sI}", "packet", (json_int_t)flaw->packets[i], "source",
                               (json_int_t)ends[0], "destination", (json_int_t)ends[1]));
    }
    const struct slot *slot = flaw->slot == NO_SLOT ? NULL : &tailored->schedule->slots[flaw->slot];
    return json_pack(
        "{ss so sI so}", "kind", path_flaw_names[kind], "packets", packets, "node",
        (json_int_t)flaw->node, "slot",
        slot ? json_pack("{sI si}", "cycle", (json_int_t)slot->cycle, "port", slot->port)
             : json_null());
}

static void report_verdict(struct takt_job *job, const struct tailored *tailored,
                           const struct path_verdict *verdict) {
    json_t *counts = json_object();
    json_t *errors = json_array();
    for (enum path_flaw_kind kind = 0; kind < PATH_FLAW_KINDS; kind++) {
        json_object_set_new(counts, path_flaw_names[kind],
                            json_integer((json_int_t)verdict->counts[kind]));
        for (size_t i = 0; i < MIN(verdict->counts[kind], FLAWS_LISTED); i++)
            json_array_append_new(errors, describe_flaw(tailored, kind, &verdict->flaws[kind][i]));
    }
    job->flawed = json_array_size(errors) > 0;
    job_add_results(job, "{sI sI sb so so}", "hops",
                    (json_int_t)as_path_schedule(tailored->schedule)->hops, "unreachable",
                    (json_int_t)verdict->unreachable, "conflict_free", !job->flawed, "error_counts",
                    counts, "errors", errors);
}

void job_verify_tailored(struct takt_job *job, const takt_network *network,
                         const takt_dead_links *dead) {
    struct tailored tailored = {0};
    struct path_verdict verdict;
    if (job_has(job, "counterexample"))
        refuse(&job->error, "a tailored schedule has only its own traffic to fail on; leave out "
                            "--counterexample");
    else if (job_open_tailored(job, network, dead, &tailored) &&
             verify_paths(as_path_schedule(tailored.schedule), dead, &verdict, &job->error)) {
        report_verdict(job, &tailored, &verdict);
        job_mark_answered(job);
    }
    tailored_free(&tailored);
}
