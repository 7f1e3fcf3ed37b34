/* The test for plans on other networks than Cayley graphs. Each port must permute the nodes, with
 * an absent link taken as a wait. Then equal words lead back to one source or on to one
 * destination, so it is enough that each slot's words agree before it or after it. */
#ifndef TAKT_PLAN_VERIFY_WORDS_H
#define TAKT_PLAN_VERIFY_WORDS_H

#include "plan/verify.h"

/* Fills in a zeroed verdict, whose flaws name only their kinds. The plan must be able to `spell`.
 */
bool verify_words(const struct plan *plan, struct verdict *verdict, struct error *error);

#endif
