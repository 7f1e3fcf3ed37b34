/* Hops are stored slot by slot, so the packets of one slot read one small piece of memory. */
#include "schedule/table_schedule.h"

#include "core/sharing.h"
#include "core/sort.h"

#include <inttypes.h>

/* Names a hop. Zeroed memory names none, so missing offsets cost nothing. */
struct link {
    schedule_cursor hop;
    uint32_t slot_plus_one;
};

struct table_schedule {
    struct schedule schedule;
    size_t hop_count;
    struct link *first; /* by offset */
    struct link *next;  /* by hop */
    uint32_t *lines;    /* by hop */
};

const struct column_spec table_column_specs[TABLE_SCHEDULE_COLUMNS] = {
    {"route", COLUMN_U32, "the route, named by the node that it reaches from node 0"},
    {"cycle", COLUMN_U32, "the cycle of the hop, from 1"},
    {"port", COLUMN_U16, "the port that the hop takes"}};

static const struct table_schedule *table_of(const struct schedule *schedule) {
    return (const struct table_schedule *)schedule;
}

ALWAYS_INLINE void follow(const struct link *links, const uint32_t *from, size_t count,
                          schedule_cursor *cursors, slot_id *slots) {
    for (size_t i = 0; i < count; i++) {
        const struct link link = links[from[i]];
        cursors[i] = link.hop;
        slots[i] = link.slot_plus_one - 1;
    }
}

static void start(const struct schedule *schedule, const struct departures *departures,
                  schedule_cursor *cursors, slot_id *first_slots) {
    takt_node offsets[BATCH];
    network_offset(schedule->network, departures->sources, departures->destinations,
                   departures->count, offsets);
    follow(table_of(schedule)->first, offsets, departures->count, cursors, first_slots);
}

static void advance(struct schedule *schedule, slot_id slot, schedule_cursor *cursors, size_t count,
                    slot_id *next_slots) {
    (void)slot;
    follow(table_of(schedule)->next, cursors, count, cursors, next_slots);
}

static bool export(const struct schedule *schedule, column_list *columns, takt_error *error) {
    const struct table_schedule *table = table_of(schedule);
    takt_node *offsets = columns_add(columns, &table_column_specs[0], table->hop_count, error);
    uint32_t *cycles = columns_add(columns, &table_column_specs[1], table->hop_count, error);
    takt_port *ports = columns_add(columns, &table_column_specs[2], table->hop_count, error);
    if (!error_free(error))
        return false;
    size_t row = 0;
    for (takt_node offset = 0; row < table->hop_count; offset++)
        for (struct link link = table->first[offset]; link.slot_plus_one;
             link = table->next[link.hop], row++) {
            offsets[row] = offset;
            cycles[row] = schedule->slots[link.slot_plus_one - 1].cycle;
            ports[row] = schedule->slots[link.slot_plus_one - 1].port;
        }
    return true;
}

static void release(struct schedule *schedule) {
    struct table_schedule *table = (struct table_schedule *)schedule;
    sharing_free(table->first);
    sharing_free(table->next);
    sharing_free(table->lines);
    sharing_free(schedule->slots);
    free(table);
}

static const struct schedule_ops table_ops = {
    .form = "table", .start = start, .advance = advance, .export = export, .release = release};

static bool out_of_range(const char *name, int64_t value, uint32_t lowest, uint32_t highest,
                         const takt_network *network, takt_error *error) {
    const char *hint = "correct it, or use another network";
    if (lowest == 1)
        hint = value == 0 ? "if they are counted from 0, add 1 to each" : "correct it";
    else if (value == (int64_t)highest + 1)
        hint = "if they are counted from 1, subtract 1 from each; else check the network";
    return refuse(error, "there is no %s %" PRId64 " on %s, where %ss go from %u to %u; %s", name,
                  value, network->name, name, lowest, highest, hint);
}

bool table_hops_add(table_hop_list *hops, const takt_network *network,
                    const int64_t values[TABLE_SCHEDULE_COLUMNS], uint32_t line,
                    takt_error *error) {
    if ((uint64_t)values[0] >= network->nodes)
        return out_of_range("route", values[0], 0, network->nodes - 1, network, error);
    if (values[1] < 1 || values[1] > MAX_CYCLES)
        return out_of_range("cycle", values[1], 1, MAX_CYCLES, network, error);
    if ((uint64_t)values[2] >= network->ports)
        return out_of_range("port", values[2], 0, network->ports - 1U, network, error);
    if (hops->count == MAX_TABLE_HOPS)
        return refuse(error, "past the limit of %u hops; use the compact .h5 form", MAX_TABLE_HOPS);
    const struct table_hop hop = {(takt_node)values[0], (uint32_t)values[1], line,
                                  (takt_port)values[2]};
    return list_push(hops, hop, error);
}

/* Row numbers, in the low halves of the words, by cycle, then port, then order in the file. */
static uint64_t *order_by_slot(const table_hop_list *hops, const struct schedule *schedule,
                               uint64_t *words, uint64_t *spare) {
    for (size_t row = 0; row < hops->count; row++)
        words[row] = (uint64_t)hops->items[row].port << 32 | row;
    uint64_t *by_port =
        sort_by_bits(words, spare, hops->count, 32, bits_for(schedule->network->ports));
    for (size_t i = 0; i < hops->count; i++) {
        uint32_t row = (uint32_t)by_port[i];
        by_port[i] = (uint64_t)hops->items[row].cycle << 32 | row;
    }
    return sort_by_bits(by_port, by_port == words ? spare : words, hops->count, 32,
                        bits_for(schedule->cycles + 1U));
}

/* Leaves each hop's offset and slot in `next`, for chain_hops(). */
static bool store_hops(struct table_schedule *table, const table_hop_list *hops,
                       const uint64_t *order, takt_error *error) {
    LIST(struct slot) slots = {0};
    struct slot current = {0};
    for (size_t i = 0; i < hops->count; i++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): `order` has a word for each hop */
        __builtin_prefetch(&hops->items[(uint32_t)order[MIN(i + 16, hops->count - 1)]]);
        const struct table_hop *hop = &hops->items[(uint32_t)order[i]];
        if (hop->cycle != current.cycle || hop->port != current.port) {
            current = (struct slot){hop->cycle, hop->port};
            if (!list_push(&slots, current, error))
                break;
        }
        table->next[i] = (struct link){hop->offset, (uint32_t)slots.count};
        table->lines[i] = hop->line;
    }
    table->schedule.slots = slots.items;
    table->schedule.slot_count = (uint32_t)slots.count;
    return error_free(error);
}

/* Builds each offset's list of hops by prepending them in reverse order of time. */
static void chain_hops(struct table_schedule *table) {
    for (size_t i = table->hop_count; i-- > 0;) {
        const struct link stored = table->next[i];
        table->next[i] = table->first[stored.hop];
        table->first[stored.hop] = (struct link){(schedule_cursor)i, stored.slot_plus_one};
    }
}

static bool arrange(struct table_schedule *table, const table_hop_list *hops, takt_error *error) {
    const size_t bytes = hops->count * sizeof(uint64_t);
    uint64_t *words = allocate_pages(bytes, error);
    uint64_t *spare = allocate_pages(bytes, error);
    uint64_t *order = words && spare ? order_by_slot(hops, &table->schedule, words, spare) : words;
    release_pages(order == words ? spare : words, bytes);
    table->first = allocate_huge(table->schedule.network->nodes * sizeof *table->first, error);
    table->next = allocate_huge(hops->count * sizeof *table->next, error);
    table->lines = allocate(hops->count, sizeof *table->lines, error);
    if (error_free(error) && store_hops(table, hops, order, error))
        chain_hops(table);
    release_pages(order, bytes);
    return error_free(error);
}

struct schedule *table_schedule_build(const table_hop_list *hops, const takt_network *network,
                                      takt_error *error) {
    enum { SURELY_FITS = 1 << 16 };
    const size_t hop_bytes = sizeof(uint64_t) + sizeof(struct link) + sizeof(uint32_t);
    if (hops->count > SURELY_FITS &&
        !memory_check((double)(hops->count * hop_bytes), "a table of hops for", network->name,
                      "the compact .h5 form", error))
        return NULL;
    struct table_schedule *table = allocate(1, sizeof *table, error);
    if (!table)
        return NULL;
    table->hop_count = hops->count;
    table->schedule = (struct schedule){.ops = &table_ops,
                                        .network = network,
                                        .method = "file",
                                        .mean_hops = (double)hops->count / network->nodes};
    for (size_t row = 0; row < hops->count; row++)
        table->schedule.cycles = MAX(table->schedule.cycles, hops->items[row].cycle);
    if (arrange(table, hops, error))
        return &table->schedule;
    release(&table->schedule);
    return NULL;
}

bool is_table_schedule(const struct schedule *schedule) {
    return schedule->ops == &table_ops;
}

struct schedule *table_schedule_share(struct schedule *built, const takt_network *network,
                                      takt_error *error) {
    struct table_schedule *table = schedule_share(built, sizeof *table, &table_ops, network, error);
    if (!table)
        return NULL;
    sharing_move(&table->first, network->nodes * sizeof *table->first, error);
    sharing_move(&table->next, table->hop_count * sizeof *table->next, error);
    sharing_move(&table->lines, table->hop_count * sizeof *table->lines, error);
    return &table->schedule;
}

size_t table_schedule_lines(const struct schedule *schedule, takt_node offset, uint32_t first,
                            uint32_t *lines, size_t capacity) {
    if (!is_table_schedule(schedule))
        return 0;
    const struct table_schedule *table = table_of(schedule);
    size_t count = 0;
    uint32_t index = 0;
    for (struct link link = table->first[offset]; link.slot_plus_one && count < capacity;
         link = table->next[link.hop])
        if (index++ >= first && table->lines[link.hop] != 0)
            lines[count++] = table->lines[link.hop];
    return count;
}
