/* The traffic of `route`. A pattern that needs more than the network to be worked out gets a case
 * here, and fills in `workload->rule` or calls workload_take_list(). */
#include "run/route.h"

bool route_choose_traffic(struct takt_job *job, struct workload *workload, const char *spelling,
                          bool batch) {
    return workload_choose(workload, spelling, (uint64_t)job_integer(job, "seed"), batch,
                           &job->error);
}
