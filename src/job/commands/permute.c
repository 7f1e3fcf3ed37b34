#include "engine/packets/packets.h"
#include "job/failed_ports.h"
#include "job/permutation.h"
#include "job/repair.h"
#include "job/schedule_file.h"
#include "job/tailored.h"
#include "job/traffic_choice.h"
#include "schedule/build.h"
#include "schedule/hypercycles/hypercycles.h"
#include "schedule/interleave/interleave.h"

#include <string.h>

static const struct option own_options[] = {
    INTEGER_OPTION("repeat", "K", "run K permutations back to back, with the seeds S, S+1, ...",
                   "1", 1, MAX_CYCLES),
    FLAG_OPTION("mirror",
                "run two permutations at once, the second on the schedule reversed in time"),
    FLAG_OPTION("crossbar",
                "find the speed-up and the pool depth that a node's inner switch needs"),
    FLAG_OPTION("no-lookahead",
                "with --crossbar: its arbiter sees only the packets that are there"),
    END_OF_OPTIONS,
};

static bool method_has_mirror(const struct takt_job *job) {
    const char *method = job_text(job, "method");
    return method && (strcmp(method, "best") == 0 || strcmp(method, "two-sided") == 0);
}

static bool check_mirror(struct takt_job *job, const takt_network *network) {
    if (!network_has_mirror(network))
        return refuse(&job->error,
                      "--mirror needs a hypercube, a multiring with a radix, or a torus, and %s is "
                      "none; for two permutations there, use --per-node 2",
                      network->name);
    return method_has_mirror(job) ||
           refuse(&job->error,
                  "--mirror takes the two-sided schedule, so it cannot run '%s'; for two "
                  "permutations under that, use --per-node 2",
                  job_text(job, job_has(job, "method") ? "method" : "schedule"));
}

static bool can_dodge(const struct session *session) {
    const takt_dead_links *known = session->simulation.faults.known;
    return dead_links_are_scattered(known) && !known->failed_ports &&
           network_can_avoid_faults(session->network) && method_has_mirror(session->job);
}

static struct subschedules open_mirror(struct takt_job *job, const takt_network *network) {
    return (struct subschedules){.parts = {mirror_schedule(network, PLAIN, &job->error),
                                           mirror_schedule(network, MIRRORED, &job->error)}};
}

/* Each packet takes whichever of its two paths is alive. Empty if that cannot be done or, where it
 * `must_be_sure`, if both may be dead. */
static struct subschedules open_dodging(struct session *session, bool must_be_sure) {
    struct takt_job *job = session->job;
    struct avoidance *avoidance =
        can_dodge(session)
            ? avoidance_open(session->network, session->simulation.faults.known, &job->error)
            : NULL;
    if (!avoidance || (must_be_sure && !avoidance_is_sure(avoidance))) {
        avoidance_free(avoidance);
        return (struct subschedules){0};
    }
    struct subschedules subschedules = open_mirror(job, session->network);
    subschedules.avoidance = avoidance;
    subschedules.parts[DETOUR] = avoidance_detour_schedule(avoidance, &job->error);
    return subschedules;
}

static struct subschedules open_healthy(struct session *session, const struct traffic *traffic) {
    struct takt_job *job = session->job;
    const takt_network *network = session->network;
    /* A schedule that is rebuilt without failed ports has no mirror image. */
    if (job_flag(job, "mirror") && !network_failed_ports(network))
        return open_mirror(job, network);
    struct schedule *schedule = job_open_schedule(
        job, network,
        traffic_per_node(traffic) > 1 ? "several packets from or to a node"
                                      : faults_as_obstacle(session->simulation.faults.known));
    if (schedule && as_hypercycles(schedule))
        hypercycles_serve(schedule, traffic, &job->error);
    if (comm_agree(&job->comm, &job->error) && schedule && schedule->enter_round)
        schedule->enter_round(schedule, &job->error);
    return (struct subschedules){.parts = {schedule}};
}

/* It looks only at which parts there are. */
static void add_subschedules(struct takt_job *job, const struct subschedules *subschedules,
                             uint32_t per_node) {
    if (subschedules->parts[MIRRORED] || per_node > 1)
        job_add_results(job, "{sb sb sI}", "mirror", subschedules->parts[MIRRORED] != NULL,
                        "dodging", subschedules->avoidance != NULL, "stretch",
                        (json_int_t)interleave_stretch(subschedules, per_node));
}

/* Takes the repaired schedule, unless dodging is as short. */
static struct schedule *plan(struct session *session, struct traffic *traffic, bool repairs) {
    struct takt_job *job = session->job;
    const struct subschedules dodging = open_dodging(session, repairs);
    struct schedule *dodger =
        dodging.avoidance ? interleave_schedule(dodging, traffic, &job->error) : NULL;
    struct subschedules healthy = {0};
    struct schedule *schedule = NULL;
    if (repairs || !dodger) {
        healthy = open_healthy(session, traffic);
        schedule = interleave_schedule(healthy, traffic, &job->error);
    }
    if (repairs)
        schedule = session_repair(session, schedule, dodger ? dodger->cycles : UINT32_MAX, traffic,
                                  (uint32_t)job_integer(job, "repeat"));
    add_subschedules(job, schedule ? &healthy : &dodging, traffic_per_node(traffic));
    if (!schedule && error_free(&job->error))
        return dodger;
    schedule_free(dodger);
    return schedule;
}

/* A packet is at least its node, its id and its cursor, and a node takes five bytes. */
static double least_memory(const struct session *session, const struct traffic *traffic) {
    const struct node_range range = session->simulation.range;
    const uint32_t packets = traffic_packets_before(traffic, range.first + range.count) -
                             traffic_packets_before(traffic, range.first);
    return 3.0 * sizeof(uint32_t) * packets + 5.0 * range.count;
}

static struct schedule *open_schedule(struct session *session, struct traffic *traffic) {
    struct takt_job *job = session->job;
    if (!session_check_least_memory(session, least_memory(session, traffic)) ||
        !job_keep_one(job, "schedule", "method"))
        return NULL;
    if (job_flag(job, "mirror") && !check_mirror(job, session->network))
        return NULL;
    const bool repairs = session_begin_repair(session);
    if (!job_has(job, "schedule") && !session_avoid_failed_ports(session, repairs))
        return NULL;
    if (!job_has(job, "schedule") &&
        !session_check_shared_plan(session,
                                   schedule_footprint(session->network, job_text(job, "method"))))
        return NULL;
    return plan(session, traffic, repairs);
}

/* A user's schedule that beats the bound cannot serve every permutation, so the bound is not its.
 */
static json_t *bound_on(const struct schedule *schedule, const takt_network *network) {
    const uint32_t bound = schedule_lower_bound(network);
    return bound <= schedule->cycles ? json_integer(bound) : json_null();
}

static void add_crossbar(struct takt_job *job, const struct crossbar_figures *figures) {
    json_t *trials = json_array();
    size_t last = 0;
    for (size_t i = 0; i < MAX_SPEEDUP && (i == 0 || figures->late[i - 1] > 0); last = i++)
        json_array_append_new(trials, json_pack("{sI sI sI sI}", "speedup", (json_int_t)i + 1,
                                                "late", (json_int_t)figures->late[i], "input_depth",
                                                (json_int_t)figures->input_depth[i], "output_depth",
                                                (json_int_t)figures->output_depth[i]));
    const uint64_t depth = MAX(figures->input_depth[last], figures->output_depth[last]);
    job_add_results(job, "{so sI so}", "crossbar_speedup",
                    figures->late[last] ? json_null() : json_integer((json_int_t)last + 1),
                    "crossbar_depth", (json_int_t)depth, "crossbar_trials", trials);
}

static void finish(struct session *session, struct model *model) {
    const struct packet_results results = session_finish_packets(session, model);
    if (job_flag(session->job, "crossbar"))
        add_crossbar(session->job, &results.crossbar);
}

static void open_for_all(struct session *session, struct tailored *plan) {
    struct takt_job *job = session->job;
    plan->traffic = job_open_traffic(job, session->network, job_flag(job, "mirror") ? 2 : 1);
    if (comm_agree(&job->comm, &job->error) && plan->traffic &&
        (plan->schedule = open_schedule(session, plan->traffic)))
        job_add_results(job, "{ss sI so}", "method", plan->schedule->method, "cycles",
                        (json_int_t)plan->schedule->cycles, "lower_bound",
                        bound_on(plan->schedule, session->network));
}

static void open_plan(struct session *session, struct tailored *plan) {
    struct takt_job *job = session->job;
    struct faults *faults = &session->simulation.faults;
    if (!job_is_tailored(job)) {
        open_for_all(session, plan);
    } else if (job_flag(job, "mirror")) {
        refuse(&job->error,
               "a tailored schedule has no mirror image; for two permutations, use --per-node 2");
    } else {
        const bool repairs = session_begin_repair(session);
        if (job_open_tailored(job, session->network, repairs ? faults->known : NULL, plan) &&
            repairs)
            faults_reach(faults, &job->error); /* by which the model tells unreachable packets */
    }
}

static void run(struct takt_job *job) {
    struct session session;
    struct tailored plan = {0};
    const uint64_t seed = (uint64_t)job_integer(job, "seed");
    const json_int_t rounds = job_integer(job, "repeat");
    if (session_open(&session, job, DETAIL_PACKETS))
        open_plan(&session, &plan);
    struct schedule *schedule = error_free(&job->error) ? plan.schedule : NULL;
    struct model *model = schedule ? packets_create(&session.simulation, schedule, plan.traffic,
                                                    seed, (uint32_t)rounds)
                                   : NULL;
    if (model && job_flag(job, "crossbar"))
        packets_watch(
            model, crossbar_create(&session.simulation, schedule, !job_flag(job, "no-lookahead")));
    if (model)
        job_add_results(job, "{sI sI}", "repeat", rounds, "packets", (json_int_t)model->packets);
    if (comm_agree(&job->comm, &job->error) && model) {
        packets_time(model, session_timeline(&session));
        model->schedule_bytes = plan.exported_bytes;
    }
    session_run(&session, model, finish);
    tailored_free(&plan);
    session_close(&session);
}

const struct command permute_command = {
    {"permute", "run a permutation of short packets under a static schedule",
     "takt permute --network hypercube:16\n"
     "mpirun -n 4 takt permute --network torus:40x40x40 --traffic tornado --trace run.h5\n"
     "takt permute --network multiring:1M --repeat 8 --fail-cables 1%@20 --json\n"
     "takt permute --network torus:16x16x16 --fail-cables 1% --fail-nodes 3\n"
     "takt permute --network hypercube:12 --mirror --crossbar\n"
     "takt permute --network mesh:16x16 --method tailored --traffic halo --fail-cables 5%\n"
     "takt permute --network hypercube:8 --schedule mine.csv --traffic file:pairs.csv"},
    {network_options, traffic_options, group_options, method_options, schedule_file_options,
     own_options, repair_options, link_options, SESSION_OPTIONS},
    .run = run};
