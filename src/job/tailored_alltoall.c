/* An all-to-all on a graph without symmetry: each block is a packet with a path of its own. */
#include "job/permutation.h"
#include "job/repair.h"
#include "job/tailored.h"
#include "workload/traffic_list.h"

enum { MOST_NODES = 16384 };

static struct traffic *list_blocks(struct session *session) {
    const takt_network *network = session->network;
    takt_error *error = &session->job->error;
    const size_t count = (size_t)network->nodes * (network->nodes - 1);
    const double bytes = (double)count * sizeof(uint64_t);
    /* As many random packets serve for a quick refusal, and for a dry run. */
    struct traffic *random = traffic_open_group("random", network, 1, network->nodes - 1, error);
    struct tailoring_estimate estimate;
    const bool fits = job_check_tailoring(session->job, network, random, &estimate) &&
                      session_check_plan(session, (struct footprint){bytes, bytes});
    if (fits && dry_run_forgoes(10 * (double)count, (struct footprint){bytes, bytes}))
        return random;
    traffic_free(random);
    if (!fits)
        return NULL;
    uint64_t *pairs = allocate(count, sizeof *pairs, error);
    for (uint64_t source = 0, *pair = pairs; pairs && source < network->nodes; source++)
        for (uint64_t destination = 0; destination < network->nodes; destination++)
            if (destination != source)
                *pair++ = source << 32 | destination;
    return traffic_of_pairs(network, pairs, count, error);
}

static void finish(struct session *session, struct model *model) {
    session_finish_packets(session, model);
}

void session_run_tailored_alltoall(struct session *session) {
    struct takt_job *job = session->job;
    const takt_network *network = session->network;
    struct faults *faults = &session->simulation.faults;
    if (job_flag(job, "single-port") || network->nodes > MOST_NODES) {
        refuse(&job->error,
               "%s is no Cayley graph, so its all-to-all takes no --single-port, and at most %d "
               "nodes",
               network->name, MOST_NODES);
        return;
    }
    const bool repairs = session_begin_repair(session);
    struct tailored plan = {.traffic = list_blocks(session)};
    struct model *model = NULL;
    if (comm_agree(&job->comm, &job->error) &&
        job_open_tailored(job, network, repairs ? faults->known : NULL, &plan))
        model = packets_create(&session->simulation, plan.schedule, plan.traffic, 0, 1);
    if (comm_agree(&job->comm, &job->error) && model) {
        if (repairs)
            faults_reach(faults, &job->error);
        session->timeline.payload_bytes =
            ceil_div(session->timeline.payload_bytes, network->nodes - 1);
        packets_time(model, session_timeline(session));
        model->schedule_bytes = plan.exported_bytes;
        job_add_results(job, "{si si}", "repeat", 1, "per_node", (int)network->nodes - 1);
    }
    session_run(session, model, finish);
    tailored_free(&plan);
}
