#include "schedule/broadcast/broadcast_schedule.h"

#include "core/sharing.h"
#include "core/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The last is a collective, and only here to be suggested. */
static const char *const method_names[] = {"doubling", "paper", "flood", "pipelined", NULL};

const char *broadcast_method_name(enum broadcast_method method) {
    return method_names[method];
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
    if (method)
        schedule->method = (enum broadcast_method)find_word(method_names, method, "method", error);
    if (!error_free(error))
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
    sharing_free(schedule->tree);
}
