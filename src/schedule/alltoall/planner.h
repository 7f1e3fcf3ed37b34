/* The interface of the all-to-all planners. Each one's state starts with a struct alltoall. */
#ifndef TAKT_SCHEDULE_ALLTOALL_PLANNER_H
#define TAKT_SCHEDULE_ALLTOALL_PLANNER_H

#include "schedule/alltoall/matching.h"

/* The time of a hop in alltoall_next(), in the words of a `word_rate`. Measured. */
#define WORDS_PER_LISTED_STEP 450

struct planner {
    size_t state_bytes;
    /* Sizes everything but the waves. */
    bool (*measure)(struct alltoall *alltoall, takt_error *error);
    /* Optional: lets hops be asked for before the waves are counted. */
    bool (*start)(struct alltoall *alltoall, takt_error *error);
    /* Optional: for planners that have not counted the waves by then. */
    bool (*prepare)(struct alltoall *alltoall, takt_error *error);
    void (*rewind)(struct alltoall *alltoall);
    /* Leaves one cycle's hops in matching.hops. */
    size_t (*next)(struct alltoall *alltoall);
    /* Optional: passes over some of so many cycles quickly, and returns how many. */
    uint32_t (*skip)(struct alltoall *alltoall, uint32_t cycles);
    /* Optional. */
    void (*release)(struct alltoall *alltoall);
};

struct alltoall {
    const struct planner *planner;
    const takt_network *network;
    bool single_port;
    struct alltoall_size size;
    uint64_t position;
    uint32_t under_way;    /* waves between two hops */
    double words_per_step; /* see alltoall_words_to_skip() */
    struct bookmarks *bookmarks;
    uint64_t *port_loads;
    struct matching matching;
    uint32_t *hop_entries; /* for matching_hop() */
};

extern const struct planner digit_single_port_planner;
extern const struct planner digit_all_port_planner;
extern const struct planner cayley_planner;

/* Refuses a schedule that takes at least `cycles`, if that is too many. */
bool alltoall_check_length(const struct alltoall *alltoall, uint64_t cycles, takt_error *error);

/* Sets the hops and the lower bound from `port_loads`, and the cycles to that bound. */
bool alltoall_set_bound(struct alltoall *alltoall, uint32_t longest_offset, takt_error *error);

#endif
