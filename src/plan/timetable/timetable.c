#include "core/memory.h"
#include "plan/timetable/planner.h"

#include <inttypes.h>

bool timetable_check_length(const struct timetable *timetable, uint64_t cycles,
                            struct error *error) {
    return cycles <= MAX_CYCLES / 2 ||
           refuse(error,
                  "an all-to-all on '%s' takes at least %" PRIu64
                  " cycles, past the limit of %u; choose a smaller network%s",
                  timetable->network->name, cycles, MAX_CYCLES / 2,
                  timetable->single_port ? " or leave out --single-port" : "");
}

bool timetable_set_bound(struct timetable *timetable, uint32_t longest_route, struct error *error) {
    uint64_t hops = 0;
    uint64_t bound = longest_route;
    for (port_id port = 0; port < timetable->network->ports; port++) {
        hops += timetable->port_loads[port];
        bound = MAX(bound, timetable->port_loads[port]);
    }
    if (timetable->single_port)
        bound = hops;
    timetable->size.hops = hops;
    timetable->size.cycles = timetable->size.lower_bound = (uint32_t)bound;
    return timetable_check_length(timetable, bound, error);
}

static const struct planner *planner_for(const struct network *network, bool single_port) {
    if (!network_is_all_digits(network))
        return &cayley_planner;
    return single_port ? &digit_single_port_planner : &digit_all_port_planner;
}

struct timetable *timetable_open(const struct network *network, bool single_port,
                                 struct error *error) {
    if (!network_is_cayley(network)) {
        error_set(error, TAKT_BAD_INPUT,
                  "network '%s' is no Cayley graph, and an all-to-all needs one, so that all nodes "
                  "can follow one timetable; simulate its traffic with 'takt route' instead",
                  network->name);
        return NULL;
    }
    const struct planner *planner = planner_for(network, single_port);
    struct timetable *timetable = allocate(1, planner->state_bytes, error);
    if (!timetable)
        return NULL;
    *timetable =
        (struct timetable){.planner = planner, .network = network, .single_port = single_port};
    timetable->port_loads = allocate(network->ports, sizeof *timetable->port_loads, error);
    timetable->hop_places = allocate(network->ports, sizeof *timetable->hop_places, error);
    timetable->size.port_loads = timetable->port_loads;
    if (error_free(error) && planner->measure(timetable, error))
        return timetable;
    timetable_free(timetable);
    return NULL;
}

void timetable_free(struct timetable *timetable) {
    if (!timetable)
        return;
    if (timetable->planner->release)
        timetable->planner->release(timetable);
    board_close(&timetable->board);
    free(timetable->port_loads);
    free(timetable->hop_places);
    free(timetable);
}

bool timetable_prepare(struct timetable *timetable, struct error *error) {
    if (timetable->size.lanes == 0 && !timetable->planner->prepare(timetable, error))
        return false;
    timetable_rewind(timetable);
    return true;
}

const struct timetable_size *timetable_size(const struct timetable *timetable) {
    return &timetable->size;
}

size_t timetable_next(struct timetable *timetable, const struct lane_hop **hops) {
    *hops = timetable->board.hops;
    return timetable->planner->next(timetable);
}

void timetable_rewind(struct timetable *timetable) {
    board_clear(&timetable->board);
    timetable->planner->rewind(timetable);
}
