/* Takes digit_all_port.c through cycles whose hops nobody wants, about three times as fast. It
 * makes the same choices, but only on complete digits, while all ports are critical and no offset
 * is. Sets of ports and of entries are single words, and loops over all of them are vectorised. */
#ifndef TAKT_SCHEDULE_ALLTOALL_SEEKER_H
#define TAKT_SCHEDULE_ALLTOALL_SEEKER_H

#include "schedule/alltoall/digit_words.h"

enum { SEEKER_ROOM = 32 };

/* Entries are those of matching.h. Starts zeroed, before the first cycle. */
struct seeker {
    uint32_t present, started;
    unsigned span; /* the entries that were ever used */
    takt_node offsets[SEEKER_ROOM];
    uint32_t lengths[SEEKER_ROOM], left[SEEKER_ROOM];
    uint32_t ports_wanted[SEEKER_ROOM]; /* by entry */
    uint32_t wants[SEEKER_ROOM];        /* by port */
};

/* For fewer than SEEKER_ROOM ports. False if the entries ran out, which leaves both states
 * undefined. */
bool seeker_run(struct seeker *seeker, struct digit_words *words, uint32_t cycles);

enum { BOOKMARKS = 64 };

/* The state after every `spacing` cycles. They have no pointers, so they can be sent to other
 * ranks. Those after the first `found` are empty. */
struct bookmarks {
    uint32_t spacing, found;
    struct bookmark {
        struct seeker seeker;
        struct odometer odometer;
    } items[BOOKMARKS];
};

/* Finds those up to cycle `last`, unless the entries run out. */
void seeker_scout(struct bookmarks *bookmarks, const takt_network *network, uint32_t last);

#endif
