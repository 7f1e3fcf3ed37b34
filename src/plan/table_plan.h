/* A user's schedule, with one row per hop, as a plan of the form "table". It may be wrong in any
 * way that can still be run: verify.h and the engine say how. Nothing here is collective. */
#ifndef TAKT_PLAN_TABLE_PLAN_H
#define TAKT_PLAN_TABLE_PLAN_H

#include "plan/plan.h"

#define MAX_TABLE_HOPS 2000000000U

/* Route, cycle and port, as they are exported. */
enum { TABLE_PLAN_COLUMNS = 3 };
extern const struct column_spec table_column_specs[TABLE_PLAN_COLUMNS];

struct table_hop {
    node_id route;
    uint32_t cycle;
    uint32_t line; /* 0 if the hop is not from a text file */
    port_id port;
};

typedef LIST(struct table_hop) table_hop_list;

/* Adds a hop, or refuses it with a cause that the caller must prefix with its place. */
bool table_hops_add(table_hop_list *hops, const struct network *network,
                    const int64_t values[TABLE_PLAN_COLUMNS], uint32_t line, struct error *error);

/* The hops may come in any order. `network` must be a Cayley graph, and outlive the plan. */
struct plan *table_plan_build(const table_hop_list *hops, const struct network *network,
                              struct error *error);

/* The file lines of a route's hops from the `first` on, in the order of the run. Returns how many
 * it stored: none for any other kind of plan. */
size_t table_plan_lines(const struct plan *plan, node_id route, uint32_t first, uint32_t *lines,
                        size_t capacity);

#endif
