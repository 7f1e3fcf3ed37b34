/* Minimal routing on a dragonfly: to the router with the global link, across it, and on to the
 * destination. Packets change class at the global link, so the local links form no cycle. */
#include "network/families/dragonfly.h"

#include "routing/builtin.h"

struct minimal {
    struct dragonfly shape;
    takt_divider by_routers, by_global, by_copies;
};

ALWAYS_INLINE struct lane_segment hop_from(const struct minimal *self, takt_node node,
                                           takt_node destination, uint32_t *state) {
    const struct dragonfly shape = self->shape;
    const uint32_t group = divide(node, self->by_routers);
    const uint32_t last_group = divide(destination, self->by_routers);
    const uint32_t router = node - group * shape.routers;
    const uint32_t last_router = destination - last_group * shape.routers;
    const uint32_t copy =
        group + last_router - divide(group + last_router, self->by_copies) * shape.copies;
    const uint32_t channel = dragonfly_channel(shape, group, last_group, copy);
    const uint32_t gateway = divide(channel, self->by_global);
    const bool leaves = group != last_group;
    const uint32_t target = leaves ? gateway : last_router;
    const uint32_t port = target == router ? shape.routers - 1 + channel - gateway * shape.global
                                           : target - (target > router);
    *state = leaves ? target == router : *state;
    return (struct lane_segment){node != destination, port, *state};
}

static takt_segment next(const takt_routing *routing, takt_node node, takt_route_state *packet) {
    return segment_of(hop_from(routing->data, node, packet->destination, &packet->state));
}

IN_PASSES static void next_batch(const takt_routing *routing, struct route_batch *restrict batch) {
    const struct minimal self = *(const struct minimal *)routing->data;
    EACH_LANE(i, batch->count) {
        uint32_t state = batch->states[i];
        put_segment(batch, i, hop_from(&self, batch->nodes[i], batch->destinations[i], &state));
        batch->states[i] = state;
    }
}

bool open_dragonfly_routing(takt_routing *routing, takt_error *error) {
    static const takt_routing_ops ops = {"minimal", .next = next};
    static const struct takt_batch_ops batch_ops = {.next = next_batch};
    const struct dragonfly shape = dragonfly_of(routing->network);
    struct minimal *self = routing->data = allocate(1, sizeof *self, error);
    if (self)
        *self = (struct minimal){shape, divider_for(shape.routers), divider_for(shape.global),
                                 divider_for(shape.copies)};
    routing->ops = &ops;
    routing->batch_ops = &batch_ops;
    routing->vc_classes = 2;
    return self != NULL;
}
