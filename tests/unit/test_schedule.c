#include "core/random.h"
#include "plan/forest/import.h"
#include "plan/schedule.h"
#include "support/testing.h"

#include <stdio.h>
#include <string.h>

static const char *const methods[] = {"one-sided", "two-sided", "best"};

static struct plan *build(const struct network *network, const char *method) {
    struct error error = {0};
    struct plan *plan = schedule_build(network, method, &error);
    assert_no_error(&error);
    return plan;
}

struct slot_use {
    bool used, prefixes_differ, suffixes_differ;
    node_id prefix, suffix;
};

static void use_slot(struct slot_use *use, node_id prefix, node_id suffix) {
    if (!use->used)
        *use = (struct slot_use){.used = true, .prefix = prefix, .suffix = suffix};
    use->prefixes_differ |= use->prefix != prefix;
    use->suffixes_differ |= use->suffix != suffix;
    assert_false(use->prefixes_differ && use->suffixes_differ);
}

struct walk {
    uint64_t hops, digest;
};

static void walk_route(struct plan *plan, node_id route, struct slot_use *uses, struct walk *walk) {
    const struct network *network = plan->network;
    const node_id source = (node_id)(hash_pair(1, route, 0) % network->nodes);
    const node_id destination = network_product(network, source, route);
    plan_cursor cursor = 0;
    slot_id slot = 0;
    plan->kind->start(plan, &(struct departures){1, &source, &source, &destination}, &cursor,
                      &slot);
    node_id reached = 0;
    for (uint32_t cycle = 0; slot != NO_SLOT; walk->hops++) {
        assert_true(slot < plan->slot_count);
        const struct slot hop = plan->slots[slot];
        assert_in_range(hop.cycle, cycle + 1, plan->cycles);
        cycle = hop.cycle;
        node_id next = network_neighbour(network, reached, hop.port);
        use_slot(&uses[slot], reached, network_route_between(network, next, route));
        reached = next;
        walk->digest = hash_pair(walk->digest, hop.cycle, hop.port);
        plan->kind->advance(plan, slot, &cursor, 1, &slot);
    }
    assert_int_equal(reached, route);
}

/* The exact test, on what the engine would see. */
static struct walk walk_plan(struct plan *plan) {
    for (const struct slot *slot = plan->slots + 1; slot < plan->slots + plan->slot_count; slot++)
        assert_true(slot[-1].cycle < slot->cycle ||
                    (slot[-1].cycle == slot->cycle && slot[-1].port < slot->port));
    struct slot_use *uses = calloc(plan->slot_count, sizeof *uses);
    struct walk walk = {0};
    for (node_id route = 0; route < plan->network->nodes; route++)
        walk_route(plan, route, uses, &walk);
    free(uses);
    assert_true(plan->mean_hops == (double)walk.hops / plan->network->nodes);
    return walk;
}

static uint64_t sum_of_distances(const struct network *network, uint32_t *diameter) {
    uint32_t *distances = calloc(network->nodes, sizeof *distances);
    node_id *queue = calloc(network->nodes, sizeof *queue);
    uint64_t sum = 0;
    for (size_t head = 0, tail = 1; head < tail; head++) {
        *diameter = distances[queue[head]];
        sum += *diameter;
        for (port_id port = 0; port < network->ports; port++) {
            node_id next = network_neighbour(network, queue[head], port);
            if (next != 0 && distances[next] == 0) {
                distances[next] = *diameter + 1;
                queue[tail++] = next;
            }
        }
    }
    free(distances);
    free(queue);
    return sum;
}

static void check_round_trip(const struct plan *plan, struct walk walk) {
    struct error error = {0};
    column_list columns = {0};
    plan->kind->export(plan, &columns, &error);
    struct plan *copy = forest_import(plan->network, &columns, &error);
    assert_no_error(&error);
    assert_int_equal(walk_plan(copy).digest, walk.digest);
    assert_int_equal(copy->cycles, plan->cycles);
    assert_int_equal(copy->shortest_paths, plan->shortest_paths);
    plan_free(copy);
    columns_free(&columns);
}

static void check_network(const char *spelling) {
    struct network *network = open_network(spelling);
    uint32_t diameter = 0;
    const uint64_t distances = sum_of_distances(network, &diameter);
    uint32_t longer = UINT32_MAX;
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        struct plan *plan = build(network, methods[i]);
        struct walk walk = walk_plan(plan);
        if (plan->shortest_paths)
            assert_int_equal(walk.hops, distances);
        else
            assert_string_equal(network->family->name, "multiring");
        assert_in_range(plan->cycles, schedule_lower_bound(network), longer);
        longer = i ? plan->cycles : longer;
        check_round_trip(plan, walk);
        plan_free(plan);
    }
    network_free(network);
}

static unsigned draw(unsigned seed, unsigned index, unsigned low, unsigned high) {
    return low + (unsigned)(hash_pair(7, seed, index) % (high - low + 1));
}

static void seeded_shapes_pass_the_exact_test(void **state) {
    for (unsigned seed = 0; seed < 40; seed++) {
        char spelling[64];
        snprintf(spelling, sizeof spelling, "multiring:%u:radix=%u", draw(seed, 0, 2, 3000),
                 draw(seed, 1, 2, seed % 2 ? 3 : 20));
        check_network(spelling);
        int length = snprintf(spelling, sizeof spelling, "torus:%u", draw(seed, 2, 2, 14));
        for (unsigned axis = 0, axes = seed % 5; axis < axes; axis++)
            length += sprintf(spelling + length, "x%u", draw(seed, 3 + axis, 2, 24 / axes));
        sprintf(spelling + length, "%s", seed % 3 ? "" : ":oneway");
        check_network(spelling);
    }
}

static void extreme_shapes_pass_the_exact_test(void **state) {
    const char *const spellings[] = {"hypercube:1",
                                     "hypercube:2",
                                     "hypercube:9",
                                     "hypercube:12",
                                     "hypercube:7:radix=3",
                                     "hypercube:5:radix=4",
                                     "hypercube:3:radix=11",
                                     "hypercube:1:radix=300",
                                     "hypercube:2:radix=40",
                                     "multiring:2",
                                     "multiring:1025",
                                     "multiring:2048",
                                     "torus:2",
                                     "torus:2x2x2x2x2x2x2x2",
                                     "torus:2x300",
                                     "torus:12x12x12"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        check_network(spellings[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(seeded_shapes_pass_the_exact_test),
        cmocka_unit_test(extreme_shapes_pass_the_exact_test),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
