#include "job/options.h"

#include "core/text.h"
#include "job/steps.h"
#include "network/network.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const struct option *option_named(const struct command *command, const char *name,
                                  const char *where, takt_error *error) {
    struct suggestions suggestions = {.typed = name};
    const struct option *option = NULL;
    for (size_t i = 0; (option = command_option_at(command, i)); i++) {
        if (strcmp(option->about.name, name) == 0)
            return option;
        suggestions_add(&suggestions, option->about.name);
    }
    refuse(error, "'%s' has no option '%s'%s; %s", command->about.name, name, where,
           suggestions_advice(&suggestions));
    return NULL;
}

static json_t *bad_value(const struct option *option, const char *text, const char *expected,
                         takt_error *error) {
    refuse(error, "--%s is '%s', but must be %s", option->about.name, text, expected);
    return NULL;
}

static json_t *bad_number(const struct option *option, const char *text, bool has_unit,
                          takt_error *error) {
    const bool whole = option->type == OPTION_INTEGER;
    char most[32] = "";
    char form[96] = "";
    char expected[192];
    if (option->most != 0 || whole)
        snprintf(most, sizeof most, option->most != 0 ? " to %.15g" : " to 2^63 - 1", option->most);
    if (has_unit)
        snprintf(form, sizeof form, "; write %s like %s", option->about.argument,
                 whole ? "4096 or 4K" : "0.5, with no unit");
    snprintf(expected, sizeof expected, "a %snumber from %.15g%s%s", whole ? "whole " : "",
             option->least, most, form);
    return bad_value(option, text, expected, error);
}

json_t *option_number(const struct option *option, const char *text, takt_error *error) {
    const bool whole = option->type == OPTION_INTEGER;
    char *end = NULL;
    double real = strtod(text, &end);
    bool valid = *text && !*end && isfinite(real);
    uint64_t integer = 0;
    const bool sized = parse_size(text, &integer);
    if (sized) {
        real = (double)integer;
        valid = integer <= INT64_MAX;
    } else if (whole) {
        /* Scripts write 1e6 and 3.0; these are exact up to 2^53. */
        valid = valid && real == floor(real) && real >= 0 && real <= 0x1p53;
        integer = valid ? (uint64_t)real : 0;
    }
    if (valid && real >= option->least && (option->most == 0 || real <= option->most))
        return whole ? json_integer((json_int_t)integer) : json_real(real);
    return bad_number(option, text, end != text && *end && !sized, error);
}

const char *option_path_in(const struct option *option, const char *text) {
    if (option->type == OPTION_TEXT || option->type == OPTION_LIST)
        return scan_word(&text, "file:") || scan_word(&text, "matrix:") ? text
               : strchr(text, ':')                                      ? network_file_in(text)
                                                                        : NULL;
    const bool is_keyword = option->keyword && strcmp(text, option->keyword) == 0;
    return option->type == OPTION_PATH && !is_keyword ? text : NULL;
}

static json_t *to_text(const struct option *option, const char *text, const char *folder,
                       takt_error *error) {
    const char *path = option_path_in(option, text);
    if (path && (!*path || strcmp(path, "-") == 0))
        return bad_value(option, text, "given a file's path", error);
    /* A shell leaves the tilde alone after "file:" or "--trace=". */
    const char *home = getenv("HOME");
    const char *rest = path;
    if (path && home && scan_word(&rest, "~/"))
        folder = home;
    json_t *value = path && *path != '/'
                        ? json_sprintf("%.*s%s/%s", (int)(path - text), text, folder, rest)
                        : json_string(text);
    return value ? value : bad_value(option, text, "UTF-8 text, and so must its folder", error);
}

static json_t *from_text(const struct option *option, const char *text, const char *folder,
                         takt_error *error) {
    if (option->by_class && strchr(text, '=')) {
        json_decref(option_class_values(option, text, error));
        return to_text(option, text, folder, error);
    }
    if (option->type == OPTION_INTEGER || option->type == OPTION_REAL)
        return option_number(option, text, error);
    if (option->words && find_word(option->words, text, option->about.name, error) < 0)
        return NULL;
    if (option->type != OPTION_FLAG)
        return to_text(option, text, folder, error);
    if (strcmp(text, "true") == 0 || strcmp(text, "false") == 0)
        return json_boolean(*text == 't');
    return bad_value(option, text, "true or false", error);
}

/* A configuration file may give 3 or "3" alike. */
static json_t *from_scalar(const struct option *option, const json_t *given, const char *folder,
                           takt_error *error) {
    if (json_is_string(given))
        return from_text(option, json_string_value(given), folder, error);
    char text[64] = "";
    size_t length = json_dumpb(given, text, sizeof text - 1, JSON_ENCODE_ANY);
    text[MIN(length, sizeof text - 1)] = '\0';
    if (json_is_array(given) || json_is_object(given))
        return bad_value(option, text, "a single value", error);
    return from_text(option, text, folder, error);
}

static json_t *from_json(const struct option *option, const json_t *given, const char *folder,
                         takt_error *error) {
    if (option->type != OPTION_LIST)
        return from_scalar(option, given, folder, error);
    json_t *list = json_array();
    for (size_t i = 0; i < (json_is_array(given) ? json_array_size(given) : 1); i++) {
        const json_t *item = json_is_array(given) ? json_array_get(given, i) : given;
        json_array_append_new(list, from_scalar(option, item, folder, error));
    }
    return list;
}

static void resolve(struct takt_job *job, const struct option *option, const char *here,
                    const struct config *config) {
    const char *name = option->about.name;
    const json_t *typed = json_object_get(job->typed, name);
    const json_t *configured = json_object_get(config->values, name);
    json_t *value = NULL;
    if (typed)
        value = from_json(option, typed, here, &job->error);
    else if (configured && !json_is_null(configured))
        value = from_json(option, configured, config->folder, &job->error);
    else if (option->about.preset)
        value = from_text(option, option->about.preset, here, &job->error);
    else if (option->type == OPTION_FLAG)
        value = json_false();
    else if (option->required)
        refuse(&job->error, "'%s' needs --%s %s; see 'takt %s --help'", job->command->about.name,
               name, option->about.argument, job->command->about.name);
    if (value)
        json_object_set_new(job->options, name, value);
}

bool options_resolve(struct takt_job *job) {
    char here[PATH_MAX];
    if (!getcwd(here, sizeof here))
        return refuse(&job->error, "the current folder no longer exists; change to another");
    struct config config = {0};
    const char *path = json_string_value(json_object_get(job->typed, "config"));
    if (path && config_read(&config, path, job->command, &job->error))
        job->configured = json_incref(config.values);
    const struct option *option = NULL;
    for (size_t i = 0; error_free(&job->error) && (option = command_option_at(job->command, i));
         i++)
        resolve(job, option, here, &config);
    json_decref(config.values);
    return error_free(&job->error);
}

json_t *options_recorded(const struct takt_job *job) {
    json_t *recorded = json_object();
    const struct option *option = NULL;
    for (size_t i = 0; (option = command_option_at(job->command, i)); i++) {
        const char *name = option->about.name;
        json_t *stated = json_object_get(job->stated, name);
        json_t *value = stated ? stated : json_object_get(job->options, name);
        if (!option->incidental && value && !json_is_null(value))
            json_object_set(recorded, name, value);
    }
    return recorded;
}

bool job_has(const struct takt_job *job, const char *option) {
    return json_object_get(job->options, option) != NULL;
}

bool job_flag(const struct takt_job *job, const char *option) {
    return json_is_true(json_object_get(job->options, option));
}

int64_t job_integer(const struct takt_job *job, const char *option) {
    return json_integer_value(json_object_get(job->options, option));
}

double job_real(const struct takt_job *job, const char *option) {
    return json_number_value(json_object_get(job->options, option));
}

const char *job_text(const struct takt_job *job, const char *option) {
    return json_string_value(json_object_get(job->options, option));
}

const char *job_text_at(const struct takt_job *job, const char *option, size_t index) {
    return json_string_value(json_array_get(json_object_get(job->options, option), index));
}

int option_directness(const struct takt_job *job, const char *option) {
    if (json_object_get(job->typed, option))
        return 2;
    return json_object_get(job->configured, option) ? 1 : 0;
}

bool job_keep_one(struct takt_job *job, const char *option, const char *other) {
    if (!job_has(job, option) || !job_has(job, other))
        return true;
    int lead = option_directness(job, option) - option_directness(job, other);
    if (lead == 0)
        return refuse(&job->error, "--%s and --%s exclude each other; give only one", option,
                      other);
    json_object_del(job->options, lead > 0 ? other : option);
    return true;
}

bool job_drop_option(struct takt_job *job, const char *option, const char *why) {
    const bool typed =
        json_object_del(job->options, option) == 0 && json_object_get(job->typed, option);
    return !typed || refuse(&job->error, "--%s %s", option, why);
}

bool job_drop_options(struct takt_job *job, const struct option *table, const char *why) {
    return !table->about.name ||
           (job_drop_option(job, table->about.name, why) && job_drop_options(job, table + 1, why));
}

void job_set_text(struct takt_job *job, const char *option, const char *text) {
    json_object_set_new(job->options, option, json_string(text));
}

void job_set_integer(struct takt_job *job, const char *option, uint64_t value) {
    json_object_set_new(job->options, option, json_integer((json_int_t)value));
}
