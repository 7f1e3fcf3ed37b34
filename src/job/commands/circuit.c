#include "engine/packets/packets.h"
#include "job/permutation.h"
#include "job/repair.h"
#include "job/schedule_file.h"
#include "job/traffic_choice.h"
#include "schedule/build.h"
#include "schedule/circuit/circuit_schedule.h"
#include "schedule/interleave/interleave.h"

static const struct option own_options[] = {
    INTEGER_OPTION("class", "K", "take a permutation through the nodes whose lowest digit is K",
                   NULL, 0, MAX_RADIX),
    END_OF_OPTIONS,
};

static void add_classes(struct takt_job *job, const struct ladder *ladder) {
    if (ladder->crossover || ladder->class_count == ladder->radix)
        return;
    json_t *classes = ARRAY_OF(i, ladder->class_count, json_integer(ladder->classes[i]));
    const unsigned digit = ladder->network->recursion == TAKT_RECURSION_CROSSED
                               ? ladder->rungs - 1
                               : ladder->first_digit;
    job_add_results(job, "{so si}", "classes", classes, "class_digit", (int)digit);
}

static struct schedule *climb_ladder(struct session *session, const struct traffic *traffic) {
    struct takt_job *job = session->job;
    const uint32_t only_class =
        job_has(job, "class") ? (uint32_t)job_integer(job, "class") : ANY_CLASS;
    struct ladder ladder;
    if (!ladder_choose(&ladder, session->network, traffic_per_node(traffic), only_class,
                       session->simulation.faults.known, &job->error) ||
        !session_check_shared_plan(session,
                                   (struct footprint){.peak = paths_memory(&ladder, traffic)}))
        return NULL;
    struct schedule *schedule = circuit_schedule(&ladder, traffic, &job->error);
    if (schedule)
        add_classes(job, &ladder);
    if (schedule && !ladder.crossover)
        job_add_results(job, "{sI}", "crosspoints", (json_int_t)ladder_crosspoints(&ladder));
    return schedule;
}

/* With two digits, the two-sided schedule takes each port in one slot, and so each link once. */
static bool routes_itself(const takt_network *network, const struct traffic *traffic) {
    return network_can_avoid_faults(network) && network->digit_count <= 2 &&
           network->spares == TAKT_SPARES_NONE && traffic_per_node(traffic) == 1;
}

static struct schedule *open_schedule(struct session *session, const struct traffic *traffic) {
    struct takt_job *job = session->job;
    if (!job_keep_one(job, "schedule", "class"))
        return NULL;
    struct schedule *schedule = NULL;
    if (job_has(job, "schedule"))
        schedule = job_read_schedule(job, session->network);
    else if (routes_itself(session->network, traffic) && !job_has(job, "class"))
        schedule = schedule_build(session->network, "two-sided", &job->error);
    else
        return climb_ladder(session, traffic);
    return interleave_schedule((struct subschedules){.parts = {schedule}}, traffic, &job->error);
}

static void finish(struct session *session, struct model *model) {
    const uint64_t shared = session_finish_packets(session, model).shared_links;
    job_add_results(session->job, "{sI}", "shared_links", (json_int_t)shared);
    session->job->flawed |= shared > 0;
}

static void run(struct takt_job *job) {
    struct session session;
    struct traffic *traffic = session_open(&session, job, DETAIL_SUMMARY)
                                  ? job_open_traffic(job, session.network, 1)
                                  : NULL;
    struct schedule *schedule =
        comm_agree(&job->comm, &job->error) && traffic ? open_schedule(&session, traffic) : NULL;
    uint32_t pass_cycles = MAX_CYCLES;
    if (comm_agree(&job->comm, &job->error) && session_begin_repair(&session))
        schedule = session_reroute_circuits(&session, schedule, traffic, &pass_cycles);
    struct model *model = schedule ? packets_create(&session.simulation, schedule, traffic,
                                                    (uint64_t)job_integer(job, "seed"), 1)
                                   : NULL;
    if (model) {
        packets_watch(model, held_links_create(&session.simulation, pass_cycles));
        job_add_results(job, "{ss sI sI}", "method", schedule->method, "cycles",
                        (json_int_t)schedule->cycles, "packets", (json_int_t)model->packets);
    }
    session_run(&session, model, finish);
    schedule_free(schedule);
    traffic_free(traffic);
    session_close(&session);
}

const struct command circuit_command = {
    {"circuit", "set up link-disjoint paths, and check them",
     "takt circuit --network hypercube:20:doubled\n"
     "takt circuit --network multiring:64K:radix=4:opposite --per-node 4 --trace run.h5\n"
     "takt circuit --network hypercube:6:radix=4:doubled --fail-node 5 --fail-link 9:2\n"
     "takt circuit --network crossring:10:weak:doubled --traffic bit-reverse"},
    {network_options, traffic_options, group_options, own_options, schedule_file_options,
     repair_options, SESSION_OPTIONS},
    .run = run};
