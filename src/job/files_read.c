#include "job/steps.h"

#include "core/sharing.h"
#include "job/job.h"

static json_t *unless_zero(uint64_t count) {
    return count ? json_integer((json_int_t)count) : NULL;
}

void job_note_file(void *job, const struct file_summary *summary) {
    const json_t *results = ((struct takt_job *)job)->results;
    if (!json_object_get(results, "read"))
        job_add_results(job, "{s[]}", "read");
    json_array_append_new(
        json_object_get(results, "read"),
        json_pack("{ss sI so* so* so* so* so* so* ss*}", "file", summary->what, "rows",
                  (json_int_t)summary->rows, "edges", unless_zero(summary->edges), "directed",
                  summary->edges ? json_boolean(summary->directed) : NULL, "parallel_edges",
                  unless_zero(summary->parallel_edges), "loops_ignored",
                  unless_zero(summary->loops_ignored), "flows", unless_zero(summary->flows),
                  "terminals_renumbered", summary->terminals_renumbered ? json_true() : NULL,
                  "columns_ignored",
                  *summary->columns_ignored.text ? summary->columns_ignored.text : NULL));
    if (summary->terminals_renumbered)
        job_warn(
            job,
            "the %s's terminals are not in the order of their routers, so traffic and "
            "results number them anew, router by router; 'takt info --edges FILE.anynet' shows how",
            summary->what);
}

void job_share_files_read(struct takt_job *job, bool builds) {
    json_t *account = json_pack("{sO* sO*}", "read", json_object_get(job->results, "read"),
                                "warning", json_object_get(job->results, "warning"));
    char *text = builds ? json_dumps(account, JSON_COMPACT) : NULL;
    size_t length = text ? strlen(text) : 0;
    if (sharing_copy(&length, sizeof length, &job->error) && length > 0) {
        text = text ? text : allocate(length, 1, &job->error);
        if (sharing_copy(text, length, &job->error) && !builds) {
            json_decref(account);
            json_object_update(job->results, account = json_loadb(text, length, 0, NULL));
        }
    }
    json_decref(account);
    free(text);
}

void job_announce_files_read(struct takt_job *job) {
    job_share_files_read(job, sharing_begin(&job->error));
    sharing_end(&job->error);
}
