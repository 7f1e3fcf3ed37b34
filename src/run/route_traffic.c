/* The traffic of `route`. A pattern that needs more than the network to be worked out gets a case
 * here, and fills in `workload->rule` or calls workload_take_list(). */
#include "run/route.h"

#include <string.h>

bool route_choose_traffic(struct takt_job *job, struct workload *workload, const char *spelling,
                          bool batch) {
    if (job_has(job, "guest") != (strcmp(spelling, "neighbours") == 0))
        return refuse(&job->error,
                      "--traffic neighbours is the traffic of --guest, and its only one; %s",
                      job_has(job, "guest") ? "leave out --traffic" : "add --guest NET");
    if (job_has(job, "guest"))
        return workload_of_guest(workload, job_text(job, "guest"), job_text(job, "map"), batch,
                                 &job->error);
    if (job_has(job, "map"))
        return refuse(&job->error, "--map places the nodes of a guest; add --guest NET");
    return workload_choose(workload, spelling, (uint64_t)job_integer(job, "seed"), batch,
                           &job->error);
}
