#include "core/progress.h"
#include "schedule/collective/collective.h"

/* A *place* is a cell, or after all of those, a journey. A piece's cells fill an odd number of
 * cache lines, so that a node's spread over the cache's sets. */
static size_t cell_place(const struct collective *self, size_t piece, takt_node node) {
    return piece * (ceil_div(self->request.network->nodes, 8) | 1) * 8 + node;
}

static size_t journey_place(const struct collective *self, uint32_t journey) {
    return cell_place(self, collective_pieces(self), 0) + journey;
}

ALWAYS_INLINE size_t place_of(const struct collective *self, size_t transfer, uint32_t relay,
                              takt_node node) {
    const uint32_t leg = transfer_leg(self, transfer);
    return leg & relay ? journey_place(self, leg / LEG_JOURNEY)
                       : cell_place(self, self->transfers.items[transfer].piece, node);
}

ALWAYS_INLINE void prefetch_cells(const struct collective *self, size_t index,
                                  const double *ready) {
    enum { AHEAD = 24 };
    if (self->symmetric || index + AHEAD >= self->transfers.count)
        return;
    const struct transfer later = self->transfers.items[index + AHEAD];
    __builtin_prefetch(&ready[cell_place(self, later.piece, link_node(self, later.link))]);
    __builtin_prefetch(&ready[cell_place(self, later.piece, self->far[later.link])]);
}

/* Returns when the message has arrived. */
static double send(const struct collective *self, size_t first, size_t end, double *ready,
                   double *link_free) {
    const struct transfer *transfers = self->transfers.items;
    const uint32_t link = transfers[first].link;
    const struct hop_time hop =
        link_hop_time(self->request.links, link_node(self, link), link_port(self, link),
                      message_bytes(self, end - first));
    double start = link_free[link_channel(self, link)];
    for (size_t i = first; i < end; i++) {
        prefetch_cells(self, i, ready);
        start =
            MAX(start, ready[place_of(self, i, FROM_RELAY, link_node(self, transfers[i].link))]);
    }
    link_free[link_channel(self, link)] = start + hop.busy;
    const double arrival = start + hop.busy + hop.latency;
    for (size_t i = first; i < end; i++) {
        double *time = &ready[place_of(self, i, TO_RELAY, link_far(self, transfers[i].link))];
        *time = MAX(*time, arrival);
    }
    return arrival;
}

double collective_time(const struct collective *self, takt_error *error) {
    const size_t bytes = journey_place(self, self->journeys) * sizeof(double);
    double *ready = allocate_pages(bytes, error);
    double *link_free = allocate(collective_channels(self), sizeof *link_free, error);
    double completion = 0;
    struct progress progress = progress_begin("timing the collective", self->cycles);
    for (uint32_t cycle = 1; ready && link_free && cycle <= self->cycles; cycle++) {
        /* An allreduce begins to gather when the reduction has ended everywhere. */
        for (size_t i = 0; cycle == self->reducing_cycles + 1 && i < collective_channels(self); i++)
            link_free[i] = completion;
        const size_t end = self->ends.items[cycle];
        for (size_t first = self->ends.items[cycle - 1], next = 0; first < end; first = next) {
            next = message_end(self, first, end);
            const double arrival = send(self, first, next, ready, link_free);
            completion = MAX(completion, arrival);
        }
        if (cycle % 64 == 0)
            progress_update(&progress, cycle);
    }
    release_pages(ready, bytes);
    free(link_free);
    return completion;
}
