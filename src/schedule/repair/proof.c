/* The healthy schedule puts at most one packet on a link in each slot. So it is enough that each
 * link's replacement is a live path between the right stand-ins, that no two hops of those paths
 * can fall on one link in one cycle, and that no slot starts before its packets have come. */
#include "schedule/repair/proof.h"

#include "core/progress.h"
#include "core/word_map.h"
#include "schedule/repair/bypass.h"
#include "schedule/repair/reorder.h"

struct proof {
    const takt_network *network;
    const struct repair *repair;
    const takt_dead_links *dead;
    struct verdict *verdict;
    takt_error *error;
    uint32_t period;        /* all starts differ by its multiples */
    uint32_t *latencies;    /* by port; 0 if no slot has it */
    uint64_t *replaced;     /* a bit for each link with a detour */
    struct word_map booked; /* by link * period + residue */
};

static void note_link_flaw(const struct proof *proof, enum flaw_kind kind, takt_node node,
                           takt_port port) {
    struct flaw *flaw = verdict_add(proof->verdict, kind);
    if (flaw)
        *flaw = (struct flaw){.kind = kind, .nodes = {node}, .slot.port = port, .on_link = true};
}

static takt_node host_of(const struct proof *proof, takt_node node) {
    return proof->repair->starts ? proof->repair->detours.hosts[node] : node;
}

static uint32_t start_of(const struct proof *proof, const struct schedule *healthy, slot_id slot) {
    return proof->repair->starts ? proof->repair->starts[slot] : healthy->slots[slot].cycle;
}

static void book(struct proof *proof, takt_node node, struct detour_hop hop) {
    const uint64_t link = link_number(proof->network, node, hop.port);
    const uint32_t residue = hop.delay % proof->period;
    const bool has_own = proof->latencies[hop.port] > 0 && !bit_test(proof->replaced, link);
    if ((residue == 0 && has_own) ||
        word_map_get(&proof->booked, link * proof->period + residue) != NOT_MAPPED)
        note_link_flaw(proof, FLAW_CONFLICT, node, hop.port);
    word_map_put(&proof->booked, link * proof->period + residue, 0, proof->error);
}

static void follow_detour(struct proof *proof, struct detour detour) {
    const takt_node far = takt_neighbour(proof->network, detour.node, detour.port);
    takt_node node = host_of(proof, detour.node);
    uint32_t arrival = 0;
    for (uint32_t i = 0; i < detour.hop_count; i++) {
        const struct detour_hop hop = proof->repair->detours.hops.items[detour.first_hop + i];
        const takt_node next = live_neighbour(proof->network, proof->dead, node, hop.port);
        if (next == TAKT_NO_NODE || hop.delay < arrival) {
            note_link_flaw(proof, next == TAKT_NO_NODE ? FLAW_DEAD_LINK : FLAW_DOUBLE_HOP, node,
                           hop.port);
            return;
        }
        book(proof, node, hop);
        node = next;
        arrival = hop.delay + 1;
    }
    if (far == TAKT_NO_NODE || node != host_of(proof, far))
        note_link_flaw(proof, FLAW_WRONG_DESTINATION, detour.node, detour.port);
    if (proof->latencies[detour.port] > 0)
        proof->latencies[detour.port] = MAX(proof->latencies[detour.port], arrival);
}

static void check_detours(struct proof *proof) {
    const struct detours *detours = &proof->repair->detours;
    for (size_t i = 0; i < detours->list.count; i++) {
        const struct detour detour = detours->list.items[i];
        const uint64_t link = link_number(proof->network, detour.node, detour.port);
        if (bit_test(proof->replaced, link))
            note_link_flaw(proof, FLAW_DOUBLE_HOP, detour.node, detour.port);
        bit_set(proof->replaced, link);
    }
    for (size_t i = 0; i < detours->list.count; i++)
        follow_detour(proof, detours->list.items[i]);
}

static void check_other_links(const struct proof *proof, const struct reach *reach) {
    const takt_network *network = proof->network;
    struct progress progress = progress_begin("checking the links", network->nodes);
    for (takt_node node = 0; node < network->nodes; node++) {
        progress_count(&progress, node);
        if (reach_in_largest(reach, node) && host_of(proof, node) != node)
            note_link_flaw(proof, FLAW_WRONG_DESTINATION, node, TAKT_NO_PORT);
        for (takt_port port = 0; port < network->ports; port++) {
            const takt_node far = takt_neighbour(network, node, port);
            if (far == TAKT_NO_NODE || proof->latencies[port] == 0 ||
                bit_test(proof->replaced, link_number(network, node, port)))
                continue;
            if (link_is_dead(proof->dead, node, port))
                note_link_flaw(proof, FLAW_DEAD_LINK, node, port);
            else if (host_of(proof, node) != node || host_of(proof, far) != far)
                note_link_flaw(proof, FLAW_WRONG_DESTINATION, node, port);
        }
    }
}

/* Starts must differ on each port, and rise unless the schedule can be reordered. Then a port's
 * last slot before another stands for all of them. */
static uint64_t check_starts(const struct proof *proof, struct schedule *healthy) {
    const size_t ports = proof->network->ports;
    slot_id *predecessors = predecessors_by_start(healthy, proof->repair->starts, proof->error);
    uint64_t *order =
        can_reorder(healthy) ? slots_by_start(healthy, proof->repair->starts, proof->error) : NULL;
    uint32_t *last_starts = allocate(ports, sizeof *last_starts, proof->error);
    uint64_t cycles = 0;
    for (slot_id rank = 0; error_free(proof->error) && rank < healthy->slot_count; rank++) {
        const slot_id slot = order ? (slot_id)order[rank] : rank;
        const takt_port port = healthy->slots[slot].port;
        const uint64_t start = start_of(proof, healthy, slot);
        bool early = false;
        for (size_t i = 0; i < ports; i++) {
            const slot_id before = predecessors[slot * ports + i];
            early |= before &&
                     start < (uint64_t)start_of(proof, healthy, before - 1) + proof->latencies[i];
        }
        if (early || start <= last_starts[port]) {
            const enum flaw_kind kind = early ? FLAW_DOUBLE_HOP : FLAW_CONFLICT;
            struct flaw *flaw = verdict_add(proof->verdict, kind);
            if (flaw)
                *flaw = (struct flaw){.kind = kind, .slot = {(uint32_t)start, port}};
        }
        last_starts[port] = (uint32_t)start;
        cycles = MAX(cycles, start - 1 + proof->latencies[port]);
    }
    free(predecessors);
    free(order);
    free(last_starts);
    return cycles;
}

bool verify_repair(struct schedule *healthy, const struct repair *repair,
                   const takt_dead_links *dead, const struct reach *reach, struct verdict *verdict,
                   uint32_t *cycles, takt_error *error) {
    const takt_network *network = healthy->network;
    const uint64_t links = (uint64_t)network->nodes * network->ports;
    struct proof proof = {network,
                          repair,
                          dead,
                          verdict,
                          error,
                          .latencies = allocate(network->ports, sizeof *proof.latencies, error),
                          .replaced = allocate(ceil_div(links, 64), sizeof *proof.replaced, error)};
    for (slot_id slot = 0; error_free(error) && slot < healthy->slot_count; slot++) {
        proof.latencies[healthy->slots[slot].port] = 1;
        proof.period = common_factor(proof.period, start_of(&proof, healthy, slot) - 1);
    }
    /* Any divisor of the true period is safe. If all slots start at once, every number is one. */
    if (proof.period == 0 || proof.period > MAX_PERIOD)
        proof.period = common_factor(proof.period, MAX_PERIOD);
    if (error_free(error) && (!reach || reach->largest_size > 1)) {
        check_detours(&proof);
        check_other_links(&proof, reach);
        if (repair->starts)
            *cycles = (uint32_t)check_starts(&proof, healthy);
    }
    free(proof.latencies);
    free(proof.replaced);
    word_map_free(&proof.booked);
    return error_free(error);
}

uint32_t verify_detours(const takt_network *network, const struct detours *detours, uint32_t period,
                        const takt_dead_links *dead, const struct reach *reach, takt_error *error) {
    const uint64_t links = (uint64_t)network->nodes * network->ports;
    struct verdict verdict = {0};
    uint32_t cycles = 1;
    struct proof proof = {network,
                          &(struct repair){*detours, .starts = &cycles},
                          dead,
                          &verdict,
                          error,
                          period,
                          .latencies = allocate(network->ports, sizeof *proof.latencies, error),
                          .replaced = allocate(ceil_div(links, 64), sizeof *proof.replaced, error)};
    if (error_free(error)) {
        for (takt_port port = 0; port < network->ports; port++)
            proof.latencies[port] = 1;
        check_detours(&proof);
        check_other_links(&proof, reach);
        for (takt_port port = 0; port < network->ports; port++)
            cycles = MAX(cycles, proof.latencies[port]);
    }
    for (size_t kind = 0; kind < COUNT_OF(verdict.counts); kind++)
        if (verdict.counts[kind] > 0)
            takt_fail(error, TAKT_MACHINE, "the detours are flawed; please report this bug");
    free(proof.latencies);
    free(proof.replaced);
    word_map_free(&proof.booked);
    return cycles;
}
