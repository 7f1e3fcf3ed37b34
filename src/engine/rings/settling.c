#include "engine/rings/settling.h"

#include <math.h>
#include <string.h>

void settling_make_room(struct settling *settling) {
    if (settling->batches < MOST_BATCHES)
        return;
    settling->batches /= 2;
    settling->batch_cycles *= 2;
    for (size_t batch = 1; batch <= settling->batches; batch++)
        memcpy(settling_mark(settling, batch), settling_mark(settling, 2 * batch),
               mark_words(settling->rings) * sizeof(uint64_t));
}

static double rate_between(const struct mark *first, const struct mark *last) {
    return (double)(last->delivered - first->delivered) / (double)(last->cycle - first->cycle);
}

/* While queues fill or drain, the rings do not carry the mix of packets that the nodes make, and
 * the rate is off by up to this share. Growth counts in full on a ring that may be the bottleneck.
 */
static double drift(const struct mark *first, const struct mark *last, size_t rings) {
    double most_hops = 0;
    for (size_t ring = 0; ring < rings; ring++)
        most_hops = MAX(most_hops, (double)(last->rings[ring].hops - first->rings[ring].hops));
    double all_change = 0;
    double all_boarded = 1;
    double worst = 0;
    for (size_t ring = 0; ring < rings; ring++) {
        const struct ring_counts *from = &first->rings[ring];
        const struct ring_counts *to = &last->rings[ring];
        const double boarded = (double)(to->boarded - from->boarded);
        const double growth = (double)(to->queued - from->queued) - boarded;
        all_change += fabs(growth);
        all_boarded += boarded;
        if ((double)(to->hops - from->hops) > 0.9 * most_hops)
            worst = MAX(worst, growth / (boarded + 1));
    }
    return MAX(worst, all_change / all_boarded);
}

struct estimate settling_estimate(const struct settling *settling) {
    const size_t start = settling->batches / 2;
    const size_t count = settling->batches - start;
    const struct mark *first = settling_mark(settling, start);
    const struct mark *last = settling_mark(settling, settling->batches);
    const double rate = rate_between(first, last);
    struct estimate estimate = {
        first, last, rate, INFINITY,
        (double)(last->delivered - first->delivered + last->lost - first->lost)};
    if (count < 4)
        return estimate;
    double squares = 0;
    for (size_t batch = start; batch < settling->batches; batch++) {
        const double off =
            rate_between(settling_mark(settling, batch), settling_mark(settling, batch + 1)) - rate;
        squares += off * off;
    }
    const double freedom = (double)count - 1;
    const double student = 1.96 + 2.37 / freedom + 3.8 / (freedom * freedom);
    estimate.margin = student * sqrt(squares / freedom / (double)count) +
                      rate * drift(first, last, settling->rings);
    return estimate;
}
