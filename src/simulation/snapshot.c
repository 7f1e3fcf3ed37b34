#include "simulation/snapshot.h"

#include "parallel/redistribute.h"
#include "simulation/recorder.h"

#include <string.h>

#define ANY_ROWS UINT64_MAX

void snapshot_mismatch(struct snapshot *snapshot, const char *name) {
    refuse(snapshot->simulation->error,
           "the checkpoint's table '%s' does not fit this run; remove it to start afresh", name);
}

static struct dataset *table(struct snapshot *snapshot, const char *name, enum column_type type,
                             uint64_t rows) {
    const struct column_spec spec = {name, type, "state of a paused simulation"};
    if (snapshot->saving)
        return store_add(snapshot->store, "/state", &spec, rows, 0);
    struct dataset *dataset = store_find(snapshot->store, "/state", &spec);
    if (rows != ANY_ROWS && dataset_rows(dataset) != rows)
        snapshot_mismatch(snapshot, name);
    return dataset;
}

uint64_t snapshot_length(struct snapshot *snapshot, const char *name) {
    return dataset_rows(table(snapshot, name, COLUMN_U64, ANY_ROWS));
}

static void move_rows(const struct snapshot *snapshot, struct dataset *dataset, uint64_t first,
                      size_t rows, void *values) {
    if (snapshot->saving)
        dataset_write(dataset, first, rows, values);
    else
        dataset_read(dataset, first, rows, values);
}

void snapshot_shared(struct snapshot *snapshot, const char *name, uint64_t *values, size_t count) {
    struct dataset *dataset = table(snapshot, name, COLUMN_U64, count);
    if (!snapshot->saving || comm_is_root(snapshot->simulation->comm))
        move_rows(snapshot, dataset, 0, count, values);
}

void snapshot_maxima(struct snapshot *snapshot, const char *name, uint64_t *values, size_t count) {
    comm_max_counts(snapshot->simulation->comm, values, count);
    snapshot_shared(snapshot, name, values, count);
}

void snapshot_folded(struct snapshot *snapshot, const char *name, enum fold fold, uint64_t *values,
                     size_t count) {
    const struct communicator *comm = snapshot->simulation->comm;
    if (snapshot->saving)
        comm_fold(comm, fold, values, count);
    struct dataset *dataset = table(snapshot, name, COLUMN_U64, count);
    if (comm_is_root(comm))
        move_rows(snapshot, dataset, 0, count, values);
    else if (!snapshot->saving)
        memory_clear(values, count * sizeof *values);
}

void snapshot_nodes(struct snapshot *snapshot, const char *name, enum column_type type,
                    void *values, size_t planes, size_t plane_stride) {
    const struct simulation *simulation = snapshot->simulation;
    const uint64_t nodes = simulation->network->nodes;
    struct dataset *dataset = table(snapshot, name, type, planes * nodes);
    for (size_t plane = 0; plane < planes; plane++)
        move_rows(snapshot, dataset, plane * nodes + simulation->range.first,
                  simulation->range.count,
                  (char *)values + plane * plane_stride * column_type_size(type));
}

static void save_records(struct snapshot *snapshot, const char *name, const byte_list *records) {
    const struct communicator *comm = snapshot->simulation->comm;
    const uint64_t words = records->count / sizeof(uint32_t);
    uint64_t before = 0;
    uint64_t total = words;
    comm_sum_before(comm, &words, 1, &before);
    comm_sum(comm, &total, 1);
    dataset_write(table(snapshot, name, COLUMN_U32, total), before, words, records->items);
}

static void restore_records(struct snapshot *snapshot, const char *name, byte_list *records,
                            size_t size) {
    struct simulation *simulation = snapshot->simulation;
    struct dataset *dataset = table(snapshot, name, COLUMN_U32, ANY_ROWS);
    const size_t words = size / sizeof(uint32_t);
    const uint64_t total = dataset_rows(dataset) / words;
    const uint64_t share = ceil_div(total, (uint64_t)simulation->comm->ranks);
    const uint64_t first = MIN(share * (uint64_t)simulation->comm->rank, total);
    const size_t count = MIN(share, total - first);
    records->count = 0;
    if (list_reserve(records, count * size, simulation->error) &&
        dataset_read(dataset, first * words, count * words, records->items))
        records->count = count * size;
    for (size_t at = 0; at < records->count; at += size)
        if (*(const takt_node *)(const void *)(records->items + at) >= simulation->network->nodes)
            snapshot_mismatch(snapshot, name);
    if (!redistribute(simulation->comm, &simulation->partition, records, size, simulation->error))
        records->count = 0;
}

void snapshot_records(struct snapshot *snapshot, const char *name, byte_list *records,
                      size_t size) {
    if (snapshot->saving)
        save_records(snapshot, name, records);
    else
        restore_records(snapshot, name, records, size);
}

void snapshot_ends(struct snapshot *snapshot, struct model *model) {
    uint64_t ends[] = {model->cycles, model->next_check};
    snapshot_shared(snapshot, "ends", ends, COUNT_OF(ends));
    model->cycles = (uint32_t)ends[0];
    model->next_check = (uint32_t)ends[1];
}

bool snapshot_model(struct snapshot *snapshot, struct model *model) {
    static const struct field fields[] = {FIELD(tally, hops),
                                          FIELD(tally, delivered),
                                          FIELD(tally, delivered_in_place),
                                          FIELD(tally, digest),
                                          {0}};
    struct simulation *simulation = snapshot->simulation;
    struct failures *failures = &simulation->failures;
    struct recorder *recorder = simulation->recorder;
    failures_find_first(failures, simulation->comm);
    uint64_t last_delivery = simulation_last_delivery(simulation);
    snapshot_shared(snapshot, "last_delivery", &last_delivery, 1);
    simulation->last_delivery = (uint32_t)last_delivery;
    snapshot_struct_sums(snapshot, "tally", fields, &simulation->tally, 1, sizeof(struct tally));
    if (snapshot->saving || store_has(snapshot->store, "/state/unreachable")) /* from version 2 */
        snapshot_sums(snapshot, "unreachable", &simulation->unreachable, 1);
    snapshot_sums(snapshot, "failure_counts", failures->counts, FAILURE_KINDS);
    snapshot_shared(snapshot, "first_failures", (uint64_t *)failures->first,
                    (size_t)FAILURE_KINDS * FAILURE_WORDS);
    if (recorder) {
        scattered_loads_settle(&recorder->scattered_loads);
        snapshot_nodes(snapshot, "loads", COLUMN_U32, recorder->loads, simulation->network->ports,
                       simulation->range.count);
        snapshot_nodes(snapshot, "small_loads", COLUMN_U8, recorder->scattered_loads.low_bytes,
                       simulation->network->ports, simulation->range.count);
        snapshot_nodes(snapshot, "small_peaks", COLUMN_U8, recorder->small_peaks, 1, 0);
        snapshot_nodes(snapshot, "peaks", COLUMN_U32, recorder->peaks, 1, 0);
    }
    if (comm_agree(simulation->comm, simulation->error))
        model->ops->checkpoint(model, snapshot);
    return comm_agree(simulation->comm, simulation->error);
}
