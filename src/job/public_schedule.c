/* <takt/schedule.h>. */
#include "job/schedule_file.h"
#include "schedule/build.h"
#include "schedule/table_schedule.h"
#include "schedule/verify.h"

#include <takt/schedule.h>

/* The public type is the library's own under another name. */
static struct schedule *inner(const takt_schedule *schedule) {
    return (struct schedule *)schedule;
}

takt_schedule *takt_schedule_build(const takt_network *network, const char *method,
                                   takt_error *error) {
    return (takt_schedule *)schedule_build(network, method, error);
}

takt_schedule *takt_schedule_from_hops(const takt_network *network, const takt_hop *hops,
                                       size_t count, takt_error *error) {
    if (!network_is_cayley(network))
        refuse(error, "%s is no Cayley graph, and so has no offsets", network->name);
    table_hop_list table = {0};
    for (size_t i = 0; i < count && error_free(error); i++) {
        const int64_t values[] = {hops[i].offset, hops[i].cycle, hops[i].port};
        takt_error cause = {0};
        if (!table_hops_add(&table, network, values, 0, &cause))
            takt_fail(error, cause.status, "hop %zu: %s", i, cause.message);
    }
    struct schedule *schedule =
        error_free(error) ? table_schedule_build(&table, network, error) : NULL;
    free(table.items);
    return (takt_schedule *)schedule;
}

takt_schedule *takt_schedule_read(const takt_network *network, const char *path,
                                  takt_error *error) {
    return (takt_schedule *)schedule_read(network, path, error);
}

void takt_schedule_free(takt_schedule *schedule) {
    schedule_free(inner(schedule));
}

uint32_t takt_schedule_cycles(const takt_schedule *schedule) {
    return inner(schedule)->cycles;
}

size_t takt_schedule_path(takt_schedule *schedule, takt_node source, takt_node destination,
                          takt_hop *hops, size_t capacity) {
    struct schedule *self = inner(schedule);
    const takt_network *network = self->network;
    if (MAX(source, destination) >= network->nodes)
        return 0;
    const takt_node offset = network_is_cayley(network)
                                 ? network_offset_between(network, source, destination)
                                 : TAKT_NO_NODE;
    schedule_cursor cursor = 0;
    slot_id slot = NO_SLOT;
    self->ops->start(self, &(struct departures){1, &source, &source, &destination}, &cursor, &slot);
    size_t count = 0;
    for (; slot != NO_SLOT; count++) {
        if (count < capacity)
            hops[count] = (takt_hop){offset, self->slots[slot].cycle, self->slots[slot].port};
        self->ops->advance(self, slot, &cursor, 1, &slot);
    }
    return count;
}

bool takt_schedule_verify(takt_schedule *schedule, takt_verdict *verdict, takt_error *error) {
    const takt_network *network = inner(schedule)->network;
    struct verdict found;
    if (!verify_schedule(inner(schedule), &found, error))
        return false;
    *verdict = (takt_verdict){.conflict_free = found.listed == 0,
                              .hops = found.hops,
                              .conflicts = found.counts[FLAW_CONFLICT],
                              .wrong_destinations = found.counts[FLAW_WRONG_DESTINATION],
                              .missing_offsets = found.counts[FLAW_MISSING_ROUTE],
                              .double_hops = found.counts[FLAW_DOUBLE_HOP]};
    if (found.listed > 0 && network_is_cayley(network)) {
        const struct counterexample example = counterexample_for(network, &found.flaws[0]);
        verdict->packets = example.packets;
        memcpy(verdict->sources, example.sources, sizeof example.sources);
        memcpy(verdict->destinations, example.destinations, sizeof example.destinations);
    }
    return true;
}
