#include "schedule/tailored/paths.h"

#include "core/sharing.h"

const struct column_spec path_column_specs[PATH_COLUMNS] = {
    {"packet", COLUMN_U32, "the packet that hops, as a row of `packets`"},
    {"cycle", COLUMN_U32, "the cycle of the hop, from 1"},
    {"port", COLUMN_U16, "the port that the hop takes"},
    {"packets/source", COLUMN_U32, "the node where the packet starts"},
    {"packets/destination", COLUMN_U32, "the node that the packet is bound for"}};

bool paths_init(struct paths *paths, uint32_t packets, takt_error *error) {
    *paths = (struct paths){.first = allocate(packets, sizeof *paths->first, error)};
    return paths->first && list_push(&paths->steps, NO_SLOT, error);
}

void paths_free(struct paths *paths) {
    sharing_free(paths->first);
    sharing_free(paths->steps.items);
    *paths = (struct paths){0};
}

uint32_t *paths_add(struct paths *paths, uint32_t packet, size_t hops, takt_error *error) {
    if (paths->steps.count + hops >= MAX_PATH_STEPS)
        refuse(error, "the schedule is past the limit of %u hops; send fewer packets",
               MAX_PATH_STEPS);
    if (!error_free(error) || !list_reserve(&paths->steps, hops + 1, error))
        return NULL;
    uint32_t *steps = paths->steps.items + paths->steps.count;
    paths->first[packet] = (uint32_t)paths->steps.count;
    paths->steps.count += hops + 1;
    steps[hops] = NO_SLOT;
    return steps;
}

/* A packet's cursor is the index of its next step. */
static void start(const struct schedule *schedule, const struct departures *departures,
                  schedule_cursor *cursors, slot_id *first_slots) {
    const struct paths *paths = &as_path_schedule(schedule)->paths;
    for (size_t i = 0; i < departures->count; i++) {
        cursors[i] = paths->first[departures->ids[i]];
        first_slots[i] = paths->steps.items[cursors[i]];
    }
}

static void advance(struct schedule *schedule, slot_id slot, schedule_cursor *cursors, size_t count,
                    slot_id *next_slots) {
    (void)slot;
    const slot_id *steps = as_path_schedule(schedule)->paths.steps.items;
    for (size_t i = 0; i < count; i++)
        next_slots[i] = steps[++cursors[i]];
}

static bool export(const struct schedule *schedule, column_list *columns, takt_error *error) {
    const struct path_schedule *self = as_path_schedule(schedule);
    const uint32_t count = traffic_packets(self->traffic);
    uint32_t *packets = columns_add(columns, &path_column_specs[PATH_PACKET], self->hops, error);
    uint32_t *cycles = columns_add(columns, &path_column_specs[PATH_CYCLE], self->hops, error);
    takt_port *ports = columns_add(columns, &path_column_specs[PATH_PORT], self->hops, error);
    takt_node *sources = columns_add(columns, &path_column_specs[PATH_SOURCE], count, error);
    takt_node *ends = columns_add(columns, &path_column_specs[PATH_DESTINATION], count, error);
    if (!error_free(error))
        return false;
    traffic_ends(self->traffic, 0, count, sources, ends);
    for (uint32_t packet = 0; packet < count; packet++) {
        for (const slot_id *slot = path_of(self, packet); *slot != NO_SLOT; slot++) {
            *packets++ = packet;
            *cycles++ = schedule->slots[*slot].cycle;
            *ports++ = schedule->slots[*slot].port;
        }
    }
    return error_free(error);
}

static void release(struct schedule *schedule) {
    paths_free(&((struct path_schedule *)schedule)->paths);
    sharing_free(schedule->slots);
    free(schedule);
}

static const struct schedule_ops path_ops = {"paths", start, advance, export, release};

const struct path_schedule *as_path_schedule(const struct schedule *schedule) {
    return schedule->ops == &path_ops ? (const struct path_schedule *)schedule : NULL;
}

static void find_predecessors(struct schedule *schedule, slot_id *predecessors, takt_error *error) {
    (void)error;
    const struct paths *paths = &as_path_schedule(schedule)->paths;
    const struct slot *slots = schedule->slots;
    for (size_t i = 1; i < paths->steps.count; i++) {
        const slot_id slot = paths->steps.items[i - 1];
        const slot_id next = paths->steps.items[i];
        if (slot == NO_SLOT || next == NO_SLOT || slots[next].cycle <= slots[slot].cycle)
            continue;
        slot_id *last = &predecessors[(size_t)next * schedule->network->ports + slots[slot].port];
        *last = MAX(*last, slot + 1);
    }
}

/* `used` has a bit for each step that occurs, and a step's slot is the number of bits before it. */
static void number_slots(struct path_schedule *self, const uint64_t *used, size_t words,
                         takt_error *error) {
    struct schedule *schedule = &self->schedule;
    const takt_port ports = schedule->network->ports;
    slot_id *before = allocate(words, sizeof *before, error);
    LIST(struct slot) slots = {0};
    for (size_t word = 0; error_free(error) && word < words; word++)
        for (uint64_t bits = used[word]; bits && list_reserve(&slots, 1, error); bits &= bits - 1) {
            const uint32_t step = (uint32_t)(word * 64) + (uint32_t)__builtin_ctzll(bits);
            if (bits == used[word])
                before[word] = (slot_id)slots.count;
            schedule->cycles = step / ports + 1;
            slots.items[slots.count++] = (struct slot){schedule->cycles, (takt_port)(step % ports)};
        }
    schedule->slots = slots.items;
    schedule->slot_count = (uint32_t)slots.count;
    for (size_t i = 0; error_free(error) && i < self->paths.steps.count; i++) {
        uint32_t *step = &self->paths.steps.items[i];
        if (*step != NO_SLOT)
            *step = before[*step / 64] +
                    (slot_id)__builtin_popcountll(used[*step / 64] & ~(UINT64_MAX << *step % 64));
    }
    free(before);
}

struct schedule *path_schedule_create(struct paths *paths, const takt_network *network,
                                      const struct traffic *traffic, takt_error *error) {
    uint32_t last = 0;
    for (size_t i = 0; i < paths->steps.count; i++)
        last = MAX(last, paths->steps.items[i] + 1); /* NO_SLOT wraps to 0 */
    uint64_t *used = allocate(last / 64 + 1, sizeof *used, error);
    struct path_schedule *self = error_free(error) ? allocate(1, sizeof *self, error) : NULL;
    if (self) {
        *self = (struct path_schedule){.schedule = {.ops = &path_ops,
                                                    .network = network,
                                                    .method = "file",
                                                    .find_predecessors = find_predecessors},
                                       .traffic = traffic,
                                       .paths = *paths};
        *paths = (struct paths){0};
        for (size_t i = 0; i < self->paths.steps.count; i++)
            if (self->paths.steps.items[i] != NO_SLOT) {
                bit_set(used, self->paths.steps.items[i]);
                self->hops++;
            }
        self->schedule.mean_hops = (double)self->hops / MAX(traffic_packets(traffic), 1);
        number_slots(self, used, last / 64 + 1, error);
    }
    free(used);
    paths_free(paths);
    if (self && !error_free(error))
        release(&self->schedule);
    return error_free(error) ? &self->schedule : NULL;
}

struct schedule *path_schedule_share(struct schedule *built, const takt_network *network,
                                     const struct traffic *traffic, takt_error *error) {
    struct path_schedule *self = schedule_share(built, sizeof *self, &path_ops, network, error);
    if (!self)
        return NULL;
    self->schedule.find_predecessors = find_predecessors;
    self->traffic = traffic;
    sharing_move(&self->paths.first, traffic_packets(traffic) * sizeof *self->paths.first, error);
    sharing_move_list(&self->paths.steps, error);
    return &self->schedule;
}
