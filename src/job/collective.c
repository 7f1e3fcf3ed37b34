#include "job/collective.h"

#include "core/clock.h"
#include "core/sharing.h"
#include "engine/collectives/collectives.h"
#include "job/checkpoint/manifest.h"

/* Release 0.2.0 never let detours overlap, and its checkpoints tell so only by their hash. */
static bool resumes_another_schedule(struct takt_job *job, const struct collective *schedule) {
    struct manifest manifest = {0};
    json_t *hash = hash_to_json(collective_hash(schedule));
    const bool differs =
        job_has(job, "checkpoint") &&
        manifest_load(job_text(job, "checkpoint"), &manifest, &(takt_error){0}) &&
        !json_equal(json_object_get(manifest.run, "hash of traffic and schedule"), hash);
    json_decref(hash);
    manifest_free(&manifest);
    return differs;
}

bool session_build_collective(struct session *session, struct collective *schedule,
                              enum collective_kind kind, takt_node source, const char *algorithm) {
    struct takt_job *job = session->job;
    struct faults *faults = &session->simulation.faults;
    struct collective_request request = {kind,
                                         session->network,
                                         faults->known,
                                         faults_reach(faults, &job->error),
                                         source,
                                         session->links.network ? &session->links : NULL,
                                         .bytes = (uint64_t)job_integer(job, "message-bytes")};
    *schedule = (struct collective){0};
    if (collective_is_stretched(&request) &&
        (job->on_routers || job_has(job, "trace") || job_has(job, "output") ||
         faults->links > faults->known->count))
        refuse(
            &job->error,
            "on so large a network, faults are met with fixed detours, which go with no --trace, "
            "--output, --on routers or later fault; leave that out, or keep to 16384 nodes");
    const double started = clock_seconds();
    if (comm_agree(&job->comm, &job->error))
        session_check_shared_plan(session, collective_footprint(&request, algorithm));
    if (sharing_begin(&job->error) &&
        collective_build(schedule, &request, algorithm, &job->error) && schedule->transit > 0 &&
        resumes_another_schedule(job, schedule)) {
        collective_free(schedule);
        request.never_overlaps = true;
        collective_build(schedule, &request, algorithm, &job->error);
    }
    collective_share(schedule, &request, &job->error);
    sharing_end(&job->error);
    double seconds = clock_seconds() - started;
    comm_max(&job->comm, &seconds, 1);
    if (!comm_agree(&job->comm, &job->error))
        return false;
    const uint64_t packets = collective_deliveries(schedule, session->network->nodes);
    job_add_results(job, "{ss sI sI sI sI sb}", kind == BROADCAST ? "method" : "algorithm",
                    kind == BROADCAST ? "pipelined" : schedule->algorithm, "parts",
                    (json_int_t)schedule->parts, "cycles", (json_int_t)schedule->cycles,
                    "lower_bound", (json_int_t)schedule->lower_bound, "packets",
                    (json_int_t)packets, "proved", !schedule->estimated);
    if (job_flag(job, "dry-run"))
        job_add_results(job, "{sf}", "build_seconds", seconds);
    if (schedule->trees > 0)
        job_add_results(job, "{sI}", "trees", (json_int_t)schedule->trees);
    if (schedule->stretch > 0)
        job_add_results(
            job, "{sI sI}", "stretch", (json_int_t)schedule->stretch, "stand_ins",
            (json_int_t)(request.reach ? schedule->members - request.reach->largest_size : 0));
    if (faults->known)
        job_add_results(job, "{sb sI}", "known_faults_avoided", true, "members",
                        (json_int_t)schedule->members);
    if (request.links)
        job_add_results(job, "{sf sI}", "bound_ns", schedule->bound_ns, "message_bytes",
                        (json_int_t)request.bytes);
    session->bus_share =
        kind == BROADCAST ? 1 : collective_phases(schedule) * (1 - 1.0 / schedule->members);
    return true;
}

static void add_times(struct session *session, void *context) {
    const struct collective *schedule = context;
    session_add_sizes(session, message_bytes(schedule, 1));
    session_add_completion(session, schedule->completion_ns, (double)schedule->request.bytes);
}

static void finish(struct session *session, struct model *model) {
    const struct collective_results results = collectives_finish(model);
    job_add_results(session->job, "{sI sI}", "results", (json_int_t)results.results,
                    "wrong_results", (json_int_t)results.wrong);
    session->job->flawed |= results.wrong > 0;
}

void session_run_collective(struct session *session, struct collective *schedule) {
    struct takt_job *job = session->job;
    if (comm_is_root(&job->comm))
        session->simulation.unreachable = collective_deliveries(schedule, session->network->nodes) -
                                          collective_deliveries(schedule, schedule->members);
    session->add_times = add_times;
    session->times_context = schedule;
    if (job_flag(job, "dry-run") && schedule->request.links && !schedule->estimated)
        add_times(session, schedule);
    session_run(session, collectives_create(&session->simulation, schedule), finish);
}
