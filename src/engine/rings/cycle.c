/* One cycle of the slotted rings. A node sees its rings in the order of their ports, and nothing
 * that it does touches another node, so each step can be taken for a batch of nodes at once. */
#include "engine/rings/state.h"

static uint64_t id_in_slot(const struct ring_model *self, takt_port ring, uint32_t local) {
    return packet_id(self, slots_of(self, ring, SOURCE)[local],
                     slots_of(self, ring, SERIAL)[local]);
}

void rings_draw(struct ring_model *self, const struct local_batch *locals,
                struct packet_batch *batch) {
    const struct simulation *simulation = self->model.simulation;
    struct sources sources = {self->samplers, self->draw_key, simulation->range.first,
                              simulation->network->nodes, self->made};
    if (self->setup.kinds == 1)
        self->kernels.draw(&sources, locals, batch);
    for (size_t i = 0; self->setup.kinds > 1 && i < locals->count; i++) {
        sources.choices =
            &self->samplers[self->setup.kind_of[sources.first_node + locals->items[i]]];
        draw_packet(&sources, locals->items[i], batch, i);
    }
    self->packets_made += locals->count;
    rings_count_held(self, locals, 1);
}

static void end_trips(struct ring_model *self, const struct local_batch *locals, takt_port ring,
                      bool lost) {
    if (self->model.simulation->recorder)
        rings_record_endings(self, locals, ring, lost);
    self->counts[ring].left += locals->count;
}

void rings_deliver(struct ring_model *self, const struct local_batch *locals, takt_port ring) {
    struct simulation *simulation = self->model.simulation;
    observe_delivery_count(simulation, locals->count,
                           self->kernels.digest(self->digest_key, simulation->range.first, locals,
                                                ring, simulation->cycle));
    end_trips(self, locals, ring, false);
}

static void move_ring(struct ring_model *self, takt_port ring) {
    for (uint32_t word = 0; word < self->words; word++) {
        mover_shift(&self->mover, ring, slots_of(self, ring, word));
        mover_receive(&self->mover, ring, slots_of(self, ring, word));
    }
}

/* Where few packets board, a ring is served while its move has left it in the cache. Where many do,
 * it is the queues that must stay there, so a few nodes at a time serve all their rings. */
static void serve(struct ring_model *self, bool moving) {
    enum { CACHED_NODES = 64 * GROUP, SLOTS_PER_PACKET = 16 };
    const struct node_ops *ops = self->node_ops;
    const uint32_t count = self->model.simulation->range.count;
    const uint64_t made_before = self->packets_made;
    const bool by_nodes = self->lately_made * SLOTS_PER_PACKET > (uint64_t)count * self->rings;
    for (takt_port ring = 0; ring < self->rings; ring++) {
        if (moving)
            move_ring(self, ring);
        if (ops->serve_ring && !by_nodes)
            ops->serve_ring(self, ring, 0, count);
    }
    for (uint32_t first = 0; ops->serve_ring && by_nodes && first < count; first += CACHED_NODES)
        for (takt_port ring = 0; ring < self->rings; ring++)
            ops->serve_ring(self, ring, first, MIN(first + CACHED_NODES, count));
    if (ops->serve_all)
        ops->serve_all(self);
    self->lately_made = self->packets_made - made_before;
}

void rings_fill(struct ring_model *self) {
    const struct simulation *simulation = self->model.simulation;
    for (uint32_t first = 0; first < simulation->range.count && error_free(simulation->error);
         first += BATCH) {
        struct local_batch locals = {.count = MIN(BATCH, simulation->range.count - first)};
        number_nodes(first, locals.count, locals.items);
        self->node_ops->fill(self, &locals);
    }
    serve(self, false);
}

static void lose_on_dead_links(struct ring_model *self, takt_port ring) {
    struct simulation *simulation = self->model.simulation;
    const struct port_faults *faults = faults_on_port(&simulation->faults, ring);
    uint32_t *slots = slots_of(self, ring, DESTINATION);
    for (size_t i = 0; faults && i < faults->dead_count;) {
        struct local_batch locals;
        for (locals.count = 0; i < faults->dead_count && locals.count < BATCH; i++)
            if (slots[fault_local_index(faults->links.items[i])] != EMPTY)
                locals.items[locals.count++] = fault_local_index(faults->links.items[i]);
        end_trips(self, &locals, ring, true);
        for (size_t lost = 0; lost < locals.count; lost++) {
            const uint32_t local = locals.items[lost];
            observe_loss(simulation, FAILURE_DEAD_LINK, simulation->range.first + local, ring,
                         id_in_slot(self, ring, local));
            slots[local] = EMPTY;
        }
        if (self->node_ops->replace)
            self->node_ops->replace(self, &locals);
    }
}

void rings_emit(struct model *model) {
    struct ring_model *self = (struct ring_model *)model;
    struct simulation *simulation = model->simulation;
    for (takt_port ring = 0; ring < self->rings; ring++) {
        lose_on_dead_links(self, ring);
        struct ring_counts *counts = &self->counts[ring];
        counts->hops += counts->boarded - counts->left;
        observe_hop_count(simulation, counts->boarded - counts->left);
        if (simulation->recorder)
            rings_record_hops(self, ring);
        for (uint32_t word = 0; word < self->words; word++)
            mover_send(&self->mover, ring, slots_of(self, ring, word));
    }
}

/* Messages are short, and a ring is best served while its move has left it in the cache. */
void rings_interior(struct model *model) {
    (void)model;
}

void rings_absorb(struct model *model) {
    struct ring_model *self = (struct ring_model *)model;
    serve(self, true);
    if (model->simulation->recorder)
        rings_record_cycle(self);
}
