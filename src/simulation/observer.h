/* The one place to which models report hops, deliveries and losses. It makes the totals, the
 * digest, the failures, the link loads and the rows of /hops and /conflicts.
 * Nodes are this rank's, and no call is collective. */
#ifndef TAKT_SIMULATION_OBSERVER_H
#define TAKT_SIMULATION_OBSERVER_H

#include "core/random.h"
#include "simulation/recorder.h"

/* Hops. */

/* For a model that moves whole arrays, and so adds to the recorder's loads itself. */
static inline void observe_hop_count(struct simulation *simulation, uint64_t count) {
    simulation->tally.hops += count;
}

/* Packet `first_id + ids[i]` leaves `nodes[i]`; at most BATCH. The model must have set the
 * recorder's `scatters_loads`. */
static inline void observe_hops(struct simulation *simulation, takt_port port,
                                const takt_node *nodes, uint64_t first_id, const uint32_t *ids,
                                size_t count) {
    observe_hop_count(simulation, count);
    if (simulation->recorder)
        recorder_add_hops(simulation->recorder, port, nodes, first_id, ids, count);
}

ALWAYS_INLINE void observe_hop(struct simulation *simulation, takt_node node, takt_port port,
                               uint64_t packet) {
    struct recorder *recorder = simulation->recorder;
    observe_hop_count(simulation, 1);
    if (!recorder)
        return;
    recorder->loads[(size_t)port * simulation->range.count + node - simulation->range.first]++;
    if (recorder->logs_hops)
        recorder_log_hops(recorder, port, &(takt_node){node}, &(uint64_t){packet}, 1);
}

/* Deliveries. */

/* A sum of hashes, so that the order of deliveries and the number of ranks do not matter. */
struct digest {
    uint64_t low, high;
};

static inline struct digest digest_add(struct digest digest, uint64_t hash) {
    return (struct digest){digest.low + hash, digest.high + (hash >> 32)};
}

/* The usual share of one delivery. */
static inline struct digest digest_of(uint64_t packet, uint32_t cycle, takt_node node) {
    return digest_add((struct digest){0},
                      hash_pair(STREAM_DIGEST, packet, (uint64_t)cycle << 32 | node));
}

/* For a model with a digest of its own. */
static inline void observe_delivery_count(struct simulation *simulation, uint64_t count,
                                          struct digest digest) {
    simulation->tally.delivered += count;
    simulation->tally.digest[0] += digest.low;
    simulation->tally.digest[1] += digest.high;
}

/* Packets end at `nodes`: by a hop of this cycle if they `moved`, and else at their sources. */
ALWAYS_INLINE void observe_deliveries(struct simulation *simulation, const takt_node *nodes,
                                      const uint64_t *packets, size_t count, bool moved) {
    const uint32_t cycle = moved ? simulation->cycle : 0;
    struct digest sum = {0};
    for (size_t i = 0; i < count; i++)
        sum = digest_add(sum, digest_of(packets[i], cycle, nodes[i]).low);
    observe_delivery_count(simulation, moved ? count : 0, sum);
    simulation->tally.delivered_in_place += moved ? 0 : count;
}

/* Failures. */

static inline void observe_failure_count(struct simulation *simulation, enum failure_kind kind,
                                         uint64_t count) {
    simulation->failures.counts[kind] += count;
}

/* Where a failure of this cycle happened. It is counted apart. */
static inline void observe_failure_site(struct simulation *simulation, enum failure_kind kind,
                                        takt_node node, takt_port port, uint64_t packet) {
    failure_locate(&simulation->failures, kind, simulation->cycle, node, port, packet);
}

static inline void observe_loss(struct simulation *simulation, enum failure_kind kind,
                                takt_node node, takt_port port, uint64_t packet) {
    observe_failure_count(simulation, kind, 1);
    observe_failure_site(simulation, kind, node, port, packet);
}

/* One of the packets that share a link. The link is counted apart, as one FAILURE_CONFLICT. */
static inline void observe_conflict(struct simulation *simulation, takt_node node, takt_port port,
                                    uint64_t packet) {
    observe_failure_site(simulation, FAILURE_CONFLICT, node, port, packet);
    if (simulation->recorder)
        link_log_add(&simulation->recorder->conflicts, port, &node, &packet, 1);
}

#endif
