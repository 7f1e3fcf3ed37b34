#include "engine/link_log.h"

#include "core/sort.h"

void link_log_add(struct link_log *log, port_id port, const node_id *nodes, const uint64_t *packets,
                  size_t count) {
    struct error *error = log->series.error;
    size_t first = log->fresh.keys.count;
    if (first + count > UINT32_MAX)
        error_set(error, TAKT_BAD_INPUT,
                  "one rank would log more than 2^32 hops in a cycle; use more ranks");
    if (!error_free(error) || !list_reserve(&log->fresh.keys, count, error) ||
        !list_reserve(&log->fresh.ports, count, error) ||
        !list_reserve(&log->fresh.packets, count, error))
        return;
    log->fresh.ports_fell |= first > 0 && port < log->fresh.ports.items[first - 1];
    for (size_t i = 0; i < count; i++) {
        log->fresh.keys.items[first + i] =
            (uint64_t)(nodes[i] - log->block.first) << 32 | (first + i);
        log->fresh.ports.items[first + i] = port;
        log->fresh.packets.items[first + i] = packets[i];
    }
    log->fresh.keys.count = log->fresh.ports.count = log->fresh.packets.count = first + count;
}

/* Packets that share a link came in an order that depends on the partition. */
static void order_collisions(const uint32_t *nodes, const port_id *ports, uint64_t *packets,
                             size_t count) {
    for (size_t first = 0, end = 1; end <= count; end++)
        if (end == count || ((nodes[end] ^ nodes[first]) | (ports[end] ^ ports[first]))) {
            if (UNLIKELY(end - first > 1))
                sort_words(packets + first, end - first);
            first = end;
        }
}

/* A model logs port by port, so ordering the ports only moves whole runs of rows. */
static void order_ports(struct link_log *log, size_t count) {
    const port_id *ports = log->fresh.ports.items;
    LIST(uint64_t) runs = {0};
    for (size_t row = 0; row < count; row++)
        if ((row == 0 || ports[row] != ports[row - 1]) &&
            !list_push(&runs, (uint64_t)ports[row] << 32 | row, log->series.error))
            break;
    sort_words(runs.items, runs.count);
    uint64_t *ordered = log->fresh.spare.items;
    for (size_t run = 0; run < runs.count; run++)
        for (size_t row = (uint32_t)runs.items[run];
             row < count && ports[row] == runs.items[run] >> 32; row++)
            *ordered++ = log->fresh.keys.items[row];
    free(runs.items);
}

static const uint64_t *sort_keys(struct link_log *log, size_t count) {
    uint64_t *keys = log->fresh.keys.items;
    uint64_t *spare = log->fresh.spare.items;
    const unsigned bits = bits_for(log->block.count);
    if (log->fresh.ports_fell)
        order_ports(log, count);
    return log->fresh.ports_fell && error_free(log->series.error)
               ? sort_by_bits(spare, keys, count, 32, bits)
               : sort_by_bits(keys, spare, count, 32, bits);
}

static void move_sorted(struct link_log *log, uint32_t cycle, size_t count) {
    const uint64_t *keys = sort_keys(log, count);
    size_t first = log->ready.nodes.count;
    uint32_t *cycles = log->ready.cycles.items + first;
    uint32_t *nodes = log->ready.nodes.items + first;
    port_id *ports = log->ready.ports.items + first;
    uint64_t *packets = log->ready.packets.items + first;
    const node_id first_node = log->block.first;
    for (size_t i = 0; i < count; i++) {
        cycles[i] = cycle;
        nodes[i] = first_node + (node_id)(keys[i] >> 32);
        ports[i] = log->fresh.ports.items[(uint32_t)keys[i]];
        packets[i] = log->fresh.packets.items[(uint32_t)keys[i]];
    }
    order_collisions(nodes, ports, packets, count);
}

static void set_ready_rows(struct link_log *log, size_t rows) {
    log->ready.cycles.count = log->ready.nodes.count = rows;
    log->ready.ports.count = log->ready.packets.count = rows;
}

void link_log_end_cycle(struct link_log *log, uint32_t cycle) {
    struct error *error = log->series.error;
    size_t count = log->fresh.keys.count;
    if (list_push(&log->ready.counts, count, error) && count > 0 &&
        list_reserve(&log->fresh.spare, count, error) &&
        list_reserve(&log->ready.cycles, count, error) &&
        list_reserve(&log->ready.nodes, count, error) &&
        list_reserve(&log->ready.ports, count, error) &&
        list_reserve(&log->ready.packets, count, error)) {
        move_sorted(log, cycle, count);
        set_ready_rows(log, log->ready.nodes.count + count);
    }
    log->fresh.keys.count = log->fresh.ports.count = log->fresh.packets.count = 0;
    log->fresh.ports_fell = false;
}

void link_log_flush(struct link_log *log) {
    const void *const columns[] = {log->ready.cycles.items, log->ready.nodes.items,
                                   log->ready.ports.items, log->ready.packets.items};
    series_append(&log->series, log->ready.counts.items, log->ready.counts.count, columns);
    set_ready_rows(log, 0);
    log->ready.counts.count = 0;
}

void link_log_free(struct link_log *log) {
    void *const lists[] = {
        log->fresh.keys.items,    log->fresh.spare.items,   log->fresh.ports.items,
        log->fresh.packets.items, log->ready.cycles.items,  log->ready.nodes.items,
        log->ready.ports.items,   log->ready.packets.items, log->ready.counts.items};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        free(lists[i]);
}
