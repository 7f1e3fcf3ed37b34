#include "plan/schedule.h"

#include "core/text.h"
#include "plan/forest/bounds.h"
#include "plan/forest/planner.h"

#include <string.h>

static const struct method {
    const char *name;
    enum freedom freedom;
} methods[] = {
    {"best", ANY_SPLIT},
    {"two-sided", TWO_SIDED},
    {"one-sided", ONE_SIDED},
    {"detours", DETOURS},
};

static const struct method *find_method(const char *name, struct error *error) {
    struct suggestions suggestions = {.typed = name};
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        if (strcmp(methods[i].name, name) == 0)
            return &methods[i];
        suggestions_add(&suggestions, methods[i].name);
    }
    error_set(error, TAKT_BAD_INPUT, "unknown method '%s'; %s", name,
              suggestions_advice(&suggestions));
    return NULL;
}

struct plan *schedule_build(const struct network *network, const char *method,
                            struct error *error) {
    const struct method *found = find_method(method, error);
    if (found && network->digit_count == 0)
        error_set(error, TAKT_BAD_INPUT,
                  "no static schedule can be built for %s; use a hypercube, a multiring or a torus",
                  network->name);
    if (!found || network->digit_count == 0)
        return NULL;
    struct plan *plan = planner_build(network, found->freedom, error);
    if (plan)
        plan->method = found->name;
    return plan;
}

uint32_t schedule_lower_bound(const struct network *network) {
    return cycle_bound(network);
}
