#include "engine/routers/agenda.h"

bool active_init(struct active_set *set, size_t size, takt_error *error) {
    set->groups = ceil_div(size, SET_GROUP);
    set->bits = allocate(set->groups, SET_GROUP / 8, error);
    set->used = allocate(set->groups, sizeof *set->used, error);
    set->asleep = allocate(set->groups, SET_GROUP / 8, error);
    return set->bits && set->used && set->asleep;
}

void active_free(struct active_set *set) {
    free(set->bits);
    free(set->used);
    free(set->asleep);
}

void active_put_to_sleep(struct active_set *set, uint32_t index) {
    active_remove_if(set, index, true);
    bit_set(set->asleep, index);
    set->sleepers++;
}

void active_wake(struct active_set *set, uint32_t first, uint32_t count) {
    for (uint32_t at = first, end = first + count; at < end; at = (at | 63) + 1) {
        const uint64_t range = UINT64_MAX >> (64 - MIN(end - at, 64)) << at % 64;
        const uint64_t woken = set->asleep[at / 64] & range;
        if (!woken)
            continue;
        set->asleep[at / 64] ^= woken;
        set->sleepers -= (size_t)__builtin_popcountll(woken);
        set->bits[at / 64] |= woken;
        bit_set(set->used, at / 64);
    }
}

enum { GROUPS_AT_ONCE = 16 };

/* Lists the words of the set that are not zero, and then their members. */
VECTORISED static void list_groups(struct active_set *set, size_t first, size_t end,
                                   word_list *members, takt_error *error) {
    uint32_t words[64 * GROUPS_AT_ONCE + UNROLLED];
    const uint64_t *bits = set->bits;
    const uint64_t *used = set->used;
    uint32_t *words_end = words;
    for (size_t group = first; group < end; group++)
        words_end = list_word(used[group], (uint32_t)(64 * group), 1, UNROLLED, words_end);
    const size_t filled = (size_t)(words_end - words);
    if (!list_reserve(members, 64 * filled + UNROLLED, error))
        return;
    uint32_t *out = members->items + members->count;
    if (set->was_sparse)
        for (size_t i = 0; i < filled; i++)
            out = list_word(bits[words[i]], 64 * words[i], 1, 2, out);
    else
        for (size_t i = 0; i < filled; i++)
            out = list_word(bits[words[i]], 64 * words[i], 1, UNROLLED, out);
    set->was_sparse = 4 * (size_t)(out - members->items - (ptrdiff_t)members->count) < 6 * filled;
    members->count = (size_t)(out - members->items);
}

void active_list(struct active_set *set, word_list *members, takt_error *error) {
    members->count = 0;
    for (size_t first = 0; first < set->groups; first += GROUPS_AT_ONCE) {
        const size_t end = MIN(first + GROUPS_AT_ONCE, set->groups);
        uint64_t any = 0;
        for (size_t group = first; group < end; group++)
            any |= set->used[group];
        if (any)
            list_groups(set, first, end, members, error);
    }
}

bool delay_init(struct delay_line *line, uint32_t longest_delay, takt_error *error) {
    const uint32_t length = 1U << bits_for(longest_delay + 1);
    line->slots = allocate(length, sizeof *line->slots, error);
    line->length = line->slots ? length : 0;
    return line->slots != NULL;
}

void delay_trim(const struct delay_line *line, uint32_t cycle) {
    word_list *slot = delay_slot(line, cycle);
    if (slot->count > 0 || slot->capacity * sizeof *slot->items < HUGE_PAGE)
        return;
    free(slot->items);
    *slot = (word_list){0};
}

void delay_free(struct delay_line *line) {
    for (uint32_t i = 0; i < line->length; i++)
        free(line->slots[i].items);
    free(line->slots);
}
