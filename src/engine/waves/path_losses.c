#include "engine/waves/path_losses.h"

#include "network/network.h"

/* Longer paths would take more memory than the losses that they serve to find. */
enum { LONGEST_MEAN_PATH = 160 };

bool path_losses_apply_to(const takt_network *network, const struct alltoall_size *size) {
    bool rotates = network->ports <= MOST_HOP_KINDS / 2;
    for (takt_port port = 0; rotates && port < network->ports; port++)
        rotates = network_rotation(network, port, &(takt_rotation){0});
    return rotates && size->hops <= MIN((uint64_t)LONGEST_MEAN_PATH * network->nodes, UINT32_MAX);
}

bool path_losses_are_swaps(const takt_network *network) {
    bool swaps = is_power_of_two(network->nodes) && network->nodes >= 64 * SWAPPED_WORDS;
    for (takt_port port = 0; swaps && port < network->ports; port++) {
        takt_rotation rotation;
        swaps = network_rotation(network, port, &rotation) && rotation.period == 2 * rotation.shift;
    }
    return swaps;
}

double path_losses_memory(const takt_network *network, const struct alltoall_size *size) {
    return (double)size->hops + (sizeof(struct path) + network->ports / 4.0) * network->nodes;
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

/* The first and the last bitmap are margins, which the kernels may read. */
static bool fill_bitmaps(struct path_losses *losses, const takt_network *network,
                         const struct deaths *deaths, const uint64_t *kinds, size_t count,
                         takt_error *error) {
    const size_t pitch = losses->words + BITMAP_BLOCK;
    losses->page_bytes = (count + 3 + COUNT_OF(losses->spare)) * pitch * sizeof(uint64_t);
    uint64_t *bitmap = losses->pages = allocate_pages(losses->page_bytes, error);
    if (!bitmap)
        return false;
    const uint64_t *empty = bitmap += pitch;
    for (size_t kind = 0; kind < count; kind++) {
        const takt_port port = (takt_port)(kinds[kind] >> 32);
        struct bitmap_hop *hop = &losses->hops[kind];
        bitmap += pitch;
        if ((uint32_t)kinds[kind] > 0) {
            *hop = (struct bitmap_hop){hop[-1].rotation, hop[-1].wrapping, bitmap};
            losses->healthy[kind] = losses->healthy[kind - 1];
            for (size_t i = deaths->first[port]; i < deaths->first[port + 1]; i++)
                if ((uint32_t)deaths->links[i] <= (uint32_t)kinds[kind])
                    bit_set(bitmap, deaths->links[i] >> 32);
            continue;
        }
        *hop = (struct bitmap_hop){.wrapping = bitmap, .dead = empty};
        network_rotation(network, port, &hop->rotation);
        losses->healthy[kind] = *hop;
        for (takt_node end = network->nodes; !losses->swaps && end > 0; end -= hop->rotation.period)
            for (takt_node node = end - hop->rotation.shift; node < end; node++)
                bit_set(bitmap, node);
    }
    for (size_t i = 0; i < COUNT_OF(losses->spare); i++)
        losses->spare[i] = bitmap += pitch;
    return true;
}

static void list_paths(struct path_losses *losses, const takt_network *network,
                       struct alltoall *alltoall, const uint64_t *kinds, size_t count) {
    const uint32_t cycles = alltoall_size(alltoall)->cycles;
    const struct wave_hop *hop = NULL;
    uint8_t kind_on[MOST_HOP_KINDS / 2] = {0};
    for (takt_port port = 0; port < network->ports; port++)
        kind_on[port] = (uint8_t)lower_bound(kinds, count, (uint64_t)port << 32);
    alltoall_rewind(alltoall);
    for (uint32_t cycle = 1, used = 0; cycle <= cycles; cycle++)
        for (size_t left = alltoall_next(alltoall, &hop); left > 0; left--, hop++) {
            uint8_t *kind = &kind_on[hop->port];
            while (*kind + 1U < count && kinds[*kind + 1] <= ((uint64_t)hop->port << 32 | cycle))
                ++*kind;
            struct path *path = &losses->paths[hop->offset];
            if (hop->done == 0) {
                *path = (struct path){used, hop->left + 1};
                used += path->length;
            }
            losses->kinds[path->first + hop->done] = *kind;
        }
}

bool path_losses_init(struct path_losses *losses, const struct kernels *kernels,
                      const takt_network *network, struct alltoall *alltoall,
                      const struct deaths *deaths, takt_error *error) {
    uint64_t kinds[MOST_HOP_KINDS];
    const size_t count = find_kinds(network, deaths, kinds);
    if (count == 0)
        return false;
    *losses = (struct path_losses){.kernels = &kernels->bitmaps,
                                   .words = bitmap_words(network),
                                   .swaps = path_losses_are_swaps(network),
                                   .paths = allocate(network->nodes, sizeof(struct path), error),
                                   .kinds = allocate(alltoall_size(alltoall)->hops, 1, error)};
    if (error_free(error) && fill_bitmaps(losses, network, deaths, kinds, count, error))
        list_paths(losses, network, alltoall, kinds, count);
    return error_free(error);
}

void path_losses_free(struct path_losses *losses) {
    free(losses->paths);
    free(losses->kinds);
    release_pages(losses->pages, losses->page_bytes);
}

static void go_back(const struct path_losses *losses, const struct bitmap_hop *hops,
                    const struct bitmap_path *paths, size_t count) {
    if (losses->swaps) {
        losses->kernels->swap_back(hops, paths, count, losses->words);
        return;
    }
    for (const struct bitmap_path *path = paths; path < paths + count; path++) {
        const uint64_t *after = path->after;
        if (path->length == 0)
            memcpy(path->out, after, losses->words * sizeof *after);
        for (size_t step = path->length; step-- > 0;) {
            uint64_t *out = step > 0 ? losses->spare[step % 2] : path->out;
            losses->kernels->step_back(&hops[path->hops[step]], after, losses->words, out);
            after = out;
        }
    }
}

/* The last hop's dead links are all that is lost after the others. */
void path_losses_find(const struct path_losses *losses, takt_node first, size_t count,
                      uint64_t *const *by_source) {
    struct bitmap_path paths[MOST_PATHS];
    for (size_t i = 0; i < count; i++) {
        const uint8_t *kinds = losses->kinds + losses->paths[first + i].first;
        const uint32_t length = losses->paths[first + i].length;
        paths[i] = (struct bitmap_path){kinds, length - (length > 0),
                                        losses->hops[length > 0 ? kinds[length - 1] : 0].dead,
                                        by_source[i]};
    }
    go_back(losses, losses->hops, paths, count);
}

const uint64_t *path_losses_move_back(const struct path_losses *losses, takt_node offset,
                                      const uint64_t *bits) {
    const struct bitmap_path path = {losses->kinds + losses->paths[offset].first,
                                     losses->paths[offset].length, losses->spare[2],
                                     losses->spare[3]};
    memcpy(losses->spare[2], bits, losses->words * sizeof *bits);
    go_back(losses, losses->healthy, &path, 1);
    return path.out;
}
