/* Each merged slot is one slot of one part in one subcycle, so a packet keeps its part's cursor. */
#include "schedule/interleave/interleave.h"

#include "schedule/colouring.h"
#include "schedule/slot_times.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_SLOTS = 1 << 26 };

struct origin {
    slot_id slot;
    uint16_t subcycle;
    uint8_t part;
};

struct interleave {
    struct schedule schedule;
    struct schedule_ops ops; /* with the form of the plain part */
    struct subschedules subschedules;
    struct packet_colours colours;
    uint32_t packets, stretch;
    struct origin *origins; /* by slot */
    slot_id *merged[PARTS]; /* see merged_slots() */
};

/* Maps a part's slots to merged ones. The index is the slot plus one, so NO_SLOT wraps to entry
 * 0. */
static slot_id *merged_slots(const struct interleave *self, unsigned part, uint32_t subcycle) {
    return self->merged[part] + (size_t)subcycle * (self->subschedules.parts[part]->slot_count + 1);
}

/* What `start` has decided about each packet of a batch. */
struct choices {
    uint8_t parts[BATCH];
    uint32_t subcycles[BATCH], detours[BATCH];
};

static void start_part(const struct interleave *self, unsigned part, const struct departures *all,
                       const struct choices *choices, schedule_cursor *cursors,
                       slot_id *first_slots) {
    uint32_t indices[BATCH];
    size_t count = 0;
    for (uint32_t i = 0; i < all->count; i++) {
        indices[count] = i;
        count += choices->parts[i] == part;
    }
    uint32_t ids[BATCH];
    takt_node sources[BATCH];
    takt_node destinations[BATCH];
    for (size_t i = 0; i < count; i++) {
        ids[i] = all->ids[indices[i]];
        sources[i] = part == DETOUR ? 0 : all->sources[indices[i]];
        destinations[i] = (part == DETOUR ? choices->detours : all->destinations)[indices[i]];
    }
    schedule_cursor own_cursors[BATCH];
    slot_id own_slots[BATCH];
    const struct schedule *schedule = self->subschedules.parts[part];
    schedule->ops->start(schedule, &(struct departures){count, ids, sources, destinations},
                         own_cursors, own_slots);
    for (size_t i = 0; i < count; i++) {
        cursors[indices[i]] = own_cursors[i];
        first_slots[indices[i]] =
            merged_slots(self, part, choices->subcycles[indices[i]])[(slot_id)(own_slots[i] + 1)];
    }
}

static void start(const struct schedule *schedule, const struct departures *departures,
                  schedule_cursor *cursors, slot_id *first_slots) {
    const struct interleave *self = (const struct interleave *)schedule;
    const unsigned paired = self->stretch < self->colours.count;
    struct choices choices;
    for (size_t i = 0; i < departures->count; i++) {
        const uint32_t colour = colour_of(&self->colours, departures->ids[i]);
        choices.subcycles[i] = colour >> paired;
        choices.parts[i] = colour & paired ? MIRRORED : PLAIN;
    }
    if (self->subschedules.avoidance)
        avoidance_choose(self->subschedules.avoidance, departures, choices.parts, choices.detours);
    for (unsigned part = PLAIN; part < PARTS; part++)
        if (self->subschedules.parts[part])
            start_part(self, part, departures, &choices, cursors, first_slots);
}

static void advance(struct schedule *schedule, slot_id slot, schedule_cursor *cursors, size_t count,
                    slot_id *next_slots) {
    const struct interleave *self = (const struct interleave *)schedule;
    const struct origin origin = self->origins[slot];
    struct schedule *part = self->subschedules.parts[origin.part];
    const slot_id *merged = merged_slots(self, origin.part, origin.subcycle);
    part->ops->advance(part, origin.slot, cursors, count, next_slots);
    for (size_t i = 0; i < count; i++)
        next_slots[i] = merged[(slot_id)(next_slots[i] + 1)];
}

static void find_predecessors(struct schedule *schedule, slot_id *predecessors, takt_error *error) {
    const struct interleave *self = (const struct interleave *)schedule;
    const size_t ports = schedule->network->ports;
    for (unsigned part = PLAIN; part < PARTS && self->subschedules.parts[part]; part++) {
        slot_id *own = schedule_predecessors(self->subschedules.parts[part], error);
        for (slot_id slot = 0; own && slot < schedule->slot_count; slot++) {
            const struct origin origin = self->origins[slot];
            for (size_t port = 0; origin.part == part && port < ports; port++)
                predecessors[slot * ports + port] =
                    merged_slots(self, part, origin.subcycle)[own[origin.slot * ports + port]] + 1;
        }
        free(own);
    }
}

static bool export(const struct schedule *schedule, column_list *columns, takt_error *error) {
    static const struct column_spec spec = {
        "colours/colour", COLUMN_U16, "By packet: the packets of one colour make a permutation"};
    const struct interleave *self = (const struct interleave *)schedule;
    const struct schedule *plain = self->subschedules.parts[PLAIN];
    if (!plain->ops->export(plain, columns, error) ||
        (self->subschedules.avoidance &&
         !avoidance_export(self->subschedules.avoidance, columns, error)))
        return false;
    uint16_t *colours =
        self->colours.by_packet ? columns_add(columns, &spec, self->packets, error) : NULL;
    if (colours)
        memcpy(colours, self->colours.by_packet, self->packets * sizeof *colours);
    return error_free(error);
}

static void free_subschedules(const struct subschedules *subschedules) {
    for (unsigned part = PLAIN; part < PARTS; part++)
        schedule_free(subschedules->parts[part]);
    avoidance_free(subschedules->avoidance);
}

static void release(struct schedule *schedule) {
    struct interleave *self = (struct interleave *)schedule;
    free_subschedules(&self->subschedules);
    for (unsigned part = PLAIN; part < PARTS; part++)
        free(self->merged[part]);
    sharing_free(self->colours.by_packet);
    free(self->origins);
    free(schedule->slots);
    free(self);
}

/* The part whose slot at `heads` comes first, or PARTS if all are through. */
static unsigned first_part(const struct interleave *self, const slot_id *heads,
                           struct slot *first) {
    unsigned found = PARTS;
    for (unsigned part = PLAIN; part < PARTS; part++) {
        const struct schedule *schedule = self->subschedules.parts[part];
        if (!schedule || heads[part] == schedule->slot_count)
            continue;
        const struct slot slot = schedule->slots[heads[part]];
        if (found == PARTS || slot.cycle < first->cycle ||
            (slot.cycle == first->cycle && slot.port < first->port)) {
            found = part;
            *first = slot;
        }
    }
    return found;
}

static void add_slot(struct interleave *self, struct slot slot, struct origin origin) {
    merged_slots(self, origin.part, origin.subcycle)[origin.slot + 1] = self->schedule.slot_count;
    self->origins[self->schedule.slot_count] = origin;
    self->schedule.slots[self->schedule.slot_count++] = slot;
}

/* Merges the parts' slots of each cycle, and repeats them for the other subcycles. */
static void merge_slots(struct interleave *self) {
    slot_id heads[PARTS] = {0};
    struct slot slot = {0};
    for (unsigned part = first_part(self, heads, &slot); part < PARTS;) {
        const uint32_t cycle = slot.cycle;
        const slot_id first = self->schedule.slot_count;
        for (; part < PARTS && slot.cycle == cycle; part = first_part(self, heads, &slot))
            add_slot(self, (struct slot){(cycle - 1) * self->stretch + 1, slot.port},
                     (struct origin){heads[part]++, 0, (uint8_t)part});
        const slot_id end = first + (self->schedule.slot_count - first) * (self->stretch - 1);
        for (slot_id earlier = first; earlier < end; earlier++) {
            struct slot later = self->schedule.slots[earlier];
            struct origin origin = self->origins[earlier];
            later.cycle++;
            origin.subcycle++;
            add_slot(self, later, origin);
        }
    }
}

static bool number_slots(struct interleave *self, takt_error *error) {
    uint64_t slots = 0;
    uint64_t cycles = 0;
    for (unsigned part = PLAIN; part < PARTS && self->subschedules.parts[part]; part++) {
        slots += (uint64_t)self->subschedules.parts[part]->slot_count * self->stretch;
        cycles = MAX(cycles, (uint64_t)self->subschedules.parts[part]->cycles * self->stretch);
    }
    if (slots > MAX_SLOTS || cycles > MAX_CYCLES)
        return refuse(error,
                      "with %u packets per node the schedule has %" PRIu64 " slots in %" PRIu64
                      " cycles, past the limit of %d slots or %u cycles; send fewer",
                      self->colours.count, slots, cycles, MAX_SLOTS, MAX_CYCLES);
    self->schedule.cycles = (uint32_t)cycles;
    self->schedule.slots = allocate(slots, sizeof *self->schedule.slots, error);
    self->origins = allocate(slots, sizeof *self->origins, error);
    for (unsigned part = PLAIN; part < PARTS && self->subschedules.parts[part]; part++) {
        const size_t entries =
            (self->subschedules.parts[part]->slot_count + 1) * (size_t)self->stretch;
        self->merged[part] = allocate(entries, sizeof(slot_id), error);
        if (self->merged[part])
            memset(self->merged[part], 0xFF, entries * sizeof(slot_id));
    }
    if (error_free(error))
        merge_slots(self);
    return error_free(error);
}

static struct packet_colours colour_on_one_rank(const struct traffic *traffic, takt_error *error) {
    struct packet_colours colours = {.count = traffic_per_node(traffic)};
    if (traffic_is_layered(traffic))
        return colours;
    if (sharing_begin(error))
        colour_packets(&colours, traffic, error);
    sharing_pass(&colours.by_packet, traffic_packets(traffic), error);
    sharing_end(error);
    return colours;
}

struct schedule *interleave_schedule(struct subschedules subschedules,
                                     const struct traffic *traffic, takt_error *error) {
    const struct packet_colours colours = colour_on_one_rank(traffic, error);
    struct schedule *plain = subschedules.parts[PLAIN];
    if (error_free(error) && !subschedules.parts[MIRRORED] && traffic_per_node(traffic) == 1)
        return plain;
    struct interleave *self = error_free(error) ? allocate(1, sizeof *self, error) : NULL;
    if (!self) {
        sharing_free(colours.by_packet);
        free_subschedules(&subschedules);
        return NULL;
    }
    *self = (struct interleave){
        .schedule = {.ops = &self->ops,
                     .network = plain->network,
                     .method = plain->method,
                     .mean_hops = plain->mean_hops,
                     .find_predecessors = find_predecessors},
        .ops = {plain->ops->form, start, advance, export, release},
        .subschedules = subschedules,
        .colours = colours,
        .packets = traffic_packets(traffic),
        .stretch = interleave_stretch(&subschedules, traffic_per_node(traffic)),
    };
    if (number_slots(self, error))
        return &self->schedule;
    release(&self->schedule);
    return NULL;
}
