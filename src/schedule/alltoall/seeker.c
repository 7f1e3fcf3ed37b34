#include "schedule/alltoall/seeker.h"

/* One cycle's matching. Bit i of a set stands for entry or port i. */
struct pairs {
    uint32_t open, idle;
    uint32_t entry_at[SEEKER_ROOM + 1], port_of[SEEKER_ROOM];
};

/* A breadth-first search from an idle port, which goes only as far as it is asked to. */
struct search {
    uint8_t reached[SEEKER_ROOM], reached_from[SEEKER_ROOM];
    unsigned count, expanded;
    uint32_t unseen;
};

static inline unsigned lowest(uint32_t set) {
    return (unsigned)__builtin_ctzll(set | UINT64_C(1) << SEEKER_ROOM);
}

ALWAYS_INLINE bool admit(struct seeker *seeker, struct digit_words *words, struct pairs *pairs) {
    const unsigned entry = lowest(~seeker->present);
    if (entry == SEEKER_ROOM)
        return false;
    struct digit_word word;
    digit_words_next(words, &word);
    uint32_t ports = 0;
    for (unsigned d = 0; d < DIGIT_LANES; d++)
        ports |= 1U << word.ports[d];
    ports &= ~(1U << words->network->ports);
    for (unsigned port = 0; port < SEEKER_ROOM; port++)
        seeker->wants[port] |= (ports >> port & 1) << entry;
    seeker->ports_wanted[entry] = ports;
    seeker->offsets[entry] = word.offset;
    seeker->lengths[entry] = seeker->left[entry] = word.length;
    seeker->span = MAX(seeker->span, entry + 1);
    seeker->present |= 1U << entry;
    pairs->open |= 1U << entry;
    return true;
}

/* Each port in turn takes the entry with the fewest hops left. All ports rank the entries alike, so
 * it is the same if each entry in turn takes its first port. */
ALWAYS_INLINE void match_directly(const struct seeker *seeker, struct pairs *pairs) {
    int16_t keys[SEEKER_ROOM];
    int16_t ranks[SEEKER_ROOM] = {0};
    uint8_t order[SEEKER_ROOM];
    uint32_t taken[SEEKER_ROOM];
    const unsigned span = seeker->span;
    for (unsigned entry = 0; entry < SEEKER_ROOM; entry++)
        keys[entry] =
            (int16_t)((seeker->left[entry] + (~seeker->started >> entry & 1) * SEEKER_ROOM) *
                          SEEKER_ROOM +
                      entry);
#pragma GCC unroll 2
    for (unsigned other = 0; other < span; other++)
        for (unsigned entry = 0; entry < SEEKER_ROOM; entry++)
            ranks[entry] = (int16_t)(ranks[entry] + (keys[other] < keys[entry]));
#pragma GCC unroll 2
    for (unsigned entry = 0; entry < span; entry++)
        order[ranks[entry]] = (uint8_t)entry;
    uint32_t idle = pairs->idle;
    uint32_t open = pairs->open;
    const unsigned count = (unsigned)__builtin_popcount(seeker->started);
    for (unsigned rank = 0; rank < count; rank++) {
        const uint32_t ports = seeker->ports_wanted[order[rank]] & idle;
        idle ^= taken[rank] = ports & -ports;
    }
    for (unsigned rank = 0; rank < count; rank++) {
        const unsigned entry = order[rank];
        open ^= (uint32_t)(taken[rank] != 0) << entry;
        pairs->entry_at[pairs->port_of[entry] = lowest(taken[rank])] = entry;
    }
    pairs->idle = idle;
    pairs->open = open;
}

/* The first port in the search's order that one of the `entries` wants, or SEEKER_ROOM. */
ALWAYS_INLINE unsigned find_port(const struct seeker *seeker, const struct pairs *pairs,
                                 struct search *search, uint32_t entries) {
    if (entries == 0)
        return SEEKER_ROOM;
    for (unsigned i = 0; i < search->count; i++)
        if (seeker->wants[search->reached[i]] & entries)
            return search->reached[i];
    for (; search->expanded < search->count; search->expanded++) {
        const unsigned from = search->reached[search->expanded];
        for (uint32_t held = seeker->wants[from] & search->unseen; held; held &= held - 1) {
            const unsigned port = pairs->port_of[lowest(held)];
            search->unseen ^= held & -held;
            search->reached_from[port] = (uint8_t)from;
            search->reached[search->count++] = (uint8_t)port;
            if (seeker->wants[port] & entries)
                return port;
        }
    }
    return SEEKER_ROOM;
}

ALWAYS_INLINE bool match(struct seeker *seeker, struct digit_words *words, struct pairs *pairs,
                         unsigned idle_port) {
    struct search search;
    search.reached[0] = (uint8_t)idle_port;
    search.count = 1;
    search.expanded = 0;
    search.unseen = seeker->present & ~pairs->open;
    uint32_t entries = pairs->open & seeker->started;
    unsigned port = find_port(seeker, pairs, &search, entries);
    for (uint32_t tried = entries; port == SEEKER_ROOM; tried |= entries) {
        if (pairs->open == tried && !admit(seeker, words, pairs))
            return false;
        entries = pairs->open & ~tried;
        port = find_port(seeker, pairs, &search, entries);
    }
    uint32_t best = UINT32_MAX;
    for (entries &= seeker->wants[port]; entries; entries &= entries - 1)
        best = MIN(best, seeker->left[lowest(entries)] * SEEKER_ROOM + lowest(entries));
    pairs->open ^= 1U << best % SEEKER_ROOM;
    for (unsigned entry = best % SEEKER_ROOM;; port = search.reached_from[port]) {
        const unsigned handed_on = pairs->entry_at[port];
        pairs->entry_at[port] = entry;
        pairs->port_of[entry] = port;
        if (port == idle_port)
            return true;
        entry = handed_on;
    }
}

VECTORISED bool seeker_run(struct seeker *restrict seeker, struct digit_words *words,
                           uint32_t cycles) {
    const unsigned ports = words->network->ports;
    struct pairs pairs = {0};
    for (uint32_t cycle = 0; cycle < cycles; cycle++) {
        pairs.open = seeker->present;
        pairs.idle = (1U << ports) - 1;
        match_directly(seeker, &pairs);
        for (uint32_t idle = pairs.idle; idle; idle &= idle - 1)
            if (!match(seeker, words, &pairs, lowest(idle)))
                return false;
        const uint32_t moving = seeker->present & ~pairs.open;
        uint32_t arrived = 0;
        for (unsigned i = 0; i < SEEKER_ROOM; i++) {
            const uint32_t moves = moving >> i & 1;
            seeker->wants[i] &= ~(1U << pairs.entry_at[i]);
            seeker->ports_wanted[i] ^= moves << pairs.port_of[i] % SEEKER_ROOM;
            seeker->left[i] -= moves;
            arrived |= (uint32_t)(seeker->left[i] == 0) << i;
        }
        seeker->started = (seeker->started | moving) & ~arrived;
        seeker->present &= ~arrived;
    }
    return true;
}

void seeker_scout(struct bookmarks *bookmarks, const takt_network *network, uint32_t last) {
    struct digit_words words;
    digit_words_start(&words, network);
    if (bookmarks->found == 0)
        bookmarks->items[bookmarks->found++].odometer = words.odometer;
    struct seeker seeker = bookmarks->items[bookmarks->found - 1].seeker;
    words.odometer = bookmarks->items[bookmarks->found - 1].odometer;
    while (bookmarks->found < BOOKMARKS && bookmarks->found * bookmarks->spacing <= last &&
           seeker_run(&seeker, &words, bookmarks->spacing))
        bookmarks->items[bookmarks->found++] = (struct bookmark){seeker, words.odometer};
}
