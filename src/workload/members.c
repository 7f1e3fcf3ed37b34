#include "workload/members.h"

#include "core/random.h"
#include "core/sharing.h"
#include "core/table.h"
#include "core/text.h"
#include "network/network.h"

#include <inttypes.h>
#include <math.h>

enum { EVERY_BARRIER = MAX_BARRIERS };

static bool take_row(void *context, const struct table_row *row, takt_error *error) {
    struct members *members = context;
    static const char *const names[] = {"node", "barrier", "cycle"};
    const int64_t least[] = {0, 0, 1};
    const int64_t most[] = {members->nodes - 1, MAX_BARRIERS - 1, MAX_WORK};
    uint32_t values[] = {0, EVERY_BARRIER, 0};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        if (row->values[i] == TABLE_EMPTY)
            continue;
        if (row->values[i] < least[i] || row->values[i] > most[i])
            return refuse_line(&row->line, error,
                               "there is no %s %" PRId64 "; %ss run from %" PRId64 " to %" PRId64,
                               names[i], row->values[i], names[i], least[i], most[i]);
        values[i] = (uint32_t)row->values[i];
    }
    const struct member_row member = {values[0], values[1], values[2], row->line.number};
    if (member.barrier != EVERY_BARRIER)
        members->barriers = MAX(members->barriers, member.barrier + 1);
    members->most_work = MAX(members->most_work, member.work);
    members->all_work_given &= member.work > 0;
    return list_push(&members->rows, member, error);
}

static uint64_t row_key(const struct member_row *row) {
    return (uint64_t)row->barrier << 32 | row->node;
}

static int by_key_and_line(const void *left, const void *right) {
    const struct member_row *a = left;
    const struct member_row *b = right;
    if (row_key(a) != row_key(b))
        return row_key(a) < row_key(b) ? -1 : 1;
    return (a->line > b->line) - (a->line < b->line);
}

static size_t rows_before(const struct members *members, uint32_t barrier, takt_node node) {
    const uint64_t key = (uint64_t)barrier << 32 | node;
    size_t low = 0;
    for (size_t high = members->rows.count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (row_key(&members->rows.items[middle]) < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const struct member_row *row_at(const struct members *members, uint32_t barrier,
                                       takt_node node) {
    const size_t at = rows_before(members, barrier, node);
    const struct member_row *row = at < members->rows.count ? &members->rows.items[at] : NULL;
    return row && row->barrier == barrier && row->node == node ? row : NULL;
}

/* A row for every barrier comes first, so that any other row for its node is seen to repeat it. */
static const struct member_row *row_for(const struct members *members, uint32_t barrier,
                                        takt_node node) {
    const struct member_row *row = row_at(members, EVERY_BARRIER, node);
    return row ? row : row_at(members, barrier, node);
}

static bool read_file(struct members *members, takt_error *error) {
    static const struct table_format format = {.what = "file of barrier members",
                                               .names = {"node", "barrier", "cycle"},
                                               .required = 1,
                                               .aliases = {NULL, NULL, "arrival work"}};
    members->all_work_given = true;
    if (!table_read(members->path, &format, take_row, members, NULL, error))
        return false;
    if (members->rows.count == 0)
        return refuse(error, "%s names no node; give it a row for each member", members->path);
    qsort(members->rows.items, members->rows.count, sizeof *members->rows.items, by_key_and_line);
    for (size_t i = 0; i < members->rows.count; i++) {
        const struct member_row *row = &members->rows.items[i];
        const struct member_row *first = row_for(members, row->barrier, row->node);
        if (first != row)
            return refuse(
                error, "%s: lines %u and %u both put node %u in the same barrier; keep one of them",
                members->path, MIN(first->line, row->line), MAX(first->line, row->line), row->node);
    }
    return true;
}

bool members_open(struct members *members, const char *option, const char *spec, takt_node nodes,
                  uint64_t key, takt_error *error) {
    *members = (struct members){.nodes = nodes, .key = key};
    const char *rest = spec;
    if (scan_word(&rest, "file:")) {
        members->path = rest;
        if (sharing_begin(error))
            read_file(members, error);
        sharing_copy(members, sizeof *members, error);
        members->path = rest;
        sharing_move_list(&members->rows, error);
        return sharing_end(error);
    }
    uint64_t count = 0;
    char *end = NULL;
    const double percent = strtod(spec, &end);
    if (scan_word(&rest, "all") && !*rest)
        count = nodes;
    else if (end[0] == '%' && !end[1] && percent > 0 && percent <= 100)
        count = (uint64_t)MAX(round(percent * nodes / 100), 1);
    else if (!parse_size(spec, &count) || count < 1 || count > nodes)
        return refuse(error,
                      "--%s is '%s'; write all, a number from 1 to the %u nodes, a share such as "
                      "10%%, or file:PATH",
                      option, spec, nodes);
    members->drawn = (uint32_t)count;
    return true;
}

void members_free(struct members *members) {
    sharing_free(members->rows.items);
}

static size_t rows_of(const struct members *members, uint32_t barrier) {
    return rows_before(members, barrier + 1, 0) - rows_before(members, barrier, 0);
}

uint32_t members_size(const struct members *members, uint32_t barrier) {
    return members->drawn + (uint32_t)(rows_of(members, barrier) + rows_of(members, EVERY_BARRIER));
}

bool members_check(const struct members *members, uint32_t barriers, takt_error *error) {
    if (members->barriers > barriers)
        return refuse(error,
                      "%s, line %u: there is no barrier %u, since --barriers is %u and they count "
                      "from 0; raise --barriers, or leave it out",
                      members->path,
                      members->rows.items[rows_before(members, members->barriers - 1, 0)].line,
                      members->barriers - 1, barriers);
    for (uint32_t barrier = 0; barrier < barriers; barrier++)
        if (members_size(members, barrier) == 0)
            return refuse(error,
                          "%s names no node for barrier %u; number the barriers from 0 to %u and "
                          "give each a node",
                          members->path, barrier, barriers - 1);
    return true;
}

void members_list(const struct members *members, uint32_t barrier, uint32_t first, size_t count,
                  takt_node *nodes) {
    if (members->drawn) {
        number_nodes(first, count, nodes);
        if (members->drawn < members->nodes) {
            const struct bijection order =
                bijection_for(members->nodes, hash_pair(members->key, barrier, 0));
            bijection_map(&order, nodes, count, nodes);
        }
        return;
    }
    const struct member_row *own = members->rows.items + rows_before(members, barrier, 0);
    const struct member_row *common = members->rows.items + rows_before(members, EVERY_BARRIER, 0);
    const size_t own_count = rows_of(members, barrier);
    for (size_t i = first; i < first + count; i++)
        *nodes++ = i < own_count ? own[i].node : common[i - own_count].node;
}

uint32_t members_work(const struct members *members, uint32_t barrier, takt_node node) {
    const struct member_row *row = row_for(members, barrier, node);
    return row ? row->work : 0;
}

uint64_t members_fingerprint(const struct members *members) {
    uint64_t hash = members->drawn;
    for (size_t i = 0; i < members->rows.count; i++)
        hash = hash_pair(hash, row_key(&members->rows.items[i]), members->rows.items[i].work);
    return hash;
}
