/* A permutation in all the forms that waves look it up in. A host holds it once. */
#ifndef TAKT_ENGINE_WAVES_PACKET_INDEX_H
#define TAKT_ENGINE_WAVES_PACKET_INDEX_H

#include "engine/waves/row_layout.h"
#include "parallel/hosts.h"
#include "simulation/simulation.h"
#include "workload/traffic.h"

/* The ranks that have this one copy. */
static inline struct communicator host_memory_sharers(const struct host_memory *memory) {
    return memory->shared ? memory->host : comm_of_one();
}

struct packet_index {
    takt_node *destination_of, *source_of; /* TAKT_NO_NODE where there is no packet */
    /* The packets on offset r are those of senders[first_sender[r] ... first_sender[r + 1]). */
    uint32_t *first_sender;
    takt_node *senders;
    takt_node *way_back; /* with faults, by source: the inverse of its packet's offset, or 0 */
    uint32_t packets;
    /* The first two tables by slot, and the way between slots and nodes. Where those are the same,
     * these are the first two tables, and NULL. */
    takt_node *destination_at, *source_at;
    takt_node *node_at;
    uint32_t *slot_of;
    bool splits; /* as in row_layout.h */
    /* A ring that lies by residues has only the tables by slot, in planes of this length. */
    uint32_t residues, plane;
    takt_divider by_residues, by_plane;
    struct host_memory memory;
};

/* Both are collective. Without `traffic` there are only the first two tables, of the identity.
 * It leaves out packets with an end outside the largest component of `reach`, which may be NULL. */
bool packet_index_open(struct packet_index *index, const struct simulation *simulation,
                       const struct traffic *traffic, const struct reach *reach,
                       const struct row_layout *rows);
void packet_index_close(struct packet_index *index);

size_t packet_index_bytes(const struct simulation *simulation, const struct traffic *traffic,
                          const struct row_layout *rows);

struct senders {
    const takt_node *first, *end;
};

/* The sources of the packets on an offset. In its waves, their relay is their destination or their
 * source. */
static inline struct senders packet_index_senders(const struct packet_index *index,
                                                  takt_node offset) {
    return (struct senders){index->senders + index->first_sender[offset],
                            index->senders + index->first_sender[offset + 1]};
}

static inline uint32_t packet_index_slot(const struct packet_index *index, takt_node node) {
    const uint32_t place = divide(node, index->by_residues);
    if (index->residues)
        return (node - place * index->residues) * index->plane + place;
    return index->slot_of ? index->slot_of[node] : node;
}

/* TAKT_NO_NODE for a row's padding. */
static inline takt_node packet_index_node(const struct packet_index *index, uint32_t slot) {
    const uint32_t residue = divide(slot, index->by_plane);
    if (index->residues)
        return (slot - residue * index->plane) * index->residues + residue;
    return index->node_at ? index->node_at[slot] : slot;
}

static inline takt_node packet_index_destination(const struct packet_index *index, takt_node node) {
    return index->residues ? index->destination_at[packet_index_slot(index, node)]
                           : index->destination_of[node];
}

static inline takt_node packet_index_source(const struct packet_index *index, takt_node node) {
    return index->residues ? index->source_at[packet_index_slot(index, node)]
                           : index->source_of[node];
}

#endif
