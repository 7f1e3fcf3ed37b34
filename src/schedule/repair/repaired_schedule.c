/* A packet keeps the healthy schedule's cursor. Nothing on it says that it is on a detour: only one
 * detour takes a link in a given residue of the period, so the link and the cycle tell. */
#include "core/sharing.h"
#include "core/sort.h"
#include "core/word_map.h"
#include "schedule/repair/detour_index.h"
#include "schedule/repair/reorder.h"
#include "schedule/repair/repair.h"

#include <inttypes.h>

enum { MAX_STEPS = 1 << 26 };

#define ON_DETOUR UINT64_MAX /* in place of a link's number */

/* The *steps* of a port are the distinct hops of its links' detours, after the link's own. */
typedef LIST(struct detour_hop) step_list;

struct repaired {
    struct schedule schedule;
    struct schedule_ops ops; /* with the healthy schedule's form */
    struct schedule *healthy;
    struct repair repair;
    struct detour_index index;
    struct word_map slot_at; /* healthy slots, by slot_key() of their start */
    struct word_map step_of; /* by step_key() */
    step_list *steps;        /* by port */
    uint32_t *first_step;    /* by healthy slot: where its steps begin in `step_slots` */
    slot_id *step_slots;
};

/* Sorts by the detour's port, then by delay, and then the link's own hop first. */
static uint64_t step_key(takt_port port, struct detour_hop hop) {
    return (uint64_t)port << 48 | slot_key(hop.delay, (takt_port)(hop.port ^ port));
}

static slot_id slot_of_step(const struct repaired *self, slot_id healthy, uint32_t step) {
    return self->step_slots[self->first_step[healthy] + step];
}

static slot_id slot_of_hop(const struct repaired *self, slot_id healthy, uint32_t hop) {
    const uint64_t key =
        step_key(self->healthy->slots[healthy].port, self->repair.detours.hops.items[hop]);
    return slot_of_step(self, healthy, word_map_get(&self->step_of, key));
}

/* Packets of a batch that have crossed a link of the healthy network. */
struct crossed {
    size_t count;
    uint32_t packets[BATCH]; /* indices in the batch */
    slot_id slots[BATCH];    /* healthy ones */
    takt_node nodes[BATCH];  /* where the link leads, which may be a node with a stand-in */
};

static void note_crossed(struct crossed *crossed, uint32_t packet, slot_id slot, takt_node node) {
    crossed->packets[crossed->count] = packet;
    crossed->slots[crossed->count] = slot;
    crossed->nodes[crossed->count++] = node;
}

/* Lists the links that have the mark, and their indices. Returns how many they are. */
ALWAYS_INLINE size_t keep_marked(const struct repaired *self, uint64_t *links, size_t count,
                                 enum link_mark mark, uint32_t *indices) {
    size_t marked = 0;
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&self->index.marks[links[i] * LINK_MARKS / 64]);
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t link = links[marked] = links[i];
        indices[marked] = i;
        marked += link_is_marked(&self->index, link, mark);
    }
    return marked;
}

/* Finds the first real slots of packets that are due at `nodes` in healthy `slots`. If a link's
 * detour has no hop, its packet has crossed already. */
static void enter_links(const struct repaired *self, size_t count, const uint32_t *packets,
                        const takt_node *nodes, const slot_id *slots, slot_id *next_slots,
                        struct crossed *crossed) {
    const takt_network *network = self->schedule.network;
    uint64_t links[BATCH];
    for (size_t i = 0; i < count; i++) {
        const bool ends = slots[i] == NO_SLOT;
        links[i] = ends ? 0 : link_number(network, nodes[i], self->healthy->slots[slots[i]].port);
        next_slots[packets[i]] = ends ? NO_SLOT : slot_of_step(self, slots[i], 0);
    }
    uint32_t marked[BATCH];
    uint32_t hops[BATCH];
    count = keep_marked(self, links, count, HAS_DETOUR, marked);
    if (count == 0)
        return;
    detour_index_first_hops(&self->index, links, count, hops);
    for (size_t k = 0; k < count; k++)
        if (hops[k] != NO_HOP)
            __builtin_prefetch(&self->repair.detours.hops.items[hops[k]]);
    for (size_t k = 0; k < count; k++) {
        const uint32_t i = marked[k]; // NOLINT: keep_marked() has set so many
        if (slots[i] == NO_SLOT)
            continue;
        next_slots[packets[i]] = hops[k] == NO_HOP ? NO_SLOT : slot_of_hop(self, slots[i], hops[k]);
        if (hops[k] == NO_HOP)
            note_crossed(crossed, packets[i], slots[i],
                         takt_neighbour(network, nodes[i], self->healthy->slots[slots[i]].port));
    }
}

/* Finds the next healthy slots of packets that have all crossed in one. */
static void go_on(const struct repaired *self, slot_id slot, const uint32_t *packets, size_t count,
                  schedule_cursor *cursors, slot_id *next) {
    schedule_cursor own[BATCH];
    for (size_t i = 0; i < count; i++)
        own[i] = cursors[packets[i]];
    self->healthy->ops->advance(self->healthy, slot, own, count, next);
    for (size_t i = 0; i < count; i++)
        cursors[packets[i]] = own[i];
}

/* For packets in any slots. */
static void go_on_each(const struct repaired *self, struct crossed *crossed,
                       schedule_cursor *cursors, slot_id *next_slots) {
    while (crossed->count > 0) {
        struct crossed due; /* with their next slots */
        due.count = 0;
        while (crossed->count > 0) {
            const slot_id slot = crossed->slots[0];
            const size_t count = crossed->count;
            const size_t first = due.count;
            crossed->count = 0;
            for (size_t i = 0; i < count; i++)
                note_crossed(crossed->slots[i] == slot ? &due : crossed, crossed->packets[i],
                             crossed->slots[i], crossed->nodes[i]);
            go_on(self, slot, due.packets + first, due.count - first, cursors, due.slots + first);
        }
        enter_links(self, due.count, due.packets, due.nodes, due.slots, next_slots, crossed);
    }
}

static void start(const struct schedule *schedule, const struct departures *departures,
                  schedule_cursor *cursors, slot_id *first_slots) {
    const struct repaired *self = (const struct repaired *)schedule;
    uint32_t packets[BATCH];
    slot_id slots[BATCH];
    struct crossed crossed;
    crossed.count = 0;
    const size_t count = departures->count;
    number_nodes(0, count, packets);
    self->healthy->ops->start(self->healthy, departures, cursors, slots);
    enter_links(self, count, packets, departures->sources, slots, first_slots, &crossed);
    go_on_each(self, &crossed, cursors, first_slots);
}

static void advance_at(struct schedule *schedule, slot_id slot, const takt_node *nodes,
                       schedule_cursor *cursors, size_t count, slot_id *next_slots) {
    const struct repaired *self = (const struct repaired *)schedule;
    const struct detours *detours = &self->repair.detours;
    const struct slot now = schedule->slots[slot];
    uint64_t links[BATCH];
    for (size_t i = 0; i < count; i++)
        links[i] = link_number(schedule->network, nodes[i], now.port);
    uint32_t marked[BATCH];
    uint32_t hops[BATCH];
    const struct detour *owners[BATCH];
    const size_t marked_count = keep_marked(self, links, count, DETOUR_ENTERS, marked);
    if (marked_count > 0)
        detour_index_entering(&self->index, detours, links, marked_count, now.cycle - 1, hops,
                              owners);

    struct crossed others;
    others.count = 0;
    for (size_t k = 0; k < marked_count; k++) {
        const struct detour *detour = owners[k];
        if (!detour)
            continue;
        links[marked[k]] = ON_DETOUR; // NOLINT: keep_marked() has set so many
        const slot_id healthy = word_map_get(
            &self->slot_at, slot_key(now.cycle - detours->hops.items[hops[k]].delay, detour->port));
        if (hops[k] + 1 < detour->first_hop + detour->hop_count)
            next_slots[marked[k]] = slot_of_hop(self, healthy, hops[k] + 1);
        else
            note_crossed(&others, marked[k], healthy,
                         takt_neighbour(schedule->network, detour->node, detour->port));
    }
    struct crossed direct;
    size_t direct_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        direct.packets[direct_count] = i;
        direct.nodes[direct_count] = nodes[i];
        direct_count += links[i] != ON_DETOUR;
    }
    if (direct_count > 0) {
        go_on(self, word_map_get(&self->slot_at, slot_key(now.cycle, now.port)), direct.packets,
              direct_count, cursors, direct.slots);
        enter_links(self, direct_count, direct.packets, direct.nodes, direct.slots, next_slots,
                    &others);
    }
    go_on_each(self, &others, cursors, next_slots);
}

static void raise_each(slot_id *latest, const slot_id *others, size_t ports) {
    for (size_t port = 0; port < ports; port++)
        latest[port] = MAX(latest[port], others[port]);
}

/* A step waits for the steps of its slot that have a lower delay, and for all steps of the slots
 * that lead there. A detour may have no hop, so what those slots wait for counts as well. */
static void find_predecessors(struct schedule *schedule, slot_id *predecessors, takt_error *error) {
    const struct repaired *self = (const struct repaired *)schedule;
    const size_t ports = schedule->network->ports;
    slot_id *before = predecessors_by_start(self->healthy, self->repair.starts, error);
    uint64_t *order = slots_by_start(self->healthy, self->repair.starts, error);
    /* By healthy slot, and a row to work in: the last real slots of it and all before it. */
    slot_id *done = allocate(self->healthy->slot_count + ports, ports * sizeof *done, error);
    for (slot_id rank = 0; error_free(error) && rank < self->healthy->slot_count; rank++) {
        const slot_id slot = (slot_id)order[rank];
        const takt_port port = self->healthy->slots[slot].port;
        slot_id *latest = done + slot * ports;
        for (size_t i = 0; i < ports; i++)
            if (before[slot * ports + i])
                raise_each(latest, done + (before[slot * ports + i] - 1) * ports, ports);
        const step_list *steps = &self->steps[port];
        for (uint32_t first = 0, end = 0; first < steps->count; first = end) {
            for (; end < steps->count && steps->items[end].delay == steps->items[first].delay;
                 end++)
                raise_each(predecessors + slot_of_step(self, slot, end) * ports, latest, ports);
            for (uint32_t step = first; step < end; step++) {
                slot_id *last = &latest[steps->items[step].port];
                *last = MAX(*last, slot_of_step(self, slot, step) + 1);
            }
        }
        /* `before` names only the last slot of each port, which thus stands for the earlier ones.
         */
        slot_id *of_port = done + (self->healthy->slot_count + port) * ports;
        raise_each(latest, of_port, ports);
        raise_each(of_port, latest, ports);
    }
    free(before);
    free(order);
    free(done);
}

static bool export(const struct schedule *schedule, column_list *columns, takt_error *error) {
    const struct repaired *self = (const struct repaired *)schedule;
    return self->healthy->ops->export(self->healthy, columns, error) &&
           repair_export(&self->repair, self->healthy, columns, error);
}

static void release(struct schedule *schedule) {
    struct repaired *self = (struct repaired *)schedule;
    for (takt_port port = 0; self->steps && port < schedule->network->ports; port++)
        free(self->steps[port].items);
    schedule_free(self->healthy);
    repair_free(&self->repair);
    detour_index_free(&self->index);
    word_map_free(&self->step_of);
    word_map_free(&self->slot_at);
    free(self->steps);
    free(self->first_step);
    free(self->step_slots);
    free(schedule->slots);
    free(self);
}

static void list_steps(struct repaired *self, takt_error *error) {
    struct word_map *step_of = &self->step_of;
    const struct detours *detours = &self->repair.detours;
    const takt_port ports = self->schedule.network->ports;
    uint64_t *keys = allocate(detours->hops.count + ports, sizeof *keys, error);
    if (!keys)
        return;
    size_t count = 0;
    for (takt_port port = 0; port < ports; port++)
        keys[count++] = step_key(port, (struct detour_hop){0, port});
    for (size_t i = 0; i < detours->list.count; i++) {
        const struct detour detour = detours->list.items[i];
        for (uint32_t hop = detour.first_hop; hop < detour.first_hop + detour.hop_count; hop++) {
            const uint64_t key = step_key(detour.port, detours->hops.items[hop]);
            if (word_map_get(step_of, key) == NOT_MAPPED && word_map_put(step_of, key, 0, error))
                keys[count++] = key;
        }
    }
    count = sort_distinct(keys, count);
    for (size_t i = 0; i < count; i++) {
        const takt_port port = (takt_port)(keys[i] >> 48);
        const struct detour_hop step = {(uint32_t)(keys[i] >> 16), (takt_port)(keys[i] ^ port)};
        word_map_put(step_of, keys[i], (uint32_t)self->steps[port].count, error);
        (void)list_push(&self->steps[port], step, error);
    }
    free(keys);
}

/* Collective. `self` is NULL only after an error. */
static void index_on_one_rank(struct repaired *self, takt_error *error) {
    if (self && error_free(error))
        list_steps(self, error);
    if (sharing_begin(error) && self)
        detour_index_build(&self->index, self->schedule.network, &self->repair.detours, error);
    if (sharing_copy(NULL, 0, error) && self)
        detour_index_share(&self->index, self->schedule.network, &self->repair.detours, error);
    sharing_end(error);
}

/* The slot_key() of every step of every healthy slot, in the order of `step_slots`. */
static void list_step_keys(const struct repaired *self, uint64_t *keys) {
    for (slot_id slot = 0; slot < self->healthy->slot_count; slot++) {
        const step_list *steps = &self->steps[self->healthy->slots[slot].port];
        for (size_t i = 0; i < steps->count; i++)
            *keys++ =
                slot_key(self->repair.starts[slot] + steps->items[i].delay, steps->items[i].port);
    }
}

static void number_slots(struct repaired *self, takt_error *error) {
    struct schedule *schedule = &self->schedule;
    uint64_t count = 0;
    for (slot_id slot = 0; slot < self->healthy->slot_count; slot++) {
        const takt_port port = self->healthy->slots[slot].port;
        word_map_put(&self->slot_at, slot_key(self->repair.starts[slot], port), slot, error);
        self->first_step[slot] = (uint32_t)count;
        count += self->steps[port].count;
    }
    if (count > MAX_STEPS) {
        takt_fail(error, TAKT_BAD_INPUT,
                  "with its detours, the schedule of %s has %" PRIu64
                  " slots, past the limit of %d; use --method tailored",
                  schedule->network->name, count, MAX_STEPS);
        return;
    }
    uint64_t *keys = allocate(count, sizeof *keys, error);
    self->step_slots = allocate(count, sizeof *self->step_slots, error);
    if (error_free(error)) {
        list_step_keys(self, keys);
        schedule->slot_count = (uint32_t)sort_distinct(keys, count);
        schedule->slots = allocate(schedule->slot_count, sizeof *schedule->slots, error);
    }
    struct word_map numbers = {0};
    for (slot_id slot = 0; error_free(error) && slot < schedule->slot_count; slot++) {
        schedule->slots[slot] = slot_of_key(keys[slot]);
        schedule->cycles = schedule->slots[slot].cycle;
        word_map_put(&numbers, keys[slot], slot, error);
    }
    if (error_free(error))
        list_step_keys(self, keys);
    for (size_t i = 0; error_free(error) && i < count; i++)
        self->step_slots[i] = word_map_get(&numbers, keys[i]);
    word_map_free(&numbers);
    free(keys);
}

static void drop_idle_hosts(struct detours *detours, takt_node nodes) {
    for (takt_node node = 0; node < nodes; node++)
        if (detours->hosts[node] != node)
            return;
    sharing_free(detours->hosts);
    detours->hosts = NULL;
}

struct schedule *repaired_schedule(struct schedule *healthy, struct repair *repair,
                                   takt_error *error) {
    if (error_free(error) && !repair->starts)
        return healthy;
    struct repaired *self = error_free(error) ? allocate(1, sizeof *self, error) : NULL;
    if (!self) {
        index_on_one_rank(NULL, error);
        schedule_free(healthy);
        repair_free(repair);
        return NULL;
    }
    const takt_network *network = healthy->network;
    const struct detours *detours = &repair->detours;
    const uint64_t links = (uint64_t)network->nodes * network->ports;
    const double added_hops = (double)detours->hops.count - (double)detours->list.count;
    *self = (struct repaired){
        .schedule = {.ops = &self->ops,
                     .network = network,
                     .method = healthy->method,
                     .mean_hops = healthy->mean_hops * (1 + added_hops / (double)links),
                     .find_predecessors = find_predecessors,
                     .advance_at = advance_at},
        .ops = {healthy->ops->form, start, NULL, export, release},
        .healthy = healthy,
        .repair = *repair,
        .steps = allocate(network->ports, sizeof *self->steps, error),
        .first_step = allocate(healthy->slot_count, sizeof *self->first_step, error)};
    *repair = (struct repair){0};
    index_on_one_rank(self, error);
    if (error_free(error)) {
        drop_idle_hosts(&self->repair.detours, network->nodes);
        number_slots(self, error);
    }
    if (error_free(error))
        return &self->schedule;
    release(&self->schedule);
    return NULL;
}
