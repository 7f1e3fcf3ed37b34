#include "plan/schedule.h"

#include "core/text.h"
#include "plan/forest/box.h"
#include "plan/forest/forest_plan.h"

#include <string.h>

static bool add_side(struct forest *forest, struct locator *locator, const struct box *box,
                     port_id ports, bool suffix, struct error *error) {
    const struct element_set set = box_elements(box, ports);
    const uint32_t root = (uint32_t)forest->rows.count;
    uint32_t *rows = allocate(box->count, sizeof *rows, error);
    if (rows && forest_grow(forest, &set, suffix, rows, error) &&
        list_reserve(&locator->halves, box->count, error))
        for (uint32_t i = 0; i < box->count && forest_add_member(forest, 0, root + i, error); i++)
            locator->halves.items[locator->halves.count++] = (struct half){rows[i], NO_ROW};
    free(rows);
    return error_free(error);
}

/* A prefix tree over the digits below `cut`, then a suffix tree over the others. */
static struct plan *build_cut(const struct network *network, unsigned cut, struct error *error) {
    const struct box low = box_of(network, (1U << cut) - 1);
    const struct box high = box_of(network, ~0U << cut);
    struct forest forest = {0};
    struct locator locator = {.field_count = 2,
                              .fields = {{low.count, {1, 0}, NULL}, {high.count, {0, 1}, NULL}},
                              .origins = {0, low.count},
                              .hops = digit_hops(network)};
    if (!add_side(&forest, &locator, &low, network->ports, false, error) ||
        !add_side(&forest, &locator, &high, network->ports, true, error)) {
        forest_free(&forest);
        locator_free(&locator);
        return NULL;
    }
    const struct forest_row *rows = forest.rows.items;
    forest_set_length(&forest, rows[low.count - 1].cycle + rows[forest.rows.count - 1].cycle);
    return forest_plan(network, &forest, &locator, error);
}

static unsigned best_cut(const struct network *network) {
    unsigned best = 0;
    uint64_t least = UINT64_MAX;
    for (unsigned cut = 0; cut < network->digit_count; cut++) {
        const struct box low = box_of(network, (1U << cut) - 1);
        const struct box high = box_of(network, ~0U << cut);
        uint64_t cost =
            (uint64_t)(box_cycles(&low) + box_cycles(&high)) << 32 | (low.count + high.count);
        if (cost < least) {
            least = cost;
            best = cut;
        }
    }
    return best;
}

static struct plan *build_two_sided(const struct network *network, struct error *error) {
    return build_cut(network, best_cut(network), error);
}

static struct plan *build_one_sided(const struct network *network, struct error *error) {
    return build_cut(network, 0, error);
}

static const struct method {
    const char *name;
    struct plan *(*build)(const struct network *network, struct error *error);
} methods[] = {
    {"best", build_two_sided},
    {"two-sided", build_two_sided},
    {"one-sided", build_one_sided},
};

static const struct method *find_method(const char *name, struct error *error) {
    struct suggestions suggestions = {.typed = name};
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        if (strcmp(methods[i].name, name) == 0)
            return &methods[i];
        suggestions_add(&suggestions, methods[i].name);
    }
    error_set(error, TAKT_BAD_INPUT, "unknown method '%s'; %s", name,
              suggestions_advice(&suggestions));
    return NULL;
}

struct plan *schedule_build(const struct network *network, const char *method,
                            struct error *error) {
    const struct method *found = find_method(method, error);
    if (found && network->digit_count == 0)
        error_set(error, TAKT_BAD_INPUT,
                  "no static schedule can be built for %s; use a hypercube, a multiring or a torus",
                  network->name);
    struct plan *plan = found && error_free(error) ? found->build(network, error) : NULL;
    if (plan) {
        plan->method = found->name;
        plan->shortest_paths = digit_paths_are_shortest(network);
    }
    return plan;
}

/* A route is a prefix slot or none, then a suffix slot or none. */
static uint32_t slot_bound(const struct network *network) {
    uint64_t slots = 0;
    while ((slots / 2 + 1) * (slots - slots / 2 + 1) < network->nodes)
        slots++;
    return (uint32_t)ceil_div(slots, network->ports);
}

uint32_t schedule_lower_bound(const struct network *network) {
    uint32_t diameter = 0;
    for (unsigned i = 0; digit_paths_are_shortest(network) && i < network->digit_count; i++)
        diameter += digit_diameter(&network->digits[i]);
    return MAX(diameter, slot_bound(network));
}
