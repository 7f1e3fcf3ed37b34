#include "workload/traffic_list.h"

#include "core/dry_run.h"
#include "core/sharing.h"
#include "core/sort.h"
#include "workload/kinds.h"

static void look_up(const struct traffic *traffic, const uint32_t *ids, size_t count,
                    takt_node *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = (takt_node)traffic->pairs[ids[i]];
}

void traffic_use_pairs(struct traffic *traffic) {
    traffic->destinations = look_up;
    traffic->fingerprint = XXH3_64bits(traffic->pairs, traffic->packets * sizeof *traffic->pairs);
}

static uint32_t most_per_node(const struct traffic *traffic, takt_error *error) {
    uint32_t(*counts)[2] = allocate(traffic->network->nodes, sizeof *counts, error);
    uint32_t most = 1;
    for (uint32_t id = 0; counts && id < traffic->packets; id++) {
        const uint32_t sent = ++counts[traffic->pairs[id] >> 32][0];
        const uint32_t received = ++counts[(takt_node)traffic->pairs[id]][1];
        most = MAX(most, MAX(sent, received));
    }
    free(counts);
    return most;
}

static bool check_count(double packets, takt_error *error) {
    return packets < MAX_PACKETS ||
           refuse(error, "%.0f packets are past the limit of %u; send fewer", packets,
                  MAX_PACKETS - 1);
}

struct traffic *traffic_of_pairs(const takt_network *network, uint64_t *pairs, size_t count,
                                 takt_error *error) {
    struct traffic *traffic = pairs && error_free(error) && check_count((double)count, error)
                                  ? allocate(1, sizeof *traffic, error)
                                  : NULL;
    if (!traffic) {
        free(pairs);
        return NULL;
    }
    *traffic = (struct traffic){network, (uint32_t)count, .pairs = pairs};
    traffic_use_pairs(traffic);
    traffic->per_node = most_per_node(traffic, error);
    if (error_free(error))
        return traffic;
    traffic_free(traffic);
    return NULL;
}

struct traffic *traffic_of_guest(const takt_network *host, const struct guest *guest,
                                 uint32_t times, takt_error *error) {
    guest_link_list links = {0};
    const double most = (double)guest->network->nodes * guest->network->ports * times;
    const double bytes = most * sizeof(uint64_t);
    const struct footprint footprint = {bytes, bytes + bytes / times};
    if (!check_count(most, error))
        return NULL;
    /* A dry run makes do with as many packets that go to the next node. */
    if (dry_run_forgoes(30 * most, footprint))
        return traffic_open_group("shift:1", host, 0, (uint32_t)MAX(most / host->nodes, 1), error);
    memory_check(footprint.peak, "listing the packets of", guest->network->name,
                 "a smaller network", error);
    guest_links(guest, false, &links, error);
    const size_t count = links.count * times;
    uint64_t *pairs = allocate(count, sizeof *pairs, error);
    for (size_t i = 0; pairs && i < count; i++) {
        const struct guest_link link = links.items[i / times];
        pairs[i] = (uint64_t)guest_place(guest, link.from) << 32 | guest_place(guest, link.to);
    }
    free(links.items);
    if (pairs && guest->places)
        sort_words(pairs, count);
    return traffic_of_pairs(host, pairs, count, error);
}

struct traffic *traffic_of_halo(const takt_network *network, uint32_t times, takt_error *error) {
    takt_network same = *network;
    return traffic_of_guest(network, &(struct guest){.network = &same}, times, error);
}

static uint64_t *list_pairs(const struct traffic *traffic, takt_error *error) {
    uint64_t *pairs = allocate(traffic->packets, sizeof *pairs, error);
    for (uint32_t first = 0; pairs && first < traffic->packets; first += BATCH) {
        const size_t count = MIN(BATCH, traffic->packets - first);
        takt_node sources[BATCH];
        takt_node destinations[BATCH];
        traffic_ends(traffic, first, count, sources, destinations);
        for (size_t i = 0; i < count; i++)
            pairs[first + i] = (uint64_t)sources[i] << 32 | destinations[i];
    }
    return pairs;
}

takt_network terminals_as_nodes(const takt_network *network) {
    takt_network terminals = {.name = network->name, .nodes = network->terminals};
    if (network->terminals == (uint64_t)network->nodes * network->terminals_per_node)
        terminals.axis_count = network->axis_count;
    for (unsigned i = 0; i < terminals.axis_count; i++) {
        terminals.axes[i] = network->axes[i];
        terminals.axes[i].stride *= network->terminals_per_node;
    }
    return terminals;
}

struct traffic *traffic_between_switches(struct traffic *traffic, const takt_network *network,
                                         takt_error *error) {
    const size_t count = traffic->packets;
    uint64_t *pairs = list_pairs(traffic, error);
    for (size_t i = 0; pairs && i < count; i++)
        pairs[i] = (uint64_t)takt_terminal_node(network, (takt_terminal)(pairs[i] >> 32)) << 32 |
                   takt_terminal_node(network, (takt_terminal)pairs[i]);
    traffic_free(traffic);
    return traffic_of_pairs(network, pairs, count, error);
}

void traffic_ends(const struct traffic *traffic, uint32_t first, size_t count, takt_node *sources,
                  takt_node *destinations) {
    for (size_t done = 0; done < count; done += BATCH) {
        uint32_t ids[BATCH];
        const size_t size = MIN(BATCH, count - done);
        number_nodes(first + (uint32_t)done, size, ids);
        traffic_sources(traffic, ids, size, sources + done);
        traffic_destinations(traffic, ids, size, destinations + done);
    }
}

bool traffic_freeze(struct traffic *traffic, takt_error *error) {
    if (!traffic->pairs && (traffic->pairs = list_pairs(traffic, error)))
        traffic->destinations = look_up;
    return error_free(error);
}

bool traffic_equals(const struct traffic *one, const struct traffic *other, takt_error *error) {
    uint64_t *lists[] = {list_pairs(one, error), list_pairs(other, error)};
    bool equal = lists[0] && lists[1] && one->packets == other->packets;
    for (size_t i = 0; equal && i < COUNT_OF(lists); i++)
        sort_words(lists[i], one->packets);
    equal = equal && memcmp(lists[0], lists[1], one->packets * sizeof *lists[0]) == 0;
    free(lists[0]);
    free(lists[1]);
    return equal;
}

struct traffic *traffic_share(struct traffic *built, const takt_network *network,
                              takt_error *error) {
    struct traffic *traffic = built ? built : allocate(1, sizeof *traffic, error);
    if (!sharing_copy(traffic, sizeof *traffic, error) || !traffic) {
        traffic_free(traffic);
        return NULL;
    }
    traffic->network = network;
    traffic->destinations = look_up;
    sharing_move(&traffic->pairs, traffic->packets * sizeof *traffic->pairs, error);
    return traffic;
}
