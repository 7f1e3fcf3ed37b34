/* A slot starts at the first multiple of the period by which its port is free and its packets have
 * arrived. So a long detour delays only the slots that wait for it. */
#include "schedule/repair/repair.h"

#include "core/sharing.h"
#include "schedule/repair/bypass.h"
#include "schedule/repair/reorder.h"
#include "schedule/slot_times.h"

struct retiming {
    const struct schedule *schedule;
    slot_id *predecessors;
    uint64_t *port_free;
    uint32_t *starts;    /* they mean nothing past MAX_CYCLES */
    uint64_t *handovers; /* NULL if the slots keep their order */
    takt_error *error;
};

static uint64_t retime_in_order(const struct retiming *self, uint32_t period,
                                const uint32_t *latencies) {
    const size_t ports = self->schedule->network->ports;
    memset(self->port_free, 0, ports * sizeof *self->port_free);
    uint64_t cycles = 0;
    for (slot_id slot = 0; slot < self->schedule->slot_count && cycles <= MAX_CYCLES; slot++) {
        const takt_port port = self->schedule->slots[slot].port;
        const slot_id *predecessors = self->predecessors + slot * ports;
        uint64_t ready = self->port_free[port];
        for (size_t i = 0; i < ports; i++)
            if (predecessors[i])
                ready = MAX(ready, (uint64_t)self->starts[predecessors[i] - 1] - 1 + latencies[i]);
        const uint64_t start = ceil_div(ready, period) * period;
        self->starts[slot] = (uint32_t)start + 1;
        self->port_free[port] = start + period;
        cycles = MAX(cycles, start + latencies[port]);
    }
    return MIN(cycles, MAX_CYCLES + 1);
}

static uint64_t retime(void *context, uint32_t period, const uint32_t *latencies) {
    const struct retiming *self = context;
    const uint64_t in_order = retime_in_order(self, period, latencies);
    if (!self->handovers)
        return in_order;
    const uint64_t reordered = reorder_slots(self->schedule, self->handovers, period, latencies,
                                             self->starts, self->error);
    return reordered < in_order ? reordered : retime_in_order(self, period, latencies);
}

static bool meets_a_fault(const struct schedule *schedule, const takt_dead_links *dead,
                          const struct reach *reach, const bool *used_ports) {
    bool meets = false;
    for (takt_port port = 0; dead && port < schedule->network->ports; port++)
        meets |= used_ports[port] && dead->ports[port].count > 0;
    return meets && reach->largest_size > 1;
}

bool repair_plan(struct repair *repair, struct schedule *schedule, const takt_dead_links *dead,
                 const struct reach *reach, takt_error *error) {
    const takt_network *network = schedule->network;
    *repair = (struct repair){0};
    bool *used_ports = allocate(network->ports, sizeof *used_ports, error);
    for (slot_id slot = 0; used_ports && slot < schedule->slot_count; slot++)
        used_ports[schedule->slots[slot].port] = true;
    if (used_ports && meets_a_fault(schedule, dead, reach, used_ports)) {
        repair->starts = allocate(schedule->slot_count, sizeof *repair->starts, error);
        struct retiming retiming = {schedule,
                                    schedule_predecessors(schedule, error),
                                    allocate(network->ports, sizeof(uint64_t), error),
                                    repair->starts,
                                    can_reorder(schedule) ? schedule_handovers(schedule, error)
                                                          : NULL,
                                    error};
        const struct detour_request request = {network, dead, reach, used_ports, retime, &retiming};
        struct detours *detours = &repair->detours;
        if (error_free(error) && detours_plan(detours, &request, error))
            repair->cycles = (uint32_t)retime(&retiming, detours->period, detours->latencies);
        if (repair->cycles > MAX_CYCLES)
            takt_fail(error, TAKT_BAD_INPUT,
                      "the detours round these faults are so long that the schedule of %s would "
                      "pass the limit of %u cycles; use --method tailored",
                      network->name, MAX_CYCLES);
        free(retiming.predecessors);
        free(retiming.port_free);
        free(retiming.handovers);
    }
    free(used_ports);
    return error_free(error);
}

bool repair_plan_shared(struct repair *repair, struct schedule *schedule,
                        const takt_dead_links *dead, const struct reach *reach, takt_error *error) {
    const takt_network *network = schedule->network;
    struct detours *detours = &repair->detours;
    *repair = (struct repair){0};
    if (sharing_begin(error))
        repair_plan(repair, schedule, dead, reach, error);
    if (sharing_copy(repair, sizeof *repair, error)) {
        sharing_move(&repair->starts, schedule->slot_count * sizeof *repair->starts, error);
        sharing_move(&detours->latencies, network->ports * sizeof *detours->latencies, error);
        sharing_move(&detours->hosts, network->nodes * sizeof *detours->hosts, error);
        sharing_move_list(&detours->list, error);
        sharing_move_list(&detours->hops, error);
    }
    return sharing_end(error);
}

void repair_free(struct repair *repair) {
    detours_free(&repair->detours);
    sharing_free(repair->starts);
    repair->starts = NULL;
}

struct footprint repair_footprint(const takt_network *network, double dead_links) {
    enum { KEPT_PER_LINK = 120 }; /* with the links that yield to its detour */
    const double nodes = network->nodes;
    const double kept = nodes * network->ports / 3 + dead_links * KEPT_PER_LINK;
    return (struct footprint){kept, kept + nodes * BYPASS_BYTES_PER_NODE};
}
