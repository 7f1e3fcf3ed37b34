/* --resolve: the options in canonical form, by which a sweep names its runs. */
#include "job/steps.h"

#include "job/options.h"

static void check_options(struct takt_job *job) {
    if (job_has(job, "network"))
        takt_network_free(job_open_network(job));
    const struct option *option = NULL;
    for (size_t i = 0; error_free(&job->error) && (option = command_option_at(job->command, i));
         i++)
        if (option->check && job_has(job, option->about.name))
            option->check(job_text(job, option->about.name), &job->error);
}

/* False where a command that can simulate is asked for an answer that needs no cycles. */
static bool simulates(const struct takt_job *job) {
    return job_has(job, "dry-run") && !job_flag(job, "check-deadlock") &&
           (!job_has(job, "simulate") || job_flag(job, "simulate"));
}

void job_resolve(struct takt_job *job) {
    const bool single_simulation = simulates(job) && !job_flag(job, "sweep");
    /* A dry run finds every mistake, and fills in the defaults that depend on other options. */
    if (single_simulation) {
        json_object_set_new(job->options, "dry-run", json_true());
        job->command->run(job);
    } else {
        check_options(job);
    }
    json_object_clear(job->results);
    job_add_results(job, "{ss so sb sb}", "command", job->command->about.name, "options",
                    options_recorded(job), "can_trace", simulates(job), "can_checkpoint",
                    single_simulation);
}
