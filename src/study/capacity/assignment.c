/* The optimum has a variable for every offset on every ring, but nearly all offsets simply take
 * their cheapest ring at the right prices. So we guess the prices, let Clp move only the offsets
 * that are nearly as cheap elsewhere, and offer it more until its own prices favour no other. */
#include "study/capacity/assignment.h"

#include "core/float_bits.h"
#include "core/progress.h"
#include "core/sharing.h"
#include "core/sort.h"
#include "study/capacity/balance.h"

#include <math.h>
#include <string.h>

enum { TUNING_ROUNDS = 60, FIRST_MOVES_PER_RING = 4 };

/* Up to this size the linear program is quick even after a poor guess. */
enum { FEW_OFFSETS = 1 << 16, REFINING_ROUNDS_PER_RING = 16 };

bool assignment_init(struct assignment *assignment, const struct rings *rings, takt_error *error) {
    *assignment = (struct assignment){
        allocate_huge((size_t)rings->nodes * rings->count * sizeof(double), error),
        allocate(rings->count, sizeof(double), error),
        allocate(rings->count, sizeof(double), error)};
    for (uint32_t ring = 0; assignment->prices && ring < rings->count; ring++)
        assignment->prices[ring] = 1;
    return assignment->shares && assignment->loads && assignment->prices;
}

void assignment_free(struct assignment *assignment) {
    sharing_free(assignment->shares);
    free(assignment->loads);
    free(assignment->prices);
}

double assignment_busiest(const struct assignment *assignment, const struct rings *rings) {
    double busiest = 0;
    for (uint32_t ring = 0; ring < rings->count; ring++)
        busiest = MAX(busiest, assignment->loads[ring]);
    return busiest;
}

uint32_t assignment_long_trip(const struct assignment *assignment, const struct rings *rings,
                              takt_error *error) {
    double *by_hops = allocate_huge(rings->nodes * sizeof *by_hops, error);
    const double *share = assignment->shares;
    for (uint32_t offset = 0; by_hops && offset < rings->nodes; offset++)
        for (uint32_t ring = 0; ring < rings->count; ring++, share++)
            if (*share > 0)
                by_hops[(size_t)rings_hops(rings, ring, offset)] += rings->traffic[offset] * *share;
    uint32_t hops = rings->nodes - 1;
    double spare = 0.002 * assignment_busiest(assignment, rings);
    while (by_hops && hops > 1 && (spare -= by_hops[hops] * hops) > 0)
        hops--;
    free(by_hops);
    return hops;
}

static void add_up_loads(struct assignment *assignment, const struct rings *rings) {
    memset(assignment->loads, 0, rings->count * sizeof *assignment->loads);
    for (uint32_t offset = 1; offset < rings->nodes; offset++) {
        const double *shares = assignment->shares + (size_t)offset * rings->count;
        for (uint32_t ring = 0; ring < rings->count; ring++)
            if (shares[ring] > 0)
                assignment->loads[ring] +=
                    rings->traffic[offset] * shares[ring] * rings_hops(rings, ring, offset);
    }
}

/* After rings_price(). */
static bool check_reach(const struct rings *rings, takt_error *error) {
    for (uint32_t offset = 1; offset < rings->nodes; offset++)
        if (rings->traffic[offset] > 0 && isinf(rings->costs[offset]))
            return refuse(error,
                          "no single ring leads from node 0 to node %u; add a step such as 1, or "
                          "let packets change rings with --switched",
                          offset);
    return true;
}

bool assign_shortest(struct assignment *assignment, struct rings *rings, takt_error *error) {
    for (uint32_t ring = 0; ring < rings->count; ring++)
        assignment->prices[ring] = 1;
    rings_price(rings, assignment->prices, assignment->loads);
    for (uint32_t offset = 1; offset < rings->nodes; offset++) {
        double *shares = assignment->shares + (size_t)offset * rings->count;
        const float fewest = rings->costs[offset];
        double ties = 0;
        for (uint32_t ring = 0; ring < rings->count; ring++)
            ties += shares[ring] = !isinf(fewest) && rings_hops(rings, ring, offset) == fewest;
        for (uint32_t ring = 0; ties > 1 && ring < rings->count; ring++)
            shares[ring] /= ties;
    }
    add_up_loads(assignment, rings);
    return check_reach(rings, error);
}

struct move {
    uint32_t offset, ring;
};

/* An offset's home is its cheapest ring at the guessed prices. */
struct optimiser {
    const struct rings *rings;
    takt_error *error;
    struct balance *balance;
    double *guess;
    uint64_t *offered; /* a bit for each offset and ring */
    LIST(struct move) moves;
    uint64_t *wishes; /* how unlikely an offset's move is, and the offset */
    uint32_t *wished; /* by offset: the ring */
};

/* The cheapest ring that the offset has not been offered, and what it would save on a packet. */
static double best_new_ring(const struct optimiser *self, const double *prices, uint32_t offset,
                            uint32_t *best) {
    const struct rings *rings = self->rings;
    double known = INFINITY;
    double fresh = INFINITY;
    for (uint32_t ring = 0; ring < rings->count; ring++) {
        const double hops = rings_hops(rings, ring, offset);
        /* The guess breaks ties among rings that cost nothing. */
        const double cost = (prices[ring] + 1e-14 * self->guess[ring]) * hops;
        if (ring == rings->cheapest[offset] ||
            bit_test(self->offered, (size_t)offset * rings->count + ring)) {
            known = MIN(known, cost);
        } else if (cost < fresh) {
            fresh = cost;
            *best = ring;
        }
    }
    return known - fresh;
}

/* Moves are offered by rising extra cost, and those of offsets with much traffic sooner. */
static uint64_t wish_for(const struct optimiser *self, uint32_t offset, uint32_t ring) {
    const struct rings *rings = self->rings;
    const double dearer =
        self->guess[ring] * rings_hops(rings, ring, offset) / rings->costs[offset];
    const double weight =
        rings->traffic[offset] * rings_hops(rings, rings->cheapest[offset], offset);
    const double doubt = (MAX(dearer - 1, 0) + 1e-4) / weight;
    return double_bits(doubt) / RINGS_MOST_NODES * RINGS_MOST_NODES + offset;
}

static bool offer(struct optimiser *self, struct move move) {
    const struct rings *rings = self->rings;
    const uint32_t home = rings->cheapest[move.offset];
    const double traffic = rings->traffic[move.offset];
    bit_set(self->offered, (size_t)move.offset * rings->count + move.ring);
    return list_push(&self->moves, move, self->error) &&
           balance_offer(self->balance, move.offset, 2, (const uint32_t[]){home, move.ring},
                         (const double[]){-traffic * rings_hops(rings, home, move.offset),
                                          traffic * rings_hops(rings, move.ring, move.offset)});
}

/* Offers up to `most` moves that each save more than `least_saving`. False if there is none. */
static bool offer_moves(struct optimiser *self, const double *prices, double least_saving,
                        size_t most) {
    const struct rings *rings = self->rings;
    size_t count = 0;
    for (uint32_t offset = 1; offset < rings->nodes; offset++)
        if (rings->traffic[offset] > 0 &&
            rings->traffic[offset] * best_new_ring(self, prices, offset, &self->wished[offset]) >
                least_saving)
            self->wishes[count++] = wish_for(self, offset, self->wished[offset]);
    sort_words(self->wishes, count);
    for (size_t i = 0; i < MIN(count, most); i++) {
        const uint32_t offset = (uint32_t)(self->wishes[i] % RINGS_MOST_NODES);
        if (!offer(self, (struct move){offset, self->wished[offset]}))
            return false;
    }
    return count > 0;
}

static void read_solution(const struct optimiser *self, struct assignment *assignment) {
    const struct rings *rings = self->rings;
    memset(assignment->shares, 0, (size_t)rings->nodes * rings->count * sizeof(double));
    for (uint32_t offset = 1; offset < rings->nodes; offset++)
        assignment->shares[(size_t)offset * rings->count + rings->cheapest[offset]] =
            !isinf(rings->costs[offset]);
    for (size_t i = 0; i < self->moves.count; i++) {
        const struct move move = self->moves.items[i];
        double *shares = assignment->shares + (size_t)move.offset * rings->count;
        double *home = &shares[rings->cheapest[move.offset]];
        const double part = balance_part(self->balance, i);
        shares[move.ring] = part > *home - 1e-12 ? *home : part;
        *home -= shares[move.ring];
    }
    add_up_loads(assignment, rings);
}

static void optimise(struct optimiser *self, struct assignment *assignment) {
    const struct rings *rings = self->rings;
    size_t most = (size_t)FIRST_MOVES_PER_RING * rings->count;
    double busiest = 0;
    offer_moves(self, self->guess, -INFINITY, most);
    /* All the moves that are passed over could save a billionth together. */
    while (balance_solve(self->balance, &busiest, assignment->prices) &&
           offer_moves(self, assignment->prices, 1e-9 * busiest / rings->nodes, most)) {
        progress_pulse("balancing the rings");
        most = MIN(most + most / 16, rings->nodes);
    }
    if (error_free(self->error))
        read_solution(self, assignment);
}

/* A few heavy offsets can stall the tuning far from the right prices, and then the program needs a
 * good part of all offsets. Here a move is a whole assignment, the cheapest at some prices. Trials
 * stay near the best prices so far, since the linear program's own prices swing widely. */
static void refine_guess(struct rings *rings, double *guess, double *scratch, takt_error *error) {
    const uint32_t count = rings->count;
    double *first_loads = scratch;
    double *trial = scratch + count;
    double *changes = scratch + 2 * (size_t)count;
    uint32_t *all = allocate(count, sizeof *all, error);
    double bound = rings_price(rings, guess, first_loads);
    double busiest = INFINITY;
    struct balance *balance =
        all && !isinf(bound) ? balance_new(count, first_loads, 1, error) : NULL;
    for (uint32_t round = 0;
         balance && round < REFINING_ROUNDS_PER_RING * count &&
         balance_solve(balance, &busiest, trial) && busiest > bound * (1 + 1e-5);
         round++) {
        double total = 0;
        for (uint32_t ring = 0; ring < count; ring++)
            total += guess[ring];
        for (uint32_t ring = 0; ring < count; ring++)
            trial[ring] = MAX(0.9 * guess[ring] / total + 0.1 * trial[ring], 1e-12);
        const double tried = rings_price(rings, trial, changes);
        if (tried > bound)
            memcpy(guess, trial, count * sizeof *guess);
        bound = MAX(bound, tried);
        for (uint32_t ring = 0; ring < count; ring++) {
            all[ring] = ring;
            changes[ring] -= first_loads[ring];
        }
        balance_offer(balance, 0, count, all, changes);
    }
    balance_free(balance);
    free(all);
}

bool assign_optimal(struct assignment *assignment, struct rings *rings, takt_error *error) {
    const size_t count = rings->count;
    struct optimiser self = {
        .rings = rings,
        .error = error,
        .guess = allocate(4 * count, sizeof(double), error), /* and the scratch for tuning it */
        .offered = allocate(ceil_div(rings->nodes * count, 64), sizeof(uint64_t), error),
        .wishes = allocate(rings->nodes, sizeof(uint64_t), error),
        .wished = allocate(rings->nodes, sizeof(uint32_t), error)};
    if (error_free(error)) {
        for (size_t ring = 0; ring < count; ring++)
            self.guess[ring] = MAX(assignment->prices[ring], 1e-12);
        rings_tune_prices(rings, self.guess, INFINITY, &(unsigned){TUNING_ROUNDS},
                          self.guess + count);
        if (rings->nodes > FEW_OFFSETS)
            refine_guess(rings, self.guess, self.guess + count, error);
        rings_price(rings, self.guess, assignment->loads);
        if (check_reach(rings, error) &&
            (self.balance = balance_new(rings->count, assignment->loads, rings->nodes, error)))
            optimise(&self, assignment);
    }
    balance_free(self.balance);
    free(self.guess);
    free(self.offered);
    free(self.moves.items);
    free(self.wishes);
    free(self.wished);
    return error_free(error);
}
