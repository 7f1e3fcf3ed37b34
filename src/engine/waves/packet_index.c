#include "engine/waves/packet_index.h"

#include "engine/waves/kernels.h"

/* All tables start on a vector's boundary, and kernels may read one before and after them. */
static size_t table_length(uint32_t entries) {
    return (ceil_div(entries, WIDEST) + 1) * WIDEST;
}

static size_t tables_by_node(const struct simulation *simulation, const struct traffic *traffic) {
    return !traffic ? 1 : simulation->faults.links > 0 ? 5 : 4;
}

size_t packet_index_bytes(const struct simulation *simulation, const struct traffic *traffic,
                          const struct row_layout *rows) {
    const size_t table = table_length(simulation->network->nodes);
    const size_t for_slots =
        row_layout_renumbers(rows) ? table + 3 * table_length(rows->lattice.nodes) : 0;
    return (WIDEST + tables_by_node(simulation, traffic) * table + for_slots) * sizeof(takt_node);
}

/* Where a node's entry is in the first two tables. */
static uint32_t entry_of(const struct packet_index *index, takt_node node) {
    return index->residues ? packet_index_slot(index, node) : node;
}

/* This rank's part of some work, which the ranks that share the tables divide. */
static struct node_range share_of(const struct packet_index *index, uint32_t count) {
    const struct communicator sharers = host_memory_sharers(&index->memory);
    const struct partition partition = partition_for(count, sharers.ranks);
    return partition_range(&partition, sharers.rank);
}

/* The first touch of shared pages takes longer than filling them. */
static void clear(const struct packet_index *index, size_t node_tables, size_t table) {
    const size_t vectors = index->memory.size / sizeof(takt_node[WIDEST]) - 1;
    const struct node_range share = share_of(index, (uint32_t)vectors);
    for (size_t i = share.first; i < share.first + share.count; i++)
        memset(index->destination_of + i * WIDEST, i * WIDEST < node_tables * table ? 0xFF : 0,
               sizeof(takt_node[WIDEST]));
    host_memory_publish(&index->memory);
}

static void tabulate(struct packet_index *index, const takt_network *network,
                     const struct traffic *traffic, const struct reach *reach) {
    const struct node_range share =
        share_of(index, traffic ? traffic_packets(traffic) : network->nodes);
    for (uint32_t done = 0; done < share.count; done += BATCH) {
        uint32_t ids[BATCH];
        takt_node sources[BATCH];
        takt_node destinations[BATCH];
        const size_t count = MIN(BATCH, share.count - done);
        number_nodes(share.first + done, count, ids);
        if (traffic) {
            traffic_sources(traffic, ids, count, sources);
            traffic_destinations(traffic, ids, count, destinations);
        }
        for (size_t i = 0; i < count; i++) {
            const takt_node source = traffic ? sources[i] : ids[i];
            const takt_node destination = traffic ? destinations[i] : ids[i];
            if (!reach_in_largest(reach, source) || !reach_in_largest(reach, destination))
                continue;
            index->destination_of[entry_of(index, source)] = destination;
            index->source_of[entry_of(index, destination)] = source;
        }
    }
    host_memory_publish(&index->memory);
}

/* Those packets among some entries whose offsets are in a rank's share. */
struct packet_batch {
    takt_node sources[BATCH], offsets[BATCH];
    size_t count;
};

/* Returns how many others have a lower offset. */
VECTORISED static uint32_t list_packets(const struct packet_index *index,
                                        const takt_network *network, uint32_t first,
                                        struct node_range share, struct packet_batch *batch) {
    const uint32_t count = MIN(BATCH, network->nodes - first);
    const takt_node *destinations = index->destination_of + first;
    takt_node sources[BATCH];
    takt_node offsets[BATCH];
    for (uint32_t i = 0; i < count; i++) {
        sources[i] = index->residues ? packet_index_node(index, first + i) : first + i;
        offsets[i] = destinations[i] == TAKT_NO_NODE ? 0 : destinations[i];
    }
    network_offset(network, sources, offsets, count, offsets);
    uint32_t lower = 0;
    for (uint32_t i = 0; i < count; i++) {
        offsets[i] = destinations[i] == TAKT_NO_NODE ? TAKT_NO_NODE : offsets[i];
        lower += offsets[i] < share.first;
    }
    size_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        batch->sources[kept] = sources[i];
        batch->offsets[kept] = offsets[i];
        kept += range_holds(share, offsets[i]);
    }
    batch->count = kept;
    return lower;
}

/* Each rank sorts its share of the offsets, and of the end mark after them. */
static void sort_by_offset(struct packet_index *index, const takt_network *network) {
    const struct node_range share = share_of(index, network->nodes + 1);
    struct packet_batch batch;
    uint32_t before = 0;
    for (uint32_t first = 0; first < network->nodes; first += BATCH) {
        before += list_packets(index, network, first, share, &batch);
        for (size_t i = 0; i < batch.count; i++)
            index->first_sender[batch.offsets[i]]++;
    }
    for (takt_node offset = share.first; range_holds(share, offset); offset++)
        before = index->first_sender[offset] += before;
    for (uint32_t first = 0; first < network->nodes; first += BATCH) {
        list_packets(index, network, first, share, &batch);
        for (size_t i = 0; i < batch.count; i++) {
            index->senders[--index->first_sender[batch.offsets[i]]] = batch.sources[i];
            if (index->way_back)
                index->way_back[batch.sources[i]] = network_inverse(network, batch.offsets[i]);
        }
    }
}

static void tabulate_slots(struct packet_index *index, const takt_network *network,
                           const struct row_layout *rows) {
    memset(index->node_at, 0xFF, 3 * table_length(rows->lattice.nodes) * sizeof(takt_node));
    for (takt_node node = 0; node < network->nodes; node++) {
        const uint32_t slot = index->slot_of[node] = row_layout_slot(rows, network, node);
        index->node_at[slot] = node;
        index->destination_at[slot] = index->destination_of[node];
        index->source_at[slot] = index->source_of[node];
    }
}

bool packet_index_open(struct packet_index *index, const struct simulation *simulation,
                       const struct traffic *traffic, const struct reach *reach,
                       const struct row_layout *rows) {
    const takt_network *network = simulation->network;
    const size_t table = table_length(network->nodes);
    if (!host_memory_reserve(&index->memory, simulation->comm,
                             packet_index_bytes(simulation, traffic, rows), simulation->error))
        return false;
    index->residues = rows->residues;
    index->plane = rows->plane;
    index->splits = rows->splits;
    index->by_residues = divider_for(MAX(rows->residues, 1));
    index->by_plane = divider_for(MAX(rows->plane, 1));
    index->source_of = index->destination_of = (takt_node *)index->memory.bytes + WIDEST;
    if (traffic) {
        index->source_of += table;
        index->first_sender = index->source_of + table;
        index->senders = index->first_sender + table;
        index->way_back = simulation->faults.links > 0 ? index->senders + table : NULL;
    }
    index->destination_at = index->destination_of;
    index->source_at = index->source_of;
    if (row_layout_renumbers(rows)) {
        index->slot_of = index->destination_of + tables_by_node(simulation, traffic) * table;
        index->node_at = index->slot_of + table;
        index->destination_at = index->node_at + table_length(rows->lattice.nodes);
        index->source_at = index->destination_at + table_length(rows->lattice.nodes);
    }
    clear(index, traffic ? 2 : 1, table);
    tabulate(index, network, traffic, reach);
    if (traffic)
        sort_by_offset(index, network);
    if (index->memory.fills && index->slot_of)
        tabulate_slots(index, network, rows);
    if (index->residues)
        index->source_of = index->destination_of = NULL;
    host_memory_publish(&index->memory);
    index->packets = traffic ? index->first_sender[network->nodes]
                     : reach ? reach->largest_size
                             : network->nodes;
    return true;
}

void packet_index_close(struct packet_index *index) {
    host_memory_close(&index->memory);
}
