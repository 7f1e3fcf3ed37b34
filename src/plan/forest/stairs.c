/* Grows the levels of a layout: first the suffix tree, and then the prefix tree in the slots that
 * are left. Each takes its elements by the earliest deadline. */
#include "plan/forest/stairs.h"

#include <string.h>

enum { SPINE = 2 };

/* What a tree wants at one value of the cut digit: of each side's box, and of the spine, which is
 * the element 0 that both boxes share. */
struct layer {
    uint32_t counts[3];
    uint32_t delays[3];
};

/* An element is a value of the cut digit, times `width`, plus a place in that layer: the spine,
 * the rest of side 0, the rest of side 1. */
struct levels {
    const struct split *split;
    uint32_t width;
    struct layer *layers;
    struct tree tree;
};

struct stairs {
    const struct split *split;
    struct flight flights[2];
    struct levels fine, coarse;
    bool *closed; /* by port */
};

static uint32_t element_at(const struct levels *levels, uint32_t value, unsigned side,
                           uint32_t index) {
    uint32_t before = side == 1 && index > 0 ? levels->split->sides[0].count - 1 : 0;
    return value * levels->width + before + index;
}

static size_t level_arcs(const void *context, uint32_t element, struct arc *arcs) {
    const struct levels *levels = context;
    const struct split *split = levels->split;
    const uint32_t value = element / levels->width;
    const uint32_t place = element % levels->width;
    const unsigned part = place == 0 ? SPINE : place >= split->sides[0].count;
    const uint32_t index = part == 1 ? place - (split->sides[0].count - 1) : place;

    size_t count = 0;
    for (size_t i = 0, all = box_arcs(&split->cut, value, split->cut.count, arcs); i < all; i++) {
        const struct layer *next = &levels->layers[arcs[i].element];
        if (index < next->counts[part])
            arcs[count++] = (struct arc){arcs[i].element * levels->width + place,
                                         next->delays[part], arcs[i].port};
    }
    const struct layer *layer = &levels->layers[value];
    for (unsigned side = 0; side < 2; side++) {
        if ((part != side && part != SPINE) || layer->counts[side] == 0)
            continue;
        size_t end =
            count + box_arcs(&split->sides[side], index, layer->counts[side], arcs + count);
        for (; count < end; count++) {
            arcs[count].element = element_at(levels, value, side, arcs[count].element);
            arcs[count].delay = layer->delays[side];
        }
    }
    return count;
}

static uint32_t digit_value(const struct split *split, const struct flight *flight,
                            uint32_t value) {
    return flight->downward && value > 0 ? split->cut.count - value : value;
}

static void want_part(struct layer *layer, unsigned part, uint32_t count, uint32_t delay) {
    layer->delays[part] = layer->counts[part] ? MIN(layer->delays[part], delay) : delay;
    layer->counts[part] = count;
}

/* Asks for a level, and the spine up to it, such that its farthest element is due in `due`. */
static void want_level(struct levels *levels, const struct flight *flight, uint32_t value,
                       unsigned side, uint32_t due) {
    const struct split *split = levels->split;
    const struct digit *digit = cut_digit(split);
    const struct box *box = &split->sides[side];
    const uint32_t depth = hops_to(digit, value) + box->diameter;
    const uint32_t delay = MAX(due, depth) - depth;
    const uint32_t own = digit_value(split, flight, value);
    want_part(&levels->layers[own], side,
              box_count_below(box, box->network->nodes - own * digit->stride), delay);
    for (uint32_t hop = 0; hop < hops_to(digit, value); hop++)
        want_part(&levels->layers[digit_value(split, flight, value - hop)], SPINE, 1, delay);
}

/* The cycle in which the tree completes a level. */
static uint32_t level_cycle(const struct levels *levels, uint32_t value, unsigned side) {
    uint32_t last = 0;
    for (uint32_t i = 0; i < levels->layers[value].counts[side]; i++)
        last = MAX(last, tree_cycle(&levels->tree, element_at(levels, value, side, i)));
    return last;
}

static bool open_tree(struct levels *levels, uint32_t seed, struct error *error) {
    const struct box *cut = &levels->split->cut;
    tree_free(&levels->tree);
    return tree_open(
        &levels->tree,
        (struct element_set){cut->count * levels->width, cut->network->ports, level_arcs, levels},
        seed, error);
}

/* Leaves in each step's `due` the cycles that its coarse level really takes. */
static bool grow_coarse(struct stairs *stairs, uint32_t seed, struct error *error) {
    for (unsigned s = 0; s < 2; s++)
        for (unsigned j = 0; j < stairs->flights[s].step_count; j++) {
            const struct step *step = &stairs->flights[s].steps[j];
            want_level(&stairs->coarse, &stairs->flights[s], step->coarse, 1 - s, step->due);
        }
    if (!open_tree(&stairs->coarse, seed, error) || !tree_finish(&stairs->coarse.tree, error))
        return false;
    for (unsigned s = 0; s < 2; s++)
        for (unsigned j = 0; j < stairs->flights[s].step_count; j++) {
            struct step *step = &stairs->flights[s].steps[j];
            step->due =
                level_cycle(&stairs->coarse,
                            digit_value(stairs->split, &stairs->flights[s], step->coarse), 1 - s);
        }
    return true;
}

static uint32_t fine_count(const struct flight *flight) {
    return flight->step_count ? flight->steps[0].width : 0;
}

/* The cycles that must be left after a flight's fine level number `level`. */
static uint32_t cycles_after(const struct flight *flight, uint32_t level) {
    uint32_t cycles = 0;
    for (unsigned j = 0; j < flight->step_count && flight->steps[j].width > level; j++)
        cycles = MAX(cycles, flight->steps[j].due);
    return cycles;
}

/* On a one-way ring the flights share a port. The layout gives each half of its slots, and they
 * keep to that if their levels are due when that rate would complete them. */
static uint32_t paced_cycle(const struct split *split, unsigned side, const struct flight *flight,
                            uint32_t level) {
    const struct box *box = &split->sides[side];
    const uint64_t halves = 2 * (uint64_t)(level + 1) * box->count;
    const uint64_t own_cycles = MIN(halves / (2 * box->ports + 1), flight->fine_cycles);
    return (uint32_t)(halves - 2 * box->ports * own_cycles);
}

static void want_fine(struct stairs *stairs, uint32_t cycles) {
    for (unsigned s = 0; s < 2; s++) {
        const struct flight *flight = &stairs->flights[s];
        for (uint32_t level = 0; level < fine_count(flight); level++) {
            uint32_t due = cycles - MIN(cycles, cycles_after(flight, level));
            if (cut_digit(stairs->split)->wiring == DIGIT_ONE_WAY)
                due = MIN(due, paced_cycle(stairs->split, s, flight, level));
            want_level(&stairs->fine, flight, flight->first_fine + level, s, due);
        }
        if (flight->base && fine_count(flight) > 1)
            want_level(&stairs->fine, flight, 0, s, 0);
    }
}

static bool grow_fine(struct stairs *stairs, uint32_t cycles, uint32_t seed, struct error *error) {
    const struct tree *suffix = &stairs->coarse.tree;
    struct tree *prefix = &stairs->fine.tree;
    if (!open_tree(&stairs->fine, seed, error))
        return false;
    for (size_t i = suffix->branches.count - 1; prefix->cycles < cycles;) {
        memset(stairs->closed, 0, prefix->set.ports * sizeof *stairs->closed);
        for (; suffix->branches.items[i].cycle >= cycles - prefix->cycles; i--)
            stairs->closed[suffix->branches.items[i].port] = true;
        if (!tree_step(prefix, stairs->closed, error))
            return false;
    }
    return true;
}

/* The most elements of any fine level that come too late for its steps. */
static uint32_t most_late(const struct stairs *stairs, uint32_t cycles) {
    uint32_t most = 0;
    for (unsigned s = 0; s < 2; s++) {
        const struct flight *flight = &stairs->flights[s];
        for (uint32_t level = 0; level < fine_count(flight); level++) {
            const uint32_t value = digit_value(stairs->split, flight, flight->first_fine + level);
            const uint32_t due = cycles - cycles_after(flight, level);
            uint32_t late = 0;
            for (uint32_t i = 0; i < stairs->fine.layers[value].counts[s]; i++)
                late +=
                    tree_cycle(&stairs->fine.tree, element_at(&stairs->fine, value, s, i)) > due;
            most = MAX(most, late);
        }
    }
    return most;
}

/* Lists a level's rows, at the same indices in the forest and in the locator. */
static struct members list_level(struct draft *draft, const struct levels *levels, uint32_t value,
                                 unsigned side, struct error *error) {
    const struct members listed = {0, (uint32_t)draft->forest.listed.count,
                                   levels->layers[value].counts[side]};
    for (uint32_t i = 0; i < listed.count; i++) {
        uint32_t row = tree_row(&levels->tree, element_at(levels, value, side, i));
        if (!list_push(&draft->forest.listed, row, error) ||
            !list_push(&draft->locator.halves, ((struct half){row, NO_ROW}), error))
            break;
    }
    return listed;
}

static void assemble_flight(struct draft *draft, const struct stairs *stairs, unsigned s,
                            uint32_t (*table)[2], struct error *error) {
    const struct split *split = stairs->split;
    const struct flight *flight = &stairs->flights[s];
    struct members *fine = allocate(fine_count(flight), sizeof *fine, error);
    for (uint32_t level = 0; fine && level < fine_count(flight); level++)
        fine[level] = list_level(draft, &stairs->fine,
                                 digit_value(split, flight, flight->first_fine + level), s, error);
    for (unsigned j = 0; fine && j < flight->step_count; j++) {
        const struct step *step = &flight->steps[j];
        struct members coarse = list_level(draft, &stairs->coarse,
                                           digit_value(split, flight, step->coarse), 1 - s, error);
        coarse.product = s * stairs->flights[0].step_count + j;
        if (!list_reserve(&draft->forest.members, step->width + 1, error))
            break;
        draft->forest.members.items[draft->forest.members.count++] = coarse;
        for (uint32_t level = 0; level < step->width; level++) {
            fine[level].product = coarse.product;
            draft->forest.members.items[draft->forest.members.count++] = fine[level];
            const uint32_t part = flight->first_fine + level;
            const uint32_t value = digit_value(split, flight, step->coarse + part);
            table[value][s] = fine[level].first;
            table[value][1 - s] = coarse.first;
            if (cut_digit(split)->wiring == DIGIT_COMPLETE && part > 0 && step->coarse > 0) {
                const struct network *network = split->cut.network;
                const struct box others = box_of(network, all_digits(network) & ~split->cut.digits);
                draft->locator.hops +=
                    box_count_below(&others, network->nodes - value * cut_digit(split)->stride);
            }
        }
    }
    free(fine);
}

static void assemble(struct stairs *stairs, uint32_t cycles, struct draft *draft,
                     struct error *error) {
    unsigned cut_field = 0;
    struct draft shorter = draft_for(stairs->split, cycles, &cut_field);
    struct field *field = &shorter.locator.fields[cut_field];
    field->table = allocate(field->size, sizeof *field->table, error);
    if (field->table && tree_add_to(&stairs->fine.tree, &shorter.forest, false, error) &&
        tree_add_to(&stairs->coarse.tree, &shorter.forest, true, error))
        for (unsigned s = 0; s < 2; s++)
            assemble_flight(&shorter, stairs, s, field->table, error);
    draft_replace(draft, &shorter, error);
}

static void build(struct stairs *stairs, uint32_t aim, uint32_t seed, struct draft *draft,
                  struct error *error) {
    if (!grow_coarse(stairs, seed, error))
        return;
    draft->work += stairs->coarse.tree.branches.count;
    want_fine(stairs, aim);
    uint32_t cycles = MAX(aim, stairs->coarse.tree.cycles);
    while (cycles < draft->forest.cycles && grow_fine(stairs, cycles, seed, error)) {
        draft->work += stairs->fine.tree.branches.count;
        const uint32_t late = most_late(stairs, cycles);
        if (late == 0)
            assemble(stairs, cycles, draft, error);
        cycles += 1 + late / stairs->fine.tree.set.ports;
    }
}

bool stairs_try(const struct split *split, uint32_t aim, uint32_t seed, struct draft *draft,
                struct error *error) {
    struct stairs stairs = {.split = split};
    if (!stairs_lay_out(split, aim, seed, stairs.flights))
        return true;
    const uint32_t width = split->sides[0].count + split->sides[1].count - 1;
    struct layer *layers = allocate(2 * (size_t)split->cut.count, sizeof *layers, error);
    stairs.closed = allocate(split->cut.network->ports, sizeof *stairs.closed, error);
    if (layers && stairs.closed) {
        stairs.fine = (struct levels){.split = split, .width = width, .layers = layers};
        stairs.coarse =
            (struct levels){.split = split, .width = width, .layers = layers + split->cut.count};
        build(&stairs, aim, seed, draft, error);
    }
    tree_free(&stairs.fine.tree);
    tree_free(&stairs.coarse.tree);
    free(layers);
    free(stairs.closed);
    return error_free(error);
}
