/* What has to be looked at in a cycle, so that idle routers cost nothing. */
#ifndef TAKT_ENGINE_ROUTERS_AGENDA_H
#define TAKT_ENGINE_ROUTERS_AGENDA_H

#include "core/memory.h"

typedef LIST(uint32_t) word_list;

/* A set of indices that is read in rising order, which keeps memory accesses in a stream. */
struct active_set {
    uint64_t *bits;
    uint64_t *used;  /* a bit for each word that has one set */
    size_t groups;   /* the words of `used` */
    bool was_sparse; /* the words that were listed last had few members each */
};

enum { SET_GROUP = 64 * 64 };

bool active_init(struct active_set *set, size_t size, takt_error *error);
void active_free(struct active_set *set);

enum { UNROLLED = 4 };

/* Appends `first + step * bit` for each bit that is set. Writes up to `unrolled` places too many,
 * at most UNROLLED, which spares a mispredicted branch for most words. */
ALWAYS_INLINE uint32_t *list_word(uint64_t word, uint32_t first, uint32_t step, int unrolled,
                                  uint32_t *out) {
    uint32_t *const end = out + __builtin_popcountll(word);
    do {
        for (int i = 0; i < unrolled; i++) {
            *out++ = first + step * (uint32_t)__builtin_ctzll(word | UINT64_C(1) << 63);
            word &= word - 1;
        }
    } while (word);
    return end;
}

/* Replaces the list's content by the members. */
void active_list(struct active_set *set, word_list *members, takt_error *error);

enum { LOOKAHEAD = 256 };

/* Sorts distinct indices by way of an empty set. LOOKAHEAD zeros follow them, for prefetching. */
void sort_indices(struct active_set *empty, word_list *indices, takt_error *error);

static inline void active_add_if(const struct active_set *set, uint32_t index, bool condition) {
    set->bits[index / 64] |= (uint64_t)condition << index % 64;
    set->used[index / SET_GROUP] |= (uint64_t)condition << index / 64 % 64;
}

static inline void active_remove_if(const struct active_set *set, uint32_t index, bool condition) {
    const uint64_t word = set->bits[index / 64] &= ~((uint64_t)condition << index % 64);
    set->used[index / SET_GROUP] &= ~((uint64_t)(word == 0) << index / 64 % 64);
}

/* Indices that are on no list until they are woken. */
struct parked {
    uint64_t *bits;
    size_t count;
};

/* Only those that can do nothing until they are woken are parked, so no result depends on when
 * they are. Doing it seldom spares a network that flows the cost of waking. */
static inline bool should_park(uint32_t cycle) {
    return cycle % 16 == 0;
}

static inline void park(struct parked *parked, uint32_t index) {
    bit_set(parked->bits, index);
    parked->count++;
}

/* Appends the parked ones, of `count` indices from `first` on, to the list. */
void unpark(struct parked *parked, uint32_t first, uint32_t count, word_list *woken,
            takt_error *error);

/* Words that fall due in one of the next few cycles. */
struct delay_line {
    word_list *slots;
    uint32_t length; /* a power of two */
};

bool delay_init(struct delay_line *line, uint32_t longest_delay, takt_error *error);
void delay_free(struct delay_line *line);

static inline word_list *delay_slot(const struct delay_line *line, uint32_t cycle) {
    return &line->slots[cycle & (line->length - 1)];
}

/* Gives back the memory of a list that is large and empty. */
void trim_list(word_list *list);

#endif
