/* The candidates write an offset in a mixed radix, and give each digit the steps 1, 2, ... k times
 * its weight. With one digit, every cycle reaches k new offsets, which is the best that one tree
 * can do. With two, each has a tree of its own. More digits shorten the paths. */
#include "schedule/cayley/fewest_rings.h"

#include "schedule/build.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* The digits share the rings evenly, and each one's radix is in proportion to its share. */
static void choose_steps(takt_node nodes, uint32_t rings, uint32_t digits,
                         struct ring_trade *trade) {
    trade->rings = 0;
    uint64_t weight = 1;
    for (uint32_t left = digits; left > 0; left--) {
        const uint32_t share = (uint32_t)ceil_div(rings - trade->rings, left);
        uint64_t radix = 1;
        for (;; radix++) {
            double reach = (double)(weight * radix);
            for (uint32_t digit = 1; digit < left; digit++)
                reach *= 1 + (double)((radix - 1) * (rings - trade->rings - share)) /
                                 (share * (left - 1));
            if (reach >= nodes)
                break;
        }
        for (uint64_t multiple = 1; multiple <= share && multiple < radix; multiple++)
            trade->steps[trade->rings++] = (uint32_t)(multiple * weight);
        weight *= radix;
    }
    snprintf(trade->network, sizeof trade->network, "multiring:%u:steps=", nodes);
    for (uint32_t ring = 0; ring < trade->rings; ring++)
        text_append(trade->network, "%s%u", ring ? "," : "", trade->steps[ring]);
}

static bool is_short_enough(struct ring_trade *trade, uint32_t cycles, const char *method,
                            takt_error *error) {
    takt_network *network = takt_network_open(trade->network, error);
    struct schedule *schedule = network && schedule_lower_bound(network) <= cycles
                                    ? schedule_build(network, method, error)
                                    : NULL;
    trade->cycles = schedule ? schedule->cycles : UINT32_MAX;
    schedule_free(schedule);
    takt_network_free(network);
    return trade->cycles <= cycles;
}

/* Replaces `best` if some candidate with at most this many rings will do. */
static bool try_rings(takt_node nodes, uint32_t rings, uint32_t cycles, const char *method,
                      struct ring_trade *best, takt_error *error) {
    const uint32_t most_digits = MIN(MIN(rings, cycles), bits_for(nodes));
    for (uint32_t digits = 1; digits <= most_digits && error_free(error);
         digits += digits == 1 ? 1 : digits) {
        struct ring_trade trade = {.least_rings = best->least_rings};
        choose_steps(nodes, rings, digits, &trade);
        if (is_short_enough(&trade, cycles, method, error)) {
            *best = trade;
            return true;
        }
    }
    return false;
}

/* A complete multiring's split schedule keeps more rings busy than two trees do. */
static void try_complete(takt_node nodes, uint32_t cycles, const char *method,
                         struct ring_trade *best, takt_error *error) {
    for (uint32_t radix = 2; radix * radix < nodes && error_free(error); radix++) {
        struct ring_trade trade = {.least_rings = best->least_rings};
        for (uint64_t weight = 1; weight < nodes; weight *= radix)
            for (uint64_t step = weight; step < MIN(radix * weight, nodes); step += weight)
                trade.steps[trade.rings++ % MOST_TRADED_RINGS] = (uint32_t)step;
        snprintf(trade.network, sizeof trade.network, "multiring:%u:radix=%u", nodes, radix);
        if (trade.rings <= (best->rings ? best->rings - 1 : MOST_TRADED_RINGS) &&
            is_short_enough(&trade, cycles, method, error))
            *best = trade;
    }
}

bool fewest_rings(takt_node nodes, uint32_t cycles, const char *method, struct ring_trade *trade,
                  takt_error *error) {
    /* One tree needs a slot for each offset, and two need one for each prefix and each suffix. */
    const uint32_t for_one_tree = (uint32_t)ceil_div(nodes - 1, cycles);
    const uint32_t for_two = (uint32_t)ceil(2 * (sqrt(nodes) - 1) / cycles);
    const bool one_tree = cycles == 1 || strcmp(method, "one-sided") == 0;
    *trade = (struct ring_trade){.least_rings = one_tree ? for_one_tree : for_two};
    uint32_t too_few = trade->least_rings - 1;
    uint32_t enough = MIN(MIN(for_one_tree, 3 * trade->least_rings + 1), MOST_TRADED_RINGS) + 1;
    while (too_few + 1 < enough && error_free(error)) {
        const uint32_t rings = (too_few + enough) / 2;
        if (try_rings(nodes, rings, cycles, method, trade, error))
            enough = trade->rings;
        else
            too_few = rings;
    }
    if (!one_tree)
        try_complete(nodes, cycles, method, trade, error);
    return error_free(error) &&
           (trade->rings > 0 ||
            refuse(error,
                   "no set of up to %d rings was found that serves %u nodes in %u cycles; allow "
                   "more cycles",
                   MOST_TRADED_RINGS, nodes, cycles));
}
