#include "job/session.h"

static json_t *failures_to_json(const struct failures *failures) {
    static const char *const names[FAILURE_KINDS] = {"conflict", "dead-link", "wrong-destination",
                                                     "missing-route", "double-hop"};
    json_t *list = json_array();
    for (size_t kind = 0; kind < FAILURE_KINDS; kind++) {
        const uint64_t *first = failures->first[kind];
        if (failures->counts[kind] == 0)
            continue;
        json_t *port = first[1] == TAKT_NO_PORT ? json_null() : json_integer((json_int_t)first[1]);
        json_array_append_new(list, json_pack("{ss sI sI sI so sI}", "kind", names[kind], "count",
                                              (json_int_t)failures->counts[kind], "cycle",
                                              (json_int_t)(first[0] >> 32), "node",
                                              (json_int_t)(uint32_t)first[0], "port", port,
                                              "packet", (json_int_t)first[2]));
    }
    return list;
}

bool totals_to_json(const struct totals *totals, json_t *results) {
    json_object_update_new(
        results,
        json_pack("{sI sI sI sI sI so so}", "delivered", (json_int_t)totals->delivered, "lost",
                  (json_int_t)totals->lost, "unreachable", (json_int_t)totals->unreachable, "hops",
                  (json_int_t)totals->hops, "conflicts", (json_int_t)totals->conflicts, "errors",
                  failures_to_json(&totals->failures), "digest", hash_to_json(totals->digest)));
    return totals->lost + totals->conflicts > 0;
}
