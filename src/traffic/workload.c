#include "traffic/workload.h"

#include "core/random.h"
#include "core/sort.h"

enum draw { DRAW_GAP = 1, DRAW_SAMPLE }; /* the patterns use the key itself */

struct workload workload_for(const struct network *network, uint64_t seed, uint32_t flits) {
    return (struct workload){
        .network = network, .key = random_key(seed, STREAM_WORKLOAD), .flits = flits};
}

void workload_free(struct workload *workload) {
    if (workload->rule.release)
        workload->rule.release(workload->rule.context);
    free(workload->list.items);
    free(workload->first_rows);
}

/* By cycle and then, stably, into each source's rows. */
static void sort_list(struct workload *workload, const packet_list *list, uint64_t *keys) {
    for (size_t row = 0; row < list->count; row++) {
        keys[row] = (uint64_t)list->items[row].cycle << 32 | row;
        workload->first_rows[list->items[row].source]++;
        workload->last_cycle = MAX(workload->last_cycle, list->items[row].cycle);
    }
    for (node_id node = 0; node < workload->network->nodes; node++)
        workload->first_rows[node + 1] += workload->first_rows[node];
    const uint64_t *sorted =
        sort_by_bits(keys, keys + list->count, list->count, 32, bits_for(workload->last_cycle + 2));
    for (size_t i = list->count; i-- > 0;) {
        const struct timed_packet packet = list->items[(uint32_t)sorted[i]];
        workload->list.items[--workload->first_rows[packet.source]] = packet;
    }
    workload->list.count = list->count;
}

bool workload_take_list(struct workload *workload, packet_list *list, struct error *error) {
    if (list->count > INT32_MAX)
        error_set(error, TAKT_BAD_INPUT, "%zu packets are past the limit of 2^31; send fewer",
                  list->count);
    uint64_t *keys = allocate(2 * list->count, sizeof *keys, error);
    workload->first_rows = allocate(workload->network->nodes + 1, sizeof(uint32_t), error);
    workload->list.items = allocate(list->count, sizeof *list->items, error);
    if (error_free(error)) {
        sort_list(workload, list, keys);
        workload->rule.fingerprint =
            XXH3_64bits(workload->list.items, list->count * sizeof *list->items);
    }
    free(keys);
    free(list->items);
    *list = (packet_list){0};
    return error_free(error);
}

void workload_set_load(struct workload *workload, double load, uint32_t last_cycle) {
    workload->load = load;
    workload->last_cycle = last_cycle;
    workload->gap_bits = 0;
    double silence = 1 - load / workload->flits;
    while (silence >= 0x1p-53 && workload->gap_bits < GAP_BITS) {
        workload->silences[workload->gap_bits++] = silence;
        silence *= silence;
    }
}

/* The idle cycles before a Bernoulli source's next packet, bit by bit. Unlike a logarithm,
 * products round alike on every machine. */
static uint32_t draw_gap(const struct workload *workload, node_id source, uint32_t index) {
    const uint64_t bits = hash_pair(workload->key + DRAW_GAP, source, index);
    const double draw = (double)(int64_t)((bits >> 11) + 1) * 0x1p-53;
    double chance = 1;
    uint32_t gap = 0;
    for (unsigned bit = workload->gap_bits; bit-- > 0;) {
        const double options[] = {chance, chance * workload->silences[bit]};
        const bool longer = options[1] >= draw;
        chance = options[longer];
        gap = 2 * gap + longer;
    }
    return gap;
}

bool workload_next(const struct workload *workload, uint32_t index, struct timed_packet *packet) {
    if (workload->first_rows) {
        const uint32_t row = workload->first_rows[packet->source] + index;
        if (row >= workload->first_rows[packet->source + 1])
            return false;
        *packet = workload->list.items[row];
        return true;
    }
    if (workload->load > 0)
        packet->cycle += 1 + draw_gap(workload, packet->source, index);
    if (workload->load > 0 ? packet->cycle > workload->last_cycle : index >= workload->rule.each)
        return false;
    packet->destination = workload->rule.destination(workload->rule.context, packet->source, index);
    packet->flits = workload->flits;
    return packet->destination != NO_NODE;
}

bool workload_sample(const struct workload *workload, uint32_t draw, struct timed_packet *packet) {
    const uint64_t bits = hash_pair(STREAM_WORKLOAD, DRAW_SAMPLE, draw);
    if (workload->first_rows) {
        if (workload->list.count > 0)
            *packet = workload->list.items[bits % workload->list.count];
        return workload->list.count > 0;
    }
    const node_id source = (uint32_t)bits % workload->network->nodes;
    const uint32_t index =
        (uint32_t)(bits >> 32) % (workload->load > 0 ? UINT32_MAX : MAX(workload->rule.each, 1));
    *packet = (struct timed_packet){
        source, workload->rule.destination(workload->rule.context, source, index), 0,
        workload->flits};
    return packet->destination != NO_NODE;
}

double workload_size(const struct workload *workload) {
    if (workload->first_rows)
        return (double)workload->list.count;
    return workload->network->nodes * (workload->load > 0
                                           ? workload->load / workload->flits * workload->last_cycle
                                           : workload->rule.each);
}
