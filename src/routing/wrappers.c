/* Routings that are built on another: Valiant's detour, and adaptive routing with an escape. */
#include "routing/builtin.h"

/* Above the base's state: its variant, kept for the second half, and whether that has begun. */
enum { VARIANT_BIT = 30, HALF_BIT = 31, BASE_STATE = (1 << VARIANT_BIT) - 1 };

static const takt_routing *base_of(const takt_routing *routing) {
    return routing->data;
}

static bool reaches(const takt_routing *routing, takt_node source, takt_node destination) {
    return routing_reaches(base_of(routing), source, destination);
}

static void release(takt_routing *routing) {
    routing_free(routing->data);
    routing->data = NULL;
}

static bool wrap(takt_routing *routing, takt_routing *base) {
    if (!base)
        return false;
    const takt_routing_ops *ops = routing->ops;
    const uint32_t vcs = routing->vcs;
    *routing = *base;
    routing->vcs = vcs;
    routing->ops = ops;
    routing->batch_ops = NULL;
    routing->data = base;
    return true;
}

static takt_route_state begin_detour(const takt_routing *routing, takt_node source,
                                     takt_node destination, uint32_t variant) {
    const uint32_t coin = variant % base_of(routing)->variants;
    const takt_node via = variant / base_of(routing)->variants;
    const bool open = reaches(routing, source, via) && reaches(routing, via, destination);
    return (takt_route_state){destination, open ? via : source, coin << VARIANT_BIT | coin};
}

static takt_segment follow_detour(const takt_routing *routing, takt_node node,
                                  takt_route_state *route_state) {
    if (node == route_state->via && !(route_state->state >> HALF_BIT))
        route_state->state = 1U << HALF_BIT | (route_state->state & ~(uint32_t)BASE_STATE) |
                             route_state->state >> VARIANT_BIT;
    const uint32_t half = route_state->state >> HALF_BIT;
    takt_route_state part = {half ? route_state->destination : route_state->via, TAKT_NO_NODE,
                             route_state->state & BASE_STATE};
    takt_segment segment = routing_next(base_of(routing), node, &part);
    route_state->state = (route_state->state & ~(uint32_t)BASE_STATE) | part.state;
    /* Both halves' minor classes come last. */
    const uint32_t minor = base_of(routing)->minor_classes;
    const uint32_t major = base_of(routing)->vc_classes - minor;
    const uint32_t before = segment.vc_class < major ? half * major : major + half * minor;
    segment.vc_class = (uint16_t)(segment.vc_class + before);
    return segment;
}

bool open_valiant_on(takt_routing *routing, takt_routing *base, takt_error *error) {
    if (!wrap(routing, base))
        return false;
    if (base_of(routing)->variants > 2 || base_of(routing)->ops->begin)
        return refuse(error, "valiant routing cannot build on %s routing; choose another",
                      base_of(routing)->ops->name);
    routing->vc_classes *= 2;
    routing->minor_classes *= 2;
    routing->variants *= routing->network->nodes;
    return true;
}

static bool open_valiant(takt_routing *routing, const char *argument, takt_error *error) {
    (void)argument;
    if (routing->network->levels > 0)
        return routing->dead
                   ? open_valiant_on(routing, routing_open(routing, "shortest", error), error)
                   : open_fat_tree_routing(routing, FAT_TREE_VALIANT, error);
    return open_valiant_on(routing, default_routing(request_for_halves(*routing), error), error);
}

const takt_routing_ops valiant_routing = {
    "valiant",          .open = open_valiant,  .next = follow_detour,
    .reaches = reaches, .begin = begin_detour, .release = release};

/* Singh's UGAL. At its source a packet may skip its detour; it has not chosen while `via` is
 * marked. */
#define UNDECIDED (1U << 31)

static takt_route_state begin_undecided(const takt_routing *routing, takt_node source,
                                        takt_node destination, uint32_t variant) {
    takt_route_state packet = begin_detour(routing, source, destination, variant);
    packet.via = source == destination ? source : packet.via | UNDECIDED;
    return packet;
}

static size_t straight_or_round(const takt_routing *routing, takt_node node,
                                takt_route_state packet, takt_choice *choices) {
    const size_t count = packet.via & UNDECIDED ? 2 : 1;
    for (size_t i = 0; i < count; i++) {
        choices[i].route_state = packet;
        choices[i].route_state.via = i + 1 < count ? node : packet.via & ~UNDECIDED;
        choices[i].segment = follow_detour(routing, node, &choices[i].route_state);
    }
    return choices[0].segment.hops > 0 ? count : 0;
}

/* A detour is about twice as long. The margin, an eighth of the free buffers, keeps packets on
 * their minimal paths at low loads, when the credits that are out are only on the wire. */
static size_t weigh_queues(const takt_routing *routing, takt_node node, const takt_choice *choices,
                           size_t count) {
    (void)routing, (void)node, (void)count;
    return choices[0].credits_out > 2 * choices[1].credits_out + choices[0].credits / 8;
}

static bool open_ugal(takt_routing *routing, const char *argument, takt_error *error) {
    if (routing->network->levels > 0 && !routing->dead)
        return open_fat_tree_routing(routing, FAT_TREE_ADAPTIVE, error);
    return open_valiant(routing, argument, error);
}

const takt_routing_ops ugal_routing = {"ugal",
                                       .open = open_ugal,
                                       .choices = straight_or_round,
                                       .select = weigh_queues,
                                       .reaches = reaches,
                                       .begin = begin_undecided,
                                       .release = release};

static takt_segment escape(const takt_routing *routing, takt_node node,
                           takt_route_state *route_state) {
    return routing_next(base_of(routing), node, route_state);
}

static uint64_t closer(const takt_routing *routing, takt_node node, takt_node destination) {
    return base_of(routing)->ops->closer(base_of(routing), node, destination);
}

static void escape_batch(const takt_routing *routing, struct route_batch *batch) {
    base_of(routing)->batch_ops->next(base_of(routing), batch);
}

static void closer_batch(const takt_routing *routing, struct route_batch *batch) {
    routing_find_closer(base_of(routing), batch);
}

bool open_adaptive_on(takt_routing *routing, takt_routing *base, takt_error *error) {
    static const struct takt_batch_ops batch_ops = {escape_batch, closer_batch};
    const takt_network *network = routing->network;
    if (!wrap(routing, base))
        return false;
    if (network->ports > MAX_ADAPTIVE_PORTS)
        return refuse(
            error, "adaptive routing takes at most %d ports, and %s has %u; choose another routing",
            MAX_ADAPTIVE_PORTS, network->name, network->ports);
    routing->adaptive = true;
    routing->batch_ops = base_of(routing)->batch_ops ? &batch_ops : NULL;
    return (base_of(routing)->ops->closer && !base_of(routing)->ops->begin) ||
           refuse(error, "adaptive routing cannot build on %s routing; choose another",
                  base_of(routing)->ops->name);
}

static bool open_adaptive(takt_routing *routing, const char *argument, takt_error *error) {
    if (routing->network->levels > 0 && !routing->dead)
        return open_fat_tree_routing(routing, FAT_TREE_ADAPTIVE, error);
    if (routing->network->group_size > 0) {
        routing->ops = &ugal_routing;
        return open_ugal(routing, argument, error);
    }
    return open_adaptive_on(routing, default_routing(request_for_escape(*routing), error), error);
}

const takt_routing_ops adaptive_routing = {"adaptive",       .open = open_adaptive,
                                           .next = escape,   .reaches = reaches,
                                           .closer = closer, .release = release};
