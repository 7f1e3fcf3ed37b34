/* Estimates for dry runs and the check of disk space, from the paths of a sample of packets. */
#include "core/dry_run.h"
#include "core/random.h"
#include "engine/packets/state.h"
#include "schedule/stand_in.h"

static void add_sample(struct packet_model *self, struct buckets *buckets, uint32_t size) {
    const struct bijection order = bijection_for(traffic_packets(self->traffic), 0);
    for (uint32_t first = 0; first < size; first += BATCH) {
        struct batch_room room;
        slot_id slots[BATCH];
        const struct batch batch = batch_in(&room, MIN(BATCH, size - first));
        number_nodes(first, batch.count, batch.ids);
        bijection_map(&order, batch.ids, batch.count, batch.ids);
        packets_make(self, &batch, slots);
        batch_file(&batch, buckets, slots);
    }
}

struct walk {
    struct schedule *schedule;
    struct buckets buckets;
    const struct partition *partition;
    struct rank_traffic *ranks;
    size_t packet_bytes;
    double weight; /* packets of the whole run that one of the sample stands for */
};

static void walk_chunk(struct walk *walk, slot_id slot, struct chunk *chunk) {
    const struct batch batch = chunk_batch(&walk->buckets, chunk);
    takt_node beyond[BATCH];
    slot_id next[BATCH];
    takt_step(walk->schedule->network, walk->schedule->slots[slot].port, batch.nodes, batch.count,
              beyond);

    for (size_t i = 0; i < batch.count; i++) {
        const int owner = partition_owner(walk->partition, batch.nodes[i]);
        if (walk->ranks && beyond[i] != TAKT_NO_NODE &&
            owner != partition_owner(walk->partition, beyond[i]))
            walk->ranks[owner].bytes += walk->weight * (double)walk->packet_bytes;
        batch.nodes[i] = beyond[i];
    }
    batch_advance(&batch, walk->schedule, slot, next);
    for (size_t i = 0; i < batch.count; i++)
        if (beyond[i] == TAKT_NO_NODE || next[i] <= slot)
            next[i] = NO_SLOT;
    batch_file(&batch, &walk->buckets, next);
}

double packets_sample(struct packet_model *self, double most_hops,
                      const struct partition *partition, struct rank_traffic *ranks,
                      double *slot_hops) {
    const uint32_t packets = traffic_packets(self->traffic);
    if (dry_run_skips(30.0 * 64 * self->schedule->mean_hops))
        return (double)self->model.packets * self->schedule->mean_hops;
    /* With stand-ins for the schedule or the faults, more hops would tell no more. */
    if (self->schedule->ops == &stand_in_ops || self->model.simulation->faults.unlisted > 0)
        most_hops = MIN(most_hops, 4e6);
    const uint32_t size =
        (uint32_t)MIN(packets, most_hops / MAX(self->schedule->mean_hops, 1) + 64);
    struct walk walk = {.schedule = self->schedule,
                        .partition = partition,
                        .ranks = ranks,
                        .packet_bytes = packet_bytes(self),
                        .weight = (double)self->model.packets / MAX(size, 1)};
    double hops = 0;
    if (size > 0 &&
        buckets_init(&walk.buckets,
                     (struct bucket_shape){self->schedule->slot_count, FIELDS_WITHOUT_HOPS,
                                           .items = size, .in_order = true},
                     self->model.simulation->error)) {
        add_sample(self, &walk.buckets, size);
        for (slot_id slot = 0; slot < self->schedule->slot_count; slot++) {
            buckets_open(&walk.buckets, slot, slot + 1);
            for (struct chunk *chunk = buckets_take(&walk.buckets, slot); chunk;
                 chunk = buckets_recycle(&walk.buckets, chunk)) {
                hops += (double)chunk->count;
                if (slot_hops)
                    slot_hops[slot] += (double)chunk->count * walk.weight / self->rounds;
                walk_chunk(&walk, slot, chunk);
            }
        }
    }
    buckets_free(&walk.buckets);
    return hops * walk.weight;
}
