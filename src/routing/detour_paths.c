/* How a packet finds its detour, and follows it. */
#include "core/random.h"
#include "routing/detour.h"

#include <math.h>

enum { CACHED_LINKS = 1 << 16 };

enum leg { UNPLANNED, CLIMB, BASE, DESCENT };

/* The route state. A wrapper owns the top two bits, and an unplanned packet has only a variant. */
enum { SALT_SHIFT = 16, ATTEMPT_SHIFT = 21, LEG_SHIFT = 28 };
enum { SALTS = 32, ATTEMPTS = 128, RIVALS = 7, ATTEMPTS_TO_DOUBLE = 8, TO_THE_ROOT = UINT16_MAX };

struct plan {
    enum leg leg;
    uint32_t attempt; /* 0 for the healthy path */
    uint32_t salt;    /* so that a destination's packets spread out */
    uint32_t rest;    /* the hops left to climb, or the base's state */
};

static struct plan unpack(uint32_t state) {
    return (struct plan){state >> LEG_SHIFT, (state >> ATTEMPT_SHIFT) % ATTEMPTS,
                         (state >> SALT_SHIFT) % SALTS, (uint16_t)state};
}

static uint32_t pack(struct plan plan) {
    return (uint32_t)plan.leg << LEG_SHIFT | plan.attempt << ATTEMPT_SHIFT |
           plan.salt << SALT_SHIFT | plan.rest;
}

/* What an attempt tries. The key picks the way at each node. */
struct attempt {
    uint64_t key;
    uint32_t climb, descent;
    uint32_t variant; /* of the base */
};

/* If the base has many paths for a pair, every other early attempt is just one of those. */
static struct attempt attempt_of(const struct detour *self, struct plan plan, takt_node target) {
    const uint64_t key = hash_pair(plan.salt, plan.attempt, target);
    const uint32_t variants = self->base->variants;
    const uint32_t variant = (uint16_t)key * variants >> 16;
    const uint32_t lengths = 2 + (1U << plan.attempt / ATTEMPTS_TO_DOUBLE);
    if (plan.attempt == ATTEMPTS - 1)
        return (struct attempt){key, TO_THE_ROOT, UINT32_MAX, variant};
    if (variants > 2 && plan.attempt % 2 && plan.attempt < 2 * ATTEMPTS_TO_DOUBLE)
        return (struct attempt){key, 0, 0, variant};
    return (struct attempt){key, (uint32_t)(key >> 16) % lengths, (uint32_t)(key >> 40) % lengths,
                            variant};
}

/* The index of one of the `neighbours` that are nearer the root, which `node` must not be. */
static size_t pick_above(const struct detour *self, uint64_t key, takt_node node,
                         const takt_node *neighbours, size_t count, bool inward) {
    const uint32_t own = inward ? self->depths[node].inward : self->depths[node].outward;
    uint64_t best = 0;
    uint64_t draw = hash_pair(key, node, 0);
    for (size_t i = 0; i < count; i++) {
        draw *= 0x9E3779B97F4A7C15U;
        if (same_component(&self->parts, node, neighbours[i]) &&
            (inward ? self->depths[neighbours[i]].inward : self->depths[neighbours[i]].outward) <
                own)
            best = MAX(best, (draw >> 32) << 32 | i);
    }
    return (uint32_t)best;
}

static takt_port port_up(const struct detour *self, uint64_t key, takt_node node) {
    const struct links *links = &self->parts.links;
    return (takt_port)pick_above(self, key, node, links_from(links, node), links->ports, true);
}

static takt_node sender_above(const struct detour *self, uint64_t key, takt_node node) {
    const struct links *links = &self->parts.links;
    const takt_node *senders = links->senders + links->first_sender[node];
    const size_t count = links->first_sender[node + 1] - links->first_sender[node];
    return senders[pick_above(self, key, node, senders, count, false)];
}

static float price_of(const struct detour *self, takt_node node, takt_port port) {
    return self->prices ? self->prices[(size_t)node * self->parts.links.ports + port] : 1;
}

/* This and the next add their links' prices to `cost`. */
static takt_node end_of_climb(const struct detour *self, struct attempt attempt, takt_node node,
                              float *cost) {
    for (uint32_t hops = attempt.climb; hops > 0 && node != self->parts.roots[node];
         hops -= hops != TO_THE_ROOT) {
        const takt_port port = port_up(self, attempt.key, node);
        *cost += price_of(self, node, port);
        node = links_from(&self->parts.links, node)[port];
    }
    return node;
}

static takt_node start_of_descent(const struct detour *self, struct attempt attempt, takt_node node,
                                  float *cost) {
    for (uint32_t hops = MIN(attempt.descent, self->depths[node].outward); hops > 0; hops--) {
        const takt_node above = sender_above(self, attempt.key, node);
        if (cost)
            *cost += price_of(self, above, links_port_to(&self->parts.links, above, node));
        node = above;
    }
    return node;
}

/* The descent is drawn backwards, from the target up to the node. */
static takt_segment descend(const struct detour *self, uint64_t key, takt_node node,
                            takt_node target) {
    takt_segment segment = {0};
    for (takt_node below = target; below != node;) {
        const takt_node above = sender_above(self, key, below);
        const takt_port port = links_port_to(&self->parts.links, above, below);
        segment = (takt_segment){port == segment.port ? segment.hops + 1 : 1, .port = port};
        below = above;
    }
    return segment;
}

/* Returns the end of a segment, or TAKT_NO_NODE if it is dead. Stepping by a rotation spares a
 * large network a cache miss for each hop. `cost` may be NULL. */
static takt_node try_segment(const struct detour *self, takt_node node, takt_segment segment,
                             float *cost) {
    const takt_network *network = self->base->network;
    takt_rotation rotation;
    const bool is_cached = self->prices && (size_t)network->nodes * network->ports < CACHED_LINKS;
    if (is_cached || segment.hops == 1 || !network_rotation(network, segment.port, &rotation)) {
        for (uint32_t hop = 0; hop < segment.hops && node != TAKT_NO_NODE; hop++) {
            if (cost)
                *cost += price_of(self, node, segment.port);
            node = links_from(&self->parts.links, node)[segment.port];
        }
        return node;
    }
    uint32_t within = node % rotation.period;
    const takt_node first = node - within;
    for (uint32_t hop = 0; hop < segment.hops; hop++) {
        if (link_is_dead(self->dead, first + within, segment.port))
            return TAKT_NO_NODE;
        if (cost && self->prices)
            *cost += price_of(self, first + within, segment.port);
        within += rotation.shift;
        within -= within >= rotation.period ? rotation.period : 0;
    }
    if (cost && !self->prices)
        *cost += (float)segment.hops;
    return first + within;
}

/* Whether the base's path is alive, its route state fits in a plan, and its links' prices keep
 * any `cost` below `limit`. */
static bool try_base(const struct detour *self, takt_node node, takt_node end, uint32_t variant,
                     float *cost, float limit) {
    takt_route_state route_state = {end, TAKT_NO_NODE, variant};
    if (node != end && !routing_reaches(self->base, node, end))
        return false;
    while (node != end && (!cost || *cost < limit)) {
        __builtin_prefetch(links_from(&self->parts.links, node));
        const takt_segment segment = routing_next(self->base, node, &route_state);
        if (segment.hops == 0 || segment.port >= self->parts.links.ports ||
            route_state.state > UINT16_MAX || route_state.via != TAKT_NO_NODE)
            return false;
        if ((node = try_segment(self, node, segment, cost)) == TAKT_NO_NODE)
            return false;
    }
    return !cost || *cost < limit;
}

/* The cheapest of the first attempt that succeeds, which the last one does, and a few more. */
static struct plan find_detour(const struct detour *self, takt_node node, takt_node target,
                               uint32_t variant) {
    struct plan plan = {CLIMB, 1, (uint32_t)(hash_pair(variant, node, target) % SALTS), 0};
    struct plan best = plan;
    float least = INFINITY;
    for (uint32_t last = ATTEMPTS - 1; plan.attempt <= last; plan.attempt++) {
        const struct attempt attempt = attempt_of(self, plan, target);
        plan.rest = attempt.climb;
        float cost = 0;
        const takt_node top = end_of_climb(self, attempt, node, &cost);
        const takt_node end = start_of_descent(self, attempt, target, &cost);
        if (!try_base(self, top, end, attempt.variant, &cost, least))
            continue;
        last = MIN(last, plan.attempt + (self->prices ? RIVALS : 0));
        least = cost;
        best = plan;
    }
    return best;
}

static takt_segment follow(const takt_routing *routing, takt_node node, takt_node end,
                           struct plan *plan) {
    takt_route_state route_state = {end, TAKT_NO_NODE, plan->rest};
    const takt_segment segment = routing_next(routing, node, &route_state);
    plan->rest = route_state.state;
    return segment;
}

static takt_segment follow_table(const struct detour *self, takt_node node, takt_node target,
                                 struct plan *plan) {
    if (plan->leg == UNPLANNED)
        *plan = (struct plan){.leg = DESCENT};
    takt_segment segment = follow(self->table, node, target, plan);
    segment.vc_class = (uint16_t)(segment.vc_class + self->base->vc_classes);
    return segment;
}

/* Within one component. */
static takt_segment follow_detour(const takt_routing *routing, takt_node node, takt_node target,
                                  struct plan *plan) {
    const struct detour *self = routing->data;
    if (plan->leg == UNPLANNED)
        *plan = find_detour(self, node, target, plan->rest);
    const struct attempt attempt = attempt_of(self, *plan, target);
    if (plan->leg == CLIMB && plan->rest > 0 && node != self->parts.roots[node]) {
        plan->rest -= plan->rest != TO_THE_ROOT;
        return (takt_segment){1, port_up(self, attempt.key, node),
                              (uint16_t)self->base->vc_classes};
    }
    if (plan->leg == CLIMB) {
        plan->leg = BASE;
        plan->rest = attempt.variant;
    }
    const takt_node end = plan->leg == BASE ? start_of_descent(self, attempt, target, NULL) : node;
    if (node != end)
        return follow(self->base, node, end, plan);
    plan->leg = DESCENT;
    takt_segment segment = descend(self, attempt.key, node, target);
    segment.vc_class = (uint16_t)(routing->vc_classes - 1);
    return segment;
}

takt_segment detour_next(const takt_routing *routing, takt_node node,
                         takt_route_state *route_state) {
    const struct detour *self = routing->data;
    takt_node target = route_state->destination;
    if (node == target)
        return (takt_segment){0};
    struct plan plan = unpack(route_state->state);
    if (plan.leg == UNPLANNED && try_base(self, node, target, plan.rest, NULL, INFINITY))
        plan.leg = BASE;
    const bool healthy = plan.leg == BASE && plan.attempt == 0;
    if (!healthy && !self->table && !same_component(&self->parts, node, target)) {
        const struct exit *exit = exit_towards(&self->parts, node, target);
        if (exit->node == node) {
            route_state->state = 0; /* the next component plans afresh */
            return (takt_segment){1, exit->port, (uint16_t)self->base->vc_classes};
        }
        target = exit->node;
    }
    const takt_segment segment = healthy       ? follow(self->base, node, target, &plan)
                                 : self->table ? follow_table(self, node, target, &plan)
                                               : follow_detour(routing, node, target, &plan);
    route_state->state = pack(plan);
    return segment;
}

bool detour_reaches(const takt_routing *routing, takt_node source, takt_node destination) {
    return components_lead(&((const struct detour *)routing->data)->parts, source, destination);
}

/* Only within the component, so that the escape still has a way. */
uint64_t detour_closer(const takt_routing *routing, takt_node node, takt_node destination) {
    const struct detour *self = routing->data;
    uint64_t ports = self->base->ops->closer(self->base, node, destination);
    for (uint64_t left = ports; left; left &= left - 1)
        if (!same_component(&self->parts, node,
                            links_from(&self->parts.links, node)[__builtin_ctzll(left)]))
            ports &= ~(left & -left);
    return ports;
}
