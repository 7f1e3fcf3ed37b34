#include "network/distances.h"

#include "core/dry_run.h"
#include "network/all_pairs.h"
#include "network/bfs.h"
#include "network/lattice.h"
#include "network/reach.h"

#include <string.h>

static bool check_distance(const takt_network *network, uint64_t distance, takt_error *error) {
    return distance <= MAX_DISTANCE ||
           refuse(error,
                  "%s has nodes further apart than the limit of %u hops for listing distances; "
                  "choose shorter sides",
                  network->name, MAX_DISTANCE);
}

static bool check_memory(const takt_network *network, double bytes, takt_error *error) {
    return memory_check(bytes, "measuring the distances of", network->name, "a smaller network",
                        error);
}

static uint64_t digit_values_at(const takt_digit *digit, size_t distance) {
    if (digit->wiring == TAKT_DIGIT_COMPLETE)
        return digit->side - 1;
    return digit->wiring == TAKT_DIGIT_TWO_WAY && 2 * distance < digit->side ? 2 : 1;
}

/* A distance is the sum of its digits' distances. That holds where digits carry too: a hop that
 * carries out of a digit never makes more than one further digit nonzero. */
static bool convolve_digits(const takt_network *network, count_list *counts, takt_error *error) {
    size_t diameter = 0;
    for (unsigned i = 0; i < network->digit_count; i++)
        diameter += digit_diameter(&network->digits[i]);
    if (!check_distance(network, diameter, error) || !list_reserve(counts, diameter + 1, error))
        return false;
    uint64_t *sums = memset(counts->items, 0, (diameter + 1) * sizeof *sums);
    sums[0] = counts->count = 1;
    for (unsigned i = 0; i < network->digit_count; i++) {
        const takt_digit *digit = &network->digits[i];
        const size_t furthest = digit_diameter(digit);
        for (size_t below = counts->count; below-- > 0;)
            for (size_t distance = 1; distance <= furthest; distance++)
                sums[below + distance] += sums[below] * digit_values_at(digit, distance);
        counts->count += furthest;
    }
    return true;
}

/* out |= the bits of `bits` from `offset` on. Reads one word past them. */
VECTORISED static void merge_bits(uint64_t *restrict out, const uint64_t *restrict bits,
                                  uint64_t offset, size_t words) {
    const unsigned shift = offset % 64;
    bits += offset / 64;
    for (size_t i = 0; i < words; i++)
        out[i] |= bits[i] >> shift | bits[i + 1] << 1 << (63 - shift);
}

/* With two copies of a ring's bits end to end, each rotation is one unbroken range. */
static void copy_twice(uint64_t *twice, const uint64_t *bits, takt_node nodes) {
    const size_t words = ceil_div(nodes, 64);
    const unsigned shift = nodes % 64;
    memset(twice, 0, (2 * words + 2) * sizeof *twice);
    memcpy(twice, bits, words * sizeof *twice);
    for (size_t i = 0; i < words; i++) {
        twice[nodes / 64 + i] |= bits[i] << shift;
        twice[nodes / 64 + i + 1] |= bits[i] >> 1 >> (63 - shift);
    }
}

/* A multiring with digits has few levels and may have many ports, so search 64 nodes at a time. */
static bool search_ring(const takt_network *network, count_list *counts, takt_error *error) {
    const takt_node nodes = network->nodes;
    const size_t words = ceil_div(nodes, 64);
    uint64_t *reached = check_memory(network, 3.0 * nodes / 8, error)
                            ? allocate(3 * words + 2, sizeof *reached, error)
                            : NULL;
    if (!reached)
        return false;
    uint64_t *twice = reached + words;
    reached[0] = 1;
    for (uint64_t total = 1, before = 0;
         total > before && list_push(counts, total - before, error) && total < nodes;) {
        copy_twice(twice, reached, nodes);
        for (takt_port port = 0; port < network->ports; port++)
            if (!network_port_failed(network, port))
                merge_bits(reached, twice, nodes - takt_neighbour(network, 0, port), words);
        reached[words - 1] &= UINT64_MAX >> (64 * words - nodes);
        before = total;
        total = 0;
        for (size_t i = 0; i < words; i++)
            total += (uint64_t)__builtin_popcountll(reached[i]);
    }
    free(reached);
    return error_free(error);
}

static bool search_from(struct bfs *bfs, takt_node source, count_list *counts, takt_error *error) {
    counts->count = 0;
    bfs_clear(bfs);
    bfs_begin(bfs, source);
    while (check_distance(bfs->network, counts->count, error) &&
           list_push(counts, bfs->count - bfs->rim, error) && bfs_grow(bfs))
        continue;
    return error_free(error);
}

/* Adds the counts that `weight` sources share. `mean` holds the sum of the distances until all have
 * been added. */
static void add_source(const takt_network *network, const count_list *counts, uint64_t weight,
                       struct distances *distances) {
    uint64_t reached = 0;
    uint64_t sum = 0;
    for (size_t distance = 0; distance < counts->count; distance++) {
        reached += counts->items[distance];
        sum += distance * counts->items[distance];
    }
    distances->connected &= reached == network->nodes;
    distances->diameter = MAX(distances->diameter, (uint32_t)counts->count - 1);
    distances->mean += (double)sum * (double)weight;
}

/* The source at `index`, and how many nodes it stands for: none past the last. */
static uint64_t source_at(const takt_network *network, takt_node index, takt_node *source) {
    if (network->family->viewpoint)
        return network->family->viewpoint(network, index, source);
    *source = 0;
    return index == 0 ? network->nodes : 0;
}

static bool search_queue(const takt_network *network, struct distances *distances,
                         takt_error *error) {
    if (!check_memory(network, bfs_bytes(network, 0), error))
        return false;
    struct bfs search;
    bfs_init(&search, network, network->dead, 0, error);
    /* Node 0 comes last, so that its counts stay; the caller adds them. */
    takt_node source = 0;
    uint64_t weight = 0;
    for (takt_node i = 1; error_free(error) && (weight = source_at(network, i, &source)); i++)
        if (search_from(&search, source, &distances->counts, error))
            add_source(network, &distances->counts, weight, distances);
    if (error_free(error))
        search_from(&search, 0, &distances->counts, error);
    bfs_free(&search);
    return error_free(error);
}

uint64_t network_count_links(const takt_network *network) {
    const uint64_t all = (uint64_t)network->nodes * network->ports;
    if (network_is_cayley(network))
        return all;
    const uint64_t stride = BATCH * (uint64_t)(dry_run_stride(4.0 * (double)all) | 1);
    uint64_t seen = 0;
    uint64_t present = 0;
    struct progress progress = progress_begin("counting the links", network->nodes);
    for (uint64_t first = 0; first < network->nodes; first += stride) {
        progress_update(&progress, (double)first);
        for (takt_port port = 0; port < network->ports; port++) {
            takt_node nodes[BATCH];
            size_t count = MIN(BATCH, network->nodes - first);
            network_step_range(network, port, (takt_node)first, count, nodes);
            seen += count;
            for (size_t i = 0; i < count; i++)
                present += nodes[i] != TAKT_NO_NODE;
        }
    }
    return seen == all ? present : (uint64_t)((double)present / (double)seen * (double)all);
}

/* Scattered faults leave no symmetry, so every node needs a search. */
static bool measure_remains(const takt_network *network, struct distances *distances,
                            takt_error *error) {
    const double nodes = network->nodes;
    struct reach *reach =
        check_memory(network, 20 * nodes, error) ? reach_open(network, network->dead, error) : NULL;
    if (!reach)
        return false;
    const double live = nodes - reach->dead_nodes;
    *distances = (struct distances){.links = network_count_links(network) - network->dead->count,
                                    .connected = reach_is_connected(reach) && live > 0,
                                    .dead_nodes = reach->dead_nodes,
                                    .components = reach->count - reach->dead_nodes,
                                    .largest_component = live > 0 ? reach->largest_size : 0};
    reach_free(reach);
    struct bfs search;
    if (bfs_init(&search, network, network->dead, 0, error))
        search_from(&search, 0, &distances->counts, error);
    bfs_free(&search);
    distances->all_pairs =
        distances->connected && nodes * nodes * network->ports <= MAX_ALL_PAIRS_STEPS;
    if (distances->all_pairs &&
        measure_all_pairs(network, &distances->diameter, &distances->mean, error))
        distances->mean /= live * (live - 1);
    return error_free(error);
}

/* Failed ports leave a Cayley graph in equal parts. */
static void count_parts(const takt_network *network, struct distances *distances) {
    uint64_t reached = 0;
    for (size_t i = 0; i < distances->counts.count; i++)
        reached += distances->counts.items[i];
    distances->links -= network->dead->count;
    distances->dead_nodes = reached > 1 ? 0 : network->nodes;
    distances->largest_component = reached > 1 ? (takt_node)reached : 0;
    distances->components = reached > 1 ? network->nodes / (takt_node)reached : 0;
}

bool network_distances(const takt_network *network, struct distances *distances,
                       takt_error *error) {
    if (network->dead && (dead_links_are_scattered(network->dead) || !network_is_cayley(network)))
        return measure_remains(network, distances, error);
    const double nodes = network->nodes;
    const takt_family *family = network->family;
    const bool symmetric = network_is_cayley(network) || family->viewpoint || family->measure;
    const bool every_node = !symmetric && nodes * nodes * network->ports <= MAX_ALL_PAIRS_STEPS;
    *distances = (struct distances){.connected = true};
    if (digit_paths_are_shortest(network) && network->axis_count > 0)
        convolve_digits(network, &distances->counts, error);
    else if (network->axis_count == 1 && network->digit_count > 0 &&
             !network_port_failed(network, 0) && network->digits[0].wiring == TAKT_DIGIT_COMPLETE)
        search_ring(network, &distances->counts, error);
    else
        search_queue(network, distances, error);
    if (!error_free(error))
        return false;
    takt_node first = 0;
    add_source(network, &distances->counts, source_at(network, 0, &first), distances);
    if (family->measure)
        family->measure(network, &distances->diameter, &distances->mean);
    else if (every_node &&
             !measure_all_pairs(network, &distances->diameter, &distances->mean, error))
        return false;
    distances->links = network_count_links(network);
    if (network->dead)
        count_parts(network, distances);
    distances->all_pairs = (symmetric || every_node) && distances->connected;
    distances->mean /= nodes * (nodes - 1);
    return true;
}
