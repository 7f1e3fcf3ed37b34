/* Routings on a fat tree: up to a common ancestor, and down the one path from there. No packet goes
 * up after going down, so one class rules out deadlock. A packet's variant names a top switch,
 * whose digits are its ports on the way up. */
#include "routing/builtin.h"

#define DESCENDING (1U << 31)

/* The links above a level set the digit that has its stride. */
struct level {
    uint32_t first; /* switch */
    takt_divider by_stride, by_stride_below;
};

struct tree {
    uint32_t radix;
    takt_divider by_radix, by_width;
    struct level levels[];
};

static inline uint32_t lowest_digit(const struct tree *tree, uint32_t number) {
    return number - divide(number, tree->by_radix) * tree->radix;
}

/* Whether the destination lies below the node. */
static inline uint32_t covers(struct level level, takt_node node, takt_node destination) {
    return divide(node - level.first, level.by_stride) == divide(destination, level.by_stride);
}

ALWAYS_INLINE struct lane_segment climb_or_descend(const struct tree *tree, struct level level,
                                                   takt_node destination, uint32_t top,
                                                   uint32_t descends) {
    const uint32_t digits =
        either(descends, divide(destination, level.by_stride_below), divide(top, level.by_stride));
    return (struct lane_segment){1 - (descends & (level.first == 0)),
                                 lowest_digit(tree, digits) + either(descends, 0, tree->radix), 0};
}

static takt_segment to_nearest_ancestor(const takt_routing *routing, takt_node node,
                                        takt_route_state *packet) {
    const struct tree *tree = routing->data;
    const struct level level = tree->levels[divide(node, tree->by_width)];
    return segment_of(climb_or_descend(tree, level, packet->destination, packet->state,
                                       covers(level, node, packet->destination)));
}

/* Each level overwrites what those below it have said of its nodes. */
IN_PASSES static void to_nearest_ancestors(const takt_routing *routing,
                                           struct route_batch *restrict batch) {
    const struct tree *levels = routing->data;
    const struct tree tree = *levels;
    for (uint32_t index = 0; index < routing->network->levels; index++) {
        const struct level level = levels->levels[index];
        EACH_LANE(i, batch->count) {
            const takt_node destination = batch->destinations[i];
            const struct lane_segment own =
                climb_or_descend(&tree, level, destination, batch->states[i],
                                 covers(level, batch->nodes[i], destination));
            const uint32_t is_own = batch->nodes[i] >= level.first;
            put_segment(batch, i,
                        (struct lane_segment){either(is_own, own.hops, batch->hops[i]),
                                              either(is_own, own.port, batch->ports[i]), 0});
        }
    }
}

static takt_segment over_the_top(const takt_routing *routing, takt_node node,
                                 takt_route_state *packet) {
    const struct tree *tree = routing->data;
    const uint32_t level = divide(node, tree->by_width);
    if (level == routing->network->levels - 1 || node == packet->destination)
        packet->state = DESCENDING;
    return segment_of(climb_or_descend(tree, tree->levels[level], packet->destination,
                                       packet->state, packet->state == DESCENDING));
}

/* Any port up will do. The packet's own comes first, and so wins a tie. */
static size_t by_any_port_up(const takt_routing *routing, takt_node node, takt_route_state packet,
                             takt_choice *choices) {
    const uint32_t radix = ((const struct tree *)routing->data)->radix;
    const takt_segment own = to_nearest_ancestor(routing, node, &packet);
    const size_t count = own.port >= radix ? MIN(radix, TAKT_MAX_CHOICES) : own.hops;
    for (size_t i = 0; i < count; i++) {
        choices[i] = (takt_choice){own, .route_state = packet};
        choices[i].segment.port = (takt_port)(own.port / radix * radix + (own.port + i) % radix);
    }
    return count;
}

static bool joins_leaves(const takt_routing *routing, takt_node source, takt_node destination) {
    return MAX(source, destination) < routing->variants;
}

bool open_fat_tree_routing(takt_routing *routing, enum fat_tree_routing which, takt_error *error) {
    static const takt_routing_ops ops[] = {
        [FAT_TREE_MINIMAL] = {"minimal", .next = to_nearest_ancestor, .reaches = joins_leaves},
        [FAT_TREE_VALIANT] = {"valiant", .next = over_the_top, .reaches = joins_leaves},
        [FAT_TREE_ADAPTIVE] = {"adaptive", .choices = by_any_port_up, .reaches = joins_leaves}};
    static const struct takt_batch_ops batch_ops = {.next = to_nearest_ancestors};
    const takt_network *network = routing->network;
    struct tree *tree = routing->data =
        allocate(1, sizeof *tree + network->levels * sizeof *tree->levels, error);
    if (!tree)
        return false;
    routing->ops = &ops[which];
    routing->batch_ops = which == FAT_TREE_MINIMAL ? &batch_ops : NULL;
    const uint32_t width = routing->variants = network->nodes / network->levels;
    tree->radix = network->original_ports / 2U;
    tree->by_radix = divider_for(tree->radix);
    tree->by_width = divider_for(width);
    for (uint32_t level = 0, stride = 1; level < network->levels; level++, stride *= tree->radix)
        tree->levels[level] = (struct level){level * width, divider_for(stride),
                                             divider_for(MAX(stride / tree->radix, 1))};
    return true;
}
