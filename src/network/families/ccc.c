/* ccc:DIGITS[:radix=P][:steps=A,B,...]. Cube-connected cycles: the first ports go one level up and
 * down, the next add 1 ... P - 1 to the level's digit, and the last climb by the further steps. */
#include "network/families.h"
#include "network/wreath.h"

static bool build(takt_network *network, const char *spec, takt_error *error) {
    struct wreath *wreath = wreath_scan(network, &spec, error);
    step_list steps = {0};
    if (wreath && network_scan_steps(network, &spec, wreath->levels, &steps, error) &&
        network_scan_end(network, spec, error) &&
        wreath_set_ports(network, wreath->radix + 1 + steps.count, error)) {
        struct wreath_port *port = wreath->ports;
        (port++)->climb = 1;
        (port++)->climb = wreath->levels - 1;
        for (uint32_t amount = 1; amount < wreath->radix; amount++)
            (port++)->amount = amount;
        for (size_t i = 0; i < steps.count; i++)
            (port++)->climb = steps.items[i];
    }
    free(steps.items);
    return error_free(error);
}

const takt_family ccc_family = {
    .name = "ccc",
    .example = "ccc:8 (8 * 2^8 nodes) or ccc:6:radix=4:steps=2,-2",
    .build = build,
    WREATH_OPS,
};
