#include "engine/waves/mover.h"

#include <string.h>

/* By local node, in the scratch: where its tag comes from, or itself if from another rank. */
static const uint32_t *find_sources(struct mover *mover, takt_port port) {
    const struct simulation *simulation = mover->simulation;
    const struct node_range range = simulation->range;
    uint32_t *sources = mover->scratch;
    number_nodes(range.first, range.count, sources);
    network_step_back(simulation->network, port, sources, range.count, sources);
    for (uint32_t local = 0; local < range.count; local++)
        sources[local] = range_holds(range, sources[local]) ? sources[local] - range.first : local;
    return sources;
}

static bool find_twisted_runs(struct mover *mover, takt_port port, takt_rotation rotation) {
    struct port_move *move = &mover->ports[port];
    const struct node_range range = mover->simulation->range;
    takt_error *error = mover->simulation->error;
    const uint32_t *sources = find_sources(mover, port);
    const int64_t up = rotation.shift;
    const int64_t down = up - rotation.period;
    int64_t more_go_up = 0;
    for (int64_t to = 0; to < range.count; to++)
        more_go_up += (sources[to] == to - up) - (sources[to] == to - down);
    move->distance = more_go_up > 0 ? up : down;
    struct twisted_run *last = NULL;
    size_t tags = 0;
    for (uint32_t to = 0; to < range.count; to++) {
        const uint32_t from = sources[to];
        if (from == to || from == to - move->distance)
            continue;
        tags++;
        if (last && last->to + last->length == to && last->from + last->length == from)
            last->length++;
        else if (list_push(&move->twisted_runs, ((struct twisted_run){to, from, 1}), error))
            last = &move->twisted_runs.items[move->twisted_runs.count - 1];
        else
            return false;
    }
    move->twisted_singly = tags == move->twisted_runs.count;
    move->twisted_tags = allocate(tags + 1, sizeof *move->twisted_tags, error);
    return error_free(error);
}

static bool init_shift(struct mover *mover, takt_port port) {
    struct port_move *move = &mover->ports[port];
    const struct simulation *simulation = mover->simulation;
    takt_rotation rotation;
    const bool rotates = network_rotation(simulation->network, port, &rotation);
    if (!rotates && !network_nearly_rotation(simulation->network, port, &rotation))
        return shuffler_init(&move->shuffler, find_sources(mover, port), simulation->range.count,
                             simulation->range.count, simulation->error);
    return rotates ? rotator_init(&move->rotator, kernels_best(), rotation, simulation->error)
                   : find_twisted_runs(mover, port, rotation);
}

static size_t scratch_bytes(const struct simulation *simulation) {
    return simulation->range.count * sizeof(takt_node);
}

bool mover_init(struct mover *mover, struct simulation *simulation, unsigned waves,
                bool single_port) {
    /* The scratch starts on a page, as the waves do: a copy between them is twice as slow at some
     * offsets. */
    *mover = (struct mover){
        .simulation = simulation,
        .ports = allocate(simulation->network->ports, sizeof *mover->ports, simulation->error),
        .scratch = allocate_sparse(scratch_bytes(simulation), simulation->error)};
    simulation->exchange.sizes_known = true;
    for (takt_port port = 0; port < simulation->network->ports && error_free(simulation->error);
         port++)
        if (border_init(&mover->ports[port].border, simulation, port, waves, mover->scratch) &&
            init_shift(mover, port) && single_port)
            exchange_clear(&simulation->exchange);
    exchange_clear(&simulation->exchange);
    return error_free(simulation->error);
}

void mover_free(struct mover *mover) {
    for (takt_port port = 0; mover->ports && port < mover->simulation->network->ports; port++) {
        border_free(&mover->ports[port].border);
        free(mover->ports[port].twisted_runs.items);
        free(mover->ports[port].twisted_tags);
        rotator_free(&mover->ports[port].rotator);
        shuffler_free(&mover->ports[port].shuffler);
    }
    free(mover->ports);
    if (mover->scratch)
        release_pages(mover->scratch, scratch_bytes(mover->simulation));
}

uint32_t mover_leaving(const takt_network *network, takt_port port, uint32_t local_nodes) {
    takt_rotation rotation;
    if (local_nodes >= network->nodes)
        return 0;
    if (!network_rotation(network, port, &rotation))
        return local_nodes;
    const uint32_t reach = MIN(rotation.shift, rotation.period - rotation.shift);
    return local_nodes % rotation.period ? MIN(local_nodes, reach) : 0;
}

double mover_mail_memory(const takt_network *network, uint32_t local_nodes, bool single_port) {
    double crossing = 0;
    for (takt_port port = 0; port < network->ports; port++) {
        const double leaving = mover_leaving(network, port, local_nodes);
        crossing = single_port ? MAX(crossing, leaving) : crossing + leaving;
    }
    return 2 * crossing * sizeof(takt_node);
}

double mover_memory(const takt_network *network, uint32_t local_nodes, bool single_port) {
    double tags = local_nodes;
    for (takt_port port = 0; port < network->ports; port++) {
        takt_rotation rotation;
        if (network_rotation(network, port, &rotation))
            continue;
        /* Each tag that wraps around a short axis waits somewhere, and may be a run of its own. */
        tags += network_nearly_rotation(network, port, &rotation)
                    ? 4.0 * local_nodes * MIN(rotation.shift, rotation.period - rotation.shift) /
                          rotation.period
                    : local_nodes;
    }
    return tags * sizeof(takt_node) + mover_mail_memory(network, local_nodes, single_port);
}

/* A tile is a whole number of the longest period that fits, and so of those that divide it. */
void mover_find_tiles(struct mover *mover) {
    const takt_port ports = mover->simulation->network->ports;
    uint32_t longest = 1;
    for (takt_port first = 0; first < ports; first += BATCH) {
        uint64_t crossings[BATCH];
        const size_t count = MIN(BATCH, (size_t)ports - first);
        for (size_t i = 0; i < count; i++)
            crossings[i] = mover->ports[first + i].border.outgoing.count;
        comm_sum(mover->simulation->comm, crossings, count);
        for (size_t i = 0; i < count; i++) {
            struct port_move *move = &mover->ports[first + i];
            move->crosses_anywhere = crossings[i] > 0;
            if (!move->crosses_anywhere && move->rotator.rotation.period <= LONGEST_TILE)
                longest = MAX(longest, move->rotator.rotation.period);
        }
    }
    mover->tile = LONGEST_TILE - LONGEST_TILE % longest;
    const struct node_range range = mover->simulation->range;
    for (struct port_move *move = mover->ports; move < mover->ports + ports; move++) {
        const takt_rotation rotation = move->rotator.rotation;
        if (move->crosses_anywhere || !move->rotator.kernels || range.first % rotation.period)
            continue;
        if (longest % rotation.period == 0)
            move->fusion = FUSED_IN_TILES;
        else if (rotation.period == range.count && rotation.shift <= range.count / MOST_SWEPT)
            move->fusion = FUSED_IN_SWEEPS;
    }
}

/* From the top down, each hop follows the one before as closely as its shift allows. The tags that
 * wrap around wait in the scratch until their places are free. */
void mover_sweep(const struct mover *mover, const takt_port *ports, size_t count, takt_node *tags) {
    const uint32_t nodes = mover->simulation->range.count;
    uint32_t moved_from[MOST_SWEPT]; /* by hop: it has filled the positions from here up */
    for (size_t hop = 0; hop < count; hop++)
        moved_from[hop] = nodes;
    for (uint32_t front = nodes; front > 0;) {
        front -= MIN(front, LONGEST_TILE / 4);
        uint32_t ready = front;
        takt_node *wrapping = mover->scratch;
        for (size_t hop = 0; hop < count; hop++) {
            const uint32_t shift = mover->ports[ports[hop]].rotator.rotation.shift;
            if (ready + shift >= nodes)
                break;
            if (moved_from[hop] == nodes)
                move_words(wrapping, tags + nodes - shift, shift);
            move_words(tags + ready + shift, tags + ready, moved_from[hop] - shift - ready);
            moved_from[hop] = ready + shift;
            if (ready == 0)
                move_words(tags, wrapping, shift);
            else
                ready += shift;
            wrapping += shift;
        }
    }
}

static inline void copy_run(void *to, const void *from, uint32_t length) {
    if (length == 1)
        memcpy(to, from, sizeof(takt_node));
    else
        memcpy(to, from, length * sizeof(takt_node));
}

/* `singly` is a constant, so that runs of one tag need no loop of their own. */
ALWAYS_INLINE void shift_twisted(const struct port_move *move, takt_node *tags, size_t nodes,
                                 bool singly) {
    const struct twisted_run *runs = move->twisted_runs.items;
    const size_t count = move->twisted_runs.count;
    const size_t reach = MIN((size_t)llabs(move->distance), nodes);
    takt_node *waiting = move->twisted_tags;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const uint32_t length = singly ? 1 : runs[i].length;
        copy_run(waiting, tags + runs[i].from, length);
        waiting += length;
    }
    move_words(move->distance > 0 ? tags + reach : tags, move->distance > 0 ? tags : tags + reach,
               nodes - reach);
#pragma GCC unroll 4
    for (size_t i = count; i-- > 0;) {
        const uint32_t length = singly ? 1 : runs[i].length;
        waiting -= length;
        copy_run(tags + runs[i].to, waiting, length);
    }
}

void mover_shift(struct mover *mover, takt_port port, takt_node *tags) {
    const struct port_move *move = &mover->ports[port];
    const struct node_range range = mover->simulation->range;
    if (move->shuffler.blends)
        shuffler_apply(&move->shuffler, memcpy(mover->scratch, tags, range.count * sizeof *tags),
                       tags);
    else if (!move->twisted_tags)
        rotator_apply(&move->rotator, range, tags, mover->scratch);
    else if (move->twisted_singly)
        shift_twisted(move, tags, range.count, true);
    else
        shift_twisted(move, tags, range.count, false);
}

void mover_shift_or_swap(struct mover *mover, takt_port port, takt_node **tags, takt_node **spare) {
    const struct shuffler *shuffler = &mover->ports[port].shuffler;
    takt_node *before = *tags;
    if (!shuffler->blends || !*spare) {
        mover_shift(mover, port, before);
        return;
    }
    *tags = *spare;
    *spare = before;
    shuffler_apply(shuffler, before, *tags);
}
