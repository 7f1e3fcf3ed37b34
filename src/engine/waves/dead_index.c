#include "engine/waves/dead_index.h"

#include "core/sort.h"

static void index_port(struct port_index *index, const struct port_faults *faults,
                       const struct packet_index *packets, uint32_t nodes, takt_error *error) {
    const size_t count = faults->links.count;
    const uint64_t *by_cycle = faults->links.items;
    const unsigned shift = bits_for(nodes / count / 2);
    uint64_t *by_node = allocate(count, sizeof *by_node, error);
    *index = (struct port_index){allocate(count + 1, sizeof *index->locals, error),
                                 allocate(count, sizeof *index->cycles, error),
                                 allocate((nodes >> shift) + 1, sizeof *index->starts, error),
                                 shift,
                                 fault_cycle(by_cycle[0]),
                                 fault_cycle(by_cycle[count - 1])};
    if (by_node && index->locals && index->cycles && index->starts) {
        for (size_t i = 0; i < count; i++)
            by_node[i] = (uint64_t)packet_index_slot(packets, fault_local_index(by_cycle[i]))
                             << 32 |
                         fault_cycle(by_cycle[i]);
        sort_words(by_node, count);
        for (size_t i = 0; i < count; i++) {
            index->locals[i] = (uint32_t)(by_node[i] >> 32);
            index->cycles[i] = (uint32_t)by_node[i];
        }
        index->locals[count] = UINT32_MAX;
        for (uint64_t i = 0; i <= nodes >> shift; i++)
            index->starts[i] = (uint32_t)lower_bound(by_node, count, i << shift << 32);
    }
    free(by_node);
}

struct port_index *dead_index_open(const struct faults *faults, const struct packet_index *packets,
                                   uint32_t slots, takt_error *error) {
    struct port_index *index =
        faults->ports ? allocate(faults->network->ports, sizeof *index, error) : NULL;
    for (takt_port port = 0; index && port < faults->network->ports; port++)
        if (faults->ports[port].links.count > 0)
            index_port(&index[port], &faults->ports[port], packets, slots, error);
    return index;
}

void dead_index_free(struct port_index *index, takt_port ports) {
    for (takt_port port = 0; index && port < ports; port++) {
        free(index[port].locals);
        free(index[port].cycles);
        free(index[port].starts);
    }
    free(index);
}
