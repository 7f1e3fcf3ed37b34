/* All models gain about alike from a quicker core, which memcpy does not: it follows the last
 * cache. So the yardstick is a run of our own. */
#include "job/pilot.h"

#include "core/clock.h"
#include "engine/waves/waves.h"

static double time_waves(struct model *model) {
    struct simulation *simulation = model->simulation;
    const double started = clock_seconds();
    while (simulation->cycle < model->cycles && error_free(simulation->error))
        model->ops->advance(model, model->window);
    return clock_seconds() - started;
}

static double measure_once(const takt_network *network, struct alltoall *alltoall,
                           takt_error *error) {
    const struct communicator alone = comm_of_one();
    const struct machine word_a_second = {1, 1, .word_rate = 1, .bandwidth = 1};
    struct simulation simulation;
    simulation_init(&simulation, &alone, network, error);
    struct model *model = waves_create(&simulation, alltoall, false, NULL, NULL);
    double rate = 0;
    if (model && model->ops->prepare(model) && model->ops->start(model))
        rate = model->ops->seconds(model, &word_a_second, (struct rank_traffic){0}) /
               time_waves(model);
    model_free(model);
    simulation_free(&simulation);
    return rate;
}

double pilot_word_rate(takt_error *error) {
    enum { TRIES = 3 };
    takt_network *network = takt_network_open("hypercube:11", error);
    struct alltoall *alltoall = network ? alltoall_open(network, false, error) : NULL;
    double best = 1;
    for (int i = 0; alltoall && i < TRIES; i++) {
        const double rate = measure_once(network, alltoall, error);
        best = MAX(best, rate);
    }
    alltoall_free(alltoall);
    takt_network_free(network);
    return best;
}
