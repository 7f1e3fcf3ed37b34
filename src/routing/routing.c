/* The routings by name, and each network's default. */
#include "core/sharing.h"
#include "routing/builtin.h"

/* Up to here a full table is made at once, and it needs fewer classes than the other ways. */
#define QUICK_TABLE_STEPS 2e7

bool open_shortest_routing(takt_routing *routing, bool balanced, takt_error *error) {
    const takt_network *network = routing->network;
    const bool quick = table_routing_steps(network) <= QUICK_TABLE_STEPS;
    if (!routing->dead && network_is_cayley(network) &&
        (!quick || (balanced ? cayley_hops_commute(network) : network->axis_count > 0)))
        return open_cayley_routing(routing, balanced, error);
    if (!routing->dead && formula_applies(network) && !quick)
        return open_formula_routing(routing, error);
    return open_table_routing(routing, balanced, error);
}

static bool open_shortest(takt_routing *routing, const char *argument, takt_error *error) {
    (void)argument;
    return open_shortest_routing(routing, true, error);
}

static const takt_routing_ops shortest_routing = {"shortest", .open = open_shortest};

static bool open_minimal(takt_routing *routing, const char *argument, takt_error *error) {
    (void)argument;
    if (routing->network->levels > 0)
        return open_fat_tree_routing(routing, FAT_TREE_MINIMAL, error);
    if (routing->network->group_size > 0)
        return open_dragonfly_routing(routing, error);
    return refuse(error,
                  "minimal routing is for dragonflies and fat trees, and %s is neither; use "
                  "--routing shortest",
                  routing->network->name);
}

static const takt_routing_ops minimal_routing = {"minimal", .open = open_minimal};

struct registry routings = {"routing",
                            {&dimension_routing, &valiant_routing, &adaptive_routing, &ugal_routing,
                             &minimal_routing, &shortest_routing, &detour_routing, &tree_routing,
                             &learned_routing, &honeycomb_routing, &file_routing,
                             &unbalanced_routing}};

bool takt_register_routing(const takt_routing_ops *ops, takt_error *error) {
    return (ops->next || ops->choices ||
            refuse(error, "a routing needs one of `next` and `choices`")) &&
           registry_add(&routings, ops, error);
}

/* Mistakes in what a program's own `open` has set. */
static bool check_opened(const takt_routing *routing, takt_error *error) {
    const char *flaw = NULL;
    if (routing->vc_classes <= routing->minor_classes)
        flaw = "`vc_classes` must be at least 1, and more than `minor_classes`";
    else if (routing->variants == 0)
        flaw = "`variants` must be at least 1";
    else if (routing->adaptive && !routing->ops->closer)
        flaw = "`adaptive` needs `closer`; leave it false to adapt through `choices`";
    return !flaw || refuse(error, "routing '%s': %s", routing->ops->name, flaw);
}

takt_routing *routing_open_with(const takt_routing *request, const takt_routing_ops *ops,
                                const char *argument, takt_error *error) {
    takt_routing *routing = sharing_allocate(sizeof *routing, error);
    if (!routing)
        return NULL;
    *routing = (takt_routing){request->network,
                              request->dead,
                              request->vcs,
                              request->needs_closer,
                              request->other_ranks_on_host,
                              ops,
                              .vc_classes = 1,
                              .variants = 1};
    if ((ops->open && !ops->open(routing, argument, error)) || !check_opened(routing, error))
        refuse(error, "routing '%s' does not suit %s", ops->name, request->network->name);
    if (sharing_agree(error))
        return routing;
    routing_free(routing);
    return NULL;
}

takt_routing *routing_open(const takt_routing *request, const char *spec, takt_error *error) {
    if (!spec)
        return default_routing(*request, error);
    const char *argument = NULL;
    const takt_routing_ops *ops = registry_find(&routings, spec, &argument, error);
    if (ops && *argument && !ops->example)
        refuse(error, "routing '%s' takes nothing after its name", ops->name);
    if (!sharing_agree(error) || !ops) /* a program may have registered it on some ranks only */
        return NULL;
    return ops == &unbalanced_routing
               ? routing_open_unbalanced(request, *argument ? argument : NULL, error)
               : routing_open_with(request, ops, argument, error);
}

void routing_free(takt_routing *routing) {
    if (!routing)
        return;
    if (routing->ops->release && routing->data)
        routing->ops->release(routing);
    free(routing->data);
    free(routing);
}

takt_routing *default_routing(takt_routing request, takt_error *error) {
    takt_routing *usual =
        routing_open(&request, request.dead ? "detour" : request.network->routing, error);
    if (!usual || !request.dead || usual->vc_classes <= most_classes(&request) ||
        !table_routing_fits(request.network))
        return usual;
    /* On a small network a table may do with fewer channels. */
    takt_routing *table = routing_open(&request, "shortest", error);
    const bool keeps_usual = table && table->vc_classes > most_classes(&request);
    routing_free(keeps_usual ? table : usual);
    return keeps_usual ? usual : table;
}

size_t routing_choices(const takt_routing *routing, takt_node node, takt_route_state route_state,
                       takt_choice *choices) {
    if (!routing->ops->next) {
        const size_t count = routing->ops->choices(routing, node, route_state, choices);
        /* A choice whose route state was left zero would else deliver the packet to node 0. */
        for (size_t i = 0; i < count; i++)
            choices[i].route_state.destination = route_state.destination;
        return count;
    }
    const takt_segment segment = routing->ops->next(routing, node, &route_state);
    *choices = (takt_choice){segment, .route_state = route_state};
    return segment.hops > 0;
}

void routing_find_closer(const takt_routing *routing, struct route_batch *batch) {
    if (routing->batch_ops && routing->batch_ops->closer)
        routing->batch_ops->closer(routing, batch);
    else
        for (size_t i = 0; i < batch->count; i++)
            batch->closer[i] =
                routing->ops->closer(routing, batch->nodes[i], batch->destinations[i]);
}

size_t routing_select(const takt_routing *routing, takt_node node, const takt_choice *choices,
                      size_t count) {
    if (count > 1 && routing->ops->select)
        return routing->ops->select(routing, node, choices, count) % count;
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        best = choices[i].credits > choices[best].credits ? i : best;
    return best;
}

bool routing_refuse_segment(const takt_routing *routing, takt_node node, takt_segment segment,
                            takt_error *error) {
    return refuse(error,
                  "%s routing sends a packet %u hops through port %u of node %u, in class %u; it "
                  "must take at least one hop, on links that exist, in a class below %u",
                  routing->ops->name, segment.hops, segment.port, node, segment.vc_class,
                  routing->vc_classes);
}

takt_segment routing_next_when_idle(const takt_routing *routing, takt_node node,
                                    takt_route_state *route_state) {
    takt_choice choices[TAKT_MAX_CHOICES];
    const size_t count = routing_choices(routing, node, *route_state, choices);
    if (count == 0)
        return (takt_segment){0};
    for (size_t i = 0; i < count; i++)
        choices[i].credits = choices[i].credits_out = 0;
    const takt_choice *chosen = &choices[routing_select(routing, node, choices, count)];
    *route_state = chosen->route_state;
    return chosen->segment;
}

struct vc_range routing_adaptive_vcs(const takt_routing *routing, uint32_t vcs) {
    const uint32_t first = routing->adaptive ? MIN(routing->vc_classes, MAX(vcs - 1, 1)) : vcs;
    return (struct vc_range){(uint8_t)first, (uint8_t)(vcs - first)};
}

struct vc_range routing_class_vcs(const takt_routing *routing, uint32_t vcs, uint32_t vc_class) {
    const uint32_t shared = routing_adaptive_vcs(routing, vcs).first;
    if (shared < routing->vc_classes)
        return (struct vc_range){(uint8_t)(vc_class % shared), 1};
    const uint32_t classes = routing->vc_classes - routing->minor_classes;
    const uint32_t channels = shared - routing->minor_classes;
    if (vc_class >= classes)
        return (struct vc_range){(uint8_t)(channels + vc_class - classes), 1};
    /* Rounding up gives the odd channels to the first classes, which carry the most. */
    const uint64_t first = ceil_div((uint64_t)vc_class * channels, classes);
    const uint64_t end = ceil_div((vc_class + UINT64_C(1)) * channels, classes);
    return (struct vc_range){(uint8_t)first, (uint8_t)(end - first)};
}
