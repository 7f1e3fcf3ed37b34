/* What every simulating command shares: faults, traces, dry runs, checkpoints and the results.
 * A command opens a session, makes a model for its simulation, runs it, and closes it. */
#ifndef TAKT_JOB_SESSION_H
#define TAKT_JOB_SESSION_H

#include "core/dry_run.h"
#include "job/job.h"
#include "simulation/recorder.h"
#include "simulation/timeline.h"

#define MAX_MESSAGE_BYTES 0x1p40
#define MAX_FLIT_BYTES 0x1p30

struct router_run;
struct session;

/* For a command whose workload has results of its own. All of it is optional. */
struct session_extension {
    void (*fit_routers)(struct session *session, struct router_run *run); /* before the links */
    void (*add_results)(struct session *session, void *context);          /* after all others */
    void (*write_tables)(struct session *session, struct store *trace, void *context);
    void *context;
    double table_bytes;
};

struct session {
    struct takt_job *job;
    takt_network *network;
    struct simulation simulation;
    struct recorder recorder;
    struct store *trace; /* while it is being written */
    struct checkpoint *checkpoint;
    struct dry_run dry_run;
    uint64_t earlier_peak_rss; /* of this process, before the job */
    struct totals totals;      /* after the last cycle */
    /* With --message-bytes. A command's model fills in the timeline, or else the command sets
     * `add_times`, which is called after the run. */
    struct link_model links;
    struct timeline timeline;
    void (*add_times)(struct session *session, void *context);
    void *times_context;
    struct session_extension extension;
    double bus_share; /* of a collective: the bytes that a node must receive, over the vector's */
};

extern const struct option traffic_options[]; /* --traffic, --seed */
extern const struct option link_options[];    /* sizes and speeds */
extern const struct option fault_options[];
extern const struct option fault_seed_options[]; /* --seed, where only faults are random */
extern const struct option trace_options[];
extern const struct option control_options[]; /* dry runs and checkpoints */

#define SESSION_OPTIONS fault_options, trace_options, overwrite_options, control_options

/* After the last cycle: finishes the model and adds its results. */
typedef void model_finisher(struct session *session, struct model *model);

/* All three are collective; call the last two even if the first fails. It opens the network and
 * the faults, and refuses a trace that could not be written. */
bool session_open(struct session *session, struct takt_job *job, enum detail default_detail);

/* Takes over `model`, which may be NULL after an error. Add the command's own results before. */
void session_run(struct session *session, struct model *model, model_finisher *finish);

void session_close(struct session *session);

/* Collective. Refuses a run in which this rank takes `mine` bytes, if they do not fit. */
bool session_check_bytes(struct session *session, double mine, const char *remedy);

/* The same for a plan that every rank is about to make. */
bool session_check_plan(struct session *session, struct footprint footprint);

/* The same for a plan that one rank of each host is about to make. */
bool session_check_shared_plan(struct session *session, struct footprint footprint);

/* The same before planning, which may take long, with the least that any schedule's run takes. */
bool session_check_least_memory(struct session *session, double least);

/* NULL without --message-bytes. */
struct timeline *session_timeline(struct session *session);

/* For `add_times`. A payload is what one header is paid for. */
void session_add_sizes(struct session *session, uint64_t payload_bytes);
void session_add_completion(struct session *session, double nanoseconds, double peak_bytes);

/* For a command that simulates nothing, in a communicator of one: reads the fault options, none of
 * which may name a cycle. Call faults_free() even if it fails. */
bool job_read_known_faults(struct takt_job *job, takt_network *network, struct faults *faults);

/* For the files of this folder. */

/* totals.c. Returns whether there was any failure. */
bool totals_to_json(const struct totals *totals, json_t *results);

/* session_faults.c */
bool session_read_faults(struct session *session);

/* session_time.c */
bool session_check_links(struct session *session);
/* For a job that `settles_links`, once it knows whether there is anything to time. */
bool session_settle_links(struct session *session, bool timed);
void session_add_times(struct session *session);

/* session_trace.c */
bool session_open_trace(struct session *session, enum detail default_detail);
bool session_plan_trace(struct session *session, const struct model *model);
double session_trace_bytes(const struct session *session, const struct model *model);
void session_finish_trace(struct session *session, struct model *model);

/* session_budget.c */
bool session_check_memory(struct session *session, const struct model *model);
void session_dry_run(struct session *session, struct model *model);

/* session_pauses.c */
bool session_check_pauses(struct session *session);
bool session_open_checkpoint(struct session *session, struct model *model);
void session_close_checkpoint(struct session *session);
/* Runs to the last cycle, or until the job must pause; then the error's status is TAKT_PAUSED. */
bool session_run_cycles(struct session *session, struct model *model);

#endif
