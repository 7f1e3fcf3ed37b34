/* The routing of a command that has routers. */
#include "job/route.h"

#include "parallel/hosts.h"

#include <inttypes.h>

static void close_table(void *handle) {
    host_memory_close(handle);
    free(handle);
}

static struct shared_table share_table(takt_routing *routing, size_t bytes, table_filler *fill,
                                       takt_error *error) {
    const struct communicator *comm = routing->table_source->context;
    struct host_memory *memory = allocate(1, sizeof *memory, error);
    if (!comm_agree(comm, error) || !memory) {
        free(memory);
        return (struct shared_table){0};
    }
    if (host_memory_open(memory, comm, bytes, error) && memory->fills)
        fill(routing, memory->bytes, error);
    host_memory_publish(memory);
    comm_agree(comm, error);
    return (struct shared_table){memory->bytes, memory, close_table};
}

takt_routing *session_open_routing(struct session *session) {
    struct takt_job *job = session->job;
    const struct takt_table_source source = {share_table, &job->comm};
    const takt_routing request = {
        session->network, session->simulation.faults.known, (uint32_t)job_integer(job, "vcs"),
        .other_ranks_on_host = comm_sum_on_host(&job->comm, 1) - 1, .table_source = &source};
    if (!comm_agree(&job->comm, &job->error))
        return NULL;
    takt_routing *routing = routing_open(&request, job_text(job, "routing"), &job->error);
    if (routing && routing_is_from_file(routing))
        job_add_results(job, "{so}", "routing_hash",
                        json_sprintf("%016" PRIx64, routing_file_hash(routing)));
    comm_agree(&job->comm, &job->error);
    return routing;
}
