#include "study/capacity/rings.h"

#include "core/progress.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { WAVES = 8, TILE = 1024 };

bool rings_check_size(uint64_t nodes, uint64_t count, takt_error *error) {
    return (nodes <= RINGS_MOST_NODES && nodes * count <= RINGS_MOST_LINKS) ||
           refuse(error,
                  "%" PRIu64 " nodes on %" PRIu64 " rings are past the limit of %u nodes and %u "
                  "links; choose fewer of either",
                  nodes, count, RINGS_MOST_NODES, RINGS_MOST_LINKS);
}

bool rings_init(struct rings *rings, uint32_t nodes, uint32_t count, const double *traffic,
                takt_error *error) {
    const size_t stride = ceil_div(nodes, WAVES) * WAVES;
    *rings = (struct rings){.nodes = nodes,
                            .count = count,
                            .traffic = traffic,
                            .steps = allocate(count, sizeof *rings->steps, error),
                            .stride = stride,
                            .hops = allocate_huge(count * stride * sizeof *rings->hops, error),
                            .costs = allocate_huge(stride * sizeof *rings->costs, error),
                            .cheapest = allocate_huge(stride * sizeof *rings->cheapest, error)};
    return rings->steps && rings->hops && rings->costs && rings->cheapest;
}

void rings_free(struct rings *rings) {
    free(rings->steps);
    free(rings->hops);
    free(rings->costs);
    free(rings->cheapest);
}

void rings_set_step(struct rings *rings, uint32_t ring, uint32_t step) {
    const uint32_t nodes = rings->nodes;
    float *hops = rings->hops + ring * rings->stride;
    if (rings->steps[ring] == step)
        return;
    rings->steps[ring] = step;
    for (uint32_t offset = 1; offset < nodes; offset++)
        hops[offset] = INFINITY;
    for (uint32_t offset = step, count = 1; offset != 0; count++) {
        hops[offset] = (float)count;
        offset = offset + step >= nodes ? offset + step - nodes : offset + step;
    }
}

uint64_t rings_cable(const struct rings *rings) {
    uint64_t cable = 0;
    for (uint32_t ring = 0; ring < rings->count; ring++)
        cable += (uint64_t)abs(signed_step(rings->steps[ring], rings->nodes));
    return cable;
}

ALWAYS_INLINE void undercut(const float *restrict hops, float price, uint32_t ring, size_t count,
                            float *restrict costs, uint32_t *restrict cheapest) {
    for (size_t i = 0; i < count; i++) {
        const float cost = price * hops[i];
        const uint32_t cheaper = -(uint32_t)(cost < costs[i]);
        cheapest[i] = (cheapest[i] & ~cheaper) | (ring & cheaper);
        costs[i] = cost < costs[i] ? cost : costs[i];
    }
}

VECTORISED static void find_cheapest(struct rings *rings, const double *prices) {
    for (size_t first = 0; first < rings->stride; first += TILE) {
        const size_t count = MIN(TILE, rings->stride - first) / WAVES * WAVES;
        for (size_t i = 0; i < count; i++)
            rings->costs[first + i] = INFINITY;
        for (uint32_t ring = 0; ring < rings->count; ring++)
            undercut(rings->hops + ring * rings->stride + first, (float)prices[ring], ring, count,
                     rings->costs + first, rings->cheapest + first);
    }
}

double rings_price(struct rings *rings, const double *prices, double *loads) {
    progress_pulse("balancing the rings");
    find_cheapest(rings, prices);
    memset(loads, 0, rings->count * sizeof *loads);
    for (uint32_t offset = 1; offset < rings->nodes; offset++)
        if (rings->traffic[offset] > 0)
            loads[rings->cheapest[offset]] +=
                rings->traffic[offset] * rings_hops(rings, rings->cheapest[offset], offset);
    double cost = 0;
    double all_prices = 0;
    for (uint32_t ring = 0; ring < rings->count; ring++) {
        cost += prices[ring] * loads[ring];
        all_prices += prices[ring];
    }
    return cost / all_prices;
}

/* A ring's price moves towards balance, by a stride that grows while its direction holds and
 * halves when it turns. Plain arithmetic gives the same prices on any machine. */
double rings_tune_prices(struct rings *rings, double *prices, double enough, unsigned *rounds,
                         double *scratch) {
    const size_t count = rings->count;
    double *loads = scratch;
    double *strides = scratch + count;
    double *trial = memcpy(scratch + 2 * count, prices, count * sizeof *prices);
    double best = 0;
    unsigned round = 0;
    for (; round < *rounds && best <= enough; round++) {
        const double bound = rings_price(rings, trial, loads);
        if (bound > best) {
            best = bound;
            memcpy(prices, trial, count * sizeof *prices);
        }
        double highest = 0;
        for (size_t ring = 0; ring < count; ring++) {
            const bool rises = loads[ring] > bound;
            const double stride = round == 0                     ? 0.05
                                  : rises == (strides[ring] > 0) ? MIN(fabs(strides[ring]) * 1.3, 1)
                                                                 : fabs(strides[ring]) / 2;
            strides[ring] = rises ? stride : -stride;
            trial[ring] = rises ? trial[ring] * (1 + stride) : trial[ring] / (1 + stride);
            highest = MAX(highest, trial[ring]);
        }
        for (size_t ring = 0; ring < count; ring++)
            trial[ring] = MAX(trial[ring] / highest, 1e-12);
    }
    *rounds = round;
    return best;
}
