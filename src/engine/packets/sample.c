/* Estimates for dry runs and the check of disk space, from the paths of a sample of packets. */
#include "core/random.h"
#include "engine/packets/state.h"

static void add_sample(struct packet_model *self, struct buckets *buckets, uint32_t size) {
    const struct bijection order = bijection_for(traffic_packets(self->traffic), 0);
    for (uint32_t first = 0; first < size; first += BATCH) {
        uint32_t ids[BATCH];
        struct packet packets[BATCH];
        slot_id slots[BATCH];
        const size_t count = MIN(BATCH, size - first);
        number_nodes(first, count, ids);
        bijection_map(&order, ids, count, ids);
        packets_make(self, ids, count, packets, slots);
        for (size_t i = 0; i < count; i++)
            if (slots[i] != NO_SLOT)
                buckets_add(buckets, slots[i], packets[i]);
    }
}

struct walk {
    struct plan *plan;
    struct buckets buckets;
    const struct partition *partition;
    struct rank_traffic *ranks;
    double weight; /* packets of the whole run that one of the sample stands for */
};

static void walk_chunk(struct walk *walk, slot_id slot, struct chunk *chunk) {
    node_id beyond[BATCH];
    slot_id next[BATCH];
    for (size_t i = 0; i < chunk->count; i++)
        beyond[i] = chunk->packets[i].node;
    network_step(walk->plan->network, walk->plan->slots[slot].port, beyond, chunk->count, beyond);
    packets_advance(walk->plan, slot, chunk->packets, chunk->count, next);
    for (size_t i = 0; i < chunk->count; i++) {
        if (beyond[i] == NO_NODE)
            continue;
        const int owner = partition_owner(walk->partition, chunk->packets[i].node);
        if (walk->ranks && owner != partition_owner(walk->partition, beyond[i]))
            walk->ranks[owner].bytes += walk->weight * sizeof(struct packet);
        chunk->packets[i].node = beyond[i];
        if (next[i] != NO_SLOT && next[i] > slot)
            buckets_add(&walk->buckets, next[i], chunk->packets[i]);
    }
}

double packets_sample(struct packet_model *self, double most_hops,
                      const struct partition *partition, struct rank_traffic *ranks) {
    const uint32_t packets = traffic_packets(self->traffic);
    const uint32_t size = (uint32_t)MIN(packets, most_hops / MAX(self->plan->mean_hops, 1) + 64);
    struct walk walk = {.plan = self->plan,
                        .partition = partition,
                        .ranks = ranks,
                        .weight = (double)self->model.packets / MAX(size, 1)};
    double hops = 0;
    if (size > 0 &&
        buckets_init(&walk.buckets, self->plan->slot_count, size, self->model.simulation->error)) {
        add_sample(self, &walk.buckets, size);
        for (slot_id slot = 0; slot < self->plan->slot_count; slot++)
            for (struct chunk *chunk = buckets_take(&walk.buckets, slot); chunk;
                 chunk = buckets_recycle(&walk.buckets, chunk)) {
                hops += (double)chunk->count;
                walk_chunk(&walk, slot, chunk);
            }
    }
    buckets_free(&walk.buckets);
    return hops * walk.weight;
}
