#include "schedule/repair/detour_index.h"

#include "core/sharing.h"

enum { WORDS_PER_RANK = 4, HOPS_PER_OWNER = 8 };

#define EVEN_BITS UINT64_C(0x5555555555555555)

static size_t rank_count(const takt_network *network) {
    return ceil_div((uint64_t)network->nodes * network->ports * LINK_MARKS, 64 * WORDS_PER_RANK);
}

/* One more at the end holds the last detour, and bounds the search in owner_of(). */
static size_t owner_count(const struct detours *detours) {
    return ceil_div(detours->hops.count, HOPS_PER_OWNER) + 1;
}

ALWAYS_INLINE uint32_t marks_in(uint64_t word, enum link_mark mark) {
    return (uint32_t)__builtin_popcountll(word & EVEN_BITS << mark);
}

ALWAYS_INLINE uint32_t rank_of(const struct detour_index *index, uint64_t link,
                               enum link_mark mark) {
    const uint64_t bit = link * LINK_MARKS;
    const size_t block = bit / 64 / WORDS_PER_RANK;
    uint32_t rank = index->ranks[block][mark];
    for (size_t word = block * WORDS_PER_RANK; word < (block + 1) * WORDS_PER_RANK; word++) {
        const uint64_t before = -(uint64_t)(word < bit / 64) |
                                (-(uint64_t)(word == bit / 64) & ~(UINT64_MAX << bit % 64));
        rank += marks_in(index->marks[word] & before, mark);
    }
    return rank;
}

enum pass { MARKING, COUNTING, PLACING };

VECTORISED static void visit_hops(struct detour_index *index, const takt_network *network,
                                  const struct detours *detours, enum pass pass) {
    for (size_t i = 0; i < detours->list.count; i++) {
        const struct detour detour = detours->list.items[i];
        const uint64_t replaced = link_number(network, detour.node, detour.port);
        if (pass == MARKING)
            bit_set(index->marks, replaced * LINK_MARKS + HAS_DETOUR);
        else if (pass == PLACING)
            index->first_hops[rank_of(index, replaced, HAS_DETOUR)] =
                detour.hop_count ? detour.first_hop : NO_HOP;
        takt_node node = detours->hosts[detour.node];
        for (uint32_t hop = detour.first_hop; hop < detour.first_hop + detour.hop_count; hop++) {
            const takt_port port = detours->hops.items[hop].port;
            node = takt_neighbour(network, node, port);
            const uint64_t link = link_number(network, node, port);
            if (pass == MARKING)
                bit_set(index->marks, link * LINK_MARKS + DETOUR_ENTERS);
            else if (pass == COUNTING)
                index->first_entry[rank_of(index, link, DETOUR_ENTERS)]++;
            else
                index->entries[--index->first_entry[rank_of(index, link, DETOUR_ENTERS)]] = hop;
            if (hop % HOPS_PER_OWNER == 0)
                index->owners[hop / HOPS_PER_OWNER] = (uint32_t)i;
        }
    }
}

static uint32_t residue_of(const struct detours *detours, uint32_t hop) {
    return detours->hops.items[hop].delay % detours->period;
}

static int by_residue(const void *left, const void *right, void *detours) {
    return (int)residue_of(detours, *(const uint32_t *)left) -
           (int)residue_of(detours, *(const uint32_t *)right);
}

VECTORISED static void count_marks(struct detour_index *index, size_t blocks) {
    for (size_t block = 0; block < blocks; block++)
        for (enum link_mark mark = 0; mark < LINK_MARKS; mark++) {
            index->ranks[block][mark] = index->counts[mark];
            for (size_t word = 0; word < WORDS_PER_RANK; word++)
                index->counts[mark] += marks_in(index->marks[block * WORDS_PER_RANK + word], mark);
        }
}

bool detour_index_build(struct detour_index *index, const takt_network *network,
                        const struct detours *detours, takt_error *error) {
    const size_t blocks = rank_count(network);
    *index = (struct detour_index){
        .marks = allocate(blocks * WORDS_PER_RANK, sizeof *index->marks, error),
        .ranks = allocate_huge(blocks * sizeof *index->ranks, error),
        .entries = allocate_huge(detours->hops.count * sizeof *index->entries, error),
        .owners = allocate(owner_count(detours), sizeof *index->owners, error)};
    if (!error_free(error))
        return false;
    visit_hops(index, network, detours, MARKING);
    count_marks(index, blocks);
    const size_t entered = index->counts[DETOUR_ENTERS];
    index->first_hops = allocate_huge(index->counts[HAS_DETOUR] * sizeof *index->first_hops, error);
    uint32_t *first = index->first_entry = allocate_huge((entered + 1) * sizeof *first, error);
    if (!error_free(error))
        return false;
    visit_hops(index, network, detours, COUNTING);
    for (size_t i = 0; i < entered; i++)
        first[i + 1] += first[i];
    visit_hops(index, network, detours, PLACING);
    for (size_t i = 0; i < entered; i++)
        if (first[i + 1] - first[i] > 1)
            qsort_r(index->entries + first[i], first[i + 1] - first[i], sizeof *index->entries,
                    by_residue, (void *)detours);
    index->owners[owner_count(detours) - 1] = (uint32_t)detours->list.count - 1;
    return true;
}

void detour_index_share(struct detour_index *index, const takt_network *network,
                        const struct detours *detours, takt_error *error) {
    if (!sharing_copy(index, sizeof *index, error))
        return;
    const size_t blocks = rank_count(network);
    sharing_move(&index->marks, blocks * WORDS_PER_RANK * sizeof *index->marks, error);
    sharing_move(&index->ranks, blocks * sizeof *index->ranks, error);
    sharing_move(&index->first_hops, index->counts[HAS_DETOUR] * sizeof(uint32_t), error);
    sharing_move(&index->first_entry, (index->counts[DETOUR_ENTERS] + 1) * sizeof(uint32_t), error);
    sharing_move(&index->entries, detours->hops.count * sizeof(uint32_t), error);
    sharing_move(&index->owners, owner_count(detours) * sizeof(uint32_t), error);
}

void detour_index_free(struct detour_index *index) {
    void *const arrays[] = {index->marks,       index->ranks,   index->first_hops,
                            index->first_entry, index->entries, index->owners};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        sharing_free(arrays[i]);
}

/* The words of `table` at the links' ranks. */
VECTORISED static void find_places(const struct detour_index *index, const uint64_t *links,
                                   size_t count, enum link_mark mark, const uint32_t *table,
                                   const uint32_t **places) {
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(index->ranks[links[i] * LINK_MARKS / 64 / WORDS_PER_RANK]);
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(places[i] = table + rank_of(index, links[i], mark));
}

void detour_index_first_hops(const struct detour_index *index, const uint64_t *links, size_t count,
                             uint32_t *hops) {
    const uint32_t *places[BATCH];
    find_places(index, links, count, HAS_DETOUR, index->first_hops, places);
    for (size_t i = 0; i < count; i++)
        hops[i] = *places[i];
}

static uint32_t hop_of_residue(const struct detours *detours, const uint32_t *hops, size_t count,
                               uint32_t residue) {
    for (size_t half; (half = count / 2) > 0; count -= half)
        hops += residue_of(detours, hops[half]) <= residue ? half : 0;
    return residue_of(detours, *hops) == residue ? *hops : NO_HOP;
}

static const struct detour *owner_of(const struct detour_index *index,
                                     const struct detours *detours, uint32_t hop) {
    const uint32_t *bounds = index->owners + hop / HOPS_PER_OWNER;
    const struct detour *detour = detours->list.items + bounds[0];
    for (size_t half, count = bounds[1] - bounds[0] + 1; (half = count / 2) > 0; count -= half)
        detour += detour[half].first_hop <= hop ? half : 0;
    return detour;
}

void detour_index_entering(const struct detour_index *index, const struct detours *detours,
                           const uint64_t *links, size_t count, uint32_t delay, uint32_t *hops,
                           const struct detour **owners) {
    const uint32_t *bounds[BATCH];
    find_places(index, links, count, DETOUR_ENTERS, index->first_entry, bounds);
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(index->entries + bounds[i][0]);
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&detours->hops.items[index->entries[bounds[i][0]]]);
        __builtin_prefetch(&detours->hops.items[index->entries[bounds[i][1] - 1]]);
    }
    for (size_t i = 0; i < count; i++) {
        hops[i] = hop_of_residue(detours, index->entries + bounds[i][0],
                                 bounds[i][1] - bounds[i][0], delay % detours->period);
        if (hops[i] != NO_HOP)
            __builtin_prefetch(index->owners + hops[i] / HOPS_PER_OWNER);
    }
    for (size_t i = 0; i < count; i++)
        if (hops[i] != NO_HOP) {
            __builtin_prefetch(detours->list.items + index->owners[hops[i] / HOPS_PER_OWNER]);
            __builtin_prefetch(detours->list.items + index->owners[hops[i] / HOPS_PER_OWNER + 1]);
        }
    for (size_t i = 0; i < count; i++)
        owners[i] = hops[i] == NO_HOP ? NULL : owner_of(index, detours, hops[i]);
}
