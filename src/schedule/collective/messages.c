#include "schedule/collective/messages.h"

#include "core/sharing.h"

/* A message that brought something to a cell, in that cell's list. Lists count from 1. */
struct writer {
    uint32_t message, earlier;
};

struct listing {
    struct messages *messages;
    takt_error *error;
    uint32_t *last_writer;  /* by cell */
    struct writer *writers; /* by transfer, plus one */
    uint32_t *carrier;      /* by journey: its message */
    uint32_t *needed_by;    /* by message: the last that was found to need it */
};

static bool add_message(struct listing *listing, size_t first, size_t end) {
    struct messages *self = listing->messages;
    const struct collective *schedule = self->schedule;
    const uint32_t number = (uint32_t)self->list.count;
    const uint32_t link = link_channel(schedule, schedule->transfers.items[first].link)
                          << (schedule->symmetric ? schedule->node_bits : 0);
    struct collective_message message = {link_node(schedule, link), link_far(schedule, link),
                                         (uint32_t)(end - first), 0, self->needs.count};
    for (size_t i = first; i < end; i++) {
        const struct transfer transfer = schedule->transfers.items[i];
        const size_t cell = cell_of(schedule, transfer.piece, link_node(schedule, transfer.link));
        for (uint32_t at = listing->last_writer[cell]; at; at = listing->writers[at].earlier) {
            const uint32_t need = listing->writers[at].message;
            if (listing->needed_by[need] != number && list_push(&self->needs, need, listing->error))
                message.need_count++;
            listing->needed_by[need] = number;
        }
    }
    return list_push(&self->list, message, listing->error);
}

/* A relay's hop only extends the message that began the journey. */
static bool add_hop(struct listing *listing, size_t first, size_t end, bool reducing) {
    struct messages *self = listing->messages;
    const struct collective *schedule = self->schedule;
    const uint32_t leg = transfer_leg(schedule, first);
    if (!(leg & FROM_RELAY) && !add_message(listing, first, end))
        return false;
    const uint32_t number =
        leg & FROM_RELAY ? listing->carrier[leg / LEG_JOURNEY] : (uint32_t)self->list.count - 1;
    if (leg & FROM_RELAY)
        self->list.items[number].to = link_far(schedule, schedule->transfers.items[first].link);
    if (leg & TO_RELAY) {
        listing->carrier[leg / LEG_JOURNEY] = number;
        return true;
    }
    for (size_t i = first; i < end; i++) {
        const struct transfer transfer = schedule->transfers.items[i];
        uint32_t *last = &listing->last_writer[cell_of(schedule, transfer.piece,
                                                       link_far(schedule, transfer.link))];
        listing->writers[i + 1] = (struct writer){number, reducing ? *last : 0};
        *last = (uint32_t)i + 1;
    }
    return true;
}

static size_t list_of(const struct messages *self, takt_node node, bool received) {
    return self->schedule->symmetric ? received : 2 * (size_t)node + received;
}

/* A counting sort. */
static bool index_by_node(struct messages *self, takt_error *error) {
    const size_t lists = 2 * (size_t)self->schedule->request.network->nodes;
    size_t *starts = self->node_starts = allocate(lists + 2, sizeof *starts, error);
    self->by_node = allocate(2 * self->list.count, sizeof *self->by_node, error);
    if (!starts || !self->by_node)
        return false;
    for (size_t i = 0; i < self->list.count; i++) {
        starts[list_of(self, self->list.items[i].from, false) + 2]++;
        starts[list_of(self, self->list.items[i].to, true) + 2]++;
    }
    for (size_t i = 0; i < lists; i++)
        starts[i + 2] += starts[i + 1];
    for (uint32_t i = 0; i < self->list.count; i++) {
        self->by_node[starts[list_of(self, self->list.items[i].from, false) + 1]++] = i;
        self->by_node[starts[list_of(self, self->list.items[i].to, true) + 1]++] = i;
    }
    return true;
}

bool messages_list(struct messages *self, const struct collective *schedule, takt_error *error) {
    *self = (struct messages){.schedule = schedule};
    if (schedule->transfers.count >= UINT32_MAX)
        return refuse(error,
                      "this collective has too many messages to list; use a smaller network");
    struct listing listing = {self,
                              error,
                              allocate(collective_cells(schedule), sizeof(uint32_t), error),
                              allocate(schedule->transfers.count + 1, sizeof(struct writer), error),
                              allocate(schedule->journeys, sizeof(uint32_t), error),
                              allocate(schedule->transfers.count, sizeof(uint32_t), error)};
    for (uint32_t cycle = 1; cycle <= schedule->cycles; cycle++) {
        const size_t end = schedule->ends.items[cycle];
        for (size_t first = schedule->ends.items[cycle - 1], next = 0;
             first < end && error_free(error); first = next) {
            next = message_end(schedule, first, end);
            add_hop(&listing, first, next, cycle <= schedule->reducing_cycles);
        }
    }
    free(listing.last_writer);
    free(listing.writers);
    free(listing.carrier);
    free(listing.needed_by);
    return error_free(error) && index_by_node(self, error);
}

bool messages_list_shared(struct messages *self, const struct collective *schedule,
                          takt_error *error) {
    *self = (struct messages){0};
    if (sharing_begin(error))
        messages_list(self, schedule, error);
    sharing_copy(self, sizeof *self, error);
    self->schedule = schedule;
    sharing_move_list(&self->list, error);
    sharing_move_list(&self->needs, error);
    sharing_move(&self->by_node, 2 * self->list.count * sizeof *self->by_node, error);
    sharing_move(&self->node_starts,
                 (2 * (size_t)schedule->request.network->nodes + 2) * sizeof(size_t), error);
    return sharing_end(error);
}

void messages_free(struct messages *self) {
    sharing_free(self->list.items);
    sharing_free(self->needs.items);
    sharing_free(self->by_node);
    sharing_free(self->node_starts);
}

struct message_span messages_at(const struct messages *self, takt_node node, bool received) {
    const size_t *starts = self->node_starts + list_of(self, node, received);
    return (struct message_span){self->by_node + starts[0], self->by_node + starts[1]};
}

takt_node message_peer(const struct messages *self, uint32_t message, takt_node node,
                       bool received) {
    const takt_network *network = self->schedule->request.network;
    const struct collective_message *item = &self->list.items[message];
    if (!self->schedule->symmetric)
        return received ? item->from : item->to;
    return network_product(network, node, received ? network_inverse(network, item->to) : item->to);
}
