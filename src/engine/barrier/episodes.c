/* Termination, and the results of each episode. */
#include "engine/barrier/state.h"

enum { ROWS_PER_FOLD = 1 << 14 };

/* Leaves these rows to the root. A later change to one is kept until it is folded again. */
static void fold_rows(struct barrier_model *self, size_t first, size_t end) {
    const struct communicator *comm = self->model.simulation->comm;
    for (size_t table = 0; table < LATEST_TABLES; table++)
        comm_fold(comm, FOLD_MAX, self->latest + table * self->rows + first, end - first);
    for (size_t table = 0; table < COUNTED_TABLES; table++)
        comm_fold(comm, FOLD_SUM, self->counted + table * self->rows + first, end - first);
    self->folded_rows = end;
}

/* The last corner knows the final cycle once it fires the last wave, which then still has to cross
 * the grid. Until then, the episodes left give a cycle before which the run cannot end, and the
 * next check is then, or when there are rows to fold. */
void barrier_check_termination(struct model *model) {
    struct barrier_model *self = (struct barrier_model *)model;
    const struct simulation *simulation = model->simulation;
    const uint64_t round_trip = 2 * (uint64_t)self->depth + 1;
    uint64_t known[2] = {0}; /* the most episodes to come of any barrier; the last wavefront */
    if (range_holds(simulation->range, simulation->network->nodes - 1))
        for (uint32_t barrier = 0; barrier < self->setup.barriers; barrier++) {
            known[0] = MAX(known[0], self->setup.episodes - self->waves[barrier]);
            known[1] = MAX(known[1], self->wavefronts[barrier]);
        }
    comm_max_counts(self->model.simulation->comm, known, COUNT_OF(known));
    const size_t passed_rows = episode_row(self, MAX(self->setup.episodes - known[0], 1) - 1, 0);
    if (passed_rows >= self->folded_rows + ROWS_PER_FOLD)
        fold_rows(self, self->folded_rows, passed_rows);
    const uint64_t unchecked = MIN(known[0] - 1, ROWS_PER_FOLD / MAX(self->setup.barriers, 1) + 1);
    if (known[0] == 0)
        model->cycles = (uint32_t)(known[1] + round_trip);
    else
        model->next_check =
            (uint32_t)MIN(simulation->cycle + self->depth + unchecked * round_trip, model->cycles);
}

void barrier_count_losses(struct barrier_model *self) {
    struct simulation *simulation = self->model.simulation;
    const uint64_t due = comm_is_root(simulation->comm) ? self->model.packets : 0;
    observe_failure_count(simulation, FAILURE_DEAD_LINK, due - simulation->tally.delivered);
}

static uint64_t latest(const struct barrier_model *self, size_t table, size_t row) {
    return self->latest[table * self->rows + row];
}

static bool fired_early(const struct barrier_model *self, size_t row) {
    const uint32_t barrier = (uint32_t)(row % self->setup.barriers);
    const uint64_t wavefront = latest(self, WAVEFRONT, row);
    return wavefront > 0 && (latest(self, LAST_ARRIVAL, row) > wavefront + self->depth ||
                             self->counted[ARRIVED * self->rows + row] <
                                 members_size(self->setup.participants, barrier));
}

struct barrier_results barrier_finish(struct model *model) {
    struct barrier_model *self = (struct barrier_model *)model;
    const struct communicator *comm = model->simulation->comm;
    fold_rows(self, 0, self->rows);
    struct barrier_results results = {.delay_min = MAX_CYCLES};
    for (size_t row = 0; comm_is_root(comm) && row < self->rows; row++) {
        if (fired_early(self, row)) {
            results.early++;
        } else if (self->counted[RELEASED * self->rows + row] ==
                   members_size(self->setup.waiting, (uint32_t)(row % self->setup.barriers))) {
            const int64_t delay =
                (int64_t)(latest(self, LAST_RELEASE, row) - latest(self, LAST_ARRIVAL, row));
            results.completed++;
            results.delay_sum += delay;
            results.delay_min = MIN(results.delay_min, delay);
            results.delay_max = MAX(results.delay_max, delay);
        }
    }
    comm_broadcast(comm, &results, sizeof results);
    return results;
}

void barrier_describe(struct model *model, struct store *store) {
    static const struct column_spec specs[] = {
        {"episode", COLUMN_I64, "the barrier's episode, from 0"},
        {"barrier", COLUMN_I64, "the barrier, from 0"},
        {"last_arrival", COLUMN_I64, "cycle in which the last participant arrived; 0 if none did"},
        {"wavefront", COLUMN_I64, "cycle in which the wavefront that fired left node 0; else 0"},
        {"last_release", COLUMN_I64, "cycle in which the last waiting node started; 0 if none did"},
        {"arrived", COLUMN_I64, "participants that arrived"},
        {"released", COLUMN_I64, "waiting nodes that were started"}};
    const struct barrier_model *self = (const struct barrier_model *)model;
    const struct simulation *simulation = model->simulation;
    column_list columns = {0};
    for (size_t i = 0; comm_is_root(simulation->comm) && i < COUNT_OF(specs); i++) {
        uint64_t *values = columns_add(&columns, &specs[i], self->rows, simulation->error);
        for (size_t row = 0; values && row < self->rows; row++)
            if (i < 2)
                values[row] = i == 0 ? row / self->setup.barriers : row % self->setup.barriers;
            else
                values[row] = i - 2 < LATEST_TABLES
                                  ? latest(self, i - 2, row)
                                  : self->counted[(i - 2 - LATEST_TABLES) * self->rows + row];
    }
    if (comm_agree(simulation->comm, simulation->error))
        store_add_columns(store, "/episodes", &columns);
    columns_free(&columns);
}
