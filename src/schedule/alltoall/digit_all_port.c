/* An edge colouring of the graph of offsets and ports, one colour per cycle. A port or an offset is
 * *critical* when it has as many hops left as there are cycles. By Konig's theorem some matching
 * serves all of those at once, so the schedule ends exactly at its bound. Offsets enter the
 * matching only when a critical port cannot be served without them, which keeps the waves few. */
#include "core/memory.h"
#include "core/progress.h"
#include "schedule/alltoall/digit_words.h"
#include "schedule/alltoall/planner.h"
#include "schedule/alltoall/seeker.h"

#include <math.h>

struct all_port {
    struct alltoall base;
    struct digit_words words;
    uint32_t longest, cycles_left;
    bool seeks;               /* see seeker.h */
    takt_error *error;        /* for a matching that cannot grow */
    LIST(uint32_t) hops_left; /* by entry and digit */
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
    if (matching->offset_count == matching_capacity(matching) &&
        !(list_reserve(&state->hops_left, (size_t)2 * matching_capacity(matching) * digits,
                       state->error) &&
          matching_grow(matching, state->error)))
        return false;
    digit_words_next(&state->words, &word);
    const uint32_t entry = matching_add(matching, word.offset, word.length);
    for (unsigned d = 0; d < digits; d++) {
        state->hops_left.items[(size_t)entry * digits + d] = word.hops[d];
        matching_set_want(matching, entry, (takt_port)word.ports[d], true);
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
    while (state->words.odometer.left > 0)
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

static bool serve_critical_ports(struct all_port *state) {
    struct matching *matching = &state->base.matching;
    matching_match_directly(matching, state->ports, state->critical, matching->started);
    for (takt_port i = 0; i < state->critical; i++) {
        if (matching_serves(matching, state->ports[i]) ||
            matching_match(matching, state->ports[i], matching->started))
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
        uint32_t *left = &state->hops_left.items[(size_t)entry * digits + state->port_digits[port]];
        matching_set_want(matching, entry, port, --*left != 0);
        state->loads_left[port]--;
    }
    state->cycles_left--;
    return count;
}

static bool match_cycle(struct all_port *state) {
    struct matching *matching = &state->base.matching;
    find_critical_ports(state);
    const bool ending = state->cycles_left <= state->longest;
    if ((ending && !serve_critical_offsets(state)) || !serve_critical_ports(state))
        return false;
    if (ending)
        set_open_on_slack_ports(state, false);
    if (state->critical < matching->ports) {
        const size_t count = matching_list_wanted(matching, state->slack_ports);
        matching_match_most(matching, state->slack_ports, count, matching->started);
        matching_match_directly(matching, state->slack_ports, count, matching->present);
    }
    return true;
}

static size_t next(struct alltoall *alltoall) {
    struct all_port *state = (struct all_port *)alltoall;
    return state->cycles_left > 0 && match_cycle(state) ? hop(state) : 0;
}

/* Along rings, the next cycles have the same matching, until an offset starts, is done with a port,
 * or comes to have fewer hops left than one that waits. Makes all but the last of those, and at
 * `most` so many. */
static void repeat(struct all_port *state, uint32_t most) {
    struct matching *matching = &state->base.matching;
    const unsigned digits = state->base.network->digit_count;
    const uint64_t moving = *matching->present & ~*matching->open;
    if (matching->span > 1 || moving & ~*matching->started)
        return;
    for (uint64_t bits = moving; bits; bits &= bits - 1) {
        const uint32_t entry = (uint32_t)__builtin_ctzll(bits);
        const struct matching_offset *offset = &matching->offsets[entry];
        most = MIN(most,
                   state->hops_left.items[entry * digits + state->port_digits[offset->port]] - 1);
        for (uint64_t waiting = *matching->open; waiting; waiting &= waiting - 1) {
            const uint32_t other = (uint32_t)__builtin_ctzll(waiting);
            most = MIN(most, offset->left - matching->offsets[other].left - (entry < other));
        }
    }
    for (uint64_t bits = moving; most > 0 && bits; bits &= bits - 1) {
        const uint32_t entry = (uint32_t)__builtin_ctzll(bits);
        struct matching_offset *offset = &matching->offsets[entry];
        state->hops_left.items[entry * digits + state->port_digits[offset->port]] -= most;
        state->loads_left[offset->port] -= most;
        offset->done += most;
        offset->left -= most;
    }
    state->cycles_left -= most;
}

static uint32_t skip_along_rings(struct all_port *state, uint32_t cycles) {
    const uint32_t end = state->cycles_left - cycles;
    while (state->cycles_left > end && match_cycle(state)) {
        /* No port may become critical meanwhile. */
        repeat(state, state->cycles_left - MAX(end, state->most_slack_load) - 1);
        hop(state);
    }
    state->base.under_way = state->base.matching.waves - state->base.matching.free_wave_count;
    return cycles;
}

static void rewind_words(struct alltoall *alltoall) {
    struct all_port *state = (struct all_port *)alltoall;
    digit_words_start(&state->words, alltoall->network);
    state->most_slack_load = state->cycles_left = alltoall->size.cycles;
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
    if (!alltoall_set_bound(alltoall, state->longest, error))
        return false;
    digit_words_start(&state->words, network);
    state->seeks = !state->words.has_rings && network->ports < SEEKER_ROOM * 3 / 4 &&
                   alltoall->size.hops == (uint64_t)network->ports * alltoall->size.cycles;
    /* Measured. Along rings, most cycles repeat the one before. */
    const double per_offset = state->words.has_rings ? 5500 : INFINITY;
    alltoall->words_per_step = MIN(state->seeks ? 175 : WORDS_PER_LISTED_STEP,
                                   per_offset * network->nodes / (double)alltoall->size.hops);
    const uint32_t spacing = (alltoall->size.cycles - state->longest) / BOOKMARKS;
    if (state->seeks && spacing > 0)
        alltoall->bookmarks = allocate(1, sizeof *alltoall->bookmarks, error);
    if (alltoall->bookmarks)
        alltoall->bookmarks->spacing = spacing;
    return error_free(error);
}

static bool start(struct alltoall *alltoall, takt_error *error) {
    struct all_port *state = (struct all_port *)alltoall;
    const takt_network *network = alltoall->network;
    state->error = error;
    rewind_words(alltoall);
    return matching_open(&alltoall->matching, network->ports, 2U * network->ports, error) &&
           list_reserve(&state->hops_left,
                        (size_t)matching_capacity(&alltoall->matching) * network->digit_count,
                        error);
}

/* The waves get new ids. */
static void resume_from(struct all_port *state, const struct seeker *seeker) {
    struct matching *matching = &state->base.matching;
    const takt_network *network = state->base.network;
    matching_clear(matching);
    *matching->open = *matching->present = seeker->present;
    *matching->started = seeker->started;
    matching->span = 1;
    for (uint32_t entry = 0; entry < SEEKER_ROOM; entry++) {
        if (!bit_test(matching->present, entry))
            continue;
        matching->offsets[entry] = (struct matching_offset){
            seeker->offsets[entry], matching->waves, seeker->lengths[entry] - seeker->left[entry],
            seeker->left[entry], TAKT_NO_PORT};
        matching->waves += bit_test(matching->started, entry);
        matching->offset_count++;
        for (takt_port port = 0; port < network->ports; port++) {
            matching_set_want(matching, entry, port, seeker->wants[port] >> entry & 1);
            state->hops_left.items[entry * network->digit_count + state->port_digits[port]] = 1;
        }
    }
    state->base.under_way = matching->waves;
}

/* Returns how many of so many cycles remain after the last bookmark among them, if there is one. */
static uint32_t go_to_bookmark(const struct all_port *state, uint32_t cycles, struct seeker *seeker,
                               struct digit_words *words) {
    const struct bookmarks *bookmarks = state->base.bookmarks;
    if (!bookmarks || bookmarks->found == 0)
        return cycles;
    const uint32_t last = state->base.size.cycles - state->cycles_left + cycles;
    const uint32_t index = MIN(last / bookmarks->spacing, bookmarks->found - 1);
    if (last - index * bookmarks->spacing >= cycles)
        return cycles;
    *seeker = bookmarks->items[index].seeker;
    words->odometer = bookmarks->items[index].odometer;
    return last - index * bookmarks->spacing;
}

static uint32_t skip(struct alltoall *alltoall, uint32_t cycles) {
    struct all_port *state = (struct all_port *)alltoall;
    const struct matching *matching = &alltoall->matching;
    cycles = MIN(cycles, state->cycles_left - MIN(state->longest, state->cycles_left));
    if (state->words.has_rings)
        return skip_along_rings(state, cycles);
    if (!state->seeks || matching->span > 1 || *matching->present > UINT32_MAX)
        return 0;
    struct digit_words words = state->words;
    struct seeker seeker = {(uint32_t)*matching->present, (uint32_t)*matching->started,
                            .span = bits_for(*matching->present + 1)};
    for (uint32_t entry = 0; entry < SEEKER_ROOM; entry++) {
        seeker.offsets[entry] = matching->offsets[entry].offset;
        seeker.left[entry] = matching->offsets[entry].left;
        seeker.lengths[entry] = matching->offsets[entry].done + seeker.left[entry];
        for (takt_port port = 0; port < matching->ports; port++) {
            seeker.wants[port] = (uint32_t)matching->wants[port * matching->words];
            seeker.ports_wanted[entry] |= (seeker.wants[port] >> entry & 1) << port;
        }
    }
    state->seeks = seeker_run(&seeker, &words, go_to_bookmark(state, cycles, &seeker, &words));
    if (!state->seeks)
        return 0;
    state->words = words;
    state->cycles_left -= cycles;
    for (takt_port port = 0; port < matching->ports; port++)
        state->loads_left[port] -= cycles;
    resume_from(state, &seeker);
    return cycles;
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
    free(state->hops_left.items);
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
    .skip = skip,
    .release = release,
};
