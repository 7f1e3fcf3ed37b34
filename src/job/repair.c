#include "job/repair.h"

#include "job/schedule_file.h"
#include "schedule/repair/reroute.h"
#include "schedule/stand_in.h"
#include "trace/store.h"

#include <math.h>

const struct option repair_options[] = {
    TEXT_OPTION("repair", "yes|no", "go round all faults that are known beforehand; by default yes",
                NULL, .words = WORDS("yes", "no")),
    END_OF_OPTIONS,
};

bool session_begin_repair(struct session *session) {
    struct takt_job *job = session->job;
    struct faults *faults = &session->simulation.faults;
    const char *choice = job_text(job, "repair");
    if (!faults->known || (choice && strcmp(choice, "no") == 0))
        return false;
    job_set_text(job, "repair", "yes");
    job_add_results(job, "{sb}", "known_faults_avoided", true);
    return true;
}

static double dead_link_count(const struct faults *faults) {
    const takt_network *network = faults->network;
    return (double)(faults->known->count + faults->unlisted) -
           (double)network_failed_ports(network) * network->nodes;
}

/* Collective. Whether the faults' reach is known, and there is room for `footprint`. A dry run may
 * count the footprint instead. */
static bool can_plan(struct session *session, double nanoseconds, struct footprint footprint,
                     bool (*check)(struct session *session, struct footprint footprint)) {
    struct faults *faults = &session->simulation.faults;
    const double search_bytes = 20.0 * session->network->nodes;
    if (!comm_agree(&session->job->comm, &session->job->error) ||
        !check(session, (struct footprint){.peak = MAX(footprint.peak, search_bytes)}))
        return false;
    if (faults->known && !faults->sought_reach)
        faults->reach = reach_open_shared(faults->network, faults->known, &session->job->error);
    faults->sought_reach = true;
    const bool exact = faults->reach && !faults->unlisted;
    return !dry_run_forgoes(exact ? nanoseconds : 1e18, footprint) &&
           error_free(&session->job->error);
}

static void add_repair(struct takt_job *job, const struct schedule *healthy,
                       const struct repair *repair) {
    if (!repair->starts)
        return;
    json_int_t stand_ins = 0;
    for (takt_node node = 0; node < healthy->network->nodes; node++)
        stand_ins += repair->detours.hosts[node] != node;
    job_add_results(job, "{sI sI sI}", "healthy_cycles", (json_int_t)healthy->cycles, "detours",
                    (json_int_t)repair->detours.list.count, "stand_ins", stand_ins);
}

/* For a dry run. */
static double estimate_stretch(double dead_share) {
    return dead_share < 1e-3 ? 2.2 : 3 + 20 * dead_share;
}

bool session_repair_waves(struct session *session, struct alltoall *alltoall, bool single_port,
                          const struct traffic *traffic, struct wave_repair *repair) {
    struct simulation *simulation = &session->simulation;
    const takt_network *network = session->network;
    const double dead_links = dead_link_count(&simulation->faults);
    const uint32_t healthy = (traffic ? 2 : 1) * alltoall_size(alltoall)->cycles;
    if (dead_links == 0) /* the schedule was built without the failed ports */
        return false;
    const bool exact = can_plan(session, 400 * dead_links * network->ports,
                                repair_footprint(network, dead_links), session_check_plan) &&
                       (reach_is_connected(simulation->faults.reach) ||
                        !dry_run_skips(1e3 * network->nodes *
                                       (network->nodes - simulation->faults.reach->largest_size)));
    if (!comm_agree(simulation->comm, simulation->error))
        return false;
    if (!exact) {
        repair->stretch =
            (uint32_t)(estimate_stretch(dead_links / network->nodes / network->ports));
        repair->cycles = (uint32_t)MIN((double)healthy * repair->stretch, MAX_CYCLES);
    } else if (wave_repair_plan(repair, simulation, alltoall, single_port, traffic)) {
        job_add_results(session->job, "{sI sI sI}", "detours",
                        (json_int_t)repair->detours.list.count, "stand_ins",
                        (json_int_t)repair->guests.count, "rerouted", (json_int_t)repair->strays);
    }
    job_add_results(session->job, "{sI sI}", "healthy_cycles", (json_int_t)healthy, "stretch",
                    (json_int_t)repair->stretch);
    return error_free(simulation->error);
}

static struct schedule *estimate_repair(struct schedule *healthy, double dead_share,
                                        takt_error *error) {
    const double stretch = estimate_stretch(dead_share);
    struct schedule *schedule =
        error_free(error) ? stand_in_schedule(healthy->network, healthy->cycles * stretch,
                                              healthy->mean_hops * (1 + 2 * dead_share), error)
                          : NULL;
    if (schedule)
        schedule->method = healthy->method;
    schedule_free(healthy);
    return schedule;
}

static struct rerouting rerouting_for(struct session *session, struct traffic *traffic,
                                      uint32_t rounds, bool circuits) {
    const struct faults *faults = &session->simulation.faults;
    return (struct rerouting){.dead = faults->known,
                              .reach = faults->reach,
                              .traffic = traffic,
                              .seed = (uint64_t)job_integer(session->job, "seed"),
                              .rounds = rounds,
                              .circuits = circuits};
}

static struct schedule *repair_for_traffic(struct session *session, struct schedule *schedule,
                                           uint32_t too_long, struct traffic *traffic,
                                           uint32_t rounds) {
    struct takt_job *job = session->job;
    const struct faults *faults = &session->simulation.faults;

    struct repair repair;
    if (!repair_plan_shared(&repair, schedule, faults->known, faults->reach, &job->error) ||
        repair.cycles >= too_long) {
        repair_free(&repair);
        schedule_free(schedule);
        return NULL;
    }
    add_repair(job, schedule, &repair);
    schedule = repaired_schedule(schedule, &repair, &job->error);
    struct rerouting rerouting = rerouting_for(session, traffic, rounds, false);
    if (!reach_is_connected(faults->reach) &&
        dry_run_skips(rounds * (20.0 * traffic_packets(traffic) +
                                2e4 * (session->network->nodes - faults->reach->largest_size -
                                       faults->reach->dead_nodes))))
        return schedule;
    schedule = reroute_schedule(schedule, &rerouting, &job->error);
    if (rerouting.packets > 0)
        job_add_results(job, "{sI}", "rerouted", (json_int_t)rerouting.packets);
    return schedule;
}

struct schedule *session_repair(struct session *session, struct schedule *schedule,
                                uint32_t too_long, struct traffic *traffic, uint32_t rounds) {
    const takt_network *network = session->network;
    takt_error *error = &session->job->error;
    const double dead_links = dead_link_count(&session->simulation.faults);
    const double hops = schedule ? schedule->mean_hops * network->nodes : 0;
    if (dead_links == 0) /* the schedule was built without the failed ports */
        return schedule;
    if (can_plan(session, 10 * hops + 400 * dead_links * network->ports,
                 repair_footprint(network, dead_links), session_check_shared_plan) &&
        schedule)
        return repair_for_traffic(session, schedule, too_long, traffic, rounds);
    if (schedule)
        schedule = estimate_repair(schedule, dead_links / network->nodes / network->ports, error);
    if (!schedule || schedule->cycles < too_long)
        return schedule;
    schedule_free(schedule);
    return NULL;
}

struct schedule *session_reroute_circuits(struct session *session, struct schedule *schedule,
                                          struct traffic *traffic, uint32_t *pass_cycles) {
    const takt_network *network = session->network;
    const double links = (double)network->nodes * network->ports;
    const double length = schedule ? schedule->mean_hops : 0;
    const double hops = length * traffic_packets(traffic);
    const double blocked = 1 - exp(-length * dead_link_count(&session->simulation.faults) / links);
    /* A circuit's own path is nearly a shortest one, and so half as long as the ladder's. */
    const double own_hops = blocked * traffic_packets(traffic) * (length / 2 + 1);
    const struct footprint footprint = {30 * own_hops,
                                        64 * own_hops + links + 20.0 * network->nodes};
    if (!can_plan(session, 30 * hops + 50 * own_hops * network->ports, footprint,
                  session_check_shared_plan))
        return schedule;
    struct rerouting rerouting = rerouting_for(session, traffic, 1, true);
    schedule = reroute_schedule(schedule, &rerouting, &session->job->error);
    if (schedule && rerouting.packets > 0) {
        job_add_results(session->job, "{sI sI}", "rerouted", (json_int_t)rerouting.packets,
                        "passes", (json_int_t)rerouting.passes);
        *pass_cycles = schedule->cycles / rerouting.passes;
    }
    return schedule;
}

static void read_repair(const char *path, const struct schedule *schedule, struct repair *repair,
                        takt_error *error) {
    enum { MOST_ROWS = 1 << 28 };
    if (!schedule_file_is_compact(path))
        return;
    struct store *store = store_open(path, NULL, INT32_MAX, error); /* its version is checked */
    column_list columns = {0};
    takt_error cause = {0};
    if (store && store_has(store, "/schedule/repair") &&
        store_read_columns(store, "/schedule", repair_column_specs, REPAIR_COLUMNS, MOST_ROWS,
                           &columns) &&
        !repair_import(repair, schedule, columns.items, &cause))
        takt_fail(error, cause.status, "schedule file '%s': %s", path, cause.message);
    columns_free(&columns);
    store_close(store);
}

bool job_open_repair(struct takt_job *job, struct schedule *schedule, struct faults *faults,
                     struct repair *repair) {
    const takt_network *network = schedule->network;
    const bool is_users = job_has(job, "schedule");
    *repair = (struct repair){0};
    if (is_users)
        read_repair(job_text(job, "schedule"), schedule, repair, &job->error);
    if (faults->known && (is_users || dead_link_count(faults) > 0)) {
        const double bytes = repair_footprint(network, dead_link_count(faults)).peak;
        if (!memory_check(bytes, "going round the faults of", network->name, "a smaller network",
                          &job->error))
            return false;
        const struct reach *reach = faults_reach(faults, &job->error);
        if (reach && !is_users)
            repair_plan(repair, schedule, faults->known, reach, &job->error);
        if (reach)
            job_add_results(job, "{sI}", "served_nodes", (json_int_t)reach->largest_size);
    }
    if (error_free(&job->error))
        add_repair(job, schedule, repair);
    return error_free(&job->error);
}
