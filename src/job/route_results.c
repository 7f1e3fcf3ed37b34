/* The results of routers, as JSON. */
#include "job/route.h"

#include <math.h>

static json_t *real_or_null(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *integer_or_null(double value) {
    return isfinite(value) ? json_integer((json_int_t)value) : json_null();
}

json_t *channels_to_json(takt_channel_cycle cycle) {
    return ARRAY_OF(i, cycle.length,
                    json_pack("{sI si si}", "node", (json_int_t)cycle.channels[i].node, "port",
                              cycle.channels[i].port, "vc", cycle.channels[i].vc));
}

/* A batch of packets has exact figures, and so no keys for intervals. */
static json_t *interval(takt_estimate estimate, bool steady) {
    return steady ? real_or_null(estimate.half_width) : NULL;
}

void route_results_to_json(const takt_results *results, bool steady, json_t *json) {
    static const char *const statuses[] = {"ok", "saturated", "deadlock", "unsettled", "stalled"};
    json_object_update_new(
        json,
        json_pack("{sI sI ss sI sI sI}", "cycles", (json_int_t)results->cycles, "packets",
                  (json_int_t)results->packets, "status", statuses[results->status], "unreachable",
                  (json_int_t)results->unreachable, "stranded", (json_int_t)results->stranded,
                  "flit_hops", (json_int_t)results->flit_hops));
    if (results->messages != results->packets)
        json_object_update_new(json, json_pack("{sI}", "messages", (json_int_t)results->messages));
    if (steady)
        json_object_update_new(
            json, json_pack("{sI sI sf}", "warmup", (json_int_t)results->warmup, "measured_cycles",
                            (json_int_t)results->measured_cycles, "offered", results->offered));
    json_object_update_new(json,
                           json_pack("{so so* so so* so so so* so so}", "accepted",
                                     real_or_null(results->accepted.value), "accepted_ci",
                                     interval(results->accepted, steady), "latency_mean",
                                     real_or_null(results->latency_mean.value), "latency_mean_ci",
                                     interval(results->latency_mean, steady), "latency_p50",
                                     real_or_null(results->latency_p50), "latency_p99",
                                     real_or_null(results->latency_p99.value), "latency_p99_ci",
                                     interval(results->latency_p99, steady), "hops_mean",
                                     real_or_null(results->hops_mean), "latency_max",
                                     integer_or_null(results->latency_max)));
    json_object_update_new(
        json, json_pack("{so so* so}", "network_latency_mean",
                        real_or_null(results->network_latency_mean.value),
                        "network_latency_mean_ci", interval(results->network_latency_mean, steady),
                        "network_latency_max", integer_or_null(results->network_latency_max)));
    json_object_update_new(
        json, json_pack("{sI sf sf sI}", "last_arrival", (json_int_t)results->last_arrival,
                        "link_load_mean", results->link_load_mean, "link_load_max",
                        results->link_load_max, "peak_buffer", (json_int_t)results->peak_buffer));
    if (results->status == TAKT_RUN_DEADLOCK)
        json_object_set_new(json, "deadlock_cycle", channels_to_json(results->deadlock));
}

void route_finish(struct session *session, struct model *model) {
    struct takt_job *job = session->job;
    const takt_results results = routers_finish(model, &session->totals);
    route_results_to_json(&results, !isnan(results.offered), job->results);
    job->flawed |= results.status == TAKT_RUN_DEADLOCK || results.status == TAKT_RUN_STALLED;
    free(results.deadlock.channels);
}
