#include "core/memory.h"
#include "core/sharing.h"
#include "core/text.h"
#include "network/dead_links.h"
#include "network/families.h"
#include "network/lattice.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define LIST_FAMILY(name) &name##_family,
struct registry families = {"network family", {FAMILIES(LIST_FAMILY)}};

static const void *first_registered; /* the families from here on are a program's own */

bool takt_register_family(const takt_family *family, takt_error *error) {
    if (!family->build || !family->step || !family->offset != !family->translate)
        return refuse(
            error, "a family needs `build` and `step`, and `offset` and `translate` only together");
    if (!registry_add(&families, family, error))
        return false;
    first_registered = first_registered ? first_registered : family;
    return true;
}

static bool is_registered_by_program(const takt_family *family) {
    for (const void *const *entry = families.entries; *entry != first_registered; entry++)
        if (*entry == family)
            return false;
    return first_registered != NULL;
}

bool network_is_from_file(const takt_network *network) {
    return network->family->example && strstr(network->family->example, "FILE");
}

const char *network_file_in(const char *spec) {
    const takt_family *family = registry_find(&families, spec, &spec, &(takt_error){0});
    return family && !is_registered_by_program(family) && strstr(family->example, ":FILE") ? spec
                                                                                           : NULL;
}

static char *name_of(const takt_family *family, const char *spec, bool write_out,
                     takt_error *error) {
    /* "1G" grows to ten characters. */
    char *name = allocate(strlen(family->name) + 5 * strlen(spec) + 2, 1, error);
    if (!name)
        return NULL;
    char *end = name + sprintf(name, "%s:", family->name);
    for (uint64_t size = 0; *spec;)
        if (write_out && scan_size(&spec, &size))
            end += sprintf(end, "%" PRIu64, size);
        else
            *end++ = *spec++;
    static const char usual[] = ":radix=2";
    char *radix = write_out ? strstr(name, usual) : NULL;
    const char *rest = radix ? radix + strlen(usual) : NULL;
    if (rest && (*rest == ':' || *rest == '\0'))
        memmove(radix, rest, strlen(rest) + 1);
    return name;
}

/* Cuts a last option that asks for spare ports off the spec. */
static enum takt_spares take_spares(char *spec) {
    static const char *const options[] = {
        [TAKT_SPARES_DOUBLED] = ":doubled", [TAKT_SPARES_OPPOSITE] = ":opposite"};
    char *last = strrchr(spec, ':');
    for (enum takt_spares spares = TAKT_SPARES_DOUBLED; last && spares <= TAKT_SPARES_OPPOSITE;
         spares++)
        if (strcmp(last, options[spares]) == 0) {
            *last = '\0';
            return spares;
        }
    return TAKT_SPARES_NONE;
}

/* Cuts ":terminals=T" out of the spec; 0 if it is not there. */
static uint32_t take_terminals(const takt_network *network, char *spec, takt_error *error) {
    static const char option[] = ":terminals=";
    char *start = strstr(spec, option);
    const char *rest = start ? start + strlen(option) : NULL;
    uint64_t count = 0;
    if (!start)
        return 0;
    if (!scan_size(&rest, &count) || (*rest && *rest != ':') || count < 1 || count > MAX_PORTS)
        refuse(error,
               "network '%s' needs from 1 to %u terminals on a switch; write it like :terminals=4",
               network->name, MAX_PORTS);
    memmove(start, rest, strlen(rest) + 1);
    return (uint32_t)count;
}

static bool build(takt_network *network, const char *spec, takt_error *error) {
    const bool checked = is_registered_by_program(network->family);
    char *original = allocate(strlen(spec) + 1, 1, error);
    if (!original)
        return false;
    const uint32_t terminals =
        take_terminals(network, memcpy(original, spec, strlen(spec) + 1), error);
    network->spares = take_spares(original);
    if (!network->family->build(network, original, error))
        network_misspelt(network, "it is not understood", error);
    else if (network->spares == TAKT_SPARES_OPPOSITE && !network_is_cayley(network))
        network_misspelt(network, "each link has its opposite already, so try ':doubled'", error);
    network->original_ports = network->ports;
    free(original);
    if (terminals > 0) {
        network->terminals_per_node = terminals;
        free(network->first_terminals);
        network->first_terminals = NULL;
    }
    return error_free(error) &&
           takt_network_set_size(network, network->nodes,
                                 (uint64_t)network->ports << (network->spares != TAKT_SPARES_NONE),
                                 error) &&
           (!checked || network_check(network, error)) && network_count_terminals(network, error);
}

takt_network *network_open_family(const takt_family *family, const char *spec, takt_error *error) {
    takt_network *network = allocate(1, sizeof *network, error);
    if (!network)
        return NULL;
    network->family = family;
    network->link_classes = network->terminals_per_node = 1;
    network->name = name_of(family, spec, false, error);
    /* One network has one name, so that runs on multiring:4K and multiring:4096 compare equal. */
    if (network->name && build(network, spec, error) && !network_is_from_file(network)) {
        free(network->name);
        network->name = name_of(family, spec, true, error);
    }
    if (!network->routing)
        network->routing = network_is_all_digits(network) ? "dimension" : "shortest";
    if (error_free(error))
        return network;
    takt_network_free(network);
    return NULL;
}

takt_network *takt_network_open(const char *spec, takt_error *error) {
    const takt_family *family = registry_find(&families, spec, &spec, error);
    return family ? network_open_family(family, spec, error) : NULL;
}

void takt_network_free(takt_network *network) {
    if (!network)
        return;
    if (network->family->release && network->data)
        network->family->release(network);
    free(network->data);
    sharing_free(network->first_terminals);
    free(network->presets);
    dead_links_free(network->dead);
    free(network->name);
    free(network);
}

bool network_is_all_digits(const takt_network *network) {
    if (network->digit_count == 0 || network_failed_ports(network))
        return false;
    const takt_digit *top = &network->digits[network->digit_count - 1];
    return top->first_port + top->ports == network->ports;
}

static bool is_opposite(const takt_network *network, takt_port port) {
    return network->spares == TAKT_SPARES_OPPOSITE && port >= network->original_ports;
}

static takt_port original_of(const takt_network *network, takt_port port) {
    return port < network->original_ports ? port : (takt_port)(port - network->original_ports);
}

void takt_step(const takt_network *network, takt_port port, const takt_node *nodes, size_t count,
               takt_node *out) {
    if (UNLIKELY(is_opposite(network, port))) {
        takt_node ahead = 0;
        network->family->step(network, original_of(network, port), &ahead, 1, &ahead);
        network_translate(network, nodes, network_inverse(network, ahead), count, out);
    } else {
        network->family->step(network, original_of(network, port), nodes, count, out);
    }
}

unsigned takt_link_class(const takt_network *network, takt_node node, takt_port port) {
    const takt_family *family = network->family;
    return family->link_class ? family->link_class(network, node, original_of(network, port)) : 0;
}

/* Among parallel links, the k-th one out pairs with the k-th last one back. So on a torus side
 * of 2, a node's +1 link and its neighbour's -1 link are one cable, as on any other side. */
takt_peer takt_network_peer(const takt_network *network, takt_node node, takt_port port) {
    takt_peer peer = {takt_neighbour(network, node, port), TAKT_NO_PORT, 0};
    if (peer.node == TAKT_NO_NODE)
        return peer;
    peer.link_class = takt_link_class(network, node, port);
    unsigned earlier = 0;
    for (takt_port other = 0; other < port; other++)
        earlier += takt_neighbour(network, node, other) == peer.node;
    for (takt_port back = network->ports; peer.port == TAKT_NO_PORT && back-- > 0;)
        if (takt_neighbour(network, peer.node, back) == node && earlier-- == 0)
            peer.port = back;
    return peer;
}

struct phrase network_class_name(const takt_network *network, unsigned link_class) {
    const takt_family *family = network->family;
    struct phrase name = {"link"};
    if (link_class == network->link_classes)
        name = (struct phrase){"terminal"};
    else if (family->class_names)
        snprintf(name.text, sizeof name.text, "%s", family->class_names[link_class]);
    else if (family->link_class && (network->link_classes > 1 || !network_is_from_file(network)))
        snprintf(name.text, sizeof name.text, "%u", link_class);
    return name;
}

const char *const preset_names[PRESETS] = {"latency", "bandwidth", "link_delay"};

bool network_has_preset(const takt_network *network, enum preset preset) {
    for (unsigned i = 0; network->presets && i <= network->link_classes; i++)
        if (network->presets[i].of[preset] != NO_PRESET)
            return true;
    return false;
}

bool network_rotation(const takt_network *network, takt_port port, takt_rotation *rotation) {
    if (!network->family->rotation ||
        !network->family->rotation(network, original_of(network, port), rotation))
        return false;
    if (is_opposite(network, port))
        rotation->shift = rotation->period - rotation->shift;
    return true;
}

takt_node network_carry(const takt_network *network) {
    takt_node carry = 0;
    for (unsigned i = 0; i < network->axis_count; i++)
        carry |= network->axes[i].carry;
    return carry;
}

bool network_nearly_rotation(const takt_network *network, takt_port port, takt_rotation *rotation) {
    for (const takt_axis *axis = network->axes; axis < network->axes + network->axis_count;
         axis++) {
        const unsigned index = (unsigned)(original_of(network, port) - axis->first_port);
        if (axis->carry && index < axis->ports) {
            *rotation = axis_rotation(axis, (index == 1) != is_opposite(network, port));
            return true;
        }
    }
    return false;
}

void network_list_neighbours(const takt_network *network, const takt_dead_links *dead,
                             takt_node first, size_t count, takt_node *out) {
    const size_t ports = network->ports;
    for (takt_node done = 0; done < count; done += BATCH)
        for (takt_port port = 0; port < ports; port++) {
            takt_node far[BATCH];
            const size_t size = MIN(BATCH, count - done);
            network_step_range(network, port, first + done, size, far);
            for (takt_node i = 0; i < size; i++)
                out[(done + i) * ports + port] =
                    link_is_dead(dead, first + done + i, port) ? TAKT_NO_NODE : far[i];
        }
}

void network_step_back(const takt_network *network, takt_port port, const takt_node *nodes,
                       size_t count, takt_node *out) {
    if (network_is_cayley(network)) {
        takt_node back = network_inverse(network, takt_neighbour(network, 0, port));
        network_translate(network, nodes, back, count, out);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        takt_node found = TAKT_NO_NODE;
        for (takt_port any = 0; any < network->ports && found == TAKT_NO_NODE; any++) {
            takt_node near = takt_neighbour(network, nodes[i], any);
            if (near != TAKT_NO_NODE && takt_neighbour(network, near, port) == nodes[i])
                found = near;
        }
        out[i] = found;
    }
}
