#include "run/solo.h"

#include "core/memory.h"
#include "run/failed_ports.h"

#include <string.h>

static void share_results(struct takt_job *job) {
    const bool leads = team_leads(&job->team);
    char *text = leads ? json_dumps(job->results, JSON_COMPACT) : NULL;
    uint64_t facts[] = {text ? strlen(text) : 0, job->flawed};
    team_broadcast(&job->team, facts, sizeof facts);
    job->flawed = facts[1];
    if (!text)
        text = allocate(facts[0], 1, &job->error);
    if (team_agree(&job->team, &job->error)) {
        team_broadcast(&job->team, text, facts[0]);
        json_decref(job->results);
        job->results = json_loadb(text, facts[0], 0, NULL);
        if (!job->results)
            error_set(&job->error, TAKT_MACHINE,
                      "out of memory while sharing the results; run this command on one rank");
    }
    free(text);
}

void job_run_solo(struct takt_job *job,
                  void (*work)(struct takt_job *job, const struct network *network)) {
    const struct team everyone = job->team;
    const bool leads = team_leads(&everyone);
    struct network *network = leads && job_has(job, "network") ? job_open_network(job) : NULL;
    job->team = team_of_one();
    if (leads && error_free(&job->error) && (!network || job_fail_ports(job, network)))
        work(job, network);
    network_free(network);
    job->team = everyone;
    if (team_agree(&job->team, &job->error) && everyone.ranks > 1)
        share_results(job);
}
