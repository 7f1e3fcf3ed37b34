#include "schedule/alltoall/matching.h"

#include "core/memory.h"

#include <string.h>

enum { NAMED_SETS = 5 };

static uint32_t port_words(const struct matching *matching) {
    return matching->ports / 64U + 1;
}

static size_t set_words(const struct matching *matching) {
    return (size_t)matching->words * (NAMED_SETS + matching->ports + 1U) +
           2 * (size_t)port_words(matching);
}

bool matching_open(struct matching *matching, takt_port ports, uint32_t entries,
                   takt_error *error) {
    matching_close(matching);
    *matching = (struct matching){.ports = ports, .words = (uint32_t)ceil_div(entries, 64)};
    matching->offsets = allocate(matching_capacity(matching), sizeof *matching->offsets, error);
    matching->free_waves =
        allocate(matching_capacity(matching), sizeof *matching->free_waves, error);
    matching->present = allocate(set_words(matching), sizeof *matching->present, error);
    matching->entry_at = allocate(ports, sizeof *matching->entry_at, error);
    matching->reached = allocate(ports, sizeof *matching->reached, error);
    matching->reached_from = allocate(ports, sizeof *matching->reached_from, error);
    matching->hops = allocate(ports, sizeof *matching->hops, error);
    if (!error_free(error))
        return false;
    matching->started = matching->present + matching->words;
    matching->open = matching->started + matching->words;
    matching->chosen = matching->open + matching->words;
    matching->seen = matching->chosen + matching->words;
    matching->wants = matching->seen + matching->words;
    matching->wanted_ports = matching->wants + (size_t)matching->words * (ports + 1U);
    matching->serving_ports = matching->wanted_ports + port_words(matching);
    matching_clear(matching);
    return true;
}

bool matching_grow(struct matching *matching, takt_error *error) {
    struct matching grown = {0};
    const size_t ports = matching->ports;
    if (!matching_open(&grown, matching->ports, 2 * matching_capacity(matching), error)) {
        matching_close(&grown);
        return false;
    }
    memcpy(grown.offsets, matching->offsets, matching_capacity(matching) * sizeof *grown.offsets);
    memcpy(grown.free_waves, matching->free_waves,
           matching->free_wave_count * sizeof *grown.free_waves);
    for (size_t set = 0; set < NAMED_SETS + ports + 1; set++)
        memcpy(grown.present + set * grown.words, matching->present + set * matching->words,
               matching->words * sizeof *grown.present);
    memcpy(grown.wanted_ports, matching->wanted_ports,
           2 * port_words(matching) * sizeof *grown.present);
    memcpy(grown.entry_at, matching->entry_at, ports * sizeof *grown.entry_at);
    memcpy(grown.reached, matching->reached, ports * sizeof *grown.reached);
    memcpy(grown.reached_from, matching->reached_from, ports * sizeof *grown.reached_from);
    grown.span = matching->span;
    grown.offset_count = matching->offset_count;
    grown.reached_count = matching->reached_count;
    grown.free_wave_count = matching->free_wave_count;
    grown.waves = matching->waves;
    matching_close(matching);
    *matching = grown;
    return true;
}

void matching_close(struct matching *matching) {
    free(matching->offsets);
    free(matching->free_waves);
    free(matching->present);
    free(matching->entry_at);
    free(matching->reached);
    free(matching->reached_from);
    free(matching->hops);
}

void matching_clear(struct matching *matching) {
    memset(matching->present, 0, set_words(matching) * sizeof *matching->present);
    for (takt_port port = 0; port < matching->ports; port++)
        matching->entry_at[port] = NO_ENTRY;
    matching->span = matching->offset_count = matching->free_wave_count = matching->waves = 0;
}

static inline uint32_t lowest_member(uint32_t word, uint64_t bits) {
    return word * 64 + (uint32_t)__builtin_ctzll(bits);
}

uint32_t matching_add(struct matching *matching, takt_node offset, uint32_t length) {
    uint32_t word = 0;
    while (matching->present[word] == UINT64_MAX)
        word++;
    uint32_t entry = lowest_member(word, ~matching->present[word]);
    matching->offsets[entry] =
        (struct matching_offset){.offset = offset, .left = length, .port = TAKT_NO_PORT};
    matching->offset_count++;
    matching->span = MAX(matching->span, word + 1);
    bit_set(matching->present, entry);
    bit_set(matching->open, entry);
    return entry;
}

static bool is_wanted(const struct matching *matching, takt_port port) {
    for (uint32_t word = 0; word < matching->span; word++)
        if (matching->wants[(size_t)port * matching->words + word])
            return true;
    return false;
}

size_t matching_list_wanted(struct matching *matching, takt_port *ports) {
    size_t count = 0;
    for (uint32_t word = 0; word < port_words(matching); word++)
        for (uint64_t bits = matching->wanted_ports[word]; bits; bits &= bits - 1) {
            const takt_port port = (takt_port)lowest_member(word, bits);
            if (port == matching->ports || !is_wanted(matching, port))
                bit_put(matching->wanted_ports, port, false);
            else if (!matching_serves(matching, port))
                ports[count++] = port;
        }
    return count;
}

static inline uint64_t urgency(const struct matching *matching, uint32_t entry) {
    return (uint64_t)matching->offsets[entry].left << 32 | entry;
}

/* The searches take `span` as an argument, so that the usual span of one word gets its own code.
 * Mostly there are one or two offsets to choose from, which needs no branch. */
ALWAYS_INLINE uint32_t find_open(const struct matching *matching, takt_port port,
                                 const uint64_t *eligible, uint32_t span) {
    const uint64_t *wants = matching->wants + (size_t)port * matching->words;
    uint64_t best = UINT64_MAX;
    for (uint32_t word = 0; word < span; word++) {
        uint64_t bits = wants[word] & matching->open[word] & eligible[word];
        if (!bits)
            continue;
        best = MIN(best, urgency(matching, word * 64 + 63 - (uint32_t)__builtin_clzll(bits)));
        do
            best = MIN(best, urgency(matching, lowest_member(word, bits)));
        while (bits &= bits - 1, bits & (bits - 1));
    }
    return (uint32_t)best;
}

/* Flips an augmenting path: `port` takes an open offset and passes its own to the port before it on
 * the path, and so on. */
ALWAYS_INLINE bool augment(struct matching *matching, takt_port port, const uint64_t *eligible,
                           uint32_t span) {
    uint32_t entry = find_open(matching, port, eligible, span);
    if (entry == NO_ENTRY)
        return false;
    bit_put(matching->open, entry, false);
    if (UNLIKELY(matching->offsets[entry].port != TAKT_NO_PORT))
        matching->entry_at[matching->offsets[entry].port] = NO_ENTRY;
    for (;; port = matching->reached_from[port]) {
        const uint32_t handed_on = matching->entry_at[port];
        matching->entry_at[port] = entry;
        matching->offsets[entry].port = port;
        if (handed_on == NO_ENTRY)
            break;
        entry = handed_on;
    }
    bit_set(matching->serving_ports, port);
    return true;
}

ALWAYS_INLINE void match_directly(struct matching *matching, const takt_port *ports, size_t count,
                                  const uint64_t *eligible, uint32_t span) {
    for (size_t i = 0; i < count; i++)
        if (!matching_serves(matching, ports[i]))
            augment(matching, ports[i], eligible, span);
}

ALWAYS_INLINE bool match(struct matching *matching, takt_port port, const uint64_t *eligible,
                         uint32_t span) {
    if (augment(matching, port, eligible, span))
        return true;
    for (uint32_t word = 0; word < span; word++)
        matching->seen[word] = matching->open[word];
    uint32_t count = 0;
    matching->reached[count++] = port;
    for (uint32_t i = 0; i < count; i++) {
        const takt_port from = matching->reached[i];
        for (uint32_t word = 0; word < span; word++) {
            uint64_t bits =
                matching->wants[(size_t)from * matching->words + word] & ~matching->seen[word];
            matching->seen[word] |= bits;
            for (; bits; bits &= bits - 1) {
                takt_port holder = matching->offsets[lowest_member(word, bits)].port;
                matching->reached_from[holder] = from;
                if (augment(matching, holder, eligible, span))
                    return true;
                matching->reached[count++] = holder;
            }
        }
    }
    matching->reached_count = count;
    return false;
}

ALWAYS_INLINE bool match_again(struct matching *matching, uint32_t span) {
    for (uint32_t i = 0; i < matching->reached_count; i++)
        if (augment(matching, matching->reached[i], matching->present, span))
            return true;
    return false;
}

void matching_match_directly(struct matching *matching, const takt_port *ports, size_t count,
                             const uint64_t *eligible) {
    if (matching->span == 1)
        match_directly(matching, ports, count, eligible, 1);
    else
        match_directly(matching, ports, count, eligible, matching->span);
}

bool matching_match(struct matching *matching, takt_port port, const uint64_t *eligible) {
    return matching->span == 1 ? match(matching, port, eligible, 1)
                               : match(matching, port, eligible, matching->span);
}

bool matching_match_again(struct matching *matching) {
    return matching->span == 1 ? match_again(matching, 1) : match_again(matching, matching->span);
}

void matching_match_most(struct matching *matching, const takt_port *ports, size_t count,
                         const uint64_t *eligible) {
    matching_match_directly(matching, ports, count, eligible);
    for (size_t i = 0; i < count; i++)
        if (!matching_serves(matching, ports[i]))
            matching_match(matching, ports[i], eligible);
}

static void retire(struct matching *matching, uint32_t entry) {
    matching->free_waves[matching->free_wave_count++] = matching->offsets[entry].wave;
    bit_put(matching->present, entry, false);
    bit_put(matching->started, entry, false);
    matching->offset_count--;
}

static struct wave_hop make_hop(struct matching *matching, takt_port port) {
    const uint32_t entry = matching->entry_at[port];
    struct matching_offset *offset = &matching->offsets[entry];
    if (offset->done == 0) {
        offset->wave = matching->free_wave_count ? matching->free_waves[--matching->free_wave_count]
                                                 : matching->waves++;
        bit_set(matching->started, entry);
    }
    offset->port = TAKT_NO_PORT;
    matching->entry_at[port] = NO_ENTRY;
    return (struct wave_hop){offset->offset, offset->wave, offset->done++, --offset->left, port};
}

size_t matching_hop(struct matching *matching, uint32_t *entries) {
    size_t count = 0;
    for (uint32_t word = 0; word < port_words(matching); word++) {
        for (uint64_t bits = matching->serving_ports[word]; bits; bits &= bits - 1) {
            const takt_port port = (takt_port)lowest_member(word, bits);
            if (matching_serves(matching, port)) {
                entries[count] = matching->entry_at[port];
                matching->hops[count++] = make_hop(matching, port);
            }
        }
        matching->serving_ports[word] = 0;
    }
    /* Waves are freed after all hops are made, so that none serves two offsets in one cycle. */
    for (size_t i = 0; i < count; i++)
        if (matching->hops[i].left == 0)
            retire(matching, entries[i]);
    for (uint32_t word = 0; word < matching->span; word++)
        matching->open[word] = matching->present[word];
    while (matching->span > 0 && matching->present[matching->span - 1] == 0)
        matching->span--;
    return count;
}
