/* Routers on real links. A cycle is the time to send one flit on the fastest, and a link takes many
 * of them. */
#include "job/options.h"
#include "job/route.h"

#include <math.h>

uint32_t route_choose_flits(struct session *session) {
    struct takt_job *job = session->job;
    if (!job_keep_one(job, "flits", "message-bytes") || !job_has(job, "message-bytes")) {
        session_check_links(session);
        return (uint32_t)job_integer(job, "flits");
    }
    const uint64_t flits = ceil_div(session->timeline.payload_bytes + session->links.header_bytes,
                                    (uint64_t)job_integer(job, "flit-bytes"));
    if (flits > TAKT_MAX_FLITS)
        refuse(&job->error, "a message would be past the limit of %d flits; raise --flit-bytes",
               TAKT_MAX_FLITS);
    return (uint32_t)MIN(flits, TAKT_MAX_FLITS);
}

double route_top_bandwidth(const struct session *session) {
    double top = 0;
    for (unsigned link_class = 0; link_class <= session->network->link_classes; link_class++)
        top = MAX(top, session->links.bandwidth[link_class]);
    return top;
}

static double cycle_ns(const struct session *session) {
    return job_real(session->job, "flit-bytes") / route_top_bandwidth(session);
}

static void add_times(struct session *session, void *context) {
    struct takt_job *job = session->job;
    const takt_workload *workload = context;
    const bool sized = job_has(job, "message-bytes");
    if (sized && workload->same_flits)
        session_add_sizes(session, session->timeline.payload_bytes);
    else if (sized && job_has(job, "traffic"))
        job_warn(job, "the traffic gives packets their own sizes, in place of --message-bytes");
    job_add_results(job, "{sI sf}", "flit_bytes", (json_int_t)job_integer(job, "flit-bytes"),
                    "cycle_ns", cycle_ns(session));
    session_add_completion(session, takt_job_real(job, "last_arrival") * cycle_ns(session),
                           takt_job_real(job, "peak_buffer") * job_real(job, "flit-bytes"));
}

static bool follow_bandwidths(const struct session *session, takt_router_design *design) {
    for (unsigned link_class = 0; link_class <= session->network->link_classes; link_class++) {
        const double rate = design->class_rates[link_class] =
            session->links.bandwidth[link_class] / route_top_bandwidth(session);
        if (rate > 0 && rate < 1.0 / MAX_FLIT_PERIOD)
            return refuse(&session->job->error,
                          "one --link-bandwidth is more than %d times another, which is past the "
                          "routers' limit; bring them closer",
                          MAX_FLIT_PERIOD);
    }
    return true;
}

/* A configuration that has both, such as an early trace's options, may hold the default delay. */
static bool follow_latency(struct session *session, takt_router_design *design) {
    struct takt_job *job = session->job;
    if (network_has_preset(session->network, PRESET_DELAY) &&
        option_directness(job, "hop-latency") == 0) {
        json_object_del(job->options, "hop-latency");
        return true;
    }
    if (design->link_delay == 1 && !json_object_get(job->typed, "link-delay") &&
        option_directness(job, "hop-latency") == option_directness(job, "link-delay"))
        json_object_del(job->options, "link-delay");
    if (!job_keep_one(job, "link-delay", "hop-latency") || job_has(job, "link-delay"))
        return error_free(&job->error);
    for (unsigned link_class = 0; link_class <= session->network->link_classes; link_class++) {
        const double cycles = round(session->links.latency[link_class] / cycle_ns(session));
        if (cycles > MAX_LINK_DELAY)
            return refuse(&job->error,
                          "a link would hold %.0f flits, past the limit of %d; raise --flit-bytes",
                          cycles, MAX_LINK_DELAY);
        const double router = design->route_delay + design->vc_delay + design->switch_delay;
        const bool covers = job->replays && link_class < session->network->link_classes;
        design->class_delays[link_class] = (uint32_t)(covers ? MAX(cycles - router, 1) : cycles);
    }
    design->link_delay = 1;
    return true;
}

/* A buffer's place is taken from a head's sending until its credit is back. */
static bool cover_round_trip(struct takt_job *job, takt_router_design *design,
                             uint32_t link_delay) {
    if (option_directness(job, "buffer") > 0)
        return true;
    const uint32_t round_trip = design->route_delay + design->vc_delay + design->switch_delay +
                                2 * link_delay + 1 + design->credit_delay;
    design->buffer = MAX(design->buffer, round_trip);
    json_object_del(job->options, "buffer");
    return round_trip <= MAX_BUFFER ||
           refuse(&job->error,
                  "a credit's round trip of %u cycles needs a buffer past the limit of %d flits; "
                  "shorten the delays, or give --buffer",
                  round_trip, MAX_BUFFER);
}

/* `link_delay` is the shortest between routers, and `link_delays` has each class's. */
static void add_delays(struct session *session, const takt_router_design *design) {
    const takt_network *network = session->network;
    json_t *by_class = json_object();
    uint32_t shortest = UINT32_MAX;
    bool alike = design->class_delays[network->link_classes] == 0;
    for (unsigned link_class = 0; link_class <= network->link_classes; link_class++) {
        const uint32_t delay = routers_link_delay(design, network, link_class);
        json_object_set_new(by_class, network_class_name(network, link_class).text,
                            json_integer(delay));
        if (link_class < network->link_classes) {
            shortest = MIN(shortest, delay);
            alike &= delay == routers_link_delay(design, network, 0);
        }
    }
    if (session_timeline(session) || network->presets || job_text(session->job, "link-delay"))
        job_add_results(session->job, "{sI sO*}", "link_delay", (json_int_t)shortest, "link_delays",
                        alike ? NULL : by_class);
    json_decref(by_class);
}

bool route_fit_links(struct session *session, struct router_run *run) {
    struct takt_job *job = session->job;
    takt_router_design *design = &run->design;
    double delays[TAKT_MAX_LINK_CLASSES + 1];
    if (!job_by_class(job, "link-delay", session->network, delays))
        return false;
    design->link_delay = (uint32_t)delays[0];
    for (unsigned link_class = 0; link_class <= session->network->link_classes; link_class++)
        design->class_delays[link_class] = (uint32_t)delays[link_class];
    if (session_timeline(session) &&
        !(follow_bandwidths(session, design) && follow_latency(session, design)))
        return false;
    add_delays(session, design);
    if (!session_timeline(session))
        return true;
    uint32_t longest = 1;
    for (unsigned link_class = 0; link_class <= session->network->link_classes; link_class++)
        longest = MAX(longest, design->class_delays[link_class]);
    if (!cover_round_trip(job, design, longest))
        return false;
    session->add_times = add_times;
    session->times_context = run->workload;
    return true;
}
