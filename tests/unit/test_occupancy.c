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
        occupancy_leave(occupancy, nodes + i, MIN(BATCH, count - i), true);
    const bool found = occupancy_end_slot(occupancy);
    occupancy_free_links(occupancy, nodes, count);
    return found;
}

/* The packets lie in the last few ranges, so that those logs fill up within slots. */
static void count_with(bool logging, bool shuffled) {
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
    for (takt_node i = 0; i < PACKETS; i++)
        nodes[i] = i % (PACKETS / 4) * 4 + i / (PACKETS / 4);
    for (size_t i = 0; shuffled && i < PACKETS; i += BATCH)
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
    count_with(false, true);
    count_with(true, true);
    count_with(true, false);
}

/* Runs are copied in whole vectors, and here one could end just where the first log does. */
static void a_full_log_leaves_the_next_one_alone(void **state) {
    takt_error error = {0};
    const takt_network network = {.nodes = NODES};
    const struct simulation simulation = {
        .network = &network, .range = {0, NODES}, .error = &error};
    struct occupancy occupancy;
    assert_true(occupancy_init(&occupancy, &simulation));
    occupancy_expect(&occupancy, true);
    static takt_node nodes[PACKETS];
    const takt_node second = 1U << occupancy.range_bits;
    const size_t elsewhere = -occupancy.ends[1] % (1U << 15);
    for (takt_node i = 0; i < PACKETS; i++)
        nodes[i] = i < elsewhere ? second + i : i % second;
    enter(&occupancy, nodes, PACKETS);
    occupancy_settle(&occupancy);
    assert_int_equal(occupancy.bytes[second], 1);
    occupancy_free(&occupancy);
}

static void a_busy_cycle_finds_own_peaks_of_any_height(void **state) {
    enum { FEW = 4 };
    takt_error error = {0};
    uint8_t small_peaks[FEW] = {0};
    uint32_t peaks[FEW] = {0};
    struct recorder recorder = {.small_peaks = small_peaks, .peaks = peaks};
    const takt_network network = {.nodes = FEW};
    const struct simulation simulation = {
        .network = &network, .range = {0, FEW}, .recorder = &recorder, .error = &error};
    struct occupancy occupancy;
    assert_true(occupancy_init(&occupancy, &simulation));
    occupancy_enter(&occupancy, &(takt_node){0}, 1);
    occupancy_leave(&occupancy, &(takt_node){0}, 1, false);
    assert_true(occupancy.sweeps);
    const uint32_t piles[FEW] = {5, 63, 200, 700};
    for (takt_node node = 0; node < FEW; node++)
        for (uint32_t i = 0; i < piles[node]; i++)
            occupancy_enter(&occupancy, &node, 1);
    occupancy_end_cycle(&occupancy);
    assert_int_equal(occupancy.peak, 700);
    for (takt_node node = 0; node < FEW; node++) {
        assert_int_equal(MAX(peaks[node], small_peaks[node]), piles[node]);
        for (uint32_t i = 0; i < piles[node]; i++)
            occupancy_leave(&occupancy, &node, 1, false);
        assert_int_equal(occupancy.bytes[node], 0);
    }
    occupancy_free(&occupancy);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_and_collisions_are_the_same_with_and_without_logs),
        cmocka_unit_test(a_full_log_leaves_the_next_one_alone),
        cmocka_unit_test(a_busy_cycle_finds_own_peaks_of_any_height)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
