/* The test for schedules on networks that are not Cayley graphs. Each port must permute the nodes,
 * with an absent link taken as a wait. Then equal words lead back to one source or on to one
 * destination, so it is enough that each slot's words agree before it or after it. */
#ifndef TAKT_SCHEDULE_VERIFY_WORDS_H
#define TAKT_SCHEDULE_VERIFY_WORDS_H

#include "schedule/verify.h"

/* For a schedule that has a word for each colour: colour * nodes + destination names it. The
 * packets of one colour come from different banks, and go to different banks. So words of one
 * colour need not agree in their first hops within a bank, or in their last. */
struct word_colours {
    uint32_t count;
    uint32_t bank_ports[2]; /* a bit for each port within a source's bank; a destination's */
};

/* Fills in a zeroed verdict, whose flaws name only their kinds. The schedule needs a `word_for`. */
bool verify_words(const struct schedule *schedule, const struct word_colours *colours,
                  struct verdict *verdict, takt_error *error);

#endif
