/* The files that a job's options name. An incidental option that is a path names an output, except
 * for --config; any other option that holds a path names an input. */
#include "job/steps.h"

#include "core/output.h"
#include "core/random.h"
#include "job/checkpoint/manifest.h"
#include "job/options.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

/* Words may follow a file's name, as in graph:FILE:directed or file:FILE@25%. */
static void visit_input(struct takt_job *job, const struct option *option, const char *text,
                        file_visitor *visit, const void *context) {
    const char *named = text ? option_path_in(option, text) : NULL;
    if (!named)
        return;
    struct path path;
    snprintf(path.text, sizeof path.text, "%s", named);
    for (char *end = strchr(path.text, '\0');
         option->type != OPTION_PATH && end > path.text && *end != '/'; end--)
        if ((*end == ':' || *end == '@') && access(path.text, F_OK) != 0)
            *end = '\0';
    visit(job, option->about.name, path.text, context);
}

void job_visit_inputs(struct takt_job *job, file_visitor *visit, const void *context) {
    const struct option *option = NULL;
    for (size_t i = 0; (option = command_option_at(job->command, i)); i++) {
        const char *name = option->about.name;
        if (!option->incidental)
            visit_input(job, option, job_text(job, name), visit, context);
        for (size_t item = 0; job_text_at(job, name, item); item++)
            visit_input(job, option, job_text_at(job, name, item), visit, context);
    }
}

static bool is(const char *option, const char *name) {
    return strcmp(option, name) == 0;
}

static bool is_output(const struct takt_job *job, const struct option *option) {
    return option->incidental && option->type == OPTION_PATH && job_has(job, option->about.name) &&
           !is(option->about.name, "config");
}

static bool belongs_to_checkpoint(const char *path, const char *folder) {
    char real[PATH_MAX];
    const char *name = basename(realpath(path, real) ? real : path);
    return manifest_owns(name) && paths_coincide(path, path_in_folder(folder, name).text);
}

static void keep_apart(struct takt_job *job, const char *option, const char *path,
                       const void *output) {
    const char *target = job_text(job, output);
    if (!is(option, output) && (paths_coincide(path, target) ||
                                (is(output, "checkpoint") && belongs_to_checkpoint(path, target))))
        refuse(&job->error,
               "--%s would replace '%s', the file of --%s; give each a name of its own",
               (const char *)output, path, option);
}

static void check_output(struct takt_job *job, const char *output) {
    job_visit_inputs(job, keep_apart, output);
    const struct option *other = NULL;
    for (size_t i = 0; (other = command_option_at(job->command, i)); i++)
        if (other->type == OPTION_PATH && job_has(job, other->about.name))
            keep_apart(job, other->about.name, job_text(job, other->about.name), output);
    if (paths_coincide(job_text(job, output), "/proc/self/fd/1"))
        refuse(&job->error,
               "--%s would replace the standard output; name a regular file of its own", output);
}

static void claim(struct takt_job *job, const char *path, struct claims *claims) {
    struct output output;
    if (!output_name(&output, path, job_flag(job, "overwrite"), &job->error))
        return;
    const char *name = basename(output.path);
    char lock_name[96];
    snprintf(lock_name, sizeof lock_name, ".%.64s.%016" PRIx64 ".lock", name,
             (uint64_t)XXH3_64bits(name, strlen(name)));
    const struct path lock = path_in_folder(path_folder(output.path).text, lock_name);
    const int descriptor = path_lock(lock.text, false);
    if (descriptor >= 0) {
        claims->locks[claims->count] = lock;
        claims->descriptors[claims->count++] = descriptor;
        /* The job that we waited for may have written it. */
        output_name(&output, path, job_flag(job, "overwrite"), &job->error);
    } else if (errno == EWOULDBLOCK) {
        refuse(&job->error, "another run is writing '%s'; wait for it, or choose another name",
               path);
    } else {
        output_cannot_write(path, &job->error);
    }
}

/* A checkpoint has a lock of its own. */
static bool will_write(const struct takt_job *job, const char *output) {
    return !is(output, "checkpoint") && !job_flag(job, "resolve") &&
           (!job_flag(job, "dry-run") || is(output, "summary"));
}

bool job_claim_outputs(struct takt_job *job, struct claims *claims) {
    const struct option *option = NULL;
    for (size_t i = 0; comm_is_root(&job->comm) && (option = command_option_at(job->command, i));
         i++) {
        if (!is_output(job, option))
            continue;
        const char *name = option->about.name;
        check_output(job, name);
        if (error_free(&job->error) && will_write(job, name) && claims->count < MAX_OUTPUTS)
            claim(job, job_text(job, name), claims);
    }
    comm_broadcast(&job->comm, &claims->count, sizeof claims->count);
    comm_broadcast(&job->comm, claims->locks, claims->count * sizeof *claims->locks);
    for (size_t i = 0; i < claims->count; i++)
        output_guard(claims->locks[i].text, true);
    return comm_agree(&job->comm, &job->error);
}

void job_release_outputs(const struct takt_job *job, struct claims *claims) {
    for (size_t i = 0; i < claims->count; i++) {
        output_guard(claims->locks[i].text, false);
        if (comm_is_root(&job->comm)) {
            unlink(claims->locks[i].text);
            close(claims->descriptors[i]);
        }
    }
}

bool job_begin_output(struct takt_job *job, const char *option, struct output *output) {
    *output = (struct output){0};
    return !job_has(job, option) || !will_write(job, option) || !comm_is_root(&job->comm) ||
           output_begin(output, job_text(job, option), job_flag(job, "overwrite"), &job->error);
}
