/* The hops of one slot's packets. They depart together, and arrive once all slots of the cycle have
 * departed. */
#include "engine/packets/state.h"

static bool logs_all_hops(const struct packet_model *self) {
    const struct recorder *recorder = self->model.simulation->recorder;
    return recorder && recorder->logs_hops && recorder->watched_packets.count == 0;
}

/* Peaks are those at the ends of cycles, so a packet that starts and hops at once is not held. */
static bool were_held(const struct packet_model *self) {
    return self->schedule->slots[self->first_slot].cycle > 1;
}

/* An absent port, which only a network that is no Cayley graph has, is a dead link too. */
static void lose_on_dead_links(struct packet_model *self, struct batch *batch, takt_port port) {
    const struct simulation *simulation = self->model.simulation;
    const struct port_faults *faults = faults_on_port(&simulation->faults, port);
    const bool may_be_absent = !network_is_cayley(simulation->network);
    if (!faults && !may_be_absent)
        return;
    takt_node beyond[BATCH];
    if (may_be_absent)
        takt_step(simulation->network, port, batch->nodes, batch->count, beyond);
    for (size_t i = batch->count; i-- > 0;) {
        const takt_node node = batch->nodes[i];
        const uint32_t local = node - simulation->range.first;
        if (UNLIKELY((may_be_absent && beyond[i] == TAKT_NO_NODE) ||
                     (faults && bit_test(faults->dead, local)))) {
            occupancy_free_links(&self->occupancy, &node, 1);
            if (logs_all_hops(self) && were_held(self))
                occupancy_leave(&self->occupancy, &node, 1, false);
            packets_lose(self, batch_remove(batch, i), FAILURE_DEAD_LINK, node, port);
        }
    }
}

static void free_links(const struct occupancy *occupancy, const struct chunk *chunks,
                       size_t packets) {
    enum { BYTES_PER_LOOKUP = 16 }; /* a sweep does so many in the time of one */
    if (packets * BYTES_PER_LOOKUP > occupancy->nodes.count)
        occupancy_free_all_links(occupancy);
    else
        for (const struct chunk *chunk = chunks; chunk; chunk = chunk->next)
            occupancy_free_links(occupancy, chunk->fields, chunk->count);
}

static void find_collisions(struct packet_model *self, slot_id slot) {
    struct chunk *chunks = buckets_peek(&self->buckets, slot);
    const takt_port port = self->schedule->slots[slot].port;
    struct simulation *simulation = self->model.simulation;
    const struct occupancy *occupancy = &self->occupancy;
    uint64_t collisions = 0;
    for (struct chunk *chunk = chunks; chunk; chunk = chunk->next)
        collisions += occupancy_take_links(occupancy, chunk->fields, chunk->count);
    observe_failure_count(simulation, FAILURE_CONFLICT, collisions);
    for (struct chunk *chunk = chunks; collisions > 0 && chunk; chunk = chunk->next) {
        const struct batch batch = chunk_batch(&self->buckets, chunk);
        for (size_t i = 0; i < batch.count; i++)
            if (occupancy_collided(occupancy, batch.nodes[i]))
                observe_conflict(simulation, batch.nodes[i], port,
                                 packet_number(self, batch.ids[i]));
    }
    free_links(occupancy, chunks, 0);
}

static void enter_sources(struct packet_model *self, const struct batch *batch,
                          const slot_id *next) {
    takt_node waiting[BATCH];
    size_t count = 0;
    for (size_t i = 0; i < batch->count; i++) {
        waiting[count] = batch->nodes[i];
        count += next[i] >= self->end_slot;
    }
    occupancy_enter(&self->occupancy, waiting, count);
}

/* Takes out the packets without a next slot from `earliest` on. */
static void remove_finished(struct packet_model *self, struct batch *batch, slot_id *next,
                            slot_id earliest, takt_port port) {
    struct batch_room room;
    struct batch done = batch_in(&room, 0);
    for (size_t i = batch->count; i-- > 0;) {
        const slot_id slot = next[i];
        if (!UNLIKELY(slot == NO_SLOT || slot < earliest))
            continue;
        const struct packet packet = batch_remove(batch, i);
        next[i] = next[batch->count];
        if (slot == NO_SLOT)
            batch_put(&done, done.count++, packet);
        else
            packets_lose(self, packet, FAILURE_DOUBLE_HOP, packet.node,
                         self->schedule->slots[slot].port);
    }
    packets_deliver(self, done, port);
}

/* How a batch's packets were filed: its chunk as it is, copied to at most one bucket, or to
 * several. */
enum filing { KEPT, COPIED, PARTED };

/* `chunk` is the batch's, or NULL. */
VECTORISED static enum filing arrive(struct packet_model *self, struct batch batch, slot_id *next,
                                     slot_id slot, struct chunk *chunk) {
    const takt_port port = slot == NO_SLOT ? TAKT_NO_PORT : self->schedule->slots[slot].port;
    const struct tally *tally = &self->model.simulation->tally;
    const uint64_t delivered = tally->delivered;
    const slot_id earliest = slot == NO_SLOT ? 0 : self->end_slot;
    slot_id soonest = NO_SLOT;
    slot_id latest = 0;
    for (size_t i = 0; i < batch.count; i++) {
        soonest = MIN(soonest, next[i]);
        latest = MAX(latest, next[i]);
    }
    if (soonest == NO_SLOT) {
        packets_deliver(self, batch, port);
        batch.count = 0;
    } else if (latest == NO_SLOT || soonest < earliest) {
        remove_finished(self, &batch, next, earliest, port);
    }
    if (self->timeline)
        packets_time_arrivals(self, &batch, next, slot, tally->delivered != delivered);
    if (batch.count == 0)
        return COPIED;
    if (self->watcher && self->watcher->ops->arrive && port != TAKT_NO_PORT)
        self->watcher->ops->arrive(self->watcher, port, batch.nodes, next, batch.count);
    if (slot == NO_SLOT)
        enter_sources(self, &batch, next);
    else
        occupancy_enter(&self->occupancy, batch.nodes, batch.count);
    if (soonest == latest && chunk && 8 * batch.count >= 7 * self->buckets.chunk_room) {
        chunk->count = batch.count;
        buckets_adopt(&self->buckets, chunk, soonest);
        return KEPT;
    }
    if (soonest == latest)
        buckets_insert_together(&self->buckets, BATCH_FIELDS(&batch), batch.count, soonest);
    else
        batch_file(&batch, &self->buckets, next);
    return soonest == latest ? COPIED : PARTED;
}

void packets_arrive(struct packet_model *self, struct batch batch, slot_id *next, slot_id slot) {
    arrive(self, batch, next, slot, NULL);
}

/* Prefetches the first `early` of a coming chunk's fields, and returns the others, for the caller
 * to prefetch some time later. While the occupancy logs, it spreads the early ones over that work,
 * unless it has not taken up the last chunk's. */
ALWAYS_INLINE struct span prefetch(struct packet_model *self, const struct chunk *chunk,
                                   size_t early, size_t fields) {
    struct occupancy *occupancy = &self->occupancy;
    early = MIN(early, fields);
    const struct span span = chunk_coming(&self->buckets, chunk, 0, early);
    if (!occupancy->logging || occupancy->wanted.bytes > 0)
        span_prefetch(span);
    occupancy->wanted = span;
    return chunk_coming(&self->buckets, chunk, early, fields);
}

static void depart(struct packet_model *self, slot_id slot, bool finds_collisions) {
    struct simulation *simulation = self->model.simulation;
    struct chunk *chunks = buckets_peek(&self->buckets, slot);
    if (!chunks)
        return;
    const takt_port port = self->schedule->slots[slot].port;
    const uint64_t first_number = packet_number(self, 0);
    const bool held = were_held(self);
    const bool takes_links = finds_collisions && (held || traffic_per_node(self->traffic) > 1);
    struct occupancy *occupancy = &self->occupancy;
    const bool logs_ids = simulation->recorder && simulation->recorder->logs_hops;
    bool may_collide = false;
    size_t packets = 0;
    occupancy_begin_slot(occupancy);
    for (struct chunk *chunk = chunks; chunk; chunk = chunk->next) {
        struct batch batch = chunk_batch(&self->buckets, chunk);
        const struct span ids = prefetch(self, chunk, 1, logs_ids ? 2 : 1);
        if (takes_links && held)
            occupancy_leave(occupancy, batch.nodes, batch.count, true);
        else if (takes_links)
            may_collide |= occupancy_take_links(occupancy, batch.nodes, batch.count) > 0;
        packets += batch.count;
        if (self->timeline)
            timeline_add(self->timeline, DEPARTURE, self->times.slots[slot].sent, batch.nodes,
                         batch.count);
        lose_on_dead_links(self, &batch, port);
        chunk->count = batch.count;
        span_prefetch(ids);
        observe_hops(simulation, port, batch.nodes, first_number, batch.ids, batch.count);
        if (self->watcher && self->watcher->ops->depart)
            self->watcher->ops->depart(self->watcher, port, batch.nodes, batch.count);
    }
    buckets_shrink(&self->buckets, slot, chunks);
    may_collide |= occupancy_end_slot(occupancy);
    if (takes_links && !(held && occupancy->logging))
        free_links(occupancy, chunks, packets);
    if (may_collide && finds_collisions)
        find_collisions(self, slot);
}

/* A trace of all the cycle's hops sorts them by link. That shows whether any collide, and lets the
 * packets leave in the order of their nodes, which is quicker. */
void packets_depart(struct packet_model *self) {
    const bool all_logged = logs_all_hops(self);
    for (slot_id slot = self->first_slot; slot < self->end_slot; slot++)
        depart(self, slot, !all_logged);
    if (!all_logged)
        return;
    struct link_log *log = &self->model.simulation->recorder->hops;
    if (link_log_sort(log))
        for (slot_id slot = self->first_slot; slot < self->end_slot; slot++)
            find_collisions(self, slot);
    takt_node nodes[BATCH];
    for (size_t done = 0, count; (count = link_log_nodes(log, done, nodes)) > 0 && were_held(self);
         done += count)
        occupancy_leave(&self->occupancy, nodes, count, false);
}

VECTORISED void packets_hop(struct packet_model *self, slot_id slot) {
    const takt_port port = self->schedule->slots[slot].port;
    enum filing filing = COPIED; /* of the last chunk; parting leaves time to prefetch */
    bool kept_whole = false; /* then the next chunk's ids and cursors are hardly needed either */
    for (struct chunk *chunk = buckets_take(&self->buckets, slot), *following; chunk;
         chunk = following) {
        following = chunk->next;
        struct batch batch = chunk_batch(&self->buckets, chunk);
        slot_id next[BATCH];
        const size_t fields = kept_whole && !batch.hops ? 1 : self->buckets.fields;
        const struct span rest = prefetch(self, chunk, filing == PARTED ? 0 : 2, fields);
        takt_step(self->schedule->network, port, batch.nodes, batch.count, batch.nodes);
        if (self->buffers[port].outgoing.count > 0)
            packets_send(self, slot, &batch);
        batch_advance(&batch, self->schedule, slot, next);
        self->buckets.wanted = rest;
        const bool sent_none = batch.count == chunk->count;
        filing = arrive(self, batch, next, slot, chunk);
        kept_whole = filing == KEPT && sent_none;
        span_prefetch(self->buckets.wanted);
        self->buckets.wanted.bytes = 0;
        if (filing != KEPT)
            buckets_recycle(&self->buckets, chunk);
    }
}
