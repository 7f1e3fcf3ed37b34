/* --config: a JSON object of long option names. */
#include "job/steps.h"

#include "core/memory.h"
#include "core/text.h"
#include "job/options.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>

enum { MAX_CONFIG_BYTES = 16 << 20 };

static bool unreadable(const char *path, takt_error *error) {
    return refuse(error, "cannot read the configuration '%s': %s; check the path", path,
                  strerror(errno));
}

static json_t *parse(FILE *file, const char *path, takt_error *error) {
    char *text = allocate(MAX_CONFIG_BYTES + 2, 1, error);
    if (!text)
        return NULL;
    size_t length = fread(text, 1, MAX_CONFIG_BYTES + 1, file);
    const char *start = text;
    scan_word(&start, "\xEF\xBB\xBF"); /* a byte-order mark */
    json_error_t problem = {0};
    json_t *values = NULL;
    if (ferror(file))
        unreadable(path, error);
    else if (length > MAX_CONFIG_BYTES)
        refuse(error, "'%s' is past the limit of %s for a configuration", path,
               format_bytes(MAX_CONFIG_BYTES).text);
    else
        values =
            json_loadb(start, length - (size_t)(start - text), JSON_REJECT_DUPLICATES, &problem);
    if (!values && error_free(error))
        refuse(error,
               "%s, line %d: %s; a configuration is plain JSON in UTF-8, with no comments and "
               "no trailing commas",
               path, problem.line, problem.text);
    free(text);
    return values;
}

/* One file describes a machine for all commands, also those that take no time. */
static bool describes_links(const char *key) {
    return strcmp(key, "link-bandwidth") == 0 || strcmp(key, "hop-latency") == 0;
}

static bool check_keys(json_t *values, const char *path, const struct command *command,
                       takt_error *error) {
    if (!json_is_object(values))
        return refuse(error, "'%s' must hold one JSON object, such as {\"seed\": 2}", path);
    if (json_object_get(values, "config"))
        return refuse(error, "'%s' names another configuration; merge the two", path);
    char where[PATH_MAX];
    snprintf(where, sizeof where, " (in '%s')", path);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(values, key, value) {
        if (!describes_links(key) && !option_named(command, key, where, error))
            return false;
    }
    return true;
}

bool config_read(struct config *config, const char *path, const struct command *command,
                 takt_error *error) {
    FILE *file = fopen(path, "r");
    if (!file)
        return unreadable(path, error);
    config->values = parse(file, path, error);
    fclose(file);
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    return config->values && check_keys(config->values, path, command, error) &&
           (realpath(dirname(copy), config->folder) || unreadable(path, error));
}
