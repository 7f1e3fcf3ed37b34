/* Schedules for one known traffic: --method tailored, and the files that hold such a schedule. */
#ifndef TAKT_JOB_TAILORED_H
#define TAKT_JOB_TAILORED_H

#include "job/session.h"
#include "schedule/tailored/estimate.h"
#include "schedule/tailored/tailor.h"

struct tailored {
    struct traffic *traffic;
    struct schedule *schedule;
    struct tailoring_report report;
    double exported_bytes;
};

/* Collective. Whether --method or --schedule asks for one. */
bool job_is_tailored(struct takt_job *job);

/* Collective, and agrees on the error. Refuses a schedule that would be too large. `traffic` is
 * NULL after an error. */
bool job_check_tailoring(struct takt_job *job, const takt_network *network,
                         const struct traffic *traffic, struct tailoring_estimate *estimate);

/* Collective. Builds or reads the schedule with its traffic, and adds both to the results, with the
 * lower bounds. `tailored` starts zeroed, but for a traffic in the place of the options'. Call
 * tailored_free() even if it fails. */
bool job_open_tailored(struct takt_job *job, const takt_network *network,
                       const takt_dead_links *dead, struct tailored *tailored);
void tailored_free(struct tailored *tailored);

/* For a command that otherwise serves every permutation: false if it was given a traffic. */
bool job_refuse_traffic(struct takt_job *job);

/* All of `verify` for such a schedule. */
void job_verify_tailored(struct takt_job *job, const takt_network *network,
                         const takt_dead_links *dead);

/* tailored_alltoall.c. Collective, in the place of session_run(). */
void session_run_tailored_alltoall(struct session *session);

#endif
