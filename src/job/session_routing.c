/* The routing of a command that has routers. */
#include "job/route.h"

#include "parallel/hosts.h"

takt_routing *session_open_routing(struct session *session) {
    struct takt_job *job = session->job;
    const takt_routing request = {session->network, session->simulation.faults.known,
                                  (uint32_t)job_integer(job, "vcs"),
                                  .other_ranks_on_host = comm_sum_on_host(&job->comm, 1) - 1};
    if (!comm_agree(&job->comm, &job->error))
        return NULL;
    takt_routing *routing = routing_open(&request, job_text(job, "routing"), &job->error);
    if (routing && routing_is_from_file(routing)) {
        job_announce_files_read(job);
        job_add_results(job, "{so}", "routing_hash", hash_to_json(routing_file_hash(routing)));
    }
    comm_agree(&job->comm, &job->error);
    return routing;
}
