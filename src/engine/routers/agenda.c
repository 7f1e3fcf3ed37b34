#include "engine/routers/agenda.h"
#include "core/lanes.h"

bool active_init(struct active_set *set, size_t size, takt_error *error) {
    set->groups = ceil_div(size, SET_GROUP);
    set->bits = allocate_huge(set->groups * SET_GROUP / 8, error);
    set->used = allocate(set->groups, sizeof *set->used, error);
    return set->bits && set->used;
}

void active_free(struct active_set *set) {
    free(set->bits);
    free(set->used);
}

void unpark(struct parked *parked, uint32_t first, uint32_t count, word_list *woken,
            takt_error *error) {
    for (uint32_t at = first, end = first + count; at < end; at = (at | 63) + 1) {
        const uint64_t range = UINT64_MAX >> (64 - MIN(end - at, 64)) << at % 64;
        for (uint64_t bits = parked->bits[at / 64] & range; bits; bits &= bits - 1) {
            (void)list_push(woken, at / 64 * 64 + (uint32_t)__builtin_ctzll(bits), error);
            parked->count--;
        }
        parked->bits[at / 64] &= ~range;
    }
}

enum { GROUPS_AT_ONCE = 16 };

/* Lists the words of the set that are not zero, and then their members. If it `empties` the
 * set, the list has room already. */
ALWAYS_INLINE void list_groups(struct active_set *set, size_t first, size_t end, word_list *members,
                               takt_error *error, bool empties) {
    uint32_t words[64 * GROUPS_AT_ONCE + UNROLLED];
    uint64_t *bits = set->bits;
    uint32_t *words_end = words;
    for (size_t group = first; group < end; group++) {
        words_end = list_word(set->used[group], (uint32_t)(64 * group), 1, UNROLLED, words_end);
        if (empties)
            set->used[group] = 0;
    }
    const size_t filled = (size_t)(words_end - words);
    if (!empties && !list_reserve(members, 64 * filled + UNROLLED, error))
        return;
    uint32_t *out = members->items + members->count;
    const bool sparse = set->was_sparse;
    for (size_t i = 0; i < filled; i++) {
        out = sparse ? list_word(bits[words[i]], 64 * words[i], 1, 2, out)
                     : list_word(bits[words[i]], 64 * words[i], 1, UNROLLED, out);
        if (empties)
            bits[words[i]] = 0;
    }
    set->was_sparse = 4 * (size_t)(out - members->items - (ptrdiff_t)members->count) < 6 * filled;
    members->count = (size_t)(out - members->items);
}

ALWAYS_INLINE void list_members(struct active_set *set, word_list *members, takt_error *error,
                                bool empties) {
    members->count = 0;
    for (size_t first = 0; first < set->groups; first += GROUPS_AT_ONCE) {
        const size_t end = MIN(first + GROUPS_AT_ONCE, set->groups);
        uint64_t any = 0;
        for (size_t group = first; group < end; group++)
            any |= set->used[group];
        if (any)
            list_groups(set, first, end, members, error, empties);
    }
}

IN_PASSES void active_list(struct active_set *set, word_list *members, takt_error *error) {
    list_members(set, members, error, false);
}

/* The list has room for LOOKAHEAD more. */
ALWAYS_INLINE void sort_through_set(struct active_set *empty, word_list *indices) {
    const struct active_set set = *empty;
    const uint32_t *items = indices->items;
    const size_t count = indices->count;
    memset(indices->items + count, 0, LOOKAHEAD * sizeof *items);
    /* With an index for every other word, it is quicker to look at all words than to note them. */
    const bool dense = count > 32 * set.groups;
    if (dense)
        memset(set.used, 0xff, set.groups * sizeof *set.used);
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&set.bits[items[i + LOOKAHEAD] / 64]);
        if (dense)
            bit_set(set.bits, items[i]);
        else
            active_add_if(&set, items[i], true);
    }
    list_members(empty, indices, NULL, true);
}

/* How many of the first items rise, rounded down to a multiple of the step. */
ALWAYS_INLINE size_t rising_start(const uint32_t *items, size_t count) {
    enum { STEP = 32 };
    size_t rising = 0;
    for (; rising + STEP < count; rising += STEP) {
        uint32_t falls = 0;
        for (size_t i = rising; i < rising + STEP; i++)
            falls |= items[i] > items[i + 1];
        if (falls)
            break;
    }
    return rising;
}

/* Both are sorted, and `items` has room for all. */
static void merge(uint32_t *items, size_t count, const uint32_t *others, size_t more) {
    for (; more > 0; more--) {
        const uint32_t other = others[more - 1];
        for (; count > 0 && items[count - 1] > other; count--)
            items[count - 1 + more] = items[count - 1];
        items[count - 1 + more] = other;
    }
}

/* Where little is held up, most indices come from the stage before, and in order. */
IN_PASSES void sort_indices(struct active_set *empty, word_list *indices, takt_error *error) {
    const size_t count = indices->count;
    const size_t rising = rising_start(indices->items, count);
    const size_t late = count - rising < count / 4 ? count - rising : 0;
    if (!list_reserve(indices, late + LOOKAHEAD, error))
        return;
    uint32_t *end = indices->items + count;
    word_list unsorted =
        late ? (word_list){memcpy(end, end - late, late * sizeof *end), .count = late} : *indices;
    sort_through_set(empty, &unsorted);
    merge(indices->items, rising, end, late);
    memset(end, 0, LOOKAHEAD * sizeof *end);
}

bool delay_init(struct delay_line *line, uint32_t longest_delay, takt_error *error) {
    const uint32_t length = 1U << bits_for(longest_delay + 1);
    line->slots = allocate(length, sizeof *line->slots, error);
    line->length = line->slots ? length : 0;
    return line->slots != NULL;
}

void trim_list(word_list *list) {
    if (list->count > 0 || list->capacity * sizeof *list->items < HUGE_PAGE)
        return;
    free(list->items);
    *list = (word_list){0};
}

void delay_free(struct delay_line *line) {
    for (uint32_t i = 0; i < line->length; i++)
        free(line->slots[i].items);
    free(line->slots);
}
