/* Waves keep their words, and a fixed number is under way. Of those that are ready for a port, the
 * one whose hop came first in the inner schedule takes it. */
#include "schedule/alltoall/spaced.h"

#include "schedule/alltoall/itinerary.h"
#include "schedule/alltoall/planner.h"

enum { STEPS_READ_AT_ONCE = 1 << 12, MOST_WAVES_PER_PORT = 64 };

struct spaced_wave {
    takt_node offset;
    step_list steps;
    uint32_t done;
    uint32_t busy_until; /* the last cycle of its latest hop */
};

struct spaced {
    struct alltoall base;
    const uint32_t *durations;
    takt_error *error;
    struct itinerary_reader reader;
    struct itinerary coming;
    size_t next_journey;
    struct spaced_wave *waves;
    uint32_t cycle, busy_until, under_way;
};

static void admit(struct spaced *state, struct spaced_wave *wave) {
    const struct alltoall_size *inner = alltoall_size(state->reader.alltoall);
    struct itinerary *coming = &state->coming;
    const uint64_t span = ceil_div((uint64_t)STEPS_READ_AT_ONCE * inner->cycles, inner->hops);
    while (error_free(state->error)) {
        if (state->next_journey == coming->journeys.count) {
            if (coming->last == inner->cycles)
                return;
            itinerary_read(&state->reader, coming->last,
                           (uint32_t)MIN(coming->last + span, inner->cycles), coming, state->error);
            state->next_journey = 0;
            continue;
        }
        const struct journey *journey = &coming->journeys.items[state->next_journey++];
        wave->steps.count = wave->done = 0;
        if (journey->steps < journey->length ||
            !list_reserve(&wave->steps, journey->steps, state->error))
            continue;
        memcpy(wave->steps.items, journey_steps(coming, journey),
               journey->steps * sizeof(struct step));
        wave->steps.count = journey->steps;
        wave->offset = journey->offset;
        state->under_way++;
        return;
    }
}

static size_t next(struct alltoall *alltoall) {
    struct spaced *state = (struct spaced *)alltoall;
    uint32_t *chosen = alltoall->hop_entries; /* by port */
    memset(chosen, 0xFF, alltoall->network->ports * sizeof *chosen);
    state->cycle++;
    for (wave_id id = 0; id < alltoall->size.waves; id++) {
        struct spaced_wave *wave = &state->waves[id];
        if (wave->done == wave->steps.count)
            admit(state, wave);
        if (wave->done == wave->steps.count || (wave->done > 0 && wave->busy_until >= state->cycle))
            continue;
        const struct step step = wave->steps.items[wave->done];
        const wave_id rival = chosen[step.port];
        if (rival == NO_ENTRY ||
            step.cycle < state->waves[rival].steps.items[state->waves[rival].done].cycle)
            chosen[step.port] = id;
    }
    size_t count = 0;
    for (takt_port port = 0; port < alltoall->network->ports; port++) {
        if (chosen[port] == NO_ENTRY)
            continue;
        struct spaced_wave *wave = &state->waves[chosen[port]];
        const uint32_t left = (uint32_t)wave->steps.count - wave->done - 1;
        alltoall->matching.hops[count++] =
            (struct wave_hop){wave->offset, chosen[port], wave->done++, left, port};
        wave->busy_until = state->cycle + state->durations[port] - 1;
        state->busy_until = MAX(state->busy_until, wave->busy_until);
        state->under_way -= left == 0;
    }
    return count;
}

static void rewind_waves(struct alltoall *alltoall) {
    struct spaced *state = (struct spaced *)alltoall;
    state->cycle = state->busy_until = state->under_way = state->coming.last = 0;
    state->next_journey = state->coming.journeys.count = 0;
    for (wave_id id = 0; id < alltoall->size.waves; id++)
        state->waves[id].steps.count = state->waves[id].done = 0;
}

static void release(struct alltoall *alltoall) {
    struct spaced *state = (struct spaced *)alltoall;
    for (wave_id id = 0; state->waves && id < alltoall->size.waves; id++)
        free(state->waves[id].steps.items);
    free(state->waves);
    itinerary_free(&state->coming);
    itinerary_reader_free(&state->reader);
}

struct alltoall *alltoall_space_out(struct alltoall *inner, const uint32_t *durations,
                                    takt_error *error) {
    static const struct planner planner = {
        .rewind = rewind_waves, .next = next, .release = release};
    const takt_port ports = inner->network->ports;
    struct spaced *state = allocate(1, sizeof *state, error);
    if (!state)
        return NULL;
    struct alltoall *alltoall = &state->base;
    *state = (struct spaced){.base = {&planner, inner->network, .size = inner->size},
                             durations,
                             error,
                             .reader.alltoall = inner};
    alltoall->words_per_step = inner->words_per_step + 1000;
    uint64_t all = 0;
    for (takt_port port = 0; port < ports; port++)
        all += MIN(durations[port], MOST_WAVES_PER_PORT);
    alltoall->size.waves = (uint32_t)MIN(inner->size.waves + 3 * all, inner->network->nodes);
    state->waves = allocate(alltoall->size.waves, sizeof *state->waves, error);
    alltoall->hop_entries = allocate(ports, sizeof *alltoall->hop_entries, error);
    if (error_free(error) && matching_open(&alltoall->matching, ports, 1, error))
        while ((next(alltoall) > 0 || state->under_way > 0) && error_free(error))
            alltoall_check_length(alltoall, state->busy_until, error);
    alltoall->size.cycles = state->busy_until;
    if (error_free(error))
        return alltoall;
    alltoall_free(alltoall);
    return NULL;
}
