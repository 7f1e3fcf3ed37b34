/* Every slot holds a hop. Hops change their parents and their cycles at random until each offset is
 * a prefix times a suffix. Then the longer tree loses its outermost cycle, and so on. */
#include "schedule/cayley/shorten.h"

#include "core/random.h"
#include "schedule/forest/bounds.h"

/* On average, so many changes are tried for each weighing, and so many weighings for each fading.
 */
enum { WEIGHING_PERIOD = 1000, FADE_PERIOD = 4 };

/* Row 0 is the root, and row 1 + (cycle - 1) * ports + port is a slot. */
struct slot_tree {
    uint32_t rows;
    uint16_t *parents, *offsets;
};

struct demand {
    uint32_t pairs;  /* that give the offset */
    uint32_t weight; /* grows while there is none, which leads out of local minima */
};

struct shortening {
    struct workspace *workspace;
    uint32_t nodes, ports;
    uint16_t *products; /* [a * nodes + b] */
    struct slot_tree trees[2];
    struct demand *demands;             /* by offset */
    uint32_t penalty;                   /* the weights of the offsets without a pair */
    uint16_t *moved_rows, *old_offsets; /* of the change being tried; the second by row */
    uint64_t draws, work;
};

static uint32_t draw(struct shortening *self, uint32_t below) {
    return (uint32_t)((hash_pair(STREAM_PLANNER, self->draws++, 1) >> 32) * below >> 32);
}

static uint32_t cycle_of(const struct shortening *self, uint32_t row) {
    return (row + self->ports - 1) / self->ports;
}

static uint16_t offset_of(const struct shortening *self, enum side side, uint32_t row) {
    const struct slot_tree *tree = &self->trees[side];
    const uint32_t rest = tree->offsets[tree->parents[row]];
    const uint32_t hop = self->workspace->generators[(row - 1) % self->ports];
    return self->products[side == PREFIX ? rest * self->nodes + hop : hop * self->nodes + rest];
}

/* Adds or, with a `change` of -1, removes the pairs of one offset with the other tree's rows. */
static void count_pairs(struct shortening *self, enum side side, uint32_t offset, int change) {
    const struct slot_tree *other = &self->trees[!side];
    const uint16_t *products = self->products + (side == PREFIX ? offset * self->nodes : offset);
    const size_t stride = side == PREFIX ? 1 : self->nodes;
    uint32_t penalty = self->penalty;
    for (uint32_t row = 0, rows = other->rows; row < rows; row++) {
        struct demand *demand = &self->demands[products[other->offsets[row] * stride]];
        penalty -= (demand->pairs == 0) * demand->weight;
        demand->pairs += (uint32_t)change;
        penalty += (demand->pairs == 0) * demand->weight;
    }
    self->penalty = penalty;
    self->work += other->rows;
}

/* The weight of the demands with just so many pairs, among those of one offset. */
static uint32_t weigh_pairs(struct shortening *self, enum side side, uint32_t offset,
                            uint32_t pairs) {
    const struct slot_tree *other = &self->trees[!side];
    const uint16_t *products = self->products + (side == PREFIX ? offset * self->nodes : offset);
    const size_t stride = side == PREFIX ? 1 : self->nodes;
    uint32_t weight = 0;
    for (uint32_t row = 0; row < other->rows; row++) {
        const struct demand demand = self->demands[products[other->offsets[row] * stride]];
        weight += (demand.pairs == pairs) * demand.weight;
    }
    self->work += other->rows / 2;
    return weight;
}

static void replace_pairs(struct shortening *self, enum side side, size_t moved,
                          const uint16_t *before, const uint16_t *after) {
    for (size_t i = 0; i < moved; i++) {
        count_pairs(self, side, before[self->moved_rows[i]], -1);
        count_pairs(self, side, after[self->moved_rows[i]], 1);
    }
}

static void try_parent(struct shortening *self, enum side side, uint32_t row) {
    struct slot_tree *tree = &self->trees[side];
    const uint16_t old_parent = tree->parents[row];
    tree->parents[row] = (uint16_t)draw(self, 1 + (cycle_of(self, row) - 1) * self->ports);
    size_t moved = 0;
    for (uint32_t next = row; next < tree->rows; next++) {
        const uint32_t parent = tree->parents[next];
        self->old_offsets[next] = tree->offsets[next];
        if (next == row || (parent >= row && tree->offsets[parent] != self->old_offsets[parent])) {
            tree->offsets[next] = offset_of(self, side, next);
            self->moved_rows[moved++] = (uint16_t)next;
        }
    }
    /* Most changes lose far more than they gain, which shows without making them. Moving a large
     * subtree costs much, and seldom helps. */
    bool promising = moved <= 3 || draw(self, 4 * (uint32_t)moved) == 0;
    int64_t balance = 0;
    for (size_t i = 0; promising && i < moved; i++) {
        const uint32_t next = self->moved_rows[i];
        balance += 2 * (int64_t)weigh_pairs(self, side, tree->offsets[next], 0) -
                   weigh_pairs(self, side, self->old_offsets[next], 1);
    }
    if (promising && balance >= 0) {
        const uint32_t limit = self->penalty;
        replace_pairs(self, side, moved, self->old_offsets, tree->offsets);
        if (self->penalty <= limit)
            return;
        replace_pairs(self, side, moved, tree->offsets, self->old_offsets);
    }
    tree->parents[row] = old_parent;
    for (size_t i = 0; i < moved; i++)
        tree->offsets[self->moved_rows[i]] = self->old_offsets[self->moved_rows[i]];
}

static void exchange(uint16_t *values, uint32_t one, uint32_t other) {
    const uint16_t value = values[one];
    values[one] = values[other];
    values[other] = value;
}

/* Two hops on one port trade their cycles, if cycles still rise along every path. */
static void try_later_cycle(struct shortening *self, enum side side, uint32_t row) {
    struct slot_tree *tree = &self->trees[side];
    const uint32_t later = row + (1 + draw(self, 2)) * self->ports;
    if (later >= tree->rows || cycle_of(self, tree->parents[later]) >= cycle_of(self, row))
        return;
    for (uint32_t next = row; next <= cycle_of(self, later) * self->ports; next++)
        if (tree->parents[next] == row)
            return;
    exchange(tree->parents, row, later);
    exchange(tree->offsets, row, later);
    for (uint32_t next = later; next < tree->rows; next++)
        if (tree->parents[next] == row || tree->parents[next] == later)
            tree->parents[next] ^= (uint16_t)(row ^ later);
}

/* At first every hop hangs from the root. */
static void plant(struct shortening *self, enum side side, uint32_t cycles) {
    struct slot_tree *tree = &self->trees[side];
    tree->rows = 1 + cycles * self->ports;
    for (uint32_t row = 0; row < tree->rows; row++) {
        tree->offsets[row] = row ? offset_of(self, side, row) : 0;
        count_pairs(self, side, tree->offsets[row], 1);
    }
}

static void store_side(const struct shortening *self, struct sketch *sketch, enum side side) {
    const struct slot_tree *slots = &self->trees[side];
    takt_error *error = self->workspace->error;
    sketch->trees[side].cycles = cycle_of(self, slots->rows - 1);
    for (uint32_t row = 0; row < slots->rows; row++) {
        const struct branch branch = {row, slots->parents[row], cycle_of(self, row),
                                      (takt_port)((row + self->ports - 1) % self->ports)};
        list_push(&sketch->trees[side].branches, branch, error);
        list_push(&sketch->covers[side].nodes, slots->offsets[row], error);
        list_push(&sketch->covers[side].members, ((struct member){branch.parent, 0, true}), error);
    }
}

static void reweigh(struct shortening *self) {
    const bool fade = draw(self, FADE_PERIOD) == 0;
    self->penalty = 0;
    for (struct demand *demand = self->demands; demand < self->demands + self->nodes; demand++) {
        demand->weight = MAX(1, demand->weight + (demand->pairs == 0) - fade);
        self->penalty += (demand->pairs == 0) * demand->weight;
    }
}

static bool save_a_cycle(struct shortening *self, uint64_t most_work) {
    const enum side longer = self->trees[PREFIX].rows > self->trees[SUFFIX].rows ? PREFIX : SUFFIX;
    for (uint32_t port = 0; port < self->ports; port++)
        count_pairs(self, longer, self->trees[longer].offsets[--self->trees[longer].rows], -1);
    while (self->penalty > 0 && self->work < most_work) {
        const enum side side = draw(self, 2) ? PREFIX : SUFFIX;
        self->work += 32 + self->trees[side].rows / 2;
        if (draw(self, WEIGHING_PERIOD) == 0)
            reweigh(self);
        if (self->trees[side].rows > 1)
            (draw(self, 3) ? try_parent : try_later_cycle)(
                self, side, 1 + draw(self, self->trees[side].rows - 1));
    }
    return self->penalty == 0;
}

static void tabulate_products(struct shortening *self) {
    struct workspace *workspace = self->workspace;
    takt_node inverses[MAX_SHORTENED_NODES];
    takt_node products[MAX_SHORTENED_NODES];
    for (takt_node a = 0; a < self->nodes; a++)
        inverses[a] = network_inverse(workspace->network, a);
    for (takt_node b = 0; b < self->nodes; b++) {
        workspace_multiply(workspace, inverses, self->nodes, b, products);
        for (takt_node a = 0; a < self->nodes; a++)
            self->products[a * self->nodes + b] = (uint16_t)products[a];
    }
}

bool shorten_sketch(struct workspace *workspace, unsigned effort, struct sketch *sketch) {
    const uint32_t nodes = workspace->network->nodes;
    const uint32_t bound = schedule_lower_bound(workspace->network);
    const size_t rows = 1 + (size_t)sketch_cycles(sketch) * workspace->ports;
    if (sketch_cycles(sketch) <= bound || rows > UINT16_MAX)
        return true;
    uint16_t *tables = allocate((size_t)nodes * nodes + 6 * rows, sizeof *tables, workspace->error);
    struct demand *demands = allocate(nodes, sizeof *demands, workspace->error);
    if (tables && demands) {
        struct shortening self = {
            .workspace = workspace,
            .nodes = nodes,
            .ports = workspace->ports,
            .products = tables + 6 * rows,
            .trees = {{0, tables, tables + rows}, {0, tables + 2 * rows, tables + 3 * rows}},
            .demands = demands,
            .penalty = nodes,
            .moved_rows = tables + 4 * rows,
            .old_offsets = tables + 5 * rows};
        for (takt_node offset = 0; offset < nodes; offset++)
            demands[offset].weight = 1;
        tabulate_products(&self);
        plant(&self, PREFIX, sketch_cycles(sketch) / 2);
        plant(&self, SUFFIX, (sketch_cycles(sketch) + 1) / 2);
        const uint64_t most_work = effort * MIN(2000ULL * nodes * nodes, 200000000);
        while (error_free(workspace->error) && sketch_cycles(sketch) > bound &&
               save_a_cycle(&self, most_work)) {
            sketch_free(sketch);
            store_side(&self, sketch, PREFIX);
            store_side(&self, sketch, SUFFIX);
        }
    }
    free(tables);
    free(demands);
    return error_free(workspace->error);
}
