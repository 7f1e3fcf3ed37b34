/* A simulation's state between two cycles, keyed by global node, so that any number of ranks can
 * take it up. Each call saves or restores one table, so a model lists its state only once.
 * All calls are collective. Names are part of the checkpoint format. */
#ifndef TAKT_SIMULATION_SNAPSHOT_H
#define TAKT_SIMULATION_SNAPSHOT_H

#include "simulation/simulation.h"
#include "trace/store.h"

struct snapshot {
    struct simulation *simulation;
    struct store *store;
    bool saving;
};

/* Values that only matter once folded over the ranks. The root gets the results back. */
void snapshot_folded(struct snapshot *snapshot, const char *name, enum fold fold, uint64_t *values,
                     size_t count);

static inline void snapshot_sums(struct snapshot *snapshot, const char *name, uint64_t *values,
                                 size_t count) {
    snapshot_folded(snapshot, name, FOLD_SUM, values, count);
}

/* Values below 2^63 of which only the largest on any rank matters. All ranks get that. */
void snapshot_maxima(struct snapshot *snapshot, const char *name, uint64_t *values, size_t count);

/* Values that all ranks hold alike. */
void snapshot_shared(struct snapshot *snapshot, const char *name, uint64_t *values, size_t count);

/* `planes` arrays with a value for each local node, `plane_stride` values apart. */
void snapshot_nodes(struct snapshot *snapshot, const char *name, enum column_type type,
                    void *values, size_t planes, size_t plane_stride);

/* Records of 32-bit words, the first of which is a node. They return to that node's owner. */
void snapshot_records(struct snapshot *snapshot, const char *name, byte_list *records, size_t size);

/* A member of a struct. A list of them ends with {0}. Checkpoints store the name, so a member that
 * is renamed must keep its old name here. */
struct field {
    const char *name;
    size_t offset, size;
};

#define FIELD(tag, member)                                                                         \
    { #member, offsetof(struct tag, member), sizeof((struct tag *)0)->member }

/* As snapshot_records(), for structs of `size` bytes whose first field is a node. */
void snapshot_structs(struct snapshot *snapshot, const char *name, const struct field *fields,
                      byte_list *structs, size_t size);

/* The same for a LIST of them. */
#define snapshot_list(snapshot, name, fields, list)                                                \
    ((list)->items = snapshot_struct_items(snapshot, name, fields, (list)->items, &(list)->count,  \
                                           &(list)->capacity, sizeof *(list)->items))

void *snapshot_struct_items(struct snapshot *snapshot, const char *name, const struct field *fields,
                            void *items, size_t *count, size_t *capacity, size_t size);

/* An array with `per_node` structs for each local node. A restore leaves other members alone. */
void snapshot_node_structs(struct snapshot *snapshot, const char *name, const struct field *fields,
                           void *structs, size_t per_node, size_t size);

/* As snapshot_sums(), for `count` structs of 64-bit counters. */
void snapshot_struct_sums(struct snapshot *snapshot, const char *name, const struct field *fields,
                          void *structs, size_t count, size_t size);

/* The length of a table of shared values or sums that is to be restored. */
uint64_t snapshot_length(struct snapshot *snapshot, const char *name);

/* Not collective. Refuses a restored table with a value that the run cannot have saved. */
void snapshot_mismatch(struct snapshot *snapshot, const char *name);

/* The `cycles` and `next_check` of a model with a `check_termination`. */
void snapshot_ends(struct snapshot *snapshot, struct model *model);

/* The whole state of the simulation, its recorder and its model; agrees on the error. Before a
 * restore, start the model and set the simulation's cycle to the saved one. */
bool snapshot_model(struct snapshot *snapshot, struct model *model);

#endif
