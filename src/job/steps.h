/* The steps that job.c takes around every command. */
#ifndef TAKT_JOB_STEPS_H
#define TAKT_JOB_STEPS_H

#include "core/file_summary.h"
#include "core/path.h"
#include "job/options.h"

/* config.c */

struct config {
    json_t *values;        /* the caller releases it, also after a refusal */
    char folder[PATH_MAX]; /* what its paths are relative to */
};

bool config_read(struct config *config, const char *path, const struct command *command,
                 takt_error *error);

/* unanimity.c */
/* Collective, and agrees on the error. Refuses options or input files that differ between ranks. */
bool job_is_unanimous(struct takt_job *job);

/* files.c */

/* Calls `visit` for each input but the configuration, in the order of the options. */
typedef void file_visitor(struct takt_job *job, const char *option, const char *path,
                          const void *context);
void job_visit_inputs(struct takt_job *job, file_visitor *visit, const void *context);

enum { MAX_OUTPUTS = 6 };

/* Locks that keep other jobs from the outputs' names. Do not move or copy the struct. */
struct claims {
    size_t count;
    struct path locks[MAX_OUTPUTS];
    int descriptors[MAX_OUTPUTS]; /* on rank 0 */
};

/* Collective, and agrees on the error. Refuses an output that would replace another of the job's
 * files, that could not be written, or that another job is writing. Start from zeroed claims, and
 * release them in any case. */
bool job_claim_outputs(struct takt_job *job, struct claims *claims);
void job_release_outputs(const struct takt_job *job, struct claims *claims);

/* solo.c */
/* Collective. Calls the command's `run_on_root`, and gives every rank its results and its error. */
void job_run_solo(struct takt_job *job);

/* resolve.c */
/* Takes the place of the command's run. It writes no file and makes no MPI call. */
void job_resolve(struct takt_job *job);

/* files_read.c */
/* A file_listener for a job: adds the file to the result `read`. */
void job_note_file(void *job, const struct file_summary *summary);

/* report.c */
/* The results as JSON or as a readable summary, ending in a newline. The caller frees it. */
char *report_format(json_t *results, bool as_json);

/* summary_file.c */
/* Collective. For a run that is complete. */
void summary_file_write(struct takt_job *job);

/* provenance.c */
/* A new object of attributes that say how and where a file was made. */
json_t *provenance_of(const struct takt_job *job);

#endif
