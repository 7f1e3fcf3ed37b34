/* Dimension order: the digits of the offset are put right one after the other, lowest first. */
#include "routing/builtin.h"

/* How packets go along a digit. A favouring ring is a two-way ring; see in_majority_class(). */
enum digit_shape { OPEN_LINE, ONE_HOP, ONE_WAY_RING, TWO_WAY_RING, FAVOURING_RING };

struct digit {
    enum digit_shape shape;
    uint32_t side, first_port;
    takt_divider by_side;
};

struct dimension {
    bool carries; /* a multiring: the digits are those of the difference */
    bool binary;  /* port i fixes bit i */
    unsigned count;
    struct digit digits[TAKT_MAX_AXES];
};

/* What is left of the two ends' numbers, from one digit up. */
struct ends {
    uint32_t here, there;
};

static inline struct ends ends_of(bool carries, takt_node nodes, takt_node node,
                                  takt_node destination) {
    const uint32_t difference = destination - node + (destination < node ? nodes : 0);
    return (struct ends){carries ? 0 : node, carries ? difference : destination};
}

static inline struct ends take_digit(struct digit digit, struct ends *rest) {
    const struct ends whole = *rest;
    *rest = (struct ends){divide(whole.here, digit.by_side), divide(whole.there, digit.by_side)};
    return (struct ends){whole.here - rest->here * digit.side,
                         whole.there - rest->there * digit.side};
}

/* Paths that have yet to cross the dateline are the majority on the last links before it, and the
 * minority elsewhere. The majority takes class 0, which only renames each link's two classes. */
static inline struct lane_segment in_majority_class(struct lane_segment segment, uint32_t side,
                                                    uint32_t to_dateline) {
    const uint32_t last_links = (3 * side + 26) / 20;
    const uint32_t near = to_dateline <= last_links;
    segment.vc_class = (segment.hops >= to_dateline) ^ near;
    segment.hops = MIN(segment.hops, either(near, to_dateline, to_dateline - last_links));
    return segment;
}

/* On a two-way ring no path goes more than half way round. So neither the paths that cross the
 * dateline nor those that do not can close a cycle, and each kind keeps to one class. */
ALWAYS_INLINE struct lane_segment segment_along(struct digit digit, struct ends at, uint32_t coin,
                                                uint32_t vc_classes) {
    const uint32_t below = at.there < at.here;
    const uint32_t ahead = at.there - at.here + (digit.side & -below);
    if (digit.shape == OPEN_LINE)
        return (struct lane_segment){either(below, at.here - at.there, ahead),
                                     digit.first_port + below, 0};
    if (digit.shape == ONE_HOP)
        return (struct lane_segment){ahead > 0, digit.first_port + ahead - 1, 0};
    const uint32_t vc_class = below & (vc_classes - 1);
    if (digit.shape == ONE_WAY_RING)
        return (struct lane_segment){either(below, digit.side - at.here, ahead), digit.first_port,
                                     vc_class};
    const uint32_t back = 2 * ahead + coin > digit.side;
    const struct lane_segment segment = {either(back, digit.side - ahead, ahead),
                                         digit.first_port + back, vc_class};
    return digit.shape == FAVOURING_RING
               ? in_majority_class(segment, digit.side,
                                   either(back, at.here + 1, digit.side - at.here))
               : segment;
}

/* The ports that a head may take along a digit, whichever way a tie is broken. */
ALWAYS_INLINE uint64_t ports_along(struct digit digit, struct ends at) {
    const uint32_t differs = at.here != at.there;
    const uint32_t heads = segment_along(digit, at, 0, 1).port - digit.first_port;
    const uint32_t tails = segment_along(digit, at, 1, 1).port - digit.first_port;
    if (digit.shape == ONE_HOP)
        return (uint64_t)differs << (digit.first_port + heads) % 64;
    return (uint64_t)(((heads + 1) | (tails + 1)) & -differs) << digit.first_port;
}

/* A float's exponent tells which bit it is, and unlike a count of zeros that is vectorised. */
static inline struct lane_segment fix_lowest_bit(struct ends ends) {
    const uint32_t differing = ends.here ^ ends.there;
    const union {
        float value;
        uint32_t bits;
    } lowest = {(float)(int32_t)(differing & -differing)};
    return (struct lane_segment){differing != 0, ((lowest.bits >> 23) - 127) % 32, 0};
}

static takt_segment next(const takt_routing *routing, takt_node node,
                         takt_route_state *route_state) {
    const struct dimension *self = routing->data;
    struct ends rest =
        ends_of(self->carries, routing->network->nodes, node, route_state->destination);
    if (self->binary || rest.here == rest.there)
        return segment_of(fix_lowest_bit(rest));
    for (const struct digit *digit = self->digits;; digit++) {
        const struct ends at = take_digit(*digit, &rest);
        if (at.here != at.there)
            return segment_of(segment_along(*digit, at, route_state->state, routing->vc_classes));
    }
}

static uint64_t closer(const takt_routing *routing, takt_node node, takt_node destination) {
    const struct dimension *self = routing->data;
    struct ends rest = ends_of(self->carries, routing->network->nodes, node, destination);
    uint64_t ports = 0;
    for (unsigned i = 0; i < self->count; i++)
        ports |= ports_along(self->digits[i], take_digit(self->digits[i], &rest));
    return ports;
}

struct batch_ends {
    uint32_t here[BATCH], there[BATCH];
};

/* One digit of all heads, in a loop for just its shape. */
ALWAYS_INLINE void pass_digit(struct digit digit, enum digit_shape shape, uint32_t vc_classes,
                              bool finds_closer, struct batch_ends *restrict rests,
                              struct route_batch *restrict batch) {
    digit.shape = shape;
    EACH_LANE(i, batch->count) {
        struct ends rest = {rests->here[i], rests->there[i]};
        const struct ends at = take_digit(digit, &rest);
        rests->here[i] = rest.here;
        rests->there[i] = rest.there;
        if (finds_closer) {
            batch->closer[i] |= ports_along(digit, at);
            continue;
        }
        const struct lane_segment own = segment_along(digit, at, batch->states[i], vc_classes);
        const uint32_t is_first = batch->hops[i] == 0;
        put_segment(batch, i,
                    (struct lane_segment){either(is_first, own.hops, batch->hops[i]),
                                          either(is_first, own.port, batch->ports[i]),
                                          either(is_first, own.vc_class, batch->vc_classes[i])});
    }
}

ALWAYS_INLINE void pass_digits(const takt_routing *routing, bool finds_closer,
                               struct route_batch *restrict batch) {
    const struct dimension *self = routing->data;
    const bool carries = self->carries;
    const takt_node nodes = routing->network->nodes;
    struct batch_ends rests;
    EACH_LANE(i, batch->count) {
        const struct ends ends = ends_of(carries, nodes, batch->nodes[i], batch->destinations[i]);
        rests.here[i] = ends.here;
        rests.there[i] = ends.there;
        if (finds_closer)
            batch->closer[i] = self->binary ? ends.here ^ ends.there : 0;
        else
            batch->hops[i] = 0;
    }
    if (self->binary && !finds_closer)
        EACH_LANE(i, batch->count)
            put_segment(batch, i, fix_lowest_bit((struct ends){rests.here[i], rests.there[i]}));
    for (unsigned i = 0; !self->binary && i < self->count; i++) {
        const struct digit digit = self->digits[i];
        const uint32_t classes = routing->vc_classes;
        if (digit.shape == TWO_WAY_RING)
            pass_digit(digit, TWO_WAY_RING, classes, finds_closer, &rests, batch);
        else if (digit.shape == OPEN_LINE)
            pass_digit(digit, OPEN_LINE, classes, finds_closer, &rests, batch);
        else if (digit.shape == ONE_WAY_RING)
            pass_digit(digit, ONE_WAY_RING, classes, finds_closer, &rests, batch);
        else if (digit.shape == ONE_HOP)
            pass_digit(digit, ONE_HOP, classes, finds_closer, &rests, batch);
        else
            pass_digit(digit, FAVOURING_RING, classes, finds_closer, &rests, batch);
    }
}

IN_PASSES static void next_batch(const takt_routing *routing, struct route_batch *batch) {
    pass_digits(routing, false, batch);
}

IN_PASSES static void closer_batch(const takt_routing *routing, struct route_batch *batch) {
    pass_digits(routing, true, batch);
}

/* A crossed cube's port changes its own bit and some below, so there the highest goes first. */
static takt_segment next_crossed(const takt_routing *routing, takt_node node,
                                 takt_route_state *route_state) {
    (void)routing;
    const uint32_t differing = node ^ route_state->destination;
    return (takt_segment){differing != 0, (takt_port)(31 - __builtin_clz(differing | 1)), 0};
}

static uint64_t closer_crossed(const takt_routing *routing, takt_node node, takt_node destination) {
    return UINT64_C(1)
           << next_crossed(routing, node, &(takt_route_state){.destination = destination}).port;
}

/* For a grid without digits. An open axis needs no dateline, and so passes for a complete digit. A
 * program's own grid says nothing of its axes, and is taken to be a mesh. */
static takt_digit digit_of_axis(const takt_network *network, unsigned index) {
    const takt_axis *axis = &network->axes[index];
    if (axis->ports == 0)
        return (takt_digit){axis->side, axis->stride, (takt_port)(2 * index), 2,
                            TAKT_DIGIT_COMPLETE};
    return (takt_digit){axis->side, axis->stride, axis->first_port, axis->ports,
                        axis->open ? TAKT_DIGIT_COMPLETE : TAKT_DIGIT_TWO_WAY};
}

static bool open_dimension(takt_routing *routing, const char *argument, takt_error *error) {
    static const takt_routing_ops crossed = {"dimension", .next = next_crossed,
                                             .closer = closer_crossed};
    static const struct takt_batch_ops batch_ops = {next_batch, closer_batch};
    (void)argument;
    const takt_network *network = routing->network;
    if (network->recursion == TAKT_RECURSION_CROSSED) {
        routing->ops = &crossed;
        return true;
    }
    if (network->digit_count == 0 &&
        ((!network->grid && !network->axes[0].ports) || !network_axes_are_independent(network)))
        return refuse(error, "%s has no dimensions or digits to route by; use --routing shortest",
                      network->name);
    struct dimension *self = routing->data = allocate(1, sizeof *self, error);
    if (!self)
        return false;
    routing->batch_ops = &batch_ops;
    self->carries = network->digit_count > network->axis_count;
    self->count = network->digit_count ? network->digit_count : network->axis_count;
    self->binary = network->digit_count > 0;
    for (unsigned i = 0; i < self->count; i++) {
        const takt_digit digit =
            network->digit_count ? network->digits[i] : digit_of_axis(network, i);
        const bool open = digit.ports == 2 && !network->digit_count;
        const enum digit_shape shape = digit.wiring == TAKT_DIGIT_TWO_WAY   ? TWO_WAY_RING
                                       : digit.wiring == TAKT_DIGIT_ONE_WAY ? ONE_WAY_RING
                                       : open                               ? OPEN_LINE
                                                                            : ONE_HOP;
        self->digits[i] =
            (struct digit){shape, digit.side, digit.first_port, divider_for(digit.side)};
        self->binary &= digit.side == 2 && digit.wiring == TAKT_DIGIT_COMPLETE;
        /* A ring needs the dateline only if some path takes two hops on it. */
        if (digit.wiring != TAKT_DIGIT_COMPLETE &&
            digit.side > (digit.wiring == TAKT_DIGIT_TWO_WAY ? 3 : 2))
            routing->vc_classes = 2;
        if (digit.wiring == TAKT_DIGIT_TWO_WAY && digit.side % 2 == 0)
            routing->variants = 2; /* a coin settles ties */
    }
    return true;
}

void dimension_favour_first_class(takt_routing *routing) {
    struct dimension *self = routing->data;
    if (routing->ops != &dimension_routing || routing->vc_classes != 2 || self->carries)
        return;
    for (struct digit *digit = self->digits; digit < self->digits + self->count; digit++)
        digit->shape = digit->shape == TWO_WAY_RING ? FAVOURING_RING : digit->shape;
}

const takt_routing_ops dimension_routing = {"dimension", .open = open_dimension, .next = next,
                                            .closer = closer};
