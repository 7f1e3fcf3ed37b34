#include "simulation/scattered_loads.h"

#include <string.h>

static void count_now(const struct scattered_loads *loads, takt_port port, const takt_node *nodes,
                      size_t count) {
    enum { AHEAD = 64 };
    const takt_node first = loads->range.first;
    uint8_t *low_bytes = loads->low_bytes + (size_t)port * loads->range.count;
    uint32_t *carries = loads->carries + (size_t)port * loads->range.count;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const uint32_t local = nodes[i] - first;
        if (i + AHEAD < count)
            __builtin_prefetch(low_bytes + (nodes[i + AHEAD] - first), 1);
        if (UNLIKELY(++low_bytes[local] == 0))
            carries[local] += UINT8_MAX + 1;
    }
}

static takt_node *waiting_on(const struct scattered_loads *loads, takt_port port) {
    return loads->waiting + port * scattered_loads_room(loads->range.count);
}

static void settle_port(const struct scattered_loads *loads, takt_port port) {
    enum { LINE = 64 };
    /* Reading the bytes in order brings them into the cache quicker than misses at random would. */
    const volatile uint8_t *low_bytes = loads->low_bytes + (size_t)port * loads->range.count;
    if (loads->waiting_counts[port] > loads->range.count / LINE)
        for (size_t local = 0; local < loads->range.count; local += LINE)
            (void)low_bytes[local];
    count_now(loads, port, waiting_on(loads, port), loads->waiting_counts[port]);
    loads->waiting_counts[port] = 0;
}

void scattered_loads_add(const struct scattered_loads *loads, takt_port port,
                         const takt_node *nodes, size_t count) {
    uint32_t *waiting_count = &loads->waiting_counts[port];
    if (*waiting_count + count <= scattered_loads_room(loads->range.count)) {
        memcpy(waiting_on(loads, port) + *waiting_count, nodes, count * sizeof *nodes);
        *waiting_count += (uint32_t)count;
        return;
    }
    settle_port(loads, port);
    count_now(loads, port, nodes, count);
}

void scattered_loads_settle(const struct scattered_loads *loads) {
    for (takt_port port = 0; port < loads->ports; port++)
        settle_port(loads, port);
}
