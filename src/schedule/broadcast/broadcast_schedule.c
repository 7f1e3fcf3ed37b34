#include "schedule/broadcast/broadcast_schedule.h"

#include "core/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char *const method_names[] = {"doubling", "paper", "flood"};

const char *broadcast_method_name(enum broadcast_method method) {
    return method_names[method];
}

static bool method_named(const char *typed, enum broadcast_method *method, takt_error *error) {
    struct suggestions suggestions = {.typed = typed};
    for (*method = BROADCAST_DOUBLING; *method <= BROADCAST_FLOOD; ++*method) {
        if (strcmp(typed, method_names[*method]) == 0)
            return true;
        suggestions_add(&suggestions, method_names[*method]);
    }
    suggestions_add(&suggestions, "pipelined"); /* which is a collective */
    return refuse(error, "unknown --method '%s'; %s", typed, suggestions_advice(&suggestions));
}

bool broadcast_schedule_open(struct broadcast_schedule *schedule, const takt_network *network,
                             const char *method, uint64_t source, takt_error *error) {
    const bool honeycomb = network->brick_size > 0;
    const bool has_axes =
        network_axes_are_independent(network) &&
        (network->grid || (network->axis_count > 0 && network_is_cayley(network)));
    *schedule = (struct broadcast_schedule){.network = network,
                                            .source = (takt_node)source,
                                            .method = honeycomb || has_axes ? BROADCAST_DOUBLING
                                                                            : BROADCAST_FLOOD,
                                            .least_cycles = 1};
    if (source >= network->nodes)
        return refuse(error, "--source is %" PRIu64 ", but the nodes of %s run from 0 to %u",
                      source, network->name, network->nodes - 1);
    if (method && !method_named(method, &schedule->method, error))
        return false;
    if (schedule->method == BROADCAST_FLOOD)
        broadcast_by_flooding(schedule);
    else if (honeycomb)
        broadcast_on_honeycomb(schedule);
    else if (has_axes && schedule->method == BROADCAST_DOUBLING)
        broadcast_on_axes(schedule);
    else
        return refuse(error, "--method %s is for %s, and %s is none; use --method %s", method,
                      schedule->method == BROADCAST_PAPER
                          ? "honeycombs"
                          : "honeycombs, meshes, tori, hypercubes and multirings",
                      network->name, has_axes ? "doubling or flood" : "flood");
    return true;
}

void broadcast_schedule_free(struct broadcast_schedule *schedule) {
    free(schedule->tree);
}
