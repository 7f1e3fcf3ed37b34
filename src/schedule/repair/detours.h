/* Makes the largest strong component of a faulty network act as the whole healthy one, only slower.
 * Every other node has a stand-in, and each link that is dead or joins such nodes has a fixed
 * detour. Each link, real or not, then takes a packet in every cycle that is a multiple of the
 * *period*, and delivers it within its port's *latency*, and no two packets meet. That holds for
 * any traffic. Nothing here is collective. */
#ifndef TAKT_SCHEDULE_REPAIR_DETOURS_H
#define TAKT_SCHEDULE_REPAIR_DETOURS_H

#include "network/reach.h"

enum { MAX_PERIOD = 1 << 20 };

/* A large network has about one for each node, so these two are packed. */
struct __attribute__((packed, aligned(2))) detour_hop {
    uint32_t delay; /* cycles after the link would have been taken; it rises along a detour */
    takt_port port;
};

/* It leads from the stand-in of one end of a link to that of the other, so it has no hop if they
 * are the same. A live link that must yield its cycle to a detour has one too, of one late hop. */
struct __attribute__((packed, aligned(2))) detour {
    takt_node node;
    takt_port port;
    uint32_t first_hop, hop_count;
};

struct detours {
    uint32_t period;
    uint32_t *latencies; /* by port; at least 1 */
    takt_node
        *hosts; /* by node: itself or its stand-in. A repaired schedule drops it if none has one. */
    LIST(struct detour) list;
    LIST(struct detour_hop) hops;
};

struct detour_request {
    const takt_network *network;
    const takt_dead_links *dead;
    const struct reach *reach;
    const bool *used_ports; /* links on the others get no detour, and are free for those that do */
    /* How long the caller's work would take. It must not fall as the period or a latency rises. */
    uint64_t (*cycles)(void *context, uint32_t period, const uint32_t *latencies);
    void *context;
};

/* Tries rising periods, and keeps the detours that take the fewest cycles. Call detours_free() even
 * if it fails. */
bool detours_plan(struct detours *detours, const struct detour_request *request, takt_error *error);
void detours_free(struct detours *detours);

#endif
