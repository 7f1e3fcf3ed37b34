#include "simulation/link_log.h"

#include "core/lanes.h"
#include "core/sort.h"

/* A row is sorted as one word: its node's local index, its port, and its packet. If the packet's
 * top bit is set, the rest is an index into `long_packets`. */
struct layout {
    unsigned place_shift, port_shift;
    uint64_t long_flag;
};

static struct layout layout_of(const struct link_log *log) {
    const unsigned place_shift = 64 - MAX(bits_for(log->range.count), 1);
    const unsigned port_shift = place_shift - bits_for(log->ports ? log->ports : TAKT_NO_PORT);
    return (struct layout){place_shift, port_shift, UINT64_C(1) << (port_shift - 1)};
}

static uint64_t shorten(struct link_log *log, uint64_t packet, uint64_t long_flag) {
    const uint64_t index = log->long_packets.count;
    if (packet < long_flag)
        return packet;
    if (index == long_flag)
        takt_fail(log->series.error, TAKT_BAD_INPUT,
                  "one rank would log too many hops at once; use more ranks");
    return index < long_flag && list_push(&log->long_packets, packet, log->series.error)
               ? long_flag | index
               : 0;
}

ALWAYS_INLINE uint64_t id_at(const void *ids, bool wide, size_t i) {
    return wide ? ((const uint64_t *)ids)[i] : ((const uint32_t *)ids)[i];
}

ALWAYS_INLINE void add_rows(struct link_log *log, takt_port port, const takt_node *nodes,
                            uint64_t first_id, const void *ids, bool wide, size_t count) {
    if (count == 0 || !list_reserve(&log->keys, count, log->series.error))
        return;
    const struct layout layout = layout_of(log);
    const uint64_t port_part = (uint64_t)port << layout.port_shift;
    const takt_node first_node = log->range.first;
    uint64_t *keys = log->keys.items + log->keys.count;
    uint64_t any = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t packet = first_id + id_at(ids, wide, i);
        keys[i] = ((uint64_t)(nodes[i] - first_node) << layout.place_shift | port_part) ^ packet;
        any |= packet;
    }
    for (size_t i = 0; any >= layout.long_flag && i < count; i++) {
        const uint64_t packet = first_id + id_at(ids, wide, i);
        keys[i] ^= packet ^ shorten(log, packet, layout.long_flag);
    }
    log->keys.count += count;
    log->ports_fell |= port < log->last_port;
    log->last_port = port;
}

IN_PASSES void link_log_add(struct link_log *log, takt_port port, const takt_node *nodes,
                            const uint64_t *packets, size_t count) {
    add_rows(log, port, nodes, 0, packets, true, count);
}

IN_PASSES void link_log_add_from(struct link_log *log, takt_port port, const takt_node *nodes,
                                 uint64_t first_id, const uint32_t *ids, size_t count) {
    add_rows(log, port, nodes, first_id, ids, false, count);
}

static uint64_t packet_of(const struct link_log *log, uint64_t key, uint64_t long_flag) {
    const uint64_t rest = key & (long_flag - 1);
    return key & long_flag ? log->long_packets.items[rest] : rest;
}

/* Packets that share a link came in an order that depends on the partition. */
static void order_collisions(struct link_log *log, uint64_t *keys, size_t count) {
    const uint64_t long_flag = layout_of(log).long_flag;
    for (size_t first = 0, end = 1; first < count; first = end++) {
        const uint64_t link = keys[first] & -(2 * long_flag);
        while (end < count && (keys[end] ^ link) < 2 * long_flag)
            end++;
        if (end - first == 1)
            continue;
        for (size_t i = first; i < end; i++)
            keys[i] = packet_of(log, keys[i], long_flag);
        sort_words(keys + first, end - first);
        for (size_t i = first; i < end; i++)
            keys[i] = link | shorten(log, keys[i], long_flag);
    }
}

IN_PASSES static bool sort_rows(struct link_log *log, uint64_t *keys, size_t count) {
    const struct layout layout = layout_of(log);
    const unsigned lowest = log->ports_fell ? layout.port_shift : layout.place_shift;
    if (sort_by_bits(keys, log->spare.items, count, lowest, 64 - lowest) != keys)
        memcpy(keys, log->spare.items, count * sizeof *keys);
    uint64_t shared_links = 0;
    for (size_t i = 1; i < count; i++)
        shared_links += (keys[i] ^ keys[i - 1]) >> layout.port_shift == 0;
    if (shared_links > 0)
        order_collisions(log, keys, count);
    return shared_links > 0;
}

bool link_log_sort(struct link_log *log) {
    const size_t count = log->keys.count - log->sorted;
    const bool shared = count > 0 && list_reserve(&log->spare, count, log->series.error) &&
                        sort_rows(log, log->keys.items + log->sorted, count);
    log->sorted = log->keys.count;
    log->last_port = 0;
    log->ports_fell = false;
    return shared;
}

void link_log_end_cycle(struct link_log *log, uint32_t cycle) {
    link_log_sort(log);
    if (list_push(&log->cycles, cycle, log->series.error))
        (void)list_push(&log->counts, log->keys.count - log->ended, log->series.error);
    log->ended = log->keys.count;
}

enum { CYCLE, NODE, PORT, PACKET };

IN_PASSES static void unpack(const struct link_log *log, size_t column, uint32_t cycle,
                             const uint64_t *restrict keys, size_t count, void *values) {
    const struct layout layout = layout_of(log);
    const takt_node first_node = log->range.first;
    const uint64_t below_place = (UINT64_C(1) << layout.place_shift) - 1;
    for (size_t i = 0; column == CYCLE && i < count; i++)
        ((uint32_t *)values)[i] = cycle;
    for (size_t i = 0; column == NODE && i < count; i++)
        ((takt_node *)values)[i] = first_node + (takt_node)(keys[i] >> layout.place_shift);
    for (size_t i = 0; column == PORT && i < count; i++)
        ((takt_port *)values)[i] = (takt_port)((keys[i] & below_place) >> layout.port_shift);
    for (size_t i = 0; column == PACKET && i < count; i++)
        ((uint64_t *)values)[i] = keys[i] & (layout.long_flag - 1);
    for (size_t i = 0; column == PACKET && log->long_packets.count > 0 && i < count; i++)
        ((uint64_t *)values)[i] = packet_of(log, keys[i], layout.long_flag);
}

void link_log_column(const void *context, size_t column, size_t step, size_t before, size_t count,
                     void *values) {
    const struct link_log *log = context;
    unpack(log, column, log->cycles.items[step], log->keys.items + before, count, values);
}

size_t link_log_nodes(const struct link_log *log, size_t done, takt_node nodes[BATCH]) {
    const size_t count = MIN(log->sorted - log->ended - done, BATCH);
    if (count > 0)
        unpack(log, NODE, 0, log->keys.items + log->ended + done, count, nodes);
    return count;
}

void link_log_flush(struct link_log *log) {
    series_append_made(&log->series, log->counts.items, log->counts.count, link_log_column, log);
    log->keys.count = log->long_packets.count = log->sorted = log->ended = 0;
    log->cycles.count = log->counts.count = 0;
}

double link_log_memory(double rows, double rows_of_a_cycle) {
    return (rows + MIN(rows, rows_of_a_cycle)) * sizeof(uint64_t);
}

void link_log_free(struct link_log *log) {
    free(log->keys.items);
    free(log->spare.items);
    free(log->long_packets.items);
    free(log->cycles.items);
    free(log->counts.items);
}
