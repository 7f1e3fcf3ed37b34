/* Two colours, on a ring of levels. A bank is a word's nodes on the levels 2m and 2m + 1. In the
 * first cycle each packet goes to the one whose parity is its colour, and in the last it leaves the
 * like node of its destination's bank. Between them runs another permutation, all of whose offsets
 * lead to even levels. Trees for half of the offsets are about 0.7 times as long. */
#include "schedule/hypercycles/hypercycles.h"

#include "core/memory.h"
#include "schedule/slot_times.h"

/* The slots are a hop up and one down, the inner schedule's, and again one up and one down. */
enum { UP, DOWN, WAYS };

/* A cursor's top bits say which last hop is due, plus one. Below them is the inner offset until the
 * first hop is made, and then the inner cursor. */
enum { INNER_BITS = 30, INNER_MASK = (1 << INNER_BITS) - 1 };

struct paired {
    struct hypercycles base;
    struct schedule *inner;
};

ALWAYS_INLINE slot_id outer_slot(slot_id inner_slots, slot_id slot, schedule_cursor cursor) {
    const uint32_t last = cursor >> INNER_BITS;
    const slot_id leaving = last ? WAYS + inner_slots + last - 1 : NO_SLOT;
    return slot == NO_SLOT ? leaving : slot + WAYS;
}

ALWAYS_INLINE void start_inner(const struct schedule *inner, schedule_cursor *cursors, size_t count,
                               slot_id *slots) {
    static const takt_node origins[BATCH];
    takt_node offsets[BATCH];
    schedule_cursor own[BATCH];
    for (size_t i = 0; i < count; i++)
        offsets[i] = cursors[i] & INNER_MASK;
    inner->ops->start(inner, &(struct departures){count, origins, origins, offsets}, own, slots);
    for (size_t i = 0; i < count; i++) {
        cursors[i] += own[i] - offsets[i];
        slots[i] = outer_slot(inner->slot_count, slots[i], cursors[i]);
    }
}

VECTORISED static void start_coloured(const struct schedule *schedule,
                                      const struct departures *departures, const uint8_t *colours,
                                      schedule_cursor *cursors, slot_id *first_slots) {
    const struct paired *self = (const struct paired *)schedule;
    const size_t count = departures->count;
    const takt_node size = self->base.strides[0];
    const takt_divider by_size = divider_for(size);
    takt_node entries[BATCH], exits[BATCH];
    schedule_cursor started[BATCH];
    for (size_t i = 0; i < count; i++) {
        entries[i] = departures->sources[i] +
                     (colours[i] - divide(departures->sources[i], by_size) % 2) * size;
        exits[i] = departures->destinations[i] +
                   (colours[i] - divide(departures->destinations[i], by_size) % 2) * size;
    }
    network_offset(schedule->network, entries, exits, count, cursors);
    for (size_t i = 0; i < count; i++) {
        const uint32_t last = exits[i] == departures->destinations[i] ? 0 : 1U + colours[i];
        started[i] = cursors[i] |= last << INNER_BITS;
    }
    start_inner(self->inner, started, count, first_slots);
    for (size_t i = 0; i < count; i++) {
        const bool is_there = entries[i] == departures->sources[i];
        cursors[i] = is_there ? started[i] : cursors[i];
        first_slots[i] = is_there ? first_slots[i] : DOWN - (slot_id)colours[i];
    }
}

VECTORISED static void advance(struct schedule *schedule, slot_id slot,
                               schedule_cursor *restrict cursors, size_t count,
                               slot_id *restrict next_slots) {
    struct schedule *inner = ((struct paired *)schedule)->inner;
    const slot_id inner_slots = inner->slot_count;
    if (slot < WAYS) {
        start_inner(inner, cursors, count, next_slots);
    } else if (slot >= WAYS + inner_slots) {
        memset(next_slots, 0xFF, count * sizeof *next_slots);
    } else {
        schedule_cursor own[BATCH]; /* a forest only reads them */
        for (size_t i = 0; i < count; i++)
            own[i] = cursors[i] & INNER_MASK;
        inner->ops->advance(inner, slot - WAYS, own, count, next_slots);
        for (size_t i = 0; i < count; i++)
            next_slots[i] = outer_slot(inner_slots, next_slots[i], cursors[i]);
    }
}

/* Any slot may follow a first hop, and a last hop any slot. */
static void find_predecessors(struct schedule *schedule, slot_id *predecessors, takt_error *error) {
    struct schedule *inner = ((struct paired *)schedule)->inner;
    const size_t ports = schedule->network->ports;
    const slot_id end = WAYS + inner->slot_count;
    slot_id *own = schedule_predecessors(inner, error);
    for (size_t i = 0; own && i < inner->slot_count * ports; i++)
        predecessors[WAYS * ports + i] = own[i] ? own[i] + WAYS : 0;
    free(own);
    for (slot_id way = UP; way < WAYS; way++)
        for (slot_id slot = 0; slot < end; slot++) {
            slot_id *first = &predecessors[slot * ports + schedule->slots[way].port];
            *first = *first || slot < WAYS ? *first : way + 1;
            predecessors[(end + way) * ports + schedule->slots[slot].port] = slot + 1;
        }
}

/* A first hop serves one source and a last hop one destination, so only the trees need a test. */
static bool prove(struct schedule *schedule, struct verdict *verdict, takt_error *error) {
    const struct paired *self = (const struct paired *)schedule;
    verify_offsets(self->inner, self->base.strides[0], verdict, error);
    /* A counterexample for the trees need not survive the colouring. */
    for (size_t i = 0; i < verdict->listed; i++)
        verdict->flaws[i] = (struct flaw){.kind = verdict->flaws[i].kind};
    return error_free(error);
}

static bool export(const struct schedule *schedule, column_list *columns, takt_error *error) {
    const struct schedule *inner = ((const struct paired *)schedule)->inner;
    return inner->ops->export(inner, columns, error);
}

static void release(struct schedule *schedule) {
    schedule_free(((struct paired *)schedule)->inner);
    hypercycles_release((struct hypercycles *)schedule);
}

static const struct schedule_ops ops = {PAIRED_FORM, hypercycles_start, advance, export, release};

static takt_port port_to(const takt_network *network, takt_node neighbour) {
    takt_port port = 0;
    while (takt_neighbour(network, 0, port) != neighbour)
        port++;
    return port;
}

struct schedule *paired_schedule(struct schedule *inner, takt_node level_size, takt_error *error) {
    /* A forest's cursor has the bits of its two trees' rows. */
    enum { MOST_SLOTS = (1 << INNER_BITS / 2) - 2 };
    if (inner && (inner->slot_count > MOST_SLOTS || inner->cycles > MAX_CYCLES - 2))
        takt_fail(error, TAKT_BAD_INPUT,
                  "paired trees may have %d hops, in up to %u cycles; write them anew with 'takt "
                  "schedule'",
                  MOST_SLOTS, MAX_CYCLES - 2);
    struct paired *self = inner && error_free(error) ? allocate(1, sizeof *self, error) : NULL;
    struct slot *slots = self ? allocate(inner->slot_count + 2 * WAYS, sizeof *slots, error) : NULL;
    if (!slots) {
        schedule_free(inner);
        free(self);
        return NULL;
    }
    const takt_network *network = inner->network;
    *self = (struct paired){{.schedule = {.ops = &ops,
                                          .network = network,
                                          .method = inner->method,
                                          .cycles = inner->cycles + 2,
                                          .mean_hops = 2 * inner->mean_hops + 1,
                                          .slots = slots,
                                          .slot_count = inner->slot_count + 2 * WAYS,
                                          .find_predecessors = find_predecessors},
                             .colours = 2,
                             .strides = {level_size, level_size},
                             .start_coloured = start_coloured,
                             .prove = prove},
                            inner};
    for (slot_id slot = 0; slot < inner->slot_count; slot++)
        slots[WAYS + slot] = (struct slot){inner->slots[slot].cycle + 1, inner->slots[slot].port};
    for (slot_id way = UP; way < WAYS; way++) {
        const takt_port port =
            port_to(network, way == UP ? level_size : network->nodes - level_size);
        slots[way] = (struct slot){1, port};
        slots[WAYS + inner->slot_count + way] = (struct slot){inner->cycles + 2, port};
    }
    return &self->base.schedule;
}
