#include "job/job.h"
#include "study/embedding/embedding.h"

static const struct option embed_options[] = {
    TEXT_OPTION("guest", "NET", "the network whose edges become paths", NULL, .required = true),
    TEXT_OPTION("host", "NET", "the network that carries them", NULL, .required = true),
    PATH_OPTION("map", "FILE", "a table with the columns guest,host; by default, equal numbers"),
    OUTPUT_OPTION("paths", "write the chosen paths as CSV, a row for each hop"),
    END_OF_OPTIONS,
};

static void report(struct takt_job *job, const struct embedding *embedding) {
    const takt_network *guest = embedding->guest->network;
    const takt_network *host = embedding->host.network;
    json_t *counts = ARRAY_OF(i, embedding->dilations.count,
                              json_integer((json_int_t)embedding->dilations.items[i]));
    job_add_results(job, "{ss ss ss* si si sf sb sI}", "guest", guest->name, "host", host->name,
                    "map", job_text(job, "map"), "guest_nodes", (int)guest->nodes, "host_nodes",
                    (int)host->nodes, "expansion", (double)host->nodes / guest->nodes, "directed",
                    !embedding->host.undirected, "guest_edges", (json_int_t)embedding->edges.count);
    job_add_results(job, "{sI sf so sI sI sI}", "dilation",
                    (json_int_t)embedding->dilations.count - 1, "dilation_mean",
                    (double)embedding->hops / (double)embedding->edges.count, "dilation_counts",
                    counts, "congestion", (json_int_t)embedding->congestion,
                    "congestion_lower_bound", (json_int_t)embedding->lower_bound,
                    "shortest_paths_bound", (json_int_t)embedding->shortest_bound);
}

static void embed(struct takt_job *job, takt_network *network, struct faults *faults) {
    (void)network;
    (void)faults;
    const char *path = job_text(job, "paths");
    struct output paths = {0};
    struct guest guest = {0};
    struct embedding embedding = {0};
    takt_network *host = takt_network_open(job_text(job, "host"), &job->error);
    if (host &&
        guest_open(&guest, job_text(job, "guest"), job_text(job, "map"), host, &job->error) &&
        job_begin_output(job, "paths", &paths) &&
        embedding_find(&embedding, &guest, host, &job->error)) {
        report(job, &embedding);
        job_mark_answered(job);
        if (path && embedding_write_paths(&embedding, &paths, &job->error) &&
            output_commit(&paths, &job->error))
            job_add_results(job, "{ss}", "paths", path);
    }
    output_discard(&paths);
    embedding_free(&embedding);
    guest_free(&guest);
    takt_network_free(host);
}

const struct command embed_command = {
    {"embed", "measure how well one network carries another's edges",
     "takt embed --guest hypercube:16 --host hfcube:8\n"
     "takt embed --guest mesh:16x16 --host hypercube:8 --map gray.csv --paths paths.csv"},
    {embed_options, overwrite_options},
    .run_on_root = embed,
};
