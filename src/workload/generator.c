#include "workload/generator.h"

#include "core/random.h"
#include "core/sharing.h"
#include "core/sort.h"
#include "workload/flows.h"
#include "workload/traffic_list.h"

struct generator *generator_new(takt_workload *workload) {
    const takt_network *network = workload->network;
    struct generator *generator = workload->data = allocate(1, sizeof *generator, workload->error);
    if (!generator)
        return NULL;
    workload->open_loop = workload->exact = workload->same_flits = true;
    generator->workload = workload;
    generator->terminals = terminals_as_nodes(network);
    return generator;
}

void generator_release(takt_workload *workload) {
    struct generator *generator = workload->data;
    if (generator->rule.release)
        generator->rule.release(generator->rule.context);
    sharing_free(generator->list.items);
    sharing_free(generator->first_rows);
    sharing_free(generator->flows);
    sharing_free(generator->shares);
}

void generator_share(struct generator *generator) {
    takt_workload *workload = generator->workload;
    takt_error *error = workload->error;
    const char *argument = workload->argument;
    sharing_copy(&workload->steady, sizeof workload->steady, error);
    sharing_copy(&workload->flits, sizeof workload->flits, error);
    sharing_copy(&workload->open_loop, sizeof *workload - offsetof(takt_workload, open_loop),
                 error);
    sharing_copy(&generator->list.count, sizeof generator->list.count, error);
    sharing_copy(&generator->flow_count, sizeof generator->flow_count, error);
    sharing_pass(&generator->list.items, generator->list.count, error);
    sharing_pass(&generator->flows, generator->flow_count + 1, error);
    sharing_pass(&generator->first_rows, generator->terminals.nodes + 1, error);
    sharing_pass(&generator->shares, generator->terminals.nodes, error);
    workload->argument = argument;
    workload->shares = workload->shares ? generator->shares : NULL;
}

bool generator_take_rule(struct generator *generator, struct pattern_rule rule) {
    generator->rule = rule;
    generator->workload->messages = (double)generator->terminals.nodes * rule.each;
    generator->workload->fingerprint = rule.fingerprint;
    return error_free(generator->workload->error);
}

/* By cycle and then, stably, into each source's rows. */
static void sort_list(struct generator *generator, const packet_list *list, uint64_t *keys) {
    takt_workload *workload = generator->workload;
    workload->messages = (double)list->count;
    for (size_t row = 0; row < list->count; row++) {
        keys[row] = (uint64_t)list->items[row].cycle << 32 | row;
        generator->first_rows[list->items[row].source]++;
        workload->last_cycle = MAX(workload->last_cycle, list->items[row].cycle);
        workload->same_flits &= list->items[row].flits == workload->flits;
    }
    for (takt_node node = 0; node < generator->terminals.nodes; node++)
        generator->first_rows[node + 1] += generator->first_rows[node];
    const uint64_t *sorted =
        sort_by_bits(keys, keys + list->count, list->count, 32, bits_for(workload->last_cycle + 2));
    for (size_t i = list->count; i-- > 0;) {
        const struct timed_packet packet = list->items[(uint32_t)sorted[i]];
        generator->list.items[--generator->first_rows[packet.source]] = packet;
    }
    generator->list.count = list->count;
}

bool generator_take_list(struct generator *generator, packet_list *list, takt_error *error) {
    if (list->count > INT32_MAX)
        refuse(error, "%zu packets are past the limit of 2^31; send fewer", list->count);
    uint64_t *keys = allocate(2 * list->count, sizeof *keys, error);
    generator->first_rows = allocate(generator->terminals.nodes + 1, sizeof(uint32_t), error);
    generator->list.items = allocate(list->count, sizeof *list->items, error);
    if (error_free(error)) {
        sort_list(generator, list, keys);
        generator->workload->fingerprint =
            XXH3_64bits(generator->list.items, list->count * sizeof *list->items);
    }
    free(keys);
    free(list->items);
    *list = (packet_list){0};
    return error_free(error);
}

static bool copy_row(const struct generator *generator, size_t row, takt_message *message) {
    const struct timed_packet *packet = &generator->list.items[row];
    message->source = packet->source;
    message->destination = packet->destination;
    message->created = packet->cycle;
    message->flits = packet->flits;
    return true;
}

static bool follow_rule(const struct pattern_rule *rule, takt_message *message) {
    message->destination = rule->destination(rule->context, message->source, message->sequence);
    return message->destination != TAKT_NO_NODE;
}

bool generator_poll(takt_workload *workload, takt_message *message) {
    const struct generator *generator = workload->data;
    if (!generator->first_rows)
        return (workload->steady || message->sequence < generator->rule.each) &&
               follow_rule(&generator->rule, message);
    if (generator->flows)
        return flows_poll(generator, message);
    const uint32_t row = generator->first_rows[message->source] + message->sequence;
    return row < generator->first_rows[message->source + 1] && copy_row(generator, row, message);
}

bool generator_sample(const takt_workload *workload, uint64_t bits, takt_message *message) {
    const struct generator *generator = workload->data;
    if (generator->flows)
        return flows_sample(generator, bits, message);
    if (generator->first_rows)
        return generator->list.count > 0 &&
               copy_row(generator, bits % generator->list.count, message);
    message->sequence =
        (uint32_t)(bits >> 32) % (workload->steady ? UINT32_MAX : MAX(generator->rule.each, 1));
    return follow_rule(&generator->rule, message);
}
