/* The trace options, and the trace's life from the early checks to its name. */
#include "core/text.h"
#include "job/checkpoint/checkpoint.h"
#include "job/options.h"
#include "job/session.h"
#include "job/steps.h"
#include "simulation/context_tables.h"

#include <string.h>

enum { TRACE_VERSION = 1 };

static const char *const detail_names[] = {"summary", "packets", "hops", NULL};

const struct option trace_options[] = {
    OUTPUT_OPTION("trace", "write an HDF5 trace"),
    TEXT_OPTION("detail", "LEVEL",
                "of the trace: summary, packets (the default for permute) or hops", NULL,
                .words = detail_names),
    TEXT_OPTION("watch-packets", "LIST",
                "keep only the hop rows of these packet ids, such as 3,10-20", NULL),
    TEXT_OPTION("watch-cycles", "LIST", "keep only the hop rows of these cycles, such as 1-8",
                NULL),
    END_OF_OPTIONS,
};

static bool choose_detail(struct takt_job *job, enum detail *detail) {
    const bool watching = job_has(job, "watch-packets") || job_has(job, "watch-cycles");
    const char *typed = job_text(job, "detail");
    if (typed)
        *detail = (enum detail)find_word(detail_names, typed, "detail", &job->error);
    else if (watching)
        *detail = DETAIL_HOPS;
    return !watching || *detail == DETAIL_HOPS ||
           refuse(&job->error, "only hop rows can be watched; use --detail hops");
}

static struct store *create_trace(const struct session *session) {
    struct takt_job *job = session->job;
    return store_create(&job->comm, job_text(job, "trace"), job_flag(job, "overwrite"),
                        &job->error);
}

bool session_open_trace(struct session *session, enum detail default_detail) {
    struct takt_job *job = session->job;
    const bool dry = job_flag(job, "dry-run");
    session->recorder =
        (struct recorder){.simulation = &session->simulation, .detail = default_detail};
    if (!choose_detail(job, &session->recorder.detail))
        return false;
    /* A trace's own options name its detail, and must run without a trace too. */
    const char *const shaping[] = {"detail", "watch-packets", "watch-cycles"};
    bool shaped = false;
    for (size_t i = 0; i < COUNT_OF(shaping) && !job_has(job, "trace"); i++) {
        if (!json_object_get(job->typed, shaping[i]))
            continue;
        if (!dry)
            return refuse(&job->error, "--%s only shapes a trace; add --trace FILE", shaping[i]);
        shaped = true;
    }
    if (!job_has(job, "trace") && !shaped)
        return true;
    session->simulation.recorder = &session->recorder;
    job_set_text(job, "detail", detail_names[session->recorder.detail]);
    return dry || (session->trace = create_trace(session)) != NULL;
}

double session_trace_bytes(const struct session *session, const struct model *model) {
    if (!session->simulation.recorder)
        return 0;
    return recorder_file_bytes(&session->recorder) + model->schedule_bytes +
           context_tables_bytes(&session->simulation) + session->extension.table_bytes;
}

bool session_plan_trace(struct session *session, const struct model *model) {
    struct takt_job *job = session->job;
    struct recorder *recorder = session->simulation.recorder;
    if (!recorder)
        return true;
    ranges_parse(&recorder->watched_packets, "watch-packets", job_text(job, "watch-packets"), 0,
                 MAX(model->id_limit, 1) - 1, &job->error);
    ranges_parse(&recorder->watched_cycles, "watch-cycles", job_text(job, "watch-cycles"), 1,
                 model->ops->check_termination ? MAX_CYCLES : model->cycles, &job->error);
    recorder_plan(recorder, model);
    if (!comm_agree(&job->comm, &job->error))
        return false;
    return !session->trace ||
           store_check_room(session->trace, session_trace_bytes(session, model),
                            "lower --detail, or limit it with --watch-packets or --watch-cycles");
}

/* Takes over `object`. Booleans become 0 or 1, and lists, objects and nulls JSON text. */
static void set_attributes(struct store *trace, json_t *object) {
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(object, name, value) {
        char *dumped = json_dumps(value, JSON_ENCODE_ANY);
        if (json_is_real(value))
            store_set_real(trace, "/", name, json_real_value(value));
        else if (json_is_integer(value) || json_is_boolean(value))
            store_set_integer(trace, "/", name, json_integer_value(value) + json_is_true(value));
        else
            store_set_text(trace, "/", name,
                           json_is_string(value) ? json_string_value(value) : dumped);
        free(dumped);
    }
    json_decref(object);
}

void session_finish_trace(struct session *session, struct model *model) {
    struct takt_job *job = session->job;
    if (session->checkpoint && !((session->trace = create_trace(session)) &&
                                 checkpoint_hand_over(session->checkpoint, session->trace)))
        return;
    struct store *trace = session->trace;
    session->trace = NULL;
    recorder_finish(&session->recorder);
    model->ops->describe(model, trace);
    if (session->extension.write_tables)
        session->extension.write_tables(session, trace, session->extension.context);
    context_tables_write(&session->simulation, trace);
    set_attributes(trace, json_incref(job->results));
    set_attributes(trace, provenance_of(job));
    set_attributes(trace, json_pack("{ss so}", "detail", job_text(job, "detail"), "options",
                                    options_recorded(job)));
    store_set_format(trace, "takt-trace", TRACE_VERSION);
    /* The checkpoint is removed soon, so a power cut must not be able to take the trace too. */
    store_commit(trace, session->checkpoint != NULL);
}
