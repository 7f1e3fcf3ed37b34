/* The schedule of an all-to-all: which offset's wave takes which port in each cycle. It is
 * produced cycle by cycle and never stored. Every rank that asks gets the same one. */
#ifndef TAKT_SCHEDULE_ALLTOALL_ALLTOALL_H
#define TAKT_SCHEDULE_ALLTOALL_ALLTOALL_H

#include "core/dry_run.h"
#include "network/dead_links.h"

/* A *wave* is the N blocks, one from each node, that take the same offset in step. Its id names the
 * buffer that holds it from its first hop to its last; another offset may use that buffer from the
 * next cycle on. */
typedef uint32_t wave_id;

struct wave_hop {
    takt_node offset;
    wave_id wave;
    uint32_t done, left; /* hops of the offset before this one, and after it */
    takt_port port;
};

struct alltoall_size {
    uint32_t cycles;
    uint32_t lower_bound; /* for any schedule of the digits' paths, or else of shortest ones */
    uint32_t waves;       /* wave ids are below this */
    uint64_t hops;        /* the sum of all offsets' lengths */
    const uint64_t *port_loads;
    bool estimated; /* by a dry run; then there are no hops to ask for */
};

struct alltoall;

/* Cheap, even where the schedule would be long: it sizes everything but `waves`.
 * Refuses a schedule of more than MAX_CYCLES / 2 cycles. `network` must outlive it. */
struct alltoall *alltoall_open(const takt_network *network, bool single_port, takt_error *error);
struct footprint alltoall_footprint(const takt_network *network, bool single_port);
void alltoall_free(struct alltoall *alltoall);

/* One of these two is needed before alltoall_next(), which may fail into the same `error`. The
 * first fills in `waves`, which may cost a pass over the schedule; the second may leave it 0. */
bool alltoall_prepare(struct alltoall *alltoall, takt_error *error);
bool alltoall_start(struct alltoall *alltoall, takt_error *error);

/* `waves`, or a guess at it. */
uint32_t alltoall_usual_waves(const struct alltoall *alltoall);

const struct alltoall_size *alltoall_size(const struct alltoall *alltoall);

/* The next cycle's hops, by rising port, valid until the next call; none after the last cycle. */
size_t alltoall_next(struct alltoall *alltoall, const struct wave_hop **hops);

/* Passes over so many cycles. Waves may have other ids afterwards, until the next rewind. */
void alltoall_skip(struct alltoall *alltoall, uint32_t cycles);

/* Skips start from the last of these that has been found; see seeker.h. NULL if the schedule has
 * none. */
struct bookmarks *alltoall_bookmarks(const struct alltoall *alltoall);

/* The time that it takes to skip all cycles, in the words of a `word_rate`. */
double alltoall_words_to_skip(const struct alltoall *alltoall);

/* Goes back to before the first cycle. */
void alltoall_rewind(struct alltoall *alltoall);

/* Changes with every call that moves through the cycles. */
uint64_t alltoall_position(const struct alltoall *alltoall);

#endif
