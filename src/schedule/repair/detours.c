/* A detour is taken once in every period, so its hop holds a link in all cycles of one residue.
 * Each detour in turn takes the path that arrives first through the residues that are left. */
#include "schedule/repair/detours.h"

#include "core/progress.h"
#include "core/sharing.h"
#include "core/sort.h"
#include "core/word_map.h"
#include "schedule/repair/stand_ins.h"

enum { TRIES_PER_PERIOD = 4, MOST_STRAGGLERS = 1000, SHORT_PERIOD = 8 };
enum { LINK_BITS = 44, LONGEST_SORTED = (1 << (64 - LINK_BITS)) - 1 };

struct planner {
    const struct detour_request *request;
    takt_error *error;
    struct bypass_search search;
    takt_node *hosts;
    LIST(uint64_t) broken; /* the links to replace, in the low bits; in the order of planning */

    /* Of the period that is being tried. */
    struct detours trial;
    uint64_t *loaded; /* a bit for each link that a detour takes */
    /* Bookings are numbered link * period + residue. A short period has a bit for each, and a
     * longer one the two maps. */
    uint64_t *booked_bits;
    struct word_map booked;
    struct word_map loads; /* by loaded link: its bookings */
};

static bool is_booked(const struct planner *planner, uint64_t link, uint32_t residue) {
    const uint64_t booking = link * planner->trial.period + residue;
    return planner->booked_bits ? bit_test(planner->booked_bits, booking)
                                : word_map_get(&planner->booked, booking) != NOT_MAPPED;
}

static uint32_t first_free_delay(const struct planner *planner, uint64_t link, uint32_t delay) {
    const uint32_t period = planner->trial.period;
    while (is_booked(planner, link, delay % period))
        delay++;
    return delay;
}

static uint32_t load_of(const struct planner *planner, uint64_t link) {
    if (!bit_test(planner->loaded, link))
        return 0;
    uint32_t load = planner->booked_bits ? 0 : word_map_get(&planner->loads, link);
    for (uint32_t residue = 0; planner->booked_bits && residue < planner->trial.period; residue++)
        load += is_booked(planner, link, residue);
    return load;
}

static void book(struct planner *planner, uint64_t link, uint32_t delay) {
    const uint64_t booking = link * planner->trial.period + delay % planner->trial.period;
    if (planner->booked_bits) {
        bit_set(planner->booked_bits, booking);
    } else {
        word_map_put(&planner->booked, booking, 0, planner->error);
        word_map_put(&planner->loads, link, load_of(planner, link) + 1, planner->error);
    }
    bit_set(planner->loaded, link);
}

/* A path's cost is its arrival. One residue stays free for the link's own packet. */
static uint32_t cross(void *context, takt_node node, takt_port port, uint32_t delay) {
    const struct planner *planner = context;
    const uint64_t link = link_number(planner->request->network, node, port);
    const uint32_t load = load_of(planner, link);
    if (load + planner->request->used_ports[port] >= planner->trial.period || delay >= MAX_CYCLES)
        return LINK_BLOCKED;
    return (load ? first_free_delay(planner, link, delay) : delay) + 1;
}

static void list_broken_links(struct planner *planner) {
    const struct detour_request *request = planner->request;
    const takt_network *network = request->network;
    const takt_node *hosts = planner->hosts;
    for (takt_node first = 0; first < network->nodes; first += BATCH)
        for (takt_port port = 0; port < network->ports; port++) {
            takt_node far[BATCH];
            const size_t count = request->used_ports[port] ? MIN(BATCH, network->nodes - first) : 0;
            number_nodes(first, count, far);
            takt_step(network, port, far, count, far);
            for (takt_node i = 0, node = first; i < count; i++, node++) {
                if (far[i] == TAKT_NO_NODE || (hosts[node] == node && hosts[far[i]] == far[i] &&
                                               !link_is_dead(request->dead, node, port)))
                    continue;
                const uint32_t hops = bypass_bound(&planner->search, hosts[node], hosts[far[i]]);
                const uint64_t rank = LONGEST_SORTED - MIN(hops, LONGEST_SORTED);
                (void)list_push(&planner->broken,
                                rank << LINK_BITS | link_number(network, node, port),
                                planner->error);
            }
        }
    sort_words(planner->broken.items, planner->broken.count);
}

static void add_detour(struct planner *planner, takt_node node, takt_port port,
                       const struct bypass_hop *path, size_t count) {
    struct detours *trial = &planner->trial;
    const struct detour detour = {node, port, (uint32_t)trial->hops.count, (uint32_t)count};
    (void)list_push(&trial->list, detour, planner->error);
    for (size_t i = 0; i < count; i++) {
        const struct detour_hop hop = {path[i].cost - 1, path[i].port};
        (void)list_push(&trial->hops, hop, planner->error);
        trial->latencies[port] = MAX(trial->latencies[port], path[i].cost);
    }
}

static bool replace_link(struct planner *planner, uint64_t broken) {
    const takt_network *network = planner->request->network;
    const takt_node node = (takt_node)(broken / network->ports);
    const takt_port port = (takt_port)(broken % network->ports);
    struct bypass_search *search = &planner->search;
    if (!bypass_run(search, planner->hosts[node],
                    planner->hosts[takt_neighbour(network, node, port)], planner->error))
        return false;
    for (size_t i = 0; i < search->path.count; i++) {
        const struct bypass_hop hop = search->path.items[i];
        book(planner, link_number(network, hop.node, hop.port), hop.cost - 1);
    }
    add_detour(planner, node, port, search->path.items, search->path.count);
    return error_free(planner->error);
}

static void delay_own_packets(struct planner *planner, size_t words) {
    const takt_port ports = planner->request->network->ports;
    for (size_t word = 0; word < words; word++)
        for (uint64_t left = planner->loaded[word]; left; left &= left - 1) {
            const uint64_t link = word * 64 + (uint64_t)__builtin_ctzll(left);
            const takt_port port = (takt_port)(link % ports);
            const uint32_t delay =
                planner->request->used_ports[port] ? first_free_delay(planner, link, 0) : 0;
            const struct bypass_hop hop = {(takt_node)(link / ports), delay + 1, port};
            if (delay > 0)
                add_detour(planner, hop.node, port, &hop, 1);
        }
}

static bool begin_trial(struct planner *planner, uint32_t period) {
    const takt_port ports = planner->request->network->ports;
    detours_free(&planner->trial);
    planner->trial.period = period;
    planner->trial.latencies = allocate(ports, sizeof(uint32_t), planner->error);
    for (takt_port port = 0; planner->trial.latencies && port < ports; port++)
        planner->trial.latencies[port] = 1;
    return error_free(planner->error);
}

static bool fit_detours(struct planner *planner) {
    const takt_network *network = planner->request->network;
    const size_t words = ceil_div((uint64_t)network->nodes * network->ports, 64);
    /* A search that is doomed would visit the whole network. */
    planner->search.patience = 1024 * (uint64_t)planner->trial.period * planner->trial.period;
    const uint32_t period = planner->trial.period;
    planner->loaded = allocate(words, sizeof(uint64_t), planner->error);
    planner->booked_bits =
        period <= SHORT_PERIOD ? allocate(words * period, sizeof(uint64_t), planner->error) : NULL;
    bool fits = error_free(planner->error);
    struct progress progress = progress_begin("planning detours", (double)planner->broken.count);
    for (size_t i = 0; fits && i < planner->broken.count; i++) {
        fits = replace_link(planner, planner->broken.items[i] & ((UINT64_C(1) << LINK_BITS) - 1));
        if (i % 16 == 0)
            progress_update(&progress, (double)i);
    }
    if (fits)
        delay_own_packets(planner, words);
    free(planner->loaded);
    free(planner->booked_bits);
    word_map_free(&planner->loads);
    word_map_free(&planner->booked);
    return fits && error_free(planner->error);
}

static uint64_t trial_cycles(const struct planner *planner) {
    const struct detour_request *request = planner->request;
    return request->cycles(request->context, planner->trial.period, planner->trial.latencies);
}

/* The same if no latency were above `most`. */
static uint64_t cycles_within(const struct planner *planner, uint32_t most) {
    const struct detour_request *request = planner->request;
    uint32_t *latencies = allocate(request->network->ports, sizeof *latencies, planner->error);
    for (takt_port port = 0; latencies && port < request->network->ports; port++)
        latencies[port] = MIN(planner->trial.latencies[port], most);
    const uint64_t cycles =
        latencies ? request->cycles(request->context, planner->trial.period, latencies)
                  : UINT64_MAX;
    free(latencies);
    return cycles;
}

static uint32_t arrival_of(const struct detours *detours, size_t index) {
    const struct detour detour = detours->list.items[index];
    return detour.hop_count ? detours->hops.items[detour.first_hop + detour.hop_count - 1].delay + 1
                            : 0;
}

/* The slowest detour of a port sets its latency, and often a few are slow only because they came
 * last. This moves them to the front; false if they are too many, or not worth another trial. */
static bool promote_stragglers(struct planner *planner, uint64_t fewest) {
    const struct detours *trial = &planner->trial;
    uint32_t slowest = 0;
    for (takt_port port = 0; port < planner->request->network->ports; port++)
        slowest = MAX(slowest, trial->latencies[port]);
    const uint32_t goal = (slowest - 1) / trial->period * trial->period;
    uint64_t *broken = planner->broken.items;
    size_t count = 0;
    for (size_t i = 0; i < planner->broken.count; i++)
        count += arrival_of(trial, i) > goal;
    if (goal == 0 || count > 2 + MIN(planner->broken.count / 32, MOST_STRAGGLERS) ||
        cycles_within(planner, goal) >= fewest)
        return false;
    bool moved = false;
    for (size_t i = 0, front = 0; i < planner->broken.count; i++)
        if (arrival_of(trial, i) > goal) {
            const uint64_t straggler = broken[i];
            moved |= i >= count;
            memmove(broken + front + 1, broken + front, (i - front) * sizeof *broken);
            broken[front++] = straggler;
        }
    return moved;
}

/* Keeps in `best` whatever takes fewer cycles than `fewest`. */
static void try_period(struct planner *planner, struct detours *best, uint64_t *fewest) {
    const uint32_t period = planner->trial.period;
    for (int tries = 0; tries < TRIES_PER_PERIOD && fit_detours(planner); tries++) {
        const uint64_t cycles = trial_cycles(planner);
        const bool again = promote_stragglers(planner, MIN(cycles, *fewest));
        if (cycles < *fewest) {
            *fewest = cycles;
            detours_free(best);
            *best = planner->trial;
            planner->trial = (struct detours){0};
        }
        if (!again || !begin_trial(planner, period))
            return;
    }
}

/* Long periods are tried more sparsely, above all after a trial that did not get far. */
static uint32_t next_period(const struct planner *planner, uint32_t period, uint64_t fewest) {
    const bool far_off =
        period > 8 && fewest == UINT64_MAX && 2 * planner->trial.list.count < planner->broken.count;
    return period + 1 + period / (far_off ? 2 : 6);
}

/* Once there is a result, further trials get a budget, and none if it is far too long to run. */
static bool is_worth_more(const struct planner *planner, uint64_t fewest) {
    const uint64_t budget = 2000000 + 100 * (uint64_t)planner->broken.count;
    return fewest == UINT64_MAX || (fewest <= MAX_CYCLES && planner->search.expanded < budget);
}

bool detours_plan(struct detours *detours, const struct detour_request *request,
                  takt_error *error) {
    struct planner planner = {
        request, error, .search = {request->network, request->dead, cross, &planner, .greed = 1}};
    *detours = (struct detours){0};
    if (bypass_init(&planner.search, error))
        planner.hosts = choose_stand_ins(&planner.search, request->reach, error);
    if (error_free(error))
        list_broken_links(&planner);
    uint64_t fewest = UINT64_MAX;
    /* A trial begins with latencies of 1, which give a bound for it and all longer periods. */
    for (uint32_t period = 1; period <= MAX_PERIOD && is_worth_more(&planner, fewest) &&
                              begin_trial(&planner, period) && trial_cycles(&planner) < fewest;
         period = next_period(&planner, period, fewest))
        try_period(&planner, detours, &fewest);
    detours->hosts = planner.hosts;
    detours_free(&planner.trial);
    bypass_free(&planner.search);
    free(planner.broken.items);
    return error_free(error) &&
           (fewest < UINT64_MAX ||
            refuse(error,
                   "the faults of %s leave a link that more than %d detours would share; fail "
                   "fewer",
                   request->network->name, MAX_PERIOD));
}

void detours_free(struct detours *detours) {
    sharing_free(detours->latencies);
    sharing_free(detours->hosts);
    sharing_free(detours->list.items);
    sharing_free(detours->hops.items);
    *detours = (struct detours){0};
}
