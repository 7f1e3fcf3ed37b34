#include "job/ring_study.h"

#include "core/dry_run.h"
#include "core/sharing.h"
#include "study/capacity/compromise.h"
#include "study/capacity/placed.h"

const struct option ring_study_options[] = {
    TEXT_OPTION("distances", "SHAPE",
                "how far packets go: uniform, triangular, hyperbolic, inverse-square, "
                "exponential:Q, or file:PATH with the columns distance,weight",
                "uniform"),
    LIST_OPTION("kind", "SHAPE@P%",
                "this share of the nodes has these distances; repeat it for each kind"),
    INTEGER_OPTION("placement-seed", "S", "of where the kinds lie, if that is not to follow --seed",
                   NULL, 0, NO_LIMIT),
    OUTPUT_OPTION("output", "write the assignment as CSV: route,port,step,share"),
    END_OF_OPTIONS,
};

static json_int_t placement_seed(struct takt_job *job) {
    return job_integer(job, job_has(job, "placement-seed") ? "placement-seed" : "seed");
}

static void read_mixture(struct takt_job *job, struct mixture *mixture) {
    if (job_has(job, "distances"))
        mixture_add(mixture, job_text(job, "distances"), 1, &job->error);
    for (size_t i = 0; error_free(&job->error) && job_text_at(job, "kind", i); i++)
        mixture_add_kind(mixture, job_text_at(job, "kind", i), &job->error);
    if (error_free(&job->error))
        mixture_seal(mixture, (uint64_t)placement_seed(job), &job->error);
}

bool ring_study_open(struct ring_study *study, struct takt_job *job, uint32_t nodes,
                     uint32_t rings) {
    *study = (struct ring_study){.job = job, .mixture.nodes = nodes};
    if (rings_check_size(nodes, rings, &job->error))
        job_keep_one(job, "kind", "distances");
    const bool builds = sharing_begin(&job->error);
    if (builds)
        read_mixture(job, &study->mixture);
    job_share_files_read(job, builds);
    mixture_share(&study->mixture, &job->error);
    if (sharing_end(&job->error) &&
        rings_init(&study->rings, nodes, rings, study->mixture.mean, &job->error) &&
        assignment_init(&study->assignment, &study->rings, &job->error) &&
        job_begin_output(job, "output", &study->output))
        job_begin_output(job, "bands", &study->bands);
    return comm_agree(&job->comm, &job->error);
}

static void write_assignment(struct ring_study *study) {
    const struct rings *rings = &study->rings;
    const double *share = study->assignment.shares;
    FILE *stream = output_stream(&study->output, &study->job->error);
    if (stream)
        fputs("route,port,step,share\n", stream);
    for (uint32_t offset = 0; stream && offset < rings->nodes; offset++)
        for (uint32_t ring = 0; ring < rings->count; ring++, share++)
            if (*share > 0)
                fprintf(stream, "%u,%u,%d,%.15g\n", offset, ring,
                        signed_step(rings->steps[ring], rings->nodes), *share);
}

static void add_results(struct ring_study *study, bool optimal, bool switched) {
    struct takt_job *job = study->job;
    const struct rings *rings = &study->rings;
    const double busiest = assignment_busiest(&study->assignment, rings);
    json_t *steps =
        ARRAY_OF(i, rings->count, json_integer(signed_step(rings->steps[i], rings->nodes)));
    json_t *use = ARRAY_OF(i, rings->count, json_real(study->assignment.loads[i] / busiest));
    for (uint32_t ring = 0; ring < rings->count; ring++)
        study->mean_hops += study->assignment.loads[ring];
    study->capacity = rings->nodes / busiest;
    job_add_results(job, "{so sI ss* sO* ss sb sf sf sf so ss*}", "steps", steps, "cable",
                    (json_int_t)rings_cable(rings), "distances", job_text(job, "distances"),
                    "kinds", json_object_get(job->options, "kind"), "assignment",
                    optimal ? "optimal" : "shortest", "switched", switched, "capacity",
                    study->capacity, "capacity_per_node", 1 / busiest, "mean_hops",
                    study->mean_hops, "ring_use", use, "output", job_text(job, "output"));
}

/* Replaces the results that hold only if the nodes are all alike. */
static void add_placed_results(struct ring_study *study, bool switched) {
    struct takt_job *job = study->job;
    const struct rings *rings = &study->rings;
    double *hops = allocate(rings->count, sizeof *hops, &job->error);
    double capacity = 0;
    if (hops && comm_is_root(&job->comm) && !job_flag(job, "dry-run"))
        capacity = (switched ? placed_switched : placed_unswitched)(
            &study->mixture, rings, &study->assignment, hops, &job->error);
    job_add_results(job, "{sI sf sn sn sn sn}", "placement_seed", placement_seed(job),
                    "mixture_capacity", study->capacity, "capacity", "capacity_per_node",
                    "mean_hops", "ring_use");
    comm_broadcast(&job->comm, &capacity, sizeof capacity);
    if (comm_agree(&job->comm, &job->error) && hops && capacity > 0) {
        comm_broadcast(&job->comm, hops, rings->count * sizeof *hops);
        json_t *use = ARRAY_OF(ring, rings->count, json_real(hops[ring] / rings->nodes));
        double all_hops = 0;
        for (uint32_t ring = 0; ring < rings->count; ring++)
            all_hops += hops[ring];
        job_add_results(job, "{sf sf sf so}", "capacity", capacity, "capacity_per_node",
                        capacity / rings->nodes, "mean_hops", all_hops / capacity, "ring_use", use);
    } else if (!job_flag(job, "dry-run") && !job_flag(job, "simulate")) {
        job_warn(job, "the capacity of these nodes as they are placed takes too long to compute; "
                      "measure it with 'takt capacity --simulate'");
    }
    free(hops);
}

/* The root has the optimal assignment, and changes it to suit --also too. */
static void add_compromise(struct ring_study *study) {
    struct takt_job *job = study->job;
    struct mixture others = {.nodes = study->rings.nodes};
    double capacities[MAX_KINDS] = {0};
    for (size_t i = 0; error_free(&job->error) && job_text_at(job, "also", i); i++)
        mixture_add(&others, job_text_at(job, "also", i), 1, &job->error);
    const bool solves = !dry_run_skips(2e5 * study->rings.nodes * study->rings.count);
    if (error_free(&job->error) && comm_is_root(&job->comm) && solves)
        assign_compromise(&study->assignment, &study->rings, &others, job_real(job, "give-up"),
                          capacities, &job->error);
    comm_broadcast(&job->comm, capacities, sizeof capacities);
    json_t *list = ARRAY_OF(i, others.kinds, solves ? json_real(capacities[i]) : json_null());
    job_add_results(job, "{so}", "also_capacities", list);
    mixture_free(&others);
}

/* Only the root solves, since Clp may round differently on another processor. */
bool ring_study_solve(struct ring_study *study, bool optimal, bool switched) {
    struct takt_job *job = study->job;
    struct assignment *assignment = &study->assignment;
    struct rings *rings = &study->rings;
    /* The optimum takes some hundreds of passes over all shares, and a small linear program. */
    const double shares = (double)rings->nodes * rings->count;
    optimal = optimal && !dry_run_skips((switched ? 500.0 : 50.0) * shares * rings->count);
    if (comm_is_root(&job->comm) && switched)
        assign_switched(assignment, rings, optimal, &job->error);
    else if (comm_is_root(&job->comm))
        (optimal ? assign_optimal : assign_shortest)(assignment, rings, &job->error);
    if (job_text_at(job, "also", 0))
        add_compromise(study);
    if (error_free(&job->error) && study->output.temporary[0])
        write_assignment(study);
    if (!comm_agree(&job->comm, &job->error))
        return false;
    comm_broadcast(&job->comm, assignment->loads, rings->count * sizeof *assignment->loads);
    add_results(study, optimal, switched);
    if (study->mixture.kinds > 1)
        add_placed_results(study, switched);
    ring_study_add_costs(study, switched);
    return comm_agree(&job->comm, &job->error);
}

void ring_study_close(struct ring_study *study) {
    job_mark_answered(study->job);
    if (study->output.temporary[0])
        output_commit(&study->output, &study->job->error);
    if (study->bands.temporary[0])
        output_commit(&study->bands, &study->job->error);
    assignment_free(&study->assignment);
    rings_free(&study->rings);
    mixture_free(&study->mixture);
}
