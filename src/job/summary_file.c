/* --summary FILE: the results as JSON, where nothing that MPI prints can get mixed in. */

#include "core/output.h"
#include "job/steps.h"

#include <stdlib.h>

void summary_file_write(struct takt_job *job) {
    takt_error error = {0}; /* the job's own may be about its trace */
    struct output output = {0};
    if (job_has(job, "summary") && !job_flag(job, "resolve") && comm_is_root(&job->comm) &&
        output_begin(&output, job_text(job, "summary"), job_flag(job, "overwrite"), &error)) {
        char *text = report_format(job->results, true);
        if (!text)
            takt_fail(&error, TAKT_MACHINE, "out of memory while writing the summary");
        else if (output_stream(&output, &error))
            fputs(text, output.stream);
        free(text);
        output.durable = job->checkpoint != NULL;
        output_commit(&output, &error);
    }
    if (!comm_agree(&job->comm, &error))
        error_adopt(&job->error, &error);
}
