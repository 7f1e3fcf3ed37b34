/* Estimates every split from its port loads, and grows the trees of the most promising few. */
#include "schedule/forest/planner.h"

#include "schedule/forest/bounds.h"
#include "schedule/forest/forest_schedule.h"
#include "schedule/forest/split.h"

enum {
    BYTES_PER_BRANCH = 40, /* at least */
    BYTES_PER_OFFSET = 8,  /* in a tabulated locator */
    SHORTLIST = 4,
    TRIES = 48, /* on each split */
    TARGETS = 4 /* targets between a split's estimate and the best so far */
};

struct shortlist {
    struct split splits[SHORTLIST]; /* by rising estimate */
    unsigned count;
    uint32_t limit; /* the estimate that a split must beat to get on it */
};

static struct split split_of(const takt_network *network, digit_set first, digit_set cut) {
    return (struct split){
        .sides = {box_of(network, first), box_of(network, all_digits(network) & ~first & ~cut)},
        .cut = box_of(network, cut)};
}

/* The low digits for the prefix and the high ones for the suffix, with the fewest cycles. */
static struct split two_sided_split(const takt_network *network) {
    struct split best = {0};
    uint64_t least = UINT64_MAX;
    for (unsigned low = 0; low < network->digit_count; low++) {
        const struct split split = split_of(network, (1U << low) - 1, 0);
        uint64_t cost = (uint64_t)(split.sides[0].cycles + split.sides[1].cycles) << 32 |
                        (split.sides[0].count + split.sides[1].count);
        if (cost < least) {
            least = cost;
            best = split;
        }
    }
    return best;
}

static const struct construction {
    bool (*fits)(const struct split *split, uint32_t cycles);
    bool (*try)(const struct split *split, uint32_t target, uint32_t seed, struct draft *draft,
                takt_error *error);
} overlap = {overlap_fits, overlap_try}, stairs = {stairs_fits, stairs_try},
  diagonal = {diagonal_fits, diagonal_try};

static const struct construction *construction_of(const struct split *split) {
    if (!split->cut.digits)
        return &overlap;
    return split->detour == DIAGONAL ? &diagonal : &stairs;
}

static void consider(struct shortlist *list, struct split split) {
    const struct construction *construction = construction_of(&split);
    if (!split.sides[0].digits || !split.sides[1].digits ||
        !construction->fits(&split, list->limit - 1))
        return;
    split.estimate = list->limit - 1;
    for (uint32_t too_few = 0; too_few + 1 < split.estimate;) {
        const uint32_t middle = too_few + (split.estimate - too_few) / 2;
        *(construction->fits(&split, middle) ? &split.estimate : &too_few) = middle;
    }
    unsigned index = MIN(list->count, SHORTLIST - 1);
    for (; index > 0 && list->splits[index - 1].estimate > split.estimate; index--)
        list->splits[index] = list->splits[index - 1];
    list->splits[index] = split;
    list->count = MIN(list->count + 1, SHORTLIST);
    if (list->count == SHORTLIST)
        list->limit = list->splits[SHORTLIST - 1].estimate;
}

/* The digits of `among` that have the same size and wiring as its lowest one. */
static digit_set lowest_alike(const takt_network *network, digit_set among) {
    const takt_digit *lowest = &network->digits[__builtin_ctz(among)];
    digit_set alike = 0;
    for (unsigned i = 0; i < network->digit_count; i++) {
        bool partial = i + 1 == network->digit_count && !digit_paths_are_shortest(network);
        const takt_digit *digit = &network->digits[i];
        if (digit == lowest ||
            (digit->side == lowest->side && digit->wiring == lowest->wiring && !partial))
            alike |= 1U << i;
    }
    return alike & among;
}

/* The next choice of digits for side 0, or 0 after the last. Like digits are interchangeable, so
 * only the lowest few of each group are tried. */
static digit_set next_side(const takt_network *network, digit_set side, digit_set among) {
    while (among) {
        const digit_set group = lowest_alike(network, among);
        const digit_set left = group & ~side;
        if (left)
            return side | (left & -left);
        side &= ~group;
        among &= ~group;
    }
    return 0;
}

static void consider_cut(struct shortlist *list, const takt_network *network, digit_set cut,
                         enum detour_rule detour) {
    const digit_set among = all_digits(network) & ~cut;
    for (digit_set side = next_side(network, 0, among); side;
         side = next_side(network, side, among)) {
        struct split split = split_of(network, side, cut);
        split.detour = detour;
        consider(list, split);
    }
}

static bool improve(struct draft *draft, const takt_network *network, enum detour_rule detour,
                    takt_error *error) {
    const uint32_t lower_bound = schedule_lower_bound(network);
    if (draft->forest.cycles <= lower_bound)
        return true;
    struct shortlist list = {.limit = draft->forest.cycles};
    if (detour != DIAGONAL)
        consider_cut(&list, network, 0, SHORTEST);
    for (digit_set left = all_digits(network); left; left &= ~lowest_alike(network, left))
        consider_cut(&list, network, left & -left, detour);
    /* In branches. Further tries should cost less than running one permutation. */
    const uint64_t work_limit = MIN(8000 + network->nodes / 32, 200000);
    draft->work = 0;
    for (uint32_t try = 0; try < TRIES; try++)
        for (unsigned i = 0; i < list.count; i++) {
            const struct split *split = &list.splits[i];
            const uint32_t least = MAX(split->estimate, lower_bound);
            if (least >= draft->forest.cycles || (try > 0 && draft->work > work_limit))
                continue;
            uint32_t target = least + (uint32_t)((uint64_t)(draft->forest.cycles - least) *
                                                 (try % TARGETS) / TARGETS);
            if (!construction_of(split)->try(split, target, try, draft, error))
                return false;
        }
    return true;
}

bool planner_check_memory(const takt_network *network, double bytes, const char *remedy,
                          takt_error *error) {
    return memory_check(bytes, "planning a schedule for", network->name,
                        *remedy ? remedy : "a smaller network", error);
}

static bool take_detours(struct draft *draft, const takt_network *network, takt_error *error) {
    if (!improve(draft, network, TWO_HOPS, error) || !improve(draft, network, DIAGONAL, error))
        return false;
    return draft->locator.field_count > 0 ||
           (planner_check_memory(network, (double)BYTES_PER_OFFSET * network->nodes,
                                 "leave out --method", error) &&
            locator_tabulate(&draft->locator, &draft->forest, network, error));
}

double planner_branches(const takt_network *network) {
    const struct split split = two_sided_split(network);
    return (double)split.sides[0].count + split.sides[1].count;
}

struct schedule *planner_build(const takt_network *network, enum freedom freedom,
                               takt_error *error) {
    const struct split split =
        freedom == ONE_SIDED ? split_of(network, 0, 0) : two_sided_split(network);
    const double branches = (double)split.sides[0].count + split.sides[1].count;
    if (!planner_check_memory(network, branches * BYTES_PER_BRANCH,
                              freedom == ONE_SIDED ? "leave out --method" : "", error))
        return NULL;
    struct draft draft = {.forest.cycles = UINT32_MAX};
    if (!overlap_try(&split, UINT32_MAX, 0, &draft, error) ||
        (freedom >= ANY_SPLIT && !improve(&draft, network, SHORTEST, error)) ||
        (freedom == DETOURS && !take_detours(&draft, network, error))) {
        draft_free(&draft);
        return NULL;
    }
    return forest_schedule(network, &draft.forest, &draft.locator, error);
}

bool planner_draft_two_sided(struct draft *draft, const takt_network *network, takt_error *error) {
    const struct split split = two_sided_split(network);
    *draft = (struct draft){.forest.cycles = UINT32_MAX};
    return overlap_try(&split, UINT32_MAX, 0, draft, error);
}
