/* <takt/simulation.h>: the router model without a job around it. */
#include "job/route.h"
#include "parallel/host_sharing.h"
#include "simulation/loop.h"

struct takt_simulation {
    struct communicator comm;
    struct host_sharing sharing; /* of the routing's tables */
    takt_error error;
    struct simulation simulation;
    takt_routing *routing;
    takt_workload workload;
    struct model *model;
    bool finished;
    takt_results results;
};

takt_simulation_config takt_simulation_defaults(const takt_network *network) {
    return (takt_simulation_config){network,
                                    .design = {.buffer = 8,
                                               .route_delay = 1,
                                               .vc_delay = 1,
                                               .switch_delay = 2,
                                               .link_delay = 1,
                                               .injection_ports = 1},
                                    .seed = 1, .flits = 1};
}

static bool check_range(const char *name, double value, double least, double most,
                        takt_error *error) {
    return (value >= least && value <= most) ||
           refuse(error, "the configuration's %s is %.10g; use a number from %.10g to %.10g", name,
                  value, least, most);
}

static void check_config(const takt_simulation_config *config, takt_error *error) {
    const takt_router_design *design = &config->design;
    if (!config->network) {
        refuse(error, "the configuration needs a network");
        return;
    }
    if (config->network->one_way)
        refuse(error,
               "some link of %s has no link back; add the links back, or give the network "
               "as cayley:FILE",
               config->network->name);
    check_range("vcs", design->vcs, 0, TAKT_MAX_VCS, error);
    check_range("buffer", design->buffer, 1, MAX_BUFFER, error);
    check_range("route_delay", design->route_delay, 0, MAX_DELAY, error);
    check_range("vc_delay", design->vc_delay, 0, MAX_DELAY, error);
    check_range("switch_delay", design->switch_delay, 1, MAX_DELAY, error);
    check_range("link_delay", design->link_delay, 1, MAX_LINK_DELAY, error);
    check_range("credit_delay", design->credit_delay, 0, MAX_DELAY, error);
    check_range("injection_ports", design->injection_ports, 1, TAKT_ALL_PORTS, error);
    for (unsigned link_class = 0; link_class <= config->network->link_classes; link_class++) {
        check_range("class_delays", design->class_delays[link_class], 0, MAX_LINK_DELAY, error);
        if (design->class_rates[link_class] != 0)
            check_range("class_rates", design->class_rates[link_class], 1.0 / MAX_FLIT_PERIOD, 1,
                        error);
    }
    check_range("flits", config->flits, 1, TAKT_MAX_FLITS, error);
    if (config->load != 0)
        check_range("load", config->load, 1e-9, 1, error);
    check_range("warmup", config->warmup, 0, MAX_WINDOW, error);
    check_range("cycles", config->cycles, 0, MAX_WINDOW, error);
}

/* Collective, and agrees on the error. */
static takt_routing *open_routing(const takt_simulation_config *config,
                                  const struct communicator *comm, takt_error *error) {
    const takt_routing request = {config->network, .vcs = config->design.vcs,
                                  .other_ranks_on_host = comm_sum_on_host(comm, 1) - 1};
    check_config(config, error);
    return comm_agree(comm, error) ? routing_open(&request, config->routing, error) : NULL;
}

static bool start(takt_simulation *self, const takt_simulation_config *config) {
    takt_error *error = &self->error;
    self->routing = open_routing(config, &self->comm, error);
    if (!error_free(error))
        return false;
    simulation_init(&self->simulation, &self->comm, config->network, error);
    struct router_run run = {config->design,      self->routing, &self->workload,
                             config->on_delivery, config->seed,  .load = config->load};
    for (unsigned i = 0; config->network->presets && i <= config->network->link_classes; i++)
        if (run.design.class_delays[i] == 0)
            run.design.class_delays[i] =
                (uint32_t)MAX(config->network->presets[i].of[PRESET_DELAY], 0);
    run.design.vcs =
        route_choose_vcs(&self->comm, self->routing, run.design.vcs, config->allow_deadlock, error);
    self->workload = (takt_workload){config->network,
                                     .seed = config->seed,
                                     .flits = config->flits,
                                     .steady = config->load > 0,
                                     .context = config->context,
                                     .error = error,
                                     .ops = config->workload};
    const char *usual = config->load > 0 ? "uniform" : "random";
    usual = config->workload ? "" : usual;
    if (!route_open_workload(&self->workload, &self->comm,
                             config->traffic ? config->traffic : usual))
        return false;
    run.load = config->load > 0 ? config->load : self->workload.own_load;
    if (!workload_check_load(&self->workload, run.load))
        return false;
    if (run.load > 0)
        routers_plan_window(&run, config->warmup ? config->warmup : TAKT_NEVER, config->cycles);
    self->model = routers_create(&self->simulation, &run);
    return comm_agree(&self->comm, error) && self->model->ops->start(self->model);
}

takt_simulation *takt_simulation_new(const takt_simulation_config *config, MPI_Comm communicator,
                                     takt_error *error) {
    struct communicator comm;
    if (!comm_open(&comm, communicator, error))
        return NULL;
    takt_simulation *self = allocate(1, sizeof *self, error);
    if (!comm_agree(&comm, error) || !self) {
        free(self);
        comm_close(&comm);
        return NULL;
    }
    self->comm = comm;
    self->sharing = host_sharing_for(&self->comm);
    struct sharing *outer = sharing_enter(&self->sharing.sharing);
    const bool started = start(self, config);
    sharing_enter(outer);
    if (started)
        return self;
    error_adopt(error, &self->error);
    takt_simulation_free(self);
    return NULL;
}

void takt_simulation_free(takt_simulation *simulation) {
    if (!simulation)
        return;
    struct sharing *outer = sharing_enter(&simulation->sharing.sharing);
    model_free(simulation->model);
    workload_close(&simulation->workload);
    routing_free(simulation->routing);
    if (simulation->simulation.comm)
        simulation_free(&simulation->simulation);
    sharing_enter(outer);
    host_sharing_close(&simulation->sharing);
    comm_close(&simulation->comm);
    free(simulation->results.deadlock.channels);
    free(simulation);
}

bool takt_simulation_step(takt_simulation *simulation, uint32_t cycles, takt_error *error) {
    struct simulation *state = &simulation->simulation;
    const struct loop_limits limits = {.cycle = state->cycle + MIN(cycles, MAX_CYCLES)};
    if (cycles > 0 && !simulation->finished && error_free(state->error) &&
        loop_run(simulation->model, &limits) && state->complete) {
        const struct totals totals = simulation_totals(state);
        simulation->results = routers_finish(simulation->model, &totals);
        simulation->finished = comm_agree(state->comm, state->error);
    }
    error_adopt(error, state->error);
    return !simulation->finished && error_free(state->error);
}

uint32_t takt_simulation_cycle(const takt_simulation *simulation) {
    return simulation->simulation.cycle;
}

const takt_results *takt_simulation_results(const takt_simulation *simulation) {
    return simulation && simulation->finished ? &simulation->results : NULL;
}

bool takt_check_deadlock(const takt_simulation_config *config, MPI_Comm communicator,
                         takt_deadlock_check *check, takt_error *error) {
    struct communicator comm;
    *check = (takt_deadlock_check){0};
    if (!comm_open(&comm, communicator, error))
        return false;
    struct host_sharing sharing = host_sharing_for(&comm);
    struct sharing *outer = sharing_enter(&sharing.sharing);
    takt_routing *routing = open_routing(config, &comm, error);
    if (error_free(error))
        check->vcs = route_choose_vcs(&comm, routing, config->design.vcs, true, error);
    if (error_free(error))
        route_check_deadlock(&comm, routing, check, error);
    routing_free(routing);
    sharing_enter(outer);
    host_sharing_close(&sharing);
    comm_close(&comm);
    return error_free(error);
}
