/* The hops of one part. In the order of the nodes, its tags lie in their nodes' places. In rows,
 * each pass takes them from one of two buffers to the other. */
#include "engine/waves/state.h"

void parts_prepare_port(struct wave_model *self, takt_port port) {
    struct part_port *way = &self->parts.ports[port];
    part_shape_rotation(self->group->network, &self->layout.rows, port, &way->rotation);
    way->moves = way->rotation.period > self->parts.shape.plane ? MOVES_PLANES : 0;
    if (waves_in_rows(self)) {
        way->view = rows_hop(&self->parts.rows, port);
        way->moves |= (way->view.picks ? MOVES_LANES : 0) |
                      (way->view.rows != self->parts.rows.sources ? MOVES_ROWS : 0);
    } else if (self->index.residues) {
        way->turn = takt_neighbour(self->group->network, 0, port) / self->index.residues;
    } else if (!way->moves) {
        rotator_init(&way->rotator, kernels_best(), way->rotation, self->group->error);
    }
}

/* A rank's stripes lie side by side. */
takt_node *parts_place(const struct wave_model *self, takt_node node, uint32_t stripe) {
    const struct part_shape *shape = &self->parts.shape;
    if (self->layout.rows.plane)
        return self->waves->tags;
    if (node >= stripe)
        node = node / (stripe * (uint32_t)self->layout.group.size) * stripe + node % stripe;
    if (shape->plane == 1)
        node %= RING_PLACES;
    return self->waves->tags +
           (shape->pitch > shape->plane ? (size_t)node / shape->plane * shape->pitch : node);
}

static struct waiting_part waiting_for(const struct wave_model *self, const struct wave *part,
                                       uint32_t stripe) {
    return (struct waiting_part){(uint32_t)(part->journey - self->slice->journeys.items),
                                 part->done, stripe, part->nodes};
}

/* Posts all runs but the longest that stays on this rank, and returns where that goes. */
static struct node_range cut(struct wave_model *self, const struct wave *part,
                             const takt_node **tags, takt_rotation rotation, uint32_t stripe) {
    struct waiting_part rest = waiting_for(self, part, stripe);
    struct node_range kept = {0};
    const takt_node *const all = *tags;
    for (uint32_t at = 0, count = 0; at < part->nodes.count; at += count) {
        const struct node_range run = part_shape_follow(
            rotation, stripe, (struct node_range){part->nodes.first + at, part->nodes.count - at});
        const bool is_kept = run.count > kept.count &&
                             parts_owner(self, run.first, stripe) == self->group->comm->rank;
        count = run.count;
        rest.nodes = is_kept ? kept : run;
        if (rest.nodes.count > 0)
            parts_post(self, rest, is_kept ? *tags : all + at, 0);
        if (is_kept) {
            kept = run;
            *tags = all + at;
        }
    }
    return kept;
}

static takt_node *other_buffer(const struct wave_model *self, const takt_node *tags) {
    takt_node *first = self->waves->tags;
    return (uintptr_t)tags - (uintptr_t)first < PART_BUFFER * sizeof *tags ? first + PART_BUFFER
                                                                           : first;
}

/* The tags keep their order, so with `copied` the pass before or the check serves this hop too. */
ALWAYS_INLINE void move_to_other_nodes(struct wave_model *self, struct wave *part,
                                       const takt_node *tags, takt_rotation rotation,
                                       uint32_t stripe, bool copied) {
    struct node_range run = {part->nodes.first + rotation.shift, part->nodes.count};
    const takt_node *kept = tags;
    run.first = MIN(run.first, run.first - rotation.period);
    if (!self->layout.rows.wraps) {
        run = part_shape_follow(rotation, stripe, part->nodes);
        if (run.count < part->nodes.count ||
            parts_owner(self, run.first, stripe) != self->group->comm->rank)
            run = cut(self, part, &kept, rotation, stripe);
    }
    part->nodes = run;
    if (copied && tags == part->tags) {
        part->tags += kept - tags;
        return;
    }
    part->tags =
        waves_in_rows(self) ? other_buffer(self, tags) : parts_place(self, run.first, stripe);
    self->lookup.kernels->move(part->tags, kept, run.count);
}

static void move_residue(struct wave_model *self, struct wave *part, const takt_node *tags,
                         const struct part_port *port, uint32_t stripe) {
    const uint32_t ahead = part->nodes.first + port->rotation.shift;
    const uint32_t turn = port->turn + (ahead >= port->rotation.period);
    part->nodes.first = MIN(ahead, ahead - port->rotation.period);
    if (part->nodes.count == 0)
        return;
    if (port->rotation.shift == 0 ||
        parts_owner(self, part->nodes.first, stripe) == self->group->comm->rank) {
        part->tags = other_buffer(self, tags);
        turn_words(part->tags, tags, part->nodes.count, turn);
    } else {
        parts_post(self, waiting_for(self, part, stripe), tags, turn);
        part->nodes.count = 0;
    }
}

/* A row is ordered in registers, and then stored. If those are two hops, and nothing happens
 * between them, they share the pass. Returns whether they did. */
ALWAYS_INLINE bool move_rows(struct wave_model *self, struct wave *part, const takt_node *tags,
                             const struct part_port *port) {
    struct view *pass = &self->parts.pass;
    const struct part_port *next = part->done + 1 < part->journey->steps && !self->eventful
                                       ? &self->parts.ports[part->steps[part->done + 1].port]
                                       : port;
    const bool shared = port->moves + next->moves == MOVES_LANES + MOVES_ROWS;
    pass->values = tags;
    pass->picks = (shared && next->moves == MOVES_LANES ? next : port)->view.picks;
    pass->rows = (shared && next->moves == MOVES_ROWS ? next : port)->view.rows;
    part->tags = other_buffer(self, tags);
    self->lookup.kernels->copy_rows[pass->turns](pass, part->nodes.count, part->tags);
    if (shared) {
        part->done++;
        waves_depart(self, part);
    }
    return shared;
}

static inline bool is_wrapped(const struct wave_model *self, const struct wave *part) {
    return part->nodes.count > 0 && part->nodes.first + part->nodes.count > self->parts.shape.nodes;
}

/* Where a part reaches round the end of the slots, it departs or arrives as two. */
static void visit_wrapped(struct wave_model *self, struct wave *part,
                          void (*visit)(struct wave_model *, struct wave *)) {
    const uint32_t count = part->nodes.count;
    struct wave rest = *part;
    part->nodes.count = self->parts.shape.nodes - part->nodes.first;
    rest.nodes = (struct node_range){0, count - part->nodes.count};
    rest.tags += part->nodes.count;
    rest.holes = 0;
    visit(self, &rest);
    visit(self, part);
    part->nodes.count = count;
    part->holes += rest.holes;
}

/* A part that has left altogether goes on empty, since its holes must still be counted. */
void parts_carry(struct wave_model *self, struct wave *part, uint32_t stripe) {
    bool copied = part->done == 0 && waves_in_rows(self); /* by a pass that has room for a hop */
    while (part->done < part->journey->steps && (part->nodes.count > 0 || part->holes > 0)) {
        const struct part_port *port = &self->parts.ports[part->steps[part->done].port];
        const takt_node *tags =
            part->done == 0 ? waves_inject(self, part, port->moves != 0) : part->tags;
        if (self->eventful && is_wrapped(self, part))
            visit_wrapped(self, part, waves_observe_departure);
        else
            waves_depart(self, part);
        const bool in_planes = port->moves & (MOVES_LANES | MOVES_ROWS);
        if (in_planes)
            copied = !move_rows(self, part, tags, port);
        if (self->index.residues)
            move_residue(self, part, tags, port, stripe);
        else if (port->moves & MOVES_PLANES)
            move_to_other_nodes(self, part, in_planes ? part->tags : tags, port->rotation, stripe,
                                copied || part->done + 1 == part->journey->length);
        else if (!in_planes && part->nodes.count > 0)
            self->lookup.kernels->rotate(&port->rotator, part->tags, part->nodes.count,
                                         self->parts.scratch);
        copied &= !(port->moves & MOVES_PLANES);
        if (part->done + 1 == part->journey->length && is_wrapped(self, part))
            visit_wrapped(self, part, waves_arrive);
        else
            waves_arrive(self, part);
    }
}
