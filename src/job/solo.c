/* Commands whose work does not divide among the ranks. */
#include "job/session.h"
#include "job/steps.h"
#include <string.h>

static void share_results(struct takt_job *job) {
    takt_error error = {0}; /* the job's own may be about an output file */
    const bool leads = comm_is_root(&job->comm);
    char *text = leads ? json_dumps(job->results, JSON_COMPACT) : NULL;
    uint64_t facts[] = {text ? strlen(text) : 0, job->flawed, job->answered};
    comm_broadcast(&job->comm, facts, sizeof facts);
    if (!text)
        text = allocate(facts[0], 1, &error);
    if (comm_agree(&job->comm, &error)) {
        comm_broadcast(&job->comm, text, facts[0]);
        json_decref(job->results);
        job->results = json_loadb(text, facts[0], 0, NULL);
        if (!job->results)
            takt_fail(&error, TAKT_MACHINE,
                      "out of memory while sharing the results; run this command on one rank");
    }
    free(text);
    job->flawed = facts[1];
    job->answered = comm_agree(&job->comm, &error) && facts[2];
    error_adopt(&job->error, &error);
}

void job_run_solo(struct takt_job *job) {
    const struct communicator everyone = job->comm;
    const bool leads = comm_is_root(&everyone);
    job->comm = comm_of_one();
    takt_network *network = leads && job_has(job, "network") ? job_open_network(job) : NULL;
    struct faults faults = {0};
    if (leads && error_free(&job->error) &&
        (!network || job_read_known_faults(job, network, &faults)))
        job->command->run_on_root(job, network, &faults);
    faults_free(&faults);
    takt_network_free(network);
    job->comm = everyone;
    comm_agree(&job->comm, &job->error);
    if (everyone.ranks > 1)
        share_results(job);
}
