#include "core/sharing.h"
#include "schedule/alltoall/planner.h"
#include "schedule/alltoall/prices.h"

#include <inttypes.h>

bool alltoall_check_length(const struct alltoall *alltoall, uint64_t cycles, takt_error *error) {
    return cycles <= MAX_CYCLES / 2 ||
           refuse(error,
                  "an all-to-all on '%s' takes at least %" PRIu64
                  " cycles, past the limit of %u; choose a smaller network%s",
                  alltoall->network->name, cycles, MAX_CYCLES / 2,
                  alltoall->single_port ? " or leave out --single-port" : "");
}

bool alltoall_set_bound(struct alltoall *alltoall, uint32_t longest_offset, takt_error *error) {
    uint64_t hops = 0;
    uint64_t bound = longest_offset;
    for (takt_port port = 0; port < alltoall->network->ports; port++) {
        hops += alltoall->port_loads[port];
        bound = MAX(bound, alltoall->port_loads[port]);
    }
    if (alltoall->single_port)
        bound = hops;
    alltoall->size.hops = hops;
    alltoall->size.cycles = alltoall->size.lower_bound = (uint32_t)bound;
    return alltoall_check_length(alltoall, bound, error);
}

static const struct planner *planner_for(const takt_network *network, bool single_port) {
    if (!network_is_all_digits(network))
        return &cayley_planner;
    return single_port ? &digit_single_port_planner : &digit_all_port_planner;
}

/* Without digits: each offset's distance and turn, and its price with the scratch for that. */
struct footprint alltoall_footprint(const takt_network *network, bool single_port) {
    const double nodes =
        planner_for(network, single_port) == &cayley_planner && network_is_cayley(network)
            ? network->nodes
            : 0;
    const double kept = sizeof(uint32_t) + sizeof(takt_node) + (single_port ? 0 : sizeof(double));
    return (struct footprint){kept * nodes,
                              (kept + (single_port ? 0 : PRICING_BYTES_PER_NODE)) * nodes};
}

struct alltoall *alltoall_open(const takt_network *network, bool single_port, takt_error *error) {
    if (!network_is_cayley(network)) {
        takt_fail(error, TAKT_BAD_INPUT,
                  "network '%s' is no Cayley graph, and an all-to-all needs one, so that all nodes "
                  "can follow one schedule; simulate its traffic with 'takt route' instead",
                  network->name);
        return NULL;
    }
    const struct planner *planner = planner_for(network, single_port);
    struct alltoall *alltoall = sharing_allocate(planner->state_bytes, error);
    if (!alltoall)
        return NULL;
    *alltoall =
        (struct alltoall){.planner = planner, .network = network, .single_port = single_port};
    alltoall->port_loads = allocate(network->ports, sizeof *alltoall->port_loads, error);
    alltoall->hop_entries = allocate(network->ports, sizeof *alltoall->hop_entries, error);
    alltoall->size.port_loads = alltoall->port_loads;
    if (sharing_agree(error) && planner->measure(alltoall, error))
        return alltoall;
    alltoall_free(alltoall);
    return NULL;
}

void alltoall_free(struct alltoall *alltoall) {
    if (!alltoall)
        return;
    if (alltoall->planner->release)
        alltoall->planner->release(alltoall);
    matching_close(&alltoall->matching);
    free(alltoall->bookmarks);
    free(alltoall->port_loads);
    free(alltoall->hop_entries);
    free(alltoall);
}

bool alltoall_prepare(struct alltoall *alltoall, takt_error *error) {
    if (alltoall->size.waves == 0 && !alltoall->planner->prepare(alltoall, error))
        return false;
    if (!alltoall->size.estimated)
        alltoall_rewind(alltoall);
    return true;
}

bool alltoall_start(struct alltoall *alltoall, takt_error *error) {
    return alltoall->size.waves == 0 && alltoall->planner->start
               ? alltoall->planner->start(alltoall, error)
               : alltoall_prepare(alltoall, error);
}

/* Rehearsals find one for each port, and about a third as many that wait. */
uint32_t alltoall_usual_waves(const struct alltoall *alltoall) {
    const uint32_t ports = alltoall->network->ports;
    return alltoall->size.waves ? alltoall->size.waves : ports + ports / 3 + 1;
}

const struct alltoall_size *alltoall_size(const struct alltoall *alltoall) {
    return &alltoall->size;
}

size_t alltoall_next(struct alltoall *alltoall, const struct wave_hop **hops) {
    alltoall->position++;
    const size_t count = alltoall->planner->next(alltoall);
    *hops = alltoall->matching.hops;
    for (size_t i = 0; i < count; i++)
        alltoall->under_way += (uint32_t)(((*hops)[i].done == 0) - ((*hops)[i].left == 0));
    return count;
}

void alltoall_skip(struct alltoall *alltoall, uint32_t cycles) {
    alltoall->position++;
    cycles -= alltoall->planner->skip ? alltoall->planner->skip(alltoall, cycles) : 0;
    for (const struct wave_hop *hops = NULL; cycles > 0; cycles--)
        alltoall_next(alltoall, &hops);
}

struct bookmarks *alltoall_bookmarks(const struct alltoall *alltoall) {
    return alltoall->bookmarks;
}

double alltoall_words_to_skip(const struct alltoall *alltoall) {
    return alltoall->words_per_step * (double)alltoall->size.hops;
}

void alltoall_rewind(struct alltoall *alltoall) {
    alltoall->position++;
    alltoall->under_way = 0;
    matching_clear(&alltoall->matching);
    alltoall->planner->rewind(alltoall);
}

uint64_t alltoall_position(const struct alltoall *alltoall) {
    return alltoall->position;
}
