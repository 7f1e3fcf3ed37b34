#include "engine/packets/packets.h"
#include "plan/schedule.h"
#include "run/failed_ports.h"
#include "run/schedule_file.h"
#include "run/session.h"

static const struct option own_options[] = {
    {{"repeat", "K", "run K permutations back to back, with the seeds S, S+1, ...", "1"},
     OPTION_INTEGER,
     1,
     .most = MAX_CYCLES},
    END_OF_OPTIONS,
};

static void run(struct takt_job *job) {
    struct session session;
    const uint64_t seed = (uint64_t)job_integer(job, "seed");
    const json_int_t rounds = job_integer(job, "repeat");
    struct traffic *traffic =
        session_open(&session, job, DETAIL_PACKETS)
            ? traffic_open(job_text(job, "traffic"), session.network, seed, &job->error)
            : NULL;
    struct plan *plan = team_agree(&job->team, &job->error) &&
                                (job_has(job, "schedule") || session_avoid_failed_ports(&session))
                            ? job_open_schedule(job, session.network)
                            : NULL;
    struct model *model =
        plan ? packets_create(&session.simulation, plan, traffic, seed, (uint32_t)rounds) : NULL;
    if (model)
        job_add_results(job, "{ss sI sI ss sI sI sI}", "traffic", job_text(job, "traffic"), "seed",
                        (json_int_t)seed, "repeat", rounds, "method", plan->method, "cycles",
                        (json_int_t)plan->cycles, "lower_bound",
                        (json_int_t)schedule_lower_bound(session.network), "packets",
                        (json_int_t)model->packets);
    session.payload_bytes = (uint64_t)job_integer(job, "message-bytes");
    session_run(&session, model);
    plan_free(plan);
    traffic_free(traffic);
    session_close(&session);
}

const struct command permute_command = {
    {"permute", "run a permutation of short packets under a static schedule",
     "takt permute --network hypercube:16\n"
     "mpirun -n 4 takt permute --network torus:40x40x40 --traffic tornado --trace run.h5\n"
     "takt permute --network multiring:1M --repeat 8 --fail-cables 1%@20 --json\n"
     "takt permute --network hypercube:8 --schedule mine.csv --traffic file:pairs.csv"},
    {network_options, traffic_options, method_options, schedule_file_options, own_options,
     link_options, SESSION_OPTIONS},
    run};
