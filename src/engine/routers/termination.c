/* When and how a run ends. Once its sources have sent all, or are cut off, a network drains, even
 * a saturated one; a deadlocked one cannot. */
#include "engine/routers/internal.h"

enum { CHECK_PERIOD = 256, BUSY_CHECK_PERIOD = 1024, BUSY_PACKETS = 32 };

/* Longer than any flit or credit can be under way. */
static uint32_t longest_pause(const struct router_model *self) {
    const takt_router_design *design = &self->run.design;
    return design->route_delay + design->vc_delay + self->longest_flit_delay +
           self->longest_credit_return + 8;
}

/* With nothing under way, not even a credit: the cycle up to which no source does anything. */
static uint32_t find_idle_end(const struct router_model *self) {
    const uint32_t cycle = self->model.simulation->cycle;
    uint64_t next = sources_stopped(self, cycle + 1) ? cycle : routers_next_creation(self);
    comm_first(self->model.simulation->comm, &next, 1);
    return (uint32_t)MIN(MAX(next, cycle), MAX_CYCLES - 1);
}

/* Such a network will hardly be found idle or stuck, so the ranks need seldom ask each other. */
static bool keeps_moving(const struct router_model *self) {
    return self->status == STATUS_MEASURING && !self->may_deadlock &&
           self->free_flowing > BUSY_PACKETS;
}

/* Checks keep their period across idle cycles, so a deadlock's cycle does not depend on those. */
static void plan_next_check(struct router_model *self, bool idle) {
    struct model *model = &self->model;
    const uint32_t cycle = model->simulation->cycle;
    const uint32_t load_end = self->run.workload->last_cycle;
    const uint32_t idle_end = idle ? MAX(find_idle_end(self), cycle) : cycle;
    uint64_t next = MAX(self->maxima[BUSY_UNTIL], idle_end + UINT64_C(1));
    if (self->status == STATUS_MEASURING) {
        next = routers_next_sample(self);
        model->cycles = MAX(model->cycles, routers_load_end(model));
    } else if (cycle < load_end) {
        next = load_end;
    }
    const uint64_t period = keeps_moving(self) ? BUSY_CHECK_PERIOD : CHECK_PERIOD;
    const uint32_t origin = keeps_moving(self) ? 0 : cycle;
    next = MIN(next, origin + ((idle_end - origin) / period + 1) * period);
    model->idle_until = (uint32_t)MIN(idle_end, next - 1);
    model->next_check = (uint32_t)next;
    model->cycles = MAX(model->cycles, model->next_check);
    if (cycle >= MAX_CYCLES)
        takt_fail(model->simulation->error, TAKT_BAD_INPUT,
                  "the packets have not arrived by the limit of %u cycles; send fewer flits",
                  MAX_CYCLES);
}

static bool has_stalled(const struct router_model *self) {
    takt_workload *workload = self->run.workload;
    uint64_t waiting = 0;
    for (takt_terminal at = workload->first_terminal; at < workload->end_terminal; at++)
        waiting += !workload->ops->done(workload, at);
    comm_sum(self->model.simulation->comm, &waiting, 1);
    return waiting > 0;
}

void routers_check_termination(struct model *model) {
    struct router_model *self = (struct router_model *)model;
    const struct simulation *simulation = model->simulation;
    const uint32_t cycle = simulation->cycle;
    routers_sample(self);
    if (keeps_moving(self) && cycle % BUSY_CHECK_PERIOD != 0) {
        plan_next_check(self, false);
        return;
    }
    comm_max_counts(simulation->comm, self->maxima, MAXIMA);
    const bool still = cycle > self->maxima[LAST_MOVE] + longest_pause(self);
    const bool load_is_over =
        self->status != STATUS_MEASURING && cycle >= self->run.workload->last_cycle;
    if (!still && !load_is_over) {
        plan_next_check(self, false);
        return;
    }
    uint64_t counts[] = {self->sums[SUM_BEGUN] - self->sums[SUM_ENDED], self->open_sources,
                         self->uncut_messages};
    comm_sum(simulation->comm, counts, COUNT_OF(counts));
    const bool empty = counts[0] == 0;
    const bool all_sent =
        load_is_over && counts[2] == 0 && (counts[1] == 0 || sources_stopped(self, cycle + 1));
    if (!empty && still)
        routers_close_load(self, STATUS_DEADLOCK);
    if (self->status != STATUS_DEADLOCK && !(empty && all_sent)) {
        plan_next_check(self, still);
        return;
    }
    if (self->status == STATUS_OK && self->run.workload->ops->done && has_stalled(self))
        self->status = STATUS_STALLED;
    model->cycles = cycle;
    routers_count_packets(self);
    routers_number_failures(self);
}

/* A stuck input, as node << 32 | channel within the router, and the output that it waits for. */
enum { INPUT, OUTPUT, WAIT_WORDS };

static uint64_t global_channel(const struct router_model *self, int rank, uint32_t channel) {
    const struct node_range range = partition_range(&self->model.simulation->partition, rank);
    return (uint64_t)(range.first + router_of(self, channel)) << 32 |
           channel % self->router_channels;
}

/* When all stands still, an input waits for an output whose far buffer is full, and so stuck too.
 * Replaces the input by that one. */
static void follow_wait(const struct router_model *self, uint64_t wait[WAIT_WORDS]) {
    const struct simulation *simulation = self->model.simulation;
    const takt_node node = (takt_node)(wait[INPUT] >> 32);
    const uint32_t base = (node - simulation->range.first) * self->router_channels;
    const uint32_t channel = base + (uint32_t)wait[INPUT];
    wait[INPUT] = wait[OUTPUT] = UINT64_MAX;
    if (range_holds(simulation->range, node)) {
        const struct input input = self->inputs[channel];
        const uint32_t output = has_output(input)
                                    ? output_of(input, channel)
                                    : base + self->heads[self->heads[input.last].next].output;
        const struct far_port far = far_end(self, self->ports[output >> self->shift].link);
        wait[INPUT] = global_channel(self, far.rank, far.channel + channel_named(self, output).vc);
        wait[OUTPUT] = global_channel(self, simulation->comm->rank, output);
    }
    comm_first(simulation->comm, wait, WAIT_WORDS);
}

takt_channel_cycle routers_find_deadlock(const struct router_model *self) {
    const struct communicator *comm = self->model.simulation->comm;
    uint32_t first = 0;
    while (first < self->channels && self->inputs[first].flits == 0)
        first++;
    uint64_t wait[WAIT_WORDS] = {first < self->channels ? global_channel(self, comm->rank, first)
                                                        : UINT64_MAX};
    comm_first(comm, wait, 1);
    /* Brent's method: the waits lead into a cycle, and a mark left ever later comes to lie on it.
     */
    uint64_t mark = UINT64_MAX;
    for (uint64_t steps = 1; wait[INPUT] != mark; steps++) {
        mark = is_power_of_two(steps) ? wait[INPUT] : mark;
        follow_wait(self, wait);
    }
    LIST(takt_channel) cycle = {0};
    do {
        follow_wait(self, wait);
        takt_channel channel = channel_named(self, (uint32_t)wait[OUTPUT]);
        channel.node = (takt_node)(wait[OUTPUT] >> 32);
        (void)list_push(&cycle, channel, self->model.simulation->error);
    } while (wait[INPUT] != mark);
    return (takt_channel_cycle){cycle.items, cycle.count};
}
