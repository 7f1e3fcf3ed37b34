/* Options that take one value, or CLASS=VALUE,... for the classes of a network's links. */
#include "core/memory.h"
#include "job/options.h"

#include <string.h>

#define BLANKS " \t"

static char *trimmed(char *text) {
    text += strspn(text, BLANKS);
    for (char *end = strchr(text, '\0'); end > text && strchr(BLANKS, end[-1]);)
        *--end = '\0';
    return text;
}

/* An item without a class has the name "". */
json_t *option_class_values(const struct option *option, const char *text, takt_error *error) {
    json_t *values = json_object();
    char *copy = allocate(strlen(text) + 1, 1, error);
    char *rest = copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
    for (char *item; error_free(error) && (item = strsep(&rest, ","));) {
        const char *name = strchr(item, '=') ? trimmed(strsep(&item, "=")) : "";
        if (json_object_get(values, name))
            refuse(error, "--%s has two values for %s%s; keep one", option->about.name,
                   *name ? "the class " : "the remaining classes", name);
        json_object_set_new_nocheck(values, name, option_number(option, trimmed(item), error));
    }
    free(copy);
    return values;
}

static void set_class(struct takt_job *job, const char *option, const takt_network *network,
                      const char *name, double value, double *values) {
    struct phrase names[TAKT_MAX_LINK_CLASSES + 1];
    struct suggestions suggestions = {.typed = name};
    for (unsigned link_class = 0; link_class <= network->link_classes; link_class++) {
        names[link_class] = network_class_name(network, link_class);
        suggestions_add(&suggestions, names[link_class].text);
        if (strcmp(names[link_class].text, name) != 0)
            continue;
        values[link_class] = value;
        if (link_class == network->link_classes && !job->on_routers)
            job_warn(job,
                     "--%s for the class terminal changes nothing: only routers time "
                     "the terminals' links",
                     option);
        return;
    }
    refuse(&job->error, "--%s names the class '%s', which %s lacks; %s", option, name,
           network->name, suggestions.names);
}

static enum preset preset_of(const char *option) {
    if (strcmp(option, "hop-latency") == 0)
        return PRESET_LATENCY;
    return strcmp(option, "link-bandwidth") == 0 ? PRESET_BANDWIDTH : PRESET_DELAY;
}

/* What a network's file says yields to a user's value, but not to an option's default. That is
 * then left out of the record, which must give the same run again. */
static void apply_presets(struct takt_job *job, const char *option, const takt_network *network,
                          bool overridden, double *values) {
    const enum preset preset = preset_of(option);
    if (!network_has_preset(network, preset))
        return;
    for (unsigned link_class = overridden ? network->link_classes : 0;
         link_class <= network->link_classes; link_class++)
        if (network->presets[link_class].of[preset] != NO_PRESET)
            values[link_class] = network->presets[link_class].of[preset];
    if (option_directness(job, option) == 0)
        json_object_del(job->options, option);
}

bool job_by_class(struct takt_job *job, const char *option, const takt_network *network,
                  double *values) {
    const struct option *known = option_named(job->command, option, "", &job->error);
    const char *text = job_text(job, option);
    json_t *given = text ? option_class_values(known, text, &job->error) : NULL;
    const json_t *rest = text ? json_object_get(given, "") : json_object_get(job->options, option);
    for (unsigned link_class = 0; link_class < network->link_classes; link_class++)
        values[link_class] = rest ? json_number_value(rest) : strtod(known->about.preset, NULL);
    values[network->link_classes] = 0;
    apply_presets(job, option, network, rest && option_directness(job, option) > 0, values);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(given, name, value) {
        if (*name)
            set_class(job, option, network, name, json_number_value(value), values);
    }
    json_decref(given);
    return error_free(&job->error);
}
