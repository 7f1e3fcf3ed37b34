/* `route --sweep`: runs at many loads, for the curve of latency over load. Its knee is the highest
 * load that settles at a mean latency of at most three times that of an empty network.
 *
 * A small network is not worth partitioning. Each rank then runs a load of its own: the next that
 * the search needs, or one that it may need later. Only those that it comes to need count. */
#include "job/route.h"

#include <math.h>

#define KNEE_FACTOR 3.0
#define KNEE_PRECISION 1.02
#define NEARLY_IDLE 1.01 /* latency at a load over that at half of it */

enum { MOST_HALVINGS = 12, CURVE_POINTS = 5 };
enum { MOST_AT_ONCE = 32, LEAST_NODES_PER_RANK = 256, MOST_NODES_ALONE = 1 << 14 };

struct point {
    double load, latency_limit;
    takt_results results;
};

struct sweep {
    struct session *session;
    struct router_run run;
    json_t *curve;             /* by rising load */
    LIST(struct point) points; /* of all runs so far */
    takt_workload whole;       /* of all terminals, if ranks run alone */
    size_t at_once;
};

static struct point *find_point(const struct sweep *sweep, double load, double latency_limit) {
    for (size_t i = 0; i < sweep->points.count; i++)
        if (sweep->points.items[i].load == load &&
            sweep->points.items[i].latency_limit == latency_limit)
            return &sweep->points.items[i];
    return NULL;
}

/* Collective on the job's communicator. */
static struct point run_point(const struct sweep *sweep, double load, double latency_limit) {
    struct point point = {.load = load, .latency_limit = latency_limit};
    struct router_run run = sweep->run;
    run.load = load;
    run.latency_limit = latency_limit;
    route_rehearse(sweep->session, &run, &point.results);
    return point;
}

/* Runs the first of the `loads`, and as many of the others as fit. */
static void run_ahead(struct sweep *sweep, const double *loads, size_t count,
                      double latency_limit) {
    struct takt_job *job = sweep->session->job;
    const struct communicator all = job->comm;
    struct point points[MOST_AT_ONCE] = {0};
    count = MIN(count, sweep->at_once);
    if (sweep->at_once == 1) {
        points[0] = run_point(sweep, loads[0], latency_limit);
    } else {
        job->comm = comm_of_one();
        if ((size_t)all.rank < count)
            points[all.rank] = run_point(sweep, loads[all.rank], latency_limit);
        job->comm = all;
        /* Each point is zeros on all ranks but one, so a sum of words gathers them. */
        comm_sum(&all, (uint64_t *)(void *)points, count * sizeof *points / sizeof(uint64_t));
    }
    for (size_t i = 0; i < count; i++)
        (void)list_push(&sweep->points, points[i], &job->error);
    comm_agree(&all, &job->error);
}

static double load_at(const json_t *curve, size_t place) {
    const json_t *load = json_object_get(json_array_get(curve, place), "load");
    return load ? json_real_value(load) : INFINITY;
}

static void add_to_curve(json_t *curve, const struct point *point) {
    static const char *const keys[] = {"status",          "accepted",    "latency_mean",
                                       "latency_mean_ci", "latency_p99", "latency_p99_ci"};
    json_t *results = json_object();
    json_t *entry = json_pack("{sf}", "load", point->load);
    route_results_to_json(&point->results, true, results);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        json_object_set(entry, keys[i], json_object_get(results, keys[i]));
    size_t place = 0;
    while (load_at(curve, place) < point->load)
        place++;
    if (load_at(curve, place) != point->load)
        json_array_insert(curve, place, entry);
    json_decref(entry);
    json_decref(results);
}

struct probe {
    double latency; /* infinite unless the run settled */
    double hops;
};

/* At the first of the `loads`; the others are likely to follow. */
static struct probe probe_at(struct sweep *sweep, const double *loads, size_t count,
                             double latency_limit) {
    const takt_error *error = &sweep->session->job->error;
    if (error_free(error) && !find_point(sweep, loads[0], latency_limit))
        run_ahead(sweep, loads, count, latency_limit);
    const struct point *point = find_point(sweep, loads[0], latency_limit);
    if (!point || !error_free(error))
        return (struct probe){INFINITY, 0};
    add_to_curve(sweep->curve, point);
    const takt_estimate latency = point->results.latency_mean;
    return isfinite(latency.half_width) ? (struct probe){latency.value, point->results.hops_mean}
                                        : (struct probe){INFINITY, 0};
}

/* Three digits, so that loads can be typed again. */
static double rounded(double load) {
    char text[32];
    snprintf(text, sizeof text, "%.3g", load);
    return strtod(text, NULL);
}

/* Halves the load until the latency stops falling. Each figure is taken over that of lone packets
 * on the same paths, so that the luck of a few packets' distances cancels. */
static double zero_load_latency(struct sweep *sweep, struct path_estimate paths, double *load) {
    double ratio = INFINITY;
    for (int halvings = 0; halvings < MOST_HALVINGS; halvings++) {
        const struct probe probe = probe_at(sweep, (double[]){*load, rounded(*load / 2)}, 2, 0);
        const double before = ratio;
        if (probe.latency == INFINITY && ratio < INFINITY) /* too few packets to settle */
            break;
        ratio = probe.latency / routers_free_latency(&sweep->run, &paths, probe.hops);
        if (ratio <= NEARLY_IDLE || (ratio < INFINITY && before <= ratio * NEARLY_IDLE))
            break;
        *load = rounded(*load / 2);
    }
    return ratio * paths.latency;
}

/* The knee lies between these loads. */
struct bracket {
    double low, high;
    double full; /* no higher load is tried */
};

static bool is_tight(struct bracket bracket) {
    return bracket.low >= bracket.full || bracket.high <= bracket.low * KNEE_PRECISION;
}

/* The load to try next, and those that may follow it, breadth first. */
static size_t plan_search(struct bracket first, double loads[MOST_AT_ONCE]) {
    struct bracket queue[2 * MOST_AT_ONCE + 1] = {first};
    size_t count = 0;
    for (size_t i = 0; i <= 2 * count && count < MOST_AT_ONCE; i++) {
        const struct bracket at = queue[i];
        if (is_tight(at))
            continue;
        const double load =
            MIN(rounded(at.high == INFINITY ? 2 * at.low : (at.low + at.high) / 2), at.full);
        loads[count++] = load;
        queue[2 * count - 1] = (struct bracket){load, at.high, at.full};
        queue[2 * count] = (struct bracket){at.low, load, at.full};
    }
    return count;
}

static double find_knee(struct sweep *sweep, double low, double most_latency) {
    struct bracket bracket = {low, INFINITY, workload_full_load(sweep->run.workload)};
    double loads[MOST_AT_ONCE];
    for (size_t count = 0; (count = plan_search(bracket, loads)) > 0;)
        *(probe_at(sweep, loads, count, most_latency).latency > most_latency ? &bracket.high
                                                                             : &bracket.low) =
            loads[0];
    return bracket.low;
}

static void trace_curve(struct sweep *sweep, double knee) {
    static const int tenths[CURVE_POINTS] = {12, 9, 7, 5, 3}; /* the slowest runs first */
    double loads[CURVE_POINTS];
    for (size_t i = 0; i < CURVE_POINTS; i++)
        loads[i] = MIN(rounded(knee * tenths[i] / 10), workload_full_load(sweep->run.workload));
    for (size_t i = 0; i < CURVE_POINTS; i++)
        probe_at(sweep, loads + i, CURVE_POINTS - i, 0);
}

static void share_loads(struct sweep *sweep) {
    struct takt_job *job = sweep->session->job;
    const takt_workload *workload = sweep->run.workload;
    const takt_node nodes = workload->network->nodes;
    const struct communicator alone = comm_of_one();
    if (job->comm.ranks == 1 || !workload->exact || nodes > MOST_NODES_ALONE ||
        nodes / (takt_node)job->comm.ranks >= LEAST_NODES_PER_RANK)
        return;
    sweep->at_once = MIN((size_t)job->comm.ranks, MOST_AT_ONCE);
    sweep->whole = *workload;
    sweep->whole.data = NULL;
    sweep->run.workload = &sweep->whole;
    route_open_workload(&sweep->whole, &alone, workload->argument);
    comm_agree(&job->comm, &job->error);
}

bool route_sweep(struct session *session, struct router_run *run) {
    struct takt_job *job = session->job;
    json_t *results = job->results;
    job->results = json_object(); /* files that are read again are not reported again */
    struct sweep sweep = {session, *run, json_array(), .at_once = 1};
    share_loads(&sweep);
    const struct path_estimate paths = routers_estimate(run, 32 * QUICK_DRAWS);
    const takt_network *network = session->network;
    const double links = (double)network->nodes / network->terminals * network->ports;
    const double full = workload_full_load(run->workload);
    double load = rounded(MIN(links / MAX(paths.hops, 1), full) / paths.flit_period / 32);
    const double zero_load = zero_load_latency(&sweep, paths, &load);
    if (!isfinite(zero_load))
        refuse(&job->error,
               "no light load was both carried and measured, down to %g; give more --cycles, "
               "or run one --load to see why",
               load);
    run->load = error_free(&job->error) ? find_knee(&sweep, load, KNEE_FACTOR * zero_load) : 0;
    trace_curve(&sweep, run->load);
    json_decref(job->results);
    job->results = results;
    if (error_free(&job->error))
        job_add_results(job, "{sO sf sf}", "curve", sweep.curve, "zero_load_latency", zero_load,
                        "knee", run->load);
    if (sweep.at_once > 1)
        workload_close(&sweep.whole);
    free(sweep.points.items);
    json_decref(sweep.curve);
    return error_free(&job->error);
}
