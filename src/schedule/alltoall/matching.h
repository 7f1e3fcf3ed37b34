/* A bipartite matching, redone each cycle, between ports and the offsets in flight. Each offset
 * occupies the lowest free *entry* of a table, and sets of entries are bit sets. */
#ifndef TAKT_SCHEDULE_ALLTOALL_MATCHING_H
#define TAKT_SCHEDULE_ALLTOALL_MATCHING_H

#include "schedule/alltoall/alltoall.h"

#define NO_ENTRY UINT32_MAX

struct matching_offset {
    takt_node offset;
    wave_id wave; /* from the first hop on, so that a waiting offset costs none */
    uint32_t done, left;
    takt_port port; /* in this cycle, or TAKT_NO_PORT */
};

struct matching {
    takt_port ports;
    uint32_t words; /* in each set */
    uint32_t span;  /* the words that hold any offset */
    struct matching_offset *offsets;
    uint32_t offset_count;

    uint64_t *present;
    uint64_t *started; /* has made a hop */
    uint64_t *open;    /* may still be given to a port in this cycle */
    uint64_t *chosen;  /* scratch for the caller */
    uint64_t *seen;    /* by the last search */
    uint64_t *wants;   /* a set per port, and a dummy for port number `ports` */

    /* Supersets of the ports that are wanted and that are matched, so that idle ports cost
     * nothing. */
    uint64_t *wanted_ports, *serving_ports;

    uint32_t *entry_at;                /* by port: its match in this cycle, or NO_ENTRY */
    takt_port *reached, *reached_from; /* the last search's ports, and the tree over them */
    uint32_t reached_count;

    wave_id *free_waves;
    uint32_t free_wave_count, waves;
    struct wave_hop *hops;
};

/* `matching` starts zeroed. Opening it again resizes and clears it. */
bool matching_open(struct matching *matching, takt_port ports, uint32_t entries, takt_error *error);
void matching_close(struct matching *matching);
void matching_clear(struct matching *matching);

static inline uint32_t matching_capacity(const struct matching *matching) {
    return matching->words * 64;
}

/* Doubles the capacity, which moves the sets. */
bool matching_grow(struct matching *matching, takt_error *error);

/* Returns the offset's entry. The table must not be full. */
uint32_t matching_add(struct matching *matching, takt_node offset, uint32_t length);

static inline void bit_put(uint64_t *set, uint32_t index, bool member) {
    uint64_t *word = &set[index / 64];
    *word = (*word & ~(UINT64_C(1) << index % 64)) | (uint64_t)member << index % 64;
}

static inline void matching_set_want(struct matching *matching, uint32_t entry, takt_port port,
                                     bool wanted) {
    bit_put(matching->wants + (size_t)port * matching->words, entry, wanted);
    bit_set(matching->wanted_ports, port);
}

/* Lists the idle ports that some offset wants, and returns their number. */
size_t matching_list_wanted(struct matching *matching, takt_port *ports);

static inline bool matching_serves(const struct matching *matching, takt_port port) {
    return matching->entry_at[port] != NO_ENTRY;
}

/* Gives each idle one of `ports` an open offset out of `eligible` that wants it, if there is one.
 * The one with the fewest hops left goes first, so that a port's backlog sits in few waves. */
void matching_match_directly(struct matching *matching, const takt_port *ports, size_t count,
                             const uint64_t *eligible);

/* Matches an idle port along an augmenting path that ends at an open offset in `eligible`. Matched
 * offsets stay matched. So do ports, except one that the open offset already had. */
bool matching_match(struct matching *matching, takt_port port, const uint64_t *eligible);

/* Resumes a failed matching_match(), accepting any open offset, including those added since. */
bool matching_match_again(struct matching *matching);

/* Serves as many of `ports` as can be, the earlier ones by preference. */
void matching_match_most(struct matching *matching, const takt_port *ports, size_t count,
                         const uint64_t *eligible);

/* Makes the matched hops, lists them in `hops` by rising port and starts the next cycle. entries[i]
 * gets the entry of hops[i]. The caller must then update those offsets' wants. */
size_t matching_hop(struct matching *matching, uint32_t *entries);

#endif
