/* The workloads by name, and the traffic of `route`. */
#include "job/best_quorum.h"
#include "job/route.h"
#include "workload/patterns.h"

#include <string.h>

static bool open_quorum(takt_workload *workload, const char *argument, takt_error *error) {
    (void)argument;
    const struct communicator comm = {workload->communicator, workload->rank, workload->ranks};
    struct generator *generator = generator_new(workload);
    struct quorum quorum;
    if (quorum_best(&comm, workload->network->terminals, 1, &quorum, error) && generator)
        quorum_generate(generator, &quorum.elements, error);
    free(quorum.elements.items);
    return error_free(error);
}

static const takt_workload_ops quorum_workload = {"quorum", .open = open_quorum, GENERATOR_OPS};

struct registry workloads = {
    "traffic", {&uniform_workload, &hotspot_workload, PERMUTATION_ENTRIES, &quorum_workload}};

bool takt_register_workload(const takt_workload_ops *ops, takt_error *error) {
    return ((ops->poll && !ops->save == !ops->restore) ||
            refuse(error, "a workload needs `poll`, and `save` and `restore` only together")) &&
           registry_add(&workloads, ops, error);
}

bool route_open_workload(takt_workload *workload, const struct communicator *comm,
                         const char *spec) {
    const takt_network *network = workload->network;
    const struct partition partition = partition_for(network->nodes, comm->ranks);
    const struct node_range range = partition_range(&partition, comm->rank);
    workload->communicator = comm->communicator;
    workload->rank = comm->rank;
    workload->ranks = comm->ranks;
    workload->first_terminal = takt_first_terminal(network, range.first);
    workload->end_terminal = takt_first_terminal(network, range.first + range.count);
    if (!workload->ops)
        workload->ops = traffic_find(&workloads, spec, &spec, workload->error);
    if (comm_agree(comm, workload->error))
        workload_open(workload, spec);
    return comm_agree(comm, workload->error);
}

bool route_choose_traffic(struct takt_job *job, takt_workload *workload) {
    const bool guest = job_has(job, "guest");
    if (guest != (strcmp(job_text(job, "traffic"), guest_workload.name) == 0))
        return refuse(&job->error,
                      "--traffic neighbours is the traffic of --guest, and its only one; %s",
                      guest ? "leave out --traffic" : "add --guest NET");
    if (job_has(job, "map") && !guest)
        return refuse(&job->error, "--map places the nodes of a guest; add --guest NET");
    workload->ops = guest ? &guest_workload : NULL;
    workload->context = (void *)job_text(job, "map");
    if (!route_open_workload(workload, &job->comm, job_text(job, guest ? "guest" : "traffic")))
        return false;
    if (guest || workload->ops == &file_workload || workload->ops == &matrix_workload)
        job_announce_files_read(job);
    if (workload->ops == &quorum_workload)
        job_add_results(job, "{si}", "quorum_size",
                        (int)((struct generator *)workload->data)->rule.each + 1);
    /* A file may change under its name, and its runs must not be taken for one series. */
    if (workload->steady && workload->fingerprint)
        job_add_results(job, "{so}", "traffic_hash", hash_to_json(workload->fingerprint));
    return workload->open_loop || workload->ops->save || !job_has(job, "checkpoint") ||
           refuse(&job->error,
                  "traffic '%s' has no `save`, so it cannot be paused; leave out --checkpoint",
                  workload->ops->name);
}
