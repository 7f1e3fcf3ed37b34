#include "job/failed_ports.h"

#include "network/distances.h"

#include <inttypes.h>

/* The nodes that each node can still reach, itself included. */
static uint64_t count_reached(const takt_network *network, takt_error *error) {
    struct distances distances = {0};
    if (dry_run_skips(8.0 * network->nodes * network->ports))
        return network->nodes;
    network_distances(network, &distances, error);
    free(distances.counts.items);
    return MAX(distances.largest_component, 1);
}

/* Marks the failed ports in the network, unless that would disconnect it. Returns the nodes that
 * they leave together. */
static uint64_t mark_failed_ports(takt_network *network, const takt_dead_links *known,
                                  takt_error *error) {
    for (takt_port port = 0; network_is_cayley(network) && port < network->ports; port++)
        if (port_has_failed(known, port))
            dead_links_add_port(&network->dead, network, port, error);
    const uint64_t reached = network->dead ? count_reached(network, error) : network->nodes;
    if (reached < network->nodes) {
        dead_links_free(network->dead);
        network->dead = NULL;
    }
    return reached;
}

bool job_avoid_failed_ports(struct takt_job *job, takt_network *network,
                            const takt_dead_links *known) {
    const uint64_t reached = mark_failed_ports(network, known, &job->error);
    if (reached < network->nodes)
        return refuse(&job->error,
                      "the failed ports disconnect %s into %" PRIu64 " parts of %" PRIu64
                      " node%s; fail fewer ports, or add spare ones with ':doubled'",
                      network->name, network->nodes / reached, reached, reached == 1 ? "" : "s");
    return error_free(&job->error);
}

bool session_avoid_failed_ports(struct session *session, bool repairs) {
    struct takt_job *job = session->job;
    takt_network *network = session->network;
    const takt_dead_links *known = session->simulation.faults.known;
    const uint64_t reached = mark_failed_ports(network, known, &job->error);
    if (!repairs && network->dead)
        job_add_results(job, "{sb}", "known_faults_avoided", !dead_links_are_scattered(known));
    else if (!repairs && reached < network->nodes)
        job_warn(job,
                 "the failed ports disconnect %s into %" PRIu64 " parts; the run goes ahead as on "
                 "the whole network, and loses what meets them",
                 network->name, network->nodes / reached);
    return comm_agree(&job->comm, &job->error);
}
