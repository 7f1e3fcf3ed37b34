#include "core/memory.h"
#include "core/text.h"
#include "network/families.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const struct network_family *const families[] = {
    &hypercube_family,
    &multiring_family,
    &torus_family,
};

bool network_misspelt(const struct network *network, const char *reason, struct error *error) {
    return refuse(error, "network '%s': %s; write it like %s", network->name, reason,
                  network->family->example);
}

bool network_set_size(struct network *network, uint64_t nodes, uint64_t ports,
                      struct error *error) {
    if (nodes > MAX_NODES)
        return refuse(error,
                      "network '%s' has more than the limit of %u nodes; choose a smaller size, "
                      "as in %s",
                      network->name, MAX_NODES, network->family->example);
    if (ports > MAX_PORTS)
        return refuse(error,
                      "network '%s' has more than the limit of %u ports per node; "
                      "choose a smaller radix",
                      network->name, MAX_PORTS);
    network->nodes = (node_id)nodes;
    network->ports = (port_id)ports;
    return true;
}

bool network_scan_radix(const struct network *network, const char **spelling, uint64_t *radix,
                        struct error *error) {
    *radix = 2;
    return !scan_word(spelling, ":radix=") || (scan_size(spelling, radix) && *radix >= 2) ||
           network_misspelt(network, "the radix must be a whole number from 2", error);
}

static char *name_of(const struct network_family *family, const char *spelling, bool write_out,
                     struct error *error) {
    /* "1G" grows to ten characters. */
    char *name = allocate(strlen(family->name) + 5 * strlen(spelling) + 2, 1, error);
    if (!name)
        return NULL;
    char *end = name + sprintf(name, "%s:", family->name);
    for (uint64_t size = 0; *spelling;)
        if (write_out && scan_size(&spelling, &size))
            end += sprintf(end, "%" PRIu64, size);
        else
            *end++ = *spelling++;
    return name;
}

struct network *network_open_family(const struct network_family *family, const char *spelling,
                                    struct error *error) {
    struct network *network = allocate(1, sizeof *network, error);
    if (!network)
        return NULL;
    network->family = family;
    network->name = name_of(family, spelling, false, error);
    /* One network has one name, so that runs on multiring:4K and multiring:4096 compare equal. */
    if (network->name && family->build(network, spelling, error) &&
        !strstr(family->example, "FILE")) {
        free(network->name);
        network->name = name_of(family, spelling, true, error);
    }
    if (error_free(error))
        return network;
    network_free(network);
    return NULL;
}

struct network *network_open(const char *spelling, struct error *error) {
    char typed[64];
    size_t length = strcspn(spelling, ":");
    snprintf(typed, sizeof typed, "%.*s", (int)MIN(length, sizeof typed - 1), spelling);
    struct suggestions suggestions = {.typed = typed};
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        if (strcmp(families[i]->name, typed) == 0)
            return network_open_family(families[i], spelling + length + (spelling[length] == ':'),
                                       error);
        suggestions_add(&suggestions, families[i]->name);
    }
    error_set(error, TAKT_BAD_INPUT, "unknown network family '%s' in '%s'; %s", typed, spelling,
              suggestions_advice(&suggestions));
    return NULL;
}

void network_free(struct network *network) {
    if (!network)
        return;
    if (network->family->release)
        network->family->release(network);
    free(network->name);
    free(network);
}

void network_step_back(const struct network *network, port_id port, const node_id *nodes,
                       size_t count, node_id *out) {
    if (network_is_cayley(network)) {
        node_id back = network_inverse(network, network_neighbour(network, 0, port));
        network_translate(network, nodes, back, count, out);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        node_id found = NO_NODE;
        for (port_id any = 0; any < network->ports && found == NO_NODE; any++) {
            node_id near = network_neighbour(network, nodes[i], any);
            if (near != NO_NODE && network_neighbour(network, near, port) == nodes[i])
                found = near;
        }
        out[i] = found;
    }
}
