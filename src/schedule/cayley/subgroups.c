#include "schedule/cayley/subgroups.h"

#include "core/random.h"

#include <string.h>

enum { RANDOM_ORDERS = 6, MOST_GENERATORS = 32 };

/* A subgroup that grows by one generator at a time. Its members are marked. */
struct closure {
    node_list members;
    takt_node generators[MOST_GENERATORS];
    unsigned count;
};

static void truncate_closure(struct workspace *workspace, struct closure *closure, size_t kept) {
    while (closure->members.count > kept)
        workspace->marks[closure->members.items[--closure->members.count]] = 0;
}

/* False, with nothing changed, if the generator adds nothing or too much. */
static bool widen(struct workspace *workspace, struct closure *closure, takt_node generator,
                  size_t largest) {
    node_list *members = &closure->members;
    const size_t before = members->count;
    if (workspace->marks[generator] || 2 * before > largest)
        return false;
    closure->generators[closure->count] = generator;
    for (size_t i = 0; i < members->count && members->count <= largest; i++) {
        takt_node products[MOST_GENERATORS];
        workspace_multiply(workspace, closure->generators, closure->count + 1, members->items[i],
                           products);
        for (unsigned g = 0; g <= closure->count; g++)
            if (!workspace->marks[products[g]] && list_push(members, products[g], workspace->error))
                workspace->marks[products[g]] = 1;
    }
    const bool fits = members->count <= largest && error_free(workspace->error);
    closure->count += fits;
    truncate_closure(workspace, closure, fits ? members->count : before);
    return fits;
}

static void keep(struct workspace *workspace, const node_list *members, bool connected,
                 subgroup_list *subgroups) {
    struct subgroup subgroup = {.connected = connected};
    for (size_t i = 0; i < members->count; i++)
        subgroup.fingerprint += hash_pair(0, members->items[i], 0);
    for (size_t i = 0; i < subgroups->count; i++)
        if (subgroups->items[i].fingerprint == subgroup.fingerprint)
            return;
    if (!list_push(subgroups, subgroup, workspace->error))
        return;
    struct subgroup *kept = &subgroups->items[subgroups->count - 1];
    for (size_t i = 0; i < members->count; i++) {
        list_push(&kept->members, members->items[i], workspace->error);
        list_push(&kept->inverses, network_inverse(workspace->network, members->items[i]),
                  workspace->error);
    }
}

/* Forwards, backwards, and then at random. */
static takt_port port_in_order(const struct workspace *workspace, unsigned order, takt_port index) {
    if (order < 2)
        return order == 0 ? index : (takt_port)(workspace->ports - 1 - index);
    const struct bijection shuffle =
        bijection_for(workspace->ports, random_key(order, STREAM_PLANNER));
    return (takt_port)bijection_at(&shuffle, index);
}

/* The conjugates of node 1 by the powers of a step. On cube-connected cycles these are the digits
 * that one ring passes. */
static void keep_conjugates(struct workspace *workspace, struct closure *closure, takt_node step,
                            size_t largest, subgroup_list *subgroups) {
    const takt_network *network = workspace->network;
    for (takt_node conjugate = 1; widen(workspace, closure, conjugate, largest);) {
        if (closure->count > 1)
            keep(workspace, &closure->members, false, subgroups);
        conjugate =
            network_offset_between(network, step, network_product(network, conjugate, step));
    }
}

bool subgroups_find(struct workspace *workspace, size_t largest, subgroup_list *subgroups) {
    struct closure closure = {0};
    if (!list_push(&closure.members, 0, workspace->error))
        return false;
    workspace->marks[0] = 1;
    keep(workspace, &closure.members, true, subgroups);
    for (unsigned order = 0; order < 2 + RANDOM_ORDERS; order++) {
        for (takt_port i = 0; i < workspace->ports; i++)
            if (widen(workspace, &closure,
                      workspace->generators[port_in_order(workspace, order, i)], largest))
                keep(workspace, &closure.members, true, subgroups);
        truncate_closure(workspace, &closure, 1);
        closure.count = 0;
    }
    /* The families number their nodes so that the lowest ones are subgroups. */
    while (closure.members.count < workspace->network->nodes &&
           widen(workspace, &closure, (takt_node)closure.members.count, largest))
        keep(workspace, &closure.members, false, subgroups);
    for (takt_port port = 0; workspace->network->axis_count == 0 && port < workspace->ports;
         port++) {
        truncate_closure(workspace, &closure, 1);
        closure.count = 0;
        keep_conjugates(workspace, &closure, workspace->inverse_generators[port], largest,
                        subgroups);
    }
    truncate_closure(workspace, &closure, 0);
    free(closure.members.items);
    return error_free(workspace->error);
}

void subgroups_free(subgroup_list *subgroups) {
    for (size_t i = 0; i < subgroups->count; i++) {
        free(subgroups->items[i].members.items);
        free(subgroups->items[i].inverses.items);
    }
    free(subgroups->items);
}

/* Labels the cosets that meet an even stripe and have no label yet. Returns the lowest label. */
static uint32_t label_down_from(struct workspace *workspace, const struct subgroup *subgroup,
                                takt_node stripe, uint32_t label, takt_node *coset) {
    const size_t size = subgroup->members.count;
    for (takt_node node = 0; label > 0 && node < workspace->network->nodes; node++) {
        if (workspace->cosets[node] != UINT32_MAX || !in_even_stripe(node, stripe))
            continue;
        workspace_multiply(workspace, subgroup->inverses.items, size, node, coset);
        label--;
        for (size_t i = 0; i < size; i++)
            workspace->cosets[coset[i]] = label;
    }
    return label;
}

bool subgroup_label_cosets(struct workspace *workspace, const struct subgroup *subgroup) {
    const takt_node nodes = workspace->network->nodes;
    const size_t size = subgroup->members.count;
    workspace->idle_cosets = 0;
    if (size == 1 && workspace->stripe == 0) {
        number_nodes(0, nodes, workspace->cosets);
        return true;
    }
    takt_node *coset = allocate(size, sizeof *coset, workspace->error);
    if (!coset)
        return false;
    memset(workspace->cosets, 0xFF, nodes * sizeof *workspace->cosets);
    workspace->idle_cosets =
        label_down_from(workspace, subgroup, workspace->stripe, nodes / (uint32_t)size, coset);
    label_down_from(workspace, subgroup, 0, workspace->idle_cosets, coset);
    free(coset);
    return true;
}
