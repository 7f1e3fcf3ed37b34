#include "engine/barrier/barrier.h"

#include "core/random.h"
#include "job/session.h"

static const struct option own_options[] = {
    INTEGER_OPTION("barriers", "B",
                   "how many run at once; by default 1, or as many as a file names", NULL, 1,
                   MAX_BARRIERS),
    INTEGER_OPTION("groups", "P",
                   "barrier b is in group b mod P, and the groups take turns on the wires", "1", 1,
                   MAX_BARRIERS),
    TEXT_OPTION("participants", "SET",
                "who arrives at each barrier: all, a number or a share (10%) of random nodes, or "
                "file:PATH with the columns node,barrier,cycle",
                "all"),
    TEXT_OPTION("waiting", "SET",
                "whom each barrier starts, in the same forms; by default its participants", NULL),
    INTEGER_OPTION("episodes", "K", "how often each barrier is passed", "1", 1, MAX_CYCLES),
    INTEGER_OPTION("work", "CYCLES",
                   "before each arrival, a participant works for 1 to this many cycles", "100", 1,
                   MAX_WORK),
    REAL_OPTION("gate-delay", "NS", "of a two-input gate; adds the delays in time", NULL, 0, 1e9),
    INTEGER_OPTION("cell-gates", "G",
                   "gates that a signal passes in a cell, and so in a cycle; by default 6", NULL, 1,
                   1000),
    SEED_OPTION("picks the random sets and the times of work"),
    END_OF_OPTIONS,
};

enum { PARTICIPANTS, WAITING, WORK };

/* The whole number that fits the growth of the delays which Volobuev et al. measured. */
enum { USUAL_CELL_GATES = 6 };

static uint64_t key_for(const struct takt_job *job, uint64_t purpose) {
    return hash_pair(random_key((uint64_t)job_integer(job, "seed"), STREAM_WORKLOAD), purpose, 0);
}

static struct model *create(struct session *session, struct members sets[2]) {
    struct takt_job *job = session->job;
    static const char *const options[] = {"participants", "waiting"};
    const size_t count = job_has(job, "waiting") ? 2 : 1;
    for (size_t i = 0; i < count; i++)
        if (!members_open(&sets[i], options[i], job_text(job, options[i]), session->network->nodes,
                          key_for(job, i), &job->error))
            return NULL;
    if (sets[PARTICIPANTS].path || sets[WAITING].path)
        job_announce_files_read(job);
    const uint32_t named = MAX(sets[PARTICIPANTS].barriers, sets[WAITING].barriers);
    const struct barrier_setup setup = {.barriers = job_has(job, "barriers")
                                                        ? (uint32_t)job_integer(job, "barriers")
                                                        : MAX(named, 1),
                                        .groups = (uint32_t)job_integer(job, "groups"),
                                        .episodes = (uint32_t)job_integer(job, "episodes"),
                                        .work = (uint32_t)job_integer(job, "work"),
                                        .key = key_for(job, WORK),
                                        .participants = &sets[PARTICIPANTS],
                                        .waiting = &sets[count - 1]};
    for (size_t i = 0; i < count; i++)
        if (!members_check(&sets[i], setup.barriers, &job->error))
            return NULL;
    job_set_integer(job, "barriers", setup.barriers);
    struct model *model = barrier_create(&session->simulation, &setup);
    if (model)
        job_add_results(job, "{si si si ss ss* sI sI sI}", "barriers", (int)setup.barriers,
                        "groups", (int)setup.groups, "episodes", (int)setup.episodes,
                        "participants", job_text(job, "participants"), "waiting",
                        job_text(job, "waiting"), "seed", (json_int_t)job_integer(job, "seed"),
                        "cycles", (json_int_t)model->cycles, "packets", (json_int_t)model->packets);
    return model;
}

static void add_times(struct takt_job *job, const struct barrier_results *results) {
    const int64_t gates =
        job_has(job, "cell-gates") ? job_integer(job, "cell-gates") : USUAL_CELL_GATES;
    const double cycle_ns = (double)gates * job_real(job, "gate-delay");
    job_add_results(job, "{sf sn sn}", "cycle_ns", cycle_ns, "delay_mean_ns", "delay_max_ns");
    if (results->completed > 0)
        job_add_results(job, "{sf sf}", "delay_mean_ns",
                        cycle_ns * (double)results->delay_sum / (double)results->completed,
                        "delay_max_ns", cycle_ns * (double)results->delay_max);
}

static void finish(struct session *session, struct model *model) {
    const struct barrier_results results = barrier_finish(model);
    const bool any = results.completed > 0;
    job_add_results(session->job, "{sI sI sI so? so? so? sI}", "cycles", (json_int_t)model->cycles,
                    "completed_episodes", (json_int_t)results.completed, "early_episodes",
                    (json_int_t)results.early, "delay_mean",
                    any ? json_real((double)results.delay_sum / (double)results.completed) : NULL,
                    "delay_min", any ? json_integer(results.delay_min) : NULL, "delay_max",
                    any ? json_integer(results.delay_max) : NULL, "cell_updates",
                    (json_int_t)model->cycles * session->network->nodes);
    if (job_has(session->job, "gate-delay"))
        add_times(session->job, &results);
    session->job->flawed |= results.early > 0;
}

static void run(struct takt_job *job) {
    struct session session;
    struct members sets[2] = {0};
    if (job_has(job, "cell-gates") && !job_has(job, "gate-delay"))
        refuse(&job->error, "--cell-gates needs --gate-delay");
    const bool open =
        session_open(&session, job, DETAIL_SUMMARY) && barrier_suits(session.network, &job->error);
    session_run(&session, open ? create(&session, sets) : NULL, finish);
    members_free(&sets[PARTICIPANTS]);
    members_free(&sets[WAITING]);
    session_close(&session);
}

const struct command barrier_command = {
    {"barrier", "run pipelined barriers on a grid of cells beside a mesh or torus",
     "takt barrier --network mesh:28x28 --barriers 8 --groups 4 --participants 11% --episodes 30\n"
     "takt barrier --network torus:8x8x8 --participants file:arrivals.csv --waiting all\n"
     "mpirun -n 2 takt barrier --network mesh:1024x1024 --barriers 64"},
    {network_options, own_options, SESSION_OPTIONS},
    .run = run};
