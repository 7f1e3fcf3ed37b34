#include "core/table.h"
#include "core/text.h"
#include "study/quorum/quorum.h"

#include <inttypes.h>
#include <string.h>

struct reading {
    quorum_set *set;
    uint32_t nodes;
};

static bool take_row(void *context, const struct table_row *row, takt_error *error) {
    const struct reading *reading = context;
    if (row->values[0] < 0 || row->values[0] >= reading->nodes)
        return refuse_line(&row->line, error,
                           "there is no node %" PRId64 "; elements run from 0 to %u",
                           row->values[0], reading->nodes - 1);
    return list_push(reading->set, (uint64_t)row->values[0], error);
}

static bool read_list(quorum_set *set, const char *spec, uint32_t nodes, takt_error *error) {
    static const char marks[] = ", {}[]";
    for (const char *text = spec; *(text += strspn(text, marks));) {
        uint64_t element = 0;
        if (!scan_size(&text, &element) || !strchr(marks, *text))
            return refuse(error, "--check is '%s'; write a list such as 0,1,3,9, or file:PATH",
                          spec);
        if (element >= nodes)
            return refuse(error, "--check: there is no node %" PRIu64 "; elements run from 0 to %u",
                          element, nodes - 1);
        if (!list_push(set, element, error))
            return false;
    }
    return true;
}

bool quorum_read(quorum_set *set, const char *spec, uint32_t nodes, takt_error *error) {
    static const struct table_format format = {.what = "quorum file",
                                               .names = {"element"},
                                               .required = 1,
                                               .aliases = {"elements node member offset"}};
    const char *path = spec;
    if (scan_word(&path, "file:")
            ? !table_read(path, &format, take_row, &(struct reading){set, nodes}, NULL, error)
            : !read_list(set, spec, nodes, error))
        return false;
    quorum_tidy(set);
    return set->count > 0 || refuse(error, "'%s' has no elements; list at least one", path);
}
