/* Orders the transfers of a symmetric schedule, and gives them rows. A row is a cell of node 0's
 * chunk, together with the like cells of all other chunks.
 *
 * In the order of the cycles, a whole level of the tree holds rows at once. Branches do not depend
 * on each other, so unless faults or a trace must see the cycles, the tree is walked depth first
 * with the largest branch last. Then about log N rows are enough, and they stay in the cache. */
#include "core/sharing.h"
#include "engine/collectives/state.h"

struct branch {
    uint32_t size, largest; /* cells under this one; of the largest branch that it has left */
    uint32_t next, end;     /* the steps that are still free for those */
};

static size_t sender_cell(const struct collective *schedule, struct transfer transfer) {
    return cell_of(schedule, transfer.piece, link_node(schedule, transfer.link));
}

static size_t receiver_cell(const struct collective *schedule, struct transfer transfer) {
    return cell_of(schedule, transfer.piece, link_far(schedule, transfer.link));
}

/* A reduction is walked backwards, so that it too spreads from the root. */
static void order_depth_first(struct collective_model *self, uint32_t first, uint32_t count,
                              bool reducing) {
    const struct collective *schedule = self->schedule;
    struct branch *cells =
        allocate(collective_cells(schedule), sizeof *cells, self->model.simulation->error);
    if (!cells)
        return;
    for (unsigned placing = 0; placing < 2; placing++) {
        for (uint32_t part = 0, next = 0; placing && part < schedule->parts; part++) {
            struct branch *root = &cells[cell_of(schedule, part, 0)];
            root->next = next;
            root->end = next += root->size;
        }
        for (uint32_t i = 0; i < count; i++) {
            const uint32_t index = first + (placing != reducing ? i : count - 1 - i);
            const struct transfer transfer = schedule->transfers.items[index];
            struct branch *sender = &cells[sender_cell(schedule, transfer)];
            struct branch *receiver = &cells[receiver_cell(schedule, transfer)];
            struct branch *parent = reducing ? receiver : sender;
            struct branch *child = reducing ? sender : receiver;
            const uint32_t size = child->size + 1;
            if (!placing) {
                parent->size += size;
                parent->largest = MAX(parent->largest, size);
                continue;
            }
            const bool last = size == parent->largest;
            const uint32_t place = last ? parent->end - size : parent->next;
            parent->next += last ? 0 : size;
            parent->largest = last ? 0 : parent->largest;
            child->next = place + 1;
            child->end = place + size;
            self->steps[first + (reducing ? count - 1 - place : place)].transfer = index;
        }
    }
    free(cells);
}

struct cell {
    uint32_t row, sends_left;
};

static void assign_rows(struct collective_model *self, uint32_t first, uint32_t count,
                        bool reducing) {
    const struct collective *schedule = self->schedule;
    takt_error *error = self->model.simulation->error;
    const uint32_t contributions = schedule->parts; /* the last row that is never reused */
    struct cell *cells = allocate(collective_cells(schedule), sizeof *cells, error);
    LIST(uint32_t) spare = {0};
    uint32_t rows = contributions + 1;
    for (size_t i = 0; cells && i < collective_cells(schedule); i++)
        cells[i].row = contributions;
    for (uint32_t part = 0; cells && part < schedule->parts; part++)
        cells[cell_of(schedule, part, 0)].row = part;
    for (uint32_t i = first; cells && i < first + count; i++)
        cells[sender_cell(schedule, schedule->transfers.items[i])].sends_left++;
    for (uint32_t i = first; cells && i < first + count; i++) {
        struct step *step = &self->steps[i];
        const struct transfer transfer = schedule->transfers.items[step->transfer];
        struct cell *sender = &cells[sender_cell(schedule, transfer)];
        struct cell *receiver = &cells[receiver_cell(schedule, transfer)];
        step->from = step->moving = sender->row;
        if (--sender->sends_left > 0 || sender->row <= contributions)
            step->moving = spare.count > 0 ? spare.items[--spare.count] : rows++;
        const bool adds_to_row = reducing && receiver->row != contributions;
        step->addend = adds_to_row ? step->moving : contributions;
        step->sum = receiver->row = adds_to_row ? receiver->row : step->moving;
        if (adds_to_row || receiver->sends_left == 0)
            (void)list_push(&spare, step->moving, error);
    }
    self->rows = MAX(self->rows, rows);
    free(cells);
    free(spare.items);
}

static void plan(struct collective_model *self) {
    const struct collective *schedule = self->schedule;
    takt_error *error = self->model.simulation->error;
    const uint32_t ends[] = {0, (uint32_t)schedule->ends.items[schedule->reducing_cycles],
                             (uint32_t)schedule->transfers.count};
    self->steps = allocate(ends[2], sizeof *self->steps, error);
    for (uint32_t i = 0; self->steps && i < ends[2]; i++)
        self->steps[i].transfer = i;
    self->rows = schedule->parts + 1;
    for (unsigned phase = 0; self->steps && phase < 2; phase++) {
        const uint32_t count = ends[phase + 1] - ends[phase];
        if (count > 0 && !self->in_cycle_order)
            order_depth_first(self, ends[phase], count, phase == 0);
        if (count > 0)
            assign_rows(self, ends[phase], count, phase == 0);
    }
}

bool steps_plan(struct collective_model *self) {
    takt_error *error = self->model.simulation->error;
    const takt_node nodes = self->model.simulation->network->nodes;
    if (sharing_begin(error)) {
        plan(self);
        if ((self->ids = allocate(nodes + WAVE_MARGIN, sizeof *self->ids, error)))
            number_nodes(0, nodes, self->ids);
    }
    sharing_pass(&self->ids, nodes + WAVE_MARGIN, error);
    sharing_copy(&self->rows, sizeof self->rows, error);
    sharing_pass(&self->steps, self->schedule->transfers.count, error);
    return sharing_end(error);
}
