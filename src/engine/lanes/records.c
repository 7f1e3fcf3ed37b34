/* Link loads, buffer peaks and hop rows of the lane model. */
#include "engine/lanes/state.h"

#include <string.h>

enum { GROUP = BATCH }; /* places that share a bit of `holey` */

static size_t holey_words(const struct lane_model *self) {
    return ceil_div(ceil_div(self->model.simulation->block.count, GROUP), 64);
}

static uint64_t *holey_of(const struct lane_model *self, lane_id lane) {
    return self->records.holey + lane * holey_words(self);
}

/* With few blocks watched, most lanes hold none of them and need not be read. */
static void find_watched_routes(struct lane_model *self) {
    const struct simulation *simulation = self->model.simulation;
    const struct network *network = simulation->network;
    const range_list *watched = &simulation->recorder->watched_packets;
    if (watched->count == 0 || ranges_size(watched) > network->nodes)
        return;
    uint64_t **routes = self->records.watched_routes;
    for (size_t phase = 0; phase < 2; phase++)
        routes[phase] = allocate(ceil_div(network->nodes, 64), sizeof(uint64_t), simulation->error);
    for (size_t i = 0; error_free(simulation->error) && i < watched->count; i++)
        for (uint64_t name = watched->items[i].first; name <= watched->items[i].last; name++) {
            const node_id source = (node_id)(name / network->nodes);
            const node_id number = (node_id)(name % network->nodes);
            if (self->destination_of[source] == NO_NODE)
                continue;
            const node_id relay = network_product(network, source, number);
            bit_set(routes[TO_RELAYS], number);
            bit_set(routes[FROM_RELAYS],
                    network_route_between(network, relay, self->destination_of[source]));
        }
}

bool records_start(struct lane_model *self) {
    const struct simulation *simulation = self->model.simulation;
    struct lane_records *records = &self->records;
    const size_t places = simulation->block.count;
    struct error *error = simulation->error;
    records->port_hops = allocate(simulation->network->ports, sizeof(uint64_t), error);
    records->holey = allocate(self->size->lanes * holey_words(self), sizeof(uint64_t), error);
    records->holes_held = allocate(places, sizeof(uint32_t), error);
    if (simulation->recorder->detail >= DETAIL_PACKETS) {
        records->last_arrivals = allocate(places, sizeof(uint32_t), error);
        records->own_lengths = allocate(places, sizeof(uint32_t), error);
    }
    find_watched_routes(self);
    return error_free(error);
}

void records_free(struct lane_records *records) {
    void *const arrays[] = {records->port_hops,         records->holey,
                            records->holes_held,        records->watched_routes[0],
                            records->watched_routes[1], records->last_arrivals,
                            records->own_lengths};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
}

void records_note_hole(struct lane_model *self, lane_id lane, uint32_t place) {
    bit_set(holey_of(self, lane), place / GROUP);
}

VECTORISED static void mark_holey_groups(const node_id *tags, size_t count, uint64_t *holey) {
    for (size_t first = 0; first < count; first += GROUP) {
        node_id all = 0;
        if (first + GROUP <= count) /* a fixed length unrolls fully */
            for (size_t i = 0; i < GROUP; i++)
                all |= tags[first + i];
        else
            all = HOLE;
        if (all == HOLE) /* no node's number has the top bit set */
            bit_set(holey, first / GROUP);
    }
}

void records_find_holes(struct lane_model *self, lane_id lane) {
    const struct simulation *simulation = self->model.simulation;
    uint64_t *holey = holey_of(self, lane);
    memset(holey, 0, holey_words(self) * sizeof *holey);
    if (self->phase == FROM_RELAYS || simulation->faults.links > 0 ||
        self->model.packets < simulation->network->nodes)
        mark_holey_groups(lane_tags(self, lane), simulation->block.count, holey);
}

VECTORISED static void add_at_holes(const struct lane_model *self, lane_id lane, uint32_t amount,
                                    uint32_t *restrict counts) {
    const node_id *tags = lane_tags(self, lane);
    const uint64_t *holey = holey_of(self, lane);
    const size_t count = self->model.simulation->block.count;
    for (size_t word = 0; word < holey_words(self); word++)
        for (uint64_t bits = holey[word]; bits; bits &= bits - 1) {
            const size_t first = (word * 64 + (size_t)__builtin_ctzll(bits)) * GROUP;
            for (size_t place = first; place < MIN(first + GROUP, count); place++)
                counts[place] += tags[place] == HOLE ? amount : 0;
        }
}

void records_hold(struct lane_model *self, lane_id lane, bool held) {
    const uint32_t change = held ? 1 : UINT32_MAX;
    self->records.lanes_held += change;
    add_at_holes(self, lane, change, self->records.holes_held);
}

VECTORISED static void log_blocks(struct lane_model *self, const struct lane_hop *hop) {
    const struct simulation *simulation = self->model.simulation;
    const node_id *tags = lane_tags(self, hop->lane);
    for (uint32_t first = 0; first < simulation->block.count; first += GROUP) {
        node_id nodes[GROUP];
        node_id present[GROUP];
        uint64_t names[GROUP];
        size_t count = MIN(GROUP, simulation->block.count - first);
        const node_id *blocks = tags + first;
        number_nodes(simulation->block.first + first, count, nodes);
        if (bit_test(holey_of(self, hop->lane), first / GROUP)) {
            size_t kept = 0;
            for (size_t i = 0; i < count; i++) {
                nodes[kept] = nodes[i];
                present[kept] = blocks[i];
                kept += blocks[i] != HOLE;
            }
            blocks = present;
            count = kept;
        }
        lanes_name_blocks(self, hop->route, blocks, count, names);
        recorder_log_hops(simulation->recorder, hop->port, nodes, names, count);
    }
}

void records_hop(struct lane_model *self, const struct lane_hop *hop) {
    const struct simulation *simulation = self->model.simulation;
    const uint64_t *watched = self->records.watched_routes[self->phase];
    self->records.port_hops[hop->port]++;
    add_at_holes(self, hop->lane, UINT32_MAX,
                 simulation->recorder->loads + (size_t)hop->port * simulation->block.count);
    if (simulation->recorder->logs_hops && (!watched || bit_test(watched, hop->route)))
        log_blocks(self, hop);
}

VECTORISED void records_end_cycle(struct lane_model *self) {
    const struct simulation *simulation = self->model.simulation;
    const uint32_t lanes = self->records.lanes_held;
    if (lanes <= self->records.lowest_peak)
        return;
    const uint32_t *holes = self->records.holes_held;
    uint32_t *peaks = simulation->recorder->peaks;
    uint32_t lowest = UINT32_MAX;
    for (size_t place = 0, count = simulation->block.count; place < count; place++) {
        const uint32_t peak = MAX(peaks[place], lanes - holes[place]);
        peaks[place] = peak;
        lowest = MIN(lowest, peak);
    }
    self->records.lowest_peak = lowest;
}

void records_complete_loads(struct lane_model *self) {
    const struct simulation *simulation = self->model.simulation;
    uint32_t *loads = simulation->recorder->loads;
    for (port_id port = 0; port < simulation->network->ports; port++) {
        for (uint32_t place = 0; place < simulation->block.count; place++)
            *loads++ += (uint32_t)self->records.port_hops[port];
        self->records.port_hops[port] = 0;
    }
}
