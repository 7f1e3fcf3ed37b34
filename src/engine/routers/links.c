/* The delays and rates of the classes of links. */
#include "engine/routers/internal.h"

#include <math.h>

uint32_t routers_link_delay(const takt_router_design *design, const takt_network *network,
                            unsigned link_class) {
    const uint32_t usual = link_class == network->link_classes ? 1 : design->link_delay;
    return design->class_delays[link_class] ? design->class_delays[link_class] : usual;
}

double routers_flit_period(const takt_router_design *design, unsigned link_class) {
    return design->class_rates[link_class] > 0 ? 1 / design->class_rates[link_class] : 1;
}

/* A flit on a slow link has arrived only once all of it has. */
static struct link_timing timing_of(const takt_router_design *design, uint32_t delay,
                                    double period) {
    const uint64_t scaled = (uint64_t)llround(ldexp(period, PERIOD_BITS));
    return (struct link_timing){design->switch_delay + delay +
                                    (uint32_t)((scaled - 1) >> PERIOD_BITS),
                                1 + delay + design->credit_delay, scaled};
}

void routers_time_links(struct router_model *self) {
    const takt_router_design *design = &self->run.design;
    const takt_network *network = self->model.simulation->network;
    const unsigned terminal = network->link_classes;
    self->shortest_flit_delay = self->lookahead = UINT32_MAX;
    for (unsigned link_class = 0; link_class <= terminal; link_class++) {
        struct link_timing *timing = &self->timings[link_class];
        *timing = timing_of(design, routers_link_delay(design, network, link_class),
                            routers_flit_period(design, link_class));
        /* Unless the terminals' links have a delay of their own, credits take class 0's. */
        if (link_class == terminal && !design->class_delays[terminal])
            timing->credit_return = self->timings[0].credit_return;
        if (link_class < terminal) {
            self->mixed_delays |= timing->flit_delay != self->timings[0].flit_delay;
            self->shortest_flit_delay = MIN(self->shortest_flit_delay, timing->flit_delay);
            self->lookahead = MIN(self->lookahead, MIN(timing->flit_delay, timing->credit_return));
        }
        self->mixed_delays |= timing->credit_return != self->timings[0].credit_return;
        self->has_slow_links |= timing->period > 1 << PERIOD_BITS;
        self->longest_flit_delay = MAX(self->longest_flit_delay, timing->flit_delay);
        self->longest_credit_return = MAX(self->longest_credit_return, timing->credit_return);
    }
    self->flit_delay = self->timings[0].flit_delay;
    self->credit_return = self->timings[0].credit_return;
    self->terminal_delay = self->timings[terminal].flit_delay - design->switch_delay;
    self->ejection_credit_delay =
        1 + routers_link_delay(design, network, terminal) + design->credit_delay;
}
