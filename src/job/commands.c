#include "core/text.h"
#include "job/job.h"

#include <string.h>

/* clang-format off */
#define COMMANDS(ROW) \
    ROW(permute) ROW(fanout) ROW(alltoall) ROW(allgather) ROW(reduce_scatter) ROW(allreduce) \
    ROW(circuit) ROW(route) ROW(replay) ROW(info) ROW(schedule) ROW(verify) ROW(barrier) \
    ROW(broadcast) ROW(embed) ROW(capacity) ROW(rings) ROW(quorum)
/* clang-format on */

#define DECLARE_COMMAND(name) extern const struct command name##_command;
#define LIST_COMMAND(name) &name##_command,
COMMANDS(DECLARE_COMMAND)
static const struct command *const commands[] = {COMMANDS(LIST_COMMAND)};

const struct option network_options[] = {
    TEXT_OPTION("network", "NET", "FAMILY:SIZE", NULL, .required = true, .choices = &families),
    END_OF_OPTIONS,
};

const struct option overwrite_options[] = {
    FLAG_OPTION("overwrite", "replace existing files", .incidental = true),
    END_OF_OPTIONS,
};

static const struct option implied_options[] = {
    PATH_OPTION("config", "FILE", "a JSON object of long option names; the command line wins",
                .incidental = true),
    FLAG_OPTION("json", "print the results as one JSON object", .incidental = true),
    OUTPUT_OPTION("summary", "write that JSON object to a file, once the run is complete"),
    FLAG_OPTION("resolve", "only check the options, and print them with their defaults filled in",
                .incidental = true),
    END_OF_OPTIONS,
};

const struct command *command_named(const char *name, takt_error *error) {
    struct suggestions suggestions = {.typed = name};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(commands[i]->about.name, name) == 0)
            return commands[i];
        suggestions_add(&suggestions, commands[i]->about.name);
    }
    refuse(error, *name == '-' ? "a command must come before '%s'; %s" : "unknown command '%s'; %s",
           name, suggestions_advice(&suggestions));
    return NULL;
}

static const struct option *variant_of(const struct command *command, const struct option *shared) {
    for (const struct option *own = command->variants; own && own->about.name; own++)
        if (strcmp(own->about.name, shared->about.name) == 0)
            return own;
    return shared;
}

const struct option *command_option_at(const struct command *command, size_t index) {
    for (size_t table = 0; table <= MAX_OPTION_TABLES; table++) {
        const struct option *option =
            table < MAX_OPTION_TABLES ? command->tables[table] : implied_options;
        for (; option && option->about.name; option++)
            if (index-- == 0)
                return variant_of(command, option);
    }
    return NULL;
}

const struct takt_command *takt_command_at(size_t index) {
    return index < COUNT_OF(commands) ? &commands[index]->about : NULL;
}

const struct takt_option *takt_option_at(const struct takt_command *command, size_t index) {
    const struct option *option = command_option_at((const struct command *)command, index);
    return option ? &option->about : NULL;
}

const char *takt_option_choice_at(const struct takt_option *option, size_t index) {
    const struct registry *choices = ((const struct option *)option)->choices;
    const struct registered choice = choices ? registry_at(choices, index) : (struct registered){0};
    return choice.example ? choice.example : choice.name;
}
