#include "core/memory.h"
#include "core/sort.h"
#include "core/text.h"
#include "traffic/kinds.h"

#include <string.h>

struct traffic *traffic_open(const char *spelling, const struct network *network, uint64_t seed,
                             struct error *error) {
    struct traffic *traffic = allocate(1, sizeof *traffic, error);
    if (!traffic)
        return NULL;
    *traffic = (struct traffic){.network = network, .packets = network->nodes};
    traffic_reseed(traffic, seed);
    if (scan_word(&spelling, "file:") ? traffic_read_file(traffic, spelling, error)
                                      : traffic_choose_pattern(traffic, spelling, error))
        return traffic;
    traffic_free(traffic);
    return NULL;
}

void traffic_free(struct traffic *traffic) {
    if (traffic)
        free(traffic->pairs);
    free(traffic);
}

void traffic_reseed(struct traffic *traffic, uint64_t seed) {
    traffic->bijection = bijection_for(traffic->network->nodes, random_key(seed, STREAM_TRAFFIC));
}

uint32_t traffic_packets(const struct traffic *traffic) {
    return traffic->packets;
}

static bool is_whole(const struct traffic *traffic) {
    return traffic->packets == traffic->network->nodes;
}

uint32_t traffic_packets_before(const struct traffic *traffic, node_id node) {
    return is_whole(traffic)
               ? node
               : (uint32_t)lower_bound(traffic->pairs, traffic->packets, (uint64_t)node << 32);
}

void traffic_sources(const struct traffic *traffic, const uint32_t *ids, size_t count,
                     node_id *out) {
    if (is_whole(traffic))
        memmove(out, ids, count * sizeof *out);
    else
        for (size_t i = 0; i < count; i++)
            out[i] = (node_id)(traffic->pairs[ids[i]] >> 32);
}

void traffic_destinations(const struct traffic *traffic, const uint32_t *ids, size_t count,
                          node_id *out) {
    traffic->destinations(traffic, ids, count, out);
}

uint64_t traffic_fingerprint(const struct traffic *traffic) {
    return traffic->fingerprint;
}
