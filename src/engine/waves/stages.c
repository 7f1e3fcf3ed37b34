#include "engine/waves/stages.h"

#include "core/basics.h"

#include <math.h>

/* If the first stage were the whole run. */
static double time_with_skew(double moving, double finding, double skew) {
    double slowest = 0;
    for (int i = 0; i <= 8; i++)
        slowest = MAX(slowest,
                      finding * share_before(i / 8.0, skew) + moving * (1 + skew * (1 - i / 4.0)));
    return slowest;
}

double stages_time(const struct stages *stages, struct stage_costs costs, int ranks) {
    const double moving = costs.moving * ranks / (ranks - stages->scouts);
    double time = stages->ends[0] * time_with_skew(moving, costs.finding, stages->skew);
    for (unsigned k = 1; k < stages->count; k++)
        time = MAX(time, stages->ends[k] * costs.finding) +
               (stages->ends[k] - stages->ends[k - 1]) * moving;
    return time + stages->count * costs.starting;
}

/* Each stage reaches as far as the scout has come when the one before ends. */
static struct stages lay_out(struct stage_costs costs, int ranks, int scouts) {
    const double moving = costs.moving * ranks / (ranks - scouts);
    const double ratio = costs.finding / moving;
    struct stages stages = {scouts ? MOST_STAGES : 1, {1}, ratio / sqrt(4 + ratio * ratio), scouts};
    double time = time_with_skew(moving, costs.finding, stages.skew);
    for (unsigned k = 1; k < stages.count; k++) {
        stages.ends[k] = time / costs.finding;
        time += (stages.ends[k] - stages.ends[k - 1]) * moving;
    }
    for (unsigned k = 0; k < stages.count; k++)
        stages.ends[k] /= stages.ends[stages.count - 1];
    return stages;
}

struct stages stages_for(struct stage_costs costs, int ranks, int scouts) {
    const struct stages one = lay_out(costs, ranks, 0);
    const struct stages several = lay_out(costs, ranks, scouts);
    return stages_time(&several, costs, ranks) < stages_time(&one, costs, ranks) ? several : one;
}
