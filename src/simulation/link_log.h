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
/* The same for the packets `first_id + ids[i]`. */
void link_log_add_from(struct link_log *log, takt_port port, const takt_node *nodes,
                       uint64_t first_id, const uint32_t *ids, size_t count);
/* Optional, once the cycle has all its rows: returns whether two of them share a link. */
bool link_log_sort(struct link_log *log);
/* After that: the nodes of the rows that follow the cycle's first `done`. Returns how many. */
size_t link_log_nodes(const struct link_log *log, size_t done, takt_node nodes[BATCH]);
void link_log_end_cycle(struct link_log *log, uint32_t cycle);

/* The series_maker of the log's rows. */
series_maker link_log_column;

/* Collective; all ranks have ended the same cycles. */
void link_log_flush(struct link_log *log);

void link_log_free(struct link_log *log);

/* Bytes, for at most so many rows between two flushes, and so many in one cycle. */
double link_log_memory(double rows, double rows_of_a_cycle);

#endif
