/* What a run gathers for its trace. Rows leave for the file every few cycles, so memory stays
 * bounded however long the run is. */
#ifndef TAKT_SIMULATION_RECORDER_H
#define TAKT_SIMULATION_RECORDER_H

#include "core/ranges.h"
#include "simulation/link_log.h"
#include "simulation/scattered_loads.h"
#include "simulation/simulation.h"

enum detail { DETAIL_SUMMARY, DETAIL_PACKETS, DETAIL_HOPS };

enum { MAX_SERIES = 8 };

struct recorder {
    /* Set before recorder_plan(). */
    struct simulation *simulation;
    enum detail detail;
    range_list watched_packets, watched_cycles;

    /* For models. */
    uint32_t *loads; /* by port, then local node */
    uint32_t *peaks; /* by local node */
    /* The same again, for a model that updates them at random and so is bound by cache misses. In
     * the trace, a peak is the larger of the two. */
    struct scattered_loads scattered_loads;
    uint8_t *small_peaks;
    bool scatters_loads;   /* the model says so when it is created */
    uint32_t round_cycles; /* likewise, if it holds many rows until each round ends; else 0 */
    bool logs_hops;        /* in this cycle */
    struct link_log hops, conflicts;
    struct series packets; /* from DETAIL_PACKETS on: source, destination, hops, delivered */
    struct store *store;   /* where rows go now: the trace, or a part of a checkpoint */

    struct series cycles;
    LIST(uint64_t) moved, delivered;
    struct tally counted; /* up to the last row of `cycles` */
    struct series *series[MAX_SERIES];
    size_t series_count;
    double rows_per_cycle; /* of hops, on the busiest rank, at most */
};

/* Chooses the tables and sizes them. Allocates nothing and is not collective. */
void recorder_plan(struct recorder *recorder, const struct model *model);

/* A model's own growing table; before the first recorder_write_to(). */
void recorder_add_series(struct recorder *recorder, struct series *series,
                         const struct series_spec *spec, uint64_t expected_rows);

double recorder_row_bytes(const struct recorder *recorder); /* the part that grows with the run */
double recorder_file_bytes(const struct recorder *recorder);
double recorder_memory(const struct recorder *recorder, const struct model *model,
                       uint32_t local_nodes);

bool recorder_start(struct recorder *recorder);
void recorder_free(struct recorder *recorder);

void recorder_begin_cycle(struct recorder *recorder);
void recorder_end_cycle(struct recorder *recorder);

/* Logs those of the hops that are watched; it may reorder both arrays. Only if `logs_hops`. */
void recorder_log_hops(struct recorder *recorder, takt_port port, takt_node *nodes,
                       uint64_t *packets, size_t count);

/* See observe_hops(). */
void recorder_add_hops(struct recorder *recorder, takt_port port, const takt_node *nodes,
                       uint64_t first_id, const uint32_t *ids, size_t count);

/* Whether the buffer of a rank with so many nodes has room for the hop rows of any cycle. */
bool recorder_buffers_a_cycle(const struct recorder *recorder, const struct model *model,
                              uint32_t local_nodes);

/* How many of the next `cycles` may pass before a flush; the same on all ranks. */
uint32_t recorder_batch(const struct recorder *recorder, uint32_t cycles);

/* The rest is collective. */

/* Begins all growing tables, empty, in `store`. */
void recorder_write_to(struct recorder *recorder, struct store *store);
/* A few rows may wait for the next call, unless the loop is `pausing` or has ended. */
void recorder_flush(struct recorder *recorder, bool pausing);

/* Writes /links and /nodes, after the last cycle. */
void recorder_finish(struct recorder *recorder);

#endif
