/* The measured cycles of a run under a load, and the verdict on them. The network is sampled at the
 * end of each of their slices. After the last it is found settled or saturated, or else the run
 * doubles in length. All ranks hold the same samples, and so decide alike. */
#include "engine/routers/sources.h"

#include <math.h>

/* A slice's longest latency shows one overloaded link among thousands, which the mean would hide.
 * It is then a random walk, whose correlation is near 1. */
#define MOST_CORRELATION_OF_LONGEST 0.7
#define IDLE_ERRORS 3.5

enum {
    LEAST_WARMUP = 1000,
    LEAST_WINDOW = 10000,
    LEAST_PACKETS = 4 * SLICES,
    BACKLOG_STEPS = 24, /* over the last three quarters */
    BACKLOG_STRIDE = 3 * SLICES / 4 / BACKLOG_STEPS,
    /* The cap allows this many times the first length, or else so much work. */
    LEAST_GROWTH = 16,
    NODE_CYCLES_CAP = 1 << 27,
    HURRIED_GROWTH = 48,
    HURRIED_CYCLES_PER_FLIT = 1 << 14
};

static uint32_t round_cycles(double wanted, uint32_t least) {
    return MAX((uint32_t)ceil(MIN(wanted, MAX_WINDOW) / 100) * 100, least);
}

/* A sweep's runs may always grow, since those that cannot tell would misplace the knee. */
void routers_plan_window(struct router_run *run, uint32_t warmup, uint32_t cycles) {
    const double crossing = routers_estimate(run, QUICK_DRAWS).crossing;
    run->grows = cycles == 0 || run->hurried;
    run->restarts = run->grows && warmup == TAKT_NEVER;
    run->warmup =
        warmup != TAKT_NEVER ? warmup : round_cycles(FILL_CROSSINGS * crossing, LEAST_WARMUP);
    run->window = cycles ? cycles : round_cycles(WINDOW_CROSSINGS * crossing, LEAST_WINDOW);
}

static uint32_t sample_cycle(const struct router_run *run, uint64_t sample) {
    return run->warmup + (uint32_t)(sample * run->window / SLICES);
}

uint32_t routers_next_sample(const struct router_model *self) {
    return sample_cycle(&self->run, self->sample_count);
}

/* The load goes on for a while after the measured cycles, so that their last packets too meet it
 * all the way. */
uint32_t routers_load_end(const struct model *model) {
    const struct router_model *self = (const struct router_model *)model;
    return self->run.warmup + self->run.window + MIN(self->settling, self->run.window);
}

uint32_t routers_cycle_cap(const struct router_model *self) {
    const double first = (double)self->run.warmup + self->run.window;
    double affordable = (double)NODE_CYCLES_CAP / self->model.simulation->network->nodes;
    const double flits = self->run.workload->flits;
    if (self->run.hurried)
        affordable = MIN(affordable, MAX(HURRIED_GROWTH * first, HURRIED_CYCLES_PER_FLIT * flits));
    return (uint32_t)MIN(MAX(LEAST_GROWTH * first, affordable), MAX_WINDOW);
}

/* A source does not count its backlog, so that is reckoned from the age of its oldest packet. */
static void take_sample(struct router_model *self) {
    const struct simulation *simulation = self->model.simulation;
    struct sample_parts *parts = &self->sample_parts;
    uint64_t *sums = parts->sums[parts->count];
    sums[PART_ARRIVED] = simulation->tally.delivered;
    sums[PART_LATENCY] = self->latency_sum;
    sums[PART_UNDER_WAY] = self->sums[SUM_BEGUN] - self->sums[SUM_ENDED];
    sums[PART_AGES] = 0;
    const double *shares = self->run.workload->shares;
    uint64_t longest = self->maxima[LONGEST_IN_SLICE];
    routers_wake_sources(self, simulation->cycle);
    /* A source whose message waits is then among those that send. */
    routers_unpark_sources(self, 0, self->source_count);
    active_list(&self->sending, &self->members, simulation->error);
    for (size_t i = 0; i < self->members.count; i++) {
        const struct source *source = &self->sources[self->members.items[i]];
        if (source->idle || source->message.created > simulation->cycle)
            continue;
        sums[PART_UNDER_WAY]++;
        const uint32_t age = simulation->cycle - source->message.created;
        /* A heavy flow has created more messages in that time. */
        sums[PART_AGES] += shares ? (uint64_t)(age * shares[source->message.source]) : age;
        longest = MAX(longest, age);
    }
    parts->longest[parts->count++] = longest;
    self->maxima[LONGEST_IN_SLICE] = 0;
    self->sample_count++;
}

void routers_share_samples(struct router_model *self) {
    struct sample_parts *parts = &self->sample_parts;
    comm_sum(self->model.simulation->comm, (uint64_t *)parts->sums, parts->count * SAMPLE_SUMS);
    comm_max_counts(self->model.simulation->comm, parts->longest, parts->count);
    const double chance = self->run.load / self->run.workload->flits;
    for (size_t i = 0; i < parts->count; i++) {
        const uint64_t *sums = parts->sums[i];
        self->samples[self->sample_count - parts->count + i] = (struct sample){
            sums[PART_ARRIVED], sums[PART_LATENCY],
            sums[PART_UNDER_WAY] + (uint64_t)((double)sums[PART_AGES] * chance), parts->longest[i]};
    }
    parts->count = 0;
}

static bool is_saturated(const struct router_model *self) {
    const size_t first = SLICES - BACKLOG_STEPS * BACKLOG_STRIDE;
    if (sample_cycle(&self->run, first) < FILL_CROSSINGS * self->crossing ||
        self->run.window < SLICES)
        return false;
    double levels[BACKLOG_STEPS + 1];
    for (size_t i = 0; i <= BACKLOG_STEPS; i++)
        levels[i] = (double)self->samples[first + i * BACKLOG_STRIDE].backlog - self->free_flowing;
    return backlog_diverges(levels, BACKLOG_STEPS, sample_cycle(&self->run, first),
                            sample_cycle(&self->run, SLICES));
}

/* Of the packets that arrived in each slice. */
struct slices {
    double packets;
    double means[SLICES], longest[SLICES];
};

static struct slices slices_of(const struct sample *samples) {
    struct slices slices = {.packets = (double)(samples[SLICES].arrived - samples[0].arrived)};
    double sums[SLICES];
    double counts[SLICES];
    for (size_t i = 0; i < SLICES; i++) {
        sums[i] = (double)(samples[i + 1].latency - samples[i].latency);
        counts[i] = (double)(samples[i + 1].arrived - samples[i].arrived);
        slices.longest[i] = (double)samples[i + 1].longest;
    }
    series_of_ratios(sums, counts, SLICES, slices.means);
    return slices;
}

/* By chance even an overloaded link idles, for about sqrt(flits * cycles). The busiest must idle
 * plainly longer, unless every source sends in every cycle, which leaves nothing to chance. */
static bool links_have_room(const struct router_model *self) {
    const double flits = self->run.workload->flits;
    double busiest = 0;
    for (uint32_t port = 0; port < port_count(self); port++)
        busiest =
            MAX(busiest, flits_carried(self, port) *
                             (self->has_slow_links
                                  ? routers_flit_period(&self->run.design, self->classes[port].out)
                                  : 1));
    comm_max(self->model.simulation->comm, &busiest, 1);
    return self->run.load >= flits ||
           self->run.window - busiest > IDLE_ERRORS * sqrt(flits * self->run.window);
}

static bool is_settled(const struct router_model *self, const struct slices *slices) {
    const double window = self->run.window;
    for (size_t i = 0; i < SLICES; i++)
        if (slices->longest[i] > FILL_CROSSINGS * self->crossing + window / BATCHES)
            return false;
    return slices->packets >= LEAST_PACKETS && window >= WINDOW_CROSSINGS * self->crossing &&
           links_have_room(self) && series_is_settled(slices->means) &&
           series_correlation(slices->longest, SLICES) <= MOST_CORRELATION_OF_LONGEST;
}

/* A network that began empty errs on the low side, so it need not settle to show this. */
static bool is_past_latency_limit(const struct router_model *self, const struct slices *slices) {
    bool past = self->run.latency_limit > 0 && slices->packets >= LEAST_PACKETS;
    for (size_t first = SLICES / 4; first < SLICES; first += SLICES / 8)
        past &= series_mean(slices->means + first, SLICES / 8) > self->run.latency_limit;
    return past;
}

static bool tail_is_known(struct router_model *self) {
    const struct communicator *comm = self->model.simulation->comm;
    batches_add_up(comm, self->batches, &self->maxima[LONGEST_LATENCY]);
    const bool known = !isnan(batches_summarise(self->batches).p99.half_width);
    if (!comm_is_root(comm))
        batches_clear(self->batches, BATCHES, self->maxima[LONGEST_LATENCY]);
    return known;
}

static bool can_go_on(const struct router_model *self, const struct slices *slices,
                      double packets) {
    const double cycle = self->model.simulation->cycle;
    const double packets_by_cap = (slices->packets + 1) * self->cycle_cap / self->run.window;
    return self->run.grows && 2 * cycle <= self->cycle_cap && packets_by_cap >= packets &&
           !is_past_latency_limit(self, slices);
}

static void double_window(struct router_model *self) {
    struct sample *samples = self->samples;
    for (size_t i = 1; i <= SLICES / 2; i++) {
        const uint64_t longest = MAX(samples[2 * i - 1].longest, samples[2 * i].longest);
        samples[i] = samples[2 * i];
        samples[i].longest = longest;
    }
    self->sample_count = SLICES / 2 + 1;
    batches_merge(self->batches, self->maxima[LONGEST_LATENCY]);
    self->run.window *= 2;
}

/* All cycles so far become the warm-up, and as many again are measured. */
static void restart_window(struct router_model *self) {
    self->samples[0] = self->samples[SLICES];
    self->sample_count = 1;
    batches_clear(self->batches, BATCHES, self->maxima[LONGEST_LATENCY]);
    self->maxima[LONGEST_LATENCY] = self->maxima[LONGEST_IN_NETWORK] = 0;
    for (uint32_t port = 0; port < port_count(self); port++) {
        self->ports[port].grant_pointer &= (uint16_t)channel_mask(self);
        self->carried[port] = 0;
    }
    self->run.warmup = self->run.window = self->model.simulation->cycle;
}

static void judge(struct router_model *self) {
    routers_share_samples(self);
    routers_settle_counts(self);
    const struct slices slices = slices_of(self->samples);
    const bool settled = is_settled(self, &slices);
    if (!settled && is_saturated(self))
        routers_close_load(self, STATUS_SATURATED);
    else if (!can_go_on(self, &slices, settled ? LEAST_PACKETS_FOR_TAIL : LEAST_PACKETS) ||
             (settled && (self->run.hurried || tail_is_known(self))))
        routers_close_load(self, settled ? STATUS_OK : STATUS_UNSETTLED);
    else if (self->run.restarts && series_has_transient(slices.means, SLICES))
        restart_window(self);
    else
        double_window(self);
}

void routers_sample(struct router_model *self) {
    while (self->status == STATUS_MEASURING &&
           routers_next_sample(self) == self->model.simulation->cycle) {
        take_sample(self);
        if (self->sample_count > SLICES)
            judge(self);
    }
}
