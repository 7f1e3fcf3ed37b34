/* The checks on a family that a program has registered, so that its mistakes are refused by name,
 * and neither crash an engine nor spoil a result. */
#include "core/random.h"
#include "network/families.h"

enum { SAMPLED_PAIRS = 1024 };

/* What `grid` promises of a port: one step along its axis, or no link at the axis's end. */
static bool fits_grid(const takt_network *network, takt_node node, takt_port port, takt_node far) {
    if (!network->grid || port / 2 >= network->axis_count)
        return true;
    const takt_axis *axis = &network->axes[port / 2];
    const uint32_t from = takt_coordinate(network, node, port / 2);
    const uint32_t to = (from + (port % 2 ? axis->side - 1 : 1)) % axis->side;
    const bool at_end = (port % 2 ? from : to) == 0;
    return far == node + (to - from) * axis->stride || (at_end && far == TAKT_NO_NODE);
}

static bool fits_rotation(const takt_network *network, takt_node node, takt_port port,
                          takt_node far) {
    takt_rotation rotation = {0};
    if (!network_rotation(network, port, &rotation))
        return true;
    const uint32_t period = rotation.period;
    return rotation.shift < period &&
           far == node - node % period + (node % period + rotation.shift) % period;
}

static bool check_link(takt_network *network, takt_node node, takt_port port, takt_error *error) {
    const takt_node far = takt_neighbour(network, node, port);
    const bool cayley = network_is_cayley(network);
    const bool absent = far == TAKT_NO_NODE && !cayley;
    if (!absent && (far >= network->nodes || far == node))
        return refuse(error,
                      "network '%s': port %u of node %u leads to %u; `step` must give another node "
                      "below %u, or outside a Cayley graph TAKT_NO_NODE",
                      network->name, port, node, far, network->nodes);
    const char *flaw = NULL;
    if (!fits_grid(network, node, port, far))
        flaw = "does not lead along its axis, as `grid` says";
    else if (absent)
        return true;
    else if (takt_link_class(network, node, port) >= network->link_classes)
        flaw = "has a class past `link_classes`, which `build` must set";
    else if (!cayley)
        network->one_way |= takt_network_peer(network, node, port).port == TAKT_NO_PORT;
    else if (far != network_product(network, node, takt_neighbour(network, 0, port)))
        flaw = "disagrees with `translate`; both must multiply the node from the right";
    else if (takt_link_class(network, node, port) != takt_link_class(network, 0, port))
        flaw = "has another class than at node 0, which a Cayley graph does not allow";
    else if (!fits_rotation(network, node, port, far))
        flaw = "disagrees with `rotation`";
    return !flaw ||
           refuse(error, "network '%s': port %u of node %u %s", network->name, port, node, flaw);
}

static bool check_group(const takt_network *network, takt_node source, takt_node destination,
                        takt_error *error) {
    const takt_node offset = network_offset_between(network, source, destination);
    if (offset >= network->nodes || network_product(network, source, offset) != destination)
        return refuse(error, "network '%s': `translate` does not undo `offset` from %u to %u",
                      network->name, source, destination);
    for (unsigned axis = 0; axis < network->axis_count && network_axes_are_independent(network);
         axis++) {
        const uint32_t sum =
            takt_coordinate(network, source, axis) + takt_coordinate(network, offset, axis);
        if (sum % network->axes[axis].side != takt_coordinate(network, destination, axis))
            return refuse(error,
                          "network '%s': axis %u is no cyclic factor of its group; give such a "
                          "Cayley graph no axes",
                          network->name, axis);
    }
    return true;
}

static uint32_t claimed_distance(const takt_network *network, takt_node source,
                                 takt_node destination) {
    uint32_t hops = 0;
    network->family->distance(network, &source, &destination, 1, &hops);
    return hops;
}

/* True distances are 0 at the destination, and elsewhere one more than the nearest neighbour's. */
static bool check_distance(const takt_network *network, takt_node source, takt_node destination,
                           takt_error *error) {
    uint64_t least = source == destination ? 0 : UINT32_MAX;
    for (takt_port port = 0; port < network->original_ports; port++) {
        const takt_node far = takt_neighbour(network, source, port);
        if (far != TAKT_NO_NODE)
            least = MIN(least, claimed_distance(network, far, destination) + UINT64_C(1));
    }
    const uint32_t claimed = claimed_distance(network, source, destination);
    return claimed == least ||
           refuse(error, "network '%s': `distance` gives %u from %u to %u, but its links imply %u",
                  network->name, claimed, source, destination, (uint32_t)least);
}

static bool check_shape(const takt_network *network, takt_error *error) {
    const takt_axis *top = &network->axes[MAX(network->axis_count, 1) - 1];
    const char *flaw = NULL;
    if (network->nodes == 0 || network->ports == 0)
        flaw = "it has no nodes or no ports; `build` gives both to takt_network_set_size()";
    else if (network->nodes < 2)
        return network_misspelt(network, "it needs at least two nodes", error);
    else if (network->link_classes - 1 >= TAKT_MAX_LINK_CLASSES)
        flaw = "`link_classes` must be from 1 to TAKT_MAX_LINK_CLASSES";
    else if (network->axis_count > 0 && top->side * top->stride != network->nodes)
        flaw = "its nodes are not the product of its axes' sides";
    else if (network->grid &&
             (!network->axis_count || network->original_ports < 2 * network->axis_count))
        flaw = "a `grid` needs axes, and two ports for each";
    return !flaw || refuse(error, "network '%s': %s", network->name, flaw);
}

bool network_check(takt_network *network, takt_error *error) {
    if (!check_shape(network, error))
        return false;
    for (takt_node node = 0; node < network->nodes; node++)
        for (takt_port port = 0; port < network->original_ports; port++)
            if (!check_link(network, node, port, error))
                return false;
    for (uint32_t i = 0; i < SAMPLED_PAIRS; i++) {
        const takt_node source = (takt_node)(hash_pair(0, i, 0) % network->nodes);
        const takt_node destination = (takt_node)(hash_pair(0, i, 1) % network->nodes);
        if ((network_is_cayley(network) && !check_group(network, source, destination, error)) ||
            (network->family->distance && !check_distance(network, source, destination, error)))
            return false;
    }
    return true;
}
