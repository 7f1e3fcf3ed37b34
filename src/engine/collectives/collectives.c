/* Creates the collective model, sizes it, and checks its results. */
#include "core/sharing.h"
#include "engine/collectives/state.h"
#include "simulation/port_use.h"
#include "simulation/snapshot.h"

enum { LINE = 16, ROWS_AT_ONCE = 1 << 16 };

static double memory(const struct model *model, uint32_t local_nodes) {
    const struct collective_model *self = (const struct collective_model *)model;
    const struct collective *schedule = self->schedule;
    const double words = (double)self->rows * (local_nodes + LINE) * sizeof(uint32_t);
    if (!schedule->symmetric)
        return words + (double)schedule->journeys * sizeof(struct relayed);
    const double plan = model->hops / schedule->members * sizeof(struct step) +
                        (double)schedule->members * sizeof *self->ids;
    return words + (self->steps ? 0 : plan) +
           mover_memory(model->simulation->network, local_nodes, true);
}

static bool prepare(struct model *model) {
    struct collective_model *self = (struct collective_model *)model;
    const struct collective *schedule = self->schedule;
    const struct simulation *simulation = model->simulation;
    const struct faults *faults = &simulation->faults;
    self->in_cycle_order = faults->links > (faults->known ? faults->known->count : 0) ||
                           (simulation->recorder && simulation->recorder->detail == DETAIL_HOPS);
    return !schedule->symmetric || schedule->estimated || steps_plan(self);
}

/* All links are taken to carry as much. */
static bool forecast(struct model *model, const struct partition *partition,
                     struct rank_traffic *ranks) {
    const struct collective *schedule = ((struct collective_model *)model)->schedule;
    const takt_network *network = model->simulation->network;
    takt_error *error = model->simulation->error;
    const double load = model->hops / network->nodes / network->ports;
    if (!schedule->symmetric)
        return port_use_forecast_loads(network, partition, NULL, model->cycles,
                                       2 * sizeof(uint32_t) * load / MAX(model->cycles, 1), ranks,
                                       error);
    struct port_use use;
    if (port_use_init(&use, network, 0, error)) {
        for (takt_port port = 0; schedule->estimated && port < network->ports; port++)
            use.counts[port] = (uint64_t)load;
        for (size_t i = 0; i < schedule->transfers.count; i++)
            use.counts[link_port(schedule, schedule->transfers.items[i].link)]++;
        port_use_forecast(&use, partition, 1, sizeof(uint32_t), ranks, error);
    }
    port_use_free(&use);
    return error_free(error);
}

/* The right word in a row that is by piece. */
static uint32_t result_in(const struct collective *schedule, uint32_t row, takt_node node) {
    return 1 + (schedule->symmetric ? row * schedule->members + node : row);
}

static bool is_owner(const struct collective *schedule, uint32_t row, takt_node node) {
    return schedule->symmetric || piece_owner(schedule, row) == node;
}

static void fill_words(struct collective_model *self) {
    const struct collective *schedule = self->schedule;
    const struct node_range range = self->model.simulation->range;
    const bool reduces = schedule->reducing_cycles > 0;
    uint32_t total = 0;
    for (takt_node node = 0; reduces && node < schedule->request.network->nodes; node++)
        total += is_member(schedule, node) ? contribution(node) : 0;
    for (uint32_t local = 0; reduces && local < range.count; local++)
        self->words[local] = contribution(range.first + local);
    for (uint32_t row = 1; reduces && row < collective_pieces(schedule); row++)
        memcpy(row_of(self, row), self->words, range.count * sizeof *self->words);
    for (uint32_t row = 0; row < collective_pieces(schedule); row++) {
        const struct node_range owners =
            schedule->symmetric ? range : (struct node_range){piece_owner(schedule, row), 1};
        for (takt_node node = owners.first; range_holds(owners, node); node++)
            if (range_holds(range, node))
                row_of(self, row)[node - range.first] += result_in(schedule, row, node) - total;
    }
}

static bool start(struct model *model) {
    struct collective_model *self = (struct collective_model *)model;
    const struct simulation *simulation = model->simulation;
    /* An odd number of cache lines, so that a node's words spread over the cache's sets. */
    self->row_stride = (ceil_div(simulation->range.count, LINE) | 1) * LINE;
    self->page_bytes = (self->rows * self->row_stride + 2 * (size_t)WAVE_MARGIN) * sizeof(uint32_t);
    self->pages = allocate_pages(self->page_bytes, simulation->error);
    if (!self->pages)
        return false;
    self->words = (uint32_t *)self->pages + WAVE_MARGIN;
    fill_words(self);
    return self->schedule->symmetric ? rows_start(self) : cells_start(self);
}

static void emit(struct model *model) {
    (((struct collective_model *)model)->schedule->symmetric ? rows_run_cycle : cells_send)(model);
}

static void interior(struct model *model) {
    (void)model;
}

static void checkpoint(struct model *model, struct snapshot *snapshot) {
    struct collective_model *self = (struct collective_model *)model;
    snapshot_nodes(snapshot, "words", COLUMN_U32, self->words, self->rows, self->row_stride);
    snapshot_sums(snapshot, "right", &self->right, 1);
    if (self->schedule->journeys > 0)
        cells_checkpoint(self, snapshot);
}

static uint64_t fingerprint(struct model *model) {
    return collective_hash(((struct collective_model *)model)->schedule);
}

static void describe(struct model *model, struct store *store) {
    static const struct column_spec specs[] = {
        {"cycle", COLUMN_I32, "cycle of the transfer"},
        {"node", COLUMN_I32, "the node that sends"},
        {"port", COLUMN_I32, "its port"},
        {"piece", COLUMN_I32, "part * chunks + chunk"},
        {"leg", COLUMN_U32, "4 * journey, plus 1 if it leaves a relay, plus 2 if it goes to one"}};
    const struct collective *schedule = ((struct collective_model *)model)->schedule;
    const size_t count = schedule->transfers.count;
    struct dataset *datasets[COUNT_OF(specs)];
    for (size_t i = 0; i < COUNT_OF(specs); i++)
        datasets[i] = store_add(store, "/schedule", &specs[i], count, 0);
    store_set_text(store, "/schedule", "form", "collective");
    store_set_integer(store, "/schedule", "symmetric", schedule->symmetric);
    store_set_integer(store, "/schedule", "reducing_cycles", schedule->reducing_cycles);
    uint32_t(*columns)[ROWS_AT_ONCE] =
        allocate(COUNT_OF(specs), sizeof *columns, model->simulation->error);
    uint32_t cycle = 0;
    for (size_t i = 0; columns && comm_is_root(model->simulation->comm) && i < count; i++) {
        while (schedule->ends.items[cycle] <= i)
            cycle++;
        const struct transfer transfer = schedule->transfers.items[i];
        const uint32_t values[] = {cycle, link_node(schedule, transfer.link),
                                   link_port(schedule, transfer.link), transfer.piece,
                                   transfer_leg(schedule, i)};
        const size_t row = i % ROWS_AT_ONCE;
        for (size_t k = 0; k < COUNT_OF(specs); k++) {
            columns[k][row] = values[k];
            if (row + 1 == ROWS_AT_ONCE || i + 1 == count)
                dataset_write(datasets[k], i - row, row + 1, columns[k]);
        }
    }
    free(columns);
}

static void release(struct model *model) {
    struct collective_model *self = (struct collective_model *)model;
    lookup_free(&self->lookup);
    mover_free(&self->mover);
    release_pages(self->pages, self->page_bytes);
    free(self->relayed);
    sharing_free(self->steps);
    sharing_free(self->ids);
    free(self);
}

static const struct model_ops collective_ops = {
    .memory = memory,
    .prepare = prepare,
    .forecast = forecast,
    .start = start,
    .emit = emit,
    .interior = interior,
    .absorb = cells_receive, /* rows leave nothing in the inboxes */
    .checkpoint = checkpoint,
    .fingerprint = fingerprint,
    .describe = describe,
    .release = release,
};

struct model *collectives_create(struct simulation *simulation, const struct collective *schedule) {
    struct collective_model *self = allocate(1, sizeof *self, simulation->error);
    if (!self)
        return NULL;
    const takt_node nodes = simulation->network->nodes;
    const double listed = schedule->hops / (schedule->symmetric ? nodes : 1);
    double busiest = schedule->hops / MAX(schedule->cycles, 1);
    for (size_t cycle = 1; cycle < schedule->ends.count; cycle++)
        busiest =
            MAX(busiest, (double)(schedule->ends.items[cycle] - schedule->ends.items[cycle - 1]) *
                             (schedule->symmetric ? nodes : 1));
    self->schedule = schedule;
    self->rows = collective_pieces(schedule) + (schedule->symmetric ? schedule->node_bits / 2 : 0);
    self->model =
        (struct model){.ops = &collective_ops,
                       .simulation = simulation,
                       .without_packet_rows = true,
                       .cycles = schedule->cycles,
                       .id_limit = collective_pieces(schedule) * (schedule->symmetric ? nodes : 1),
                       .hops = schedule->hops,
                       .hops_per_node = busiest / nodes,
                       .words_per_hop = schedule->symmetric ? 1.5 : 60,
                       .schedule_bytes = listed * 5 * sizeof(uint32_t)};
    return &self->model;
}

struct collective_results collectives_finish(struct model *model) {
    struct collective_model *self = (struct collective_model *)model;
    const struct collective *schedule = self->schedule;
    const struct node_range range = model->simulation->range;
    const bool only_owners = schedule->request.kind == REDUCE_SCATTER;
    uint64_t right = self->right;
    for (uint32_t row = 0; row < collective_pieces(schedule); row++) {
        const bool takes_part = is_member(schedule, piece_owner(schedule, row));
        for (uint32_t local = 0; takes_part && local < range.count; local++)
            right += row_of(self, row)[local] == result_in(schedule, row, range.first + local) &&
                     (!only_owners || is_owner(schedule, row, range.first + local));
    }
    comm_sum(model->simulation->comm, &right, 1);
    const uint64_t results = (uint64_t)schedule->parts * collective_owners(schedule) *
                             (only_owners ? 1 : schedule->members);
    return (struct collective_results){results, MAX(results, right) - MIN(results, right)};
}
