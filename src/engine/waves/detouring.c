/* The hops of a repaired all-to-all that waves do not make. A block on a detour ends where its wave
 * would have taken it, so its tag stays in the wave. */
#include "engine/waves/state.h"

struct late_hop {
    uint64_t block;
    takt_node node;
    takt_port port;
};

bool detouring_start(struct wave_model *self) {
    const struct wave_repair *repair = self->repair;
    struct simulation *simulation = self->model.simulation;
    struct detouring *state = &self->detouring;
    if (comm_is_root(simulation->comm)) {
        simulation->unreachable = repair->unreachable;
        simulation->tally.delivered_in_place = repair->in_place;
    }
    state->port_hops =
        allocate(simulation->network->ports, sizeof *state->port_hops, simulation->error);
    for (size_t i = 0; state->port_hops && i < repair->detours.list.count; i++)
        state->port_hops[repair->detours.list.items[i].port] +=
            repair->detours.list.items[i].hop_count - UINT64_C(1);
    if (!simulation->recorder)
        return error_free(simulation->error);
    state->uses = allocate(repair->detours.list.count, sizeof *state->uses, simulation->error);
    state->reach = repair->stretch * repair->longest_duration;
    state->coming = allocate(state->reach, sizeof *state->coming, simulation->error);
    if (simulation->recorder->detail >= DETAIL_PACKETS)
        state->extra_hops =
            allocate(simulation->network->nodes, sizeof(uint64_t), simulation->error);
    return error_free(simulation->error);
}

void detouring_free(struct detouring *state) {
    free(state->port_hops);
    free(state->uses);
    free(state->extra_hops);
    for (uint32_t i = 0; state->coming && i < state->reach; i++)
        free(state->coming[i].hops.items);
    free(state->coming);
}

/* No block is sent to a guest. */
void detouring_withhold(struct wave_model *self, struct wave *wave) {
    const struct wave_repair *repair = self->repair;
    const takt_network *network = self->group->network;
    const struct node_range range = wave->nodes;
    const takt_node back = network_inverse(network, wave->journey->offset);
    for (size_t first = 0; first < repair->guests.count; first += BATCH) {
        takt_node sources[BATCH];
        const size_t count = MIN(BATCH, repair->guests.count - first);
        network_translate(network, repair->guests.items + first, back, count, sources);
        for (size_t i = 0; i < count; i++) {
            if (!range_holds(range, sources[i]) || wave->tags[sources[i] - range.first] == HOLE)
                continue;
            wave->tags[sources[i] - range.first] = HOLE;
            wave->holes++;
            if (self->detouring.extra_hops && self->observed)
                self->detouring.extra_hops[sources[i]] -= wave->journey->length;
        }
    }
}

struct coming_cycle *detouring_coming(const struct wave_model *self, uint32_t cycle) {
    return &self->detouring.coming[cycle % self->detouring.reach];
}

static void record_detour(struct wave_model *self, const struct wave *wave, size_t index,
                          takt_node tag) {
    struct simulation *simulation = self->model.simulation;
    struct detouring *state = &self->detouring;
    const struct detours *detours = &self->repair->detours;
    const struct detour detour = detours->list.items[index];
    uint64_t block = 0;
    if (state->extra_hops)
        waves_block_ids(self, wave->journey->offset, &tag, 1, &block);
    if (state->extra_hops && self->observed)
        state->extra_hops[block / simulation->network->nodes] += detour.hop_count - UINT64_C(1);
    state->uses[index] += self->observed;
    detouring_coming(self, simulation->cycle)->moved--;
    takt_node node = detours->hosts[detour.node];
    for (uint32_t at = detour.first_hop; at < detour.first_hop + detour.hop_count; at++) {
        const struct detour_hop hop = detours->hops.items[at];
        struct coming_cycle *coming = detouring_coming(self, simulation->cycle + hop.delay);
        coming->moved++;
        if (simulation->recorder->detail != DETAIL_HOPS)
            continue;
        (void)list_push(&coming->hops, ((struct late_hop){block, node, hop.port}),
                        simulation->error);
        node = takt_neighbour(simulation->network, node, hop.port);
    }
}

/* Holes are rare, so a branch is quicker than a mask. */
static uint64_t extra_hops_of(const struct detour *detours, size_t count, const takt_node *tags,
                              takt_node first) {
    uint64_t hops = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        hops += UNLIKELY(tags[detours[i].node - first] == HOLE) ? 1 : detours[i].hop_count;
    return hops - count;
}

/* On any rank. */
static bool may_have_holes(const struct wave_model *self, const struct wave *wave) {
    if (self->index.packets < self->group->network->nodes || self->repair->guests.count > 0 ||
        waves_lose_blocks(self))
        return true;
    const uint32_t *senders = self->index.first_sender;
    return self->phase == FROM_RELAYS &&
           senders[wave->journey->offset] < senders[wave->journey->offset + 1];
}

void detouring_hop(struct wave_model *self, const struct wave *wave) {
    struct simulation *simulation = self->model.simulation;
    const struct detour *detours = self->repair->detours.list.items;
    const struct node_range range = wave->nodes;
    const takt_port port = wave->steps[wave->done].port;
    if (!simulation->recorder && !may_have_holes(self, wave)) {
        if (self->observed && range_holds(range, 0))
            observe_hop_count(simulation, self->detouring.port_hops[port]);
        return;
    }
    const size_t first = wave_repair_find(self->repair, port, range.first);
    const size_t end = wave_repair_find(self->repair, port, range.first + range.count);
    if (self->observed)
        observe_hop_count(simulation,
                          extra_hops_of(detours + first, end - first, wave->tags, range.first));
    if (!simulation->recorder)
        return;
    detouring_coming(self, simulation->cycle)->moved += range.count - wave->holes;
    for (size_t i = first; i < end; i++)
        if (wave->tags[detours[i].node - range.first] != HOLE)
            record_detour(self, wave, i, wave->tags[detours[i].node - range.first]);
}

void detouring_begin_slice(struct wave_model *self) {
    for (uint32_t cycle = 0; cycle < self->detouring.reach; cycle++)
        detouring_end_cycle(self, cycle, false);
}

void detouring_end_cycle(struct wave_model *self, uint32_t cycle, bool in_slice) {
    struct simulation *simulation = self->model.simulation;
    struct recorder *recorder = simulation->recorder;
    struct coming_cycle *coming = detouring_coming(self, cycle);
    if (in_slice) {
        /* The cycle's row is the growth of the tally since this. */
        recorder->counted.hops = simulation->tally.hops - coming->moved;
        recorder->counted.delivered = simulation->tally.delivered - coming->delivered;
    }
    for (size_t i = 0; in_slice && recorder->logs_hops && i < coming->hops.count; i++) {
        struct late_hop *hop = &coming->hops.items[i];
        recorder_log_hops(recorder, hop->port, &hop->node, &hop->block, 1);
    }
    coming->hops.count = coming->moved = coming->delivered = 0;
}

static void add_load(const struct simulation *simulation, takt_node node, takt_port port,
                     uint64_t load) {
    if (range_holds(simulation->range, node))
        simulation->recorder
            ->loads[(size_t)port * simulation->range.count + node - simulation->range.first] +=
            (uint32_t)load;
}

void detouring_move_loads(struct wave_model *self) {
    const struct simulation *simulation = self->model.simulation;
    const struct detours *detours = &self->repair->detours;
    uint64_t *uses = self->detouring.uses;
    comm_sum(simulation->comm, uses, detours->list.count);
    for (size_t i = 0; i < detours->list.count; i++) {
        const struct detour detour = detours->list.items[i];
        add_load(simulation, detour.node, detour.port, -uses[i]);
        takt_node node = detours->hosts[detour.node];
        for (uint32_t at = detour.first_hop; at < detour.first_hop + detour.hop_count; at++) {
            add_load(simulation, node, detours->hops.items[at].port, uses[i]);
            node = takt_neighbour(simulation->network, node, detours->hops.items[at].port);
        }
        uses[i] = 0;
    }
}

static void move_stray(struct wave_model *self, const struct stray_event *event) {
    struct simulation *simulation = self->model.simulation;
    const uint64_t source = event->block / simulation->network->nodes;
    if (event->step == STRAY_ARRIVES) {
        observe_deliveries(simulation, &event->node, &event->block, 1, true);
        simulation->last_delivery = simulation->cycle;
        return;
    }
    if (event->step == STRAY_HOPS) {
        observe_hop(simulation, event->node, event->port, event->block);
    } else {
        observe_loss(simulation, FAILURE_DEAD_LINK, event->node, event->port, event->block);
        self->missed_hops[source]++;
    }
    if (self->detouring.extra_hops)
        self->detouring.extra_hops[source]++;
}

void detouring_move_strays(struct wave_model *self, uint32_t most_cycles) {
    struct simulation *simulation = self->model.simulation;
    const struct stray_event *events = self->repair->events.items;
    size_t *next = &self->detouring.next_event;
    for (uint32_t i = 0; i < most_cycles && simulation->cycle < self->model.cycles; i++) {
        simulation->cycle++;
        if (simulation->recorder)
            recorder_begin_cycle(simulation->recorder);
        for (; *next < self->repair->events.count && events[*next].cycle <= simulation->cycle;
             ++*next)
            if (events[*next].cycle == simulation->cycle)
                move_stray(self, &events[*next]);
        if (simulation->recorder)
            recorder_end_cycle(simulation->recorder);
    }
}
