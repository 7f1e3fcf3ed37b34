/* For each window, the ranks divide the waves of the first all-to-all among themselves. A wave's
 * losses are the intersection of two sets: the dead links on its ports, and its blocks that are
 * forwarded in this window. Iterating over the smaller set keeps the total work proportional to the
 * run's hops. Where that is still slower than relay_bitmaps.h, the ranks divide the window. */
#include "engine/waves/relay_losses.h"

#include "parallel/groups.h"
#include "parallel/redistribute.h"

struct loss {
    takt_node relay;
    uint32_t row;
};

/* Blocks of one wave, with the rows of the waves in which their relays would send them on. */
struct block_batch {
    takt_node sources[BATCH];
    uint32_t rows[BATCH];
    size_t count;
};

/* The blocks of one wave that have met dead links. Some networks translate long lists quicker. */
enum { MOST_STOPPED = 8 * BATCH };
struct stopped_blocks {
    takt_node sources[MOST_STOPPED];
    size_t count;
};

/* The steps of the first all-to-all that are read at once. */
enum { REPLAYED_STEPS = 1 << 14 };

static void list_starts(struct relay_losses *losses) {
    struct alltoall *alltoall = losses->reader.alltoall;
    const struct wave_hop *hops = NULL;
    uint64_t *next = losses->starts;
    alltoall_rewind(alltoall);
    for (uint64_t cycle = 1; cycle <= alltoall_size(alltoall)->cycles; cycle++)
        for (size_t i = alltoall_next(alltoall, &hops); i-- > 0;)
            if (hops[i].done == 0)
                *next++ = cycle << 32 | hops[i].offset;
    *next = UINT64_MAX;
}

bool relay_losses_init(struct relay_losses *losses, struct simulation *simulation,
                       const struct communicator *pool, const struct packet_index *index,
                       struct alltoall *alltoall, struct relay_plan plan, bool in_rows,
                       bool in_parts, bool looks_ahead) {
    const takt_network *network = simulation->network;
    takt_error *error = simulation->error;
    *losses = (struct relay_losses){
        .simulation = simulation,
        .pool = pool,
        .index = index,
        .reader = {.alltoall = alltoall},
        .plan = plan,
        .starts = looks_ahead ? allocate(network->nodes, sizeof *losses->starts, error) : NULL,
        .in_window = allocate(network->nodes, sizeof *losses->in_window, error),
        .row_of = allocate(network->nodes, sizeof *losses->row_of, error),
        .words = ceil_div(in_rows ? plan.columns : simulation->range.count, 64)};
    if (!deaths_gather(&losses->deaths, simulation, alltoall_size(alltoall)->cycles))
        return false;
    const size_t dead = losses->deaths.first[network->ports];
    losses->dead_nodes = allocate(dead, sizeof *losses->dead_nodes, error);
    for (size_t i = 0; losses->dead_nodes && i < dead; i++)
        losses->dead_nodes[i] = (takt_node)(losses->deaths.links[i] >> 32);
    losses->plan.by_bitmaps = losses->plan.by_bitmaps && dead > 0 && error_free(error) &&
                              relay_bitmaps_init(&losses->bitmaps, kernels_best(), network, index,
                                                 plan.columns, alltoall, &losses->deaths, error);
    if (!losses->plan.by_bitmaps)
        losses->plan.window = losses->plan.replayed_window;
    else
        losses->dealt = allocate(losses->bitmaps.pitch, sizeof *losses->dealt, error);
    const struct path_losses *paths = &losses->bitmaps.paths;
    losses->follows = in_parts && losses->plan.by_bitmaps &&
                      (paths->has_arrivals || (path_losses_follows(paths) && !index->slot_of));
    losses->by_slot = in_rows || losses->follows;
    /* The kernels take whole blocks. */
    losses->words = losses->follows ? paths->words : losses->words;
    if (losses->starts)
        list_starts(losses);
    return error_free(error);
}

void relay_losses_free(struct relay_losses *losses) {
    itinerary_reader_free(&losses->reader);
    itinerary_free(&losses->replayed);
    deaths_free(&losses->deaths);
    free(losses->window_offsets.items);
    relay_bitmaps_free(&losses->bitmaps);
    free(losses->dealt);
    free(losses->starts);
    free(losses->rows.items);
    free(losses->in_window);
    free(losses->row_of);
    free(losses->dead_nodes);
    host_memory_close(&losses->lost);
    free(losses->found.items);
}

static void report(struct relay_losses *losses, takt_node offset, struct block_batch *lost) {
    const size_t count = lost->count;
    lost->count = 0;
    if (count == 0 ||
        !list_reserve(&losses->found, count * sizeof(struct loss), losses->simulation->error))
        return;
    if (!losses->by_slot)
        network_translate(losses->simulation->network, lost->sources, offset, count, lost->sources);
    for (size_t i = 0; losses->by_slot && i < count; i++)
        lost->sources[i] =
            packet_index_slot(losses->index, losses->index->destination_of[lost->sources[i]]);
    struct loss *found = (void *)(losses->found.items + losses->found.count);
    for (size_t i = 0; i < count; i++)
        found[i] = (struct loss){lost->sources[i], lost->rows[i]};
    losses->found.count += count * sizeof *found;
}

static inline void lose(struct relay_losses *losses, takt_node offset, struct block_batch *lost,
                        takt_node source, uint32_t row) {
    if (lost->count == BATCH)
        report(losses, offset, lost);
    lost->sources[lost->count] = source;
    lost->rows[lost->count++] = row;
}

/* Lists the indices of the numbers that are in the set. Quickest when few are. */
static size_t find_members(const uint64_t *set, const takt_node *numbers, size_t count,
                           uint32_t *indices) {
    size_t members = 0;
    for (size_t first = 0; first < count; first += 64) {
        uint64_t found = 0;
#pragma GCC unroll 8
        for (size_t i = MIN(first + 64, count); i-- > first;)
            found = 2 * found + bit_test(set, numbers[i]);
        for (; found; found &= found - 1)
            indices[members++] = (uint32_t)first + (uint32_t)__builtin_ctzll(found);
    }
    return members;
}

/* Keeps the stopped blocks that their relays would send on in this window. A block would go on by
 * the inverse of (its packet's way back) * offset. */
VECTORISED static void keep_in_window(struct relay_losses *losses, takt_node offset,
                                      struct stopped_blocks *stopped, struct block_batch *lost) {
    const takt_network *network = losses->simulation->network;
    const takt_node *way_back = losses->index->way_back;
    const bool all_send = losses->index->packets == network->nodes;
    const uint8_t *in_window = losses->in_window;
    const size_t count = stopped->count;
    takt_node inverses[MOST_STOPPED];
    stopped->count = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        inverses[i] = way_back[stopped->sources[i]];
    network_translate(network, inverses, offset, count, inverses);
    uint16_t due[BATCH] = {0};
    for (size_t first = 0; first < count; first += BATCH) {
        size_t due_count = 0;
        const size_t end = MIN(first + BATCH, count);
#pragma GCC unroll 8
        for (size_t i = first; i < end; i++) {
            due[due_count] = (uint16_t)i;
            due_count += in_window[inverses[i]];
        }
        if (lost->count + due_count > BATCH)
            report(losses, offset, lost);
        size_t kept = lost->count;
        for (size_t i = 0; i < due_count; i++) {
            const takt_node source = lost->sources[kept] = stopped->sources[due[i]];
            lost->rows[kept] = losses->row_of[inverses[due[i]]];
            kept += all_send || losses->index->destination_of[source] != TAKT_NO_NODE;
        }
        lost->count = kept;
    }
}

/* A wave that has come by `prefix` loses, at a dead link of node v, the block from the source
 * v * prefix^-1. */
static void visit_dead_links(struct relay_losses *losses, const struct journey *journey,
                             struct block_batch *lost) {
    const takt_network *network = losses->simulation->network;
    const struct deaths *deaths = &losses->deaths;
    const struct step *steps = journey_steps(&losses->replayed, journey);
    struct stopped_blocks stopped;
    stopped.count = 0;
    takt_node prefix = 0;
    for (const struct step *hop = steps; hop < steps + journey->steps; hop++) {
        const size_t end = deaths->first[hop->port + 1];
        for (size_t first = deaths->first[hop->port]; first < end; first += MOST_STOPPED) {
            const size_t count = MIN(MOST_STOPPED, end - first);
            if (stopped.count + count > MOST_STOPPED)
                keep_in_window(losses, journey->offset, &stopped, lost);
            takt_node *sources = stopped.sources + stopped.count;
            network_translate(network, losses->dead_nodes + first, network_inverse(network, prefix),
                              count, sources);
            size_t dead = hop->cycle >= deaths->last_cycle ? count : 0;
            for (size_t i = dead; i < count; i++) {
                sources[dead] = sources[i];
                dead += (uint32_t)deaths->links[first + i] <= hop->cycle;
            }
            stopped.count += dead;
        }
        prefix = takt_neighbour(network, prefix, hop->port);
    }
    if (stopped.count > 0)
        keep_in_window(losses, journey->offset, &stopped, lost);
}

static void follow_blocks(struct relay_losses *losses, const struct journey *journey,
                          struct block_batch *blocks, struct block_batch *lost) {
    const struct deaths *deaths = &losses->deaths;
    const struct step *steps = journey_steps(&losses->replayed, journey);
    takt_node nodes[BATCH];
    memcpy(nodes, blocks->sources, blocks->count * sizeof *nodes);
    for (const struct step *hop = steps; hop < steps + journey->steps; hop++) {
        uint32_t hit[BATCH];
        const uint64_t *dying = deaths->dying + hop->port * deaths->words;
        for (size_t i = find_members(dying, nodes, blocks->count, hit); i-- > 0;)
            if (deaths_dead_by(deaths, nodes[hit[i]], hop->port, hop->cycle))
                lose(losses, journey->offset, lost, blocks->sources[hit[i]], blocks->rows[hit[i]]);
        takt_step(losses->simulation->network, hop->port, nodes, blocks->count, nodes);
    }
    blocks->count = 0;
}

/* The blocks that go on by `onward` belong to the packets whose offset is offset * onward. */
static void visit_window_blocks(struct relay_losses *losses, const struct journey *journey,
                                struct block_batch *lost) {
    const takt_network *network = losses->simulation->network;
    const takt_node back = network_inverse(network, journey->offset);
    const uint32_t *first_sender = losses->index->first_sender;
    struct block_batch blocks;
    blocks.count = 0;
    for (size_t first = 0; first < losses->window_offsets.count; first += BATCH) {
        const takt_node *onward = losses->window_offsets.items + first;
        const size_t count = MIN(BATCH, losses->window_offsets.count - first);
        takt_node whole[BATCH];
        for (size_t i = 0; i < count; i++)
            whole[i] = back;
        network_offset(network, whole, onward, count, whole);
        for (size_t i = 0; i < count; i++)
            for (uint32_t at = first_sender[whole[i]]; at < first_sender[whole[i] + 1]; at++) {
                blocks.sources[blocks.count] = losses->index->senders[at];
                blocks.rows[blocks.count++] = (uint32_t)(first + i);
                if (blocks.count == BATCH)
                    follow_blocks(losses, journey, &blocks, lost);
            }
    }
    follow_blocks(losses, journey, &blocks, lost);
}

static void replay_wave(struct relay_losses *losses, const struct journey *journey) {
    const struct step *steps = journey_steps(&losses->replayed, journey);
    size_t dead_links = 0;
    for (size_t i = 0; i < journey->steps; i++)
        dead_links += deaths_on_port(&losses->deaths, steps[i].port);
    struct block_batch lost;
    lost.count = 0;
    if (dead_links > losses->window_offsets.count * (journey->steps + FINDING_COST) / 2)
        visit_window_blocks(losses, journey, &lost);
    else if (dead_links > 0)
        visit_dead_links(losses, journey, &lost);
    report(losses, journey->offset, &lost);
}

static void store_losses(struct relay_losses *losses) {
    const struct loss *found = (const void *)losses->found.items;
    const size_t total = losses->found.count / sizeof *found;
    uint64_t *lost = losses->lost.bytes;
    for (size_t first = 0; first < total; first += BATCH) {
        const size_t count = MIN(BATCH, total - first);
        uint64_t bits[BATCH];
        for (size_t i = 0; i < count; i++) {
            bits[i] = found[first + i].row * losses->words * 64 + found[first + i].relay -
                      losses->simulation->range.first;
            __builtin_prefetch(lost + bits[i] / 64);
        }
        for (size_t i = 0; !losses->lost.shared && i < count; i++)
            bit_set(lost, bits[i]);
        for (size_t i = 0; losses->lost.shared && i < count; i++)
            __atomic_fetch_or(lost + bits[i] / 64, UINT64_C(1) << bits[i] % 64, __ATOMIC_RELAXED);
    }
    losses->found.count = 0;
}

/* Sharers divide the cycles, and keep their waves for the next window if those are short. The ranks
 * of a group take turns at the waves, and exchange their losses whenever these reach a limit. */
static void replay(struct relay_losses *losses) {
    struct simulation *simulation = losses->simulation;
    const struct alltoall_size *size = alltoall_size(losses->reader.alltoall);
    const struct communicator sharers = host_memory_sharers(&losses->lost);
    const struct partition cycles = partition_for(size->cycles, sharers.ranks);
    const struct node_range own = partition_range(&cycles, sharers.rank);
    const uint32_t last = own.first + own.count;
    const size_t limit = MAX(simulation->partition.share / 4, 1 << 14) * sizeof(struct loss);
    const uint64_t span = size->hops <= (uint64_t)sharers.ranks * simulation->network->nodes
                              ? own.count
                              : ceil_div((uint64_t)REPLAYED_STEPS * size->cycles, size->hops);
    struct itinerary *replayed = &losses->replayed;
    size_t next = 0;
    uint64_t turn = 0;
    if (replayed->after != own.first || replayed->last != last) {
        replayed->last = own.first;
        replayed->journeys.count = 0;
    }
    for (uint64_t busy_ranks = 1; busy_ranks > 0;) {
        while (losses->found.count < limit && error_free(simulation->error) &&
               (next < replayed->journeys.count || replayed->last < last)) {
            if (next == replayed->journeys.count) {
                itinerary_read(&losses->reader, replayed->last,
                               (uint32_t)MIN(replayed->last + span, last), replayed,
                               simulation->error);
                next = 0;
                continue;
            }
            const struct journey *journey = &replayed->journeys.items[next++];
            if (journey->steps == journey->length &&
                turn++ % (uint64_t)simulation->comm->ranks == (uint64_t)simulation->comm->rank)
                replay_wave(losses, journey);
        }
        if (simulation->comm->ranks == 1
                ? !error_free(simulation->error)
                : !redistribute(simulation->comm, &simulation->partition, &losses->found,
                                sizeof(struct loss), simulation->error))
            return;
        store_losses(losses);
        busy_ranks = next < replayed->journeys.count || replayed->last < last;
        comm_sum(simulation->comm, &busy_ranks, 1);
    }
}

static void add_to_window(struct relay_losses *losses, takt_node offset) {
    const takt_node inverse = network_inverse(losses->simulation->network, offset);
    losses->in_window[inverse] = 1;
    losses->row_of[inverse] = (uint32_t)losses->window_offsets.count;
    list_push(&losses->window_offsets, offset, losses->simulation->error);
}

static void choose_window(struct relay_losses *losses, const struct itinerary *slice) {
    const takt_node nodes = losses->simulation->network->nodes;
    memset(losses->in_window, 0, nodes);
    losses->window_offsets.count = 0;
    for (size_t i = 0; i < slice->journeys.count; i++)
        add_to_window(losses, slice->journeys.items[i].offset);
    losses->last_cycle = slice->last;
    if (!losses->starts)
        return;
    const uint64_t *next =
        losses->starts + lower_bound(losses->starts, nodes, (slice->last + UINT64_C(1)) << 32);
    for (; *next != UINT64_MAX && losses->window_offsets.count < losses->plan.window; next++)
        add_to_window(losses, (takt_node)*next);
    losses->last_cycle = (uint32_t)(*next >> 32) - 1;
}

static bool agree(const struct relay_losses *losses) {
    comm_agree(losses->pool, losses->simulation->error);
    return comm_agree(losses->simulation->comm, losses->simulation->error);
}

/* Collective, and agrees on the error. A rank's own pages are zeros when they are new. */
static bool make_room(struct relay_losses *losses, size_t words, bool zeroed) {
    struct host_memory *lost = &losses->lost;
    takt_error *error = losses->simulation->error;
    const size_t bytes = (words + 1) * sizeof(uint64_t); /* kernels may read past the last row */
    if ((zeroed && !lost->shared) || bytes > lost->size) {
        host_memory_close(lost);
        host_memory_reserve(lost, losses->pool, bytes, error);
    }
    if (zeroed && lost->shared) {
        const size_t share = ceil_div(bytes, (size_t)lost->host.ranks);
        const size_t first = MIN(share * (size_t)lost->host.rank, bytes);
        memset((char *)lost->bytes + first, 0, MIN(share, bytes - first));
        host_memory_publish(lost);
    }
    (void)list_reserve(&losses->rows, losses->window_offsets.count, error);
    return agree(losses);
}

/* Each rank's part starts with a word of its own, and ends in zeros. */
static void cut_for_ranks(struct relay_losses *losses, const uint64_t *by_relay, size_t words) {
    const struct partition *partition = &losses->simulation->partition;
    for (int rank = 0; rank < partition->ranks; rank++) {
        const struct node_range range = partition_range(partition, rank);
        const uint64_t *from = by_relay + range.first / 64;
        const unsigned shift = range.first % 64;
        uint64_t *part = losses->dealt + (size_t)rank * words;
        for (size_t i = 0; i < ceil_div(range.count, 64); i++)
            part[i] = from[i] >> shift | from[i + 1] << 1 << (63 - shift);
        if (range.count % 64)
            part[range.count / 64] &= (UINT64_C(1) << range.count % 64) - 1;
    }
}

/* Collective. Each rank takes some of the waves whole, and then swaps the other ranks' parts of
 * them for its own part of theirs. False if they do not fit. */
static bool find_by_bitmaps(struct relay_losses *losses) {
    struct simulation *simulation = losses->simulation;
    struct relay_bitmaps *bitmaps = &losses->bitmaps;
    const size_t ranks = (size_t)simulation->comm->ranks;
    const size_t waves = losses->window_offsets.count;
    const size_t each = ceil_div(waves, ranks);
    /* The last ranks repeat some waves, so that all have as many. */
    const size_t first = MIN(each * (size_t)simulation->comm->rank, waves - each);
    const takt_node *offsets = losses->window_offsets.items + first;
    uint64_t needed =
        relay_bitmaps_plan(bitmaps, offsets, each, losses->pool->ranks, simulation->error);
    comm_max_counts(simulation->comm, &needed, 1);
    comm_max_counts(losses->pool, &needed, 1);
    const size_t most = losses->plan.rows / ranks + losses->plan.rows / 8;
    if (needed > most || !make_room(losses, most * bitmaps->pitch, false))
        return false;
    uint64_t **rows = losses->rows.items;
    const size_t words = ceil_div(simulation->partition.share, 64);
    relay_bitmaps_find(bitmaps, &losses->lost, rows);
    const struct communicator sharers = host_memory_sharers(&losses->lost);
    for (size_t i = (size_t)sharers.rank; !losses->by_slot && i < each;
         i += (size_t)sharers.ranks) {
        cut_for_ranks(losses, path_losses_move_back(&bitmaps->paths, offsets[i], rows[i]), words);
        groups_deal(simulation->comm, losses->dealt, words, rows[i]);
    }
    for (size_t row = each; row < waves; row++)
        rows[row] = rows[row - MIN(row / each * each, waves - each)] + row / each * words;
    return true;
}

static void find_by_replay(struct relay_losses *losses) {
    const size_t waves = losses->window_offsets.count;
    if (!make_room(losses, waves * losses->words, true))
        return;
    for (size_t row = 0; row < waves; row++)
        losses->rows.items[row] = (uint64_t *)losses->lost.bytes + row * losses->words;
    if (losses->deaths.first[losses->simulation->network->ports] > 0)
        replay(losses);
}

bool relay_losses_cover(struct relay_losses *losses, const struct itinerary *slice) {
    if (slice->last <= losses->last_cycle)
        return true;
    choose_window(losses, slice);
    losses->moved_offset = 0;
    if (agree(losses) &&
        !(losses->plan.by_bitmaps && losses->window_offsets.count > 0 && find_by_bitmaps(losses)))
        find_by_replay(losses);
    host_memory_publish(&losses->lost);
    return agree(losses);
}

const uint64_t *relay_losses_by_relay(struct relay_losses *losses, takt_node offset) {
    if (!losses->by_slot)
        return relay_losses_row(losses, offset);
    if (losses->moved_offset != offset)
        losses->moved =
            path_losses_move_back(&losses->bitmaps.paths, offset, relay_losses_row(losses, offset));
    losses->moved_offset = offset;
    return losses->moved;
}
