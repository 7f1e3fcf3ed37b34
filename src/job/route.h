/* The parts of the commands that have routers. */
#ifndef TAKT_JOB_ROUTE_H
#define TAKT_JOB_ROUTE_H

#include "engine/routers/routers.h"
#include "job/session.h"

/* route_run.c */
extern const struct option router_options[];
/* Collective, also after an error. The workload has been opened. */
void route_run(struct session *session, takt_workload *workload);

/* route_traffic.c */
extern struct registry workloads;
/* Collective, and agrees on the error. `workload` has its network, seed, flits, context and error,
 * and says whether it is steady. Unless it has its `ops` too, `spec` names them. */
bool route_open_workload(takt_workload *workload, const struct communicator *comm,
                         const char *spec);
/* The same from the options. */
bool route_choose_traffic(struct takt_job *job, takt_workload *workload);

/* route_links.c. Not collective. */
/* A packet's length: --flits, or what --message-bytes and a header need. */
uint32_t route_choose_flits(struct session *session);
/* The terminals' links count only where they are given a bandwidth of their own. */
double route_top_bandwidth(const struct session *session);
/* Sets the links' delays and rates and, with --message-bytes, buffers that keep them busy. */
bool route_fit_links(struct session *session, struct router_run *run);

/* route_check.c */
/* Collective. The virtual channels for a run that asks for `vcs`, which may be 0. */
uint32_t route_choose_vcs(const struct communicator *comm, const takt_routing *routing,
                          uint32_t vcs, bool allow_deadlock, takt_error *error);
/* Collective, and agrees on the error. Fills in a check that has its `vcs`. */
bool route_check_deadlock(const struct communicator *comm, const takt_routing *routing,
                          takt_deadlock_check *check, takt_error *error);

/* route_results.c */
/* Collective: a session's `finish` for the router model. */
void route_finish(struct session *session, struct model *model);
void route_results_to_json(const takt_results *results, bool steady, json_t *json);
json_t *channels_to_json(takt_channel_cycle cycle);

/* route_sweep.c. Collective, and agrees on the error. Adds the curve and its knee to the results,
 * and sets the run's load to the knee. */
bool route_sweep(struct session *session, struct router_run *run);

/* route_window.c */

/* Not collective. Sets the run's first window, and whether that may change. */
void route_plan_window(struct takt_job *job, struct router_run *run);

/* The rest is collective, and agrees on the error. */

/* A run of its own with the session's faults, and without a trace. It fills in `results`, without
 * the channels of a deadlock, and the run's `load_end`, and for a closed loop its `packet_counts`.
 */
bool route_rehearse(const struct session *session, struct router_run *run, takt_results *results);

/* Hop rows name packets by their rows in /packets, which depend on how many each terminal
 * sends. So a run that logs hops is rehearsed first, if it may grow or is a closed loop. */
bool route_count_packets(const struct session *session, struct router_run *run);

/* session_routing.c */
/* Collective, and agrees on the error. It goes by --routing and --vcs where they are given. */
takt_routing *session_open_routing(struct session *session);

#endif
