/* What a run of the wave model would send, and how long it would take. */
#include "engine/waves/state.h"
#include "schedule/alltoall/seeker.h"
#include "simulation/port_use.h"

#include <math.h>

/* Measured on hypercubes, multirings and tori, in the words of a `word_rate`. */
#define WORDS_PER_HOP 0.39
#define WORDS_PER_BLOCK 0.9 /* its filling and checking */
#define WORDS_PER_COPY 0.24 /* within the first cache */
#define WORDS_PER_VISIT 13  /* of a dead link */
#define WORDS_PER_STEP 150  /* for putting it into an itinerary */
#define WORDS_PER_PACKET 80 /* for the index, on each rank */
#define WORDS_PER_ENTRY 340 /* likewise, divided among the ranks of a host */
#define SPEED_IN_PARTS 1.08

enum { REDUCTIONS_IN_SET_UP = 60 };

/* A slice takes the waves that end in it, and the fullest has about so many more than the mean. */
enum { SURPLUS_WAVES = 4 };

/* As a multiple of a hop that moves whole vectors, or all tags equally far. */
static double cost_of_hop(const takt_network *network, takt_port port) {
    takt_rotation rotation;
    if (!network_rotation(network, port, &rotation))
        return network_nearly_rotation(network, port, &rotation) ? 3 : 4;
    return rotation.period == network->nodes || is_power_of_two(rotation.period) ? 1 : 1.2;
}

static double groups_of(const struct wave_model *self) {
    return (double)self->layout.ranks / self->layout.group.size;
}

static double windows_of(const struct wave_model *self) {
    return (double)ceil_div(self->size->cycles, self->layout.window);
}

/* How much of one all-to-all a group moves. Each slice catches up with the waves that are under
 * way, which have made about half their hops. */
static double share_of_group(const struct wave_model *self) {
    const double slices = MIN(windows_of(self) * groups_of(self), self->size->cycles);
    const double again = (slices - 1) * alltoall_usual_waves(self->alltoall) / 2 /
                         self->model.simulation->network->nodes;
    return (self->layout.stages.count ? 1 : 1 + again) / MIN(groups_of(self), self->size->cycles);
}

/* How many tags a rank starts in one all-to-all. */
static double tags_of_rank(const struct wave_model *self) {
    return share_of_group(self) * self->model.simulation->network->nodes * waves_local_nodes(self) *
           (waves_in_rows(self) ? (double)self->layout.rows.pitch / self->layout.rows.row : 1);
}

/* In one all-to-all. A slice ends with some exchanges for the last waves of its convoy. */
static double exchanges_of_group(const struct wave_model *self) {
    const takt_network *network = self->model.simulation->network;
    if (self->layout.in_parts)
        return tags_of_rank(self) * part_shape_crossings(&self->parts.shape, network, self->size) /
               PART_MESSAGE_TAGS;
    double crossing = 0;
    for (takt_port port = 0; port < network->ports; port++)
        if (mover_leaving(network, port, waves_local_nodes(self)) > 0)
            crossing += (double)self->size->port_loads[port];
    if (self->layout.by_cycle)
        return MIN(crossing, self->size->cycles) * share_of_group(self);
    return crossing * share_of_group(self) / self->layout.convoy +
           windows_of(self) * crossing / network->nodes;
}

static void forecast_parts(const struct wave_model *self, struct rank_traffic *members) {
    const double crossings =
        part_shape_crossings(&self->parts.shape, self->model.simulation->network, self->size);
    const double exchanges = exchanges_of_group(self);
    for (int rank = 0; rank < self->layout.group.size; rank++) {
        members[rank].messages = waves_phases(self) * exchanges * (self->layout.group.size - 1);
        members[rank].bytes =
            waves_phases(self) * tags_of_rank(self) * crossings * sizeof(takt_node);
    }
}

static void forecast_group(const struct wave_model *self, struct rank_traffic *members) {
    const takt_network *network = self->model.simulation->network;
    takt_error *error = self->model.simulation->error;
    const struct partition partition = partition_for(network->nodes, self->layout.group.size);
    const double exchanges = exchanges_of_group(self);
    const double share = share_of_group(self);
    uint64_t *messages = allocate(network->ports, sizeof *messages, error);
    struct rank_traffic *counted = allocate((size_t)partition.ranks, sizeof *counted, error);
    for (takt_port port = 0; messages && port < network->ports; port++)
        messages[port] =
            (uint64_t)ceil(MIN((double)self->size->port_loads[port] * share, exchanges));
    if (messages && counted &&
        port_use_forecast_loads(network, &partition, messages, waves_phases(self), 0, counted,
                                error))
        port_use_forecast_loads(network, &partition, self->size->port_loads,
                                waves_phases(self) * share, sizeof(takt_node), members, error);
    for (int rank = 0; counted && rank < partition.ranks; rank++)
        members[rank].messages = counted[rank].messages;
    free(messages);
    free(counted);
}

/* Groups of one size send alike, and pools send nothing. */
bool waves_forecast(struct model *model, const struct partition *all, struct rank_traffic *ranks) {
    struct wave_model other = *(const struct wave_model *)model;
    const struct machine *machine = &model->simulation->planned;
    if (waves_pooled_ranks(&other) > 1)
        return true;
    const int hosts = waves_in_groups(&other) ? machine->hosts : 1;
    const int size = waves_in_groups(&other)
                         ? waves_group_size(&other, machine_ranks_per_host(machine))
                         : all->ranks;
    size_t *ends = /* by size: where the first such group ends in `ranks` */
        allocate((size_t)all->ranks + 1, sizeof *ends, model->simulation->error);
    size_t done = 0;
    for (int host = 0; ends && host < hosts; host++) {
        const int on_host = all->ranks / hosts + (host < all->ranks % hosts);
        for (int rank = 0; rank < on_host; rank += other.layout.group.size) {
            other.layout.group = group_among(on_host, rank, size);
            const size_t members = (size_t)other.layout.group.size;
            if (ends[members] > 0) {
                memcpy(ranks + done, ranks + ends[members] - members, members * sizeof *ranks);
            } else {
                waves_fit_to_group(&other, other.layout.group);
                (other.layout.in_parts ? forecast_parts : forecast_group)(&other, ranks + done);
                ends[members] = done + members;
            }
            done += members;
        }
    }
    free(ends);
    return error_free(model->simulation->error);
}

/* How often one rank's waves visit a dead link. Known faults do not count. */
static double visits_of_rank(const struct wave_model *self) {
    const struct simulation *simulation = self->model.simulation;
    const struct faults *faults = &simulation->faults;
    const uint64_t links =
        faults->links -
        (self->repair ? MIN(faults->links, faults->known->count + faults->unlisted) : 0);
    const double in_hops = waves_phases(self) * (double)self->size->hops * share_of_group(self) *
                           (double)links / simulation->network->ports / self->layout.group.size;
    if (!waves_lose_relays(self))
        return in_hops;
    const struct relay_plan plan = waves_relay_plan(self);
    return in_hops + plan.visits * ceil(simulation->network->nodes / groups_of(self) *
                                        waves_pooled_ranks(self) / plan.window);
}

/* For an equal share of the run, without exchanges. */
static double words_of_group(const struct wave_model *self) {
    const takt_network *network = self->model.simulation->network;
    double words = network->nodes * WORDS_PER_BLOCK;
    for (takt_port port = 0; port < network->ports; port++)
        words += (double)self->size->port_loads[port] * cost_of_hop(network, port) * WORDS_PER_HOP;
    words = waves_in_rows(self) ? network->nodes * self->layout.rows.cost * WORDS_PER_COPY
                                : words / (self->layout.in_parts ? SPEED_IN_PARTS : 1);
    return words * waves_cache_cost(self) * waves_local_nodes(self) * waves_phases(self) /
           groups_of(self);
}

struct stage_costs waves_stage_costs(const struct wave_model *self) {
    const double moving = words_of_group(self);
    const double per_wave = moving * groups_of(self) / self->model.simulation->network->nodes;
    return (struct stage_costs){moving, alltoall_words_to_skip(self->alltoall),
                                itinerary_words_to_approach(self->alltoall) +
                                    SURPLUS_WAVES * per_wave};
}

/* In windows, every group goes through the schedule as far as its last slice. */
static double with_finding(const struct wave_model *self, double moving) {
    const struct wave_layout *layout = &self->layout;
    struct stage_costs costs = waves_stage_costs(self);
    costs.moving = moving;
    if (layout->stages.count)
        return stages_time(&layout->stages, costs, layout->ranks);
    return moving +
           costs.finding *
               (layout->keeps_itineraries || windows_of(self) == 1 ? 1 : waves_phases(self));
}

double waves_seconds(const struct model *model, const struct machine *machine,
                     struct rank_traffic busiest) {
    const struct wave_model *self = (const struct wave_model *)model;
    const double phases = waves_phases(self);
    const double share = share_of_group(self);
    const double exchanges = phases * exchanges_of_group(self);
    const bool on_host = waves_in_groups(self) || machine->hosts == 1;
    const double exchanging =
        on_host ? exchanges * MACHINE_HANDOVER_SECONDS + busiest.bytes / sizeof(takt_node) *
                                                             TAG_COST_OF_CROSSING * WORDS_PER_HOP /
                                                             machine->word_rate
                : exchanges * machine->latency +
                      busiest.bytes * machine_ranks_per_host(machine) / machine->bandwidth;
    const double words = words_of_group(self) * groups_of(self) * share +
                         visits_of_rank(self) * WORDS_PER_VISIT +
                         (double)self->size->hops * share * WORDS_PER_STEP;
    const double broadcasts = self->layout.stages.scouts ? self->layout.stages.count - 1 : 0;
    return with_finding(self, words + exchanging * machine->word_rate) / machine->word_rate +
           broadcasts * bits_for((uint64_t)machine->ranks) * sizeof(struct bookmarks) /
               machine->bandwidth +
           (double)model->packets *
               (WORDS_PER_PACKET + (double)WORDS_PER_ENTRY / machine_ranks_per_host(machine)) /
               machine->word_rate +
           (phases * windows_of(self) * 2 + broadcasts + REDUCTIONS_IN_SET_UP) *
               machine_reduction_seconds(machine);
}
