/* A stretch of an all-to-all's cycles, wave by wave. Waves do not depend on each other, so they can
 * be moved in any order. Nothing here is collective. */
#ifndef TAKT_SCHEDULE_ALLTOALL_ITINERARY_H
#define TAKT_SCHEDULE_ALLTOALL_ITINERARY_H

#include "schedule/alltoall/alltoall.h"

struct step {
    uint32_t cycle;
    takt_port port;
};

/* A wave's hops, from its very first up to the itinerary's last cycle. */
struct journey {
    takt_node offset;
    wave_id wave;
    uint32_t length; /* of the whole word */
    uint32_t steps;
    size_t first_step;
};

typedef LIST(struct step) step_list;

/* All waves that are under way at any time after cycle `after`, up to cycle `last`. */
struct itinerary {
    uint32_t after, last;
    LIST(struct journey) journeys;
    size_t ending; /* the first journeys, which are whole */
    step_list steps;
};

static inline const struct step *journey_steps(const struct itinerary *itinerary,
                                               const struct journey *journey) {
    return itinerary->steps.items + journey->first_step;
}

void itinerary_free(struct itinerary *itinerary);

struct wave_under_way {
    struct journey journey;
    step_list steps;
};

/* Starts zeroed but for `alltoall`, which must be started. Others may use that between reads. */
struct itinerary_reader {
    struct alltoall *alltoall;
    uint64_t position; /* alltoall_position() after the last read */
    uint32_t cycle;
    uint32_t unknown; /* waves under way that started in cycles that were skipped */
    LIST(struct wave_under_way) waves; /* by id */
};

/* Quickest if each read goes on from the last. */
bool itinerary_read(struct itinerary_reader *reader, uint32_t after, uint32_t last,
                    struct itinerary *itinerary, takt_error *error);
/* The most time from the last bookmark to a slice, in the words of a `word_rate`. */
double itinerary_words_to_approach(const struct alltoall *alltoall);
void itinerary_reader_free(struct itinerary_reader *reader);

#endif
