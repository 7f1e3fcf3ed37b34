/* The exact test: does a schedule deliver every permutation without a conflict? It takes one pass
 * over the hops, and memory for the slots only. Nothing here is collective. */
#ifndef TAKT_SCHEDULE_VERIFY_H
#define TAKT_SCHEDULE_VERIFY_H

#include "schedule/schedule.h"

enum flaw_kind {
    FLAW_CONFLICT,          /* two offsets in a slot differ both before and after it */
    FLAW_WRONG_DESTINATION, /* an offset's hops lead to another node */
    FLAW_MISSING_ROUTE,     /* an offset other than 0 has no hop */
    FLAW_DOUBLE_HOP,        /* an offset hops again in the same cycle; it is followed no further */
    FLAW_DEAD_LINK,         /* a link that may be taken is dead */
    FLAW_KINDS
};

enum { FLAWS_LISTED = 20, FLAW_LINES = 32 };

#define MAX_VERIFIED_HOPS 1e11

struct flaw {
    enum flaw_kind kind;
    unsigned offset_count;
    takt_node offsets[2];
    /* From node 0: where each offset enters the conflicting slot, or where a wrong one ends. */
    takt_node nodes[2];
    struct slot slot; /* the last or the second hop, outside a conflict; cycle 0 if there is none */
    bool on_link;     /* a repair's flaw, at nodes[0] and the slot's port */
    size_t line_count;
    uint32_t lines[FLAW_LINES];
};

struct verdict {
    uint64_t hops;
    uint64_t counts[FLAW_KINDS]; /* slots for conflicts, offsets for the others */
    size_t listed;               /* at most FLAWS_LISTED of each kind*/
    struct flaw flaws[FLAW_KINDS * FLAWS_LISTED];
};

/* False only if the test could not be made. The schedule passes if no flaw is listed. */
bool verify_schedule(struct schedule *schedule, struct verdict *verdict, takt_error *error);

/* Fills in a zeroed verdict, on a Cayley graph. `stripe` is as in struct forest. */
bool verify_offsets(struct schedule *schedule, takt_node stripe, struct verdict *verdict,
                    takt_error *error);

/* Counts a further flaw, and returns its place in the list; NULL once its kind has enough there. */
struct flaw *verdict_add(struct verdict *verdict, enum flaw_kind kind);

const char *flaw_name(enum flaw_kind kind);

/* A whole permutation on which a flaw shows: the identity, but for a few nodes. */
struct counterexample {
    unsigned packets; /* those that collide, or the one that is lost */
    takt_node sources[2], destinations[2];
    takt_node swaps[2][2];
};

struct counterexample counterexample_for(const takt_network *network, const struct flaw *flaw);
takt_node counterexample_destination(const struct counterexample *counterexample, takt_node source);

#endif
