#include "engine/waves/packet_index.h"

#include "engine/waves/kernels.h"

/* All tables start on a vector's boundary, and kernels may read one past the last node. */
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
    return (tables_by_node(simulation, traffic) * table + for_slots) * sizeof(takt_node);
}

/* Where a node's entry is in the first two tables. */
static uint32_t entry_of(const struct packet_index *index, takt_node node) {
    return index->residues ? packet_index_slot(index, node) : node;
}

static void tabulate(struct packet_index *index, const takt_network *network,
                     const struct traffic *traffic, const struct reach *reach) {
    memset(index->destination_of, 0xFF, network->nodes * sizeof(takt_node));
    memset(index->source_of, 0xFF, network->nodes * sizeof(takt_node));
    for (uint32_t first = 0; first < traffic_packets(traffic); first += BATCH) {
        uint32_t ids[BATCH];
        takt_node sources[BATCH];
        takt_node destinations[BATCH];
        takt_node offsets[BATCH];
        const size_t count = MIN(BATCH, traffic_packets(traffic) - first);
        number_nodes(first, count, ids);
        traffic_sources(traffic, ids, count, sources);
        traffic_destinations(traffic, ids, count, destinations);
        network_offset(network, sources, destinations, count, offsets);
        for (size_t i = 0; i < count; i++) {
            if (!reach_in_largest(reach, sources[i]) || !reach_in_largest(reach, destinations[i]))
                continue;
            index->destination_of[entry_of(index, sources[i])] = destinations[i];
            index->source_of[entry_of(index, destinations[i])] = sources[i];
            index->first_sender[offsets[i]]++;
            if (index->way_back)
                index->way_back[sources[i]] = network_inverse(network, offsets[i]);
        }
    }
}

static void sort_by_offset(struct packet_index *index, const takt_network *network) {
    for (takt_node offset = 0; offset < network->nodes; offset++)
        index->first_sender[offset + 1] += index->first_sender[offset];
    for (takt_node first = 0; first < network->nodes; first += BATCH) {
        takt_node sources[BATCH];
        takt_node offsets[BATCH];
        size_t count = 0;
        for (takt_node source = first; source < MIN(first + BATCH, network->nodes); source++) {
            sources[count] = source;
            offsets[count] = index->destination_of[entry_of(index, source)];
            count += offsets[count] != TAKT_NO_NODE;
        }
        network_offset(network, sources, offsets, count, offsets);
        for (size_t i = 0; i < count; i++)
            index->senders[--index->first_sender[offsets[i]]] = sources[i];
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
    if (!host_memory_open(&index->memory, simulation->comm,
                          packet_index_bytes(simulation, traffic, rows), simulation->error))
        return false;
    index->residues = rows->residues;
    index->plane = rows->plane;
    index->source_of = index->destination_of = index->memory.bytes;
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
    if (index->memory.fills && traffic) {
        tabulate(index, network, traffic, reach);
        sort_by_offset(index, network);
    } else if (index->memory.fills) {
        for (takt_node node = 0; node < network->nodes; node++)
            index->destination_of[entry_of(index, node)] =
                reach_in_largest(reach, node) ? node : TAKT_NO_NODE;
    }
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
