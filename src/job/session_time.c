/* The options of the link model, and results in nanoseconds and bytes, by which unlike methods can
 * be compared. */
#include "job/options.h"
#include "job/session.h"
#include "job/version_1/migration.h"

const struct option link_options[] = {
    INTEGER_OPTION("message-bytes", "BYTES",
                   "what each node sends; adds completion_ns and peak_buffer_bytes", NULL, 1,
                   MAX_MESSAGE_BYTES),
    INTEGER_OPTION("header-bytes", "BYTES", "added once to each packet or block", "8", 0, 0x1p20),
    INTEGER_OPTION("flit-bytes", "BYTES", "in routers, what a link sends in a cycle", "32", 1,
                   MAX_FLIT_BYTES),
    REAL_OPTION("link-bandwidth", "GB/S",
                "of one link in one direction; one value, or CLASS=VALUE,...", "12.5", 1e-9, 1e6,
                .by_class = true),
    REAL_OPTION(
        "hop-latency", "NS",
        "from entering a link to leaving it, which blocks nothing; one value, or CLASS=VALUE,...",
        "20", 0, 1e12, .by_class = true),
    END_OF_OPTIONS,
};

bool session_settle_links(struct session *session, bool timed) {
    struct takt_job *job = session->job;
    struct link_model *links = &session->links;
    links->network = timed ? session->network : NULL;
    if (!links->network)
        return job_drop_options(job, link_options + 1, "has nothing to time; add --message-bytes");
    links->header_bytes = (uint64_t)job_integer(job, "header-bytes");
    session->timeline = (struct timeline){
        &session->simulation, links, .payload_bytes = (uint64_t)job_integer(job, "message-bytes")};
    return job_by_class(job, "link-bandwidth", session->network, links->bandwidth) &&
           job_by_class(job, "hop-latency", session->network, links->latency);
}

bool session_check_links(struct session *session) {
    const bool timed = job_has(session->job, "message-bytes") || session->job->replays;
    session->links.network = NULL;
    return (!timed && session->job->settles_links) || session_settle_links(session, timed);
}

struct timeline *session_timeline(struct session *session) {
    return session->links.network ? &session->timeline : NULL;
}

void session_add_sizes(struct session *session, uint64_t payload_bytes) {
    struct takt_job *job = session->job;
    job_add_results(job, "{sI sI}", "message_bytes", (json_int_t)job_integer(job, "message-bytes"),
                    "payload_bytes", (json_int_t)payload_bytes);
}

void session_add_completion(struct session *session, double nanoseconds, double peak_bytes) {
    job_add_results(session->job, "{ss sf sI}", "link_model", "pipelined", "completion_ns",
                    nanoseconds, "peak_buffer_bytes", (json_int_t)MIN(peak_bytes, 0x1p62));
    /* As nccl-tests reports them. */
    const double bandwidth = (double)session->timeline.payload_bytes / nanoseconds;
    if (session->bus_share > 0 && nanoseconds > 0)
        job_add_results(session->job, "{sf sf}", "algorithm_bandwidth", bandwidth, "bus_bandwidth",
                        bandwidth * session->bus_share);
}

static void add_timeline(struct session *session) {
    struct timeline *timeline = &session->timeline;
    timeline_finish(timeline);
    session_add_sizes(session, timeline->payload_bytes);
    session_add_completion(session, timeline->completion,
                           (double)timeline->peak *
                               (double)(timeline->payload_bytes + session->links.header_bytes));
}

void session_add_times(struct session *session) {
    version_1_add_times(session->job);
    if (!session_timeline(session))
        return;
    if (session->add_times)
        session->add_times(session, session->times_context);
    else
        add_timeline(session);
    comm_agree(&session->job->comm, &session->job->error);
}
