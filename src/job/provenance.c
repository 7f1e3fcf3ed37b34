#include "job/steps.h"

#include "build_facts.h"
#include "parallel/launch.h"
#include "trace/store.h"

#include <string.h>

const char *takt_version(void) {
    return TAKT_VERSION;
}

static void print_option(FILE *out, const char *name, const char *value) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
    bool quoted = !*value || value[strspn(value, plain)];
    fprintf(out, " --%s %s", name, quoted ? "'" : "");
    for (; *value; value++)
        if (*value == '\'')
            fputs("'\\''", out);
        else
            fputc(*value, out);
    fputs(quoted ? "'" : "", out);
}

/* Rebuilt from the options, so that a library caller's job has one too, and a shell can run it. */
static void print_command_line(FILE *out, const struct takt_job *job) {
    fprintf(out, "takt %s", job->command->about.name);
    const struct option *option = NULL;
    for (size_t i = 0; (option = command_option_at(job->command, i)); i++) {
        const char *name = option->about.name;
        const json_t *typed = json_object_get(job->typed, name);
        if (typed && option->type == OPTION_FLAG && job_flag(job, name))
            fprintf(out, " --%s", name);
        else if (json_is_string(typed) && option->type != OPTION_FLAG)
            print_option(out, name, json_string_value(typed));
        for (size_t item = 0; item < json_array_size(typed); item++)
            print_option(out, name, json_string_value(json_array_get(typed, item)));
    }
}

json_t *provenance_of(const struct takt_job *job) {
    char *command_line = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&command_line, &size);
    if (out) {
        print_command_line(out, job);
        fclose(out);
    }
    char mpi[128];
    char hdf5[32];
    launch_describe(mpi, sizeof mpi);
    store_describe_library(hdf5, sizeof hdf5);
    const char *slurm_job = getenv("SLURM_JOB_ID");
    json_t *provenance =
        json_pack("{ss? ss ss ss ss ss ss}", "command_line", command_line, "version", TAKT_VERSION,
                  "revision", TAKT_REVISION, "compiler", TAKT_COMPILER, "mpi_version", mpi,
                  "hdf5_version", hdf5, "slurm_job_id", slurm_job ? slurm_job : "");
    free(command_line);
    return provenance;
}
