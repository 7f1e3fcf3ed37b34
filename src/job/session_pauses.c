/* When a run saves a checkpoint, and when it stops there. */
#include "core/clock.h"
#include "core/random.h"
#include "job/checkpoint/checkpoint.h"
#include "job/options.h"
#include "job/session.h"
#include "simulation/loop.h"

#include <math.h>
#include <string.h>

bool session_check_pauses(struct session *session) {
    struct takt_job *job = session->job;
    const char *const pauses[] = {"time-limit", "pause-at"};
    for (size_t i = 0; i < COUNT_OF(pauses); i++)
        if (job_has(job, pauses[i]) && !job_has(job, "checkpoint"))
            return refuse(&job->error, "--%s would stop the run and lose it; add --checkpoint DIR",
                          pauses[i]);
    return job_has(job, "checkpoint") || !json_object_get(job->typed, "checkpoint-interval") ||
           refuse(&job->error, "--checkpoint-interval has nowhere to save; add --checkpoint DIR");
}

static uint64_t hash_of_wiring(const takt_network *network) {
    uint64_t hash = 0;
    for (takt_node first = 0; first < network->nodes; first += BATCH)
        for (takt_port port = 0; port < network->ports; port++) {
            takt_node far[BATCH];
            const size_t count = MIN(BATCH, network->nodes - first);
            network_step_range(network, port, first, count, far);
            hash = XXH3_64bits_withSeed(far, count * sizeof *far, hash);
            for (takt_node node = first; network->presets && node < first + count; node++)
                hash = hash_pair(hash, node, takt_link_class(network, node, port));
        }
    if (network->presets)
        hash = XXH3_64bits_withSeed(network->presets,
                                    (network->link_classes + 1) * sizeof *network->presets, hash);
    for (takt_node node = 0; !network_has_a_terminal_per_node(network) && node < network->nodes;
         node++)
        hash = hash_pair(hash, node, takt_first_terminal(network, node + 1));
    return hash;
}

bool session_open_checkpoint(struct session *session, struct model *model) {
    struct takt_job *job = session->job;
    json_t *identity = json_pack("{ss sb}", "command", job->command->about.name, "tracing",
                                 session->simulation.recorder != NULL);
    json_t *options = options_recorded(job);
    const char *key = NULL;
    json_t *value = NULL;
    /* Without the flags that are off, a new flag leaves earlier checkpoints valid. */
    json_object_foreach(options, key, value) {
        if (!json_is_false(value))
            json_object_set(identity, key, value);
    }
    json_decref(options);
    json_object_set_new(identity, "hash of traffic and schedule",
                        hash_to_json(model->ops->fingerprint(model)));
    json_object_set_new(identity, "hash of faults",
                        hash_to_json(session->simulation.faults.fingerprint));
    if (network_is_from_file(session->network))
        json_object_set_new(identity, "hash of the network's file",
                            hash_to_json(hash_of_wiring(session->network)));
    if (json_object_get(job->results, "routing_hash"))
        json_object_set(identity, "hash of the routing table",
                        json_object_get(job->results, "routing_hash"));
    session->checkpoint = checkpoint_open(model, job_text(job, "checkpoint"), identity);
    return session->checkpoint &&
           (!session->trace ||
            checkpoint_check_room(session->checkpoint, recorder_row_bytes(&session->recorder),
                                  session->trace, session_trace_bytes(session, model)));
}

/* A reading of clock_seconds(), or infinity. */
static double deadline(const struct takt_job *job) {
    if (job_has(job, "time-limit"))
        return job->started + job_real(job, "time-limit");
    const char *end = getenv("SLURM_JOB_END_TIME");
    /* From the start, since a long set-up may have used up the time. If the end had passed even
     * then, the job was extended, which Slurm does not tell a running program. */
    const double start = (double)time(NULL) - (clock_seconds() - job->started);
    const double left = end ? strtod(end, NULL) - start : 0;
    if (left <= 0)
        return INFINITY;
    /* Leave time to save: a twentieth of the job, from half a minute to a quarter of an hour. */
    return job->started + left - MIN(MIN(MAX(left / 20, 30), 900), left / 2);
}

bool session_run_cycles(struct session *session, struct model *model) {
    struct takt_job *job = session->job;
    const struct simulation *simulation = &session->simulation;
    struct loop_limits limits = {0};
    if (!session->checkpoint)
        return loop_run(model, &limits);

    const double stop_at = deadline(job);
    const uint32_t first_cycle = simulation->cycle;
    limits.cycle = (uint32_t)job_integer(job, "pause-at");
    limits.requested = &job->pause_requested;
    job->can_pause = 1;
    for (double stop = 0; stop == 0;) {
        limits.clock = MIN(stop_at, clock_seconds() + job_real(job, "checkpoint-interval"));
        if (!loop_run(model, &limits) || simulation->cycle == model->cycles)
            return error_free(&job->error);
        stop = job->pause_requested ||
               (first_cycle < limits.cycle && limits.cycle <= simulation->cycle) ||
               clock_seconds() >= stop_at;
        comm_max(&job->comm, &stop, 1);
        if (!checkpoint_save(session->checkpoint, stop == 0))
            return false;
    }
    job_add_results(job, "{sI}", "paused_at", (json_int_t)simulation->cycle);
    struct phrase length = {0};
    if (!model->ops->check_termination) /* else the length is only a guess */
        snprintf(length.text, sizeof length.text, " of %u", model->cycles);
    takt_fail(&job->error, TAKT_PAUSED,
              "paused after cycle %u%s and saved to '%s'; the same command resumes",
              simulation->cycle, length.text, job_text(job, "checkpoint"));
    return false;
}

void session_close_checkpoint(struct session *session) {
    struct takt_job *job = session->job;
    /* The results are not safe yet, so the job keeps the last save until they are. */
    if (comm_agree(&job->comm, &job->error) && session->checkpoint &&
        checkpoint_has_save(session->checkpoint))
        job->checkpoint = session->checkpoint;
    else
        checkpoint_close(session->checkpoint, false);
}
