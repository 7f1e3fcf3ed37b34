#include "schedule/csv.h"

#include "core/csv_writer.h"
#include "core/sort.h"
#include "core/table.h"
#include "schedule/table_schedule.h"
#include "schedule/walk.h"

static const struct table_format format = {.what = "schedule file",
                                           .names = {"route", "cycle", "port"},
                                           .required = 3,
                                           .judges_start = true};

struct reading {
    const takt_network *network;
    table_hop_list hops;
    struct table_row held_back;
    takt_error cause;
};

static bool add_row(struct reading *reading, const struct table_row *row, takt_error *error) {
    if (table_hops_add(&reading->hops, reading->network, row->values, row->line.number,
                       &reading->cause))
        return true;
    takt_fail(error, reading->cause.status, "schedule file '%s', line %u: %s", row->line.path,
              row->line.number, reading->cause.message);
    return false;
}

static bool take_row(void *context, const struct table_row *row, takt_error *error) {
    struct reading *reading = context;
    /* pandas calls unnamed columns 0,1,2. That could be a hop only if offset 0 also came back. */
    if (UNLIKELY(row->maybe_header && row->index == 0)) {
        reading->held_back = *row;
        return true;
    }
    if (UNLIKELY(row->values[0] == 0 && reading->held_back.maybe_header)) {
        reading->held_back.maybe_header = false;
        if (!add_row(reading, &reading->held_back, error))
            return false;
    }
    return add_row(reading, row, error);
}

struct schedule *schedule_read_csv(const char *path, const takt_network *network,
                                   takt_error *error) {
    struct reading reading = {.network = network};
    struct file_summary summary;
    if (table_read(path, &format, take_row, &reading, &summary, error) && reading.hops.count == 0)
        refuse(error,
               "schedule file '%s' has no rows of numbers; give route,cycle,port for each hop",
               path);
    summary.rows -= reading.held_back.maybe_header;
    file_summary_report(&summary);
    struct schedule *schedule =
        error_free(error) ? table_schedule_build(&reading.hops, network, error) : NULL;
    free(reading.hops.items);
    return schedule;
}

struct writing {
    const struct schedule *schedule;
    takt_error *error;
    takt_node first_offset;
    LIST(uint64_t) hops, spare; /* of one range: the offset's index in it << 32 | slot */
    struct csv_writer writer;
};

static void collect_hops(void *context, const struct hop_batch *hop_batch) {
    struct writing *writing = context;
    if (hop_batch->slot == NO_SLOT ||
        !list_reserve(&writing->hops, hop_batch->count, writing->error))
        return;
    uint64_t *out = writing->hops.items + writing->hops.count;
    for (size_t i = 0; i < hop_batch->count; i++)
        out[i] = (uint64_t)(hop_batch->offsets[i] - writing->first_offset) << 32 | hop_batch->slot;
    writing->hops.count += hop_batch->count;
}

static bool write_range(void *context, takt_node first_offset, size_t offsets) {
    struct writing *writing = context;
    size_t count = writing->hops.count;
    if (!error_free(writing->error) || !list_reserve(&writing->spare, count, writing->error))
        return false;
    const uint64_t *hops =
        sort_by_bits(writing->hops.items, writing->spare.items, count, 32, bits_for(offsets));
    for (size_t i = 0; i < count; i++) {
        const struct slot slot = writing->schedule->slots[(slot_id)hops[i]];
        const uint32_t row[] = {first_offset + (takt_node)(hops[i] >> 32), slot.cycle, slot.port};
        csv_row(&writing->writer, row, COUNT_OF(row));
    }
    writing->hops.count = 0;
    writing->first_offset = first_offset + (takt_node)offsets;
    return csv_is_sound(&writing->writer);
}

bool schedule_write_csv(struct schedule *schedule, struct output *output, takt_error *error) {
    static const struct walk_visitor visitor = {collect_hops, write_range};
    const takt_network *network = schedule->network;
    double bytes = schedule->mean_hops * network->nodes *
                   (csv_mean_width(network->nodes) + csv_mean_width(schedule->cycles + 1U) +
                    csv_mean_width(network->ports));
    struct writing writing = {.schedule = schedule, .error = error};
    if (csv_begin(&writing.writer, output, "route,cycle,port", ',', bytes, error) &&
        schedule_walk(schedule, &visitor, &writing, error))
        csv_flush(&writing.writer);
    free(writing.hops.items);
    free(writing.spare.items);
    return error_free(error);
}
