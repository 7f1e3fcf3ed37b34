#include "simulation/link_log.h"
#include "support/testing.h"

static void rows_come_out_sorted_whatever_their_size(void **state) {
    const uint64_t huge = UINT64_C(1) << 59;
    const takt_node far = MAX_NODES - 1;
    takt_error error = {0};
    struct link_log log = {.series.error = &error, .range = {5, MAX_NODES - 5}};
    link_log_add(&log, 9, (takt_node[]){far, 7, 7}, (uint64_t[]){3, huge + 1, 4}, 3);
    link_log_add(&log, 2, (takt_node[]){far, 7}, (uint64_t[]){huge, 8}, 2);
    assert_true(link_log_sort(&log));
    link_log_end_cycle(&log, 1);
    assert_no_error(&error);
    const takt_node nodes[] = {7, 7, 7, far, far};
    const takt_port ports[] = {2, 9, 9, 2, 9};
    const uint64_t packets[] = {8, 4, huge + 1, huge, 3};
    uint64_t values[5];
    link_log_column(&log, 1, 0, 0, 5, values);
    assert_memory_equal(values, nodes, sizeof nodes);
    link_log_column(&log, 2, 0, 0, 5, values);
    assert_memory_equal(values, ports, sizeof ports);
    link_log_column(&log, 3, 0, 0, 5, values);
    assert_memory_equal(values, packets, sizeof packets);
    link_log_free(&log);
}

static void a_cycles_nodes_come_in_sorted_batches(void **state) {
    enum { ROWS = BATCH + 3 };
    const uint64_t huge = UINT64_C(1) << 59;
    takt_error error = {0};
    struct link_log log = {.series.error = &error, .range = {5, ROWS}, .ports = 1};
    link_log_add_from(&log, 0, (takt_node[]){9, 6}, huge, (uint32_t[]){1, 2}, 2);
    link_log_end_cycle(&log, 1);
    for (uint32_t i = ROWS; i-- > 0;)
        link_log_add_from(&log, 0, &(takt_node){5 + i}, 100, &i, 1);
    assert_false(link_log_sort(&log));
    takt_node nodes[BATCH];
    assert_int_equal(link_log_nodes(&log, 0, nodes), BATCH);
    assert_int_equal(nodes[0], 5);
    assert_int_equal(link_log_nodes(&log, BATCH, nodes), 3);
    assert_int_equal(nodes[2], 4 + ROWS);
    assert_int_equal(link_log_nodes(&log, ROWS, nodes), 0);
    uint64_t packets[4];
    link_log_column(&log, 3, 0, 0, 4, packets);
    assert_memory_equal(packets, ((uint64_t[]){huge + 2, huge + 1, 100, 101}), sizeof packets);
    link_log_free(&log);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(rows_come_out_sorted_whatever_their_size),
                                       cmocka_unit_test(a_cycles_nodes_come_in_sorted_batches)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
