#include "core/sharing.h"
#include "engine/rings/rings.h"
#include "job/ring_study.h"
#include "job/saved_schedule.h"
#include "job/session.h"
#include "study/capacity/compromise.h"

#include <math.h>
#include <string.h>

static const struct option own_options[] = {
    TEXT_OPTION(
        "assignment", "RULE",
        "shortest splits a route among the rings where it is shortest; optimal balances the rings",
        "shortest", .words = WORDS("shortest", "optimal")),
    LIST_OPTION("also", "SHAPE",
                "other distances that the optimal assignment must serve well; repeatable"),
    REAL_OPTION("give-up", "SHARE", "of the optimal capacity, which it may lose for their sake",
                NULL, 0, 0.99),
    FLAG_OPTION("switched", "let packets change rings"),
    FLAG_OPTION("simulate", "also run the slotted rings until they have settled"),
    SEED_OPTION("of the simulation's traffic, and of where the kinds lie"),
    END_OF_OPTIONS,
};

static const struct option simulation_options[] = {
    INTEGER_OPTION("queue-depth", "D",
                   "packets in a node's queue for one ring; by default as many as it takes", NULL,
                   1, 1 << 16),
    REAL_OPTION("precision", "SHARE", "stop once the confidence interval is this narrow either way",
                "0.005", 1e-5, 0.5),
    INTEGER_OPTION("cycles", "C", "stop after this many cycles, settled or not", NULL, 1,
                   MAX_CYCLES),
    END_OF_OPTIONS,
};

static bool check_options(struct takt_job *job) {
    const struct option *const tables[] = {simulation_options, fault_options, trace_options,
                                           control_options};
    for (size_t i = 0; !job_flag(job, "simulate") && i < COUNT_OF(tables); i++)
        for (const struct option *option = tables[i]; option->about.name; option++) {
            const json_t *value = json_object_get(job->options, option->about.name);
            if (value && !json_is_false(value) && !option->about.preset)
                return refuse(&job->error, "--%s only applies to a simulation; add --simulate",
                              option->about.name);
        }
    return true;
}

static bool check_compromise(struct takt_job *job, const takt_network *network) {
    if (!job_text_at(job, "also", 0))
        return !job_has(job, "give-up") || refuse(&job->error, "--give-up needs --also");
    if (job_flag(job, "switched") || strcmp(job_text(job, "assignment"), "optimal") != 0)
        return refuse(&job->error, "--also needs --assignment optimal, without --switched");
    return (uint64_t)network->nodes * network->ports <= MOST_COMPROMISE_LINKS ||
           refuse(&job->error, "--also is limited to %d links, and %s has more",
                  MOST_COMPROMISE_LINKS, network->name);
}

static bool is_multiring(const takt_network *network, takt_error *error) {
    takt_rotation rotation;
    for (takt_port port = 0; port < network->ports; port++)
        if (!network_rotation(network, port, &rotation) || rotation.period != network->nodes)
            return refuse(error,
                          "'%s' is not a multiring; name one such as multiring:64:steps=1,-1,3,-3, "
                          "or use 'takt route' for other networks",
                          network->name);
    return true;
}

/* A slot that passes an empty queue idles for one hop. So queues must be the deeper, the shorter
 * the trips are, and the more rings are to be kept full at once. These factors keep the loss near
 * 1%. In a switched multiring, each change of ring ends a trip. */
static uint32_t enough_depth(const struct ring_study *study, bool switched) {
    const struct rings *rings = &study->rings;
    if (switched)
        return (uint32_t)ceil(64 * MIN(rings->count / study->mean_hops, 1));
    const double busiest = assignment_busiest(&study->assignment, rings);
    double full_rings = 0;
    for (uint32_t ring = 0; ring < rings->count; ring++)
        full_rings += study->assignment.loads[ring] > 0.95 * busiest;
    const double depth = 200 * sqrt(full_rings) / study->mean_hops;
    return (uint32_t)ceil(depth + sqrt(depth));
}

/* Switched, a packet lives for as long as the whole population takes to turn over. */
static double long_trip(const struct ring_study *study, const struct ring_setup *setup) {
    const struct rings *rings = &study->rings;
    if (setup->switched)
        return (double)rings->nodes * rings->count * setup->depth / study->capacity;
    return assignment_long_trip(&study->assignment, rings, &study->job->error);
}

/* Only the root has the shares. One rank of each host keeps them, for all. */
static void spread_shares(struct takt_job *job, struct ring_study *study) {
    enum { AT_ONCE = 1 << 14 };
    const size_t count = (size_t)study->rings.nodes * study->rings.count;
    double *own = study->assignment.shares;
    const bool keeps = sharing_begin(&job->error);
    for (size_t first = 0; first < count; first += AT_ONCE)
        comm_broadcast(&job->comm, own + (keeps ? first : 0),
                       MIN(count - first, AT_ONCE) * sizeof *own);
    sharing_move(&study->assignment.shares, count * sizeof *own, &job->error);
    if (!keeps && study->assignment.shares != own)
        free(own);
    sharing_end(&job->error);
}

static struct model *create_model(struct session *session, struct ring_study *study) {
    struct takt_job *job = session->job;
    const bool switched = job_flag(job, "switched");
    spread_shares(job, study);
    if (!error_free(&job->error))
        return NULL;
    struct ring_setup setup = {
        .kinds = study->mixture.kinds,
        .kind_of = study->mixture.kind_of,
        .traffic = study->mixture.traffic,
        .shares = study->assignment.shares,
        .switched = switched,
        .depth = job_has(job, "queue-depth") ? (uint32_t)job_integer(job, "queue-depth")
                                             : enough_depth(study, switched),
        .seed = (uint64_t)job_integer(job, "seed"),
        .precision = job_real(job, "precision"),
        .most_cycles = job_has(job, "cycles") ? (uint32_t)job_integer(job, "cycles") : MAX_CYCLES,
        .capacity = study->capacity,
        .mean_hops = study->mean_hops,
        .loads = study->assignment.loads};
    if (comm_is_root(&job->comm))
        setup.long_trip = long_trip(study, &setup);
    comm_broadcast(&job->comm, &setup.long_trip, sizeof setup.long_trip);
    struct model *model = slotted_rings_create(&session->simulation, &setup);
    if (model)
        job_add_results(job, "{sI si sI sI}", "seed", (json_int_t)setup.seed, "queue_depth",
                        (int)setup.depth, "cycles", (json_int_t)model->cycles, "packets",
                        (json_int_t)model->packets);
    return model;
}

static void finish(struct session *session, struct model *model) {
    const takt_network *network = session->network;
    const struct ring_results results = slotted_rings_finish(model);
    json_t *use =
        ARRAY_OF(ring, network->ports, json_real(slotted_rings_use(model, (takt_port)ring)));
    json_t *interval = results.settled
                           ? json_pack("[ff]", MAX(results.capacity - results.margin, 0),
                                       results.capacity + results.margin)
                           : NULL;
    job_add_results(session->job, "{sI sI sI sI sb sf so? so}", "cycles", (json_int_t)model->cycles,
                    "packets", (json_int_t)results.packets, "slot_moves",
                    (json_int_t)network->nodes * network->ports * model->cycles, "warmup_cycles",
                    (json_int_t)results.warmup_cycles, "settled", results.settled,
                    "simulated_capacity", results.capacity, "simulated_interval", interval,
                    "simulated_ring_use", use);
}

static void study_rings(struct session *session) {
    struct takt_job *job = session->job;
    const takt_network *network = session->network;
    struct ring_study study;
    if (ring_study_open(&study, job, network->nodes, network->ports)) {
        for (takt_port port = 0; port < network->ports; port++)
            if (comm_is_root(&job->comm))
                rings_set_step(&study.rings, port, takt_neighbour(network, 0, port));
            else /* only the root needs the table of hops */
                study.rings.steps[port] = takt_neighbour(network, 0, port);
        const bool solved = ring_study_solve(
            &study, strcmp(job_text(job, "assignment"), "optimal") == 0, job_flag(job, "switched"));
        if (solved)
            job_saved_shares(job, network, study.assignment.shares);
        if (solved && job_flag(job, "simulate"))
            session_run(session, create_model(session, &study), finish);
        else
            job_add_seconds(job);
    }
    ring_study_close(&study);
}

static void run(struct takt_job *job) {
    struct session session;
    check_options(job);
    if (session_open(&session, job, DETAIL_SUMMARY) && is_multiring(session.network, &job->error) &&
        check_compromise(job, session.network))
        study_rings(&session);
    session_close(&session);
}

const struct command capacity_command = {
    {"capacity", "find the packets that a multiring delivers in a cycle under steady traffic",
     "takt capacity --network multiring:64:steps=1,2,3,7:opposite --assignment optimal\n"
     "takt capacity --network multiring:256:steps=1,3:opposite --distances hyperbolic --simulate\n"
     "takt capacity --network multiring:4K:radix=4 --switched\n"
     "takt capacity --network multiring:16:steps=1,-1 --kind uniform@25% --kind hyperbolic@75%"},
    {network_options, ring_study_options, own_options, ring_cost_options, simulation_options,
     SESSION_OPTIONS},
    .run = run};
