/* `fanout`, and `alltoall`, which is its first half. */
#include "engine/waves/waves.h"
#include "job/failed_ports.h"
#include "job/repair.h"
#include "job/saved_schedule.h"
#include "job/tailored.h"
#include "job/traffic_choice.h"
#include "schedule/alltoall/timing.h"

static const struct option own_options[] = {
    FLAG_OPTION("single-port", "let a node use one port in a cycle, not all at once"),
    END_OF_OPTIONS,
};

static void add_results(struct takt_job *job, const struct model *model,
                        const struct alltoall_size *size) {
    const json_int_t blocks = (json_int_t)model->packets * (model->simulation->network->nodes - 1);
    job_add_results(job, "{ss* sI sb sI sI sI sI}", "traffic", job_text(job, "traffic"), "seed",
                    (json_int_t)job_integer(job, "seed"), "single_port",
                    job_flag(job, "single-port"), "cycles", (json_int_t)model->cycles,
                    "lower_bound",
                    (json_int_t)size->lower_bound * (job_has(job, "traffic") ? 2 : 1), "packets",
                    (json_int_t)model->packets, "blocks", blocks);
}

static void finish(struct session *session, struct model *model) {
    job_add_results(session->job, "{sI sI}", "last_arrival",
                    (json_int_t)session->totals.last_delivery, "messages_intact",
                    (json_int_t)waves_finish(model).intact);
}

static void add_times(struct session *session, void *alltoall) {
    struct takt_job *job = session->job;
    const takt_node blocks = session->network->nodes - 1;
    const uint64_t payload = ceil_div(session->timeline.payload_bytes, blocks);
    const double block_bytes = (double)(payload + session->links.header_bytes);
    const struct alltoall_timing timing =
        alltoall_time(alltoall, &session->links, payload, &job->error);
    /* Any wave of the second all-to-all may carry a block from any wave of the first, so it starts
     * when all of those have arrived. A repair's cycles are taken to last as long as the others. */
    const double passes = (double)session->simulation.cycle / alltoall_size(alltoall)->cycles;
    session_add_sizes(session, payload);
    /* A sender starts with a block of every wave, and no node ever has two of one wave. */
    session_add_completion(session, passes * timing.completion, blocks * block_bytes);
    job_add_results(job, "{sI sI}", "wave_window", (json_int_t)timing.window, "peak_transit_bytes",
                    (json_int_t)(timing.peak_transit * block_bytes));
}

static void run_waves(struct session *session) {
    struct takt_job *job = session->job;
    const bool single_port = job_flag(job, "single-port");
    struct traffic *traffic =
        job_has(job, "traffic") ? job_open_permutation(job, session->network) : NULL;
    const bool repairs = error_free(&job->error) && session_begin_repair(session);
    struct alltoall *alltoall =
        comm_agree(&job->comm, &job->error) && session_avoid_failed_ports(session, repairs) &&
                session_check_shared_plan(session,
                                          alltoall_footprint(session->network, single_port))
            ? job_saved_alltoall(job, alltoall_open(session->network, single_port, &job->error))
            : NULL;
    struct wave_repair repair = {0};
    const bool repaired = comm_agree(&job->comm, &job->error) && repairs &&
                          session_repair_waves(session, alltoall, single_port, traffic, &repair);
    struct model *model = alltoall && error_free(&job->error)
                              ? waves_create(&session->simulation, alltoall, single_port, traffic,
                                             repaired ? &repair : NULL)
                              : NULL;
    if (model)
        add_results(job, model, alltoall_size(alltoall));
    session->add_times = add_times;
    session->times_context = alltoall;
    session_run(session, model, finish);
    wave_repair_free(&repair);
    alltoall_free(alltoall);
    traffic_free(traffic);
}

static void run(struct takt_job *job) {
    struct session session;
    if (session_open(&session, job, DETAIL_SUMMARY))
        (network_is_cayley(session.network) || job_has(job, "traffic")
             ? run_waves
             : session_run_tailored_alltoall)(&session);
    session_close(&session);
}

const struct command fanout_command = {
    {"fanout", "run a permutation of long packets as two all-to-alls of their blocks",
     "takt fanout --network hypercube:12\n"
     "mpirun -n 2 takt fanout --network torus:16x16x16 --traffic tornado --trace run.h5\n"
     "takt fanout --network hypercube:20 --dry-run --ranks 1024\n"
     "takt fanout --network hypercube:18 --checkpoint saved --time-limit 60"},
    {network_options, traffic_options, own_options, repair_options, link_options, SESSION_OPTIONS},
    .run = run};

const struct command alltoall_command = {
    {"alltoall", "run one all-to-all: a block from every node to every other",
     "takt alltoall --network multiring:4K\n"
     "takt alltoall --network mesh:16x16 --fail-cables 1%\n"
     "takt alltoall --network torus:8x8 --single-port --trace run.h5 --detail hops"},
    {network_options, fault_seed_options, own_options, repair_options, link_options,
     SESSION_OPTIONS},
    .run = run};
