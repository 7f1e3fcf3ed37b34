#include "schedule/tailored/path_files.h"

#include "core/csv_writer.h"
#include "core/sort.h"
#include "core/table.h"

#include <inttypes.h>
#include <sys/stat.h>

enum { PACKET, SOURCE, DESTINATION, CYCLE, PORT, FIELDS };

static const struct table_format format = {
    .what = "schedule file",
    .names = {"packet", "source", "destination", "cycle", "port"},
    .required = CYCLE};

struct row {
    uint32_t packet;
    takt_node source, destination;
    uint32_t step; /* NO_SLOT in a row that only names its packet */
};

struct reading {
    const char *path, *unit; /* "line" or "row" */
    const takt_network *network;
    LIST(struct row) rows;
};

static bool add_row(struct reading *reading, const int64_t values[FIELDS], uint64_t place,
                    takt_error *error) {
    const takt_network *network = reading->network;
    const int64_t last[] = {UINT32_MAX, network->nodes - 1, network->nodes - 1,
                            paths_last_cycle(network), network->ports - 1};
    const bool hops = values[CYCLE] != 0 && values[CYCLE] != TABLE_EMPTY;
    if (hops ? values[PORT] == TABLE_EMPTY : values[PORT] != 0 && values[PORT] != TABLE_EMPTY)
        return refuse(error,
                      "schedule file '%s', %s %" PRIu64 ": a hop needs a port, and a cycle from 1 "
                      "on; leave both empty for a packet without hops",
                      reading->path, reading->unit, place);
    for (size_t i = 0; i < (hops ? FIELDS : CYCLE); i++)
        if (values[i] < 0 || values[i] > last[i])
            return refuse(error,
                          "schedule file '%s', %s %" PRIu64 ": there is no %s %" PRId64
                          " on %s; use numbers from %d to %" PRId64,
                          reading->path, reading->unit, place, format.names[i], values[i],
                          network->name, i == CYCLE, last[i]);
    if (reading->rows.count == MAX_PATH_STEPS / 2)
        return refuse(error, "schedule file '%s' is past the limit of %u rows; split it",
                      reading->path, MAX_PATH_STEPS / 2);
    const struct row row = {
        (uint32_t)values[PACKET], (takt_node)values[SOURCE], (takt_node)values[DESTINATION],
        hops ? path_step(network, (uint32_t)values[CYCLE], (takt_port)values[PORT]) : NO_SLOT};
    return list_push(&reading->rows, row, error);
}

static int by_packet_and_step(const void *left, const void *right) {
    const struct row *a = left;
    const struct row *b = right;
    if (a->packet != b->packet)
        return a->packet < b->packet ? -1 : 1;
    return (a->step > b->step) - (a->step < b->step);
}

static void sort_rows(struct row *rows, size_t count) {
    size_t rising = 1;
    while (rising < count && by_packet_and_step(&rows[rising - 1], &rows[rising]) <= 0)
        rising++;
    if (rising < count)
        qsort(rows, count, sizeof *rows, by_packet_and_step);
}

/* Returns the packet's ends. Its rows begin with `first`. */
static uint64_t take_packet(const struct reading *reading, const struct row *first, uint32_t id,
                            struct paths *paths, takt_error *error) {
    const struct row *end = reading->rows.items + reading->rows.count;
    size_t hops = 0;
    for (const struct row *row = first; row < end && row->packet == first->packet; row++) {
        hops += row->step != NO_SLOT;
        if (row->source != first->source || row->destination != first->destination)
            refuse(error,
                   "schedule file '%s': packet %u goes from %u to %u, and also from %u to %u; "
                   "give each packet its own number, and its two ends in all its rows",
                   reading->path, row->packet, first->source, first->destination, row->source,
                   row->destination);
    }
    uint32_t *steps = paths_add(paths, id, hops, error);
    for (size_t i = 0; steps && i < hops; i++)
        steps[i] = first[i].step;
    return (uint64_t)first->source << 32 | first->destination;
}

/* Numbers the packets by source, as any traffic does, and frees the rows. */
static struct schedule *assemble(struct reading *reading, struct traffic **traffic,
                                 takt_error *error) {
    struct row *rows = reading->rows.items;
    if (reading->rows.count == 0)
        refuse(error,
               "schedule file '%s' has no packets; give packet,source,destination,cycle,port "
               "for each hop",
               reading->path);
    sort_rows(rows, reading->rows.count);
    LIST(uint64_t) starts = {0}; /* source << 32 | row */
    for (size_t i = 0; i < reading->rows.count && error_free(error); i++)
        if (i == 0 || rows[i].packet != rows[i - 1].packet)
            (void)list_push(&starts, (uint64_t)rows[i].source << 32 | i, error);
    sort_words(starts.items, starts.count);
    struct paths paths;
    paths_init(&paths, (uint32_t)starts.count, error);
    for (uint32_t id = 0; id < starts.count && error_free(error); id++)
        starts.items[id] =
            take_packet(reading, &rows[(uint32_t)starts.items[id]], id, &paths, error);
    free(rows);
    *traffic = traffic_of_pairs(reading->network, starts.items, starts.count, error);
    return path_schedule_create(&paths, reading->network, *traffic, error);
}

static bool note_header(void *named, const struct table_row *row, takt_error *error) {
    (void)error;
    *(bool *)named = row->named;
    return false;
}

bool csv_holds_paths(const char *path) {
    /* It lets bad cells pass, so that reading the file can name them. */
    static const struct table_format probe = {
        .what = "", .names = {"packet", "source"}, .required = 1, .unused = {true, true}};
    struct stat facts;
    bool named = false;
    if (stat(path, &facts) == 0 && S_ISREG(facts.st_mode))
        table_read(path, &probe, note_header, &named, &(struct file_summary){0}, &(takt_error){0});
    return named;
}

static bool take_row(void *reading, const struct table_row *row, takt_error *error) {
    return add_row(reading, row->values, row->line.number, error);
}

struct schedule *paths_read_csv(const char *path, const takt_network *network,
                                struct traffic **traffic, takt_error *error) {
    struct reading reading = {path, "line", .network = network};
    table_read(path, &format, take_row, &reading, NULL, error);
    return assemble(&reading, traffic, error);
}

struct schedule *paths_import(const char *path, const column_list *columns,
                              const takt_network *network, struct traffic **traffic,
                              takt_error *error) {
    struct reading reading = {path, "row", .network = network};
    const size_t hops = columns->items[PATH_PACKET].rows;
    const size_t packets = columns->items[PATH_SOURCE].rows;
    const int64_t *values[PATH_COLUMNS];
    for (size_t i = 0; i < PATH_COLUMNS; i++) {
        values[i] = columns->items[i].values;
        if (columns->items[i].rows != (i < PATH_SOURCE ? hops : packets))
            refuse(error, "the columns of /schedule in '%s' differ in length; write the file anew",
                   path);
    }
    /* Hops that are not sorted by packet are left over. */
    size_t hop = 0;
    for (size_t id = 0; id < packets && error_free(error); id++) {
        int64_t row[FIELDS] = {(int64_t)id, values[PATH_SOURCE][id], values[PATH_DESTINATION][id]};
        if (hop == hops || values[PATH_PACKET][hop] != row[PACKET])
            add_row(&reading, row, id, error);
        for (; hop < hops && values[PATH_PACKET][hop] == row[PACKET]; hop++) {
            row[CYCLE] = values[PATH_CYCLE][hop];
            row[PORT] = values[PATH_PORT][hop];
            add_row(&reading, row, hop, error);
        }
    }
    if (hop < hops)
        refuse(error,
               "schedule file '%s', row %zu: the packet is out of order, or not in "
               "/schedule/packets; write the file anew",
               path, hop);
    return assemble(&reading, traffic, error);
}

bool paths_write_csv(const struct path_schedule *schedule, struct output *output,
                     takt_error *error) {
    const takt_network *network = schedule->schedule.network;
    const uint32_t packets = traffic_packets(schedule->traffic);
    const double width = csv_mean_width(packets) + 2 * csv_mean_width(network->nodes) +
                         csv_mean_width(schedule->schedule.cycles + 1U) +
                         csv_mean_width(network->ports);
    struct csv_writer writer;
    if (!csv_begin(&writer, output, "packet,source,destination,cycle,port", ',',
                   width * (double)MAX(schedule->hops, packets), error))
        return false;
    for (uint32_t id = 0; id < packets && csv_is_sound(&writer); id++) {
        uint32_t row[FIELDS] = {id};
        traffic_ends(schedule->traffic, id, 1, &row[SOURCE], &row[DESTINATION]);
        const slot_id *slot = path_of(schedule, id);
        if (*slot == NO_SLOT)
            csv_row(&writer, row, FIELDS);
        for (; *slot != NO_SLOT; slot++) {
            row[CYCLE] = schedule->schedule.slots[*slot].cycle;
            row[PORT] = schedule->schedule.slots[*slot].port;
            csv_row(&writer, row, FIELDS);
        }
    }
    csv_flush(&writer);
    return true;
}
