/* One hop per cycle: the words one after the other, all in one wave. */
#include "schedule/alltoall/digit_words.h"
#include "schedule/alltoall/planner.h"

struct single_port {
    struct alltoall base;
    struct digit_words words;
    struct digit_word word;
    uint32_t done;
    unsigned digit;
};

static bool measure(struct alltoall *alltoall, takt_error *error) {
    uint32_t longest = digit_words_measure(alltoall->network, alltoall->port_loads);
    alltoall->size.waves = 1;
    alltoall->words_per_step = 80;
    return alltoall_set_bound(alltoall, longest, error) &&
           matching_open(&alltoall->matching, 1, 1, error);
}

static void rewind_words(struct alltoall *alltoall) {
    struct single_port *state = (struct single_port *)alltoall;
    digit_words_start(&state->words, alltoall->network);
    state->done = state->word.length = 0;
}

static size_t next(struct alltoall *alltoall) {
    struct single_port *state = (struct single_port *)alltoall;
    struct digit_word *word = &state->word;
    if (state->done == word->length) {
        if (state->words.odometer.left == 0)
            return 0;
        digit_words_next(&state->words, word);
        state->done = state->digit = 0;
    }
    while (word->hops[state->digit] == 0)
        state->digit++;
    word->hops[state->digit]--;
    const uint32_t done = state->done++;
    alltoall->matching.hops[0] = (struct wave_hop){word->offset, 0, done, word->length - done - 1,
                                                   (takt_port)word->ports[state->digit]};
    return 1;
}

const struct planner digit_single_port_planner = {
    .state_bytes = sizeof(struct single_port),
    .measure = measure,
    .rewind = rewind_words,
    .next = next,
};
