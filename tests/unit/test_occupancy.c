#include "core/random.h"
#include "engine/packets/occupancy.h"
#include "support/testing.h"

enum { NODES = (16 << 20) + 5, FIRST = 7, PACKETS = 600000, PILE = 300 };

static void enter(struct occupancy *occupancy, const takt_node *nodes, size_t count) {
    for (size_t i = 0; i < count; i += BATCH)
        occupancy_enter(occupancy, nodes + i, MIN(BATCH, count - i));
}

static bool may_collide(struct occupancy *occupancy, const takt_node *nodes, size_t count) {
    occupancy_begin_slot(occupancy);
    for (size_t i = 0; i < count; i += BATCH)
        occupancy_leave(occupancy, nodes + i, MIN(BATCH, count - i));
    const bool found = occupancy_end_slot(occupancy);
    occupancy_free_links(occupancy, nodes, count);
    return found;
}

/* The packets lie in the last few ranges, so that those logs fill up within slots. */
static void count_with(bool logging) {
    takt_error error = {0};
    const takt_network network = {.nodes = FIRST + NODES};
    const struct simulation simulation = {
        .network = &network, .range = {FIRST, NODES}, .error = &error};
    struct occupancy occupancy;
    assert_true(occupancy_init(&occupancy, &simulation));
    occupancy_expect(&occupancy, logging);
    assert_int_equal(occupancy.logging, logging);

    static takt_node nodes[PACKETS];
    const struct bijection order = bijection_for(PACKETS, 1);
    number_nodes(0, PACKETS, nodes);
    for (size_t i = 0; i < PACKETS; i += BATCH)
        bijection_map(&order, nodes + i, MIN(BATCH, PACKETS - i), nodes + i);
    for (size_t i = 0; i < PACKETS; i++)
        nodes[i] += FIRST + NODES - PACKETS;
    for (int cycle = 0; cycle < 3; cycle++) {
        enter(&occupancy, nodes, PACKETS);
        for (size_t first = 0; first < PACKETS; first += PACKETS / 4)
            assert_false(may_collide(&occupancy, nodes + first, PACKETS / 4));
    }
    occupancy_settle(&occupancy);
    assert_int_equal(occupancy.peak, 1);

    occupancy_expect(&occupancy, logging);
    for (size_t count = PACKETS / 4; count <= PACKETS; count += PACKETS / 4) {
        const takt_node kept = nodes[count - 1];
        nodes[count - 1] = nodes[0];
        enter(&occupancy, nodes, count);
        assert_true(may_collide(&occupancy, nodes, count));
        nodes[count - 1] = kept;
    }
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < PILE + round; i++)
            enter(&occupancy, nodes, 1);
        for (int i = 0; i < PILE; i++)
            assert_false(may_collide(&occupancy, nodes, 1));
    }
    occupancy_settle(&occupancy);
    assert_int_equal(occupancy.peak, PILE + 1);
    assert_int_equal(occupancy.bytes[nodes[0] - FIRST], 1);
    occupancy_free(&occupancy);
}

static void counts_and_collisions_are_the_same_with_and_without_logs(void **state) {
    count_with(false);
    count_with(true);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_and_collisions_are_the_same_with_and_without_logs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
