#include "schedule/verify_words.h"

#include "core/memory.h"
#include "core/progress.h"

enum { BEFORE, AFTER };

struct word_use {
    bool used, colours_differ;
    bool leaves_bank[2];   /* some word is outside its source's bank; its destination's */
    bool differs[2];       /* its words do, before it and after it */
    slot_id neighbours[2]; /* in its first word, as is the colour */
    uint32_t colour;
};

/* How many hops at one end of the word stay within that end's bank. */
static size_t hops_in_bank(const struct schedule *schedule, const struct word_colours *colours,
                           const slot_id *word, size_t length, unsigned way) {
    size_t hops = 0;
    for (; hops < length; hops++) {
        const slot_id slot = word[way == BEFORE ? hops : length - 1 - hops];
        if (!(colours->bank_ports[way] & 1U << schedule->slots[slot].port))
            break;
    }
    return hops;
}

static void note_word(const struct schedule *schedule, const struct word_colours *colours,
                      uint32_t colour, const slot_id *word, size_t length, struct word_use *uses,
                      struct verdict *verdict) {
    const size_t first = hops_in_bank(schedule, colours, word, length, BEFORE);
    const size_t end = length - hops_in_bank(schedule, colours, word, length, AFTER);
    bool rising = true;
    for (size_t i = 0; i < length; i++) {
        const slot_id neighbours[] = {i > 0 && i != first ? word[i - 1] : NO_SLOT,
                                      i + 1 < length && i + 1 != end ? word[i + 1] : NO_SLOT};
        struct word_use *use = &uses[word[i]];
        if (!use->used)
            *use = (struct word_use){true, .neighbours = {neighbours[BEFORE], neighbours[AFTER]},
                                     colour};
        use->colours_differ |= use->colour != colour;
        use->leaves_bank[BEFORE] |= i >= first;
        use->leaves_bank[AFTER] |= i < end;
        use->differs[BEFORE] |= use->neighbours[BEFORE] != neighbours[BEFORE];
        use->differs[AFTER] |= use->neighbours[AFTER] != neighbours[AFTER];
        rising &= i == 0 || schedule->slots[word[i - 1]].cycle < schedule->slots[word[i]].cycle;
    }
    verdict->counts[FLAW_DOUBLE_HOP] += !rising;
}

static void follow_word(const struct schedule *schedule, takt_node destination, const slot_id *word,
                        size_t length, struct verdict *verdict) {
    takt_node node = 0;
    for (size_t i = 0; i < length; i++) {
        const takt_node next =
            takt_neighbour(schedule->network, node, schedule->slots[word[i]].port);
        verdict->hops += next != TAKT_NO_NODE;
        node = next == TAKT_NO_NODE ? node : next;
    }
    verdict->counts[FLAW_WRONG_DESTINATION] += node != destination;
}

/* `words` has room for two. A colour that takes the ports of colour 0 need not be followed. */
static void note_destination(const struct schedule *schedule, const struct word_colours *colours,
                             takt_node destination, slot_id *words, struct word_use *uses,
                             struct verdict *verdict) {
    size_t first_length = 0;
    for (uint32_t colour = 0; colour < colours->count; colour++) {
        slot_id *word = words + (colour > 0 ? schedule->cycles : 0);
        const size_t length =
            schedule->word_for(schedule, colour * schedule->network->nodes + destination, word);
        note_word(schedule, colours, colour, word, length, uses, verdict);
        bool followed = colour > 0 && length == first_length;
        for (size_t i = 0; followed && i < length; i++)
            followed = schedule->slots[word[i]].port == schedule->slots[words[i]].port;
        if (!followed)
            follow_word(schedule, destination, word, length, verdict);
        first_length = colour > 0 ? first_length : length;
    }
}

/* Words agree before a slot if they all come from one slot before which they agree. */
static void spread_differences(const struct schedule *schedule, struct word_use *uses) {
    for (unsigned way = BEFORE; way <= AFTER; way++)
        for (slot_id i = 0; i < schedule->slot_count; i++) {
            struct word_use *use = &uses[way == BEFORE ? i : schedule->slot_count - 1 - i];
            use->differs[way] |= use->colours_differ && use->leaves_bank[way];
            if (use->used && use->neighbours[way] != NO_SLOT)
                use->differs[way] |= uses[use->neighbours[way]].differs[way];
        }
}

bool verify_words(const struct schedule *schedule, const struct word_colours *colours,
                  struct verdict *verdict, takt_error *error) {
    struct word_use *uses = allocate(schedule->slot_count, sizeof *uses, error);
    slot_id *word = allocate(schedule->cycles, 2 * sizeof *word, error);
    if (uses && word) {
        const takt_node nodes = schedule->network->nodes;
        struct progress progress = progress_begin("following the schedule", nodes);
        for (takt_node node = 0; node < nodes; node++) {
            progress_count(&progress, node);
            note_destination(schedule, colours, node, word, uses, verdict);
        }
        spread_differences(schedule, uses);
        for (slot_id slot = 0; slot < schedule->slot_count; slot++)
            verdict->counts[FLAW_CONFLICT] +=
                uses[slot].differs[BEFORE] && uses[slot].differs[AFTER];
    }
    for (enum flaw_kind kind = 0; kind < FLAW_KINDS; kind++)
        if (verdict->counts[kind] > 0)
            verdict->flaws[verdict->listed++] = (struct flaw){.kind = kind};
    free(uses);
    free(word);
    return error_free(error);
}
