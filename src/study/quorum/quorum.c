#include "study/quorum/quorum.h"

#include "core/sort.h"

uint32_t quorum_lower_bound(uint32_t nodes) {
    uint32_t size = 1;
    while (size * (size - 1) + 1 < nodes)
        size++;
    return size;
}

void quorum_tidy(quorum_set *set) {
    set->count = sort_distinct(set->items, set->count);
}

/* Marks the differences between `element` and the set's first `count`, the shorter way round.
 * Returns how many of them are new. */
static uint32_t cover(uint64_t *covered, const quorum_set *set, size_t count, uint64_t element,
                      uint32_t nodes) {
    uint32_t fresh = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t apart = MAX(element, set->items[i]) - MIN(element, set->items[i]);
        fresh += !bit_test(covered, MIN(apart, nodes - apart));
        bit_set(covered, MIN(apart, nodes - apart));
    }
    return fresh;
}

uint32_t quorum_find_gaps(const quorum_set *set, uint32_t nodes, size_t most, quorum_set *missing,
                          takt_error *error) {
    uint64_t *covered = allocate(nodes / 128 + 1, sizeof *covered, error);
    uint32_t gaps = nodes / 2;
    for (size_t i = 0; covered && gaps > 0 && i < set->count; i++)
        gaps -= cover(covered, set, i, set->items[i], nodes);
    for (uint64_t gap = 1; covered && missing->count < MIN(gaps, most); gap++)
        if (!bit_test(covered, gap) && !list_push(missing, gap, error))
            break;
    free(covered);
    return gaps;
}

struct greedy {
    quorum_set *set;
    uint32_t nodes;
    uint64_t *members, *covered; /* bit sets */
    quorum_set candidates;
};

static bool greedy_add(struct greedy *greedy, uint64_t element, takt_error *error) {
    cover(greedy->covered, greedy->set, greedy->set->count, element, greedy->nodes);
    bit_set(greedy->members, element);
    return list_push(greedy->set, element, error);
}

static uint32_t next_gap(const struct greedy *greedy, uint32_t gap) {
    do
        gap++;
    while (gap <= greedy->nodes / 2 && bit_test(greedy->covered, gap));
    return gap;
}

/* Keeps the candidates that would close `gap`, unless none would. */
static bool narrow(struct greedy *greedy, uint32_t gap) {
    const uint32_t nodes = greedy->nodes;
    size_t kept = 0;
    for (size_t i = 0; i < greedy->candidates.count; i++) {
        const uint32_t candidate = (uint32_t)greedy->candidates.items[i];
        if (bit_test(greedy->members, (candidate + gap) % nodes) ||
            bit_test(greedy->members, (candidate + nodes - gap) % nodes))
            greedy->candidates.items[kept++] = candidate;
    }
    if (kept > 0)
        greedy->candidates.count = kept;
    return kept > 0;
}

/* Only an element at `gap` from a member moves the first gap at all. */
static bool greedy_step(struct greedy *greedy, uint32_t gap, takt_error *error) {
    quorum_set *candidates = &greedy->candidates;
    candidates->count = 0;
    if (!list_reserve(candidates, 2 * greedy->set->count, error) || !candidates->items)
        return false;
    for (size_t i = 0; i < greedy->set->count; i++) {
        const uint32_t member = (uint32_t)greedy->set->items[i];
        candidates->items[candidates->count++] = (member + gap) % greedy->nodes;
        candidates->items[candidates->count++] = (member + greedy->nodes - gap) % greedy->nodes;
    }
    do
        gap = next_gap(greedy, gap);
    while (gap <= greedy->nodes / 2 && narrow(greedy, gap));
    uint64_t smallest = UINT64_MAX;
    for (size_t i = 0; i < candidates->count; i++)
        smallest = MIN(smallest, candidates->items[i]);
    return greedy_add(greedy, smallest, error);
}

bool quorum_greedy(quorum_set *set, uint32_t nodes, takt_error *error) {
    struct greedy greedy = {.set = set,
                            .nodes = nodes,
                            .members = allocate(nodes / 64 + 1, sizeof(uint64_t), error),
                            .covered = allocate(nodes / 128 + 1, sizeof(uint64_t), error)};
    bool going = greedy.members && greedy.covered;
    for (uint32_t power = 1; going && power <= MAX(nodes / 2, 1); power *= 2)
        going = greedy_add(&greedy, power - 1, error);
    for (uint32_t gap = 0; going && (gap = next_gap(&greedy, gap)) <= nodes / 2;)
        going = greedy_step(&greedy, gap, error);
    free(greedy.members);
    free(greedy.covered);
    free(greedy.candidates.items);
    quorum_tidy(set);
    return going;
}

/* The ruler W(r, s) has 4r + s + 3 marks. */
static uint64_t wichmann_s(uint64_t r, uint64_t length) {
    const uint64_t shortest = 4 * r * (r + 2) + 3;
    return length > shortest ? ceil_div(length - shortest, 4 * r + 3) : 0;
}

bool quorum_wichmann(quorum_set *set, uint32_t nodes, takt_error *error) {
    uint64_t r = 0;
    uint64_t s = wichmann_s(0, nodes / 2);
    for (uint64_t other = 1; 4 * other < 4 * r + s; other++)
        if (4 * other + wichmann_s(other, nodes / 2) < 4 * r + s) {
            r = other;
            s = wichmann_s(r, nodes / 2);
        }
    const struct {
        uint64_t gap, times;
    } runs[] = {{0, 1}, {1, r}, {r + 1, 1}, {2 * r + 1, r}, {4 * r + 3, s}, {2 * r + 2, r + 1},
                {1, r}};
    if (!list_reserve(set, 4 * r + s + 3, error))
        return false;
    uint64_t mark = 0;
    for (size_t i = 0; i < COUNT_OF(runs); i++)
        for (uint64_t time = 0; time < runs[i].times; time++)
            set->items[set->count++] = (mark += runs[i].gap) % nodes;
    quorum_tidy(set);
    return true;
}
