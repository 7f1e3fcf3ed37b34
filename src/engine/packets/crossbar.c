/* --crossbar. What happens inside a node depends only on the packets that it holds at once. So
 * transits are noted as they begin, and played through the arbiter once their node has emptied. */
#include "engine/packets/arbiter.h"
#include "engine/packets/watcher.h"
#include "engine/snapshot.h"

#include <string.h>

struct crossbar {
    struct watcher watcher;
    const struct plan *plan;
    struct arbiter arbiter;
    byte_list transits, sorted; /* a node's are in order of arrival */
    uint32_t *ends;             /* by local node, in `sorted` */
    size_t settle_at;           /* bytes of transits */
    uint32_t cycle;             /* of the last arrival */
};

/* Transits gather until there are about this many for each packet or node. */
enum { BACKLOG = 2 };

static double memory(const struct watcher *watcher, uint32_t local_nodes, size_t packets) {
    (void)watcher;
    return (double)MAX(local_nodes, packets) * (BACKLOG + 2) * 2 * sizeof(struct transit);
}

static void start(struct watcher *watcher) {
    struct crossbar *self = (struct crossbar *)watcher;
    struct simulation *simulation = watcher->simulation;
    self->ends = allocate(simulation->block.count + 1, sizeof *self->ends, simulation->error);
    arbiter_open(&self->arbiter, simulation->network->ports, simulation->error);
}

static void sort_by_node(struct crossbar *self, size_t count) {
    const struct block block = self->watcher.simulation->block;
    const struct transit *transits = (void *)self->transits.items;
    struct transit *sorted = (void *)self->sorted.items;
    uint32_t *ends = memset(self->ends, 0, (block.count + 1) * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[transits[i].node - block.first + 1]++;
    for (uint32_t place = 1; place < block.count; place++)
        ends[place] += ends[place - 1];
    for (size_t i = 0; i < count; i++)
        sorted[ends[transits[i].node - block.first]++] = transits[i];
}

/* Plays the spells that are over by the end of `cycle`, and keeps the transits of the others. */
static void settle(struct crossbar *self, uint32_t cycle) {
    struct simulation *simulation = self->watcher.simulation;
    const size_t count = self->transits.count / sizeof(struct transit);
    if (!list_reserve(&self->sorted, self->transits.count, simulation->error))
        return;
    sort_by_node(self, count);
    const struct transit *sorted = (void *)self->sorted.items;
    struct transit *open = (void *)self->transits.items;
    size_t kept = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        uint32_t last_cycle = sorted[first].departure;
        for (end = first + 1; end < count && sorted[end].node == sorted[first].node &&
                              sorted[end].arrival <= last_cycle;
             end++)
            last_cycle = MAX(last_cycle, sorted[end].departure);
        if (last_cycle > cycle)
            for (size_t i = first; i < end; i++)
                open[kept++] = sorted[i];
        /* A lone packet fills one place of one pool, which needs showing only once. */
        else if (end - first > 1 || self->arbiter.figures.output_depth[0] == 0)
            arbiter_play(&self->arbiter, sorted + first, end - first, simulation->error);
    }
    self->transits.count = kept * sizeof *open;
    self->settle_at = MAX(kept, simulation->block.count) * BACKLOG * sizeof *open;
}

static void arrive(struct watcher *watcher, port_id port, const node_id *nodes,
                   const slot_id *next_slots, size_t count) {
    struct crossbar *self = (struct crossbar *)watcher;
    const uint32_t cycle = watcher->simulation->cycle;
    if (cycle != self->cycle && self->transits.count > self->settle_at)
        settle(self, cycle - 1);
    self->cycle = cycle;
    const uint32_t before_round = cycle - 1 - (cycle - 1) % self->plan->cycles;
    struct transit transits[BATCH];
    for (size_t i = 0; i < count; i++) {
        const struct slot next = self->plan->slots[next_slots[i]];
        transits[i] = (struct transit){nodes[i], cycle, before_round + next.cycle, port, next.port};
    }
    bytes_append(&self->transits, transits, count * sizeof *transits, watcher->simulation->error);
}

static void share_depths(struct crossbar *self) {
    struct crossbar_figures *figures = &self->arbiter.figures;
    double depths[2][MAX_SPEEDUP];
    for (size_t i = 0; i < MAX_SPEEDUP; i++) {
        depths[0][i] = (double)figures->input_depth[i];
        depths[1][i] = (double)figures->output_depth[i];
    }
    team_max(self->watcher.simulation->team, (double *)depths, 2 * MAX_SPEEDUP);
    for (size_t i = 0; i < MAX_SPEEDUP; i++) {
        figures->input_depth[i] = (uint64_t)depths[0][i];
        figures->output_depth[i] = (uint64_t)depths[1][i];
    }
}

static void check_restored(const struct crossbar *self) {
    const struct simulation *simulation = self->watcher.simulation;
    const struct transit *transits = (void *)self->transits.items;
    for (size_t i = 0; i < self->transits.count / sizeof *transits; i++)
        if (MAX(transits[i].input, transits[i].output) >= simulation->network->ports)
            error_set(simulation->error, TAKT_BAD_INPUT,
                      "the checkpoint's crossbars do not fit this run; remove it to start afresh");
}

static void transfer(struct watcher *watcher, struct snapshot *snapshot) {
    struct crossbar *self = (struct crossbar *)watcher;
    struct crossbar_figures *figures = &self->arbiter.figures;
    settle(self, watcher->simulation->cycle);
    share_depths(self);
    snapshot_sums(snapshot, "crossbar_late", figures->late, MAX_SPEEDUP);
    snapshot_shared(snapshot, "crossbar_input_depth", figures->input_depth, MAX_SPEEDUP);
    snapshot_shared(snapshot, "crossbar_output_depth", figures->output_depth, MAX_SPEEDUP);
    snapshot_records(snapshot, "crossbar_transits", &self->transits, sizeof(struct transit));
    check_restored(self);
}

static void finish(struct watcher *watcher, json_t *results) {
    struct crossbar *self = (struct crossbar *)watcher;
    struct crossbar_figures *figures = &self->arbiter.figures;
    settle(self, UINT32_MAX);
    share_depths(self);
    team_sum(watcher->simulation->team, figures->late, MAX_SPEEDUP);
    json_t *trials = json_array();
    size_t last = 0;
    for (size_t i = 0; i < MAX_SPEEDUP && (i == 0 || figures->late[i - 1] > 0); last = i++)
        json_array_append_new(trials, json_pack("{sI sI sI sI}", "speedup", (json_int_t)i + 1,
                                                "late", (json_int_t)figures->late[i], "input_depth",
                                                (json_int_t)figures->input_depth[i], "output_depth",
                                                (json_int_t)figures->output_depth[i]));
    const uint64_t depth = MAX(figures->input_depth[last], figures->output_depth[last]);
    json_object_set_new(results, "crossbar_speedup",
                        figures->late[last] ? json_null() : json_integer((json_int_t)last + 1));
    json_object_set_new(results, "crossbar_depth", json_integer((json_int_t)depth));
    json_object_set_new(results, "crossbar_trials", trials);
}

static void release(struct watcher *watcher) {
    struct crossbar *self = (struct crossbar *)watcher;
    arbiter_free(&self->arbiter);
    free(self->transits.items);
    free(self->sorted.items);
    free(self->ends);
    free(self);
}

struct watcher *crossbar_create(struct simulation *simulation, const struct plan *plan) {
    static const struct watcher_kind kind = {.memory = memory,
                                             .start = start,
                                             .arrive = arrive,
                                             .transfer = transfer,
                                             .finish = finish,
                                             .release = release};
    struct crossbar *self = allocate(1, sizeof *self, simulation->error);
    if (!self)
        return NULL;
    *self = (struct crossbar){.watcher = {&kind, simulation}, .plan = plan};
    return &self->watcher;
}
