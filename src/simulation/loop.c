#include "simulation/loop.h"

#include "core/clock.h"
#include "core/progress.h"
#include "simulation/recorder.h"

/* All ranks sync about this often, to share errors, signals and the time. */
#define SYNC_SECONDS 0.1
enum { FIRST_BATCH = 4, BATCH_GROWTH = 4 };

static void run_cycle(struct model *model) {
    struct simulation *simulation = model->simulation;
    const uint64_t delivered = simulation->tally.delivered;
    simulation->cycle++;
    faults_advance(&simulation->faults, simulation->cycle);
    if (simulation->recorder)
        recorder_begin_cycle(simulation->recorder);
    if (simulation->cycle > model->idle_until)
        model->ops->emit(model);
    if (model->ops->absorb) {
        exchange_begin(&simulation->exchange);
        model->ops->interior(model);
        exchange_end(&simulation->exchange, simulation->error);
        model->ops->absorb(model);
        exchange_clear(&simulation->exchange);
    }
    if (simulation->tally.delivered != delivered)
        simulation->last_delivery = simulation->cycle;
    if (simulation->recorder)
        recorder_end_cycle(simulation->recorder);
    if (model->ops->check_termination && simulation->cycle == model->next_check)
        model->ops->check_termination(model);
}

/* A run without a trace jumps over idle cycles, which do not count as `cycles`. A trace needs a row
 * for each of them. */
static void run_batch(struct model *model, uint32_t cycles, uint32_t limit) {
    struct simulation *simulation = model->simulation;
    for (uint32_t i = 0; i < cycles && simulation->cycle < MIN(limit, model->cycles); i++) {
        run_cycle(model);
        if (!simulation->recorder)
            simulation->cycle = MAX(simulation->cycle, MIN(model->idle_until, limit));
    }
}

static void write_rows(struct model *model, bool pausing) {
    struct simulation *simulation = model->simulation;
    double started = clock_seconds();
    if (model->ops->record)
        model->ops->record(model);
    recorder_flush(simulation->recorder, pausing);
    simulation->io_seconds += clock_seconds() - started;
}

enum { FAILED, STOP, BATCH_SECONDS, SYNC_VALUES };

static void sync_ranks(struct simulation *simulation, const struct loop_limits *limits,
                       double batch_started, double values[SYNC_VALUES]) {
    double now = clock_seconds();
    values[FAILED] = !error_free(simulation->error);
    values[STOP] =
        (limits->requested && *limits->requested) || (limits->clock > 0 && now >= limits->clock);
    values[BATCH_SECONDS] = now - batch_started;
    comm_max(simulation->comm, values, SYNC_VALUES);
    simulation->exchange.waiting_seconds += clock_seconds() - now;
}

/* Collective. Hops measure the work better than cycles do, since most of a static schedule's hops
 * fall in a few of its cycles. A model with a `check_termination` knows its cycles better. */
static double share_done(const struct model *model) {
    const struct simulation *simulation = model->simulation;
    if (model->ops->check_termination || simulation->cycle == model->cycles)
        return (double)simulation->cycle / model->cycles;
    uint64_t hops = simulation->tally.hops;
    comm_sum(simulation->comm, &hops, 1);
    return (double)hops / MAX(model->hops, 1);
}

bool loop_run(struct model *model, const struct loop_limits *limits) {
    struct simulation *simulation = model->simulation;
    const uint32_t limit = limits->cycle > simulation->cycle ? limits->cycle : UINT32_MAX;
    struct progress progress = progress_begin("simulating", 1);
    progress.first = simulation->cycle ? share_done(model) : 0;
    exchange_open(&simulation->exchange);
    const double started = clock_seconds();
    /* A model with windows starts with shorter ones only where the clock may stop it. */
    double wanted = model->window && limits->clock == 0 ? model->window : FIRST_BATCH;
    double values[SYNC_VALUES] = {0};
    while (simulation->cycle < MIN(limit, model->cycles) && values[FAILED] == 0 &&
           values[STOP] == 0) {
        const double batch_started = clock_seconds();
        uint32_t batch = (uint32_t)MIN(wanted, limit - simulation->cycle);
        if (simulation->recorder)
            batch = recorder_batch(simulation->recorder, batch);
        if (model->ops->advance)
            model->ops->advance(model, batch);
        else
            run_batch(model, batch, limit);
        sync_ranks(simulation, limits, batch_started, values);
        simulation->complete = simulation->cycle == model->cycles && values[FAILED] == 0;
        if (simulation->recorder && values[FAILED] == 0)
            write_rows(model, simulation->cycle >= MIN(limit, model->cycles) || values[STOP] != 0);
        /* Every rank has the same figures here, and so picks the same next sync. */
        double growth = SYNC_SECONDS / MAX(values[BATCH_SECONDS], 1e-9);
        wanted = model->window ? MIN(wanted * BATCH_GROWTH, model->window)
                               : MAX(batch * MIN(growth, BATCH_GROWTH), FIRST_BATCH);
        progress_report(&progress, share_done(model));
    }
    simulation->seconds += clock_seconds() - started;
    if (comm_agree(simulation->comm, simulation->error) && model->ops->gather)
        model->ops->gather(model);
    return error_free(simulation->error);
}
