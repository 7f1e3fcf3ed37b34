/* A packet's word follows from four differences between its source and its destination. Where both
 * are in one row or column of the grid, the swap would lead from a node to itself; there is no
 * such link, so the packet waits out that slot. */
#include "schedule/otis/otis_schedule.h"

#include "core/sort.h"
#include "network/families/otis.h"
#include "network/lattice.h"
#include "schedule/forest/export.h"
#include "schedule/otis/trees.h"

/* A cursor holds the first moves, the second moves, and a bit for each swap to wait out. */
enum { MOVE_BITS = 15, MOVE_MASK = (1 << MOVE_BITS) - 1, WAIT_BITS = 2 * MOVE_BITS };

#define IN_SUFFIX UINT32_MAX

struct successor {
    uint32_t depth; /* in the prefix tree, or IN_SUFFIX */
    slot_id next;   /* towards the root */
};

struct otis_schedule {
    struct schedule schedule;
    struct forest forest;
    uint32_t area; /* pairs of moves */
    /* [depth * area + first moves]: the prefix's next slot or, past its end, the number of slots
     * plus where its suffixes start in `entries`. */
    uint32_t *prefixes;
    slot_id *entries; /* each suffix's first slot, by its swap and moves */
    struct successor *successors;
    schedule_cursor
        *waits; /* by slot plus one: the cursor's bit that makes a packet wait it out, or 0 */
};

ALWAYS_INLINE slot_id after(const struct otis_schedule *self, struct successor successor,
                            schedule_cursor cursor) {
    if (successor.depth == IN_SUFFIX)
        return successor.next;
    const uint32_t next = self->prefixes[successor.depth * self->area + (cursor & MOVE_MASK)];
    const uint32_t slots = self->schedule.slot_count;
    const slot_id entry =
        self->entries[MAX(next, slots) - slots + (cursor >> MOVE_BITS & MOVE_MASK)];
    return next < slots ? next : entry;
}

ALWAYS_INLINE void move_on(const struct otis_schedule *self, struct successor successor,
                           const schedule_cursor *restrict cursors, size_t count,
                           slot_id *restrict slots) {
    for (size_t i = 0; i < count; i++)
        slots[i] = after(self, successor, cursors[i]);
    for (size_t i = 0; i < count; i++)
        while (UNLIKELY(self->waits[(slot_id)(slots[i] + 1)] & cursors[i]))
            slots[i] = after(self, self->successors[slots[i]], cursors[i]);
}

VECTORISED static void make_cursors(const struct otis_schedule *self, const takt_node *sources,
                                    const takt_node *destinations, size_t count,
                                    schedule_cursor *restrict cursors) {
    const takt_axis axis = self->schedule.network->axes[0];
    const uint32_t area = self->area;
    const takt_divider by_area = divider_for(area);
    takt_node crossed[BATCH];
    for (size_t i = 0; i < count; i++) {
        const uint32_t from = divide(sources[i], by_area);
        const uint32_t to = divide(destinations[i], by_area);
        const uint32_t rows = divide(from, axis.by_side) - divide(to, axis.by_side);
        crossed[i] = to + (destinations[i] - to * area) * area;
        cursors[i] = (uint32_t)(from - to == rows * axis.side) << WAIT_BITS |
                     (uint32_t)(rows == 0) << (WAIT_BITS + 1);
    }
    lattice_offset(self->schedule.network, sources, crossed, count, crossed);
    for (size_t i = 0; i < count; i++) {
        const uint32_t second = divide(crossed[i], by_area);
        cursors[i] |= second << MOVE_BITS | (crossed[i] - second * area);
    }
}

static void start(const struct schedule *schedule, const struct departures *departures,
                  schedule_cursor *cursors, slot_id *first_slots) {
    const struct otis_schedule *self = (const struct otis_schedule *)schedule;
    make_cursors(self, departures->sources, departures->destinations, departures->count, cursors);
    move_on(self, (struct successor){0}, cursors, departures->count, first_slots);
    for (size_t i = 0; i < departures->count; i++)
        if (departures->sources[i] == departures->destinations[i])
            first_slots[i] = NO_SLOT;
}

VECTORISED static void advance(struct schedule *schedule, slot_id slot, schedule_cursor *cursors,
                               size_t count, slot_id *next_slots) {
    const struct otis_schedule *self = (const struct otis_schedule *)schedule;
    move_on(self, self->successors[slot], cursors, count, next_slots);
}

static size_t word_for(const struct schedule *schedule, takt_node destination, slot_id *slots) {
    const struct otis_schedule *self = (const struct otis_schedule *)schedule;
    schedule_cursor cursor = 0;
    make_cursors(self, &(takt_node){0}, &destination, 1, &cursor);
    size_t length = 0;
    for (slot_id slot = after(self, (struct successor){0}, cursor);
         slot != NO_SLOT && length < schedule->cycles;
         slot = after(self, self->successors[slot], cursor))
        slots[length++] = slot;
    return length;
}

static bool export(const struct schedule *schedule, column_list *columns, takt_error *error) {
    return forest_export_hops(&((const struct otis_schedule *)schedule)->forest, columns, error);
}

static void release(struct schedule *schedule) {
    struct otis_schedule *self = (struct otis_schedule *)schedule;
    forest_free(&self->forest);
    free(self->prefixes);
    free(self->entries);
    free(self->successors);
    free(self->waits);
    free(schedule->slots);
    free(self);
}

static const struct schedule_ops ops = {
    .form = "words", .start = start, .advance = advance, .export = export, .release = release};

/* `order` has room for each row, and `slot_of` gets each row's slot. */
static void number_slots(struct otis_schedule *self, uint64_t *order, slot_id *slot_of) {
    const struct forest_row *rows = self->forest.rows.items;
    struct schedule *schedule = &self->schedule;
    for (uint32_t row = 0; row < self->forest.rows.count; row++) {
        slot_of[row] = NO_SLOT;
        if (rows[row].parent != NO_ROW)
            order[schedule->slot_count++] =
                ((uint64_t)rows[row].cycle * OTIS_PORTS + rows[row].port) << 32 | row;
    }
    sort_words(order, schedule->slot_count);
    for (slot_id slot = 0; slot < schedule->slot_count; slot++) {
        const struct forest_row *row = &rows[(uint32_t)order[slot]];
        slot_of[(uint32_t)order[slot]] = slot;
        schedule->slots[slot] = (struct slot){row->cycle, row->port};
        if (row->port >= OTIS_FIRST_SWAP)
            self->waits[slot + 1] = 1U << (WAIT_BITS + row->port - OTIS_FIRST_SWAP);
    }
    for (uint32_t row = 0; row < self->forest.rows.count; row++) {
        if (rows[row].parent == NO_ROW)
            continue;
        const slot_id parent = slot_of[rows[row].parent];
        const uint32_t depth = parent == NO_SLOT ? 1 : self->successors[parent].depth + 1;
        self->successors[slot_of[row]] =
            (struct successor){rows[row].suffix ? IN_SUFFIX : depth, parent};
    }
}

static void link_moves(struct otis_schedule *self, const struct tree *trees,
                       const slot_id *slot_of) {
    const uint32_t side = self->schedule.network->axes[0].side;
    const uint32_t area = self->area;
    for (uint32_t moves = 0; moves < area; moves++) {
        for (enum otis_phase swap = FIRST_SWAP; swap <= SECOND_SWAP; swap++)
            self->entries[(swap - FIRST_SWAP) * area + moves] =
                slot_of[tree_row(&trees[1], otis_element(side, swap, moves))];
        const bool first = tree_has(&trees[0], otis_element(side, FIRST_SWAP, moves));
        slot_id slot = slot_of[tree_row(
            &trees[0], otis_element(side, first ? FIRST_SWAP : SECOND_SWAP, moves))];
        self->prefixes[self->successors[slot].depth * area + moves] =
            self->schedule.slot_count + first * area;
        for (; slot != NO_SLOT; slot = self->successors[slot].next)
            self->prefixes[(self->successors[slot].depth - 1) * area + moves] = slot;
    }
}

static bool lay_out(struct otis_schedule *self, struct tree *trees, takt_error *error) {
    const uint32_t side = self->schedule.network->axes[0].side;
    self->area = side * side;
    self->schedule.cycles = self->forest.cycles = trees[0].cycles + trees[1].cycles;
    if (!tree_add_to(&trees[0], &self->forest, false, error) ||
        !tree_add_to(&trees[1], &self->forest, true, error))
        return false;
    const size_t rows = self->forest.rows.count;
    self->schedule.slots = allocate(rows, sizeof *self->schedule.slots, error);
    self->prefixes = allocate((size_t)(side + 2) * self->area, sizeof *self->prefixes, error);
    self->entries = allocate(2 * (size_t)self->area, sizeof *self->entries, error);
    self->successors = allocate(rows, sizeof *self->successors, error);
    self->waits = allocate(rows, sizeof *self->waits, error);
    uint64_t *order = allocate(rows, sizeof *order, error);
    slot_id *slot_of = allocate(rows, sizeof *slot_of, error);
    if (error_free(error)) {
        number_slots(self, order, slot_of);
        link_moves(self, trees, slot_of);
    }
    free(order);
    free(slot_of);
    return error_free(error);
}

/* Four ring moves and two swaps, less the moves there and back of packets that stay. */
double otis_mean_hops(const takt_network *network) {
    const uint32_t side = network->axes[0].side;
    const uint32_t ring_sum = side * side / 4;
    return 4.0 * ring_sum / side * (1 - 1.0 / network->nodes) + 2 - 2.0 / side;
}

struct schedule *otis_schedule(const takt_network *network, takt_error *error) {
    struct otis_schedule *self = allocate(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->schedule = (struct schedule){.ops = &ops,
                                       .network = network,
                                       .mean_hops = otis_mean_hops(network),
                                       .word_for = word_for};
    struct tree trees[2] = {0};
    if (otis_grow_trees(network->axes[0].side, &trees[0], &trees[1], error))
        lay_out(self, trees, error);
    tree_free(&trees[0]);
    tree_free(&trees[1]);
    if (error_free(error))
        return &self->schedule;
    release(&self->schedule);
    return NULL;
}
