/* One hop per cycle: the words one after the other, all in one lane. */
#include "plan/timetable/digit_words.h"
#include "plan/timetable/planner.h"

struct single_port {
    struct timetable base;
    struct digit_words words;
    struct digit_word word;
    uint32_t done;
    unsigned digit;
};

static bool measure(struct timetable *timetable, struct error *error) {
    uint32_t longest = digit_words_measure(timetable->network, timetable->port_loads);
    timetable->size.lanes = 1;
    return timetable_set_bound(timetable, longest, error) &&
           board_open(&timetable->board, 1, 1, error);
}

static void rewind_words(struct timetable *timetable) {
    struct single_port *state = (struct single_port *)timetable;
    digit_words_start(&state->words, timetable->network);
    state->done = state->word.length = 0;
}

static size_t next(struct timetable *timetable) {
    struct single_port *state = (struct single_port *)timetable;
    struct digit_word *word = &state->word;
    if (state->done == word->length) {
        if (state->words.left == 0)
            return 0;
        digit_words_next(&state->words, word);
        state->done = state->digit = 0;
    }
    while (word->hops[state->digit] == 0)
        state->digit++;
    word->hops[state->digit]--;
    const uint32_t done = state->done++;
    timetable->board.hops[0] =
        (struct lane_hop){word->route, 0, done, word->length - done - 1, word->ports[state->digit]};
    return 1;
}

const struct planner digit_single_port_planner = {
    .state_bytes = sizeof(struct single_port),
    .measure = measure,
    .rewind = rewind_words,
    .next = next,
};
