/* p colours on the OTIS torus of side p. A packet goes along i to the destination's I, swaps, goes
 * along j to the destination's J and along i to its i, swaps, and goes along j to its j. Banks are
 * the sources' rings along i and the destinations' rings along j, so the first and the last leg
 * serve all colours at once. The colours take turns on the two middle legs, which have different
 * ports, and so overlap. A colour picks cycles only, never the path. */
#include "schedule/hypercycles/hypercycles.h"

#include "core/memory.h"
#include "core/sort.h"
#include "network/families/otis.h"
#include "schedule/otis/otis_schedule.h"
#include "schedule/verify_words.h"

/* A cursor has a field for each leg, and then the colour. A field is the steps up the ring. On a
 * middle leg it has SKIPS if the swap would lead from a node to itself: there is no such link. */
enum {
    LEGS = 4,
    SKIPS = 32,
    FIELD_BITS = 6,
    FIELDS = 1 << FIELD_BITS,
    COLOUR_SHIFT = LEGS * FIELD_BITS
};
enum {
    MOST_SIDE = SKIPS,
    MOST_HOPS = MOST_SIDE / 2,
    MOST_CYCLES = (MOST_HOPS + 1) * (MOST_SIDE + 1)
};
enum { UP, DOWN };

/* The cycles of one colour's first two legs. The other two are their mirror image. */
struct timing {
    uint32_t hops[2][MOST_HOPS]; /* along j, up and down */
    uint32_t swap, late_swap;    /* before those; or after the first hop up */
    uint32_t end;
};

struct coloured_otis {
    struct hypercycles base;
    slot_id firsts[LEGS][MOST_SIDE][FIELDS],
        lasts[LEGS][MOST_SIDE][FIELDS];              /* by colour and field */
    slot_id nexts[MOST_CYCLES * OTIS_PORTS][FIELDS]; /* within the slot's leg */
    uint8_t legs[MOST_CYCLES * OTIS_PORTS];          /* by slot */
};

ALWAYS_INLINE uint32_t field_of(schedule_cursor cursor, unsigned leg) {
    return cursor >> leg * FIELD_BITS & (FIELDS - 1);
}

ALWAYS_INLINE slot_id first_from(const struct coloured_otis *self, unsigned leg,
                                 schedule_cursor cursor) {
    slot_id first = NO_SLOT;
    for (; leg < LEGS && first == NO_SLOT; leg++)
        first = self->firsts[leg][cursor >> COLOUR_SHIFT][field_of(cursor, leg)];
    return first;
}

ALWAYS_INLINE slot_id after(const struct coloured_otis *self, slot_id slot,
                            schedule_cursor cursor) {
    const slot_id next = self->nexts[slot][field_of(cursor, self->legs[slot])];
    return next != NO_SLOT ? next : first_from(self, self->legs[slot] + 1U, cursor);
}

ALWAYS_INLINE schedule_cursor cursor_for(const takt_axis *axis, takt_node source,
                                         takt_node destination, uint32_t colour) {
    uint32_t from[LEGS], to[LEGS];
    for (unsigned i = 0; i < LEGS; i++) {
        from[i] = source - divide(source, axis->by_side) * axis->side;
        to[i] = destination - divide(destination, axis->by_side) * axis->side;
        source = divide(source, axis->by_side);
        destination = divide(destination, axis->by_side);
    }
    schedule_cursor cursor = colour << COLOUR_SHIFT |
                             (uint32_t)(from[2] == to[2]) * SKIPS << FIELD_BITS |
                             (uint32_t)(from[3] == to[3]) * SKIPS << 2 * FIELD_BITS;
    for (unsigned leg = 0; leg < LEGS; leg++) {
        const uint32_t gap = to[leg ^ 2] - from[leg];
        cursor |= MIN(gap, gap + axis->side) << leg * FIELD_BITS;
    }
    return cursor;
}

VECTORISED static void start_coloured(const struct schedule *schedule,
                                      const struct departures *departures, const uint8_t *colours,
                                      schedule_cursor *restrict cursors,
                                      slot_id *restrict first_slots) {
    const takt_axis axis = schedule->network->axes[0];
    for (size_t i = 0; i < departures->count; i++)
        cursors[i] =
            cursor_for(&axis, departures->sources[i], departures->destinations[i], colours[i]);
    for (size_t i = 0; i < departures->count; i++)
        first_slots[i] = first_from((const struct coloured_otis *)schedule, 0, cursors[i]);
}

VECTORISED static void advance(struct schedule *schedule, slot_id slot,
                               schedule_cursor *restrict cursors, size_t count,
                               slot_id *restrict next_slots) {
    const struct coloured_otis *self = (const struct coloured_otis *)schedule;
    const unsigned own = self->legs[slot];
    for (size_t i = 0; i < count; i++)
        next_slots[i] = self->nexts[slot][field_of(cursors[i], own)];
    /* Slots rise along a path, so the first one left is the least. */
    for (unsigned leg = own + 1; leg < LEGS; leg++) {
        const slot_id *firsts = self->firsts[leg][0];
        for (size_t i = 0; i < count; i++)
            next_slots[i] =
                MIN(next_slots[i],
                    firsts[(cursors[i] >> COLOUR_SHIFT) * FIELDS + field_of(cursors[i], leg)]);
    }
}

/* With both swaps, as the test of words needs. */
static size_t word_for(const struct schedule *schedule, takt_node name, slot_id *word) {
    const struct coloured_otis *self = (const struct coloured_otis *)schedule;
    const takt_network *network = schedule->network;
    const schedule_cursor cursor =
        cursor_for(&network->axes[0], 0, name % network->nodes, name / network->nodes) &
        ~(uint32_t)(SKIPS << FIELD_BITS | SKIPS << 2 * FIELD_BITS);
    size_t length = 0;
    for (slot_id slot = first_from(self, 0, cursor); slot != NO_SLOT;
         slot = after(self, slot, cursor))
        word[length++] = slot;
    return length;
}

static bool prove(struct schedule *schedule, struct verdict *verdict, takt_error *error) {
    const struct word_colours colours = {schedule->network->axes[0].side, {0x3, 0xC}};
    return verify_words(schedule, &colours, verdict, error);
}

static void note_handover(const struct schedule *schedule, slot_id slot, slot_id next,
                          slot_id *predecessors) {
    if (slot == NO_SLOT || next == NO_SLOT)
        return;
    slot_id *last = &predecessors[next * OTIS_PORTS + schedule->slots[slot].port];
    *last = MAX(*last, slot + 1);
}

static void find_predecessors(struct schedule *schedule, slot_id *predecessors, takt_error *error) {
    (void)error;
    const struct coloured_otis *self = (const struct coloured_otis *)schedule;
    for (slot_id slot = 0; slot < schedule->slot_count; slot++)
        for (unsigned field = 0; field < FIELDS; field++)
            note_handover(schedule, slot, self->nexts[slot][field], predecessors);
    for (uint32_t colour = 0; colour < self->base.colours; colour++)
        for (unsigned later = 1; later < LEGS; later++)
            for (unsigned leg = 0; leg < later; leg++)
                for (unsigned pair = 0; pair < FIELDS * FIELDS; pair++)
                    note_handover(schedule, self->lasts[leg][colour][pair / FIELDS],
                                  self->firsts[later][colour][pair % FIELDS], predecessors);
}

static bool export(const struct schedule *schedule, column_list *columns, takt_error *error) {
    static const struct column_spec specs[] = {
        {"cycle", COLUMN_U32, "The cycle of a slot"},
        {"port", COLUMN_U16, "Its port"},
        {"suffix", COLUMN_U8, "1 if it serves destinations, and 0 if sources"}};
    uint32_t *cycles = columns_add(columns, &specs[0], schedule->slot_count, error);
    takt_port *ports = columns_add(columns, &specs[1], schedule->slot_count, error);
    uint8_t *suffixes = columns_add(columns, &specs[2], schedule->slot_count, error);
    for (slot_id slot = 0; error_free(error) && slot < schedule->slot_count; slot++) {
        cycles[slot] = schedule->slots[slot].cycle;
        ports[slot] = schedule->slots[slot].port;
        suffixes[slot] = ((const struct coloured_otis *)schedule)->legs[slot] >= LEGS / 2;
    }
    return error_free(error);
}

static void release(struct schedule *schedule) {
    hypercycles_release((struct hypercycles *)schedule);
}

static const struct schedule_ops ops = {"coloured-slots", hypercycles_start, advance, export,
                                        release};

/* An even ring takes one hop more up than down. The swap can then hide behind the first hop up. */
static bool swaps_late(uint32_t side) {
    return side % 2 == 0;
}

static uint32_t book(bool *taken, uint32_t earlier) {
    while (taken[++earlier])
        continue;
    taken[earlier] = true;
    return earlier;
}

/* Gives each hop its port's first free cycle, and returns the length of the whole schedule. */
static uint32_t plan_timings(uint32_t side, struct timing *timings) {
    bool taken[3][2 * MOST_CYCLES] = {0}; /* up, down, the swap */
    for (struct timing *timing = timings; timing < timings + side; timing++) {
        timing->end = timing->swap = book(taken[2], side / 2);
        for (unsigned way = UP; way <= DOWN; way++) {
            const bool late = way == UP && swaps_late(side);
            uint32_t cycle = late ? side / 2 : timing->swap;
            for (uint32_t hop = 0; hop < (side - way) / 2; hop++) {
                cycle = timing->hops[way][hop] = book(taken[way], cycle);
                if (late && hop == 0)
                    cycle = timing->late_swap = book(taken[2], cycle);
            }
            timing->end = MAX(timing->end, cycle);
        }
    }
    uint32_t cycles = 0;
    for (uint32_t colour = 0; colour < side; colour++)
        cycles = MAX(cycles, timings[colour].end + timings[side - 1 - colour].end);
    return cycles;
}

/* The hops of one leg, as slot keys in the order of time. Returns their number. */
static size_t list_hops(const struct schedule *schedule, const struct timing *timings, unsigned leg,
                        uint32_t colour, uint32_t field, uint64_t *keys) {
    const uint32_t side = schedule->network->axes[0].side;
    const bool mirrored = leg >= LEGS / 2, middle = leg == 1 || leg == 2;
    const struct timing *timing = &timings[mirrored ? side - 1 - colour : colour];
    const uint32_t steps = field % SKIPS;
    const unsigned way = 2 * steps > side ? DOWN : UP;
    size_t count = 0;
    for (uint32_t hop = 0; hop < MIN(steps, side - steps); hop++) {
        const uint32_t cycle = middle ? timing->hops[way][hop] : hop + 1;
        keys[count++] = slot_key(mirrored ? schedule->cycles + 1 - cycle : cycle,
                                 (takt_port)(leg % 2 * 2 + way));
    }
    if (middle && field < SKIPS) {
        const uint32_t cycle =
            steps > 0 && way == UP && swaps_late(side) ? timing->late_swap : timing->swap;
        keys[count++] =
            slot_key(mirrored ? schedule->cycles + 1 - cycle : cycle, OTIS_FIRST_SWAP + mirrored);
    }
    sort_words(keys, count);
    return count;
}

static uint32_t place_of(uint64_t key) {
    return (slot_of_key(key).cycle - 1) * OTIS_PORTS + slot_of_key(key).port;
}

/* `slot_at` is by place_of(). Unless it `links`, this only marks the places in use there. */
static void lay_out(struct coloured_otis *self, const struct timing *timings, slot_id *slot_at,
                    bool links) {
    const uint32_t side = self->base.colours;
    for (uint32_t kind = 0; kind < side * LEGS * FIELDS; kind++) {
        const uint32_t colour = kind / FIELDS / LEGS, leg = kind / FIELDS % LEGS,
                       field = kind % FIELDS;
        uint64_t keys[MOST_HOPS + 1];
        const size_t count = field % SKIPS < side ? list_hops(&self->base.schedule, timings, leg,
                                                              colour, field, keys)
                                                  : 0;
        slot_id *link = &self->firsts[leg][colour][field];
        for (size_t i = 0; !links && i < count; i++)
            slot_at[place_of(keys[i])] = true;
        for (size_t i = 0; links && i < count; i++) {
            const slot_id slot = slot_at[place_of(keys[i])];
            *link = self->lasts[leg][colour][field] = slot;
            link = &self->nexts[slot][field];
            self->legs[slot] = (uint8_t)leg;
        }
    }
}

struct schedule *coloured_otis_schedule(const takt_network *network, takt_error *error) {
    const uint32_t side = network->axes[0].side;
    struct timing timings[MOST_SIDE];
    const uint32_t cycles = plan_timings(side, timings);
    struct coloured_otis *self = allocate(1, sizeof *self, error);
    struct slot *slots = self ? allocate(cycles, OTIS_PORTS * sizeof *slots, error) : NULL;
    if (!slots) {
        free(self);
        return NULL;
    }
    memset(self, 0xFF, offsetof(struct coloured_otis, legs));
    self->base = (struct hypercycles){.schedule = {.ops = &ops,
                                                   .network = network,
                                                   .cycles = cycles,
                                                   .mean_hops = otis_mean_hops(network),
                                                   .slots = slots,
                                                   .word_for = word_for,
                                                   .find_predecessors = find_predecessors},
                                      .colours = side,
                                      .strides = {1, side},
                                      .start_coloured = start_coloured,
                                      .prove = prove};
    slot_id slot_at[MOST_CYCLES * OTIS_PORTS] = {0};
    lay_out(self, timings, slot_at, false);
    for (uint32_t place = 0; place < cycles * OTIS_PORTS; place++)
        if (slot_at[place]) {
            slot_at[place] = self->base.schedule.slot_count++;
            slots[slot_at[place]] =
                (struct slot){place / OTIS_PORTS + 1, (takt_port)(place % OTIS_PORTS)};
        }
    lay_out(self, timings, slot_at, true);
    return &self->base.schedule;
}
