/* The vector kernels against the network's own arithmetic, on blocks that start anywhere. */
#include "core/memory.h"
#include "core/random.h"
#include "engine/waves/lookup.h"
#include "engine/waves/rotate.h"
#include "engine/waves/rows.h"
#include "support/testing.h"

static const char *const samples[] = {
    "hypercube:11",           "hypercube:7:radix=3",   "hypercube:3:radix=13",
    "hypercube:2:radix=40",   "multiring:1000",        "multiring:2500",
    "multiring:777:radix=30", "hypercube:2:radix=70",  "torus:16x16x8",
    "torus:24x25x3",          "torus:2x3x5x7x11",      "torus:3x900",
    "torus:100x21",           "torus:32x5x3",          "torus:20x7x9",
    "hypercube:4:radix=7",    "torus:4x2x8:oneway",    "torus:5",
    "torus:16x16x32:twisted", "torus:10x5x10:twisted", "torus:42x21x21:twisted",
    "torus:130x260:twisted",  "torus:2x4:twisted",     "torus:20x12x10",
    "hypercube:4:radix=10"};

static struct node_range some_range(const takt_network *network, uint64_t draw) {
    const takt_node first = draw ? hash_pair(1, draw, 0) % network->nodes : 0;
    const uint32_t room = network->nodes - first;
    return (struct node_range){first, draw ? hash_pair(1, draw, 1) % (room + 1) : room};
}

static void assert_rotates(const takt_network *network, takt_port port, struct node_range range) {
    takt_error error = {0};
    takt_rotation rotation;
    struct rotator rotator;
    if (!network_rotation(network, port, &rotation)) {
        assert_true(network_carry(network));
        return;
    }
    assert_true(rotator_init(&rotator, kernels_best(), rotation, &error));
    const size_t size = range.count + 2 * WAVE_MARGIN;
    takt_node *padded = allocate(size, sizeof *padded, &error);
    takt_node *scratch = allocate(range.count / 2, sizeof *scratch, &error);
    takt_node *tags = padded + WAVE_MARGIN;
    number_nodes(range.first - WAVE_MARGIN, size, padded);
    rotator_apply(&rotator, range, tags, scratch);
    for (takt_node node = range.first; node < range.first + range.count; node++) {
        const takt_node beyond = takt_neighbour(network, node, port);
        if (range_holds(range, beyond) && tags[beyond - range.first] != node)
            fail_msg("%s, port %u, node %u", network->name, port, node);
    }
    assert_int_equal(tags[-1], range.first - 1);
    assert_int_equal(tags[range.count], range.first + range.count);
    free(padded);
    free(scratch);
    rotator_free(&rotator);
}

static void rotations_move_each_tag_along_its_link(void **state) {
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        takt_network *network = open_network(samples[i]);
        for (takt_port port = 0; port < network->ports; port++)
            for (uint64_t draw = 0; draw < 12; draw++)
                assert_rotates(network, port, some_range(network, draw * (port + 1)));
        takt_network_free(network);
    }
}

static void lookups_read_the_table_at_node_times_offset(void **state) {
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        takt_error error = {0};
        takt_network *network = open_network(samples[i]);
        struct lookup lookup;
        assert_true(lookup_init(&lookup, kernels_best(), network, &error));
        takt_node *table = allocate(network->nodes, sizeof *table, &error);
        number_nodes(0, network->nodes, table);
        for (uint64_t draw = 0; draw < 60; draw++) {
            const struct node_range range = some_range(network, draw);
            const takt_node offset = hash_pair(2, draw, i) % network->nodes;
            takt_node *found = allocate(range.count, sizeof *found, &error);
            lookup_choose(&lookup, offset);
            lookup_read(&lookup, table, range.first, range.count, found);
            for (uint32_t local = 0; local < range.count; local++)
                if (found[local] != network_product(network, range.first + local, offset))
                    fail_msg("%s, offset %u, node %u", network->name, offset, range.first + local);
            free(found);
        }
        free(table);
        lookup_free(&lookup);
        takt_network_free(network);
    }
}

/* The tags are those of a wave that has come by `offset`, from a node on that the draw picks. */
static void assert_checks(struct lookup *lookup, const takt_node *table, uint64_t draw) {
    enum { MOST = 512 };
    const takt_network *network = lookup->network;
    const takt_node offset = hash_pair(3, draw, 0) % network->nodes;
    const takt_node first = draw % 2 ? (takt_node)draw : 0;
    const size_t count = draw % 2 ? 1 + hash_pair(3, draw, 1) % MOST : MOST;
    const uint64_t holes[MOST / 64 + 1] = {hash_pair(3, draw, 2), 0, 1, UINT64_MAX, 1 << 20};
    takt_node padded[MOST + 2 * WIDEST] = {0};
    takt_node out[MOST + WIDEST] = {0};
    takt_node *tags = padded + draw % WIDEST;
    uint32_t due[3] = {0}; /* the sum, the sum with holes, and the holes */
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t key = (2 * (first + i) + 1) * 0x9E3779B1U;
        tags[i] = network_product(network, first + i, offset);
        due[0] += tags[i] * key;
        due[1] += (bit_test(holes, draw + i) ? TAKT_NO_NODE : tags[i]) * key;
        due[2] += bit_test(holes, draw + i);
    }
    lookup_choose(lookup, offset);
    const struct view expected = lookup_view_rows(lookup, table, first, count, out);
    uint32_t found[3] = {0};
    assert_true(kernels_best()->check_full(tags, &expected, first, count, &found[0]));
    assert_int_equal(kernels_best()->make_holes(tags, tags, holes, draw, count), due[2]);
    assert_int_equal(kernels_best()->check_full(tags, &expected, first, count, &(uint32_t){0}),
                     !due[2]);
    assert_true(kernels_best()->check(tags, &expected, first, count, &found[1], &found[2]));
    assert_memory_equal(found, due, sizeof due);
    for (size_t i = 0; i < count; i++) {
        const takt_node right = tags[i];
        tags[i] = network->nodes;
        assert_false(kernels_best()->check(tags, &expected, first, count, &found[1], &found[2]));
        tags[i] = right;
    }
}

static void checks_sum_the_tags_and_see_any_wrong_one(void **state) {
    for (size_t i = 0; i < 6; i++) {
        takt_error error = {0};
        takt_network *network = open_network(samples[i]);
        struct lookup lookup;
        assert_true(lookup_init(&lookup, kernels_best(), network, &error));
        takt_node *table = allocate(network->nodes + WIDEST, sizeof *table, &error);
        number_nodes(0, network->nodes, table);
        for (uint64_t draw = 0; draw < 40; draw++)
            assert_checks(&lookup, table, draw);
        free(table);
        lookup_free(&lookup);
        takt_network_free(network);
    }
}

/* Each node sends to itself. */
static struct packet_index index_in_rows(const takt_network *network,
                                         const struct row_layout *layout) {
    const size_t slots = layout->lattice.nodes;
    takt_node *with_margins = test_calloc(slots + 2 * (size_t)WIDEST, sizeof(takt_node));
    struct packet_index index = {.node_at = with_margins + WIDEST,
                                 .slot_of = test_malloc(network->nodes * sizeof(uint32_t))};
    memset(index.node_at, 0xFF, slots * sizeof(takt_node));
    for (takt_node node = 0; node < network->nodes; node++)
        index.node_at[index.slot_of[node] = row_layout_slot(layout, network, node)] = node;
    return index;
}

/* The first plane makes one hop, and is checked where it arrives. */
static void assert_hops_in_rows(struct rows *rows, takt_port port) {
    const takt_network *network = rows->network;
    const takt_node *node_at = rows->index->node_at;
    takt_node tags[LONGEST_PART_IN_ROWS];
    takt_rotation rotation;
    assert_true(row_layout_rotation(rows->layout, network, port, &rotation));
    struct node_range slots = {rotation.shift, rows->layout->plane};
    struct view view = rows_hop(rows, port);
    view.values = node_at;
    kernels_best()->copy_rows[view.turns](&view, slots.count, tags);
    uint32_t sum = 0;
    for (uint32_t i = 0; i < slots.count; i++)
        if (node_at[slots.first + i] != TAKT_NO_NODE) {
            assert_int_equal(takt_neighbour(network, tags[i], port), node_at[slots.first + i]);
            sum -= tags[i] * (2 * node_at[slots.first + i] + 1) * 0x9E3779B1U;
        }
    view = *rows_read(rows, node_at, takt_neighbour(network, 0, port), true, &slots);
    view.nodes = rows->layout->reordered ? node_at + slots.first : NULL;
    uint32_t holes = 0;
    assert_true(
        kernels_best()->check(tags, &view, node_at[slots.first], slots.count, &sum, &holes));
    assert_int_equal(sum | holes, 0);
    tags[slots.count - view.pitch + port % view.row] ^= 1;
    assert_false(kernels_best()->check(tags, &view, 0, slots.count, &sum, &holes));
    assert_false(kernels_best()->check_full(tags, &view, 0, slots.count, &sum));
}

static void rows_hop_along_their_links_and_are_checked(void **state) {
    size_t tested = 0;
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        takt_error error = {0};
        takt_network *network = open_network(samples[i]);
        const uint64_t no_loads[MAX_PORTS] = {0};
        const struct row_layout layout = row_layout_for(
            network, &(struct alltoall_size){.port_loads = no_loads}, kernels_best(), true);
        if (layout.row) {
            const struct packet_index index = index_in_rows(network, &layout);
            struct rows rows;
            assert_true(rows_init(&rows, &layout, network, &index, layout.plane, &error));
            for (takt_port port = 0; port < network->ports; port++, tested++)
                assert_hops_in_rows(&rows, port);
            rows_free(&rows);
            test_free(index.node_at - WIDEST);
            test_free(index.slot_of);
        }
        takt_network_free(network);
    }
    assert_true(tested > 50);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rotations_move_each_tag_along_its_link),
        cmocka_unit_test(lookups_read_the_table_at_node_times_offset),
        cmocka_unit_test(checks_sum_the_tags_and_see_any_wrong_one),
        cmocka_unit_test(rows_hop_along_their_links_and_are_checked),
    };
    return run_with_each_instruction_set(tests, COUNT_OF(tests));
}
