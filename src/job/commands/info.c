#include "core/text.h"
#include "job/session.h"
#include "network/distances.h"
#include "network/edges.h"

static const struct option info_options[] = {
    OUTPUT_OPTION(
        "edges",
        "write every link as a pair of nodes; FILE.csv adds ports, FILE.anynet is for BookSim"),
    END_OF_OPTIONS,
};

static void report_distances(struct takt_job *job, const struct distances *distances) {
    json_t *counts = json_array();
    for (size_t i = 0; i < distances->counts.count && error_free(&job->error); i++)
        if (json_array_append_new(counts, json_integer((json_int_t)distances->counts.items[i])) !=
            0)
            takt_fail(&job->error, TAKT_MACHINE,
                      "out of memory while listing %zu distances; choose shorter sides",
                      distances->counts.count);
    job_add_results(
        job, "{sI sb so so so}", "links", (json_int_t)distances->links, "connected",
        distances->connected, "diameter",
        distances->all_pairs ? json_integer(distances->diameter) : json_null(), "mean_distance",
        distances->all_pairs ? json_real(distances->mean) : json_null(), "distance_counts", counts);
}

static void write_links(struct takt_job *job, const takt_network *network, const char *path,
                        struct output *output) {
    const bool anynet = has_ending(path, ".anynet");
    const bool csv = has_ending(path, ".csv");
    const struct link_preset *presets = network->presets;
    if (anynet)
        network_write_anynet(network, output, &job->error);
    else
        network_write_edges(network, csv, output, &job->error);
    if (anynet ? network_has_preset(network, PRESET_LATENCY) ||
                     network_has_preset(network, PRESET_BANDWIDTH)
        : csv ? presets && presets[network->link_classes].of[PRESET_DELAY] != NO_PRESET
              : presets || !network_has_a_terminal_per_node(network))
        job_warn(job, "'%s' has no place for %s; a name that ends in %s keeps them", path,
                 anynet ? "nanoseconds and bandwidths"
                 : csv  ? "the terminals' latencies"
                        : "terminals and latencies",
                 csv ? ".anynet" : ".csv");
}

static json_t *presets_to_json(const takt_network *network) {
    json_t *classes = network->presets ? json_object() : NULL;
    for (unsigned link_class = 0; classes && link_class <= network->link_classes; link_class++) {
        const struct link_preset *preset = &network->presets[link_class];
        json_t *values = json_object();
        for (enum preset i = 0; i < PRESETS; i++)
            if (preset->of[i] != NO_PRESET)
                json_object_set_new(values, preset_names[i], json_real(preset->of[i]));
        if (json_object_size(values) > 0)
            json_object_set(classes, network_class_name(network, link_class).text, values);
        json_decref(values);
    }
    return classes;
}

static void describe(struct takt_job *job, takt_network *network, struct faults *faults) {
    network->dead = faults->known;
    json_t *classes =
        ARRAY_OF(i, network->link_classes + 1, json_string(network_class_name(network, i).text));
    job_add_results(job, "{so so*}", "link_classes", classes, "link_presets",
                    presets_to_json(network));
    const char *path = job_text(job, "edges");
    struct output edges = {0};
    struct distances distances = {0};
    if (path && job_begin_output(job, "edges", &edges))
        write_links(job, network, path, &edges);
    if (error_free(&job->error) && network_distances(network, &distances, &job->error))
        report_distances(job, &distances);
    if (error_free(&job->error) && faults->known)
        job_add_results(job, "{sI sI sI}", "dead_nodes", (json_int_t)distances.dead_nodes,
                        "components", (json_int_t)distances.components, "largest_component",
                        (json_int_t)distances.largest_component);
    network->dead = NULL;
    free(distances.counts.items);
    if (path && output_commit(&edges, &job->error))
        job_add_results(job, "{ss}", "edges", path);
}

const struct command info_command = {
    {"info", "describe a network: its links and its exact distances",
     "takt info --network torus:16x16x16\n"
     "takt info --network torus:16x16x16 --fail-cables 5%\n"
     "takt info --network multiring:1000:radix=4 --edges links.csv"},
    {network_options, info_options, fault_options, fault_seed_options, overwrite_options},
    .run_on_root = describe,
};
