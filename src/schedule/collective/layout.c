#include "schedule/collective/layout.h"

bool layout_open(struct layout *layout, const struct fabric *fabric, takt_error *error) {
    const struct collective *schedule = fabric->schedule;
    *layout = (struct layout){
        fabric,
        error,
        .link_busy = allocate(collective_channels(schedule), sizeof(uint32_t), error),
        .node_served = allocate(collective_pieces(schedule), sizeof(uint32_t), error),
        .distances = allocate(fabric->nodes, sizeof(uint32_t *), error),
        .queue = allocate(fabric->nodes, sizeof(takt_node), error)};
    return fabric_open(&layout->turned, fabric->schedule, !fabric->turned, error) &&
           error_free(error);
}

/* Distances *from* a node are distances *to* it with the links turned round. */
static const uint32_t *distances_from(struct layout *layout, takt_node node) {
    const struct fabric *fabric = layout->fabric;
    if (layout->distances[node])
        return layout->distances[node];
    uint32_t *hops = layout->distances[node] = allocate(fabric->nodes, sizeof *hops, layout->error);
    if (hops)
        fabric_distances(&layout->turned, node, hops, layout->queue);
    return hops;
}

/* Of equally good links, even parts take the first and odd ones the last, so that opposite
 * directions share the load. */
static const struct inlet *choose_inlet(const struct fabric *fabric, const struct send *send,
                                        takt_node node, const uint32_t *hops) {
    const struct inlet *chosen = NULL;
    for (uint32_t i = fabric->first[node]; i < fabric->first[node + 1]; i++) {
        const takt_node from = fabric->inlets[i].from;
        if ((hops ? hops[from] < hops[node] : from == send->from) && (!chosen || send->part % 2))
            chosen = &fabric->inlets[i];
    }
    return chosen;
}

static bool find_path(struct layout *layout, struct send *send) {
    const bool adjacent = choose_inlet(layout->fabric, send, send->to, NULL) != NULL;
    const uint32_t *hops = adjacent ? NULL : distances_from(layout, send->from);
    send->first_hop = (uint32_t)layout->paths.count;
    for (takt_node node = send->to; node != send->from && error_free(layout->error); send->hops++) {
        const struct inlet *inlet = choose_inlet(layout->fabric, send, node, hops);
        (void)list_push(&layout->paths, inlet->link, layout->error);
        node = inlet->from;
    }
    return error_free(layout->error);
}

static bool place_hop(struct layout *layout, struct send *send, uint32_t hop) {
    const uint32_t link = layout->paths.items[send->first_hop + send->hops - 1 - hop];
    const uint32_t flags = (hop > 0 ? FROM_RELAY : 0) | (hop + 1 < send->hops ? TO_RELAY : 0);
    /* Without a link model each piece is a message of its own. */
    const uint32_t stride = layout->fabric->schedule->request.links ? 0 : 1;
    if (!list_reserve(&layout->placed, send->count, layout->error))
        return false;
    send->cycle = MAX(send->cycle, layout->link_busy[link]) + 1;
    for (uint32_t i = 0; i < send->count; i++)
        layout->placed.items[layout->placed.count++] =
            (struct timed_transfer){{link, send->pieces[i]},
                                    flags ? (send->journey + i) * LEG_JOURNEY | flags : 0,
                                    send->cycle + i * stride};
    const uint32_t last = layout->link_busy[link] = send->cycle + (send->count - 1) * stride;
    layout->cycles = MAX(layout->cycles, last);
    if (!(flags & TO_RELAY)) {
        uint32_t *served = &layout->node_served[send->part * layout->fabric->nodes + send->to];
        *served = MAX(*served, last);
    }
    return true;
}

/* Moves the placed transfers up to cycle `last` to the schedule, by a stable counting sort, which
 * keeps each message together. */
static bool append_cycles(struct layout *layout, uint32_t last) {
    struct collective *schedule = layout->fabric->schedule;
    struct timed_transfer *placed = layout->placed.items;
    const size_t count = layout->placed.count;
    const uint32_t cycles = last - layout->appended;
    if (!list_reserve(&schedule->ends, cycles + 1, layout->error))
        return false;
    size_t *next = schedule->ends.items + schedule->ends.count - 1;
    memset(next + 1, 0, (cycles + 1) * sizeof *next);
    for (size_t i = 0; i < count; i++)
        if (placed[i].cycle <= last)
            next[placed[i].cycle - layout->appended + 1]++;
    for (uint32_t cycle = 1; cycle <= cycles + 1; cycle++)
        next[cycle] += next[cycle - 1];
    const size_t total = next[cycles + 1];
    const size_t legs = schedule->journeys ? total - schedule->legs.count : 0;
    if (!list_reserve(&schedule->transfers, total - schedule->transfers.count, layout->error) ||
        !list_reserve(&schedule->legs, legs, layout->error))
        return false;
    if (legs > 0)
        memset(schedule->legs.items + schedule->legs.count, 0, legs * sizeof(uint32_t));
    layout->placed.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (placed[i].cycle > last) {
            placed[layout->placed.count++] = placed[i];
            continue;
        }
        const size_t at = next[placed[i].cycle - layout->appended]++;
        schedule->transfers.items[at] = placed[i].transfer;
        if (placed[i].leg)
            schedule->legs.items[at] = placed[i].leg;
    }
    schedule->transfers.count = total;
    schedule->legs.count += legs;
    schedule->ends.count += cycles;
    layout->appended = last;
    layout->left_over = layout->placed.count;
    return true;
}

/* No later send can take a cycle up to this one. */
static uint32_t last_closed_cycle(const struct layout *layout) {
    const struct collective *schedule = layout->fabric->schedule;
    uint32_t last = layout->cycles;
    for (uint32_t part = 0; part < schedule->parts; part++)
        for (takt_node node = 0; node < schedule->chunks; node++)
            if (is_member(schedule, node))
                last = MIN(last, layout->node_served[part * schedule->chunks + node]);
    return last;
}

bool layout_round(struct layout *layout) {
    struct collective *schedule = layout->fabric->schedule;
    struct send *const end = layout->round.items + layout->round.count;
    uint32_t longest = 0;
    layout->paths.count = 0;
    for (struct send *send = layout->round.items; send < end; send++) {
        if (!find_path(layout, send))
            return false;
        send->cycle = layout->node_served[send->part * layout->fabric->nodes + send->from];
        send->journey = schedule->journeys;
        schedule->journeys += send->hops > 1 ? send->count : 0;
        longest = MAX(longest, send->hops);
        if (schedule->journeys > UINT32_MAX / LEG_JOURNEY)
            return refuse(layout->error, "'%s' relays too many pieces on %s; choose 'best'",
                          schedule->algorithm, schedule->request.network->name);
    }
    for (uint32_t hop = 0; hop < longest; hop++)
        for (struct send *send = layout->round.items; send < end; send++)
            if (hop < send->hops && !place_hop(layout, send, hop))
                return false;
    layout->round.count = 0;
    return layout->placed.count < 2 * layout->left_over ||
           append_cycles(layout, last_closed_cycle(layout));
}

bool layout_close(struct layout *layout) {
    for (takt_node node = 0; layout->distances && node < layout->fabric->nodes; node++)
        free(layout->distances[node]);
    if (error_free(layout->error))
        append_cycles(layout, layout->cycles);
    void *const arrays[] = {layout->round.items, layout->paths.items, layout->placed.items,
                            layout->link_busy,   layout->node_served, layout->distances,
                            layout->queue};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
    fabric_free(&layout->turned);
    return error_free(layout->error);
}
