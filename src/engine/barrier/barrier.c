/* Creates the barrier model, sizes it and starts it. */
#include "core/random.h"
#include "engine/barrier/state.h"

enum { MAX_EPISODE_ROWS = 1 << 22 };

#define EVENT_COLUMNS(what)                                                                        \
    {                                                                                              \
        {"cycle", COLUMN_I32, "cycle in which the node " what}, {"node", COLUMN_I32, "the node"},  \
            {"barrier", COLUMN_U16, "the barrier, from 0"},                                        \
            {"episode", COLUMN_I64, "the barrier's episode, from 0"},                              \
    }
static const struct series_spec arrivals_spec = {"/arrivals", EVENT_COLUMNS("arrived")};
static const struct series_spec releases_spec = {"/releases", EVENT_COLUMNS("was started")};

bool barrier_suits(const takt_network *network, takt_error *error) {
    return network->grid ||
           refuse(error,
                  "barrier cells need a grid with links both ways, which '%s' is not; choose a "
                  "mesh or a torus, such as mesh:16x16 or torus:8x8x8",
                  network->name);
}

static size_t padded(size_t bytes) {
    return bytes + sizeof(uint64_t);
}

static double memory(const struct model *model, uint32_t local_nodes) {
    const struct barrier_model *self = (const struct barrier_model *)model;
    const struct barrier_setup *setup = &self->setup;
    const takt_network *network = model->simulation->network;
    const double planes = 1 + setup->groups * (setup->waiting == setup->participants ? 2.0 : 3.0);
    const double arrivals =
        (double)self->arrivals_due / setup->episodes * local_nodes / network->nodes;
    /* A wave is at most one cell in each line along the longest axis. */
    uint32_t longest = 1;
    for (unsigned i = 0; i < network->axis_count; i++)
        longest = MAX(longest, network->axes[i].side);
    const double waves = MIN(setup->barriers, (double)self->words * longest);
    return local_nodes * (planes * (double)self->cell_bytes + sizeof(uint16_t)) +
           (self->logs_events ? link_log_memory(arrivals, arrivals) : arrivals * sizeof(uint32_t)) +
           2.0 * waves * local_nodes / longest * sizeof(struct pulse) +
           (double)self->rows * (LATEST_TABLES + COUNTED_TABLES) * sizeof(uint64_t);
}

static void add_peers(const crossing_list *wires, struct rank_traffic *traffic, double cycles,
                      int *counted_for, int rank) {
    for (size_t i = 0; i < wires->count; i++) {
        traffic->messages += counted_for[wires->items[i].peer] == rank + 1 ? 0 : cycles;
        counted_for[wires->items[i].peer] = rank + 1;
    }
}

/* Assumes the most pulses possible, which is when no two barriers fire together. */
static bool forecast(struct model *model, const struct partition *partition,
                     struct rank_traffic *ranks) {
    struct barrier_model *self = (struct barrier_model *)model;
    const takt_network *network = model->simulation->network;
    takt_error *error = model->simulation->error;
    int *counted_for = allocate((size_t)partition->ranks, sizeof *counted_for, error);
    for (int rank = 0; counted_for && rank < partition->ranks &&
                       barrier_find_wires(self, partition, rank, &self->upward, &self->downward);
         rank++) {
        add_peers(&self->upward, &ranks[rank], model->cycles, counted_for, rank);
        add_peers(&self->downward, &ranks[rank], model->cycles, counted_for, rank);
        for (size_t i = 0; i < self->upward.count; i++)
            ranks[rank].bytes +=
                (double)model->cycles * self->upward.items[i].length * (double)self->cell_bytes;
        if (self->downward.count > 0)
            ranks[rank].bytes += (double)self->rows * network->axis_count * sizeof(struct pulse);
    }
    free(counted_for);
    return error_free(error);
}

static void connect_to(struct simulation *simulation, const crossing_list *wires) {
    struct exchange *exchange = &simulation->exchange;
    for (size_t i = 0; i < wires->count; i++) {
        exchange_connect(exchange, &exchange->outgoing, wires->items[i].peer, simulation->error);
        exchange_connect(exchange, &exchange->incoming, wires->items[i].peer, simulation->error);
    }
}

static void allocate_state(struct barrier_model *self) {
    const struct barrier_setup *setup = &self->setup;
    takt_error *error = self->model.simulation->error;
    const size_t skewed_bytes = padded(setup->groups * plane_bytes(self));
    self->reached = allocate_pages(padded(plane_bytes(self)), error);
    self->ready = allocate_pages(skewed_bytes, error);
    self->takes_part = allocate_pages(skewed_bytes, error);
    self->waits = setup->waiting == setup->participants ? self->takes_part
                                                        : allocate_pages(skewed_bytes, error);
    if (setup->groups > 1)
        self->phases = allocate(self->model.simulation->range.count, sizeof *self->phases, error);
    self->calendar = allocate(self->calendar_mask + 1, sizeof *self->calendar, error);
    self->waves = allocate(setup->barriers, sizeof *self->waves, error);
    self->wavefronts = allocate(setup->barriers, sizeof *self->wavefronts, error);
    self->latest = allocate(LATEST_TABLES * self->rows, sizeof *self->latest, error);
    self->counted = allocate(COUNTED_TABLES * self->rows, sizeof *self->counted, error);
}

static bool start(struct model *model) {
    struct barrier_model *self = (struct barrier_model *)model;
    struct simulation *simulation = model->simulation;
    if (bits_for(simulation->partition.share) + self->barrier_bits > 32)
        return refuse(
            simulation->error, "a rank can hold %llu cells of %u barriers, not %u; use more ranks",
            1ULL << (32 - self->barrier_bits), self->setup.barriers, simulation->partition.share);
    allocate_state(self);
    sweep_init(&self->sweep, simulation->network, simulation->range, self->cell_bytes,
               simulation->error);
    barrier_find_wires(self, &simulation->partition, simulation->comm->rank, &self->upward,
                       &self->downward);
    connect_to(simulation, &self->upward);
    connect_to(simulation, &self->downward);
    if (error_free(simulation->error))
        barrier_init_members(self);
    return error_free(simulation->error);
}

static void record(struct model *model) {
    struct barrier_model *self = (struct barrier_model *)model;
    if (self->logs_events && comm_agree(model->simulation->comm, model->simulation->error)) {
        link_log_flush(&self->arrivals);
        link_log_flush(&self->releases);
    }
}

static uint64_t fingerprint(struct model *model) {
    const struct barrier_setup *setup = &((struct barrier_model *)model)->setup;
    return hash_pair(0, members_fingerprint(setup->participants),
                     members_fingerprint(setup->waiting));
}

static void release(struct model *model) {
    struct barrier_model *self = (struct barrier_model *)model;
    const size_t skewed_bytes = padded(self->setup.groups * plane_bytes(self));
    release_pages(self->reached, padded(plane_bytes(self)));
    release_pages(self->ready, skewed_bytes);
    release_pages(self->takes_part, skewed_bytes);
    if (self->waits != self->takes_part)
        release_pages(self->waits, skewed_bytes);
    for (uint32_t slot = 0; self->calendar && slot <= self->calendar_mask; slot++)
        free(self->calendar[slot].items);
    void *const arrays[] = {self->phases,   self->upward.items, self->downward.items,
                            self->calendar, self->pulses.items, self->next_pulses.items,
                            self->waves,    self->wavefronts,   self->latest,
                            self->counted};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
    sweep_free(&self->sweep);
    link_log_free(&self->arrivals);
    link_log_free(&self->releases);
    free(self);
}

static const struct model_ops barrier_ops = {
    .memory = memory,
    .forecast = forecast,
    .start = start,
    .emit = barrier_emit,
    .interior = barrier_interior,
    .absorb = barrier_absorb,
    .check_termination = barrier_check_termination,
    .record = record,
    .checkpoint = barrier_checkpoint,
    .fingerprint = fingerprint,
    .describe = barrier_describe,
    .release = release,
};

static void size_model(struct barrier_model *self) {
    const struct barrier_setup *setup = &self->setup;
    struct model *model = &self->model;
    const takt_node nodes = model->simulation->network->nodes;
    self->cell_bytes = ceil_div(ceil_div(setup->barriers, setup->groups), 8);
    self->words = ceil_div(self->cell_bytes, 8);
    self->barrier_bits = bits_for(setup->barriers);
    self->calendar_mask = (1U << bits_for(self->longest_work + 1)) - 1;
    for (uint32_t barrier = 0; barrier < setup->barriers; barrier++) {
        self->arrivals_due +=
            (uint64_t)setup->episodes * members_size(setup->participants, barrier);
        model->packets += (uint64_t)setup->episodes * members_size(setup->waiting, barrier);
    }
    model->next_check = 1;
    model->id_limit = self->rows;
    model->hops = (double)self->rows * (nodes - 1);
    model->hops_per_node = (double)setup->barriers / self->depth;
    model->words_per_hop =
        60 + (double)model->cycles * nodes * (double)self->cell_bytes / 2 / model->hops;
    model->schedule_bytes = (double)self->rows * 7 * sizeof(int64_t);
}

static void plan_trace(struct barrier_model *self) {
    struct simulation *simulation = self->model.simulation;
    self->logs_events = simulation->recorder && simulation->recorder->detail >= DETAIL_PACKETS;
    if (!self->logs_events)
        return;
    self->arrivals.range = self->releases.range = simulation->range;
    recorder_add_series(simulation->recorder, &self->arrivals.series, &arrivals_spec,
                        self->arrivals_due);
    recorder_add_series(simulation->recorder, &self->releases.series, &releases_spec,
                        self->model.packets);
}

struct model *barrier_create(struct simulation *simulation, const struct barrier_setup *setup) {
    uint32_t depth = 0;
    for (unsigned i = 0; i < simulation->network->axis_count; i++)
        depth += simulation->network->axes[i].side - 1;
    const uint32_t work =
        MAX(setup->participants->most_work, setup->participants->all_work_given ? 0 : setup->work);
    /* The slowest episode: the origin works longest, and just misses its group's turn. */
    const uint64_t cycles = setup->episodes * (work + setup->groups + 2 * (uint64_t)depth);
    const uint64_t rows = (uint64_t)setup->episodes * setup->barriers;
    if (cycles > MAX_CYCLES || rows > MAX_EPISODE_ROWS) {
        takt_fail(simulation->error, TAKT_BAD_INPUT,
                  "%u episodes of %u barriers on '%s' are past the limit of %u %s; run fewer",
                  setup->episodes, setup->barriers, simulation->network->name,
                  cycles > MAX_CYCLES ? MAX_CYCLES : MAX_EPISODE_ROWS,
                  cycles > MAX_CYCLES ? "cycles" : "episodes in all");
        return NULL;
    }
    struct barrier_model *self = allocate(1, sizeof *self, simulation->error);
    if (!self)
        return NULL;
    *self = (struct barrier_model){.model = {.ops = &barrier_ops,
                                             .simulation = simulation,
                                             .without_packet_rows = true,
                                             .cycles = (uint32_t)cycles},
                                   .setup = *setup,
                                   .depth = depth,
                                   .longest_work = work,
                                   .rows = rows};
    size_model(self);
    plan_trace(self);
    return &self->model;
}
