/* Opens the routing `detour`: the depths, the prices, and whether a table does better. */
#include "routing/detour.h"

#include "network/growth.h"
#include "routing/load_sample.h"

#include <math.h>

/* A table is tried if the busiest link has CROWDED times the mean load, which on a torus takes
 * about CROWDING_FAULTS on each path, and kept if it brings that load below WORTH_A_TABLE of it. */
#define CROWDED 2.0
#define CROWDING_FAULTS 0.14
#define WORTH_A_TABLE 0.75
#define MOST_TABLE_STEPS 2e9
#define HOP_NANOSECONDS 50 /* in a sample */

static void release(takt_routing *routing) {
    struct detour *self = routing->data;
    routing_free(self->base);
    routing_free(self->table);
    components_free(&self->parts);
    sharing_free(self->depths);
    sharing_free(self->prices);
}

/* Two searches in each component. The first is in its order already, which the second rewrites. */
static void measure_depths(struct detour *self) {
    const struct components *parts = &self->parts;
    const struct links *links = &parts->links;
    struct depth *depths = self->depths;
    memset(depths, 0xFF, links->nodes * sizeof *depths);
    for (takt_node i = 0; i < links->nodes; i++) {
        const takt_node node = parts->order[i];
        if (node == parts->roots[node])
            depths[node] = (struct depth){0, 0};
        for (size_t k = links->first_sender[node]; k < links->first_sender[node + 1]; k++) {
            uint32_t *inward = &depths[links->senders[k]].inward;
            if (same_component(parts, node, links->senders[k]))
                *inward = MIN(*inward, depths[node].inward + 1);
        }
    }
    for (takt_node done = 0, count = 0; done < links->nodes; done++) {
        count += count == done; /* the next root */
        const takt_node node = parts->order[done];
        for (takt_port port = 0; port < links->ports; port++) {
            const takt_node far = links_from(links, node)[port];
            if (same_component(parts, node, far) && depths[far].outward == UINT32_MAX)
                depths[parts->order[count++] = far].outward = depths[node].outward + 1;
        }
    }
}

static bool some_link_rises_and_falls(const struct detour *self) {
    const struct links *links = &self->parts.links;
    for (takt_node node = 0; node < links->nodes; node++)
        for (takt_port port = 0; port < links->ports; port++) {
            const takt_node far = links_from(links, node)[port];
            if (same_component(&self->parts, node, far) &&
                self->depths[far].inward < self->depths[node].inward &&
                self->depths[far].outward > self->depths[node].outward)
                return true;
        }
    return false;
}

static bool may_have_table(const takt_routing *routing) {
    return most_classes(routing) > routing->vc_classes &&
           table_routing_steps(routing->network) <= MOST_TABLE_STEPS;
}

static takt_routing *open_table(const takt_routing *routing, takt_error *error) {
    return routing_open(&(takt_routing){routing->network, .dead = routing->dead}, "shortest",
                        error);
}

/* Keeps the table if it is worth its classes, and the channels allow them. */
static void settle_table(takt_routing *routing, bool worth_it) {
    struct detour *self = routing->data;
    const uint32_t classes = self->base->vc_classes + self->table->vc_classes;
    if (worth_it && classes <= most_classes(routing)) {
        routing->vc_classes = classes;
        routing->minor_classes = self->table->vc_classes;
    } else {
        routing_free(self->table);
        self->table = NULL;
    }
}

/* With `sets_prices`, it evens out the loads as it goes. */
static struct load_sample sample_loads(takt_routing *routing, bool sets_prices, takt_error *error) {
    struct detour *self = routing->data;
    const size_t links = (size_t)routing->network->nodes * routing->network->ports;
    struct load_sample sample = {0};
    if (sharing_begin(error) && load_sample_init(&sample, &self->parts.links, error) &&
        (!sets_prices || (self->prices = allocate(links, sizeof *self->prices, error))))
        load_sample_take(&sample, routing, load_sample_hops(routing->network),
                         sets_prices ? self->prices : NULL);
    load_sample_free(&sample);
    sharing_copy(&sample, sizeof sample, error);
    if (sets_prices)
        sharing_pass(&self->prices, links, error);
    sharing_end(error);
    return (struct load_sample){.busiest = sample.busiest, .mean = sample.mean};
}

/* Under heavy damage detours crowd round the root at any prices, and a table may do much better. */
static void balance(takt_routing *routing, takt_error *error) {
    struct detour *self = routing->data;
    const struct load_sample priced = sample_loads(routing, true, error);
    if (error_free(error) && priced.busiest > CROWDED * priced.mean && may_have_table(routing) &&
        (self->table = open_table(routing, error)))
        settle_table(routing,
                     sample_loads(routing, false, error).busiest < WORTH_A_TABLE * priced.busiest);
}

/* From a thin sample, in which chance raises the busiest link's load by some four standard
 * deviations. */
static bool base_is_crowded(const struct detour *self, takt_error *error) {
    struct load_sample thin;
    const double hops = load_sample_hops(self->base->network);
    if (load_sample_init(&thin, &self->parts.links, error))
        load_sample_take(&thin, self->base, hops / dry_run_stride(HOP_NANOSECONDS * hops), NULL);
    load_sample_free(&thin);
    return error_free(error) &&
           thin.busiest - 4 * sqrt(thin.mean / thin.packets) > CROWDED * thin.mean;
}

/* For a dry run, which goes by the faults that a path meets on average, and by the base's loads. */
static bool guess_table(takt_routing *routing, takt_error *error) {
    struct detour *self = routing->data;
    const takt_network *network = routing->network;
    const double dead = routing->dead ? (double)routing->dead->count / network->ports : 0;
    if (may_have_table(routing) &&
        (dead / network->nodes * network_rough_distances(network, 0, error).mean >
             CROWDING_FAULTS ||
         base_is_crowded(self, error)) &&
        (self->table = open_table(routing, error)))
        settle_table(routing, true);
    return self->table != NULL;
}

/* A plan must know the whole path from its two ends and a variant. */
static takt_routing *open_base(takt_routing request, takt_error *error) {
    request.dead = NULL;
    takt_routing *base = routing_open(&request, request.network->routing, error);
    if (!base || (base->ops->next && !base->ops->begin && !base->adaptive &&
                  base->variants <= UINT16_MAX && (base->ops->closer || !request.needs_closer)))
        return base;
    routing_free(base);
    return routing_open(&request, "shortest", error);
}

static takt_segment next_unplanned(const takt_routing *routing, takt_node node,
                                   takt_route_state *route_state) {
    return routing_next(((const struct detour *)routing->data)->base, node, route_state);
}

static bool find_depths(takt_routing *routing, double bytes, takt_error *error) {
    struct detour *self = routing->data;
    const takt_node nodes = routing->network->nodes;
    if (sharing_begin(error) && components_find(&self->parts, routing, bytes, error) &&
        (self->depths = allocate(nodes, sizeof *self->depths, error))) {
        measure_depths(self);
        routing->minor_classes += some_link_rises_and_falls(self);
    }
    components_share(&self->parts, routing, error);
    sharing_copy(&routing->minor_classes, sizeof routing->minor_classes, error);
    sharing_pass(&self->depths, nodes, error);
    return sharing_end(error);
}

static bool open_detour(takt_routing *routing, const char *argument, takt_error *error) {
    static const takt_routing_ops forecast = {"detour", .next = next_unplanned,
                                              .closer = detour_closer, .release = release};
    (void)argument;
    const takt_network *network = routing->network;
    struct detour *self = routing->data = sharing_allocate(sizeof *self, error);
    if (!self || !(self->base = open_base(*routing, error)))
        return false;
    self->dead = routing->dead;
    routing->variants = self->base->variants;
    routing->avoids_faults = true;
    routing->minor_classes = 1;
    const double bytes = (double)network->nodes * sizeof *self->depths;
    const double all = bytes + components_bytes(network);
    if (dry_run_forgoes(4 * all, (struct footprint){all, all}))
        routing->ops = &forecast;
    else if (!find_depths(routing, bytes, error))
        return false;
    routing->vc_classes = self->base->vc_classes + routing->minor_classes;
    if (routing->vcs > routing->vc_classes && (routing->vcs - routing->minor_classes) % 2)
        dimension_favour_first_class(self->base);
    const double hops = load_sample_hops(network);
    if (!self->depths || hops == 0)
        return error_free(error);
    if (!dry_run_skips(HOP_NANOSECONDS * hops +
                       (may_have_table(routing) ? table_routing_nanoseconds(network) : 0)))
        balance(routing, error);
    else if (guess_table(routing, error))
        routing->ops = &forecast;
    return error_free(error);
}

const takt_routing_ops detour_routing = {"detour",
                                         .open = open_detour,
                                         .next = detour_next,
                                         .reaches = detour_reaches,
                                         .closer = detour_closer,
                                         .release = release};
