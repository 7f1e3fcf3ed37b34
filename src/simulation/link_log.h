/* Rows of (cycle, node, port, packet), as in /hops and /conflicts. A link's owner logs them and
 * sorts each cycle's; since ranks own rising ranges of nodes, rank order completes the sort. */
#ifndef TAKT_SIMULATION_LINK_LOG_H
#define TAKT_SIMULATION_LINK_LOG_H

#include "parallel/partition.h"
#include "trace/series.h"

struct link_log {
    struct series series;
    struct node_range range;
    uint32_t ports; /* all are below this; 0 if any may come */
    /* Since the last flush: a key for each row, and what each cycle has added. */
    LIST(uint64_t) keys, spare;
    LIST(uint64_t) long_packets; /* ids that do not fit into a key */
    LIST(uint32_t) cycles;
    LIST(uint64_t) counts;
    size_t sorted, ended; /* keys that are in order, and those of earlier cycles */
    takt_port last_port;
    bool ports_fell; /* in this cycle */
};

void link_log_add(struct link_log *log, takt_port port, const takt_node *nodes,
                  const uint64_t *packets, size_t count);
/* Optional, once the cycle has all its rows: returns whether two of them share a link. */
bool link_log_sort(struct link_log *log);
void link_log_end_cycle(struct link_log *log, uint32_t cycle);

/* The series_maker of the log's rows. */
series_maker link_log_column;

/* Collective; all ranks have ended the same cycles. */
void link_log_flush(struct link_log *log);

void link_log_free(struct link_log *log);

/* Memory for each row in the log's busiest cycle. */
enum { LINK_LOG_BYTES_PER_ROW = 16 };

#endif
