#include "schedule/build.h"

#include "core/sharing.h"
#include "core/text.h"
#include "network/growth.h"
#include "schedule/cayley/cayley.h"
#include "schedule/cayley/retime.h"
#include "schedule/forest/bounds.h"
#include "schedule/forest/box.h"
#include "schedule/forest/forest_schedule.h"
#include "schedule/forest/planner.h"
#include "schedule/hypercycles/hypercycles.h"
#include "schedule/otis/otis_schedule.h"
#include "schedule/stand_in.h"
#include "schedule/tailored/tailor.h"

#include <string.h>

static const struct method {
    const char *name;
    enum freedom freedom;
} methods[] = {
    {"best", ANY_SPLIT},
    {"two-sided", TWO_SIDED},
    {"one-sided", ONE_SIDED},
    {"detours", DETOURS},
};

static const struct method *find_method(const char *name, takt_error *error) {
    struct suggestions suggestions = {.typed = name};
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        if (strcmp(methods[i].name, name) == 0)
            return &methods[i];
        suggestions_add(&suggestions, methods[i].name);
    }
    suggestions_add(&suggestions, HYPERCYCLES_METHOD);
    suggestions_add(&suggestions, TAILORED_METHOD);
    refuse(error, "unknown method '%s'; %s", name, suggestions_advice(&suggestions));
    return NULL;
}

/* Bytes, as jobs/benchmark's suite `forecast` finds them: for each branch of the digits' trees, and
 * for each node under a search, which tabulates the offsets. */
static const struct footprint digit_branch = {36, 88}, searched_tree = {52, 150},
                              searched_pair = {8, 52}, table_row = {4, 4};

static struct footprint times(struct footprint each, double count) {
    return (struct footprint){each.kept * count, each.peak * count};
}

static struct footprint footprint_of(const takt_network *network, enum freedom freedom) {
    const double nodes = network->nodes;
    if (network_is_all_digits(network)) {
        const struct footprint trees =
            times(digit_branch, freedom == ONE_SIDED ? nodes : planner_branches(network));
        const struct footprint table = times(table_row, freedom == DETOURS ? nodes : 0);
        return (struct footprint){trees.kept + table.kept, trees.peak + table.peak};
    }
    /* Past the limit, the schedule is that of the digits, or refused. */
    if (!network_is_cayley(network) || nodes > MAX_SEARCHED_NODES)
        return (struct footprint){0};
    if (freedom == ONE_SIDED)
        return times(searched_tree, nodes);
    return times(digits_survive(network) && freedom != DETOURS ? table_row : searched_pair, nodes);
}

static struct schedule *estimate(const takt_network *network, enum freedom freedom,
                                 takt_error *error) {
    const double ports = network_working_ports(network);
    if (digits_survive(network) && freedom != ONE_SIDED &&
        !dry_run_skips(12 * digit_branch.peak * planner_branches(network))) {
        struct schedule *plain = digits_schedule(network, ANY_SPLIT, error);
        const takt_digit *top = &network->digits[network->digit_count - 1];
        struct schedule *spread =
            plain
                ? stand_in_schedule(network, plain->cycles * (top->first_port + top->ports) / ports,
                                    plain->mean_hops, error)
                : NULL;
        schedule_free(plain);
        return spread;
    }
    if (network_is_all_digits(network)) {
        const double branches = freedom == ONE_SIDED ? network->nodes : planner_branches(network);
        return stand_in_schedule(network, branches / ports,
                                 (double)digit_hops(network) / network->nodes, error);
    }
    const double mean = network_rough_distances(network, 0, error).mean;
    /* Searched schedules take about twice their bound, and twice the hops of shortest paths. */
    return freedom == ONE_SIDED
               ? stand_in_schedule(network, network->nodes / ports, mean, error)
               : stand_in_schedule(network, 2 * MAX(slot_bound(network), mean), 2 * mean, error);
}

static struct schedule *build(const takt_network *network, enum freedom freedom,
                              takt_error *error) {
    const struct footprint footprint = footprint_of(network, freedom);
    if (dry_run_forgoes(12 * footprint.peak, footprint))
        return estimate(network, freedom, error);
    /* The long search shortens a schedule by a few percent, and takes seconds at any size. */
    if (freedom == DETOURS && network_is_cayley(network) && !network_is_all_digits(network) &&
        dry_run_skips(1e7 * network->nodes))
        freedom = ANY_SPLIT;
    if (network_is_all_digits(network))
        return planner_build(network, freedom, error);
    if (network_is_cayley(network))
        return cayley_schedule(network, freedom, error);
    if (!network->swaps_axes)
        refuse(error,
               "%s is no Cayley graph, so no static schedule serves all permutations; for one "
               "traffic use --method tailored, or simulate routers with 'takt route'",
               network->name);
    else if (freedom == ONE_SIDED)
        refuse(error, "%s has no one-sided schedule; leave out --method", network->name);
    return error_free(error) ? otis_schedule(network, error) : NULL;
}

static bool needs_traffic(const char *method) {
    return strcmp(method, TAILORED_METHOD) == 0 || strcmp(method, HYPERCYCLES_METHOD) == 0;
}

bool schedule_check_method(const char *method, takt_error *error) {
    return needs_traffic(method) || find_method(method, error);
}

struct schedule *schedule_build(const takt_network *network, const char *method,
                                takt_error *error) {
    if (needs_traffic(method))
        refuse(error, "the method '%s' needs its traffic; run the job 'schedule' or 'permute'",
               method);
    const struct method *found = find_method(method, error);
    struct schedule *schedule = found ? build(network, found->freedom, error) : NULL;
    if (schedule)
        schedule->method = found->name;
    return schedule;
}

struct schedule *schedule_build_shared(const takt_network *network, const char *method,
                                       takt_error *error) {
    enum { FEWEST_BYTES = 1 << 20 };
    if (schedule_footprint(network, method).peak < FEWEST_BYTES)
        return schedule_build(network, method, error);
    struct schedule *schedule =
        sharing_begin(error) ? schedule_build(network, method, error) : NULL;
    if (!schedule || schedule->ops != &stand_in_ops)
        schedule = forest_schedule_share(schedule, network, error);
    if (sharing_end(error) && schedule) {
        schedule->method = find_method(method, error)->name;
        return schedule;
    }
    schedule_free(schedule);
    return NULL;
}

struct footprint schedule_footprint(const takt_network *network, const char *method) {
    const struct method *found = method ? find_method(method, &(takt_error){0}) : NULL;
    return found ? footprint_of(network, found->freedom) : (struct footprint){0};
}

bool schedule_has_shortest_paths(const struct schedule *schedule) {
    return schedule->mean_hops == least_mean_hops(schedule->network);
}
