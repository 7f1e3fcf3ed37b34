/* Carries a healthy network's symmetric schedule over faults, where listing every chunk would take
 * too much. Each dead link gets a fixed detour, and each dead node a stand-in. A healthy cycle
 * becomes a *beat* of `stretch` cycles, and is put off until the pieces that it sends have come. */
#include "schedule/collective/fabric.h"
#include "schedule/repair/proof.h"

/* What a schedule's length is taken to grow with: the detours' period for each of its `cycles`, and
 * their latency for each that `waits` for the one before. */
struct weights {
    takt_port ports;
    uint64_t cycles, waits;
};

static uint64_t likely_length(void *context, uint32_t period, const uint32_t *latencies) {
    const struct weights *weights = context;
    uint32_t transit = period;
    for (takt_port port = 0; port < weights->ports; port++)
        transit = MAX(transit, latencies[port]);
    return period * weights->cycles + transit * weights->waits;
}

/* Of a message of so many pieces, on the slowest link. */
static struct hop_time slowest_hop(const struct collective *self, size_t pieces) {
    struct hop_time slowest = {0};
    for (takt_port port = 0; port < self->request.network->ports; port++) {
        const struct hop_time hop =
            link_hop_time(self->request.links, 0, port, message_bytes(self, pieces));
        slowest = hop.busy + hop.latency > slowest.busy + slowest.latency ? hop : slowest;
    }
    return slowest;
}

/* Overlapping needs many short cycles, each of which pays a link's latency. So it gains only if
 * few cycles wait for the one before, and sending a piece takes much longer than that latency. */
static bool overlap_pays(const struct collective *self, uint64_t waits) {
    enum { MARGIN = 4 };
    const struct hop_time hop = self->request.links ? slowest_hop(self, 1) : (struct hop_time){0};
    return self->lower_bound >= MARGIN * waits && hop.busy >= MARGIN * hop.latency;
}

bool plan_stretch(struct collective *self, const struct collective_request *faulty, uint32_t depth,
                  takt_error *error) {
    enum { USUAL_PERIOD = 2, USUAL_LATENCY = 3, DETOUR_NANOSECONDS = 3000 };
    const takt_network *network = faulty->network;
    const double links = (double)faulty->dead->count;
    const uint64_t waits = (uint64_t)collective_phases(self) * depth;
    const bool overlaps = !faulty->never_overlaps && overlap_pays(self, waits);
    struct weights weights = {network->ports, overlaps ? self->lower_bound : 0,
                              overlaps ? waits : 1};
    self->stretch = overlaps ? USUAL_PERIOD : USUAL_LATENCY;
    if (dry_run_forgoes(links * DETOUR_NANOSECONDS,
                        (struct footprint){0, repair_footprint(network, links).peak}))
        return true;
    bool *used = allocate(network->ports, sizeof *used, error);
    self->detoured = allocate(network->ports, sizeof *self->detoured, error);
    if (!used || !self->detoured) {
        free(used);
        return false;
    }
    memset(used, true, network->ports);
    const struct detour_request request = {network, faulty->dead,  faulty->reach,
                                           used,    likely_length, &weights};
    struct detours detours;
    if (detours_plan(&detours, &request, error)) {
        self->transit = verify_detours(network, &detours, overlaps ? detours.period : MAX_PERIOD,
                                       faulty->dead, faulty->reach, error);
        self->stretch = overlaps ? MIN(detours.period, self->transit) : self->transit;
    }
    for (size_t i = 0; error_free(error) && i < detours.list.count; i++)
        self->detoured[detours.list.items[i].port] += (int64_t)detours.list.items[i].hop_count - 1;
    detours_free(&detours);
    free(used);
    return error_free(error);
}

/* When each healthy cycle begins, counted from 0 like those cycles, and then when the last ends.
 * The caller frees them. */
static uint64_t *find_starts(const struct collective *self, takt_error *error) {
    const uint64_t wait = ceil_div(self->transit, self->stretch) * self->stretch;
    uint64_t *starts = allocate(self->cycles + (size_t)1, sizeof *starts, error);
    uint32_t *written = allocate(collective_cells(self), sizeof *written, error); /* a cycle */
    for (uint32_t cycle = 0; starts && written && cycle < self->cycles; cycle++) {
        const struct transfer *first = self->transfers.items + self->ends.items[cycle];
        const struct transfer *end = self->transfers.items + self->ends.items[cycle + 1];
        uint32_t needed = 0;
        for (const struct transfer *at = first; at < end; at++)
            needed = MAX(needed, written[cell_of(self, at->piece, link_node(self, at->link))]);
        for (const struct transfer *at = first; at < end; at++)
            written[cell_of(self, at->piece, link_far(self, at->link))] = cycle + 1;
        if (needed)
            starts[cycle] = MAX(starts[cycle], starts[needed - 1] + wait);
        starts[cycle + 1] =
            starts[cycle] + (cycle + 1 < self->cycles ? self->stretch : self->transit);
    }
    free(written);
    return starts;
}

static size_t longest_message(const struct collective *self, uint32_t cycle) {
    const size_t end = self->ends.items[cycle + 1];
    size_t pieces = 0;
    for (size_t first = self->ends.items[cycle], next = 0; first < end; first = next) {
        next = message_end(self, first, end);
        pieces = MAX(pieces, next - first);
    }
    return pieces;
}

/* Detours hold only if all links keep step, and any link may have to carry the longest message that
 * is under way. */
double stretched_time(const struct collective *self, takt_error *error) {
    uint64_t *starts = find_starts(self, error);
    double completion = 0;
    for (uint32_t cycle = 0; starts && error_free(error) && cycle < self->cycles; cycle++) {
        size_t pieces = 0;
        for (uint32_t i = cycle + 1; i-- > 0 && starts[i] + self->transit > starts[cycle];)
            pieces = MAX(pieces, longest_message(self, i));
        const struct hop_time hop = slowest_hop(self, pieces);
        completion += (hop.busy + hop.latency) * (double)(starts[cycle + 1] - starts[cycle]);
    }
    free(starts);
    return completion;
}

/* A transfer is listed in the cycle by which it has arrived. */
bool stretch_cycles(struct collective *self, takt_error *error) {
    uint64_t *starts = find_starts(self, error);
    const uint64_t cycles = starts ? starts[self->cycles] : 0;
    if (cycles > MAX_CYCLES)
        takt_fail(error, TAKT_BAD_INPUT, "the detours round these faults would take over %u cycles",
                  MAX_CYCLES);
    if (starts && error_free(error) && list_reserve(&self->ends, cycles - self->cycles, error)) {
        for (uint64_t cycle = cycles, arrived = self->cycles; cycle > 0; cycle--) {
            arrived -= arrived > 0 && starts[arrived - 1] + self->transit > cycle;
            self->ends.items[cycle] = self->ends.items[arrived];
        }
        self->ends.count = cycles + 1;
        self->cycles = (uint32_t)cycles;
        if (self->reducing_cycles > 0)
            self->reducing_cycles = (uint32_t)starts[self->reducing_cycles - 1] + self->transit;
        for (size_t i = 0; i < self->transfers.count; i++)
            self->hops += (double)self->detoured[link_port(self, self->transfers.items[i].link)];
    }
    free(starts);
    return error_free(error);
}
