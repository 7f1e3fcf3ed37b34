#include "core/sort.h"
#include "job/ring_study.h"
#include "parallel/search.h"
#include "schedule/build.h"
#include "schedule/cayley/fewest_rings.h"
#include "study/capacity/steps.h"

static const struct option own_options[] = {
    INTEGER_OPTION("nodes", "N", "the number of nodes", NULL, 2, RINGS_MOST_NODES,
                   .required = true),
    INTEGER_OPTION("rings", "M", "the number of rings; two opposite ones count as two", NULL, 1,
                   MOST_SEARCHED_RINGS),
    INTEGER_OPTION("cycles", "C",
                   "in place of --rings: find the fewest rings with a static schedule this short",
                   NULL, 1, MAX_CYCLES),
    TEXT_OPTION("method", "NAME",
                "of that schedule: best, which is the default, two-sided or one-sided", NULL),
    FLAG_OPTION("distinct", "only consider sets in which no step repeats and one is 1"),
    FLAG_OPTION("paired", "only consider sets in which each ring has an opposite one"),
    REAL_OPTION("effort", "X", "multiplies the work that the search may do", "1", 0, 1e9),
    SEED_OPTION("of the search, where it cannot try every set"),
    END_OF_OPTIONS,
};

/* Climbing comes first even where every set is tried, since a good set rules most others out at
 * a glance. Returns whether every set was tried. */
static bool search_steps(struct takt_job *job, struct step_search *search, bool paired) {
    bool complete = false;
    search->paired = paired;
    const struct tasks climbs = steps_climb(search);
    const struct tasks lists = steps_list_all(search);
    return search_run(&job->comm, &climbs, &search->so_far, NULL, &job->error) &&
           steps_can_list(search) &&
           search_run(&job->comm, &lists, &search->so_far, &complete, &job->error) && complete;
}

/* In the order 1, -1, 2, -2, ... Only the rank that `solves` needs their hops. */
static void adopt_steps(struct rings *rings, uint64_t *steps, bool solves) {
    for (uint32_t ring = 0; ring < rings->count; ring++)
        steps[ring] |= MIN(steps[ring], rings->nodes - steps[ring]) << 32;
    sort_words(steps, rings->count);
    for (uint32_t ring = 0; ring < rings->count; ring++)
        if (solves)
            rings_set_step(rings, ring, (uint32_t)steps[ring]);
        else
            rings->steps[ring] = (uint32_t)steps[ring];
}

static void add_network(struct takt_job *job, const struct rings *rings) {
    char name[32 + 12 * MOST_SEARCHED_RINGS];
    snprintf(name, sizeof name, "multiring:%u:steps=", rings->nodes);
    for (uint32_t ring = 0; ring < rings->count; ring++)
        text_append(name, "%s%d", ring ? "," : "", signed_step(rings->steps[ring], rings->nodes));
    job_add_results(job, "{ss si si}", "network", name, "nodes", (int)rings->nodes, "rings",
                    (int)rings->count);
}

static void find_steps(struct ring_study *study) {
    struct takt_job *job = study->job;
    struct step_search search = {.nodes = study->rings.nodes,
                                 .rings = study->rings.count,
                                 .traffic = study->mixture.mean,
                                 .distinct = job_flag(job, "distinct"),
                                 .seed = (uint64_t)job_integer(job, "seed"),
                                 .effort = job_real(job, "effort"),
                                 .so_far.score = NO_SCORE};
    const bool all_pairs = search.rings % 2 == 0 && search_steps(job, &search, true);
    const bool all = job_flag(job, "paired") ? all_pairs : search_steps(job, &search, false);
    if (!error_free(&job->error))
        return;
    adopt_steps(&study->rings, search.so_far.values, comm_is_root(&job->comm));
    add_network(job, &study->rings);
    if (!ring_study_solve(study, true, false))
        return;
    job_add_results(job, "{sb sb sI}", "exhaustive", all, "exhaustive_in_pairs", all_pairs, "seed",
                    (json_int_t)search.seed);
    job_add_seconds(job);
}

static bool check_trade(struct takt_job *job, uint32_t nodes, const char *method) {
    static const char *const for_capacity[] = {"paired", "kind", "placement-seed", "output",
                                               "bands"};
    for (size_t i = 0; i < COUNT_OF(for_capacity); i++)
        if (job_flag(job, for_capacity[i]) || (i > 0 && job_has(job, for_capacity[i])))
            return refuse(&job->error, "--%s goes with --rings, not with --cycles",
                          for_capacity[i]);
    if (nodes > MOST_TRADED_NODES)
        return refuse(&job->error, "--cycles is limited to %d nodes", MOST_TRADED_NODES);
    return schedule_check_method(method, &job->error);
}

static void trade_rings(struct takt_job *job, uint32_t nodes) {
    const char *method = job_has(job, "method") ? job_text(job, "method") : "best";
    struct ring_trade trade;
    const bool found =
        check_trade(job, nodes, method) &&
        fewest_rings(nodes, (uint32_t)job_integer(job, "cycles"), method, &trade, &job->error);
    if (!comm_agree(&job->comm, &job->error) || !found)
        return;
    json_t *steps = ARRAY_OF(ring, trade.rings, json_integer(trade.steps[ring]));
    job_add_results(job, "{ss si si si so ss si}", "network", trade.network, "nodes", (int)nodes,
                    "rings", (int)trade.rings, "least_rings", (int)trade.least_rings, "steps",
                    steps, "method", method, "cycles", (int)trade.cycles);
    job_add_seconds(job);
}

static bool check_rings(struct takt_job *job, uint32_t nodes, uint32_t rings) {
    if (rings == 0)
        return refuse(
            &job->error,
            "rings needs --rings M for the highest capacity, or --cycles C for the fewest rings");
    if (job_has(job, "method"))
        return refuse(&job->error, "--method goes with --cycles, not with --rings");
    if (job_flag(job, "paired") && rings % 2)
        return refuse(&job->error, "--paired needs an even --rings, not %u", rings);
    if (job_flag(job, "distinct") && rings >= nodes)
        return refuse(&job->error, "%u nodes have only %u distinct steps; lower --rings", nodes,
                      nodes - 1);
    return true;
}

static void run(struct takt_job *job) {
    const uint32_t nodes = (uint32_t)job_integer(job, "nodes");
    if (!job_keep_one(job, "rings", "cycles"))
        return;
    if (job_has(job, "cycles")) {
        trade_rings(job, nodes);
        return;
    }
    const uint32_t rings = (uint32_t)job_integer(job, "rings");
    if (!check_rings(job, nodes, rings))
        return;
    struct ring_study study;
    if (ring_study_open(&study, job, nodes, rings))
        find_steps(&study);
    ring_study_close(&study);
}

const struct command rings_command = {
    {"rings", "choose a multiring's steps: for the highest capacity, or the fewest for a schedule",
     "takt rings --nodes 64 --rings 8\n"
     "takt rings --nodes 4K --cycles 16\n"
     "mpirun -n 2 takt rings --nodes 256 --rings 16 --distances hyperbolic --paired"},
    {own_options, ring_study_options, ring_cost_options, overwrite_options},
    .run = run};
