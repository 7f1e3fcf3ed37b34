/* The flows are laid end to end on a line, by source, each as long as its number of messages. A
 * batch walks along a source's stretch, and a steady source draws a point from it. */
#include "workload/flows.h"

#include "core/random.h"

#include <math.h>

static void place_flows(struct generator *generator, const flow_list *flows) {
    const takt_workload *workload = generator->workload;
    for (size_t i = 0; i < flows->count; i++)
        generator->first_rows[flows->items[i].source]++;
    for (takt_node node = 0; node < generator->terminals.nodes; node++)
        generator->first_rows[node + 1] += generator->first_rows[node];
    for (size_t i = flows->count; i-- > 0;) {
        const struct flow flow = flows->items[i];
        const uint32_t row = --generator->first_rows[flow.source];
        generator->flows[row] = (struct placed_flow){0, flow.source, flow.destination, flow.flits};
        generator->flows[row].start = flow.amount / (workload->steady ? flow.flits : 1);
    }
    double end = 0;
    for (size_t row = 0; row <= flows->count; row++) {
        const double length = generator->flows[row].start;
        generator->flows[row].start = end;
        end += length;
    }
}

static double start_of(const struct generator *generator, takt_terminal source) {
    return generator->flows[generator->first_rows[source]].start;
}

/* Scales the sources so that the mean of all terminals is the load. */
static void share_load(struct generator *generator, double flit_rate) {
    takt_workload *workload = generator->workload;
    const takt_node terminals = generator->terminals.nodes;
    if (!workload->same_flits)
        workload->flits = (uint32_t)round(flit_rate / workload->messages);
    const double scale = terminals / flit_rate * workload->flits;
    double most = 0;
    for (takt_terminal source = 0; source < terminals; source++) {
        generator->shares[source] =
            (start_of(generator, source + 1) - start_of(generator, source)) * scale;
        most = MAX(most, generator->shares[source]);
    }
    workload->shares = generator->shares;
    workload->top_share = most;
    workload->messages *= scale;
}

bool generator_take_flows(struct generator *generator, const flow_list *flows) {
    takt_workload *workload = generator->workload;
    takt_error *error = workload->error;
    const takt_node terminals = generator->terminals.nodes;
    double total = 0;
    for (size_t i = 0; i < flows->count; i++) {
        total += flows->items[i].amount;
        workload->same_flits &= flows->items[i].flits == workload->flits;
    }
    if (!(total > 1e-100 && total < 1e100) || flows->count > INT32_MAX)
        return refuse(error, "the amounts in '%s' add up to %g; give some flow a usual one above 0",
                      workload->argument, total);
    generator->first_rows = allocate(terminals + 1, sizeof *generator->first_rows, error);
    generator->flows = allocate(flows->count + 1, sizeof *generator->flows, error);
    generator->shares = allocate(terminals, sizeof *generator->shares, error);
    if (!error_free(error))
        return false;
    place_flows(generator, flows);
    generator->flow_count = flows->count;
    workload->messages = start_of(generator, terminals);
    workload->fingerprint =
        XXH3_64bits(generator->flows, (flows->count + 1) * sizeof *generator->flows);
    if (workload->steady)
        share_load(generator, total);
    return true;
}

/* Among the flows of the sources from `first` up to `end`. */
static bool find_flow(const struct generator *generator, takt_terminal first, takt_terminal end,
                      double point, takt_message *message) {
    const struct placed_flow *flow = &generator->flows[generator->first_rows[first]];
    uint32_t count = generator->first_rows[end] - generator->first_rows[first];
    for (point += flow->start; count > 1; count -= count / 2)
        flow += flow[count / 2].start <= point ? count / 2 : 0;
    message->source = flow->source;
    message->destination = flow->destination;
    message->flits = flow->flits;
    return count > 0;
}

static double fraction(uint64_t bits) {
    return (double)(int64_t)(bits >> 11) * 0x1p-53;
}

bool flows_poll(const struct generator *generator, takt_message *message) {
    const takt_workload *workload = generator->workload;
    const takt_terminal source = message->source;
    const double length = start_of(generator, source + 1) - start_of(generator, source);
    const double point =
        workload->steady ? length * fraction(hash_pair(workload->key, source, message->sequence))
                         : message->sequence;
    return point < length && find_flow(generator, source, source + 1, point, message);
}

bool flows_sample(const struct generator *generator, uint64_t bits, takt_message *message) {
    const takt_node terminals = generator->terminals.nodes;
    return find_flow(generator, 0, terminals, start_of(generator, terminals) * fraction(bits),
                     message);
}
