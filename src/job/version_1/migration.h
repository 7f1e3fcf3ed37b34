/* A run that release 0.1.0 saved ends as it would have there. The checkpoint holds only hashes of
 * the input files, so those are read again, as that release read them.
 * simulation/version_1.h names the fields of the saved state. */
#ifndef TAKT_JOB_VERSION_1_MIGRATION_H
#define TAKT_JOB_VERSION_1_MIGRATION_H

#include "core/table.h"
#include "job/job.h"

/* Collective. Calls `run`, with the options migrated if the job's checkpoint began in version 1. */
void version_1_run(struct takt_job *job, void (*run)(struct takt_job *job));

/* After the last cycle. Adds the times of a migrated run with --message-bytes. */
void version_1_add_times(struct takt_job *job);

table_reader version_1_read_table;

#endif
