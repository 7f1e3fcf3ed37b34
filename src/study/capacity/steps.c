#include "study/capacity/steps.h"

#include "core/float_bits.h"
#include "core/random.h"
#include "study/capacity/assignment.h"

#include <math.h>
#include <string.h>

/* Work is counted in units of roughly a nanosecond. */
#define CLIMBING_WORK 1.5e9
#define LISTING_WORK 2e9
/* Capacities that differ by less are a tie. */
#define TIE 1e-6

enum {
    CLIMBS = 8,
    LISTS = 64,
    EXACT_LINKS = 1 << 14, /* larger sets are ranked by their bound alone */
    MOST_CANDIDATES = 32
};

/* One task's state. A slot is a ring, or a pair of opposite ones. */
struct trial {
    const struct step_search *search;
    takt_error *error;
    uint32_t width, slots, choices; /* a slot's step runs from 1 to `choices` */
    struct rings rings;
    struct assignment assignment;
    double prices[MOST_SEARCHED_RINGS], scratch[3 * MOST_SEARCHED_RINGS];
    double work_left;
    uint64_t key, draws;
};

static double pricing_work(const struct step_search *search) {
    return search->nodes * (2 + search->rings / 6.0) + 20.0 * search->rings;
}

static bool is_exact(const struct step_search *search) {
    return search->nodes * search->rings <= EXACT_LINKS;
}

static uint32_t slots_of(const struct step_search *search) {
    return search->paired ? search->rings / 2 : search->rings;
}

/* Half-way round, a ring is its own opposite. */
static uint32_t choices_of(const struct step_search *search) {
    return search->paired ? (search->nodes - search->distinct) / 2 : search->nodes - 1;
}

static void level_prices(struct trial *trial) {
    for (uint32_t ring = 0; ring < trial->rings.count; ring++)
        trial->prices[ring] = 1;
}

static bool trial_init(struct trial *trial, const struct step_search *search, double work,
                       takt_error *error) {
    *trial = (struct trial){.search = search,
                            .error = error,
                            .width = search->paired ? 2 : 1,
                            .slots = slots_of(search),
                            .choices = choices_of(search),
                            .work_left = work * search->effort};
    return rings_init(&trial->rings, search->nodes, search->rings, search->traffic, error) &&
           (!is_exact(search) || assignment_init(&trial->assignment, &trial->rings, error));
}

static void trial_free(struct trial *trial) {
    rings_free(&trial->rings);
    assignment_free(&trial->assignment);
}

static bool may_go_on(const struct trial *trial) {
    return trial->work_left > 0 && error_free(trial->error);
}

static uint32_t step_in(const struct trial *trial, uint32_t slot) {
    return trial->rings.steps[slot * trial->width];
}

static void set_slot(struct trial *trial, uint32_t slot, uint32_t step) {
    if (step_in(trial, slot) != step)
        trial->work_left -= 2.0 * trial->width * trial->rings.nodes;
    rings_set_step(&trial->rings, slot * trial->width, step);
    if (trial->width == 2)
        rings_set_step(&trial->rings, 2 * slot + 1, trial->rings.nodes - step);
}

/* The load of the busiest ring, or infinity as soon as that is sure to be above `limit`. */
static double measure(struct trial *trial, double limit) {
    const struct step_search *search = trial->search;
    const size_t price_bytes = search->rings * sizeof(double);
    unsigned rounds = 40;
    double load =
        rings_tune_prices(&trial->rings, trial->prices, MIN(limit, 1e30), &rounds, trial->scratch);
    trial->work_left -= rounds * pricing_work(search);
    if (load <= limit && !isinf(load) && is_exact(search)) {
        memcpy(trial->assignment.prices, trial->prices, price_bytes);
        if (!assign_optimal(&trial->assignment, &trial->rings, trial->error))
            return INFINITY;
        load = assignment_busiest(&trial->assignment, &trial->rings);
        trial->work_left -= 2e5 + 2e4 * search->rings + 150 * pricing_work(search);
    }
    return load <= limit ? load : INFINITY;
}

/* A float's bits keep its order, and round away what Clp leaves uncertain. */
static uint64_t score_of(double load, uint64_t cable) {
    const float rounded = (float)(load * (1 + 1e-8));
    return (uint64_t)float_bits(rounded) << 32 | cable;
}

static double load_of(uint64_t score) {
    const uint32_t bits = (uint32_t)(score >> 32);
    float load = 0;
    memcpy(&load, &bits, sizeof load);
    return score == NO_SCORE ? INFINITY : load;
}

static bool keep_if_best(const struct trial *trial, double load, struct finding *found) {
    const uint64_t score = score_of(load, rings_cable(&trial->rings));
    if (isinf(load) || score >= found->score)
        return false;
    found->score = score;
    for (uint32_t ring = 0; ring < trial->rings.count; ring++)
        found->values[ring] = trial->rings.steps[ring];
    return true;
}

bool steps_can_list(const struct step_search *search) {
    const uint32_t slots = slots_of(search) - search->distinct;
    const uint32_t choices = choices_of(search) - (search->distinct ? slots : 0);
    double work = 4 * pricing_work(search) + 10 * LISTS;
    for (uint32_t slot = 1; slot <= slots; slot++)
        work *= (choices + slot - 1.0) / slot;
    return is_exact(search) && work <= LISTING_WORK * search->effort;
}

/* The steps never fall, so that each set comes once. Distinct ones rise, and the first stays. */
static bool next_set(const struct trial *trial, uint32_t *steps) {
    const uint32_t rise = trial->search->distinct;
    uint32_t slot = trial->slots;
    while (slot > rise && steps[slot - 1] + rise * (trial->slots - slot) == trial->choices)
        slot--;
    if (slot == rise)
        return false;
    for (uint32_t step = steps[--slot] + 1; slot < trial->slots; slot++, step += rise)
        steps[slot] = step;
    return true;
}

static void try_set(struct trial *trial, const uint32_t *steps, struct finding *found) {
    for (uint32_t slot = 0; slot < trial->slots; slot++)
        set_slot(trial, slot, steps[slot]);
    level_prices(trial);
    const uint64_t best = MIN(found->score, trial->search->so_far.score);
    const bool less_cable = rings_cable(&trial->rings) < (uint32_t)best;
    keep_if_best(trial, measure(trial, load_of(best) * (less_cable ? 1 + TIE : 1 - TIE)), found);
}

static bool list_some(const void *context, uint64_t task, struct finding *found,
                      takt_error *error) {
    struct trial trial;
    /* Sets that come close cost more than steps_can_list() allows for. */
    bool more = trial_init(&trial, context, 3 * LISTING_WORK / LISTS, error);
    uint32_t steps[MOST_SEARCHED_RINGS] = {0};
    for (uint32_t slot = 0; slot < trial.slots; slot++)
        steps[slot] = 1 + slot * trial.search->distinct;
    for (uint64_t number = 0; more && may_go_on(&trial); number++) {
        if (number % LISTS == task)
            try_set(&trial, steps, found);
        more = next_set(&trial, steps);
    }
    trial_free(&trial);
    return !more;
}

struct tasks steps_list_all(const struct step_search *search) {
    return (struct tasks){LISTS, 0, list_some, search};
}

static uint32_t draw(struct trial *trial, uint32_t count) {
    return (uint32_t)(hash_pair(trial->key, trial->draws++, 0) % count);
}

/* Half of the draws favour short steps, which suit local traffic. */
static uint32_t draw_step(struct trial *trial) {
    const uint32_t half = trial->rings.nodes / 2;
    const uint32_t longest = draw(trial, 2) ? half : 1U << draw(trial, bits_for(half) + 1);
    const uint32_t step = 1 + draw(trial, MIN(longest, half));
    return trial->width == 1 && draw(trial, 2) ? trial->rings.nodes - step : step;
}

/* Whether a set of distinct steps rules this one out, beside those in the first slots. */
static bool is_taken(const struct trial *trial, uint32_t slots, uint32_t step) {
    bool taken = step > trial->choices;
    for (uint32_t slot = 0; trial->search->distinct && slot < slots && !taken; slot++)
        taken = step_in(trial, slot) == step;
    return taken;
}

/* The starts are the best set so far, then steps in progressions: 1, 1, 1; 1, 2, 3; 1, 3, 5; ... */
static void set_start(struct trial *trial, uint64_t task) {
    const struct step_search *search = trial->search;
    const uint32_t strides[] = {2, 1, 0, 6};
    const bool builds_on = !search->paired && search->so_far.score != NO_SCORE && task % 2;
    for (uint32_t slot = 0; slot < trial->slots; slot++) {
        const uint32_t ring = slot * trial->width;
        const uint32_t step = 1 + ring / 2 * strides[task / 2 % 4] % (search->nodes / 2);
        uint32_t start = builds_on  ? (uint32_t)search->so_far.values[slot]
                         : ring % 2 ? search->nodes - step
                                    : step;
        while (is_taken(trial, slot, start))
            start = start % trial->choices + 1;
        set_slot(trial, slot, start);
    }
    level_prices(trial);
}

/* What the traffic would cost with the slot's rings, at the mean price, beside the costs that
 * rings_price() found without them. */
static double cost_with(const struct trial *trial, uint32_t slot, float price) {
    const struct rings *rings = &trial->rings;
    const float *hops = rings->hops + (size_t)slot * trial->width * rings->stride;
    const float *opposite = hops + (trial->width - 1) * rings->stride;
    double sum = 0;
    for (uint32_t offset = 1; offset < rings->nodes; offset++) {
        const float cost = price * MIN(hops[offset], opposite[offset]);
        const float capped = MIN(rings->costs[offset], 1e20F);
        sum += rings->traffic[offset] * MIN(cost, capped);
    }
    return sum;
}

/* Gives the slot the most promising of a few other steps, and the mean price. */
static void change_slot(struct trial *trial, uint32_t slot) {
    const uint32_t before = step_in(trial, slot);
    double *own_prices = trial->prices + (size_t)slot * trial->width;
    double price = 0;
    for (uint32_t ring = 0; ring < trial->rings.count; ring++)
        price += trial->prices[ring] / trial->rings.count;
    own_prices[0] = own_prices[trial->width - 1] = 1e30;
    rings_price(&trial->rings, trial->prices, trial->scratch);
    own_prices[0] = own_prices[trial->width - 1] = price;
    trial->work_left -= pricing_work(trial->search);
    uint32_t best = before;
    double least = INFINITY;
    for (uint32_t left = MOST_CANDIDATES >> draw(trial, 6); left > 0; left--) {
        const uint32_t step = draw_step(trial);
        if (is_taken(trial, trial->slots, step))
            continue;
        set_slot(trial, slot, step);
        const double cost = step == before ? INFINITY : cost_with(trial, slot, (float)price);
        trial->work_left -= trial->rings.nodes + 30;
        best = cost < least ? step : best;
        least = MIN(least, cost);
    }
    set_slot(trial, slot, best);
}

static bool try_change(struct trial *trial, double limit, double *load) {
    double prices[MOST_SEARCHED_RINGS];
    const uint32_t fixed = trial->search->distinct;
    if (trial->slots == fixed)
        return false;
    const uint32_t slot = fixed + draw(trial, trial->slots - fixed);
    const uint32_t before = step_in(trial, slot);
    memcpy(prices, trial->prices, trial->rings.count * sizeof *prices);
    change_slot(trial, slot);
    const double changed = step_in(trial, slot) == before ? INFINITY : measure(trial, limit);
    if (isinf(changed)) {
        set_slot(trial, slot, before);
        memcpy(trial->prices, prices, trial->rings.count * sizeof *prices);
        return false;
    }
    *load = changed;
    return true;
}

/* Under uniform traffic, multiplying all steps by a unit changes only the cable. */
static void try_multiples(struct trial *trial, struct finding *found) {
    const uint64_t nodes = trial->rings.nodes;
    for (uint32_t offset = 2; offset < nodes; offset++)
        if (trial->rings.traffic[offset] != trial->rings.traffic[1])
            return;
    const struct finding plain = *found;
    for (uint32_t unit = 2; unit <= nodes / 2; unit++) {
        uint64_t score = plain.score >> 32 << 32;
        for (uint32_t ring = 0; ring < trial->rings.count && score < found->score; ring++)
            score += (uint64_t)abs(
                signed_step((uint32_t)(plain.values[ring] * unit % nodes), (uint32_t)nodes));
        if (score >= found->score || common_factor(unit, (uint32_t)nodes) > 1)
            continue;
        found->score = score;
        for (uint32_t ring = 0; ring < trial->rings.count; ring++)
            found->values[ring] = plain.values[ring] * unit % nodes;
    }
}

/* Takes any change for the better, and when none comes for long, one for the worse. */
static bool climb(const void *context, uint64_t task, struct finding *found, takt_error *error) {
    const struct step_search *search = context;
    struct trial trial;
    if (trial_init(&trial, search, CLIMBING_WORK / CLIMBS, error)) {
        trial.key = hash_pair(random_key(search->seed, STREAM_SEARCH), task, search->paired);
        set_start(&trial, task);
        double load = measure(&trial, INFINITY);
        keep_if_best(&trial, load, found);
        const unsigned most_kicks = steps_can_list(search) ? 1 : 100;
        for (unsigned failures = 0, kicks = 0; may_go_on(&trial) && kicks < most_kicks;) {
            const bool kick = failures > 16 * trial.slots;
            kicks += kick;
            failures = try_change(&trial, kick ? INFINITY : load * (1 - TIE), &load) || kick
                           ? 0
                           : failures + 1;
            kicks = keep_if_best(&trial, load, found) ? 0 : kicks;
        }
        if (found->score != NO_SCORE && !search->distinct)
            try_multiples(&trial, found);
    }
    trial_free(&trial);
    return false;
}

struct tasks steps_climb(const struct step_search *search) {
    return (struct tasks){CLIMBS, 0, climb, search};
}
