#include "core/output.h"
#include "job/best_quorum.h"
#include "job/job.h"
#include "job/steps.h"
#include "study/quorum/backtrack.h"

#include <inttypes.h>
#include <string.h>

enum { GAPS_LISTED = 32 };

static const struct option own_options[] = {
    INTEGER_OPTION("nodes", "N", "the number of nodes", NULL, 1, MAX_NODES, .required = true),
    TEXT_OPTION("method", "METHOD", "best, or greedy for the method of Li, Chen and Wang", "best",
                .words = WORDS("best", "greedy")),
    REAL_OPTION("effort", "X", "multiplies the work that the search may do; 0 leaves it out", "1",
                0, 1e9),
    TEXT_OPTION("check", "SET", "check your own set in place of building one: 0,1,3,9 or file:PATH",
                NULL),
    OUTPUT_OPTION("output", "write the elements, one on each line"),
    END_OF_OPTIONS,
};

static bool obtain(struct takt_job *job, uint32_t nodes, struct quorum *quorum) {
    const char *method = job_text(job, "method");
    if (!method) {
        quorum->method = "given";
        return quorum_read(&quorum->elements, job_text(job, "check"), nodes, &job->error);
    }
    if (strcmp(method, "best") == 0)
        return quorum_best(&job->comm, nodes, job_real(job, "effort"), quorum, &job->error);
    quorum->method = "greedy";
    return quorum_greedy(&quorum->elements, nodes, &job->error);
}

static json_t *to_json(const quorum_set *set) {
    return ARRAY_OF(i, set->count, json_integer((json_int_t)set->items[i]));
}

/* Our own sets go through the same check as a user's. */
static void report(struct takt_job *job, uint32_t nodes, const struct quorum *quorum) {
    const quorum_set *set = &quorum->elements;
    const uint32_t bound = quorum_lower_bound(nodes);
    quorum_set missing = {0};
    const uint32_t gaps = quorum_find_gaps(set, nodes, GAPS_LISTED, &missing, &job->error);
    job->flawed = gaps > 0;
    job_add_results(
        job, "{si ss si si sb sb so}", "nodes", (int)nodes, "method", quorum->method, "size",
        (int)set->count, "lower_bound", (int)bound, "valid", gaps == 0, "proven_minimal",
        gaps == 0 && (set->count == bound || quorum->smaller_ruled_out), "elements", to_json(set));
    if (gaps > 0)
        job_add_results(job, "{si so}", "differences_missing", (int)gaps, "first_missing",
                        to_json(&missing));
    free(missing.items);
}

static void write_elements(const quorum_set *set, struct output *output, takt_error *error) {
    FILE *stream = output_stream(output, error);
    if (stream)
        fputs("element\n", stream);
    for (size_t i = 0; stream && i < set->count; i++)
        fprintf(stream, "%" PRIu64 "\n", set->items[i]);
    output_commit(output, error);
}

static void answer(struct takt_job *job, takt_network *network, struct faults *faults) {
    (void)network;
    (void)faults;
    const uint32_t nodes = (uint32_t)job_integer(job, "nodes");
    const bool writes = job_has(job, "output") && comm_is_root(&job->comm);
    struct output output = {0};
    struct quorum quorum = {0};
    if (job_keep_one(job, "check", "method"))
        job_begin_output(job, "output", &output);
    if (comm_agree(&job->comm, &job->error) && obtain(job, nodes, &quorum))
        report(job, nodes, &quorum);
    job_add_results(job, "{ss*}", "output", job_text(job, "output"));
    job_add_seconds(job);
    if (job_mark_answered(job) && writes)
        write_elements(&quorum.elements, &output, &job->error);
    output_discard(&output);
    free(quorum.elements.items);
}

/* Only the search divides among the ranks. */
static void run(struct takt_job *job) {
    if (job_integer(job, "nodes") <= BACKTRACK_MOST_NODES)
        answer(job, NULL, NULL);
    else
        job_run_solo(job);
}

const struct command quorum_command = {
    {"quorum", "build or check a cyclic quorum: a set whose shifts all meet each other",
     "takt quorum --nodes 79\n"
     "takt quorum --nodes 64K --method greedy --output quorum.csv\n"
     "takt quorum --nodes 13 --check 0,1,3,9"},
    {own_options, overwrite_options},
    .run = run,
    .run_on_root = answer,
};
