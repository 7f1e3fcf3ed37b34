#include "engine/waves/path_losses.h"

#include "network/network.h"
#include "network/twist.h"

/* Longer paths would take more memory than the losses that they serve to find. */
enum { LONGEST_MEAN_PATH = 160 };

enum { LONGEST_RUN = 8 };

/* Where a short axis of a twisted torus wraps, each long one may wrap too. */
static unsigned count_distances(const takt_network *network, takt_port port) {
    takt_rotation rotation;
    if (network_rotation(network, port, &rotation))
        return 2;
    unsigned long_axes = 0;
    for (unsigned k = 0; k < network->axis_count; k++)
        long_axes += network->axes[k].carry == 0;
    return network_nearly_rotation(network, port, &rotation) ? 1 + (1U << long_axes) : UINT32_MAX;
}

bool path_losses_apply_to(const takt_network *network, const struct alltoall_size *size) {
    bool suits = network->ports <= MOST_HOP_KINDS / 2;
    for (takt_port port = 0; suits && port < network->ports; port++)
        suits = count_distances(network, port) <= MOST_DISTANCES;
    return suits && size->hops <= MIN((uint64_t)LONGEST_MEAN_PATH * network->nodes, UINT32_MAX);
}

bool path_losses_flip(const takt_network *network) {
    bool flips =
        network->nodes == UINT64_C(1) << network->axis_count && network->nodes >= 64 * HELD_WORDS;
    for (takt_port port = 0; flips && port < network->ports; port++)
        flips = is_power_of_two(takt_neighbour(network, 0, port));
    return flips && network_axes_are_independent(network);
}

static uint32_t ring_of(const takt_network *network) {
    return network->axis_count == 1 && network->nodes >= 64 * HELD_WORDS ? network->nodes : 0;
}

static bool has_path_kernels(const takt_network *network) {
    return path_losses_flip(network) || ring_of(network);
}

static uint32_t longest_run(const takt_network *network, const struct alltoall_size *size) {
    const uint64_t digits = MAX(network->digit_count, network->axis_count);
    return size->hops > 2 * digits * network->nodes ? LONGEST_RUN : 1;
}

double path_losses_cost(const takt_network *network, const struct alltoall_size *size) {
    const double steps =
        (double)size->hops / network->nodes / (longest_run(network, size) > 1 ? 3 : 1);
    return steps * (has_path_kernels(network) ? 0.35 : 1.2);
}

/* Most ports have one cycle of deaths, and their two kinds share all but one bitmap. */
double path_losses_memory(const takt_network *network, const struct alltoall_size *size) {
    double bitmaps = 0;
    for (takt_port port = 0; port < network->ports; port++)
        bitmaps += longest_run(network, size) * MIN(count_distances(network, port), MOST_DISTANCES);
    return (double)size->hops + (sizeof(struct path) + bitmaps / 8) * network->nodes;
}

/* Lists port << 32 | the cycle from which a kind holds. Returns how many, or 0 if too many. */
static size_t find_kinds(const takt_network *network, const struct deaths *deaths,
                         uint64_t *kinds) {
    size_t count = 0;
    for (uint64_t port = 0; port < network->ports; port++) {
        kinds[count++] = port << 32;
        for (size_t i = deaths->first[port]; i < deaths->first[port + 1]; i++) {
            const uint64_t kind = port << 32 | MAX((uint32_t)deaths->links[i], 1);
            const size_t place = lower_bound(kinds, count, kind);
            if (place < count && kinds[place] == kind)
                continue;
            if (count + network->ports - port > MOST_HOP_KINDS)
                return 0;
            memmove(kinds + place + 1, kinds + place, (count++ - place) * sizeof *kinds);
            kinds[place] = kind;
        }
    }
    return count;
}

static uint64_t *next_bitmap(const struct path_losses *losses, uint64_t **last) {
    return *last += losses->pitch;
}

/* The middle node's distance comes first, since on the top axis that is the commonest. */
static void find_distances(const struct path_losses *losses, const takt_network *network,
                           struct bitmap_hop *hop, uint64_t **last) {
    struct bitmap_distance *const all = hop->distances;
    const takt_node middle = network->nodes / 2;
    all[hop->distance_count++].distance =
        (int32_t)(path_losses_column(losses, network_product(network, middle, hop->offset)) -
                  path_losses_column(losses, middle));
    hop->within_words = true;
    for (takt_node first = 0; first < network->nodes; first += BATCH) {
        takt_node far[BATCH];
        const size_t count = MIN(BATCH, network->nodes - first);
        number_nodes(first, count, far);
        network_translate(network, far, hop->offset, count, far);
        for (takt_node node = first; node < first + count; node++) {
            const uint32_t column = path_losses_column(losses, node);
            const int32_t distance =
                (int32_t)(path_losses_column(losses, far[node - first]) - column);
            const size_t block = column / 64 / BITMAP_BLOCK * BITMAP_BLOCK;
            uint32_t i = 0;
            while (i < hop->distance_count && all[i].distance != distance)
                i++;
            if (i == hop->distance_count)
                all[hop->distance_count++] =
                    (struct bitmap_distance){distance, block, .nodes = next_bitmap(losses, last)};
            all[i].first = MIN(all[i].first, block);
            all[i].end = MAX(all[i].end, block + BITMAP_BLOCK);
            hop->within_words &= (column + (uint32_t)distance) / 64 == column / 64;
            if (i > 0)
                bit_set(all[i].nodes, column);
        }
    }
    hop->within_words &= hop->distance_count == 2;
}

/* From the kind's own dead links, or from the run before. */
static const uint64_t *find_dead(const struct path_losses *losses, const struct deaths *deaths,
                                 uint64_t kind, const struct bitmap_hop *first, size_t run,
                                 uint64_t *dead) {
    if (run > 0)
        losses->kernels->step_back(first, first->dead, first[run - 1].dead, losses->words, dead);
    for (size_t i = deaths->first[kind >> 32]; run == 0 && i < deaths->first[(kind >> 32) + 1]; i++)
        if ((uint32_t)deaths->links[i] <= (uint32_t)kind)
            bit_set(dead, path_losses_column(losses, (takt_node)(deaths->links[i] >> 32)));
    for (size_t node = losses->ring; node > 0 && node < 64 * losses->pitch; node++)
        dead[node / 64] = (dead[node / 64] & ~(UINT64_C(1) << node % 64)) |
                          (uint64_t)bit_test(dead, node - losses->ring) << node % 64;
    return dead;
}

/* With the vectors that repeat after the end. */
static const uint64_t *fold(const struct path_losses *losses, const uint64_t *dead,
                            uint64_t *folded) {
    for (size_t node = 0; node < losses->ring; node++)
        if (bit_test(dead, node)) {
            const size_t vector = node % losses->vectors;
            const size_t place = node / losses->vectors;
            const size_t places = 64 * (size_t)losses->vector_words;
            bit_set(folded, folded_bit(vector, place, losses->vector_words));
            if (vector < HELD_WORDS / losses->vector_words)
                bit_set(folded, folded_bit(vector + losses->vectors, (place + places - 1) % places,
                                           losses->vector_words));
        }
    return folded;
}

static void find_arrivals(struct path_losses *losses, const takt_network *network,
                          uint64_t **last) {
    uint64_t *padding = memset(losses->spare[0], 0xFF, losses->words * sizeof *padding);
    for (takt_node node = 0; node < network->nodes; node++)
        padding[path_losses_column(losses, node) / 64] ^= UINT64_C(1)
                                                          << path_losses_column(losses, node) % 64;
    for (takt_port port = 0; port < network->ports; port++) {
        const struct bitmap_hop *hop = &losses->hops[losses->last_kinds[port]];
        struct bitmap_hop *arrival = &losses->arrivals[port];
        uint64_t *dead = next_bitmap(losses, last);
        *arrival = (struct bitmap_hop){dead, .offset = network_inverse(network, hop->offset)};
        find_distances(losses, network, arrival, last);
        losses->kernels->step_back(arrival, padding, hop->dead, losses->words, dead);
    }
}

/* The first and the last bitmap are margins, which the kernels may read. */
static bool fill_bitmaps(struct path_losses *losses, const takt_network *network,
                         const struct deaths *deaths, const uint64_t *kinds, size_t count,
                         takt_error *error) {
    size_t per_run = (count - network->ports) * (losses->vectors ? 2 : 1);
    for (takt_port port = 0; port < network->ports; port++)
        per_run += count_distances(network, port) - 1;
    const size_t arrivals = losses->has_arrivals ? 2U * network->ports : 0;
    losses->pitch =
        losses->words + BITMAP_BLOCK + (losses->ring ? HELD_WORDS + 2 * BITMAP_BLOCK : 0);
    losses->page_bytes = (per_run * losses->runs + arrivals + 3 + COUNT_OF(losses->spare)) *
                         losses->pitch * sizeof(uint64_t);
    uint64_t *last = losses->pages = allocate_pages(losses->page_bytes, error);
    if (!last)
        return false;
    losses->empty = next_bitmap(losses, &last);
    for (size_t i = 0; i < COUNT_OF(losses->spare); i++)
        losses->spare[i] = next_bitmap(losses, &last);
    for (size_t i = 0; i < count * losses->runs; i++) {
        const uint64_t kind = kinds[i / losses->runs];
        const size_t run = i % losses->runs;
        struct bitmap_hop *hop = &losses->hops[i];
        losses->last_kinds[kind >> 32] = (uint8_t)(i - run);
        if ((uint32_t)kind > 0) {
            *hop = *(hop - losses->runs);
            hop->dead = find_dead(losses, deaths, kind, hop - run, run, next_bitmap(losses, &last));
            hop->folded =
                losses->vectors ? fold(losses, hop->dead, next_bitmap(losses, &last)) : NULL;
            continue;
        }
        *hop = (struct bitmap_hop){
            losses->empty, losses->empty,
            .offset = takt_neighbour(network, run ? hop[-1].offset : 0, (takt_port)(kind >> 32))};
        find_distances(losses, network, hop, &last);
    }
    if (losses->has_arrivals)
        find_arrivals(losses, network, &last);
    return true;
}

/* Returns the most steps in one. */
static uint32_t list_paths(struct path_losses *losses, const takt_network *network,
                           struct alltoall *alltoall, const uint64_t *kinds, size_t count) {
    const uint32_t cycles = alltoall_size(alltoall)->cycles;
    const struct wave_hop *hop = NULL;
    uint8_t kind_on[MOST_HOP_KINDS / 2] = {0};
    for (takt_port port = 0; port < network->ports; port++)
        kind_on[port] = (uint8_t)lower_bound(kinds, count, (uint64_t)port << 32);
    uint32_t longest = 0;
    alltoall_rewind(alltoall);
    for (uint32_t cycle = 1, used = 0; cycle <= cycles; cycle++)
        for (size_t left = alltoall_next(alltoall, &hop); left > 0; left--, hop++) {
            uint8_t *kind = &kind_on[hop->port];
            while (*kind + 1U < count && kinds[*kind + 1] <= ((uint64_t)hop->port << 32 | cycle))
                ++*kind;
            struct path *path = &losses->paths[hop->offset];
            if (hop->done == 0) {
                *path = (struct path){used, 0};
                used += hop->left + 1;
            }
            uint8_t *end = losses->kinds + path->first + path->length;
            const uint32_t single = *kind * losses->runs;
            if (path->length > 0 && end[-1] - single < losses->runs - 1)
                end[-1]++;
            else
                losses->kinds[path->first + path->length++] = (uint8_t)single;
            longest = MAX(longest, path->length);
        }
    return longest;
}

bool path_losses_init(struct path_losses *losses, const struct kernels *kernels,
                      const takt_network *network, const struct packet_index *index,
                      uint32_t columns, struct alltoall *alltoall, const struct deaths *deaths,
                      takt_error *error) {
    uint64_t kinds[MOST_HOP_KINDS];
    const size_t count = find_kinds(network, deaths, kinds);
    if (count == 0)
        return false;
    /* Portable kernels are too slow at turning bits into holes. */
    const bool in_plain_rows = kernels != &portable_kernels && index->plane > 0 && !index->splits &&
                               !network_carry(network) && !has_path_kernels(network);
    const bool by_slot = in_plain_rows && index->slot_of;
    *losses = (struct path_losses){
        .kernels = &kernels->bitmaps,
        .words = bitmap_words(by_slot ? columns : network->nodes),
        .slot_of = by_slot ? index->slot_of : NULL,
        .has_arrivals = in_plain_rows,
        .flips = path_losses_flip(network),
        .ring = ring_of(network),
        .runs =
            MIN(longest_run(network, alltoall_size(alltoall)), MOST_HOP_KINDS / (uint32_t)count),
        .paths = allocate(network->nodes + MOST_PATHS, sizeof(struct path), error),
        .kinds = allocate(alltoall_size(alltoall)->hops, 1, error)};
    if (!error_free(error))
        return false;
    losses->longest = list_paths(losses, network, alltoall, kinds, count);
    losses->vector_words = kernels->width / 2;
    if (losses->ring % (64 * BITMAP_BLOCK) == 0 && losses->longest <= LONGEST_FOLLOWED)
        losses->vectors = losses->ring / 64 / losses->vector_words;
    return fill_bitmaps(losses, network, deaths, kinds, count, error);
}

void path_losses_free(struct path_losses *losses) {
    free(losses->paths);
    free(losses->kinds);
    release_pages(losses->pages, losses->page_bytes);
}

/* Returns where the result is, which is `path.out` unless the path is empty. */
static const uint64_t *go_back(const struct path_losses *losses, struct bitmap_path path,
                               const uint64_t *after, bool loses) {
    for (size_t step = path.length; step-- > 0;) {
        const struct bitmap_hop *hop = &losses->hops[path.hops[step]];
        uint64_t *out = step > 0 ? losses->spare[step % 2] : path.out;
        losses->kernels->step_back(hop, loses ? hop->dead : losses->empty, after, losses->words,
                                   out);
        after = out;
    }
    return after;
}

static struct bitmap_path path_of(const struct path_losses *losses, takt_node offset,
                                  uint64_t *out) {
    return (struct bitmap_path){losses->kinds + losses->paths[offset].first,
                                losses->paths[offset].length, out};
}

struct word_range path_losses_share(const struct path_losses *losses, int rank, int ranks) {
    const size_t unit = path_losses_finds_shares(losses) ? HELD_WORDS : BITMAP_BLOCK;
    const size_t first = losses->words / unit * (size_t)rank / (size_t)ranks * unit;
    const size_t end = losses->words / unit * ((size_t)rank + 1) / (size_t)ranks * unit;
    return (struct word_range){first, (rank + 1 < ranks ? end : losses->words) - first};
}

/* The last hop's dead links are all that is lost after the others. */
void path_losses_find(const struct path_losses *losses, const takt_node *offsets, size_t count,
                      struct word_range words, uint64_t *const *by_source) {
    struct bitmap_path paths[MOST_PATHS];
    for (size_t i = 0; i < count; i++) {
        paths[i] = path_of(losses, offsets[i], by_source[i]);
        /* Paths are stored in the order of time, and mostly asked for in that of offsets. */
        __builtin_prefetch(losses->kinds + losses->paths[offsets[i] + MOST_PATHS].first);
    }
    if (path_losses_finds_shares(losses)) {
        losses->kernels->follow(losses->hops, paths, count, words, losses->ring,
                                losses->vectors > 0);
        return;
    }
    for (struct bitmap_path *path = paths; path < paths + count; path++) {
        const uint64_t *last =
            path->length ? losses->hops[path->hops[--path->length]].dead : losses->empty;
        if (go_back(losses, *path, last, true) == last)
            memcpy(path->out, last, losses->words * sizeof *last);
    }
}

const uint64_t *path_losses_move_back(const struct path_losses *losses, takt_node offset,
                                      const uint64_t *bits) {
    const struct bitmap_path path = path_of(losses, offset, losses->spare[0]);
    return go_back(losses, path, memcpy(losses->spare[2], bits, losses->words * sizeof *bits),
                   false);
}

/* The bits stay where they are, and the dead links come to them. */
static struct lost_counts add_in_place(const struct path_losses *losses, takt_node back,
                                       const struct step *steps, size_t count, uint64_t *lost) {
    struct lost_counts counts = {0};
    for (const struct step *step = steps; step < steps + count; step++) {
        const struct bitmap_hop *hop = &losses->hops[losses->last_kinds[step->port]];
        losses->kernels->add_hop(hop->dead, back, losses->words, losses->ring, lost);
        back = losses->ring ? (back + hop->offset) % losses->ring : back ^ hop->offset;
        counts.sum += counts.last = losses->kernels->count(lost, losses->words);
    }
    return counts;
}

struct lost_counts path_losses_add(const struct path_losses *losses, const takt_network *network,
                                   const struct journey *journey, const struct step *steps,
                                   bool is_empty, uint64_t *lost) {
    if (!losses->has_arrivals)
        return add_in_place(losses, network_inverse(network, journey->offset), steps,
                            journey->steps, lost);
    const uint64_t *before =
        is_empty ? losses->empty : path_losses_move_back(losses, journey->offset, lost);
    struct lost_counts counts = {0};
    for (uint32_t i = 0; i < journey->steps; i++) {
        const struct bitmap_hop *hop = &losses->arrivals[steps[i].port];
        uint64_t *after = i + 1 == journey->steps ? lost : losses->spare[1 - i % 2];
        losses->kernels->step_back(hop, hop->dead, before, losses->words, after);
        counts.sum += counts.last = losses->kernels->count(after, losses->words);
        before = after;
    }
    return counts;
}
