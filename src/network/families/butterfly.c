/* butterfly:DIGITS[:radix=P]. The wrapped butterfly: port c adds c to the level's digit and goes
 * one level up, and port P + c undoes that. */
#include "network/families.h"
#include "network/wreath.h"

static bool build(takt_network *network, const char *spec, takt_error *error) {
    struct wreath *wreath = wreath_scan(network, &spec, error);
    if (!wreath || !network_scan_end(network, spec, error) ||
        !wreath_set_ports(network, 2 * (uint64_t)wreath->radix, error))
        return false;
    const uint32_t radix = wreath->radix;
    for (uint32_t c = 0; c < radix; c++) {
        wreath->ports[c] = (struct wreath_port){c, 1, false};
        wreath->ports[radix + c] =
            (struct wreath_port){(radix - c) % radix, wreath->levels - 1, true};
    }
    return true;
}

const takt_family butterfly_family = {
    .name = "butterfly",
    .example = "butterfly:8 (8 * 2^8 nodes) or butterfly:4:radix=4",
    .build = build,
    WREATH_OPS,
};
