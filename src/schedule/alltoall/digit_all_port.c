/* An edge colouring of the graph of offsets and ports, one colour per cycle. A port or an offset is
 * *critical* when it has as many hops left as there are cycles. By Konig's theorem some matching
 * serves all of those at once, so the schedule ends exactly at its bound. Offsets enter the
 * matching only when a critical port cannot be served without them, which keeps the waves few. */
#include "core/memory.h"
#include "core/progress.h"
#include "schedule/alltoall/digit_words.h"
#include "schedule/alltoall/planner.h"

struct all_port {
    struct alltoall base;
    struct digit_words words;
    uint32_t longest, cycles_left;
    bool matching_full;
    takt_error *error;   /* for a matching that cannot grow */
    uint32_t *hops_left; /* by entry and digit */
    uint8_t *port_digits;
    uint32_t *loads_left;
    takt_port *ports; /* the critical ones first */
    takt_port critical;
    uint32_t most_slack_load; /* no other port has more left */
    takt_port *slack_ports;   /* those that some offset wants in this cycle */
};

static bool admit(struct all_port *state) {
    struct matching *matching = &state->base.matching;
    const unsigned digits = state->base.network->digit_count;
    struct digit_word word;
    digit_words_next(&state->words, &word);
    const uint32_t entry = matching_add(matching, word.offset, word.length);
    state->matching_full = entry == NO_ENTRY;
    if (state->matching_full)
        return false;
    for (unsigned d = 0; d < digits; d++) {
        state->hops_left[(size_t)entry * digits + d] = word.hops[d];
        matching_set_want(matching, entry, word.ports[d], true);
    }
    return true;
}

/* A port that is critical stays so. */
static void find_critical_ports(struct all_port *state) {
    if (state->most_slack_load < state->cycles_left)
        return;
    state->most_slack_load = 0;
    for (takt_port i = state->critical; i < state->base.network->ports; i++) {
        const takt_port port = state->ports[i];
        if (state->loads_left[port] == state->cycles_left) {
            state->ports[i] = state->ports[state->critical];
            state->ports[state->critical++] = port;
        } else {
            state->most_slack_load = MAX(state->most_slack_load, state->loads_left[port]);
        }
    }
}

/* Reopens, or closes, the offsets matched to non-critical ports, which critical ports may then
 * take. */
static void set_open_on_slack_ports(struct all_port *state, bool open) {
    struct matching *matching = &state->base.matching;
    for (takt_port i = state->critical; i < matching->ports; i++)
        if (matching_serves(matching, state->ports[i]))
            bit_put(matching->open, matching->entry_at[state->ports[i]], open);
}

/* Only the last cycles have critical offsets, and then few offsets are still to come. */
static bool serve_critical_offsets(struct all_port *state) {
    struct matching *matching = &state->base.matching;
    while (state->words.left > 0)
        if (!admit(state))
            return false;
    for (uint32_t entry = 0; entry < matching_capacity(matching); entry++)
        bit_put(matching->chosen, entry,
                bit_test(matching->present, entry) &&
                    matching->offsets[entry].left == state->cycles_left);
    matching_match_most(matching, state->ports, matching->ports, matching->chosen);
    set_open_on_slack_ports(state, true);
    return true;
}

static bool serve_critical_ports(struct all_port *state, const uint64_t *preferred) {
    struct matching *matching = &state->base.matching;
    matching_match_directly(matching, state->ports, state->critical, preferred);
    for (takt_port i = 0; i < state->critical; i++) {
        if (matching_serves(matching, state->ports[i]) ||
            matching_match(matching, state->ports[i], preferred))
            continue;
        while (!matching_match_again(matching))
            if (!admit(state))
                return false;
    }
    return true;
}

static size_t hop(struct all_port *state) {
    struct matching *matching = &state->base.matching;
    const unsigned digits = state->base.network->digit_count;
    const size_t count = matching_hop(matching, state->base.hop_entries);
    for (size_t i = 0; i < count; i++) {
        const takt_port port = matching->hops[i].port;
        const uint32_t entry = state->base.hop_entries[i];
        uint32_t *left = &state->hops_left[(size_t)entry * digits + state->port_digits[port]];
        matching_set_want(matching, entry, port, --*left != 0);
        state->loads_left[port]--;
    }
    state->cycles_left--;
    return count;
}

static size_t match_cycle(struct alltoall *alltoall) {
    struct all_port *state = (struct all_port *)alltoall;
    struct matching *matching = &alltoall->matching;
    if (state->cycles_left == 0)
        return 0;
    find_critical_ports(state);
    const bool ending = state->cycles_left <= state->longest;
    if ((ending && !serve_critical_offsets(state)) ||
        !serve_critical_ports(state, matching->started))
        return 0;
    if (ending)
        set_open_on_slack_ports(state, false);
    if (state->critical < matching->ports) {
        const size_t count = matching_list_wanted(matching, state->slack_ports);
        matching_match_most(matching, state->slack_ports, count, matching->started);
        matching_match_directly(matching, state->slack_ports, count, matching->present);
    }
    return hop(state);
}

static void rewind_words(struct alltoall *alltoall) {
    struct all_port *state = (struct all_port *)alltoall;
    digit_words_start(&state->words, alltoall->network);
    state->most_slack_load = state->cycles_left = alltoall->size.cycles;
    state->matching_full = false;
    state->critical = 0;
    for (takt_port port = 0; port < alltoall->network->ports; port++) {
        state->ports[port] = port;
        state->loads_left[port] = (uint32_t)alltoall->port_loads[port];
    }
}

static bool measure(struct alltoall *alltoall, takt_error *error) {
    struct all_port *state = (struct all_port *)alltoall;
    const takt_network *network = alltoall->network;
    state->port_digits = allocate(network->ports, sizeof *state->port_digits, error);
    state->loads_left = allocate(network->ports, sizeof *state->loads_left, error);
    state->ports = allocate(network->ports, sizeof *state->ports, error);
    state->slack_ports = allocate(network->ports, sizeof *state->slack_ports, error);
    if (!error_free(error))
        return false;
    for (unsigned d = 0; d < network->digit_count; d++)
        for (takt_port i = 0; i < network->digits[d].ports; i++)
            state->port_digits[network->digits[d].first_port + i] = (uint8_t)d;
    state->longest = digit_words_measure(network, alltoall->port_loads);
    return alltoall_set_bound(alltoall, state->longest, error);
}

static bool open_matching(struct all_port *state, uint32_t entries) {
    const takt_network *network = state->base.network;
    struct matching *matching = &state->base.matching;
    free(state->hops_left);
    state->hops_left = matching_open(matching, network->ports, entries, state->error)
                           ? allocate(matching_capacity(matching),
                                      network->digit_count * sizeof *state->hops_left, state->error)
                           : NULL;
    rewind_words(&state->base);
    return state->hops_left != NULL;
}

/* When the matching's table is full, the cycles so far are matched again in one twice as big. */
static size_t next(struct alltoall *alltoall) {
    struct all_port *state = (struct all_port *)alltoall;
    const uint32_t cycles_left = state->cycles_left;
    size_t count = state->hops_left ? match_cycle(alltoall) : 0;
    while (state->matching_full && open_matching(state, 2 * matching_capacity(&alltoall->matching)))
        while (state->cycles_left >= cycles_left && !state->matching_full)
            count = match_cycle(alltoall);
    return count;
}

static bool start(struct alltoall *alltoall, takt_error *error) {
    struct all_port *state = (struct all_port *)alltoall;
    state->error = error;
    return open_matching(state, 2U * alltoall->network->ports);
}

static bool prepare(struct alltoall *alltoall, takt_error *error) {
    if (dry_run_skips(30.0 * (double)alltoall->size.hops + 60.0 * alltoall->size.cycles)) {
        alltoall->size.waves = alltoall_usual_waves(alltoall);
        alltoall->size.estimated = true;
        return true;
    }
    if (!start(alltoall, error))
        return false;
    struct progress progress = progress_begin("rehearsing the all-to-all", alltoall->size.cycles);
    for (uint32_t cycle = 1; next(alltoall) > 0; cycle++)
        progress_count(&progress, cycle);
    alltoall->size.waves = alltoall->matching.waves;
    return error_free(error);
}

static void release(struct alltoall *alltoall) {
    struct all_port *state = (struct all_port *)alltoall;
    free(state->hops_left);
    free(state->port_digits);
    free(state->loads_left);
    free(state->ports);
    free(state->slack_ports);
}

const struct planner digit_all_port_planner = {
    .state_bytes = sizeof(struct all_port),
    .measure = measure,
    .start = start,
    .prepare = prepare,
    .rewind = rewind_words,
    .next = next,
    .release = release,
};
