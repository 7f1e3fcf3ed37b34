/* Each slot belongs to one row, so the slot of a packet's last hop tells where in the forest the
 * packet is. Its cursor need only hold the target: the preorder index of its prefix row and, in the
 * low bits, the first slot of its suffix. */
#include "schedule/forest/forest_schedule.h"

#include "core/sharing.h"
#include "core/sort.h"
#include "schedule/forest/export.h"
#include "schedule/forest/predecessors.h"

#define IN_SUFFIX UINT32_MAX

/* What follows a hop in some slot. */
struct successor {
    uint32_t next;    /* suffix tree: the next slot; prefix tree: preorder index */
    uint32_t largest; /* preorder distance to the largest child, 0 if none; or IN_SUFFIX */
};

/* A prefix row. Preorder puts the largest child last, so `choices` need not span its subtree. */
struct prefix_row {
    slot_id slot, first_slot; /* of the last and the first hop of its path */
    uint32_t size;            /* of its subtree */
};

/* The low bits of a cursor count back from `slot_count`; 0 is the empty suffix. */
struct layout {
    uint32_t suffix_bits;
    uint32_t slot_count;
};

struct forest_schedule {
    struct schedule schedule;
    struct forest forest;
    struct locator locator; /* with each row replaced by its part of a cursor */
    struct layout layout;
    struct successor *successors;
    struct prefix_row *prefixes;
    slot_id *choices; /* the slot after `chosen`, by preorder distance to the target */
    slot_id chosen;
};

ALWAYS_INLINE slot_id suffix_slot(struct layout layout, schedule_cursor cursor) {
    uint32_t code = cursor & ((1U << layout.suffix_bits) - 1);
    return code ? layout.slot_count - code : NO_SLOT;
}

VECTORISED static void start(const struct schedule *schedule, const struct departures *departures,
                             schedule_cursor *restrict cursors, slot_id *restrict first_slots) {
    const struct forest_schedule *self = (const struct forest_schedule *)schedule;
    const size_t count = departures->count;
    takt_node offsets[BATCH];
    uint32_t firsts[BATCH];
    uint32_t seconds[BATCH];
    network_offset(schedule->network, departures->sources, departures->destinations, count,
                   offsets);
    locator_index(&self->locator, offsets, count, firsts, seconds);

    const struct layout layout = self->layout;
    const struct half *halves = self->locator.halves.items;
    const struct prefix_row *prefixes = self->prefixes;
    schedule_cursor swapped[BATCH];
    for (size_t i = 0; i < count; i++) {
        const struct half first = halves[firsts[i]];
        const struct half second = halves[seconds[i]];
        /* NO_ROW is all ones and no valid cursor, so this is NO_ROW exactly if a half has no
         * swapped row. */
        swapped[i] = first.swapped | second.swapped;
        cursors[i] = first.usual | second.usual;
    }
    for (size_t i = 0; i < count; i++)
        cursors[i] = swapped[i] == NO_ROW ? cursors[i] : swapped[i];
    for (size_t i = 0; i < count; i++)
        first_slots[i] = MIN(prefixes[cursors[i] >> layout.suffix_bits].first_slot,
                             suffix_slot(layout, cursors[i]));
}

static void list_choices(struct forest_schedule *self, slot_id slot) {
    const struct successor successor = self->successors[slot];
    const struct prefix_row *subtree = self->prefixes + successor.next;
    for (uint32_t child = 1; child < successor.largest; child += subtree[child].size)
        for (uint32_t i = 0, size = subtree[child].size; i < size; i++)
            self->choices[child + i] = subtree[child].slot;
    self->choices[successor.largest] = subtree[successor.largest].slot;
    self->choices[0] = NO_SLOT;
    self->chosen = slot;
}

VECTORISED static void advance(struct schedule *schedule, slot_id slot,
                               schedule_cursor *restrict cursors, size_t count,
                               slot_id *restrict next_slots) {
    struct forest_schedule *self = (struct forest_schedule *)schedule;
    const struct successor successor = self->successors[slot];
    if (successor.largest == IN_SUFFIX) {
        for (size_t i = 0; i < count; i++)
            next_slots[i] = successor.next;
        return;
    }
    if (self->chosen != slot)
        list_choices(self, slot);
    const struct layout layout = self->layout;
    const slot_id *choices = self->choices;
    /* The look-ups have a pass of their own, so that the other two become vector code. */
    for (size_t i = 0; i < count; i++)
        next_slots[i] = MIN((cursors[i] >> layout.suffix_bits) - successor.next, successor.largest);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        next_slots[i] = choices[next_slots[i]];
    /* Slots are in order of time, and a suffix comes after all of its prefix. */
    for (size_t i = 0; i < count; i++)
        next_slots[i] = MIN(next_slots[i], suffix_slot(layout, cursors[i]));
}

static void find_predecessors(struct schedule *schedule, slot_id *predecessors, takt_error *error) {
    forest_predecessors(&((struct forest_schedule *)schedule)->forest, schedule, predecessors,
                        error);
}

static bool export(const struct schedule *schedule, column_list *columns, takt_error *error) {
    return forest_export(&((const struct forest_schedule *)schedule)->forest, schedule->network,
                         columns, error);
}

static void release(struct schedule *schedule) {
    struct forest_schedule *self = (struct forest_schedule *)schedule;
    forest_free(&self->forest);
    locator_free(&self->locator);
    sharing_free(self->successors);
    sharing_free(self->prefixes);
    free(self->choices);
    sharing_free(schedule->slots);
    free(self);
}

static const struct schedule_ops ops = {"trees", start, advance, export, release};

/* Leaves the rows that hop in the low halves of the result, by cycle and port. */
static uint64_t *sort_hops(struct forest_schedule *self, uint64_t *words, uint64_t *spare) {
    struct schedule *schedule = &self->schedule;
    const struct forest_row *rows = self->forest.rows.items;
    for (uint32_t row = 0; row < self->forest.rows.count; row++)
        if (rows[row].parent != NO_ROW)
            words[schedule->slot_count++] = (uint64_t)rows[row].port << 32 | row;
    uint64_t *sorted =
        sort_by_bits(words, spare, schedule->slot_count, 32, bits_for(schedule->network->ports));
    for (slot_id slot = 0; slot < schedule->slot_count; slot++) {
        uint32_t row = (uint32_t)sorted[slot];
        sorted[slot] = (uint64_t)rows[row].cycle << 32 | row;
    }
    return sort_by_bits(sorted, sorted == words ? spare : words, schedule->slot_count, 32,
                        bits_for(schedule->cycles + 1));
}

static bool number_slots(struct forest_schedule *self, slot_id *slot_of, takt_error *error) {
    struct schedule *schedule = &self->schedule;
    const size_t bytes = 2 * self->forest.rows.count * sizeof(uint64_t);
    uint64_t *words = allocate_pages(bytes, error);
    if (!words)
        return false;
    const uint64_t *sorted = sort_hops(self, words, words + self->forest.rows.count);
    for (size_t row = 0; row < self->forest.rows.count; row++)
        slot_of[row] = NO_SLOT;
    for (slot_id slot = 0; slot < schedule->slot_count; slot++) {
        const struct forest_row *row = &self->forest.rows.items[(uint32_t)sorted[slot]];
        schedule->slots[slot] = (struct slot){row->cycle, row->port};
        slot_of[(uint32_t)sorted[slot]] = slot;
    }
    release_pages(words, bytes);
    for (const struct slot *slot = schedule->slots;
         slot + 1 < schedule->slots + schedule->slot_count; slot++)
        if (slot[0].cycle == slot[1].cycle && slot[0].port == slot[1].port)
            return refuse(error,
                          "two rows of the schedule's trees take port %u in cycle %u, where their "
                          "packets can collide; give each row a slot of its own, or write the "
                          "schedule as a CSV table",
                          slot->port, slot->cycle);
    return true;
}

/* Scratch for laying a prefix row out in preorder. */
struct subtree {
    uint32_t below;      /* rows under it */
    uint32_t largest;    /* its child with the most rows; 0, which is a root, if it has none */
    uint32_t next_index; /* the preorder index for its next smaller child */
};

static void measure_subtrees(const struct forest *forest, struct subtree *subtrees) {
    for (uint32_t i = (uint32_t)forest->rows.count; i-- > 0;) {
        const struct forest_row *row = &forest->rows.items[i];
        if (row->suffix || row->parent == NO_ROW)
            continue;
        struct subtree *parent = &subtrees[row->parent];
        parent->below += subtrees[i].below + 1;
        if (!parent->largest || subtrees[i].below > subtrees[parent->largest].below)
            parent->largest = i;
    }
}

/* Replaces each prefix row's slot in `codes` by its preorder index. */
static void lay_out_prefixes(struct forest_schedule *self, uint32_t *codes,
                             struct subtree *subtrees) {
    measure_subtrees(&self->forest, subtrees);
    uint32_t count = 0;
    for (uint32_t i = 0; i < self->forest.rows.count; i++) {
        const struct forest_row *row = &self->forest.rows.items[i];
        if (row->suffix)
            continue;
        struct prefix_row prefix = {codes[i], codes[i], subtrees[i].below + 1};
        if (row->parent == NO_ROW) {
            codes[i] = count;
            count += prefix.size;
        } else {
            struct subtree *parent = &subtrees[row->parent];
            const struct prefix_row *above = &self->prefixes[codes[row->parent]];
            bool last = parent->largest == i;
            codes[i] = last ? codes[row->parent] + above->size - prefix.size : parent->next_index;
            parent->next_index += last ? 0 : prefix.size;
            prefix.first_slot = MIN(prefix.slot, above->first_slot);
            uint32_t largest = subtrees[i].largest;
            self->successors[prefix.slot] = (struct successor){
                codes[i], largest ? subtrees[i].below - subtrees[largest].below : 0};
        }
        subtrees[i].next_index = codes[i] + 1;
        self->prefixes[codes[i]] = prefix;
    }
}

static void link_suffixes(struct forest_schedule *self, const slot_id *slot_of) {
    for (size_t i = 0; i < self->forest.rows.count; i++) {
        const struct forest_row *row = &self->forest.rows.items[i];
        if (row->suffix && row->parent != NO_ROW)
            self->successors[slot_of[i]] = (struct successor){slot_of[row->parent], IN_SUFFIX};
    }
}

/* The bits that number every slot from the earliest suffix cycle on, and the empty suffix. */
static unsigned suffix_bits(const struct forest *forest) {
    const struct forest_row *rows = forest->rows.items;
    uint32_t first_cycle = UINT32_MAX;
    for (size_t i = 0; i < forest->rows.count; i++)
        if (rows[i].suffix && rows[i].parent != NO_ROW)
            first_cycle = MIN(first_cycle, rows[i].cycle);
    uint64_t codes = 1;
    for (size_t i = 0; i < forest->rows.count; i++)
        codes += rows[i].cycle >= first_cycle;
    return bits_for(codes);
}

bool forest_fits_cursor(const struct forest *forest) {
    uint64_t prefixes = 0;
    for (size_t i = 0; i < forest->rows.count; i++)
        prefixes += !forest->rows.items[i].suffix;
    return prefixes * 2 * forest->rows.count <= UINT32_MAX ||
           prefixes << suffix_bits(forest) <= UINT32_MAX;
}

static schedule_cursor cursor_part(const struct forest_schedule *self, const uint32_t *codes,
                                   uint32_t row) {
    if (row == NO_ROW)
        return NO_ROW;
    if (!self->forest.rows.items[row].suffix)
        return codes[row] << self->layout.suffix_bits;
    return codes[row] == NO_SLOT ? 0 : self->layout.slot_count - codes[row];
}

static bool link_rows(struct forest_schedule *self, uint32_t *codes, struct subtree *subtrees,
                      takt_error *error) {
    if (!forest_fits_cursor(&self->forest))
        return refuse(error,
                      "the schedule's %zu rows are too many for a packet's 32-bit cursor; "
                      "use smaller trees or the method two-sided",
                      self->forest.rows.count);
    if (!number_slots(self, codes, error))
        return false;
    self->layout = (struct layout){suffix_bits(&self->forest), self->schedule.slot_count};
    link_suffixes(self, codes);
    lay_out_prefixes(self, codes, subtrees);
    for (size_t i = 0; i < self->locator.halves.count; i++) {
        struct half *half = &self->locator.halves.items[i];
        *half = (struct half){cursor_part(self, codes, half->usual),
                              cursor_part(self, codes, half->swapped)};
    }
    return true;
}

struct schedule *forest_schedule(const takt_network *network, struct forest *forest,
                                 struct locator *locator, takt_error *error) {
    struct forest_schedule *self = allocate(1, sizeof *self, error);
    if (!self) {
        forest_free(forest);
        locator_free(locator);
        return NULL;
    }
    const size_t rows = forest->rows.count;
    *self = (struct forest_schedule){
        .schedule = {.ops = &ops,
                     .network = network,
                     .cycles = forest->cycles,
                     .mean_hops = (double)locator->hops / network->nodes,
                     .slots = allocate(rows, sizeof(struct slot), error),
                     .find_predecessors = find_predecessors},
        .forest = *forest,
        .locator = *locator,
        .successors = allocate(rows, sizeof *self->successors, error),
        .prefixes = allocate(rows, sizeof *self->prefixes, error),
        .choices = allocate(rows, sizeof *self->choices, error),
        .chosen = NO_SLOT,
    };
    *forest = (struct forest){0};
    *locator = (struct locator){0};
    uint32_t *codes = allocate(rows, sizeof *codes, error);
    struct subtree *subtrees = allocate(rows, sizeof *subtrees, error);
    bool linked = error_free(error) && link_rows(self, codes, subtrees, error);
    free(codes);
    free(subtrees);
    if (linked)
        return &self->schedule;
    release(&self->schedule);
    return NULL;
}

bool is_forest_schedule(const struct schedule *schedule) {
    return schedule->ops == &ops;
}

struct schedule *forest_schedule_share(struct schedule *built, const takt_network *network,
                                       takt_error *error) {
    struct forest_schedule *self = schedule_share(built, sizeof *self, &ops, network, error);
    if (!self)
        return NULL;
    const size_t rows = self->forest.rows.count;
    self->schedule.find_predecessors = find_predecessors;
    sharing_move_list(&self->forest.rows, error);
    sharing_move_list(&self->forest.listed, error);
    sharing_move_list(&self->forest.members, error);
    sharing_move_list(&self->locator.halves, error);
    for (unsigned i = 0; i < self->locator.field_count; i++) {
        struct field *field = &self->locator.fields[i];
        sharing_move(&field->table, field->size * sizeof *field->table, error);
    }
    sharing_move(&self->successors, rows * sizeof *self->successors, error);
    sharing_move(&self->prefixes, rows * sizeof *self->prefixes, error);
    if (!built) {
        self->choices = allocate(rows, sizeof *self->choices, error);
        self->chosen = NO_SLOT;
    }
    return &self->schedule;
}
