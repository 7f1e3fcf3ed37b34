/* Schedule files: the compact form if the name ends in .h5, else CSV. */
#ifndef TAKT_JOB_SCHEDULE_FILE_H
#define TAKT_JOB_SCHEDULE_FILE_H

#include "core/output.h"
#include "job/job.h"
#include "schedule/schedule.h"
#include "trace/store.h"
#include "workload/traffic.h"

extern const struct option method_options[];        /* --method */
extern const struct option schedule_file_options[]; /* --schedule */

bool schedule_file_is_compact(const char *path);

/* Reads --schedule, or else builds by --method. Hypercycles still need hypercycles_serve().
 * `obstacle` is NULL, or names what this job has that they cannot go with. Collective. */
struct schedule *job_open_schedule(struct takt_job *job, const takt_network *network,
                                   const char *obstacle);

/* An `obstacle`, if faults are `known`. */
static inline const char *faults_as_obstacle(const takt_dead_links *known) {
    return known ? "faults that are known beforehand" : NULL;
}

/* Also reads the /schedule of a trace, but refuses hypercycles. Not collective. `network` must
 * outlive the schedule. */
struct schedule *schedule_read(const takt_network *network, const char *path, takt_error *error);

/* The same for --schedule, but collective: the ranks of a host share it. */
struct schedule *job_read_schedule(struct takt_job *job, const takt_network *network);

/* A tailored schedule is read by these instead. It brings its traffic, which the caller frees. */
bool schedule_file_holds_paths(const char *path);
struct schedule *schedule_read_paths(const takt_network *network, const char *path,
                                     struct traffic **traffic, takt_error *error);

struct schedule_output {
    struct store *store; /* NULL for CSV */
    struct output text;
};

/* These two are for a communicator of one. The first refuses a bad path before the schedule is
 * built; the second writes the file, or removes it if the job has an error. */
bool job_begin_schedule(struct takt_job *job, const char *path, struct schedule_output *output);
bool job_end_schedule(struct takt_job *job, struct schedule *schedule,
                      struct schedule_output *output);

#endif
