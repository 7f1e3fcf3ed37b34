/* What a run will cost: the check that it fits, and --dry-run. */
#include "core/text.h"
#include "job/pilot.h"
#include "job/session.h"
#include "parallel/hosts.h"

#define MORE_HOSTS "spread it over more hosts (see --dry-run --ranks P)"

/* What libraries take beyond a dry run on one rank: MPI to reach other ranks, HDF5 to write. */
enum { MPI_BYTES = 2 << 20, HDF5_BYTES = 1 << 20 };

/* What a rank still has to take once the plans are made. */
static double state_bytes(const struct session *session, const struct model *model,
                          uint32_t local_nodes) {
    const struct recorder *recorder = session->simulation.recorder;
    const struct simulation *simulation = &session->simulation;
    const double faulty_ports = MIN((double)simulation->faults.links, simulation->network->ports);
    return model->ops->memory(model, local_nodes) + faulty_ports * local_nodes / 8 +
           (recorder ? HDF5_BYTES + recorder_memory(recorder, model, local_nodes) : 0);
}

static double listed_link_bytes(const takt_network *network, uint64_t links, uint32_t local_nodes) {
    return (double)links * local_nodes / network->nodes * sizeof(uint64_t);
}

/* The peak of set-up, and what it keeps. This process has done all of it that is quick. */
static struct footprint set_up_footprint(const struct session *session) {
    const struct footprint forgone = session->dry_run.forgone;
    const double held = (double)memory_rss();
    const double peak = (double)memory_peak_rss();
    return (struct footprint){
        held + forgone.kept,
        MAX(peak > (double)session->earlier_peak_rss ? peak : 0, held + forgone.peak)};
}

/* Collective. A rank's peak. Set-up is the same on every rank, but for the dead links. */
static double forecast_memory(const struct session *session, const struct model *model,
                              const struct partition *partition, struct footprint set_up) {
    const struct simulation *simulation = &session->simulation;
    const struct faults *faults = &simulation->faults;
    const double run = set_up.kept + state_bytes(session, model, partition->share);
    double bytes = MAX(set_up.peak, run) +
                   listed_link_bytes(simulation->network, faults->links, partition->share) -
                   listed_link_bytes(simulation->network, faults->links - faults->unlisted,
                                     simulation->range.count) +
                   (partition->ranks > 1 && simulation->comm->ranks == 1 ? MPI_BYTES : 0);
    comm_max(simulation->comm, &bytes, 1);
    return bytes;
}

static bool check_bytes(struct session *session, const char *roughly, double mine,
                        const char *remedy) {
    struct takt_job *job = session->job;
    /* A dry run speaks of another machine, and builds nothing large. */
    if (job_flag(job, "dry-run") && !job_flag(job, "resolve"))
        return comm_agree(&job->comm, &job->error);
    const double needs[] = {comm_sum_on_host(&job->comm, mine), mine};
    const double room[] = {(double)memory_available_on_host(),
                           (double)memory_available_to_process()};
    for (size_t i = 0; i < COUNT_OF(needs); i++)
        if (needs[i] > room[i])
            takt_fail(&job->error, TAKT_MACHINE,
                      "this run needs %s %s of memory %s, but only %s is available; %s, or "
                      "choose a smaller network%s",
                      roughly, format_bytes(needs[i]).text, i ? "in one process" : "on one host",
                      format_bytes(room[i]).text, remedy, session->trace ? " or no trace" : "");
    return comm_agree(&job->comm, &job->error);
}

bool session_check_bytes(struct session *session, double mine, const char *remedy) {
    return check_bytes(session, "about", mine, remedy);
}

bool session_check_memory(struct session *session, const struct model *model) {
    return session_check_bytes(
        session, state_bytes(session, model, session->simulation.range.count), MORE_HOSTS);
}

bool session_check_plan(struct session *session, struct footprint footprint) {
    return session_check_bytes(session, footprint.peak,
                               "every rank makes the whole plan, so put fewer ranks on a host");
}

bool session_check_shared_plan(struct session *session, struct footprint footprint) {
    struct communicator host = comm_of_host(&session->job->comm);
    const bool builds = comm_is_root(&host);
    comm_close(&host);
    return session_check_bytes(session, builds ? footprint.peak : 0,
                               "each host makes the whole plan, so use larger hosts");
}

bool session_check_least_memory(struct session *session, double least) {
    return job_flag(session->job, "dry-run") || check_bytes(session, "at least", least, MORE_HOSTS);
}

static double rough_seconds(const struct model *model, struct machine machine,
                            const struct partition *partition, struct rank_traffic busiest,
                            double trace_bytes) {
    const double disk_bytes_per_second = 5e8;
    const double hops = model->hops * partition->share / partition->nodes;
    machine.word_rate = pilot_word_rate(model->simulation->error);
    double seconds = trace_bytes / disk_bytes_per_second +
                     (model->ops->seconds ? model->ops->seconds(model, &machine, busiest)
                                          : hops * model->words_per_hop / machine.word_rate +
                                                busiest.messages * machine.latency +
                                                busiest.bytes / machine.bandwidth);
    comm_max(model->simulation->comm, &seconds, 1);
    return seconds;
}

/* A dry run of the largest networks can count past 2^63. */
static json_t *count_of(double count) {
    return count < 0x1p62 ? json_integer((json_int_t)(count + 0.5)) : json_real(count);
}

static void add_forecast(struct session *session, const struct model *model,
                         const struct partition *partition, const struct rank_traffic *ranks,
                         double memory) {
    struct takt_job *job = session->job;
    struct rank_traffic busiest = {0};
    for (int rank = 0; rank < partition->ranks; rank++) {
        busiest.bytes = MAX(busiest.bytes, ranks[rank].bytes);
        busiest.messages = MAX(busiest.messages, ranks[rank].messages);
    }
    const double trace_bytes = session_trace_bytes(session, model);
    job_add_results(
        job, "{sb sb si si so so so so so sf}", "dry_run", true, "estimated",
        session->dry_run.estimated, "ranks", partition->ranks, "hosts",
        session->simulation.planned.hosts, "hops", count_of(model->hops), "memory_bytes_per_rank",
        count_of(memory), "bytes_sent_per_rank", count_of(busiest.bytes), "messages_per_rank",
        count_of(busiest.messages), "trace_bytes", count_of(trace_bytes), "estimated_seconds",
        session->dry_run.set_up_seconds +
            rough_seconds(model, session->simulation.planned, partition, busiest, trace_bytes));
    if (job_flag(job, "json") || job_has(job, "summary"))
        job_add_results(job, "{so so}", "rank_bytes_sent",
                        ARRAY_OF(i, (uint32_t)partition->ranks, count_of(ranks[i].bytes)),
                        "rank_messages",
                        ARRAY_OF(i, (uint32_t)partition->ranks, count_of(ranks[i].messages)));
}

void session_dry_run(struct session *session, struct model *model) {
    struct takt_job *job = session->job;
    const int rank_count = session->simulation.planned.ranks;
    const struct partition partition = partition_for(session->network->nodes, rank_count);
    const struct footprint set_up = set_up_footprint(session);
    struct rank_traffic *ranks = allocate((size_t)rank_count, sizeof *ranks, &job->error);
    if (ranks)
        model->ops->forecast(model, &partition, ranks);
    if (comm_agree(&job->comm, &job->error) && ranks)
        add_forecast(session, model, &partition, ranks,
                     forecast_memory(session, model, &partition, set_up));
    free(ranks);
}
