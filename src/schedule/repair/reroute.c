/* A rerouted packet's cursor is the index of its next hop. Its slots follow the inner schedule's.
 */
#include "schedule/repair/reroute.h"

#include "core/progress.h"
#include "core/sort.h"
#include "core/word_map.h"
#include "schedule/repair/bypass.h"
#include "schedule/slot_times.h"

/* A circuit takes this many more hops rather than wait for another pass. */
enum { HOPS_PER_PASS = 16, GREED = 3 };

/* In a link's byte of `uses`. */
enum { HELD_BY_INNER = 0x80, MOST_USES = 0x7F };

struct own_hop {
    uint64_t packet; /* counted over all rounds */
    uint32_t cycle, pass;
    slot_id slot;
    takt_port port;
};

struct rerouted {
    struct schedule schedule;
    struct schedule_ops ops; /* with the inner schedule's form */
    struct schedule *inner;
    uint32_t round_packets;
    LIST(struct own_hop) hops;  /* by packet and cycle */
    struct word_map first_hops; /* by packet */
};

static slot_id slot_after(const struct rerouted *self, size_t hop) {
    const struct own_hop *hops = self->hops.items;
    return hop + 1 < self->hops.count && hops[hop + 1].packet == hops[hop].packet
               ? hops[hop + 1].slot
               : NO_SLOT;
}

static void start(const struct schedule *schedule, const struct departures *departures,
                  schedule_cursor *cursors, slot_id *first_slots) {
    const struct rerouted *self = (const struct rerouted *)schedule;
    const uint64_t first_packet = (uint64_t)schedule->round * self->round_packets;
    self->inner->ops->start(self->inner, departures, cursors, first_slots);
    for (size_t i = 0; i < departures->count; i++) {
        const uint32_t hop = word_map_get(&self->first_hops, first_packet + departures->ids[i]);
        if (hop != NOT_MAPPED) {
            cursors[i] = hop;
            first_slots[i] = self->hops.items[hop].slot;
        }
    }
}

static void advance_at(struct schedule *schedule, slot_id slot, const takt_node *nodes,
                       schedule_cursor *cursors, size_t count, slot_id *next_slots) {
    const struct rerouted *self = (const struct rerouted *)schedule;
    if (slot < self->inner->slot_count)
        schedule_advance(self->inner, slot, nodes, cursors, count, next_slots);
    else
        for (size_t i = 0; i < count; i++)
            next_slots[i] = slot_after(self, cursors[i]++);
}

static void find_predecessors(struct schedule *schedule, slot_id *predecessors, takt_error *error) {
    const struct rerouted *self = (const struct rerouted *)schedule;
    const size_t ports = schedule->network->ports;
    slot_id *inner = schedule_predecessors(self->inner, error);
    if (inner)
        memcpy(predecessors, inner, self->inner->slot_count * ports * sizeof *inner);
    free(inner);
    for (size_t hop = 0; hop < self->hops.count; hop++) {
        const slot_id next = slot_after(self, hop);
        if (next == NO_SLOT)
            continue;
        slot_id *last = &predecessors[next * ports + self->hops.items[hop].port];
        *last = MAX(*last, self->hops.items[hop].slot + 1);
    }
}

static bool export(const struct schedule *schedule, column_list *columns, takt_error *error) {
    static const struct column_spec specs[] = {
        {"rerouted/packet", COLUMN_I64, "A packet with a path of its own"},
        {"rerouted/cycle", COLUMN_U32, "The cycle of one of its hops, within its permutation"},
        {"rerouted/port", COLUMN_U16, "The port of that hop"}};
    const struct rerouted *self = (const struct rerouted *)schedule;
    self->inner->ops->export(self->inner, columns, error);
    uint64_t *packets = columns_add(columns, &specs[0], self->hops.count, error);
    uint32_t *cycles = columns_add(columns, &specs[1], self->hops.count, error);
    takt_port *ports = columns_add(columns, &specs[2], self->hops.count, error);
    for (size_t i = 0; error_free(error) && i < self->hops.count; i++) {
        packets[i] = self->hops.items[i].packet;
        cycles[i] = self->hops.items[i].cycle;
        ports[i] = self->hops.items[i].port;
    }
    return error_free(error);
}

static void free_paths(struct rerouted *self) {
    sharing_free(self->hops.items);
    word_map_free(&self->first_hops);
    sharing_free(self->schedule.slots);
}

static void release(struct schedule *schedule) {
    struct rerouted *self = (struct rerouted *)schedule;
    schedule_free(self->inner);
    free_paths(self);
    free(self);
}

struct stray {
    uint32_t id;
    takt_node source, destination;
};

struct planner {
    struct rerouted *result;
    struct rerouting *request;
    takt_error *error;
    struct bypass_search search;
    uint32_t longest; /* the last cycle of any path, counted from its pass's first */
    /* Of one round. */
    LIST(struct stray) strays;
    uint8_t *uses;          /* by link */
    struct word_map booked; /* by booking() */
};

/* `turn` is a pass or a cycle. */
static uint64_t booking(const struct planner *planner, struct bypass_hop hop, uint64_t turn) {
    const takt_network *network = planner->search.network;
    return turn * network->nodes * network->ports + link_number(network, hop.node, hop.port);
}

static bool is_booked(const struct planner *planner, struct bypass_hop hop, uint32_t turn) {
    const uint8_t uses = planner->uses[booking(planner, hop, 0)];
    return (turn == 0 && uses & HELD_BY_INNER) ||
           (uses & MOST_USES &&
            word_map_get(&planner->booked, booking(planner, hop, turn)) != NOT_MAPPED);
}

static uint32_t cross(void *context, takt_node node, takt_port port, uint32_t cost) {
    const struct planner *planner = context;
    const uint32_t uses = planner->uses[link_number(planner->search.network, node, port)];
    const uint32_t others = (uses & MOST_USES) + uses / HELD_BY_INNER;
    return cost + 1 + others * (planner->request->circuits ? HOPS_PER_PASS : 1);
}

static uint32_t first_free_pass(const struct planner *planner) {
    uint32_t pass = 0;
    for (size_t i = 0; i < planner->search.path.count;)
        if (is_booked(planner, planner->search.path.items[i++], pass)) {
            pass++;
            i = 0;
        }
    return pass;
}

static void add_path(struct planner *planner, uint64_t packet) {
    struct rerouted *result = planner->result;
    const bool circuits = planner->request->circuits;
    const uint32_t pass = circuits ? first_free_pass(planner) : 0;
    word_map_put(&result->first_hops, packet, (uint32_t)result->hops.count, planner->error);
    uint32_t cycle = 0;
    for (size_t i = 0; i < planner->search.path.count; i++) {
        const struct bypass_hop hop = planner->search.path.items[i];
        do
            cycle++;
        while (!circuits && is_booked(planner, hop, cycle));
        word_map_put(&planner->booked, booking(planner, hop, circuits ? pass : cycle), 0,
                     planner->error);
        uint8_t *uses = &planner->uses[booking(planner, hop, 0)];
        *uses = (uint8_t)(*uses + ((*uses & MOST_USES) < MOST_USES));
        const struct own_hop own = {packet, cycle, pass, .port = hop.port};
        (void)list_push(&result->hops, own, planner->error);
    }
    planner->longest = MAX(planner->longest, cycle);
    planner->request->passes = MAX(planner->request->passes, pass + 1);
    planner->request->packets++;
}

/* Marks the circuits that meet a dead link in the inner schedule. The others hold their links. */
static void follow_circuits(struct planner *planner, const struct departures *packets,
                            bool *blocked) {
    struct schedule *inner = planner->result->inner;
    const takt_network *network = inner->network;
    schedule_cursor cursors[BATCH];
    slot_id slots[BATCH];
    takt_node nodes[BATCH] = {0};
    LIST(uint64_t) links = {0}; /* link * BATCH + packet */
    inner->ops->start(inner, packets, cursors, slots);
    memcpy(nodes, packets->sources, packets->count * sizeof *nodes);
    for (bool moving = true; moving && list_reserve(&links, BATCH, planner->error);) {
        moving = false;
        for (size_t i = 0; i < packets->count; i++) {
            const slot_id slot = slots[i];
            if (slot == NO_SLOT || blocked[i])
                continue;
            const takt_port port = inner->slots[slot].port;
            links.items[links.count++] = link_number(network, nodes[i], port) * BATCH + i;
            blocked[i] = link_is_dead(planner->request->dead, nodes[i], port);
            nodes[i] = takt_neighbour(network, nodes[i], port);
            inner->ops->advance(inner, slot, &cursors[i], 1, &slots[i]);
            moving = true;
        }
    }
    for (size_t i = 0; i < links.count; i++)
        if (!blocked[links.items[i] % BATCH])
            planner->uses[links.items[i] / BATCH] = HELD_BY_INNER;
    free(links.items);
}

static void find_strays(struct planner *planner) {
    struct rerouting *request = planner->request;
    const uint32_t packets = planner->result->round_packets;
    struct progress progress = progress_begin("finding packets to reroute", packets);
    planner->strays.count = 0;
    for (uint32_t first = 0; first < packets; first += BATCH) {
        uint32_t ids[BATCH];
        takt_node sources[BATCH];
        takt_node destinations[BATCH];
        bool strays[BATCH] = {0};
        const size_t count = MIN(BATCH, packets - first);
        progress_count(&progress, first);
        number_nodes(first, count, ids);
        traffic_sources(request->traffic, ids, count, sources);
        traffic_destinations(request->traffic, ids, count, destinations);
        if (request->circuits)
            follow_circuits(planner, &(struct departures){count, ids, sources, destinations},
                            strays);
        for (size_t i = 0; i < count; i++) {
            const struct stray stray = {ids[i], sources[i], destinations[i]};
            const bool served = request->circuits
                                    ? !strays[i]
                                    : reach_in_largest(request->reach, stray.source) &&
                                          reach_in_largest(request->reach, stray.destination);
            if (!served && stray.source != stray.destination &&
                reach_has_path(request->reach, stray.source, stray.destination))
                (void)list_push(&planner->strays, stray, planner->error);
        }
    }
}

static void plan_round(struct planner *planner, uint32_t round) {
    const takt_network *network = planner->search.network;
    traffic_reseed(planner->request->traffic, planner->request->seed + round);
    if ((planner->uses = allocate(network->nodes, network->ports, planner->error)))
        find_strays(planner);
    if (planner->strays.count > 0 && !planner->search.visits)
        bypass_init(&planner->search, planner->error);
    struct progress progress = progress_begin("rerouting", (double)planner->strays.count);
    for (size_t i = 0; i < planner->strays.count && error_free(planner->error); i++) {
        const struct stray stray = planner->strays.items[i];
        if (bypass_run(&planner->search, stray.source, stray.destination, planner->error))
            add_path(planner, (uint64_t)round * planner->result->round_packets + stray.id);
        progress_update(&progress, (double)i);
    }
    free(planner->uses);
    word_map_free(&planner->booked);
}

static void number_slots(struct rerouted *self, uint32_t pass_cycles, takt_error *error) {
    struct schedule *schedule = &self->schedule;
    const struct schedule *inner = self->inner;
    uint64_t *keys = allocate(self->hops.count, sizeof *keys, error);
    if (!keys)
        return;
    for (size_t i = 0; i < self->hops.count; i++) {
        struct own_hop *hop = &self->hops.items[i];
        hop->cycle += hop->pass * pass_cycles + inner->cycles;
        keys[i] = slot_key(hop->cycle, hop->port);
    }
    const size_t count = sort_distinct(keys, self->hops.count);
    if ((schedule->slots = allocate(inner->slot_count + count, sizeof *schedule->slots, error))) {
        memcpy(schedule->slots, inner->slots, inner->slot_count * sizeof *inner->slots);
        schedule->slot_count = inner->slot_count;
        for (size_t i = 0; i < count; i++)
            schedule->slots[schedule->slot_count++] = slot_of_key(keys[i]);
    }
    for (size_t i = 0; i < self->hops.count; i++) {
        struct own_hop *hop = &self->hops.items[i];
        hop->slot =
            inner->slot_count + (slot_id)lower_bound(keys, count, slot_key(hop->cycle, hop->port));
    }
    free(keys);
}

static void plan(struct rerouted *self, struct rerouting *rerouting, takt_error *error) {
    const struct schedule *inner = self->inner;
    struct planner planner = {self, rerouting, error,
                              .search = {inner->network, rerouting->dead, cross, &planner, GREED,
                                         .patience = UINT64_MAX}};
    for (uint32_t round = 0; round < rerouting->rounds && error_free(error); round++)
        plan_round(&planner, round);
    traffic_reseed(rerouting->traffic, rerouting->seed);
    bypass_free(&planner.search);
    free(planner.strays.items);
    const uint64_t pass_cycles = (uint64_t)inner->cycles + planner.longest;
    if (pass_cycles * rerouting->passes > MAX_CYCLES)
        takt_fail(error, TAKT_BAD_INPUT,
                  "the ways round these faults take more than the limit of %u cycles; fail fewer",
                  MAX_CYCLES);
    self->schedule.cycles = (uint32_t)pass_cycles * rerouting->passes;
    if (error_free(error) && self->hops.count > 0)
        number_slots(self, (uint32_t)pass_cycles, error);
}

struct schedule *reroute_schedule(struct schedule *inner, struct rerouting *rerouting,
                                  takt_error *error) {
    rerouting->passes = 1;
    if (!rerouting->circuits && reach_is_connected(rerouting->reach))
        return inner;
    struct rerouted planned = {.inner = inner,
                               .round_packets = traffic_packets(rerouting->traffic)};
    if (sharing_begin(error))
        plan(&planned, rerouting, error);
    sharing_copy(&rerouting->packets, sizeof rerouting->packets, error);
    sharing_copy(&rerouting->passes, sizeof rerouting->passes, error);
    sharing_copy(&planned, sizeof planned, error);
    sharing_move_list(&planned.hops, error);
    sharing_move(&planned.first_hops.entries,
                 planned.first_hops.capacity * sizeof(struct word_entry), error);
    sharing_move(&planned.schedule.slots, planned.schedule.slot_count * sizeof(struct slot), error);
    struct rerouted *self =
        sharing_end(error) && planned.hops.count > 0 ? allocate(1, sizeof *self, error) : NULL;
    if (!self) {
        free_paths(&planned);
        return inner;
    }
    *self = planned;
    self->inner = inner;
    self->ops = (struct schedule_ops){inner->ops->form, start, NULL, export, release};
    self->schedule = (struct schedule){&self->ops,
                                       inner->network,
                                       inner->method,
                                       planned.schedule.cycles,
                                       inner->mean_hops,
                                       planned.schedule.slots,
                                       planned.schedule.slot_count,
                                       .find_predecessors = find_predecessors,
                                       .advance_at = advance_at};
    return &self->schedule;
}
