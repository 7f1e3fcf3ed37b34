#include "job/traffic_choice.h"

#include "core/sharing.h"
#include "core/text.h"
#include "job/options.h"
#include "workload/traffic_list.h"

const struct option group_options[] = {
    INTEGER_OPTION("per-node", "H",
                   "send a named pattern H times at once; each random one is drawn anew", NULL, 1,
                   MAX_PER_NODE),
    TEXT_OPTION(
        "guest", "NET",
        "this network's nodes send to their neighbours in it; --traffic halo is that of --network",
        NULL),
    PATH_OPTION("map", "FILE",
                "where the guest's nodes lie: the columns guest,host; by default, equal numbers"),
    END_OF_OPTIONS,
};

static struct traffic *open_halo(struct takt_job *job, const takt_network *network,
                                 uint32_t times) {
    struct guest guest = {0};
    struct traffic *traffic = NULL;
    if (!job_has(job, "guest") && network->ports == 0)
        refuse(&job->error,
               "the terminals of %s have no neighbours; name their grid with --guest NET",
               network->name);
    else if (!job_has(job, "guest"))
        traffic = traffic_of_halo(network, times, &job->error);
    else if (guest_open(&guest, job_text(job, "guest"), job_text(job, "map"), network, &job->error))
        traffic = traffic_of_guest(network, &guest, times, &job->error);
    guest_free(&guest);
    return traffic;
}

static struct traffic *open_here(struct takt_job *job, const takt_network *network, bool is_halo,
                                 uint32_t layers) {
    const takt_network terminals = terminals_as_nodes(network);
    const takt_network *ends = network_has_a_terminal_per_node(network) ? network : &terminals;
    struct traffic *traffic =
        is_halo ? open_halo(job, ends, layers)
                : traffic_open_group(job_text(job, "traffic"), ends,
                                     (uint64_t)job_integer(job, "seed"), layers, &job->error);
    return traffic && ends != network ? traffic_between_switches(traffic, network, &job->error)
                                      : traffic;
}

static struct traffic *open_list(struct takt_job *job, const takt_network *network, bool is_halo,
                                 uint32_t layers) {
    const bool builds = sharing_begin(&job->error);
    struct traffic *traffic = builds ? open_here(job, network, is_halo, layers) : NULL;
    traffic = traffic_share(traffic, network, &job->error);
    job_share_files_read(job, builds);
    if (sharing_end(&job->error))
        return traffic;
    traffic_free(traffic);
    return NULL;
}

static bool names_a_file(const char *spec) {
    return scan_word(&spec, "file:") || scan_word(&spec, "matrix:");
}

struct traffic *job_open_permutation(struct takt_job *job, const takt_network *network) {
    return (names_a_file(job_text(job, "traffic")) ? open_list : open_here)(job, network, false, 0);
}

struct traffic *job_open_traffic(struct takt_job *job, const takt_network *network,
                                 uint32_t layers) {
    if (job_has(job, "guest") && option_directness(job, "traffic") == 0)
        job_set_text(job, "traffic", "neighbours");
    const char *spec = job_text(job, "traffic");
    const bool is_halo = strcmp(spec, "halo") == 0 || strcmp(spec, "neighbours") == 0;
    if (job_has(job, "guest") ? !is_halo : job_has(job, "map")) {
        refuse(&job->error, "%s",
               job_has(job, "guest")
                   ? "the nodes of --guest send to their neighbours; leave out --traffic"
                   : "--map places the nodes of a guest; add --guest NET");
        return NULL;
    }
    const json_int_t seed = job_integer(job, "seed");
    const bool is_file = names_a_file(spec);
    if (job_has(job, "per-node") && is_file) {
        refuse(&job->error,
               "--per-node repeats a named pattern, but '%s' lists its own packets; leave it "
               "out, and give a node several rows in the file",
               spec);
        return NULL;
    }
    if (job_has(job, "per-node"))
        layers = (uint32_t)job_integer(job, "per-node");
    const bool is_list = is_halo || is_file || !network_has_a_terminal_per_node(network);
    struct traffic *traffic = (is_list ? open_list : open_here)(job, network, is_halo, layers);
    job_add_results(job, "{ss*}", "guest", job_text(job, "guest"));
    if (traffic)
        job_add_results(job, "{ss sI sI}", "traffic", spec, "seed", seed, "per_node",
                        (json_int_t)traffic_per_node(traffic));
    return traffic;
}
