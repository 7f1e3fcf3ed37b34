/* Weaves schedules that share no slot into one plan, and stretches its cycles until each colour of
 * a group permutation has a turn of its own. */
#ifndef TAKT_PLAN_WEAVE_WEAVE_H
#define TAKT_PLAN_WEAVE_WEAVE_H

#include "plan/weave/dodge.h"
#include "traffic/traffic.h"

struct strands {
    struct plan *parts[PARTS]; /* all but PLAIN are optional */
    /* Picks each packet's part. Without it, odd colours take a MIRRORED part if there is one, and
     * share their turn with the colour before. */
    struct dodge *dodge;
};

/* How many cycles each cycle of the parts becomes. */
static inline uint32_t weave_stretch(const struct strands *strands, uint32_t colours) {
    return strands->parts[MIRRORED] && !strands->dodge ? (colours + 1) / 2 : colours;
}

/* Takes over the strands, also when it fails or there is an error already. */
struct plan *weave_plan(struct strands strands, const struct traffic *traffic, struct error *error);

#endif
