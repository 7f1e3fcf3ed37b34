/* Patterns and files as workloads. */
#include "core/random.h"
#include "core/sharing.h"
#include "core/text.h"
#include "workload/kinds.h"
#include "workload/matrix_file.h"
#include "workload/traffic_list.h"

#include <stdio.h>
#include <string.h>

#define HOTSPOT_PERCENT 10.0

struct scatter {
    uint64_t key;
    takt_node nodes, hot_count;
    uint64_t hot_below; /* the hot spots' share of 2^24 */
    takt_node hot_nodes[];
};

static takt_node scatter(const void *context, takt_node source, uint32_t index) {
    const struct scatter *self = context;
    const uint64_t bits = hash_pair(self->key, source, index);
    if ((bits & 0xFFFFFF) < self->hot_below)
        return self->hot_nodes[(bits >> 30) * self->hot_count >> 34];
    return (takt_node)((bits >> 30) * self->nodes >> 34);
}

/* Uniform traffic, with room for hot spots. */
static struct scatter *scatter_packets(takt_workload *workload, size_t hot_spots) {
    struct generator *generator = generator_new(workload);
    struct scatter *self =
        generator ? allocate(1, sizeof *self + hot_spots * sizeof(takt_node), workload->error)
                  : NULL;
    if (!self)
        return NULL;
    *self = (struct scatter){workload->key, .nodes = generator->terminals.nodes};
    generator_take_rule(generator, (struct pattern_rule){scatter, 1, self, free, 0});
    return self;
}

static bool open_uniform(takt_workload *workload, const char *argument, takt_error *error) {
    (void)argument;
    return scatter_packets(workload, 0) && error_free(error);
}

static bool open_hotspot(takt_workload *workload, const char *argument, takt_error *error) {
    struct scatter *self = scatter_packets(workload, strlen(argument) + 1);
    if (!self)
        return false;
    const char *rest = argument;
    double percent = HOTSPOT_PERCENT;
    bool valid = true;
    do {
        uint64_t node = 0;
        rest += strspn(rest, " ");
        valid = (!*argument || scan_size(&rest, &node)) && node < self->nodes;
        self->hot_nodes[self->hot_count++] = (takt_node)node;
    } while (valid && scan_word(&rest, ","));
    if (valid && scan_word(&rest, ":")) {
        char *end = NULL;
        percent = strtod(rest, &end);
        valid = end != rest && *end == '%';
        rest = end + valid;
    }
    if (!valid || *rest || !(percent >= 0 && percent <= 100))
        return refuse(error,
                      "traffic 'hotspot:%s' must be hotspot[:NODE,...[:SHARE%%]], such as "
                      "hotspot:0,5:25%%, each a node up to %u, and a share up to 100%%",
                      argument, self->nodes - 1);
    self->hot_below = (uint64_t)(percent / 100 * 0x1p24);
    return true;
}

static takt_node permute(const void *traffic, takt_node source, uint32_t index) {
    (void)index;
    const uint32_t id = traffic_packets_before(traffic, source);
    takt_node destination = TAKT_NO_NODE;
    if (traffic_packets_before(traffic, source + 1) > id)
        traffic_destinations(traffic, &id, 1, &destination);
    return destination;
}

static void release_traffic(void *traffic) {
    traffic_free(traffic);
}

static bool take_permutation(struct generator *generator, struct traffic *traffic) {
    return traffic && generator_take_rule(
                          generator, (struct pattern_rule){permute, 1, traffic, release_traffic,
                                                           traffic_fingerprint(traffic)});
}

bool pattern_open_workload(takt_workload *workload, const char *argument, takt_error *error) {
    char spec[128];
    snprintf(spec, sizeof spec, "%s%s%s", workload->ops->name, *argument ? ":" : "", argument);
    struct generator *generator = generator_new(workload);
    return generator && take_permutation(generator, traffic_open(spec, &generator->terminals,
                                                                 workload->seed, error));
}

static bool open_file(takt_workload *workload, const char *path, takt_error *error) {
    struct generator *generator = generator_new(workload);
    struct traffic *traffic = NULL;
    if (sharing_begin(error))
        traffic_read_for_routers(generator, path, &traffic, error);
    bool is_permutation = traffic != NULL;
    if (!sharing_copy(&is_permutation, sizeof is_permutation, error))
        traffic_free(traffic);
    else if (is_permutation)
        take_permutation(generator, traffic_share(traffic, &generator->terminals, error));
    else
        generator_share(generator);
    return sharing_end(error);
}

static bool open_matrix(takt_workload *workload, const char *path, takt_error *error) {
    struct generator *generator = generator_new(workload);
    flow_list flows = {0};
    if (sharing_begin(error) &&
        matrix_read(path, &generator->terminals, !workload->steady, workload->flits, &flows, error))
        generator_take_flows(generator, &flows);
    free(flows.items);
    if (sharing_copy(NULL, 0, error))
        generator_share(generator);
    return sharing_end(error);
}

const takt_workload_ops matrix_workload = {"matrix", "matrix:PATH", open_matrix, GENERATOR_OPS};
const takt_workload_ops uniform_workload = {"uniform", .open = open_uniform, GENERATOR_OPS};
const takt_workload_ops hotspot_workload = {"hotspot", "hotspot[:NODE,...[:SHARE%]]", open_hotspot,
                                            GENERATOR_OPS};
const takt_workload_ops file_workload = {"file", "file:PATH", open_file, GENERATOR_OPS};
