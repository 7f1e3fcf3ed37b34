/* A collective as its nodes would run it: messages from end to end, each of which waits only for
 * those that bring its pieces. A symmetric schedule has one list, which every node both sends and
 * receives. */
#ifndef TAKT_SCHEDULE_COLLECTIVE_MESSAGES_H
#define TAKT_SCHEDULE_COLLECTIVE_MESSAGES_H

#include "schedule/collective/collective.h"

struct collective_message {
    takt_node from, to; /* in a symmetric schedule, node 0 and the offset */
    uint32_t pieces;
    uint32_t need_count;
    size_t first_need;
};

/* Messages by number, in the order of the cycles. */
struct message_span {
    const uint32_t *first, *end;
};

struct messages {
    const struct collective *schedule;
    LIST(struct collective_message) list;
    LIST(uint32_t) needs;
    /* The messages that each node sends, and then those that each receives. */
    uint32_t *by_node;
    size_t *node_starts;
};

/* Call messages_free() even if it fails. `schedule` must outlive them. */
bool messages_list(struct messages *self, const struct collective *schedule, takt_error *error);
/* The same, collective: one rank of each host lists them. */
bool messages_list_shared(struct messages *self, const struct collective *schedule,
                          takt_error *error);
void messages_free(struct messages *self);

struct message_span messages_at(const struct messages *self, takt_node node, bool received);

/* The other end of a message that `node` sends or receives. */
takt_node message_peer(const struct messages *self, uint32_t message, takt_node node,
                       bool received);

static inline struct message_span message_needs(const struct messages *self, uint32_t message) {
    const uint32_t *first = self->needs.items + self->list.items[message].first_need;
    return (struct message_span){first, first + self->list.items[message].need_count};
}

#endif
