/* Merges sub-schedules that share no slot into one schedule. Each cycle is stretched into
 * *subcycles*, so that every colour of a group permutation has one of its own. */
#ifndef TAKT_SCHEDULE_INTERLEAVE_INTERLEAVE_H
#define TAKT_SCHEDULE_INTERLEAVE_INTERLEAVE_H

#include "schedule/interleave/avoidance.h"
#include "workload/traffic.h"

struct subschedules {
    struct schedule *parts[PARTS]; /* all but PLAIN are optional */
    /* Picks each packet's part. Without it, odd colours take a MIRRORED part if there is one, and
     * share their subcycle with the colour before. */
    struct avoidance *avoidance;
};

/* How many cycles each cycle of the parts becomes. */
static inline uint32_t interleave_stretch(const struct subschedules *subschedules,
                                          uint32_t colours) {
    return subschedules->parts[MIRRORED] && !subschedules->avoidance ? (colours + 1) / 2 : colours;
}

/* Collective. Takes ownership of the sub-schedules, also when it fails or there is an error
 * already. */
struct schedule *interleave_schedule(struct subschedules subschedules,
                                     const struct traffic *traffic, takt_error *error);

#endif
