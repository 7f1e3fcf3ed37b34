/* A static schedule as the packet engine sees it. A packet carries an opaque cursor, and the
 * schedule says in which slot it hops next. Nothing here is collective. */
#ifndef TAKT_SCHEDULE_SCHEDULE_H
#define TAKT_SCHEDULE_SCHEDULE_H

#include "core/column.h"
#include "core/sharing.h"
#include "network/dead_links.h"

typedef uint32_t slot_id; /* an index into schedule.slots */
typedef uint32_t schedule_cursor;

#define NO_SLOT UINT32_MAX /* the packet has no further hop */

struct slot {
    uint32_t cycle; /* from 1 */
    takt_port port;
};

/* A word that sorts as slots do. */
static inline uint64_t slot_key(uint32_t cycle, takt_port port) {
    return (uint64_t)cycle << 16 | port;
}

static inline struct slot slot_of_key(uint64_t key) {
    return (struct slot){(uint32_t)(key >> 16), (takt_port)key};
}

/* Packets about to start; at most BATCH. */
struct departures {
    size_t count;
    const uint32_t *ids;
    const takt_node *sources, *destinations;
};

struct schedule;

struct schedule_ops {
    const char *form; /* names the layout of the exported columns: "trees", "table", ... */
    void (*start)(const struct schedule *schedule, const struct departures *departures,
                  schedule_cursor *cursors, slot_id *first_slots);
    /* For packets that have all just hopped in `slot`; at most BATCH. The engine makes its calls
     * for one slot in a row, so a schedule may keep something from one call to the next. A user's
     * table may answer with a slot that is not in a later cycle: the engine reports that. */
    void (*advance)(struct schedule *schedule, slot_id slot, schedule_cursor *cursors, size_t count,
                    slot_id *next_slots);
    /* The compact form that traces and schedule files store, named relative to /schedule. */
    bool (*export)(const struct schedule *schedule, column_list *columns, takt_error *error);
    void (*release)(struct schedule *schedule);
};

struct schedule {
    const struct schedule_ops *ops;
    const takt_network *network;
    const char *method; /* how it was made: "two-sided", "file", ... */
    uint32_t cycles;
    double mean_hops;   /* over all offsets, offset 0 included */
    struct slot *slots; /* those in use, sorted by cycle and port */
    uint32_t slot_count;
    /* Where the network is no Cayley graph, a schedule has one word of slots for each node, which
     * leads there from node 0 if absent links count as waits. Returns its length, at most `cycles`.
     */
    size_t (*word_for)(const struct schedule *schedule, takt_node destination, slot_id *word);
    /* Needed where a packet's slots depend on more than its offset: fills in the zeroed table that
     * schedule_predecessors() returns. */
    void (*find_predecessors)(struct schedule *schedule, slot_id *predecessors, takt_error *error);
    /* In place of `advance`, where a packet's way depends on the node that it has reached. */
    void (*advance_at)(struct schedule *schedule, slot_id slot, const takt_node *nodes,
                       schedule_cursor *cursors, size_t count, slot_id *next_slots);
    uint32_t round; /* of the permutations that run back to back; the engine sets it */
    /* Optional, and collective: the engine calls it after it has set `round`. */
    void (*enter_round)(struct schedule *schedule, takt_error *error);
};

static inline void schedule_advance(struct schedule *schedule, slot_id slot, const takt_node *nodes,
                                    schedule_cursor *cursors, size_t count, slot_id *next_slots) {
    if (schedule->advance_at)
        schedule->advance_at(schedule, slot, nodes, cursors, count, next_slots);
    else
        schedule->ops->advance(schedule, slot, cursors, count, next_slots);
}

/* Begins a kind's `*_share`: gives every rank the builder's struct of `bytes`, and its slots. After
 * an error it frees the schedule and returns NULL. */
static inline void *schedule_share(struct schedule *built, size_t bytes,
                                   const struct schedule_ops *ops, const takt_network *network,
                                   takt_error *error) {
    struct schedule *schedule = built ? built : allocate(1, bytes, error);
    if (!sharing_copy(schedule, bytes, error) || !schedule) {
        if (schedule)
            ops->release(schedule);
        return NULL;
    }
    schedule->ops = ops;
    schedule->network = network;
    sharing_move(&schedule->slots, schedule->slot_count * sizeof *schedule->slots, error);
    return schedule;
}

static inline void schedule_free(struct schedule *schedule) {
    if (schedule)
        schedule->ops->release(schedule);
}

#endif
