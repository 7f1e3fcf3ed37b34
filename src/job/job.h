/* What a command's file needs: its option tables, their values, and a place for results.
 * A new command is one file in commands/ and one row in commands.c. */
#ifndef TAKT_JOB_JOB_H
#define TAKT_JOB_JOB_H

#include "core/output.h"
#include "job/json.h"
#include "network/network.h"
#include "parallel/communicator.h"

#include <signal.h>
#include <takt/takt.h>

enum option_type {
    OPTION_TEXT, /* what follows a prefix such as "file:" is a path */
    OPTION_PATH,
    OPTION_LIST, /* repeatable text */
    OPTION_FLAG,
    OPTION_INTEGER, /* may be written 64K */
    OPTION_REAL
};

struct option {
    struct takt_option about;
    enum option_type type;
    double least, most; /* for numbers */
    bool by_class;      /* a number that may also be CLASS=VALUE,..., and is then kept as text */
    bool required;
    const char *keyword; /* optional: a word that may stand in place of a path */
    /* It says where output goes or when to pause, so it is no part of what a trace records. */
    bool incidental;
    /* Optional: lets --resolve refuse bad text in a command that has no dry run. */
    bool (*check)(const char *text, takt_error *error);
    const char *const *words;       /* optional: all that it may be, and then NULL */
    const struct registry *choices; /* optional: what it may name, which the help lists */
};

#define NO_LIMIT 0 /* as `most` */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The rows of a table. Each may end with further members, by name. */
#define OPTION(kind, name, argument, help, preset, ...)                                            \
    { {name, argument, help, preset}, .type = kind, __VA_ARGS__ }
#define TEXT_OPTION(...) OPTION(OPTION_TEXT, __VA_ARGS__)
#define INTEGER_OPTION(...) OPTION(OPTION_INTEGER, __VA_ARGS__) /* then `least` and `most` */
#define REAL_OPTION(...) OPTION(OPTION_REAL, __VA_ARGS__)
#define LIST_OPTION(name, argument, help) OPTION(OPTION_LIST, name, argument, help, NULL)
#define PATH_OPTION(name, argument, help, ...)                                                     \
    OPTION(OPTION_PATH, name, argument, help, NULL, __VA_ARGS__)
#define FLAG_OPTION(name, help, ...) OPTION(OPTION_FLAG, name, NULL, help, NULL, __VA_ARGS__)
#define OUTPUT_OPTION(name, help) PATH_OPTION(name, "FILE", help, .incidental = true)
#define SEED_OPTION(help) INTEGER_OPTION("seed", "S", help, "1")
#define END_OF_OPTIONS                                                                             \
    { .about.name = NULL }

enum { MAX_OPTION_TABLES = 12 };

struct faults;

struct command {
    struct takt_command about;
    /* Each table ends with END_OF_OPTIONS. Those of every command are implied. */
    const struct option *tables[MAX_OPTION_TABLES];
    /* Collective. It may return with an error on some ranks only, but not while the others are
     * in a collective call. */
    void (*run)(struct takt_job *job);
    /* Optional: takes the place of shared options whose meaning or default differs here. */
    const struct option *variants;
    /* In place of `run`, for work that does not divide. The root alone calls it, in a communicator
     * of its own and with any --network and its faults open. */
    void (*run_on_root)(struct takt_job *job, takt_network *network, struct faults *faults);
};

struct takt_job {
    const struct command *command;
    json_t *typed;      /* options as they were set */
    takt_error mistake; /* made while setting them */
    takt_progress *progress;
    void *progress_context;
    const char *phase; /* of the last report of progress */
    takt_warning *warning;
    void *warning_context;
    volatile sig_atomic_t pause_requested;

    /* Of the current or last run. */
    struct communicator comm;
    double started;
    json_t *configured; /* the configuration file, if any */
    json_t *options;    /* with the configuration file and defaults, typed, paths absolute */
    json_t *stated;  /* those that a migration has replaced, as they are recorded; null if absent */
    json_t *results; /* the same on all ranks */
    bool flawed;     /* a conflict, a loss or a deadlock was found */
    bool settles_links; /* its input files may ask for times, also without --message-bytes */
    bool on_routers;    /* they alone take any number of terminals, and time their links */
    bool replays;       /* links are always timed, and a hop's latency includes its router */
    bool answered;      /* the results are complete, even if writing a file then failed */
    struct checkpoint *checkpoint;   /* a finished run's, until the caller has the results */
    volatile sig_atomic_t can_pause; /* a run with a checkpoint has reached its cycles */
    takt_error error;
    char *report;
};

/* Tables that many commands share. */
extern const struct option network_options[];   /* --network */
extern const struct option overwrite_options[]; /* --overwrite */

const struct command *command_named(const char *name, takt_error *error);
const struct option *command_option_at(const struct command *command, size_t index);

/* An option without a value gives false, 0 or NULL. */
bool job_has(const struct takt_job *job, const char *option);
bool job_flag(const struct takt_job *job, const char *option);
int64_t job_integer(const struct takt_job *job, const char *option);
double job_real(const struct takt_job *job, const char *option);
const char *job_text(const struct takt_job *job, const char *option);
const char *job_text_at(const struct takt_job *job, const char *option, size_t index);

/* Of two options that exclude each other, keeps the one that was given most directly (typed,
 * then configured, then by default), and refuses a tie. */
bool job_keep_one(struct takt_job *job, const char *option, const char *other);

/* Drops options that do not apply to this run. A typed one is refused, with `why` after its name.
 */
bool job_drop_option(struct takt_job *job, const char *option, const char *why);
bool job_drop_options(struct takt_job *job, const struct option *table, const char *why);

/* Sets a value that the job has worked out, which is then recorded as if it had been given. */
void job_set_text(struct takt_job *job, const char *option, const char *text);
void job_set_integer(struct takt_job *job, const char *option, uint64_t value);

/* Adds results, from a json_pack() format for an object. Pass json_int_t for "I". */
void job_add_results(struct takt_job *job, const char *format, ...);

/* Tells the user at once, and adds the result `warning`. All ranks make the same call. */
void job_warn(struct takt_job *job, const char *format, ...) PRINTF_LIKE(2);

/* Collective, and agrees on the error. Without one, the results are reported whatever fails later,
 * so call it before writing files. */
bool job_mark_answered(struct takt_job *job);

/* Begins the file that an option names, on the root of a run that is not dry. False on an error. */
bool job_begin_output(struct takt_job *job, const char *option, struct output *output);

/* Collective. Adds `seconds`, the time since the job began, for a command without cycles. */
void job_add_seconds(struct takt_job *job);

/* Within core/sharing.h's begin and end: gives the others the builder's account of the files that
 * it has read. */
void job_share_files_read(struct takt_job *job, bool builds);

/* The same, after that end. Collective. */
void job_announce_files_read(struct takt_job *job);

/* Collective. Opens --network, and adds `network`, `nodes` and `ports` to the results. */
takt_network *job_open_network(struct takt_job *job);

#endif
