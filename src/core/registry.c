#include "core/registry.h"

#include "core/text.h"

#include <stdio.h>
#include <string.h>

static struct registered names_of(const void *entry) {
    struct registered names = {0};
    if (entry)
        memcpy(&names, entry, sizeof names);
    return names;
}

struct registered registry_at(const struct registry *registry, size_t index) {
    return names_of(index < MAX_REGISTERED ? registry->entries[index] : NULL);
}

const void *registry_find(const struct registry *registry, const char *spec, const char **argument,
                          takt_error *error) {
    char typed[64];
    const size_t length = strcspn(spec, ":");
    snprintf(typed, sizeof typed, "%.*s", (int)MIN(length, sizeof typed - 1), spec);
    *argument = spec + length + (spec[length] == ':');
    struct suggestions suggestions = {.typed = typed};
    for (size_t i = 0; registry_at(registry, i).name; i++) {
        if (strcmp(registry_at(registry, i).name, typed) == 0)
            return registry->entries[i];
        suggestions_add(&suggestions, registry_at(registry, i).name);
    }
    refuse(error, "unknown %s '%s'%s%s%s; %s", registry->what, typed, spec[length] ? " in '" : "",
           spec[length] ? spec : "", spec[length] ? "'" : "", suggestions_advice(&suggestions));
    return NULL;
}

bool registry_add(struct registry *registry, const void *entry, takt_error *error) {
    const char *name = names_of(entry).name;
    if (!name || !*name || strchr(name, ':') || strlen(name) > 32)
        return refuse(error, "a %s needs a name of 1 to 32 characters, with no colon",
                      registry->what);
    size_t count = 0;
    for (; registry_at(registry, count).name; count++)
        if (strcmp(registry_at(registry, count).name, name) == 0)
            return registry->entries[count] == entry ||
                   refuse(error, "there is a %s '%s' already; choose another name", registry->what,
                          name);
    if (count == MAX_REGISTERED)
        return refuse(error, "%s '%s' is past the limit of %d", registry->what, name,
                      MAX_REGISTERED);
    registry->entries[count] = entry;
    return true;
}
