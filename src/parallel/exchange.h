/* What crosses between ranks at a cycle boundary: at most one message for each neighbour.
 * Only neighbours wait for each other, and nothing costs O(ranks) per cycle. */
#ifndef TAKT_PARALLEL_EXCHANGE_H
#define TAKT_PARALLEL_EXCHANGE_H

#include "core/memory.h"
#include "parallel/team.h"

struct mailbox {
    int rank;
    bool due; /* a message passes in this cycle, even if empty; both ends must agree */
    byte_list bytes;
    size_t taken; /* how far the model has read an inbox */
};

struct mailboxes {
    LIST(struct mailbox) list;
    int *index_of_rank; /* one more than the index into the list; 0 for strangers */
};

struct exchange {
    const struct team *team;
    /* If set, the model gives each inbox's byte count before the cycle's exchange begins. */
    bool sizes_known;
    struct mailboxes outgoing, incoming;
    LIST(MPI_Request) requests;
    uint64_t bytes_sent, messages;
    double waiting_seconds;
};

/* Not collective. Start from a zeroed exchange with `team` set, and name every neighbour before
 * the first cycle; naming one twice does no harm. */
bool exchange_connect(struct exchange *exchange, struct mailboxes *side, int rank,
                      struct error *error);
void exchange_free(struct exchange *exchange);

static inline struct mailbox *mailbox_of(const struct mailboxes *side, int rank) {
    return &side->list.items[side->index_of_rank[rank] - 1];
}

/* Between these two, no mailbox may be touched. After the end, the inboxes hold what came. */
void exchange_begin(struct exchange *exchange);
void exchange_end(struct exchange *exchange, struct error *error);

/* Empties all mailboxes for the next cycle. */
void exchange_clear(struct exchange *exchange);

#endif
