#include "core/memory.h"
#include "schedule/hypercycles/hypercycles.h"
#include "schedule/slot_times.h"
#include "schedule/verify_words.h"
#include "support/testing.h"

static struct schedule *built(const takt_network *network) {
    takt_error error = {0};
    struct schedule *schedule = hypercycles_build(network, &error);
    assert_no_error(&error);
    return schedule;
}

/* Two packets of one permutation differ in each of these. */
enum { SOURCE, DESTINATION, SOURCE_BANK_AND_COLOUR, DESTINATION_BANK_AND_COLOUR, MARKS };

struct link_use {
    bool used, differs[MARKS];
    uint32_t marks[MARKS];
};

static uint32_t node_of_colour(takt_node node, takt_node stride, uint32_t colours,
                               uint32_t colour) {
    return node + (colour - node / stride % colours) * stride;
}

static void follow(struct schedule *schedule, const slot_id *predecessors, struct link_use *uses,
                   takt_node source, takt_node destination, uint8_t colour) {
    const struct hypercycles *self = as_hypercycles(schedule);
    const takt_network *network = schedule->network;
    const uint32_t marks[] = {source, destination,
                              node_of_colour(source, self->strides[0], self->colours, colour),
                              node_of_colour(destination, self->strides[1], self->colours, colour)};
    schedule_cursor cursor = 0;
    slot_id slot = NO_SLOT;
    self->start_coloured(schedule, &(struct departures){1, &source, &source, &destination}, &colour,
                         &cursor, &slot);
    takt_node node = source;
    while (slot != NO_SLOT) {
        const struct slot hop = schedule->slots[slot];
        struct link_use *use =
            &uses[((size_t)(hop.cycle - 1) * network->nodes + node) * network->ports + hop.port];
        for (unsigned i = 0; i < MARKS; i++) {
            use->differs[i] |= use->used && use->marks[i] != marks[i];
            use->marks[i] = marks[i];
        }
        use->used = true;
        node = takt_neighbour(network, node, hop.port);
        const slot_id last = slot;
        schedule->ops->advance(schedule, last, &cursor, 1, &slot);
        if (node == TAKT_NO_NODE ||
            (slot != NO_SLOT && (schedule->slots[slot].cycle <= hop.cycle ||
                                 predecessors[slot * network->ports + hop.port] <= last)))
            fail_msg("from %u to %u, after slot %u", source, destination, last);
    }
    assert_int_equal(node, destination);
}

/* Unlike verify_schedule(), this follows every pair of nodes, and trusts no symmetry. */
static void no_two_packets_can_meet_under_any_colouring(void **state) {
    const char *const samples[] = {"otis:2", "otis:3", "otis:4", "ccc:4:steps=2", "butterfly:4"};
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        takt_error error = {0};
        takt_network *network = open_network(samples[i]);
        struct schedule *schedule = built(network);
        const size_t links = (size_t)schedule->cycles * network->nodes * network->ports;
        struct link_use *uses = allocate(links, sizeof *uses, &error);
        slot_id *predecessors = schedule_predecessors(schedule, &error);
        for (uint8_t colour = 0; colour < (uint8_t)as_hypercycles(schedule)->colours; colour++)
            for (uint32_t pair = 0; pair < network->nodes * network->nodes; pair++)
                follow(schedule, predecessors, uses, pair / network->nodes, pair % network->nodes,
                       colour);
        for (size_t link = 0; link < links; link++)
            assert_non_null(memchr(uses[link].differs, false, MARKS));
        struct verdict verdict;
        assert_true(verify_schedule(schedule, &verdict, &error));
        assert_int_equal(verdict.listed, 0);
        free(uses);
        free(predecessors);
        schedule_free(schedule);
        takt_network_free(network);
    }
}

static size_t (*true_word_for)(const struct schedule *, takt_node, slot_id *);

static size_t word_of_colour_0(const struct schedule *schedule, takt_node name, slot_id *word) {
    return true_word_for(schedule, name % schedule->network->nodes, word);
}

static void the_proof_needs_the_banks_and_the_colours(void **state) {
    takt_error error = {0};
    takt_network *network = open_network("otis:4");
    struct schedule *schedule = built(network);
    struct verdict verdict = {0};
    assert_true(verify_words(schedule, &(struct word_colours){.count = 4}, &verdict, &error));
    assert_true(verdict.counts[FLAW_CONFLICT] > 0);
    true_word_for = schedule->word_for;
    schedule->word_for = word_of_colour_0;
    assert_true(verify_schedule(schedule, &verdict, &error));
    assert_true(verdict.counts[FLAW_CONFLICT] > 0);
    schedule_free(schedule);
    takt_network_free(network);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_two_packets_can_meet_under_any_colouring),
        cmocka_unit_test(the_proof_needs_the_banks_and_the_colours),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
