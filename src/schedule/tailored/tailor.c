/* A pass gives each packet in turn, longest first, a path through the cycles that the links still
 * have free. It aims at a deadline, and moves that only for a packet that cannot meet it. Further
 * passes try other tactics and deadlines. Work is counted in visits to nodes, never in seconds. */
#include "schedule/tailored/tailor.h"

#include "core/random.h"
#include "core/sort.h"
#include "schedule/tailored/annealed_cut.h"
#include "schedule/tailored/cuts.h"
#include "schedule/tailored/paths.h"
#include "schedule/tailored/search.h"
#include "schedule/tailored/squeeze.h"

/* Visits for each hop of the packets' shortest paths. */
enum { QUICK_EFFORT = 3, SQUEEZE_EFFORT = 18, THOROUGH_EFFORT = 12, MOST_EFFORT = 40 };
/* Visits that are cheap at any size, for one pass and for all. */
enum { FREE_IN_PASS = 200000, FREE_IN_ALL = 1500000 };

/* How a packet chooses among shortest paths. */
enum tactic {
    ORDERED,   /* the first free link in port order, which keeps regular traffic regular */
    PATIENT,   /* the first link in port order, even after a wait: dimension order on a grid */
    SCATTERED, /* the first free link in an order of the packet's own */
    PACED,     /* the same, but early packets may wait less, which suits bottlenecks in a row */
    TACTICS
};

struct tailor {
    const struct traffic *traffic;
    struct tailoring_report *report;
    takt_error *error;
    struct wiring wiring;
    struct demand demand;
    struct guide guide;
    struct path_search search;
    struct reservations taken;
    uint64_t work; /* the visits of a pass in which no packet is held up, roughly */
    bool exact;    /* the requests' distances are those over live links */
    struct paths best;
    uint32_t best_cycles;
};

static void measure(struct tailor *self, struct request *request) {
    if (self->exact)
        return;
    request->distance = path_distance(&self->search, request);
    self->report->longest_distance = MAX(self->report->longest_distance, request->distance);
}

/* Whether faults make the healthy network's distances a poor guide. */
static bool metric_misleads(struct tailor *self) {
    enum { SAMPLE = 64, VISITS_PER_HOP = 5 };
    uint64_t hops = 0;
    for (uint32_t i = 0; i < MIN(SAMPLE, self->demand.count); i++)
        hops += path_distance(
            &self->search,
            &self->demand.requests[hash_pair(STREAM_PLANNER, i, 0) % self->demand.count]);
    return self->search.visits > VISITS_PER_HOP * hops;
}

static uint64_t work_for(const struct tailor *self, const struct request *request) {
    return request->distance + (self->guide.metric ? 0 : self->guide.ball_size / 4);
}

/* Unless `exact`, the metric's distances stand in, and a pass measures those that matter. */
static void find_distances(struct tailor *self, bool exact) {
    struct progress progress = progress_begin("measuring distances", self->demand.count);
    const uint64_t visits = self->search.visits;
    uint64_t sum = self->work = 0;
    for (uint32_t i = 0; i < self->demand.count; progress_count(&progress, ++i)) {
        struct request *request = &self->demand.requests[i];
        request->distance = exact ? path_distance(&self->search, request)
                                  : guide_aim(&self->guide, request->source, request->destination);
        self->report->longest_distance = MAX(self->report->longest_distance, request->distance);
        self->work += work_for(self, request);
        sum += request->distance;
    }
    self->report->volume_bound = (uint32_t)ceil_div(sum, self->wiring.links);
    self->search.visits = visits;
    self->exact |= exact;
}

/* Finds the demand and the first bounds. False if there is nothing to plan. */
static bool prepare(struct tailor *self, const takt_network *network, const takt_dead_links *dead,
                    bool exact) {
    struct tailoring_report *report = self->report;
    takt_error *error = self->error;
    demand_init(&self->demand, network, dead, self->traffic, error);
    *report = (struct tailoring_report){.unreachable = self->demand.unreachable};
    if (!error_free(error) || self->demand.count == 0 ||
        !wiring_init(&self->wiring, network, dead, error) ||
        !guide_init(&self->guide, &self->wiring, dead, error) ||
        !path_search_init(&self->search, &self->guide, error))
        return false;
    if ((!self->guide.metric || metric_misleads(self)) && !guide_add_landmarks(&self->guide, error))
        return false;
    self->search.visits = 0;
    self->exact = !dead;
    find_distances(self, exact || self->guide.bearings);
    self->taken.links = self->wiring.links;
    report->port_bound = bound_by_ports(&self->wiring, &self->demand, error);
    report->cut_bound = bound_by_slabs(&self->guide, &self->demand, error);
    return error_free(error);
}

static void release(struct tailor *self) {
    reservations_clear(&self->taken);
    path_search_free(&self->search);
    guide_free(&self->guide);
    wiring_free(&self->wiring);
    free(self->demand.requests);
}

/* Those that moved a deadline come first, and then the longest; among equals each node's first
 * packet, then each node's second, and so on. `keys` has two words for each request. The low half
 * of each word returned is a request's number. */
static const uint64_t *sort_requests(const struct tailor *self, uint64_t *keys) {
    const uint32_t count = self->demand.count;
    const uint32_t longest = self->report->longest_distance;
    const struct request *requests = self->demand.requests;
    for (uint32_t i = 0; i < count; i++)
        keys[i] = (uint64_t)requests[i].index << 32 | i;
    uint64_t *sorted =
        sort_by_bits(keys, keys + count, count, 32, bits_for(traffic_per_node(self->traffic)));
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t number = (uint32_t)sorted[i];
        const uint64_t rank =
            requests[number].was_late ? 0 : 1 + longest - requests[number].distance;
        sorted[i] = rank << 32 | number;
    }
    return sort_by_bits(sorted, sorted == keys ? keys + count : keys, count, 32,
                        bits_for(longest + 2));
}

/* Searches at length only while the visits so far are below `allowance`, and else gives in on the
 * deadline sooner. */
static void find_path(struct tailor *self, struct request *request, struct query *query,
                      uint64_t allowance) {
    struct path_search *search = &self->search;
    uint64_t visits = 8 * (uint64_t)request->distance + 64 + 2 * self->guide.ball_size;
    if (path_find(search, query, visits))
        return;
    measure(self, request);
    query->deadline = MAX(query->deadline, request->distance);
    for (uint32_t delay = 1; error_free(self->error);) {
        const uint64_t spare = allowance - MIN(allowance, search->visits);
        if (path_find(search, query, MAX(spare, visits)))
            return;
        query->deadline += delay;
        request->was_late = true;
        if (search->visits >= allowance) {
            delay *= 2;
            visits *= 2;
        }
    }
}

/* Lets the packet use only a `share` of its slack, or else a little more. */
static bool find_paced_path(struct tailor *self, struct query query, double share) {
    const uint32_t distance = query.request->distance;
    const uint32_t slack = query.deadline - MIN(query.deadline, distance);
    for (unsigned eighths = 0; eighths < 4; eighths = 2 * eighths + 1) {
        query.deadline = distance + (uint32_t)(slack * MIN(share + eighths / 8.0, 1));
        if (path_find(&self->search, &query, 2 * (uint64_t)distance + 64))
            return true;
    }
    return false;
}

/* Takes each link of the path found in its first free cycle. Returns the arrival. */
static uint32_t book_path(struct tailor *self, struct paths *paths, uint32_t packet) {
    const struct path_search *search = &self->search;
    const takt_network *network = self->wiring.network;
    uint32_t *steps = paths_add(paths, packet, search->length, self->error);
    uint32_t time = 0;
    for (uint32_t i = 0; steps && i < search->length; i++) {
        const uint32_t link = search->path[i];
        time = first_free_cycle(&self->taken, link, time);
        reserve_cycle(&self->taken, link, time++, self->error);
        steps[i] = path_step(network, time, self->wiring.ports[link]);
    }
    if (time > paths_last_cycle(network))
        refuse(self->error, "the schedule is past the limit of %u cycles on %s; send fewer packets",
               paths_last_cycle(network), network->name);
    return time;
}

/* A node's packets start along different axes, so that all are busy from the first cycle on. */
static uint32_t first_port(const takt_network *network, const struct request *request,
                           enum tactic tactic) {
    return tactic >= SCATTERED ? (uint32_t)hash_pair(STREAM_PLANNER, request->id, 0)
                               : request->index * (network->grid ? 2 : 1);
}

/* Returns whether it beat the best schedule so far, which it then replaces. */
static bool run_pass(struct tailor *self, enum tactic tactic, uint32_t deadline, unsigned effort) {
    const uint32_t count = self->demand.count;
    uint64_t *keys = allocate(2 * (size_t)count, sizeof *keys, self->error);
    const uint64_t *order = keys ? sort_requests(self, keys) : NULL;
    struct progress progress = progress_begin("tailoring the schedule", (double)self->work);
    const uint64_t allowance = self->search.visits + FREE_IN_PASS + self->work;
    struct query query = {
        .taken = &self->taken, .deadline = deadline, .patient = tactic == PATIENT};
    struct paths paths;
    uint32_t cycles = 0;
    uint64_t work = 0;
    reservations_clear(&self->taken);
    paths_init(&paths, traffic_packets(self->traffic), self->error);
    for (uint32_t i = 0; order && i < count && cycles < self->best_cycles; i++) {
        struct request *request = &self->demand.requests[(uint32_t)order[i]];
        query.request = request;
        query.first_port = first_port(self->wiring.network, request, tactic);
        work += work_for(self, request);
        if (tactic != PACED || !find_paced_path(self, query, (double)work / (double)self->work))
            find_path(self, request, &query, allowance + effort * work);
        const uint32_t arrival = book_path(self, &paths, request->id);
        cycles = error_free(self->error) ? MAX(cycles, arrival) : UINT32_MAX;
        if (self->search.length > self->report->longest_distance)
            measure(self, request);
        if (i % BATCH == 0)
            progress_update(&progress, (double)work);
    }
    free(keys);
    const bool better = cycles < self->best_cycles;
    paths_free(better ? &self->best : &paths);
    if (better) {
        self->best = paths;
        self->best_cycles = cycles;
    }
    return better;
}

static bool is_near(const struct tailor *self) {
    const struct tailoring_report *report = self->report;
    const uint32_t congestion =
        MAX(report->port_bound, MAX(report->cut_bound, report->volume_bound));
    return self->best_cycles <= MAX(report->longest_distance + 1, congestion + congestion / 5);
}

/* A small problem is polished to the end, and a large one until it is near its bound. */
static bool is_done(const struct tailor *self) {
    const uint64_t visits = self->search.visits;
    if (!error_free(self->error) || self->best_cycles <= tailoring_lower_bound(self->report))
        return true;
    if (visits == 0)
        return false;
    return visits > FREE_IN_ALL + (is_near(self) ? 0 : MOST_EFFORT * self->work) ||
           dry_run_skips(NANOSECONDS_PER_VISIT * (double)(visits + self->work));
}

/* Tries the tactics, from `*tactic` on, until one meets the deadline. Leaves the best in it. */
static void aim_at(struct tailor *self, uint32_t deadline, unsigned effort, enum tactic *tactic) {
    struct tailoring_report *report = self->report;
    const enum tactic first = *tactic;
    for (unsigned i = 0; i < TACTICS && self->best_cycles > deadline && !is_done(self); i++) {
        const enum tactic next = (first + i) % TACTICS;
        if (self->search.visits > 0 && !self->exact)
            find_distances(self, true);
        if (!run_pass(self, next, MAX(deadline, tailoring_lower_bound(report)), effort))
            continue;
        *tactic = next;
        if (self->best_cycles <= tailoring_lower_bound(report))
            return;
        const uint32_t bound =
            bound_by_bottlenecks(&self->wiring, &self->demand, &self->taken, self->error);
        report->cut_bound = MAX(report->cut_bound, bound);
    }
}

static void squeeze(struct tailor *self) {
    if (!is_near(self) && !is_done(self) && can_squeeze(&self->wiring, self->best_cycles))
        self->best_cycles =
            squeeze_paths(&self->best, traffic_packets(self->traffic), self->best_cycles,
                          tailoring_lower_bound(self->report), &self->demand, &self->search,
                          self->search.visits + SQUEEZE_EFFORT * self->work);
}

/* Too tight a deadline wastes links on detours, so after the bound itself it is bisected. */
static void plan(struct tailor *self, enum tactic tactic) {
    uint32_t missed = tailoring_lower_bound(self->report);
    aim_at(self, missed, QUICK_EFFORT, &tactic);
    squeeze(self);
    missed = MAX(missed, tailoring_lower_bound(self->report) - 1);
    while (!is_done(self) && missed + 1 < self->best_cycles) {
        const uint32_t deadline =
            missed + MAX(MIN((self->best_cycles - missed) / 2, missed / 5), 1);
        aim_at(self, deadline, THOROUGH_EFFORT, &tactic);
        if (self->best_cycles > deadline)
            missed = deadline;
    }
    /* If a gap is left, the bound may be the weak side. */
    if (!is_near(self) && can_squeeze(&self->wiring, self->best_cycles))
        self->report->cut_bound =
            bound_by_annealing(&self->guide, &self->demand, self->report->cut_bound, self->error);
}

struct schedule *tailor_schedule(const takt_network *network, const takt_dead_links *dead,
                                 const struct traffic *traffic, struct tailoring_report *report,
                                 takt_error *error) {
    struct tailor self = {traffic, report, error, .best_cycles = UINT32_MAX};
    if (paths_init(&self.best, traffic_packets(traffic), error) &&
        prepare(&self, network, dead, false))
        plan(&self, dead ? SCATTERED : ORDERED);
    release(&self);
    struct schedule *schedule = path_schedule_create(&self.best, network, traffic, error);
    if (schedule)
        schedule->method = TAILORED_METHOD;
    return schedule;
}

bool tailoring_bounds(const takt_network *network, const takt_dead_links *dead,
                      const struct traffic *traffic, struct tailoring_report *report,
                      takt_error *error) {
    struct tailor self = {traffic, report, .error = error};
    prepare(&self, network, dead, dead != NULL);
    release(&self);
    return error_free(error);
}
