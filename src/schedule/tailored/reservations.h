/* Which cycles of each link are taken. Here cycles count from 0, so a packet that has arrived at
 * time t may leave in cycle t. */
#ifndef TAKT_SCHEDULE_TAILORED_RESERVATIONS_H
#define TAKT_SCHEDULE_TAILORED_RESERVATIONS_H

#include "core/memory.h"

/* A row of bits for each link. Each 64 bits have an array of their own, so the rows grow without
 * moving, and a node's links share a cache line. */
typedef LIST(uint64_t *) bit_rows;

struct reservations {
    size_t links;
    bit_rows words; /* a bit for each cycle */
    bit_rows full;  /* a bit for each of those words, so that a search skips long busy stretches */
};

static inline uint32_t first_clear_bit(const bit_rows *rows, uint32_t link, uint32_t from) {
    for (; from / 64 < rows->count; from = (from | 63) + 1) {
        const uint64_t clear = ~rows->items[from / 64][link] >> from % 64;
        if (clear)
            return from + (uint32_t)__builtin_ctzll(clear);
    }
    return from;
}

static inline uint32_t first_free_cycle(const struct reservations *table, uint32_t link,
                                        uint32_t from) {
    if (from / 64 < table->words.count && !(~table->words.items[from / 64][link] >> from % 64))
        from = 64 * first_clear_bit(&table->full, link, from / 64 + 1);
    return first_clear_bit(&table->words, link, from);
}

static inline bool set_row_bit(bit_rows *rows, size_t links, uint32_t link, uint32_t bit,
                               takt_error *error) {
    while (UNLIKELY(bit / 64 >= rows->count)) {
        uint64_t *words =
            list_reserve(rows, 1, error) ? allocate_pages(links * sizeof *words, error) : NULL;
        if (!words)
            return false;
        rows->items[rows->count++] = words;
    }
    rows->items[bit / 64][link] |= UINT64_C(1) << bit % 64;
    return true;
}

static inline bool reserve_cycle(struct reservations *table, uint32_t link, uint32_t cycle,
                                 takt_error *error) {
    return set_row_bit(&table->words, table->links, link, cycle, error) &&
           (table->words.items[cycle / 64][link] != UINT64_MAX ||
            set_row_bit(&table->full, table->links, link, cycle / 64, error));
}

static inline uint32_t reserved_cycles(const struct reservations *table, uint32_t link) {
    uint32_t count = 0;
    for (size_t i = 0; i < table->words.count; i++)
        count += (uint32_t)__builtin_popcountll(table->words.items[i][link]);
    return count;
}

/* Leaves an empty table. */
static inline void reservations_clear(struct reservations *table) {
    const bit_rows both[] = {table->words, table->full};
    for (const bit_rows *rows = both; rows < both + COUNT_OF(both); rows++) {
        for (size_t i = 0; i < rows->count; i++)
            release_pages(rows->items[i], table->links * sizeof(uint64_t));
        free(rows->items);
    }
    *table = (struct reservations){.links = table->links};
}

#endif
