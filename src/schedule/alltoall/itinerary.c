#include "schedule/alltoall/itinerary.h"

#include "schedule/alltoall/planner.h"
#include "schedule/alltoall/seeker.h"

void itinerary_free(struct itinerary *itinerary) {
    free(itinerary->journeys.items);
    free(itinerary->steps.items);
}

static void add_journey(struct itinerary *itinerary, const struct wave_under_way *wave,
                        takt_error *error) {
    struct journey journey = wave->journey;
    journey.steps = (uint32_t)wave->steps.count;
    journey.first_step = itinerary->steps.count;
    if (!list_reserve(&itinerary->steps, journey.steps, error) ||
        !list_push(&itinerary->journeys, journey, error))
        return;
    memcpy(itinerary->steps.items + journey.first_step, wave->steps.items,
           journey.steps * sizeof(struct step));
    itinerary->steps.count += journey.steps;
}

static void read_cycle(struct itinerary_reader *reader, struct itinerary *itinerary,
                       takt_error *error) {
    const uint32_t cycle = ++reader->cycle;
    const struct wave_hop *hops = NULL;
    const size_t count = alltoall_next(reader->alltoall, &hops);
    for (const struct wave_hop *hop = hops; hop < hops + count; hop++) {
        /* A wave takes its port's link at every node, so two would collide everywhere. */
        if (UNLIKELY(hop > hops && hop->port <= hop[-1].port))
            takt_fail(error, TAKT_MACHINE,
                      "the schedule uses port %u twice in cycle %u; please report this bug",
                      hop->port, cycle);
        while (UNLIKELY(hop->wave >= reader->waves.count))
            if (!list_push(&reader->waves, (struct wave_under_way){0}, error))
                return;
        struct wave_under_way *wave = &reader->waves.items[hop->wave];
        if (UNLIKELY(hop->done > wave->steps.count)) {
            reader->unknown -= hop->left == 0;
            continue;
        }
        if (hop->done == 0)
            wave->journey = (struct journey){hop->offset, hop->wave, .length = hop->left + 1};
        if (!list_push(&wave->steps, ((struct step){cycle, hop->port}), error) || hop->left > 0)
            continue;
        if (cycle > itinerary->after)
            add_journey(itinerary, wave, error);
        wave->steps.count = 0;
    }
}

/* Where there are bookmarks, waves hardly ever wait. */
static uint64_t first_lead(const struct alltoall *alltoall) {
    const uint64_t length = ceil_div(alltoall->size.hops, alltoall->network->nodes);
    return alltoall->bookmarks ? 8 * length : 256 + 32 * length;
}

double itinerary_words_to_approach(const struct alltoall *alltoall) {
    const double listed = MIN((double)first_lead(alltoall) / alltoall->size.cycles, 1);
    return listed * (double)alltoall->size.hops * WORDS_PER_LISTED_STEP +
           (alltoall->bookmarks ? alltoall_words_to_skip(alltoall) / BOOKMARKS : 0);
}

/* Goes to the end of cycle `after`. The waves that are under way then are known only if they
 * started in the `lead` cycles before, so that grows until they did. */
static void approach(struct itinerary_reader *reader, struct itinerary *itinerary,
                     takt_error *error) {
    const uint32_t after = itinerary->after;
    bool goes_on = reader->waves.count > 0 && reader->cycle <= after &&
                   reader->position == alltoall_position(reader->alltoall);
    for (uint64_t lead = first_lead(reader->alltoall);; lead *= 16) {
        if (!goes_on) {
            alltoall_rewind(reader->alltoall);
            reader->cycle = 0;
        }
        const bool skips = after - reader->cycle > 2 * lead;
        for (wave_id wave = 0; (skips || !goes_on) && wave < reader->waves.count; wave++)
            reader->waves.items[wave].steps.count = 0;
        if (skips) {
            alltoall_skip(reader->alltoall, after - (uint32_t)lead - reader->cycle);
            reader->cycle = after - (uint32_t)lead;
        }
        reader->unknown = skips ? reader->alltoall->under_way : 0;
        while (reader->cycle < after)
            read_cycle(reader, itinerary, error);
        if (reader->unknown == 0 || !error_free(error))
            return;
        goes_on = false;
    }
}

bool itinerary_read(struct itinerary_reader *reader, uint32_t after, uint32_t last,
                    struct itinerary *itinerary, takt_error *error) {
    itinerary->after = after;
    itinerary->last = last;
    itinerary->journeys.count = itinerary->steps.count = 0;
    /* Lists that grow leave their earlier pages behind. */
    const struct alltoall_size *size = alltoall_size(reader->alltoall);
    const double share = 1.25 * (last - after) / MAX(size->cycles, 1);
    (void)(list_reserve(&itinerary->steps, (size_t)(share * (double)size->hops), error) &&
           list_reserve(&itinerary->journeys, (size_t)(share * reader->alltoall->network->nodes),
                        error));
    approach(reader, itinerary, error);
    while (reader->cycle < last)
        read_cycle(reader, itinerary, error);
    itinerary->ending = itinerary->journeys.count;
    for (wave_id wave = 0; wave < reader->waves.count; wave++)
        if (reader->waves.items[wave].steps.count > 0)
            add_journey(itinerary, &reader->waves.items[wave], error);
    reader->position = alltoall_position(reader->alltoall);
    return error_free(error);
}

void itinerary_reader_free(struct itinerary_reader *reader) {
    for (wave_id wave = 0; wave < reader->waves.count; wave++)
        free(reader->waves.items[wave].steps.items);
    free(reader->waves.items);
}
